/* Operations that spawn, change and despawn entities. */
#include "stress/model/operations/operations.h"
#include "stress/model/visit.h"

#include <stdlib.h>

/* Instant changes to one entity, and commands on the world's own buffer. */

static uint64_t spawn(struct program *program) {
    return program_spawn(program);
}

static uint64_t spawn_with_a_type_twice(struct program *program) {
    struct bundle bundle = {0};
    const type_set twice = 1U << program_pick_type(program);
    program_fill_bundle(program, &bundle, twice | config_template(&program->config, &program->rng));
    program_fill_bundle(program, &bundle, twice);
    return program_spawn_bundle(program, &bundle);
}

/* The new row is often in the source's own archetype, which may have to grow. */
static uint64_t spawn_from_world(struct program *program) {
    const weft_entity source = program_pick_entity(program);
    struct bundle bundle = {0};
    struct value_ref refs[TYPE_COUNT];
    for (enum type_id i = 0; i < TYPE_COUNT; i++) {
        const weft_type *type = program->catalog.types[i];
        refs[i] = (struct value_ref){.type = i, .entity = source};
        const void *value = ref_read(program, &refs[i]);
        if (value) bundle.values[bundle.count++] = (weft_value){type, type->destroy ? NULL : value};
    }
    return program_spawn_bundle(program, &bundle);
}

static uint64_t clone_entity(struct program *program) {
    return program_add_handle(program,
                              program->api->clone(program->world, program_pick_entity(program)));
}

static uint64_t despawn(struct program *program) {
    return program->api->despawn(program->world, program_pick_entity(program));
}

static uint64_t despawn_several(struct program *program) {
    struct rng statuses = {0};
    for (size_t i = rng_below(&program->rng, program->handles.count); i > 0; i--)
        rng_mix(&statuses, despawn(program));
    return statuses.state;
}

static uint64_t set(struct program *program) {
    struct bundle bundle = {0};
    program_fill_bundle(program, &bundle, 1U << program_pick_type(program));
    const weft_value value = bundle.values[0];
    const weft_status status =
        program->api->set(program->world, program_pick_entity(program), value.type, value.data);
    bundle_free(&bundle);
    return status;
}

static uint64_t set_from_world(struct program *program) {
    struct value_ref source = {.type = program_pick_type(program)};
    const weft_type *type = program->catalog.types[source.type];
    const weft_entity target = program_pick_entity(program);
    /* An owning value may only be set on the entity that has it, from its own address. */
    if (type->destroy && type->split) return 0;
    source.entity = type->destroy ? target : program_pick_entity(program);
    const void *value = ref_read(program, &source);
    /* Whether `set` reads the value before on_remove can write it is unspecified. */
    const bool may_change = program->config.uses[FEATURE_HOOKS] && source.entity != target;
    if (type->destroy || (!may_change && rng_one_in(&program->rng, 2)))
        return program->api->set(program->world, target, type, value);
    return program->api->defer_set(program->api->world_commands(program->world), target, type,
                                   value);
}

static uint64_t add(struct program *program) {
    const weft_type *type = program->catalog.types[program_pick_type(program)];
    return program->api->add(program->world, program_pick_entity(program), type);
}

static uint64_t remove_component(struct program *program) {
    const weft_type *type = program->catalog.types[program_pick_type(program)];
    return program->api->remove(program->world, program_pick_entity(program), type);
}

static uint64_t get_and_change(struct program *program) {
    const enum type_id type = program_pick_type(program);
    const weft_type *descriptor = program->catalog.types[type];
    const weft_entity entity = program_pick_entity(program);
    struct value_ref ref = {.type = type, .entity = entity};
    void *value = ref_begin_write(program, &ref);
    struct rng digest = {catalog_digest(&program->catalog, type, value)};
    rng_mix(&digest, program->api->alive(program->world, entity));
    rng_mix(&digest, program->api->has(program->world, entity, descriptor));
    if (value) {
        catalog_write(&program->catalog, type, value, digest.state, entity);
        ref_end_write(program, &ref);
    }
    return digest.state;
}

static uint64_t queue_commands(struct program *program) {
    struct visit visit = program_visit(program);
    const bool burst = program->config.command_heavy && rng_one_in(&program->rng, 8);
    for (size_t i = rng_between(&program->rng, 1, burst ? 20000 : 12); i > 0; i--)
        visit_queue(&visit, program->api->world_commands(program->world),
                    program_pick_entity(program));
    program_add_handle(program, visit.recent);
    return visit.rng.state;
}

static uint64_t flush(struct program *program) {
    return program->api->flush(program->world);
}

static const struct operation entity_operations[] = {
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

const struct op_group entities_ops = {OPERATIONS(entity_operations)};

/* Instant changes to many entities, or to many components of one. */

static uint64_t spawn_many(struct program *program) {
    struct bulk_spawn bulk;
    const size_t max_rows = program->overpopulated ? 1 : 2 + program->config.population / 40;
    bulk_fill(&bulk, &program->catalog, &program->config, &program->rng, max_rows);
    if (rng_one_in(&program->rng, 12)) bulk_repeat_type(&bulk);
    weft_entity *ids = rng_one_in(&program->rng, 4) ? NULL : heap_zeroed(bulk.rows * sizeof *ids);
    const weft_status status = program->api->spawn_many(program->world, ids, bulk.lots, bulk.count);
    struct rng digest = {status};
    for (size_t i = 0; status == WEFT_OK && ids && i < bulk.rows; i++)
        rng_mix(&digest, program_add_handle(program, ids[i]));
    bulk_free(&bulk);
    free(ids);
    return digest.state;
}

static uint64_t despawn_many(struct program *program) {
    const size_t count = rng_below(&program->rng, 4 + program->config.population / 20);
    weft_entity *ids = heap_zeroed(count * sizeof *ids);
    for (size_t i = 0; i < count; i++)
        ids[i] = program_pick_entity(program);
    const weft_status status = program->api->despawn_many(program->world, ids, count);
    free(ids);
    return status;
}

static uint64_t set_many(struct program *program) {
    struct bundle bundle = {0};
    program_fill_bundle(program, &bundle, config_types(&program->config, &program->rng));
    const weft_entity entity = program_pick_entity(program);
    /*
     * Which of two errors is reported is unspecified, so only a live entity gets a repeated type.
     */
    if (program->api->alive(program->world, entity) && rng_one_in(&program->rng, 6))
        program_fill_bundle(program, &bundle, 1U << program_pick_type(program));
    weft_commands *commands = program->api->world_commands(program->world);
    const weft_status status =
        rng_one_in(&program->rng, 4)
            ? program->api->defer_set_many(commands, entity, bundle.values, bundle.count)
            : program->api->set_many(program->world, entity, bundle.values, bundle.count);
    bundle_free(&bundle);
    return status;
}

static uint64_t remove_many(struct program *program) {
    const weft_type *types[TYPE_COUNT];
    const size_t count =
        bundle_types(&program->catalog, config_types(&program->config, &program->rng), types);
    return program->api->remove_many(program->world, program_pick_entity(program), types, count);
}

static const struct operation bulk_operations[] = {
    OPERATION(10, spawn_many),
    OPERATION(8, despawn_many),
    OPERATION(16, set_many),
    OPERATION(12, remove_many),
};

const struct op_group bulk_ops = {OPERATIONS(bulk_operations), .feature = FEATURE_BULK};

/* A builder that takes any values, and a prefab that systems share. */

static uint64_t fill_builder(struct program *program) {
    struct bundle bundle = {0};
    program_fill_bundle(program, &bundle, config_types(&program->config, &program->rng));
    struct rng digest = {0};
    for (const weft_value *it = bundle.values; it < bundle.values + bundle.count; it++)
        rng_mix(&digest, program->api->builder_set(program->builder, it->type, it->data));
    bundle_free(&bundle);
    return digest.state;
}

static uint64_t remove_from_builder(struct program *program) {
    if (rng_one_in(&program->rng, 4)) return program->api->builder_clear(program->builder);
    return program->api->builder_remove(program->builder,
                                        program->catalog.types[program_pick_type(program)]);
}

static uint64_t change_in_builder(struct program *program) {
    const enum type_id type = program_pick_type(program);
    void *value = program->api->builder_get_mut(program->builder, program->catalog.types[type]);
    if (value) catalog_write(&program->catalog, type, value, rng_next(&program->rng), 1);
    return program->api->builder_has(program->builder, program->catalog.types[type]);
}

static uint64_t spawn_built(struct program *program) {
    weft_commands *commands = program->api->world_commands(program->world);
    return program_add_handle(program,
                              rng_one_in(&program->rng, 2)
                                  ? program->api->builder_spawn(program->builder)
                                  : program->api->builder_defer_spawn(program->builder, commands));
}

/* This often fails, on a spawner or on a token whose `copy` fails. */
static uint64_t spawn_copies(struct program *program) {
    weft_entity ids[6];
    weft_commands *commands = program->api->world_commands(program->world);
    const size_t count = rng_between(&program->rng, 1, program->overpopulated ? 1 : COUNT_OF(ids));
    const weft_status status =
        rng_one_in(&program->rng, 2)
            ? program->api->builder_spawn_copies(program->builder, ids, count)
            : program->api->builder_defer_spawn_copies(program->builder, commands, ids, count);
    struct rng digest = {status};
    for (size_t i = 0; status == WEFT_OK && i < count; i++)
        rng_mix(&digest, program_add_handle(program, ids[i]));
    return digest.state;
}

static uint64_t replace_prefab(struct program *program) {
    if (program->prefab) program->api->builder_destroy(program->prefab);
    program->prefab = program->api->builder_create(program->world);
    const type_set types = config_template(&program->config, &program->rng) & ~(1U << TYPE_SPAWNER);
    struct rng digest = {0};
    for (enum type_id type = 0; type < TYPE_COUNT; type++) {
        const weft_type *descriptor = program->catalog.types[type];
        if (!(types >> type & 1U)) continue;
        rng_mix(&digest, program->api->builder_set(program->prefab, descriptor, NULL));
        catalog_write(&program->catalog, type,
                      program->api->builder_get_mut(program->prefab, descriptor),
                      catalog_copyable(rng_next(&program->rng)), 1);
    }
    return digest.state;
}

static void set_up_builders(struct program *program) {
    program->builder = program->api->builder_create(program->world);
    program_record(program, "statuses of filling prefab", 0, replace_prefab(program));
}

static void inspect_builder(struct program *program) {
    for (enum type_id type = 0; type < TYPE_COUNT; type++) {
        const void *value =
            program->api->builder_get(program->builder, program->catalog.types[type]);
        program_record(program, "builder's value of type", type,
                       catalog_digest(&program->catalog, type, value));
    }
}

static const struct operation builder_operations[] = {
    OPERATION(20, fill_builder), OPERATION(4, remove_from_builder), OPERATION(4, change_in_builder),
    OPERATION(8, spawn_built),   OPERATION(8, spawn_copies),        OPERATION(2, replace_prefab),
};

const struct op_group builders_ops = {OPERATIONS(builder_operations), .feature = FEATURE_BUILDERS,
                                      .set_up = set_up_builders, .inspect = inspect_builder};

/* Standalone command buffers, and discarding commands. */

static weft_commands *standalone(struct program *program) {
    return RNG_PICK(&program->rng, program->buffers);
}

static weft_commands *any_buffer(struct program *program) {
    return rng_one_in(&program->rng, 3) ? program->api->world_commands(program->world)
                                        : standalone(program);
}

static uint64_t fill_buffer(struct program *program) {
    weft_commands *commands = standalone(program);
    struct visit visit = program_visit(program);
    for (size_t i = rng_between(&program->rng, 1, 12); i > 0; i--)
        visit_queue(&visit, commands, program_pick_entity(program));
    program_add_handle(program, visit.recent);
    return visit.rng.state;
}

static uint64_t apply_buffer(struct program *program) {
    return program->api->commands_flush(standalone(program));
}

static uint64_t clear_buffer(struct program *program) {
    return program->api->commands_clear(any_buffer(program));
}

static uint64_t count_commands(struct program *program) {
    return program->api->commands_count(any_buffer(program));
}

static uint64_t replace_buffer(struct program *program) {
    weft_commands **buffer = &RNG_PICK(&program->rng, program->buffers);
    program->api->commands_destroy(*buffer);
    *buffer = program->api->commands_create(program->world);
    return *buffer != NULL;
}

static void set_up_buffers(struct program *program) {
    for (size_t i = 0; i < COUNT_OF(program->buffers); i++)
        program->buffers[i] = program->api->commands_create(program->world);
}

static const struct operation buffer_operations[] = {
    OPERATION(24, fill_buffer),   OPERATION(14, apply_buffer),  OPERATION(4, clear_buffer),
    OPERATION(8, count_commands), OPERATION(2, replace_buffer),
};

const struct op_group buffers_ops = {OPERATIONS(buffer_operations), .feature = FEATURE_BUFFERS,
                                     .set_up = set_up_buffers};

/* Clearing the world, after which the program sets up again what it needs. */

static unsigned choose_clear_flags(struct rng *rng) {
    const unsigned what = (unsigned)rng_between(rng, 1, WEFT_CLEAR_ALL);
    return what & WEFT_CLEAR_ENTITIES && rng_one_in(rng, 2) ? what | WEFT_CLEAR_NUMBERING : what;
}

static uint64_t clear(struct program *program) {
    if (program->config.steady && !rng_one_in(&program->rng, 4)) return 0;
    const unsigned what = choose_clear_flags(&program->rng);
    struct rng digest = {program->api->world_clear(program->world, what)};
    rng_mix(&digest, program->api->world_clear_count(program->world));
    if (what & WEFT_CLEAR_NUMBERING) {
        program->handles.count = 0;
        program->last_active = 0;
    }
    if (what & WEFT_CLEAR_RESOURCES) program_set_resources(program);
    if (what & WEFT_CLEAR_SYSTEMS) {
        for (size_t i = 0; i < program->config.schedules; i++)
            program_fill_schedule(program, i);
        program_fix_constraints(program, false);
    }
    return digest.state;
}

static const struct operation clear_operations[] = {OPERATION(4, clear)};

const struct op_group clears_ops = {OPERATIONS(clear_operations), .feature = FEATURE_CLEARS};
