#include "scheduler/system/pairs.h"

#include "core/exec/run.h"

#include <string.h>

typedef struct tile_calls {
    wf_thread_context *thread;
    const wf_system *system;
    size_t chunk;
    wf_partner_call partner;
} tile_calls;

weft_status wf_pair_system_create(weft_world *world, const char *subject, weft_pairing pairing,
                                  wf_system *system) {
    if (!pairing.self && !pairing.with) return WEFT_OK;
    if (!system->query)
        return WF_FAIL(world, WEFT_ERR_INVALID,
                       "%s: .pairs needs .each, not .run; or loop with weft_query_each_pair inside",
                       subject);
    const weft_status status = wf_pairing_check(system->query, subject, pairing);
    if (status != WEFT_OK) return status;
    system->pairs = wf_alloc_zeroed(&world->allocator, sizeof *system->pairs);
    if (!system->pairs) return WF_FAIL_MEMORY(world, subject);
    wf_pairing_init(&system->pairs->pairing, system->query, pairing, system->grain);
    system->pairs->pairing.partner->ref_count++;
    system->query = NULL;
    return WEFT_OK;
}

void wf_pair_system_destroy(weft_world *world, wf_pair_system *pairs) {
    if (!pairs) return;
    wf_query_release(pairs->pairing.partner);
    wf_query_release(pairs->pairing.own);
    wf_free(&world->allocator, pairs, sizeof *pairs);
}

double wf_pair_tile_units(const wf_pair_system *pairs, wf_pair_tile tile) {
    return (double)wf_pair_tile_pairs(&pairs->pairing, tile) + wf_units(0, 1);
}

void wf_pair_system_refresh(wf_pair_system *pairs) {
    wf_pairing *pairing = &pairs->pairing;
    unsigned before[WF_SIDES];
    memcpy(before, pairing->bands_of, sizeof before);
    wf_query_refresh(pairing->own);
    wf_query_refresh(pairing->partner);
    wf_pairing_cut(pairing);
    if (memcmp(before, pairing->bands_of, sizeof before) != 0) pairs->version++;

    pairs->tile_count = 0;
    pairs->units = 0;
    wf_pair_tile tile;
    for (wf_tile_walk walk = {0}; wf_next_pair_tile(pairing, &walk, &tile); pairs->tile_count++)
        pairs->units += wf_pair_tile_units(pairs, tile);
}

static void call_rows(void *context, const wf_rows *own, const wf_rows *partner) {
    tile_calls *tile = context;
    const wf_system *system = tile->system;
    wf_call *call = &tile->thread->call;
    wf_call_prepare(tile->thread, &system->base, own, tile->chunk);
    wf_partner_begin(&tile->partner, call, partner);
    wf_call_system(tile->thread, system->first_lane + tile->chunk, false);
    wf_partner_end(&tile->partner, call);
    tile->partner.begins_tile = false;
}

void wf_call_pair_tile(wf_thread_context *thread, const wf_system *system, wf_pair_tile tile,
                       size_t chunk) {
    tile_calls calls = {
        .thread = thread,
        .system = system,
        .chunk = chunk,
        .partner = {.begins_tile = true, .in_last_tile = chunk + 1 == system->chunk_count}};
    wf_pair_tile_visit(&system->pairs->pairing, tile, call_rows, &calls);
}
