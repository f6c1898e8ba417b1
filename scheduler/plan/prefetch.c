#include "scheduler/plan/prefetch.h"

enum { MAX_PREFETCH_BYTES = 64 << 10, MAX_BYTES_FROM_MEMORY = 8 << 10 };

static void choose_extents(wf_plan *plan) {
    for (const wf_step *step = plan->steps.items; step < plan->steps.items + plan->steps.count;
         step++) {
        if (!step->system->query || step->kind != WF_CHUNKS) continue;
        wf_extent *extent = &plan->extents.items[step->extent];
        const size_t size = extent->archetype->segment_size;
        size_t used = extent->prefetch_size;
        for (size_t i = 0; i < step->rows.query->binding_count; i++)
            used += step->rows.count * step->rows.query->terms[i].type->own.type.size;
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
