/*
 * The loop is a stage with one nameless system, and each batch is a lane of it. So the order of
 * commands, ids and errors owes nothing to which thread runs a batch.
 */
#include "core/loops/batches.h"

#include "core/call/run.h"
#include "core/entity/ids.h"
#include "core/loops/each.h"
#include "core/query/walk.h"
#include "core/resources/resources.h"

enum { STATUS_BITS = 8 };

#define NO_FAILURE UINT64_MAX

struct weft_batches {
    weft_world *world;
    wf_actor actor;
    const wf_actor *blamed; /* The exclusive system that loops, or NULL. */
    wf_actor logged; /* With that system's name for messages, and the loop's terms for guards. */
    wf_call model;   /* For the call of each batch. */
    _Atomic uint64_t first_failure; /* The batch's index, and its status in the low bits. */
};

/* Relaxed: it is read when `share` has seen all batches end. */
static void note_failure(weft_batches *batches, size_t index, weft_status status) {
    const uint64_t failure = (uint64_t)index << STATUS_BITS | status;
    uint64_t first = atomic_load_explicit(&batches->first_failure, memory_order_relaxed);
    while (failure < first &&
           !atomic_compare_exchange_weak_explicit(&batches->first_failure, &first, failure,
                                                  memory_order_relaxed, memory_order_relaxed)) {
    }
}

static void call_batch(const weft_batches *batches, wf_seat *seat, size_t index) {
    weft_world *world = batches->world;
    const wf_portion *portion = &world->portions.items[index];
    /* Not the seat's own call, which may be the view of an exclusive system. */
    wf_call call = batches->model;
    call.seat = seat;
    call.commands.pen = &seat->pen;
    call.view.commands = &call.commands;
    char *columns[WEFT_MAX_TERMS];
    wf_call_aim_at(&call, (wf_chunk){portion->match, portion->first, portion->count}, columns);
    call.commands.permit = WF_FORBIDDEN;
    if (wf_forbids_game_changes(world))
        wf_invoke(&call, batches->actor.callback);
    else
        wf_invoke_in_lane(&call, index);
    /* The commands outlast the loop's own actor. */
    for (wf_batch *batch = world->run.lanes.items[index].chain.first; batch; batch = batch->next)
        batch->actor = batches->blamed;
}

static weft_status run_in_seat(weft_batches *batches, wf_seat *seat, size_t index) {
    wf_fault_log *log = &seat->log;
    const wf_actor *actor = log->actor;
    const size_t chunk = log->chunk;
    struct wf_scratch *scratch = seat->scratch;
    log->actor = &batches->logged;
    log->chunk = index;
    seat->scratch = NULL;
    const weft_status earlier = wf_log_restart(log);

    call_batch(batches, seat, index);

    const weft_status status = wf_log_resume(log, earlier);
    wf_scratch_release(seat);
    seat->scratch = scratch;
    log->chunk = chunk;
    log->actor = actor;
    if (status != WEFT_OK) note_failure(batches, index, status);
    return status;
}

/* Relaxed: whichever thread wins has all that it needs from before the dealing began. */
static bool take(const weft_world *world, size_t index) {
    return !atomic_exchange_explicit(&world->portions.items[index].taken, true,
                                     memory_order_relaxed);
}

static weft_status run_or_refuse(weft_batches *batches, wf_seat *seat, size_t index) {
    const weft_world *world = batches->world;
    if (index < world->portions.count && take(world, index))
        return run_in_seat(batches, seat, index);
    note_failure(batches, 0, WEFT_ERR_INVALID);
    return WF_FAIL(world, WEFT_ERR_INVALID,
                   "weft_batch_run: the index is too large, or has been run already; run each one "
                   "below the count once");
}

weft_status weft_batch_run(weft_batches *batches, size_t index) {
    if (!batches) return WF_FAIL_NULL(NULL, __func__, "set of batches");
    if (wf_log_of_this_thread(batches->world))
        return run_or_refuse(batches, wf_seat_of_this_thread(batches->world), index);
    wf_seat *seat = wf_seat_borrow(batches->world, 1);
    const weft_status status = run_or_refuse(batches, seat, index);
    wf_seat_give_back(seat);
    return status;
}

static bool list_batches(weft_query *query, size_t grain) {
    weft_world *world = query->world;
    wf_query_refresh(query);
    world->portions.count = 0;
    wf_walk walk = wf_walk_over(query, grain);
    for (wf_chunk chunk; wf_walk_next(&walk, &chunk);)
        if (!WF_PUSH(&world->allocator, &world->portions,
                     ((wf_portion){chunk.match, chunk.first, chunk.count, false})))
            return false;
    return true;
}

static weft_status run_batches(weft_query *query, const wf_batch_loop *loop, bool shared) {
    weft_world *world = query->world;
    wf_seat *seat = wf_caller_seat(&world->seats);
    weft_batches batches = {
        .world = world,
        .actor = {.callback = loop->each, .defers = true, .terms = wf_query_terms(query)},
        .blamed = world->commands.actor,
        .first_failure = NO_FAILURE};
    batches.logged = batches.actor;
    if (batches.blamed) {
        batches.logged.name = batches.blamed->name;
        batches.logged.position = batches.blamed->position;
    }
    batches.model = wf_call_alone(world, &batches.actor, loop->context);
    batches.model.view.world = NULL;
    wf_pass_begin(&batches.model, query);
    if (shared) loop->share(&batches, world->portions.count, loop->share_context);
    for (size_t i = 0; i < world->portions.count; i++)
        if (take(world, i)) run_in_seat(&batches, seat, i);
    wf_pass_finish(&batches.model, query);
    const uint64_t failure = atomic_load_explicit(&batches.first_failure, memory_order_relaxed);
    return failure == NO_FAILURE ? WEFT_OK : (weft_status)(failure & ((1U << STATUS_BITS) - 1));
}

static weft_status check_loop(const weft_query *query, const wf_batch_loop *loop) {
    const weft_status status = wf_loop_check(loop->function, NULL, query);
    if (status != WEFT_OK) return status;
    if (!loop->each || !loop->share)
        return WF_FAIL_NULL(query->world, loop->function,
                            loop->each ? "function to share the batches" : "callback");
    if (wf_phase_of(query->world) == WF_IDLE) return WEFT_OK;
    return WF_FAIL(query->world, WEFT_ERR_BUSY,
                   "%s: a parallel loop is not allowed during iteration; use weft_query_each",
                   loop->function);
}

weft_status wf_query_each_batch(weft_query *query, const wf_batch_loop *loop) {
    weft_status status = check_loop(query, loop);
    if (status != WEFT_OK) return status;
    weft_world *world = query->world;
    status = wf_resources_prepare(world, loop->function, wf_query_terms(query));
    if (status != WEFT_OK) return status;
    if (!list_batches(query, loop->grain)) return WF_FAIL_MEMORY(world, loop->function);
    const bool shared = loop->threads > 1 && world->portions.count > 1 && !world->checks &&
                        !wf_provider_is_serial(world) && !wf_terms_self_race(wf_query_terms(query));
    if ((shared && !wf_seats_reserve(world, loop->threads)) ||
        !wf_stage_begin(world, world->portions.count))
        return WF_FAIL_MEMORY(world, loop->function);

    const wf_scope scope = wf_scope_open(world);
    const weft_status failure = run_batches(query, loop, shared);
    wf_stage_end(world);
    wf_arenas_level(world);
    /* Even within a run, since other threads' logs would mix with those of a later loop. */
    wf_faults_deliver(world);
    const weft_status own = wf_scope_close(world, scope);
    return failure != WEFT_OK ? failure : own;
}

weft_status weft_query_each_batch(weft_query *query, weft_batches_fn *share, size_t grain,
                                  weft_view_fn *each, void *context) {
    return wf_query_each_batch(query,
                               &(wf_batch_loop){__func__, grain, each, context, share, context, 2});
}
