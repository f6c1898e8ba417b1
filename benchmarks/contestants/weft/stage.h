/* The world and schedule that Weft's plays share. */
#ifndef BENCH_WEFT_STAGE_H
#define BENCH_WEFT_STAGE_H

#include "contestants/contestant.h"
#include "workloads/kernels.h"
#include "workloads/support.h"

#include <weft/weft.h>

WEFT_COMPONENT(Position);
WEFT_COMPONENT(Velocity);
WEFT_COMPONENT(Accel);
WEFT_COMPONENT(Rotation);
WEFT_COMPONENT(Health);
WEFT_COMPONENT(Damage);
WEFT_COMPONENT(Transform);
WEFT_COMPONENT(Bounds);
WEFT_COMPONENT(Matrix);
WEFT_COMPONENT(Work);
WEFT_COMPONENT(Seed);
WEFT_COMPONENT(Burning);
WEFT_COMPONENT(Life);
WEFT_COMPONENT(Data);

extern const bench_play stage_iteration_plays[], stage_change_plays[];

/** Any error in this world ends the process, so the plays check no status. */
extern weft_world *stage_world;

/** Replaces the world with an empty one. */
void stage_renew(void);

/** Makes the world, and a schedule on `threads`. */
void stage_open(unsigned threads);

void stage_add_system(const weft_system_desc *desc);

/** Runs a frame. Its `args` point to its number, a uint32_t. */
void stage_run(void);

/** Over the values of `type`, in the entities that have `with` too unless that is NULL. */
uint64_t stage_digest(const weft_type *type, const weft_type *with);

/** Over the values of every component above. */
uint64_t stage_checksum(void);

void stage_insert_models(const bench_models *models);

#endif
