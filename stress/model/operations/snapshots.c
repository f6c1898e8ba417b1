/*
 * Snapshots and files. The model takes them too, so the program continues from the restored state.
 */
#include "stress/model/operations/operations.h"

#include <stdlib.h>

struct checkpoint {
    weft_snapshot *snapshot; /**< NULL if the checkpoint is a file. */
    memory_file file;
    bool usable;
    uint64_t hash; /**< Set only on Weft. */
    /* The program's own state. Rolling some of it back makes a replay repeat some events. */
    struct provider provider;
    void *provided[TYPE_COUNT];
    LIST(weft_entity) handles;
    uint64_t shared_contexts[2], main_thread_state;
    bool has_run;
};

/* A watcher may queue more commands, in which case the next snapshot or restore is refused. */
static void flush_all(struct program *program) {
    if (rng_one_in(&program->rng, 12)) return;
    for (size_t i = 0; i < COUNT_OF(program->buffers); i++)
        if (program->buffers[i]) program->api->commands_flush(program->buffers[i]);
    if (program->api->commands_count(program->api->world_commands(program->world)) > 0)
        program->api->flush(program->world);
}

static void *provided_object(const struct program *program, enum type_id type) {
    if (type == TYPE_LAZY) return NULL;
    void *value = program->api->resource_get(program->world, program->catalog.types[type]);
    for (size_t i = 0; i < COUNT_OF(program->objects); i++)
        if (value == &program->objects[i]) return value;
    return NULL;
}

static void save_own_state(const struct program *program, struct checkpoint *point) {
    point->hash = program->weft_only ? weft_world_hash(program->world) : 0;
    point->provider = program->provider;
    for (enum type_id type = 0; type < TYPE_COUNT; type++)
        point->provided[type] = provided_object(program, type);
    point->handles.count = 0;
    for (size_t i = 0; i < program->handles.count; i++)
        LIST_PUSH(point->handles, program->handles.items[i]);
    memcpy(point->shared_contexts, program->shared_contexts, sizeof point->shared_contexts);
    point->main_thread_state = program->main_thread_state;
    point->has_run = program->has_run;
}

static void restore_own_state(struct program *program, const struct checkpoint *point) {
    program->provider = point->provider;
    program->handles.count = 0;
    for (size_t i = 0; i < point->handles.count; i++)
        LIST_PUSH(program->handles, point->handles.items[i]);
    memcpy(program->shared_contexts, point->shared_contexts, sizeof program->shared_contexts);
    program->main_thread_state = point->main_thread_state;
    if (point->snapshot) program->has_run = point->has_run;
}

static uint64_t capture(struct program *program, struct checkpoint *point, bool as_file) {
    const struct backend *api = program->api;
    if (!as_file && point->snapshot) return api->snapshot_update(point->snapshot, program->world);
    point->usable = false;
    api->snapshot_destroy(point->snapshot);
    memory_file_release(&point->file);
    point->snapshot = as_file ? NULL : api->snapshot_create(program->world);
    return as_file ? api->save(&point->file, program->world) : point->snapshot == NULL;
}

/** Returns 0 on success. */
static uint64_t save_checkpoint(struct program *program, struct checkpoint *point) {
    flush_all(program);
    program->catalog.snapshotting = true;
    const uint64_t refusal = capture(program, point, rng_one_in(&program->rng, 3));
    program->catalog.snapshotting = false;
    if (refusal) return refusal;
    point->usable = true;
    save_own_state(program, point);
    return 0;
}

static weft_status restore_checkpoint(struct program *program, const struct checkpoint *point) {
    const struct backend *api = program->api;
    flush_all(program);
    if (!point->usable) return WEFT_OK;
    /* Provide the objects again, or a resource that terms name might be absent afterwards. */
    for (enum type_id type = 0; type < TYPE_COUNT; type++)
        if (point->provided[type])
            api->resource_provide(program->world, program->catalog.types[type],
                                  point->provided[type]);
    program->callback_budget = PROGRAM_CALLBACK_BUDGET;
    program->catalog.snapshotting = true;
    const weft_status status = point->snapshot
                                   ? api->snapshot_restore(program->world, point->snapshot)
                                   : api->load(&point->file, program->world);
    program->catalog.snapshotting = false;
    if (status != WEFT_OK) return status;
    restore_own_state(program, point);
    if (program->weft_only)
        program_expect_zero(program, "restores or loads that gave another hash",
                            weft_world_hash(program->world) != point->hash);
    return WEFT_OK;
}

static struct checkpoint *some_checkpoint(struct program *program) {
    return &program->checkpoints[rng_below(&program->rng, PROGRAM_CHECKPOINTS)];
}

static uint64_t save_world(struct program *program) {
    return program->in_system ? 0 : save_checkpoint(program, some_checkpoint(program));
}

static uint64_t restore_world(struct program *program) {
    return program->in_system ? 0 : restore_checkpoint(program, some_checkpoint(program));
}

static void run_ticks(struct program *program, struct rng times, size_t count) {
    const bool is_presentation = program->config.uses[FEATURE_PRESENTATION];
    if (is_presentation && rng_one_in(&program->rng, 4))
        program_run_schedule(program, PROGRAM_PRESENTATION, 1);
    for (; count > 0 && !program->difference[0]; count--) {
        program_populate(program);
        program_run_schedule(program, 0, program_choose_dt(&times));
    }
    if (is_presentation && !rng_one_in(&program->rng, 3))
        program_run_schedule(program, PROGRAM_PRESENTATION, program_choose_dt(&times));
}

/* Replays the same ticks as a rollback game does, sometimes with different input. */
static uint64_t roll_back(struct program *program) {
    struct checkpoint *point = some_checkpoint(program);
    if (program->in_system || save_checkpoint(program, point) != 0) return 0;
    const struct rng times = {rng_next(&program->rng)};
    const size_t count = rng_between(&program->rng, 1, 2);
    weft_status status = WEFT_OK;
    for (size_t round = rng_one_in(&program->rng, 4) ? 3 : 2; round > 0; round--) {
        struct visit input = program_visit(program);
        if (!rng_one_in(&program->rng, 4)) input.rng = times;
        visit_send_input(&input);
        run_ticks(program, times, count);
        if (round > 1) status = restore_checkpoint(program, point);
    }
    return status;
}

uint64_t program_undo(struct program *program, void (*change)(struct program *)) {
    struct checkpoint *point = some_checkpoint(program);
    struct rng digest = {save_checkpoint(program, point)};
    change(program);
    rng_mix(&digest, restore_checkpoint(program, point));
    return digest.state;
}

void program_invalidate_checkpoints(struct program *program) {
    for (size_t i = 0; program->checkpoints && i < PROGRAM_CHECKPOINTS; i++)
        program->checkpoints[i].usable = false;
}

void program_destroy_checkpoints(struct program *program) {
    for (size_t i = 0; program->checkpoints && i < PROGRAM_CHECKPOINTS; i++) {
        program->api->snapshot_destroy(program->checkpoints[i].snapshot);
        memory_file_release(&program->checkpoints[i].file);
        free(program->checkpoints[i].handles.items);
    }
    free(program->checkpoints);
    program->checkpoints = NULL;
}

static void set_up(struct program *program) {
    program->checkpoints = heap_zeroed(PROGRAM_CHECKPOINTS * sizeof *program->checkpoints);
    if (rng_one_in(&program->rng, 2))
        program_record(program, "refusal to save the world at start-up", 0, save_world(program));
}

static const struct operation operations[] = {
    OPERATION(20, save_world),
    OPERATION(20, restore_world),
    OPERATION(6, roll_back),
};

const struct op_group snapshots_ops = {OPERATIONS(operations), .feature = FEATURE_SNAPSHOTS,
                                       .set_up = set_up};
