/* What an exclusive system of a presentation tries. Most of it would change the game. */
#include "../place.h"
#include "family.h"

/* No rule says which of two faults is reported, so each call that may be refused has no other. */
static weft_entity living_entity(struct play *play) {
    const weft_entity entity = play_entity(play);
    return play->api->alive(play->world, entity) ? entity : WEFT_NO_ENTITY;
}

static uint64_t present_by_set(struct play *play) {
    const weft_entity entity = living_entity(play);
    if (entity == WEFT_NO_ENTITY) return 0;
    struct parcel parcel = {0};
    play_pack(play, &parcel, 1U << play_type(play));
    const weft_status status =
        play->api->set(play->world, entity, parcel.values[0].type, parcel.values[0].data);
    parcel_free(&parcel);
    return status;
}

static uint64_t present_by_pointer(struct play *play) {
    const enum type_id type = play_type(play);
    const weft_type *descriptor = play->catalog.types[type];
    if (descriptor->split) return 0;
    void *value = play->api->get_mut(play->world, play_entity(play), descriptor);
    /* A refused call gives scratch, where nothing would destroy an owning value. */
    if (value && !descriptor->destroy)
        catalog_write(&play->catalog, type, value, rng_next(&play->rng), 1);
    return value != NULL;
}

static uint64_t present_a_resource(struct play *play) {
    const enum type_id type = rng_one_in(&play->rng, 3) ? TYPE_LAZY : play_type(play);
    const weft_type *descriptor = play->catalog.types[type];
    if (descriptor->size == 0) return 0;
    if (rng_one_in(&play->rng, 2)) return play->api->resource_set(play->world, descriptor, NULL);
    return catalog_digest(&play->catalog, type, play->api->resource_get(play->world, descriptor));
}

static uint64_t present_in_a_loop(struct play *play) {
    const struct query *query = &RNG_PICK(&play->rng, play->queries);
    struct visit visit = play_visit(play);
    visit.forms = play_world_forms(play);
    visit_query(&visit, NULL, query);
    return visit.rng.state;
}

static uint64_t try_a_command(struct play *play) {
    struct visit visit = play_visit(play);
    visit_queue(&visit, play->api->world_commands(play->world), play_entity(play));
    return visit.rng.state;
}

static uint64_t try_a_change(struct play *play) {
    const struct backend *api = play->api;
    const weft_type *type = play->catalog.types[play_type(play)];
    const weft_entity entity = living_entity(play);
    if (entity == WEFT_NO_ENTITY) return play_spawn(play);
    switch (rng_below(&play->rng, 7)) {
    case 0:
        return api->despawn(play->world, entity);
    case 1:
        return api->add(play->world, entity, type);
    case 2:
        return api->remove(play->world, entity, type);
    case 3:
        return api->set_parent(play->world, entity, WEFT_NO_ENTITY);
    case 4:
        return api->flush(play->world);
    case 5:
        return api->world_clear(play->world, WEFT_CLEAR_ENTITIES);
    default:
        return play->groups[1] ? api->group_add(play->groups[1], entity) : play_spawn(play);
    }
}

static const struct operation operations[] = {
    OPERATION(8, present_by_set),     OPERATION(4, present_by_pointer),
    OPERATION(4, present_a_resource), OPERATION(3, present_in_a_loop),
    OPERATION(2, try_a_command),      OPERATION(6, try_a_change),
};

const struct operation *play_presentation_operation(struct play *play) {
    const struct operation *operation;
    RNG_WEIGHTED(&play->rng, operations, operation);
    return operation;
}
