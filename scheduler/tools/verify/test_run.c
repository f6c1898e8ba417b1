/*
 * Running the program: intercepting its calls, advancing it, and rolling it back or reloading it.
 */
#include "scheduler/tools/verify/test_run.h"

#include "core/base/hash.h"
#include "core/exec/pairs.h"
#include "core/query/effects.h"
#include "core/query/resources.h"
#include "scheduler/run/schedule.h"

#include <weft/file.h>

#include <string.h>
#include <time.h>

/* A resource may be as large as the world. So beyond this many chunks, a frame checks only one
 * chunk in this many. */
enum { CHUNKS_CHECKED = 32 };

weft_status wf_verify_report(const weft_verify_desc *desc, weft_status status,
                             const char *message) {
    if (desc->world.on_error)
        desc->world.on_error(status, message, desc->world.error_context);
    else
        wf_report(NULL, status, "%s", message);
    return status;
}

weft_status wf_verify_out_of_memory(const weft_verify_desc *desc) {
    return wf_verify_report(desc, WEFT_ERR_NO_MEMORY,
                            "weft_verify: out of memory; free some, or verify a smaller world");
}

static void forward_error(weft_status status, const char *message, void *context) {
    wf_test_run *run = context;
    if (run->reported != WEFT_ERR_NO_MEMORY) run->reported = status;
    wf_verify_report(run->desc, status, message);
}

/* Intercepting calls. */

static void call_inner(const wf_test_run *run, wf_call *call, weft_view_fn *callback) {
    if (run->inner.invoke)
        run->inner.invoke(run->inner.context, call, callback);
    else
        callback(&call->view);
}

/* A checked world already guards a resource's own bytes. Only a `hash` or `save` callback can see
 * the memory behind its pointers. */
static bool is_checkable(wf_terms terms, const wf_term *term) {
    if (term->reach != WF_RESOURCE || !term->type->resource) return false;
    const wf_compare_mode basis = wf_compare_mode_of(&term->type->descriptor.type);
    return (basis == WF_COMPARE_BY_HASH || basis == WF_COMPARE_BY_SAVE) &&
           !wf_terms_write_resource(terms, term->type);
}

static uint64_t hash_resource(const wf_type *type) {
    return wf_hash_value(0, &type->descriptor.type, type->resource);
}

static void call_and_check(wf_test_run *run, wf_call *call, weft_view_fn *callback) {
    const wf_terms terms = call->system->terms;
    const wf_type *checked[WEFT_MAX_NESTED_TERMS];
    uint64_t before[WEFT_MAX_NESTED_TERMS];
    size_t count = 0;
    for (size_t i = 0; i < terms.count && count < WEFT_MAX_NESTED_TERMS; i++) {
        if (!is_checkable(terms, &terms.items[i])) continue;
        checked[count] = terms.items[i].type;
        before[count++] = hash_resource(terms.items[i].type);
    }
    call_inner(run, call, callback);
    for (size_t i = 0; i < count && !run->written; i++) {
        if (hash_resource(checked[i]) == before[i]) continue;
        run->written = wf_type_name(checked[i]);
        memcpy(run->writer, call->system->name, strlen(call->system->name) + 1);
    }
}

static bool checks_writes(const wf_test_run *run, const wf_call *call) {
    if (run->write_check == WF_CHECK_NO_CALLS || call->system->direct) return false;
    const size_t chunk = call->thread->log.chunk;
    return run->write_check == WF_CHECK_ALL_CALLS || chunk < CHUNKS_CHECKED ||
           (chunk + run->checkpoints) % CHUNKS_CHECKED == 0;
}

/* A system that sees restored rows as changed has no effect on the game, so its calls may differ
 * after a restore. */
static bool sees_restores(const wf_call *call) {
    return call->system->presents ||
           (call->rows.query->filters && wf_sees_restores(call->system, call->rows.query));
}

static bool is_journaled(const wf_test_run *run, const wf_call *call) {
    const bool rewinds = run->desc->rollback_depth || run->desc->reload_period;
    return !call->outer && call->system->name && !(rewinds && sees_restores(call));
}

static void intercept(void *context, wf_call *call, weft_view_fn *callback) {
    wf_test_run *run = context;
    if (!is_journaled(run, call)) {
        call_inner(run, call, callback);
        return;
    }
    wf_sent_counts before;
    wf_count_sent(&before, call);
    wf_stalls_enter(&run->stalls, call);
    if (checks_writes(run, call))
        call_and_check(run, call, callback);
    else
        call_inner(run, call, callback);
    wf_journal_add_call(run->journal, call, &before, wf_stalls_leave(&run->stalls));
}

/* Advancing. */

static bool make_world(wf_test_run *run) {
    if (run->threads > 1) {
        run->pool = weft_pool_create(&(weft_pool_desc){.threads = run->threads,
                                                       .shake = run->seed,
                                                       .on_error = forward_error,
                                                       .error_context = run});
        if (!run->pool) return false;
    }
    weft_world_desc desc = run->desc->world;
    desc.on_error = forward_error;
    desc.error_context = run;
    desc.checked = run->checked;
    run->world = weft_world_create(&desc);
    if (!run->world) return false;
    run->inner = run->world->interceptor;
    run->world->interceptor = (wf_interceptor){intercept, run};
    return true;
}

static weft_status set_up(wf_test_run *run) {
    const weft_verify_desc *desc = run->desc;
    if (!make_world(run)) return run->reported;
    run->schedule = desc->setup(run->world, run->pool, desc->context);
    if (!run->schedule && run->reported != WEFT_OK) return run->reported;
    if (!run->schedule)
        return wf_verify_report(desc, WEFT_ERR_INVALID,
                                "weft_verify: .setup returned NULL; return the schedule to run");
    if (run->schedule->world != run->world || run->schedule->pool != run->pool)
        return wf_verify_report(desc, WEFT_ERR_INVALID,
                                "weft_verify: .setup returned a schedule on another world or pool; "
                                "make it on those that .setup is given");
    return WEFT_OK;
}

static weft_status run_one_frame(const wf_test_run *run, uint64_t frame) {
    const weft_verify_desc *desc = run->desc;
    return desc->run_frame ? desc->run_frame(run->world, run->schedule, frame, desc->context)
                           : weft_schedule_run(run->schedule, desc->dt, NULL);
}

weft_status wf_test_run_advance(wf_test_run *run, size_t systems, size_t calls) {
    const uint64_t checkpoint = run->checkpoints++;
    /* Until its systems have been timed, a plan gives each chunk a task that another may take. */
    run->stalls = (wf_stalls){.threads = run->threads,
                              .seed = wf_mix(run->seed, checkpoint),
                              .systems = systems,
                              .calls = calls,
                              .waits_long = checkpoint == 1};
    wf_journal_clear(run->journal);
    const weft_status status = checkpoint ? run_one_frame(run, checkpoint - 1) : set_up(run);
    /* A program that overlooks a failed allocation would only seem to diverge. */
    if (run->reported == WEFT_ERR_NO_MEMORY) return WEFT_ERR_NO_MEMORY;
    if (status != WEFT_OK) return status;
    return wf_journal_close(run->journal) ? WEFT_OK : wf_verify_out_of_memory(run->desc);
}

void wf_test_run_end(wf_test_run *run) {
    weft_snapshot_destroy(run->window.snapshot);
    weft_world_destroy(run->world);
    weft_pool_destroy(run->pool);
    if (run->world && run->desc->teardown) run->desc->teardown(run->desc->context);
}

/* Rolling back and reloading. */

static weft_status begin_window(wf_test_run *run) {
    wf_rollback_window *window = &run->window;
    window->start = run->checkpoints;
    window->length = window->length % run->desc->rollback_depth + 1;
    window->replaying = false;
    if (window->snapshot) return weft_snapshot_update(window->snapshot, run->world);
    window->snapshot = weft_snapshot_create(run->world);
    return window->snapshot ? WEFT_OK : run->reported;
}

/* Each frame is played twice, in windows of 1, 2 and so on up to the rollback depth. */
static weft_status roll_back(wf_test_run *run, uint64_t count) {
    wf_rollback_window *window = &run->window;
    if (!window->snapshot) return begin_window(run);
    const bool at_end = run->checkpoints == count;
    if (!at_end && run->checkpoints < window->start + window->length) return WEFT_OK;
    if (window->replaying) return at_end ? WEFT_OK : begin_window(run);
    window->replaying = true;
    run->checkpoints = window->start;
    return weft_snapshot_restore(run->world, window->snapshot);
}

typedef struct saved_world {
    const weft_allocator *allocator;
    WF_VECTOR(char) bytes;
    size_t read;
    bool out_of_memory;
} saved_world;

/* Returning false would be reported as an error of the operating system, so this leaves the failure
 * for `reload` to report. */
static bool put_bytes(const void *bytes, size_t size, void *stream) {
    saved_world *saved = stream;
    const size_t count = saved->bytes.count;
    saved->out_of_memory =
        saved->out_of_memory || !WF_RESERVE(saved->allocator, &saved->bytes, count + size);
    if (saved->out_of_memory) return true;
    memcpy(saved->bytes.items + count, bytes, size);
    saved->bytes.count += size;
    return true;
}

static size_t get_bytes(void *bytes, size_t capacity, void *stream) {
    saved_world *saved = stream;
    const size_t size = wf_min(capacity, saved->bytes.count - saved->read);
    memcpy(bytes, saved->bytes.items + saved->read, size);
    saved->read += size;
    return size;
}

/* Destroys the world and sets up another, at the same checkpoint. */
static weft_status start_over(wf_test_run *run) {
    wf_test_run_end(run);
    const weft_status status = set_up(run);
    return run->reported == WEFT_ERR_NO_MEMORY ? WEFT_ERR_NO_MEMORY : status;
}

/* Saves the world and loads it into a new one that has been set up but has run no frame, as a later
 * process would. */
static weft_status reload(wf_test_run *run) {
    saved_world saved = {.allocator = &run->desc->world.allocator};
    weft_status status =
        weft_world_save_with(run->world, &(weft_save_desc){.write = put_bytes, .stream = &saved});
    if (saved.out_of_memory) status = wf_verify_out_of_memory(run->desc);
    if (status == WEFT_OK) status = start_over(run);
    if (status == WEFT_OK)
        status = weft_world_load_with(
            run->world,
            &(weft_load_desc){.read = get_bytes, .stream = &saved, .size_limit = SIZE_MAX});
    WF_RELEASE(saved.allocator, &saved.bytes);
    return status;
}

weft_status wf_test_run_rewind(wf_test_run *run, uint64_t count) {
    if (run->kind == WEFT_DIVERGENCE_ROLLBACK) return roll_back(run, count);
    const uint64_t frames = run->checkpoints - 1;
    const bool reloads = run->kind == WEFT_DIVERGENCE_RELOAD && frames > 0 &&
                         run->checkpoints < count && frames % run->desc->reload_period == 0;
    return reloads ? reload(run) : WEFT_OK;
}

/* Choosing the calls to stall, and deciding when each goes on. */

enum {
    /* About how many calls a frame stalls at most: the first calls of systems, and later ones. */
    FIRST_CALL_STALLS = 16,
    LATER_CALL_STALLS = 8,
    SLEEP_NS = 100000,
    MAX_SLEEPS = 64, /* A bound, since the running call may be waiting for the stalled one. */
};

/* All orderings here are relaxed, on purpose: they decide only when a call goes on, and must not
 * put in order what the graph has left unordered. */

static bool has_siblings(const wf_call *call) {
    return call->rows.count && (call->rows.count < call->rows.match->archetype->count ||
                                call->rows.count < call->view.total || call->view.partner);
}

static bool is_chosen(const wf_stalls *stalls, const wf_call *call, uint64_t random_bits) {
    if (call->thread->log.chunk)
        return random_bits % wf_max(stalls->calls / LATER_CALL_STALLS, 4) == 0;
    /* Two systems of one call each change places only if one is stalled and the other is not. */
    return random_bits % wf_max(stalls->systems / FIRST_CALL_STALLS, has_siblings(call) ? 1 : 2) ==
           0;
}

/* NULL if no slot is free, as on a larger pool that the program has created itself. */
static _Atomic uint64_t *claim_slot(wf_stalls *stalls, uint64_t rank) {
    for (unsigned i = 0; i < stalls->threads; i++) {
        uint64_t vacant = 0;
        if (atomic_compare_exchange_strong_explicit(&stalls->ranks[i], &vacant, rank,
                                                    memory_order_relaxed, memory_order_relaxed))
            return &stalls->ranks[i];
    }
    return NULL;
}

/* Stalled calls go on in the order of their ranks, once no other call can make progress. */
static bool is_next(const wf_stalls *stalls, uint64_t rank, bool quiet) {
    bool all_stalled = true;
    for (unsigned i = 0; i < stalls->threads; i++) {
        const uint64_t other = atomic_load_explicit(&stalls->ranks[i], memory_order_relaxed);
        if (other && other < rank) return false;
        all_stalled = all_stalled && other;
    }
    return quiet || all_stalled;
}

static void sleep_until_next(const wf_stalls *stalls, uint64_t rank, bool waits_long) {
    const struct timespec interval = {.tv_nsec = SLEEP_NS};
    const uint64_t at_first = atomic_load_explicit(&stalls->ended, memory_order_relaxed);
    uint64_t before = at_first;
    for (unsigned sleeps = 0; sleeps < MAX_SLEEPS; sleeps++) {
        nanosleep(&interval, NULL);
        const uint64_t ended = atomic_load_explicit(&stalls->ended, memory_order_relaxed);
        const bool quiet = ended == before && !(waits_long && ended == at_first) &&
                           !atomic_load_explicit(&stalls->running, memory_order_relaxed);
        if (is_next(stalls, rank, quiet)) return;
        before = ended;
    }
}

static void maybe_stall(wf_stalls *stalls, const wf_call *call) {
    const size_t chunk = call->thread->log.chunk;
    const uint64_t random_bits = wf_mix(wf_mix_text(stalls->seed, call->system->name), chunk);
    /* The calls of a tile of pairs are one chunk, as several in a wave may be. A chunk stalls only
     * once. */
    if (call->view.partner && !wf_partner_call_of(call)->begins_tile) return;
    if (call->wave.in_wave && !call->wave.begins_chunk) return;
    if (!is_chosen(stalls, call, random_bits)) return;
    const uint64_t rank = wf_mix(random_bits, 0) | 1;
    _Atomic uint64_t *place = claim_slot(stalls, rank);
    if (!place) return;
    sleep_until_next(stalls, rank, stalls->waits_long && !chunk);
    atomic_store_explicit(place, 0, memory_order_relaxed);
}

void wf_stalls_enter(wf_stalls *stalls, const wf_call *call) {
    if (stalls->threads > 1 && !call->system->direct) maybe_stall(stalls, call);
    atomic_fetch_add_explicit(&stalls->running, 1, memory_order_relaxed);
}

uint64_t wf_stalls_leave(wf_stalls *stalls) {
    atomic_fetch_sub_explicit(&stalls->running, 1, memory_order_relaxed);
    return atomic_fetch_add_explicit(&stalls->ended, 1, memory_order_relaxed);
}
