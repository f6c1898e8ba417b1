/* Tests of an entity's types, and what a query reports of itself. */
#include "tests/support/fixture.h"

#define MOVER WEFT_ASPECT(WEFT_WRITE(Position), WEFT_WITHOUT(Frozen), WEFT_READ_RESOURCE(Score))

WORLD_TEST(matches, tests_an_entity_against_any_term) {
    const weft_entity entity = spawn_crowd(1);
    ASSERT_EQ(weft_matches(world, entity, WEFT_READ(Health)), true);
    ASSERT_EQ(weft_matches(world, entity, WEFT_WITHOUT(Health)), false);
    ASSERT_EQ(weft_matches(world, entity, WEFT_ANY(WEFT_WITH(Frozen), WEFT_WITH(Health))), true);
    ASSERT_EQ(weft_matches(world, entity, MOVER), true);
    ASSERT_OK(WEFT_ADD(world, entity, Frozen));
    ASSERT_EQ(weft_matches(world, entity, MOVER), false);
}

WORLD_TEST(matches, a_dead_entity_matches_nothing_and_that_is_no_error) {
    const weft_entity entity = spawn_health(1);
    ASSERT_EQ(weft_matches(world, entity, (weft_term){0}), true);
    ASSERT_OK(weft_despawn(world, entity));
    ASSERT_EQ(weft_matches(world, entity, (weft_term){0}), false);
    ASSERT_EQ(weft_matches(world, WEFT_NO_ENTITY, WEFT_WITHOUT(Health)), false);
}

WORLD_TEST(matches, borrows_allocates_and_registers_nothing) {
    const weft_entity entity = spawn_health(1);
    const size_t calls = heap.calls;
    cr_assert(weft_matches(world, entity,
                           WEFT_ALL(WEFT_WRITE(Health), WEFT_READ(Health), WEFT_WITHOUT(Target))));
    ASSERT_EQ(heap.calls, calls);
    ASSERT_OK(weft_type_register(world, &(weft_type){.name = "Target", .size = 1}));
}

WORLD_TEST(matches, refuses_what_it_cannot_answer) {
    const weft_entity entity = spawn_crowd(1);
    const weft_term clash = {.type = CLASHING_POSITION, .access = WEFT_ACCESS_WITHOUT};
    ASSERT_REFUSED(weft_matches(world, entity, WEFT_CHANGED(Health)), WEFT_ERR_INVALID,
                   "weft_matches", "WEFT_CHANGED(Health)", "WEFT_WITH");
    ASSERT_REFUSED(weft_matches(world, entity, clash), WEFT_ERR_INVALID, "Position");
    ASSERT_REFUSED(weft_matches(world, entity, (weft_term){.access = WEFT_ACCESS_ALL}),
                   WEFT_ERR_INVALID, ".children");
}

static void mark_sides(weft_view *view) {
    const int32_t sides =
        weft_view_matches(view, WEFT_WITH(Frozen)) +
        2 * weft_view_matches(view, WEFT_ALL(WEFT_WITH(Burning), WEFT_READ(Position)));
    Health *healths = WEFT_COLUMN_MUT(view, Health);
    for (size_t i = 0; i < view->count; i++)
        healths[i].points = sides;
}

FRAME_TEST(matches, tells_a_system_which_sides_are_there_without_a_declaration) {
    enum { ROWS = 600 };
    spawn_crowd(ROWS);
    for (weft_entity entity = 1; entity <= ROWS; entity++) {
        if (entity & 1) ASSERT_OK(WEFT_ADD(world, entity, Frozen));
        if (entity & 2) ASSERT_OK(WEFT_ADD(world, entity, Burning));
    }
    SYSTEM(.name = "mark", .each = mark_sides,
           .terms = {WEFT_WRITE(Health), WEFT_ANY(WEFT_WITH(Frozen), WEFT_WITH(Burning))});
    ASSERT_OK(run_frame());
    for (weft_entity entity = 1; entity <= ROWS; entity++)
        ASSERT_EQ(health_of(entity), entity & 3 ? entity & 3 : entity - 1);
}

static weft_view *kept;

static void test_chunk(weft_view *view) {
    kept = view;
    *(bool *)view->context = weft_view_matches(view, WEFT_WITHOUT(Frozen));
}

FIXTURE_TEST(matches, needs_a_view_with_rows, .threads = 1) {
    bool answer = true;
    SYSTEM(.name = "rowless", .run = test_chunk, .context = &answer);
    ASSERT_FAILS(run_frame(), WEFT_ERR_ACCESS, "weft_view_matches", "rowless", ".each");
    ASSERT_EQ(answer, false);
    ASSERT_REFUSED(weft_view_matches(kept, WEFT_WITHOUT(Frozen)), WEFT_ERR_ACCESS,
                   "weft_view_matches", "after the callback returned");
}

static void ask_the_world(weft_view *view) {
    *(size_t *)view->args = weft_matches(world, 1, WEFT_WITH(Health)) +
                            weft_entity_types(world, 1, NULL, 0) +
                            weft_query_archetypes(view->context, NULL, 0);
}

FRAME_TEST(inspect, only_an_exclusive_system_may_ask_the_world) {
    spawn_health(1);
    weft_query *query = QUERY(WEFT_READ(Health));
    size_t sum = 0;
    SYSTEM(.name = "alone", .run = ask_the_world, .context = query, .exclusive = true);
    ASSERT_OK(weft_schedule_run(schedule, 1, &sum));
    ASSERT_EQ(sum, 3);
    SYSTEM(.name = "shared", .each = ask_the_world, .context = query);
    ASSERT_FAILS(weft_schedule_run(schedule, 1, &sum), WEFT_ERR_BUSY, "weft_matches");
    ASSERT_REPORTED(WEFT_ERR_BUSY, "weft_entity_types");
    ASSERT_REPORTED(WEFT_ERR_BUSY, "weft_query_archetypes");
    ASSERT_EQ(sum, 0);
}

WORLD_TEST(inspect, a_query_reports_its_terms_with_types_that_last) {
    weft_query *query = QUERY({0}, {.type = numbered_type(1, 4), .access = WEFT_ACCESS_WRITE}, {0},
                              MOVER, WEFT_WITH(Frozen));
    ASSERT_OK(weft_type_register(world, numbered_type(1, 4)));
    const weft_type *own = weft_type_find(world, numbered_type(1, 4)->name);
    const weft_term *terms = weft_query_terms(query);
    cr_assert(terms[0].type == own && terms[0].access == WEFT_ACCESS_WRITE);
    ASSERT_EQ(terms[1].access, WEFT_ACCESS_ASPECT);
    ASSERT_TEXT(terms[1].children[1].type->name, "Frozen");
    ASSERT_EQ(terms[1].children[1].access, WEFT_ACCESS_WITHOUT);
    ASSERT_EQ(terms[1].children[3].access, 0);
    ASSERT_EQ(terms[3].access, 0);
    ASSERT_EQ(weft_query_terms(weft_query_create(world, NULL))->access, 0);
}

WORLD_TEST(inspect, a_query_reports_the_archetypes_that_have_rows_in_order) {
    weft_query *query = QUERY(WEFT_READ(Health));
    const weft_entity crowd = spawn_crowd(3);
    const weft_entity single = spawn_health(1);
    const weft_entity gone = WEFT_SPAWN(world, WEFT_DEFAULT(Health), WEFT_DEFAULT(Frozen));
    WEFT_SPAWN(world, WEFT_DEFAULT(Position));
    ASSERT_EQ(weft_query_archetypes(query, NULL, 0), 3);
    ASSERT_OK(weft_despawn(world, gone));

    weft_archetype_info found[3] = {0};
    ASSERT_EQ(weft_query_archetypes(query, found, 1), 2);
    cr_assert(found[0].rows == 1 && found[0].first == single && found[1].rows == 0);
    ASSERT_EQ(weft_query_archetypes(query, found, LENGTH(found)), 2);
    cr_assert(found[1].rows == 3 && found[1].first == crowd && found[2].rows == 0);
}

typedef struct Apart {
    float x, y;
} Apart;
WEFT_COMPONENT(Apart,
               .fields = WEFT_FIELDS(WEFT_FIELD(Apart, x, WEFT_KIND_F32),
                                     WEFT_FIELD(Apart, y, WEFT_KIND_F32)),
               .split = true);

WORLD_TEST(inspect, an_entity_reports_its_types_by_name) {
    const weft_entity entity =
        WEFT_SPAWN(world, WEFT_DEFAULT(Health), WEFT_DEFAULT(Apart), WEFT_DEFAULT(Frozen));
    const weft_type *types[4] = {0};
    ASSERT_EQ(weft_entity_types(world, entity, types, 1), 3);
    cr_assert(types[0] == weft_type_find(world, "Apart") && !types[1]);
    ASSERT_EQ(weft_entity_types(world, entity, types, LENGTH(types)), 3);
    ASSERT_TEXT(types[1]->name, "Frozen");
    ASSERT_TEXT(types[2]->name, "Health");
    cr_assert(!types[3]);
    ASSERT_OK(weft_despawn(world, entity));
    ASSERT_EQ(weft_entity_types(world, entity, types, LENGTH(types)), 0);
}

WORLD_TEST(inspect, an_array_is_needed_for_a_capacity) {
    const weft_entity entity = spawn_health(1);
    ASSERT_REFUSED(weft_entity_types(world, entity, NULL, 1), WEFT_ERR_INVALID, "weft_entity_types",
                   "NULL");
    ASSERT_REFUSED(weft_query_archetypes(QUERY(WEFT_READ(Health)), NULL, 1), WEFT_ERR_INVALID,
                   "weft_query_archetypes", "NULL");
}

static void pass_null_handles(void) {
    cr_assert(!weft_matches(NULL, 1, WEFT_WITHOUT(Health)));
    cr_assert(!weft_view_matches(NULL, WEFT_WITHOUT(Health)));
    cr_assert(!weft_query_terms(NULL));
    cr_assert(!weft_query_archetypes(NULL, NULL, 0));
    cr_assert(!weft_entity_types(NULL, 1, NULL, 0));
}

Test(inspect, null_handles_are_reported) {
    ASSERT_MENTIONS(stderr_of(pass_null_handles), "weft_matches", "weft_view_matches",
                    "weft_query_terms", "weft_query_archetypes", "weft_entity_types", "NULL");
}
