/* One array for each field, through loops, filters, hooks, watchers and deferred bulk calls. */
#include "tests/support/fixture.h"

typedef struct Body {
    uint8_t kind;
    int64_t height;
    int32_t speed;
} Body;
WEFT_COMPONENT(Body,
               .fields = WEFT_FIELDS(WEFT_FIELD(Body, kind, WEFT_KIND_U8),
                                     WEFT_FIELD(Body, height, WEFT_KIND_I64),
                                     WEFT_FIELD(Body, speed, WEFT_KIND_I32)),
               .split = true);

enum { ROWS = 700 };

/* Entity n has the speed n, and no height. */
static void spawn_bodies(void) {
    for (int32_t n = 1; n <= ROWS; n++)
        WEFT_SPAWN(world, WEFT_VALUE(Body, .speed = n));
}

static int64_t height_of(weft_entity entity) {
    return *WEFT_GET_FIELD(world, entity, Body, height);
}

static void assert_risen(int64_t times) {
    for (weft_entity n = 1; n <= ROWS; n++)
        ASSERT_EQ(height_of(n), times * (int64_t)n);
}

static void rise(weft_view *view) {
    int64_t *heights = WEFT_COLUMN_FIELD_MUT(view, Body, height);
    const int32_t *speeds = WEFT_COLUMN_FIELD(view, Body, speed);
    for (size_t i = 0; heights && i < view->count; i++)
        heights[i] += speeds[i];
}

FRAME_TEST(split_types, iterators_seeks_and_batches_give_the_arrays) {
    spawn_bodies();
    weft_query *query = QUERY(WEFT_WRITE(Body));
    WEFT_FOR(view, query, .grain = 7) rise(view);
    assert_risen(1);
    ASSERT_OK(weft_query_each_on(query, pool, 33, rise, NULL));
    assert_risen(2);

    weft_iter iter;
    ASSERT_OK(weft_iter_begin(&iter, &(weft_iter_desc){.query = query}));
    for (weft_entity n = ROWS; n > 0; n--) {
        weft_view *view;
        ASSERT_OK(weft_iter_seek(&iter, n, &view));
        rise(view);
    }
    weft_iter_end(&iter);
    assert_risen(3);
}

FRAME_TEST(split_types, a_side_that_does_not_match_gives_no_array) {
    spawn_bodies();
    const weft_entity frozen =
        WEFT_SPAWN(world, WEFT_VALUE(Body, .speed = 1), WEFT_DEFAULT(Frozen));
    spawn_health(1);
    SYSTEM(.name = "optional", .each = rise,
           .terms = {WEFT_OPTIONAL(WEFT_WRITE(Body), WEFT_WITHOUT(Frozen))});
    SYSTEM(.name = "any", .each = rise, .terms = {WEFT_ANY(WEFT_WRITE(Body), WEFT_READ(Health))});
    ASSERT_OK(run_frame());
    assert_risen(2);
    ASSERT_EQ(height_of(frozen), 1);
}

static void count_rows(weft_view *view) {
    *(size_t *)view->context += view->count;
}

static void lift_first(weft_view *view) {
    if (view->entities[0] == 1)
        WEFT_COLUMN_FIELD_MUT(view, Body, height)[0]++;
    else
        WEFT_UNCHANGED(view, Body);
}

FRAME_TEST(split_types, a_write_to_one_field_passes_a_change_filter) {
    spawn_bodies();
    size_t rows = 0;
    SYSTEM(.name = "count", .each = count_rows, .terms = {WEFT_CHANGED(Body)}, .context = &rows,
           .serial = true, .layer = "end");
    ASSERT_OK(run_frame());
    ASSERT_OK(run_frame());
    ASSERT_EQ(rows, ROWS);
    *WEFT_GET_FIELD_MUT(world, ROWS, Body, kind) = 1;
    SYSTEM(.name = "lift", .each = lift_first, .terms = {WEFT_WRITE(Body)});
    rows = 0;
    ASSERT_OK(run_frame());
    ASSERT_EQ(rows, 128 + ROWS % 128);
}

typedef struct speed_sums {
    size_t calls;
    int64_t before, after;
} speed_sums;

static void note_old_speed(weft_view *view) {
    ((speed_sums *)view->context)->before += *WEFT_COLUMN_FIELD(view, Body, speed);
}

static void note_new_speed(weft_view *view) {
    ((speed_sums *)view->context)->after += *WEFT_COLUMN_FIELD(view, Body, speed);
}

static void reverse(weft_view *view) {
    const int32_t *speeds = WEFT_COLUMN_FIELD(view, Body, speed);
    for (size_t i = 0; i < view->count; i++)
        WEFT_DEFER_SET_MANY(view->commands, view->entities[i],
                            WEFT_VALUE(Body, .speed = -2 * speeds[i]), WEFT_DEFAULT(Frozen));
}

FRAME_TEST(split_types, a_hook_sees_the_old_and_new_values_of_a_parallel_replace) {
    spawn_bodies();
    speed_sums seen = {0};
    weft_hook *hook = weft_hook_create(world, &(weft_hook_desc){.name = "speeds",
                                                                .terms = {WEFT_READ(Body)},
                                                                .on_add = note_new_speed,
                                                                .on_remove = note_old_speed,
                                                                .context = &seen});
    SYSTEM(.name = "reverse", .each = reverse, .terms = {WEFT_READ(Body)}, .defers = true);
    ASSERT_OK(run_frame());
    ASSERT_EQ(seen.before, ROWS * (ROWS + 1) / 2);
    ASSERT_EQ(seen.after, -2 * seen.before);
    weft_hook_destroy(hook);
}

static void note_height(weft_world *watched, const weft_change *change, void *context) {
    (void)watched;
    if (change->kind != WEFT_CHANGE_CHANGED) return;
    speed_sums *seen = context;
    seen->calls++;
    seen->before += ((const Body *)change->before)->height;
    seen->after += ((const Body *)change->after)->height;
}

static void increment_kinds(weft_view *view) {
    uint8_t *kinds = WEFT_COLUMN_FIELD_MUT(view, Body, kind);
    for (size_t i = 0; i < view->count; i++)
        kinds[i]++;
}

FRAME_TEST(split_types, a_watcher_of_one_field_ignores_parallel_writes_to_another) {
    spawn_bodies();
    static speed_sums seen;
    cr_assert(weft_tracker_create(world, &(weft_tracker_desc){.type = WEFT_TYPE(Body),
                                                              .fields = {"height"},
                                                              .on_change = note_height,
                                                              .context = &seen}));
    SYSTEM(.name = "rekind", .each = increment_kinds, .terms = {WEFT_WRITE(Body)});
    SYSTEM(.name = "lift", .each = lift_first, .terms = {WEFT_WRITE(Body)});
    for (int frame = 0; frame < 3; frame++)
        ASSERT_OK(run_frame());
    ASSERT_EQ(seen.calls, 3);
    ASSERT_EQ(seen.before, 0 + 1 + 2);
    ASSERT_EQ(seen.after, 1 + 2 + 3);
}

WORLD_TEST(split_types, a_standalone_buffer_spawns_and_removes_many) {
    static Body bodies[ROWS];
    for (int32_t n = 1; n <= ROWS; n++)
        bodies[n - 1] = (Body){.height = n};
    weft_commands *buffer = weft_commands_create(world);
    for (int turn = 0; turn < 2; turn++) {
        ASSERT_OK(weft_world_clear(world, WEFT_CLEAR_ENTITIES | WEFT_CLEAR_NUMBERING));
        ASSERT_OK(WEFT_DEFER_SPAWN_MANY(buffer, NULL, WEFT_LOT(ROWS, WEFT_ARRAY(Body, bodies))));
        ASSERT_OK(weft_commands_flush(buffer));
        assert_risen(1);
    }
    ASSERT_OK(WEFT_DEFER_REMOVE_MANY(buffer, 1, WEFT_TYPE(Body)));
    ASSERT_OK(weft_commands_flush(buffer));
    ASSERT_OK(WEFT_REMOVE_MANY(world, 2, WEFT_TYPE(Body)));
    ASSERT_OK(weft_despawn_many(world, (weft_entity[]){3, 4}, 2));
    ASSERT_EQ(count_with(WEFT_TYPE(Body)), ROWS - 4);
    for (weft_entity n = 5; n <= ROWS; n++)
        ASSERT_EQ(height_of(n), n);
}

static void count_up(weft_view *view) {
    const weft_type *type = view->context;
    weft_field field;
    if (!weft_field_find(type, "ticks", &field)) return;
    uint32_t *ticks = weft_column_field_mut(view, type, field.offset);
    for (size_t i = 0; i < view->count; i++)
        ticks[i] += (uint32_t)view->entities[i];
}

FRAME_TEST(split_types, a_schema_made_at_run_time_serves_a_parallel_system) {
    const weft_field fields[] = {{"label", 0, 12, WEFT_KIND_STRING, NULL, NULL, false},
                                 {"ticks", 12, 4, WEFT_KIND_U32, NULL, NULL, false},
                                 {0}};
    ASSERT_OK(weft_type_register(
        world, &(weft_type){.name = "Script.Timer", .size = 16, .fields = fields, .split = true}));
    const weft_type *timer = weft_type_find(world, "Script.Timer");
    ASSERT_OK(WEFT_SPAWN_MANY(world, NULL, WEFT_LOT(ROWS, {timer, NULL})));
    SYSTEM(.name = "count", .each = count_up, .context = (void *)timer,
           .terms = {{.type = timer, .access = WEFT_ACCESS_WRITE}});
    ASSERT_OK(run_frame());
    for (weft_entity n = 1; n <= ROWS; n++)
        ASSERT_EQ(*(const uint32_t *)weft_get_field(world, n, timer, 12), n);
}
