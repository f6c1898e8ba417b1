/** @file
 * Finds the system that makes a program's frames differ between runs, or after a rollback.
 */
#ifndef WEFT_VERIFY_H
#define WEFT_VERIFY_H

#include <weft/schedule.h>
#include <weft/world.h>

WEFT_BEGIN_

/** For weft_verify. The callbacks run on the thread that called it, for one world at a time. */
typedef struct weft_verify_desc {
    /**
     * Required. Fills a fresh world, resets all state outside it, and returns a schedule on
     * `pool`, or NULL on failure. `pool` is NULL in a serial run. All three are the search's to
     * destroy, and last until just before `teardown`.
     */
    weft_schedule *(*setup)(weft_world *world, weft_pool *pool, void *context)WEFT_ZERO_;
    /**
     * Runs the frame `frame`, counted from 0: for a program with inputs, `args` or several
     * schedules. By default a frame is one weft_schedule_run with `dt`. After a rollback `frame`
     * goes back, and must get the same inputs again.
     */
    weft_status (*run_frame)(weft_world *world, weft_schedule *schedule, uint64_t frame,
                             void *context) WEFT_ZERO_;
    /** Follows each `setup`, even one that failed, once its world has been destroyed. */
    void (*teardown)(void *context) WEFT_ZERO_;
    void *context WEFT_ZERO_; /**< Handed to the three callbacks. It must last for the search. */

    uint64_t frames WEFT_ZERO_; /**< In each run; 0: 100. */
    float dt WEFT_ZERO_;        /**< 0: a sixtieth of a second. Refused with `run_frame`. */
    /** Of the shaken runs. 0: 2, 3 and 8 in turn. 1: there are only the serial runs. */
    unsigned threads WEFT_ZERO_;
    unsigned attempts WEFT_ZERO_; /**< How many shaken runs to make; 0: 6. */
    uint64_t seed WEFT_ZERO_;     /**< Of the first of those; the others count up. 0: 1. */
    /** For each world. The search itself uses its allocator and handler, and chooses `checked`. */
    weft_world_desc world WEFT_ZERO_;
    /**
     * Adds a run that plays each frame twice: it restores snapshots that are 1, 2 and so on up to
     * this many frames old. 0: none.
     */
    unsigned rollback_depth WEFT_ZERO_;
    /**
     * Adds a run that is saved each time this many frames have passed, and goes on in a world that
     * is set up afresh and loads the save. 0: none.
     */
    unsigned reload_period WEFT_ZERO_;
} weft_verify_desc;

/** Which runs differed. */
typedef enum weft_divergence_kind {
    WEFT_DIVERGENCE_NONE,    /**< None did. */
    WEFT_DIVERGENCE_SETUP,   /**< Two set-ups differ. */
    WEFT_DIVERGENCE_SERIAL,  /**< Two runs on one thread differ. */
    WEFT_DIVERGENCE_THREADS, /**< A shaken run differs from the serial ones. */
    /** A system changed the `hash` of a resource that it only reads. */
    WEFT_DIVERGENCE_READ_ONLY,
    WEFT_DIVERGENCE_ROLLBACK, /**< A run with rollbacks differs from those without. */
    WEFT_DIVERGENCE_RELOAD    /**< A run with saves and loads does. */
} weft_divergence_kind;

/** The first difference. It points to nothing, and so outlasts the worlds. */
typedef struct weft_divergence {
    weft_divergence_kind kind;      /**< Which runs differed. */
    uint64_t frame;                 /**< From 0. It is 0 for a set-up too. */
    char system[WEFT_MAX_NAME + 1]; /**< "" if no system's declared writes differ. */
    char type[WEFT_MAX_NAME + 1];   /**< "" if none can be named, as for a despawn. */
    /** The first of the type's own `fields` that still differs when the frame ends, or "". */
    char field[WEFT_MAX_NAME + 1];
    weft_entity entity; /**< WEFT_NO_ENTITY if none can be named, as for a resource. */
    unsigned threads;   /**< For the descriptor's `threads`, to replay it. 1 in a serial run. */
    uint64_t seed;      /**< For its `seed`: the pool's `shake`. 0 in a serial run. */
    char message[2048]; /**< All that, and the likely cause. */
} weft_divergence;

/**
 * Runs the program twice on one thread, the second time in a checked world, and then on shaken
 * pools; last come the runs with rollbacks and loads, on one thread. It makes and destroys the
 * worlds and pools itself. It compares what each call of each system wrote or queued, and the world
 * and its waiting events after each frame. Values count as in weft_world_hash, and a type that it
 * refuses ends the search; a type's `hash`, or the `save` that stands in for it, is called on any
 * thread, on several at once, and must not use the world.
 *
 * The first difference gives WEFT_ERR_DIVERGED, and is reported like any error. A set-up, frame,
 * snapshot or load that fails ends the search with its status. WEFT_OK is evidence, and not proof.
 * `found` is the caller's, and may be NULL; it is zeroed unless there is a difference.
 * Where: any thread.
 */
WEFT_API_ weft_status weft_verify(const weft_verify_desc *desc, weft_divergence *found);

WEFT_END_

#endif
