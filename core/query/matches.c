/* Keeps each query's matches current as archetypes come, fill, empty and go. */
#include "core/base/sort.h"
#include "core/query/query.h"
#include "core/world.h"

static wf_verdict judge(const weft_query *query, const wf_archetype *archetype) {
    if (query->required_sketch & ~archetype->sketch) return (wf_verdict){.fits = false};
    return wf_tree_judge(query->tree, archetype);
}

bool wf_query_fits(const weft_query *query, const wf_archetype *archetype) {
    return judge(query, archetype).fits;
}

const wf_match *wf_match_of(const weft_query *query, const wf_archetype *archetype) {
    const wf_match *match = archetype->matches;
    while (match && match->query != query)
        match = match->next_of_archetype;
    return match;
}

static size_t match_size(const weft_query *query) {
    return sizeof(wf_match) + query->binding_count * sizeof(wf_binding);
}

static void note_occupancy(wf_match *match) {
    weft_query *query = match->query;
    if (!match->archetype->occupied) {
        query->emptied++;
    } else if (match->listed) {
        query->emptied--;
    } else {
        match->listed = true;
        query->version++;
        WF_PUT(&query->visited, match);
    }
}

static void bind_columns(wf_match *match, wf_verdict verdict) {
    match->binding_count = match->query->binding_count;
    for (uint32_t i = 0; i < match->binding_count; i++) {
        const wf_term *term = &match->query->terms[i];
        match->bindings[i] = (wf_binding){
            .key = term->key,
            .column = verdict.given >> i & 1 ? wf_column_of(match->archetype, term->key) : NULL,
            .writes = term->writes,
            .changed = verdict.changed >> i & 1};
    }
}

static bool match_if_fitting(weft_query *query, wf_archetype *archetype) {
    const wf_verdict verdict = judge(query, archetype);
    if (!verdict.fits) return true;
    const weft_allocator *allocator = &query->world->allocator;
    if (!WF_RESERVE(allocator, &query->visited, 2 * (query->match_count + 1))) return false;
    wf_match *match = wf_alloc_zeroed(allocator, match_size(query));
    if (!match) return false;

    match->query = query;
    match->archetype = archetype;
    bind_columns(match, verdict);

    match->next_of_query = query->matches;
    query->matches = match;
    query->match_count++;
    match->next_of_archetype = archetype->matches;
    match->link_in_archetype = &archetype->matches;
    if (archetype->matches) archetype->matches->link_in_archetype = &match->next_of_archetype;
    archetype->matches = match;
    if (archetype->occupied) note_occupancy(match);
    return true;
}

/* `link` points at the match in its query's list. */
static void unmatch(wf_match **link) {
    wf_match *match = *link;
    weft_query *query = match->query;
    *link = match->next_of_query;
    query->match_count--;
    *match->link_in_archetype = match->next_of_archetype;
    if (match->next_of_archetype)
        match->next_of_archetype->link_in_archetype = match->link_in_archetype;
    wf_free(&query->world->allocator, match, match_size(query));
}

/* Each of the newest archetype's matches is the first of its query. */
void wf_unmatch_newest(wf_archetype *archetype) {
    while (archetype->matches)
        unmatch(&archetype->matches->query->matches);
}

bool wf_match_archetype(weft_world *world, wf_archetype *archetype) {
    for (weft_query *query = world->queries; query; query = query->next) {
        if (match_if_fitting(query, archetype)) continue;
        wf_unmatch_newest(archetype);
        return false;
    }
    return true;
}

bool wf_match_query(weft_query *query) {
    const wf_catalog *catalog = &query->world->catalog;
    for (size_t i = 0; i < catalog->all.count; i++) {
        if (match_if_fitting(query, catalog->all.items[i])) continue;
        wf_unmatch_query(query);
        return false;
    }
    return true;
}

void wf_unmatch_query(weft_query *query) {
    while (query->matches)
        unmatch(&query->matches);
    WF_RELEASE(&query->world->allocator, &query->visited);
}

/* An archetype that entities only passed through has no news, and costs its queries nothing. */
static void tell_queries(wf_catalog *catalog) {
    while (catalog->flagged) {
        wf_archetype *archetype = catalog->flagged;
        catalog->flagged = archetype->next_flagged;
        archetype->flagged = false;
        if (archetype->occupied == (archetype->count != 0)) continue;
        archetype->occupied = !archetype->occupied;
        for (wf_match *match = archetype->matches; match; match = match->next_of_archetype)
            note_occupancy(match);
    }
}

static int compare_matches(const void *a, const void *b) {
    return wf_archetype_compare((*(wf_match *const *)a)->archetype,
                                (*(wf_match *const *)b)->archetype);
}

static void drop_emptied(weft_query *query) {
    size_t kept = 0;
    for (size_t i = 0; i < query->visited.count; i++) {
        wf_match *match = query->visited.items[i];
        match->listed = match->archetype->occupied;
        if (match->listed) query->visited.items[kept++] = match;
    }
    query->sorted = query->visited.count = kept;
    query->emptied = 0;
    query->version++;
}

static void number_rows(weft_query *query) {
    uint32_t count = 0;
    for (size_t i = 0; i < query->visited.count; i++) {
        query->visited.items[i]->rows_before = count;
        count += query->visited.items[i]->archetype->count;
    }
    query->row_count = count;
    query->counted_at = query->world->catalog.version + 1;
}

void wf_query_refresh(weft_query *query) {
    const size_t few = 8;
    tell_queries(&query->world->catalog);
    if (query->sorted < query->visited.count) {
        wf_sort_tail(query->visited.items, query->sorted, query->visited.count, compare_matches);
        query->sorted = query->visited.count;
    }
    if (query->emptied > few && 2 * query->emptied > query->visited.count) drop_emptied(query);
    if (query->numbered && query->counted_at != query->world->catalog.version + 1)
        number_rows(query);
}

void wf_unmatch_empty(weft_world *world) {
    tell_queries(&world->catalog);
    for (weft_query *query = world->queries; query; query = query->next) {
        wf_query_refresh(query);
        drop_emptied(query);
        for (wf_match **link = &query->matches; *link;) {
            if ((*link)->archetype->count)
                link = &(*link)->next_of_query;
            else
                unmatch(link);
        }
        WF_SHRINK(&world->allocator, &query->visited, 2 * query->match_count);
    }
}
