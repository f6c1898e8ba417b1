/* Chrome's trace events: the schedule is a process, with a thread for frames and one per worker. */
#include "scheduler/tools/report/report.h"

#include "scheduler/run/recorder.h"

#include <inttypes.h>
#include <stdio.h>

/* Viewers take an id of 0 for the kernel's idle task. */
enum { PROCESS = 1, FRAME_TRACK = 1, FIRST_WORKER_TRACK = 2 };
enum { NS_DECIMALS = 3, LABEL_SIZE = 96 };

static const double us_per_ms = 1000;

static void open_event(wf_json *json, const char *phase, const char *name, size_t track) {
    wf_json_open(json, NULL, '{');
    wf_json_text(json, "ph", phase);
    wf_json_text(json, "name", name);
    wf_json_count(json, "pid", PROCESS);
    wf_json_count(json, "tid", track);
}

static void open_arguments(wf_json *json) {
    wf_json_open(json, "args", '{');
}

/* Closes the arguments too. */
static void close_event(wf_json *json) {
    wf_json_close(json, '}');
    wf_json_close(json, '}');
    putc('\n', json->file);
}

static void write_label(wf_json *json, const char *kind, size_t track, const char *key,
                        const char *text) {
    open_event(json, "M", kind, track);
    open_arguments(json);
    wf_json_text(json, key, text);
    close_event(json);
}

static void write_track(wf_json *json, size_t track, const char *name) {
    write_label(json, "thread_name", track, "name", name);
    open_event(json, "M", "thread_sort_index", track);
    open_arguments(json);
    wf_json_count(json, "sort_index", track);
    close_event(json);
}

static void write_tracks(wf_json *json, const weft_profile *profile) {
    char label[LABEL_SIZE];
    write_label(json, "process_name", FRAME_TRACK, "name", *profile->name ? profile->name : "Weft");
    if (profile->frames_dropped) {
        (void)snprintf(label, sizeof label,
                       "%" PRIu64 " of %" PRIu64 " frames were dropped for lack of memory",
                       profile->frames_dropped, profile->frames_run);
        write_label(json, "process_labels", FRAME_TRACK, "labels", label);
    }
    write_track(json, FRAME_TRACK, "frames");
    for (size_t i = 0; i < profile->worker_count; i++) {
        (void)snprintf(label, sizeof label, "worker %zu%s", i, i == 0 ? " (caller)" : "");
        write_track(json, FIRST_WORKER_TRACK + i, label);
    }
}

static void write_slice(wf_json *json, const char *category, double start_ms, double duration_ms) {
    wf_json_text(json, "cat", category);
    wf_json_number(json, "ts", start_ms * us_per_ms, NS_DECIMALS);
    wf_json_number(json, "dur", duration_ms * us_per_ms, NS_DECIMALS);
}

static void write_task(wf_json *json, const weft_profile *profile, const weft_task *task) {
    static const char *const categories[] = {
        [WEFT_TASK_SYSTEM] = "system",       [WEFT_TASK_FLUSH] = "flush",
        [WEFT_TASK_FLUSH_JOB] = "flush job", [WEFT_TASK_PLAN] = "plan",
        [WEFT_TASK_OPENING] = "opening",     [WEFT_TASK_CLOSING] = "closing",
        [WEFT_TASK_UPKEEP] = "upkeep",       [WEFT_TASK_RANGE] = "range"};
    const weft_system_profile *system =
        wf_task_has_system(task->kind) ? &profile->systems[task->index] : NULL;
    open_event(json, "X", system ? wf_shown_name(system) : task->name,
               FIRST_WORKER_TRACK + (size_t)task->worker);
    write_slice(json, categories[task->kind], task->start_ms, task->duration_ms);
    open_arguments(json);
    wf_json_count(json, "rows", task->rows);
    wf_json_bool(json, "critical", task->critical);
    if (system && system->meta && system->meta->group)
        wf_json_text(json, "group", system->meta->group);
    if (!system) wf_json_text(json, "sync_point", profile->syncs[task->index].reason);
    close_event(json);
}

/* A counter, since a slice for each call would outnumber the tasks. */
static void write_hook(wf_json *json, const char *name, double start_ms, double spent_ms) {
    open_event(json, "C", name, FRAME_TRACK);
    wf_json_text(json, "cat", "hook");
    wf_json_number(json, "ts", start_ms * us_per_ms, NS_DECIMALS);
    open_arguments(json);
    wf_json_number(json, "ms", spent_ms, 2 * NS_DECIMALS);
    close_event(json);
}

static void write_frame(wf_json *json, const weft_profile *profile,
                        const weft_frame_profile *frame) {
    open_event(json, "X", "frame", FRAME_TRACK);
    write_slice(json, "frame", frame->start_ms, frame->duration_ms);
    open_arguments(json);
    wf_json_count(json, "number", frame->number);
    wf_json_number(json, "work_ms", frame->work_ms, 2 * NS_DECIMALS);
    wf_json_number(json, "span_ms", frame->span_ms, 2 * NS_DECIMALS);
    close_event(json);
    for (size_t i = 0; i < profile->hook_count; i++)
        write_hook(json, profile->hooks[i].name, frame->start_ms, frame->hook_ms[i]);
    for (size_t i = 0; i < frame->task_count; i++)
        write_task(json, profile, &frame->tasks[i]);
}

void wf_write_trace(const weft_profile *profile, FILE *file) {
    wf_json json = {.file = file};
    wf_json_open(&json, NULL, '{');
    wf_json_open(&json, "traceEvents", '[');
    write_tracks(&json, profile);
    for (size_t i = 0; i < profile->frame_count; i++)
        write_frame(&json, profile, &profile->frames[i]);
    wf_json_close(&json, ']');

    wf_json_text(&json, "displayTimeUnit", "ms");
    wf_json_open(&json, "metadata", '{');
    wf_json_count(&json, "frames_run", profile->frames_run);
    wf_json_count(&json, "frames_kept", profile->frame_count);
    wf_json_count(&json, "frames_dropped", profile->frames_dropped);
    wf_json_close(&json, '}');
    wf_json_close(&json, '}');
    putc('\n', file);
}
