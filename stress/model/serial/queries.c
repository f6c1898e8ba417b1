/* The model's terms and queries. */
#include "stress/model/serial/serial.h"

#include <stdlib.h>

/* Aspects: which terms overrule which, as "Aspects" in docs/queries.md defines. */

/* NOLINTBEGIN(misc-no-recursion): terms nest. */

struct requirements {
    serial_mask needed, excluded;
};

static void overrule(struct serial_term *term) {
    if (term->access == WEFT_ACCESS_WITH || term->access == WEFT_ACCESS_WITHOUT) {
        term->access = WEFT_ACCESS_ALL;
    } else {
        term->access = WEFT_ACCESS_READ_OPTIONAL;
    }
}

/* Resolves sibling terms, which have no aspect between them. */
static void resolve_peers(struct serial_term *term, struct requirements above,
                          struct requirements *all) {
    if (term->access == WEFT_ACCESS_ALL) {
        for (size_t i = 0; i < term->child_count; i++)
            resolve_peers(&term->children[i], above, all);
    } else if (term->children) {
        if (term->access != WEFT_ACCESS_ASPECT) serial_resolve_aspects(term);
    } else {
        const serial_mask needed = serial_term_matches(term, 0) ? 0 : 1U << term->slot;
        const serial_mask excluded = serial_term_matches(term, ~0U) ? 0 : 1U << term->slot;
        if ((needed & above.excluded) || (excluded & above.needed)) {
            overrule(term);
        } else {
            all->needed |= needed;
            all->excluded |= excluded;
        }
    }
}

static void resolve_list(struct serial_term *terms, size_t count, struct requirements *all);

static void resolve_aspects(struct serial_term *terms, size_t count, struct requirements *all) {
    while (count-- > 0) {
        const struct serial_term *term = &terms[count];
        if (term->access == WEFT_ACCESS_ALL)
            resolve_aspects(term->children, term->child_count, all);
        if (term->access == WEFT_ACCESS_ASPECT)
            resolve_list(term->children, term->child_count, all);
    }
}

/* Resolves terms from the strongest down. Each yields to the requirements found before it. */
static void resolve_list(struct serial_term *terms, size_t count, struct requirements *all) {
    const struct requirements above = *all;
    for (size_t i = 0; i < count; i++)
        resolve_peers(&terms[i], above, all);
    resolve_aspects(terms, count, all);
}

void serial_resolve_aspects(struct serial_term *group) {
    if (group->access != WEFT_ACCESS_ANY) {
        resolve_list(group->children, group->child_count, &(struct requirements){0});
        return;
    }
    for (size_t i = 0; i < group->child_count; i++)
        resolve_list(&group->children[i], 1, &(struct requirements){0});
}

/* NOLINTEND(misc-no-recursion) */

/* Trees of terms: what they match, and which columns they give. */

/* NOLINTBEGIN(misc-no-recursion): terms nest. */

static bool is_term(const weft_term *term) {
    return term->type || term->children;
}

static size_t length_of(const weft_term *children) {
    size_t count = 0;
    while (is_term(&children[count]))
        count++;
    return count;
}

static struct serial_term copy_group(weft_world *world, weft_access access, const weft_term *terms,
                                     size_t count) {
    struct serial_term group = {access, 0, serial_alloc(world, count * sizeof group), 0};
    for (const weft_term *it = terms; it < terms + count; it++) {
        if (it->type)
            group.children[group.child_count++] =
                (struct serial_term){it->access, serial_register(world, it->type), NULL, 0};
        if (it->children)
            group.children[group.child_count++] =
                copy_group(world, it->access, it->children, length_of(it->children));
    }
    return group;
}

static void add_access(weft_query *query, const struct serial_term *term) {
    const serial_mask type = 1U << term->slot;
    switch (term->access) {
    case WEFT_ACCESS_WRITE:
    case WEFT_ACCESS_WRITE_OPTIONAL:
        query->written |= type;
        query->use.written |= type;
        break;
    case WEFT_ACCESS_READ:
    case WEFT_ACCESS_READ_OPTIONAL:
        query->use.read |= type;
        break;
    case WEFT_ACCESS_READ_OTHERS:
        query->use.read |= type;
        query->others |= type;
        break;
    case WEFT_ACCESS_WRITE_OTHERS:
        query->writes_beyond_rows = true;
        query->use.written |= type;
        break;
    case WEFT_ACCESS_WRITE_RESOURCE:
    case WEFT_ACCESS_WRITE_PARTS:
    case WEFT_ACCESS_REDUCE:
        query->writes_beyond_rows |= term->access == WEFT_ACCESS_WRITE_RESOURCE;
        query->use.resources_written |= type;
        query->resources |= type;
        break;
    case WEFT_ACCESS_READ_RESOURCE:
        query->use.resources_read |= type;
        query->resources |= type;
        break;
    case WEFT_ACCESS_READ_INBOX:
        query->inboxes |= type;
        query->events |= type;
        break;
    case WEFT_ACCESS_READ_EVENTS:
        query->arrays |= type;
        query->events |= type;
        break;
    case WEFT_ACCESS_SEND_EVENTS:
        query->use.sent |= type;
        break;
    case WEFT_ACCESS_READ_PARENT:
        query->use.read |= type;
        query->inherited |= type;
        break;
    case WEFT_ACCESS_CHANGED:
        query->use.read |= type;
        query->filtered |= type;
        break;
    default:
        break;
    }
}

static void collect_access(weft_query *query, const struct serial_term *term) {
    if (term->access == WEFT_ACCESS_WITH_ALL || term->access == WEFT_ACCESS_NOT_ALL) return;
    for (size_t i = 0; i < term->child_count; i++)
        collect_access(query, &term->children[i]);
    add_access(query, term);
    if (term->children || serial_columns(term, ~0U) == 0) return;
    for (size_t i = 0; i < query->column_count; i++)
        if (query->columns[i] == term->slot) return;
    query->columns[query->column_count++] = term->slot;
}

weft_query serial_compile(weft_world *world, const weft_term *terms, size_t count) {
    weft_query query = {.world = world, .root = copy_group(world, WEFT_ACCESS_ALL, terms, count)};
    collect_access(&query, &query.root);
    serial_resolve_aspects(&query.root);
    return query;
}

static size_t matching_children(const struct serial_term *group, serial_mask types) {
    size_t count = 0;
    for (size_t i = 0; i < group->child_count; i++)
        count += serial_term_matches(&group->children[i], types);
    return count;
}

bool serial_term_matches(const struct serial_term *term, serial_mask types) {
    switch (term->access) {
    case WEFT_ACCESS_READ:
    case WEFT_ACCESS_WRITE:
    case WEFT_ACCESS_WITH:
    case WEFT_ACCESS_CHANGED:
        return types >> term->slot & 1U;
    case WEFT_ACCESS_WITHOUT:
        return !(types >> term->slot & 1U);
    case WEFT_ACCESS_ALL:
    case WEFT_ACCESS_WITH_ALL:
    case WEFT_ACCESS_ASPECT:
        return matching_children(term, types) == term->child_count;
    case WEFT_ACCESS_NOT_ALL:
        return matching_children(term, types) < term->child_count;
    case WEFT_ACCESS_ANY:
        return matching_children(term, types) > 0;
    default:
        return true;
    }
}

static serial_mask columns_of_children(const struct serial_term *group, serial_mask types) {
    serial_mask columns = 0;
    for (size_t i = 0; i < group->child_count; i++)
        if (serial_term_matches(&group->children[i], types))
            columns |= serial_columns(&group->children[i], types);
    return columns;
}

serial_mask serial_columns(const struct serial_term *term, serial_mask types) {
    switch (term->access) {
    case WEFT_ACCESS_READ:
    case WEFT_ACCESS_WRITE:
    case WEFT_ACCESS_CHANGED:
    case WEFT_ACCESS_READ_OPTIONAL:
    case WEFT_ACCESS_WRITE_OPTIONAL:
        return types & 1U << term->slot;
    case WEFT_ACCESS_OPTIONAL:
        if (matching_children(term, types) < term->child_count) return 0;
        return columns_of_children(term, types);
    case WEFT_ACCESS_ALL:
    case WEFT_ACCESS_ANY:
    case WEFT_ACCESS_ASPECT:
        return columns_of_children(term, types);
    default:
        return 0;
    }
}

/* NOLINTEND(misc-no-recursion) */

/* The query API. */

weft_query *serial_query_create(weft_world *world, const weft_query_desc *desc) {
    weft_query *query = serial_alloc(world, sizeof *query);
    *query = serial_compile(world, desc->terms, WEFT_MAX_TERMS);
    LIST_PUSH(world->queries, query);
    return query;
}

/* Systems may go on using a destroyed query, so it stays with the world. */
void serial_query_destroy(weft_query *query) {
    (void)query;
}

size_t serial_query_count(weft_query *query) {
    const serial_chunks chunks = serial_chunks_of(query, 0);
    size_t count = 0;
    for (size_t i = 0; i < chunks.count; i++)
        count += chunks.items[i].count;
    free(chunks.items);
    return count;
}

weft_status serial_view_each(weft_view *view, weft_query *query, weft_view_fn *each,
                             void *context) {
    if (serial_check_terms(query) != WEFT_OK) return WEFT_ERR_ACCESS;
    weft_view inner = *view;
    inner.context = context;
    return serial_run_work(serial_work_on(query, 0), each, inner);
}

weft_status serial_query_each(weft_query *query, weft_view_fn *each, void *context) {
    weft_view view = serial_plain_view(query->world);
    return serial_view_each(&view, query, each, context);
}

size_t serial_query_archetypes(weft_query *query, weft_archetype_info *archetypes,
                               size_t capacity) {
    size_t count = 0;
    for (size_t i = 0; i < query->world->archetypes.count; i++) {
        const struct serial_archetype *it = query->world->archetypes.items[i];
        if (it->rows.count == 0 || !serial_term_matches(&query->root, it->mask)) continue;
        if (count < capacity)
            archetypes[count] = (weft_archetype_info){it->rows.count, it->rows.items[0]->id};
        count++;
    }
    return count;
}
