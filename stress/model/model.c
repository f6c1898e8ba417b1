/* Records a program on the model, then holds Weft to that record at each thread count. */
#include "model.h"

#include "errands.h"
#include "play.h"
#include "stress/model/hosts.h"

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

/** What a world tells its allocator and its `on_error`. */
struct host {
    struct play *play;
    weft_host jobs; /**< All zero, unless the pool runs on it. */
    atomic_size_t bytes;
    char last_error[300]; /**< Before the first difference. Programs cause some on purpose. */
};

static void *counted_alloc(size_t size, size_t align, void *context) {
    struct host *host = context;
    if (align < sizeof(void *)) align = sizeof(void *);
    void *memory = aligned_alloc(align, (size + align - 1) / align * align);
    if (!memory) return NULL;
    atomic_fetch_add_explicit(&host->bytes, size, memory_order_relaxed);
    /* Fresh pages are zero, which would hide a default value that Weft forgot to write. */
    return memset(memory, 0xa5, size);
}

static void counted_free(void *memory, size_t size, void *context) {
    struct host *host = context;
    atomic_fetch_sub_explicit(&host->bytes, size, memory_order_relaxed);
    free(memory);
}

static void keep_error(weft_status status, const char *message, void *context) {
    struct host *host = context;
    host->play->last_status = status;
    if (!host->play->difference[0])
        snprintf(host->last_error, sizeof host->last_error, "; last error, in frame %zu: %s: %s",
                 host->play->frame, weft_status_text(status), message);
}

static struct play *play_create(struct check *check, const struct backend *api) {
    struct play *play = heap_zeroed(sizeof *play);
    play->api = api;
    play->rng.state = check->seed;
    play->style = style_choose(&play->rng);
    play->expected = &check->expected;
    return play;
}

static void record_model(struct check *check) {
    struct play *play = play_create(check, &backend_serial);
    play_program(play, (weft_world_desc){0});
    transcript_rewind(&check->expected);
    free(play);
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

static const struct mode *choose_mode(struct play *play) {
    const struct mode *mode = &modes[0];
    if (!play->style.steady) RNG_WEIGHTED(&play->whims, modes, mode);
    return mode;
}

static void create_pool(struct play *play, struct host *host, unsigned threads,
                        const struct mode *mode) {
    weft_pool_desc desc = {.threads = threads, .on_error = keep_error, .error_context = host};
    desc.no_spin = rng_one_in(&play->whims, 2);
    if (mode->hosted) desc.host = host->jobs = host_open(RNG_PICK(&play->whims, host_kinds));
    if (mode->shaken) desc.shake = rng_next(&play->whims) | 1U;
    play->pool = weft_pool_create(&desc);
    play_expect_zero(play, "pools that were refused", play->pool == NULL);
}

static bool weft_agrees(struct check *check, unsigned threads) {
    struct play *play = play_create(check, &backend_weft);
    struct host host = {.play = play};
    play->weft_only = &check->weft_only;
    play->whims = play->rng;
    rng_mix(&play->whims, threads);
    play->profiled = rng_one_in(&play->whims, 2);

    const struct mode *mode = choose_mode(play);
    if (mode->pooled) create_pool(play, &host, threads, mode);
    struct errands errands = {0};
    if (play->pool && rng_one_in(&play->whims, 3)) play->errands = &errands;
    play_program(play, (weft_world_desc){.allocator = {counted_alloc, counted_free, &host},
                                         .on_error = keep_error,
                                         .error_context = &host,
                                         .checked = mode->checked});
    weft_pool_destroy(play->pool);
    if (mode->hosted) host_close(host.jobs);
    play_expect_zero(play, "background jobs that went wrong", errands_close(&errands));
    play_expect_zero(play, "bytes not given back", host.bytes);
    transcript_rewind(&check->expected);
    transcript_rewind(&check->weft_only);

    const bool agrees = !play->difference[0];
    if (!agrees)
        snprintf(check->failure, check->failure_size,
                 "seed %" PRIu64 ", threads %u (%s), frame %zu: %s%s", check->seed, threads,
                 mode->name, play->frame, play->difference, host.last_error);
    free(play);
    return agrees;
}

bool model_check(uint64_t seed, unsigned threads, char *failure, size_t failure_size) {
    static const unsigned thread_counts[] = {1, 2, 3, 8};
    struct check check = {.seed = seed,
                          .expected.author = "the model",
                          .weft_only.author = "Weft on one thread",
                          .failure = failure,
                          .failure_size = failure_size};
    if (failure_size > 0) failure[0] = '\0';
    record_model(&check);
    bool agrees = threads == 0 || weft_agrees(&check, threads);
    for (size_t i = 0; threads == 0 && agrees && i < COUNT_OF(thread_counts); i++)
        agrees = weft_agrees(&check, thread_counts[i]);
    free(check.expected.notes.items);
    free(check.weft_only.notes.items);
    return agrees;
}
