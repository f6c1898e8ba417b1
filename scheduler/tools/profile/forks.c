#include "scheduler/tools/profile/forks.h"

#include "scheduler/tools/profile/stopwatch.h"

static size_t record_size(size_t tracks) {
    return sizeof(wf_forks) + tracks * sizeof(wf_track);
}

wf_forks *wf_forks_create(const weft_allocator *allocator, unsigned threads) {
    const size_t tracks = wf_threads_with_helpers(threads);
    wf_forks *forks = wf_alloc(allocator, record_size(tracks), _Alignof(wf_forks));
    if (!forks) return NULL;
    memset(forks, 0, record_size(tracks));
    forks->track_count = tracks;
    return forks;
}

void wf_forks_destroy(wf_forks *forks, const weft_allocator *allocator) {
    if (forks) wf_free(allocator, forks, record_size(forks->track_count));
}

/* Relaxed, as all here: the numbers need only differ, and the rest is read after the stage. */
static uint32_t add_joints(wf_forks *forks, unsigned count) {
    return atomic_fetch_add_explicit(&forks->joints, count, memory_order_relaxed) + 1;
}

static void miss(wf_forks *forks) {
    atomic_store_explicit(&forks->missed, true, memory_order_relaxed);
}

static void end_stretch(const wf_recorder *recorder, wf_track *track, uint32_t to) {
    const wf_open_task *open = &track->open;
    wf_fork_stretch stretch = {wf_stopwatch_stop(open->watch, open->task), open->last_joint, to};
    if (open->task->kind != WEFT_TASK_RANGE) {
        stretch.record.rows = 0;
        stretch.record.continues = true;
    }
    if (track->stretches.count * sizeof stretch > recorder->history.size ||
        !WF_PUSH(recorder->allocator, &track->stretches, stretch))
        miss(recorder->forks);
}

wf_fork wf_record_fork(const wf_recorder *recorder, const wf_thread_context *thread) {
    if (thread->index >= recorder->forks->track_count) return (wf_fork){0};
    wf_track *track = &recorder->forks->tracks[thread->index];
    wf_open_task *open = &track->open;
    if (!open->watch) return (wf_fork){0};
    if (!open->last_joint) open->first_joint = open->last_joint = add_joints(recorder->forks, 1);
    wf_fork fork = {recorder, *open->task, add_joints(recorder->forks, 2)};
    fork.task.kind = WEFT_TASK_RANGE;
    end_stretch(recorder, track, fork.joint);
    return fork;
}

void wf_record_range(const wf_fork *fork, const wf_parallel_loop *loop, wf_thread_context *thread,
                     unsigned worker, size_t index) {
    wf_forks *forks = fork->recorder->forks;
    /* A host's job system may bring more threads than the pool was said to have. */
    if (thread->index >= forks->track_count || worker >= WEFT_MAX_THREADS) {
        miss(forks);
        wf_range_run(loop, thread, index);
        return;
    }
    wf_track *track = &forks->tracks[thread->index];
    const wf_open_task outer = track->open;
    wf_stopwatch watch = {.recorder = fork->recorder};
    weft_task task = fork->task;
    task.worker = outer.watch ? outer.task->worker : worker;
    task.rows = wf_range_items(loop, index);
    track->open = (wf_open_task){&watch, &task, fork->joint, fork->joint};
    wf_stopwatch_start(&watch, &task);
    wf_range_run(loop, thread, index);
    end_stretch(fork->recorder, track, fork->joint + 1);
    track->open = outer;
}

void wf_record_join(const wf_fork *fork, const wf_thread_context *thread) {
    wf_open_task *open = &fork->recorder->forks->tracks[thread->index].open;
    open->last_joint = fork->joint + 1;
    open->watch->now_ns = 0;
    wf_stopwatch_start(open->watch, open->task);
}

void wf_forks_note_call(const wf_recorder *recorder, wf_track *track, size_t record) {
    const wf_forked_call call = {(uint32_t)record, track->open.first_joint, track->open.last_joint};
    if (!WF_PUSH(recorder->allocator, &track->calls, call)) miss(recorder->forks);
}

/* The new vertices are one that leads past them all, the joints, and those added as they come. */
typedef struct merger {
    wf_recorder *recorder;
    size_t joint_base; /* Joint j is the vertex at this plus j. */
} merger;

#define EACH_TRACK(track, forks)                                                                 \
    for (wf_track * (track) = (forks)->tracks; (track) < (forks)->tracks + (forks)->track_count; \
         (track)++)

static wf_vertex *joint_at(const merger *merge, uint32_t joint) {
    return &merge->recorder->vertices.items[merge->joint_base + joint];
}

/* Returns a vertex that has no records, and one follower. */
static wf_vertex leading_to(wf_recorder *recorder, size_t follower) {
    WF_PUT(&recorder->followers, (uint32_t)follower);
    return (wf_vertex){0, 0, (uint32_t)recorder->followers.count - 1, 1};
}

static void add_joint_vertices(const merger *merge, size_t joints) {
    wf_recorder *recorder = merge->recorder;
    for (size_t i = 0; i < joints; i++)
        WF_PUT(&recorder->vertices, (wf_vertex){0});
    EACH_TRACK(track, recorder->forks) {
        for (size_t i = 0; i < track->stretches.count; i++)
            joint_at(merge, track->stretches.items[i].from)->follower_count++;
        for (size_t i = 0; i < track->calls.count; i++)
            joint_at(merge, track->calls.items[i].last_joint)->follower_count++;
    }
    for (uint32_t joint = 1; joint <= joints; joint++) {
        wf_vertex *vertex = joint_at(merge, joint);
        vertex->first_follower = (uint32_t)recorder->followers.count;
        recorder->followers.count += vertex->follower_count;
        vertex->follower_count = 0;
    }
}

static void add_after_joint(const merger *merge, uint32_t joint, wf_vertex added) {
    wf_recorder *recorder = merge->recorder;
    wf_vertex *vertex = joint_at(merge, joint);
    recorder->followers.items[vertex->first_follower + vertex->follower_count++] =
        (uint32_t)recorder->vertices.count;
    WF_PUT(&recorder->vertices, added);
}

static void add_stretch(const merger *merge, const wf_fork_stretch *stretch) {
    wf_recorder *recorder = merge->recorder;
    wf_vertex vertex = leading_to(recorder, merge->joint_base + stretch->to);
    vertex.first_record = (uint32_t)recorder->records.count;
    vertex.record_count = 1;
    WF_PUT(&recorder->records, stretch->record);
    add_after_joint(merge, stretch->from, vertex);
}

/* What led to the call now leads to its first joint, and the call follows its last. */
static void add_call(const merger *merge, const wf_forked_call *call) {
    wf_recorder *recorder = merge->recorder;
    wf_vertex *planned = &recorder->vertices.items[recorder->forks->owners.items[call->record]];
    add_after_joint(merge, call->last_joint, *planned);
    *planned = leading_to(recorder, merge->joint_base + call->first_joint);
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

static bool merge_all(wf_recorder *recorder, size_t joints) {
    size_t stretches = 0;
    size_t calls = 0;
    EACH_TRACK(track, recorder->forks) {
        stretches += track->stretches.count;
        calls += track->calls.count;
    }
    const size_t vertices = 1 + joints + stretches + calls;
    if (!wf_record_make_room(recorder, stretches, vertices, 1 + 2 * (stretches + calls)) ||
        !find_owners(recorder))
        return false;
    const merger merge = {recorder, recorder->vertices.count};
    const wf_vertex past = leading_to(recorder, merge.joint_base + vertices);
    WF_PUT(&recorder->vertices, past);
    add_joint_vertices(&merge, joints);
    EACH_TRACK(track, recorder->forks) {
        for (size_t i = 0; i < track->stretches.count; i++)
            add_stretch(&merge, &track->stretches.items[i]);
        for (size_t i = 0; i < track->calls.count; i++)
            add_call(&merge, &track->calls.items[i]);
    }
    return true;
}

bool wf_forks_merge(wf_recorder *recorder) {
    wf_forks *forks = recorder->forks;
    const size_t joints = atomic_load_explicit(&forks->joints, memory_order_relaxed);
    if (!joints) return true;
    const bool merged = !atomic_exchange_explicit(&forks->missed, false, memory_order_relaxed) &&
                        merge_all(recorder, joints);
    atomic_store_explicit(&forks->joints, 0, memory_order_relaxed);
    EACH_TRACK(track, forks) {
        track->stretches.count = track->calls.count = 0;
    }
    return merged;
}

void wf_forks_rest(wf_forks *forks, const weft_allocator *allocator) {
    WF_RELEASE(allocator, &forks->owners);
    EACH_TRACK(track, forks) {
        WF_RELEASE(allocator, &track->stretches);
        WF_RELEASE(allocator, &track->calls);
    }
}
