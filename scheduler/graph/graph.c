/*
 * Each thing that whole systems can conflict over is a channel, on which a system makes a claim. In
 * serial order, a channel's claims form groups that can share it, and each group waits for the
 * previous one. So the number of edges is linear in the claims; comparing pairs would make it
 * quadratic.
 */
#include "scheduler/graph/graph.h"

#include "core/base/hash.h"
#include "core/base/sort.h"
#include "core/query/resources.h"

/* Claims in the same mode share a channel, unless that mode is ALONE. */
typedef enum mode { READING, ON_OWN_ROWS, SENDING, ALONE } mode;

typedef struct claim {
    wf_cause cause;
    const void *context;
    mode mode;
    uint32_t system;
} claim;

typedef struct builder {
    wf_graph *graph;
    const weft_allocator *allocator;
    WF_VECTOR(claim) claims;
    WF_VECTOR(claim *) sorted;
} builder;

typedef struct group {
    claim *const *first;
    size_t count;
} group;

static bool add_claim(builder *build, claim added) {
    return WF_PUSH(build->allocator, &build->claims, added);
}

static bool claim_term(builder *build, uint32_t system, const wf_term *term) {
    const wf_cause writers = {WF_OTHERS_AND_ROW_WRITERS, term->type};
    const wf_cause readers = {WF_OTHERS_AND_ROW_READERS, term->type};
    const wf_cause resource = {WF_RESOURCE_CHANNEL, wf_resource_object(term->type)};
    const wf_cause events = {WF_EVENT_CHANNEL, term->type};
    const mode whole = term->writes || term->reach == WF_PARTIAL ? ALONE : READING;
    if (term->reach == WF_SENT) return add_claim(build, (claim){events, NULL, SENDING, system});
    if (term->reach == WF_RECEIVED || term->reach == WF_INBOX)
        return add_claim(build, (claim){events, NULL, READING, system});
    /* A pair system visits each row with all the others, and waves cross blocks, so neither can be
     * ordered block by block. */
    if (term->reach == WF_OWN_ROWS && wf_blockwise_query(build->graph->systems[system]))
        return add_claim(build,
                         (claim){term->writes ? writers : readers, NULL, ON_OWN_ROWS, system});
    if (wf_term_names_resource(term))
        return add_claim(build, (claim){resource, NULL, whole, system});
    return add_claim(build, (claim){writers, NULL, whole, system}) &&
           (!term->writes || add_claim(build, (claim){readers, NULL, ALONE, system}));
}

static bool claim_all(builder *build) {
    for (uint32_t i = 0; i < build->graph->system_count; i++) {
        const wf_system *system = build->graph->systems[i];
        const claim context = {{WF_CONTEXT_CHANNEL, NULL}, system->base.context, ALONE, i};
        const claim main_thread = {{WF_MAIN_THREAD_CHANNEL, NULL}, NULL, ALONE, i};
        const claim ids = {{WF_ID_CHANNEL, NULL}, NULL, ALONE, i};
        for (size_t k = 0; k < system->base.terms.count; k++)
            if (!claim_term(build, i, &system->base.terms.items[k])) return false;
        if (system->claims_context && !add_claim(build, context)) return false;
        if (system->main_thread && !add_claim(build, main_thread)) return false;
        if (system->claims_ids && !add_claim(build, ids)) return false;
    }
    return true;
}

static uintptr_t object_of(const claim *item) {
    return item->cause.type ? item->cause.type->id : (uintptr_t)item->context;
}

static int compare_channels(const void *left, const void *right) {
    const claim *a = *(claim *const *)left;
    const claim *b = *(claim *const *)right;
    if (a->cause.channel != b->cause.channel) return a->cause.channel < b->cause.channel ? -1 : 1;
    return (object_of(a) > object_of(b)) - (object_of(a) < object_of(b));
}

/* Sorts the claims by channel, and merges a system's claims on the same channel. */
static bool sort_claims(builder *build) {
    const size_t count = build->claims.count;
    if (!WF_RESERVE(build->allocator, &build->sorted, 2 * count)) return false;
    claim **sorted = build->sorted.items;
    for (size_t i = 0; i < count; i++)
        sorted[i] = &build->claims.items[i];
    wf_sort_pointers(sorted, count, compare_channels);
    for (size_t i = 0; i < count; i++) {
        claim *last = build->sorted.count ? sorted[build->sorted.count - 1] : NULL;
        if (!last || last->system != sorted[i]->system || compare_channels(&last, &sorted[i]))
            WF_PUT(&build->sorted, sorted[i]);
        else if (last->mode != sorted[i]->mode)
            last->mode = ALONE;
    }
    return true;
}

static bool add_edge(builder *build, uint32_t from, uint32_t to, wf_cause cause) {
    wf_graph *graph = build->graph;
    wf_node *source = &graph->nodes.items[from];
    wf_node *target = &graph->nodes.items[to];
    const uint32_t after = from < graph->system_count ? from + 1 : source->after;
    source->awaited = target->waits = true;
    target->waits_for += wf_mix(1, from);
    if (after > target->after) target->after = after;
    return WF_PUSH(build->allocator, &graph->edges, (wf_edge){from, to}) &&
           WF_PUSH(build->allocator, &graph->causes, cause);
}

static bool order_groups(builder *build, group earlier, group later) {
    const wf_cause cause = later.first[0]->cause;
    uint32_t hub = earlier.first[0]->system;
    if (earlier.count > 1) {
        hub = later.count > 1 ? (uint32_t)build->graph->nodes.count : later.first[0]->system;
        if (later.count > 1 && !WF_PUSH(build->allocator, &build->graph->nodes, (wf_node){0}))
            return false;
        for (size_t i = 0; i < earlier.count; i++)
            if (!add_edge(build, earlier.first[i]->system, hub, cause)) return false;
    }
    for (size_t i = 0; i < later.count; i++)
        if (later.first[i]->system != hub && !add_edge(build, hub, later.first[i]->system, cause))
            return false;
    return true;
}

static bool order_claims(builder *build) {
    group earlier = {0};
    for (size_t i = 0; i < build->sorted.count;) {
        group next = {&build->sorted.items[i], 1};
        const mode shared = next.first[0]->mode;
        while (shared != ALONE && i + next.count < build->sorted.count &&
               next.first[next.count]->mode == shared &&
               compare_channels(next.first, &next.first[next.count]) == 0)
            next.count++;
        if (earlier.count && compare_channels(earlier.first, next.first) == 0 &&
            !order_groups(build, earlier, next))
            return false;
        earlier = next;
        i += next.count;
    }
    return true;
}

static bool order_constrained(builder *build, wf_constraints constraints) {
    const uint32_t first = build->graph->systems[0]->base.position;
    for (size_t i = 0; i < constraints.count; i++) {
        const uint32_t from = constraints.items[i].earlier->base.position;
        const uint32_t to = constraints.items[i].later->base.position;
        const wf_cause cause = {constraints.items[i].is_after ? WF_AFTER : WF_BEFORE, NULL};
        if (from >= first && !add_edge(build, from - first, to - first, cause)) return false;
    }
    return true;
}

/* A system without a query is an epoch of its own, so that a single thread runs it at its serial
 * position. */
static void find_epochs(wf_graph *graph) {
    uint32_t start = 0;
    for (uint32_t i = 0; i < graph->system_count; i++) {
        wf_node *node = &graph->nodes.items[i];
        if (!i || node->after > start || !graph->systems[i]->query ||
            !graph->systems[i - 1]->query) {
            start = i;
            graph->epoch_count++;
        }
        node->epoch = graph->epoch_count - 1;
    }
}

bool wf_graph_build(wf_graph *graph, const weft_allocator *allocator,
                    const wf_stage_bounds *stage) {
    *graph = (wf_graph){.systems = stage->systems, .system_count = stage->system_count};
    if (!WF_RESERVE(allocator, &graph->nodes, graph->system_count)) return false;
    for (size_t i = 0; i < graph->system_count; i++) {
        WF_PUT(&graph->nodes, (wf_node){0});
        if (graph->systems[i]->pairs) graph->has_pairs = true;
        if (graph->systems[i]->waves) graph->has_waves = true;
        if (graph->systems[i]->needs_upkeep) graph->needs_upkeep = true;
    }
    builder build = {.graph = graph, .allocator = allocator};
    const bool built = claim_all(&build) && sort_claims(&build) && order_claims(&build) &&
                       order_constrained(&build, stage->constraints);
    WF_RELEASE(allocator, &build.claims);
    WF_RELEASE(allocator, &build.sorted);
    if (built)
        find_epochs(graph);
    else
        wf_graph_release(graph, allocator);
    return built;
}

void wf_graph_release(wf_graph *graph, const weft_allocator *allocator) {
    WF_RELEASE(allocator, &graph->nodes);
    WF_RELEASE(allocator, &graph->edges);
    WF_RELEASE(allocator, &graph->causes);
}
