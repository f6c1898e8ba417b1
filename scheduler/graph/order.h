/* The serial order of a schedule's systems, and where sync points cut it into stages. */
#ifndef WF_GRAPH_ORDER_H
#define WF_GRAPH_ORDER_H

#include "scheduler/system/system_list.h"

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

#endif
