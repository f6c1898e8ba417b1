#include "style.h"

struct range {
    size_t low, high;
};

static const struct shape {
    size_t weight;
    struct range population, frames, systems;
    size_t allowed_types;
    bool steady, stormy;
    enum spread spread;
} shapes[] = {
    {20, {0, 12}, {3, 10}, {0, 12}, TYPE_COUNT, false, false, SPREAD_USUAL},
    {34, {20, 400}, {3, 8}, {2, 16}, TYPE_HUGE, false, false, SPREAD_USUAL},
    {6, {10, 150}, {2, 4}, {40, PLAY_SYSTEMS}, TYPE_HUGE, false, false, SPREAD_USUAL},
    {24, {500, 2500}, {2, 5}, {2, 12}, TYPE_HUGE, false, false, SPREAD_USUAL},
    {8, {4000, 9000}, {2, 3}, {2, 8}, TYPE_WIDE, false, false, SPREAD_USUAL},
    {5, {200, 1000}, {40, 60}, {3, 10}, TYPE_WIDE, true, false, SPREAD_USUAL},
    {3, {12000, 24000}, {1, 2}, {2, 4}, TYPE_WIDE, false, true, SPREAD_USUAL},
    {7, {600, 1200}, {3, 6}, {2, 8}, TYPE_HUGE, false, false, SPREAD_THIN},
    {5, {2300, 3300}, {2, 4}, {2, 6}, TYPE_HUGE, false, false, SPREAD_DEEP},
};

static size_t within(struct rng *rng, struct range range) {
    return rng_between(rng, range.low, range.high);
}

/** `usual` odds, or much shorter ones, or never. */
static size_t vary(struct rng *rng, size_t usual) {
    const size_t choices[] = {0, 0, usual, usual, (usual + 2) / 3};
    return RNG_PICK(rng, choices);
}

/* A detour cannot undo what it does to transient values or to a presentation. */
static void choose_snapshot_features(struct style *style, struct rng *rng) {
    static const enum feature affected[] = {FEATURE_HOOKS, FEATURE_FILTERS, FEATURE_EVENTS,
                                            FEATURE_TRACKERS};
    bool *uses = style->uses;
    uses[FEATURE_SNAPSHOTS] |= rng_one_in(rng, 6);
    uses[FEATURE_SNAPSHOTS] &= style->population * style->frames <= 10000;
    uses[FEATURE_TRANSIENTS] = uses[FEATURE_SNAPSHOTS] && !rng_one_in(rng, 6);
    uses[FEATURE_PRESENTATION] = uses[FEATURE_TRANSIENTS] && !rng_one_in(rng, 3);
    for (size_t i = 0; uses[FEATURE_SNAPSHOTS] && i < COUNT_OF(affected); i++)
        uses[affected[i]] |= rng_one_in(rng, 3);
    if (!uses[FEATURE_PRESENTATION]) return;
    uses[FEATURE_EVENTS] |= rng_one_in(rng, 2);
    style->schedules = PLAY_SCHEDULES;
}

/* Large and long programs, which take most of the time, use fewer. */
static void choose_features(struct style *style, struct rng *rng) {
    const size_t in_five = style->population * style->frames > 10000 ? 1 : 2;
    for (size_t i = 0; i < FEATURE_COUNT; i++)
        style->uses[i] = i == FEATURE_CORE || rng_below(rng, 5) < in_five;
    choose_snapshot_features(style, rng);
    if (!backend_weft.json_set) style->uses[FEATURE_JSON] = false;
    /* The calls on pairs grow with the square of the population. */
    if (style->population > (style->steady ? 300 : 900)) style->uses[FEATURE_PAIRS] = false;
}

static void choose_odds(struct style *style, struct rng *rng) {
    style->odds.layer = vary(rng, 4);
    style->odds.order = vary(rng, 3);
    style->odds.constraint = vary(rng, 3);
    style->odds.wild = style->steady ? 0 : vary(rng, 12);
    style->odds.defers = rng_one_in(rng, 6) ? 0 : rng_between(rng, 1, 4);
    style->odds.run = vary(rng, 6);
    style->odds.exclusive = vary(rng, 10);
    style->odds.serial = vary(rng, 5);
    style->odds.main_thread = vary(rng, 8);
    style->odds.grain = vary(rng, 3);
    style->odds.queries = vary(rng, 6);
    style->odds.others = vary(rng, 6);
    style->odds.resource = vary(rng, 6);
    style->odds.shared_context = vary(rng, 3);
    if (style->uses[FEATURE_RESOURCES]) style->odds.resource = 3;
    if (style->stormy) style->odds.defers = 1;
}

static enum type_id any_type(const struct style *style, struct rng *rng) {
    return (enum type_id)rng_below(rng, style->allowed_types);
}

static void choose_transient_types(struct style *style, struct rng *rng) {
    static const enum type_id plain[] = {TYPE_BYTE, TYPE_ODD, TYPE_TRIPLE};
    const enum type_id type = RNG_PICK(rng, plain);
    if (style->palette_size < COUNT_OF(style->palette)) style->palette_size++;
    style->palette[style->palette_size - 1] = type;
    style->transient = 1U << type;
    for (size_t other = 0; other < TYPE_COUNT; other++)
        if (rng_one_in(rng, 3)) style->transient |= 1U << other;
}

static void choose_types(struct style *style, struct rng *rng) {
    style->palette_size = rng_between(rng, 2, COUNT_OF(style->palette));
    for (size_t i = 0; i < style->palette_size; i++)
        style->palette[i] = any_type(style, rng);
    if (rng_one_in(rng, 2)) style->palette[0] = TYPE_LINK;
    static const enum type_id with_json[] = {TYPE_PADDED, TYPE_TAGGED, TYPE_PRESET,     TYPE_SPLIT,
                                             TYPE_OWNER,  TYPE_LAZY,   TYPE_SPLIT_OWNER};
    if (style->uses[FEATURE_JSON]) style->palette[1] = RNG_PICK(rng, with_json);
    if (style->uses[FEATURE_TRANSIENTS]) choose_transient_types(style, rng);

    style->template_count = style->spread == SPREAD_USUAL ? rng_between(rng, 1, PLAY_TEMPLATES) : 1;
    for (size_t i = 0; i < style->template_count; i++)
        for (size_t j = 0; j < style->palette_size; j++)
            if (!rng_one_in(rng, 3)) style->templates[i] |= 1U << style->palette[j];
    if (style->spread != SPREAD_USUAL) style->templates[0] |= 1U << TYPE_WIDE;

    for (size_t i = rng_below(rng, 4); i > 0; i--)
        style->resources |= 1U << style_type(style, rng);
    /* Two keys that may be given one object, and a lazy one. */
    if (style->uses[FEATURE_RESOURCES])
        style->resources |= 1U << TYPE_WORD | 1U << TYPE_TRIPLE | 1U << TYPE_LAZY;
    if (style->uses[FEATURE_GATHERS]) style->resources |= 1U << TYPE_WORD | 1U << TYPE_OWNER;
    style->resources &= ~(1U << TYPE_FLAG | 1U << TYPE_MARK | 1U << TYPE_ASH);
}

struct style style_choose(struct rng *rng) {
    const struct shape *shape;
    RNG_WEIGHTED(rng, shapes, shape);
    struct style style = {.steady = shape->steady,
                          .stormy = shape->stormy,
                          .spread = shape->spread,
                          .allowed_types = shape->allowed_types};
    style.population = within(rng, shape->population);
    style.frames = within(rng, shape->frames);
    style.systems = within(rng, shape->systems);
    style.schedules = rng_one_in(rng, 4) ? PLAY_SCHEDULES : 1;
    style.operations = rng_below(rng, style.steady ? 3 : 30);
    choose_features(&style, rng);
    choose_odds(&style, rng);
    choose_types(&style, rng);
    return style;
}

/* The rare type from outside the palette is often one that the world has yet to meet. */
enum type_id style_type(const struct style *style, struct rng *rng) {
    if (rng_one_in(rng, 24)) return any_type(style, rng);
    return style->palette[rng_below(rng, style->palette_size)];
}

type_set style_types(const struct style *style, struct rng *rng) {
    type_set types = 0;
    for (size_t i = rng_below(rng, 5); i > 0; i--)
        types |= 1U << style_type(style, rng);
    return types;
}

type_set style_template(const struct style *style, struct rng *rng) {
    if (rng_one_in(rng, 64)) return 0;
    type_set types = style->templates[rng_below(rng, style->template_count)];
    /* Any mix of the plain types that come before the first tag, and of that tag. */
    if (style->spread == SPREAD_THIN) types ^= (type_set)rng_below(rng, 2U << TYPE_FLAG);
    return rng_one_in(rng, 16) ? types ^ 1U << style_type(style, rng) : types;
}
