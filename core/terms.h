/* A list of terms, checked and put in the form that matching, views and the graph use. */
#ifndef WF_TERMS_H
#define WF_TERMS_H

#include "core/types.h"

#include <weft/query.h>

/* Which values of a type a term gives. */
typedef enum wf_reach { WF_NOTHING, WF_OWN_ROWS, WF_OTHERS, WF_RESOURCE } wf_reach;

/* What a term asks of an archetype. */
typedef enum wf_filter { WF_ANY, WF_REQUIRED, WF_EXCLUDED } wf_filter;

typedef struct wf_term {
    wf_key key;
    wf_type *type;
    wf_reach reach;
    wf_filter filter;
    bool writes;
    bool changed; /* Part of the query's filter on blocks. */
    void *into;   /* As in weft_term. */
} wf_term;

typedef struct wf_terms {
    const wf_term *items;
    size_t count;
} wf_terms;

/* Fills `terms`, and sets `*count`. `subject` begins each message. */
weft_status wf_terms_compile(weft_world *world, const char *subject,
                             const weft_term written[WEFT_MAX_TERMS], wf_term terms[WEFT_MAX_TERMS],
                             size_t *count);

typedef struct wf_compiled {
    size_t count;
    wf_term terms[WEFT_MAX_NESTED_TERMS];
} wf_compiled;

/* `subject` begins each message. The caller retracts on failure. */
static inline weft_status wf_compile(weft_world *world, const char *subject,
                                     const weft_term written[WEFT_MAX_TERMS],
                                     wf_compiled *compiled) {
    return wf_terms_compile(world, subject, written, compiled->terms, &compiled->count);
}

static inline wf_terms wf_compiled_terms(const wf_compiled *compiled) {
    return (wf_terms){compiled->terms, compiled->count};
}

/* The term that gives this access, or NULL. */
static inline const wf_term *wf_terms_grant(wf_terms terms, wf_key key, wf_reach reach,
                                            bool writes) {
    for (size_t i = 0; i < terms.count; i++) {
        const wf_term *term = &terms.items[i];
        if (term->key == key && term->reach == reach && term->writes >= writes) return term;
    }
    return NULL;
}

#endif
