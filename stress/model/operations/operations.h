/*
 * Operations are what a program does between frames, and in exclusive systems. An operation returns
 * a digest of its results, which is compared under its name. An op_group holds the operations on
 * one part of the API.
 */
#ifndef STRESS_MODEL_OPERATIONS_OPERATIONS_H
#define STRESS_MODEL_OPERATIONS_OPERATIONS_H

#include "stress/model/program.h"
#include "stress/model/visit.h"

struct operation {
    size_t weight;
    uint64_t (*run)(struct program *program);
    const char *label;
};

#define OPERATION(weight, function) \
    { weight, function, #function " at step" }
#define OPERATIONS(array) .operations = array, .count = COUNT_OF(array)

struct op_group {
    const struct operation *operations;
    size_t count;
    enum feature feature; /**< Only programs that use this feature run the group. */
    /* Both may be NULL. */
    void (*set_up)(struct program *program);
    void (*inspect)(struct program *program); /**< Called after each frame. */
};

/* The groups, in the order in which they are set up. Reordering them changes every program. */
/* clang-format off */
#define OP_GROUPS(X) \
    X(no_op) X(events) X(reductions) X(hierarchy) X(resources) X(provided_resources) \
    X(entities) X(queries) X(lookups) X(bulk) X(buffers) X(builders) \
    X(batches) X(pairs) X(filters) X(clears) X(groups) X(trackers) \
    X(hooks) X(systems) X(json) X(snapshots) X(mass_changes) X(accessors)
/* clang-format on */

#define OP_GROUP_DECLARE(name) extern const struct op_group name##_ops;
OP_GROUPS(OP_GROUP_DECLARE)

static inline weft_entity program_pick_entity(struct program *program) {
    return program_pick_handle(program, &program->rng);
}

static inline enum type_id program_pick_type(struct program *program) {
    return config_type(&program->config, &program->rng);
}

static inline void program_fill_bundle(struct program *program, struct bundle *bundle,
                                       type_set types) {
    const weft_entity link = program_pick_entity(program);
    bundle_fill(bundle, &program->catalog, types, &program->rng, link);
}

/** For callbacks whose view has the world, which need no term to send events. */
static inline struct extra_access program_world_extra_access(const struct program *program) {
    return (struct extra_access){.sent = program_event_types(program), .send_odds = 16};
}

/** For a hook or a watcher: digests the cause of the call, and sets `discarded`. */
static inline void visit_cause(struct visit *visit) {
    const weft_cause cause = visit->program->api->hook_cause(visit->program->world);
    rng_mix(&visit->rng, cause);
    visit->discarded = cause == WEFT_CAUSE_LOAD || cause == WEFT_CAUSE_RESTORE;
}

static inline struct visit program_visit(struct program *program) {
    return (struct visit){.program = program, .rng = {rng_next(&program->rng)}};
}

#endif
