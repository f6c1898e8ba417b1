/* The world and pipeline that flecs' workloads share. */
#ifndef BENCH_ADAPTERS_FLECS_PEER_H
#define BENCH_ADAPTERS_FLECS_PEER_H

#include "adapters/adapter.h"
#include "workloads/kernels.h"
#include "workloads/workloads.h"

#include <flecs.h>

// clang-format off
#define PEER_COMPONENTS(X)                                                        \
    X(Position) X(Velocity) X(Accel) X(Rotation) X(Health) X(Damage) X(Transform) \
    X(Bounds) X(Matrix) X(Work) X(Seed) X(Burning) X(Life) X(Data)
// clang-format on

#define PEER_EXTERN(T) extern ECS_COMPONENT_DECLARE(T);
PEER_COMPONENTS(PEER_EXTERN)

#define READS(T) \
    { .id = ecs_id(T), .inout = EcsIn }
#define WRITES(T) \
    { .id = ecs_id(T), .inout = EcsInOut }

/** Adds a system that the pipeline shares out among its threads. */
#define PARALLEL_SYSTEM(function, ...)   \
    peer_add_system((ecs_system_desc_t){ \
        .callback = (function), .query.terms = {__VA_ARGS__}, .multi_threaded = true})

/** The table of exactly these components. */
#define TABLE_OF(...) peer_table((ecs_id_t[]){__VA_ARGS__}, COUNT_OF(((ecs_id_t[]){__VA_ARGS__})))

extern const bench_impl peer_iteration_impls[], peer_change_impls[], peer_spawn_impls[],
    peer_lookup_impls[];

extern ecs_world_t *peer_world;

/** The number of the frame that is running. */
extern uint32_t peer_frame;

/** Replaces the world with an empty one that has no addons. */
void peer_renew(void);

/** Makes the world, with the pipeline addon alone, on `threads`. */
void peer_open(unsigned threads);

void peer_add_system(ecs_system_desc_t desc);
void peer_run(void);

/** Runs the systems' cached queries in order on this thread, with no pipeline and no deferring. */
void peer_run_queries(void);

/** Makes the batch's entities in one call. Their ids are valid until the next entity is made. */
const ecs_entity_t *peer_insert_batch(const bench_batch *batch, bool with_life);

/**
 * Sorts `ids`, and finds or creates their table. Creating entities directly in it avoids a move per
 * component, and the empty intermediate tables that queries would have to skip.
 */
ecs_table_t *peer_table(ecs_id_t *ids, size_t count);

/** Digests the values of `id`, in the entities that also have `with` unless that is 0. */
uint64_t peer_digest(ecs_id_t id, ecs_id_t with);

/** Digests the values of every component above. */
uint64_t peer_checksum(void);

/** Makes the values of `simple_insert` and `simple_iter`, for peer_insert_models. */
void peer_prepare_models(size_t count);
void peer_insert_models(void);

/** Makes an entity in a table that has Position and Velocity, and writes those in place. */
static inline ecs_entity_t peer_new_moving(ecs_table_t *table, size_t position, size_t velocity) {
    const ecs_entity_t entity = ecs_new_w_table(peer_world, table);
    *ecs_get_mut(peer_world, entity, Position) = position_of(position);
    *ecs_get_mut(peer_world, entity, Velocity) = velocity_of(velocity);
    return entity;
}

static inline size_t rows_of(const ecs_iter_t *it) {
    return (size_t)it->count;
}

#endif
