#include "stress/model/audit.h"

#include "stress/model/heap.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A tolerance below the clock's nanosecond, and above the rounding error of any sum here. */
static const double ROUNDING_MS = 2e-7;

struct audit {
    const weft_profile *profile;
    bool stepped;
    const char *broken;
};

static void expect(struct audit *audit, bool condition, const char *text) {
    if (!condition && !audit->broken) audit->broken = text;
}

bool audit_same_ms(double left, double right) {
    return fabs(left - right) <= ROUNDING_MS;
}

static bool at_max(double left, double right) {
    return left <= right + ROUNDING_MS;
}

static double end_of(const weft_task *task) {
    return task->start_ms + task->duration_ms;
}

static bool is_of_system(const weft_task *task) {
    return task->kind == WEFT_TASK_SYSTEM || task->kind == WEFT_TASK_OPENING ||
           task->kind == WEFT_TASK_CLOSING || task->kind == WEFT_TASK_RANGE;
}

static const char *name_of_sync_task(weft_task_kind kind) {
    if (kind == WEFT_TASK_UPKEEP) return "upkeep";
    return kind == WEFT_TASK_PLAN ? "plan" : "flush";
}

/* `unordered` is for the tasks at the end of the list, which are in no order. */
static bool is_well_formed(const weft_profile *profile, const weft_task *task, bool unordered) {
    if (task->worker >= profile->worker_count) return false;
    if (!is_of_system(task))
        return task->index < profile->sync_count && task->rows == 0 &&
               (task->worker == 0 || task->kind == WEFT_TASK_FLUSH_JOB) &&
               strcmp(task->name, name_of_sync_task(task->kind)) == 0;
    if (task->index >= profile->system_count) return false;
    const weft_system_profile *system = &profile->systems[task->index];
    if (strcmp(task->name, system->name) != 0) return false;
    if (task->kind == WEFT_TASK_RANGE) return true;
    if (system->exclusive && task->worker != 0) return false;
    if (task->kind != WEFT_TASK_SYSTEM || !system->has_rows) return task->rows == 0;
    return task->rows > 0 || unordered;
}

/* An opening can start parallel loops too. */
static bool may_be_unordered(const weft_task *task) {
    return is_of_system(task) && task->kind != WEFT_TASK_CLOSING;
}

/*
 * Returns how many tasks are certainly in serial order. In a frame with ranges, a whole call looks
 * the same as the part of one between two loops.
 */
static size_t count_ordered(const weft_frame_profile *frame) {
    size_t count = frame->task_count;
    bool has_ranges = false;
    for (; count > 0 && may_be_unordered(&frame->tasks[count - 1]); count--)
        has_ranges |= frame->tasks[count - 1].kind == WEFT_TASK_RANGE;
    return has_ranges ? count : frame->task_count;
}

enum { PHASE_FLUSH, PHASE_BEFORE, PHASE_STAGE, PHASE_AFTER, PHASES };

/* Numbers a frame's flushes, stages and the work around each stage. Phases never overlap. */
static size_t phase_of(const weft_profile *profile, const weft_task *task, size_t previous) {
    if (is_of_system(task)) return PHASES * profile->systems[task->index].stage + PHASE_STAGE;
    const size_t first = PHASES * task->index;
    if (task->kind == WEFT_TASK_UPKEEP &&
        (previous == first + PHASE_STAGE || previous == first + PHASE_AFTER))
        return first + PHASE_AFTER;
    return first + (task->kind == WEFT_TASK_UPKEEP || task->kind == WEFT_TASK_PLAN);
}

/* Checks `task` against the task before it, which is of the same system. */
static void audit_system_tasks(struct audit *audit, const weft_task *task, double system_end_ms) {
    const weft_task *previous = task - 1;
    expect(audit, previous->kind != WEFT_TASK_CLOSING, "a closing is its system's last task");
    expect(audit, task->kind != WEFT_TASK_OPENING, "an opening is its system's first task");
    if (task->kind == WEFT_TASK_CLOSING)
        expect(audit, at_max(system_end_ms, task->start_ms), "a closing follows every call");
    if (audit->profile->systems[task->index].serial_reason)
        expect(audit, at_max(end_of(previous), task->start_ms), "serial calls do not overlap");
}

static void audit_sequence(struct audit *audit, const weft_frame_profile *frame, size_t count) {
    size_t phase = 0;
    double floor_ms = frame->start_ms;
    double latest_ms = frame->start_ms;
    double opened_ms = 0;
    double system_end_ms = 0;
    for (size_t i = 0; i < count; i++) {
        const weft_task *task = &frame->tasks[i];
        const weft_task *previous = i ? task - 1 : task;
        const size_t earlier = phase;
        phase = phase_of(audit->profile, task, earlier);
        expect(audit, task->kind != WEFT_TASK_RANGE, "ranges come last");
        expect(audit, audit->stepped || earlier <= phase, "tasks are in the order of their stages");
        const bool begins_tick = audit->stepped && previous->index > task->index;
        const bool begins = i == 0 || earlier != phase || begins_tick ||
                            (!is_of_system(task) && previous->kind != task->kind);
        if (begins) floor_ms = latest_ms;
        expect(audit, begins || previous->index <= task->index,
               "tasks are in the order of their systems");
        expect(audit, at_max(floor_ms, task->start_ms), "no task crosses a sync point");
        if (!begins && is_of_system(task) && previous->index == task->index) {
            audit_system_tasks(audit, task, system_end_ms);
        } else {
            opened_ms = system_end_ms = 0;
        }
        expect(audit, at_max(opened_ms, task->start_ms), "no call comes before its opening");
        if (task->kind == WEFT_TASK_OPENING) opened_ms = end_of(task);
        system_end_ms = fmax(system_end_ms, end_of(task));
        latest_ms = fmax(latest_ms, end_of(task));
    }
}

static void audit_ranges(struct audit *audit, const weft_frame_profile *frame) {
    struct calls {
        bool any;
        double first_end_ms, last_start_ms;
    } *systems = heap_zeroed(audit->profile->system_count * sizeof *systems);
    const weft_task *end = frame->tasks + frame->task_count;
    for (const weft_task *task = frame->tasks; task < end; task++) {
        expect(audit,
               at_max(frame->start_ms, task->start_ms) &&
                   at_max(end_of(task), frame->start_ms + frame->duration_ms),
               "tasks lie within their frame");
        if (!is_of_system(task) || task->kind == WEFT_TASK_RANGE) continue;
        struct calls *calls = &systems[task->index];
        *calls =
            (struct calls){true, fmin(calls->any ? calls->first_end_ms : INFINITY, end_of(task)),
                           fmax(calls->last_start_ms, task->start_ms)};
    }
    for (const weft_task *task = frame->tasks; task < end; task++) {
        if (task->kind != WEFT_TASK_RANGE) continue;
        const struct calls *calls = &systems[task->index];
        expect(audit,
               calls->any && at_max(calls->first_end_ms, task->start_ms) &&
                   at_max(end_of(task), calls->last_start_ms),
               "a range lies between two tasks of its system");
    }
    free(systems);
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
        expect(audit, at_max(free_at_ms[task->worker], task->start_ms),
               "a worker does one task at a time");
        free_at_ms[task->worker] = end_of(task);
        work_ms += task->duration_ms;
        if (task->critical) span_ms += task->duration_ms;
        expect(audit, at_max(task->duration_ms, frame->span_ms), "no task outlasts the span");
    }
    free(tasks);
    expect(audit, audit_same_ms(work_ms, frame->work_ms), "work is the sum of the tasks");
    expect(audit, audit_same_ms(span_ms, frame->span_ms), "span is the sum of the critical tasks");
    /* This fails if the run broke an ordering of the recorded graph. */
    expect(audit, at_max(frame->span_ms, frame->duration_ms), "no frame is shorter than its span");
}

static void audit_frames(struct audit *audit) {
    const weft_profile *profile = audit->profile;
    expect(audit, profile->frame_count + profile->frames_dropped <= profile->frames_run,
           "no more frames are kept and dropped than ran");
    expect(audit, at_max(profile->span_ms, profile->work_ms), "span is at most work");
    for (size_t i = 0; i < profile->frame_count; i++) {
        const weft_frame_profile *frame = &profile->frames[i];
        expect(audit, frame->number < profile->frames_run, "frames are numbered from 0");
        expect(audit,
               i == 0 || (frame[-1].number < frame->number &&
                          at_max(frame[-1].start_ms + frame[-1].duration_ms, frame->start_ms)),
               "the oldest frame is first");
        const size_t ordered = count_ordered(frame);
        for (size_t k = 0; k < frame->task_count; k++)
            expect(audit, is_well_formed(profile, &frame->tasks[k], k >= ordered),
                   "tasks name what exists");
        if (audit->broken) return;
        audit_sequence(audit, frame, ordered);
        audit_ranges(audit, frame);
        audit_timeline(audit, frame);
    }
}

static void audit_times(struct audit *audit, weft_times time) {
    expect(audit,
           time.p50_ms >= 0 && time.p50_ms <= time.p99_ms && time.p99_ms <= time.max_ms &&
               at_max(time.mean_ms, time.max_ms),
           "percentiles rise to the maximum");
}

static void audit_totals(struct audit *audit) {
    const weft_profile *profile = audit->profile;
    double unassigned_ms = 0;
    for (size_t i = 0; i < profile->frame_count; i++)
        unassigned_ms += profile->frames[i].work_ms / (double)profile->frame_count;
    for (size_t i = 0; i < profile->worker_count; i++) {
        const weft_worker_profile *worker = &profile->workers[i];
        unassigned_ms -= worker->busy_ms;
        expect(audit,
               at_max(0, worker->idle_ms) &&
                   audit_same_ms(worker->busy_ms + worker->idle_ms, profile->frame_time.mean_ms),
               "a worker is busy or idle for the whole frame");
    }
    expect(audit, audit_same_ms(unassigned_ms, 0), "the workers' busy times add up to the work");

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
    expect(audit, at_max(share, 1), "shares of the critical path add up to at most 1");
}

static void audit_graph(struct audit *audit) {
    const weft_profile *profile = audit->profile;
    const size_t count = profile->system_count;
    expect(audit, profile->sync_count == (count ? profile->systems[count - 1].stage + 2 : 1),
           "there is one more sync point than stages");
    for (size_t i = 0; i < profile->edge_count; i++) {
        const weft_edge *edge = &profile->edges[i];
        const size_t nodes = count + profile->junction_count;
        expect(audit, edge->from < nodes && edge->to < nodes && edge->reason[0],
               "edges join nodes, for a reason");
        if (edge->from < count && edge->to < count)
            expect(audit,
                   edge->from < edge->to &&
                       profile->systems[edge->from].stage == profile->systems[edge->to].stage,
                   "edges lead forward within a stage");
    }
}

static void audit_analysis(struct audit *audit) {
    const weft_profile *profile = audit->profile;
    expect(audit, (profile->prediction_count > 0) == (profile->frame_count > 0),
           "there are predictions if a frame is kept");
    for (size_t i = 0; i < profile->prediction_count; i++) {
        const weft_prediction *prediction = &profile->predictions[i];
        expect(audit, at_max(1, prediction->speedup) && prediction->speedup <= prediction->cores,
               "a speed-up is between 1 and the number of cores");
    }
    for (size_t i = 0; i < profile->advice_count; i++) {
        const weft_advice *advice = &profile->advice[i];
        expect(audit,
               advice->system < profile->system_count &&
                   strstr(advice->message, profile->systems[advice->system].name),
               "advice names the system to change");
    }
    for (size_t i = 0; i < profile->archetype_count; i++) {
        const weft_archetype_profile *archetype = &profile->archetypes[i];
        expect(audit,
               archetype->used_bytes <= archetype->reserved_bytes &&
                   (i == 0 || archetype[-1].reserved_bytes >= archetype->reserved_bytes),
               "archetypes have room for their rows, and the largest is first");
    }
}

static const char *audit_all(struct audit audit) {
    audit_graph(&audit);
    audit_frames(&audit);
    audit_totals(&audit);
    audit_analysis(&audit);
    return audit.broken;
}

const char *audit_profile(const weft_profile *profile) {
    return audit_all((struct audit){.profile = profile});
}

const char *audit_stepped_profile(const weft_profile *profile) {
    return audit_all((struct audit){.profile = profile, .stepped = true});
}
