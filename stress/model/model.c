/* Records a program's transcript on the model, then compares Weft with it at each thread count. */
#include "stress/model/model.h"

#include "stress/model/hosts.h"
#include "stress/model/program.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct check {
    uint64_t seed;
    struct transcript expected, weft_only;
    char *failure;
    size_t failure_size;
};

/** Collects what a world passes to its allocator and its `on_error`. */
/** All zero, unless the pool runs on a host job system. */
struct monitor {
    struct program *program;
    weft_host jobs;
    atomic_size_t bytes;
    /** The last error before the first difference. Programs cause some errors on purpose. */
    char last_error[300];
};

static void *counted_alloc(size_t size, size_t align, void *context) {
    struct monitor *monitor = context;
    if (align < sizeof(void *)) align = sizeof(void *);
    void *memory = aligned_alloc(align, (size + align - 1) / align * align);
    if (!memory) return NULL;
    atomic_fetch_add_explicit(&monitor->bytes, size, memory_order_relaxed);
    /* Fresh pages are zero, which would hide a default value that Weft forgot to write. */
    return memset(memory, 0xa5, size);
}

static void counted_free(void *memory, size_t size, void *context) {
    struct monitor *monitor = context;
    atomic_fetch_sub_explicit(&monitor->bytes, size, memory_order_relaxed);
    free(memory);
}

static void keep_error(weft_status status, const char *message, void *context) {
    struct monitor *monitor = context;
    monitor->program->last_status = status;
    if (!monitor->program->difference[0])
        snprintf(monitor->last_error, sizeof monitor->last_error,
                 "; last error, in frame %zu: %s: %s", monitor->program->frame,
                 weft_status_text(status), message);
}

static struct program *program_create(struct check *check, const struct backend *api) {
    struct program *program = heap_zeroed(sizeof *program);
    program->api = api;
    program->rng.state = check->seed;
    program->config = config_choose(&program->rng);
    program->expected = &check->expected;
    return program;
}

static void record_model(struct check *check) {
    struct program *program = program_create(check, &backend_serial);
    program_run(program, (weft_world_desc){0});
    transcript_rewind(&check->expected);
    free(program);
}

static const struct mode {
    size_t weight;
    const char *name;
    bool pooled, shaken, checked, hosted;
} modes[] = {
    {2, "unshaken", true, false, false, false}, {9, "shaken", true, true, false, false},
    {3, "hosted", true, true, false, true},     {1, "no pool", false, false, false, false},
    {1, "checked", true, true, true, false},
};

static const struct mode *choose_mode(struct program *program) {
    const struct mode *mode = &modes[0];
    if (!program->config.steady) RNG_WEIGHTED(&program->noise, modes, mode);
    return mode;
}

static void create_pool(struct program *program, struct monitor *monitor, unsigned threads,
                        const struct mode *mode) {
    weft_pool_desc desc = {.threads = threads, .on_error = keep_error, .error_context = monitor};
    desc.no_spin = rng_one_in(&program->noise, 2);
    if (mode->hosted) desc.host = monitor->jobs = host_open(RNG_PICK(&program->noise, host_kinds));
    if (mode->shaken) desc.shake = rng_next(&program->noise) | 1U;
    program->pool = weft_pool_create(&desc);
    program_expect_zero(program, "pools that were refused", program->pool == NULL);
}

static bool weft_agrees(struct check *check, unsigned threads) {
    struct program *program = program_create(check, &backend_weft);
    struct monitor monitor = {.program = program};
    program->weft_only = &check->weft_only;
    program->noise = program->rng;
    rng_mix(&program->noise, threads);
    program->profiled = rng_one_in(&program->noise, 2);
    program->awaits_reclaim =
        program->config.high_population != 0 && !rng_one_in(&program->noise, 6);

    const struct mode *mode = choose_mode(program);
    if (mode->pooled) create_pool(program, &monitor, threads, mode);
    struct background_jobs jobs = {0};
    if (program->pool && rng_one_in(&program->noise, 3)) program->jobs = &jobs;
    program_run(program, (weft_world_desc){.allocator = {counted_alloc, counted_free, &monitor},
                                           .on_error = keep_error,
                                           .error_context = &monitor,
                                           .checked = mode->checked});
    weft_pool_destroy(program->pool);
    if (mode->hosted) host_close(monitor.jobs);
    program_expect_zero(program, "background jobs that failed their checks", jobs_close(&jobs));
    program_expect_zero(program, "bytes not freed", monitor.bytes);
    transcript_rewind(&check->expected);
    transcript_rewind(&check->weft_only);

    const bool agrees = !program->difference[0];
    if (!agrees)
        snprintf(check->failure, check->failure_size,
                 "seed %" PRIu64 ", threads %u (%s), frame %zu: %s%s", check->seed, threads,
                 mode->name, program->frame, program->difference, monitor.last_error);
    free(program);
    return agrees;
}

bool model_check(uint64_t seed, unsigned threads, char *failure, size_t failure_size) {
    static const unsigned thread_counts[] = {1, 2, 3, 8};
    struct check check = {.seed = seed,
                          .expected.source = "the model",
                          .weft_only.source = "Weft on one thread",
                          .failure = failure,
                          .failure_size = failure_size};
    if (failure_size > 0) failure[0] = '\0';
    record_model(&check);
    bool agrees = threads == 0 || weft_agrees(&check, threads);
    for (size_t i = 0; threads == 0 && agrees && i < COUNT_OF(thread_counts); i++)
        agrees = weft_agrees(&check, thread_counts[i]);
    free(check.expected.observations.items);
    free(check.weft_only.observations.items);
    return agrees;
}
