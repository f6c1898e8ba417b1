/*
 * A visit is what a callback does with its view. It mixes everything that its terms let it read
 * into a digest, and writes everything that they let it write. So two conflicting calls in the
 * wrong order change the result.
 */
#ifndef STRESS_MODEL_VISIT_H
#define STRESS_MODEL_VISIT_H

#include "stress/model/program.h"

/** Locates a component value, whole or split, by any of the ways that the API offers. */
struct value_ref {
    enum type_id type;
    weft_view *view; /**< If NULL, the value is read from the world. */
    /** Looked up through `view`, if there is one. WEFT_NO_ENTITY selects `row` of the view. */
    weft_entity entity;
    size_t row;
    bool of_parent;                 /**< Selects the value of the row's parent, read-only. */
    _Alignas(16) uint64_t whole[3]; /**< Where the fields of a split value are gathered. */
};

/** Returns the whole value, or NULL if it is absent. The pointer is valid as long as `ref`. */
const void *ref_read(const struct program *program, struct value_ref *ref);

/** Returns the value for writing. The write takes effect at ref_end_write. */
void *ref_begin_write(const struct program *program, struct value_ref *ref);
void ref_end_write(const struct program *program, const struct value_ref *ref);

/** The state of one call of a system, or of one loop over a query. */
struct visit {
    struct program *program;
    const struct access *access;
    const struct access *partner; /**< For calls on pairs. */
    /** May be NULL. Its injected pointers replace lookups of the resources in `access`. */
    const struct lifecycle *lifecycle;
    struct extra_access extra_access;
    size_t command_odds, busy_work;
    type_set unchanged; /**< The columns that it could write in this chunk, but only reads. */
    /** Set at sync points, where `dt` between two fixed steps is unspecified. */
    bool ignores_dt;
    bool discarded; /**< Set in a hook or a watcher during a load or a restore. */
    /** A digest of all that the visit reads, and the source of all its choices. */
    struct rng rng;
    weft_entity recent; /**< The last id that it spawned or found in a link. */
};

/* visit.c */
weft_entity visit_entity(struct visit *visit);
/** Visits every row of the view or, in a call on pairs, a few rows of each side. */
void visit_chunk(struct visit *visit, weft_view *view);
/** Iterates a query in a randomly chosen way. `within` is NULL outside a callback. */
void visit_query(struct visit *visit, weft_view *within, const struct query *query);
/** Visits the pairs of two queries, or those within `first` if `second` is NULL. */
void visit_pairs(struct visit *visit, weft_view *within, const struct query *first,
                 const struct query *second);
/** Queues one command or a few, mostly about `entity`. */
void visit_queue(struct visit *visit, weft_commands *commands, weft_entity entity);

/* operations/accessors.c */
/** Reads up to `most` entities through the accessor, one by one or as a batch. */
void visit_by_accessor(struct visit *visit, const weft_accessor *accessor, enum type_id type,
                       size_t most);

/* operations/events.c */
/** Sends one event, through the world if `view` is NULL. */
void visit_send(struct visit *visit, weft_view *view, weft_entity entity);
/** Between runs: sends a few events, if the program has any, sometimes to a queued spawn. */
void visit_send_input(struct visit *visit);
/** Reads the system's event arrays: all events if `whole` is set, or else a sample. */
void visit_receive(struct visit *visit, const weft_view *view, bool whole);
void visit_inbox(struct visit *visit, const weft_view *view, weft_entity entity);
/** Reads the inboxes of the rows that have events, from the first row or from any. */
void visit_rows_with_events(struct visit *visit, const weft_view *view);

/* operations/reductions.c */
void visit_reduce(struct visit *visit, weft_view *view);
void visit_board(struct visit *visit, weft_view *view, bool writes);

/* operations/hierarchy.c */
void visit_links(struct visit *visit, const weft_view *view, weft_entity entity);
weft_status visit_queue_link(struct visit *visit, weft_commands *commands, weft_entity entity);

/* operations/groups.c */
/** The guard types, by which terms declare access to the first group and the first tracker. */
#define GROUP_GUARD TYPE_MARK
#define TRACKER_GUARD TYPE_FLAG

void visit_read_group(struct visit *visit, const weft_group *group, weft_entity entity);
/** `entity` must be alive. */
void visit_change_group(struct visit *visit, weft_group *group, weft_entity entity);

/* operations/observers.c */
void visit_poll(struct visit *visit, const struct observer *observer);

#endif
