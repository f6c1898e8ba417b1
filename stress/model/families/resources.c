/* Resources. */
#include "family.h"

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
    if (!dice_one_in(&play->dice, 4)) return set_resource_of(play, type);
    const void *itself = play->api->resource_get(play->world, descriptor);
    return play->api->resource_set(play->world, descriptor, itself);
}

static void set_up(struct play *play) {
    for (unsigned type = 0; type < TYPE_COUNT; type++)
        if (play->style.resources >> type & 1U)
            play_note(play, "status of setting resource", type,
                      set_resource_of(play, (enum type_id)type));
}

static void inspect(struct play *play) {
    for (size_t type = 0; type < TYPE_COUNT; type++) {
        const void *value = play->api->resource_get(play->world, play->catalog.types[type]);
        play_note(play, "resource of type", type,
                  catalog_digest(&play->catalog, (enum type_id)type, value));
    }
}

static const struct operation operations[] = {
    OPERATION(6, set_resource),
};

const struct family family_resources = {OPERATIONS(operations), .set_up = set_up,
                                        .inspect = inspect};
