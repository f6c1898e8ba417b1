/* Flat queries: what they match, in which order and blocks, and which terms they refuse. */
#include "tests/support/fixture.h"
#include "tests/support/random_terms.h"

enum { MAX_CHUNKS = 64 };

typedef struct chunk_sizes {
    size_t count;
    size_t rows[MAX_CHUNKS];
} chunk_sizes;

static void note_size(weft_view *view) {
    chunk_sizes *sizes = view->context;
    ASSERT_EQ(sizes->count < MAX_CHUNKS, true);
    sizes->rows[sizes->count++] = view->count;
}

/* Grows the one archetype of a numbered type to `rows`, and checks how it is split into chunks. */
static void assert_chunk_sizes(size_t value_size, size_t rows, size_t block) {
    const weft_type *type = numbered_type(value_size, value_size);
    for (size_t i = count_with(type); i < rows; i++)
        weft_spawn(world, &(weft_value){type, NULL}, 1);
    chunk_sizes sizes = {0};
    ASSERT_OK(EACH(note_size, &sizes, {.type = type, .access = WEFT_ACCESS_READ}));
    ASSERT_EQ(sizes.count, (rows + block - 1) / block);
    for (size_t i = 0; i < sizes.count; i++)
        ASSERT_EQ(sizes.rows[i], i + 1 < sizes.count ? block : rows - i * block);
}

static weft_entity spawn_tagged(const char *const *names) {
    const weft_entity entity = weft_spawn(world, NULL, 0);
    for (; *names; names++)
        ASSERT_OK(weft_add(world, entity, &(weft_type){.name = *names}));
    return entity;
}

WORLD_TEST(query, each_kind_of_term_matches_as_stated) {
    const weft_entity with = spawn_health(1);
    const weft_entity without = WEFT_SPAWN(world, WEFT_DEFAULT(Position));
    ASSERT_ROWS(WEFT_READ(Health), with);
    ASSERT_ROWS(WEFT_WRITE(Health), with);
    ASSERT_ROWS(WEFT_WITH(Health), with);
    ASSERT_ROWS(WEFT_WITHOUT(Health), without);
    ASSERT_ROWS(WEFT_READ_OPTIONAL(Health), with, without);
    ASSERT_ROWS(WEFT_WRITE_OPTIONAL(Health), with, without);
    ASSERT_ROWS(WEFT_READ_OTHERS(Health), with, without);
    ASSERT_ROWS(WEFT_WRITE_OTHERS(Health), with, without);
    ASSERT_ROWS(WEFT_READ_RESOURCE(Health), with, without);
    ASSERT_ROWS(WEFT_WRITE_RESOURCE(Health), with, without);
}

WORLD_TEST(query, must_match_all_terms) {
    spawn_crowd(3);
    spawn_health(1);
    ASSERT_OK(WEFT_ADD(world, 1, Frozen));
    ASSERT_EQ(weft_query_count(QUERY(WEFT_READ(Health), WEFT_WITH(Position), WEFT_WITHOUT(Frozen))),
              2);
}

WORLD_TEST(query, without_terms_matches_every_entity) {
    spawn_crowd(2);
    weft_spawn(world, NULL, 0);
    ASSERT_EQ(weft_query_count(weft_query_create(world, NULL)), 3);
}

WORLD_TEST(query, skips_an_all_zero_term) {
    spawn_crowd(2);
    spawn_health(1);
    ASSERT_EQ(weft_query_count(QUERY(WEFT_READ(Health), {0}, WEFT_READ(Position))), 2);
}

WORLD_TEST(query, sees_later_types_and_archetypes) {
    weft_query *query = QUERY(WEFT_READ(Health), WEFT_WITHOUT(Frozen));
    ASSERT_EQ(weft_query_count(query), 0);
    spawn_crowd(2);
    WEFT_SPAWN(world, WEFT_DEFAULT(Health), WEFT_DEFAULT(Frozen));
    ASSERT_EQ(weft_query_count(query), 2);
}

WORLD_TEST(query, follows_an_archetype_that_empties_and_fills_again) {
    weft_query *query = QUERY(WEFT_READ(Health));
    for (int round = 0; round < 3; round++) {
        const weft_entity entity = spawn_health(1);
        ASSERT_EQ(weft_query_count(query), 1);
        ASSERT_OK(weft_despawn(world, entity));
        chunk_sizes sizes = {0};
        ASSERT_OK(weft_query_each(query, note_size, &sizes));
        ASSERT_EQ(sizes.count, 0);
    }
}

WORLD_TEST(query, visits_archetypes_in_dictionary_order_of_their_sorted_names) {
    const weft_entity lower = spawn_tagged(WORDS("a"));
    const weft_entity b = spawn_tagged(WORDS("B"));
    const weft_entity longer = spawn_tagged(WORDS("AB"));
    const weft_entity a_c = spawn_tagged(WORDS("C", "A"));
    const weft_entity a_b_c = spawn_tagged(WORDS("C", "B", "A"));
    const weft_entity accented = spawn_tagged(WORDS("\xC3\xA9"));
    const weft_entity a_b = spawn_tagged(WORDS("A", "B"));
    const weft_entity a = spawn_tagged(WORDS("A"));
    const weft_entity bare = weft_spawn(world, NULL, 0);
    ASSERT_ROWS(WEFT_WITHOUT(Frozen), bare, a, a_b, a_b_c, a_c, longer, b, lower, accented);
}

WORLD_TEST(query, a_block_is_a_sixteenth_of_the_rows_from_128_to_1024) {
    assert_chunk_sizes(4, 1, 128);
    assert_chunk_sizes(4, 129, 128);
    assert_chunk_sizes(4, 4095, 128);
    assert_chunk_sizes(4, 4096, 256);
    assert_chunk_sizes(4, 16383, 512);
    assert_chunk_sizes(4, 16384, 1024);
    assert_chunk_sizes(4, 40000, 1024);
}

WORLD_TEST(query, a_block_is_halved_until_it_fits_in_256_kib) {
    assert_chunk_sizes(2040, 200, 128);
    assert_chunk_sizes(2041, 200, 64);
    assert_chunk_sizes(300000, 3, 1);
}

WORLD_TEST(query, a_term_needs_a_type_and_an_access) {
    ASSERT_REFUSED(QUERY({.access = WEFT_ACCESS_READ}), WEFT_ERR_INVALID, "type");
    ASSERT_REFUSED(QUERY({.type = WEFT_TYPE(Health)}), WEFT_ERR_INVALID, "Health", "access");
    ASSERT_REFUSED(QUERY({.type = WEFT_TYPE(Health), .access = WEFT_ACCESS_ASPECT + 1}),
                   WEFT_ERR_INVALID, "Health", "access");
}

WORLD_TEST(query, child_terms_are_refused) {
    const weft_term children[] = {WEFT_READ(Position), {0}};
    ASSERT_REFUSED(
        QUERY({.type = WEFT_TYPE(Health), .access = WEFT_ACCESS_READ, .children = children}),
        WEFT_ERR_INVALID, "child");
}

WORLD_TEST(query, a_written_column_may_be_named_once) {
    ASSERT_REFUSED(QUERY(WEFT_WRITE(Health), WEFT_READ(Health)), WEFT_ERR_INVALID, "Health");
    ASSERT_REFUSED(QUERY(WEFT_READ_OPTIONAL(Health), WEFT_WRITE(Health)), WEFT_ERR_INVALID,
                   "Health");
    ASSERT_REFUSED(QUERY(WEFT_WRITE(Health), WEFT_WRITE_OPTIONAL(Health)), WEFT_ERR_INVALID,
                   "Health");
}

WORLD_TEST(query, a_type_may_be_column_others_and_resource_at_once) {
    spawn_health(1);
    ASSERT_EQ(weft_query_count(
                  QUERY(WEFT_WRITE(Health), WEFT_READ_OTHERS(Health), WEFT_WRITE_RESOURCE(Health))),
              1);
}

static void count_rows(weft_view *view) {
    *(size_t *)view->context += view->count;
}

static void count_pairs(weft_view *view) {
    size_t rows = 0;
    ASSERT_OK(EACH(count_rows, &rows, WEFT_READ(Health)));
    *(size_t *)view->context += view->count * rows;
}

WORLD_TEST(query, loops_nest) {
    spawn_crowd(200);
    spawn_health(1);
    size_t pairs = 0;
    ASSERT_OK(EACH(count_pairs, &pairs, WEFT_READ(Position)));
    ASSERT_EQ(pairs, 200 * 201);
}

typedef struct doomed_loop {
    weft_query *query;
    size_t rows;
} doomed_loop;

static void destroy_own_query(weft_view *view) {
    doomed_loop *loop = view->context;
    weft_query_destroy(loop->query);
    loop->query = NULL;
    loop->rows += WEFT_COLUMN(view, Health) ? view->count : 0;
}

WORLD_TEST(query, a_loop_goes_on_when_its_query_is_destroyed) {
    spawn_crowd(300);
    spawn_health(1);
    doomed_loop loop = {.query = QUERY(WEFT_READ(Health))};
    ASSERT_OK(weft_query_each(loop.query, destroy_own_query, &loop));
    ASSERT_EQ(loop.rows, 301);
}

WORLD_TEST(query, can_be_destroyed_in_any_order) {
    weft_query *queries[] = {QUERY(WEFT_READ(Health)), QUERY(WEFT_READ(Health)),
                             QUERY(WEFT_READ(Health)), QUERY(WEFT_READ(Health))};
    weft_query_destroy(queries[1]);
    weft_query_destroy(queries[3]);
    weft_query_destroy(queries[0]);
    spawn_crowd(2);
    ASSERT_EQ(weft_query_count(queries[2]), 2);
}

WORLD_TEST(query, a_term_with_a_bad_descriptor_is_refused) {
    const weft_type odd = {.name = "Odd", .size = 12, .align = 3};
    ASSERT_REFUSED(QUERY({.type = &odd, .access = WEFT_ACCESS_READ}), WEFT_ERR_INVALID, "Odd");
}

/* Terms that both require and exclude one type. */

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
