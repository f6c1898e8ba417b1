/* The model's pairs: "The order of calls" in docs/pairs.md. */
#include "serial.h"

#include <stdlib.h>

enum side { FIRST_ONLY, BOTH, SECOND_ONLY };

struct band {
    enum side side;
    serial_chunks pieces;
};

struct tiling {
    const weft_query *first, *second;
    bool within;
    size_t grain;
    size_t totals[2];
    LIST(struct band) bands;
    struct serial_work work;
};

static bool is_on(const struct tiling *tiling, enum side side, serial_mask types) {
    return serial_term_holds(&tiling->first->root, types) == (side != SECOND_ONLY) &&
           serial_term_holds(&tiling->second->root, types) == (side != FIRST_ONLY);
}

static serial_chunks strips_of(const struct tiling *tiling, enum side side) {
    const weft_world *world = tiling->first->world;
    const size_t width = tiling->grain != 0 && tiling->grain < 32 ? tiling->grain : 32;
    serial_chunks strips = {0};
    for (size_t i = 0; i < world->archetypes.count; i++) {
        const serial_entities rows = world->archetypes.items[i]->rows;
        if (!is_on(tiling, side, world->archetypes.items[i]->mask)) continue;
        for (size_t row = 0; row < rows.count; row++) {
            if (row % width == 0)
                LIST_PUSH(strips, ((struct serial_chunk){.rows = &rows.items[row]}));
            strips.items[strips.count - 1].count++;
        }
    }
    return strips;
}

static void extend(struct band *band, struct serial_entity *const *row, size_t grain) {
    serial_chunks *pieces = &band->pieces;
    if (pieces->count == 0 || (*row)->row % serial_block_rows((*row)->archetype) == 0 ||
        pieces->items[pieces->count - 1].count == grain)
        LIST_PUSH(*pieces, ((struct serial_chunk){.rows = row}));
    pieces->items[pieces->count - 1].count++;
}

static void cut_side(struct tiling *tiling, enum side side) {
    const serial_chunks strips = strips_of(tiling, side);
    for (size_t i = 0; i < strips.count; i++) {
        if (i % ((strips.count + 63) / 64) == 0)
            LIST_PUSH(tiling->bands, (struct band){.side = side});
        for (size_t row = 0; row < strips.items[i].count; row++)
            extend(&tiling->bands.items[tiling->bands.count - 1], &strips.items[i].rows[row],
                   tiling->grain);
    }
    free(strips.items);
}

static void count_rows(struct tiling *tiling, size_t side, const weft_query *query) {
    for (size_t i = 0; i < query->world->archetypes.count; i++) {
        struct serial_archetype *archetype = query->world->archetypes.items[i];
        archetype->first[side] = tiling->totals[side];
        if (serial_term_holds(&query->root, archetype->mask))
            tiling->totals[side] += archetype->rows.count;
    }
}

static void place(const struct tiling *tiling, size_t side, struct serial_chunk *chunk) {
    chunk->query = side == 0 ? tiling->first : tiling->second;
    chunk->first = chunk->rows[0]->archetype->first[side] + chunk->rows[0]->row;
    chunk->total = tiling->totals[side];
}

static void add_call(struct tiling *tiling, struct serial_chunk rows, struct serial_chunk partner) {
    place(tiling, 0, &rows);
    place(tiling, 1, &partner);
    LIST_PUSH(tiling->work.calls, ((struct serial_call){rows, partner, tiling->work.lanes}));
}

static void meet(struct tiling *tiling, struct serial_chunk earlier, struct serial_chunk later,
                 bool both_ways) {
    add_call(tiling, earlier, later);
    if (both_ways) add_call(tiling, later, earlier);
}

static void add_tile(struct tiling *tiling, const struct band *left, const struct band *right) {
    if (left->side == right->side && left->side != BOTH) return;
    const bool both_ways = !tiling->within && left->side == right->side;
    for (size_t i = 0; i < left->pieces.count; i++) {
        const struct serial_chunk piece = left->pieces.items[i];
        for (size_t row = 1; left == right && row < piece.count; row++)
            meet(tiling, (struct serial_chunk){.rows = piece.rows + row - 1, .count = 1},
                 (struct serial_chunk){.rows = piece.rows + row, .count = piece.count - row},
                 both_ways);
        for (size_t k = left == right ? i + 1 : 0; k < right->pieces.count; k++)
            meet(tiling, piece, right->pieces.items[k], both_ways);
    }
    tiling->work.lanes++;
}

struct serial_work serial_work_on_pairs(const weft_query *query, weft_pairing pairing,
                                        size_t grain) {
    struct tiling tiling = {.first = query,
                            .second = pairing.self ? query : pairing.with,
                            .within = pairing.self,
                            .grain = grain};
    count_rows(&tiling, 0, tiling.first);
    count_rows(&tiling, 1, tiling.second);
    cut_side(&tiling, FIRST_ONLY);
    cut_side(&tiling, BOTH);
    cut_side(&tiling, SECOND_ONLY);
    const size_t count = tiling.bands.count;
    for (size_t round = 0; round < count; round++) {
        for (size_t i = 0; i < count; i++) {
            const size_t j = (round + count - i) % count;
            if (i <= j) add_tile(&tiling, &tiling.bands.items[i], &tiling.bands.items[j]);
        }
    }
    for (size_t i = 0; i < count; i++)
        free(tiling.bands.items[i].pieces.items);
    free(tiling.bands.items);
    return tiling.work;
}

weft_status serial_query_each_pair(weft_query *query, weft_view *within, weft_pairing pairing,
                                   weft_view_fn *each, void *context) {
    weft_view view = within ? *within : serial_plain_view(query->world);
    view.context = context;
    return serial_work_through(serial_work_on_pairs(query, pairing, 0), each, view);
}
