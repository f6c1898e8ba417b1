/* The configuration of a random program: the sizes, features and types that its seed selects. */
#ifndef STRESS_MODEL_CONFIG_H
#define STRESS_MODEL_CONFIG_H

#include "stress/model/catalog.h"

enum {
    PROGRAM_SYSTEMS = 80,
    PROGRAM_SCHEDULES = 2,
    PROGRAM_PRESENTATION = 1,
    PROGRAM_TEMPLATES = 5
};

/** The seeds in this range give long programs, whose population rises and falls by far. */
enum { FIRST_LONG_SEED = 1000000, END_OF_LONG_SEEDS = 2000000 };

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
    FEATURE_LIFECYCLE, /**< Init, dispose, injection, and systems that run once. */
    FEATURE_STEPS,
    FEATURE_LAYERS,
    FEATURE_RESOURCES,
    FEATURE_EVENTS,
    FEATURE_REDUCTIONS, /**< Reductions, parts of a resource, and `require_parallel`. */
    FEATURE_RANGES,     /**< weft_parallel_for and scratch memory. */
    FEATURE_HIERARCHY,
    FEATURE_JSON,         /**< The second of `common_types` then has a JSON form. */
    FEATURE_SNAPSHOTS,    /**< With files. These programs have no rollback probes. */
    FEATURE_TRANSIENTS,   /**< The last of `common_types` is then transient and plain. */
    FEATURE_PRESENTATION, /**< The schedule PROGRAM_PRESENTATION is then a presentation. */
    FEATURE_COUNT
};

/**
 * Each program leaves some features out and uses the others heavily. If every program used them
 * all, sync points and other conflicts would hide most missing dependencies.
 */
struct config {
    size_t population, frames, systems, schedules, operations;
    bool uses[FEATURE_COUNT];
    /** Long, unshaken and seldom changed, so that measured costs affect scheduling. */
    bool steady;
    bool command_heavy; /**< Its systems queue commands for every row. */
    enum spread {
        SPREAD_USUAL,
        SPREAD_SINGLE,     /**< Most rows are in one archetype, which grows by small steps. */
        SPREAD_FRAGMENTED, /**< Wide rows in so many archetypes that Weft packs them. */
        SPREAD_SEGMENTED   /**< So many wide rows in one archetype that it has several segments. */
    } spread;
    /** What systems and other visits queue. */
    enum command_mix {
        MIX_USUAL,
        MIX_ONLY_SPAWNS,
        MIX_FEW_TARGETS /**< Many lanes name the same few entities. */
    } command_mix;
    /** In a long program `population` moves between these, by `cycles.c`. Otherwise both are 0. */
    size_t low_population, high_population;
    /** The world never learns of a type that owns something, or has a default that is not zero. */
    bool plain;
    size_t allowed_types; /**< The program uses only the types below this type_id. */
    enum type_id common_types[10];
    size_t common_type_count;
    type_set resources, transient;
    /** The sets of types that most entities are spawned with. */
    type_set templates[PROGRAM_TEMPLATES];
    size_t template_count;
    type_set toggled; /**< A spawn toggles any mix of these, to make many archetypes. */
    /** One system in this many has the property. With 0, none has. */
    struct {
        size_t layer, order, constraint, unranked, defers, run, exclusive, serial, main_thread,
            grain, queries, others, resource, shared_context;
    } odds;
};

/** `rng` starts as the program's seed. */
struct config config_choose(struct rng *rng);
/** Replaces the templates and the command mix, so that other archetypes come into use. */
void config_vary(struct config *config, struct rng *rng);
/** The types below this are all that the program may register. */
static inline size_t config_known_types(const struct config *config) {
    return config->plain ? TYPE_OWNER : TYPE_COUNT;
}

enum type_id config_type(const struct config *config, struct rng *rng);
/** Returns a few types, or none. */
type_set config_types(const struct config *config, struct rng *rng);
type_set config_template(const struct config *config, struct rng *rng);

#endif
