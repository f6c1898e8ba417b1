/* Work that is worth few threads must get whichever are idle. Here only the last worker is. */
#include "scheduler/plan/cost_model.h"
#include "scheduler/pool/jobs.h"
#include "scheduler/run/schedule.h"
#include "tests/support/fixture.h"
#include "tests/support/rendezvous.h"
#include "tests/support/storage.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

enum { THREADS = 4, WORKERS = THREADS - 1 };

static rendezvous started, together;

static void occupy_unless_last(weft_pool *own, weft_job job, void *context) {
    (void)context;
    char name[16] = "";
    rendezvous_meet(&started, WORKERS);
    pthread_getname_np(pthread_self(), name, sizeof name);
    while (strcmp(name, "weft-3") != 0 && !weft_job_should_stop(own, job))
        usleep(1000);
}

static void open_busy_pool(uint64_t shake) {
    pool = weft_pool_create(
        &(weft_pool_desc){.threads = THREADS, .background_threads = WORKERS, .shake = shake});
    schedule = weft_schedule_create(world, &(weft_schedule_desc){.pool = pool});
    for (int i = 0; i < WORKERS; i++)
        weft_job_submit(pool, occupy_unless_last, NULL);
    rendezvous_await(&started, WORKERS);
}

static void meet(weft_view *view) {
    (void)view;
    rendezvous_meet(&together, 2);
}

static void loop_twice(weft_view *view) {
    weft_parallel_for(view, 2, 1, meet, NULL);
}

WORLD_TEST(busy_workers, a_short_parallel_for_finds_the_idle_worker) {
    open_busy_pool(0);
    SYSTEM(.name = "loop", .run = loop_twice, .exclusive = true);
    /* As if it had been timed, and found to be worth two threads. */
    wf_loop_cost *cost = wf_system_list_find(&schedule->system_list, "loop")->loops.costs;
    atomic_store(&cost->identity, (uintptr_t)meet);
    atomic_store(&cost->item_ps, (uint64_t)WF_SHARING_NS * 1500);
    ASSERT_OK(run_frame());
    cr_assert(rendezvous_met(&together, 2));
}

WORLD_TEST(busy_workers, a_loop_of_two_batches_finds_the_idle_worker) {
    open_busy_pool(1);
    spawn_crowd(2);
    ASSERT_OK(weft_query_each_on(QUERY(WEFT_READ(Health)), pool, 1, meet, NULL));
    cr_assert(rendezvous_met(&together, 2));
}

/* In every other frame, a thread goes through its share of many rows in reverse. */

Test(backwards, reverses_each_slice_in_its_place) {
    for (uint32_t count = 1; count <= 40; count++)
        for (unsigned width = 1; width <= 9; width++) {
            const unsigned slices = count < width ? count : width;
            uint32_t place = 0;
            bool reversed = true;
            for (unsigned worker = 0; worker < slices; worker++)
                for (uint32_t from = wf_slice_start(count, worker + 1, slices);
                     from-- > wf_slice_start(count, worker, slices);)
                    reversed &= wf_mirror_of(place++, count, width) == from;
            cr_assert(reversed && place == count, "%u jobs on %u threads", count, width);
        }
}

static bool alternates(wf_plan plan) {
    wf_cost_model pace = {0};
    wf_cost_model_adopt(&pace, &(wf_graph){0}, &plan, pool);
    return pace.alternates;
}

WORLD_TEST(backwards, applies_to_many_rows_in_short_chains) {
    ASSERT_EQ(setenv("HWLOC_SYNTHETIC", "l3:1(size=8388608) core:2 pu:1", 1), 0);
    fixture_reopen((fixture_desc){.threads = 2});
    cr_assert(alternates((wf_plan){.work_ns = 32e6, .span_ns = 1e6, .row_bytes = 11 << 20}));
    cr_assert_not(alternates((wf_plan){.work_ns = 32e6, .span_ns = 4e6, .row_bytes = 11 << 20}));
    cr_assert_not(alternates((wf_plan){.work_ns = 32e6, .span_ns = 1e6, .row_bytes = 9 << 20}));
}

FIXTURE_TEST(backwards, reaches_each_row_once, .threads = 3, .shake = 1) {
    add_heal_system();
    spawn_archetypes(SMALL_ARCHETYPES, WEFT_TYPE(Cargo));
    int backward_frames = 0;
    for (int frame = 0; frame < 8; frame++) {
        ASSERT_OK(run_frame());
        const wf_stage *stage = &schedule->stages.items[0];
        backward_frames += wf_cost_model_goes_backwards(&stage->cost_model, &stage->plan);
    }
    ASSERT_EQ(backward_frames, 4);
    for (weft_entity entity = 1; entity <= (weft_entity)SMALL_ARCHETYPES * SMALL_ARCHETYPE_ROWS;
         entity++)
        ASSERT_EQ(health_of(entity), 8);
}
