#include "scheduler/tools/profile/outline.h"

#include "scheduler/run/schedule.h"

static const char *explain_cause(wf_region *region, wf_cause cause) {
    switch (cause.channel) {
    case WF_RESOURCE_CHANNEL:
        return wf_region_printf(region, "the resource %s", wf_type_name(cause.type));
    case WF_OTHERS_AND_ROW_WRITERS:
    case WF_OTHERS_AND_ROW_READERS:
        return wf_region_printf(region, "%s of other entities", wf_type_name(cause.type));
    case WF_EVENT_CHANNEL:
        return wf_region_printf(region, "the events %s", wf_type_name(cause.type));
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
                                 explain_cause(&outline->region, graph->causes.items[i])};
        if (!WF_PUSH(outline->region.allocator, &outline->edges, whole))
            outline->region.failed = true;
    }
    outline->junction_count += graph->nodes.count - graph->system_count;
}

static const char *copy_text(wf_region *region, const char *text) {
    return text ? wf_region_printf(region, "%s", text) : NULL;
}

static const weft_meta *copy_meta(wf_region *region, const weft_meta *meta) {
    weft_meta *copy = meta ? WF_REGION_ARRAY(region, weft_meta, 1) : NULL;
    if (!copy) return NULL;
    *copy = (weft_meta){.name = copy_text(region, meta->name),
                        .color = meta->color,
                        .group = copy_text(region, meta->group),
                        .description = copy_text(region, meta->description)};
    for (size_t i = 0; i < WEFT_MAX_META_TAGS; i++)
        copy->tags[i] = copy_text(region, meta->tags[i]);
    return copy;
}

static void add_stage(wf_outline *outline, const wf_graph *graph, size_t stage) {
    wf_region *region = &outline->region;
    for (size_t i = 0; i < graph->system_count; i++) {
        const wf_system *system = graph->systems[i];
        outline->systems[wf_system_index(system)] =
            (weft_system_profile){.name = copy_text(region, system->info.name),
                                  .layer = system->layer->name,
                                  .serial_reason = copy_text(region, system->info.serial_reason),
                                  .has_rows = system->query || system->pairs,
                                  .exclusive = wf_system_is_exclusive(system),
                                  .stage = stage,
                                  .meta = copy_meta(region, system->meta)};
    }
    add_whole_edges(outline, graph);
}

static const char *explain_sync(wf_region *region, const weft_schedule *schedule, size_t index) {
    if (index == 0) return "start of the run";
    const wf_system *earlier = schedule->stages.items[index - 1].graph.systems[0];
    const wf_stage *next = index < schedule->stages.count ? &schedule->stages.items[index] : NULL;
    if (wf_system_is_exclusive(earlier))
        return wf_region_printf(region, "after the exclusive system %s", earlier->info.name);
    if (wf_system_has_step(earlier))
        return wf_region_printf(region, "after each step of %s", earlier->info.name);
    if (!next || next->graph.systems[0]->layer != earlier->layer)
        return wf_region_printf(region, "end of the layer %s", earlier->layer->name);
    const char *later = next->graph.systems[0]->info.name;
    if (wf_system_has_step(next->graph.systems[0]))
        return wf_region_printf(region, "before the steps of %s", later);
    if (!next->awaited_deferrer)
        return wf_region_printf(region, "before the exclusive system %s", later);
    return wf_region_printf(region, "%s waits for the commands of %s", later,
                            next->awaited_deferrer->info.name);
}

bool wf_outline_build(wf_outline *outline, const weft_schedule *schedule) {
    wf_outline_release(outline);
    wf_region *region = &outline->region;
    outline->system_count = schedule->order.systems.count;
    outline->sync_count = schedule->stages.count + 1;
    outline->systems = WF_REGION_ARRAY(region, weft_system_profile, outline->system_count);
    outline->syncs = WF_REGION_ARRAY(region, weft_sync_profile, outline->sync_count);
    outline->redundant =
        WF_REGION_ARRAY(region, wf_redundant_constraint, schedule->order.constraints.count);
    if (outline->systems && outline->syncs && outline->redundant) {
        for (size_t i = 0; i < schedule->stages.count; i++)
            add_stage(outline, &schedule->stages.items[i].graph, i);
        for (size_t i = 0; i < outline->sync_count; i++)
            outline->syncs[i].reason = explain_sync(region, schedule, i);
        wf_outline_add_row_edges(outline, schedule);
        wf_outline_find_redundant(outline, schedule);
    }
    outline->arrangement = schedule->arrangement;
    if (region->failed) wf_outline_release(outline);
    return outline->arrangement;
}

void wf_outline_release(wf_outline *outline) {
    wf_region_release(&outline->region);
    WF_RELEASE(outline->region.allocator, &outline->edges);
    *outline = (wf_outline){.region = outline->region};
}
