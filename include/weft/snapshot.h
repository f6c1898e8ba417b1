/** @file
 * Snapshots, for rollback and for finding where two worlds part.
 *
 * A snapshot belongs with the world that it was last made or updated from, and shares that world's
 * rule of one thread at a time. It may outlive the world, but not the world's allocator, nor the
 * callbacks of the types in it.
 *
 * Making, updating or restoring one while any buffer of the world holds commands is WEFT_ERR_BUSY.
 * A type's `copy` and `destroy` run on the calling thread, and the commands that they queue are
 * dropped. Making or updating one first polls the watchers. A restore calls them, and the hooks
 * that have `on_restore`, and discards their effects on the game.
 */
#ifndef WEFT_SNAPSHOT_H
#define WEFT_SNAPSHOT_H

#include <weft/world.h>

WEFT_BEGIN_

/** A copy of all that can affect a world's later frames. */
typedef struct weft_snapshot weft_snapshot;

/** What weft_snapshot_diff can find, in the order in which it looks. */
typedef enum weft_difference_kind {
    WEFT_DIFFERENCE_NONE,      /**< They are equal. */
    WEFT_DIFFERENCE_ENTITY,    /**< `entity` lives in one alone. */
    WEFT_DIFFERENCE_COMPONENT, /**< It has `type` in one alone, or with another value. */
    WEFT_DIFFERENCE_RESOURCE,  /**< `type` is set in one alone, or to another value. */
    WEFT_DIFFERENCE_EVENTS,    /**< Other events of `type` wait. */
    WEFT_DIFFERENCE_HIERARCHY, /**< `entity` has another parent, or next sibling. */
    WEFT_DIFFERENCE_ORDER,     /**< `entity` is in another row. */
    WEFT_DIFFERENCE_NEXT_ID,   /**< The next spawn would get another id. */
    WEFT_DIFFERENCE_GROUP,     /**< The group `name` lacks `entity` in one, or has it elsewhere. */
    WEFT_DIFFERENCE_CLOCK,     /**< The clock of the schedule `name` differs in `field`. */
    WEFT_DIFFERENCE_SYSTEM,    /**< The system `name` does: as in "enabled", or its own clock. */
    /** The filter of the system `name`, or of a query, has `entity`'s `type` as changed in one. */
    WEFT_DIFFERENCE_CHANGES
} weft_difference_kind;

/** The first difference. It points to nothing, and so outlasts the snapshots. */
typedef struct weft_difference {
    weft_difference_kind kind WEFT_ZERO_;    /**< Which of the other members count. */
    weft_entity entity WEFT_ZERO_;           /**< Or WEFT_NO_ENTITY. */
    char type[WEFT_MAX_NAME + 1] WEFT_ZERO_; /**< Or "". */
    /** A path such as "hull.plates[2].armour", cut to fit; "" if no field is to blame. */
    char field[WEFT_MAX_NAME + 1] WEFT_ZERO_;
    char message[1024] WEFT_ZERO_; /**< All of it in a sentence, with both values of a number. */
    char name[WEFT_MAX_NAME + 1] WEFT_ZERO_; /**< Of a group, a schedule or a system; or "". */
} weft_difference;

/**
 * Makes a snapshot, which the caller owns, or returns NULL on failure. A value whose type has
 * `destroy` and no `copy` is WEFT_ERR_INVALID, unless the type is `transient`.
 * Where: between runs.
 */
WEFT_API_ weft_snapshot *weft_snapshot_create(weft_world *world);

/**
 * Takes the world's state again, in the same memory, and copies only the rows that may differ. On
 * failure the snapshot is as it was. From another world it starts afresh.
 * Where: between runs.
 */
WEFT_API_ weft_status weft_snapshot_update(weft_snapshot *snapshot, weft_world *world);

/**
 * Makes the world go on as it would have from the snapshot, which keeps its values, may be of
 * another world, and may be restored any number of times. On failure the world is as it was. Either
 * way, pointers to components and resources do not survive it.
 * Where: between runs.
 */
WEFT_API_ weft_status weft_snapshot_restore(weft_world *world, const weft_snapshot *snapshot);

/**
 * Destroys the snapshot and its copies. NULL does nothing.
 * Where: idle, loop, or a type's callback outside a system; any thread once its world has ended.
 */
WEFT_API_ void weft_snapshot_destroy(weft_snapshot *snapshot);

/**
 * Finds the first difference, by the rules of weft_world_hash: of entities, that with the lowest
 * id; of its types, the first by name; of their fields, the first declared. Finding one is no
 * error: it is in `out`. Values that a hash would refuse are WEFT_ERR_INVALID.
 * Where: idle or loop; any thread once their worlds have ended.
 */
WEFT_API_ weft_status weft_snapshot_diff(const weft_snapshot *a, const weft_snapshot *b,
                                         weft_difference *out);

WEFT_END_

#endif
