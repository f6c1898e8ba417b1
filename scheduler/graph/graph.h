/* The serial order of a schedule's systems. */
#ifndef WF_GRAPH_GRAPH_H
#define WF_GRAPH_GRAPH_H

#include "scheduler/system/system.h"

/* An `after` or a `before`, between two systems of one layer. */
typedef struct wf_constraint {
    wf_system *earlier;
    wf_system *later;
    bool is_after; /* Declared by the later one. */
} wf_constraint;

typedef struct wf_order {
    WF_VECTOR(wf_system *) systems;       /* Each one's `actor.position` is its index plus 1. */
    WF_VECTOR(wf_constraint) constraints; /* Those of one `later` are together, in serial order. */
} wf_order;

/* `subject` begins each message. */
weft_status wf_order_build(wf_order *order, weft_world *world, const wf_system_list *system_list,
                           const char *subject);
void wf_order_release(wf_order *order, const weft_allocator *allocator);

/*
 * A stage's systems, and which of them must wait for the whole of another. Conflicts through own
 * rows are not here: they order single blocks, and the plan finds them.
 */

/* The systems come first among the nodes. The others are junctions: where several systems all
 * wait for several others, a junction between them keeps the edges from multiplying. */
typedef struct wf_node {
    bool waits;
    bool awaited;
    uint32_t after; /* One more than the last system that it waits for, or 0. */
    /* No system waits for the whole of another in its epoch, so one thread can take each block
     * through all of an epoch's systems. */
    uint32_t epoch;
    uint64_t waits_for; /* A hash of those nodes, or 0. */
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
    bool needs_upkeep; /* As one of its systems does. */
    WF_VECTOR(wf_node) nodes;
    WF_VECTOR(wf_edge) edges;
    WF_VECTOR(wf_cause) causes; /* One for each edge. */
} wf_graph;

/* `graph` has only its systems set. Of the constraints, those from earlier stages are ignored. */
bool wf_graph_build(wf_graph *graph, const weft_allocator *allocator,
                    const wf_constraint *constraints, size_t constraint_count);
void wf_graph_release(wf_graph *graph, const weft_allocator *allocator);

#endif
