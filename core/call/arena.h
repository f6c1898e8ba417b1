/*
 * The memory behind weft_scratch: a stack for each seat. A callback's share is given back by
 * restoring `used`. What does not fit is allocated on its own, until the stack can be made larger.
 */
#ifndef WF_ARENA_H
#define WF_ARENA_H

#include "core/base/memory.h"

typedef struct wf_arena {
    size_t used; /* With what did not fit, so it may pass `size`. */
    /* Held on other seats by the calls around this one, which this seat may have to make too. */
    size_t elsewhere;
    char *memory;
    size_t size;
    struct wf_spill *spills; /* The latest first. */
} wf_arena;

/* After a run or a parallel loop, makes every seat's stack as large as any has had to be: who runs
 * a call varies, and a steady frame must not allocate. It does without what it cannot get. */
void wf_arenas_level(weft_world *world);
/* Frees the stacks that are not in use. */
void wf_arenas_trim(weft_world *world);

#endif
