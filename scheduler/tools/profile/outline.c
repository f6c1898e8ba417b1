#include "scheduler/tools/profile/outline.h"

#include "scheduler/run/schedule.h"

static const char *explain_cause(wf_heap *heap, wf_cause cause) {
    switch (cause.channel) {
    case WF_RESOURCE_CHANNEL:
        return wf_heap_text(heap, "the resource %s", wf_type_name(cause.type));
    case WF_OTHERS_AND_ROW_WRITERS:
    case WF_OTHERS_AND_ROW_READERS:
        return wf_heap_text(heap, "%s of other entities", wf_type_name(cause.type));
    case WF_EVENT_CHANNEL:
        return wf_heap_text(heap, "the events %s", wf_type_name(cause.type));
    case WF_CONTEXT_CHANNEL:
        return "the same context";
    case WF_MAIN_THREAD_CHANNEL:
        return "the main thread";
    case WF_ID_CHANNEL:
        return "the id provider";
    case WF_AFTER:
        return "after";
    case WF_BEFORE:
        break;
    }
    return "before";
}

static size_t node_index(const wf_outline *outline, const wf_graph *graph, uint32_t node) {
    if (node < graph->system_count) return wf_system_index(graph->systems[node]);
    return outline->system_count + outline->junction_count + (node - graph->system_count);
}

static void add_whole_edges(wf_outline *outline, const wf_graph *graph) {
    for (size_t i = 0; i < graph->edges.count; i++) {
        const wf_edge edge = graph->edges.items[i];
        const weft_edge whole = {node_index(outline, graph, edge.from),
                                 node_index(outline, graph, edge.to), false,
                                 explain_cause(&outline->heap, graph->causes.items[i])};
        if (!WF_PUSH(outline->heap.allocator, &outline->edges, whole)) outline->heap.failed = true;
    }
    outline->junction_count += graph->nodes.count - graph->system_count;
}

static const char *copy_text(wf_heap *heap, const char *text) {
    return text ? wf_heap_text(heap, "%s", text) : NULL;
}

static const weft_meta *copy_meta(wf_heap *heap, const weft_meta *meta) {
    weft_meta *copy = meta ? WF_HEAP_ARRAY(heap, weft_meta, 1) : NULL;
    if (!copy) return NULL;
    *copy = (weft_meta){.name = copy_text(heap, meta->name),
                        .color = meta->color,
                        .group = copy_text(heap, meta->group),
                        .description = copy_text(heap, meta->description)};
    for (size_t i = 0; i < WEFT_MAX_META_TAGS; i++)
        copy->tags[i] = copy_text(heap, meta->tags[i]);
    return copy;
}

static void add_stage(wf_outline *outline, const wf_graph *graph, size_t stage) {
    wf_heap *heap = &outline->heap;
    for (size_t i = 0; i < graph->system_count; i++) {
        const wf_system *system = graph->systems[i];
        outline->systems[wf_system_index(system)] =
            (weft_system_profile){.name = copy_text(heap, system->info.name),
                                  .layer = system->layer->name,
                                  .serial_reason = copy_text(heap, system->info.serial_reason),
                                  .has_rows = system->query || system->pairs,
                                  .exclusive = wf_system_is_exclusive(system),
                                  .stage = stage,
                                  .meta = copy_meta(heap, system->meta)};
    }
    add_whole_edges(outline, graph);
}

static const char *explain_sync(wf_heap *heap, const weft_schedule *schedule, size_t index) {
    if (index == 0) return "start of the run";
    const wf_system *earlier = schedule->stages.items[index - 1].graph.systems[0];
    const wf_stage *next = index < schedule->stages.count ? &schedule->stages.items[index] : NULL;
    if (wf_system_is_exclusive(earlier))
        return wf_heap_text(heap, "after the exclusive system %s", earlier->info.name);
    if (wf_system_has_step(earlier))
        return wf_heap_text(heap, "after each step of %s", earlier->info.name);
    if (!next || next->graph.systems[0]->layer != earlier->layer)
        return wf_heap_text(heap, "end of the layer %s", earlier->layer->name);
    const char *later = next->graph.systems[0]->info.name;
    if (wf_system_has_step(next->graph.systems[0]))
        return wf_heap_text(heap, "before the steps of %s", later);
    if (!next->awaited_deferrer) return wf_heap_text(heap, "before the exclusive system %s", later);
    return wf_heap_text(heap, "%s waits for the commands of %s", later,
                        next->awaited_deferrer->info.name);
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
        wf_outline_add_row_edges(outline, schedule);
        wf_outline_find_doubts(outline, schedule);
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
