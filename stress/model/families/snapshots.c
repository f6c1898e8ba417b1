/* Snapshots and files that the model takes too, so that a program goes on from what came back. */
#include "family.h"

#include <stdlib.h>

struct checkpoint {
    weft_snapshot *snapshot; /**< NULL if it is a file. */
    memory_file file;
    bool usable;
    uint64_t hash; /**< On Weft. */
    /* The program's own state. With some of it rolled back, a replay repeats some events. */
    struct provider provider;
    void *provided[TYPE_COUNT];
    LIST(weft_entity) handles;
    uint64_t shared_contexts[2], main_thread_state;
    bool has_begun;
};

/* A watcher may answer with further commands, and then the call that follows is refused. */
static void flush_all(struct play *play) {
    if (rng_one_in(&play->rng, 12)) return;
    for (size_t i = 0; i < COUNT_OF(play->buffers); i++)
        if (play->buffers[i]) play->api->commands_flush(play->buffers[i]);
    if (play->api->commands_count(play->api->world_commands(play->world)) > 0)
        play->api->flush(play->world);
}

static void *provided_object(const struct play *play, enum type_id type) {
    if (type == TYPE_LAZY) return NULL;
    void *value = play->api->resource_get(play->world, play->catalog.types[type]);
    for (size_t i = 0; i < COUNT_OF(play->objects); i++)
        if (value == &play->objects[i]) return value;
    return NULL;
}

static void keep_own_state(const struct play *play, struct checkpoint *point) {
    point->hash = play->weft_only ? weft_world_hash(play->world) : 0;
    point->provider = play->provider;
    for (enum type_id type = 0; type < TYPE_COUNT; type++)
        point->provided[type] = provided_object(play, type);
    point->handles.count = 0;
    for (size_t i = 0; i < play->handles.count; i++)
        LIST_PUSH(point->handles, play->handles.items[i]);
    memcpy(point->shared_contexts, play->shared_contexts, sizeof point->shared_contexts);
    point->main_thread_state = play->main_thread_state;
    point->has_begun = play->has_begun;
}

static void put_own_state(struct play *play, const struct checkpoint *point) {
    play->provider = point->provider;
    play->handles.count = 0;
    for (size_t i = 0; i < point->handles.count; i++)
        LIST_PUSH(play->handles, point->handles.items[i]);
    memcpy(play->shared_contexts, point->shared_contexts, sizeof play->shared_contexts);
    play->main_thread_state = point->main_thread_state;
    if (point->snapshot) play->has_begun = point->has_begun;
}

static uint64_t take(struct play *play, struct checkpoint *point, bool as_file) {
    const struct backend *api = play->api;
    if (!as_file && point->snapshot) return api->snapshot_update(point->snapshot, play->world);
    point->usable = false;
    api->snapshot_destroy(point->snapshot);
    memory_file_release(&point->file);
    point->snapshot = as_file ? NULL : api->snapshot_create(play->world);
    return as_file ? api->save(&point->file, play->world) : point->snapshot == NULL;
}

/** Returns 0 if it was kept. */
static uint64_t keep(struct play *play, struct checkpoint *point) {
    flush_all(play);
    play->catalog.archiving = true;
    const uint64_t refusal = take(play, point, rng_one_in(&play->rng, 3));
    play->catalog.archiving = false;
    if (refusal) return refusal;
    point->usable = true;
    keep_own_state(play, point);
    return 0;
}

static weft_status go_back(struct play *play, const struct checkpoint *point) {
    const struct backend *api = play->api;
    flush_all(play);
    if (!point->usable) return WEFT_OK;
    /* Or a resource that terms name might be absent afterwards. */
    for (enum type_id type = 0; type < TYPE_COUNT; type++)
        if (point->provided[type])
            api->resource_provide(play->world, play->catalog.types[type], point->provided[type]);
    play->fuel = PLAY_FUEL;
    play->catalog.archiving = true;
    const weft_status status = point->snapshot ? api->snapshot_restore(play->world, point->snapshot)
                                               : api->load(&point->file, play->world);
    play->catalog.archiving = false;
    if (status != WEFT_OK) return status;
    put_own_state(play, point);
    if (play->weft_only)
        play_expect_zero(play, "restores or loads that gave another hash",
                         weft_world_hash(play->world) != point->hash);
    return WEFT_OK;
}

static struct checkpoint *some_checkpoint(struct play *play) {
    return &play->checkpoints[rng_below(&play->rng, PLAY_CHECKPOINTS)];
}

static uint64_t keep_world(struct play *play) {
    return play->in_system ? 0 : keep(play, some_checkpoint(play));
}

static uint64_t restore_world(struct play *play) {
    return play->in_system ? 0 : go_back(play, some_checkpoint(play));
}

static void play_ticks(struct play *play, struct rng times, size_t count) {
    const bool presents = play->style.uses[FEATURE_PRESENTATION];
    if (presents && rng_one_in(&play->rng, 4)) play_run_schedule(play, PLAY_PRESENTATION, 1);
    for (; count > 0 && !play->difference[0]; count--) {
        play_populate(play);
        play_run_schedule(play, 0, play_dt(&times));
    }
    if (presents && !rng_one_in(&play->rng, 3))
        play_run_schedule(play, PLAY_PRESENTATION, play_dt(&times));
}

/* As a rollback game does: it plays the same ticks again, at times with another input. */
static uint64_t roll_back(struct play *play) {
    struct checkpoint *point = some_checkpoint(play);
    if (play->in_system || keep(play, point) != 0) return 0;
    const struct rng times = {rng_next(&play->rng)};
    const size_t count = rng_between(&play->rng, 1, 2);
    weft_status status = WEFT_OK;
    for (size_t round = rng_one_in(&play->rng, 4) ? 3 : 2; round > 0; round--) {
        struct visit input = play_visit(play);
        if (!rng_one_in(&play->rng, 4)) input.rng = times;
        visit_send_input(&input);
        play_ticks(play, times, count);
        if (round > 1) status = go_back(play, point);
    }
    return status;
}

void play_invalidate_checkpoints(struct play *play) {
    for (size_t i = 0; play->checkpoints && i < PLAY_CHECKPOINTS; i++)
        play->checkpoints[i].usable = false;
}

void play_destroy_checkpoints(struct play *play) {
    for (size_t i = 0; play->checkpoints && i < PLAY_CHECKPOINTS; i++) {
        play->api->snapshot_destroy(play->checkpoints[i].snapshot);
        memory_file_release(&play->checkpoints[i].file);
        free(play->checkpoints[i].handles.items);
    }
    free(play->checkpoints);
    play->checkpoints = NULL;
}

static void set_up(struct play *play) {
    play->checkpoints = heap_zeroed(PLAY_CHECKPOINTS * sizeof *play->checkpoints);
    if (rng_one_in(&play->rng, 2))
        play_note(play, "refusal to keep the world at start-up", 0, keep_world(play));
}

static const struct operation operations[] = {
    OPERATION(20, keep_world),
    OPERATION(20, restore_world),
    OPERATION(6, roll_back),
};

const struct family family_snapshots = {OPERATIONS(operations), .feature = FEATURE_SNAPSHOTS,
                                        .set_up = set_up};
