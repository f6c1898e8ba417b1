/*
 * A stage's dependency graph: which of its systems must wait for the whole of another. Conflicts
 * over a system's own rows are not here. They order single blocks, and the plan finds them.
 */
#ifndef WF_GRAPH_GRAPH_H
#define WF_GRAPH_GRAPH_H

#include "scheduler/graph/order.h"

/* The first nodes are the systems. The rest are junctions: where several systems all wait for
 * several others, a junction between them keeps the edges from multiplying. */
typedef struct wf_node {
    bool waits;
    bool awaited;
    uint32_t after; /* One more than the last system that it waits for, or 0. */
    /* An epoch is a run of systems of which none waits for the whole of another. So one thread can
     * take each block through all the systems of an epoch. */
    uint32_t epoch;
    uint64_t waits_for; /* A hash of the nodes that it waits for, or 0. */
} wf_node;

typedef struct wf_edge {
    uint32_t from;
    uint32_t to;
} wf_edge;

typedef enum wf_channel {
    WF_RESOURCE_CHANNEL,
    WF_OTHERS_AND_ROW_WRITERS,
    WF_OTHERS_AND_ROW_READERS,
    WF_EVENT_CHANNEL,
    WF_CONTEXT_CHANNEL,
    WF_MAIN_THREAD_CHANNEL,
    WF_ID_CHANNEL,
    WF_AFTER,
    WF_BEFORE
} wf_channel;

/* Why there is an edge. */
typedef struct wf_cause {
    wf_channel channel;
    const wf_type *type; /* For the first four channels. */
} wf_cause;

typedef struct wf_graph {
    wf_system *const *systems; /* In serial order. */
    uint32_t system_count;
    uint32_t epoch_count;
    bool has_pairs;
    bool has_waves;
    bool needs_upkeep; /* True if any of its systems does. */
    WF_VECTOR(wf_node) nodes;
    WF_VECTOR(wf_edge) edges;
    WF_VECTOR(wf_cause) causes; /* One for each edge. */
} wf_graph;

/* Ignores constraints on systems of earlier stages. False if there is no memory, and then the graph
 * holds none. */
bool wf_graph_build(wf_graph *graph, const weft_allocator *allocator, const wf_stage_bounds *stage);
void wf_graph_release(wf_graph *graph, const weft_allocator *allocator);

#endif
