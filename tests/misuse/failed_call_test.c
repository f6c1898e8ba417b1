/* A call that fails leaves no type or archetype behind. */
#include "tests/support/fixture.h"

static const weft_type first = {.name = "First", .size = 4};
static const weft_type second = {.name = "Second", .size = 8};

static bool spawn(void) {
    return weft_spawn(world, (weft_value[]){{&first, NULL}, {&second, NULL}}, 2);
}

static bool add(void) {
    return weft_add(world, 1, &first) == WEFT_OK;
}

static bool set(void) {
    return weft_set(world, 1, &first, &(int32_t){1}) == WEFT_OK;
}

static bool set_resource(void) {
    return weft_resource_set(world, &first, NULL) == WEFT_OK;
}

static bool register_type(void) {
    return weft_type_register(world, &first) == WEFT_OK;
}

static bool create_query(void) {
    return QUERY({.type = &first, .access = WEFT_ACCESS_READ},
                 {.type = &second, .access = WEFT_ACCESS_WITHOUT});
}

static bool add_system(void) {
    return TRY_SYSTEM(.name = "new", .each = idle,
                      .terms = {{.type = &first, .access = WEFT_ACCESS_READ},
                                {.type = &second, .access = WEFT_ACCESS_READ_RESOURCE}}) == WEFT_OK;
}

/* Each name accepts another layout only if the world has forgotten it. */
static void assert_forgotten(void) {
    ASSERT_OK(weft_world_validate(world));
    cr_assert(!weft_type_find(world, first.name) && !weft_type_find(world, second.name));
    ASSERT_OK(weft_add(world, 1, &(weft_type){.name = first.name, .size = 64}));
    ASSERT_OK(weft_add(world, 1, &(weft_type){.name = second.name, .size = 64}));
}

static void fail_each_allocation_of(bool (*call)(void)) {
    for (size_t successes = 0;; successes++) {
        weft_query *all = QUERY(WEFT_WITHOUT(Frozen));
        spawn_health(1);
        heap_fail_permanently(&heap, successes);
        const bool succeeded = call();
        heap_recover(&heap);
        if (succeeded) {
            cr_assert_gt(successes, 0);
            return;
        }
        ASSERT_REPORTED(WEFT_ERR_NO_MEMORY, "memory");
        assert_forgotten();
        ASSERT_EQ(weft_query_count(all), 1);
        fixture_reopen((fixture_desc){.threads = 1});
    }
}

#define OUT_OF_MEMORY_TEST(call)                                                       \
    FIXTURE_TEST(failed_call, call##_without_memory_registers_no_type, .threads = 1) { \
        fail_each_allocation_of(call);                                                 \
    }
OUT_OF_MEMORY_TEST(spawn)
OUT_OF_MEMORY_TEST(add)
OUT_OF_MEMORY_TEST(set)
OUT_OF_MEMORY_TEST(set_resource)
OUT_OF_MEMORY_TEST(register_type)
OUT_OF_MEMORY_TEST(create_query)
OUT_OF_MEMORY_TEST(add_system)

static void add_in_loop(weft_view *view) {
    (void)view;
    cr_assert_not(add());
}

FIXTURE_TEST(failed_call, refused_calls_register_no_type, .threads = 1) {
    spawn_crowd(1);
    const weft_term read_first = {.type = &first, .access = WEFT_ACCESS_READ};
    const weft_term clash = {.type = CLASHING_POSITION, .access = WEFT_ACCESS_READ};
    ASSERT_REFUSED(weft_spawn(world, (weft_value[]){{&first, NULL}, {&first, NULL}}, 2),
                   WEFT_ERR_INVALID, "twice");
    ASSERT_FAILS(weft_add(world, 2, &first), WEFT_ERR_DEAD_ENTITY, "dead");
    ASSERT_REFUSED(QUERY(read_first, clash), WEFT_ERR_INVALID, "Position");
    ASSERT_FAILS(TRY_SYSTEM(.name = "new", .each = idle, .terms = {read_first, clash}),
                 WEFT_ERR_INVALID, "Position");
    SYSTEM(.name = "taken", .run = idle);
    ASSERT_FAILS(TRY_SYSTEM(.name = "taken", .each = idle, .terms = {read_first}), WEFT_ERR_INVALID,
                 "taken");
    assert_forgotten();
}

WORLD_TEST(failed_call, an_add_during_iteration_registers_no_type) {
    spawn_crowd(1);
    ASSERT_FAILS(EACH(add_in_loop, NULL, WEFT_READ(Health)), WEFT_ERR_BUSY, "weft_add");
    assert_forgotten();
}

WORLD_TEST(failed_call, a_type_that_only_a_query_named_stays_unregistered) {
    weft_query *query = QUERY({.type = &first, .access = WEFT_ACCESS_READ});
    ASSERT_REFUSED(weft_spawn(world, (weft_value[]){{&first, NULL}, {&first, NULL}}, 2),
                   WEFT_ERR_INVALID, "twice");
    cr_assert_null(weft_type_find(world, first.name));
    cr_assert(spawn());
    ASSERT_EQ(weft_query_count(query), 1);
}

/*
 * The heap has room for an archetype but not for its first row, so each call creates an unused one.
 */
WORLD_TEST(failed_call, archetypes_that_got_no_row_do_not_pile_up) {
    enum { ENTITIES = 200 };
    const weft_type large = {.name = "Large", .size = 1 << 20};
    ASSERT_OK(weft_type_register(world, &large));
    cr_assert_not_null(QUERY(WEFT_WITHOUT(Frozen)));
    for (uint32_t bits = 1; bits <= ENTITIES; bits++)
        spawn_combination(bits);
    heap.cap = heap.bytes + large.size / 2;
    size_t bytes = 0;
    for (weft_entity entity = ENTITIES; entity > 0; entity--) {
        ASSERT_FAILS(weft_add(world, entity, &large), WEFT_ERR_NO_MEMORY, "memory");
        const weft_value values[] = {{numbered_type(100 + entity, 0), NULL}, {&large, NULL}};
        ASSERT_REFUSED(weft_spawn(world, values, 2), WEFT_ERR_NO_MEMORY, "memory");
        if (entity == ENTITIES / 2) bytes = heap.bytes;
    }
    ASSERT_EQ(heap.bytes, bytes);
}

static weft_entity give_no_id(const weft_world *at_hand, weft_entity suggested, void *context) {
    (void)at_hand, (void)suggested, (void)context;
    return WEFT_NO_ENTITY;
}

FIXTURE_TEST(failed_call, segments_that_got_no_row_do_not_pile_up,
             .id_provider = {.create = give_no_id}) {
    const weft_lot lot = {1, &(weft_array){&first, NULL}, 1};
    size_t bytes = 0;
    for (int attempt = 0; attempt < 1000; attempt++) {
        ASSERT_FAILS(weft_spawn_many(world, NULL, &lot, 1), WEFT_ERR_LIMIT, "weft_spawn_many");
        if (!attempt) bytes = heap.bytes;
    }
    ASSERT_EQ(heap.bytes, bytes);
}
