#include "tests/support/fixture.h"

#include <stdlib.h>

typedef struct State {
    int32_t mood;
} State;
WEFT_COMPONENT_NAMED(State, "ai.State");

static const weft_type mana = {.name = "Script.Mana", .size = 4, .align = 4};

static weft_status register_field(weft_field field) {
    const weft_field fields[] = {field, {0}};
    return weft_type_register(world, &(weft_type){.name = "Gauge", .size = 8, .fields = fields});
}

static void count_call(void *value, void *context) {
    (void)value;
    ++*(int *)context;
}

/* A descriptor whose every part is on the heap, so that a later use of it shows. */
typedef struct heap_type {
    weft_type type;
    weft_field fields[2];
    char name[16], field_name[16];
} heap_type;

static heap_type *heap_type_new(void) {
    heap_type *made = malloc(sizeof *made);
    cr_assert_not_null(made);
    *made = (heap_type){
        .type = {.name = made->name, .size = 8, .fields = made->fields, .destroy = owned_destroy},
        .fields = {{made->field_name, 4, 4, WEFT_KIND_I32, NULL, NULL, false}},
        .name = "Fleeting",
        .field_name = "payload"};
    return made;
}

static void heap_type_free(heap_type *made) {
    for (volatile char *byte = (char *)made; byte < (char *)(made + 1); byte++)
        *byte = 'x';
    free(made);
}

static void assert_heap_type_survived(weft_entity entity) {
    const weft_type *found = weft_type_find(world, "Fleeting");
    cr_assert_not_null(found);
    ASSERT_TEXT(found->fields[0].name, "payload");
    ASSERT_EQ(((const Owned *)weft_get(world, entity, found))->payload, 7);
}

WORLD_TEST(type, descriptors_in_two_source_files_are_one_type) {
    const weft_entity entity = spawn_health(5);
    ASSERT_EQ(WEFT_GET(world, entity, Health)->points, 5);
    ASSERT_OK(WEFT_SET(world, entity, Health, 6));
    ASSERT_EQ(health_of(entity), 6);
}

WORLD_TEST(type, can_be_built_at_run_time) {
    const weft_entity entity = weft_spawn(world, &(weft_value){&mana, &(int32_t){42}}, 1);
    ASSERT_EQ(*(const int32_t *)weft_get(world, entity, &mana), 42);
}

WORLD_TEST(type, is_identified_by_its_name) {
    const weft_type twin = {.name = "Health",
                            .size = sizeof(Health),
                            .align = _Alignof(Health),
                            .fields = WEFT_TYPE(Health)->fields};
    const weft_entity entity = spawn_health(5);
    cr_assert_eq(weft_get(world, entity, &twin), WEFT_GET(world, entity, Health));
}

WORLD_TEST(type, can_have_a_name_other_than_its_typedef) {
    WEFT_SPAWN(world, WEFT_VALUE(State, 1));
    cr_assert_not_null(weft_type_find(world, "ai.State"));
    cr_assert_null(weft_type_find(world, "State"));
}

WORLD_TEST(type, a_renamed_copy_of_a_descriptor_is_another_type) {
    const weft_entity entity = WEFT_SPAWN(world, WEFT_VALUE(Health, 1));
    weft_type shield = *WEFT_TYPE(Health);
    shield.name = "Shield";
    cr_assert_not(weft_has(world, entity, &shield));
    ASSERT_OK(weft_set(world, entity, &shield, &(Health){2}));
    ASSERT_EQ(health_of(entity), 1);
}

WORLD_TEST(type, one_descriptor_can_be_reused_for_other_names) {
    const weft_entity entity = weft_spawn(world, NULL, 0);
    for (size_t i = 0; i < 100; i++)
        ASSERT_OK(weft_set(world, entity, numbered_type(i, sizeof i), &i));
    for (size_t i = 0; i < 100; i++)
        ASSERT_EQ(*(const size_t *)weft_get(world, entity, numbered_type(i, sizeof i)), i);
}

WORLD_TEST(type, find_gives_a_copy_that_lasts) {
    ASSERT_OK(weft_type_register(world, &mana));
    const weft_type *found = weft_type_find(world, "Script.Mana");
    for (size_t i = 0; i < 500; i++)
        ASSERT_OK(weft_type_register(world, numbered_type(i, 4)));
    ASSERT_OK(weft_world_trim(world));
    cr_assert(found != &mana && found == weft_type_find(world, "Script.Mana"));
    ASSERT_TEXT(found->name, "Script.Mana");
    ASSERT_EQ(found->size, 4);
}

WORLD_TEST(type, the_copy_of_one_world_serves_another) {
    weft_world *other = another_world();
    ASSERT_OK(weft_type_register(other, WEFT_TYPE(Position)));
    ASSERT_OK(weft_type_register(other, WEFT_TYPE(Health)));
    const weft_entity entity = spawn_health(1);
    ASSERT_OK(weft_set(world, entity, weft_type_find(other, "Health"), &(Health){2}));
    weft_world_destroy(other);
    ASSERT_EQ(health_of(entity), 2);
}

WORLD_TEST(type, a_read_never_registers) {
    const weft_entity entity = weft_spawn(world, NULL, 0);
    cr_assert_null(WEFT_GET(world, entity, Health));
    cr_assert_null(WEFT_GET_MUT(world, entity, Health));
    cr_assert_not(WEFT_HAS(world, entity, Health));
    cr_assert_null(WEFT_RESOURCE_GET(world, Health));
    cr_assert_null(weft_type_find(world, "Health"));
}

WORLD_TEST(type, the_descriptor_need_not_outlive_the_call) {
    heap_type *made = heap_type_new();
    const Owned value = owned_new(7);
    const weft_entity entity = weft_spawn(world, &(weft_value){&made->type, &value}, 1);
    heap_type_free(made);
    assert_heap_type_survived(entity);
}

WORLD_TEST(type, first_met_in_a_deferred_spawn_is_registered_by_the_flush) {
    heap_type *made = heap_type_new();
    const Owned value = owned_new(7);
    const weft_entity entity = weft_defer_spawn(commands, &(weft_value){&made->type, &value}, 1);
    heap_type_free(made);
    cr_assert_null(weft_type_find(world, "Fleeting"));
    ASSERT_OK(weft_flush(world));
    assert_heap_type_survived(entity);
}

WORLD_TEST(type, first_met_in_a_deferred_set_is_registered_by_the_flush) {
    const weft_entity entity = spawn_health(1);
    heap_type *made = heap_type_new();
    ASSERT_OK(weft_defer_set(commands, entity, &made->type, (Owned[]){owned_new(7)}));
    heap_type_free(made);
    ASSERT_OK(weft_flush(world));
    assert_heap_type_survived(entity);
}

WORLD_TEST(type, first_met_in_a_command_that_is_never_flushed_still_destroys_its_value) {
    heap_type *made = heap_type_new();
    const Owned value = owned_new(7);
    weft_defer_spawn(commands, &(weft_value){&made->type, &value}, 1);
    heap_type_free(made);
    destroy_world();
    ASSERT_EQ(times_destroyed(value), 1);
}

WORLD_TEST(type, another_size_is_refused_by_every_write) {
    const weft_entity entity = spawn_crowd(1);
    const weft_value value = {CLASHING_POSITION, NULL};
    ASSERT_FAILS(weft_type_register(world, value.type), WEFT_ERR_INVALID, "Position");
    ASSERT_REFUSED(weft_spawn(world, &value, 1), WEFT_ERR_INVALID, "Position");
    ASSERT_FAILS(weft_set(world, entity, value.type, NULL), WEFT_ERR_INVALID, "Position");
    ASSERT_FAILS(weft_add(world, entity, value.type), WEFT_ERR_INVALID, "Position");
    ASSERT_FAILS(weft_remove(world, entity, value.type), WEFT_ERR_INVALID, "Position");
    ASSERT_FAILS(weft_resource_set(world, value.type, NULL), WEFT_ERR_INVALID, "Position");
    ASSERT_REFUSED(QUERY({.type = value.type, .access = WEFT_ACCESS_READ}), WEFT_ERR_INVALID,
                   "Position");
}

WORLD_TEST(type, another_size_is_refused_by_every_read) {
    const weft_entity entity = spawn_crowd(1);
    ASSERT_OK(WEFT_RESOURCE_SET(world, Position, 1, 2));
    ASSERT_REFUSED(weft_get(world, entity, CLASHING_POSITION), WEFT_ERR_INVALID, "Position");
    ASSERT_REFUSED(weft_get_mut(world, entity, CLASHING_POSITION), WEFT_ERR_INVALID, "Position");
    ASSERT_REFUSED(weft_has(world, entity, CLASHING_POSITION), WEFT_ERR_INVALID, "Position");
    ASSERT_REFUSED(weft_resource_get(world, CLASHING_POSITION), WEFT_ERR_INVALID, "Position");
}

WORLD_TEST(type, another_size_is_refused_by_every_command) {
    const weft_entity entity = spawn_crowd(1);
    const weft_value value = {CLASHING_POSITION, NULL};
    ASSERT_REFUSED(weft_defer_spawn(commands, &value, 1), WEFT_ERR_INVALID, "Position");
    ASSERT_FAILS(weft_defer_set(commands, entity, value.type, NULL), WEFT_ERR_INVALID, "Position");
    ASSERT_FAILS(weft_defer_add(commands, entity, value.type), WEFT_ERR_INVALID, "Position");
    ASSERT_FAILS(weft_defer_remove(commands, entity, value.type), WEFT_ERR_INVALID, "Position");
    ASSERT_OK(weft_flush(world));
}

WORLD_TEST(type, another_alignment_is_refused) {
    spawn_crowd(1);
    const weft_type aligned = {.name = "Position", .size = sizeof(Position), .align = 8};
    ASSERT_FAILS(weft_type_register(world, &aligned), WEFT_ERR_INVALID, "Position");
}

WORLD_TEST(type, other_fields_are_refused) {
    ASSERT_OK(register_field((weft_field){"level", 0, 4, WEFT_KIND_I32, NULL, NULL, false}));
    const weft_field others[] = {{"depth", 0, 4, WEFT_KIND_I32, NULL, NULL, false},
                                 {"level", 4, 4, WEFT_KIND_I32, NULL, NULL, false},
                                 {"level", 0, 8, WEFT_KIND_I32, NULL, NULL, false},
                                 {"level", 0, 4, WEFT_KIND_F32, NULL, NULL, false},
                                 {0}};
    for (size_t i = 0; i < LENGTH(others); i++)
        ASSERT_FAILS(register_field(others[i]), WEFT_ERR_INVALID, "Gauge");
}

WORLD_TEST(type, two_layouts_in_one_spawn_are_refused) {
    ASSERT_REFUSED(WEFT_SPAWN(world, WEFT_DEFAULT(Position), {CLASHING_POSITION, NULL}),
                   WEFT_ERR_INVALID, "Position");
}

WORLD_TEST(type, a_failed_spawn_registers_nothing) {
    ASSERT_REFUSED(WEFT_SPAWN(world, WEFT_DEFAULT(Position), {&(weft_type){.size = 4}, NULL}),
                   WEFT_ERR_INVALID, "name");
    cr_assert_null(weft_type_find(world, "Position"));
}

WORLD_TEST(type, needs_a_name) {
    ASSERT_FAILS(weft_type_register(world, &(weft_type){.size = 4}), WEFT_ERR_INVALID, "name");
    ASSERT_FAILS(weft_type_register(world, &(weft_type){.name = ""}), WEFT_ERR_INVALID, "name");
}

WORLD_TEST(type, alignment_is_a_power_of_two_that_divides_the_size) {
    ASSERT_FAILS(weft_type_register(world, &(weft_type){.name = "Odd", .size = 12, .align = 3}),
                 WEFT_ERR_INVALID, "Odd", "align");
    ASSERT_FAILS(weft_type_register(world, &(weft_type){.name = "Odd", .size = 12, .align = 8}),
                 WEFT_ERR_INVALID, "Odd", "align");
    cr_assert_null(weft_type_find(world, "Odd"));
}

WORLD_TEST(type, default_alignment_is_the_largest_up_to_16) {
    const size_t sizes[] = {3, 6, 12, 24, 64};
    const size_t aligns[] = {1, 2, 4, 8, 16};
    for (size_t i = 0; i < LENGTH(sizes); i++) {
        weft_type type = *numbered_type(i, sizes[i]);
        ASSERT_OK(weft_type_register(world, &type));
        type.align = aligns[i];
        ASSERT_OK(weft_type_register(world, &type));
    }
}

WORLD_TEST(type, a_bad_field_is_refused_by_name) {
    const weft_field bad[] = {{"level", 6, 4, WEFT_KIND_I32, NULL, NULL, false},
                              {"level", SIZE_MAX - 3, 8, WEFT_KIND_U8, NULL, NULL, false},
                              {"level", 4, SIZE_MAX - 3, WEFT_KIND_U8, NULL, NULL, false},
                              {"level", 0, 6, WEFT_KIND_I32, NULL, NULL, false},
                              {"level", 0, 0, WEFT_KIND_I32, NULL, NULL, false},
                              {.name = "level", .size = 4},
                              {"level", 0, 4, WEFT_KIND_STRUCT + 1, NULL, NULL, false}};
    for (size_t i = 0; i < LENGTH(bad); i++)
        ASSERT_FAILS(register_field(bad[i]), WEFT_ERR_INVALID, "Gauge", "level");
}

WORLD_TEST(type, a_write_keeps_the_callbacks_it_first_met) {
    int first = 0;
    int second = 0;
    weft_type type = {.name = "Plugin", .size = 4, .destroy = count_call, .context = &first};
    const weft_entity entity = weft_spawn(world, &(weft_value){&type, NULL}, 1);
    type.context = &second;
    ASSERT_OK(weft_set(world, entity, &type, &(int32_t){1}));
    destroy_world();
    ASSERT_EQ(first, 2);
    ASSERT_EQ(second, 0);
}

WORLD_TEST(type, register_replaces_callbacks_for_stored_and_queued_values) {
    int first = 0;
    int second = 0;
    weft_type type = {.name = "Plugin", .size = 4, .destroy = count_call, .context = &first};
    const weft_value value = {&type, &(int32_t){1}};
    weft_spawn(world, &value, 1);
    ASSERT_OK(weft_resource_set(world, &type, value.data));
    weft_defer_spawn(commands, &value, 1);
    type.context = &second;
    ASSERT_OK(weft_type_register(world, &type));
    destroy_world();
    ASSERT_EQ(first, 0);
    ASSERT_EQ(second, 3);
}

WORLD_TEST(type, register_replaces_callbacks_of_a_type_met_only_in_a_command) {
    int first = 0;
    int second = 0;
    weft_type type = {.name = "Plugin", .size = 4, .destroy = count_call, .context = &first};
    weft_defer_spawn(commands, &(weft_value){&type, &(int32_t){1}}, 1);
    type.context = &second;
    ASSERT_OK(weft_type_register(world, &type));
    destroy_world();
    ASSERT_EQ(first, 0);
    ASSERT_EQ(second, 1);
}

WORLD_TEST(type, register_can_give_a_plain_type_a_destroy_callback) {
    int calls = 0;
    const weft_entity now = spawn_health(1);
    const weft_entity later = spawn_health(2);
    weft_type type = *WEFT_TYPE(Health);
    type.destroy = count_call;
    type.context = &calls;
    ASSERT_OK(weft_type_register(world, &type));
    ASSERT_OK(weft_despawn(world, now));
    ASSERT_OK(weft_defer_despawn(commands, later));
    ASSERT_OK(weft_flush(world));
    ASSERT_EQ(calls, 2);
}

WORLD_TEST(type, register_can_take_a_destroy_callback_away) {
    int calls = 0;
    weft_type type = {.name = "Plugin", .size = 4, .destroy = count_call, .context = &calls};
    weft_spawn(world, &(weft_value){&type, NULL}, 1);
    type.destroy = NULL;
    ASSERT_OK(weft_type_register(world, &type));
    destroy_world();
    ASSERT_EQ(calls, 0);
}

WORLD_TEST(type, a_field_that_is_declared_twice_is_refused) {
    const weft_field fields[] = {{"level", 0, 2, WEFT_KIND_I16, NULL, NULL, false},
                                 {"level", 2, 2, WEFT_KIND_U16, NULL, NULL, false},
                                 {0}};
    const weft_type type = {.name = "Gauge", .size = 4, .fields = fields};
    ASSERT_FAILS(weft_type_register(world, &type), WEFT_ERR_INVALID, "Gauge", "level");
}
