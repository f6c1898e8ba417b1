/*
 * A cached query: its terms, and a match for each archetype that fits them.
 *
 * Matches are made when an archetype or a query is. Loops visit the active list, which has the
 * matches with rows, in order. An emptied match is likely to fill again, so it stays on the list
 * until emptied ones are the majority. So a loop's cost follows the rows.
 */
#ifndef WF_QUERY_QUERY_H
#define WF_QUERY_QUERY_H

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
    struct wf_match **link_in_query;
    struct wf_match *next_of_archetype;
    struct wf_match **link_in_archetype;
    struct wf_match *next_of_hooks; /* In its archetype's `hook_matches`, for a hook's query. */
    wf_archetype *archetype;
    bool listed;          /* In its query's `active`. */
    uint32_t rows_before; /* The rows in earlier matches, if the query `counts_rows`. */
    uint32_t binding_count;
    wf_binding bindings[];
} wf_match;

enum { WF_QUICK_BINDINGS = 8 };

struct weft_query {
    weft_world *world;
    /* The active list. It has room for every match twice over, so that updating it cannot fail. */
    WF_VECTOR(wf_match *) active;
    size_t sorted;    /* How many at its front are in order. */
    size_t emptied;   /* How many on it have no rows. */
    uint64_t version; /* Rises whenever the list changes. */
    /* Whether a refresh counts its rows. A hook's query is refreshed too often for that, and a plan
     * counts those of a system's. */
    bool counts_rows;
    /* A plan takes the matches out of `active`, which is then only what has newly got rows. They
     * stay `listed` until the plan drops them. Such a query is never refreshed. */
    bool feeds_plan;
    uint32_t row_count;
    uint64_t counted_at; /* The catalog's version at that count, plus 1. */
    wf_match *matches;
    size_t match_count;
    uint64_t required_bloom;
    struct weft_hook *hook; /* The hook whose query it is, or NULL. */
    uint64_t hook_number;   /* Hooks are called in this order. */
    bool filters;           /* It has a CHANGED term. */
    uint32_t binding_count;
    /* The keys of the first bindings, for reading and for writing; 0 where a binding gives no such
     * column. A view then needs one comparison for each. */
    wf_key quick_keys[2][WF_QUICK_BINDINGS];
    wf_cursor cursor;
    wf_cursor
        presentation_cursor; /* Separate, so that a presentation hides no change from the game. */
    uint64_t serial; /* Numbers the user's queries from 1. 0 in a system's own, or the library's. */
    /* These two identify its cursor in another world: a hash of its types' names, and how many
     * older queries have a cursor and the same hash. module.c sets them when it needs them. */
    uint64_t name_hash;
    size_t rank;
    uint32_t ref_count;              /* Its creator, the systems that list it, and loops over it. */
    wf_destroy_mark pending_destroy; /* Its creator's reference awaits a sweep. */
    weft_query *next;
    weft_query **link;
    const wf_clause *tree;    /* Decides what matches. */
    const weft_term *written; /* For weft_query_terms. Both follow `terms` in memory. */
    size_t allocation_size;
    size_t term_count;
    wf_term terms[]; /* The first `binding_count` are those on its own rows. */
};

/* Whether its cursor has an entry of its own in the saved state. */
static inline bool wf_query_has_cursor(const weft_query *query) {
    return query->serial && query->filters;
}

static inline wf_terms wf_query_terms(const weft_query *query) {
    return (wf_terms){query->terms, query->term_count};
}

/* Sets `columns` to a row's value for each binding, or NULL. Returns the address of the row's
 * id. */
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
/* Compiles the terms and makes the query. On failure the caller must roll back to a savepoint. */
weft_status wf_query_from_terms(weft_world *world, const char *subject,
                                const weft_term written[WEFT_MAX_TERMS], weft_query **query);
/* Whether both match the same archetypes and filter on the same types, by the same terms. */
bool wf_queries_filter_alike(const weft_query *a, const weft_query *b);
/* Drops a reference, and frees the query with the last. `query` may be NULL. */
void wf_query_release(weft_query *query);

/* Matching. */

bool wf_query_fits(const weft_query *query, const wf_archetype *archetype);
/* NULL if the archetype does not fit. */
const wf_match *wf_match_of(const weft_query *query, const wf_archetype *archetype);
/* These match a new archetype with all queries, or a new query with all archetypes. On failure they
 * leave no match. */
bool wf_match_archetype(weft_world *world, wf_archetype *archetype);
bool wf_match_query(weft_query *query);
void wf_unmatch_query(weft_query *query);
/* Makes the query that of a hook, which its archetypes then lead to. */
void wf_query_set_hook(weft_query *query, struct weft_hook *hook, uint64_t number);
/* Sets `feeds_plan`, and lists all the matches that have rows anew. */
void wf_query_start_feed(weft_query *query);
/* Tells the queries of the archetypes that have been emptied or filled. */
void wf_refresh_matches(weft_world *world);
/* Drops the matches of the `expired` archetypes, so that those can be freed. */
void wf_unmatch_expired(weft_world *world);
/* Updates `active` and the row counts. It writes nothing if they are up to date. */
void wf_query_refresh(weft_query *query);

/* A savepoint counts a world's types and archetypes. A function that fails rolls back those that it
 * has added since. */
typedef struct wf_savepoint {
    uint32_t types;
    uint32_t registrations;
    uint32_t archetypes;
} wf_savepoint;

static inline wf_savepoint wf_savepoint_of(const weft_world *world) {
    return (wf_savepoint){(uint32_t)world->types.all.count, world->types.registrations,
                          (uint32_t)world->catalog.all.count};
}

/* Nothing may use the types and archetypes that came after the savepoint. */
__attribute__((cold)) void wf_roll_back(weft_world *world, wf_savepoint savepoint);

static inline weft_status wf_roll_back_on_failure(weft_world *world, wf_savepoint savepoint,
                                                  weft_status status) {
    if (status != WEFT_OK) wf_roll_back(world, savepoint);
    return status;
}

/* Adds an entry by which diffs compare the rows that count as changed for a reader of `query`,
 * which must have a change filter. */
bool wf_save_filter(const wf_save_context *saving, uint64_t key, const char *name,
                    const weft_query *query, const wf_cursor *cursor);

extern const wf_module_type wf_queries_module;

/* Reads a term that only asks which types are there. */
bool wf_read_test(const weft_world *world, const char *function, const weft_term *term,
                  wf_tree *tree);

#endif
