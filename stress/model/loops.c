/* The ways in which a visit goes through a query. */
#include "layout.h"
#include "visit.h"

#include <stdlib.h>

enum { MOST_COPIED = 40 };

static void call_back(struct visit *visit, weft_view *within, const struct query *query) {
    const struct backend *api = visit->play->api;
    const weft_status status = within
                                   ? api->view_each(within, query->handle, visit_query_chunk, visit)
                                   : api->query_each(query->handle, visit_query_chunk, visit);
    rng_mix(&visit->rng, status);
}

static void seek(struct visit *visit, weft_iter *iter) {
    weft_view *view;
    const weft_status status = visit->play->api->iter_seek(iter, visit_entity(visit), &view);
    rng_mix(&visit->rng, status);
    if (view) visit_chunk(visit, view);
}

/* Two iterators at once, which take turns, seek now and then, and may be left early. */
static void iterate(struct visit *visit, weft_view *within, const struct query *query) {
    static const size_t grains[] = {0, 0, 1, 1, 3, 50, 127, 200};
    const struct backend *api = visit->play->api;
    struct rng *rng = &visit->rng;
    weft_iter iters[2];
    for (size_t i = 0; i < COUNT_OF(iters); i++) {
        const weft_iter_desc desc = {query->handle, within, RNG_PICK(rng, grains)};
        const weft_status status = api->iter_begin(&iters[i], &desc);
        rng_mix(rng, status);
        if (status != WEFT_OK) return;
    }
    const size_t break_odds = rng_one_in(rng, 2) ? 0 : 6;
    while (!rng_one_in(rng, break_odds)) {
        weft_iter *iter = &iters[rng_one_in(rng, 8)];
        while (rng_one_in(rng, 3))
            seek(visit, iter);
        weft_view *view = api->iter_next(iter);
        if (!view) break;
        visit_chunk(visit, view);
    }
    const bool last = rng_one_in(rng, 2);
    api->iter_end(&iters[!last]);
    api->iter_end(&iters[last]);
}

static void copy_entities(struct visit *visit, weft_view *within, const struct query *query) {
    const size_t capacity = rng_below(&visit->rng, 10 * MOST_COPIED);
    weft_entity *entities = heap_zeroed(capacity * sizeof *entities);
    rng_mix(&visit->rng,
            visit->play->api->query_entities(query->handle, within, entities, capacity));
    for (size_t i = 0; i < capacity; i++)
        rng_mix(&visit->rng, entities[i]);
    free(entities);
}

static void copy_values(struct visit *visit, weft_view *within, const struct query *query) {
    const struct catalog *catalog = &visit->play->catalog;
    struct layout layout = {0};
    size_t offsets[TYPE_COUNT] = {0};
    type_set members = 0;
    for (size_t i = 0; i < query->access.count; i++) {
        const struct term term = query->access.terms[i];
        if (term_reach(term) != REACH_ROWS || members >> term.type & 1U) continue;
        members |= 1U << term.type;
        offsets[term.type] = layout_append(&layout, catalog->types[term.type]);
    }
    const size_t size = layout_size(layout);
    if (size == 0) return;

    const size_t capacity = rng_below(&visit->rng, MOST_COPIED);
    char *rows = heap_zeroed(capacity * size);
    rng_mix(&visit->rng,
            visit->play->api->query_values(query->handle, within, rows, size, capacity));
    for (const char *row = rows; row < rows + capacity * size; row += size)
        for (enum type_id type = 0; type < TYPE_COUNT; type++)
            if (members >> type & 1U)
                rng_mix(&visit->rng, catalog_digest(catalog, type, row + offsets[type]));
    free(rows);
}

void visit_query(struct visit *visit, weft_view *within, const struct query *query) {
    static void (*const ways[])(struct visit *, weft_view *, const struct query *) = {
        call_back, iterate, iterate, iterate, copy_entities, copy_values};
    visit->access = &query->access;
    const size_t way_count = visit->play->style.uses[FEATURE_LOOPS] ? COUNT_OF(ways) : 1;
    ways[rng_below(&visit->rng, way_count)](visit, within, query);
}

void visit_pairs(struct visit *visit, weft_view *within, const struct query *first,
                 const struct query *second) {
    const struct backend *api = visit->play->api;
    const weft_pairing pairing = {.self = !second, .with = second ? second->handle : NULL};
    visit->access = &first->access;
    visit->partner = second ? &second->access : &first->access;
    const weft_status status =
        api->query_each_pair(first->handle, within, pairing, visit_query_chunk, visit);
    rng_mix(&visit->rng, status);
}
