/* Terms as the tree that was written, and the one judge of whether an archetype matches it. */
#ifndef WF_TREE_H
#define WF_TREE_H

#include "core/query/terms.h"
#include "core/storage/archetype.h"

/* A term in its place. A tree is an array of these, in which a nested term's descendants follow it.
 */
typedef struct wf_clause {
    wf_term term;                /* What a leaf means here. Its `type` is set by wf_compile. */
    const weft_type *written;    /* NULL in a nested term. */
    const weft_reducer *reducer; /* The user's, and so good only until its system is made. */
    weft_access access;          /* As written. */
    uint32_t binding;            /* The bit of the binding that gives a leaf's column, or 0. */
    uint16_t size;               /* Itself and its descendants. */
    uint16_t scope;              /* The index of the nearest aspect around it, or of the root. */
    uint16_t conjunction;        /* The same for all the leaves that must hold together. */
    bool negated;                /* It lies below an odd number of NOT_ALL. */
} wf_clause;

typedef struct wf_tree {
    size_t count;
    wf_clause clauses[1 + WEFT_MAX_NESTED_TERMS]; /* The first is an ALL of the written terms. */
} wf_tree;

/* A query gives columns and can skip blocks. A test only asks which types are there. */
typedef enum wf_tree_use { WF_FOR_QUERY, WF_FOR_TEST } wf_tree_use;

/* Checks the terms, and settles conflicts between aspects. It changes nothing in the
 * world, so any thread may call it during a stage. `subject` begins each message. */
weft_status wf_tree_read(const weft_world *world, const char *subject, const weft_term *written,
                         size_t count, wf_tree_use use, wf_tree *tree);

static inline bool wf_is_nested(weft_access access) {
    return access >= WEFT_ACCESS_ALL && access <= WEFT_ACCESS_ASPECT;
}

/* judge.c */

/* The masks have a bit for each binding. */
typedef struct wf_verdict {
    bool fits;
    uint32_t given;   /* Those whose columns the archetype gives, if it has them. */
    uint32_t changed; /* Those that filter its blocks. */
} wf_verdict;

wf_verdict wf_tree_judge(const wf_clause *root, const wf_archetype *archetype);

/* True only if nothing that has the type (or, without `present`, lacks it) can fit. */
bool wf_tree_rules_out(const wf_clause *root, wf_key key, bool present);

#endif
