#include "stress/model/audit.h"
#include "tests/support/fixture.h"
#include "tests/support/rendezvous.h"

#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

/* Position.x becomes the sum of Health over the entity and its ancestors. */
static void accumulate(weft_view *view) {
    Position *position = WEFT_COLUMN_MUT(view, Position);
    const Health *health = WEFT_COLUMN(view, Health);
    for (size_t i = 0; i < view->count; i++) {
        const Position *above = WEFT_PARENT_VALUE(view, i, Position);
        position[i].x = health[i].points + (above ? above->x : 0);
    }
}

#define ACCUMULATING WEFT_WRITE(Position), WEFT_READ(Health), WEFT_READ_PARENT(Position)

static weft_entity spawn_under(weft_entity parent, int32_t points) {
    const weft_entity entity =
        WEFT_SPAWN(world, WEFT_DEFAULT(Position), WEFT_VALUE(Health, points));
    ASSERT_OK(weft_set_parent(world, entity, parent));
    return entity;
}

static int32_t sum_at(weft_entity entity) {
    return WEFT_GET(world, entity, Position)->x;
}

/* Each of `count` entities is the parent of the one before it, against the order of their rows. */
static weft_entity spawn_chain(size_t count) {
    const weft_entity leaf = spawn_under(WEFT_NO_ENTITY, 1);
    for (size_t i = 1; i < count; i++)
        ASSERT_OK(weft_set_parent(world, leaf + i - 1, spawn_under(WEFT_NO_ENTITY, 1)));
    return leaf;
}

FRAME_TEST(waves, a_value_reaches_the_leaves_in_one_frame) {
    const weft_entity leaf = spawn_chain(50);
    SYSTEM(.name = "sum", .each = accumulate, .terms = {ACCUMULATING}, .require_parallel = true);
    ASSERT_OK(run_frame());
    ASSERT_EQ(sum_at(leaf), 50);

    /* No row moves here, and yet the waves must change. */
    ASSERT_OK(weft_set_parent(world, leaf + 9, WEFT_NO_ENTITY));
    ASSERT_OK(weft_set_parent(world, leaf + 49, leaf));
    ASSERT_OK(run_frame());
    ASSERT_EQ(sum_at(leaf), 10);
    ASSERT_EQ(sum_at(leaf + 10), 50);
}

FIXTURE_TEST(waves, a_chain_may_be_very_deep, .threads = 2) {
    const weft_entity leaf = spawn_chain(100000);
    SYSTEM(.name = "sum", .each = accumulate, .terms = {ACCUMULATING});
    ASSERT_OK(run_frame());
    ASSERT_EQ(sum_at(leaf), 100000);
}

FRAME_TEST(waves, a_parent_need_not_match_nor_have_the_value) {
    const weft_entity unmatched = WEFT_SPAWN(world, WEFT_VALUE(Position, 100, 0));
    const weft_entity bare = weft_spawn(world, NULL, 0);
    ASSERT_OK(weft_set_parent(world, bare, unmatched));
    const weft_entity near = spawn_under(unmatched, 1);
    const weft_entity far = spawn_under(bare, 2);
    SYSTEM(.name = "sum", .each = accumulate, .terms = {ACCUMULATING});
    ASSERT_OK(run_frame());
    ASSERT_EQ(sum_at(near), 101);
    ASSERT_EQ(sum_at(far), 2);
}

static void heal(weft_view *view) {
    for (size_t i = 0; i < view->count; i++)
        WEFT_COLUMN_MUT(view, Health)[i].points++;
}

static void copy_x(weft_view *view) {
    Position *position = WEFT_COLUMN_MUT(view, Position);
    for (size_t i = 0; i < view->count; i++)
        position[i].y = position[i].x;
}

FRAME_TEST(waves, waves_lie_between_the_systems_that_share_their_columns) {
    const weft_entity leaf = spawn_chain(40);
    for (weft_entity entity = leaf; entity < leaf + 40; entity += 3)
        ASSERT_OK(WEFT_ADD(world, entity, Frozen));
    SYSTEM(.name = "before", .each = heal, .terms = {WEFT_WRITE(Health)}, .grain = 4);
    SYSTEM(.name = "sum", .each = accumulate, .terms = {ACCUMULATING});
    SYSTEM(.name = "after", .each = heal, .terms = {WEFT_WRITE(Health)}, .grain = 4);
    SYSTEM(.name = "copy", .each = copy_x, .terms = {WEFT_WRITE(Position)}, .grain = 4);
    for (int frame = 1; frame <= 10; frame++) {
        ASSERT_OK(run_frame());
        ASSERT_EQ(WEFT_GET(world, leaf, Position)->y, 40 * 2 * frame);
    }
}

static void meet_in_wave(weft_view *view) {
    rendezvous *points = view->context;
    rendezvous_meet(&points[WEFT_PARENT_VALUE(view, 0, Health) != NULL], 2);
}

FIXTURE_TEST(waves, the_chunks_of_one_depth_overlap, .threads = 2) {
    static rendezvous points[2];
    for (int i = 0; i < 2; i++)
        spawn_under(spawn_under(WEFT_NO_ENTITY, 0), 0);
    SYSTEM(.name = "meet", .each = meet_in_wave, .context = points, .grain = 1,
           .terms = {WEFT_WRITE(Health), WEFT_READ_PARENT(Health)});
    ASSERT_OK(run_frame());
    cr_assert(rendezvous_met(&points[0], 2) && rendezvous_met(&points[1], 2));
}

static void log_call(weft_view *view) {
    char *log = view->context;
    const size_t length = strlen(log);
    (void)snprintf(log + length, 100 - length, "%zu+%zu/%zu ", view->first, view->count,
                   view->total);
}

FRAME_TEST(waves, a_call_gets_consecutive_rows_of_one_depth) {
    static char log[100];
    const weft_entity first = spawn_crowd(7);
    ASSERT_OK(weft_set_parent(world, first, first + 1));
    ASSERT_OK(weft_set_parent(world, first + 1, first + 6));
    ASSERT_OK(weft_set_parent(world, first + 4, first + 6));
    ASSERT_OK(weft_set_parent(world, first + 5, first + 2));
    SYSTEM(.name = "log", .each = log_call, .context = log, .serial = true,
           .terms = {WEFT_READ(Health), WEFT_READ_PARENT(Health)});
    ASSERT_OK(run_frame());
    ASSERT_TEXT(log, "2+2/7 6+1/7 1+1/7 4+2/7 0+1/7 ");
}

static void add_scores(void *total, void *partial, void *context) {
    (void)context;
    ((Score *)total)->total += ((const Score *)partial)->total;
}

static void count_children(weft_view *view) {
    for (size_t i = 0; i < view->count; i++)
        for (weft_entity child = weft_view_first_child(view, view->entities[i]); child;
             child = weft_view_next_sibling(view, child))
            WEFT_PARTIAL(view, Score)->total += weft_view_parent(view, child) == view->entities[i];
}

FRAME_TEST(waves, waves_can_reduce) {
    static const weft_reducer sum = {.merge = add_scores};
    for (int i = 0; i < 30; i++) {
        const weft_entity root = spawn_under(WEFT_NO_ENTITY, 0);
        spawn_under(spawn_under(root, 0), 0);
        spawn_under(root, 0);
    }
    ASSERT_OK(WEFT_RESOURCE_SET(world, Score, 0));
    SYSTEM(.name = "count", .each = count_children, .grain = 16,
           .terms = {WEFT_READ_PARENT(Health), WEFT_REDUCE(Score, &sum)});
    ASSERT_OK(run_frame());
    ASSERT_EQ(score(), 90);
}

static void relay(weft_view *view) {
    for (size_t i = 0; i < view->count; i++) {
        size_t count;
        const Score *received = WEFT_INBOX(view, view->entities[i], Score, &count);
        const Health *above = WEFT_PARENT_VALUE(view, i, Health);
        Health *health = &WEFT_COLUMN_MUT(view, Health)[i];
        health->points = (above ? above->points : 0) + (count ? (int32_t)received->total : 0);
        WEFT_VIEW_SEND(view, WEFT_NO_ENTITY, Position, health->points, 0);
    }
}

static void log_events(weft_view *view) {
    size_t count;
    const Position *events = WEFT_EVENTS(view, Position, &count);
    for (size_t i = 0; i < count; i++)
        ((char *)view->context)[i] = (char)('0' + events[i].x);
}

FRAME_TEST(waves, waves_read_inboxes_and_send_in_the_order_of_depth) {
    static char log[8];
    const weft_entity leaf = spawn_chain(3);
    spawn_chain(3);
    SYSTEM(.name = "relay", .each = relay,
           .terms = {WEFT_WRITE(Health), WEFT_READ_PARENT(Health), WEFT_READ_INBOX(Score),
                     WEFT_SEND_EVENTS(Position)});
    SYSTEM(.name = "log", .run = log_events, .context = log, .terms = {WEFT_READ_EVENTS(Position)});
    for (weft_entity entity = leaf; entity < leaf + 6; entity++)
        ASSERT_OK(WEFT_SEND(world, entity, Score, entity < leaf + 3 ? 1 : 3));
    ASSERT_OK(run_frame());
    ASSERT_TEXT(log, "132639");
}

typedef struct Offset {
    int32_t x, y;
} Offset;
WEFT_COMPONENT(Offset, .split = true,
               .fields = WEFT_FIELDS(WEFT_FIELD(Offset, x, WEFT_KIND_I32),
                                     WEFT_FIELD(Offset, y, WEFT_KIND_I32)));

static void add_parents_y(weft_view *view) {
    for (size_t i = 0; i < view->count; i++) {
        const int32_t *above = WEFT_PARENT_VALUE_FIELD(view, i, Offset, y);
        if (above) WEFT_COLUMN_FIELD_MUT(view, Offset, y)[i] += *above;
        if (view->args) WEFT_PARENT_VALUE(view, i, Offset);
    }
}

FRAME_TEST(waves, a_split_value_is_read_by_field) {
    const weft_entity child = WEFT_SPAWN(world, WEFT_VALUE(Offset, 1, 2));
    ASSERT_OK(weft_set_parent(world, child, WEFT_SPAWN(world, WEFT_VALUE(Offset, 10, 20))));
    SYSTEM(.name = "add", .each = add_parents_y,
           .terms = {WEFT_WRITE(Offset), WEFT_READ_PARENT(Offset)});
    ASSERT_OK(run_frame());
    ASSERT_EQ(*WEFT_GET_FIELD(world, child, Offset, y), 22);
    ASSERT_FAILS(weft_schedule_run(schedule, 1, world), WEFT_ERR_INVALID, "Offset", ".split");
}

FRAME_TEST(waves, an_undeclared_parent_gives_zeroes_and_an_error) {
    const weft_entity child = spawn_under(spawn_under(WEFT_NO_ENTITY, 5), 1);
    SYSTEM(.name = "sum", .each = accumulate, .terms = {WEFT_WRITE(Position), WEFT_READ(Health)});
    ASSERT_FAILS(run_frame(), WEFT_ERR_ACCESS, "sum", "WEFT_READ_PARENT(Position)");
    ASSERT_EQ(sum_at(child), 1);
}

static void ask_for_parent_wrongly(weft_view *view) {
    atomic_int *answers = view->context;
    *answers += WEFT_PARENT_VALUE(view, view->count, Health) != NULL;
    *answers += weft_parent_value(view, 0, NULL) != NULL;
}

static void ask_for_first(weft_view *view) {
    WEFT_PARENT_VALUE(view, 0, Health);
}

static void ask_in_a_loop(weft_view *view) {
    weft_view_each(view, view->context, ask_for_first, NULL);
}

FRAME_TEST(waves, a_request_must_be_for_one_of_the_systems_own_rows) {
    static atomic_int answers;
    spawn_under(spawn_under(WEFT_NO_ENTITY, 5), 1);
    weft_query *query = QUERY(WEFT_READ(Health));
    SYSTEM(.name = "amiss", .each = ask_for_parent_wrongly, .context = &answers,
           .terms = {WEFT_READ_PARENT(Health)});
    SYSTEM(.name = "loop", .each = ask_in_a_loop, .context = query, .queries = {query},
           .terms = {WEFT_READ_PARENT(Health)});
    ASSERT_FAILS(run_frame(), WEFT_ERR_INVALID, "amiss", "Health", "view->count");
    ASSERT_REPORTED(WEFT_ERR_INVALID, "weft_parent_value", "NULL");
    ASSERT_REPORTED(WEFT_ERR_ACCESS, "loop", "these rows");
    ASSERT_EQ(answers, 0);
    cr_assert_null(WEFT_PARENT_VALUE(NULL, 0, Health));
    cr_assert_null(WEFT_PARENT_VALUE_FIELD(NULL, 0, Offset, x));
}

static void keep_view(weft_view *view) {
    *(weft_view **)view->context = view;
}

FIXTURE_TEST(waves, a_kept_view_is_refused, .threads = 1, .checked = true) {
    static weft_view *kept;
    const weft_entity child = spawn_under(spawn_under(WEFT_NO_ENTITY, 5), 1);
    SYSTEM(.name = "keep", .each = keep_view, .context = (void *)&kept,
           .terms = {WEFT_READ_PARENT(Health)});
    ASSERT_OK(run_frame());
    ASSERT_REFUSED(WEFT_PARENT_VALUE(kept, 0, Health), WEFT_ERR_ACCESS, "keep", "returned");
    ASSERT_REFUSED(weft_view_parent(kept, child), WEFT_ERR_ACCESS, "keep", "returned");
}

static void queue_invalid_link(weft_view *view) {
    const weft_entity dead = *(const weft_entity *)view->context;
    weft_defer_set_parent(view->commands, view->entities[0], dead);
    weft_defer_set_parent(view->commands, dead, view->entities[0]);
    weft_defer_set_parent(view->commands, view->entities[0], view->entities[0]);
}

FRAME_TEST(waves, an_invalid_link_is_reported_against_the_system_that_queued_it) {
    weft_entity dead = spawn_health(0);
    ASSERT_OK(weft_despawn(world, dead));
    spawn_health(0);
    SYSTEM(.name = "link", .each = queue_invalid_link, .context = &dead, .defers = true,
           .terms = {WEFT_WITH(Health)});
    ASSERT_FAILS(run_frame(), WEFT_ERR_INVALID, "link", "cycle");
    ASSERT_EQ(weft_system_find(schedule, "link")->commands_dropped, 2);
}

static void replace_children(weft_view *view) {
    for (size_t i = 0; i < view->count; i++) {
        const weft_entity parent = weft_view_parent(view, view->entities[i]);
        if (!parent) continue;
        weft_defer_despawn(view->commands, view->entities[i]);
        const weft_entity child =
            WEFT_DEFER_SPAWN(view->commands, WEFT_DEFAULT(Position), WEFT_VALUE(Health, 1));
        weft_defer_set_parent(view->commands, child, parent);
    }
}

FRAME_TEST(waves, a_steady_frame_allocates_nothing) {
    for (int i = 0; i < 100; i++)
        spawn_under(spawn_under(WEFT_NO_ENTITY, 1), 1);
    SYSTEM(.name = "sum", .each = accumulate, .terms = {ACCUMULATING}, .grain = 32);
    SYSTEM(.name = "replace", .each = replace_children, .defers = true,
           .terms = {WEFT_WITH(Health)});
    for (int frame = 0; frame < 5; frame++)
        ASSERT_OK(run_frame());
    const size_t calls = heap.calls;
    for (int frame = 0; frame < 20; frame++)
        ASSERT_OK(run_frame());
    ASSERT_EQ(heap.calls, calls);
}

FRAME_TEST(waves, a_profile_has_the_longest_chunk_of_each_wave_in_its_span) {
    enum { WIDTH = 6 };
    for (int i = 0; i < WIDTH; i++)
        spawn_under(spawn_under(WEFT_NO_ENTITY, 1), 1);
    SYSTEM(.name = "sum", .each = accumulate, .terms = {ACCUMULATING}, .grain = 2);
    ASSERT_OK(weft_profile_start(schedule, NULL));
    ASSERT_OK(run_frame());
    const weft_profile *profile = weft_profile_read(schedule);
    cr_assert_null(audit_profile(profile), "%s", audit_profile(profile));
    const weft_frame_profile *frame = profile->frames;
    double planning_ms = 0;
    double longest_ms[2] = {0, 0};
    size_t chunks = 0;
    for (const weft_task *task = frame->tasks; task < frame->tasks + frame->task_count; task++) {
        if (task->kind != WEFT_TASK_SYSTEM) {
            planning_ms += task->duration_ms;
            continue;
        }
        ASSERT_EQ(task->rows, 1);
        double *longest = &longest_ms[chunks++ >= WIDTH];
        if (task->duration_ms > *longest) *longest = task->duration_ms;
    }
    ASSERT_EQ(chunks, 2 * WIDTH);
    cr_assert_float_eq(frame->span_ms, planning_ms + longest_ms[0] + longest_ms[1], 1e-9);
}

static void ask_from_a_range(weft_view *range) {
    cr_expect_null(WEFT_PARENT_VALUE(range, 0, Health));
}

static void start_ranges(weft_view *view) {
    weft_parallel_for(view, 4, 2, ask_from_a_range, NULL);
}

FRAME_TEST(waves, a_range_gets_an_error_that_it_has_no_parents) {
    spawn_health(1);
    SYSTEM(.name = "spread", .each = start_ranges,
           .terms = {WEFT_WRITE(Health), WEFT_READ_PARENT(Health)});
    ASSERT_FAILS(run_frame(), WEFT_ERR_ACCESS, "\"spread\"", "weft_parent_value",
                 "weft_parallel_for");
}
