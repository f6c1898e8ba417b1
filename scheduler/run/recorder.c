/*
 * The frame's graph grows part by part. Each part ends by leading to the next vertex to be added,
 * which is the only way into the next part. So the parts follow each other as they did in the run.
 */
#include "scheduler/run/recorder.h"

#include <string.h>

#define EACH_TRACK(track, forks)                                                                 \
    for (wf_track * (track) = (forks)->tracks; (track) < (forks)->tracks + (forks)->track_count; \
         (track)++)

/* Reserves this many more of each. If it cannot, it drops the frame. */
static bool make_room(wf_recorder *recorder, size_t records, size_t vertices, size_t followers) {
    const weft_allocator *allocator = recorder->allocator;
    records += recorder->records.count;
    vertices += recorder->vertices.count;
    followers += recorder->followers.count;
    const size_t size = records * sizeof(wf_task_record) + vertices * sizeof(wf_vertex) +
                        followers * sizeof(uint32_t);
    recorder->dropping = recorder->dropping || size > recorder->size_limit ||
                         wf_max(records, followers) > UINT32_MAX / 2 ||
                         !WF_RESERVE(allocator, &recorder->records, records) ||
                         !WF_RESERVE(allocator, &recorder->vertices, vertices) ||
                         !WF_RESERVE(allocator, &recorder->followers, followers);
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

/* Adds a follower to the latest vertex. */
static void add_follower(wf_recorder *recorder, size_t follower) {
    WF_PUT(&recorder->followers, (uint32_t)follower);
    recorder->vertices.items[recorder->vertices.count - 1].follower_count++;
}

/* Serial tasks and flushes. */

static weft_task task_of(const wf_recorder *recorder, weft_task_kind kind,
                         const wf_system *system) {
    if (system)
        return (weft_task){
            .kind = kind, .name = system->info.name, .index = wf_system_index(system)};
    return (weft_task){.kind = kind, .name = wf_task_kind_name(kind), .index = recorder->sync};
}

void wf_flush_work_add(wf_flush_work *sum, const wf_flush_work *before,
                       const wf_flush_work *after) {
    sum->rows.spawned += after->rows.spawned - before->rows.spawned;
    sum->rows.despawned += after->rows.despawned - before->rows.despawned;
    sum->rows.moved += after->rows.moved - before->rows.moved;
    sum->rows.edited_in_place += after->rows.edited_in_place - before->rows.edited_in_place;
    sum->rows.links += after->rows.links - before->rows.links;
    sum->rows.dropped += after->rows.dropped - before->rows.dropped;
    sum->rows.callbacks += after->rows.callbacks - before->rows.callbacks;
    sum->rows.bytes += after->rows.bytes - before->rows.bytes;
    sum->hooks.spent_ns += after->hooks.spent_ns - before->hooks.spent_ns;
    sum->hooks.calls += after->hooks.calls - before->hooks.calls;
}

static wf_flush_work flushed_so_far(const wf_recorder *recorder) {
    return (wf_flush_work){*recorder->flush_totals, recorder->hook_totals};
}

/* A flush changes its totals only in its serial tasks. */
static void add_flush_work(wf_recorder *recorder) {
    const size_t count = recorder->flushes.count;
    if ((!count || recorder->flushes.items[count - 1].sync != recorder->sync) &&
        !WF_PUSH(recorder->allocator, &recorder->flushes,
                 (wf_flush_record){.sync = recorder->sync})) {
        recorder->dropping = true;
        return;
    }
    const wf_flush_work now = flushed_so_far(recorder);
    wf_flush_work_add(&recorder->flushes.items[recorder->flushes.count - 1].work,
                      &recorder->flushed_before, &now);
}

void wf_record_serial_begin(wf_recorder *recorder, weft_task_kind kind, const wf_system *system) {
    recorder->serial_watch = (wf_stopwatch){.recorder = recorder};
    recorder->serial_task = task_of(recorder, kind, system);
    if (kind == WEFT_TASK_FLUSH) recorder->flushed_before = flushed_so_far(recorder);
    wf_stopwatch_begin(&recorder->serial_watch, &recorder->serial_task);
}

void wf_record_serial_end(wf_recorder *recorder) {
    if (recorder->serial_task.kind == WEFT_TASK_FLUSH && !recorder->dropping)
        add_flush_work(recorder);
    if (make_room(recorder, 1, 1, 1)) {
        add_vertex(recorder, recorder->records.count, 1);
        add_follower(recorder, recorder->vertices.count);
        recorder->serial_watch.records = add_records(recorder, 1);
    }
    wf_stopwatch_end(&recorder->serial_watch, &recorder->serial_task, 0);
}

static wf_task_record *add_fork(wf_recorder *recorder, size_t count) {
    if (!make_room(recorder, count, count + 1, 2 * count)) return NULL;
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

/* Stages. */

bool wf_record_has_room(wf_recorder *recorder, size_t chunks) {
    return make_room(recorder, chunks, 0, 0);
}

/* Copies the plan's followers in their order. Then it adds one for each task that has none, which
 * leads to the next part of the frame. */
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
        const wf_chunk_range chunks = plan->chunks.items[i];
        wf_vertex vertex = {first_record + chunks.first, chunks.count,
                            first_follower + task->first_follower, task->follower_count};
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
    if (!ungrouped || !make_room(recorder, ungrouped->chunk_count, ungrouped->tasks.count,
                                 ungrouped->followers.count + ungrouped->tasks.count))
        return NULL;
    add_tasks(recorder, ungrouped);
    return add_records(recorder, ungrouped->chunk_count);
}

/*
 * Parallel loops within a call. No plan foresees them, so each thread context lists its intervals
 * of work as it goes, and they are merged into the graph at the end of the frame.
 *
 * A call that forks is cut into intervals, each from one junction to another. The interval before a
 * loop leads to the fork, each range leads from the fork to the join, and the next interval starts
 * at the join. The call's own record holds its last interval. Time spent waiting at a join is in no
 * interval.
 */

/* Relaxed here and below: the numbers only need to be distinct, and the rest is read after the
 * stage. */
static uint32_t add_junctions(wf_forks *forks, unsigned count) {
    return atomic_fetch_add_explicit(&forks->junctions, count, memory_order_relaxed) + 1;
}

static void note_missed(wf_forks *forks) {
    atomic_store_explicit(&forks->missed, true, memory_order_relaxed);
}

static void end_interval(const wf_recorder *recorder, wf_track *track, uint32_t to) {
    const wf_open_task *open = &track->open;
    wf_interval interval = {wf_stopwatch_stop(open->watch, open->task), open->last_junction, to};
    if (open->task->kind != WEFT_TASK_RANGE) {
        interval.record.rows = 0;
        interval.record.continues = true;
    }
    if (track->intervals.count * sizeof interval > recorder->size_limit ||
        !WF_PUSH(recorder->allocator, &track->intervals, interval))
        note_missed(recorder->forks);
}

wf_fork wf_record_fork(const wf_recorder *recorder, const wf_thread_context *thread) {
    if (thread->index >= recorder->forks->track_count) return (wf_fork){0};
    wf_track *track = &recorder->forks->tracks[thread->index];
    wf_open_task *open = &track->open;
    if (!open->watch) return (wf_fork){0};
    if (!open->last_junction)
        open->first_junction = open->last_junction = add_junctions(recorder->forks, 1);
    wf_fork fork = {recorder, *open->task, add_junctions(recorder->forks, 2)};
    fork.task.kind = WEFT_TASK_RANGE;
    end_interval(recorder, track, fork.junction);
    return fork;
}

void wf_record_range(const wf_fork *fork, const wf_parallel_loop *loop, wf_thread_context *thread,
                     unsigned worker, size_t index) {
    wf_forks *forks = fork->recorder->forks;
    /* A host's job system may bring more threads than the pool was said to have. */
    if (thread->index >= forks->track_count || worker >= WEFT_MAX_THREADS) {
        note_missed(forks);
        wf_range_run(loop, thread, index);
        return;
    }
    wf_track *track = &forks->tracks[thread->index];
    const wf_open_task outer = track->open;
    wf_stopwatch watch = {.recorder = fork->recorder};
    weft_task task = fork->task;
    task.worker = outer.watch ? outer.task->worker : worker;
    task.rows = wf_range_items(loop, index);
    track->open = (wf_open_task){&watch, &task, fork->junction, fork->junction};
    wf_stopwatch_start(&watch, &task);
    wf_range_run(loop, thread, index);
    end_interval(fork->recorder, track, fork->junction + 1);
    track->open = outer;
}

void wf_record_join(const wf_fork *fork, const wf_thread_context *thread) {
    wf_open_task *open = &fork->recorder->forks->tracks[thread->index].open;
    open->last_junction = fork->junction + 1;
    open->watch->now_ticks = 0;
    wf_stopwatch_start(open->watch, open->task);
}

void wf_forks_note_call(const wf_recorder *recorder, wf_track *track, size_t record) {
    const wf_forked_call call = {(uint32_t)record, track->open.first_junction,
                                 track->open.last_junction};
    if (!WF_PUSH(recorder->allocator, &track->calls, call)) note_missed(recorder->forks);
}

/* Merging adds one vertex that leads past all the new ones, then the junctions, and then the
 * vertices of intervals and calls. */
typedef struct merger {
    wf_recorder *recorder;
    size_t junction_base; /* Junction j is the vertex junction_base + j. */
} merger;

static wf_vertex *junction_at(const merger *merge, uint32_t junction) {
    return &merge->recorder->vertices.items[merge->junction_base + junction];
}

/* Returns a vertex that has no records, and one follower. */
static wf_vertex leading_to(wf_recorder *recorder, size_t follower) {
    WF_PUT(&recorder->followers, (uint32_t)follower);
    return (wf_vertex){0, 0, (uint32_t)recorder->followers.count - 1, 1};
}

static void add_junction_vertices(const merger *merge, size_t junctions) {
    wf_recorder *recorder = merge->recorder;
    for (size_t i = 0; i < junctions; i++)
        WF_PUT(&recorder->vertices, (wf_vertex){0});
    EACH_TRACK(track, recorder->forks) {
        for (size_t i = 0; i < track->intervals.count; i++)
            junction_at(merge, track->intervals.items[i].from)->follower_count++;
        for (size_t i = 0; i < track->calls.count; i++)
            junction_at(merge, track->calls.items[i].last_junction)->follower_count++;
    }
    for (uint32_t junction = 1; junction <= junctions; junction++) {
        wf_vertex *vertex = junction_at(merge, junction);
        vertex->first_follower = (uint32_t)recorder->followers.count;
        recorder->followers.count += vertex->follower_count;
        vertex->follower_count = 0;
    }
}

static void add_after_junction(const merger *merge, uint32_t junction, wf_vertex added) {
    wf_recorder *recorder = merge->recorder;
    wf_vertex *vertex = junction_at(merge, junction);
    recorder->followers.items[vertex->first_follower + vertex->follower_count++] =
        (uint32_t)recorder->vertices.count;
    WF_PUT(&recorder->vertices, added);
}

static void add_interval(const merger *merge, const wf_interval *interval) {
    wf_recorder *recorder = merge->recorder;
    wf_vertex vertex = leading_to(recorder, merge->junction_base + interval->to);
    vertex.first_record = (uint32_t)recorder->records.count;
    vertex.record_count = 1;
    WF_PUT(&recorder->records, interval->record);
    add_after_junction(merge, interval->from, vertex);
}

/* Whatever led to the call now leads to its first junction, and the call follows its last. */
static void add_call(const merger *merge, const wf_forked_call *call) {
    wf_recorder *recorder = merge->recorder;
    wf_vertex *planned = &recorder->vertices.items[recorder->forks->owners.items[call->record]];
    add_after_junction(merge, call->last_junction, *planned);
    *planned = leading_to(recorder, merge->junction_base + call->first_junction);
}

static bool find_owners(wf_recorder *recorder) {
    wf_forks *forks = recorder->forks;
    if (!WF_RESERVE(recorder->allocator, &forks->owners, recorder->records.count)) return false;
    for (uint32_t i = 0; i < recorder->vertices.count; i++) {
        const wf_vertex *vertex = &recorder->vertices.items[i];
        for (size_t k = 0; k < vertex->record_count; k++)
            forks->owners.items[vertex->first_record + k] = i;
    }
    return true;
}

static bool merge_all(wf_recorder *recorder, size_t junctions) {
    size_t intervals = 0;
    size_t calls = 0;
    EACH_TRACK(track, recorder->forks) {
        intervals += track->intervals.count;
        calls += track->calls.count;
    }
    const size_t vertices = 1 + junctions + intervals + calls;
    if (!make_room(recorder, intervals, vertices, 1 + 2 * (intervals + calls)) ||
        !find_owners(recorder))
        return false;
    const merger merge = {recorder, recorder->vertices.count};
    const wf_vertex past = leading_to(recorder, merge.junction_base + vertices);
    WF_PUT(&recorder->vertices, past);
    add_junction_vertices(&merge, junctions);
    EACH_TRACK(track, recorder->forks) {
        for (size_t i = 0; i < track->intervals.count; i++)
            add_interval(&merge, &track->intervals.items[i]);
        for (size_t i = 0; i < track->calls.count; i++)
            add_call(&merge, &track->calls.items[i]);
    }
    return true;
}

/* Adds the frame's intervals to its graph, which must not have its last vertex yet. False if there
 * is no room. Either way it clears the intervals. */
static bool merge_forks(wf_recorder *recorder) {
    wf_forks *forks = recorder->forks;
    const size_t junctions = atomic_load_explicit(&forks->junctions, memory_order_relaxed);
    if (!junctions) return true;
    const bool merged = !atomic_exchange_explicit(&forks->missed, false, memory_order_relaxed) &&
                        merge_all(recorder, junctions);
    atomic_store_explicit(&forks->junctions, 0, memory_order_relaxed);
    EACH_TRACK(track, forks) {
        track->intervals.count = track->calls.count = 0;
    }
    return merged;
}

/* Frames, and the recorder's lifetime. */

void wf_record_frame_begin(wf_recorder *recorder) {
    recorder->records.count = recorder->vertices.count = recorder->followers.count = 0;
    recorder->flushes.count = recorder->sync = 0;
    recorder->dropping = false;
}

void wf_record_clock_begin(wf_recorder *recorder) {
    recorder->start_ns = wf_now_ns();
    recorder->start_ticks = wf_ticks_in_order(recorder->tick_source);
}

bool wf_record_frame_end(wf_recorder *recorder) {
    recorder->end_ticks = wf_ticks_in_order(recorder->tick_source);
    recorder->end_ns = wf_now_ns();
    if (!merge_forks(recorder) || !make_room(recorder, 0, 1, 0)) return false;
    add_vertex(recorder, 0, 0);

    return true;
}

static size_t forks_size(size_t tracks) {
    return sizeof(wf_forks) + tracks * sizeof(wf_track);
}

bool wf_recorder_start(wf_recorder *recorder, unsigned threads) {
    WF_ASSERT(!recorder->forks);
    const size_t tracks = wf_threads_with_helpers(threads);
    recorder->forks = wf_alloc(recorder->allocator, forks_size(tracks), _Alignof(wf_forks));
    if (!recorder->forks) return false;
    memset(recorder->forks, 0, forks_size(tracks));
    recorder->tick_source = wf_best_tick_source();
    recorder->forks->track_count = tracks;
    return true;
}

void wf_recorder_trim(wf_recorder *recorder) {
    const weft_allocator *allocator = recorder->allocator;
    WF_RELEASE(allocator, &recorder->records);
    WF_RELEASE(allocator, &recorder->vertices);
    WF_RELEASE(allocator, &recorder->followers);
    WF_RELEASE(allocator, &recorder->flushes);
    if (!recorder->forks) return;
    WF_RELEASE(allocator, &recorder->forks->owners);
    EACH_TRACK(track, recorder->forks) {
        WF_RELEASE(allocator, &track->intervals);
        WF_RELEASE(allocator, &track->calls);
    }
}

void wf_recorder_release(wf_recorder *recorder) {
    wf_recorder_trim(recorder);
    if (recorder->forks)
        wf_free(recorder->allocator, recorder->forks, forks_size(recorder->forks->track_count));
}
