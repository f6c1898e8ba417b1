/* What a restore brings back, what it leaves alone, and what it costs. */
#include "tests/support/fixture.h"

enum { GRANULE = 128 };

static weft_snapshot *snapshot;
static uint64_t kept_hash;

static void keep(void) {
    if (snapshot) ASSERT_OK(weft_snapshot_update(snapshot, world));
    if (!snapshot) snapshot = weft_snapshot_create(world);
    cr_assert_not_null(snapshot);
    kept_hash = weft_world_hash(world);
}

static void restore(void) {
    ASSERT_OK(weft_snapshot_restore(world, snapshot));
    ASSERT_OK(weft_world_validate(world));
    ASSERT_EQ(weft_world_hash(world), kept_hash);
}

#define SNAPSHOT_TEST(name, ...)               \
    static void name(void);                    \
    FIXTURE_TEST(restore, name, __VA_ARGS__) { \
        name();                                \
        weft_snapshot_destroy(snapshot);       \
    }                                          \
    static void name(void)
#define PLAIN_TEST(name) SNAPSHOT_TEST(name, .threads = 0)

PLAIN_TEST(brings_back_ids_rows_values_and_the_next_id) {
    const weft_entity first = spawn_health(1);
    const weft_entity second = spawn_health(2);
    const weft_entity third = spawn_health(3);
    const weft_entity bare = weft_spawn(world, NULL, 0);
    keep();
    for (int round = 0; round < 2; round++) {
        ASSERT_OK(weft_despawn(world, first));
        ASSERT_OK(weft_despawn(world, bare));
        ASSERT_OK(WEFT_ADD(world, second, Frozen));
        WEFT_GET_MUT(world, third, Health)->points = 30;
        ASSERT_EQ(spawn_health(4), bare + 1);
        restore();
        ASSERT_ROWS(WEFT_WITH(Health), first, second, third);
        ASSERT_EQ(health_of(third), 3);
        cr_assert(weft_alive(world, bare) && !weft_alive(world, bare + 1));
    }
}

PLAIN_TEST(an_empty_snapshot_empties_the_world) {
    keep();
    ASSERT_OK(weft_set_parent(world, spawn_health(1), spawn_crowd(300)));
    ASSERT_OK(WEFT_RESOURCE_SET(world, Score, 1));
    restore();
    ASSERT_EQ(weft_entity_count(world), 0);
    cr_assert_null(WEFT_RESOURCE_GET(world, Score));
}

PLAIN_TEST(survives_a_clear_and_a_trim) {
    const weft_entity first = spawn_crowd(300);
    ASSERT_OK(weft_set_parent(world, first + 2, first));
    ASSERT_OK(weft_set_parent(world, first + 1, first));
    keep();
    ASSERT_OK(weft_world_clear(world, WEFT_CLEAR_ALL | WEFT_CLEAR_NUMBERING));
    ASSERT_OK(weft_world_trim(world));
    restore();
    ASSERT_EQ(weft_first_child(world, first), first + 2);
    ASSERT_EQ(weft_next_sibling(world, first + 2), first + 1);
}

static size_t copies;

static bool count_copy(void *to, const void *from, void *context) {
    (void)context;
    copies++;
    *(int32_t *)to = *(const int32_t *)from;
    return true;
}

typedef int32_t Counted;
WEFT_COMPONENT(Counted, .copy = count_copy);

static size_t copies_of(void (*action)(void)) {
    copies = 0;
    action();
    return copies;
}

PLAIN_TEST(copies_every_value_of_a_type_with_copy_once) {
    for (int32_t i = 0; i < 10 * GRANULE; i++)
        WEFT_SPAWN(world, WEFT_VALUE(Counted, i));
    ASSERT_EQ(copies_of(keep), 10 * GRANULE);
    ASSERT_EQ(copies_of(keep), 10 * GRANULE);
    ASSERT_EQ(copies_of(restore), 10 * GRANULE);
}

/* A write with `const` cast away gets no stamp, so it stays wherever a restore copies nothing. */
PLAIN_TEST(copies_only_the_granules_and_columns_that_were_written) {
    for (int32_t i = 0; i < 10 * GRANULE; i++)
        WEFT_SPAWN(world, WEFT_VALUE(Score, 0), WEFT_VALUE(Health, 0));
    keep();
    ASSERT_OK(weft_despawn(world, spawn_health(0)));
    keep();
    for (weft_entity entity = 1; entity <= 10 * GRANULE; entity++) {
        ((Health *)WEFT_GET(world, entity, Health))->points = 1;
        ((Score *)WEFT_GET(world, entity, Score))->total = 1;
    }
    ASSERT_OK(WEFT_SET(world, 500, Health, 1));
    ASSERT_OK(weft_snapshot_restore(world, snapshot));
    int64_t healths = 0;
    int64_t scores = 0;
    for (weft_entity entity = 1; entity <= 10 * GRANULE; entity++) {
        healths += health_of(entity);
        scores += WEFT_GET(world, entity, Score)->total;
    }
    ASSERT_EQ(healths, 9 * GRANULE);
    ASSERT_EQ(scores, 10 * GRANULE);
}

PLAIN_TEST(one_snapshot_sees_what_restoring_another_has_changed) {
    const weft_entity entity = spawn_crowd(1000);
    weft_snapshot *earlier = weft_snapshot_create(world);
    ASSERT_OK(WEFT_SET(world, entity, Health, 77));
    keep();
    ASSERT_OK(weft_snapshot_restore(world, earlier));
    ASSERT_EQ(health_of(entity), 0);
    restore();
    ASSERT_OK(weft_snapshot_restore(world, earlier));
    keep();
    ASSERT_OK(WEFT_SET(world, entity + 999, Health, 1));
    restore();
    ASSERT_EQ(health_of(entity), 0);
    weft_snapshot_destroy(earlier);
}

PLAIN_TEST(a_steady_rollback_allocates_nothing) {
    const weft_entity first = spawn_crowd(1000);
    ASSERT_OK(WEFT_RESOURCE_SET(world, Score, 1));
    size_t calls = 0;
    for (int32_t round = 0; round < 8; round++) {
        if (round == 4) calls = heap.calls;
        keep();
        ASSERT_OK(weft_set(world, first, WEFT_TYPE(Owned), (Owned[]){owned_new(round)}));
        keep();
        ASSERT_OK(weft_set_parent(world, first + 1, first));
        ASSERT_OK(weft_despawn(world, first));
        restore();
    }
    ASSERT_EQ(heap.calls, calls);
}

/* 8,192 rows to a segment. */
SNAPSHOT_TEST(spans_segments_on_a_pool, .threads = 3, .shake = 1) {
    const weft_type *wide = numbered_type(0, 256);
    for (uint32_t i = 0; i < 17000; i++)
        weft_spawn(world, &(weft_value){wide, (uint32_t[64]){i, [63] = i}}, 1);
    keep();
    for (weft_entity entity = 8000; entity < 17000; entity++)
        ASSERT_OK(weft_despawn(world, entity));
    ASSERT_OK(weft_world_trim(world));
    weft_snapshot *fewer = weft_snapshot_create(world);
    const uint64_t hash = weft_world_hash(world);
    restore();
    ASSERT_OK(weft_snapshot_restore(world, fewer));
    ASSERT_EQ(weft_world_hash(world), hash);
    weft_snapshot_destroy(fewer);
}

static bool copy_aligned(void *to, const void *from, void *context) {
    const weft_type *type = context;
    cr_assert(is_aligned(to, type->align) && is_aligned(from, type->align));
    cr_assert(is_zeroed(to, type->size));
    memcpy(to, from, type->size);
    return true;
}

PLAIN_TEST(keeps_values_aligned_beside_a_byte_and_a_mebibyte) {
    static weft_type types[] = {{.name = "a", .size = 1, .align = 1, .plain_bytes = true},
                                {.name = "b", .size = 16, .align = 16, .plain_bytes = true},
                                {.name = "c", .size = 256, .align = 256, .plain_bytes = true},
                                {.name = "d", .size = 1 << 20, .align = 4096, .plain_bytes = true}};
    const weft_entity entity = spawn_health(1);
    for (size_t i = 0; i < LENGTH(types); i++) {
        types[i].copy = copy_aligned;
        types[i].context = &types[i];
        ASSERT_OK(weft_add(world, entity, &types[i]));
        ASSERT_OK(weft_resource_set(world, &types[i], NULL));
        ((char *)weft_get_mut(world, entity, &types[i]))[types[i].size - 1] = 1;
    }
    keep();
    ASSERT_OK(weft_world_clear(world, WEFT_CLEAR_ALL));
    restore();
}

PLAIN_TEST(destroys_each_owning_value_that_it_replaces_once) {
    const Owned values[] = {owned_new(1), owned_new(2), owned_new(3), owned_new(4)};
    const weft_entity entity = WEFT_SPAWN(world, WEFT_VALUE_FROM(Owned, &values[0]));
    ASSERT_OK(WEFT_RESOURCE_SET_FROM(world, Owned, &values[1]));
    keep();
    WEFT_SPAWN(world, WEFT_VALUE_FROM(Owned, &values[2]));
    WEFT_SPAWN(world, WEFT_VALUE_FROM(Owned, &values[3]), WEFT_DEFAULT(Frozen));
    restore();
    for (size_t i = 0; i < LENGTH(values); i++)
        ASSERT_EQ(times_destroyed(values[i]), 1);
    ASSERT_EQ(times_destroyed(*WEFT_GET(world, entity, Owned)), 0);
}

static void queue_on_destroy(void *value, void *context) {
    (void)value;
    weft_commands *own = weft_world_commands(context);
    weft_defer_despawn(own, 1);
    WEFT_DEFER_SPAWN(own, NEW_OWNED(1));
}

PLAIN_TEST(drops_what_destroy_callbacks_queue) {
    const weft_type vengeful = {.name = "Vengeful",
                                .size = 4,
                                .copy = count_copy,
                                .destroy = queue_on_destroy,
                                .kind = WEFT_KIND_I32,
                                .context = world};
    spawn_health(1);
    const weft_entity entity = weft_spawn(world, &(weft_value){&vengeful, NULL}, 1);
    keep();
    weft_get_mut(world, entity, &vengeful);
    keep();
    weft_get_mut(world, entity, &vengeful);
    restore();
    ASSERT_EQ(weft_commands_count(commands), 0);
    ASSERT_OK(WEFT_DEFER_ADD(commands, 1, Frozen));
    weft_snapshot_destroy(snapshot);
    snapshot = NULL;
    ASSERT_OK(weft_flush(world));
    cr_assert(WEFT_HAS(world, 1, Frozen));
    ASSERT_EQ(spawn_health(1), entity + 1);
}

static void count_call(weft_view *view) {
    ++*(size_t *)view->context;
}

static weft_entity use_suggested_id(const weft_world *own, weft_entity suggested, void *context) {
    (void)own, (void)context;
    return suggested;
}

static size_t removals;

static void count_removal(const weft_world *own, weft_entity entity, void *context) {
    (void)own, (void)entity, (void)context;
    removals++;
}

SNAPSHOT_TEST(notifies_no_hook_or_provider,
              .id_provider = {.create = use_suggested_id, .remove = count_removal}) {
    static size_t calls;
    weft_hook_create(world, &(weft_hook_desc){.name = "both",
                                              .terms = {WEFT_READ(Health)},
                                              .on_add = count_call,
                                              .on_remove = count_call,
                                              .context = &calls});
    const weft_entity entity = spawn_health(1);
    keep();
    ASSERT_OK(weft_despawn(world, entity));
    spawn_health(2);
    restore();
    ASSERT_EQ(calls, 3);
    ASSERT_EQ(removals, 1);
}

static char destroy_order[8];

static void note_destroy(void *value, void *context) {
    (void)context;
    strncat(destroy_order, value, 1);
}

PLAIN_TEST(brings_back_the_order_in_which_resources_are_destroyed) {
    const weft_type first = {
        .name = "1", .size = 4, .copy = count_copy, .destroy = note_destroy, .plain_bytes = true};
    const weft_type second = {
        .name = "2", .size = 4, .copy = count_copy, .destroy = note_destroy, .plain_bytes = true};
    ASSERT_OK(weft_resource_set(world, &first, "aaa"));
    ASSERT_OK(weft_resource_set(world, &second, "bbb"));
    keep();
    ASSERT_OK(weft_resource_take(world, &first, NULL));
    restore();
    destroy_order[0] = 0;
    ASSERT_OK(weft_world_clear(world, WEFT_CLEAR_RESOURCES));
    ASSERT_TEXT(destroy_order, "ba");
}

PLAIN_TEST(leaves_a_provided_object_alone_unless_it_has_a_value_for_the_key) {
    static Score lent = {1};
    static Health later = {9};
    ASSERT_OK(WEFT_RESOURCE_PROVIDE(world, Score, &lent));
    ASSERT_OK(WEFT_RESOURCE_SET(world, Health, 5));
    keep();
    lent.total = 2;
    ASSERT_OK(WEFT_RESOURCE_PROVIDE(world, Health, &later));
    ASSERT_OK(weft_snapshot_restore(world, snapshot));
    cr_assert(WEFT_RESOURCE_GET(world, Score) == &lent && lent.total == 2);
    ASSERT_EQ(WEFT_RESOURCE_GET(world, Health)->points, 5);
    ASSERT_EQ(later.points, 9);
}

PLAIN_TEST(tells_groups_apart_whichever_were_destroyed) {
    const weft_entity first = spawn_crowd(3);
    weft_group *ended = weft_group_create(world, NULL);
    weft_group *lasting = weft_group_create(world, NULL);
    ASSERT_OK(weft_group_add(ended, first));
    ASSERT_OK(weft_group_add(lasting, first + 1));
    keep();
    weft_group_destroy(ended);
    weft_group *younger = weft_group_create(world, NULL);
    ASSERT_OK(weft_group_add(younger, first + 2));
    ASSERT_OK(weft_group_add(younger, spawn_health(1)));
    ASSERT_OK(weft_despawn(world, first + 1));
    restore();
    cr_assert(weft_group_count(lasting) == 1 && weft_group_has(lasting, first + 1));
    cr_assert(weft_group_count(younger) == 1 && weft_group_has(younger, first + 2));
}

PLAIN_TEST(goes_into_another_world_and_outlives_its_own) {
    weft_world *origin = another_world();
    const weft_entity parent = WEFT_SPAWN(origin, NEW_OWNED(7), WEFT_VALUE(Health, 3));
    ASSERT_OK(weft_set_parent(origin, WEFT_SPAWN(origin, WEFT_DEFAULT(Frozen)), parent));
    ASSERT_OK(WEFT_RESOURCE_SET(origin, Score, 4));
    snapshot = weft_snapshot_create(origin);
    kept_hash = weft_world_hash(origin);
    spawn_crowd(200);
    restore();
    weft_world_destroy(origin);
    ASSERT_OK(weft_despawn(world, parent));
    restore();
    spawn_health(1);
    keep();
    spawn_health(2);
    restore();
}

static void destroy_snapshot(void *value, void *context) {
    (void)context;
    weft_snapshot_destroy(*(weft_snapshot **)value);
}

WORLD_TEST(restore, a_transient_resource_may_own_a_snapshot) {
    const weft_type owner = {.name = "Owner",
                             .size = sizeof(weft_snapshot *),
                             .destroy = destroy_snapshot,
                             .transient = true};
    WEFT_SPAWN(world, NEW_OWNED(1));
    keep();
    ASSERT_OK(weft_resource_set(world, &owner, &snapshot));
    restore();
    const size_t held = heap.bytes;
    destroy_world();
    cr_assert(held && !heap.bytes);
}

static size_t rebound_destroys;

static void destroy_anew(void *value, void *context) {
    rebound_destroys++;
    owned_destroy(value, context);
}

PLAIN_TEST(follows_a_type_that_is_registered_anew) {
    WEFT_SPAWN(world, NEW_OWNED(1));
    keep();
    weft_type reloaded = *WEFT_TYPE(Owned);
    reloaded.destroy = destroy_anew;
    ASSERT_OK(weft_type_register(world, &reloaded));
    weft_snapshot_destroy(snapshot);
    snapshot = NULL;
    ASSERT_EQ(rebound_destroys, 1);
}
