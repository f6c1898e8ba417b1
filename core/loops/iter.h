#ifndef WF_ITER_H
#define WF_ITER_H

#include <weft/iter.h>

/* For when an exclusive system has returned: reports the iterators that it left open, and frees
 * the world of them. */
void wf_iterators_abandon(weft_world *world);

#endif
