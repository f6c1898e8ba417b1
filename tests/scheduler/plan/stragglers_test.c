/* Stragglers, the tasks that take far longer than the others, are offered first. */
#include "scheduler/plan/cost_model.h"
#include "scheduler/pool/jobs.h"
#include "scheduler/run/schedule.h"
#include "tests/support/fixture.h"

#include <time.h>

enum { MOST_TASKS = 64, LIGHT_NS = 1000, HEAVY_NS = 10000000 };

static wf_task tasks[1 + MOST_TASKS];
static uint32_t followers[MOST_TASKS];
static wf_plan plan;

static void offer_tasks(uint32_t count) {
    memset(tasks, 0, sizeof tasks);
    tasks[WF_START_TASK].follower_count = count;
    for (uint32_t i = 0; i < count; i++) {
        followers[i] = i + 1;
        tasks[i + 1].step_count = 1;
    }
    plan = (wf_plan){.tasks = {.items = tasks, .count = count + 1},
                     .followers = {.items = followers, .count = count}};
}

/* `heavy` has a bit for each task, in the order in which they were first offered. */
static void time_tasks(uint64_t heavy) {
    for (size_t i = 0; i < plan.followers.count; i++)
        wf_task_add_sample(&tasks[i + 1], heavy >> i & 1 ? HEAVY_NS : LIGHT_NS);
}

static bool sample(uint64_t heavy, unsigned width) {
    time_tasks(heavy);
    return wf_advance_stragglers(&plan, width);
}

static size_t moved_tasks(void) {
    size_t moved = 0;
    for (uint32_t i = 0; i < plan.followers.count; i++)
        moved += followers[i] != i + 1;
    return moved;
}

Test(stragglers, each_thread_begins_with_one) {
    offer_tasks(20);
    cr_assert(sample(0x3, 2));
    cr_assert_not(sample(0x3, 2));
    ASSERT_EQ(followers[0], 1);
    ASSERT_EQ(followers[10], 2);
    ASSERT_EQ(moved_tasks(), 2);
    cr_assert_not(
        wf_cost_model_goes_backwards(&(wf_cost_model){.alternates = true, .frames = 1}, &plan));
}

Test(stragglers, a_task_that_is_slow_once_keeps_its_place) {
    offer_tasks(20);
    for (unsigned task = 0; task < 20; task++)
        cr_assert(sample(UINT64_C(1) << task, 2));
    cr_assert_not(sample(0, 2));
    ASSERT_EQ(moved_tasks(), 0);
    cr_assert(
        wf_cost_model_goes_backwards(&(wf_cost_model){.alternates = true, .frames = 1}, &plan));
}

Test(stragglers, a_time_beyond_32_bits_still_counts) {
    offer_tasks(8);
    for (int frame = 0; frame < 2; frame++)
        wf_task_add_sample(&tasks[4], UINT64_C(1) << 32);
    wf_advance_stragglers(&plan, 2);
    ASSERT_EQ(followers[0], 4);
}

Test(stragglers, a_hot_spot_that_moves_has_few_frames_sampled) {
    offer_tasks(20);
    plan.built = true;
    wf_cost_model pace = {.width = 2};
    unsigned samples = 0;
    for (unsigned frame = 0; frame < 680; frame++) {
        if (wf_cost_model_samples(&pace)) time_tasks(UINT64_C(1) << samples++ % 20);
        wf_cost_model_learn(&pace, &(wf_graph){0}, &plan, NULL, 0);
    }
    ASSERT_EQ(samples, 40);
}

static void assert_stragglers_go_first(uint32_t count, uint64_t heavy, unsigned width) {
    offer_tasks(count);
    sample(heavy, width);
    sample(heavy, width);
    uint32_t settled[MOST_TASKS];
    memcpy(settled, followers, sizeof settled);
    sample(heavy, width);
    cr_assert_arr_eq(settled, followers, sizeof settled);

    const uint64_t stragglers = (uint64_t)__builtin_popcountll(heavy);
    uint64_t seen = 0;
    for (uint32_t place = 0; place < count; place++) {
        const uint64_t bit = UINT64_C(1) << (followers[place] - 1);
        seen |= bit;
        if ((wf_turn_of(place, count, width) < stragglers) != ((heavy & bit) != 0))
            cr_assert_fail("place %u of %u, on %u threads", place, count, width);
    }
    ASSERT_EQ(__builtin_popcountll(seen), count);
}

Test(stragglers, go_first_in_any_number_on_any_threads_and_then_stay) {
    for (uint32_t count = 9; count <= MOST_TASKS; count += 11)
        for (unsigned width = 2; width <= 128; width += width / 2)
            for (uint32_t stragglers = 1; 4 * stragglers < count; stragglers += 2)
                assert_stragglers_go_first(
                    count, ((UINT64_C(1) << stragglers) - 1) << (count - 2 * stragglers), width);
}

enum { BLOCK_ROWS = 128, BLOCKS = 20, MOST_FRAMES = 2000 };

static void sleep_in_two_blocks(weft_view *view) {
    if (view->first / BLOCK_ROWS < 2) nanosleep(&(struct timespec){.tv_nsec = HEAVY_NS}, NULL);
}

static bool second_thread_begins_with_a_straggler(void) {
    const wf_plan *running = &schedule->stages.items[0].plan;
    const wf_task *start = &running->tasks.items[WF_START_TASK];
    const uint32_t first =
        running->followers.items[start->first_follower + start->follower_count / 2];
    return running->steps.items[running->tasks.items[first].first_step].first_row / BLOCK_ROWS < 2;
}

FIXTURE_TEST(stragglers, are_found_by_a_schedule, .threads = 2) {
    spawn_crowd((size_t)BLOCKS * BLOCK_ROWS);
    SYSTEM(.name = "dwell", .each = sleep_in_two_blocks, .terms = {WEFT_READ(Health)});
    int frames = 0;
    do
        ASSERT_OK(run_frame());
    while (!second_thread_begins_with_a_straggler() && ++frames < MOST_FRAMES);
    cr_assert(frames > 0 && frames < MOST_FRAMES);
}
