#include "stress/model/config.h"

#include <string.h>

struct range {
    size_t low, high;
};

static const struct size_class {
    size_t weight;
    struct range population, frames, systems;
    size_t allowed_types;
    bool steady, command_heavy;
    enum spread spread;
} size_classes[] = {
    {20, {0, 12}, {3, 10}, {0, 12}, TYPE_COUNT, false, false, SPREAD_USUAL},
    {34, {20, 400}, {3, 8}, {2, 16}, TYPE_HUGE, false, false, SPREAD_USUAL},
    {6, {10, 150}, {2, 4}, {40, PROGRAM_SYSTEMS}, TYPE_HUGE, false, false, SPREAD_USUAL},
    {24, {500, 2500}, {2, 5}, {2, 12}, TYPE_HUGE, false, false, SPREAD_USUAL},
    {8, {4000, 9000}, {2, 3}, {2, 8}, TYPE_WIDE, false, false, SPREAD_USUAL},
    {5, {200, 1500}, {40, 60}, {3, 10}, TYPE_WIDE, true, false, SPREAD_USUAL},
    {3, {12000, 24000}, {1, 2}, {2, 4}, TYPE_WIDE, false, true, SPREAD_USUAL},
    {7, {600, 1200}, {3, 6}, {2, 8}, TYPE_HUGE, false, false, SPREAD_FRAGMENTED},
    {5, {2300, 3300}, {2, 4}, {2, 6}, TYPE_HUGE, false, false, SPREAD_SEGMENTED},
};

/* The long seeds take these classes in turn. */
static const struct long_class {
    struct size_class size; /**< Its population is the lowest. */
    struct range high_population;
    struct range toggled_types;
} long_classes[] = {
    /* So many entities that Weft resizes its table of them in steps. */
    {{1, {40, 600}, {5, 5}, {2, 4}, TYPE_WIDE, false, false, SPREAD_USUAL}, {46000, 48000}, {0, 0}},
    /* Archetypes that come and go. */
    {{1, {10, 100}, {16, 24}, {3, 10}, TYPE_WIDE, true, false, SPREAD_USUAL}, {400, 2000}, {4, 7}},
    /* Archetypes that gain and lose segments. */
    {{1, {20, 300}, {8, 10}, {2, 5}, TYPE_HUGE, false, false, SPREAD_SEGMENTED},
     {3000, 6000},
     {0, 1}},
    /* Archetypes that together outgrow a core's cache. */
    {{1, {10, 60}, {8, 12}, {3, 6}, TYPE_HUGE, true, false, SPREAD_FRAGMENTED},
     {1500, 3000},
     {7, 7}},
    /* Flushes of many ranges, with archetypes of many blocks. */
    {{1, {50, 500}, {8, 10}, {2, 5}, TYPE_WIDE, false, true, SPREAD_USUAL}, {5000, 9000}, {0, 1}},
    /* An archetype whose blocks double in size under a plan that divides it. */
    {{1, {20, 100}, {6, 8}, {3, 6}, TYPE_WIDE, true, false, SPREAD_SINGLE}, {5500, 7000}, {0, 0}},
};

static size_t within(struct rng *rng, struct range range) {
    return rng_between(rng, range.low, range.high);
}

/** Returns the `usual` odds, much shorter ones, or 0 for never. */
static size_t vary(struct rng *rng, size_t usual) {
    const size_t choices[] = {0, 0, usual, usual, (usual + 2) / 3};
    return RNG_PICK(rng, choices);
}

/*
 * Only programs with snapshots get transient values or a presentation, since a rollback probe could
 * not undo its effects on them.
 */
static void choose_snapshot_features(struct config *config, struct rng *rng) {
    static const enum feature affected[] = {FEATURE_HOOKS, FEATURE_FILTERS, FEATURE_EVENTS,
                                            FEATURE_TRACKERS};
    bool *uses = config->uses;
    uses[FEATURE_SNAPSHOTS] |= rng_one_in(rng, 6);
    uses[FEATURE_SNAPSHOTS] &= config->population * config->frames <= 10000;
    uses[FEATURE_TRANSIENTS] = uses[FEATURE_SNAPSHOTS] && !rng_one_in(rng, 6);
    uses[FEATURE_PRESENTATION] = uses[FEATURE_TRANSIENTS] && !rng_one_in(rng, 3);
    for (size_t i = 0; uses[FEATURE_SNAPSHOTS] && i < COUNT_OF(affected); i++)
        uses[affected[i]] |= rng_one_in(rng, 3);
    if (!uses[FEATURE_PRESENTATION]) return;
    uses[FEATURE_EVENTS] |= rng_one_in(rng, 2);
    config->schedules = PROGRAM_SCHEDULES;
}

/* Weft's shortest paths are for plain types, and for changes that nothing else must hear of. */
static void simplify_features(struct config *config, struct rng *rng) {
    bool *uses = config->uses;
    if (config->plain) {
        uses[FEATURE_JSON] = uses[FEATURE_RESOURCES] = false;
        uses[FEATURE_REDUCTIONS] = uses[FEATURE_EVENTS] = false;
    }
    if (config->plain ? rng_one_in(rng, 3) : config->high_population == 0 || !rng_one_in(rng, 3))
        return;
    uses[FEATURE_HIERARCHY] = uses[FEATURE_GROUPS] = false;
    uses[FEATURE_PROVIDER] = uses[FEATURE_TRACKERS] = false;
    uses[FEATURE_HOOKS] &= config->plain;
}

static void choose_features(struct config *config, struct rng *rng) {
    for (size_t i = 0; i < FEATURE_COUNT; i++)
        config->uses[i] = i == FEATURE_CORE || rng_below(rng, 5) < 2;
    if (config->high_population != 0) {
        config->uses[FEATURE_FILTERS] |= rng_one_in(rng, 2);
        config->uses[FEATURE_CLEARS] &= rng_one_in(rng, 2);
    }
    choose_snapshot_features(config, rng);
    if (!backend_weft.json_set) config->uses[FEATURE_JSON] = false;
    /* The calls on pairs grow with the square of the population. */
    if (config->population > (config->steady ? 400 : 2500) || config->high_population != 0)
        config->uses[FEATURE_PAIRS] = false;
    simplify_features(config, rng);
}

static void choose_odds(struct config *config, struct rng *rng) {
    config->odds.layer = vary(rng, 4);
    config->odds.order = vary(rng, 3);
    config->odds.constraint = vary(rng, 3);
    config->odds.unranked = config->steady ? 0 : vary(rng, 12);
    config->odds.defers = rng_one_in(rng, 6) ? 0 : rng_between(rng, 1, 4);
    config->odds.run = vary(rng, 6);
    config->odds.exclusive = vary(rng, 10);
    config->odds.serial = vary(rng, 5);
    config->odds.main_thread = vary(rng, 8);
    config->odds.grain = vary(rng, 3);
    config->odds.queries = vary(rng, 6);
    config->odds.others = vary(rng, 6);
    config->odds.resource = vary(rng, 6);
    config->odds.shared_context = vary(rng, 3);
    if (config->uses[FEATURE_RESOURCES]) config->odds.resource = 3;
    if (config->command_heavy) config->odds.defers = 1;
    /* Commands would scatter the rows, and new archetypes make Weft plan afresh. */
    if (config->spread == SPREAD_SINGLE) config->odds.defers = config->odds.exclusive = 0;
}

static enum type_id any_type(const struct config *config, struct rng *rng) {
    return (enum type_id)rng_below(rng, config->allowed_types);
}

static void choose_transient_types(struct config *config, struct rng *rng) {
    static const enum type_id plain[] = {TYPE_BYTE, TYPE_ODD, TYPE_TRIPLE};
    const enum type_id type = RNG_PICK(rng, plain);
    if (config->common_type_count < COUNT_OF(config->common_types)) config->common_type_count++;
    config->common_types[config->common_type_count - 1] = type;
    config->transient = 1U << type;
    for (size_t other = 0; other < TYPE_COUNT; other++)
        if (rng_one_in(rng, 3)) config->transient |= 1U << other;
}

static bool has_wide_rows(const struct config *config) {
    return config->spread == SPREAD_FRAGMENTED || config->spread == SPREAD_SEGMENTED;
}

static void choose_templates(struct config *config, struct rng *rng) {
    config->template_count =
        config->spread == SPREAD_USUAL ? rng_between(rng, 1, PROGRAM_TEMPLATES) : 1;
    memset(config->templates, 0, sizeof config->templates);
    for (size_t i = 0; i < config->template_count; i++)
        for (size_t j = 0; j < config->common_type_count; j++)
            if (!rng_one_in(rng, 3)) config->templates[i] |= 1U << config->common_types[j];
    if (has_wide_rows(config)) config->templates[0] |= 1U << TYPE_WIDE;
}

static enum command_mix choose_command_mix(struct rng *rng) {
    static const enum command_mix mixes[] = {MIX_USUAL, MIX_USUAL,       MIX_USUAL,
                                             MIX_USUAL, MIX_ONLY_SPAWNS, MIX_FEW_TARGETS};
    return RNG_PICK(rng, mixes);
}

/** Returns `count` different types, none of them wide. */
static type_set choose_toggled(const struct config *config, struct rng *rng, size_t count) {
    type_set types = 0;
    while ((size_t)__builtin_popcount(types) < count) {
        const enum type_id type =
            rng_one_in(rng, 2) ? config_type(config, rng) : any_type(config, rng);
        if (type < TYPE_WIDE && type != TYPE_SPAWNER) types |= 1U << type;
    }
    return types;
}

void config_vary(struct config *config, struct rng *rng) {
    choose_templates(config, rng);
    config->toggled = choose_toggled(config, rng, (size_t)__builtin_popcount(config->toggled));
    config->command_mix = choose_command_mix(rng);
}

static void choose_types(struct config *config, struct rng *rng) {
    config->common_type_count = rng_between(rng, 2, COUNT_OF(config->common_types));
    for (size_t i = 0; i < config->common_type_count; i++)
        config->common_types[i] = any_type(config, rng);
    if (rng_one_in(rng, 2)) config->common_types[0] = TYPE_LINK;
    /* Weft prefetches an archetype only if the systems use much of it. */
    if (config->spread == SPREAD_FRAGMENTED && config->high_population != 0)
        config->common_types[0] = TYPE_WIDE;
    static const enum type_id with_json[] = {TYPE_PADDED, TYPE_TAGGED, TYPE_PRESET,     TYPE_SPLIT,
                                             TYPE_OWNER,  TYPE_LAZY,   TYPE_SPLIT_OWNER};
    if (config->uses[FEATURE_JSON]) config->common_types[1] = RNG_PICK(rng, with_json);
    if (config->uses[FEATURE_TRANSIENTS]) choose_transient_types(config, rng);

    choose_templates(config, rng);

    for (size_t i = rng_below(rng, 4); i > 0; i--)
        config->resources |= 1U << config_type(config, rng);
    /* Two resources that may be provided with the same object, and a lazy one. */
    if (config->uses[FEATURE_RESOURCES])
        config->resources |= 1U << TYPE_WORD | 1U << TYPE_TRIPLE | 1U << TYPE_LAZY;
    if (config->uses[FEATURE_REDUCTIONS]) config->resources |= 1U << TYPE_WORD | 1U << TYPE_OWNER;
    config->resources &= ~(1U << TYPE_FLAG | 1U << TYPE_MARK | 1U << TYPE_SPAWNED);
}

struct config config_choose(struct rng *rng) {
    const uint64_t seed = rng->state;
    const struct long_class *long_class =
        seed >= FIRST_LONG_SEED && seed < END_OF_LONG_SEEDS
            ? &long_classes[(seed - FIRST_LONG_SEED) % COUNT_OF(long_classes)]
            : NULL;
    const struct size_class *size_class;
    RNG_WEIGHTED(rng, size_classes, size_class);
    if (long_class) size_class = &long_class->size;
    struct config config = {.steady = size_class->steady,
                            .command_heavy = size_class->command_heavy,
                            .spread = size_class->spread,
                            .allowed_types = size_class->allowed_types};
    config.population = within(rng, size_class->population);
    config.frames = within(rng, size_class->frames);
    config.systems = within(rng, size_class->systems);
    config.schedules = rng_one_in(rng, 4) ? PROGRAM_SCHEDULES : 1;
    config.operations = rng_below(rng, config.steady ? 3 : 30);
    config.command_mix = choose_command_mix(rng);
    config.plain = !has_wide_rows(&config) && rng_one_in(rng, long_class ? 3 : 6);
    if (config.plain) config.allowed_types = TYPE_OWNER;
    if (long_class) {
        config.low_population = config.population;
        config.high_population = within(rng, long_class->high_population);
        config.operations = rng_between(rng, 2, 8);
    }
    choose_features(&config, rng);
    choose_odds(&config, rng);
    choose_types(&config, rng);
    if (config.spread == SPREAD_FRAGMENTED) config.toggled = (2U << TYPE_FLAG) - 1;
    if (long_class)
        config.toggled = choose_toggled(&config, rng, within(rng, long_class->toggled_types));
    return config;
}

/* Rarely returns a type outside `common_types`, which the world has often not registered yet. */
enum type_id config_type(const struct config *config, struct rng *rng) {
    if (rng_one_in(rng, 24)) return any_type(config, rng);
    return config->common_types[rng_below(rng, config->common_type_count)];
}

type_set config_types(const struct config *config, struct rng *rng) {
    type_set types = 0;
    for (size_t i = rng_below(rng, 5); i > 0; i--)
        types |= 1U << config_type(config, rng);
    return types;
}

type_set config_template(const struct config *config, struct rng *rng) {
    if (rng_one_in(rng, 64)) return 0;
    type_set types = config->templates[rng_below(rng, config->template_count)];
    types ^= (type_set)rng_next(rng) & config->toggled;
    return rng_one_in(rng, 16) ? types ^ 1U << config_type(config, rng) : types;
}
