#include "scheduler/profile/outline.h"

#include "scheduler/schedule.h"

static size_t index_of(const wf_system *system) {
    return system->actor.position - 1;
}

static void add_edge(wf_outline *outline, weft_edge edge) {
    if (!WF_PUSH(outline->heap.allocator, &outline->edges, edge)) outline->heap.failed = true;
}

static const char *explain_cause(wf_heap *heap, wf_cause cause) {
    switch (cause.channel) {
    case WF_RESOURCE_CHANNEL:
        return wf_heap_text(heap, "the resource %s", wf_type_name(cause.type));
    case WF_OTHERS_AND_ROW_WRITERS:
    case WF_OTHERS_AND_ROW_READERS:
        return wf_heap_text(heap, "%s of other entities", wf_type_name(cause.type));
    case WF_CONTEXT_CHANNEL:
        return "the same context";
    case WF_MAIN_THREAD_CHANNEL:
        return "the main thread";
    case WF_AFTER:
        return "after";
    case WF_BEFORE:
        break;
    }
    return "before";
}

static size_t node_index(const wf_outline *outline, const wf_graph *graph, uint32_t node) {
    if (node < graph->system_count) return index_of(graph->systems[node]);
    return outline->system_count + outline->junction_count + (node - graph->system_count);
}

static void add_whole_edges(wf_outline *outline, const wf_graph *graph) {
    for (size_t i = 0; i < graph->edges.count; i++) {
        const wf_edge edge = graph->edges.items[i];
        add_edge(outline, (weft_edge){node_index(outline, graph, edge.from),
                                      node_index(outline, graph, edge.to), false,
                                      explain_cause(&outline->heap, graph->causes.items[i])});
    }
    outline->junction_count += graph->nodes.count - graph->system_count;
}

static bool demands(const weft_query *query, wf_key key, wf_filter filter) {
    for (size_t i = 0; i < query->term_count; i++)
        if (query->terms[i].key == key && query->terms[i].filter == filter) return true;
    return false;
}

/* Whether both can touch `key` in the rows of one archetype, and one of them write it. */
static bool conflict_on_rows(const wf_system *a, const wf_system *b, wf_key key) {
    const wf_term *in_a = wf_terms_grant(a->actor.terms, key, WF_OWN_ROWS, false);
    const wf_term *in_b = in_a ? wf_terms_grant(b->actor.terms, key, WF_OWN_ROWS, false) : NULL;
    if (!in_b || (!in_a->writes && !in_b->writes)) return false;
    for (const wf_term *term = a->query->terms; term < a->query->terms + a->query->term_count;
         term++)
        if (term->filter != WF_ANY &&
            demands(b->query, term->key, term->filter == WF_REQUIRED ? WF_EXCLUDED : WF_REQUIRED))
            return false;
    return true;
}

/* Links a system to the nearest earlier ones that it conflicts with over one column. */
static void add_row_edges(wf_outline *outline, const wf_graph *graph, size_t later,
                          const wf_term *term) {
    wf_system *const *systems = graph->systems;
    const size_t base = index_of(systems[0]);
    const size_t first_edge = outline->edges.count;
    const char *reason = NULL;
    for (size_t earlier = later; earlier-- > 0;) {
        bool needed = conflict_on_rows(systems[earlier], systems[later], term->key);
        for (size_t i = first_edge; needed && i < outline->edges.count; i++)
            needed = !conflict_on_rows(systems[earlier],
                                       systems[outline->edges.items[i].from - base], term->key);
        if (!needed) continue;
        if (!reason) reason = wf_heap_text(&outline->heap, "rows of %s", wf_type_name(term->type));
        add_edge(outline, (weft_edge){base + earlier, base + later, true, reason});
    }
}

static void add_stage(wf_outline *outline, const wf_graph *graph, size_t stage) {
    wf_heap *heap = &outline->heap;
    for (size_t i = 0; i < graph->system_count; i++) {
        const wf_system *system = graph->systems[i];
        const char *reason = system->info.serial_reason;
        outline->systems[index_of(system)] =
            (weft_system_profile){.name = wf_heap_text(heap, "%s", system->info.name),
                                  .layer = wf_layer_name(system->layer),
                                  .serial_reason = reason ? wf_heap_text(heap, "%s", reason) : NULL,
                                  .has_rows = system->query,
                                  .exclusive = wf_system_is_exclusive(system),
                                  .stage = stage};
        for (size_t k = 0; k < system->actor.terms.count; k++)
            if (system->actor.terms.items[k].reach == WF_OWN_ROWS)
                add_row_edges(outline, graph, i, &system->actor.terms.items[k]);
    }
    add_whole_edges(outline, graph);
}

static const char *explain_sync(wf_heap *heap, const weft_schedule *schedule, size_t index) {
    if (index == 0) return "start of the run";
    const wf_system *earlier = schedule->stages.items[index - 1].graph.systems[0];
    const wf_stage *next = index < schedule->stages.count ? &schedule->stages.items[index] : NULL;
    if (wf_system_is_exclusive(earlier))
        return wf_heap_text(heap, "after the exclusive system %s", earlier->info.name);
    if (!next || next->graph.systems[0]->layer != earlier->layer)
        return wf_heap_text(heap, "end of the layer %s", wf_layer_name(earlier->layer));
    const char *later = next->graph.systems[0]->info.name;
    if (!next->awaited_deferrer) return wf_heap_text(heap, "before the exclusive system %s", later);
    return wf_heap_text(heap, "%s waits for the commands of %s", later,
                        next->awaited_deferrer->info.name);
}

static bool access_orders(wf_outline *outline, const wf_constraint *constraint) {
    wf_system *const pair[] = {constraint->earlier, constraint->later};
    wf_graph graph = {.systems = pair, .system_count = 2};
    if (!wf_graph_build(&graph, outline->heap.allocator, NULL, 0)) outline->heap.failed = true;
    const bool ordered = graph.edges.count;
    wf_graph_release(&graph, outline->heap.allocator);
    return ordered;
}

static void find_doubts(wf_outline *outline, const weft_schedule *schedule) {
    for (size_t i = 0; i < schedule->order.constraints.count; i++) {
        const wf_constraint *constraint = &schedule->order.constraints.items[i];
        const wf_stage *stage = wf_stage_of(schedule, constraint->later);
        const bool forces_sync = stage->awaited_deferrer == constraint->earlier &&
                                 stage->graph.systems[0] == constraint->later;
        if (forces_sync || (stage == wf_stage_of(schedule, constraint->earlier) &&
                            !access_orders(outline, constraint)))
            outline->doubts[outline->doubt_count++] =
                (wf_doubt){index_of(constraint->earlier), index_of(constraint->later),
                           constraint->is_after, forces_sync};
    }
}

bool wf_outline_draw(wf_outline *outline, const weft_schedule *schedule) {
    wf_outline_release(outline);
    wf_heap *heap = &outline->heap;
    outline->system_count = schedule->order.systems.count;
    outline->sync_count = schedule->stages.count + 1;
    outline->systems = WF_HEAP_ARRAY(heap, weft_system_profile, outline->system_count);
    outline->syncs = WF_HEAP_ARRAY(heap, weft_sync_profile, outline->sync_count);
    outline->doubts = WF_HEAP_ARRAY(heap, wf_doubt, schedule->order.constraints.count);
    if (outline->systems && outline->syncs && outline->doubts) {
        for (size_t i = 0; i < schedule->stages.count; i++)
            add_stage(outline, &schedule->stages.items[i].graph, i);
        for (size_t i = 0; i < outline->sync_count; i++)
            outline->syncs[i].reason = explain_sync(heap, schedule, i);
        find_doubts(outline, schedule);
    }
    outline->arrangement = schedule->arrangement;
    if (heap->failed) wf_outline_release(outline);
    return outline->arrangement;
}

void wf_outline_release(wf_outline *outline) {
    wf_heap_release(&outline->heap);
    WF_RELEASE(outline->heap.allocator, &outline->edges);
    *outline = (wf_outline){.heap = outline->heap};
}
