/*
 * What a program does between frames, and in exclusive systems. An operation returns what it saw,
 * which is compared under its name. A family is the operations on one part of the API.
 */
#ifndef STRESS_MODEL_FAMILIES_FAMILY_H
#define STRESS_MODEL_FAMILIES_FAMILY_H

#include "../play.h"
#include "../visit.h"

struct operation {
    size_t weight;
    uint64_t (*run)(struct play *play);
    const char *label;
};

#define OPERATION(weight, function) \
    { weight, function, #function " at step" }
#define OPERATIONS(array) .operations = array, .count = COUNT_OF(array)

struct family {
    const struct operation *operations;
    size_t count;
    enum feature feature; /**< Only programs that use this have the family. */
    /* Both may be NULL. */
    void (*set_up)(struct play *play);
    void (*inspect)(struct play *play); /**< After each frame. */
};

/* In the order in which they are set up. */
/* clang-format off */
#define FAMILIES(X) \
    X(whims) X(events) X(gathers) X(hierarchy) \
    X(resources) X(loans) X(entities) X(queries) X(questions) X(bulk) X(buffers) X(builders) \
    X(batches) X(pairs) X(filters) X(clears) X(groups) X(trackers) X(hooks) X(systems) X(json) \
    X(snapshots)
/* clang-format on */

#define FAMILY_DECLARE(name) extern const struct family family_##name;
FAMILIES(FAMILY_DECLARE)

static inline weft_entity play_entity(struct play *play) {
    return play_handle(play, &play->rng);
}

static inline enum type_id play_type(struct play *play) {
    return style_type(&play->style, &play->rng);
}

static inline void play_pack(struct play *play, struct parcel *parcel, type_set types) {
    const weft_entity link = play_entity(play);
    parcel_fill(parcel, &play->catalog, types, &play->rng, link);
}

/** For callbacks whose view has the world, and which need no term to send. */
static inline struct forms play_world_forms(const struct play *play) {
    return (struct forms){.sent = play_event_types(play), .send_odds = 16};
}

/** For a hook or a watcher. */
static inline void visit_cause(struct visit *visit) {
    const weft_cause cause = visit->play->api->hook_cause(visit->play->world);
    rng_mix(&visit->rng, cause);
    visit->discarded = cause == WEFT_CAUSE_LOAD || cause == WEFT_CAUSE_RESTORE;
}

static inline struct visit play_visit(struct play *play) {
    return (struct visit){.play = play, .rng = {rng_next(&play->rng)}};
}

#endif
