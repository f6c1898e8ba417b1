#include "scheduler/tools/profile/profiler.h"

#include "core/base/clock.h"
#include "core/base/hash.h"
#include "scheduler/pool/jobs.h"

#include <string.h>

enum {
    DEFAULT_FRAMES = 128,
    DEFAULT_MEMORY = 32 << 20,
    /* A period of 11, so that frames that are special every second, fourth or tenth time are
     * weighted fairly. */
    FRAMES_BETWEEN_SAMPLES = 10,
};

/* Timing hooks. */

static wf_hook_name *add_name(wf_hook_timer *timer, const char *text, uint64_t hash) {
    const weft_allocator *allocator = timer->region.allocator;
    const size_t index = timer->names.count;
    if (!WF_RESERVE(allocator, &timer->names, index + 1) ||
        !WF_RESERVE(allocator, &timer->totals, index + 1) ||
        !wf_hash_table_reserve(&timer->by_name, allocator))
        return NULL;
    const size_t size = strlen(text) + 1;
    wf_hook_name *name = wf_region_alloc(&timer->region, 1, sizeof *name + size);
    if (!name) return NULL;
    name->index = index;
    memcpy(name->text, text, size);
    WF_PUT(&timer->names, name);
    WF_PUT(&timer->totals, (wf_hook_totals){0});
    wf_hash_table_insert(&timer->by_name, hash, name);
    return name;
}

static wf_hook_name *find_name(wf_hook_timer *timer, const char *text) {
    const uint64_t hash = wf_mix_text(0, text);
    size_t probe = 0;
    wf_hook_name *name;
    while ((name = wf_hash_table_next(&timer->by_name, hash, &probe)))
        if (strcmp(name->text, text) == 0) return name;
    return add_name(timer, text, hash);
}

static void begin_call(void *context, const char *text) {
    (void)text;
    ((wf_hook_timer *)context)->start_ns = wf_now_ns();
}

static void end_call(void *context, const char *text) {
    wf_hook_timer *timer = context;
    const uint64_t spent_ns = wf_now_ns() - timer->start_ns;
    const wf_hook_name *name = find_name(timer, text);
    if (!name) {
        timer->missed = true;
        return;
    }
    timer->totals.items[name->index].spent_ns += spent_ns;
    timer->totals.items[name->index].calls++;
    timer->all->spent_ns += spent_ns;
    timer->all->calls++;
}

static wf_observer start_hook_timer(wf_hook_timer *timer) {
    for (size_t i = 0; i < timer->totals.count; i++)
        timer->totals.items[i] = (wf_hook_totals){0};
    timer->missed = timer->region.failed = false;
    return (wf_observer){begin_call, end_call, timer};
}

static void release_hook_timer(wf_hook_timer *timer) {
    const weft_allocator *allocator = timer->region.allocator;
    wf_hash_table_release(&timer->by_name, allocator);
    WF_RELEASE(allocator, &timer->names);
    WF_RELEASE(allocator, &timer->totals);
    wf_region_release(&timer->region);
}

/* The start and the end of a recorded frame. */

static wf_command_counts counts_of(const wf_system *system) {
    return (wf_command_counts){system->info.commands_queued, system->info.commands_dropped};
}

static bool replace_outline(wf_profiler *profiler, const weft_schedule *schedule) {
    wf_history_clear(&profiler->history);
    if (profiler->outline_in_use) {
        profiler->retired_outline = profiler->outline;
        profiler->outline = (wf_outline){.region.allocator = profiler->recorder.allocator};
        profiler->outline_in_use = false;
    }
    return wf_outline_build(&profiler->outline, schedule);
}

static void begin_frame(weft_schedule *schedule) {
    wf_profiler *profiler = schedule->profiler;
    wf_recorder *recorder = &profiler->recorder;
    wf_record_frame_begin(recorder);
    if (profiler->outline.arrangement != schedule->arrangement &&
        !replace_outline(profiler, schedule))
        recorder->dropping = true;
    const size_t count = schedule->order.systems.count;
    profiler->commands.count = 0;
    if (!WF_RESERVE(recorder->allocator, &profiler->commands, count)) recorder->dropping = true;
    for (size_t i = 0; i < count && !recorder->dropping; i++)
        WF_PUT(&profiler->commands, counts_of(schedule->order.systems.items[i]));
    schedule->world->observer = start_hook_timer(&profiler->hooks);
    wf_record_clock_begin(recorder);
}

/*
 * Measuring a frame costs about as much as recording it, and only the means over all frames need
 * that before a read. So a frame that took about as long as a recent, measured one counts in the
 * means as that one does. A read measures the frames that are kept, and corrects the means.
 */

static void measure(wf_frame_record *frame, wf_vertex_state *states) {
    wf_frame_record_convert(frame);
    wf_frame_record_measure(frame, states);
}

static void measure_or_estimate(wf_profiler *profiler, wf_frame_record *frame) {
    wf_frame_sample *sample = &profiler->sample;
    const double ratio = (double)frame->duration_ns / (double)(sample->duration_ns + 1);
    if (sample->uses_left && ratio > 0.8 && ratio < 1.25) {
        sample->uses_left--;
        frame->work_ns = (uint64_t)((double)sample->work_ns * ratio);
        frame->span_ns = (uint64_t)((double)sample->span_ns * ratio);
        return;
    }
    measure(frame, profiler->states.items);
    *sample = (wf_frame_sample){frame->duration_ns, frame->work_ns, frame->span_ns,
                                FRAMES_BETWEEN_SAMPLES};
}

static void measure_history(wf_profiler *profiler) {
    size_t max_vertices = 0;
    for (const wf_history_entry *entry = profiler->history.oldest; entry; entry = entry->newer)
        if (!entry->frame.measured) max_vertices = wf_max(max_vertices, entry->frame.vertex_count);
    wf_vertex_state *states = WF_REGION_ARRAY(&profiler->region, wf_vertex_state, max_vertices);
    for (wf_history_entry *entry = profiler->history.oldest; states && entry;
         entry = entry->newer) {
        wf_frame_record *frame = &entry->frame;
        if (frame->measured) continue;
        profiler->work_ns -= frame->work_ns;
        profiler->span_ns -= frame->span_ns;
        measure(frame, states);
        profiler->work_ns += frame->work_ns;
        profiler->span_ns += frame->span_ns;
    }
}

/* Adds the frame that has just been recorded to the history. False if it is too large for that, or
 * there is no memory. */
static bool keep_frame(wf_profiler *profiler, const weft_schedule *schedule) {
    const wf_recorder *recorder = &profiler->recorder;
    wf_frame_record frame = {.number = profiler->frames_run,
                             .start_ns = recorder->start_ns,
                             .duration_ns = recorder->end_ns - recorder->start_ns,
                             .start_ticks = recorder->start_ticks,
                             .end_ticks = recorder->end_ticks,
                             .records = recorder->records.items,
                             .commands = profiler->commands.items,
                             .hooks = profiler->hooks.totals.items,
                             .flushes = recorder->flushes.items,
                             .vertices = recorder->vertices.items,
                             .followers = recorder->followers.items,
                             .record_count = recorder->records.count,
                             .system_count = profiler->commands.count,
                             .hook_count = profiler->hooks.totals.count,
                             .flush_count = recorder->flushes.count,
                             .vertex_count = recorder->vertices.count,
                             .follower_count = recorder->followers.count};
    if (wf_history_entry_size(&frame) > profiler->history.size ||
        !WF_RESERVE(recorder->allocator, &profiler->states, frame.vertex_count))
        return false;
    for (size_t i = 0; i < frame.system_count; i++) {
        wf_command_counts *counts = &frame.commands[i];
        const wf_command_counts now = counts_of(schedule->order.systems.items[i]);
        *counts = (wf_command_counts){now.queued - counts->queued, now.dropped - counts->dropped};
    }
    measure_or_estimate(profiler, &frame);
    profiler->frames_recorded++;
    profiler->work_ns += frame.work_ns;
    profiler->span_ns += frame.span_ns;
    profiler->frames_dropped += wf_history_add(&profiler->history, &frame);
    return true;
}

static void end_frame(weft_schedule *schedule) {
    wf_profiler *profiler = schedule->profiler;
    schedule->world->observer = (wf_observer){0};
    if (!wf_record_frame_end(&profiler->recorder) || profiler->hooks.missed ||
        !keep_frame(profiler, schedule))
        profiler->frames_dropped++;
    profiler->frames_run++;
}

/* Starting, stopping and reading. */

static wf_profiler *create(const weft_allocator *allocator) {
    wf_profiler *profiler = wf_alloc_zeroed(allocator, sizeof *profiler);
    if (!profiler) return NULL;
    profiler->recorder.allocator = profiler->region.allocator = allocator;
    profiler->outline.region.allocator = profiler->hooks.region.allocator = allocator;
    profiler->hooks.all = &profiler->recorder.hook_totals;
    return profiler;
}

/* Frees what only a running frame needs. */
static void trim(wf_profiler *profiler) {
    wf_recorder_trim(&profiler->recorder);
    WF_RELEASE(profiler->recorder.allocator, &profiler->commands);
    WF_RELEASE(profiler->recorder.allocator, &profiler->states);
}

static void destroy(wf_profiler *profiler) {
    const weft_allocator *allocator = profiler->recorder.allocator;
    trim(profiler);
    wf_recorder_release(&profiler->recorder);
    wf_region_release(&profiler->region);
    wf_free(allocator, profiler->history.memory, profiler->history.size);
    release_hook_timer(&profiler->hooks);
    wf_outline_release(&profiler->outline);
    wf_outline_release(&profiler->retired_outline);
    wf_free(allocator, profiler, sizeof *profiler);
}

/* Replaces the schedule's profiler, if it has one. */
static void install(weft_schedule *schedule, wf_profiler *profiler) {
    static const wf_profiler_callbacks callbacks = {begin_frame, end_frame, destroy};
    if (schedule->profiler) destroy(schedule->profiler);
    schedule->profiler = profiler;
    schedule->profiler_callbacks = &callbacks;
}

weft_status weft_profile_start(weft_schedule *schedule, const weft_profile_desc *desc) {
    const weft_status status = wf_schedule_enter_idle(schedule, __func__);
    if (status != WEFT_OK) return status;
    const weft_allocator *allocator = &schedule->world->allocator;
    wf_profiler *profiler = create(allocator);
    if (!profiler) return WF_FAIL_MEMORY(schedule->world, __func__);
    wf_recorder *recorder = &profiler->recorder;
    if (desc) recorder->desc = *desc;
    wf_history *history = &profiler->history;
    history->max_frames = recorder->desc.frames ? recorder->desc.frames : DEFAULT_FRAMES;
    history->size = recorder->desc.size_limit ? recorder->desc.size_limit : DEFAULT_MEMORY;
    history->memory = wf_alloc(allocator, history->size, _Alignof(wf_history_entry));
    recorder->flush_totals = &schedule->world->round->totals;
    recorder->size_limit = history->size;
    if (!history->memory || !wf_recorder_start(recorder, schedule->threads)) {
        destroy(profiler);
        return WF_FAIL_MEMORY(schedule->world, __func__);
    }
    profiler->origin_ns = wf_now_ns();
    install(schedule, profiler);
    schedule->recorder = recorder;
    return WEFT_OK;
}

weft_status weft_profile_stop(weft_schedule *schedule) {
    const weft_status status = wf_schedule_enter_idle(schedule, __func__);
    if (status != WEFT_OK || !schedule->recorder) return status;
    trim(schedule->profiler);
    schedule->recorder = NULL;
    return WEFT_OK;
}

/* False when a run reports to its error handler that the systems could not be arranged. */
static bool stages_are_complete(const weft_schedule *schedule) {
    size_t staged = 0;
    for (size_t i = 0; i < schedule->stages.count; i++)
        staged += schedule->stages.items[i].graph.system_count;
    return staged && staged == schedule->order.systems.count;
}

/* With no recorded frames, the outline shows the systems as they are now. */
static weft_status update_outline(weft_schedule *schedule, const char *function) {
    wf_profiler *profiler = schedule->profiler;
    if (profiler->history.count) return WEFT_OK;
    /* A run keeps the arrangement that it began with. */
    if (!schedule->arranged && !(schedule->running && stages_are_complete(schedule))) {
        weft_status status = wf_schedule_enter_idle(schedule, function);
        if (status == WEFT_OK) status = wf_stages_arrange(schedule);
        if (status != WEFT_OK) return status;
    }
    if (!wf_stages_update_graphs(schedule)) return WF_FAIL_MEMORY(schedule->world, function);
    if (profiler->outline.arrangement == schedule->arrangement) return WEFT_OK;
    return wf_outline_build(&profiler->outline, schedule)
               ? WEFT_OK
               : WF_FAIL_MEMORY(schedule->world, function);
}

weft_status wf_profile_read(weft_schedule *schedule, const char *function,
                            const weft_profile **result) {
    *result = NULL;
    weft_status status = wf_schedule_enter(schedule, function);
    if (status != WEFT_OK) return status;
    if (!schedule->profiler) install(schedule, create(&schedule->world->allocator));
    wf_profiler *profiler = schedule->profiler;
    if (!profiler) return WF_FAIL_MEMORY(schedule->world, function);
    status = update_outline(schedule, function);
    if (status != WEFT_OK) return status;

    weft_profile *profile = &profiler->profile;
    wf_region *region = &profiler->region;
    wf_region_release(region);
    wf_outline_release(&profiler->retired_outline);
    profiler->outline_in_use = true;
    const unsigned workers = wf_pool_is_hosted(schedule->pool)
                                 ? wf_threads_with_helpers(schedule->threads)
                                 : schedule->threads;
    measure_history(profiler);
    wf_analyse(profile, region, profiler, (unsigned)wf_min(workers, WEFT_MAX_THREADS));
    wf_list_archetypes(profile, region, schedule->world);
    wf_advise(profile, region, &profiler->outline, wf_sum_flushes(region, profiler));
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
