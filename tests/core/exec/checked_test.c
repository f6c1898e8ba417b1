/* The mistakes that only a `checked` world catches. */
#include "tests/support/fixture.h"

#define CHECKED_TEST(name) FIXTURE_TEST(checked, name, .threads = 3, .checked = true)

/* Casts const away, as a careless program does. */
static void *writable(const void *pointer) {
    return (void *)pointer;
}

static void write_const_column(weft_view *view) {
    ((Health *)writable(WEFT_COLUMN(view, Health)))[view->count - 1].points++;
}

CHECKED_TEST(a_write_through_a_const_column_is_reported) {
    spawn_crowd(300);
    SYSTEM(.name = "honest", .each = idle, .terms = {WEFT_READ(Health)});
    SYSTEM(.name = "cheat", .each = write_const_column,
           .terms = {WEFT_READ(Position), WEFT_READ(Health)});
    ASSERT_FAILS(run_frame(), WEFT_ERR_ACCESS, "cheat", "Health");
}

CHECKED_TEST(a_write_through_a_const_optional_column_is_reported) {
    spawn_crowd(1);
    SYSTEM(.name = "cheat", .each = write_const_column, .terms = {WEFT_READ_OPTIONAL(Health)});
    ASSERT_FAILS(run_frame(), WEFT_ERR_ACCESS, "cheat", "Health");
}

CHECKED_TEST(a_write_through_a_const_column_in_a_loop_is_reported) {
    spawn_crowd(300);
    ASSERT_FAILS(EACH(write_const_column, NULL, WEFT_READ(Health)), WEFT_ERR_ACCESS, "Health");
}

static void write_const_in_inner_query(weft_view *view) {
    weft_view_each(view, view->context, write_const_column, NULL);
}

CHECKED_TEST(a_write_through_a_const_column_of_an_inner_query_is_reported) {
    spawn_crowd(300);
    weft_query *query = QUERY(WEFT_READ(Health));
    SYSTEM(.name = "cheat", .run = write_const_in_inner_query, .queries = {query},
           .context = query);
    ASSERT_FAILS(run_frame(), WEFT_ERR_ACCESS, "cheat", "Health");
}

static void write_const_resource(weft_view *view) {
    ((Score *)writable(WEFT_RESOURCE(view, Score)))->total++;
}

CHECKED_TEST(a_write_through_a_const_resource_is_reported) {
    spawn_crowd(300);
    ASSERT_OK(WEFT_RESOURCE_SET(world, Score, 0));
    SYSTEM(.name = "rows", .each = write_const_resource, .terms = {WEFT_READ_RESOURCE(Score)});
    SYSTEM(.name = "once", .run = write_const_resource, .terms = {WEFT_READ_RESOURCE(Score)});
    ASSERT_FAILS(run_frame(), WEFT_ERR_ACCESS, "rows", "Score");
    ASSERT_REPORTED(WEFT_ERR_ACCESS, "once", "Score");
}

static void write_one_too_many(weft_view *view) {
    Health *health = WEFT_COLUMN_MUT(view, Health);
    for (size_t i = 0; i <= view->count; i++)
        health[i].points = -7;
}

CHECKED_TEST(a_write_past_the_last_row_of_an_archetype_of_any_length_is_reported) {
    SYSTEM(.name = "overrun", .each = write_one_too_many, .terms = {WEFT_WRITE(Health)});
    for (int rows = 1; rows <= 128; rows++) {
        spawn_crowd(1);
        if (rows % 2) ASSERT_OK(weft_world_trim(world));
        ASSERT_FAILS(run_frame(), WEFT_ERR_ACCESS, "overrun", "Health", "past");
        ASSERT_EQ(WEFT_GET(world, 1, Position)->x, 0);
    }
}

static void overrun_first_chunk(weft_view *view) {
    if (view->entities[0] == 1) write_one_too_many(view);
}

CHECKED_TEST(a_write_into_the_next_chunk_is_reported) {
    spawn_crowd(300);
    SYSTEM(.name = "overrun", .each = overrun_first_chunk, .terms = {WEFT_WRITE(Health)},
           .grain = 10);
    ASSERT_FAILS(run_frame(), WEFT_ERR_ACCESS, "overrun", "Health", "past");
}

static weft_view *kept_view;
static weft_commands *kept_commands;

static void keep(weft_view *view) {
    kept_view = view;
    kept_commands = view->commands;
}

static void add_view_keeper(void) {
    spawn_crowd(1);
    SYSTEM(.name = "hoarder", .each = keep, .terms = {WEFT_WRITE(Health)}, .defers = true);
}

static void use_kept_view(weft_view *view) {
    (void)view;
    WEFT_COLUMN_MUT(kept_view, Health)->points = 9;
}

CHECKED_TEST(a_view_used_after_the_run_is_reported) {
    add_view_keeper();
    ASSERT_OK(run_frame());
    use_kept_view(NULL);
    ASSERT_REPORTED(WEFT_ERR_ACCESS, "hoarder", "Health");
    ASSERT_EQ(health_of(1), 0);
}

CHECKED_TEST(a_view_used_by_a_later_system_is_reported) {
    add_view_keeper();
    SYSTEM(.name = "later", .each = use_kept_view, .terms = {WEFT_WRITE(Health)});
    ASSERT_FAILS(run_frame(), WEFT_ERR_ACCESS, "hoarder", "Health");
    ASSERT_EQ(health_of(1), 0);
}

CHECKED_TEST(a_view_used_after_its_loop_is_reported) {
    spawn_crowd(1);
    ASSERT_OK(EACH(keep, NULL, WEFT_WRITE(Health)));
    use_kept_view(NULL);
    ASSERT_REPORTED(WEFT_ERR_ACCESS, "Health");
    ASSERT_EQ(health_of(1), 0);
}

CHECKED_TEST(every_use_of_a_view_whose_schedule_is_gone_is_reported) {
    add_view_keeper();
    ASSERT_OK(run_frame());
    weft_schedule_destroy(schedule);
    cr_assert(is_zeroed(WEFT_LOOKUP(kept_view, 1, Position), sizeof(Position)));
    ASSERT_REPORTED(WEFT_ERR_ACCESS, "hoarder", "Position");
    cr_assert(is_zeroed(WEFT_RESOURCE(kept_view, Score), sizeof(Score)));
    ASSERT_REPORTED(WEFT_ERR_ACCESS, "hoarder", "Score");
    ASSERT_REFUSED(weft_view_alive(kept_view, 1), WEFT_ERR_ACCESS, "hoarder");
    ASSERT_FAILS(weft_view_each(kept_view, QUERY(WEFT_READ(Health)), idle, NULL), WEFT_ERR_ACCESS,
                 "hoarder");
}

CHECKED_TEST(commands_used_after_the_run_is_reported) {
    add_view_keeper();
    ASSERT_OK(run_frame());
    ASSERT_REFUSED(WEFT_DEFER_SPAWN(kept_commands, NEW_OWNED(1)), WEFT_ERR_ACCESS, "hoarder");
    ASSERT_FAILS(weft_defer_despawn(kept_commands, 1), WEFT_ERR_ACCESS, "hoarder");
    ASSERT_OK(run_frame());
    ASSERT_EQ(weft_entity_count(world), 1);
}

static void use_kept_commands(weft_view *view) {
    weft_defer_despawn(kept_commands, view->entities[0]);
}

CHECKED_TEST(commands_used_by_a_later_system_is_reported) {
    add_view_keeper();
    SYSTEM(.name = "later", .each = use_kept_commands, .defers = true);
    ASSERT_FAILS(run_frame(), WEFT_ERR_ACCESS, "hoarder");
    cr_assert(weft_alive(world, 1));
}

static void heal_rows(weft_view *view) {
    Health *health = WEFT_COLUMN_MUT(view, Health);
    for (size_t i = 0; i < view->count; i++)
        health[i].points++;
}

static void heal_neighbours(weft_view *view) {
    for (size_t i = 0; i < view->count; i++) {
        Health *health = WEFT_LOOKUP_MUT(view, view->entities[i] + 1, Health);
        if (health) health->points++;
    }
}

static void heal_by_query(weft_view *view) {
    weft_view_each(view, view->context, heal_rows, NULL);
}

static void split(weft_view *view) {
    WEFT_RESOURCE_MUT(view, Score)->total++;
    WEFT_DEFER_SPAWN(view->commands, WEFT_VALUE(Health, WEFT_COLUMN(view, Health)->points));
}

static void use_world(weft_view *view) {
    WEFT_RESOURCE_GET(view->world, Score)->total++;
    WEFT_GET_MUT(view->world, 1, Health)->points++;
}

/* Every write here is declared, though many land in a const column or beyond the chunk. */
static uint64_t run_correct_program(void) {
    spawn_crowd(300);
    ASSERT_OK(WEFT_RESOURCE_SET(world, Score, 0));
    weft_query *query = QUERY(WEFT_WRITE(Health));
    SYSTEM(.name = "a", .each = heal_rows, .terms = {WEFT_WRITE(Health)}, .grain = 7);
    SYSTEM(.name = "b", .each = heal_neighbours,
           .terms = {WEFT_READ(Health), WEFT_WRITE_OTHERS(Health)});
    SYSTEM(.name = "c", .each = heal_neighbours,
           .terms = {WEFT_WRITE(Health), WEFT_WRITE_OTHERS(Health)});
    SYSTEM(.name = "d", .each = heal_by_query, .terms = {WEFT_READ(Health)}, .queries = {query},
           .context = query);
    SYSTEM(.name = "e", .each = heal_by_query, .terms = {WEFT_WRITE(Health)}, .queries = {query},
           .context = query);
    SYSTEM(.name = "f", .each = split, .defers = true,
           .terms = {WEFT_READ(Health), WEFT_READ_OPTIONAL(Frozen), WEFT_READ_RESOURCE(Score),
                     WEFT_WRITE_RESOURCE(Score), WEFT_READ_RESOURCE(Target)});
    SYSTEM(.name = "g", .run = use_world, .exclusive = true, .terms = {WEFT_READ_RESOURCE(Score)});
    for (int frame = 0; frame < 5; frame++)
        ASSERT_OK(run_frame());
    return weft_world_hash(world);
}

CHECKED_TEST(a_correct_program_reports_nothing_and_has_the_same_result) {
    const uint64_t checked = run_correct_program();
    fixture_reopen((fixture_desc){.threads = 3});
    ASSERT_EQ(run_correct_program(), checked);
}

static void write_through_world(weft_view *view) {
    ASSERT_OK(WEFT_SET(view->world, view->entities[0], Health, -1));
    WEFT_GET_MUT(view->world, 129, Position)->y++;
    WEFT_RESOURCE_GET(view->world, Score)->total++;
}

CHECKED_TEST(a_loop_that_writes_through_its_world_is_not_reported) {
    spawn_crowd(300);
    ASSERT_OK(WEFT_RESOURCE_SET(world, Score, 0));
    ASSERT_OK(EACH(write_through_world, NULL, WEFT_READ(Health), WEFT_WRITE(Position),
                   WEFT_READ_RESOURCE(Score)));
    ASSERT_EQ(score(), 3);
}

static void heal_and_score(weft_view *view) {
    heal_rows(view);
    WEFT_RESOURCE_MUT(view, Score)->total++;
}

static void loop_on_own_terms(weft_view *view) {
    weft_query_each(view->context, heal_and_score, NULL);
}

static weft_query *healing_query(void) {
    spawn_crowd(300);
    ASSERT_OK(WEFT_RESOURCE_SET(world, Score, 0));
    return QUERY(WEFT_WRITE(Health), WEFT_WRITE_RESOURCE(Score));
}

CHECKED_TEST(a_loop_may_write_the_resource_that_its_exclusive_system_reads) {
    SYSTEM(.name = "outer", .run = loop_on_own_terms, .exclusive = true,
           .terms = {WEFT_READ_RESOURCE(Score)}, .context = healing_query());
    ASSERT_OK(run_frame());
    ASSERT_EQ(score(), 3);
}

CHECKED_TEST(a_loop_may_write_the_const_column_and_later_rows_of_the_loop_around_it) {
    weft_query *query = healing_query();
    ASSERT_OK(EACH(loop_on_own_terms, query, WEFT_READ(Health)));
    ASSERT_OK(EACH(loop_on_own_terms, query, WEFT_WRITE(Health)));
    ASSERT_EQ(health_of(1), 6);
    ASSERT_EQ(health_of(129), 128 + 6);
}

static void loop_and_write_const(weft_view *view) {
    weft_query_each(view->context, idle, NULL);
    write_const_column(view);
}

CHECKED_TEST(an_inner_loop_permits_writes_only_to_the_columns_that_it_writes) {
    spawn_crowd(300);
    weft_query *query = QUERY(WEFT_READ(Health), WEFT_WRITE(Position));
    ASSERT_FAILS(EACH(loop_and_write_const, query, WEFT_READ(Health)), WEFT_ERR_ACCESS, "Health");
}

static void flip_first_id(weft_view *view) {
    *(weft_entity *)writable(view->entities) ^= UINT64_C(1) << 40;
}

CHECKED_TEST(a_write_to_the_ids_is_reported) {
    spawn_crowd(1);
    SYSTEM(.name = "forger", .each = flip_first_id);
    /* The second frame undoes the damage of the first. */
    for (int frame = 0; frame < 2; frame++)
        ASSERT_FAILS(run_frame(), WEFT_ERR_ACCESS, "forger", "entities");
}

static void nest_loops(weft_view *view) {
    Health *health = WEFT_COLUMN_MUT(view, Health);
    if (--health->points > 0) weft_view_each(view, view->context, nest_loops, view->context);
    ASSERT_EQ(WEFT_COLUMN(view, Health)->points, 0);
}

CHECKED_TEST(loops_may_nest_deeper_than_there_are_spare_views) {
    spawn_health(50);
    weft_query *query = QUERY(WEFT_WRITE(Health));
    ASSERT_OK(weft_query_each(query, nest_loops, query));
}
