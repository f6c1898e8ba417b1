/*
 * Builders, and a world's list of them. They are not modules: systems make and destroy them
 * side by side, and a component or a resource may own one, which must then outlast it.
 */
#ifndef WF_CHANGE_BUILDERS_H
#define WF_CHANGE_BUILDERS_H

#include "core/state/parts.h"

#include <weft/builder.h>

#include <pthread.h>

struct weft_builder {
    weft_world *world;
    weft_builder *next;
    weft_builder **link; /* What points to it. */
    /* Each has its own copy of a descriptor, and room for a value. The first `held` have one, in
     * the order in which they were set; the rest are kept for reuse. */
    WF_VECTOR(weft_value) slots;
    size_t held;
    bool busy; /* A call on it is in one of the user's callbacks. */
};

void wf_builders_init(wf_builders *builders);
/* Destroys their values, as the world ends. False if there was none. */
bool wf_builders_clear(weft_world *world);
/* Once no value is left that could own a builder. */
void wf_builders_release(weft_world *world);

/* The first step of every call that changes a builder. */
weft_status wf_builder_enter(const weft_builder *builder, const char *function);
/* The ruling descriptor of a slot. */
const weft_type *wf_builder_type(const weft_builder *builder, size_t index);

#endif
