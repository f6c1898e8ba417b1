/* Parallel loops within a system's call: the library's own, and weft_parallel_for. */
#include "core/commands/commands.h"
#include "core/exec/executor.h"
#include "core/exec/invoke.h"
#include "core/exec/resources.h"

#include <weft/parallel.h>

#include <sched.h>
#include <string.h>

enum { DEFAULT_RANGES = 64 };

/* Moves the errors to `log`, at the given place in the serial frame. */
static void move_errors(wf_error *errors, wf_error_log *log, const weft_allocator *allocator,
                        uint32_t position, size_t chunk) {
    for (wf_error *error = errors, *next; error; error = next) {
        next = error->next;
        wf_error moved = *error;
        moved.spare_of = NULL;
        moved.position = position;
        moved.chunk = chunk;
        wf_error_free(error, allocator);
        wf_log_add(log, allocator, &moved);
    }
}

typedef struct system_loop {
    wf_parallel_loop body;
    const wf_system_context *system;
    size_t scratch_held; /* By the caller and the calls around it. */
    atomic_flag collecting;
    wf_error_log errors; /* Of all the ranges, by range. */
} system_loop;

WF_COLD static void collect_errors(system_loop *shared, wf_thread_context *thread, size_t range) {
    /* A spin lock: acquire and release order the ranges that add to `errors`. */
    while (atomic_flag_test_and_set_explicit(&shared->collecting, memory_order_acquire))
        sched_yield();
    move_errors(wf_log_take(&thread->log), &shared->errors, &thread->call.world->allocator, 0,
                range);
    atomic_flag_clear_explicit(&shared->collecting, memory_order_release);
}

/* The thread may be in the middle of the call that began this loop, or of one around that. */
static void run_range(void *data, wf_thread_context *thread, size_t first, size_t count) {
    system_loop *shared = data;
    wf_error_log *log = &thread->log;
    const wf_thread_state outer = wf_thread_enter(thread, shared->system, log->chunk);
    wf_error *outer_errors = wf_log_take(log);
    const size_t used_elsewhere = thread->arena.used_elsewhere;
    thread->arena.used_elsewhere =
        shared->scratch_held - wf_min(thread->arena.used, shared->scratch_held);

    thread->open_ranges++;
    shared->body.run(shared->body.data, thread, first, count);
    thread->open_ranges--;
    if (WF_UNLIKELY(log->errors)) collect_errors(shared, thread, first / shared->body.grain);

    thread->arena.used_elsewhere = used_elsewhere;
    log->errors = outer_errors;
    log->status = WEFT_OK; /* Its errors reach the caller's log when the loop ends. */
    wf_thread_leave(thread, outer);
}

weft_status wf_system_parallel_for(const wf_system_context *system, wf_parallel_loop loop) {
    if (!loop.count) return WEFT_OK;
    if (!loop.grain) loop.grain = wf_divide_up(loop.count, DEFAULT_RANGES);
    wf_thread_context *caller = loop.caller;
    system_loop shared;
    shared.body = loop;
    shared.system = system;
    shared.scratch_held = caller->arena.used_elsewhere + caller->arena.used;
    /* The spare error is large, and is written before it is read. */
    memset(&shared.errors, 0, offsetof(wf_error_log, spare));
    /* Relaxed: no other thread knows of the loop yet. */
    atomic_flag_clear_explicit(&shared.collecting, memory_order_relaxed);

    loop.run = run_range;
    loop.data = &shared;
    wf_parallel_for(system->executor, &loop);
    if (!shared.errors.errors) return WEFT_OK;

    const weft_status first = shared.errors.errors->status;
    const wf_system_context *outer = caller->log.system;
    move_errors(wf_log_take(&shared.errors), &caller->log, &caller->call.world->allocator,
                outer && outer->name ? outer->position : 0, caller->log.chunk);
    return first;
}

/* weft_parallel_for. A range's view grants only access that does not depend on their order. */

typedef struct view_loop {
    const wf_call *outer;
    weft_view_fn *each;
    void *context;
    size_t count;
    size_t grain;
    const wf_system_context *system; /* That of the ranges. */
} view_loop;

static void call_range(void *data, wf_thread_context *thread, size_t first, size_t count) {
    const view_loop *self = data;
    const wf_call *outer = self->outer;
    weft_world *world = outer->world;
    wf_call call = {.view = {.count = count,
                             .dt = outer->view.dt,
                             .args = outer->view.args,
                             .context = self->context,
                             .commands = &call.commands,
                             .clock = outer->view.clock,
                             .first = first,
                             .total = self->count},
                    .rows = WF_NO_ROWS,
                    .system = self->system,
                    .world = world,
                    .thread = thread,
                    .outer = outer,
                    .commands = {.world = world, .system = self->system, .mode = WF_CLOSED}};
    /* Not through the interceptor, to which the ranges are part of the outer call. */
    wf_invoke_unintercepted(&call, self->each);
}

static weft_status run_as(const wf_system_context *system, view_loop self) {
    self.system = system;
    return wf_system_parallel_for(system,
                                  (wf_parallel_loop){self.count, self.grain, call_range, &self,
                                                     self.outer->thread, (uintptr_t)self.each});
}

/* The terms of the query that the view's rows come from, unless they are the system's own. A
 * callback that has the world to itself need not list the queries that it loops over. */
static wf_terms unlisted_terms(const wf_call *call) {
    const wf_terms terms = wf_query_terms(call->rows.query);
    return call->system->direct && terms.items != call->system->terms.items ? terms : (wf_terms){0};
}

/* Write access to a resource allows changing the groups and trackers that it guards, which ranges
 * must not do. So it becomes access to read the resource and to write its parts. Appends up to
 * twice as many terms as `declared` has, and returns the new count. */
static size_t narrow_terms(wf_terms declared, wf_term *terms, size_t count) {
    for (size_t i = 0; i < declared.count; i++) {
        const wf_term *term = &declared.items[i];
        if (term->reach == WF_OTHERS || term->reach == WF_PARTS) terms[count++] = *term;
        if (term->reach != WF_RESOURCE) continue;
        terms[count++] = (wf_term){.key = term->key, .type = term->type, .reach = WF_RESOURCE};
        if (term->writes)
            terms[count++] =
                (wf_term){.key = term->key, .type = term->type, .reach = WF_PARTS, .writes = true};
    }
    return count;
}

static weft_status run_outermost(const view_loop *self) {
    const wf_system_context *host = self->outer->system;
    weft_world *world = self->outer->world;
    wf_term terms[2 * WEFT_MAX_NESTED_TERMS];
    const size_t own = narrow_terms(host->terms, terms, 0);
    const size_t shared = narrow_terms(unlisted_terms(self->outer), terms, own);
    const wf_system_context system = {
        .name = host->name,
        .in_range = true,
        /* So that a write has the stamp that the host's own would have. */
        .position = host->direct ? 0 : host->position,
        .terms = {terms, shared},
        .executor = host->executor};
    if (!host->direct) return run_as(&system, *self);
    const weft_status status = wf_resources_prepare(world, "weft_parallel_for", system.terms);
    if (status != WEFT_OK) return status;
    const wf_error_scope scope = wf_error_scope_open(world);
    const wf_phase phase = wf_raise_phase(world, WF_SHARED);
    run_as(&system, *self);
    wf_restore_phase(world, phase);
    return wf_error_scope_close(world, scope);
}

weft_status weft_parallel_for(weft_view *view, size_t count, size_t grain, weft_view_fn *each,
                              void *context) {
    const wf_call *call = wf_call_of(view);
    if (!call) return WF_FAIL_NULL(NULL, __func__, "view");
    if (call->system->ended) return wf_refuse_stale_view(call->world, __func__, call->system, NULL);
    if (!each) return WF_FAIL_NULL(call->world, __func__, "callback");
    const view_loop self = {call, each, context, count, grain, NULL};
    if (call->system->in_range) return run_as(call->system, self);
    if (call->system->terms.count + unlisted_terms(call).count > WEFT_MAX_NESTED_TERMS)
        return WF_FAIL(call->world, WEFT_ERR_LIMIT,
                       "%s: the system has more than %d terms, with those of its queries; split it",
                       __func__, WEFT_MAX_NESTED_TERMS);
    const weft_status status =
        call->system->direct ? wf_enter(call->world, WF_HOOKED, __func__) : WEFT_OK;
    return status == WEFT_OK ? run_outermost(&self) : status;
}
