#include "scheduler/tools/profile/frame_record.h"

#include "core/base/memory.h"
#include "scheduler/plan/cost_model.h"

#include <string.h>

#define NO_VERTEX UINT32_MAX

/* A queue of the vertices whose waits are over. */
typedef struct walk {
    const wf_frame_record *frame;
    wf_vertex_state *states;
    uint32_t first;
    uint32_t last;
} walk;

static walk begin_walk(const wf_frame_record *frame, wf_vertex_state *states) {
    for (size_t i = 0; i < frame->vertex_count; i++)
        states[i] = (wf_vertex_state){.cause = NO_VERTEX, .next = NO_VERTEX};
    for (size_t i = 0; i < frame->follower_count; i++)
        states[frame->followers[i]].waits++;
    return (walk){frame, states, 0, 0};
}

static uint32_t take_ready(walk *walker) {
    const uint32_t taken = walker->first;
    walker->first = walker->states[taken].next;
    return taken;
}

static void enqueue(walk *walker, uint32_t index, bool at_front) {
    if (walker->first == NO_VERTEX) {
        walker->first = walker->last = index;
    } else if (at_front) {
        walker->states[index].next = walker->first;
        walker->first = index;
    } else {
        walker->states[walker->last].next = index;
        walker->last = index;
    }
}

/* As in a real run, the first follower that becomes ready is the next to start. */
WF_ALWAYS_INLINE void finish(walk *walker, uint32_t index, uint64_t end_ns) {
    const wf_vertex vertex = walker->frame->vertices[index];
    size_t readied = 0;
    for (size_t i = 0; i < vertex.follower_count; i++) {
        const uint32_t follower = walker->frame->followers[vertex.first_follower + i];
        wf_vertex_state *state = &walker->states[follower];
        if (end_ns >= state->ready_ns) {
            state->ready_ns = end_ns;
            state->cause = index;
        }
        if (--state->waits == 0) enqueue(walker, follower, readied++ == 0);
    }
}

static uint64_t duration_of(const wf_frame_record *frame, uint32_t index) {
    const wf_vertex *vertex = &frame->vertices[index];
    uint64_t duration_ns = 0;
    for (size_t i = 0; i < vertex->record_count; i++)
        duration_ns += frame->records[vertex->first_record + i].duration_ns;
    return duration_ns;
}

/* The frame's ticks were read inside its nanoseconds, so no task comes out shorter than it was, and
 * all lie within the frame. */
void wf_frame_record_convert(const wf_frame_record *frame) {
    WF_ASSERT(!frame->measured);
    const uint64_t origin = frame->start_ticks;
    const uint64_t ticks = frame->end_ticks > origin ? frame->end_ticks - origin : 1;
    const double ns_per_tick = (double)frame->duration_ns / (double)ticks;
    for (size_t i = 0; i < frame->record_count; i++) {
        wf_task_record *record = &frame->records[i];
        /* A chunk that did not run has no ticks, and a suspend may reset the counter. */
        if (record->start_ticks < origin || record->end_ticks < record->start_ticks ||
            record->end_ticks > frame->end_ticks)
            record->start_ticks = record->end_ticks = origin;
        const uint64_t from_ns = (uint64_t)((double)(record->start_ticks - origin) * ns_per_tick);
        const uint64_t to_ns = (uint64_t)((double)(record->end_ticks - origin) * ns_per_tick);
        record->start_ns = frame->start_ns + from_ns;
        record->duration_ns = to_ns - from_ns;
    }
}

void wf_frame_record_measure(wf_frame_record *frame, wf_vertex_state *states) {
    uint64_t work_ns = 0;
    for (walk walker = begin_walk(frame, states); walker.first != NO_VERTEX;) {
        const uint32_t index = take_ready(&walker);
        const uint64_t duration_ns = duration_of(frame, index);
        work_ns += duration_ns;
        finish(&walker, index, states[index].ready_ns + duration_ns);
    }
    const uint32_t last = (uint32_t)frame->vertex_count - 1;
    frame->measured = true;
    frame->work_ns = work_ns;
    frame->span_ns = states[last].ready_ns;
    for (uint32_t index = last; index != NO_VERTEX; index = states[index].cause) {
        const wf_vertex *vertex = &frame->vertices[index];
        for (size_t i = 0; i < vertex->record_count; i++)
            frame->records[vertex->first_record + i].critical = true;
    }
}

/* A vertex's time with the pool's overhead: a handover for each task, and a delay wherever work
 * fans out. */
static uint64_t shared_duration_of(const wf_frame_record *frame, uint32_t index) {
    const wf_vertex *vertex = &frame->vertices[index];
    if (vertex->record_count) return duration_of(frame, index) + WF_HANDOVER_NS;
    return vertex->follower_count > 1 ? WF_SHARING_NS : 0;
}

uint64_t wf_frame_record_replay(const wf_frame_record *frame, unsigned cores,
                                wf_vertex_state *states) {
    struct {
        uint64_t end_ns;
        uint32_t vertex;
    } running[WF_MAX_REPLAY_CORES] = {{0}};
    WF_ASSERT(cores > 0 && cores <= WF_MAX_REPLAY_CORES);
    unsigned busy = 0;
    uint64_t now_ns = 0;
    for (walk walker = begin_walk(frame, states); busy || walker.first != NO_VERTEX;) {
        for (; busy < cores && walker.first != NO_VERTEX; busy++) {
            running[busy].vertex = take_ready(&walker);
            running[busy].end_ns = now_ns + shared_duration_of(frame, running[busy].vertex);
        }
        unsigned soonest = 0;
        for (unsigned i = 1; i < busy; i++)
            if (running[i].end_ns < running[soonest].end_ns) soonest = i;
        now_ns = running[soonest].end_ns;
        finish(&walker, running[soonest].vertex, now_ns);
        running[soonest] = running[--busy];
    }
    /* A frame that sharing would slow down stays on the caller. */
    return now_ns < frame->work_ns ? now_ns : frame->work_ns;
}

size_t wf_history_entry_size(const wf_frame_record *frame) {
    return wf_round_up(sizeof(wf_history_entry) + frame->record_count * sizeof(wf_task_record) +
                           frame->system_count * sizeof(wf_command_counts) +
                           frame->hook_count * sizeof(wf_hook_totals) +
                           frame->flush_count * sizeof(wf_flush_record) +
                           frame->vertex_count * sizeof(wf_vertex) +
                           frame->follower_count * sizeof(uint32_t),
                       _Alignof(wf_history_entry));
}

static void drop_oldest(wf_history *history) {
    history->oldest = history->oldest->newer;
    if (--history->count == 0) history->newest = NULL;
}

/* Returns where `size` bytes fit without overwriting a frame, or NULL. */
static char *find_room(const wf_history *history, size_t size) {
    if (!history->newest) return history->memory;
    char *oldest = (char *)history->oldest;
    char *after_newest = (char *)history->newest + history->newest->size;
    if (after_newest <= oldest)
        return (size_t)(oldest - after_newest) >= size ? after_newest : NULL;
    if ((size_t)(history->memory + history->size - after_newest) >= size) return after_newest;
    return (size_t)(oldest - history->memory) >= size ? history->memory : NULL;
}

static void *copy_array(char **cursor, const void *items, size_t size) {
    void *copy = *cursor;
    if (size) memcpy(copy, items, size);
    *cursor += size;
    return copy;
}

size_t wf_history_add(wf_history *history, const wf_frame_record *frame) {
    if (history->count == history->max_frames) drop_oldest(history);
    const size_t size = wf_history_entry_size(frame);
    WF_ASSERT(size <= history->size);
    size_t evicted = 0;
    char *room;
    for (; !(room = find_room(history, size)); evicted++)
        drop_oldest(history);

    wf_history_entry *entry = (wf_history_entry *)(void *)room;
    *entry = (wf_history_entry){*frame, NULL, size};
    char *cursor = (char *)(entry + 1);
    wf_frame_record *copy = &entry->frame;
    copy->records =
        copy_array(&cursor, frame->records, frame->record_count * sizeof(wf_task_record));
    copy->commands =
        copy_array(&cursor, frame->commands, frame->system_count * sizeof(wf_command_counts));
    copy->hooks = copy_array(&cursor, frame->hooks, frame->hook_count * sizeof(wf_hook_totals));
    copy->flushes =
        copy_array(&cursor, frame->flushes, frame->flush_count * sizeof(wf_flush_record));
    copy->vertices = copy_array(&cursor, frame->vertices, frame->vertex_count * sizeof(wf_vertex));
    copy->followers =
        copy_array(&cursor, frame->followers, frame->follower_count * sizeof(uint32_t));
    *(history->newest ? &history->newest->newer : &history->oldest) = entry;
    history->count++;
    history->newest = entry;
    return evicted;
}
