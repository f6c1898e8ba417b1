/* Two declarations of one name and size. */
#include "tests/core/types/modules.h"
#include "tests/support/fixture.h"

typedef Shared State, Respaced, Rebuilt;

static void destroy_twice(void *value, void *context) {
    end_shared(value, context);
    end_shared(value, context);
}

WEFT_COMPONENT(State, .destroy = end_shared);
/* clang-format off */
WEFT_COMPONENT_NAMED(Respaced, "State", .context=NULL,.destroy=&end_shared);
/* clang-format on */
WEFT_COMPONENT_NAMED(Rebuilt, "State", .destroy = destroy_twice);

#define ASSERT_CLASH(call) \
    ASSERT_FAILS(call, WEFT_ERR_INVALID, "\"State\"", "clashes", "WEFT_COMPONENT_NAMED")
#define ASSERT_CLASH_REFUSED(call) ASSERT_REFUSED(call, WEFT_ERR_INVALID, "\"State\"", "clashes")

WORLD_TEST(name_clash, another_modules_type_is_refused_on_every_path) {
    int ends = 0;
    const weft_entity entity = WEFT_SPAWN(world, WEFT_VALUE(State, &ends));
    for (const weft_type *const *other = other_states(); *other; other++) {
        const weft_value value = {*other, &(intptr_t){1}};
        ASSERT_CLASH_REFUSED(weft_spawn(world, &value, 1));
        ASSERT_CLASH(weft_set(world, entity, *other, value.data));
        ASSERT_CLASH_REFUSED(weft_get(world, entity, *other));
        ASSERT_CLASH(weft_resource_set(world, *other, value.data));
        ASSERT_CLASH(weft_defer_set(commands, entity, *other, value.data));
        ASSERT_CLASH_REFUSED(QUERY({.type = *other, .access = WEFT_ACCESS_READ}));
        ASSERT_CLASH(weft_type_check(world, *other));
        ASSERT_CLASH(weft_type_register(world, *other));
    }
    destroy_world();
    ASSERT_EQ(ends, 1);
}

WORLD_TEST(name_clash, each_difference_counts_whichever_type_comes_first) {
    for (const weft_type *const *first = other_states(); *first; first++) {
        fixture_reopen((fixture_desc){0});
        cr_assert(weft_spawn(world, &(weft_value){*first, NULL}, 1));
        ASSERT_CLASH_REFUSED(WEFT_SPAWN(world, WEFT_DEFAULT(State)));
        for (const weft_type *const *second = other_states(); *second; second++)
            if (second != first)
                ASSERT_CLASH_REFUSED(weft_spawn(world, &(weft_value){*second, NULL}, 1));
    }
}

WORLD_TEST(name_clash, the_message_says_how_they_differ) {
    QUERY(WEFT_READ(State));
    ASSERT_FAILS(weft_type_check(world, other_states()[0]), WEFT_ERR_INVALID,
                 "only one of them has .destroy");
    ASSERT_FAILS(weft_type_check(world, other_states()[1]), WEFT_ERR_INVALID, "other names");
}

WORLD_TEST(name_clash, one_header_serves_many_source_files) {
    int ends = 0;
    cr_assert_neq(other_shared()->destroy, WEFT_TYPE(Shared)->destroy);
    const weft_entity entity = WEFT_SPAWN(world, WEFT_VALUE(Shared, &ends));
    ASSERT_OK(weft_set(world, entity, other_shared(), &(Shared){&ends}));
    ASSERT_OK(weft_type_register(world, other_shared()));
    ASSERT_OK(WEFT_REMOVE(world, entity, Shared));
    ASSERT_EQ(ends, 2);
}

WORLD_TEST(name_clash, how_a_declaration_is_spelled_does_not_count) {
    cr_assert(WEFT_HAS(world, WEFT_SPAWN(world, WEFT_DEFAULT(State)), Respaced));
}

WORLD_TEST(name_clash, a_file_that_is_built_again_may_register_other_callbacks) {
    int ends = 0;
    const weft_entity entity = WEFT_SPAWN(world, WEFT_VALUE(State, &ends));
    ASSERT_CLASH(WEFT_SET(world, entity, Rebuilt, NULL));
    ASSERT_OK(weft_type_register(world, WEFT_TYPE(Rebuilt)));
    cr_assert(WEFT_HAS(world, entity, State));
    ASSERT_OK(WEFT_REMOVE(world, entity, Rebuilt));
    ASSERT_EQ(ends, 2);
}

WORLD_TEST(name_clash, a_copy_of_a_descriptor_may_be_registered_from_any_file) {
    int ends = 0;
    const weft_entity entity = WEFT_SPAWN(world, WEFT_VALUE(State, &ends));
    const weft_type *moved = other_states()[0];
    ASSERT_CLASH(weft_type_register(world, moved));
    const weft_type copy = *moved;
    ASSERT_OK(weft_type_register(world, &copy));
    ASSERT_OK(weft_remove(world, entity, moved));
    ASSERT_EQ(ends, 0);
}

/* Registers two declarations that differ, as the macros would make them in these files. */
static weft_status register_both(const char *first_file, const char *second_file) {
    fixture_reopen((fixture_desc){0});
    const char *const files[] = {first_file, second_file};
    weft_status status = WEFT_OK;
    for (size_t i = 0; i < 2; i++) {
        ASSERT_OK(status);
        uint64_t key = 0;
        weft_type type = *WEFT_TYPE(State);
        type.name = second_file; /* Declarations that have been merged stay so. */
        type.cache = (weft_type_cache){&type, &key};
        type.traits.file = files[i];
        type.lazy = i == 1;
        status = weft_type_register(world, &type);
    }
    return status;
}

WORLD_TEST(name_clash, files_of_one_name_in_two_folders_are_two_modules) {
    ASSERT_FAILS(register_both("ai/state.c", "door/state.c"), WEFT_ERR_INVALID, "clashes");
    ASSERT_FAILS(register_both("/game/ai/src/state.c", "door/src/state.c"), WEFT_ERR_INVALID,
                 "clashes");
    ASSERT_FAILS(register_both("ai/state.c", "ai/../lift/state.c"), WEFT_ERR_INVALID, "clashes");
}

WORLD_TEST(name_clash, one_file_may_be_reached_by_several_paths) {
    ASSERT_OK(register_both("/game/ai/state.h", "ai/state.h"));
    ASSERT_OK(register_both("/game/ai/state.h", "../state.h"));
    ASSERT_OK(register_both("state.h", "/game/ai/state.h"));
    ASSERT_OK(register_both("/game/ai/state.h", "game/door/../ai/.//state.h"));
}
