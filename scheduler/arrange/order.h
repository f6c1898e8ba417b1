/* The serial order of a schedule's systems. */
#ifndef WF_ORDER_H
#define WF_ORDER_H

#include "scheduler/systems/roster.h"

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
weft_status wf_order_build(wf_order *order, weft_world *world, const wf_roster *roster,
                           const char *subject);
void wf_order_release(wf_order *order, const weft_allocator *allocator);

#endif
