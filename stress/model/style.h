/* What kind of program a seed stands for. */
#ifndef STRESS_MODEL_STYLE_H
#define STRESS_MODEL_STYLE_H

#include "catalog.h"

enum { PLAY_SYSTEMS = 80, PLAY_SCHEDULES = 2, PLAY_PRESENTATION = 1, PLAY_TEMPLATES = 5 };

/** The parts of the API that a program may use or leave out. */
enum feature {
    FEATURE_CORE, /**< Every program uses this. */
    FEATURE_NESTING,
    FEATURE_BULK,
    FEATURE_BUFFERS,
    FEATURE_BUILDERS,
    FEATURE_LOOPS,
    FEATURE_PAIRS,
    FEATURE_HOOKS,
    FEATURE_FILTERS,
    FEATURE_CLEARS,
    FEATURE_PROVIDER,
    FEATURE_GROUPS,
    FEATURE_TRACKERS,
    FEATURE_LIVES, /**< Init, dispose, injection, and systems that run once. */
    FEATURE_STEPS,
    FEATURE_LAYERS,
    FEATURE_RESOURCES,
    FEATURE_EVENTS,
    FEATURE_GATHERS, /**< Reductions, parts of a resource, and `require_parallel`. */
    FEATURE_RANGES,  /**< With scratch. */
    FEATURE_HIERARCHY,
    FEATURE_JSON,         /**< The second type of the palette then has a form in it. */
    FEATURE_SNAPSHOTS,    /**< And files. These take the place of detours. */
    FEATURE_TRANSIENTS,   /**< The last type of the palette is then one, and plain. */
    FEATURE_PRESENTATION, /**< That is the schedule PLAY_PRESENTATION. */
    FEATURE_COUNT
};

/**
 * What a seed settles once. Each program leaves some features out and is full of others: if all had
 * everything, sync points and other conflicts would hide most missing dependencies.
 */
struct style {
    size_t population, frames, systems, schedules, operations;
    bool uses[FEATURE_COUNT];
    bool steady; /**< Long, unshaken and seldom changed, so that measured times come into play. */
    bool stormy; /**< Its systems queue commands for every row. */
    enum spread {
        SPREAD_USUAL,
        SPREAD_THIN, /**< Wide rows in so many archetypes that Weft packs them. */
        SPREAD_DEEP  /**< So many wide rows in one archetype that it has several segments. */
    } spread;
    size_t allowed_types; /**< Those below this type_id. */
    enum type_id palette[10];
    size_t palette_size;
    type_set resources, transient;
    type_set templates[PLAY_TEMPLATES]; /**< What most entities are spawned with. */
    size_t template_count;
    /** One system in so many has the feature; with 0, none has. */
    struct {
        size_t layer, order, constraint, wild, defers, run, exclusive, serial, main_thread, grain,
            queries, others, resource, shared_context;
    } odds;
};

struct style style_choose(struct rng *rng);
enum type_id style_type(const struct style *style, struct rng *rng);
/** A few types, or none. */
type_set style_types(const struct style *style, struct rng *rng);
type_set style_template(const struct style *style, struct rng *rng);

#endif
