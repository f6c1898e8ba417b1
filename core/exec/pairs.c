/* Bands and tiles, as pairs.h describes them, and the loop over pairs on the calling thread. */
#include "core/exec/pairs.h"

#include "core/exec/loops.h"

/* Bands are made of whole strips, so that two of them seldom share a cache line. */
enum { STRIP_ROWS = 32 };

_Static_assert(WF_MAX_BANDS <= UINT8_MAX + 1, "a tile holds its bands in bytes");

/* An archetype, with the match of each query, or NULL. */
typedef struct matched {
    const wf_archetype *archetype;
    const wf_match *own;
    const wf_match *partner;
} matched;

/* Rows that one call can take. */
typedef struct piece {
    matched of;
    uint32_t first;
    uint32_t count;
} piece;

typedef struct tile_visit {
    const wf_pairing *pairing;
    wf_pair_rows_fn *visit;
    void *context;
} tile_visit;

weft_status wf_pairing_check(const weft_query *own, const char *subject, weft_pairing pairing) {
    const char *problem = NULL;
    if (pairing.self && pairing.with)
        problem = "the pairing has both .self and .with; keep one";
    else if (!pairing.self && !pairing.with)
        problem = "the pairing has neither .self nor .with; set one";
    else if (pairing.with && pairing.with->world != own->world)
        problem = "the query of .with belongs to another world; make it on this one";
    else if (own->filters || (pairing.with && pairing.with->filters))
        problem =
            "WEFT_CHANGED cannot filter pairs, as either side may have changed; use WEFT_READ";
    return problem ? WF_FAIL(own->world, WEFT_ERR_INVALID, "%s: %s", subject, problem) : WEFT_OK;
}

void wf_pairing_init(wf_pairing *pairing, weft_query *own, weft_pairing desc, size_t grain) {
    WF_ASSERT(desc.self == !desc.with);
    pairing->own = own;
    pairing->partner = desc.self ? own : desc.with;
    pairing->self = desc.self;
    pairing->grain = grain;
}

static const wf_match *match_at(const weft_query *query, uint32_t index) {
    return index < query->active.count ? query->active.items[index] : NULL;
}

/* Merges the two lists, which are in the same order. At their end `archetype` is NULL. */
static matched matched_at(const wf_pairing *pairing, wf_list_place place) {
    const wf_match *own = match_at(pairing->own, place.own);
    const wf_match *partner = match_at(pairing->partner, place.partner);
    if (own && partner && own->archetype != partner->archetype)
        *(wf_archetype_compare(own->archetype, partner->archetype) < 0 ? &partner : &own) = NULL;
    const wf_match *either = own ? own : partner;
    return (matched){either ? either->archetype : NULL, own, partner};
}

static wf_list_place place_after(wf_list_place place, matched passed) {
    return (wf_list_place){place.own + !!passed.own, place.partner + !!passed.partner};
}

static wf_side side_of(matched found) {
    if (!found.partner) return WF_OWN_SIDE;
    return found.own ? WF_BOTH_SIDES : WF_PARTNER_SIDE;
}

/* How far one side has been cut. */
typedef struct cutter {
    size_t strips_per_band;
    size_t strips_taken;
    wf_band *bands;
} cutter;

static void cut_archetype(cutter *cut, matched found, wf_list_place place, size_t strip_rows) {
    const size_t count = found.archetype->count;
    for (size_t row = 0; row < count;) {
        wf_band *band = &cut->bands[cut->strips_taken / cut->strips_per_band];
        const size_t filled = cut->strips_taken % cut->strips_per_band;
        if (!filled) *band = (wf_band){place, (uint32_t)row, 0, side_of(found)};
        const size_t rows = wf_min(count - row, (cut->strips_per_band - filled) * strip_rows);
        band->rows += (uint32_t)rows;
        cut->strips_taken += wf_divide_up(rows, strip_rows);
        row += rows;
    }
}

void wf_pairing_cut(wf_pairing *pairing) {
    const size_t strip_rows = wf_min(pairing->grain, STRIP_ROWS);
    size_t strips[WF_SIDES] = {0};
    matched found;
    for (wf_list_place place = {0}; (found = matched_at(pairing, place)).archetype;
         place = place_after(place, found))
        strips[side_of(found)] += wf_divide_up(found.archetype->count, strip_rows);

    cutter cutters[WF_SIDES];
    pairing->band_count = 0;
    for (size_t side = 0; side < WF_SIDES; side++) {
        const size_t per_band = wf_max(wf_divide_up(strips[side], WF_MAX_BANDS_PER_SIDE), 1);
        cutters[side] = (cutter){per_band, 0, &pairing->bands[pairing->band_count]};
        pairing->bands_of[side] = (unsigned)wf_divide_up(strips[side], per_band);
        pairing->band_count += pairing->bands_of[side];
    }
    for (wf_list_place place = {0}; (found = matched_at(pairing, place)).archetype;
         place = place_after(place, found))
        cut_archetype(&cutters[side_of(found)], found, place, strip_rows);
}

bool wf_next_pair_tile(const wf_pairing *pairing, wf_tile_walk *walk, wf_pair_tile *tile) {
    const unsigned count = pairing->band_count;
    for (; walk->round < count; walk->round++, walk->band = 0) {
        while (walk->band < count) {
            const unsigned low = walk->band++;
            const unsigned high = walk->round - low + (walk->round < low ? count : 0);
            if (high < low || pairing->bands[low].side == WF_PARTNER_SIDE ||
                pairing->bands[high].side == WF_OWN_SIDE)
                continue;
            *tile = (wf_pair_tile){(uint8_t)low, (uint8_t)high};
            return true;
        }
    }
    return false;
}

static bool writes_rows(const weft_query *query) {
    for (size_t i = 0; i < query->binding_count; i++)
        if (query->terms[i].writes) return true;
    return false;
}

bool wf_band_is_written(const wf_pairing *pairing, unsigned band) {
    WF_ASSERT(band < pairing->band_count);
    const wf_side side = pairing->bands[band].side;
    return (side != WF_PARTNER_SIDE && writes_rows(pairing->own)) ||
           (side != WF_OWN_SIDE && writes_rows(pairing->partner));
}

size_t wf_pair_tile_rows(const wf_pairing *pairing, wf_pair_tile tile) {
    return pairing->bands[tile.low].rows +
           (tile.low == tile.high ? 0 : pairing->bands[tile.high].rows);
}

uint64_t wf_pair_tile_pairs(const wf_pairing *pairing, wf_pair_tile tile) {
    const wf_band *low = &pairing->bands[tile.low];
    const wf_band *high = &pairing->bands[tile.high];
    const uint64_t unordered =
        low == high ? (uint64_t)low->rows * (low->rows - 1) / 2 : (uint64_t)low->rows * high->rows;
    return !pairing->self && low->side == high->side ? 2 * unordered : unordered;
}

/* Takes the next piece off the front of a band. */
static bool take_piece(const wf_pairing *pairing, wf_band *rest, piece *taken) {
    if (!rest->rows) return false;
    matched found = matched_at(pairing, rest->place);
    /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): the band still has rows. */
    while (side_of(found) != rest->side || rest->first == found.archetype->count) {
        rest->place = place_after(rest->place, found);
        rest->first = 0;
        found = matched_at(pairing, rest->place);
    }
    const size_t count = found.archetype->count;
    const size_t block_end = (rest->first | (wf_block_rows(found.archetype, count) - 1)) + 1;
    const size_t most = wf_min(wf_min(block_end, count) - rest->first, pairing->grain);
    *taken = (piece){found, rest->first, (uint32_t)wf_min(most, rest->rows)};
    rest->first += taken->count;
    rest->rows -= taken->count;
    return true;
}

static wf_rows locate(const wf_match *match, const piece *rows, char **columns) {
    return (wf_rows){match->query, match,       wf_match_locate(match, rows->first, columns),
                     columns,      rows->first, rows->count};
}

static void visit_one_way(const tile_visit *tile, const piece *own, const piece *partner) {
    if (!own->of.own || !partner->of.partner) return;
    char *own_columns[WEFT_MAX_TERMS];
    char *partner_columns[WEFT_MAX_TERMS];
    const wf_rows own_rows = locate(own->of.own, own, own_columns);
    const wf_rows partner_rows = locate(partner->of.partner, partner, partner_columns);
    tile->visit(tile->context, &own_rows, &partner_rows);
}

static void visit_pieces(const tile_visit *tile, const piece *earlier, const piece *later) {
    visit_one_way(tile, earlier, later);
    if (!tile->pairing->self) visit_one_way(tile, later, earlier);
}

/* Pairs each row with those after it, so that a callback never gets a row paired with itself. */
static void visit_within_piece(const tile_visit *tile, const piece *whole) {
    for (uint32_t i = 1; i < whole->count; i++)
        visit_pieces(tile, &(piece){whole->of, whole->first + i - 1, 1},
                     &(piece){whole->of, whole->first + i, whole->count - i});
}

void wf_pair_tile_visit(const wf_pairing *pairing, wf_pair_tile tile, wf_pair_rows_fn *visit,
                        void *context) {
    const tile_visit current = {pairing, visit, context};
    const bool one_band = tile.low == tile.high;
    piece earlier;
    piece later;
    for (wf_band low = pairing->bands[tile.low]; take_piece(pairing, &low, &earlier);) {
        if (one_band) visit_within_piece(&current, &earlier);
        for (wf_band high = one_band ? low : pairing->bands[tile.high];
             take_piece(pairing, &high, &later);)
            visit_pieces(&current, &earlier, &later);
    }
}

void wf_partner_begin(wf_partner_call *partner, wf_call *call, const wf_rows *rows) {
    wf_call_number_rows(call);
    partner->call = *call;
    wf_call_set_rows(&partner->call, rows);
    wf_call_number_rows(&partner->call);
    partner->unchanged = 0;
    partner->call.unchanged = &partner->unchanged;
    partner->call.view.partner = &call->view;
    call->view.partner = &partner->call.view;
}

void wf_partner_end(wf_partner_call *partner, wf_call *call) {
    call->view.partner = NULL;
    wf_stamp_writes(&partner->call, partner->unchanged);
}

/* Loops over pairs on the calling thread: outside a run, or from inside a callback. */

typedef struct pair_loop {
    wf_call *call;
    weft_view prototype; /* A callback may have written to its view. */
    weft_view_fn *each;
    wf_partner_call partner;
} pair_loop;

static void call_rows(void *context, const wf_rows *own, const wf_rows *partner) {
    pair_loop *loop = context;
    loop->call->view = loop->prototype;
    wf_call_set_rows(loop->call, own);
    wf_partner_begin(&loop->partner, loop->call, partner);
    wf_invoke(loop->call, loop->each);
    wf_partner_end(&loop->partner, loop->call);
}

static void call_tiles(wf_call *call, wf_pairing *pairing, weft_view_fn *each) {
    pair_loop loop = {.call = call, .prototype = call->view, .each = each};
    wf_pairing_cut(pairing);
    wf_pair_tile tile;
    for (wf_tile_walk walk = {0}; wf_next_pair_tile(pairing, &walk, &tile);)
        wf_pair_tile_visit(pairing, tile, call_rows, &loop);
}

static weft_status loop_over(wf_call *call, weft_query *query, weft_pairing desc,
                             weft_view_fn *each) {
    wf_pairing pairing;
    wf_pairing_init(&pairing, query, desc, SIZE_MAX);
    const wf_loop outer = wf_loop_open(call, pairing.own);
    const wf_loop inner = wf_loop_open(call, pairing.partner);
    wf_pass_begin(call, query);
    call_tiles(call, &pairing, each);
    /* An inner loop's first error is the outer one's too. */
    (void)wf_loop_close(call, pairing.partner, inner);
    return wf_loop_close(call, pairing.own, outer);
}

static weft_status check_loop(const char *function, const weft_view *within,
                              const weft_query *query, weft_pairing pairing, weft_view_fn *each) {
    weft_status status = wf_loop_check(function, within, query);
    if (status == WEFT_OK) status = wf_pairing_check(query, function, pairing);
    if (status == WEFT_OK && pairing.with) status = wf_loop_check(function, within, pairing.with);
    if (status == WEFT_OK && !each) status = WF_FAIL_NULL(query->world, function, "callback");
    return status;
}

weft_status weft_query_each_pair(weft_query *query, weft_view *within, weft_pairing pairing,
                                 weft_view_fn *each, void *context) {
    const weft_status status = check_loop(__func__, within, query, pairing, each);
    if (status != WEFT_OK) return status;
    const wf_system_context system = wf_loop_context(query);
    wf_call call =
        within ? wf_call_within(within, context) : wf_call_direct(query->world, &system, context);
    return loop_over(&call, query, pairing, each);
}
