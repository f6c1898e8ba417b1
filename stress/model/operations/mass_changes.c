/* Runs of like changes to many entities, for which Weft has paths of their own. */
#include "stress/model/operations/operations.h"

#include <stdlib.h>
#include <string.h>

static weft_commands *commands_or_null(struct program *program) {
    return rng_one_in(&program->rng, 2) ? program->api->world_commands(program->world) : NULL;
}

/* A flush of these commands has no pool. If they stay queued, a schedule's flush often has one. */
static uint64_t maybe_flush(struct program *program, const weft_commands *commands,
                            struct rng digest) {
    if (commands && rng_one_in(&program->rng, 2))
        rng_mix(&digest, program->api->flush(program->world));
    return digest.state;
}

/*
 * Called after each instant change of a run, with the number that are left. The first change takes
 * a slow path, whose stamps would hide the lack of later ones. So the last is observed on its own.
 */
static void observe_end_of_run(struct program *program, size_t left, weft_entity entity,
                               struct rng *digest) {
    if (left > 1) return;
    if (program->config.uses[FEATURE_FILTERS]) rng_mix(digest, program_derive(program, entity));
    if (program->config.uses[FEATURE_TRACKERS]) rng_mix(digest, program_poll_trackers(program));
}

/** Whether to observe a run. That costs the model a pass over the world. */
static bool choose_to_observe(struct program *program, const weft_commands *commands) {
    return !commands && rng_one_in(&program->rng, 1 + program->config.population / 1000);
}

/* Spawns. `commands` is NULL for instant ones. */

static void spawn_in_bulk(struct program *program, weft_commands *commands, weft_entity *ids,
                          size_t count, struct rng *digest) {
    struct bulk_spawn bulk;
    bulk_fill_evenly(&bulk, &program->catalog, &program->config, &program->rng, count);
    if (rng_one_in(&program->rng, 16)) bulk_repeat_type(&bulk);
    const weft_status status =
        commands ? program->api->defer_spawn_many(commands, ids, bulk.lots, bulk.count)
                 : program->api->spawn_many(program->world, ids, bulk.lots, bulk.count);
    if (status != WEFT_OK) memset(ids, 0, count * sizeof *ids);
    rng_mix(digest, status);
    bulk_free(&bulk);
}

static void spawn_one_by_one(struct program *program, weft_commands *commands, weft_entity *ids,
                             size_t count, struct rng *digest) {
    const bool observes = choose_to_observe(program, commands);
    const size_t run_length = rng_one_in(&program->rng, 2) ? 4 : 200;
    /* The generator also chooses the order of the types, and which have default values. */
    struct rng shape = {0};
    type_set types = 0;
    for (size_t i = 0; i < count; i++) {
        if (i == 0 || rng_one_in(&program->rng, run_length)) {
            types = config_template(&program->config, &program->rng);
            shape.state = rng_next(&program->rng);
        }
        struct bundle bundle = {0};
        bundle_fill(&bundle, &program->catalog, types, &(struct rng){shape.state}, 1);
        bundle_rewrite(&bundle, &program->catalog, &program->rng);
        ids[i] = commands ? program->api->defer_spawn(commands, bundle.values, bundle.count)
                          : program->api->spawn(program->world, bundle.values, bundle.count);
        bundle_free(&bundle);
        if (observes) observe_end_of_run(program, count - 1 - i, ids[i], digest);
    }
}

/* Makes small trees, each of neighbouring entities. */
static void link_in_trees(struct program *program, weft_commands *commands, const weft_entity *ids,
                          size_t count, struct rng *digest) {
    for (size_t i = 1, root = 0; i < count; i++) {
        if (rng_one_in(&program->rng, 12)) root = i;
        const weft_entity parent = ids[rng_between(&program->rng, root, i)];
        if (parent == ids[i] || parent == WEFT_NO_ENTITY || ids[i] == WEFT_NO_ENTITY) continue;
        rng_mix(digest, commands ? program->api->defer_set_parent(commands, ids[i], parent)
                                 : program->api->set_parent(program->world, ids[i], parent));
    }
}

uint64_t program_spawn_mass(struct program *program, size_t count) {
    weft_commands *commands = commands_or_null(program);
    weft_entity *ids = heap_zeroed(count * sizeof *ids);
    struct rng digest = {program_adopt_descriptors(program)};
    if (rng_one_in(&program->rng, 2))
        spawn_in_bulk(program, commands, ids, count, &digest);
    else
        spawn_one_by_one(program, commands, ids, count, &digest);
    if (program->config.uses[FEATURE_HIERARCHY] && !rng_one_in(&program->rng, 4))
        link_in_trees(program, commands, ids, count, &digest);
    for (size_t i = 0; i < count; i++)
        rng_mix(&digest, program_add_handle(program, ids[i]));
    free(ids);
    return maybe_flush(program, commands, digest);
}

/* Despawns. */

uint64_t program_despawn_mass(struct program *program, const weft_entity *entities, size_t count) {
    const struct backend *api = program->api;
    weft_commands *commands = commands_or_null(program);
    const bool in_bulk = rng_one_in(&program->rng, 2);
    struct rng digest = {0};
    if (in_bulk)
        rng_mix(&digest, commands ? api->defer_despawn_many(commands, entities, count)
                                  : api->despawn_many(program->world, entities, count));
    for (size_t i = 0; !in_bulk && i < count; i++)
        rng_mix(&digest, commands ? api->defer_despawn(commands, entities[i])
                                  : api->despawn(program->world, entities[i]));
    digest.state = maybe_flush(program, commands, digest);
    for (size_t i = 0; i < count; i++)
        rng_mix(&digest, api->alive(program->world, entities[i]));
    return digest.state;
}

/* Sets, adds and removes. */

/** Some of the program's handles. Neighbours among those are often in neighbouring rows. */
struct selection {
    weft_entity *entities;
    size_t count;
};

static struct selection select_entities(struct program *program, size_t most) {
    static const size_t strides[] = {1, 1, 2, 7};
    struct rng *rng = &program->rng;
    const size_t known = program->handles.count;
    struct selection chosen = {.count = rng_between(rng, 0, most < known ? most : known)};
    chosen.entities = heap_zeroed(chosen.count * sizeof *chosen.entities);
    const size_t stride = RNG_PICK(rng, strides);
    const bool backwards = rng_one_in(rng, 2);
    const size_t first = rng_below(rng, known);
    for (size_t i = 0; i < chosen.count; i++)
        chosen.entities[backwards ? chosen.count - 1 - i : i] =
            program->handles.items[(first + i * stride) % known];
    return chosen;
}

enum edit { EDIT_SET, EDIT_ADD, EDIT_REMOVE };

static weft_status edit_entity(struct program *program, weft_commands *commands, weft_entity entity,
                               enum type_id type, enum edit edit) {
    const struct backend *api = program->api;
    const weft_type *descriptor = program->catalog.types[type];
    if (edit == EDIT_ADD)
        return commands ? api->defer_add(commands, entity, descriptor)
                        : api->add(program->world, entity, descriptor);
    if (edit == EDIT_REMOVE)
        return commands ? api->defer_remove(commands, entity, descriptor)
                        : api->remove(program->world, entity, descriptor);
    struct bundle bundle = {0};
    program_fill_bundle(program, &bundle, 1U << type);
    const void *value = bundle.values[0].data;
    const weft_status status = commands ? api->defer_set(commands, entity, descriptor, value)
                                        : api->set(program->world, entity, descriptor, value);
    bundle_free(&bundle);
    return status;
}

/* Passes that add alternate with passes that remove, so that rows return to where there is room. */
uint64_t program_change_mass(struct program *program) {
    struct rng *rng = &program->rng;
    const struct selection chosen = select_entities(program, 8 + program->config.population / 2);
    const enum type_id type = program_pick_type(program);
    const enum edit adding = rng_one_in(rng, 3) ? EDIT_ADD : EDIT_SET;
    const size_t odds_of_other = rng_one_in(rng, 2) ? 0 : 8;
    struct rng digest = {program_adopt_descriptors(program)};
    const size_t end = rng_between(rng, 4, 5);
    for (size_t pass = rng_below(rng, 4); pass < end; pass++) {
        weft_commands *commands = commands_or_null(program);
        const bool observes = pass + 1 == end && choose_to_observe(program, commands);
        for (size_t i = 0; i < chosen.count; i++) {
            const bool removes = (pass % 2 == 0) != rng_one_in(rng, odds_of_other);
            rng_mix(&digest, edit_entity(program, commands, chosen.entities[i], type,
                                         removes ? EDIT_REMOVE : adding));
            if (observes)
                observe_end_of_run(program, chosen.count - 1 - i, chosen.entities[i], &digest);
        }
        digest.state = maybe_flush(program, commands, digest);
    }
    free(chosen.entities);
    return digest.state;
}

/* The new entities take the rows that the old ones leave, often in the same flush. */
static uint64_t replace_entities(struct program *program) {
    const struct selection chosen = select_entities(program, 8 + program->config.population / 4);
    struct rng digest = {program_despawn_mass(program, chosen.entities, chosen.count)};
    if (!program->overpopulated) rng_mix(&digest, program_spawn_mass(program, chosen.count));
    free(chosen.entities);
    return digest.state;
}

static const struct operation operations[] = {OPERATION(6, program_change_mass),
                                              OPERATION(3, replace_entities)};

const struct op_group mass_changes_ops = {OPERATIONS(operations)};
