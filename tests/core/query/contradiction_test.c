/* Terms that both require and exclude one type. */
#include "tests/support/fixture.h"
#include "tests/support/random_terms.h"

#define ASSERT_CONTRADICTS(call) \
    ASSERT_REFUSED(call, WEFT_ERR_INVALID, "require and exclude \"Health\"", "WEFT_ASPECT")

WORLD_TEST(contradiction, is_refused_whichever_term_requires_the_type) {
    ASSERT_CONTRADICTS(QUERY(WEFT_READ(Health), WEFT_WITHOUT(Health)));
    ASSERT_CONTRADICTS(QUERY(WEFT_WITHOUT(Health), WEFT_READ(Position), WEFT_WRITE(Health)));
    ASSERT_CONTRADICTS(QUERY(WEFT_WITH(Health), WEFT_ALL(WEFT_WITHOUT(Health))));
    ASSERT_CONTRADICTS(QUERY(WEFT_CHANGED(Health), WEFT_WITHOUT(Health)));
}

WORLD_TEST(contradiction, is_refused_by_all_that_take_terms) {
    const weft_term both = WEFT_ALL(WEFT_WITH(Health), WEFT_WITHOUT(Health));
    weft_schedule *update = weft_schedule_create(world, NULL);
    ASSERT_FAILS(
        weft_system_add(update, &(weft_system_desc){.name = "a", .each = idle, .terms = {both}}),
        WEFT_ERR_INVALID, "\"a\"", "require and exclude \"Health\"");
    ASSERT_CONTRADICTS(
        weft_hook_create(world, &(weft_hook_desc){.name = "b", .terms = {both}, .on_add = idle}));
    ASSERT_CONTRADICTS(weft_matches(world, spawn_health(1), both));
}

WORLD_TEST(contradiction, is_refused_in_a_list_that_the_rest_could_do_without) {
    const weft_term both = WEFT_ALL(WEFT_WITH(Health), WEFT_WITHOUT(Health));
    ASSERT_CONTRADICTS(QUERY(WEFT_ANY(both, WEFT_READ(Position))));
    ASSERT_CONTRADICTS(QUERY(WEFT_OPTIONAL(both)));
    ASSERT_CONTRADICTS(QUERY(WEFT_NOT_ALL(both)));
    ASSERT_CONTRADICTS(QUERY(WEFT_ASPECT(both), WEFT_WITH(Health)));
}

WORLD_TEST(contradiction, is_refused_across_lists) {
    ASSERT_CONTRADICTS(QUERY(WEFT_READ(Health), WEFT_NOT_ALL(WEFT_WITH(Health))));
    ASSERT_CONTRADICTS(QUERY(WEFT_WITHOUT(Health), WEFT_WITH_ALL(WEFT_WITH(Health))));
    ASSERT_CONTRADICTS(QUERY(WEFT_WITHOUT(Health), WEFT_ANY(WEFT_READ(Health))));
}

WORLD_TEST(contradiction, is_not_reported_where_an_entity_can_match) {
    const weft_entity bare = weft_spawn(world, NULL, 0);
    const weft_entity healthy = spawn_health(1);
    const weft_term without = WEFT_WITHOUT(Health);
    ASSERT_ROWS(WEFT_ALL(WEFT_ASPECT(without), WEFT_READ(Health)), healthy);
    ASSERT_ROWS(WEFT_ALL(without, WEFT_READ_OPTIONAL(Health), WEFT_READ_OTHERS(Health)), bare);
    ASSERT_ROWS(WEFT_ALL(WEFT_READ(Health), WEFT_NOT_ALL(WEFT_WITH(Health), WEFT_WITH(Position))),
                healthy);
    ASSERT_EQ(weft_query_count(QUERY(WEFT_ANY(WEFT_READ(Health), without))), 2);
}

WORLD_TEST(contradiction, is_not_reported_for_an_empty_list) {
    const weft_term empty = {.access = WEFT_ACCESS_ANY, .children = &(weft_term){0}};
    cr_assert_not_null(QUERY(empty, WEFT_ANY(WEFT_READ(Health), WEFT_WITHOUT(Health))));
}

WORLD_TEST(contradiction, is_found_in_random_terms_and_never_in_satisfiable_ones) {
    static random_terms terms;
    size_t in_lists = 0;
    size_t across_lists = 0;
    for (unsigned seed = 0; seed < 3000; seed++) {
        weft_query_desc desc = {0};
        draw_any_terms(&terms, seed, true);
        copy_top_terms(&terms, desc.terms);
        weft_query *query = weft_query_create(world, &desc);
        const bool opposed = has_opposite_peers(terms.top);
        if (query ? opposed : !opposed && can_match(terms.top)) cr_assert_fail("seed %u", seed);
        in_lists += opposed;
        across_lists += !query && !opposed;
        weft_query_destroy(query);
        errors_clear(&errors);
    }
    cr_assert(in_lists > 100 && across_lists > 10, "%zu, %zu", in_lists, across_lists);
}
