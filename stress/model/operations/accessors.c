/* Accessors. Systems and hooks make their own in visit.c. */
#include "stress/model/operations/operations.h"

#include <stdlib.h>

void visit_by_accessor(struct visit *visit, const weft_accessor *accessor, enum type_id type,
                       size_t most) {
    const struct program *program = visit->program;
    const size_t count = rng_between(&visit->rng, 0, most);
    weft_entity *entities = heap_zeroed(count * sizeof *entities);
    const void **values = heap_zeroed(count * sizeof *values);
    for (size_t i = 0; i < count; i++) {
        if (!rng_one_in(&visit->rng, 32)) entities[i] = program_pick_handle(program, &visit->rng);
        values[i] = entities; /* Not NULL, so that a value that is left unset shows. */
    }
    const bool as_batch = rng_one_in(&visit->rng, 2);
    if (as_batch)
        rng_mix(&visit->rng, program->api->accessor_get_many(accessor, entities, count, values));
    for (size_t i = 0; i < count; i++) {
        const void *value =
            as_batch ? values[i] : program->api->accessor_get(accessor, entities[i]);
        rng_mix(&visit->rng, catalog_digest(&program->catalog, type, value));
    }
    free(values);
    free(entities);
}

uint64_t program_read_by_accessor(struct program *program) {
    struct visit visit = program_visit(program);
    visit_by_accessor(&visit, &program->accessor, program->accessed_type,
                      rng_one_in(&program->rng, 4) ? 600 : 20);
    return visit.rng.state;
}

/* The world has often not registered the type yet. */
static uint64_t replace_accessor(struct program *program) {
    const enum type_id type = program_pick_type(program);
    program->accessed_type = program->catalog.types[type]->split ? TYPE_WORD : type;
    program->accessor = program->api->world_accessor(
        program->world, program->catalog.types[program->accessed_type]);
    return 0;
}

static void set_up(struct program *program) {
    replace_accessor(program);
}

static const struct operation operations[] = {OPERATION(10, program_read_by_accessor),
                                              OPERATION(2, replace_accessor)};

const struct op_group accessors_ops = {OPERATIONS(operations), .set_up = set_up};
