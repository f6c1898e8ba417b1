#include "scheduler/tools/verify/trial.h"

#include "core/base/hash.h"
#include "core/query/effects.h"
#include "core/query/resources.h"
#include "scheduler/run/schedule.h"

/* A resource may be as large as the world, so past this many chunks they take turns. */
enum { CHUNKS_WATCHED = 32 };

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

static void pass_error_on(weft_status status, const char *message, void *context) {
    wf_trial *trial = context;
    if (trial->reported != WEFT_ERR_NO_MEMORY) trial->reported = status;
    wf_verify_report(trial->desc, status, message);
}

static void call_inner(const wf_trial *trial, wf_call *call, weft_view_fn *callback) {
    if (trial->inner.invoke)
        trial->inner.invoke(trial->inner.context, call, callback);
    else
        callback(&call->view);
}

/* A checked world watches a resource's own bytes. Only a callback can see behind its pointers. */
static bool is_watchable(wf_terms terms, const wf_term *term) {
    if (term->reach != WF_RESOURCE || !term->type->resource) return false;
    const wf_compare_mode basis = wf_compare_mode_of(&term->type->own.type);
    return (basis == WF_COMPARE_BY_HASH || basis == WF_COMPARE_BY_SAVE) &&
           !wf_terms_write_resource(terms, term->type);
}

static uint64_t hash_resource(const wf_type *type) {
    return wf_hash_value(0, &type->own.type, type->resource);
}

static void call_and_watch(wf_trial *trial, wf_call *call, weft_view_fn *callback) {
    const wf_terms terms = call->system->terms;
    const wf_type *watched[WEFT_MAX_NESTED_TERMS];
    uint64_t before[WEFT_MAX_NESTED_TERMS];
    size_t count = 0;
    for (size_t i = 0; i < terms.count && count < WEFT_MAX_NESTED_TERMS; i++) {
        if (!is_watchable(terms, &terms.items[i])) continue;
        watched[count] = terms.items[i].type;
        before[count++] = hash_resource(terms.items[i].type);
    }
    call_inner(trial, call, callback);
    for (size_t i = 0; i < count && !trial->written; i++) {
        if (hash_resource(watched[i]) == before[i]) continue;
        trial->written = wf_type_name(watched[i]);
        memcpy(trial->writer, call->system->name, strlen(call->system->name) + 1);
    }
}

static bool is_watched(const wf_trial *trial, const wf_call *call) {
    if (trial->vigil == WF_NO_CALLS || call->system->direct) return false;
    const size_t chunk = call->thread->log.chunk;
    return trial->vigil == WF_ALL_CALLS || chunk < CHUNKS_WATCHED ||
           (chunk + trial->moments) % CHUNKS_WATCHED == 0;
}

/* What sees restored rows as changed has no effect on the game, and its calls may differ. */
static bool sees_restores(const wf_call *call) {
    return call->system->presents ||
           (call->rows.query->filters && wf_sees_restores(call->system, call->rows.query));
}

static bool is_journaled(const wf_trial *trial, const wf_call *call) {
    const bool rewinds = trial->desc->rollback_depth || trial->desc->reload_period;
    return !call->outer && call->system->name && !(rewinds && sees_restores(call));
}

static void intercept(void *context, wf_call *call, weft_view_fn *callback) {
    wf_trial *trial = context;
    if (!is_journaled(trial, call)) {
        call_inner(trial, call, callback);
        return;
    }
    wf_sent_counts before;
    wf_count_sent(&before, call);
    wf_holds_enter(&trial->holds, call);
    if (is_watched(trial, call))
        call_and_watch(trial, call, callback);
    else
        call_inner(trial, call, callback);
    wf_journal_add_call(trial->journal, call, &before, wf_holds_leave(&trial->holds));
}

static bool make_world(wf_trial *trial) {
    if (trial->threads > 1) {
        trial->pool = weft_pool_create(&(weft_pool_desc){.threads = trial->threads,
                                                         .shake = trial->seed,
                                                         .on_error = pass_error_on,
                                                         .error_context = trial});
        if (!trial->pool) return false;
    }
    weft_world_desc desc = trial->desc->world;
    desc.on_error = pass_error_on;
    desc.error_context = trial;
    desc.checked = trial->checked;
    trial->world = weft_world_create(&desc);
    if (!trial->world) return false;
    trial->inner = trial->world->interceptor;
    trial->world->interceptor = (wf_interceptor){intercept, trial};
    return true;
}

static weft_status set_up(wf_trial *trial) {
    const weft_verify_desc *desc = trial->desc;
    if (!make_world(trial)) return trial->reported;
    trial->schedule = desc->setup(trial->world, trial->pool, desc->context);
    if (!trial->schedule && trial->reported != WEFT_OK) return trial->reported;
    if (!trial->schedule)
        return wf_verify_report(desc, WEFT_ERR_INVALID,
                                "weft_verify: .setup returned NULL; return the schedule to run");
    if (trial->schedule->world != trial->world || trial->schedule->pool != trial->pool)
        return wf_verify_report(desc, WEFT_ERR_INVALID,
                                "weft_verify: .setup returned a schedule on another world or pool; "
                                "make it on those that .setup is given");
    return WEFT_OK;
}

static weft_status step(const wf_trial *trial, uint64_t frame) {
    const weft_verify_desc *desc = trial->desc;
    return desc->run_frame ? desc->run_frame(trial->world, trial->schedule, frame, desc->context)
                           : weft_schedule_run(trial->schedule, desc->dt, NULL);
}

weft_status wf_trial_advance(wf_trial *trial, size_t systems, size_t calls) {
    const uint64_t moment = trial->moments++;
    /* Until its systems have been timed, a plan gives each chunk a task that another may take. */
    trial->holds = (wf_holds){.threads = trial->threads,
                              .seed = wf_mix(trial->seed, moment),
                              .systems = systems,
                              .calls = calls,
                              .patient = moment == 1};
    wf_journal_clear(trial->journal);
    const weft_status status = moment ? step(trial, moment - 1) : set_up(trial);
    /* A program that overlooks a failed allocation would only seem to diverge. */
    if (trial->reported == WEFT_ERR_NO_MEMORY) return WEFT_ERR_NO_MEMORY;
    if (status != WEFT_OK) return status;
    return wf_journal_close(trial->journal) ? WEFT_OK : wf_verify_out_of_memory(trial->desc);
}

weft_status wf_trial_start_over(wf_trial *trial) {
    wf_trial_end(trial);
    const weft_status status = set_up(trial);
    return trial->reported == WEFT_ERR_NO_MEMORY ? WEFT_ERR_NO_MEMORY : status;
}

void wf_trial_end(wf_trial *trial) {
    weft_snapshot_destroy(trial->stretch.snapshot);
    weft_world_destroy(trial->world);
    weft_pool_destroy(trial->pool);
    if (trial->world && trial->desc->teardown) trial->desc->teardown(trial->desc->context);
}
