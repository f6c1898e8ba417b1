/* A spawn that fills a hole is stored straight in it, and must end as if it had been appended. */
#include "tests/support/fixture.h"

typedef struct Mood {
    int32_t level;
} Mood;

typedef struct Speed {
    int32_t x, y;
} Speed;

/* Makes segments short, so that holes and their swap sources lie in several. */
typedef struct Ballast {
    char bytes[8192];
} Ballast;

enum { CALM = 7 };

static void calm(void *value, void *context) {
    (void)context;
    ((Mood *)value)->level = CALM;
}

WEFT_COMPONENT(Mood, .init = calm);
WEFT_COMPONENT(Speed, .split = true,
               .fields = WEFT_FIELDS(WEFT_FIELD(Speed, x, WEFT_KIND_I32),
                                     WEFT_FIELD(Speed, y, WEFT_KIND_I32)));
WEFT_COMPONENT(Ballast);

enum { WARM, FROZEN, HOMES, NOWHERE = HOMES };
enum { MOST = 1500 };

/* A model of the flush in docs/rules.md, for two archetypes: with and without Frozen. */
static struct {
    weft_entity rows[HOMES][MOST];
    size_t count[HOMES];
    struct {
        unsigned home;
        size_t row;
    } holes[MOST];
    size_t hole_count;
} model;

static struct {
    unsigned home;
    int32_t health;
} expected[MOST];

static weft_entity latest;

static void append(weft_entity entity, unsigned home) {
    expected[entity].home = home;
    if (home != NOWHERE) model.rows[home][model.count[home]++] = entity;
}

static void move(weft_entity entity, unsigned to) {
    const unsigned from = expected[entity].home;
    size_t row = 0;
    while (model.rows[from][row] != entity)
        row++;
    model.rows[from][row] = WEFT_NO_ENTITY;
    model.holes[model.hole_count].home = from;
    model.holes[model.hole_count++].row = row;
    append(entity, to);
}

static void fill_holes(void) {
    for (size_t i = 0; i < model.hole_count; i++)
        model.count[model.holes[i].home]--;
    size_t swap_sources[HOMES] = {model.count[WARM], model.count[FROZEN]};
    for (size_t i = 0; i < model.hole_count; i++) {
        const unsigned home = model.holes[i].home;
        weft_entity *hole = &model.rows[home][model.holes[i].row];
        while (model.holes[i].row < model.count[home] && *hole == WEFT_NO_ENTITY)
            *hole = model.rows[home][swap_sources[home]++];
    }
    model.hole_count = 0;
}

static bool chance(unsigned percent) {
    static uint64_t rng = 1;
    rng = rng * 6364136223846793005U + 1442695040888963407U;
    return (rng >> 33) % 100 < percent;
}

/* Some are edited, some change their archetype, and some never have a row. */
static void queue_spawn(void) {
    const int32_t number = (int32_t)++latest;
    ASSERT_EQ(WEFT_DEFER_SPAWN(commands, WEFT_VALUE(Health, number), WEFT_VALUE(Speed, 1, number),
                               WEFT_DEFAULT(Mood), WEFT_DEFAULT(Ballast)),
              latest);
    expected[latest].health = chance(25) ? -number : number;
    if (expected[latest].health < 0) ASSERT_OK(WEFT_DEFER_SET(commands, latest, Health, -number));
    const unsigned home = chance(10) ? NOWHERE : chance(50) ? FROZEN : WARM;
    if (home == FROZEN) ASSERT_OK(WEFT_DEFER_ADD(commands, latest, Frozen));
    if (home == NOWHERE) ASSERT_OK(weft_defer_despawn(commands, latest));
    append(latest, home);
}

static void queue_changes(size_t spawns, unsigned percent_dying, unsigned percent_moving) {
    const weft_entity last_old = latest;
    for (size_t i = 0; i < spawns; i++)
        queue_spawn();
    for (weft_entity entity = last_old; entity; entity--) {
        if (expected[entity].home == NOWHERE || !chance(percent_dying)) continue;
        ASSERT_OK(weft_defer_despawn(commands, entity));
        move(entity, NOWHERE);
    }
    for (weft_entity entity = 1; entity <= last_old; entity++) {
        if (expected[entity].home == NOWHERE || !chance(percent_moving)) continue;
        const bool freezes = expected[entity].home == WARM;
        ASSERT_OK(freezes ? WEFT_DEFER_ADD(commands, entity, Frozen)
                          : WEFT_DEFER_REMOVE(commands, entity, Frozen));
        move(entity, freezes ? FROZEN : WARM);
    }
    fill_holes();
}

static bool has_its_values(weft_entity entity) {
    Speed speed;
    return WEFT_GET_COPY(world, entity, Speed, &speed) == WEFT_OK && speed.y == (int32_t)entity &&
           WEFT_GET(world, entity, Health)->points == expected[entity].health &&
           WEFT_GET(world, entity, Mood)->level == CALM;
}

static void check_world(void) {
    ASSERT_OK(weft_world_validate(world));
    const weft_term terms[HOMES] = {WEFT_WITHOUT(Frozen), WEFT_WITH(Frozen)};
    for (unsigned home = 0; home < HOMES; home++) {
        model.rows[home][model.count[home]] = WEFT_NO_ENTITY;
        check_rows(CHECK_SITE("the rows"), terms[home], model.rows[home]);
    }
    weft_entity wrong = latest;
    while (wrong && (expected[wrong].home == NOWHERE || has_its_values(wrong)))
        wrong--;
    ASSERT_EQ(wrong, WEFT_NO_ENTITY);
}

/* After the first, the flushes have more spawns than holes, fewer, and holes from moves alone. */
static void churn(void (*flush)(void)) {
    const struct {
        size_t spawns;
        unsigned percent_dying, percent_moving;
    } rounds[] = {{600, 0, 0}, {300, 10, 10}, {60, 30, 30}, {100, 0, 50}, {200, 100, 0}};
    for (size_t i = 0; i < sizeof rounds / sizeof *rounds; i++) {
        queue_changes(rounds[i].spawns, rounds[i].percent_dying, rounds[i].percent_moving);
        flush();
        check_world();
    }
}

static void flush_in_a_frame(void) {
    ASSERT_OK(run_frame());
}

FRAME_TEST(flush_holes, spawns_and_moves_end_in_the_rows_that_the_rules_specify) {
    churn(flush_in_a_frame);
}

/* After a trim the rows must grow, which is the last allocation in preparing a flush. */
static void flush_after_each_failure(void) {
    ASSERT_OK(weft_world_trim(world));
    for (size_t allowed = 0;; allowed++) {
        heap_fail_once(&heap, allowed);
        const weft_status status = weft_flush(world);
        heap_recover(&heap);
        if (status == WEFT_OK) return;
        ASSERT_REPORTED(WEFT_ERR_NO_MEMORY, "flush");
    }
}

WORLD_TEST(flush_holes, a_flush_that_fails_to_prepare_changes_no_later_row) {
    churn(flush_after_each_failure);
}

static void note_first(weft_view *view) {
    weft_entity *first = view->context;
    if (*first == WEFT_NO_ENTITY) *first = view->entities[0];
}

static weft_entity first_of(weft_query *query) {
    weft_entity first = WEFT_NO_ENTITY;
    ASSERT_OK(weft_query_each(query, note_first, &first));
    return first;
}

WORLD_TEST(flush_holes, a_spawn_counts_as_changed_in_the_block_of_its_hole) {
    const weft_entity oldest = spawn_crowd(2000);
    weft_query *changed = QUERY(WEFT_CHANGED(Health));
    ASSERT_EQ(first_of(changed), oldest);
    ASSERT_EQ(first_of(changed), WEFT_NO_ENTITY);
    ASSERT_OK(weft_defer_despawn(commands, oldest));
    const weft_entity spawned =
        WEFT_DEFER_SPAWN(commands, WEFT_DEFAULT(Position), WEFT_VALUE(Health, 9));
    ASSERT_OK(weft_flush(world));
    ASSERT_EQ(first_of(changed), spawned);
}
