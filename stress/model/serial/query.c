/* The model's queries: query.h. */
#include "serial.h"

#include <stdlib.h>

weft_query *serial_query_create(weft_world *world, const weft_query_desc *desc) {
    weft_query *query = serial_keep(world, sizeof *query);
    *query = serial_compile(world, desc->terms, WEFT_MAX_TERMS);
    LIST_PUSH(world->queries, query);
    return query;
}

/* Systems may go on using a destroyed query, so it stays with the world. */
void serial_query_destroy(weft_query *query) {
    (void)query;
}

size_t serial_query_count(weft_query *query) {
    const serial_chunks chunks = serial_cut(query, 0);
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
    return serial_work_through(serial_work_on(query, 0), each, inner);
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
        if (it->rows.count == 0 || !serial_term_holds(&query->root, it->mask)) continue;
        if (count < capacity)
            archetypes[count] = (weft_archetype_info){it->rows.count, it->rows.items[0]->id};
        count++;
    }
    return count;
}
