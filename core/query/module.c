/* The queries' module: saves the cursors of the user's filtered queries, and validates matches. */
#include "core/base/hash.h"
#include "core/base/sort.h"
#include "core/query/effects.h"
#include "core/query/query.h"

bool wf_save_filter(const wf_save_context *saving, uint64_t key, const char *name,
                    const weft_query *query, const wf_cursor *cursor) {
    WF_ASSERT(query->filters);
    static const wf_schema schema = {.kind = WEFT_DIFFERENCE_CHANGES, .noun = "filter"};
    if (saving->for_file) return true;
    size_t count = 1;
    for (size_t i = 0; i < query->binding_count; i++)
        count += query->terms[i].changed;
    uint64_t *words = wf_saved_state_add(saving->saved_state, &saving->world->allocator,
                                         wf_mix(key, UINT64_MAX), count);
    if (!words) return false;
    *words++ = wf_cursor_get(cursor);
    for (size_t i = 0; i < query->binding_count; i++)
        if (query->terms[i].changed) *words++ = query->terms[i].key;
    return wf_saved_state_label(saving, &schema, name);
}

typedef struct queries_module {
    wf_module module;
    WF_VECTOR(weft_query *) ranked; /* Temporary, with room to sort. */
} queries_module;

/* Counts each type once, in any order. */
static uint64_t hash_names(const weft_query *query) {
    uint64_t hash = 0;
    for (size_t i = 0; i < query->term_count; i++) {
        size_t first = 0;
        while (query->terms[first].key != query->terms[i].key)
            first++;
        if (first == i) hash += wf_mix_text(0, wf_type_name(query->terms[i].type));
    }
    return hash;
}

static int compare_name_hashes(const void *a, const void *b) {
    const uint64_t left = (*(const weft_query *const *)a)->name_hash;
    const uint64_t right = (*(const weft_query *const *)b)->name_hash;
    return (left > right) - (left < right);
}

/* False if there is no memory. */
static bool rank_queries(queries_module *own) {
    const weft_world *world = own->module.world;
    own->ranked.count = 0;
    for (weft_query *query = world->queries; query; query = query->next) {
        if (!wf_query_has_cursor(query)) continue;
        if (!WF_RESERVE(&world->allocator, &own->ranked, 2 * (own->ranked.count + 1))) return false;
        if (!query->name_hash) query->name_hash = hash_names(query);
        WF_PUT(&own->ranked, query);
    }
    /* The sort is stable, so queries with one hash stay newest first. */
    wf_sort_pointers(own->ranked.items, own->ranked.count, compare_name_hashes);
    const weft_query *older = NULL;
    for (size_t i = own->ranked.count; i-- > 0; older = own->ranked.items[i]) {
        weft_query *query = own->ranked.items[i];
        query->rank = older && older->name_hash == query->name_hash ? older->rank + 1 : 0;
    }
    return true;
}

static uint64_t key_of(const weft_query *query) {
    return wf_mix(wf_mix(wf_mix_text(0, "query"), query->name_hash), query->rank);
}

static bool save(wf_module *module, const wf_save_context *saving) {
    if (!rank_queries((queries_module *)module)) return false;
    for (const weft_query *query = saving->world->queries; query; query = query->next) {
        if (!wf_query_has_cursor(query)) continue;
        uint64_t *word = wf_save_unnamed(saving, key_of(query), "query", query->serial, 1);
        if (!word) return false;
        *word = wf_cursor_get(&query->cursor);
        if (!wf_loop_sees_restores(query) &&
            !wf_save_filter(saving, key_of(query), "", query, &query->cursor))
            return false;
    }
    return true;
}

/* Returns whether all saved cursors are valid. With `set`, they must be, and are loaded. */
static bool load_cursors(const wf_load_context *loading, bool set) {
    for (weft_query *query = loading->world->queries; query; query = query->next) {
        if (!wf_query_has_cursor(query)) continue;
        const wf_words words = wf_find_unnamed(loading, key_of(query), "query", query->serial);
        if (words.items && (!words.count || words.items[0] >= loading->now)) return false;
        if (set) wf_cursor_set(&query->cursor, words.items ? words.items[0] : 0);
    }
    return true;
}

static weft_status check_save(const wf_module *module, const wf_save_context *saving) {
    weft_status status = WEFT_OK;
    for (const weft_query *query = module->world->queries; query && status == WEFT_OK;
         query = query->next)
        if (wf_query_has_cursor(query))
            status = wf_check_filter_effects(module->world, saving->function, NULL, query,
                                             wf_effects_of_loop(query));
    return status;
}

static weft_status prepare_load(wf_module *module, const wf_load_context *loading) {
    if (!loading->same_world && !rank_queries((queries_module *)module))
        return WF_FAIL_MEMORY(loading->world, loading->function);
    return load_cursors(loading, false) ? WEFT_OK : wf_refuse_words(loading, "queries");
}

static void load(wf_module *module, const wf_load_context *loading) {
    (void)module;
    load_cursors(loading, true);
}

static const char *check_query(const weft_query *query) {
    const wf_catalog *catalog = &query->world->catalog;
    size_t fitting = 0;
    for (size_t i = 0; i < catalog->all.count; i++)
        fitting += wf_query_fits(query, catalog->all.items[i]);
    size_t matches = 0;
    size_t listed = 0;
    size_t emptied = 0;
    for (const wf_match *match = query->matches; match; match = match->next_of_query) {
        WF_REQUIRE(match->query == query && *match->link_in_archetype == match &&
                       wf_query_fits(query, match->archetype),
                   "a query has a wrong match");
        WF_REQUIRE(match->listed || !match->archetype->had_rows,
                   "a query's list of archetypes with rows is wrong");
        matches++;
        listed += match->listed;
        emptied += match->listed && !match->archetype->had_rows;
    }
    WF_REQUIRE(
        matches == fitting && matches == query->match_count &&
            (query->feeds_plan || (listed == query->active.count && emptied == query->emptied)),
        "a query misses an archetype");
    for (size_t i = 1; i < query->sorted; i++)
        WF_REQUIRE(wf_archetype_compare(query->active.items[i - 1]->archetype,
                                        query->active.items[i]->archetype) < 0,
                   "a query's archetypes are out of order");
    return NULL;
}

static const char *validate(const wf_module *module) {
    const char *broken = NULL;
    for (const weft_query *query = module->world->queries; query && !broken; query = query->next)
        broken = check_query(query);
    return broken;
}

static void sweep(wf_module *module) {
    for (weft_query *query = module->world->queries, *next; query; query = next) {
        next = query->next;
        if (!wf_destroy_is_due(module->world, query->pending_destroy)) continue;
        query->pending_destroy = 0;
        wf_query_release(query);
    }
}

static void trim(wf_module *module) {
    WF_RELEASE(&module->world->allocator, &((queries_module *)module)->ranked);
}

static void destroy(wf_module *module) {
    trim(module);
    while (module->world->queries)
        wf_query_release(module->world->queries);
}

const wf_module_type wf_queries_module = {.size = sizeof(queries_module),
                                          .trim = trim,
                                          .sweep = sweep,
                                          .destroy = destroy,
                                          .validate = validate,
                                          .check_save = check_save,
                                          .save = save,
                                          .prepare_load = prepare_load,
                                          .load = load};
