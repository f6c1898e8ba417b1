/*
 * A rollback probe must have no effect. A run on Weft saves its world to a snapshot or a file, runs
 * other operations and frames, and restores it. The model makes no probes, so any state that is not
 * restored shows in the transcript.
 */
#include "stress/memory_file.h"
#include "stress/model/operations/operations.h"
#include "stress/model/program.h"

#include <stdlib.h>

static uint64_t switch_system(struct program *program) {
    const struct slot *slot = &program->slots[rng_below(&program->rng, program->config.systems)];
    if (!slot->present) return 0;
    return weft_system_enable(program->schedules[slot->schedule], slot->name,
                              rng_one_in(&program->rng, 2));
}

static uint64_t change_group(struct program *program) {
    if (!program->config.uses[FEATURE_GROUPS]) return 0;
    struct visit visit = program_visit(program);
    weft_group *group = RNG_PICK(&program->rng, program->groups);
    visit_change_group(&visit, group, program_pick_entity(program));
    return 0;
}

/* A program that clears also reads the clear count, which a restore does not roll back. */
static uint64_t clear_entities(struct program *program) {
    if (program->config.uses[FEATURE_CLEARS]) return 0;
    return weft_world_clear(program->world, WEFT_CLEAR_ENTITIES);
}

static const struct operation operations[] = {
    OPERATION(12, switch_system),
    OPERATION(16, change_group),
    OPERATION(2, clear_entities),
};

static const struct op_group probe_ops = {OPERATIONS(operations)};

static void add_operations(struct program *program, const struct op_group *op_group) {
    for (size_t i = 0; program->config.uses[op_group->feature] && i < op_group->count; i++)
        for (size_t n = 0; n < op_group->operations[i].weight; n++)
            LIST_PUSH(program->op_table, &op_group->operations[i]);
}

/* Limits `op_table`, which exclusive systems also use, to operations that a restore undoes. */
static void replace_op_table(struct program *program) {
    static const struct op_group *const undoable[] = {
        &probe_ops,  &no_op_ops,     &entities_ops,     &bulk_ops,     &filters_ops,
        &events_ops, &hierarchy_ops, &mass_changes_ops, &accessors_ops};
    program->op_table.items = NULL;
    program->op_table.count = 0;
    for (size_t i = 0; i < COUNT_OF(undoable); i++)
        add_operations(program, undoable[i]);
    /* Setting a value would replace a provided object permanently. */
    if (!program->config.uses[FEATURE_RESOURCES]) add_operations(program, &resources_ops);
}

/**
 * Runs operations and frames that will be rolled back. It changes the world, the values in
 * `program`, and its handles and lifecycles. It creates and destroys nothing that a restore leaves
 * alone, such as a system.
 */
static void run_discarded_frames(struct program *program) {
    program->rng.state = rng_next(&program->noise);
    replace_op_table(program);
    for (size_t frames = rng_below(&program->rng, 3);; frames--) {
        program_run_operations(program, rng_below(&program->rng, 12));
        if (frames == 0) break;
        program_populate(program);
        program->callback_budget = PROGRAM_CALLBACK_BUDGET;
        weft_schedule *schedule =
            program->schedules[rng_below(&program->rng, program->config.schedules)];
        weft_schedule_run(schedule, program_choose_dt(&program->rng), program);
    }
    /* Discarding a spawner would otherwise queue another spawn. */
    program->catalog.spawner_commands = NULL;
    weft_commands_clear(weft_world_commands(program->world));
    if (program->buffers[0]) weft_commands_clear(program->buffers[0]);
    free(program->op_table.items);
}

/* The snapshots are updated in a random order, so that each has missed different changes. */
struct rollback_probe {
    bool in_use; /* A snapshot makes a world keep stamps, so some runs must take none. */
    struct saved_world {
        weft_snapshot *snapshot;
        uint64_t hash;
        struct provider provider;
    } saved[3];
};

/* The program's own state, which it must roll back itself. */
struct saved_program {
    struct program program;
    uint64_t lifecycles[];
};

static struct saved_program *save_program(struct program *program) {
    struct saved_program *saved =
        heap_zeroed(sizeof *saved + program->lifecycles.count * sizeof(uint64_t));
    memcpy(&saved->program, program, sizeof *program);
    for (size_t i = 0; i < program->lifecycles.count; i++)
        saved->lifecycles[i] = program->lifecycles.items[i]->state;
    program->handles.items = NULL;
    program->handles.count = 0;
    for (size_t i = 0; i < saved->program.handles.count; i++)
        LIST_PUSH(program->handles, saved->program.handles.items[i]);
    return saved;
}

/* Rolls back the count of live tokens too. catalog_close still checks every token. */
static void restore_program(struct program *program, struct saved_program *saved) {
    saved->program.noise = program->noise;
    saved->program.catalog.tokens = program->catalog.tokens;
    memcpy(saved->program.difference, program->difference, sizeof program->difference);
    free(program->handles.items);
    memcpy(program, &saved->program, sizeof *program);
    for (size_t i = 0; i < program->lifecycles.count; i++)
        program->lifecycles.items[i]->state = saved->lifecycles[i];
    free(saved);
}

static bool has_commands(const struct program *program) {
    size_t count = weft_commands_count(weft_world_commands(program->world));
    for (size_t i = 0; i < COUNT_OF(program->buffers); i++)
        if (program->buffers[i]) count += weft_commands_count(program->buffers[i]);
    return count > 0;
}

/* The only valid causes of a refusal are queued commands, and a spawner, which has no `copy`. */
static bool check_save_status(struct program *program, weft_status status) {
    if (has_commands(program))
        program_expect_zero(program, "worlds saved despite queued commands",
                            status != WEFT_ERR_BUSY);
    else if (status != WEFT_ERR_INVALID || !strstr(weft_last_error(program->world), "\"Fuse\""))
        program_expect_zero(program, "status of saving the world", status);
    return status == WEFT_OK;
}

static bool take_snapshot(struct program *program, struct saved_world *saved) {
    program->last_status = WEFT_OK;
    program->catalog.snapshotting = true;
    if (saved->snapshot)
        weft_snapshot_update(saved->snapshot, program->world);
    else
        saved->snapshot = weft_snapshot_create(program->world);
    program->catalog.snapshotting = false;
    if (!check_save_status(program, program->last_status)) return false;
    saved->hash = weft_world_hash(program->world);
    saved->provider = program->provider;
    return true;
}

static void restore(struct program *program, const struct saved_world *saved) {
    program->catalog.snapshotting = true;
    program_expect_zero(program, "status of a restore",
                        weft_snapshot_restore(program->world, saved->snapshot));
    program->catalog.snapshotting = false;
    program->provider = saved->provider;
}

/*
 * Skips programs that provide resources: those count in the hash, and a restore may replace them.
 */
static void restore_older_snapshot(struct program *program) {
    const struct saved_world *past = &RNG_PICK(&program->noise, program->probe->saved);
    if (!past->snapshot || program->config.uses[FEATURE_RESOURCES]) return;
    restore(program, past);
    program_expect_zero(program, "restores that gave another hash",
                        weft_world_hash(program->world) != past->hash);
}

static void diverge(struct program *program) {
    if (!program->awaits_reclaim && rng_one_in(&program->noise, 2)) restore_older_snapshot(program);
    run_discarded_frames(program);
}

static void roll_back(struct program *program) {
    struct saved_world *present = &RNG_PICK(&program->noise, program->probe->saved);
    if (!take_snapshot(program, present)) return;
    diverge(program);
    restore(program, present);
}

static void save_and_load(struct program *program) {
    memory_file file = {0};
    if (check_save_status(program, memory_file_save(&file, program->world))) {
        diverge(program);
        program_expect_zero(program, "status of a load", memory_file_load(&file, program->world));
    }
    memory_file_release(&file);
}

void program_probe_rollback(struct program *program) {
    /* Trackers are not rolled back, so they would see the probe. */
    if (program->config.uses[FEATURE_SNAPSHOTS] || program->config.uses[FEATURE_TRACKERS]) return;
    if (!program->weft_only || program->difference[0]) return;
    if (!program->probe) {
        program->probe = heap_zeroed(sizeof *program->probe);
        program->probe->in_use = rng_one_in(&program->noise, 2);
    }
    /* Probe less often in long and large programs, which take most of the time. */
    const size_t odds = program->config.high_population != 0
                            ? 4
                            : 2 + program->config.population * program->config.frames / 2000;
    if (!program->probe->in_use || !rng_one_in(&program->noise, odds)) return;
    struct saved_program *saved = save_program(program);
    struct transcript discarded = {0};
    program->expected = program->weft_only = &discarded;
    /* A load cannot return a world to its start-up phase. */
    if (program->has_run && rng_one_in(&program->noise, 3))
        save_and_load(program);
    else
        roll_back(program);
    restore_program(program, saved);
    free(discarded.observations.items);
}

void program_destroy_probe(struct program *program) {
    for (size_t i = 0; program->probe && i < COUNT_OF(program->probe->saved); i++)
        weft_snapshot_destroy(program->probe->saved[i].snapshot);
    free(program->probe);
    program->probe = NULL;
}
