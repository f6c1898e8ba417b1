/* Keeps a plan fitted to the rows from frame to frame. planner.c builds plans. */
#include "scheduler/plan/plan.h"

#include "scheduler/plan/cost_model.h"
#include "scheduler/plan/prefetch.h"
#include "scheduler/system/pairs.h"
#include "scheduler/system/waves.h"

static void refresh_queries(const wf_graph *graph) {
    for (size_t i = 0; i < graph->system_count; i++) {
        const wf_system *system = graph->systems[i];
        WF_ASSERT(!system->waves || wf_waves_are_current(system));
        for (size_t k = 0; k < system->base.query_count; k++)
            wf_query_refresh(system->queries[k]);
        if (system->pairs) wf_pair_system_refresh(system->pairs);
    }
}

uint64_t wf_plan_versions(const wf_coverage *coverage, const wf_graph *graph) {
    uint64_t versions = coverage->version;
    for (size_t i = 0; (graph->has_pairs || graph->has_waves) && i < graph->system_count; i++) {
        const wf_system *system = graph->systems[i];
        if (system->pairs) versions += system->pairs->version;
        if (system->waves) versions += system->waves->version;
    }
    return versions;
}

void wf_plan_number(wf_plan *plan, const wf_coverage *coverage, const wf_graph *graph) {
    for (size_t i = 0; i < graph->system_count; i++) {
        wf_system *system = graph->systems[i];
        system->row_count = system->waves ? system->waves->row_count : 0;
        system->chunk_count = system->pairs   ? system->pairs->tile_count
                              : system->waves ? system->waves->chunks.count
                                              : !system->query;
    }
    wf_coverage_number(coverage);
    plan->lane_count = plan->chunk_count = 0;
    for (size_t i = 0; i < graph->system_count; i++) {
        wf_system *system = graph->systems[i];
        system->cost.units =
            system->pairs ? system->pairs->units : wf_units(system->row_count, system->chunk_count);
        system->first_lane = plan->lane_count;
        system->first_chunk = plan->chunk_count + system->has_prologue;
        plan->chunk_count = system->first_chunk + system->chunk_count + system->has_epilogue;
        if (system->base.defers) plan->lane_count += system->chunk_count;
    }
}

bool wf_plan_fits(wf_plan *plan, wf_coverage *coverage, const wf_graph *graph, weft_world *world) {
    const uint64_t version =
        graph->has_waves ? wf_waves_world_version(world) : world->catalog.version;
    if (plan->built && plan->world_version == version) return true;
    refresh_queries(graph);
    if (!plan->built) coverage->bundled = false;
    if (!wf_coverage_refit(coverage, graph, world) ||
        plan->versions != wf_plan_versions(coverage, graph))
        return false;
    wf_plan_number(plan, coverage, graph);
    coverage->bundled = !wf_has_misplanned(graph, plan);
    if (coverage->bundled) plan->world_version = version;
    return coverage->bundled;
}

/* The rows of a step of an ungrouped plan, as they are now. */
static wf_amount amount_of_step(const wf_step *step, const wf_extent *extent, size_t grain) {
    return wf_amount_up_to(wf_min(step->end_row, extent->count), extent->block_rows, grain) -
           wf_amount_up_to(wf_min(step->first_row, extent->count), extent->block_rows, grain);
}

/* A system's steps are in the order of its rows. */
static bool number_steps(const wf_plan *ungrouped, const wf_coverage *coverage) {
    for (size_t i = 0; i < ungrouped->steps.count; i++) {
        const wf_step *step = &ungrouped->steps.items[i];
        wf_chunk_range *chunks = &ungrouped->chunks.items[step->task];
        if (!wf_step_has_visits(step)) {
            *chunks = (wf_chunk_range){(uint32_t)wf_step_chunk_index(step), 1};
            continue;
        }
        const wf_extent *extent = &coverage->extents.items[step->first_extent];
        if (step->block_rows != extent->block_rows) return false;
        const wf_visit *visit = &coverage->visits.items[extent->first_visit + step->first_visit];
        wf_system *system = coverage->shares.items[visit->share].system;
        const wf_amount amount = amount_of_step(step, extent, system->grain);
        *chunks = (wf_chunk_range){(uint32_t)system->first_chunk + wf_chunks_in(system->numbered),
                                   wf_chunks_in(amount)};
        system->numbered += amount;
    }
    return true;
}

bool wf_ungrouped_fits(wf_plan *ungrouped, const wf_plan *plan, const wf_coverage *coverage,
                       const wf_graph *graph) {
    if (!ungrouped->built || ungrouped->versions != plan->versions) return false;
    if (ungrouped->chunks.count && ungrouped->world_version == plan->world_version) return true;
    ungrouped->chunks.count = 0;
    memset(ungrouped->chunks.items, 0, ungrouped->tasks.count * sizeof(wf_chunk_range));
    for (size_t i = 0; i < graph->system_count; i++)
        graph->systems[i]->numbered = 0;
    bool fits = number_steps(ungrouped, coverage);
    for (size_t i = 0; fits && i < graph->system_count; i++) {
        const wf_system *system = graph->systems[i];
        fits = !wf_blockwise_query(system) || wf_rows_in(system->numbered) == system->row_count;
    }
    ungrouped->outgrown |= !fits;
    if (!fits) return false;
    ungrouped->chunks.count = ungrouped->tasks.count;
    ungrouped->chunk_count = plan->chunk_count;
    ungrouped->world_version = plan->world_version;
    return true;
}

void wf_plan_release(wf_plan *plan, const weft_allocator *allocator) {
    WF_RELEASE(allocator, &plan->steps);
    WF_RELEASE(allocator, &plan->tasks);
    WF_RELEASE(allocator, &plan->followers);
    WF_RELEASE(allocator, &plan->chunks);
    plan->built = false;
}

void wf_plan_choose_prefetch(wf_plan *plan, const wf_coverage *coverage, size_t cache_size) {
    const size_t max_bytes_from_memory = 8 << 10;
    plan->prefetch = WF_PREFETCH_NONE;
    if (!wf_plan_exceeds_core_cache(plan)) return;
    size_t chosen = 0;
    size_t bytes = 0;
    for (size_t i = 0; i < coverage->extents.count; i++) {
        chosen += coverage->extents.items[i].prefetch_size != 0;
        bytes += coverage->extents.items[i].prefetch_size;
    }
    if (!chosen) return;
    const bool stalls = bytes > cache_size && bytes / chosen > max_bytes_from_memory;
    plan->prefetch = stalls ? WF_PREFETCH_HEADS : WF_PREFETCH_EXTENTS;
}
