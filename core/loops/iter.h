#ifndef WF_ITER_H
#define WF_ITER_H

#include <weft/iter.h>

/* The iterators that keep the world in WF_ITERATING. They may end in any order. */
typedef struct wf_iterators {
    unsigned open;
    unsigned scopes; /* How many error scopes were open when the first began. */
    uint64_t series; /* Rises when the first begins, so that one left from before can be told. */
} wf_iterators;

/* For when an exclusive system has returned: reports the iterators that it left open, and frees
 * the world of them. */
void wf_iterators_abandon(weft_world *world);

#endif
