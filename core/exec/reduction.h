/* A system's reductions: a partial result for each chunk, and their fold into a resource. */
#ifndef WF_EXEC_REDUCTION_H
#define WF_EXEC_REDUCTION_H

#include "core/query/terms.h"

/* A list node, in the order of the terms. Between runs of its system it holds no values. */
typedef struct wf_reduction {
    struct wf_reduction *next;
    const wf_type *type;
    weft_reducer reducer;
    /* A slot for each chunk: a value, then a byte that says whether it is initialized. Slots share
     * no cache line, since a callback may write to its own for every row. */
    char *slots;
    size_t stride;
    size_t capacity;
} wf_reduction;

/* Makes one for each REDUCE term. What it has put in `*list` is to be destroyed even on failure. */
weft_status wf_reductions_create(const weft_world *world, const char *subject, const wf_tree *tree,
                                 wf_reduction **list);
void wf_reductions_destroy(const weft_world *world, wf_reduction *list);
bool wf_reductions_reserve(const weft_world *world, wf_reduction *list, size_t chunks);
/* Frees the slots. */
void wf_reductions_trim(const weft_world *world, wf_reduction *list);

/* The chunk's value, which begins as the identity; or NULL if nothing in the list is for `key`. */
void *wf_reductions_partial(const wf_reduction *list, wf_key key, size_t chunk);
/* The chunk's value of this one reduction, or NULL if the chunk has not asked for it. */
const void *wf_reduction_peek(const wf_reduction *reduction, size_t chunk);
/* Merges the initialized values into the resources, in chunk order, and destroys them. */
void wf_reductions_fold(const weft_world *world, const wf_reduction *list, size_t chunks);

#endif
