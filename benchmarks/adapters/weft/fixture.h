/* The world and schedule that Weft's workloads share. */
#ifndef BENCH_ADAPTERS_WEFT_FIXTURE_H
#define BENCH_ADAPTERS_WEFT_FIXTURE_H

#include "adapters/adapter.h"
#include "workloads/kernels.h"
#include "workloads/workloads.h"

#include <weft/weft.h>

WEFT_COMPONENT(Position, .fields = WEFT_FIELDS(WEFT_MEMBERS(Position, x, y, z)));
WEFT_COMPONENT(Velocity, .fields = WEFT_FIELDS(WEFT_MEMBERS(Velocity, x, y, z)));
WEFT_COMPONENT(Accel, .fields = WEFT_FIELDS(WEFT_MEMBERS(Accel, x, y, z)));
WEFT_COMPONENT(Rotation, .fields = WEFT_FIELDS(WEFT_MEMBERS(Rotation, x, y, z)));
WEFT_COMPONENT(Health, .fields = WEFT_FIELDS(WEFT_MEMBERS(Health, current, most)));
WEFT_COMPONENT(Damage, .fields = WEFT_FIELDS(WEFT_MEMBERS(Damage, rate)));
WEFT_COMPONENT(Transform, .fields = WEFT_FIELDS(WEFT_MEMBERS(Transform, m)));
WEFT_COMPONENT(Bounds, .fields = WEFT_FIELDS(WEFT_MEMBERS(Bounds, low, high)));
WEFT_COMPONENT(Matrix, .fields = WEFT_FIELDS(WEFT_MEMBERS(Matrix, m)));
WEFT_COMPONENT(Work, .fields = WEFT_FIELDS(WEFT_MEMBERS(Work, state, rounds)));
WEFT_COMPONENT(Seed, .fields = WEFT_FIELDS(WEFT_FIELD(Seed, bits, WEFT_KIND_U64)));
WEFT_COMPONENT(Burning, .fields = WEFT_FIELDS(WEFT_MEMBERS(Burning, since)));
WEFT_COMPONENT(Life, .fields = WEFT_FIELDS(WEFT_MEMBERS(Life, left, lineage)));
WEFT_COMPONENT(Data, .fields = WEFT_FIELDS(WEFT_MEMBERS(Data, bits)));

extern const bench_impl fixture_iteration_impls[], fixture_change_impls[], fixture_spawn_impls[],
    fixture_lookup_impls[];

/** Any error in this world ends the process, so the workloads check no status. */
extern weft_world *fixture_world;

/** Replaces the world with an empty one. */
void fixture_renew(void);

/** Makes the world, and a schedule on `threads`. */
void fixture_open(unsigned threads);

void fixture_add_system(const weft_system_desc *desc);

/** Runs a frame. Its `args` point to its number, a uint32_t. */
void fixture_run(void);

/** Digests the values of `type`, in the entities that also have `with` unless that is NULL. */
uint64_t fixture_digest(const weft_type *type, const weft_type *with);

/** Digests the values of every component above. */
uint64_t fixture_checksum(void);

/** Spawns an entity with `position_of(position)` and `velocity_of(velocity)`. */
static inline weft_entity fixture_spawn_moving(size_t position, size_t velocity) {
    const Position at = position_of(position);
    const Velocity speed = velocity_of(velocity);
    return WEFT_SPAWN(fixture_world, WEFT_VALUE_FROM(Position, &at),
                      WEFT_VALUE_FROM(Velocity, &speed));
}

void fixture_insert_models(const bench_models *models);

#endif
