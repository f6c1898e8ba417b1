/* Parents and children. The other groups of operations supply the despawns of subtrees. */
#include "stress/model/operations/operations.h"

void visit_links(struct visit *visit, const weft_view *view, weft_entity entity) {
    const struct backend *api = visit->program->api;
    const weft_entity relatives[] = {api->view_parent(view, entity),
                                     api->view_first_child(view, entity),
                                     api->view_next_sibling(view, entity)};
    for (size_t i = 0; i < COUNT_OF(relatives); i++)
        rng_mix(&visit->rng, relatives[i]);
    /* Remember a relative, so that commands often name one and close cycles. */
    const weft_entity relative = RNG_PICK(&visit->rng, relatives);
    if (relative != WEFT_NO_ENTITY) visit->recent = relative;
}

weft_status visit_queue_link(struct visit *visit, weft_commands *commands, weft_entity entity) {
    const struct backend *api = visit->program->api;
    if (rng_one_in(&visit->rng, 6)) return api->defer_set_parent(commands, entity, WEFT_NO_ENTITY);
    const weft_entity other = visit_entity(visit);
    return rng_one_in(&visit->rng, 2) ? api->defer_set_parent(commands, entity, other)
                                      : api->defer_set_parent(commands, other, entity);
}

/* Adjacent rows often share a parent, so that a wave has runs of several rows. */
void program_maybe_set_parent(struct program *program, weft_entity child, weft_entity *parent) {
    if (rng_one_in(&program->rng, 12))
        *parent = rng_one_in(&program->rng, 2) ? WEFT_NO_ENTITY : program_pick_entity(program);
    if (child != WEFT_NO_ENTITY && *parent != WEFT_NO_ENTITY)
        program_record(program, "status of adopting entity", child,
                       program->api->set_parent(program->world, child, *parent));
}

static uint64_t set_parent(struct program *program) {
    const weft_entity child = program_pick_entity(program);
    const weft_entity parent =
        rng_one_in(&program->rng, 5) ? WEFT_NO_ENTITY : program_pick_entity(program);
    return program->api->set_parent(program->world, child, parent);
}

/* Links an entity to its own parent or another ancestor, or tries the reverse, which is a cycle. */
static uint64_t link_with_ancestor(struct program *program) {
    const weft_entity entity = program_pick_entity(program);
    weft_entity ancestor = program->api->parent(program->world, entity);
    while (ancestor != WEFT_NO_ENTITY && rng_one_in(&program->rng, 3))
        ancestor = program->api->parent(program->world, ancestor);
    if (ancestor == WEFT_NO_ENTITY || rng_one_in(&program->rng, 2))
        return program->api->set_parent(program->world, entity, ancestor);
    return program->api->set_parent(program->world, ancestor, entity);
}

static uint64_t despawn_parent(struct program *program) {
    const weft_entity parent = program->api->parent(program->world, program_pick_entity(program));
    if (parent == WEFT_NO_ENTITY) return 0;
    return rng_one_in(&program->rng, 2)
               ? program->api->despawn(program->world, parent)
               : program->api->defer_despawn(program->api->world_commands(program->world), parent);
}

/* Queues a child of a parent that may be dead, and may give it a child of its own. */
static uint64_t spawn_child(struct program *program) {
    const struct backend *api = program->api;
    weft_commands *commands = api->world_commands(program->world);
    const weft_entity child = api->defer_spawn(commands, NULL, 0);
    const weft_entity parent = program_pick_entity(program);
    if (rng_one_in(&program->rng, 3)) api->despawn(program->world, parent);
    api->defer_set_parent(commands, child, parent);
    if (rng_one_in(&program->rng, 2))
        api->defer_set_parent(commands, program_pick_entity(program), child);
    if (rng_one_in(&program->rng, 4))
        api->defer_set_parent(commands, child, program_pick_entity(program));
    return child;
}

/* Reparents a child in the flush that despawns it and its parent. The two may swap roles. */
static uint64_t relink_and_despawn(struct program *program) {
    const struct backend *api = program->api;
    weft_commands *commands = api->world_commands(program->world);
    const weft_entity child = program_pick_entity(program);
    const weft_entity parent = api->parent(program->world, child);
    if (parent == WEFT_NO_ENTITY) return 0;
    const weft_entity despawned[] = {parent, child, program_pick_entity(program)};
    api->defer_set_parent(commands, child, despawned[2]);
    if (rng_one_in(&program->rng, 3)) api->defer_set_parent(commands, parent, child);
    for (size_t i = 0; i < COUNT_OF(despawned); i++)
        api->defer_despawn(commands, RNG_PICK(&program->rng, despawned));
    return parent;
}

void program_inspect_links(struct program *program, weft_entity entity) {
    const struct backend *api = program->api;
    program_record(program, "parent of entity", entity, api->parent(program->world, entity));
    program_record(program, "first child of entity", entity,
                   api->first_child(program->world, entity));
    program_record(program, "next sibling of entity", entity,
                   api->next_sibling(program->world, entity));
}

static const struct operation operations[] = {
    OPERATION(30, set_parent), OPERATION(10, link_with_ancestor), OPERATION(6, despawn_parent),
    OPERATION(6, spawn_child), OPERATION(6, relink_and_despawn),
};

const struct op_group hierarchy_ops = {OPERATIONS(operations), .feature = FEATURE_HIERARCHY};
