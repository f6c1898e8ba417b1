/* A frame's graph grows part by part. Each part ends by leading to the vertex that comes next, and
 * that is the only way into the next part: so the parts follow each other as they did in the run.
 */
#include "scheduler/tools/profile/recorder.h"

#include "scheduler/run/schedule.h"
#include "scheduler/tools/profile/stopwatch.h"

static wf_frame_record trace_of(const wf_recorder *recorder) {
    return (wf_frame_record){.records = recorder->records.items,
                             .commands = recorder->commands.items,
                             .hooks = recorder->hooks.totals.items,
                             .vertices = recorder->vertices.items,
                             .followers = recorder->followers.items,
                             .record_count = recorder->records.count,
                             .system_count = recorder->commands.count,
                             .hook_count = recorder->hooks.totals.count,
                             .vertex_count = recorder->vertices.count,
                             .follower_count = recorder->followers.count};
}

bool wf_record_make_room(wf_recorder *recorder, size_t records, size_t vertices, size_t followers) {
    const weft_allocator *allocator = recorder->allocator;
    wf_frame_record grown = trace_of(recorder);
    grown.record_count += records;
    grown.vertex_count += vertices;
    grown.follower_count += followers;
    recorder->dropping = recorder->dropping ||
                         wf_history_entry_size(&grown) > recorder->history.size ||
                         wf_max(grown.record_count, grown.follower_count) > UINT32_MAX / 2 ||
                         !WF_RESERVE(allocator, &recorder->records, grown.record_count) ||
                         !WF_RESERVE(allocator, &recorder->vertices, grown.vertex_count) ||
                         !WF_RESERVE(allocator, &recorder->states, grown.vertex_count) ||
                         !WF_RESERVE(allocator, &recorder->followers, grown.follower_count);
    return !recorder->dropping;
}

static wf_task_record *add_records(wf_recorder *recorder, size_t count) {
    if (!count) return NULL;
    wf_task_record *first = &recorder->records.items[recorder->records.count];
    recorder->records.count += count;
    return memset(first, 0, count * sizeof *first);
}

static void add_vertex(wf_recorder *recorder, size_t first_record, size_t record_count) {
    WF_PUT(&recorder->vertices, (wf_vertex){(uint32_t)first_record, (uint32_t)record_count,
                                            (uint32_t)recorder->followers.count, 0});
}

/* To the latest vertex. */
static void add_follower(wf_recorder *recorder, size_t follower) {
    WF_PUT(&recorder->followers, (uint32_t)follower);
    recorder->vertices.items[recorder->vertices.count - 1].follower_count++;
}

static wf_command_counts counts_of(const wf_system *system) {
    return (wf_command_counts){system->info.commands_queued, system->info.commands_dropped};
}

static bool replace_outline(wf_recorder *recorder, const weft_schedule *schedule) {
    wf_history_clear(&recorder->history);
    if (recorder->outline_in_use) {
        recorder->retired_outline = recorder->outline;
        recorder->outline = (wf_outline){.region.allocator = recorder->allocator};
        recorder->outline_in_use = false;
    }
    return wf_outline_build(&recorder->outline, schedule);
}

void wf_record_frame_begin(wf_recorder *recorder, const weft_schedule *schedule) {
    recorder->records.count = recorder->commands.count = 0;
    recorder->vertices.count = recorder->followers.count = 0;
    recorder->sync = 0;
    recorder->dropping = recorder->outline.arrangement != schedule->arrangement &&
                         !replace_outline(recorder, schedule);
    const size_t count = schedule->order.systems.count;
    if (!WF_RESERVE(recorder->allocator, &recorder->commands, count)) recorder->dropping = true;
    for (size_t i = 0; i < count && !recorder->dropping; i++)
        WF_PUT(&recorder->commands, counts_of(schedule->order.systems.items[i]));
    schedule->world->observer = wf_hook_timer_start(&recorder->hooks);
    recorder->start_ns = wf_now_ns();
}

void wf_record_frame_end(wf_recorder *recorder, const weft_schedule *schedule) {
    const uint64_t end_ns = wf_now_ns();
    const uint64_t number = recorder->frames_run++;
    schedule->world->observer = (wf_observer){0};
    if (!wf_forks_merge(recorder) || recorder->hooks.missed ||
        !wf_record_make_room(recorder, 0, 1, 0)) {
        recorder->frames_dropped++;
        return;
    }
    add_vertex(recorder, 0, 0);
    for (size_t i = 0; i < recorder->commands.count; i++) {
        wf_command_counts *counts = &recorder->commands.items[i];
        const wf_command_counts now = counts_of(schedule->order.systems.items[i]);
        *counts = (wf_command_counts){now.queued - counts->queued, now.dropped - counts->dropped};
    }
    wf_frame_record trace = trace_of(recorder);
    trace.number = number;
    trace.start_ns = recorder->start_ns;
    trace.duration_ns = end_ns - recorder->start_ns;
    wf_frame_record_measure(&trace, recorder->states.items);
    recorder->frames_measured++;
    recorder->work_ns += trace.work_ns;
    recorder->span_ns += trace.span_ns;
    recorder->frames_dropped += wf_history_add(&recorder->history, &trace);
}

static weft_task task_of(const wf_recorder *recorder, weft_task_kind kind,
                         const wf_system *system) {
    if (system)
        return (weft_task){
            .kind = kind, .name = system->info.name, .index = wf_system_index(system)};
    return (weft_task){.kind = kind, .name = wf_task_kind_name(kind), .index = recorder->sync};
}

void wf_record_serial_begin(wf_recorder *recorder, weft_task_kind kind, const wf_system *system) {
    recorder->serial_watch = (wf_stopwatch){.recorder = recorder};
    recorder->serial_task = task_of(recorder, kind, system);
    wf_stopwatch_begin(&recorder->serial_watch, &recorder->serial_task);
}

void wf_record_serial_end(wf_recorder *recorder) {
    if (wf_record_make_room(recorder, 1, 1, 1)) {
        add_vertex(recorder, recorder->records.count, 1);
        add_follower(recorder, recorder->vertices.count);
        recorder->serial_watch.records = add_records(recorder, 1);
    }
    wf_stopwatch_end(&recorder->serial_watch, &recorder->serial_task, 0);
}

static wf_task_record *add_fork(wf_recorder *recorder, size_t count) {
    if (!wf_record_make_room(recorder, count, count + 1, 2 * count)) return NULL;
    add_vertex(recorder, 0, 0);
    const size_t first = recorder->vertices.count;
    for (size_t i = 0; i < count; i++)
        add_follower(recorder, first + i);
    for (size_t i = 0; i < count; i++) {
        add_vertex(recorder, recorder->records.count + i, 1);
        add_follower(recorder, first + count);
    }
    return add_records(recorder, count);
}

wf_stopwatch wf_record_flush_fork(wf_recorder *recorder, size_t ranges) {
    wf_record_serial_end(recorder);
    return (wf_stopwatch){.recorder = recorder, .records = add_fork(recorder, ranges)};
}

void wf_record_flush_range(wf_stopwatch watch, const wf_parallel_loop *loop, unsigned worker,
                           bool stolen, size_t range) {
    watch.stolen = stolen;
    weft_task task = task_of(watch.recorder, WEFT_TASK_FLUSH_JOB, NULL);
    task.worker = worker;
    wf_stopwatch_begin(&watch, &task);
    wf_range_run(loop, NULL, range);
    wf_stopwatch_end(&watch, &task, range);
}

bool wf_record_has_room(wf_recorder *recorder, size_t chunks) {
    return wf_record_make_room(recorder, chunks, 0, 0);
}

/* The plan's followers are copied as they lie. After them come the ways out of its last tasks. */
static void add_tasks(wf_recorder *recorder, const wf_plan *plan) {
    const uint32_t first_record = (uint32_t)recorder->records.count;
    const uint32_t first_vertex = (uint32_t)recorder->vertices.count;
    const uint32_t first_follower = (uint32_t)recorder->followers.count;
    uint32_t *followers = recorder->followers.items;
    for (size_t i = 0; i < plan->followers.count; i++)
        followers[first_follower + i] = first_vertex + plan->followers.items[i];
    uint32_t next_follower = first_follower + (uint32_t)plan->followers.count;
    for (size_t i = 0; i < plan->tasks.count; i++) {
        const wf_task *task = &plan->tasks.items[i];
        wf_vertex vertex = {0, 0, first_follower + task->first_follower, task->follower_count};
        if (task->step_count) {
            const wf_step *step = &plan->steps.items[task->first_step];
            vertex.first_record = first_record + (uint32_t)wf_step_place(step);
            vertex.record_count = step->chunk_count;
        }
        if (!task->follower_count) {
            vertex.first_follower = next_follower;
            vertex.follower_count = 1;
            followers[next_follower++] = first_vertex + (uint32_t)plan->tasks.count;
        }
        recorder->vertices.items[first_vertex + i] = vertex;
    }
    recorder->vertices.count += plan->tasks.count;
    recorder->followers.count = next_follower;
}

wf_task_record *wf_record_stage(wf_recorder *recorder, const wf_plan *ungrouped) {
    if (!ungrouped) recorder->dropping = true;
    if (!ungrouped || !wf_record_make_room(recorder, ungrouped->chunk_count, ungrouped->tasks.count,
                                           ungrouped->followers.count + ungrouped->tasks.count))
        return NULL;
    add_tasks(recorder, ungrouped);
    return add_records(recorder, ungrouped->chunk_count);
}

void wf_recorder_trim(wf_recorder *recorder) {
    const weft_allocator *allocator = recorder->allocator;
    WF_RELEASE(allocator, &recorder->records);
    WF_RELEASE(allocator, &recorder->commands);
    WF_RELEASE(allocator, &recorder->vertices);
    WF_RELEASE(allocator, &recorder->followers);
    WF_RELEASE(allocator, &recorder->states);
    if (recorder->forks) wf_forks_rest(recorder->forks, allocator);
}

void wf_recorder_release(wf_recorder *recorder) {
    wf_recorder_trim(recorder);
    wf_free(recorder->allocator, recorder->history.memory, recorder->history.size);
    wf_forks_destroy(recorder->forks, recorder->allocator);
    wf_hook_timer_release(&recorder->hooks);
    wf_outline_release(&recorder->outline);
    wf_outline_release(&recorder->retired_outline);
}
