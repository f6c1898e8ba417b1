/* Keeps each query's matches current as archetypes come, fill, empty and go. */
#include "core/base/sort.h"
#include "core/query/query.h"
#include "core/storage/catalog.h"

static wf_tree_match_result match_tree(const weft_query *query, const wf_archetype *archetype) {
    if (query->required_bloom & ~archetype->bloom) return (wf_tree_match_result){.fits = false};
    return wf_tree_match(query->tree, archetype);
}

bool wf_query_fits(const weft_query *query, const wf_archetype *archetype) {
    return match_tree(query, archetype).fits;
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

static void update_active(wf_match *match) {
    weft_query *query = match->query;
    if (!match->archetype->had_rows) {
        query->emptied++;
    } else if (match->listed) {
        query->emptied--;
    } else {
        match->listed = true;
        query->version++;
        WF_PUT(&query->active, match);
    }
}

static void bind_columns(wf_match *match, wf_tree_match_result result) {
    match->binding_count = match->query->binding_count;
    for (uint32_t i = 0; i < match->binding_count; i++) {
        const wf_term *term = &match->query->terms[i];
        match->bindings[i] = (wf_binding){
            .key = term->key,
            .column = result.given >> i & 1 ? wf_column_of(match->archetype, term->key) : NULL,
            .writes = term->writes,
            .changed = result.changed >> i & 1};
    }
}

static bool match_if_fitting(weft_query *query, wf_archetype *archetype) {
    const wf_tree_match_result result = match_tree(query, archetype);
    if (!result.fits) return true;
    const weft_allocator *allocator = &query->world->allocator;
    if (!WF_RESERVE(allocator, &query->active, 2 * (query->match_count + 1))) return false;
    wf_match *match = wf_alloc_zeroed(allocator, match_size(query));
    if (!match) return false;

    match->query = query;
    match->archetype = archetype;
    bind_columns(match, result);

    match->next_of_query = query->matches;
    query->matches = match;
    query->match_count++;
    match->next_of_archetype = archetype->matches;
    match->link_in_archetype = &archetype->matches;
    if (archetype->matches) archetype->matches->link_in_archetype = &match->next_of_archetype;
    archetype->matches = match;
    if (archetype->had_rows) update_active(match);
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
static void unmatch_newest(wf_archetype *archetype) {
    while (archetype->matches) {
        WF_ASSERT(archetype->matches->query->matches == archetype->matches);
        unmatch(&archetype->matches->query->matches);
    }
}

bool wf_match_archetype(weft_world *world, wf_archetype *archetype) {
    for (weft_query *query = world->queries; query; query = query->next) {
        if (match_if_fitting(query, archetype)) continue;
        unmatch_newest(archetype);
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
    WF_RELEASE(&query->world->allocator, &query->active);
}

/* Updates the matches of the dirty archetypes. One that entities only passed through is unchanged,
 * and costs its queries nothing. */
static void update_dirty_archetypes(wf_catalog *catalog) {
    while (catalog->dirty) {
        wf_archetype *archetype = catalog->dirty;
        catalog->dirty = archetype->next_dirty;
        archetype->dirty = false;
        if (archetype->had_rows == (archetype->count != 0)) continue;
        archetype->had_rows = !archetype->had_rows;
        for (wf_match *match = archetype->matches; match; match = match->next_of_archetype)
            update_active(match);
    }
}

static int compare_matches(const void *a, const void *b) {
    return wf_archetype_compare((*(wf_match *const *)a)->archetype,
                                (*(wf_match *const *)b)->archetype);
}

static void drop_emptied(weft_query *query) {
    size_t kept = 0;
    for (size_t i = 0; i < query->active.count; i++) {
        wf_match *match = query->active.items[i];
        match->listed = match->archetype->had_rows;
        if (match->listed) query->active.items[kept++] = match;
    }
    query->sorted = query->active.count = kept;
    query->emptied = 0;
    query->version++;
}

static void count_rows(weft_query *query) {
    uint32_t count = 0;
    for (size_t i = 0; i < query->active.count; i++) {
        query->active.items[i]->rows_before = count;
        count += query->active.items[i]->archetype->count;
    }
    query->row_count = count;
    query->counted_at = query->world->catalog.version + 1;
}

void wf_query_refresh(weft_query *query) {
    const size_t few = 8;
    update_dirty_archetypes(&query->world->catalog);
    if (query->sorted < query->active.count) {
        WF_ASSERT(2 * query->active.count - query->sorted <= query->active.capacity);
        wf_sort_tail(query->active.items, query->sorted, query->active.count, compare_matches);
        query->sorted = query->active.count;
    }
    if (query->emptied > few && 2 * query->emptied > query->active.count) drop_emptied(query);
    if (query->counts_rows && query->counted_at != query->world->catalog.version + 1)
        count_rows(query);
}

void wf_unmatch_empty(weft_world *world) {
    update_dirty_archetypes(&world->catalog);
    for (weft_query *query = world->queries; query; query = query->next) {
        wf_query_refresh(query);
        drop_emptied(query);
        for (wf_match **link = &query->matches; *link;) {
            if ((*link)->archetype->count)
                link = &(*link)->next_of_query;
            else
                unmatch(link);
        }
        WF_SHRINK(&world->allocator, &query->active, 2 * query->match_count);
    }
}

void wf_roll_back(weft_world *world, wf_savepoint savepoint) {
    while (world->catalog.all.count > savepoint.archetypes) {
        unmatch_newest(wf_archetype_at(world, (uint32_t)world->catalog.all.count - 1));
        wf_catalog_remove_newest(world);
    }
    wf_types_roll_back(&world->types, &world->allocator, savepoint.types, savepoint.registrations);
}
