#include "scheduler/tools/profile/profiler.h"

#include "core/base/sort.h"

#include <string.h>

/* A replay takes far longer than a sum, and a few frames predict as well as all. */
enum { MAX_REPLAYED_FRAMES = 16 };

static const unsigned predicted_cores[] = {2, 4, 8, 16, WF_MAX_REPLAY_CORES};
#define PREDICTION_COUNT (sizeof predicted_cores / sizeof predicted_cores[0])

typedef struct analysis {
    const wf_profiler *profiler;
    size_t frame_count;
    weft_frame_profile *frames;
    weft_task *next_task;
    weft_system_profile *systems;
    weft_sync_profile *syncs;
    weft_worker_profile *workers;
    weft_hook_profile *hooks;
    double *hook_ms; /* Frame by frame. */
    /* Series of times, each with one for every frame. */
    double *system_times, *longest_calls, *sync_times, *hook_times, *frame_times;
    double *sorted;
    double span_ms; /* Of all the kept frames. */
} analysis;

static double in_ms(uint64_t ns) {
    return (double)ns / 1e6;
}

static void add_task(analysis *sums, size_t frame, const wf_task_record *record,
                     const weft_task *task) {
    const size_t cell = task->index * sums->frame_count + frame;
    const double critical_ms = task->critical ? task->duration_ms : 0;
    sums->workers[task->worker].busy_ms += task->duration_ms;
    sums->workers[task->worker].steals += record->stolen;
    if (task->kind == WEFT_TASK_PLAN || task->kind == WEFT_TASK_UPKEEP) return;
    if (!wf_task_has_system(task->kind)) {
        sums->syncs[task->index].critical_share += critical_ms;
        return;
    }
    weft_system_profile *system = &sums->systems[task->index];
    system->critical_share += critical_ms;
    sums->system_times[cell] += task->duration_ms;
    if (task->kind != WEFT_TASK_SYSTEM) return;
    system->rows += (double)task->rows;
    system->chunks += !record->continues;
    if (task->duration_ms > sums->longest_calls[cell])
        sums->longest_calls[cell] = task->duration_ms;
}

static weft_task task_of(const analysis *sums, const wf_task_record *record) {
    const weft_task_kind kind = (weft_task_kind)record->kind;
    return (weft_task){.kind = kind,
                       .name = wf_task_has_system(kind) ? sums->systems[record->index].name
                                                        : wf_task_kind_name(kind),
                       .index = record->index,
                       .worker = record->worker,
                       .rows = record->rows,
                       .start_ms = in_ms(record->start_ns - sums->profiler->origin_ns),
                       .duration_ms = in_ms(record->duration_ns),
                       .critical = record->critical};
}

/* A flush lasts from the start of its first serial task to the end of its last, with only its jobs
 * between them. With fixed steps, a frame reaches the same sync point several times. */
static void time_flushes(analysis *sums, size_t index) {
    const weft_frame_profile *frame = &sums->frames[index];
    const weft_task *last = NULL;
    for (const weft_task *task = frame->tasks; task < frame->tasks + frame->task_count; task++) {
        if (task->kind != WEFT_TASK_FLUSH) continue;
        const bool resumes = last && task[-1].kind == WEFT_TASK_FLUSH_JOB;
        const double from_ms = resumes ? last->start_ms + last->duration_ms : task->start_ms;
        sums->sync_times[task->index * sums->frame_count + index] +=
            task->start_ms + task->duration_ms - from_ms;
        last = task;
    }
}

static void add_hooks(analysis *sums, size_t index, const wf_frame_record *recorded) {
    double *hook_ms = &sums->hook_ms[index * sums->profiler->hooks.names.count];
    for (size_t i = 0; i < recorded->hook_count; i++) {
        hook_ms[i] = in_ms(recorded->hooks[i].spent_ns);
        sums->hook_times[i * sums->frame_count + index] = hook_ms[i];
        sums->hooks[i].calls += (double)recorded->hooks[i].calls;
    }
    sums->frames[index].hook_ms = hook_ms;
}

static void add_frame(analysis *sums, size_t index, const wf_frame_record *recorded) {
    weft_frame_profile *frame = &sums->frames[index];
    *frame = (weft_frame_profile){.number = recorded->number,
                                  .start_ms = in_ms(recorded->start_ns - sums->profiler->origin_ns),
                                  .duration_ms = in_ms(recorded->duration_ns),
                                  .work_ms = in_ms(recorded->work_ns),
                                  .span_ms = in_ms(recorded->span_ns),
                                  .tasks = sums->next_task};
    for (size_t i = 0; i < recorded->record_count; i++) {
        const wf_task_record *record = &recorded->records[i];
        if (!record->ran) continue;
        *sums->next_task = task_of(sums, record);
        add_task(sums, index, record, sums->next_task++);
        frame->task_count++;
    }
    for (size_t i = 0; i < recorded->system_count; i++) {
        sums->systems[i].commands_queued += (double)recorded->commands[i].queued;
        sums->systems[i].commands_dropped += (double)recorded->commands[i].dropped;
    }
    time_flushes(sums, index);
    add_hooks(sums, index, recorded);
    sums->frame_times[index] = frame->duration_ms;
    sums->span_ms += frame->span_ms;
}

static int compare_times(const void *left, const void *right) {
    const double a = *(const double *)left;
    const double b = *(const double *)right;
    return (a > b) - (a < b);
}

/* Percentiles are by nearest rank. */
static weft_times summarise(const analysis *sums, const double *all_series, size_t index) {
    const size_t count = sums->frame_count;
    double *sorted = memcpy(sums->sorted, all_series + index * count, count * sizeof(double));
    wf_sort(sorted, count, sizeof(double), compare_times);
    double total = 0;
    for (size_t i = 0; i < count; i++)
        total += sorted[i];
    return (weft_times){sorted[(count * 50 + 99) / 100 - 1], sorted[(count * 99 + 99) / 100 - 1],
                        sorted[count - 1], total / (double)count};
}

static void take_means(const analysis *sums, weft_profile *profile) {
    const double frames = (double)sums->frame_count;
    const double span_ms = sums->span_ms > 0 ? sums->span_ms : 1;
    profile->frame_time = summarise(sums, sums->frame_times, 0);
    for (size_t i = 0; i < profile->system_count; i++) {
        weft_system_profile *system = &sums->systems[i];
        system->time = summarise(sums, sums->system_times, i);
        system->longest_call_ms = summarise(sums, sums->longest_calls, i).p50_ms;
        system->critical_share /= span_ms;
        system->rows /= frames;
        system->chunks /= frames;
        system->commands_queued /= frames;
        system->commands_dropped /= frames;
    }
    for (size_t i = 0; i < profile->sync_count; i++) {
        sums->syncs[i].time = summarise(sums, sums->sync_times, i);
        sums->syncs[i].critical_share /= span_ms;
    }
    for (size_t i = 0; i < profile->hook_count; i++) {
        sums->hooks[i].name = sums->profiler->hooks.names.items[i]->text;
        sums->hooks[i].time = summarise(sums, sums->hook_times, i);
        sums->hooks[i].calls /= frames;
    }
    for (size_t i = 0; i < profile->worker_count; i++) {
        weft_worker_profile *worker = &sums->workers[i];
        worker->busy_ms /= frames;
        worker->steals /= frames;
        worker->idle_ms = profile->frame_time.mean_ms - worker->busy_ms;
    }
}

static void predict(weft_profile *profile, wf_region *region, const wf_history *history) {
    size_t max_vertices = 0;
    for (const wf_history_entry *entry = history->oldest; entry; entry = entry->newer)
        max_vertices = wf_max(max_vertices, entry->frame.vertex_count);
    wf_vertex_state *states = WF_REGION_ARRAY(region, wf_vertex_state, max_vertices);
    weft_prediction *predictions = WF_REGION_ARRAY(region, weft_prediction, PREDICTION_COUNT);
    if (!states || !predictions) return;

    /* An odd stride, so that frames that are special every second or fourth time are weighted
     * fairly. */
    const size_t stride = (history->count + MAX_REPLAYED_FRAMES - 1) / MAX_REPLAYED_FRAMES | 1;
    double work_ms = 0;
    double replayed = 0;
    size_t left = history->count;
    for (const wf_history_entry *entry = history->oldest; entry; entry = entry->newer) {
        if (--left % stride) continue;
        replayed++;
        work_ms += in_ms(entry->frame.work_ns);
        for (size_t i = 0; i < PREDICTION_COUNT; i++)
            predictions[i].frame_ms +=
                in_ms(wf_frame_record_replay(&entry->frame, predicted_cores[i], states));
    }
    for (size_t i = 0; i < PREDICTION_COUNT; i++) {
        const double total_ms = predictions[i].frame_ms;
        predictions[i] = (weft_prediction){predicted_cores[i], total_ms / replayed,
                                           total_ms > 0 ? work_ms / total_ms : 1};
    }
    profile->predictions = predictions;
    profile->prediction_count = PREDICTION_COUNT;
}

static bool allocate(analysis *sums, wf_region *region, unsigned threads) {
    const wf_outline *outline = &sums->profiler->outline;
    const size_t series_size = sums->frame_count * sizeof(double);
    const size_t hooks = sums->profiler->hooks.names.count;
    size_t records = 0;
    for (const wf_history_entry *entry = sums->profiler->history.oldest; entry;
         entry = entry->newer)
        records += entry->frame.record_count;
    sums->frames = WF_REGION_ARRAY(region, weft_frame_profile, sums->frame_count);
    sums->next_task = WF_REGION_ARRAY(region, weft_task, records);
    sums->systems = WF_REGION_ARRAY(region, weft_system_profile, outline->system_count);
    sums->syncs = WF_REGION_ARRAY(region, weft_sync_profile, outline->sync_count);
    sums->workers = WF_REGION_ARRAY(region, weft_worker_profile, threads);
    sums->system_times = wf_region_alloc(region, outline->system_count, series_size);
    sums->longest_calls = wf_region_alloc(region, outline->system_count, series_size);
    sums->sync_times = wf_region_alloc(region, outline->sync_count, series_size);
    sums->hooks = WF_REGION_ARRAY(region, weft_hook_profile, hooks);
    sums->hook_ms = wf_region_alloc(region, hooks, series_size);
    sums->hook_times = wf_region_alloc(region, hooks, series_size);
    sums->frame_times = wf_region_alloc(region, 1, series_size);
    sums->sorted = wf_region_alloc(region, 2, series_size);
    return !region->failed;
}

void wf_analyse(weft_profile *profile, wf_region *region, const wf_profiler *profiler,
                unsigned threads) {
    const wf_outline *outline = &profiler->outline;
    analysis sums = {.profiler = profiler, .frame_count = profiler->history.count};
    if (!allocate(&sums, region, threads)) return;
    const double recorded = profiler->frames_recorded ? (double)profiler->frames_recorded : 1;
    *profile = (weft_profile){
        .frames_run = profiler->frames_run,
        .frames_dropped = profiler->frames_dropped,
        .work_ms = in_ms(profiler->work_ns) / recorded,
        .span_ms = in_ms(profiler->span_ns) / recorded,
        .frames = sums.frames,
        .frame_count = sums.frame_count,
        .systems =
            memcpy(sums.systems, outline->systems, outline->system_count * sizeof *sums.systems),
        .system_count = outline->system_count,
        .syncs = memcpy(sums.syncs, outline->syncs, outline->sync_count * sizeof *sums.syncs),
        .sync_count = outline->sync_count,
        .edges = outline->edges.items,
        .edge_count = outline->edges.count,
        .junction_count = outline->junction_count,
        .workers = sums.workers,
        .worker_count = threads};
    if (!sums.frame_count) return;
    profile->hooks = sums.hooks;
    profile->hook_count = profiler->hooks.names.count;
    size_t index = 0;
    for (const wf_history_entry *entry = profiler->history.oldest; entry; entry = entry->newer)
        add_frame(&sums, index++, &entry->frame);
    take_means(&sums, profile);
    predict(profile, region, &profiler->history);
}

const wf_flush_work *wf_sum_flushes(wf_region *region, const wf_profiler *profiler) {
    static const wf_flush_work none;
    wf_flush_work *sums = WF_REGION_ARRAY(region, wf_flush_work, profiler->outline.sync_count);
    for (const wf_history_entry *entry = profiler->history.oldest; sums && entry;
         entry = entry->newer)
        for (size_t i = 0; i < entry->frame.flush_count; i++) {
            const wf_flush_record *flush = &entry->frame.flushes[i];
            wf_flush_work_add(&sums[flush->sync], &none, &flush->work);
        }
    return sums;
}

/* The memory of each archetype. */

static const char separator[] = ", ";

static const char *shown_name(const wf_type *type) {
    return type->meta && type->meta->name ? type->meta->name : wf_type_name(type);
}

static const char *list_types(wf_region *region, const wf_archetype *archetype) {
    size_t size = 1;
    for (const wf_column *column = archetype->columns; column->key; column++)
        size += strlen(shown_name(column->type)) + strlen(separator);
    char *list = wf_region_alloc(region, size, 1);
    if (!list) return "";
    char *end = list;
    for (const wf_column *column = archetype->columns; column->key; column++)
        end = stpcpy(end == list ? end : stpcpy(end, separator), shown_name(column->type));
    return list;
}

/* Without the padding of split types. */
static size_t stored_row_size(const wf_archetype *archetype) {
    size_t size = sizeof(weft_entity);
    for (size_t i = 0; i < archetype->array_count; i++)
        size += archetype->columns[i].size;
    return size;
}

static int compare_sizes(const void *left, const void *right) {
    const weft_archetype_profile *a = left;
    const weft_archetype_profile *b = right;
    if (a->reserved_bytes != b->reserved_bytes)
        return a->reserved_bytes > b->reserved_bytes ? -1 : 1;
    return strcmp(a->types, b->types);
}

void wf_list_archetypes(weft_profile *profile, wf_region *region, const weft_world *world) {
    const size_t count = world->catalog.all.count;
    weft_archetype_profile *archetypes = WF_REGION_ARRAY(region, weft_archetype_profile, 2 * count);
    if (!archetypes) return;
    for (size_t i = 0; i < count; i++) {
        const wf_archetype *archetype = world->catalog.all.items[i];
        archetypes[i] = (weft_archetype_profile){list_types(region, archetype), archetype->count,
                                                 archetype->count * stored_row_size(archetype),
                                                 wf_archetype_reserved_bytes(archetype)};
    }
    wf_sort(archetypes, count, sizeof *archetypes, compare_sizes);
    profile->archetypes = archetypes;
    profile->archetype_count = count;
}
