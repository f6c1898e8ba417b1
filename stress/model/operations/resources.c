/* Resources: a group of operations on owned ones, and one on provided, lazy and taken ones. */
#include "stress/model/operations/operations.h"

#include <stdlib.h>

static weft_status set_resource_of(struct program *program, enum type_id type) {
    struct bundle bundle = {0};
    program_fill_bundle(program, &bundle, 1U << type);
    const weft_status status =
        program->api->resource_set(program->world, bundle.values[0].type, bundle.values[0].data);
    bundle_free(&bundle);
    return status;
}

static uint64_t set_resource(struct program *program) {
    const enum type_id type = program_pick_type(program);
    const weft_type *descriptor = program->catalog.types[type];
    if (descriptor->size == 0) return 0;
    if (!rng_one_in(&program->rng, 4)) return set_resource_of(program, type);
    const void *itself = program->api->resource_get(program->world, descriptor);
    return program->api->resource_set(program->world, descriptor, itself);
}

void program_set_resources(struct program *program) {
    for (unsigned type = 0; type < TYPE_COUNT; type++)
        if (program->config.resources >> type & 1U && type != TYPE_LAZY)
            program_record(program, "status of setting resource", type,
                           set_resource_of(program, (enum type_id)type));
}

static enum type_id some_key(struct program *program) {
    static const enum type_id preferred[] = {TYPE_WORD, TYPE_TRIPLE, TYPE_LAZY};
    return rng_one_in(&program->rng, 3) ? program_pick_type(program)
                                        : RNG_PICK(&program->rng, preferred);
}

static uint64_t take_resource(struct program *program) {
    const enum type_id type = some_key(program);
    const weft_type *descriptor = program->catalog.types[type];
    if (descriptor->size == 0) return 0;
    void *out = rng_one_in(&program->rng, 3) ? NULL : heap_zeroed(descriptor->size);
    struct rng digest = {program->api->resource_take(program->world, descriptor, out)};
    rng_mix(&digest, catalog_digest(&program->catalog, type, out));
    if (out && descriptor->destroy) descriptor->destroy(out, descriptor->context);
    free(out);
    if (program->config.resources >> type & 1U && type != TYPE_LAZY)
        rng_mix(&digest, set_resource_of(program, type));
    return digest.state;
}

/* The objects overlap, so a type's padding would be visible through another resource. */
static uint64_t provide_resource(struct program *program) {
    const weft_type *type = program->catalog.types[some_key(program)];
    if (type->destroy || type->fields || type->size == 0 || type->size > 2 * sizeof(uint64_t))
        return 0;
    return program->api->resource_provide(
        program->world, type,
        &program->objects[rng_below(&program->rng, COUNT_OF(program->objects) - 1)]);
}

static uint64_t get_lazy_resource(struct program *program) {
    const void *value =
        program->api->resource_get(program->world, program->catalog.types[TYPE_LAZY]);
    return catalog_digest(&program->catalog, TYPE_LAZY, value);
}

static void inspect(struct program *program) {
    for (size_t i = 0; i < COUNT_OF(program->objects); i++)
        program_record(program, "word of the provided objects", i, program->objects[i]);
    for (size_t type = 0; type < TYPE_COUNT; type++) {
        /* Reading the lazy resource would create it. */
        if (type == TYPE_LAZY) continue;
        const void *value =
            program->api->resource_get(program->world, program->catalog.types[type]);
        program_record(program, "resource of type", type,
                       catalog_digest(&program->catalog, (enum type_id)type, value));
    }
}

static const struct operation operations[] = {
    OPERATION(6, set_resource),
};

const struct op_group resources_ops = {OPERATIONS(operations), .set_up = program_set_resources,
                                       .inspect = inspect};

static const struct operation provided_operations[] = {
    OPERATION(10, take_resource),
    OPERATION(24, provide_resource),
    OPERATION(2, get_lazy_resource),
};

const struct op_group provided_resources_ops = {OPERATIONS(provided_operations),
                                                .feature = FEATURE_RESOURCES};
