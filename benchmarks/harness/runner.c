#include "harness/runner.h"
#include "harness/platform.h"
#include "workloads/workloads.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

/* Measurements, which are taken in the child process. */

enum { CACHE_LINE = 64, FRAME_NANOSECONDS = 1000000000 / 60 };

static const volatile unsigned char *eviction_buffer;
static size_t eviction_size;

/** From now on, each timed step starts with nothing in cache. */
static void use_cold_caches(void) {
    eviction_size = machine_eviction_bytes();
    eviction_buffer = bench_array(eviction_size, 1);
}

static double time_steps(const bench_impl *impl, unsigned steps) {
    const double start = bench_seconds_on(CLOCK_MONOTONIC);
    for (unsigned i = 0; i < steps; i++)
        impl->step();
    return bench_seconds_on(CLOCK_MONOTONIC) - start;
}

/** Times each step by itself, without its preparation. */
static round_times time_each_step(const bench_impl *impl, unsigned steps) {
    round_times times = {0};
    for (unsigned i = 0; i < steps; i++) {
        if (impl->prepare) impl->prepare();
        for (size_t at = 0; eviction_buffer && at < eviction_size; at += CACHE_LINE)
            (void)eviction_buffer[at];
        const double seconds = time_steps(impl, 1);
        times.mean += seconds / steps;
        if (seconds > times.longest) times.longest = seconds;
    }
    return times;
}

static round_times measure_round(const bench_impl *impl, round_plan plan) {
    time_each_step(impl, plan.warm);
    round_times times = time_each_step(impl, plan.timed);
    if (plan.brief) times.mean = time_steps(impl, plan.timed) / plan.timed;
    return times;
}

static void sleep_frames(unsigned frames) {
    const long long nanoseconds = (long long)frames * FRAME_NANOSECONDS;
    nanosleep(&(struct timespec){nanoseconds / 1000000000, nanoseconds % 1000000000}, NULL);
}

/** The share of a core that the process uses while it runs `frames` steps at 60 Hz. */
static double measure_loop_load(const bench_impl *impl, unsigned frames) {
    const double start = bench_seconds_on(CLOCK_MONOTONIC);
    const double used = bench_seconds_on(CLOCK_PROCESS_CPUTIME_ID);
    for (unsigned i = 0; i < frames; i++) {
        impl->step();
        sleep_frames(1);
    }
    return (bench_seconds_on(CLOCK_PROCESS_CPUTIME_ID) - used) /
           (bench_seconds_on(CLOCK_MONOTONIC) - start);
}

static double other_threads_seconds(void) {
    const double own = bench_seconds_on(CLOCK_THREAD_CPUTIME_ID);
    return bench_seconds_on(CLOCK_PROCESS_CPUTIME_ID) - own;
}

/** The share of a core that the other threads use while this one sleeps for `frames` frames. */
static double measure_paused_load(unsigned frames) {
    const double start = bench_seconds_on(CLOCK_MONOTONIC);
    const double before = other_threads_seconds();
    sleep_frames(frames);
    const double used = other_threads_seconds() - before;
    return used > 0 ? used / (bench_seconds_on(CLOCK_MONOTONIC) - start) : 0;
}

/** The high-water mark of the process's resident bytes. */
static size_t measure_peak_resident(void) {
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return (size_t)usage.ru_maxrss * 1024;
}

/* The messages between the parent and the child. */

typedef struct request {
    enum { REQUEST_SAMPLE, REQUEST_IDLE, REQUEST_FINISH } kind;
    round_plan plan;
    unsigned round, idle_frames;
} request;

typedef struct response {
    round_times times;
    double loop_load, paused_load;
    runner_outcome outcome;
} response;

static bool send_all(int socket, const void *message, size_t size) {
    return send(socket, message, size, MSG_NOSIGNAL) == (ssize_t)size;
}

static bool receive_all(int socket, void *message, size_t size) {
    return recv(socket, message, size, MSG_WAITALL) == (ssize_t)size;
}

/** The child process's main loop. It returns on REQUEST_FINISH, or when the parent has gone. */
static void child_main(const runner *self, bool cold) {
    const bench_impl *impl = self->who.impl;
    const bench_adapter *adapter = adapters[self->who.adapter];
    if (cold) use_cold_caches();
    const size_t resident_before = measure_peak_resident();
    if (adapter->begin) adapter->begin();
    impl->setup(&self->size);

    response result = {0};
    request next = {0};
    while (send_all(self->socket, &result, sizeof result) && next.kind != REQUEST_FINISH &&
           receive_all(self->socket, &next, sizeof next)) {
        if (next.kind == REQUEST_SAMPLE) {
            if (self->size.threads == 1) machine_move_to(next.round);
            result.times = measure_round(impl, next.plan);
        } else if (next.kind == REQUEST_IDLE) {
            result.loop_load = measure_loop_load(impl, next.idle_frames);
            result.paused_load = measure_paused_load(next.idle_frames);
        } else {
            result.outcome.peak_resident = measure_peak_resident() - resident_before;
            if (adapter->peak_allocated) result.outcome.peak_allocated = adapter->peak_allocated();
            result.outcome.checksum = impl->checksum();
        }
        if (adapter->park) adapter->park();
    }
}

__attribute__((noreturn)) static void report_failure(const runner *self) {
    int status = 0;
    waitpid(self->process, &status, 0);
    bench_fail("%s/%s failed in %s with %zu entities on %u threads%s%s",
               adapter_names[self->who.adapter], self->who.impl->form.name,
               workloads[self->who.impl->workload].name, self->size.entities, self->size.threads,
               WIFSIGNALED(status) ? ": " : "",
               WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : "");
}

static response await_response(const runner *self) {
    response result;
    if (!receive_all(self->socket, &result, sizeof result)) report_failure(self);
    return result;
}

static response send_request(const runner *self, request next) {
    if (!send_all(self->socket, &next, sizeof next)) report_failure(self);
    return await_response(self);
}

void runner_start(runner *self, bool cold) {
    int sockets[2];
    if (socketpair(AF_UNIX, SOCK_STREAM, 0, sockets)) bench_fail("socketpair: %s", strerror(errno));
    fflush(NULL);
    self->process = fork();
    if (self->process < 0) bench_fail("fork: %s", strerror(errno));
    const bool is_child = self->process == 0;
    self->socket = sockets[is_child];
    close(sockets[!is_child]);
    if (is_child) {
        child_main(self, cold);
        _exit(0);
    }
    await_response(self);
}

round_times runner_sample(const runner *self, unsigned round, round_plan plan) {
    return send_request(self, (request){.kind = REQUEST_SAMPLE, .plan = plan, .round = round})
        .times;
}

void runner_idle(runner *self, unsigned frames) {
    const response result =
        send_request(self, (request){.kind = REQUEST_IDLE, .idle_frames = frames});
    self->loop_load = result.loop_load;
    self->paused_load = result.paused_load;
}

void runner_finish(runner *self) {
    self->outcome = send_request(self, (request){.kind = REQUEST_FINISH}).outcome;
    close(self->socket);
    waitpid(self->process, NULL, 0);
}
