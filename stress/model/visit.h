/*
 * What callbacks do with their views. A visit stirs in all that its terms let it read, and writes
 * all that they let it write, so that two calls in the wrong order change the result.
 */
#ifndef STRESS_MODEL_VISIT_H
#define STRESS_MODEL_VISIT_H

#include "play.h"

/** The state of one call of a system, or of one loop over a query. */
struct visit {
    struct play *play;
    const struct access *access;
    const struct access *partner; /**< For calls on pairs. */
    const struct life *life; /**< May be NULL. Its pointers stand for the resources of `access`. */
    struct forms forms;
    size_t command_odds, effort;
    bool timeless;      /**< No rule says which `dt` a sync point between two fixed steps has. */
    bool discarded;     /**< It is a hook's or a watcher's, in a load or a restore. */
    struct rng rng;     /**< Stirred with all that it reads, and the source of all it does. */
    weft_entity recent; /**< The last id that it spawned or found in a link. */
};

/* visit.c */
weft_entity visit_entity(struct visit *visit);
/** Visits all its rows; for a call on pairs, a few of each side. */
void visit_chunk(struct visit *visit, weft_view *view);
/** Reads the resources and the other entities that its terms give. */
void visit_beyond_rows(struct visit *visit, weft_view *view);
/** A callback for queries, whose context is a visit. */
void visit_query_chunk(weft_view *view);

/* loops.c */
/** Goes through a query in one of the many ways. `within` is NULL outside a callback. */
void visit_query(struct visit *visit, weft_view *within, const struct query *query);
/** The pairs of two queries; within one, if `second` is NULL. */
void visit_pairs(struct visit *visit, weft_view *within, const struct query *first,
                 const struct query *second);

/* ranges.c */
/** At times, starts a loop over ranges. */
void visit_ranges(struct visit *visit, weft_view *view);

/* families/events.c */
/** Through the world, if `view` is NULL. */
void visit_send(struct visit *visit, weft_view *view, weft_entity entity);
/** Between runs, if the program has events: sends a few, at times to a spawn that it queues. */
void visit_send_input(struct visit *visit);
/** Reads the turn's events: all of them, or a few. */
void visit_receive(struct visit *visit, const weft_view *view, bool whole);
void visit_mail(struct visit *visit, const weft_view *view, weft_entity entity);

/* families/gathers.c */
void visit_reduce(struct visit *visit, weft_view *view);
void visit_board(struct visit *visit, weft_view *view, bool writes);

/* families/hierarchy.c */
void visit_links(struct visit *visit, const weft_view *view, weft_entity entity);
weft_status visit_queue_link(struct visit *visit, weft_commands *commands, weft_entity entity);

/* families/groups.c */
/** The types that stand in terms for the first group, and for the first tracker. */
#define GROUP_GUARD TYPE_MARK
#define TRACKER_GUARD TYPE_FLAG

void visit_read_group(struct visit *visit, const weft_group *group, weft_entity entity);
/** `entity` must be alive. */
void visit_change_group(struct visit *visit, weft_group *group, weft_entity entity);

/* families/trackers.c */
void visit_poll(struct visit *visit, const struct reactor *reactor);

/* queue.c */
/** Queues one command or a few, mostly about `entity`. */
void visit_queue(struct visit *visit, weft_commands *commands, weft_entity entity);

#endif
