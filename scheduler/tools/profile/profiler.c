#include "scheduler/tools/profile/profiler.h"

#include "core/base/clock.h"
#include "scheduler/pool/jobs.h"
#include "scheduler/run/schedule.h"
#include "scheduler/tools/profile/analysis.h"

enum { DEFAULT_FRAMES = 128, DEFAULT_MEMORY = 32 << 20 };

static wf_profiler *create(const weft_allocator *allocator) {
    wf_profiler *profiler = wf_alloc_zeroed(allocator, sizeof *profiler);
    if (!profiler) return NULL;
    profiler->recorder.allocator = allocator;
    profiler->region.allocator = profiler->recorder.outline.region.allocator = allocator;
    profiler->recorder.hooks.region.allocator = allocator;
    return profiler;
}

void wf_profiler_destroy(wf_profiler *profiler) {
    if (!profiler) return;
    wf_region_release(&profiler->region);
    wf_recorder_release(&profiler->recorder);
    wf_free(profiler->recorder.allocator, profiler, sizeof *profiler);
}

weft_status weft_profile_start(weft_schedule *schedule, const weft_profile_desc *desc) {
    const weft_status status = wf_schedule_enter_idle(schedule, __func__);
    if (status != WEFT_OK) return status;
    const weft_allocator *allocator = &schedule->world->allocator;
    wf_profiler *profiler = create(allocator);
    if (!profiler) return WF_FAIL_MEMORY(schedule->world, __func__);
    wf_recorder *recorder = &profiler->recorder;
    if (desc) recorder->desc = *desc;
    wf_history *history = &recorder->history;
    history->max_frames = recorder->desc.frames ? recorder->desc.frames : DEFAULT_FRAMES;
    history->size = recorder->desc.size_limit ? recorder->desc.size_limit : DEFAULT_MEMORY;
    history->memory = wf_alloc(allocator, history->size, _Alignof(wf_history_entry));
    recorder->forks = wf_forks_create(allocator, schedule->threads);
    if (!history->memory || !recorder->forks) {
        wf_profiler_destroy(profiler);
        return WF_FAIL_MEMORY(schedule->world, __func__);
    }
    recorder->origin_ns = wf_now_ns();
    wf_profiler_destroy(schedule->profiler);
    schedule->profiler = profiler;
    schedule->recorder = recorder;
    return WEFT_OK;
}

weft_status weft_profile_stop(weft_schedule *schedule) {
    const weft_status status = wf_schedule_enter_idle(schedule, __func__);
    if (status != WEFT_OK || !schedule->recorder) return status;
    wf_recorder_trim(schedule->recorder);
    schedule->recorder = NULL;
    return WEFT_OK;
}

/* Not so when a run tells its error handler that the systems could not be arranged. */
static bool stages_are_whole(const weft_schedule *schedule) {
    size_t staged = 0;
    for (size_t i = 0; i < schedule->stages.count; i++)
        staged += schedule->stages.items[i].graph.system_count;
    return staged && staged == schedule->order.systems.count;
}

/* With no frames to explain, the outline is that of the systems as they are now. */
static weft_status update_outline(weft_schedule *schedule, const char *function) {
    wf_recorder *recorder = &schedule->profiler->recorder;
    if (recorder->history.count) return WEFT_OK;
    /* A run keeps the arrangement that it began with. */
    if (!schedule->arranged && !(schedule->running && stages_are_whole(schedule))) {
        weft_status status = wf_schedule_enter_idle(schedule, function);
        if (status == WEFT_OK) status = wf_stages_arrange(schedule);
        if (status != WEFT_OK) return status;
    }
    if (!wf_stages_update_graphs(schedule)) return WF_FAIL_MEMORY(schedule->world, function);
    if (recorder->outline.arrangement == schedule->arrangement) return WEFT_OK;
    return wf_outline_build(&recorder->outline, schedule)
               ? WEFT_OK
               : WF_FAIL_MEMORY(schedule->world, function);
}

weft_status wf_profile_read(weft_schedule *schedule, const char *function,
                            const weft_profile **result) {
    *result = NULL;
    weft_status status = wf_schedule_enter(schedule, function);
    if (status != WEFT_OK) return status;
    if (!schedule->profiler) schedule->profiler = create(&schedule->world->allocator);
    wf_profiler *profiler = schedule->profiler;
    if (!profiler) return WF_FAIL_MEMORY(schedule->world, function);
    status = update_outline(schedule, function);
    if (status != WEFT_OK) return status;

    weft_profile *profile = &profiler->profile;
    wf_region *region = &profiler->region;
    wf_region_release(region);
    wf_outline_release(&profiler->recorder.retired_outline);
    profiler->recorder.outline_in_use = true;
    const unsigned workers = wf_pool_is_hosted(schedule->pool)
                                 ? wf_threads_with_helpers(schedule->threads)
                                 : schedule->threads;
    wf_analyse(profile, region, &profiler->recorder, (unsigned)wf_min(workers, WEFT_MAX_THREADS));
    wf_list_archetypes(profile, region, schedule->world);
    wf_advise(profile, region, &profiler->recorder.outline);
    if (region->failed) return WF_FAIL_MEMORY(schedule->world, function);
    profile->name = schedule->name;
    *result = profile;
    return WEFT_OK;
}

const weft_profile *weft_profile_read(weft_schedule *schedule) {
    const weft_profile *profile;
    wf_profile_read(schedule, __func__, &profile);
    return profile;
}
