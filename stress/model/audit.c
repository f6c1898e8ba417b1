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

static bool is_of_system(const weft_task *task) {
    return task->kind == WEFT_TASK_SYSTEM || task->kind == WEFT_TASK_OPENING ||
           task->kind == WEFT_TASK_CLOSING || task->kind == WEFT_TASK_RANGE;
}

static const char *name_of_chore(weft_task_kind kind) {
    if (kind == WEFT_TASK_UPKEEP) return "upkeep";
    return kind == WEFT_TASK_PLAN ? "plan" : "flush";
}

/* `loose` is for the tasks at the end, which are in no order. */
static bool is_well_formed(const weft_profile *profile, const weft_task *task, bool loose) {
    if (task->worker >= profile->worker_count) return false;
    if (!is_of_system(task))
        return task->index < profile->sync_count && task->rows == 0 &&
               (task->worker == 0 || task->kind == WEFT_TASK_FLUSH_JOB) &&
               strcmp(task->name, name_of_chore(task->kind)) == 0;
    if (task->index >= profile->system_count) return false;
    const weft_system_profile *system = &profile->systems[task->index];
    if (strcmp(task->name, system->name) != 0) return false;
    if (task->kind == WEFT_TASK_RANGE) return true;
    if (system->exclusive && task->worker != 0) return false;
    if (task->kind != WEFT_TASK_SYSTEM || !system->has_rows) return task->rows == 0;
    return task->rows > 0 || loose;
}

/* An opening starts loops too. */
static bool may_be_loose(const weft_task *task) {
    return is_of_system(task) && task->kind != WEFT_TASK_CLOSING;
}

/* How many tasks are surely in serial order: a call cannot be told from a stretch of one. */
static size_t count_ordered(const weft_frame_profile *frame) {
    size_t count = frame->task_count;
    bool has_ranges = false;
    for (; count > 0 && may_be_loose(&frame->tasks[count - 1]); count--)
        has_ranges |= frame->tasks[count - 1].kind == WEFT_TASK_RANGE;
    return has_ranges ? count : frame->task_count;
}

enum { PHASE_FLUSH, PHASE_BEFORE, PHASE_STAGE, PHASE_AFTER, PHASES };

/* Counts the flushes and stages of a frame, and the work around each stage. None overlap. */
static size_t phase_of(const weft_profile *profile, const weft_task *task, size_t previous) {
    if (is_of_system(task)) return PHASES * profile->systems[task->index].stage + PHASE_STAGE;
    const size_t first = PHASES * task->index;
    if (task->kind == WEFT_TASK_UPKEEP &&
        (previous == first + PHASE_STAGE || previous == first + PHASE_AFTER))
        return first + PHASE_AFTER;
    return first + (task->kind == WEFT_TASK_UPKEEP || task->kind == WEFT_TASK_PLAN);
}

/* Two tasks of one system, the second right after the first. */
static void audit_turn(struct audit *audit, const weft_task *task, double turn_end_ms) {
    const weft_task *previous = task - 1;
    claim(audit, previous->kind != WEFT_TASK_CLOSING, "a closing is its system's last task");
    claim(audit, task->kind != WEFT_TASK_OPENING, "an opening is its system's first task");
    if (task->kind == WEFT_TASK_CLOSING)
        claim(audit, at_most(turn_end_ms, task->start_ms), "a closing follows every call");
    if (audit->profile->systems[task->index].serial_reason)
        claim(audit, at_most(end_of(previous), task->start_ms), "serial calls come in turn");
}

static void audit_sequence(struct audit *audit, const weft_frame_profile *frame, size_t count) {
    size_t phase = 0;
    double floor_ms = frame->start_ms;
    double latest_ms = frame->start_ms;
    double opened_ms = 0;
    double turn_end_ms = 0;
    for (size_t i = 0; i < count; i++) {
        const weft_task *task = &frame->tasks[i];
        const weft_task *previous = i ? task - 1 : task;
        const size_t earlier = phase;
        phase = phase_of(audit->profile, task, earlier);
        claim(audit, task->kind != WEFT_TASK_RANGE, "ranges come last");
        claim(audit, audit->stepped || earlier <= phase, "tasks are in the order of their stages");
        const bool begins_tick = audit->stepped && previous->index > task->index;
        const bool begins = i == 0 || earlier != phase || begins_tick ||
                            (!is_of_system(task) && previous->kind != task->kind);
        if (begins) floor_ms = latest_ms;
        claim(audit, begins || previous->index <= task->index,
              "tasks are in the order of their systems");
        claim(audit, at_most(floor_ms, task->start_ms), "no task crosses a sync point");
        if (!begins && is_of_system(task) && previous->index == task->index) {
            audit_turn(audit, task, turn_end_ms);
        } else {
            opened_ms = turn_end_ms = 0;
        }
        claim(audit, at_most(opened_ms, task->start_ms), "no call comes before its opening");
        if (task->kind == WEFT_TASK_OPENING) opened_ms = end_of(task);
        turn_end_ms = fmax(turn_end_ms, end_of(task));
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
        claim(audit,
              at_most(frame->start_ms, task->start_ms) &&
                  at_most(end_of(task), frame->start_ms + frame->duration_ms),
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
        claim(audit,
              calls->any && at_most(calls->first_end_ms, task->start_ms) &&
                  at_most(end_of(task), calls->last_start_ms),
              "a range lies between two stretches of its system");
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
        const size_t ordered = count_ordered(frame);
        for (size_t k = 0; k < frame->task_count; k++)
            claim(audit, is_well_formed(profile, &frame->tasks[k], k >= ordered),
                  "tasks name what exists");
        if (audit->broken) return;
        audit_sequence(audit, frame, ordered);
        audit_ranges(audit, frame);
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
                  strstr(advice->message, profile->systems[advice->system].name),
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
