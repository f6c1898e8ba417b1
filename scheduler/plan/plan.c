/* Keeps a plan fitted to the rows from frame to frame. planner.c builds plans. */
#include "scheduler/plan/plan.h"

#include "scheduler/plan/cost_model.h"
#include "scheduler/plan/prefetch.h"
#include "scheduler/system/pairs.h"
#include "scheduler/system/waves.h"

static uint64_t refresh_queries(const wf_graph *graph) {
    uint64_t versions = 0;
    for (size_t i = 0; i < graph->system_count; i++) {
        const wf_system *system = graph->systems[i];
        for (size_t k = 0; k < system->base.query_count; k++)
            wf_query_refresh(system->queries[k]);
        if (system->pairs) {
            wf_pair_system_refresh(system->pairs);
            versions += system->pairs->version;
        }
        WF_ASSERT(!system->waves || wf_waves_are_current(system));
        if (system->waves) versions += system->waves->version;
        if (!wf_blockwise_query(system)) continue;
        wf_query_refresh(system->query);
        versions += system->query->version;
    }
    return versions;
}

static bool extent_fits(const wf_extent *extent) {
    const wf_archetype *archetype = extent->archetype;
    if (archetype->segments[0].memory != extent->first_segment ||
        archetype->capacity != extent->capacity)
        return false;
    return archetype->count == extent->count ||
           (archetype->count <= extent->max_rows &&
            wf_block_rows(archetype, archetype->count) == extent->block_rows);
}

static void fit_step(wf_step *step, const wf_plan *plan) {
    if (wf_is_prologue_or_epilogue(step)) {
        step->chunk_count = 1;
        return;
    }
    wf_system *system = step->system;
    size_t rows = 0;
    size_t chunks = 1;
    if (wf_blockwise_query(system)) {
        const size_t end =
            wf_min(step->rows.first + step->max_rows, plan->extents.items[step->extent].count);
        rows = end > step->rows.first ? end - step->rows.first : 0;
        chunks = rows ? wf_chunk_count(rows, system->grain) : 0;
    } else if (system->waves) {
        rows = system->waves->chunks.items[system->chunk_count].rows;
    }
    WF_ASSERT(chunks <= WF_MAX_STEP_CHUNKS);
    step->rows.count = (uint32_t)rows;
    step->first_chunk = (uint32_t)system->chunk_count;
    step->rows_before = (uint32_t)system->row_count;
    step->chunk_count = chunks & WF_MAX_STEP_CHUNKS;
    step->plain = chunks == 1 && step->kind == WF_CHUNKS && !system->base.defers;
    system->chunk_count += chunks;
    system->row_count += rows;
}

void wf_plan_fit_steps(wf_plan *plan, const wf_graph *graph) {
    for (size_t i = 0; i < graph->system_count; i++)
        graph->systems[i]->chunk_count = graph->systems[i]->row_count = 0;
    for (size_t i = 0; i < plan->steps.count; i++)
        fit_step(&plan->steps.items[i], plan);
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

static bool refit(wf_plan *plan, const wf_graph *graph) {
    bool changed = graph->has_pairs || graph->has_waves; /* Their rows are in no extent. */
    for (size_t i = 0; i < plan->extents.count; i++) {
        wf_extent *extent = &plan->extents.items[i];
        plan->outgrown |= extent->archetype->count > extent->max_rows;
        if (!extent_fits(extent)) return false;
        changed |= extent->count != extent->archetype->count;
        extent->count = extent->archetype->count;
    }
    if (!changed) return true;
    wf_plan_fit_steps(plan, graph);
    for (size_t i = 0; plan->timed && i < graph->system_count; i++)
        if (wf_is_misplanned(graph->systems[i], plan)) return false;
    return true;
}

bool wf_plan_fits(wf_plan *plan, const wf_graph *graph, const weft_world *world) {
    const uint64_t version =
        graph->has_waves ? wf_waves_world_version(world) : world->catalog.version;
    if (plan->built && plan->world_version == version) return true;
    const uint64_t versions = refresh_queries(graph);
    plan->built = plan->built && plan->query_versions == versions && refit(plan, graph);
    plan->world_version = version;
    plan->query_versions = versions;
    return plan->built;
}

void wf_plan_release(wf_plan *plan, const weft_allocator *allocator) {
    WF_RELEASE(allocator, &plan->steps);
    WF_RELEASE(allocator, &plan->tasks);
    WF_RELEASE(allocator, &plan->followers);
    WF_RELEASE(allocator, &plan->extents);
    WF_RELEASE(allocator, &plan->columns);
    plan->built = false;
}

enum { MAX_PREFETCH_BYTES = 64 << 10, MAX_BYTES_FROM_MEMORY = 8 << 10 };

static void choose_extents(wf_plan *plan) {
    for (const wf_step *step = plan->steps.items; step < plan->steps.items + plan->steps.count;
         step++) {
        if (!step->system->query || step->kind != WF_CHUNKS) continue;
        wf_extent *extent = &plan->extents.items[step->extent];
        const size_t size = extent->archetype->segment_size;
        size_t used = extent->prefetch_size;
        for (size_t i = 0; i < step->rows.query->binding_count; i++)
            used += step->rows.count * step->rows.query->terms[i].type->descriptor.type.size;
        extent->prefetch_size = (uint32_t)(size <= MAX_PREFETCH_BYTES ? wf_min(used, size) : 0);
        extent->step_count++;
    }
    for (wf_extent *extent = plan->extents.items;
         extent < plan->extents.items + plan->extents.count; extent++)
        if (extent->prefetch_size < extent->archetype->segment_size) extent->prefetch_size = 0;
}

void wf_plan_choose_prefetch(wf_plan *plan, size_t cache_size) {
    plan->prefetch = WF_PREFETCH_NONE;
    if (!wf_plan_exceeds_core_cache(plan)) return;
    choose_extents(plan);
    size_t chosen = 0;
    size_t bytes = 0;
    for (size_t i = 0; i < plan->extents.count; i++) {
        chosen += plan->extents.items[i].prefetch_size != 0;
        bytes += plan->extents.items[i].prefetch_size;
    }
    if (!chosen) return;
    const bool stalls = bytes > cache_size && bytes / chosen > MAX_BYTES_FROM_MEMORY;
    plan->prefetch = stalls ? WF_PREFETCH_HEADS : WF_PREFETCH_EXTENTS;
}
