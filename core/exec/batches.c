/*
 * Loops in batches: a loop over a query whose chunks run on the threads of an executor.
 *
 * The loop is a stage with one unnamed system, and each batch is a lane of it. So the order of
 * commands, ids and errors does not depend on which thread runs a batch.
 */
#include "core/commands/commands.h"
#include "core/exec/loops.h"
#include "core/exec/resources.h"
#include "core/exec/run.h"
#include "core/storage/entities.h"

enum { STATUS_BITS = 8 };

#define NO_FAILURE UINT64_MAX

/* The rows of one batch. */
typedef struct batch_rows {
    const wf_match *match;
    uint32_t first;
    uint32_t count;
    atomic_bool claimed;
} batch_rows;

/* The array is kept between loops, so that a steady frame allocates nothing. */
typedef struct batch_list {
    wf_module module;
    WF_VECTOR(batch_rows) rows;
} batch_list;

static void release_list(wf_module *module) {
    WF_RELEASE(&module->world->allocator, &((batch_list *)module)->rows);
}

const wf_module_type wf_batches_module = {
    .size = sizeof(batch_list), .trim = release_list, .destroy = release_list};

struct weft_batches {
    weft_world *world;
    batch_rows *rows;
    size_t count;
    wf_system_context system;
    const wf_system_context *host; /* The exclusive system that began the loop, or NULL. */
    /* For the error log: `system`, whose terms guards check, with the host's name and position. */
    wf_system_context log_system;
    wf_call prototype;              /* Copied for each batch. */
    _Atomic uint64_t first_failure; /* The batch's index, and its status in the low bits. */
};

/* Relaxed: the result is read only after the executor has seen all batches end. */
static void note_failure(weft_batches *batches, size_t index, weft_status status) {
    const uint64_t failure = (uint64_t)index << STATUS_BITS | status;
    uint64_t first = atomic_load_explicit(&batches->first_failure, memory_order_relaxed);
    while (failure < first &&
           !atomic_compare_exchange_weak_explicit(&batches->first_failure, &first, failure,
                                                  memory_order_relaxed, memory_order_relaxed)) {
    }
}

static void call_batch(const weft_batches *batches, wf_thread_context *thread, size_t index) {
    weft_world *world = batches->world;
    const batch_rows *batch = &batches->rows[index];
    /* Not the thread context's own call, which an exclusive system may be using. */
    wf_call call = batches->prototype;
    call.thread = thread;
    call.commands.writer = &thread->writer;
    call.view.commands = &call.commands;
    char *columns[WEFT_MAX_TERMS];
    wf_call_set_chunk(&call, (wf_chunk){batch->match, batch->first, batch->count}, columns);
    call.commands.mode = WF_FORBIDDEN;
    if (wf_forbids_game_changes(world))
        wf_invoke(&call, batches->system.callback);
    else
        wf_invoke_in_lane(&call, index);
    /* The commands outlive the loop's system context. */
    for (wf_command_packet *packet = world->run.lanes.items[index].chain.first; packet;
         packet = packet->next)
        packet->system = batches->host;
}

static weft_status run_batch(weft_batches *batches, wf_thread_context *thread, size_t index) {
    const wf_thread_state outer = wf_thread_enter(thread, &batches->log_system, index);
    call_batch(batches, thread, index);
    const weft_status status = wf_thread_leave(thread, outer);
    if (status != WEFT_OK) note_failure(batches, index, status);
    return status;
}

/* Relaxed: all that the winner reads was written before the loop was shared. */
static bool claim_batch(const weft_batches *batches, size_t index) {
    return !atomic_exchange_explicit(&batches->rows[index].claimed, true, memory_order_relaxed);
}

/* The grain is 1. */
static void run_unless_claimed(void *batches, wf_thread_context *thread, size_t index,
                               size_t count) {
    (void)count;
    if (claim_batch(batches, index)) run_batch(batches, thread, index);
}

static bool list_batches(batch_list *list, weft_query *query, size_t grain) {
    wf_query_refresh(query);
    list->rows.count = 0;
    wf_walk walk = wf_walk_over(query, grain);
    for (wf_chunk chunk; wf_walk_next(&walk, &chunk);)
        if (!WF_PUSH(&query->world->allocator, &list->rows,
                     ((batch_rows){chunk.match, chunk.first, chunk.count, false})))
            return false;
    return true;
}

static weft_status run_batches(weft_query *query, const batch_list *list,
                               const wf_executor *executor, weft_view_fn *each, void *context) {
    weft_world *world = query->world;
    weft_batches batches = {
        .world = world,
        .rows = list->rows.items,
        .count = list->rows.count,
        .system = {.callback = each, .defers = true, .terms = wf_query_terms(query)},
        .host = world->commands.system,
        .first_failure = NO_FAILURE};
    batches.log_system = batches.system;
    if (batches.host) {
        batches.log_system.name = batches.host->name;
        batches.log_system.position = batches.host->position;
    }
    batches.prototype = wf_call_direct(world, &batches.system, context);
    batches.prototype.view.world = NULL;
    wf_pass_begin(&batches.prototype, query);
    const wf_parallel_loop loop = {.count = batches.count,
                                   .grain = 1,
                                   .run = run_unless_claimed,
                                   .data = &batches,
                                   .caller = wf_caller_thread(world)};
    if (executor) wf_parallel_for(executor, &loop);
    wf_parallel_for(NULL, &loop); /* Runs any that a user's `share` has skipped. */
    wf_pass_finish(&batches.prototype, query);
    const uint64_t failure = atomic_load_explicit(&batches.first_failure, memory_order_relaxed);
    return failure == NO_FAILURE ? WEFT_OK : (weft_status)(failure & ((1U << STATUS_BITS) - 1));
}

static weft_status check_loop(const weft_query *query, const char *function,
                              const wf_executor *executor, weft_view_fn *each) {
    const weft_status status = wf_loop_check(function, NULL, query);
    if (status != WEFT_OK) return status;
    if (!each || !executor)
        return WF_FAIL_NULL(query->world, function,
                            each ? "function to share the batches" : "callback");
    if (wf_phase_of(query->world) == WF_IDLE) return WEFT_OK;
    return WF_FAIL(query->world, WEFT_ERR_BUSY,
                   "%s: a parallel loop is not allowed during iteration; use weft_query_each",
                   function);
}

weft_status wf_query_each_batch(weft_query *query, const char *function,
                                const wf_executor *executor, size_t grain, weft_view_fn *each,
                                void *context) {
    weft_status status = check_loop(query, function, executor, each);
    if (status != WEFT_OK) return status;
    weft_world *world = query->world;
    status = wf_resources_prepare(world, function, wf_query_terms(query));
    if (status != WEFT_OK) return status;
    batch_list *list = wf_built_in(world, &wf_batches_module);
    if (!list_batches(list, query, grain)) return WF_FAIL_MEMORY(world, function);
    const bool shared = executor->threads > 1 && list->rows.count > 1 && !world->checks &&
                        !wf_provider_is_serial(world) && !wf_terms_self_race(wf_query_terms(query));
    const unsigned threads = (unsigned)wf_min(executor->threads, list->rows.count + 1);
    if ((shared && !wf_threads_reserve(world, threads)) || !wf_stage_begin(world, list->rows.count))
        return WF_FAIL_MEMORY(world, function);

    const wf_error_scope scope = wf_error_scope_open(world);
    const weft_status failure = run_batches(query, list, shared ? executor : NULL, each, context);
    wf_stage_end(world);
    wf_arenas_equalize(world);
    /* Even within a run, since other threads' logs would mix with those of a later loop. */
    wf_errors_deliver(world);
    const weft_status own = wf_error_scope_close(world, scope);
    return failure != WEFT_OK ? failure : own;
}

/* A user's job system as an executor. Its threads come back through weft_batch_run. */
typedef struct user_executor {
    wf_executor executor;
    weft_batches_fn *share;
} user_executor;

static void run_user_jobs(const wf_executor *executor, const wf_parallel_loop *loop) {
    ((const user_executor *)executor)->share(loop->data, loop->count, executor->context);
}

weft_status weft_query_each_batch(weft_query *query, weft_batches_fn *share, size_t grain,
                                  weft_view_fn *each, void *context) {
    /* If more than two threads take part, each further one adds a context for itself. */
    const user_executor user = {{.run = run_user_jobs, .context = context, .threads = 2}, share};
    return wf_query_each_batch(query, __func__, share ? &user.executor : NULL, grain, each,
                               context);
}

static weft_status refuse_index(weft_batches *batches) {
    note_failure(batches, 0, WEFT_ERR_INVALID);
    return WF_FAIL(batches->world, WEFT_ERR_INVALID,
                   "weft_batch_run: the index is too large, or has been run already; run each one "
                   "below the count once");
}

weft_status weft_batch_run(weft_batches *batches, size_t index) {
    if (!batches) return WF_FAIL_NULL(NULL, __func__, "set of batches");
    bool borrowed;
    wf_thread_context *thread = wf_thread_acquire(batches->world, 1, &borrowed);
    const weft_status status = index < batches->count && claim_batch(batches, index)
                                   ? run_batch(batches, thread, index)
                                   : refuse_index(batches);
    wf_thread_release(thread, borrowed);
    return status;
}
