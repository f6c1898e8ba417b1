#include "core/query.h"

#include "core/world.h"

static size_t record_size(size_t term_count) {
    return sizeof(weft_query) + term_count * sizeof(wf_term);
}

static void free_query(weft_query *query) {
    wf_unmatch_query(query);
    *query->link = query->next;
    if (query->next) query->next->link = query->link;
    wf_free(&query->world->allocator, query, record_size(query->term_count));
}

weft_query *wf_query_create(weft_world *world, wf_terms terms) {
    weft_query *query = wf_alloc_zeroed(&world->allocator, record_size(terms.count));
    if (!query) return NULL;
    query->world = world;
    query->holders = 1;
    for (size_t i = 0; i < terms.count; i++)
        if (terms.items[i].reach == WF_OWN_ROWS)
            query->terms[query->binding_count++] = terms.items[i];
    query->term_count = query->binding_count;
    for (const wf_term *term = terms.items; term < terms.items + terms.count; term++) {
        if (term->reach != WF_OWN_ROWS) query->terms[query->term_count++] = *term;
        query->filters |= term->changed;
        if (term->filter == WF_REQUIRED) query->required_sketch |= wf_sketch_bit(term->key);
    }
    query->next = world->queries;
    query->link = &world->queries;
    if (query->next) query->next->link = &query->next;
    world->queries = query;

    if (wf_match_query(query) && (!query->filters || wf_stamps_start(world))) return query;
    free_query(query);
    return NULL;
}

weft_status wf_query_from_terms(weft_world *world, const char *subject,
                                const weft_term written[WEFT_MAX_TERMS], weft_query **query) {
    wf_term terms[WEFT_MAX_TERMS];
    size_t count;
    *query = NULL;
    const weft_status status = wf_terms_compile(world, subject, written, terms, &count);
    if (status != WEFT_OK) return status;
    *query = wf_query_create(world, (wf_terms){terms, count});
    return *query ? WEFT_OK : WF_FAIL_MEMORY(world, subject);
}

void wf_query_let_go(weft_query *query) {
    if (query && --query->holders == 0) free_query(query);
}

void wf_queries_release(weft_world *world) {
    while (world->queries)
        free_query(world->queries);
}

weft_query *weft_query_create(weft_world *world, const weft_query_desc *desc) {
    static const weft_query_desc everything;
    if (wf_enter(world, WF_ITERATING, __func__) != WEFT_OK) return NULL;
    const wf_baseline baseline = wf_baseline_of(world);
    weft_query *query;
    const weft_status status =
        wf_query_from_terms(world, __func__, (desc ? desc : &everything)->terms, &query);
    wf_retract_on_failure(world, baseline, status);
    return query;
}

void weft_query_destroy(weft_query *query) {
    if (query && wf_enter(query->world, WF_ITERATING, __func__) == WEFT_OK) wf_query_let_go(query);
}

size_t weft_query_count(weft_query *query) {
    const weft_status status = query ? wf_enter(query->world, WF_REPORTING, __func__)
                                     : WF_FAIL_NULL(NULL, __func__, "query");
    if (status != WEFT_OK) return 0;
    wf_query_refresh(query);
    size_t count = 0;
    for (size_t i = 0; i < query->visited.count; i++)
        count += query->visited.items[i]->archetype->count;
    return count;
}
