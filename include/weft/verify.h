/** @file
 * A determinism checker: finds the system that makes frames differ between runs, or after a
 * rollback.
 */
#ifndef WEFT_VERIFY_H
#define WEFT_VERIFY_H

#include <weft/schedule.h>
#include <weft/world.h>

WEFT_BEGIN_

/** Options for weft_verify. The callbacks run on the calling thread, for one world at a time. */
typedef struct weft_verify_desc {
    /**
     * Required. Populates a new world, resets all state outside the world, and returns a schedule
     * on `pool`, or NULL on failure. `pool` is NULL in a serial run. weft_verify destroys the
     * world, the pool and the schedule just before `teardown`.
     */
    weft_schedule *(*setup)(weft_world *world, weft_pool *pool, void *context)WEFT_ZERO_;
    /**
     * Runs frame number `frame`, counted from 0. Set it for a program with inputs, `args` or
     * several schedules. Default: one weft_schedule_run with `dt`. After a rollback, earlier frame
     * numbers repeat, and must get the same inputs as before.
     */
    weft_status (*run_frame)(weft_world *world, weft_schedule *schedule, uint64_t frame,
                             void *context) WEFT_ZERO_;
    /** Called after each `setup`, even a failed one, once that world has been destroyed. */
    void (*teardown)(void *context) WEFT_ZERO_;
    /** Passed to the callbacks. It must last until weft_verify returns. */
    void *context WEFT_ZERO_;

    uint64_t frames WEFT_ZERO_; /**< Frames in each run; 0: 100. */
    float dt WEFT_ZERO_;        /**< The frame time; 0: 1/60 s. Must be 0 with `run_frame`. */
    /**
     * The thread count of the parallel runs, whose timing is randomized by the pool's `shake`. 0:
     * 2, 3 and 8 in turn. 1: serial runs only.
     */
    unsigned threads WEFT_ZERO_;
    unsigned attempts WEFT_ZERO_; /**< The number of parallel runs; 0: 6. */
    /** The `shake` seed of the first parallel run; later ones count up. 0: 1. */
    uint64_t seed WEFT_ZERO_;
    /**
     * The descriptor for each world. weft_verify also uses its allocator and error handler, and
     * overrides `checked`.
     */
    weft_world_desc world WEFT_ZERO_;
    /**
     * Adds a run that plays each frame twice, by restoring snapshots that are 1, 2 and so on up to
     * this many frames old. 0: no such run.
     */
    unsigned rollback_depth WEFT_ZERO_;
    /**
     * Adds a run that, at intervals of this many frames, saves the world, sets up a new one, loads
     * the save and continues there. 0: no such run.
     */
    unsigned reload_period WEFT_ZERO_;
} weft_verify_desc;

/** Which runs differed. */
typedef enum weft_divergence_kind {
    WEFT_DIVERGENCE_NONE,    /**< All runs were equal. */
    WEFT_DIVERGENCE_SETUP,   /**< Two calls of `setup` gave different worlds. */
    WEFT_DIVERGENCE_SERIAL,  /**< Two runs on one thread differ. */
    WEFT_DIVERGENCE_THREADS, /**< A parallel run differs from the serial ones. */
    /** A system changed a resource that it declares as read-only, as shown by the type's `hash`. */
    WEFT_DIVERGENCE_READ_ONLY,
    WEFT_DIVERGENCE_ROLLBACK, /**< A run with rollbacks differs from those without. */
    WEFT_DIVERGENCE_RELOAD    /**< A run with saves and loads differs from those without. */
} weft_divergence_kind;

/** The first difference that weft_verify found. It holds no pointers, so it outlives the worlds. */
typedef struct weft_divergence {
    weft_divergence_kind kind;      /**< Which runs differed. */
    uint64_t frame;                 /**< The frame, from 0. Also 0 for a difference in `setup`. */
    char system[WEFT_MAX_NAME + 1]; /**< The system, or "" if no system's declared writes differ. */
    char type[WEFT_MAX_NAME + 1];   /**< The type, or "" if there is none, as for a despawn. */
    /**
     * The first of the type's top-level `fields` that still differs at the end of the frame, or "".
     */
    char field[WEFT_MAX_NAME + 1];
    weft_entity entity; /**< The entity, or WEFT_NO_ENTITY if there is none, as for a resource. */
    /** Set the descriptor's `threads` to this to reproduce it. 1 in a serial run. */
    unsigned threads;
    uint64_t seed;      /**< Likewise for `seed`: the pool's `shake`. 0 in a serial run. */
    char message[2048]; /**< All of the above as text, with the likely cause. */
} weft_divergence;

/**
 * Checks that a program is deterministic. Runs it twice on one thread, the second time in a checked
 * world; then on pools with randomized timing; and last with rollbacks and loads, on one thread. It
 * creates and destroys the worlds and pools itself.
 *
 * It compares what each call of each system wrote or queued and, after each frame, the world and
 * its queued events. Values are compared as in weft_world_hash, and a type that cannot be hashed
 * stops the check. A type's `hash`, or the `save` used in its place, may be called on several
 * threads at once, and must not use the world.
 *
 * At the first difference, it reports and returns WEFT_ERR_DIVERGED. If a setup, frame, snapshot or
 * load fails, it stops and returns that status. WEFT_OK is evidence of determinism, not proof.
 * `found` may be NULL; otherwise it receives the difference, or is zeroed if there is none.
 * Where: any thread.
 */
WEFT_API_ weft_status weft_verify(const weft_verify_desc *desc, weft_divergence *found);

WEFT_END_

#endif
