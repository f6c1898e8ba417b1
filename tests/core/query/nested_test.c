/* Nested terms, and aspects. */
#include "tests/support/fixture.h"

/* One entity for each set of Health and Position. Queries visit them in this order. */
static weft_entity neither, health, both, position;

static void spawn_four(void) {
    neither = weft_spawn(world, NULL, 0);
    health = spawn_health(1);
    both = spawn_crowd(1);
    position = WEFT_SPAWN(world, WEFT_DEFAULT(Position));
}

/* For each chunk a word with an H and a P for the columns that it gives, or a dash. */
static void spell_columns(weft_view *view) {
    char *end = strchr(view->context, 0);
    if (end != view->context) *end++ = ' ';
    *end++ = WEFT_COLUMN(view, Health) ? 'H' : '-';
    *end = WEFT_COLUMN(view, Position) ? 'P' : '-';
}

#define ASSERT_COLUMNS(expected, ...)                       \
    do {                                                    \
        char spelt[32] = {0};                               \
        ASSERT_OK(EACH(spell_columns, spelt, __VA_ARGS__)); \
        ASSERT_TEXT(spelt, expected);                       \
    } while (0)

WORLD_TEST(nested, all_needs_every_child) {
    spawn_four();
    ASSERT_ROWS(WEFT_ALL(WEFT_READ(Health), WEFT_WITH(Position)), both);
}

WORLD_TEST(nested, any_is_inclusive_and_gives_the_sides_that_are_there) {
    spawn_four();
    ASSERT_ROWS(WEFT_ANY(WEFT_READ(Health), WEFT_READ(Position)), health, both, position);
    ASSERT_COLUMNS("H- HP -P", WEFT_ANY(WEFT_READ(Health), WEFT_READ(Position)));
}

WORLD_TEST(nested, a_side_that_fails_gives_no_column_though_the_type_is_there) {
    spawn_four();
    ASSERT_COLUMNS("-P -P",
                   WEFT_ANY(WEFT_ALL(WEFT_READ(Health), WEFT_WITH(Frozen)), WEFT_READ(Position)));
}

WORLD_TEST(nested, optional_gives_all_of_its_columns_or_none) {
    spawn_four();
    ASSERT_COLUMNS("-- -- HP --", WEFT_OPTIONAL(WEFT_READ(Health), WEFT_WRITE(Position)));
}

WORLD_TEST(nested, a_type_has_one_column_which_any_term_on_it_can_give) {
    spawn_four();
    ASSERT_COLUMNS("H- HP", WEFT_OPTIONAL(WEFT_READ(Health), WEFT_READ(Position)),
                   WEFT_READ(Health));
}

WORLD_TEST(nested, without_a_and_b_matches_a_alone_and_b_alone) {
    spawn_four();
    ASSERT_ROWS(WEFT_NOT_ALL(WEFT_READ(Health), WEFT_READ(Position)), neither, health, position);
    ASSERT_ROWS(WEFT_NOT_ALL(WEFT_ANY(WEFT_READ(Health), WEFT_READ(Position))), neither);
    ASSERT_ROWS(WEFT_NOT_ALL(WEFT_NOT_ALL(WEFT_READ(Health), WEFT_READ(Position))), both);
}

static void ask_for_health(weft_view *view) {
    WEFT_COLUMN(view, Health);
}

WORLD_TEST(nested, a_sub_query_as_a_filter_borrows_nothing) {
    spawn_four();
    ASSERT_ROWS(WEFT_WITH_ALL(WEFT_WRITE(Health), WEFT_READ(Health), WEFT_READ(Position)), both);
    ASSERT_FAILS(EACH(ask_for_health, NULL, WEFT_WITH_ALL(WEFT_READ(Health))), WEFT_ERR_ACCESS,
                 "Health", "not declared");
}

WORLD_TEST(nested, empty_groups_follow_boolean_logic) {
    const weft_term none[] = {{0}};
    spawn_four();
    ASSERT_EQ(weft_query_count(QUERY({.access = WEFT_ACCESS_ALL, .children = none})), 4);
    ASSERT_EQ(weft_query_count(QUERY({.access = WEFT_ACCESS_ANY, .children = none})), 0);
    ASSERT_EQ(weft_query_count(QUERY({.access = WEFT_ACCESS_NOT_ALL, .children = none})), 0);
}

WORLD_TEST(nested, children_are_copied) {
    weft_term sides[] = {WEFT_READ(Health), WEFT_READ(Position), {0}};
    weft_query *query = QUERY({.access = WEFT_ACCESS_ANY, .children = sides});
    memset(sides, 0xFF, sizeof sides);
    spawn_four();
    ASSERT_EQ(weft_query_count(query), 3);
}

WORLD_TEST(nested, the_alias_rule_applies_inside_groups) {
    ASSERT_REFUSED(QUERY(WEFT_WRITE(Health), WEFT_OPTIONAL(WEFT_READ(Health))), WEFT_ERR_INVALID,
                   "weft_query_create", "Health", "keep only the write");
    ASSERT_REFUSED(QUERY(WEFT_ANY(WEFT_READ(Health), WEFT_ALL(WEFT_WRITE(Health)))),
                   WEFT_ERR_INVALID, "Health");
}

static void heal(weft_view *view) {
    Health *healths = WEFT_COLUMN_MUT(view, Health);
    for (size_t i = 0; healths && i < view->count; i++)
        healths[i].points++;
}

WORLD_TEST(nested, changed_may_stand_beside_a_write) {
    const weft_entity entity = spawn_health(1);
    ASSERT_OK(EACH(heal, NULL, WEFT_CHANGED(Health), WEFT_WRITE(Health)));
    ASSERT_OK(EACH(heal, NULL, WEFT_WRITE(Health), WEFT_CHANGED(Health)));
    ASSERT_EQ(health_of(entity), 3);
    ASSERT_FAILS(EACH(heal, NULL, WEFT_CHANGED(Health)), WEFT_ERR_ACCESS, "WEFT_WRITE(Health)");
}

WORLD_TEST(nested, changed_is_refused_where_it_could_skip_nothing) {
    ASSERT_REFUSED(QUERY(WEFT_OPTIONAL(WEFT_ANY(WEFT_CHANGED(Health)))), WEFT_ERR_INVALID,
                   "WEFT_CHANGED(Health)", "WEFT_OPTIONAL");
    ASSERT_REFUSED(QUERY(WEFT_WITH_ALL(WEFT_CHANGED(Health))), WEFT_ERR_INVALID, "WEFT_WITH_ALL");
    ASSERT_REFUSED(QUERY(WEFT_NOT_ALL(WEFT_CHANGED(Health))), WEFT_ERR_INVALID, "WEFT_NOT_ALL");
}

WORLD_TEST(nested, others_and_resources_belong_to_the_top_conjunction) {
    cr_assert(QUERY(WEFT_ALL(WEFT_READ_OTHERS(Health), WEFT_ALL(WEFT_WRITE_RESOURCE(Score)))));
    ASSERT_REFUSED(QUERY(WEFT_ANY(WEFT_ALL(WEFT_READ_OTHERS(Health)))), WEFT_ERR_INVALID, "_OTHERS",
                   "Health", "move it out of the WEFT_ANY");
    ASSERT_REFUSED(QUERY(WEFT_OPTIONAL(WEFT_READ_RESOURCE(Score))), WEFT_ERR_INVALID, "_RESOURCE",
                   "Score", "WEFT_OPTIONAL");
    ASSERT_REFUSED(QUERY(WEFT_WITH_ALL(WEFT_WRITE_OTHERS(Health))), WEFT_ERR_INVALID, "Health");
}

WORLD_TEST(nested, a_query_takes_no_injection) {
    const Score *constant = NULL;
    Score *variable = NULL;
    ASSERT_REFUSED(QUERY(WEFT_INJECT(Score, &constant)), WEFT_ERR_INVALID, "weft_query_create",
                   "Score", "WEFT_READ_RESOURCE");
    ASSERT_REFUSED(QUERY(WEFT_ALL(WEFT_INJECT_MUT(Score, &variable))), WEFT_ERR_INVALID,
                   "WEFT_WRITE_RESOURCE");
    ASSERT_REFUSED(
        QUERY({.type = WEFT_TYPE(Score), .access = WEFT_ACCESS_READ, .inject = (void *)&constant}),
        WEFT_ERR_INVALID, "Score", "names no resource");
}

WORLD_TEST(nested, a_group_has_children_and_nothing_else) {
    const weft_term children[] = {WEFT_READ(Health), {0}};
    ASSERT_REFUSED(QUERY(WEFT_READ(Health), {.access = WEFT_ACCESS_ANY}), WEFT_ERR_INVALID,
                   "WEFT_ANY in term 1", ".children");
    ASSERT_REFUSED(
        QUERY({.type = WEFT_TYPE(Health), .access = WEFT_ACCESS_ALL, .children = children}),
        WEFT_ERR_INVALID, "WEFT_ALL", ".type");
    ASSERT_REFUSED(QUERY({.children = children}), WEFT_ERR_INVALID, "term 0");
    ASSERT_REFUSED(QUERY(WEFT_ANY(WEFT_READ(Health), {.access = WEFT_ACCESS_READ})),
                   WEFT_ERR_INVALID, "a child of term 0");
}

WORLD_TEST(nested, a_refused_tree_leaves_no_type_behind) {
    spawn_four();
    const weft_term clash = {.type = CLASHING_POSITION, .access = WEFT_ACCESS_READ};
    ASSERT_REFUSED(QUERY(WEFT_ANY(WEFT_READ(Target), WEFT_WITH_ALL(clash))), WEFT_ERR_INVALID,
                   "Position");
    ASSERT_OK(weft_type_register(world, &(weft_type){.name = "Target", .size = 1}));
}

WORLD_TEST(nested, terms_nest_up_to_the_limit) {
    weft_term lists[WEFT_MAX_DEPTH + 2][2] = {{WEFT_READ(Health)}};
    for (size_t i = 1; i < LENGTH(lists); i++)
        lists[i][0] = (weft_term){.access = WEFT_ACCESS_ANY, .children = lists[i - 1]};
    spawn_four();
    ASSERT_ROWS(lists[WEFT_MAX_DEPTH][0], health, both);
    ASSERT_REFUSED(QUERY(lists[WEFT_MAX_DEPTH + 1][0]), WEFT_ERR_LIMIT, DIGITS(WEFT_MAX_DEPTH));
}

WORLD_TEST(nested, a_group_that_contains_itself_is_refused) {
    weft_term loop[3] = {{.access = WEFT_ACCESS_ALL}, {.access = WEFT_ACCESS_ALL}};
    loop[0].children = loop[1].children = loop;
    ASSERT_REFUSED(QUERY(loop[0]), WEFT_ERR_LIMIT, "contains itself");
}

/* An ANY of `count` tags, each with this access. */
static weft_term any_of_tags(size_t count, weft_access access) {
    static weft_term sides[WEFT_MAX_NESTED_TERMS + 1];
    for (size_t i = 0; i < count; i++) {
        const weft_type *tag = numbered_type(i, 0);
        ASSERT_OK(weft_type_register(world, tag));
        sides[i] = (weft_term){.type = weft_type_find(world, tag->name), .access = access};
    }
    sides[count] = (weft_term){0};
    return (weft_term){.access = WEFT_ACCESS_ANY, .children = sides};
}

WORLD_TEST(nested, a_tree_has_terms_up_to_the_limit) {
    const weft_entity last = weft_spawn(world, NULL, 0);
    ASSERT_OK(weft_add(world, last, numbered_type(WEFT_MAX_NESTED_TERMS - 2, 0)));
    spawn_health(1);
    ASSERT_ROWS(any_of_tags(WEFT_MAX_NESTED_TERMS - 1, WEFT_ACCESS_WITH), last);
    ASSERT_REFUSED(QUERY(any_of_tags(WEFT_MAX_NESTED_TERMS, WEFT_ACCESS_WITH)), WEFT_ERR_LIMIT,
                   DIGITS(WEFT_MAX_NESTED_TERMS));
}

static void count_last_columns(weft_view *view) {
    *(size_t *)view->context += weft_column(view, numbered_type(WEFT_MAX_TERMS - 1, 0)) != NULL;
}

WORLD_TEST(nested, a_tree_gives_columns_up_to_the_limit) {
    weft_spawn(world, &(weft_value){numbered_type(WEFT_MAX_TERMS - 1, 0), NULL}, 1);
    spawn_combination(1);
    size_t given = 0;
    ASSERT_OK(EACH(count_last_columns, &given, any_of_tags(WEFT_MAX_TERMS, WEFT_ACCESS_READ)));
    ASSERT_EQ(given, 1);
    ASSERT_REFUSED(QUERY(any_of_tags(WEFT_MAX_TERMS + 1, WEFT_ACCESS_READ)), WEFT_ERR_LIMIT,
                   DIGITS(WEFT_MAX_TERMS), "columns");
}

#define LIVING WEFT_ASPECT(WEFT_WRITE(Health))
#define DEAD WEFT_ASPECT(WEFT_WITHOUT(Health))
#define PLACED WEFT_ASPECT(WEFT_READ(Position), WEFT_READ_OPTIONAL(Health))
#define SOMETHING \
    WEFT_ASPECT(WEFT_ANY(WEFT_READ(Health), WEFT_READ(Position)), WEFT_WITHOUT(Frozen))
#define REVIVED WEFT_ASPECT(WEFT_WITH(Health), DEAD)
#define ALIASED WEFT_ASPECT(WEFT_WRITE(Health), WEFT_READ(Health))
#define SCORING WEFT_ASPECT(WEFT_READ_RESOURCE(Score))

WORLD_TEST(aspect, includes_excludes_and_has_optional_and_any_terms) {
    spawn_four();
    WEFT_SPAWN(world, WEFT_DEFAULT(Health), WEFT_DEFAULT(Frozen));
    ASSERT_ROWS(SOMETHING, health, both, position);
    ASSERT_COLUMNS("HP -P", PLACED);
}

WORLD_TEST(aspect, several_combine_and_may_name_one_column) {
    spawn_four();
    ASSERT_OK(EACH(heal, NULL, PLACED, LIVING, LIVING, WEFT_READ(Health)));
    ASSERT_EQ(health_of(both), 1);
    ASSERT_EQ(health_of(health), 1);
    ASSERT_REFUSED(QUERY(ALIASED), WEFT_ERR_INVALID, "Health");
}

WORLD_TEST(aspect, the_root_wins_a_conflict_wherever_it_stands) {
    spawn_four();
    ASSERT_ROWS(WEFT_ALL(WEFT_WITH(Health), DEAD), health, both);
    ASSERT_ROWS(WEFT_ALL(LIVING, WEFT_WITHOUT(Health)), neither, position);
    ASSERT_ROWS(WEFT_ALL(WEFT_WITH(Health), LIVING, DEAD), health, both);
}

WORLD_TEST(aspect, the_later_of_two_aspects_wins_a_conflict) {
    spawn_four();
    ASSERT_ROWS(WEFT_ALL(DEAD, LIVING), health, both);
    ASSERT_ROWS(WEFT_ALL(LIVING, DEAD), neither, position);
}

WORLD_TEST(aspect, is_the_root_of_those_that_it_includes) {
    spawn_four();
    ASSERT_ROWS(REVIVED, health, both);
    ASSERT_ROWS(WEFT_ALL(REVIVED, DEAD), neither, position);
}

WORLD_TEST(aspect, an_aspect_that_loses_a_conflict_keeps_its_column_as_optional) {
    spawn_four();
    ASSERT_COLUMNS("-P", LIVING, WEFT_WITHOUT(Health), WEFT_READ(Position));
    ASSERT_OK(EACH(heal, NULL, LIVING, WEFT_WITHOUT(Health)));
}

WORLD_TEST(aspect, conflicts_are_settled_within_one_conjunction_only) {
    spawn_four();
    ASSERT_ROWS(WEFT_ANY(LIVING, DEAD), neither, health, both, position);
    ASSERT_ROWS(WEFT_ALL(WEFT_WITH(Health), WEFT_ANY(DEAD, WEFT_WITH(Position))), both);
}

static void read_score(weft_view *view) {
    *(int64_t *)view->context = WEFT_RESOURCE(view, Score)->total;
}

WORLD_TEST(aspect, may_declare_a_resource) {
    spawn_health(1);
    ASSERT_OK(WEFT_RESOURCE_SET(world, Score, 7));
    int64_t total = 0;
    ASSERT_OK(EACH(read_score, &total, SCORING));
    ASSERT_EQ(total, 7);
}
