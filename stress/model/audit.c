#include "audit.h"

#include "heap.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Under the clock's nanosecond, and over the rounding of any sum here. */
static const double ROUNDING_MS = 2e-7;

struct audit {
    const weft_profile *profile;
    bool stepped;
    const char *broken;
};

static void claim(struct audit *audit, bool holds, const char *text) {
    if (!holds && !audit->broken) audit->broken = text;
}

bool audit_same_ms(double left, double right) {
    return fabs(left - right) <= ROUNDING_MS;
}

static bool at_most(double left, double right) {
    return left <= right + ROUNDING_MS;
}

static double end_of(const weft_task *task) {
    return task->start_ms + task->duration_ms;
}

static bool is_well_formed(const weft_profile *profile, const weft_task *task) {
    if (task->worker >= profile->worker_count) return false;
    if (task->kind != WEFT_TASK_SYSTEM)
        return task->index < profile->sync_count && task->rows == 0 &&
               (task->worker == 0 || task->kind == WEFT_TASK_FLUSH_JOB) &&
               strcmp(task->name, task->kind == WEFT_TASK_PLAN ? "plan" : "flush") == 0;
    if (task->index >= profile->system_count) return false;
    const weft_system_profile *system = &profile->systems[task->index];
    return strcmp(task->name, system->name) == 0 && system->has_rows == (task->rows > 0) &&
           (task->worker == 0 || !system->exclusive);
}

/* Counts the flushes, plans and stages of a frame, none of which overlap. */
static size_t phase_of(const weft_profile *profile, const weft_task *task) {
    if (task->kind == WEFT_TASK_SYSTEM) return 3 * profile->systems[task->index].stage + 2;
    return 3 * task->index + (task->kind == WEFT_TASK_PLAN);
}

static void audit_sequence(struct audit *audit, const weft_frame_profile *frame) {
    const weft_profile *profile = audit->profile;
    double phase_start_ms = frame->start_ms;
    double latest_ms = frame->start_ms;
    for (size_t i = 0; i < frame->task_count; i++) {
        const weft_task *task = &frame->tasks[i];
        const weft_task *previous = i ? task - 1 : task;
        claim(audit, audit->stepped || phase_of(profile, previous) <= phase_of(profile, task),
              "tasks are in the order of their stages");
        const bool begins_tick = audit->stepped && previous->index > task->index;
        if (phase_of(profile, previous) != phase_of(profile, task) ||
            previous->kind != task->kind || begins_tick)
            phase_start_ms = latest_ms;
        else
            claim(audit, previous->index <= task->index, "tasks are in the order of their systems");
        claim(audit, at_most(phase_start_ms, task->start_ms), "no task crosses a sync point");
        if (previous != task && task->kind == WEFT_TASK_SYSTEM && previous->kind == task->kind &&
            previous->index == task->index && profile->systems[task->index].serial_reason)
            claim(audit, at_most(end_of(previous), task->start_ms), "serial calls come in turn");
        latest_ms = fmax(latest_ms, end_of(task));
    }
    claim(audit, at_most(latest_ms, frame->start_ms + frame->duration_ms),
          "tasks end within their frame");
}

static int compare_times(const void *left, const void *right) {
    const weft_task *a = left;
    const weft_task *b = right;
    if (a->start_ms != b->start_ms) return a->start_ms < b->start_ms ? -1 : 1;
    return (a->duration_ms > b->duration_ms) - (a->duration_ms < b->duration_ms);
}

static void audit_timeline(struct audit *audit, const weft_frame_profile *frame) {
    weft_task *tasks = heap_zeroed(frame->task_count * sizeof *tasks);
    memcpy(tasks, frame->tasks, frame->task_count * sizeof *tasks);
    qsort(tasks, frame->task_count, sizeof *tasks, compare_times);
    double free_at_ms[WEFT_MAX_THREADS] = {0};
    double work_ms = 0;
    double span_ms = 0;
    for (const weft_task *task = tasks; task < tasks + frame->task_count; task++) {
        claim(audit, at_most(free_at_ms[task->worker], task->start_ms),
              "a worker does one task at a time");
        free_at_ms[task->worker] = end_of(task);
        work_ms += task->duration_ms;
        if (task->critical) span_ms += task->duration_ms;
        claim(audit, at_most(task->duration_ms, frame->span_ms), "no task outlasts the span");
    }
    free(tasks);
    claim(audit, audit_same_ms(work_ms, frame->work_ms), "work is the sum of the tasks");
    claim(audit, audit_same_ms(span_ms, frame->span_ms), "span is the sum of the critical tasks");
    /* This fails if the recorded graph has an order that the run did not keep. */
    claim(audit, at_most(frame->span_ms, frame->duration_ms), "no frame is shorter than its span");
}

static void audit_frames(struct audit *audit) {
    const weft_profile *profile = audit->profile;
    claim(audit, profile->frame_count + profile->frames_dropped <= profile->frames_run,
          "no more frames are kept and dropped than ran");
    claim(audit, at_most(profile->span_ms, profile->work_ms), "span is at most work");
    for (size_t i = 0; i < profile->frame_count; i++) {
        const weft_frame_profile *frame = &profile->frames[i];
        claim(audit, frame->number < profile->frames_run, "frames are numbered from 0");
        claim(audit,
              i == 0 || (frame[-1].number < frame->number &&
                         at_most(frame[-1].start_ms + frame[-1].duration_ms, frame->start_ms)),
              "the oldest frame is first");
        for (size_t k = 0; k < frame->task_count; k++)
            claim(audit, is_well_formed(profile, &frame->tasks[k]), "tasks name what exists");
        if (audit->broken) return;
        audit_sequence(audit, frame);
        audit_timeline(audit, frame);
    }
}

static void audit_times(struct audit *audit, weft_times time) {
    claim(audit,
          time.p50_ms >= 0 && time.p50_ms <= time.p99_ms && time.p99_ms <= time.max_ms &&
              at_most(time.mean_ms, time.max_ms),
          "percentiles rise to the maximum");
}

static void audit_totals(struct audit *audit) {
    const weft_profile *profile = audit->profile;
    double unclaimed_ms = 0;
    for (size_t i = 0; i < profile->frame_count; i++)
        unclaimed_ms += profile->frames[i].work_ms / (double)profile->frame_count;
    for (size_t i = 0; i < profile->worker_count; i++) {
        const weft_worker_profile *worker = &profile->workers[i];
        unclaimed_ms -= worker->busy_ms;
        claim(audit,
              at_most(0, worker->idle_ms) &&
                  audit_same_ms(worker->busy_ms + worker->idle_ms, profile->frame_time.mean_ms),
              "a worker is busy or idle for the whole frame");
    }
    claim(audit, audit_same_ms(unclaimed_ms, 0), "the workers' busy times add up to the work");

    double share = 0;
    audit_times(audit, profile->frame_time);
    for (size_t i = 0; i < profile->system_count; i++) {
        audit_times(audit, profile->systems[i].time);
        share += profile->systems[i].critical_share;
    }
    for (size_t i = 0; i < profile->sync_count; i++) {
        audit_times(audit, profile->syncs[i].time);
        share += profile->syncs[i].critical_share;
    }
    claim(audit, at_most(share, 1), "shares of the critical path add up to at most 1");
}

static void audit_graph(struct audit *audit) {
    const weft_profile *profile = audit->profile;
    const size_t count = profile->system_count;
    claim(audit, profile->sync_count == (count ? profile->systems[count - 1].stage + 2 : 1),
          "there is one more sync point than stages");
    for (size_t i = 0; i < profile->edge_count; i++) {
        const weft_edge *edge = &profile->edges[i];
        const size_t nodes = count + profile->junction_count;
        claim(audit, edge->from < nodes && edge->to < nodes && edge->reason[0],
              "edges join nodes, for a reason");
        if (edge->from < count && edge->to < count)
            claim(audit,
                  edge->from < edge->to &&
                      profile->systems[edge->from].stage == profile->systems[edge->to].stage,
                  "edges lead forward within a stage");
    }
}

static void audit_conclusions(struct audit *audit) {
    const weft_profile *profile = audit->profile;
    claim(audit, (profile->prediction_count > 0) == (profile->frame_count > 0),
          "there are predictions if a frame is kept");
    for (size_t i = 0; i < profile->prediction_count; i++) {
        const weft_prediction *prediction = &profile->predictions[i];
        claim(audit, at_most(1, prediction->speedup) && prediction->speedup <= prediction->cores,
              "a speed-up is between 1 and the number of cores");
    }
    for (size_t i = 0; i < profile->advice_count; i++) {
        const weft_advice *advice = &profile->advice[i];
        claim(audit,
              advice->system < profile->system_count &&
                  strstr(advice->text, profile->systems[advice->system].name),
              "advice names the system to change");
    }
    for (size_t i = 0; i < profile->archetype_count; i++) {
        const weft_archetype_profile *archetype = &profile->archetypes[i];
        claim(audit,
              archetype->used_bytes <= archetype->reserved_bytes &&
                  (i == 0 || archetype[-1].reserved_bytes >= archetype->reserved_bytes),
              "archetypes have room for their rows, and the largest is first");
    }
}

static const char *audit_all(struct audit audit) {
    audit_graph(&audit);
    audit_frames(&audit);
    audit_totals(&audit);
    audit_conclusions(&audit);
    return audit.broken;
}

const char *audit_profile(const weft_profile *profile) {
    return audit_all((struct audit){.profile = profile});
}

const char *audit_stepped_profile(const weft_profile *profile) {
    return audit_all((struct audit){.profile = profile, .stepped = true});
}
