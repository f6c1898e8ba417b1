/* Written terms, made ready for a world: the tree that matches, and the flat list that grants. */
#ifndef WF_COMPILE_H
#define WF_COMPILE_H

#include "core/query/tree.h"

typedef struct wf_compiled {
    wf_tree tree;
    size_t count;
    /* One for each leaf, in order, except that those which give one column are merged. */
    wf_term terms[WEFT_MAX_NESTED_TERMS];
} wf_compiled;

/* `subject` begins each message. The caller retracts on failure. */
weft_status wf_compile(weft_world *world, const char *subject,
                       const weft_term written[WEFT_MAX_TERMS], wf_compiled *compiled);

static inline wf_terms wf_compiled_terms(const wf_compiled *compiled) {
    return (wf_terms){compiled->terms, compiled->count};
}

#endif
