/*
 * Pairs: cuts the pairs of one query, or of two, into tiles, and puts those in rounds.
 *
 * The rows are cut into bands, and a tile is all the pairs between two bands, or within one. Of n
 * bands, i meets j in round (i + j) mod n: so every two meet once, and none twice in a round. A row
 * that both queries match is in one band only, which is what makes their overlap safe.
 *
 * The result depends only on row counts and the grain. docs/queries.md specifies it, under "Order
 * of pair calls".
 */
#ifndef WF_EXEC_PAIRS_H
#define WF_EXEC_PAIRS_H

#include "core/exec/call.h"

#include <weft/pairs.h>

/* Which of the queries match a row. Bands lie in this order. */
typedef enum wf_side { WF_OWN_SIDE, WF_BOTH_SIDES, WF_PARTNER_SIDE, WF_SIDES } wf_side;

/* Allows rounds of up to 32 tiles, and keeps a plan to a few thousand tasks. */
enum { WF_MAX_BANDS_PER_SIDE = 64, WF_MAX_BANDS = WF_SIDES * WF_MAX_BANDS_PER_SIDE };

/* A place in both queries' lists of archetypes at once. */
typedef struct wf_list_place {
    uint32_t own;
    uint32_t partner;
} wf_list_place;

/* Consecutive rows of one side, in any number of archetypes. */
typedef struct wf_band {
    wf_list_place place;
    uint32_t first; /* In that archetype. */
    uint32_t rows;
    wf_side side;
} wf_band;

typedef struct wf_pairing {
    weft_query *own;
    weft_query *partner; /* With `self`, the same. */
    bool self;
    size_t grain; /* SIZE_MAX if there is none. */
    /* As of the latest wf_pairing_cut. */
    unsigned bands_of[WF_SIDES];
    unsigned band_count;
    wf_band bands[WF_MAX_BANDS];
} wf_pairing;

typedef struct wf_pair_tile {
    uint8_t low; /* Its bands. */
    uint8_t high;
} wf_pair_tile;

/* A cursor that moves through the tiles in order. It begins zeroed. */
typedef struct wf_tile_walk {
    unsigned round;
    unsigned band;
} wf_tile_walk;

/* The second side of a call of pairs. The two sides' views are each other's `partner`. */
typedef struct wf_partner_call {
    wf_call call;
    wf_binding_set unchanged;
    /* For the divergence finder, which takes a tile as one chunk. */
    bool begins_tile;
    bool in_last_tile;
} wf_partner_call;

/* NULL unless the call is one side of a pair. */
static inline wf_call *wf_partner_of(const wf_call *call) {
    return (wf_call *)(void *)call->view.partner;
}

/* The same, for a system's own call. */
static inline const wf_partner_call *wf_partner_call_of(const wf_call *call) {
    return (const wf_partner_call *)(const void *)call->view.partner;
}

/* `subject` begins each message. */
weft_status wf_pairing_check(const weft_query *own, const char *subject, weft_pairing pairing);
/* `desc` must have passed that check. */
void wf_pairing_init(wf_pairing *pairing, weft_query *own, weft_pairing desc, size_t grain);
/* Cuts the current rows into bands. Both queries must have been refreshed. */
void wf_pairing_cut(wf_pairing *pairing);

/* False when there are no more. */
bool wf_next_pair_tile(const wf_pairing *pairing, wf_tile_walk *walk, wf_pair_tile *tile);
/* Whether a call may write the band's rows. If not, its tiles need no order among them. */
bool wf_band_is_written(const wf_pairing *pairing, unsigned band);
size_t wf_pair_tile_rows(const wf_pairing *pairing, wf_pair_tile tile);
uint64_t wf_pair_tile_pairs(const wf_pairing *pairing, wf_pair_tile tile);

typedef void wf_pair_rows_fn(void *context, const wf_rows *own, const wf_rows *partner);

/* Calls `visit` for the rows of each of the tile's calls, in order. */
void wf_pair_tile_visit(const wf_pairing *pairing, wf_pair_tile tile, wf_pair_rows_fn *visit,
                        void *context);

/* These go around the wf_invoke of `call`, and make `partner` its other side, on `rows`. */
void wf_partner_begin(wf_partner_call *partner, wf_call *call, const wf_rows *rows);
void wf_partner_end(wf_partner_call *partner, wf_call *call);

#endif
