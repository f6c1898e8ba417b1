#include "scheduler/tools/profile/trace.h"

#include "scheduler/plan/cost_model.h"

#define NO_VERTEX UINT32_MAX

/* A queue of the vertices whose waits are over. */
typedef struct walk {
    const wf_trace *trace;
    wf_visit_state *states;
    uint32_t first;
    uint32_t last;
} walk;

static walk begin_walk(const wf_trace *trace, wf_visit_state *states) {
    for (size_t i = 0; i < trace->vertex_count; i++)
        states[i] = (wf_visit_state){.cause = NO_VERTEX, .next = NO_VERTEX};
    for (size_t i = 0; i < trace->follower_count; i++)
        states[trace->followers[i]].waits++;
    return (walk){trace, states, 0, 0};
}

static uint32_t take_ready(walk *way) {
    const uint32_t taken = way->first;
    way->first = way->states[taken].next;
    return taken;
}

static void enqueue(walk *way, uint32_t index, bool at_front) {
    if (way->first == NO_VERTEX) {
        way->first = way->last = index;
    } else if (at_front) {
        way->states[index].next = way->first;
        way->first = index;
    } else {
        way->states[way->last].next = index;
        way->last = index;
    }
}

/* As in a run, the first follower that this makes ready is the next to start. */
WF_ALWAYS_INLINE void finish(walk *way, uint32_t index, uint64_t end_ns) {
    const wf_vertex vertex = way->trace->vertices[index];
    size_t readied = 0;
    for (size_t i = 0; i < vertex.follower_count; i++) {
        const uint32_t follower = way->trace->followers[vertex.first_follower + i];
        wf_visit_state *state = &way->states[follower];
        if (end_ns >= state->ready_ns) {
            state->ready_ns = end_ns;
            state->cause = index;
        }
        if (--state->waits == 0) enqueue(way, follower, readied++ == 0);
    }
}

static uint64_t duration_of(const wf_trace *trace, uint32_t index) {
    const wf_vertex *vertex = &trace->vertices[index];
    uint64_t duration_ns = 0;
    for (size_t i = 0; i < vertex->record_count; i++)
        duration_ns += trace->records[vertex->first_record + i].duration_ns;
    return duration_ns;
}

void wf_trace_measure(wf_trace *trace, wf_visit_state *states) {
    uint64_t work_ns = 0;
    for (walk way = begin_walk(trace, states); way.first != NO_VERTEX;) {
        const uint32_t index = take_ready(&way);
        const uint64_t duration_ns = duration_of(trace, index);
        work_ns += duration_ns;
        finish(&way, index, states[index].ready_ns + duration_ns);
    }
    const uint32_t last = (uint32_t)trace->vertex_count - 1;
    trace->work_ns = work_ns;
    trace->span_ns = states[last].ready_ns;
    for (uint32_t index = last; index != NO_VERTEX; index = states[index].cause) {
        const wf_vertex *vertex = &trace->vertices[index];
        for (size_t i = 0; i < vertex->record_count; i++)
            trace->records[vertex->first_record + i].critical = true;
    }
}

/* With what the pool adds: a hand-over for each task, and a delay wherever work fans out. */
static uint64_t shared_duration_of(const wf_trace *trace, uint32_t index) {
    const wf_vertex *vertex = &trace->vertices[index];
    if (vertex->record_count) return duration_of(trace, index) + WF_HANDOVER_NS;
    return vertex->follower_count > 1 ? WF_SHARING_NS : 0;
}

uint64_t wf_trace_replay(const wf_trace *trace, unsigned cores, wf_visit_state *states) {
    struct {
        uint64_t end_ns;
        uint32_t vertex;
    } running[WF_MOST_REPLAY_CORES] = {{0}};
    unsigned busy = 0;
    uint64_t now_ns = 0;
    for (walk way = begin_walk(trace, states); busy || way.first != NO_VERTEX;) {
        for (; busy < cores && way.first != NO_VERTEX; busy++) {
            running[busy].vertex = take_ready(&way);
            running[busy].end_ns = now_ns + shared_duration_of(trace, running[busy].vertex);
        }
        unsigned soonest = 0;
        for (unsigned i = 1; i < busy; i++)
            if (running[i].end_ns < running[soonest].end_ns) soonest = i;
        now_ns = running[soonest].end_ns;
        finish(&way, running[soonest].vertex, now_ns);
        running[soonest] = running[--busy];
    }
    /* A frame that sharing would slow down stays on the caller. */
    return now_ns < trace->work_ns ? now_ns : trace->work_ns;
}
