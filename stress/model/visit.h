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
    size_t command_odds, effort;
    struct dice dice;   /**< Stirred with all that it reads, and the source of all it does. */
    weft_entity recent; /**< The last id that it spawned or found in a link. */
};

/* visit.c */
weft_entity visit_entity(struct visit *visit);
/** Visits all its rows; for a call on pairs, a few of each side. */
void visit_chunk(struct visit *visit, weft_view *view);
/** A callback for queries, whose context is a visit. */
void visit_query_chunk(weft_view *view);

/* loops.c */
/** Goes through a query in one of the many ways. `within` is NULL outside a callback. */
void visit_query(struct visit *visit, weft_view *within, const struct query *query);
/** The pairs of two queries; within one, if `second` is NULL. */
void visit_pairs(struct visit *visit, weft_view *within, const struct query *first,
                 const struct query *second);

/* queue.c */
/** Queues one command or a few, mostly about `entity`. */
void visit_queue(struct visit *visit, weft_commands *commands, weft_entity entity);

#endif
