/* Instant changes to one entity, and commands on the world's own buffer. */
#include "../place.h"
#include "family.h"

static uint64_t spawn(struct play *play) {
    return play_spawn(play);
}

static uint64_t spawn_with_a_type_twice(struct play *play) {
    struct parcel parcel = {0};
    const type_set twice = 1U << play_type(play);
    play_pack(play, &parcel, twice | style_template(&play->style, &play->rng));
    play_pack(play, &parcel, twice);
    return play_spawn_parcel(play, &parcel);
}

/* The new row is often in the source's own archetype, which may have to grow. */
static uint64_t spawn_from_world(struct play *play) {
    const weft_entity source = play_entity(play);
    struct parcel parcel = {0};
    struct place places[TYPE_COUNT];
    for (enum type_id i = 0; i < TYPE_COUNT; i++) {
        const weft_type *type = play->catalog.types[i];
        places[i] = (struct place){.type = i, .entity = source};
        const void *value = place_read(play, &places[i]);
        if (value) parcel.values[parcel.count++] = (weft_value){type, type->destroy ? NULL : value};
    }
    return play_spawn_parcel(play, &parcel);
}

static uint64_t clone_entity(struct play *play) {
    return play_remember(play, play->api->clone(play->world, play_entity(play)));
}

static uint64_t despawn(struct play *play) {
    return play->api->despawn(play->world, play_entity(play));
}

static uint64_t despawn_several(struct play *play) {
    struct rng statuses = {0};
    for (size_t i = rng_below(&play->rng, play->handles.count); i > 0; i--)
        rng_mix(&statuses, despawn(play));
    return statuses.state;
}

static uint64_t set(struct play *play) {
    struct parcel parcel = {0};
    play_pack(play, &parcel, 1U << play_type(play));
    const weft_value value = parcel.values[0];
    const weft_status status =
        play->api->set(play->world, play_entity(play), value.type, value.data);
    parcel_free(&parcel);
    return status;
}

static uint64_t set_from_world(struct play *play) {
    struct place source = {.type = play_type(play)};
    const weft_type *type = play->catalog.types[source.type];
    const weft_entity target = play_entity(play);
    /* An owning value may be given only to the entity that has it, and by its own address. */
    if (type->destroy && type->split) return 0;
    source.entity = type->destroy ? target : play_entity(play);
    const void *value = place_read(play, &source);
    /* No rule says whether `set` reads the value before on_remove can write it. */
    const bool may_change = play->style.uses[FEATURE_HOOKS] && source.entity != target;
    if (type->destroy || (!may_change && rng_one_in(&play->rng, 2)))
        return play->api->set(play->world, target, type, value);
    return play->api->defer_set(play->api->world_commands(play->world), target, type, value);
}

static uint64_t add(struct play *play) {
    const weft_type *type = play->catalog.types[play_type(play)];
    return play->api->add(play->world, play_entity(play), type);
}

static uint64_t remove_component(struct play *play) {
    const weft_type *type = play->catalog.types[play_type(play)];
    return play->api->remove(play->world, play_entity(play), type);
}

static uint64_t get_and_change(struct play *play) {
    const enum type_id type = play_type(play);
    const weft_type *descriptor = play->catalog.types[type];
    const weft_entity entity = play_entity(play);
    struct place place = {.type = type, .entity = entity};
    void *value = place_open(play, &place);
    struct rng seen = {catalog_digest(&play->catalog, type, value)};
    rng_mix(&seen, play->api->alive(play->world, entity));
    rng_mix(&seen, play->api->has(play->world, entity, descriptor));
    if (value) {
        catalog_write(&play->catalog, type, value, seen.state, entity);
        place_store(play, &place);
    }
    return seen.state;
}

static uint64_t queue_commands(struct play *play) {
    struct visit visit = play_visit(play);
    const bool storm = play->style.stormy && rng_one_in(&play->rng, 8);
    for (size_t i = rng_between(&play->rng, 1, storm ? 20000 : 12); i > 0; i--)
        visit_queue(&visit, play->api->world_commands(play->world), play_entity(play));
    play_remember(play, visit.recent);
    return visit.rng.state;
}

static uint64_t flush(struct play *play) {
    return play->api->flush(play->world);
}

static const struct operation operations[] = {
    OPERATION(20, spawn),
    OPERATION(2, spawn_with_a_type_twice),
    OPERATION(10, spawn_from_world),
    OPERATION(12, clone_entity),
    OPERATION(20, despawn),
    OPERATION(1, despawn_several),
    OPERATION(20, set),
    OPERATION(12, set_from_world),
    OPERATION(12, add),
    OPERATION(16, remove_component),
    OPERATION(10, get_and_change),
    OPERATION(20, queue_commands),
    OPERATION(10, flush),
};

const struct family family_entities = {OPERATIONS(operations)};
