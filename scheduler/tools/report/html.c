/* The HTML report is a fixed page around the profile as JSON, which its scripts draw. */
#include "scheduler/tools/report/report.h"

#include <math.h>
#include <stdio.h>

enum { MS_DECIMALS = 6, MEAN_DECIMALS = 2, SHARE_DECIMALS = 4 };

/* Five bits to a digit, the lowest first; a sixth says that more follow. tasks.js reads these. */
static void pack(FILE *file, uint64_t value) {
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    for (; value >= 32; value >>= 5)
        putc(digits[32 + value % 32], file);
    putc(digits[value], file);
}

static void pack_signed(FILE *file, int64_t value) {
    pack(file, value < 0 ? (uint64_t)-value * 2 - 1 : (uint64_t)value * 2);
}

static int64_t nanoseconds(double ms) {
    return llround(ms * 1e6);
}

/* Tasks are nearly all of a report, so they go in one string, at some ten bytes each. */
static void write_tasks(wf_json *json, const weft_frame_profile *frame) {
    FILE *file = json->file;
    wf_json_begin(json, "tasks");
    putc('"', file);
    int64_t last_index = 0, last_end = nanoseconds(frame->start_ms);
    for (size_t i = 0; i < frame->task_count; i++) {
        const weft_task *task = &frame->tasks[i];
        const int64_t start = nanoseconds(task->start_ms);
        const int64_t duration = nanoseconds(task->duration_ms);
        pack(file, (uint64_t)task->worker * 16 + (uint64_t)task->kind * 2 + task->critical);
        pack_signed(file, (int64_t)task->index - last_index);
        pack_signed(file, start - last_end);
        pack(file, (uint64_t)duration);
        pack(file, task->rows);
        last_index = (int64_t)task->index;
        last_end = start + duration;
    }
    putc('"', file);
}

static void write_times(wf_json *json, const weft_times *times) {
    wf_json_number(json, "p50", times->p50_ms, MS_DECIMALS);
    wf_json_number(json, "p99", times->p99_ms, MS_DECIMALS);
    wf_json_number(json, "max", times->max_ms, MS_DECIMALS);
    wf_json_number(json, "mean", times->mean_ms, MS_DECIMALS);
}

/* Writes the members of one object of a list. */
typedef void item_fn(wf_json *json, const weft_profile *profile, size_t index);

static void write_frame(wf_json *json, const weft_profile *profile, size_t index) {
    const weft_frame_profile *frame = &profile->frames[index];
    wf_json_count(json, "number", frame->number);
    wf_json_number(json, "duration", frame->duration_ms, MS_DECIMALS);
    wf_json_number(json, "work", frame->work_ms, MS_DECIMALS);
    wf_json_number(json, "span", frame->span_ms, MS_DECIMALS);
    write_tasks(json, frame);
}

static void write_meta(wf_json *json, const weft_meta *meta) {
    wf_json_open(json, "meta", '{');
    wf_json_text(json, "name", meta->name);
    wf_json_count(json, "color", meta->color);
    wf_json_text(json, "group", meta->group);
    wf_json_text(json, "description", meta->description);
    wf_json_open(json, "tags", '[');
    for (size_t i = 0; i < WEFT_MAX_META_TAGS && meta->tags[i]; i++)
        wf_json_text(json, NULL, meta->tags[i]);
    wf_json_close(json, ']');
    wf_json_close(json, '}');
}

static void write_system(wf_json *json, const weft_profile *profile, size_t index) {
    const weft_system_profile *system = &profile->systems[index];
    wf_json_text(json, "name", system->name);
    wf_json_text(json, "layer", system->layer);
    wf_json_text(json, "serial", system->serial_reason);
    wf_json_bool(json, "hasRows", system->has_rows);
    wf_json_bool(json, "exclusive", system->exclusive);
    wf_json_count(json, "stage", system->stage);
    write_times(json, &system->time);
    wf_json_number(json, "longestCall", system->longest_call_ms, MS_DECIMALS);
    wf_json_number(json, "critical", system->critical_share, SHARE_DECIMALS);
    wf_json_number(json, "rows", system->rows, MEAN_DECIMALS);
    wf_json_number(json, "chunks", system->chunks, MEAN_DECIMALS);
    wf_json_number(json, "queued", system->commands_queued, MEAN_DECIMALS);
    wf_json_number(json, "dropped", system->commands_dropped, MEAN_DECIMALS);
    if (system->meta) write_meta(json, system->meta);
}

static void write_hook(wf_json *json, const weft_profile *profile, size_t index) {
    const weft_hook_profile *hook = &profile->hooks[index];
    wf_json_text(json, "name", hook->name);
    write_times(json, &hook->time);
    wf_json_number(json, "calls", hook->calls, MEAN_DECIMALS);
}

static void write_sync(wf_json *json, const weft_profile *profile, size_t index) {
    const weft_sync_profile *sync = &profile->syncs[index];
    wf_json_text(json, "reason", sync->reason);
    write_times(json, &sync->time);
    wf_json_number(json, "critical", sync->critical_share, SHARE_DECIMALS);
}

static void write_edge(wf_json *json, const weft_profile *profile, size_t index) {
    const weft_edge *edge = &profile->edges[index];
    wf_json_count(json, "from", edge->from);
    wf_json_count(json, "to", edge->to);
    wf_json_bool(json, "perBlock", edge->per_block);
    wf_json_text(json, "reason", edge->reason);
}

static void write_worker(wf_json *json, const weft_profile *profile, size_t index) {
    const weft_worker_profile *worker = &profile->workers[index];
    wf_json_number(json, "busy", worker->busy_ms, MS_DECIMALS);
    wf_json_number(json, "idle", worker->idle_ms, MS_DECIMALS);
    wf_json_number(json, "steals", worker->steals, MEAN_DECIMALS);
}

static void write_archetype(wf_json *json, const weft_profile *profile, size_t index) {
    const weft_archetype_profile *archetype = &profile->archetypes[index];
    wf_json_text(json, "types", archetype->types);
    wf_json_count(json, "rows", archetype->rows);
    wf_json_count(json, "used", archetype->used_bytes);
    wf_json_count(json, "reserved", archetype->reserved_bytes);
}

static void write_prediction(wf_json *json, const weft_profile *profile, size_t index) {
    const weft_prediction *prediction = &profile->predictions[index];
    wf_json_count(json, "cores", prediction->cores);
    wf_json_number(json, "frame", prediction->frame_ms, MS_DECIMALS);
    wf_json_number(json, "speedup", prediction->speedup, MEAN_DECIMALS);
}

static void write_advice(wf_json *json, const weft_profile *profile, size_t index) {
    static const char *const kinds[] = {[WEFT_ADVICE_SERIAL] = "serial",
                                        [WEFT_ADVICE_GRAIN] = "grain",
                                        [WEFT_ADVICE_CONSTRAINT] = "constraint",
                                        [WEFT_ADVICE_FLUSH] = "flush"};
    const weft_advice *advice = &profile->advice[index];
    wf_json_text(json, "kind", kinds[advice->kind]);
    wf_json_count(json, "system", advice->system);
    wf_json_text(json, "text", advice->message);
}

static void write_list(wf_json *json, const char *key, const weft_profile *profile, size_t count,
                       item_fn *write_item) {
    wf_json_open(json, key, '[');
    for (size_t i = 0; i < count; i++) {
        wf_json_open(json, NULL, '{');
        write_item(json, profile, i);
        wf_json_close(json, '}');
        putc('\n', json->file);
    }
    wf_json_close(json, ']');
}

static void write_profile(wf_json *json, const weft_profile *profile) {
    wf_json_open(json, NULL, '{');
    wf_json_text(json, "name", profile->name);
    wf_json_count(json, "framesRun", profile->frames_run);
    wf_json_count(json, "framesDropped", profile->frames_dropped);
    wf_json_number(json, "work", profile->work_ms, MS_DECIMALS);
    wf_json_number(json, "span", profile->span_ms, MS_DECIMALS);
    write_times(json, &profile->frame_time);
    wf_json_count(json, "junctionCount", profile->junction_count);
    write_list(json, "advice", profile, profile->advice_count, write_advice);
    write_list(json, "predictions", profile, profile->prediction_count, write_prediction);
    write_list(json, "systems", profile, profile->system_count, write_system);
    write_list(json, "syncs", profile, profile->sync_count, write_sync);
    write_list(json, "hooks", profile, profile->hook_count, write_hook);
    write_list(json, "edges", profile, profile->edge_count, write_edge);
    write_list(json, "workers", profile, profile->worker_count, write_worker);
    write_list(json, "archetypes", profile, profile->archetype_count, write_archetype);
    write_list(json, "frames", profile, profile->frame_count, write_frame);
    wf_json_close(json, '}');
}

void wf_write_html(const weft_profile *profile, FILE *file) {
    fputs((const char *)wf_page_head, file);
    write_profile(&(wf_json){.file = file, .for_display = true}, profile);
    fputs((const char *)wf_page_tail, file);
}
