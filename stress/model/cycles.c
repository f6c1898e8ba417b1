/*
 * The course of a long program. Its population rises, stays high for a frame, falls, and stays low
 * for so many sync points that Weft gives memory back. Each rise favours other archetypes.
 */
#include "stress/model/operations/operations.h"

#include <stdlib.h>

enum {
    /* Weft begins to resize its table of entities in steps at about this many. */
    LARGE_WORLD = 43600,
    /* Weft frees what two whole periods of 1,024 sync points have not needed. */
    QUIET_SYNC_POINTS = 3 * 1024 + 16,
};

static void record_step(struct program *program, const char *what, uint64_t digest) {
    program_record(program, what, ++program->step, digest);
    program->callback_budget = PROGRAM_CALLBACK_BUDGET / 4;
}

static size_t entity_count(const struct program *program) {
    return program->api->entity_count(program->world);
}

static void run_schedule(struct program *program) {
    program_populate(program);
    program_run_schedule(program, 0, program_choose_dt(&program->rng));
}

static void despawn_a_few(struct program *program) {
    struct rng digest = {0};
    for (size_t i = 0; i < 16; i++) {
        const weft_entity entity = program_pick_entity(program);
        rng_mix(&digest, program->api->despawn(program->world, entity));
        rng_mix(&digest, program->api->alive(program->world, entity));
    }
    record_step(program, "digest of a few despawns at step", digest.state);
}

static void roll_back(struct program *program) {
    if (program->config.uses[FEATURE_SNAPSHOTS])
        record_step(program, "statuses of a save and a restore at step",
                    program_undo(program, despawn_a_few));
    program_probe_rollback(program);
}

/* Applies what is queued, by a schedule or by a flush. */
static void sync_world(struct program *program, size_t odds_of_schedule) {
    if (rng_one_in(&program->rng, odds_of_schedule))
        run_schedule(program);
    else
        record_step(program, "status of a flush at step", program->api->flush(program->world));
}

static void read_entities(struct program *program) {
    record_step(program, "digest of the look-ups at step", program_read_by_accessor(program));
}

/* Uses up ids, so that those of the entities to come lie anywhere in Weft's table. */
static void skip_ids(struct program *program) {
    weft_commands *commands = program->api->world_commands(program->world);
    const weft_lot lot = {.rows = rng_between(&program->rng, LARGE_WORLD, 2 * LARGE_WORLD)};
    struct rng digest = {program->api->defer_spawn_many(commands, NULL, &lot, 1)};
    rng_mix(&digest, program->api->commands_clear(commands));
    record_step(program, "statuses of skipping ids at step", digest.state);
}

static void spawn_batch(struct program *program, size_t count) {
    record_step(program, "digest of a mass spawn at step", program_spawn_mass(program, count));
    program->config.population += count;
}

/* Spawns in at most `batches`, since spawns may fail. */
static void rise_to(struct program *program, size_t target, size_t batches) {
    for (; batches > 0 && entity_count(program) < target && !program->difference[0]; batches--) {
        program->config.population = entity_count(program);
        spawn_batch(program, (target - entity_count(program)) / batches);
        sync_world(program, target < LARGE_WORLD ? 3 : 0);
    }
}

/* Small batches, so that many calls find the resize under way. */
static void cross_resize(struct program *program) {
    const size_t population = program->config.population;
    const size_t batch_of_clear = rng_between(&program->rng, 3, 9);
    for (size_t i = 0; i < 8 && !program->difference[0]; i++) {
        if (i == batch_of_clear) {
            record_step(program, "status of a clear at step",
                        program->api->world_clear(program->world, WEFT_CLEAR_ENTITIES));
            despawn_a_few(program);
        }
        /* Keeps the other operations small. */
        program->config.population = 1000;
        spawn_batch(program, rng_between(&program->rng, 1, 300));
        program_run_operations(program, rng_below(&program->rng, 3));
        despawn_a_few(program);
        for (size_t k = 0; k < 4; k++)
            read_entities(program);
        program->config.population = population;
        if (rng_one_in(&program->rng, 6)) roll_back(program);
        if (rng_one_in(&program->rng, 6)) sync_world(program, 2);
    }
}

/* Each step is too small to make Weft plan afresh for its size alone. */
static void creep_to(struct program *program, size_t target) {
    for (size_t i = 0; i < 16 && entity_count(program) < target && !program->difference[0]; i++) {
        spawn_batch(program, 1 + entity_count(program) / 14);
        run_schedule(program);
    }
}

static void rise(struct program *program) {
    const size_t high = program->config.high_population;
    config_vary(&program->config, &program->rng);
    if (high > LARGE_WORLD) {
        skip_ids(program);
        rise_to(program, LARGE_WORLD, 8);
        cross_resize(program);
        rise_to(program, high, 1);
    } else if (program->config.spread == SPREAD_SINGLE) {
        rise_to(program, high / 2, 8);
        creep_to(program, high);
    } else {
        rise_to(program, rng_between(&program->rng, high / 2, high), 6);
    }
    if (entity_count(program) > program->config.population)
        program->config.population = entity_count(program);
}

static void collect_entities(weft_view *view) {
    struct program *program = view->context;
    for (size_t row = 0; row < view->count; row++)
        LIST_PUSH(program->handles, view->entities[row]);
}

/* Leaves the oldest rows, the newest, or a random few. */
static void fall(struct program *program) {
    struct rng *rng = &program->rng;
    program->config.population = program->config.low_population;
    program_populate(program);
    program->handles.count = 0;
    weft_query *all = program->api->query_create(program->world, &(weft_query_desc){0});
    program->api->query_each(all, collect_entities, program);
    program->api->query_destroy(all);

    weft_entity *handles = program->handles.items;
    const size_t count = program->handles.count;
    const size_t kept = program->config.population;
    if (count <= kept) return;
    const size_t order = rng_below(rng, 3);
    for (size_t i = 0; order != 0 && i < count / (3 - order); i++) {
        weft_entity *other = &handles[order == 1 ? count - 1 - i : rng_between(rng, i, count - 1)];
        const weft_entity entity = *other;
        *other = handles[i];
        handles[i] = entity;
    }
    record_step(program, "digest of a mass despawn at step",
                program_despawn_mass(program, handles + kept, count - kept));
    program->handles.count = kept + (count - kept) / (1 + count / kept);
    config_vary(&program->config, rng);
}

static void change_one_entity(struct program *program) {
    struct visit visit = program_visit(program);
    visit_queue(&visit, program->api->world_commands(program->world), program_pick_entity(program));
    program_add_handle(program, visit.recent);
    record_step(program, "digest of the commands at step", visit.rng.state);
}

/*
 * Weft shrinks its table of entities over the few sync points after a period. A program cannot
 * tell which those are, so it uses the world a little at most of them.
 */
static void stay_quiet(struct program *program) {
    /* A restore may have undone the fall, and the model's flush takes time for each entity. */
    if (entity_count(program) > LARGE_WORLD / 10) fall(program);
    const size_t odds_of_schedule = program->config.steady ? 40 : 400;
    const size_t odds_of_rollback = program->config.population < 100 ? 30 : 200;
    for (size_t i = 0; i < QUIET_SYNC_POINTS && !program->difference[0]; i++) {
        program->overpopulated = entity_count(program) > program->config.population;
        if (rng_one_in(&program->rng, 2)) change_one_entity(program);
        read_entities(program);
        if (rng_one_in(&program->rng, odds_of_rollback)) roll_back(program);
        sync_world(program, odds_of_schedule);
    }
}

void program_advance_cycle(struct program *program) {
    program->callback_budget = PROGRAM_CALLBACK_BUDGET / 4;
    switch (program->frame % 4) {
    case 2:
        rise(program);
        break;
    case 3:
        record_step(program, "digest of a mass change at step", program_change_mass(program));
        break;
    case 0:
        fall(program);
        break;
    default:
        if (program->frame == 5 || (program->frame > 5 && rng_one_in(&program->rng, 3)))
            stay_quiet(program);
    }
}
