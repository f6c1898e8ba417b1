#include "tests/support/pairs.h"

static pair_tally tally;

WORLD_TEST(pairs, two_queries_give_every_ordered_pair_but_an_entity_with_itself) {
    for (int i = 0; i < 2; i++)
        WEFT_SPAWN(world, WEFT_DEFAULT(Frozen), WEFT_DEFAULT(Burning));
    WEFT_SPAWN(world, WEFT_DEFAULT(Frozen));
    WEFT_SPAWN(world, WEFT_DEFAULT(Burning));
    ASSERT_OK(weft_query_each_pair(QUERY(WEFT_WITH(Frozen)), NULL, WITH(QUERY(WEFT_WITH(Burning))),
                                   tally_pairs, &tally));
    ASSERT_EQ(tally.total, 7);
    assert_frozen_met_burning(&tally, 4);
}

static const size_t sizes[] = {0, 1, 2, 3, 31, 32, 33, 65, MOST_PAIRED};

WORLD_TEST(pairs, one_query_gives_each_unordered_pair_once_across_archetypes) {
    for (size_t i = 0; i < 2 * LENGTH(sizes); i++) {
        fixture_reopen((fixture_desc){0});
        tally = (pair_tally){0};
        if (i % 2)
            spawn_mixture(sizes[i / 2]);
        else
            spawn_crowd(sizes[i / 2]);
        ASSERT_OK(weft_query_each_pair(QUERY(WEFT_READ(Health)), NULL, SELF, tally_pairs, &tally));
        assert_each_unordered_pair(&tally, sizes[i / 2]);
    }
}

WORLD_TEST(pairs, queries_that_overlap_give_each_ordered_pair_once) {
    for (size_t i = 0; i < LENGTH(sizes); i++) {
        fixture_reopen((fixture_desc){0});
        tally = (pair_tally){0};
        spawn_mixture(sizes[i]);
        ASSERT_OK(weft_query_each_pair(QUERY(WEFT_WITH(Frozen)), NULL,
                                       WITH(QUERY(WEFT_WITH(Burning))), tally_pairs, &tally));
        assert_frozen_met_burning(&tally, sizes[i]);
    }
}

WORLD_TEST(pairs, a_query_paired_with_itself_gives_both_orders) {
    spawn_mixture(70);
    weft_query *query = QUERY(WEFT_READ(Health));
    ASSERT_OK(weft_query_each_pair(query, NULL, WITH(query), tally_pairs, &tally));
    ASSERT_EQ(tally.total, 70 * 69);
    ASSERT_EQ(tally.met[1][70], 1);
    ASSERT_EQ(tally.met[70][1], 1);
}

/* Leaves in each Position how many partners it had, and the sum of their Health. */
static void count_partners(weft_view *view) {
    weft_view *const sides[] = {view, view->partner};
    for (size_t side = 0; side < LENGTH(sides); side++) {
        const weft_view *other = sides[side]->partner;
        const Health *health = WEFT_COLUMN(other, Health);
        Position *position = WEFT_COLUMN_MUT(sides[side], Position);
        int32_t sum = 0;
        for (size_t k = 0; k < other->count; k++)
            sum += health[k].points;
        for (size_t i = 0; i < sides[side]->count; i++)
            position[i] = (Position){position[i].x + sum, position[i].y + (int32_t)other->count};
    }
}

static void assert_all_met(size_t count) {
    ASSERT_OK(weft_query_each_pair(QUERY(WEFT_READ(Health), WEFT_WRITE(Position)), NULL, SELF,
                                   count_partners, NULL));
    size_t wrong = 0;
    for (weft_entity entity = 1; entity <= count; entity++) {
        const Position *position = WEFT_GET(world, entity, Position);
        wrong += (size_t)position->y != count - 1 || (size_t)position->x != count * (count - 1) / 2;
    }
    ASSERT_EQ(wrong, 0);
}

WORLD_TEST(pairs, bands_of_several_strips_cross_blocks_and_archetypes) {
    spawn_mixture(5000);
    assert_all_met(5000);
}

WORLD_TEST(pairs, large_rows_are_cut_at_their_blocks_and_segments) {
    const weft_type large = {.name = "Large", .size = 100000, .align = 4};
    spawn_crowd(70);
    for (weft_entity entity = 1; entity <= 70; entity++)
        ASSERT_OK(weft_add(world, entity, &large));
    assert_all_met(70);
}

FIXTURE_TEST(pairs, a_checked_world_lets_neighbouring_rows_be_written, .checked = true) {
    spawn_mixture(150);
    assert_all_met(150);
}

WORLD_TEST(pairs, an_archetype_that_has_been_emptied_is_passed_over) {
    const weft_entity last = 61;
    spawn_mixture(last - 1);
    weft_query *query = QUERY(WEFT_READ(Health));
    ASSERT_EQ(WEFT_SPAWN(world, WEFT_DEFAULT(Health), WEFT_DEFAULT(Frozen)), last);
    ASSERT_EQ(weft_query_count(query), last);
    ASSERT_OK(weft_despawn(world, last));
    ASSERT_OK(weft_query_each_pair(query, NULL, SELF, tally_pairs, &tally));
    assert_each_unordered_pair(&tally, last - 1);
}

WORLD_TEST(pairs, a_loop_allocates_nothing) {
    spawn_mixture(100);
    weft_query *frozen = QUERY(WEFT_WITH(Frozen));
    weft_query *burning = QUERY(WEFT_WITH(Burning));
    const size_t calls = heap.calls;
    ASSERT_OK(weft_query_each_pair(frozen, NULL, WITH(burning), tally_pairs, &tally));
    ASSERT_EQ(heap.calls, calls);
}

static void read_partners_health(weft_view *view) {
    *(int32_t *)view->context += WEFT_COLUMN(view->partner, Health)->points;
}

WORLD_TEST(pairs, each_view_has_the_columns_of_its_own_query) {
    spawn_health(5);
    WEFT_SPAWN(world, WEFT_DEFAULT(Position));
    weft_query *healthy = QUERY(WEFT_READ(Health));
    weft_query *placed = QUERY(WEFT_READ(Position));
    int32_t sum = 0;
    ASSERT_OK(weft_query_each_pair(placed, NULL, WITH(healthy), read_partners_health, &sum));
    ASSERT_FAILS(weft_query_each_pair(healthy, NULL, WITH(placed), read_partners_health, &sum),
                 WEFT_ERR_ACCESS, "weft_column", "Health", "WEFT_READ");
    ASSERT_EQ(sum, 5);
}

static void despawn_partner(weft_view *view) {
    const weft_entity entity = view->partner->entities[0];
    ASSERT_EQ(weft_despawn(view->world, entity), WEFT_ERR_BUSY);
    ASSERT_EQ(weft_defer_despawn(view->partner->commands, entity), WEFT_OK);
}

WORLD_TEST(pairs, rows_cannot_move_during_a_loop_but_commands_can_be_queued) {
    spawn_crowd(2);
    ASSERT_FAILS(weft_query_each_pair(QUERY(WEFT_READ(Health)), NULL, SELF, despawn_partner, NULL),
                 WEFT_ERR_BUSY, "weft_despawn");
    ASSERT_OK(weft_flush(world));
    ASSERT_ROWS(WEFT_READ(Health), 1);
}

static weft_query *doomed[2];

static void destroy_queries(weft_view *view) {
    for (size_t i = 0; i < LENGTH(doomed); i++) {
        weft_query_destroy(doomed[i]);
        doomed[i] = NULL;
    }
    tally_pairs(view);
}

WORLD_TEST(pairs, a_loop_outlasts_the_destruction_of_its_queries) {
    spawn_mixture(50);
    doomed[0] = QUERY(WEFT_WITH(Frozen));
    doomed[1] = QUERY(WEFT_WITH(Burning));
    ASSERT_OK(weft_query_each_pair(doomed[0], NULL, WITH(doomed[1]), destroy_queries, &tally));
    assert_frozen_met_burning(&tally, 50);
}

static void expect_no_partner(weft_view *view) {
    cr_assert_null(view->partner);
    WEFT_COLUMN_MUT(view, Health)->points++;
}

static void loop_inside(weft_view *view) {
    ASSERT_OK(weft_view_each(view->partner, view->context, expect_no_partner, NULL));
}

FIXTURE_TEST(pairs, a_loop_inside_has_no_partner_and_writes_by_its_own_terms, .checked = true) {
    spawn_crowd(2);
    ASSERT_OK(weft_query_each_pair(QUERY(WEFT_READ(Health)), NULL, SELF, loop_inside,
                                   QUERY(WEFT_WRITE(Health))));
    ASSERT_EQ(health_of(1), 1);
}

static void write_partners_const_column(weft_view *view) {
    ((Health *)WEFT_COLUMN(view->partner, Health))->points = 99;
}

static void write_past_partner(weft_view *view) {
    WEFT_COLUMN_MUT(view->partner, Health)[view->partner->count].points = 99;
}

FIXTURE_TEST(pairs, a_checked_world_watches_the_partner_too, .checked = true) {
    spawn_crowd(2);
    ASSERT_FAILS(weft_query_each_pair(QUERY(WEFT_READ(Health)), NULL, SELF,
                                      write_partners_const_column, NULL),
                 WEFT_ERR_ACCESS, "const column", "Health");
    ASSERT_EQ(health_of(2), 1);
    ASSERT_FAILS(
        weft_query_each_pair(QUERY(WEFT_WRITE(Health)), NULL, SELF, write_past_partner, NULL),
        WEFT_ERR_ACCESS, "past the chunk's last row", "Health");
}

static void keep_partner(weft_view *view) {
    *(weft_view **)view->context = view->partner;
}

FIXTURE_TEST(pairs, a_checked_world_refuses_a_partner_that_was_kept, .checked = true) {
    spawn_crowd(2);
    weft_view *kept = NULL;
    ASSERT_OK(weft_query_each_pair(QUERY(WEFT_READ(Health)), NULL, SELF, keep_partner, &kept));
    (void)WEFT_COLUMN(kept, Health);
    ASSERT_REPORTED(WEFT_ERR_ACCESS, "weft_column", "after the callback returned");
}

WORLD_TEST(pairs, an_invalid_pairing_is_refused_before_any_call) {
    spawn_crowd(3);
    weft_query *query = QUERY(WEFT_READ(Health));
    ASSERT_FAILS(weft_query_each_pair(query, NULL, WITH(NULL), tally_pairs, &tally),
                 WEFT_ERR_INVALID, "weft_query_each_pair", "neither .self nor .with");
    ASSERT_FAILS(
        weft_query_each_pair(query, NULL, (weft_pairing){true, query}, tally_pairs, &tally),
        WEFT_ERR_INVALID, "both .self and .with");
    ASSERT_FAILS(weft_query_each_pair(query, NULL, SELF, NULL, NULL), WEFT_ERR_INVALID, "callback");
    weft_world *other = another_world();
    ASSERT_FAILS(weft_query_each_pair(query, NULL, WITH(weft_query_create(other, NULL)),
                                      tally_pairs, &tally),
                 WEFT_ERR_INVALID, "another world");
    weft_world_destroy(other);
    ASSERT_EQ(tally.total, 0);
}

static void pair_nothing(void) {
    ASSERT_EQ(weft_query_each_pair(NULL, NULL, SELF, idle, NULL), WEFT_ERR_INVALID);
}

WORLD_TEST(pairs, a_null_query_is_reported) {
    ASSERT_MENTIONS(stderr_of(pair_nothing), "weft_query_each_pair", "NULL");
}
