/* Terms, in two forms: the tree that the user wrote, which decides whether an archetype matches,
 * and a flat list of the access that they grant, which views and the graph use. */
#ifndef WF_QUERY_TERMS_H
#define WF_QUERY_TERMS_H

#include "core/storage/archetype.h"

#include <weft/query.h>

/* Which values of a type a term gives access to. */
typedef enum wf_reach {
    WF_NOTHING,
    WF_OWN_ROWS,
    WF_OTHERS,
    WF_RESOURCE,
    WF_PARTS, /* Of a resource. */
    /* The rest occur only in a system's own terms, and never have `writes`. */
    WF_PARTIAL,
    WF_SENT,
    WF_RECEIVED,
    WF_INBOX,
    WF_PARENT
} wf_reach;

/* What a term asks of an archetype. */
typedef enum wf_filter { WF_ANY, WF_REQUIRED, WF_EXCLUDED } wf_filter;

typedef struct wf_term {
    wf_key key;
    wf_type *type;
    wf_reach reach;
    wf_filter filter; /* In a list, only what holds for every match. */
    bool writes;
    bool changed; /* Part of the query's filter on blocks. */
    void *inject; /* As in weft_term. */
} wf_term;

/* The term that gives this access, or NULL. */
static inline const wf_term *wf_terms_grant(wf_terms terms, wf_key key, wf_reach reach,
                                            bool writes) {
    for (size_t i = 0; i < terms.count; i++) {
        const wf_term *term = &terms.items[i];
        if (term->key == key && term->reach == reach && term->writes >= writes) return term;
    }
    return NULL;
}

static inline bool wf_term_needs_system(const wf_term *term) {
    return term->reach >= WF_PARTIAL;
}

static inline bool wf_term_names_resource(const wf_term *term) {
    return term->reach == WF_RESOURCE || term->reach == WF_PARTS || term->reach == WF_PARTIAL;
}

/* The macro that makes a term of this reach, for messages. */
const char *wf_term_macro(const wf_term *term);

/* The first term through which two chunks would race with each other, or NULL. */
const wf_term *wf_terms_self_race(wf_terms terms);

/* A node of a tree. A tree is an array of these in pre-order. */
typedef struct wf_clause {
    wf_term term;                /* What a leaf means here. Its `type` is set by wf_compile. */
    const weft_type *written;    /* NULL in a nested term. */
    const weft_reducer *reducer; /* The user's pointer: valid only until its system is made. */
    weft_access access;          /* As written. */
    uint32_t binding;            /* The bit of the binding that gives a leaf's column, or 0. */
    uint16_t size;               /* The number of nodes in its subtree, including itself. */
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

/* Checks the terms, builds the tree, and resolves conflicts between aspects. It changes nothing in
 * the world, so any thread may call it during a stage. `subject` begins each message. */
weft_status wf_tree_read(const weft_world *world, const char *subject, const weft_term *written,
                         size_t count, wf_tree_use use, wf_tree *tree);

static inline bool wf_is_nested(weft_access access) {
    return access >= WEFT_ACCESS_ALL && access <= WEFT_ACCESS_ASPECT;
}

/* The masks have a bit for each binding. */
typedef struct wf_tree_match_result {
    bool fits;
    uint32_t given;   /* Those whose columns the archetype gives, if it has them. */
    uint32_t changed; /* Those that filter its blocks. */
} wf_tree_match_result;

wf_tree_match_result wf_tree_match(const wf_clause *root, const wf_archetype *archetype);

/* True only if nothing that has the type (or, without `present`, lacks it) can fit. */
bool wf_tree_rules_out(const wf_clause *root, wf_key key, bool present);

/* Both forms of some terms, with their types resolved in a world. */
typedef struct wf_compiled {
    wf_tree tree;
    size_t count;
    /* One for each leaf, in order, except that those which give one column are merged. */
    wf_term terms[WEFT_MAX_NESTED_TERMS];
} wf_compiled;

/* `subject` begins each message. On failure the caller must roll back to a savepoint. */
weft_status wf_compile(weft_world *world, const char *subject,
                       const weft_term written[WEFT_MAX_TERMS], wf_compiled *compiled);

static inline wf_terms wf_compiled_terms(const wf_compiled *compiled) {
    return (wf_terms){compiled->terms, compiled->count};
}

#endif
