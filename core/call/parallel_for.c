/* Gives each range of a loop a view, which grants only what cannot depend on the ranges' order. */
#include "core/call/checks.h"
#include "core/call/spread.h"
#include "core/resources/resources.h"
#include "core/world.h"

#include <weft/parallel.h>

typedef struct loop {
    const wf_call *outer;
    weft_view_fn *each;
    void *context;
} loop;

static void call_range(const wf_ranges *ranges, wf_seat *seat, size_t first, size_t count) {
    const loop *self = ranges->data;
    const wf_call *outer = self->outer;
    weft_world *world = outer->world;
    wf_call call = {.view = {.count = count,
                             .dt = outer->view.dt,
                             .args = outer->view.args,
                             .context = self->context,
                             .commands = &call.commands,
                             .clock = outer->view.clock,
                             .first = first,
                             .total = ranges->total},
                    .rows = WF_NO_ROWS,
                    .actor = ranges->actor,
                    .world = world,
                    .seat = seat,
                    .outer = outer,
                    .commands = {.world = world, .actor = ranges->actor, .permit = WF_ENDED}};
    /* Not through the interceptor, to which the ranges are part of the outer call. */
    wf_invoke_unseen(&call, self->each);
}

static weft_status spread_as(const wf_actor *actor, const loop *self, size_t count, size_t grain) {
    return wf_ranges_spread(&(wf_ranges){.total = count,
                                         .grain = grain,
                                         .identity = (uintptr_t)self->each,
                                         .run = call_range,
                                         .data = self,
                                         .actor = actor,
                                         .opener = self->outer->seat});
}

/* Those of the query that the view's rows come from, unless the actor has them. A callback with the
 * world need not list the queries that it loops over. */
static wf_terms unlisted_terms(const wf_call *call) {
    const wf_terms terms = wf_query_terms(call->rows.query);
    return call->actor->direct && terms.items != call->actor->terms.items ? terms : (wf_terms){0};
}

/* Whoever may write a resource may change the groups and trackers that it guards, and ranges must
 * not. So they get leave to read it, and to write its parts. Appends up to twice as many terms. */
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

static weft_status spread_outermost(const loop *self, size_t count, size_t grain) {
    const wf_actor *host = self->outer->actor;
    weft_world *world = self->outer->world;
    wf_term terms[2 * WEFT_MAX_NESTED_TERMS];
    const size_t own = narrow_terms(host->terms, terms, 0);
    const size_t all = narrow_terms(unlisted_terms(self->outer), terms, own);
    const wf_actor actor = {.name = host->name,
                            .in_range = true,
                            /* So that a write has the stamp that the host's own would have. */
                            .position = host->direct ? 0 : host->position,
                            .terms = {terms, all},
                            .spreader = host->spreader};
    if (!host->direct) return spread_as(&actor, self, count, grain);
    const weft_status status = wf_resources_prepare(world, "weft_parallel_for", actor.terms);
    if (status != WEFT_OK) return status;
    const wf_scope scope = wf_scope_open(world);
    const wf_phase phase = wf_raise_phase(world, WF_SHARED);
    spread_as(&actor, self, count, grain);
    wf_restore_phase(world, phase);
    return wf_scope_close(world, scope);
}

weft_status weft_parallel_for(weft_view *view, size_t count, size_t grain, weft_view_fn *each,
                              void *context) {
    const wf_call *call = (const wf_call *)(const void *)view;
    if (!call) return WF_FAIL_NULL(NULL, __func__, "view");
    if (call->actor->ended) return wf_refuse_ended(call->world, __func__, call->actor, NULL);
    if (!each) return WF_FAIL_NULL(call->world, __func__, "callback");
    const loop self = {call, each, context};
    if (call->actor->in_range) return spread_as(call->actor, &self, count, grain);
    if (call->actor->terms.count + unlisted_terms(call).count > WEFT_MAX_NESTED_TERMS)
        return WF_FAIL(call->world, WEFT_ERR_LIMIT,
                       "%s: the system has more than %d terms, with those of its queries; split it",
                       __func__, WEFT_MAX_NESTED_TERMS);
    const weft_status status =
        call->actor->direct ? wf_enter(call->world, WF_HOOKED, __func__) : WEFT_OK;
    return status == WEFT_OK ? spread_outermost(&self, count, grain) : status;
}
