/*
 * A cached query: its terms, and a match for each archetype that fits them.
 *
 * Matches are made when an archetype or a query is. Loops visit a sorted list of the ones with
 * rows. One that has been emptied stays on the list, as it is likely to fill again, until such are
 * in the majority: so a loop's cost follows the rows, and plans survive archetypes that come and
 * go.
 */
#ifndef WF_QUERY_H
#define WF_QUERY_H

#include "core/query/terms.h"
#include "core/state/module.h"
#include "core/state/saved_state.h"
#include "core/storage/stamps.h"

/* A term on the query's own rows, as it applies to one archetype. */
typedef struct wf_binding {
    wf_key key;
    const wf_column *column; /* NULL where the type is absent, or its nested term fails. */
    bool writes;
    bool changed;
} wf_binding;

typedef struct wf_match {
    weft_query *query;
    struct wf_match *next_of_query;
    struct wf_match *next_of_archetype;
    struct wf_match **link_in_archetype;
    wf_archetype *archetype;
    bool listed;          /* In its query's `active`. */
    uint32_t rows_before; /* In a numbered query's earlier matches. */
    uint32_t binding_count;
    wf_binding bindings[];
} wf_match;

enum { WF_QUICK_BINDINGS = 8 };

struct weft_query {
    weft_world *world;
    /* It has room for every match twice over, so that keeping it current cannot fail. */
    WF_VECTOR(wf_match *) active;
    size_t sorted;    /* How many at its front are in order. */
    size_t emptied;   /* How many on it have no rows. */
    uint64_t version; /* Rises whenever the list changes. */
    /* Whether a refresh counts its rows. A hook's is refreshed too often for that, and a plan
     * counts those of a system. */
    bool counts_rows;
    uint32_t row_count;
    uint64_t counted_at; /* The catalog's version then, plus 1. */
    wf_match *matches;
    size_t match_count;
    uint64_t required_bloom;
    bool filters; /* It has a CHANGED term. */
    uint32_t binding_count;
    /* The keys of the first bindings, for reading and for writing; 0 where a binding gives no such
     * column. A view then needs one comparison for each. */
    wf_key quick_keys[2][WF_QUICK_BINDINGS];
    wf_cursor cursor;
    wf_cursor
        presentation_cursor; /* That of presentations, which must hide no change from the game. */
    uint64_t serial; /* Counts those of weft_query_create. 0 in a system's own, or the library's. */
    /* Another world knows its cursor by these: a hash of its types' names, and how many older
     * queries have a cursor and that hash. */
    uint64_t names;
    size_t rank;
    uint32_t ref_count; /* Its creator, the systems that list it, and loops over it. */
    wf_destroy_mark
        pending_destroy; /* Its creator's hold waits to be released. See wf_defer_destroy. */
    weft_query *next;
    weft_query **link;
    const wf_clause *tree;    /* Decides what matches. */
    const weft_term *written; /* For weft_query_terms. Both follow `terms` in the same record. */
    size_t record_size;
    size_t term_count;
    wf_term terms[]; /* The first `binding_count` are those on its own rows. */
};

/* Whether its cursor has an entry of its own in a ledger. */
static inline bool wf_query_has_cursor(const weft_query *query) {
    return query->serial && query->filters;
}

static inline wf_terms wf_query_terms(const weft_query *query) {
    return (wf_terms){query->terms, query->term_count};
}

/* Finds where a row's values lie, for each binding or NULL, and returns where its id does. */
static inline const weft_entity *wf_match_locate(const wf_match *match, size_t row,
                                                 char **columns) {
    const wf_place place = wf_place_of(match->archetype, row);
    for (size_t i = 0; i < match->binding_count; i++) {
        const wf_column *column = match->bindings[i].column;
        columns[i] = column ? wf_value_at(place, column) : NULL;
    }
    return wf_id_at(place);
}

/* NULL if there is no memory. */
weft_query *wf_query_build(weft_world *world, const wf_compiled *compiled);
/* Compiles the terms and makes the query, or reports why not. The caller retracts on failure. */
weft_status wf_query_from_terms(weft_world *world, const char *subject,
                                const weft_term written[WEFT_MAX_TERMS], weft_query **query);
/* Whether both match the same archetypes, and follow the same types, by the same terms. */
bool wf_queries_filter_alike(const weft_query *a, const weft_query *b);
void wf_query_release(weft_query *query);

/* matches.c */

bool wf_query_fits(const weft_query *query, const wf_archetype *archetype);
/* NULL if the archetype does not fit. */
const wf_match *wf_match_of(const weft_query *query, const wf_archetype *archetype);
/* Each matches a new archetype or query with all of the other kind, or fails and matches none. */
bool wf_match_archetype(weft_world *world, wf_archetype *archetype);
bool wf_match_query(weft_query *query);
void wf_unmatch_query(weft_query *query);
/* Drops the matches of all empty archetypes, so that those can be freed. */
void wf_unmatch_empty(weft_world *world);
/* Brings `active` and the numbering up to date. On a query that is, it writes nothing. */
void wf_query_refresh(weft_query *query);

/* A savepoint counts the types and archetypes that a world has met. A call that fails rolls back
 * all that it added since. */
typedef struct wf_savepoint {
    uint32_t types;
    uint32_t registrations;
    uint32_t archetypes;
} wf_savepoint;

static inline wf_savepoint wf_savepoint_of(const weft_world *world) {
    return (wf_savepoint){(uint32_t)world->types.all.count, world->types.registrations,
                          (uint32_t)world->catalog.all.count};
}

/* Nothing may use the types and archetypes that came after the baseline. */
__attribute__((cold)) void wf_roll_back(weft_world *world, wf_savepoint savepoint);

static inline weft_status wf_roll_back_on_failure(weft_world *world, wf_savepoint savepoint,
                                                  weft_status status) {
    if (status != WEFT_OK) wf_roll_back(world, savepoint);
    return status;
}

/* Has them compare which rows are changed for a reader of `query`, which has a filter. */
bool wf_save_filter(const wf_save_context *saving, uint64_t key, const char *name,
                    const weft_query *query, const wf_cursor *cursor);

extern const wf_module_type wf_queries_module;

/* Reads a term that only asks which types are there. */
bool wf_read_test(const weft_world *world, const char *function, const weft_term *term,
                  wf_tree *tree);

#endif
