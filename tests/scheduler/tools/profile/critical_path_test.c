/* The arithmetic of work, span and replay, on graphs with made-up times. */
#include "scheduler/plan/cost_model.h"
#include "scheduler/tools/profile/frame_record.h"
#include "tests/support/checks.h"

enum { MOST = 512, MS = 1000000, START_VERTEX = 0 };

static wf_task_record records[MOST];
static wf_vertex vertices[MOST];
static uint32_t followers[2 * MOST];
static wf_vertex_state states[MOST];
static wf_frame_record trace = {
    .records = records, .vertices = vertices, .followers = followers, .vertex_count = 1};

static struct { uint32_t from, to; } edges[2 * MOST];
static size_t edge_count;

static void add_edge(uint32_t from, uint32_t to) {
    edges[edge_count].from = from;
    edges[edge_count++].to = to;
}

/* To the latest vertex. */
static void add_record(uint64_t ns) {
    vertices[trace.vertex_count - 1].record_count++;
    records[trace.record_count++] = (wf_task_record){.duration_ns = ns, .ran = true};
}

static uint32_t add_task(uint32_t awaited, uint64_t ns) {
    const uint32_t index = (uint32_t)trace.vertex_count++;
    vertices[index].first_record = (uint32_t)trace.record_count;
    add_record(ns);
    add_edge(awaited, index);
    return index;
}

/* Leads every loose end to a last vertex. */
static void measure(void) {
    const uint32_t last = (uint32_t)trace.vertex_count++;
    for (uint32_t i = 0; i < last; i++) {
        vertices[i].first_follower = (uint32_t)trace.follower_count;
        for (size_t k = 0; k < edge_count; k++)
            if (edges[k].from == i) followers[trace.follower_count++] = edges[k].to;
        if (vertices[i].first_follower == trace.follower_count)
            followers[trace.follower_count++] = last;
        vertices[i].follower_count = (uint32_t)trace.follower_count - vertices[i].first_follower;
    }
    wf_frame_record_measure(&trace, states);
}

static uint64_t replay(unsigned cores) {
    return wf_frame_record_replay(&trace, cores, states);
}

/* One fan-out, and then `count` tasks of a millisecond in turn. */
static uint64_t shared_ns(uint64_t count) {
    return WF_SHARING_NS + count * (MS + WF_HANDOVER_NS);
}

Test(critical_path, a_frame_without_tasks_takes_no_time) {
    wf_frame_record_measure(&trace, states);
    cr_assert(trace.work_ns == 0 && trace.span_ns == 0 && replay(4) == 0);
}

Test(critical_path, the_span_is_the_longest_path_and_not_that_of_the_longest_task) {
    const uint32_t top = add_task(START_VERTEX, 1);
    const uint32_t longest = add_task(top, 50);
    const uint32_t pair = add_task(top, 20);
    add_record(20);
    const uint32_t bottom = add_task(add_task(pair, 11), 2);
    add_edge(longest, bottom);
    measure();
    ASSERT_EQ(trace.work_ns, 104);
    ASSERT_EQ(trace.span_ns, 54);
    for (size_t i = 0; i < trace.record_count; i++)
        ASSERT_EQ(records[i].critical, i != vertices[longest].first_record);
}

Test(critical_path, only_one_of_two_equal_paths_is_critical) {
    add_task(START_VERTEX, 7);
    add_task(START_VERTEX, 7);
    measure();
    ASSERT_EQ(trace.span_ns, 7);
    ASSERT_EQ(records[0].critical + records[1].critical, 1);
}

Test(critical_path, a_task_may_wait_for_one_with_a_higher_number) {
    const uint32_t early = add_task(START_VERTEX, 3);
    add_edge(add_task(START_VERTEX, 5), early);
    measure();
    ASSERT_EQ(trace.span_ns, 8);
}

Test(critical_path, independent_tasks_are_replayed_in_waves) {
    for (size_t i = 0; i < 100; i++)
        add_task(START_VERTEX, MS);
    measure();
    for (unsigned cores = 2; cores <= WF_MAX_REPLAY_CORES; cores++)
        ASSERT_EQ(replay(cores), shared_ns((100 + cores - 1) / cores));
}

Test(critical_path, sharing_is_not_predicted_where_it_would_cost_more_than_it_saves) {
    add_task(START_VERTEX, 100);
    add_task(START_VERTEX, 100);
    measure();
    ASSERT_EQ(replay(2), 200);
}

/* A real thread goes on with the follower that it made ready, so the chain never queues. */
Test(critical_path, a_serial_chain_is_replayed_beside_the_parallel_tasks) {
    uint32_t link = START_VERTEX;
    for (size_t i = 0; i < 50; i++)
        link = add_task(link, MS);
    for (size_t i = 0; i < 50; i++)
        add_task(START_VERTEX, MS);
    measure();
    ASSERT_EQ(replay(2), shared_ns(50));
    ASSERT_EQ(replay(WF_MAX_REPLAY_CORES), shared_ns(50));
}
