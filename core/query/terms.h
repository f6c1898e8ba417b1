/* Terms as the flat list that views and the graph use. compile.h makes it from the tree. */
#ifndef WF_TERMS_H
#define WF_TERMS_H

#include "core/types/types.h"

#include <weft/query.h>

/* Which values of a type a term gives. */
typedef enum wf_reach {
    WF_NOTHING,
    WF_OWN_ROWS,
    WF_OTHERS,
    WF_RESOURCE,
    WF_PARTS, /* Of a resource. */
    /* From here on only a system's own terms have them, and none has `writes`. */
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

typedef struct wf_terms {
    const wf_term *items;
    size_t count;
} wf_terms;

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

#endif
