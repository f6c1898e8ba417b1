#include "tests/scheduler/pool/pools.h"

#include "tests/support/rendezvous.h"

#include <criterion/criterion.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

wf_platform plain_platform(void) {
    return (wf_platform){aligned_alloc, pthread_create, "/dev/null"};
}

weft_pool *make_pool(weft_pool_desc desc) {
    const wf_platform platform = plain_platform();
    weft_pool *pool = wf_pool_create_on(&platform, &desc);
    cr_assert_not_null(pool);
    return pool;
}

void pretend_machine(const char *description) {
    cr_assert_eq(setenv("HWLOC_SYNTHETIC", description, 1), 0);
}

typedef struct all_workers {
    rendezvous point;
    unsigned width;
    wf_job_fn *run;
    void *context;
} all_workers;

static void meet_and_run(void *context, uint32_t job, wf_worker *worker, unsigned worker_index) {
    all_workers *all = context;
    rendezvous_meet(&all->point, all->width);
    all->run(all->context, job, worker, worker_index);
}

void on_each_worker(weft_pool *pool, unsigned width, wf_job_fn *run, void *context) {
    all_workers all = {.width = width, .run = run, .context = context};
    cr_assert(wf_pool_run(pool, &(wf_work){meet_and_run, &all, 0, width, width}));
    cr_assert(rendezvous_met(&all.point, width));
}

void nap_ms(long milliseconds) {
    nanosleep(&(struct timespec){.tv_nsec = milliseconds * 1000000}, NULL);
}

static void note_thread_id(void *context, uint32_t job, wf_worker *worker, unsigned worker_index) {
    (void)job;
    (void)worker;
    ((pid_t *)context)[worker_index] = gettid();
}

void find_thread_ids(weft_pool *pool, pid_t *thread_ids) {
    on_each_worker(pool, weft_pool_threads(pool), note_thread_id, thread_ids);
}

unsigned long await_sleep(pid_t thread_id) {
    char path[64];
    snprintf(path, sizeof path, "/proc/self/task/%d/status", thread_id);
    for (;; nap_ms(1)) {
        FILE *file = fopen(path, "r");
        cr_assert_not_null(file);
        char status[8192];
        status[fread(status, 1, sizeof status - 1, file)] = '\0';
        fclose(file);
        static const char label[] = "\nvoluntary_ctxt_switches:";
        const char *switches = strstr(status, label);
        cr_assert_not_null(switches);
        if (strstr(status, "State:\tS")) return strtoul(switches + strlen(label), NULL, 10);
    }
}
