#include "stress/model/hosts.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const host_config host_kinds[HOST_KINDS] = {
    {.name = "inline", .runs_inline = true},
    {.name = "late"},
    {.name = "late, in reverse", .newest_first = true, .finish_runs_any = true},
    {.name = "one thread", .threads = 1},
    {.name = "in reverse", .threads = 3, .newest_first = true},
    {.name = "stealing", .threads = 3, .finish_runs_any = true},
};

enum { MAX_THREADS = 8, ALL_GROUPS = (1 << WEFT_HOST_GROUPS) - 1 };

typedef struct task {
    unsigned group;
    weft_host_task_fn *run;
    void *data;
} task;

typedef struct group_state {
    size_t pending;
    bool finishing;
    bool needs_finish;
} group_state;

typedef struct test_host {
    host_config config;
    pthread_t threads[MAX_THREADS];
    pthread_mutex_t lock; /* Guards the rest. */
    pthread_cond_t changed;
    task *tasks;
    size_t count, capacity, enqueued;
    group_state groups[WEFT_HOST_GROUPS];
    bool closing;
} test_host;

static void require(bool condition, const char *message) {
    if (condition) return;
    fprintf(stderr, "host: %s\n", message);
    abort();
}

/* run_task and run_one_or_wait need the lock held, and release it while the task runs. */
static void run_task(test_host *host, task next) {
    pthread_mutex_unlock(&host->lock);
    next.run(next.data);
    pthread_mutex_lock(&host->lock);
    if (--host->groups[next.group].pending == 0) pthread_cond_broadcast(&host->changed);
}

static void run_one_or_wait(test_host *host, unsigned groups) {
    for (size_t tried = 0; tried < host->count; tried++) {
        const size_t index = host->config.newest_first ? host->count - 1 - tried : tried;
        const task next = host->tasks[index];
        if (!(groups & 1U << next.group)) continue;
        host->count--;
        memmove(&host->tasks[index], &host->tasks[index + 1], (host->count - index) * sizeof next);
        run_task(host, next);
        return;
    }
    pthread_cond_wait(&host->changed, &host->lock);
}

static void queue_task(test_host *host, task next) {
    if (host->count == host->capacity) {
        host->capacity = 2 * host->capacity + 16;
        host->tasks = realloc(host->tasks, host->capacity * sizeof next);
        require(host->tasks, "out of memory");
    }
    host->tasks[host->count++] = next;
    pthread_cond_broadcast(&host->changed);
}

static void enqueue(unsigned group, weft_host_task_fn *run, void *data, void *context) {
    test_host *host = context;
    require(group < WEFT_HOST_GROUPS, "no such group");
    pthread_mutex_lock(&host->lock);
    group_state *state = &host->groups[group];
    require(!state->finishing, "enqueue during the group's finish");
    state->pending++;
    state->needs_finish = true;
    host->enqueued++;
    (host->config.runs_inline ? run_task : queue_task)(host, (task){group, run, data});
    pthread_mutex_unlock(&host->lock);
}

static void finish(unsigned group, void *context) {
    test_host *host = context;
    require(group < WEFT_HOST_GROUPS, "no such group");
    /* The host's threads may all be busy, so a waiting thread must run the tasks it waits for. */
    unsigned groups = 1U << group;
    if (host->config.finish_runs_any) groups |= ALL_GROUPS & ~(1U << WEFT_HOST_BACKGROUND_GROUP);

    pthread_mutex_lock(&host->lock);
    group_state *state = &host->groups[group];
    require(!state->finishing, "two finishes of one group at once");
    state->finishing = true;
    while (state->pending)
        run_one_or_wait(host, groups);
    *state = (group_state){0};
    pthread_mutex_unlock(&host->lock);
}

static void *worker_main(void *context) {
    test_host *host = context;
    pthread_mutex_lock(&host->lock);
    while (!host->closing)
        run_one_or_wait(host, ALL_GROUPS);
    pthread_mutex_unlock(&host->lock);
    return NULL;
}

weft_host host_open(host_config config) {
    test_host *host = malloc(sizeof *host);
    require(host && config.threads <= MAX_THREADS, "cannot be made");
    *host = (test_host){
        .config = config, .lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER};
    for (unsigned i = 0; i < config.threads; i++)
        require(pthread_create(&host->threads[i], NULL, worker_main, host) == 0,
                "cannot start a thread");
    return (weft_host){enqueue, finish, host};
}

void host_close(weft_host closed) {
    test_host *host = closed.context;
    pthread_mutex_lock(&host->lock);
    for (unsigned group = 0; group < WEFT_HOST_GROUPS; group++)
        require(!host->groups[group].needs_finish, "a group was never finished");
    host->closing = true;
    pthread_cond_broadcast(&host->changed);
    pthread_mutex_unlock(&host->lock);
    for (unsigned i = 0; i < host->config.threads; i++)
        pthread_join(host->threads[i], NULL);
    free(host->tasks);
    free(host);
}

size_t host_task_count(weft_host counted) {
    test_host *host = counted.context;
    pthread_mutex_lock(&host->lock);
    const size_t enqueued = host->enqueued;
    pthread_mutex_unlock(&host->lock);
    return enqueued;
}
