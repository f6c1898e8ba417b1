#include "core/query/query.h"

#include "core/base/sort.h"
#include "core/storage/catalog.h"
#include "core/storage/rows.h"

#include <weft/entity.h>

#include <string.h>

static void free_query(weft_query *query) {
    wf_unmatch_query(query);
    *query->link = query->next;
    if (query->next) query->next->link = query->link;
    wf_free(&query->world->allocator, query, query->allocation_size);
}

void wf_query_release(weft_query *query) {
    WF_ASSERT(!query || query->ref_count);
    if (query && --query->ref_count == 0) free_query(query);
}

static void list_quick_keys(weft_query *query) {
    for (size_t i = 0; i < wf_min(query->binding_count, WF_QUICK_BINDINGS); i++) {
        const wf_term *term = &query->terms[i];
        if (term->type->descriptor.type.split) continue;
        query->quick_keys[false][i] = term->key;
        if (term->writes) query->quick_keys[true][i] = term->key;
    }
}

static void copy_terms(weft_query *query, wf_terms terms) {
    for (size_t i = 0; i < terms.count; i++)
        if (terms.items[i].reach == WF_OWN_ROWS)
            query->terms[query->binding_count++] = terms.items[i];
    query->term_count = query->binding_count;
    for (const wf_term *term = terms.items; term < terms.items + terms.count; term++) {
        if (term->reach != WF_OWN_ROWS) query->terms[query->term_count++] = *term;
        if (term->filter == WF_REQUIRED) query->required_bloom |= wf_bloom_bit(term->key);
        query->filters |= term->changed;
    }
    list_quick_keys(query);
}

/* Every clause but the root is a term, and each nested term's list ends in a zero term. */
static size_t written_count(const wf_tree *tree) {
    size_t count = tree->count - 1;
    for (size_t i = 0; i < tree->count; i++)
        count += wf_is_nested(tree->clauses[i].access);
    return count;
}

/* Writes a nested term's list into zeroed `space`, then the lists within it. Returns the end. */
static weft_term *write_children(const wf_clause *nested, weft_term *space) {
    weft_term *term = space++;
    for (const wf_clause *child = nested + 1; child < nested + nested->size; child += child->size)
        space++;
    for (const wf_clause *child = nested + 1; child < nested + nested->size; child += child->size) {
        const bool nests = wf_is_nested(child->access);
        *term++ = (weft_term){
            .type = child->written, .access = child->access, .children = nests ? space : NULL};
        if (nests) space = write_children(child, space);
    }
    return space;
}

static weft_query *allocate_query(const weft_allocator *allocator, const wf_compiled *compiled) {
    const wf_tree *tree = &compiled->tree;
    const size_t tree_size = tree->count * sizeof(wf_clause);
    const size_t size = sizeof(weft_query) + compiled->count * sizeof(wf_term) + tree_size +
                        written_count(tree) * sizeof(weft_term);
    weft_query *query = wf_alloc_zeroed(allocator, size);
    if (!query) return NULL;
    query->allocation_size = size;
    copy_terms(query, wf_compiled_terms(compiled));
    wf_clause *clauses = memcpy(query->terms + compiled->count, tree->clauses, tree_size);
    weft_term *written = (weft_term *)(void *)(clauses + tree->count);
    write_children(clauses, written);
    query->tree = clauses;
    query->written = written;
    return query;
}

weft_query *wf_query_build(weft_world *world, const wf_compiled *compiled) {
    weft_query *query = allocate_query(&world->allocator, compiled);
    if (!query) return NULL;
    query->world = world;
    query->ref_count = 1;
    query->next = world->queries;
    query->link = &world->queries;
    if (query->next) query->next->link = &query->next;
    world->queries = query;

    if (wf_match_query(query) && (!query->filters || wf_stamps_start(world))) return query;
    free_query(query);
    return NULL;
}

static weft_status refuse_system_terms(const weft_world *world, const char *subject,
                                       wf_terms terms) {
    for (const wf_term *term = terms.items; term < terms.items + terms.count; term++) {
        if (wf_term_needs_system(term))
            return WF_FAIL(world, WEFT_ERR_INVALID,
                           "%s: only a system can have %s(%s); put it in the system's own .terms",
                           subject, wf_term_macro(term), wf_type_name(term->type));
        if (term->inject)
            return WF_FAIL(world, WEFT_ERR_INVALID,
                           "%s: only a system can have \"%s\" injected; use WEFT_%s_RESOURCE",
                           subject, wf_type_name(term->type), term->writes ? "WRITE" : "READ");
    }
    return WEFT_OK;
}

weft_status wf_query_from_terms(weft_world *world, const char *subject,
                                const weft_term written[WEFT_MAX_TERMS], weft_query **query) {
    wf_compiled compiled;
    *query = NULL;
    weft_status status = wf_compile(world, subject, written, &compiled);
    if (status == WEFT_OK)
        status = refuse_system_terms(world, subject, wf_compiled_terms(&compiled));
    if (status != WEFT_OK) return status;
    *query = wf_query_build(world, &compiled);
    return *query ? WEFT_OK : WF_FAIL_MEMORY(world, subject);
}

/* The next clause from `*index` on that bears on the rows, or NULL. */
static const wf_clause *next_row_clause(const weft_query *query, size_t *index) {
    while (++*index < query->tree->size) {
        const wf_clause *clause = &query->tree[*index];
        const wf_reach reach = clause->term.reach;
        if (!clause->written || reach == WF_NOTHING || reach == WF_OWN_ROWS || reach == WF_PARENT)
            return clause;
    }
    return NULL;
}

bool wf_queries_filter_alike(const weft_query *a, const weft_query *b) {
    for (size_t i = 0, k = 0;;) {
        const wf_clause *left = next_row_clause(a, &i);
        const wf_clause *right = next_row_clause(b, &k);
        if (!left || !right) return left == right;
        if (left->access != right->access || left->size != right->size ||
            left->term.key != right->term.key || left->term.changed != right->term.changed)
            return false;
    }
}

weft_query *weft_query_create(weft_world *world, const weft_query_desc *desc) {
    static const weft_query_desc everything;
    if (wf_enter(world, WF_ITERATING, __func__) != WEFT_OK) return NULL;
    const wf_savepoint savepoint = wf_savepoint_of(world);
    weft_query *query;
    const weft_status status =
        wf_query_from_terms(world, __func__, (desc ? desc : &everything)->terms, &query);
    if (wf_roll_back_on_failure(world, savepoint, status) != WEFT_OK) return NULL;
    query->counts_rows = true;
    query->serial = ++world->catalog.stamps.queries;
    return query;
}

void weft_query_destroy(weft_query *query) {
    if (!query || wf_defer_destroy(query->world, &query->pending_destroy)) return;
    if (wf_enter(query->world, WF_ITERATING, __func__) == WEFT_OK) wf_query_release(query);
}

size_t weft_query_count(weft_query *query) {
    const weft_status status = query ? wf_enter(query->world, WF_REPORTING, __func__)
                                     : WF_FAIL_NULL(NULL, __func__, "query");
    if (status != WEFT_OK) return 0;
    wf_query_refresh(query);
    return query->row_count;
}

bool wf_read_test(const weft_world *world, const char *function, const weft_term *term,
                  wf_tree *tree) {
    if (wf_tree_read(world, function, term, 1, WF_FOR_TEST, tree) != WEFT_OK) return false;
    /* An absent type is an answer, but a descriptor that clashes with the world's is an error. */
    for (const wf_clause *clause = tree->clauses; clause < tree->clauses + tree->count; clause++) {
        wf_type *known;
        if (clause->written && wf_type_look_up(world, function, clause->written, &known) != WEFT_OK)
            return false;
    }
    return true;
}

bool weft_matches(const weft_world *world, weft_entity entity, weft_term term) {
    wf_tree tree;
    if (wf_enter(world, WF_REPORTING, __func__) != WEFT_OK ||
        !wf_read_test(world, __func__, &term, &tree))
        return false;
    const wf_slot *slot = wf_entity_find(&world->entities, entity);
    return slot && wf_tree_match(tree.clauses, wf_archetype_of(world, slot)).fits;
}

const weft_term *weft_query_terms(const weft_query *query) {
    if (query) return query->written;
    (void)WF_FAIL_NULL(NULL, __func__, "query");
    return NULL;
}

static weft_status enter_listing(const weft_world *world, const char *function, const void *array,
                                 size_t capacity) {
    const weft_status status = wf_enter(world, WF_REPORTING, function);
    if (status != WEFT_OK || array || !capacity) return status;
    return WF_FAIL(world, WEFT_ERR_INVALID,
                   "%s: the array is NULL; pass one, or a capacity of 0 to count", function);
}

size_t weft_query_archetypes(weft_query *query, weft_archetype_info *archetypes, size_t capacity) {
    const weft_status status = query ? enter_listing(query->world, __func__, archetypes, capacity)
                                     : WF_FAIL_NULL(NULL, __func__, "query");
    if (status != WEFT_OK) return 0;
    wf_query_refresh(query);
    size_t count = 0;
    for (size_t i = 0; i < query->active.count; i++) {
        const wf_archetype *archetype = query->active.items[i]->archetype;
        if (!archetype->count) continue;
        if (count < capacity)
            archetypes[count] =
                (weft_archetype_info){archetype->count, *wf_id_at(wf_place_of(archetype, 0))};
        count++;
    }
    return count;
}

size_t weft_entity_types(const weft_world *world, weft_entity entity, const weft_type **types,
                         size_t capacity) {
    if (enter_listing(world, __func__, (const void *)types, capacity) != WEFT_OK) return 0;
    const wf_slot *slot = wf_entity_find(&world->entities, entity);
    if (!slot) return 0;
    const wf_archetype *archetype = wf_archetype_of(world, slot);
    for (size_t i = 0; i < wf_min(archetype->column_count, capacity); i++)
        types[i] = &archetype->columns[i].type->descriptor.type;
    return archetype->column_count;
}

/* Keeps each query's matches current as archetypes come, fill, empty and go. */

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
        query->emptied += !query->feeds_plan;
    } else if (match->listed) {
        query->emptied -= !query->feeds_plan;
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

static void link_hook_match(wf_match *match) {
    wf_match **link = &match->archetype->hook_matches;
    while (*link && (*link)->query->hook_number <= match->query->hook_number)
        link = &(*link)->next_of_hooks;
    match->next_of_hooks = *link;
    *link = match;
}

static void unlink_hook_match(const wf_match *match) {
    wf_match **link = &match->archetype->hook_matches;
    while (*link != match)
        link = &(*link)->next_of_hooks;
    *link = match->next_of_hooks;
}

void wf_query_set_hook(weft_query *query, struct weft_hook *hook, uint64_t number) {
    query->hook = hook;
    query->hook_number = number;
    for (wf_match *match = query->matches; match; match = match->next_of_query)
        link_hook_match(match);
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
    match->link_in_query = &query->matches;
    if (query->matches) query->matches->link_in_query = &match->next_of_query;
    query->matches = match;
    query->match_count++;
    if (query->hook) link_hook_match(match);
    match->next_of_archetype = archetype->matches;
    match->link_in_archetype = &archetype->matches;
    if (archetype->matches) archetype->matches->link_in_archetype = &match->next_of_archetype;
    archetype->matches = match;
    if (archetype->had_rows) update_active(match);
    return true;
}

static void unmatch(wf_match *match) {
    weft_query *query = match->query;
    *match->link_in_query = match->next_of_query;
    if (match->next_of_query) match->next_of_query->link_in_query = match->link_in_query;
    query->match_count--;
    *match->link_in_archetype = match->next_of_archetype;
    if (match->next_of_archetype)
        match->next_of_archetype->link_in_archetype = match->link_in_archetype;
    if (query->hook) unlink_hook_match(match);
    wf_free(&query->world->allocator, match, match_size(query));
}

static void unmatch_archetype(const wf_archetype *archetype) {
    for (wf_match *match = archetype->matches, *next; match; match = next) {
        next = match->next_of_archetype;
        WF_ASSERT(!match->listed || match->query->feeds_plan);
        unmatch(match);
    }
}

bool wf_match_archetype(weft_world *world, wf_archetype *archetype) {
    for (weft_query *query = world->queries; query; query = query->next) {
        if (match_if_fitting(query, archetype)) continue;
        unmatch_archetype(archetype);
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
    for (wf_match *match = query->matches, *next; match; match = next) {
        next = match->next_of_query;
        unmatch(match);
    }
    WF_RELEASE(&query->world->allocator, &query->active);
}

/* An archetype that entities only passed through is unchanged, and costs its queries nothing. */
void wf_refresh_matches(weft_world *world) {
    wf_catalog *catalog = &world->catalog;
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

static void drop_emptied(weft_query *query, bool only_expired) {
    size_t kept = 0;
    size_t sorted = 0;
    for (size_t i = 0; i < query->active.count; i++) {
        wf_match *match = query->active.items[i];
        match->listed = only_expired ? !match->archetype->expired : match->archetype->had_rows;
        if (!match->listed) continue;
        query->active.items[kept++] = match;
        sorted += i < query->sorted;
    }
    if (!query->feeds_plan) query->emptied -= query->active.count - kept;
    query->version += kept != query->active.count;
    query->active.count = kept;
    query->sorted = sorted;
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
    WF_ASSERT(!query->feeds_plan);
    const size_t few = 8;
    if (query->world->catalog.dirty) wf_refresh_matches(query->world);
    if (query->sorted < query->active.count) {
        WF_ASSERT(2 * query->active.count - query->sorted <= query->active.capacity);
        wf_sort_tail(query->active.items, query->sorted, query->active.count, compare_matches);
        query->sorted = query->active.count;
    }
    if (query->emptied > few && 2 * query->emptied > query->active.count)
        drop_emptied(query, false);
    if (query->counts_rows && query->counted_at != query->world->catalog.version + 1)
        count_rows(query);
}

void wf_query_start_feed(weft_query *query) {
    query->feeds_plan = true;
    query->active.count = query->sorted = query->emptied = 0;
    for (wf_match *match = query->matches; match; match = match->next_of_query) {
        match->listed = match->archetype->had_rows;
        if (match->listed) WF_PUT(&query->active, match);
    }
}

void wf_unmatch_expired(weft_world *world) {
    wf_refresh_matches(world);
    for (weft_query *query = world->queries; query; query = query->next)
        if (query->emptied || query->feeds_plan) drop_emptied(query, true);
    for (size_t i = 0; i < world->catalog.all.count; i++)
        if (world->catalog.all.items[i]->expired) unmatch_archetype(world->catalog.all.items[i]);
    for (weft_query *query = world->queries; query; query = query->next)
        WF_SHRINK(&world->allocator, &query->active, 2 * query->match_count);
}

void wf_roll_back(weft_world *world, wf_savepoint savepoint) {
    while (world->catalog.all.count > savepoint.archetypes) {
        unmatch_archetype(wf_archetype_at(world, (uint32_t)world->catalog.all.count - 1));
        wf_catalog_remove_newest(world);
    }
    wf_types_roll_back(&world->types, &world->allocator, savepoint.types, savepoint.registrations);
}
