/* What a recorded frame holds. Times are only bounded from below, since any task can be held up. */
#include "scheduler/run/schedule.h"
#include "scheduler/tools/profile/profiler.h"
#include "tests/scheduler/tools/profile/profiling.h"
#include "tests/support/rendezvous.h"

/* Below 2,048 rows a block has 128. */
enum { BLOCK = 128, ROWS = 3 * BLOCK + 10, BLOCKS = 4 };

static double short_ms = 0.2;
static double brief_ms = 0.001;

static size_t count_critical(const weft_frame_profile *frame, size_t system) {
    size_t count = 0;
    for (const weft_task *task = frame->tasks; task < frame->tasks + frame->task_count; task++)
        count += task->kind == WEFT_TASK_SYSTEM && task->index == system && task->critical;
    return count;
}

static const weft_task *first_call(const weft_frame_profile *frame) {
    const weft_task *task = frame->tasks;
    while (task->kind != WEFT_TASK_SYSTEM)
        task++;
    return task;
}

FRAME_TEST(record, each_call_is_a_task_in_serial_order) {
    static const struct {
        size_t system, rows;
    } calls[] = {{0, 128}, {0, 128}, {0, 128}, {0, 10}, {1, 100}, {1, 28},
                 {1, 100}, {1, 28},  {1, 100}, {1, 28}, {1, 10},  {2, 0}};
    spawn_crowd(ROWS);
    SYSTEM(.name = "once", .run = idle, .order = 1);
    SYSTEM(.name = "blocks", .each = idle, .terms = {WEFT_WRITE(Health)});
    SYSTEM(.name = "grains", .each = idle, .terms = {WEFT_READ(Health)}, .grain = 100);
    const weft_profile *profile = profile_frames(6);
    ASSERT_EQ(profile->frame_count, 6);
    for (const weft_frame_profile *frame = profile->frames; frame < profile->frames + 6; frame++) {
        ASSERT_EQ(count_tasks(frame, WEFT_TASK_SYSTEM), LENGTH(calls));
        for (size_t i = 0; i < LENGTH(calls); i++) {
            ASSERT_EQ(first_call(frame)[i].index, calls[i].system);
            ASSERT_EQ(first_call(frame)[i].rows, calls[i].rows);
        }
    }
    ASSERT_NEAR(profile->systems[0].chunks, BLOCKS);
    ASSERT_NEAR(profile->systems[1].chunks, 7);
    ASSERT_NEAR(profile->systems[1].rows, ROWS);
    ASSERT_NEAR(profile->systems[2].chunks, 1);
    ASSERT_NEAR(profile->systems[2].rows, 0);
    ASSERT_EQ(profile->worker_count, weft_pool_threads(pool));
}

FRAME_TEST(record, a_system_takes_at_least_as_long_as_its_calls) {
    spawn_crowd(ROWS);
    SYSTEM(.name = "slow", .each = spin, .context = &short_ms, .terms = {WEFT_READ(Health)});
    const weft_profile *profile = profile_frames(3);
    cr_assert_geq(profile->systems[0].time.p50_ms, BLOCKS * short_ms);
    cr_assert_geq(profile->systems[0].longest_call_ms, short_ms);
    cr_assert_geq(profile->work_ms, BLOCKS * short_ms);
    cr_assert_geq(profile->span_ms, short_ms);
    cr_assert_leq(profile->span_ms, profile->work_ms - (BLOCKS - 1) * short_ms);
}

/* Returns the last of some frames in which the only system has this grain. */
static const weft_frame_profile *frame_of_one_system(size_t grain, bool serial) {
    spawn_crowd(ROWS);
    SYSTEM(.name = "only", .each = spin, .context = &brief_ms, .terms = {WEFT_WRITE(Health)},
           .grain = grain, .serial = serial);
    return &profile_frames(4)->frames[3];
}

FRAME_TEST(record, one_chunk_of_a_parallel_system_is_critical) {
    ASSERT_EQ(count_critical(frame_of_one_system(0, false), 0), 1);
}

FRAME_TEST(record, the_grains_of_a_block_do_not_wait_for_each_other) {
    ASSERT_EQ(count_critical(frame_of_one_system(1, false), 0), 1);
}

FRAME_TEST(record, every_chunk_of_a_serial_system_is_critical) {
    ASSERT_EQ(count_critical(frame_of_one_system(BLOCK / 2, true), 0), 7);
}

FRAME_TEST(record, the_critical_path_follows_one_block_through_a_chain) {
    spawn_crowd(ROWS);
    SYSTEM(.name = "write", .each = spin, .context = &short_ms, .terms = {WEFT_WRITE(Health)});
    SYSTEM(.name = "read", .each = spin, .context = &short_ms, .terms = {WEFT_READ(Health)});
    const weft_frame_profile *frame = &profile_frames(2)->frames[1];
    const weft_task *calls = first_call(frame);
    ASSERT_EQ(count_critical(frame, 0), 1);
    for (size_t block = 0; block < BLOCKS; block++)
        ASSERT_EQ(calls[block].critical, calls[BLOCKS + block].critical);
}

FRAME_TEST(record, of_two_independent_systems_only_one_is_critical) {
    SYSTEM(.name = "left", .run = spin, .context = &(double){0.01});
    SYSTEM(.name = "right", .run = spin, .context = &(double){0.01});
    const weft_frame_profile *frame = profile_frames(1)->frames;
    const weft_task *calls = first_call(frame);
    ASSERT_EQ(calls[0].critical + calls[1].critical, 1);
    cr_assert_geq(calls[calls[1].critical].duration_ms, calls[calls[0].critical].duration_ms);
}

FRAME_TEST(record, a_disabled_system_has_no_tasks_and_still_passes_the_order_on) {
    spawn_crowd(ROWS);
    SYSTEM(.name = "first", .run = spin, .context = &(double){0.01});
    SYSTEM(.name = "off", .each = idle, .terms = {WEFT_READ(Health)}, .after = {"first"});
    SYSTEM(.name = "last", .run = spin, .context = &(double){0.01}, .after = {"off"});
    SYSTEM(.name = "alone", .run = idle, .exclusive = true, .layer = "end");
    ASSERT_OK(weft_system_enable(schedule, "off", false));
    ASSERT_OK(weft_system_enable(schedule, "alone", false));
    const weft_frame_profile *frame = profile_frames(1)->frames;
    ASSERT_EQ(count_tasks(frame, WEFT_TASK_SYSTEM), 2);
    ASSERT_EQ(count_critical(frame, 0) + count_critical(frame, 2), 2);

    ASSERT_OK(weft_system_enable(schedule, "off", true));
    run_frames(1);
    const weft_profile *profile = read_profile();
    ASSERT_EQ(profile->frame_count, 2);
    ASSERT_NEAR(profile->systems[1].rows, ROWS / 2.0);
}

FRAME_TEST(record, an_exclusive_system_is_one_critical_task_on_the_caller) {
    SYSTEM(.name = "alone", .run = spin, .context = &short_ms, .exclusive = true);
    const weft_profile *profile = profile_frames(2);
    ASSERT_EQ(profile->frames[1].task_count, 1);
    ASSERT_EQ(profile->frames[1].tasks[0].worker, 0);
    ASSERT_NEAR(profile->systems[0].critical_share, 1);
    ASSERT_NEAR(profile->span_ms, profile->work_ms);
    for (size_t i = 0; i < profile->prediction_count; i++)
        ASSERT_NEAR(profile->predictions[i].speedup, 1);
}

/* The recorder's own view of the latest frame. */
static const wf_frame_record *latest_trace(void) {
    return &schedule->profiler->history.newest->frame;
}

/* The span of the latest frame, if its calls took times that follow from the seed alone. */
static uint64_t span_with_seeded_times(uint64_t seed) {
    static wf_vertex_state states[4096];
    wf_frame_record trace = *latest_trace();
    cr_assert_leq(trace.vertex_count, LENGTH(states));
    for (wf_task_record *record = trace.records; record < trace.records + trace.record_count;
         record++) {
        record->duration_ns = 0;
        if (record->kind != WEFT_TASK_SYSTEM) continue;
        seed = seed * UINT64_C(6364136223846793005) + 1;
        record->duration_ns = UINT64_C(1) << (seed >> 60);
    }
    wf_frame_record_measure(&trace, states);
    return trace.span_ns;
}

Test(record, the_graph_is_the_same_on_one_thread_as_on_many) {
    static const fixture_desc runs[] = {
        {.threads = 1}, {.threads = 2}, {3, .shake = 1}, {8, .shake = 2}, {2, .checked = true}};
    uint64_t spans[LENGTH(runs)][50];
    for (size_t i = 0; i < LENGTH(runs); i++) {
        fixture_open(runs[i]);
        spawn_crowd(3000);
        spawn_health(1);
        SYSTEM(.name = "move", .each = idle, .terms = {WEFT_WRITE(Position)}, .grain = 50);
        SYSTEM(.name = "heal", .each = idle, .terms = {WEFT_WRITE(Health), WEFT_READ(Position)});
        SYSTEM(.name = "aim", .each = idle, .terms = {WEFT_READ_OTHERS(Position)});
        SYSTEM(.name = "sum", .each = idle, .terms = {WEFT_READ(Health)}, .serial = true);
        SYSTEM(.name = "tell", .run = idle, .after = {"aim"});
        profile_frames(12);
        for (size_t seed = 0; seed < LENGTH(spans[i]); seed++) {
            spans[i][seed] = span_with_seeded_times(seed);
            ASSERT_EQ(spans[i][seed], spans[0][seed]);
        }
        fixture_close();
    }
}

static void despawn_twice(weft_view *view) {
    weft_defer_despawn(view->commands, view->entities[0]);
    weft_defer_despawn(view->commands, view->entities[0]);
}

FRAME_TEST(record, commands_are_counted_for_their_system_in_the_kept_frames) {
    spawn_crowd(ROWS);
    SYSTEM(.name = "cull", .each = despawn_twice, .terms = {WEFT_READ(Health)}, .defers = true);
    SYSTEM(.name = "set", .each = queue_sets, .terms = {WEFT_READ(Health)}, .defers = true);
    run_frames(1);
    WEFT_DEFER_ADD(commands, BLOCK / 2, Frozen);
    WEFT_DEFER_REMOVE(commands, BLOCK / 2, Frozen);
    const weft_profile *profile = profile_frames(2);
    ASSERT_NEAR(profile->systems[0].commands_queued, 2 * BLOCKS);
    ASSERT_NEAR(profile->systems[0].commands_dropped, BLOCKS);
    ASSERT_NEAR(profile->systems[1].commands_queued, ROWS - 1.5 * BLOCKS);
    ASSERT_NEAR(profile->systems[1].commands_dropped, BLOCKS);
}

static void spin_in_destroy(void *value, void *context) {
    (void)value;
    spin(&(weft_view){.context = context});
}

FRAME_TEST(record, a_flush_is_timed_at_its_sync_point_and_only_if_it_has_commands) {
    const weft_type slow = {
        .name = "Slow", .size = 1, .destroy = spin_in_destroy, .context = &short_ms};
    ASSERT_OK(weft_defer_despawn(commands, weft_spawn(world, &(weft_value){&slow, NULL}, 1)));
    SYSTEM(.name = "quiet", .run = idle, .defers = true);
    const weft_profile *profile = profile_frames(2);
    ASSERT_EQ(count_tasks(&profile->frames[0], WEFT_TASK_FLUSH), 1);
    ASSERT_EQ(count_tasks(&profile->frames[1], WEFT_TASK_FLUSH), 0);
    cr_assert(profile->frames[0].tasks[0].critical);
    cr_assert_geq(profile->syncs[0].time.max_ms, short_ms);
    cr_assert_gt(profile->syncs[0].critical_share, 0);
    ASSERT_NEAR(profile->syncs[1].time.max_ms, 0);
}

static void freeze(weft_view *view) {
    for (size_t i = 0; i < view->count; i++)
        WEFT_DEFER_ADD(view->commands, view->entities[i], Frozen);
}

FRAME_TEST(record, a_large_flush_has_jobs_that_do_not_wait_for_each_other) {
    spawn_crowd(10000);
    SYSTEM(.name = "freeze", .each = freeze, .terms = {WEFT_READ(Health)}, .defers = true);
    const weft_profile *profile = profile_frames(1);
    const weft_frame_profile *frame = profile->frames;
    const weft_task *end = frame->tasks + frame->task_count;
    const weft_task *first = NULL;
    size_t critical_jobs = 0;
    for (const weft_task *task = frame->tasks; task < end; task++) {
        if (task->kind == WEFT_TASK_FLUSH && !first) first = task;
        if (task->kind == WEFT_TASK_FLUSH) cr_assert(task->critical && task->index == 1);
        critical_jobs += task->kind == WEFT_TASK_FLUSH_JOB && task->critical;
    }
    cr_assert(first && critical_jobs > 0);
    ASSERT_EQ(critical_jobs, count_tasks(frame, WEFT_TASK_FLUSH) - 1);
    cr_assert_gt(count_tasks(frame, WEFT_TASK_FLUSH_JOB), critical_jobs);
    ASSERT_NEAR(profile->syncs[1].time.max_ms,
                end[-1].start_ms + end[-1].duration_ms - first->start_ms);
    ASSERT_EQ(count_with(WEFT_TYPE(Frozen)), 10000);
}

/* Each value takes long enough to destroy that the flush is slow on any machine. */
static void destroy_slowly(void *value, void *context) {
    (void)value;
    (void)context;
    for (volatile int i = 0; i < 2000;)
        i = i + 1;
}

typedef int Slow;
WEFT_COMPONENT(Slow, .destroy = destroy_slowly);

static void replace_slow(weft_view *view) {
    for (size_t i = 0; i < view->count; i++)
        WEFT_DEFER_SET(view->commands, view->entities[i], Slow, 1);
}

/* Or else a slow frame could make the recorder allocate. */
FIXTURE_TEST(record, a_flush_has_the_same_jobs_before_and_after_it_has_been_slow, .threads = 1) {
    for (int i = 0; i < 1024; i++)
        WEFT_SPAWN(world, WEFT_DEFAULT(Slow));
    SYSTEM(.name = "replace", .each = replace_slow, .terms = {WEFT_WITH(Slow)}, .defers = true);
    const weft_frame_profile *frames = profile_frames(2)->frames;
    /* Two passes over sixteen ranges. */
    ASSERT_EQ(count_tasks(&frames[0], WEFT_TASK_FLUSH_JOB), 32);
    ASSERT_EQ(count_tasks(&frames[1], WEFT_TASK_FLUSH_JOB), 32);
}

FIXTURE_TEST(record, a_plan_is_a_task_in_frames_with_a_new_archetype, .threads = 1) {
    spawn_crowd(BLOCK);
    SYSTEM(.name = "early", .run = idle, .layer = "begin");
    SYSTEM(.name = "rows", .each = idle, .terms = {WEFT_READ(Health)});
    profile_frames(2);
    spawn_health(1);
    run_frames(1);
    const weft_frame_profile *frames = read_profile()->frames;
    ASSERT_EQ(count_tasks(&frames[0], WEFT_TASK_PLAN), 2);
    ASSERT_EQ(count_tasks(&frames[1], WEFT_TASK_PLAN), 0);
    ASSERT_EQ(count_tasks(&frames[2], WEFT_TASK_PLAN), 1);
    const weft_task *plan = &frames[2].tasks[1];
    cr_assert(plan->kind == WEFT_TASK_PLAN && plan->index == 1 && plan->critical);
    ASSERT_EQ(count_tasks(&frames[2], WEFT_TASK_SYSTEM), 3);
}

static rendezvous overlap;

static void meet(weft_view *view) {
    (void)view;
    rendezvous_meet(&overlap, 2);
}

/* The gate's thread keeps one of the two, and the other cannot start unless it is stolen. */
FIXTURE_TEST(record, a_task_that_another_thread_made_ready_is_a_steal, .threads = 2) {
    SYSTEM(.name = "gate", .run = idle);
    SYSTEM(.name = "left", .run = meet, .after = {"gate"});
    SYSTEM(.name = "right", .run = meet, .after = {"gate"});
    const weft_profile *profile = profile_frames(1);
    cr_assert(rendezvous_met(&overlap, 2));
    const weft_task *calls = first_call(profile->frames);
    cr_assert_neq(calls[1].worker, calls[2].worker);
    ASSERT_NEAR(profile->workers[1 - calls[0].worker].steals, 1);
    cr_assert(profile->workers[0].busy_ms > 0 && profile->workers[1].busy_ms > 0);
}

FIXTURE_TEST(record, one_thread_steals_nothing, .threads = 1) {
    spawn_crowd(10000);
    SYSTEM(.name = "freeze", .each = freeze, .terms = {WEFT_READ(Health)}, .defers = true);
    ASSERT_NEAR(profile_frames(2)->workers[0].steals, 0);
}

typedef struct callback_log {
    _Atomic size_t ended[WEFT_TASK_PLAN + 1];
    _Atomic size_t mismatches;
} callback_log;

static _Thread_local weft_task open_task; /* Its name is NULL between tasks. */
static callback_log callbacks;

static void note_begin(const weft_task *task, void *context) {
    callback_log *log = context;
    log->mismatches += open_task.name || task->start_ms != 0 || task->duration_ms != 0;
    open_task = *task;
}

static void note_end(const weft_task *task, void *context) {
    callback_log *log = context;
    log->mismatches += task->name != open_task.name || task->kind != open_task.kind ||
                       task->index != open_task.index || task->worker != open_task.worker ||
                       task->rows != open_task.rows || task->duration_ms != 0 || task->critical;
    log->ended[task->kind]++;
    open_task.name = NULL;
}

static void freeze_within_a_task(weft_view *view) {
    callbacks.mismatches += !open_task.name || open_task.rows != view->count;
    freeze(view);
}

static const weft_profile *frame_with_callbacks(size_t memory) {
    spawn_crowd(5000);
    SYSTEM(.name = "freeze", .each = freeze_within_a_task, .terms = {WEFT_READ(Health)},
           .defers = true);
    SYSTEM(.name = "alone", .run = freeze_within_a_task, .exclusive = true);
    START(.size_limit = memory, .begin = note_begin, .end = note_end, .context = &callbacks);
    run_frames(1);
    cr_assert(callbacks.mismatches == 0 && !open_task.name);
    ASSERT_EQ(callbacks.ended[WEFT_TASK_SYSTEM], 5000 / 256 + 1 + 1);
    for (size_t kind = 0; kind < LENGTH(callbacks.ended); kind++)
        cr_assert_gt(callbacks.ended[kind], 0);
    return read_profile();
}

FRAME_TEST(record, callbacks_enclose_each_task_on_its_thread) {
    const weft_frame_profile *frame = frame_with_callbacks(0)->frames;
    for (size_t kind = 0; kind < LENGTH(callbacks.ended); kind++)
        ASSERT_EQ(callbacks.ended[kind], count_tasks(frame, (weft_task_kind)kind));
    ASSERT_OK(weft_profile_stop(schedule));
    ASSERT_OK(weft_system_remove(schedule, "freeze"));
    const size_t ended = callbacks.ended[WEFT_TASK_SYSTEM];
    run_frames(1);
    ASSERT_EQ(callbacks.ended[WEFT_TASK_SYSTEM], ended);
}

FRAME_TEST(record, callbacks_go_on_in_a_dropped_frame) {
    ASSERT_EQ(frame_with_callbacks(1)->frames_dropped, 1);
}

static void count_callback(const weft_task *task, void *context) {
    *(_Atomic size_t *)context += task->kind == WEFT_TASK_SYSTEM;
}

FRAME_TEST(record, either_callback_may_be_left_out) {
    _Atomic size_t calls = 0;
    SYSTEM(.name = "once", .run = idle);
    START(.begin = count_callback, .context = (void *)&calls);
    run_frames(1);
    START(.end = count_callback, .context = (void *)&calls);
    run_frames(1);
    ASSERT_EQ(calls, 2);
    ASSERT_EQ(read_profile()->frame_count, 1);
}
