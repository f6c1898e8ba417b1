/* A builder that takes any values, and a prefab that systems share. */
#include "family.h"

static uint64_t fill_builder(struct play *play) {
    struct parcel parcel = {0};
    play_pack(play, &parcel, style_types(&play->style, &play->rng));
    struct rng seen = {0};
    for (const weft_value *it = parcel.values; it < parcel.values + parcel.count; it++)
        rng_mix(&seen, play->api->builder_set(play->builder, it->type, it->data));
    parcel_free(&parcel);
    return seen.state;
}

static uint64_t remove_from_builder(struct play *play) {
    if (rng_one_in(&play->rng, 4)) return play->api->builder_clear(play->builder);
    return play->api->builder_remove(play->builder, play->catalog.types[play_type(play)]);
}

static uint64_t change_in_builder(struct play *play) {
    const enum type_id type = play_type(play);
    void *value = play->api->builder_get_mut(play->builder, play->catalog.types[type]);
    if (value) catalog_write(&play->catalog, type, value, rng_next(&play->rng), 1);
    return play->api->builder_has(play->builder, play->catalog.types[type]);
}

static uint64_t spawn_built(struct play *play) {
    weft_commands *commands = play->api->world_commands(play->world);
    return play_remember(play, rng_one_in(&play->rng, 2)
                                   ? play->api->builder_spawn(play->builder)
                                   : play->api->builder_defer_spawn(play->builder, commands));
}

/* This often fails: at a fuse, or at a token that refuses to be copied. */
static uint64_t spawn_copies(struct play *play) {
    weft_entity ids[6];
    weft_commands *commands = play->api->world_commands(play->world);
    const size_t count = rng_between(&play->rng, 1, play->crowded ? 1 : COUNT_OF(ids));
    const weft_status status =
        rng_one_in(&play->rng, 2)
            ? play->api->builder_spawn_copies(play->builder, ids, count)
            : play->api->builder_defer_spawn_copies(play->builder, commands, ids, count);
    struct rng seen = {status};
    for (size_t i = 0; status == WEFT_OK && i < count; i++)
        rng_mix(&seen, play_remember(play, ids[i]));
    return seen.state;
}

static uint64_t replace_prefab(struct play *play) {
    if (play->prefab) play->api->builder_destroy(play->prefab);
    play->prefab = play->api->builder_create(play->world);
    const type_set types = style_template(&play->style, &play->rng) & ~(1U << TYPE_FUSE);
    struct rng seen = {0};
    for (enum type_id type = 0; type < TYPE_COUNT; type++) {
        const weft_type *descriptor = play->catalog.types[type];
        if (!(types >> type & 1U)) continue;
        rng_mix(&seen, play->api->builder_set(play->prefab, descriptor, NULL));
        catalog_write(&play->catalog, type, play->api->builder_get_mut(play->prefab, descriptor),
                      catalog_copyable(rng_next(&play->rng)), 1);
    }
    return seen.state;
}

static void set_up(struct play *play) {
    play->builder = play->api->builder_create(play->world);
    play_note(play, "statuses of filling prefab", 0, replace_prefab(play));
}

static void inspect(struct play *play) {
    for (enum type_id type = 0; type < TYPE_COUNT; type++) {
        const void *value = play->api->builder_get(play->builder, play->catalog.types[type]);
        play_note(play, "builder's value of type", type,
                  catalog_digest(&play->catalog, type, value));
    }
}

static const struct operation operations[] = {
    OPERATION(20, fill_builder), OPERATION(4, remove_from_builder), OPERATION(4, change_in_builder),
    OPERATION(8, spawn_built),   OPERATION(8, spawn_copies),        OPERATION(2, replace_prefab),
};

const struct family family_builders = {OPERATIONS(operations), .feature = FEATURE_BUILDERS,
                                       .set_up = set_up, .inspect = inspect};
