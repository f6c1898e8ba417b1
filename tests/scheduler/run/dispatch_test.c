/* Work that is worth few threads must get whichever are idle. Here only the last worker is. */
#include "scheduler/plan/cost_model.h"
#include "scheduler/run/schedule.h"
#include "tests/support/fixture.h"
#include "tests/support/rendezvous.h"

#include <pthread.h>
#include <stdatomic.h>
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
