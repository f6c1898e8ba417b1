/*
 * Deep copies that wait between the half of a transfer that can fail and the half that cannot.
 * They are taken out in the order in which they were made.
 */
#ifndef WF_STASH_H
#define WF_STASH_H

#include "core/world.h"

typedef struct wf_stash_run {
    const weft_type *type;
    size_t offset;
    size_t count;
} wf_stash_run;

/* All zero is empty. */
typedef struct wf_stash {
    char *bytes;
    size_t capacity;
    size_t used;
    size_t taken;
    WF_VECTOR(wf_stash_run) runs;
} wf_stash;

/* Copies `count` adjacent values through their type's `copy`, or reports why not. */
weft_status wf_stash_copy(wf_stash *stash, weft_world *world, const char *call,
                          const weft_type *type, const void *values, size_t count);
/* The next `count` values, which the caller now owns. */
const void *wf_stash_take(wf_stash *stash, const weft_type *type, size_t count);
/* Empties it. Unless they were taken, that destroys the values. */
void wf_stash_reset(wf_stash *stash, weft_world *world);
void wf_stash_release(wf_stash *stash, const weft_allocator *allocator);

#endif
