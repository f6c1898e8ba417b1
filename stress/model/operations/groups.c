/* Groups of entities. */
#include "stress/model/operations/operations.h"

void visit_read_group(struct visit *visit, const weft_group *group, weft_entity entity) {
    const struct backend *api = visit->program->api;
    const size_t count = api->group_count(group);
    rng_mix(&visit->rng, count);
    rng_mix(&visit->rng, api->group_has(group, entity));
    if (count == 0) return;
    visit->recent = api->group_entities(group)[rng_below(&visit->rng, count)];
    rng_mix(&visit->rng, visit->recent);
}

void visit_change_group(struct visit *visit, weft_group *group, weft_entity entity) {
    const struct backend *api = visit->program->api;
    visit_read_group(visit, group, entity);
    const weft_status status = rng_one_in(&visit->rng, 3)
                                   ? api->group_remove(group, visit_entity(visit))
                                   : api->group_add(group, entity);
    rng_mix(&visit->rng, status);
}

static weft_group *some_group(struct program *program) {
    return RNG_PICK(&program->rng, program->groups);
}

static uint64_t add_to_group(struct program *program) {
    weft_group *group = some_group(program);
    struct rng digest = {0};
    for (size_t i = rng_between(&program->rng, 1, 12); i > 0; i--)
        rng_mix(&digest, program->api->group_add(group, program_pick_entity(program)));
    return digest.state;
}

static uint64_t remove_from_group(struct program *program) {
    weft_group *group = some_group(program);
    if (rng_one_in(&program->rng, 8)) return program->api->group_clear(group);
    struct visit visit = program_visit(program);
    visit_read_group(&visit, group, program_pick_entity(program));
    return visit.rng.state + program->api->group_remove(group, visit.recent ? visit.recent : 1);
}

static uint64_t fill_group(struct program *program) {
    weft_group *group = some_group(program);
    return program->api->group_fill(group, RNG_PICK(&program->rng, program->queries).handle);
}

static uint64_t combine_groups(struct program *program) {
    weft_group *result = some_group(program);
    const weft_group *a = some_group(program);
    const weft_group_operation operation =
        (weft_group_operation)rng_between(&program->rng, WEFT_GROUP_UNION, WEFT_GROUP_INVERSE);
    const weft_group *b = operation == WEFT_GROUP_INVERSE ? NULL : some_group(program);
    return program->api->group_combine(result, a, operation, b);
}

static uint64_t compare_groups(struct program *program) {
    const weft_group *a = some_group(program);
    const weft_group *b = some_group(program);
    uint64_t answers = 0;
    for (weft_group_relation it = WEFT_GROUP_EQUAL; it <= WEFT_GROUP_OVERLAPS; it++)
        answers = 2 * answers + program->api->group_compare(a, it, b);
    return answers;
}

/* The loop's body despawns, removes and adds the current member or other entities. */
static uint64_t loop_over_group(struct program *program) {
    const struct backend *api = program->api;
    weft_group *group = some_group(program);
    weft_group_iter iter;
    struct rng digest = {api->group_iter_begin(&iter, group)};
    size_t changes = 8;
    for (weft_entity member; (member = api->group_iter_next(&iter));) {
        rng_mix(&digest, member);
        if (changes == 0 || !rng_one_in(&program->rng, 3)) continue;
        const weft_entity target =
            rng_one_in(&program->rng, 2) ? member : program_pick_entity(program);
        switch (--changes % 3) {
        case 0:
            api->group_add(group, target);
            break;
        case 1:
            api->despawn(program->world, target);
            break;
        default:
            api->group_remove(group, target);
        }
    }
    api->group_iter_end(&iter);
    return digest.state;
}

static const char *const names[] = {NULL, NULL, "squad"};

static bool create_group(struct program *program, size_t index) {
    const weft_group_desc desc = {.guard = index == 0 ? program->catalog.types[GROUP_GUARD] : NULL,
                                  .name = names[index]};
    program->groups[index] = program->api->group_create(program->world, &desc);
    return program->groups[index] != NULL;
}

static uint64_t replace_group(struct program *program) {
    const size_t index = rng_below(&program->rng, COUNT_OF(program->groups));
    program_invalidate_checkpoints(program);
    program->api->group_destroy(program->groups[index]);
    return create_group(program, index);
}

static void set_up(struct program *program) {
    for (size_t i = 0; i < COUNT_OF(program->groups); i++)
        program_record(program, "presence of group", i, create_group(program, i));
}

static void inspect(struct program *program) {
    for (size_t i = 0; i < COUNT_OF(program->groups); i++) {
        if (names[i])
            program_record(program, "whether the name finds group", i,
                           program->api->group_find(program->world, names[i]) ==
                               program->groups[i]);
        const weft_entity *members = program->api->group_entities(program->groups[i]);
        struct rng digest = {0};
        for (size_t k = program->api->group_count(program->groups[i]); k > 0; k--)
            rng_mix(&digest, members[k - 1]);
        program_record(program, "digest of the members of group", i, digest.state);
    }
}

static const struct operation operations[] = {
    OPERATION(12, add_to_group),   OPERATION(8, remove_from_group), OPERATION(8, fill_group),
    OPERATION(14, combine_groups), OPERATION(6, compare_groups),    OPERATION(1, replace_group),
    OPERATION(5, loop_over_group),
};

const struct op_group groups_ops = {OPERATIONS(operations), .feature = FEATURE_GROUPS,
                                    .set_up = set_up, .inspect = inspect};
