#include "scheduler/tools/profile/frame_record.h"

#include "scheduler/plan/cost_model.h"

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

void wf_frame_record_measure(wf_frame_record *frame, wf_vertex_state *states) {
    uint64_t work_ns = 0;
    for (walk walker = begin_walk(frame, states); walker.first != NO_VERTEX;) {
        const uint32_t index = take_ready(&walker);
        const uint64_t duration_ns = duration_of(frame, index);
        work_ns += duration_ns;
        finish(&walker, index, states[index].ready_ns + duration_ns);
    }
    const uint32_t last = (uint32_t)frame->vertex_count - 1;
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
