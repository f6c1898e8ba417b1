/* The commands that a visit queues. */
#include "visit.h"

enum { MOST_IN_A_LOT = 2 };

static void see_spawns(struct visit *visit, weft_status status, const weft_entity *ids,
                       size_t count) {
    rng_mix(&visit->rng, status);
    for (size_t i = 0; status == WEFT_OK && i < count; i++) {
        visit->recent = ids[i];
        rng_mix(&visit->rng, ids[i]);
    }
}

static void queue_spawn(struct visit *visit, weft_commands *commands, weft_entity parent) {
    struct play *play = visit->play;
    struct parcel parcel = {0};
    const type_set types = style_template(&play->style, &visit->rng);
    parcel_fill(&parcel, &play->catalog, types, &visit->rng, parent);
    visit->recent = play->api->defer_spawn(commands, parcel.values, parcel.count);
    rng_mix(&visit->rng, visit->recent);
    parcel_free(&parcel);
}

static void queue_spawn_many(struct visit *visit, weft_commands *commands) {
    struct play *play = visit->play;
    struct cargo cargo;
    weft_entity ids[COUNT_OF(cargo.lots) * MOST_IN_A_LOT];
    cargo_fill(&cargo, &play->catalog, &play->style, &visit->rng, MOST_IN_A_LOT);
    const weft_status status = play->api->defer_spawn_many(commands, ids, cargo.lots, cargo.count);
    see_spawns(visit, status, ids, cargo.rows);
    cargo_free(&cargo);
}

static void queue_copies(struct visit *visit, weft_commands *commands) {
    weft_entity ids[MOST_IN_A_LOT];
    const size_t count = rng_between(&visit->rng, 0, MOST_IN_A_LOT);
    const weft_status status =
        visit->play->api->builder_defer_spawn_copies(visit->play->prefab, commands, ids, count);
    see_spawns(visit, status, ids, count);
}

static void queue_built(struct visit *visit, weft_commands *commands, weft_entity parent) {
    struct play *play = visit->play;
    struct parcel parcel = {0};
    const type_set types = style_template(&play->style, &visit->rng);
    parcel_fill(&parcel, &play->catalog, types, &visit->rng, parent);
    weft_builder *builder = play->api->builder_create(play->world);
    for (const weft_value *it = parcel.values; it < parcel.values + parcel.count; it++)
        rng_mix(&visit->rng, play->api->builder_set(builder, it->type, it->data));
    visit->recent = play->api->builder_defer_spawn(builder, commands);
    rng_mix(&visit->rng, visit->recent);
    play->api->builder_destroy(builder);
    parcel_free(&parcel);
}

static void queue_some_spawn(struct visit *visit, weft_commands *commands, weft_entity parent) {
    const bool *uses = visit->play->style.uses;
    const size_t choice = rng_below(&visit->rng, 8);
    if (choice < 2 && uses[FEATURE_BULK]) {
        queue_spawn_many(visit, commands);
    } else if (choice == 2 && uses[FEATURE_BUILDERS]) {
        queue_built(visit, commands, parent);
    } else if (choice > 5 && visit->play->prefab) {
        queue_copies(visit, commands);
    } else {
        queue_spawn(visit, commands, parent);
    }
}

static weft_status queue_many_changes(struct visit *visit, weft_commands *commands,
                                      weft_entity entity) {
    struct play *play = visit->play;
    const size_t choice = rng_below(&visit->rng, 8);
    if (choice < 1) {
        const weft_entity doomed[] = {entity, visit_entity(visit), entity};
        const size_t count = rng_between(&visit->rng, 0, COUNT_OF(doomed));
        return play->api->defer_despawn_many(commands, doomed, count);
    }
    const type_set types = style_types(&play->style, &visit->rng);
    if (choice < 4) {
        const weft_type *descriptors[TYPE_COUNT];
        const size_t count = parcel_types(&play->catalog, types, descriptors);
        return play->api->defer_remove_many(commands, entity, descriptors, count);
    }
    struct parcel parcel = {0};
    parcel_fill(&parcel, &play->catalog, types, &visit->rng, visit->recent);
    const weft_status status =
        play->api->defer_set_many(commands, entity, parcel.values, parcel.count);
    parcel_free(&parcel);
    return status;
}

static weft_status queue_change(struct visit *visit, weft_commands *commands, weft_entity entity,
                                enum type_id type) {
    struct play *play = visit->play;
    const weft_type *descriptor = play->catalog.types[type];
    if (play->style.uses[FEATURE_BULK] && rng_one_in(&visit->rng, 4))
        return queue_many_changes(visit, commands, entity);
    if (play->style.uses[FEATURE_HIERARCHY] && rng_one_in(&visit->rng, 3))
        return visit_queue_link(visit, commands, entity);
    const size_t choice = rng_below(&visit->rng, 8);
    if (choice < 1) return play->api->defer_despawn(commands, entity);
    if (choice < 3) return play->api->defer_remove(commands, entity, descriptor);
    if (choice < 5) return play->api->defer_add(commands, entity, descriptor);
    struct parcel parcel = {0};
    parcel_fill(&parcel, &play->catalog, 1U << type, &visit->rng, visit->recent);
    const weft_status status =
        play->api->defer_set(commands, entity, descriptor, parcel.values[0].data);
    parcel_free(&parcel);
    return status;
}

void visit_queue(struct visit *visit, weft_commands *commands, weft_entity entity) {
    struct rng *rng = &visit->rng;
    if (!visit->play->crowded && rng_one_in(rng, 4)) {
        /* No rule says which ids discarded spawns get, so nothing may follow from those. */
        struct visit unseen = *visit;
        queue_some_spawn(visit->discarded ? &unseen : visit, commands, entity);
        if (rng_one_in(rng, 2)) return;
    }
    if (rng_one_in(rng, 2)) entity = visit_entity(visit);
    /* Past a fresh id lie those of other lanes, earlier and later. */
    if (rng_one_in(rng, 12)) entity += rng_between(rng, 1, 3);
    enum type_id type = style_type(&visit->play->style, rng);
    do {
        rng_mix(rng, queue_change(visit, commands, entity, type));
        if (rng_one_in(rng, 2)) type = style_type(&visit->play->style, rng);
    } while (rng_one_in(rng, 3));
}
