/* Percentiles, means and predictions, from real frames whose times are replaced by known ones. */
#include "scheduler/run/schedule.h"
#include "scheduler/tools/profile/profiler.h"
#include "tests/scheduler/tools/profile/profiling.h"

#define TIMED_TEST(name) FIXTURE_TEST(analysis, name, .threads = 1)

typedef uint64_t timing_fn(uint64_t frame, size_t task);

/* Records frames with no plans in them, and lays their tasks end to end with the given times. */
static const weft_profile *profile_with_times(size_t frames, timing_fn *milliseconds) {
    static wf_vertex_state states[256];
    run_frames(1);
    START(.frames = frames);
    run_frames(frames);
    const wf_profiler *profiler = schedule->profiler;
    uint64_t now_ns = profiler->origin_ns;
    for (wf_history_entry *kept = profiler->history.oldest; kept; kept = kept->newer) {
        wf_frame_record *trace = &kept->frame;
        trace->start_ns = now_ns;
        for (size_t i = 0; i < trace->record_count; i++) {
            trace->records[i].start_ns = now_ns;
            trace->records[i].duration_ns = milliseconds(trace->number, i) * 1000000;
            trace->records[i].critical = false;
            now_ns += trace->records[i].duration_ns;
        }
        trace->duration_ns = now_ns - trace->start_ns;
        cr_assert_leq(trace->vertex_count, LENGTH(states));
        wf_frame_record_measure(trace, states);
    }
    return read_profile();
}

static void assert_times(weft_times actual, weft_times expected) {
    ASSERT_NEAR(actual.p50_ms, expected.p50_ms);
    ASSERT_NEAR(actual.p99_ms, expected.p99_ms);
    ASSERT_NEAR(actual.max_ms, expected.max_ms);
    ASSERT_NEAR(actual.mean_ms, expected.mean_ms);
}

/* Each of 1 to 200 once in 200 frames, out of order. */
static uint64_t shuffled(uint64_t frame, size_t task) {
    return (1 + frame * 77 % 200) * (task + 1);
}

TIMED_TEST(percentiles_are_by_nearest_rank_of_each_frames_total) {
    spawn_crowd(2);
    SYSTEM(.name = "pair", .each = idle, .terms = {WEFT_READ(Health)}, .grain = 1);
    const weft_profile *profile = profile_with_times(200, shuffled);
    const weft_times expected = {3 * 100, 3 * 198, 3 * 200, 3 * 100.5};
    assert_times(profile->systems[0].time, expected);
    assert_times(profile->frame_time, expected);
    ASSERT_NEAR(profile->systems[0].longest_call_ms, 2 * 100);
}

TIMED_TEST(few_frames_have_percentiles_too) {
    SYSTEM(.name = "once", .run = idle);
    assert_times(profile_with_times(1, shuffled)->frame_time, (weft_times){1, 1, 1, 1});
    assert_times(profile_with_times(3, shuffled)->frame_time, (weft_times){78, 155, 155, 78});
}

static uint64_t rising(uint64_t frame, size_t task) {
    (void)frame;
    return task + 1;
}

TIMED_TEST(the_critical_path_is_shared_among_systems_and_flushes) {
    spawn_health(1);
    SYSTEM(.name = "beside", .run = idle);
    SYSTEM(.name = "set", .each = queue_sets, .terms = {WEFT_READ(Health)}, .defers = true);
    SYSTEM(.name = "late", .run = idle, .layer = "end");
    const weft_profile *profile = profile_with_times(3, rising);
    ASSERT_NEAR(profile->frames[2].work_ms, 10);
    ASSERT_NEAR(profile->frames[2].span_ms, 9);
    ASSERT_NEAR(profile->systems[0].critical_share, 0);
    ASSERT_NEAR(profile->systems[1].critical_share, 2.0 / 9);
    ASSERT_NEAR(profile->syncs[1].critical_share, 3.0 / 9);
    ASSERT_NEAR(profile->systems[2].critical_share, 4.0 / 9);
    assert_times(profile->syncs[1].time, (weft_times){3, 3, 3, 3});
    ASSERT_NEAR(profile->workers[0].busy_ms, 10);
}

static uint64_t a_second(uint64_t frame, size_t task) {
    (void)frame, (void)task;
    return 1000;
}

/* What the pool adds is some millionths of these times. */
TIMED_TEST(predictions_follow_amdahl) {
    static const unsigned cores[] = {2, 4, 8, 16, 64};
    spawn_crowd(64);
    SYSTEM(.name = "wide", .each = idle, .terms = {WEFT_READ(Health)}, .grain = 1);
    SYSTEM(.name = "alone", .run = idle, .exclusive = true);
    const weft_profile *profile = profile_with_times(40, a_second);
    ASSERT_EQ(profile->prediction_count, LENGTH(cores));
    for (size_t i = 0; i < LENGTH(cores); i++) {
        const double seconds = 1 + 64.0 / cores[i];
        ASSERT_EQ(profile->predictions[i].cores, cores[i]);
        cr_assert_float_eq(profile->predictions[i].frame_ms, 1000 * seconds, 0.1);
        cr_assert_float_eq(profile->predictions[i].speedup, 65 / seconds, 0.01);
    }
}
