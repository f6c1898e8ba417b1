/* Resources: the world's own, and as a second family, those that are lent, lazy or taken. */
#include "family.h"

#include <stdlib.h>

static weft_status set_resource_of(struct play *play, enum type_id type) {
    struct parcel parcel = {0};
    play_pack(play, &parcel, 1U << type);
    const weft_status status =
        play->api->resource_set(play->world, parcel.values[0].type, parcel.values[0].data);
    parcel_free(&parcel);
    return status;
}

static uint64_t set_resource(struct play *play) {
    const enum type_id type = play_type(play);
    const weft_type *descriptor = play->catalog.types[type];
    if (descriptor->size == 0) return 0;
    if (!rng_one_in(&play->rng, 4)) return set_resource_of(play, type);
    const void *itself = play->api->resource_get(play->world, descriptor);
    return play->api->resource_set(play->world, descriptor, itself);
}

void play_set_resources(struct play *play) {
    for (unsigned type = 0; type < TYPE_COUNT; type++)
        if (play->style.resources >> type & 1U && type != TYPE_LAZY)
            play_note(play, "status of setting resource", type,
                      set_resource_of(play, (enum type_id)type));
}

static enum type_id some_key(struct play *play) {
    static const enum type_id favourites[] = {TYPE_WORD, TYPE_TRIPLE, TYPE_LAZY};
    return rng_one_in(&play->rng, 3) ? play_type(play) : RNG_PICK(&play->rng, favourites);
}

static uint64_t take_resource(struct play *play) {
    const enum type_id type = some_key(play);
    const weft_type *descriptor = play->catalog.types[type];
    if (descriptor->size == 0) return 0;
    void *out = rng_one_in(&play->rng, 3) ? NULL : heap_zeroed(descriptor->size);
    struct rng seen = {play->api->resource_take(play->world, descriptor, out)};
    rng_mix(&seen, catalog_digest(&play->catalog, type, out));
    if (out && descriptor->destroy) descriptor->destroy(out, descriptor->context);
    free(out);
    if (play->style.resources >> type & 1U && type != TYPE_LAZY)
        rng_mix(&seen, set_resource_of(play, type));
    return seen.state;
}

/* The objects overlap, so a type with padding would show its garbage through another key. */
static uint64_t provide_resource(struct play *play) {
    const weft_type *type = play->catalog.types[some_key(play)];
    if (type->destroy || type->fields || type->size == 0 || type->size > 2 * sizeof(uint64_t))
        return 0;
    return play->api->resource_provide(
        play->world, type, &play->objects[rng_below(&play->rng, COUNT_OF(play->objects) - 1)]);
}

static uint64_t get_lazy_resource(struct play *play) {
    const void *value = play->api->resource_get(play->world, play->catalog.types[TYPE_LAZY]);
    return catalog_digest(&play->catalog, TYPE_LAZY, value);
}

static void inspect(struct play *play) {
    for (size_t i = 0; i < COUNT_OF(play->objects); i++)
        play_note(play, "word of the provided objects", i, play->objects[i]);
    for (size_t type = 0; type < TYPE_COUNT; type++) {
        /* Asking would make it. */
        if (type == TYPE_LAZY) continue;
        const void *value = play->api->resource_get(play->world, play->catalog.types[type]);
        play_note(play, "resource of type", type,
                  catalog_digest(&play->catalog, (enum type_id)type, value));
    }
}

static const struct operation operations[] = {
    OPERATION(6, set_resource),
};

const struct family family_resources = {OPERATIONS(operations), .set_up = play_set_resources,
                                        .inspect = inspect};

static const struct operation loans[] = {
    OPERATION(10, take_resource),
    OPERATION(24, provide_resource),
    OPERATION(2, get_lazy_resource),
};

const struct family family_loans = {OPERATIONS(loans), .feature = FEATURE_RESOURCES};
