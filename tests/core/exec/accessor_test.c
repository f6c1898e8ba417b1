/* Accessors, which must find exactly what weft_get and weft_lookup do. */
#include "core/base/hash.h"
#include "tests/support/fixture.h"

enum { CROWD = 700, IDS = 5 * CROWD };

static void assert_agrees_with_get(const weft_accessor *health) {
    static weft_entity ids[IDS];
    static const void *values[IDS];
    for (weft_entity id = 0; id < IDS; id++)
        ids[id] = id;
    ASSERT_OK(weft_accessor_get_many(health, ids, IDS, values));
    for (weft_entity id = 0; id < IDS; id++) {
        ASSERT_EQ(values[id] == WEFT_GET(world, id, Health), true);
        ASSERT_EQ(weft_accessor_get(health, id) == values[id], true);
    }
}

WORLD_TEST(accessor, lasts_through_turnover_a_trim_and_a_clear) {
    const weft_accessor health = WEFT_ACCESSOR(world, Health);
    assert_agrees_with_get(&health);
    weft_entity ids[CROWD];
    for (int32_t i = 0; i < CROWD; i++)
        ids[i] = spawn_health(i);
    for (uint64_t turn = 0; turn < 3 * (uint64_t)CROWD; turn++) {
        weft_entity *id = &ids[wf_mix(7, turn) % CROWD];
        ASSERT_OK(weft_despawn(world, *id));
        *id = spawn_combination((uint32_t)turn % 8);
        if (turn % 5) ASSERT_OK(WEFT_SET(world, *id, Health, (int32_t)turn));
    }
    assert_agrees_with_get(&health);
    ASSERT_OK(weft_world_trim(world));
    assert_agrees_with_get(&health);
    ASSERT_OK(weft_world_clear(world, WEFT_CLEAR_ENTITIES));
    assert_agrees_with_get(&health);
}

WORLD_TEST(accessor, finds_each_type_of_an_entity_that_has_very_many) {
    const weft_entity entity = weft_spawn(world, NULL, 0);
    for (int32_t i = 0; i < 40; i++)
        ASSERT_OK(weft_set(world, entity, numbered_type((size_t)i, sizeof i), &i));
    for (int32_t i = 0; i < 40; i++) {
        const weft_accessor accessor =
            weft_world_accessor(world, numbered_type((size_t)i, sizeof i));
        const void *value;
        ASSERT_OK(weft_accessor_get_many(&accessor, &entity, 1, &value));
        ASSERT_EQ(*(const int32_t *)value, i);
        ASSERT_EQ(weft_accessor_get(&accessor, entity) == value, true);
    }
}

static void score_targets(weft_view *view) {
    const weft_accessor health = WEFT_VIEW_ACCESSOR(view, Health);
    const Target *targets = WEFT_COLUMN(view, Target);
    Score *scores = WEFT_COLUMN_MUT(view, Score);
    const void **values = weft_scratch(view, view->count, sizeof *values, sizeof *values);
    weft_accessor_get_many(&health, &targets->entity, view->count, values);
    for (size_t i = 0; i < view->count; i++) {
        const Health *alone = weft_accessor_get(&health, targets[i].entity);
        scores[i].total = alone != values[i] ? -2 : alone ? alone->points : -1;
    }
}

static weft_entity spawn_hunters(void) {
    spawn_crowd(CROWD);
    for (weft_entity i = 1; i <= CROWD; i++)
        WEFT_SPAWN(world, WEFT_VALUE(Target, i), WEFT_DEFAULT(Score));
    ASSERT_OK(weft_despawn(world, 1));
    return CROWD + 1;
}

FRAME_TEST(accessor, reads_other_entities_from_a_parallel_system) {
    const weft_entity first = spawn_hunters();
    SYSTEM(.name = "score", .each = score_targets, .require_parallel = true,
           .terms = {WEFT_READ(Target), WEFT_WRITE(Score), WEFT_READ_OTHERS(Health)});
    ASSERT_OK(run_frame());
    for (int64_t i = 0; i < CROWD; i++)
        ASSERT_EQ(WEFT_GET(world, first + (weft_entity)i, Score)->total, i ? i : -1);
}

static void score_undeclared(weft_view *view) {
    const weft_accessor health = WEFT_VIEW_ACCESSOR(view, Health);
    for (size_t i = 0; i < view->count; i++) {
        const Health *value = weft_accessor_get(&health, WEFT_COLUMN(view, Target)[i].entity);
        WEFT_COLUMN_MUT(view, Score)[i].total = value ? 100 + value->points : -1;
    }
}

FRAME_TEST(accessor, gives_dummies_without_a_term) {
    const weft_entity first = spawn_hunters();
    SYSTEM(.name = "score", .each = score_undeclared,
           .terms = {WEFT_READ(Target), WEFT_WRITE(Score)});
    ASSERT_FAILS(run_frame(), WEFT_ERR_ACCESS, "weft_view_accessor", "WEFT_READ_OTHERS(Health)");
    ASSERT_EQ(WEFT_GET(world, first, Score)->total, -1);
    ASSERT_EQ(WEFT_GET(world, first + 9, Score)->total, 100);
}

static weft_accessor kept;
static int32_t found[CROWD + 1];

static void read_range(weft_view *range) {
    for (size_t i = range->first; i < range->first + range->count; i++)
        found[i] = ((const Health *)weft_accessor_get(&kept, i + 1))->points;
}

static void read_in_ranges(weft_view *view) {
    kept = WEFT_VIEW_ACCESSOR(view, Health);
    weft_parallel_for(view, CROWD, 10, read_range, NULL);
}

FRAME_TEST(accessor, a_views_serves_its_ranges_and_is_refused_afterwards) {
    spawn_crowd(CROWD);
    SYSTEM(.name = "read", .run = read_in_ranges, .terms = {WEFT_READ_OTHERS(Health)});
    ASSERT_OK(run_frame());
    for (int32_t i = 0; i < CROWD; i++)
        ASSERT_EQ(found[i], i);
    ASSERT_REFUSED(weft_accessor_get(&kept, 1), WEFT_ERR_ACCESS, "after the callback");
}

static void read_kept(weft_view *view) {
    (void)view;
    found[0] = weft_accessor_get(&kept, 1) != NULL;
}

FRAME_TEST(accessor, a_worlds_is_refused_in_a_system_that_is_not_exclusive) {
    spawn_crowd(1);
    kept = WEFT_ACCESSOR(world, Health);
    SYSTEM(.name = "read", .run = read_kept);
    ASSERT_FAILS(run_frame(), WEFT_ERR_BUSY, "weft_accessor_get", "WEFT_VIEW_ACCESSOR");
    ASSERT_EQ(found[0], false);
    ASSERT_OK(weft_system_remove(schedule, "read"));
    SYSTEM(.name = "read", .run = read_kept, .exclusive = true);
    ASSERT_OK(run_frame());
    ASSERT_EQ(found[0], true);
}

typedef struct Apart {
    int32_t x, y;
} Apart;
WEFT_COMPONENT(Apart, .split = true, .fields = WEFT_FIELDS(WEFT_MEMBERS(Apart, x, y)));

WORLD_TEST(accessor, one_of_a_wrong_type_is_reported_once_and_finds_nothing) {
    const weft_entity entity = WEFT_SPAWN(world, WEFT_DEFAULT(Apart), WEFT_DEFAULT(Position));
    const weft_type *const wrong[] = {WEFT_TYPE(Apart), CLASHING_POSITION, NULL};
    for (size_t i = 0; i < LENGTH(wrong); i++) {
        const weft_accessor accessor = weft_world_accessor(world, wrong[i]);
        ASSERT_EQ(errors.count, 1);
        errors_clear(&errors);
        const void *value = &value;
        ASSERT_EQ(weft_accessor_get_many(&accessor, &entity, 1, &value), WEFT_ERR_INVALID);
        cr_assert(!value && !weft_accessor_get(&accessor, entity));
    }
}

WORLD_TEST(accessor, null_arrays_are_refused_unless_empty) {
    const weft_entity entity = spawn_health(1);
    const weft_accessor health = WEFT_ACCESSOR(world, Health);
    const void *value = &value;
    ASSERT_OK(weft_accessor_get_many(&health, NULL, 0, NULL));
    ASSERT_FAILS(weft_accessor_get_many(&health, &entity, 1, NULL), WEFT_ERR_INVALID, "values");
    ASSERT_FAILS(weft_accessor_get_many(&health, NULL, 1, &value), WEFT_ERR_INVALID, "ids");
    cr_assert_null(value);
}
