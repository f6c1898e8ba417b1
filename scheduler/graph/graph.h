/*
 * A stage's dependency graph: which of its systems must wait for the whole of another. Conflicts
 * over a system's own rows are not here. They order single blocks, and the plan finds them.
 */
#ifndef WF_GRAPH_GRAPH_H
#define WF_GRAPH_GRAPH_H

#include "scheduler/system/system.h"

/* The serial order of a schedule's systems, and where sync points cut it into stages. */

/* An `after` or a `before`, between two systems of one layer. */
typedef struct wf_constraint {
    wf_system *earlier;
    wf_system *later;
    bool is_after; /* Declared by the later system. */
} wf_constraint;

typedef struct wf_constraints {
    const wf_constraint *items;
    size_t count;
} wf_constraints;

typedef struct wf_order {
    WF_VECTOR(wf_system *) systems;       /* Each one's `base.position` is its index plus 1. */
    WF_VECTOR(wf_constraint) constraints; /* Sorted by the position of `later`. */
} wf_order;

/* `subject` begins each message. */
weft_status wf_order_build(wf_order *order, weft_world *world, const wf_system_list *list,
                           const char *subject);
void wf_order_release(wf_order *order, const weft_allocator *allocator);

/* The part of an order that lies between two sync points. */
typedef struct wf_stage_bounds {
    wf_system *const *systems;
    uint32_t system_count;
    wf_constraints constraints; /* Those whose later system is in the stage. */
    /* The deferring system whose commands the stage waits for, if that is why it begins here. */
    const wf_system *awaited_deferrer;
} wf_stage_bounds;

/* How far an order has been cut into stages. It starts zeroed. */
typedef struct wf_stage_cursor {
    size_t system;
    size_t constraint;
    const wf_system *awaited_deferrer; /* For the next stage. */
} wf_stage_cursor;

/* Cuts off the next stage, or returns false at the end. The cuts depend on declarations alone. */
bool wf_order_next_stage(const wf_order *order, wf_stage_cursor *cursor, wf_stage_bounds *stage);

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
