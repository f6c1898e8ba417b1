/* Random trees of terms, on every set of five types, against an evaluator of the tests' own. */
#include "core/query/query.h"
#include "tests/support/fixture.h"
#include "tests/support/random_terms.h"

static random_terms terms;
static uint64_t seed;

/* The entity with set s has the id s + 1. */
static void spawn_sets(unsigned first, unsigned end) {
    for (unsigned set = first; set < end; set++)
        ASSERT_EQ(spawn_letters(world, set, set), set + 1);
}

static weft_query *draw_query(bool changed) {
    weft_query_desc desc = {0};
    draw_terms(&terms, seed, changed);
    copy_top_terms(&terms, desc.terms);
    return weft_query_create(world, &desc);
}

/* Criterion's own assertion costs a message to its runner even when it holds. */
static void expect(bool holds, const char *what, unsigned set) {
    if (!holds) cr_assert_fail("seed %u, set %#x: %s", (unsigned)seed, set, what);
}

static void note_columns(weft_view *view) {
    const unsigned set = (unsigned)view->entities[0] - 1;
    outcome *seen = (outcome *)view->context + set;
    seen->fits = true;
    for (size_t i = 0; i < LETTERS; i++) {
        const uint32_t *column = terms.readable >> i & 1 ? weft_column(view, &letters[i]) : NULL;
        if (!column) continue;
        expect(*column == set, "a column has the wrong value", set);
        seen->given |= 1U << i;
    }
}

static size_t assert_matches(weft_query *query) {
    outcome seen[LETTER_SETS] = {0};
    ASSERT_OK(weft_query_each(query, note_columns, seen));
    size_t count = 0;
    for (unsigned set = 0; set < LETTER_SETS; set++) {
        const outcome expected = evaluate_terms(terms.top, set);
        expect(seen[set].fits == expected.fits, "the match is wrong", set);
        expect(seen[set].given == expected.given, "the wrong columns are given", set);
        count += expected.fits;
    }
    return count;
}

WORLD_TEST(matching, queries_agree_with_the_evaluator_on_rows_and_columns) {
    enum { TREES = 3000 };
    size_t selective = 0;
    spawn_sets(0, LETTER_SETS);
    for (seed = 0; seed < TREES; seed++) {
        weft_query *query = draw_query(true);
        const size_t count = assert_matches(query);
        selective += count > 0 && count < LETTER_SETS;
        weft_query_destroy(query);
    }
    cr_assert(selective > TREES / 2, "the trees have become trivial");
}

WORLD_TEST(matching, archetypes_that_come_later_are_matched_alike) {
    for (seed = 10000; seed < 10050; seed++) {
        fixture_reopen((fixture_desc){0});
        spawn_sets(0, LETTER_SETS / 4);
        weft_query *query = draw_query(true);
        spawn_sets(LETTER_SETS / 4, LETTER_SETS);
        assert_matches(query);
    }
}

static weft_term whole_tree(void) {
    return (weft_term){.access = WEFT_ACCESS_ALL, .children = terms.top};
}

static void compare_tests(weft_view *view) {
    const unsigned set = (unsigned)view->entities[0] - 1;
    const bool fits = evaluate_terms(terms.top, set).fits;
    expect(weft_view_matches(view, whole_tree()) == fits, "the chunk's test is wrong", set);
    expect(weft_matches(world, set + 1, whole_tree()) == fits, "the entity's test is wrong", set);
    ++*(size_t *)view->context;
}

WORLD_TEST(matching, weft_matches_agrees_with_the_evaluator) {
    enum { TREES = 300 };
    spawn_sets(0, LETTER_SETS);
    weft_query *everything = weft_query_create(world, NULL);
    size_t compared = 0;
    for (seed = 20000; seed < 20000 + TREES; seed++) {
        draw_terms(&terms, seed, false);
        ASSERT_OK(weft_query_each(everything, compare_tests, &compared));
    }
    ASSERT_EQ(compared, TREES * LETTER_SETS);
}

WORLD_TEST(matching, blocks_are_skipped_by_the_changed_terms_of_the_sides_that_match) {
    size_t skipped = 0;
    spawn_sets(0, LETTER_SETS);
    for (seed = 30000; seed < 31000; seed++) {
        const size_t touched = seed % LETTERS;
        weft_query *query = draw_query(true);
        assert_matches(query);
        ASSERT_OK(EACH(idle, NULL, {.type = &letters[touched], .access = WEFT_ACCESS_WRITE}));
        outcome seen[LETTER_SETS] = {0};
        ASSERT_OK(weft_query_each(query, note_columns, seen));
        for (unsigned set = 0; set < LETTER_SETS; set++) {
            const outcome expected = evaluate_terms(terms.top, set);
            const bool stale = expected.watched && !(expected.watched >> touched & 1);
            expect(seen[set].fits == (expected.fits && !stale), "the wrong block is skipped", set);
            skipped += stale;
        }
        weft_query_destroy(query);
    }
    cr_assert(skipped > 500, "the trees have too few CHANGED terms");
}

/* The profiler assumes that systems whose filters conflict share no rows. */
WORLD_TEST(matching, the_flat_list_claims_only_what_holds_for_every_match) {
    for (seed = 40000; seed < 42000; seed++) {
        weft_query *query = draw_query(true);
        for (unsigned set = 0; set < LETTER_SETS; set++) {
            if (!evaluate_terms(terms.top, set).fits) continue;
            for (const wf_term *term = query->terms; term < query->terms + query->term_count;
                 term++) {
                const bool present = set >> (wf_type_name(term->type)[0] - 'A') & 1;
                expect(term->filter != (present ? WF_EXCLUDED : WF_REQUIRED), "a false claim", set);
            }
        }
        weft_query_destroy(query);
    }
}

static bool is_same_list(const weft_term *copy, const weft_term *written) {
    for (; written->access; copy++, written++) {
        if (copy->access != written->access) return false;
        if (written->type ? strcmp(copy->type->name, written->type->name) != 0
                          : !is_same_list(copy->children, written->children))
            return false;
    }
    return !copy->type && !copy->access && !copy->children;
}

WORLD_TEST(matching, a_query_reports_the_tree_that_was_written) {
    for (seed = 50000; seed < 50500; seed++) {
        weft_query *query = draw_query(true);
        expect(is_same_list(weft_query_terms(query), terms.top), "the copy differs", 0);
        weft_query_destroy(query);
    }
}
