/* Times one thread's tasks for a recorder. It is inline, since every chunk of a frame passes here.
 */
#ifndef WF_PROFILE_STOPWATCH_H
#define WF_PROFILE_STOPWATCH_H

#include "core/base/clock.h"
#include "scheduler/tools/profile/recorder.h"

static inline weft_task wf_task_of_system(const wf_system *system, unsigned worker, size_t rows) {
    return (weft_task){.kind = WEFT_TASK_SYSTEM,
                       .name = system->info.name,
                       .index = wf_system_index(system),
                       .worker = worker,
                       .rows = rows};
}

/* Around a stretch of work. */
static inline void wf_stopwatch_start(wf_stopwatch *watch, const weft_task *task) {
    const weft_profile_desc *desc = &watch->recorder->desc;
    if (desc->begin) desc->begin(task, desc->context);
    /* Without callbacks, one task's end serves as the next one's start. */
    if (desc->begin || desc->end || !watch->now_ns) watch->now_ns = wf_now_ns();
}

static inline wf_task_record wf_stopwatch_stop(wf_stopwatch *watch, const weft_task *task) {
    const uint64_t start_ns = watch->now_ns;
    watch->now_ns = wf_now_ns();
    const wf_task_record record = {.start_ns = start_ns,
                                   .duration_ns = watch->now_ns - start_ns,
                                   .index = (uint32_t)task->index,
                                   .rows = (uint32_t)task->rows,
                                   .kind = (uint8_t)task->kind,
                                   .worker = (uint8_t)task->worker,
                                   .ran = true,
                                   .stolen = watch->stolen};
    watch->stolen = false;
    const weft_profile_desc *desc = &watch->recorder->desc;
    if (desc->end) desc->end(task, desc->context);
    return record;
}

/* Around a task that has its record already. Both arguments must last until the end. */
WF_ALWAYS_INLINE void wf_stopwatch_begin(wf_stopwatch *watch, const weft_task *task) {
    if (wf_task_has_system(task->kind))
        watch->recorder->forks->tracks[task->worker].open = (wf_open_task){watch, task, 0, 0};
    wf_stopwatch_start(watch, task);
}

WF_ALWAYS_INLINE void wf_stopwatch_end(wf_stopwatch *watch, const weft_task *task, size_t record) {
    const wf_recorder *recorder = watch->recorder;
    const wf_task_record last = wf_stopwatch_stop(watch, task);
    if (watch->records) watch->records[record] = last;
    if (!wf_task_has_system(task->kind)) return;
    wf_track *track = &recorder->forks->tracks[task->worker];
    if (track->open.last_junction && watch->records)
        wf_forks_note_call(recorder, track,
                           (size_t)(watch->records - recorder->records.items) + record);
    track->open.watch = NULL;
}

#endif
