/* How loops over ranges, and the steps around a system, are recorded. */
#include "stress/model/hosts.h"
#include "tests/scheduler/tools/profile/profiling.h"

#include <math.h>
#include <stdatomic.h>

enum { RANGES = 4 };

static double pause_ms = 0.02;

static void pause_briefly(void) {
    spin(&(weft_view){.context = &pause_ms});
}

static void fork_once(weft_view *view) {
    pause_briefly();
    weft_parallel_for(view, RANGES, 1, spin, &pause_ms);
    pause_briefly();
}

static void fork_twice_over(weft_view *view) {
    weft_parallel_for(view, RANGES, 1, fork_once, NULL);
    fork_once(view);
}

static const weft_frame_profile *last_frame(const weft_profile *profile) {
    return &profile->frames[profile->frame_count - 1];
}

/* Of the tasks of one kind. */
typedef struct durations {
    double sum_ms, most_ms;
    size_t critical;
} durations;

static durations durations_of(const weft_frame_profile *frame, weft_task_kind kind) {
    durations found = {0};
    for (const weft_task *task = frame->tasks; task < frame->tasks + frame->task_count; task++) {
        if (task->kind != kind) continue;
        found.sum_ms += task->duration_ms;
        found.most_ms = fmax(found.most_ms, task->duration_ms);
        found.critical += task->critical;
    }
    return found;
}

static const weft_profile *profile_some(size_t frames) {
    START(0);
    run_frames(frames);
    const weft_profile *profile = read_profile();
    ASSERT_EQ(profile->frame_count, frames);
    return profile;
}

FRAME_TEST(fork, only_the_longest_range_is_in_the_span) {
    for (int exclusive = 0; exclusive < 2; exclusive++) {
        SYSTEM(.name = "fork", .run = fork_once, .exclusive = exclusive);
        const weft_profile *profile = profile_some(2);
        const weft_frame_profile *frame = last_frame(profile);
        const durations ranges = durations_of(frame, WEFT_TASK_RANGE);
        const durations serial = durations_of(frame, WEFT_TASK_SYSTEM);
        const double plan_ms = durations_of(frame, WEFT_TASK_PLAN).sum_ms;
        ASSERT_EQ(count_tasks(frame, WEFT_TASK_RANGE), RANGES);
        ASSERT_EQ(serial.critical, 2);
        ASSERT_EQ(profile->systems[0].chunks, 1);
        ASSERT_NEAR(frame->work_ms, plan_ms + serial.sum_ms + ranges.sum_ms);
        ASSERT_NEAR(frame->span_ms, plan_ms + serial.sum_ms + ranges.most_ms);
        ASSERT_OK(weft_system_remove(schedule, "fork"));
    }
}

static atomic_int open_tasks[WEFT_MAX_THREADS];
static atomic_int overlaps, begun;

static void note_begin(const weft_task *task, void *context) {
    (void)context;
    begun++;
    overlaps += open_tasks[task->worker]++ != 0;
}

static void note_end(const weft_task *task, void *context) {
    (void)context;
    open_tasks[task->worker]--;
}

FRAME_TEST(fork, nested_loops_of_several_chunks_are_all_there) {
    spawn_crowd(3);
    SYSTEM(.name = "nest", .each = fork_twice_over, .grain = 1, .terms = {WEFT_WRITE(Health)});
    SYSTEM(.name = "next", .run = fork_once, .after = {"nest"});
    START(.begin = note_begin, .end = note_end);
    run_frames(1);
    const weft_frame_profile *frame = last_frame(read_profile());
    ASSERT_EQ(count_tasks(frame, WEFT_TASK_RANGE), 3 * (RANGES * (2 + RANGES) + RANGES) + RANGES);
    ASSERT_EQ(durations_of(frame, WEFT_TASK_SYSTEM).critical, 3 + 2);
    ASSERT_EQ(durations_of(frame, WEFT_TASK_RANGE).critical, 3 + 1 + 1);
    cr_assert_leq(frame->span_ms, frame->duration_ms);
    ASSERT_EQ(begun, frame->task_count);
    ASSERT_EQ(overlaps, 0);
}

static void merge_slowly(void *into, void *partial, void *context) {
    (void)into;
    (void)partial;
    (void)context;
    pause_briefly();
}

static void begin_partial(weft_view *view) {
    WEFT_PARTIAL(view, Score)->total++;
}

FRAME_TEST(fork, a_fold_is_serial_time_of_its_system) {
    spawn_crowd(10);
    ASSERT_OK(WEFT_RESOURCE_SET(world, Score, 0));
    const weft_reducer reducer = {.merge = merge_slowly};
    SYSTEM(.name = "sum", .each = begin_partial, .grain = 1,
           .terms = {WEFT_WITH(Health), WEFT_REDUCE(Score, &reducer)});
    const weft_profile *profile = profile_some(1);
    const weft_frame_profile *frame = last_frame(profile);
    const durations closing = durations_of(frame, WEFT_TASK_CLOSING);
    ASSERT_EQ(closing.critical, 1);
    ASSERT_EQ(durations_of(frame, WEFT_TASK_SYSTEM).critical, 1);
    ASSERT_EQ(durations_of(frame, WEFT_TASK_UPKEEP).critical, 2);
    ASSERT_EQ(profile->systems[0].chunks, 10);
    cr_assert_geq(closing.sum_ms, 10 * pause_ms);
    cr_assert_geq(profile->systems[0].time.max_ms, closing.sum_ms);
}

/* A host's helpers with a loop come beside those of the stage, whose numbers are taken. */
WORLD_TEST(fork, a_hosts_helpers_have_tracks_of_their_own) {
    const weft_host host = host_open((host_config){.name = "many", .threads = 4});
    weft_pool *hosted = weft_pool_create(&(weft_pool_desc){.threads = 2, .shake = 1, .host = host});
    schedule = weft_schedule_create(world, &(weft_schedule_desc){.pool = hosted});
    pause_ms = 0.2;
    SYSTEM(.name = "first", .run = fork_once);
    SYSTEM(.name = "second", .run = fork_once);
    START(0);
    run_frames(40);
    ASSERT_EQ(read_profile()->worker_count, 3);
    weft_schedule_destroy(schedule);
    schedule = NULL;
    weft_pool_destroy(hosted);
    host_close(host);
}
