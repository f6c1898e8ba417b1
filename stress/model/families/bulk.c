/* Instant changes to many entities, or to many components of one. */
#include "family.h"

#include <stdlib.h>

static uint64_t spawn_many(struct play *play) {
    struct cargo cargo;
    const size_t most_rows = play->crowded ? 1 : 2 + play->style.population / 40;
    cargo_fill(&cargo, &play->catalog, &play->style, &play->rng, most_rows);
    if (rng_one_in(&play->rng, 12)) cargo_spoil(&cargo);
    weft_entity *ids = rng_one_in(&play->rng, 4) ? NULL : heap_zeroed(cargo.rows * sizeof *ids);
    const weft_status status = play->api->spawn_many(play->world, ids, cargo.lots, cargo.count);
    struct rng seen = {status};
    for (size_t i = 0; status == WEFT_OK && ids && i < cargo.rows; i++)
        rng_mix(&seen, play_remember(play, ids[i]));
    cargo_free(&cargo);
    free(ids);
    return seen.state;
}

static uint64_t despawn_many(struct play *play) {
    const size_t count = rng_below(&play->rng, 4 + play->style.population / 20);
    weft_entity *ids = heap_zeroed(count * sizeof *ids);
    for (size_t i = 0; i < count; i++)
        ids[i] = play_entity(play);
    const weft_status status = play->api->despawn_many(play->world, ids, count);
    free(ids);
    return status;
}

static uint64_t set_many(struct play *play) {
    struct parcel parcel = {0};
    play_pack(play, &parcel, style_types(&play->style, &play->rng));
    const weft_entity entity = play_entity(play);
    /* No rule says which of two faults is reported. */
    if (play->api->alive(play->world, entity) && rng_one_in(&play->rng, 6))
        play_pack(play, &parcel, 1U << play_type(play));
    const weft_status status =
        play->api->set_many(play->world, entity, parcel.values, parcel.count);
    parcel_free(&parcel);
    return status;
}

static uint64_t remove_many(struct play *play) {
    const weft_type *types[TYPE_COUNT];
    const size_t count = parcel_types(&play->catalog, style_types(&play->style, &play->rng), types);
    return play->api->remove_many(play->world, play_entity(play), types, count);
}

static const struct operation operations[] = {
    OPERATION(10, spawn_many),
    OPERATION(8, despawn_many),
    OPERATION(16, set_many),
    OPERATION(12, remove_many),
};

const struct family family_bulk = {OPERATIONS(operations), .feature = FEATURE_BULK};
