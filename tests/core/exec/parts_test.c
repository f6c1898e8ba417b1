/* A view's offset among its query's rows, and using it to fill disjoint parts of one resource. */
#include "tests/support/fixture.h"

#include <stdatomic.h>

enum { MOST_ROWS = 6000 };

typedef struct Roll {
    size_t total;
    weft_entity entities[MOST_ROWS];
} Roll;
WEFT_COMPONENT(Roll);

static weft_query *healthy;
static weft_entity expected[MOST_ROWS];
static size_t expected_count;
static atomic_size_t rows_seen, misplaced;

static void expect_rows(void) {
    expected_count = weft_query_entities(healthy, NULL, expected, MOST_ROWS);
}

static void populate(size_t count) {
    spawn_crowd(count);
    for (int i = 0; i < 9; i++) {
        spawn_health(i);
        WEFT_SPAWN(world, WEFT_DEFAULT(Health), WEFT_DEFAULT(Frozen));
        WEFT_SPAWN(world, WEFT_DEFAULT(Position));
    }
    if (!healthy) healthy = QUERY(WEFT_READ(Health));
    expect_rows();
}

static void check_place(weft_view *view) {
    rows_seen += view->count;
    misplaced += view->total != expected_count || memcmp(&expected[view->first], view->entities,
                                                         view->count * sizeof(weft_entity)) != 0;
}

static void assert_placed(size_t rows) {
    ASSERT_EQ(misplaced, 0);
    ASSERT_EQ(atomic_exchange(&rows_seen, 0), rows);
}

static void list_entities(weft_view *view) {
    Roll *list = WEFT_RESOURCE_MUT(view, Roll);
    if (!view->first) list->total = view->total;
    memcpy(&list->entities[view->first], view->entities, view->count * sizeof(weft_entity));
}

static void check_list(weft_view *view) {
    const Roll *list = WEFT_RESOURCE(view, Roll);
    rows_seen += list->total;
    misplaced += memcmp(list->entities, expected, expected_count * sizeof(weft_entity)) != 0;
}

static void gather_while_rows_change(void) {
    populate(4200);
    ASSERT_OK(weft_resource_set(world, WEFT_TYPE(Roll), NULL));
    SYSTEM(.name = "enrol", .each = list_entities, .grain = 100, .require_parallel = true,
           .terms = {WEFT_READ(Health), WEFT_WRITE_PARTS(Roll)});
    SYSTEM(.name = "check", .run = check_list, .terms = {WEFT_READ_RESOURCE(Roll)});
    for (size_t frame = 0; frame < 6; frame++) {
        ASSERT_OK(run_frame());
        assert_placed(expected_count);
        ASSERT_OK(weft_despawn(world, expected[frame * 3]));
        populate(frame * 40);
    }
}

FRAME_TEST(parts, chunks_gather_in_the_order_of_the_query) {
    gather_while_rows_change();
}

FIXTURE_TEST(parts, a_checked_world_lets_chunks_write_their_parts, .threads = 1, .checked = true) {
    gather_while_rows_change();
}

FRAME_TEST(parts, a_parallel_loop_gathers_too) {
    populate(500);
    ASSERT_OK(weft_resource_set(world, WEFT_TYPE(Roll), NULL));
    ASSERT_OK(weft_query_each_on(QUERY(WEFT_READ(Health), WEFT_WRITE_PARTS(Roll)), pool, 16,
                                 list_entities, NULL));
    ASSERT_OK(weft_system_run(world, NULL,
                              &(weft_system_desc){.name = "check",
                                                  .run = check_list,
                                                  .terms = {WEFT_READ_RESOURCE(Roll)}},
                              0, NULL));
    assert_placed(expected_count);
}

static void check_no_place(weft_view *view) {
    misplaced += view->first || view->total;
}

static void loop_within(weft_view *view) {
    check_no_place(view);
    weft_view_each(view, healthy, check_place, NULL);
    WEFT_FOR(inner, healthy, .within = view, .grain = 5)
    check_place(inner);
}

FRAME_TEST(parts, loops_within_systems_know_their_offset) {
    populate(100);
    SYSTEM(.name = "rows", .each = check_place, .terms = {WEFT_READ(Health)});
    SYSTEM(.name = "loops", .run = loop_within, .queries = {healthy});
    SYSTEM(.name = "alone", .run = loop_within, .exclusive = true);
    for (int frame = 0; frame < 3; frame++) {
        ASSERT_OK(run_frame());
        assert_placed(5 * expected_count);
        populate(10);
    }
}

WORLD_TEST(parts, loops_and_seeks_know_their_offset) {
    for (int round = 0; round < 2; round++) {
        populate(2100);
        ASSERT_OK(weft_query_each(healthy, check_place, NULL));
        weft_iter iter;
        ASSERT_OK(weft_iter_begin(&iter, &(weft_iter_desc){.query = healthy}));
        for (size_t i = expected_count; i-- > 0;) {
            weft_view *view;
            ASSERT_OK(weft_iter_seek(&iter, expected[i], &view));
            check_place(view);
        }
        weft_iter_end(&iter);
        assert_placed(2 * expected_count);
    }
}

static void check_both_places(weft_view *view) {
    check_place(view);
    check_place(view->partner);
}

FRAME_TEST(parts, both_sides_of_a_pair_know_their_offset) {
    populate(70);
    ASSERT_OK(
        weft_query_each_pair(healthy, NULL, (weft_pairing){.self = true}, check_both_places, NULL));
    const size_t rows = atomic_exchange(&rows_seen, 0);
    cr_assert_gt(rows, expected_count);
    SYSTEM(.name = "pairs", .each = check_both_places, .pairs = {.self = true},
           .terms = {WEFT_READ(Health)});
    ASSERT_OK(run_frame());
    assert_placed(rows);
}

FRAME_TEST(parts, rows_that_a_filter_skips_count) {
    populate(100);
    SYSTEM(.name = "changed", .each = check_place, .terms = {WEFT_CHANGED(Health)});
    ASSERT_OK(run_frame());
    assert_placed(expected_count);
    WEFT_GET_MUT(world, expected[expected_count - 1], Health)->points++;
    ASSERT_OK(run_frame());
    cr_assert(rows_seen > 0 && rows_seen < expected_count);
    ASSERT_EQ(misplaced, 0);
}
