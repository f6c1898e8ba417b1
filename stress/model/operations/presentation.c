/*
 * The operations of a presentation's exclusive systems. Most would change the game, and must fail.
 */
#include "stress/model/operations/operations.h"
#include "stress/model/visit.h"

/*
 * Which of two errors is reported is unspecified, so calls that may be refused get a live entity.
 */
static weft_entity living_entity(struct program *program) {
    const weft_entity entity = program_pick_entity(program);
    return program->api->alive(program->world, entity) ? entity : WEFT_NO_ENTITY;
}

static uint64_t try_set(struct program *program) {
    const weft_entity entity = living_entity(program);
    if (entity == WEFT_NO_ENTITY) return 0;
    struct bundle bundle = {0};
    program_fill_bundle(program, &bundle, 1U << program_pick_type(program));
    const weft_status status =
        program->api->set(program->world, entity, bundle.values[0].type, bundle.values[0].data);
    bundle_free(&bundle);
    return status;
}

static uint64_t try_get_mut(struct program *program) {
    const enum type_id type = program_pick_type(program);
    const weft_type *descriptor = program->catalog.types[type];
    if (descriptor->split) return 0;
    void *value = program->api->get_mut(program->world, program_pick_entity(program), descriptor);
    /* A refused call returns scratch memory, in which an owning value would never be destroyed. */
    if (value && !descriptor->destroy)
        catalog_write(&program->catalog, type, value, rng_next(&program->rng), 1);
    return value != NULL;
}

static uint64_t try_a_resource(struct program *program) {
    const enum type_id type = rng_one_in(&program->rng, 3) ? TYPE_LAZY : program_pick_type(program);
    const weft_type *descriptor = program->catalog.types[type];
    if (descriptor->size == 0) return 0;
    if (rng_one_in(&program->rng, 2))
        return program->api->resource_set(program->world, descriptor, NULL);
    return catalog_digest(&program->catalog, type,
                          program->api->resource_get(program->world, descriptor));
}

static uint64_t try_a_loop(struct program *program) {
    const struct query *query = &RNG_PICK(&program->rng, program->queries);
    struct visit visit = program_visit(program);
    visit.extra_access = program_world_extra_access(program);
    visit_query(&visit, NULL, query);
    return visit.rng.state;
}

static uint64_t try_a_command(struct program *program) {
    struct visit visit = program_visit(program);
    visit_queue(&visit, program->api->world_commands(program->world), program_pick_entity(program));
    return visit.rng.state;
}

static uint64_t try_a_change(struct program *program) {
    const struct backend *api = program->api;
    const weft_type *type = program->catalog.types[program_pick_type(program)];
    const weft_entity entity = living_entity(program);
    if (entity == WEFT_NO_ENTITY) return program_spawn(program);
    switch (rng_below(&program->rng, 7)) {
    case 0:
        return api->despawn(program->world, entity);
    case 1:
        return api->add(program->world, entity, type);
    case 2:
        return api->remove(program->world, entity, type);
    case 3:
        return api->set_parent(program->world, entity, WEFT_NO_ENTITY);
    case 4:
        return api->flush(program->world);
    case 5:
        return api->world_clear(program->world, WEFT_CLEAR_ENTITIES);
    default:
        return program->groups[1] ? api->group_add(program->groups[1], entity)
                                  : program_spawn(program);
    }
}

static const struct operation operations[] = {
    OPERATION(8, try_set),    OPERATION(4, try_get_mut),   OPERATION(4, try_a_resource),
    OPERATION(3, try_a_loop), OPERATION(2, try_a_command), OPERATION(6, try_a_change),
};

const struct operation *program_presentation_operation(struct program *program) {
    const struct operation *operation;
    RNG_WEIGHTED(&program->rng, operations, operation);
    return operation;
}
