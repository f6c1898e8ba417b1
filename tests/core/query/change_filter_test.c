/* The filter on changed blocks. */
#include "tests/support/fixture.h"

#include <stdatomic.h>

enum { CROWD = 2000, BLOCK = 128 }; /* The block of an archetype of that size. */

static _Atomic size_t rows_seen;

static void count_rows(weft_view *view) {
    rows_seen += view->count;
}

static size_t rows_of_frame(void) {
    rows_seen = 0;
    ASSERT_OK(run_frame());
    return rows_seen;
}

static size_t rows_of_loop(weft_query *query) {
    rows_seen = 0;
    ASSERT_OK(weft_query_each(query, count_rows, NULL));
    return rows_seen;
}

/* Heals the one entity that its context names. */
static void heal_one(weft_view *view) {
    Health *health = WEFT_COLUMN_MUT(view, Health);
    bool changed = false;
    for (size_t i = 0; i < view->count; i++) {
        if (view->entities[i] != *(const weft_entity *)view->context) continue;
        health[i].points++;
        changed = true;
    }
    if (!changed) WEFT_UNCHANGED(view, Health);
}

FRAME_TEST(change_filter, a_writer_that_edits_one_row_of_many_can_say_so) {
    weft_entity patient = WEFT_NO_ENTITY;
    ASSERT_OK(WEFT_SPAWN_MANY(world, NULL, WEFT_LOT(100000, WEFT_DEFAULT_ARRAY(Health))));
    SYSTEM(.name = "early", .each = count_rows, .terms = {WEFT_CHANGED(Health)});
    SYSTEM(.name = "heal", .each = heal_one, .terms = {WEFT_WRITE(Health)}, .context = &patient);
    SYSTEM(.name = "late", .each = count_rows, .terms = {WEFT_CHANGED(Health)}, .grain = 100);
    ASSERT_EQ(rows_of_frame(), 2 * 100000);
    ASSERT_EQ(rows_of_frame(), 0);
    patient = 50000;
    ASSERT_EQ(rows_of_frame(), 1024);
    patient = WEFT_NO_ENTITY;
    ASSERT_EQ(rows_of_frame(), 1024);
    ASSERT_EQ(rows_of_frame(), 0);
}

FRAME_TEST(change_filter, a_system_does_not_trigger_itself) {
    spawn_crowd(CROWD);
    SYSTEM(.name = "clamp", .each = count_rows, .terms = {WEFT_CHANGED(Health), WEFT_WRITE(Health)},
           .grain = 16);
    ASSERT_EQ(rows_of_frame(), CROWD);
    ASSERT_EQ(rows_of_frame(), 0);
    ASSERT_OK(WEFT_SET(world, 1, Health, 5));
    ASSERT_EQ(rows_of_frame(), BLOCK);
    ASSERT_EQ(rows_of_frame(), 0);
}

static void heal_first(weft_view *view) {
    WEFT_LOOKUP_MUT(view, 1, Health)->points++;
}

FIXTURE_TEST(change_filter, every_kind_of_write_counts_and_for_its_column_alone, .checked = true) {
    spawn_crowd(CROWD);
    weft_query *health = QUERY(WEFT_CHANGED(Health));
    weft_query *position = QUERY(WEFT_CHANGED(Position));
    weft_query *either = QUERY(WEFT_CHANGED(Position), WEFT_CHANGED(Health));
    ASSERT_EQ(rows_of_loop(health) + rows_of_loop(position) + rows_of_loop(either), 3 * CROWD);
    WEFT_GET_MUT(world, 1, Health)->points++;
    ASSERT_EQ(rows_of_loop(health), BLOCK);
    ASSERT_OK(WEFT_SET_MANY(world, 1, WEFT_VALUE(Health, 1)));
    ASSERT_EQ(rows_of_loop(health), BLOCK);
    ASSERT_OK(WEFT_DEFER_SET(commands, 1, Health, 2));
    ASSERT_OK(weft_flush(world));
    ASSERT_EQ(rows_of_loop(health), BLOCK);
    ASSERT_OK(EACH(heal_first, NULL, WEFT_WRITE_OTHERS(Health)));
    ASSERT_EQ(rows_of_loop(health), BLOCK);
    ASSERT_EQ(rows_of_loop(either), BLOCK);
    ASSERT_OK(EACH(idle, NULL, WEFT_WRITE(Health), WEFT_READ(Position)));
    ASSERT_EQ(rows_of_loop(health), CROWD);
    ASSERT_EQ(health_of(5), 4);
    ASSERT_OK(weft_world_trim(world));
    ASSERT_EQ(rows_of_loop(health) + rows_of_loop(position), 0);
}

WORLD_TEST(change_filter, a_change_follows_a_row_that_fills_a_hole) {
    spawn_crowd(CROWD);
    weft_query *query = QUERY(WEFT_CHANGED(Health));
    rows_of_loop(query);
    ASSERT_OK(weft_despawn(world, 1));
    ASSERT_EQ(rows_of_loop(query), 0);
    ASSERT_OK(WEFT_SET(world, CROWD - 1, Health, 0));
    ASSERT_OK(weft_despawn(world, 2));
    ASSERT_EQ(rows_of_loop(query), BLOCK + (CROWD - 2) % BLOCK);
}

static weft_query *inner;

static void loop_then_write(weft_view *view) {
    ASSERT_OK(weft_view_each(view, inner, idle, NULL));
}

WORLD_TEST(change_filter, an_inner_loop_later_sees_what_the_outer_wrote) {
    spawn_crowd(1);
    inner = QUERY(WEFT_CHANGED(Health));
    ASSERT_OK(EACH(loop_then_write, NULL, WEFT_WRITE(Health)));
    ASSERT_EQ(rows_of_loop(inner), 1);
}

static void loop_if_asked(weft_view *view) {
    if (*(const bool *)view->context) weft_view_each(view, inner, count_rows, NULL);
}

FRAME_TEST(change_filter, each_system_has_its_own_last_seen_version_in_a_shared_query) {
    bool always = true;
    bool sometimes = false;
    spawn_crowd(CROWD);
    inner = QUERY(WEFT_CHANGED(Health));
    /* Each of its 16 chunks loops, and all see the same. */
    SYSTEM(.name = "always", .each = loop_if_asked, .queries = {inner}, .context = &always);
    SYSTEM(.name = "sometimes", .run = loop_if_asked, .queries = {inner}, .context = &sometimes);
    ASSERT_EQ(rows_of_frame(), 16 * CROWD);
    ASSERT_EQ(rows_of_frame(), 0);
    sometimes = true;
    ASSERT_EQ(rows_of_frame(), CROWD);
    ASSERT_EQ(rows_of_loop(inner), CROWD);
}

/* Position.x is a copy of Health, which only a system with a change filter updates. */
static void mirror(weft_view *view) {
    const Health *health = WEFT_COLUMN(view, Health);
    Position *copies = WEFT_COLUMN_MUT(view, Position);
    for (size_t i = 0; i < view->count; i++)
        copies[i].x = health[i].points;
    count_rows(view);
}

static weft_entity random_entity(uint64_t *rng) {
    *rng = *rng * 6364136223846793005U + 1442695040888963407U;
    return (*rng >> 33) % CROWD + 1;
}

static void shuffle(weft_view *view) {
    uint64_t *rng = view->context;
    WEFT_DEFER_ADD(view->commands, random_entity(rng), Frozen);
    WEFT_DEFER_REMOVE(view->commands, random_entity(rng), Frozen);
}

FRAME_TEST(change_filter, a_reader_of_every_tenth_frame_misses_nothing_while_entities_move) {
    uint64_t rng = 1;
    weft_entity patient = WEFT_NO_ENTITY;
    spawn_crowd(CROWD);
    SYSTEM(.name = "heal", .each = heal_one, .terms = {WEFT_WRITE(Health)}, .context = &patient);
    SYSTEM(.name = "shuffle", .run = shuffle, .defers = true, .context = &rng);
    SYSTEM(.name = "mirror", .each = mirror, .terms = {WEFT_CHANGED(Health), WEFT_WRITE(Position)});
    size_t rows = 0;
    for (int frame = 1; frame <= 100; frame++) {
        /* The last rows are those that fill holes. */
        patient = frame % 3 ? CROWD - (weft_entity)frame : random_entity(&rng);
        ASSERT_OK(weft_system_enable(schedule, "mirror", frame % 10 == 0));
        rows += rows_of_frame();
        size_t stale = 0;
        for (weft_entity entity = 1; frame % 10 == 0 && entity <= CROWD; entity++)
            stale +=
                WEFT_GET(world, entity, Position)->x != WEFT_GET(world, entity, Health)->points;
        ASSERT_EQ(stale, 0);
    }
    cr_assert_lt(rows, 10 * CROWD);
}

static void mark_read_unchanged(weft_view *view) {
    WEFT_UNCHANGED(view, Health);
}

WORLD_TEST(change_filter, only_a_writer_can_say_that_it_changed_nothing) {
    spawn_crowd(1);
    ASSERT_OK(EACH(mark_read_unchanged, NULL, WEFT_WRITE(Health)));
    ASSERT_FAILS(EACH(mark_read_unchanged, NULL, WEFT_READ(Health)), WEFT_ERR_ACCESS,
                 "weft_unchanged", "WEFT_WRITE(Health)");
}
