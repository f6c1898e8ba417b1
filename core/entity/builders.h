/*
 * Builders, and a world's list of them. They are not attachments: systems make and destroy them
 * side by side, and a component or a resource may own one, which must then outlast it.
 */
#ifndef WF_BUILDERS_H
#define WF_BUILDERS_H

#include "core/base/memory.h"

#include <pthread.h>
#include <weft/builder.h>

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

typedef struct wf_builders {
    pthread_mutex_t lock; /* Guards the links. */
    weft_builder *first;
} wf_builders;

void wf_builders_init(wf_builders *builders);
/* Destroys their values, as the world ends. False if there was none. */
bool wf_builders_empty(weft_world *world);
/* Once no value is left that could own a builder. */
void wf_builders_release(weft_world *world);

/* The first step of every call that changes a builder. */
weft_status wf_builder_enter(const weft_builder *builder, const char *call);
/* The ruling descriptor of a slot. */
const weft_type *wf_builder_type(const weft_builder *builder, size_t index);

#endif
