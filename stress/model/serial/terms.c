/* The model's trees of terms: what they match, and which columns they give. */
#include "serial.h"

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
    struct serial_term group = {access, 0, serial_keep(world, count * sizeof group), 0};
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

static void note_access(weft_query *query, const struct serial_term *term) {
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

static void list_what_it_gives(weft_query *query, const struct serial_term *term) {
    if (term->access == WEFT_ACCESS_WITH_ALL || term->access == WEFT_ACCESS_NOT_ALL) return;
    for (size_t i = 0; i < term->child_count; i++)
        list_what_it_gives(query, &term->children[i]);
    note_access(query, term);
    if (term->children || serial_columns(term, ~0U) == 0) return;
    for (size_t i = 0; i < query->column_count; i++)
        if (query->columns[i] == term->slot) return;
    query->columns[query->column_count++] = term->slot;
}

weft_query serial_compile(weft_world *world, const weft_term *terms, size_t count) {
    weft_query query = {.world = world, .root = copy_group(world, WEFT_ACCESS_ALL, terms, count)};
    list_what_it_gives(&query, &query.root);
    serial_settle(&query.root);
    return query;
}

static size_t matching_children(const struct serial_term *group, serial_mask types) {
    size_t count = 0;
    for (size_t i = 0; i < group->child_count; i++)
        count += serial_term_holds(&group->children[i], types);
    return count;
}

bool serial_term_holds(const struct serial_term *term, serial_mask types) {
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
        if (serial_term_holds(&group->children[i], types))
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
