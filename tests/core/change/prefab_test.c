/* Copies of a builder, spawned at once and deferred. */
#include "tests/support/fixture.h"

enum { MANY = 1500 };

static weft_builder *prefab;
static weft_entity ids[MANY];

static weft_status spawn_now(size_t count) {
    return weft_builder_spawn_copies(prefab, ids, count);
}

static weft_status spawn_by_flush(size_t count) {
    const weft_status status = weft_builder_defer_spawn_copies(prefab, commands, ids, count);
    return weft_flush(world) == WEFT_OK ? status : WEFT_ERR_CORRUPT;
}

#define PREFAB_TEST(name)                           \
    static void name(weft_status (*spawn)(size_t)); \
    WORLD_TEST(prefab, name##_at_once) {            \
        prefab = weft_builder_create(world);        \
        name(spawn_now);                            \
    }                                               \
    WORLD_TEST(prefab, name##_deferred) {           \
        prefab = weft_builder_create(world);        \
        name(spawn_by_flush);                       \
    }                                               \
    static void name(weft_status (*spawn)(size_t))

static void fill_prefab(void) {
    ASSERT_OK(WEFT_BUILDER_SET(prefab, Position, 1, 2));
    ASSERT_OK(weft_builder_set(prefab, WEFT_TYPE(Owned), NEW_OWNED(7).data));
    ASSERT_OK(WEFT_BUILDER_SET_DEFAULT(prefab, Frozen));
}

/* The fixture finds a shallow copy: its identity would be destroyed more than once. */
PREFAB_TEST(spawns_deep_copies_many_times) {
    fill_prefab();
    const Owned original = *WEFT_BUILDER_GET(prefab, Owned);
    ASSERT_OK(spawn(0));
    ASSERT_OK(spawn(1));
    ASSERT_OK(spawn(MANY));
    for (size_t i = 0; i < MANY; i++) {
        ASSERT_EQ(ids[i], i + 2);
        ASSERT_EQ(WEFT_GET(world, ids[i], Position)->y, 2);
        ASSERT_EQ(WEFT_GET(world, ids[i], Owned)->payload, 7);
    }
    ASSERT_EQ(count_with(WEFT_TYPE(Frozen)), MANY + 1);
    ASSERT_EQ(WEFT_BUILDER_GET(prefab, Owned)->identity, original.identity);
    ASSERT_EQ(times_destroyed(original), 0);
}

PREFAB_TEST(may_be_empty_or_plain) {
    ASSERT_OK(spawn(2));
    ASSERT_OK(WEFT_BUILDER_SET(prefab, Health, 3));
    ASSERT_OK(spawn(1));
    ASSERT_EQ(health_of(ids[0]), 3);
    ASSERT_EQ(weft_entity_count(world), 3);
}

typedef struct Body {
    float mass;
    int16_t parts[3];
} Body;

WEFT_COMPONENT(Body,
               .fields = WEFT_FIELDS(WEFT_FIELD(Body, mass, WEFT_KIND_F32),
                                     WEFT_FIELD(Body, parts, WEFT_KIND_I16)),
               .split = true);

PREFAB_TEST(holds_a_split_type_whole) {
    ASSERT_OK(WEFT_BUILDER_SET(prefab, Body, 2, {3, 4, 5}));
    WEFT_BUILDER_GET_MUT(prefab, Body)->parts[2]++;
    ASSERT_OK(spawn(3));
    Body body;
    ASSERT_OK(weft_get_copy(world, ids[2], WEFT_TYPE(Body), &body));
    ASSERT_EQ(body.mass == 2 && body.parts[0] == 3 && body.parts[2] == 6, true);
}

static bool copy_aligned(void *to, const void *from, void *context) {
    const weft_type *type = context;
    ASSERT_EQ(is_aligned(to, type->align) && is_zeroed(to, type->size), true);
    memcpy(to, from, type->size);
    return true;
}

PREFAB_TEST(copies_large_aligned_values) {
    weft_type huge = {.name = "Huge", .size = 1 << 20, .align = 4096, .copy = copy_aligned};
    huge.context = &huge;
    ASSERT_OK(weft_builder_set(prefab, numbered_type(1, 1), "x"));
    ASSERT_OK(weft_builder_set(prefab, &huge, NULL));
    ((char *)weft_builder_get_mut(prefab, &huge))[huge.size - 1] = 9;
    ASSERT_OK(spawn(5));
    ASSERT_EQ(((const char *)weft_get(world, ids[4], &huge))[huge.size - 1], 9);
}

static size_t copies_left;

static bool copy_a_few(void *to, const void *from, void *context) {
    return copies_left-- > 0 && owned_copy(to, from, context);
}

static const weft_type scarce = {
    .name = "Scarce", .size = sizeof(Owned), .destroy = owned_destroy, .copy = copy_a_few};

PREFAB_TEST(spawns_none_if_a_copy_fails) {
    fill_prefab();
    ASSERT_OK(weft_builder_set(prefab, &scarce, NEW_OWNED(1).data));
    const size_t allowances[] = {0, 1, MANY - 1};
    for (size_t i = 0; i < LENGTH(allowances); i++) {
        copies_left = allowances[i];
        ASSERT_FAILS(spawn(MANY), WEFT_ERR_NO_MEMORY, "spawn_copies", "Scarce", ".copy");
        ASSERT_EQ(weft_entity_count(world), 0);
    }
    copies_left = 1;
    ASSERT_OK(spawn(1));
    ASSERT_EQ(ids[0], 1);
}

static bool copy_and_queue(void *to, const void *from, void *context) {
    WEFT_DEFER_SPAWN(commands, WEFT_VALUE(Score, 1), NEW_OWNED(2));
    return copy_a_few(to, from, context);
}

PREFAB_TEST(keeps_what_a_copy_queues) {
    weft_type talkative = scarce;
    talkative.copy = copy_and_queue;
    ASSERT_OK(weft_builder_set(prefab, &talkative, NEW_OWNED(1).data));
    copies_left = MANY - 1;
    ASSERT_FAILS(spawn(MANY), WEFT_ERR_NO_MEMORY, "Scarce");
    copies_left = MANY;
    ASSERT_OK(spawn(MANY));
    ASSERT_OK(weft_flush(world));
    ASSERT_EQ(count_with(WEFT_TYPE(Score)), 2 * MANY);
    ASSERT_EQ(count_with(&talkative), MANY);
}

static bool copy_and_change_builder(void *to, const void *from, void *context) {
    weft_builder_clear(prefab);
    weft_spawn(world, NULL, 0);
    return owned_copy(to, from, context);
}

PREFAB_TEST(cannot_be_changed_by_its_own_copy_callback) {
    weft_type reentrant = scarce;
    reentrant.copy = copy_and_change_builder;
    ASSERT_OK(weft_builder_set(prefab, &reentrant, NEW_OWNED(1).data));
    ASSERT_OK(spawn(1));
    ASSERT_REPORTED(WEFT_ERR_BUSY, "weft_builder_clear");
    ASSERT_REPORTED(WEFT_ERR_BUSY, "weft_spawn");
    ASSERT_EQ(weft_builder_has(prefab, &reentrant) && weft_entity_count(world) == 1, true);
}

PREFAB_TEST(refuses_what_cannot_be_copied) {
    ASSERT_FAILS(spawn((size_t)WEFT_MAX_ENTITIES + 1), WEFT_ERR_LIMIT, "spawn_copies", "count");
    const weft_type unique = {.name = "Unique", .size = sizeof(Owned), .destroy = owned_destroy};
    ASSERT_OK(weft_builder_set(prefab, &unique, NEW_OWNED(1).data));
    ASSERT_FAILS(spawn(1), WEFT_ERR_INVALID, "spawn_copies", "Unique", "no .copy");
    ASSERT_EQ(weft_entity_count(world), 0);
}

static void replace_rows(weft_view *view) {
    weft_defer_despawn_many(view->commands, view->entities, view->count);
    weft_builder_defer_spawn_copies(prefab, view->commands, NULL, view->count);
}

FRAME_TEST(prefab, in_a_steady_frame_allocates_nothing) {
    prefab = weft_builder_create(world);
    fill_prefab();
    ASSERT_OK(spawn_now(MANY));
    SYSTEM(.name = "replace", .each = replace_rows, .terms = {WEFT_WITH(Frozen)}, .defers = true);
    for (int frame = 0; frame < 4; frame++)
        ASSERT_OK(run_frame());
    const size_t calls = heap.calls;
    for (int frame = 0; frame < 4; frame++)
        ASSERT_OK(run_frame());
    ASSERT_EQ(heap.calls, calls);
    ASSERT_EQ(weft_alive(world, ids[0]) || weft_entity_count(world) != MANY, false);
}

static void fire(weft_view *view) {
    for (size_t i = 0; i < view->count; i++) {
        weft_entity shots[2];
        if (weft_builder_defer_spawn_copies(prefab, view->commands, shots, 2) == WEFT_OK)
            WEFT_DEFER_SET(view->commands, shots[1], Target, view->entities[i]);
    }
}

static uint64_t hash_of_volleys(void) {
    prefab = weft_builder_create(world);
    fill_prefab();
    spawn_crowd(600);
    SYSTEM(.name = "left", .each = fire, .terms = {WEFT_READ(Health)}, .defers = true);
    SYSTEM(.name = "right", .each = fire, .terms = {WEFT_READ(Health)}, .defers = true, .grain = 9);
    for (int frame = 0; frame < 2; frame++)
        ASSERT_OK(run_frame());
    ASSERT_EQ(count_with(WEFT_TYPE(Owned)), 8 * 600);
    ASSERT_EQ(count_with(WEFT_TYPE(Target)), 4 * 600);
    return weft_world_hash(world);
}

FRAME_TEST(prefab, serves_parallel_systems_at_once) {
    const uint64_t hash = hash_of_volleys();
    fixture_reopen((fixture_desc){.threads = 1});
    ASSERT_EQ(hash_of_volleys(), hash);
}

FRAME_TEST(prefab, whose_copy_fails_fails_the_run) {
    prefab = weft_builder_create(world);
    ASSERT_OK(weft_builder_set(prefab, WEFT_TYPE(Owned), NEW_OWNED(UNCOPYABLE).data));
    spawn_crowd(300);
    SYSTEM(.name = "fire", .each = fire, .terms = {WEFT_READ(Health)}, .defers = true);
    ASSERT_FAILS(run_frame(), WEFT_ERR_NO_MEMORY, "fire", "Owned", ".copy");
    ASSERT_EQ(weft_spawn(world, NULL, 0), 301);
}
