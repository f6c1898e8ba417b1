/* Iterators: plain loops, and random access through a query. */
#include "tests/support/storage.h"

static void spawn_two_kinds(void) {
    spawn_crowd(300);
    for (int32_t i = 0; i < 5; i++)
        spawn_health(1000 + i);
}

/* A structural change, which an open iterator must stop. */
static bool world_is_locked(void) {
    if (weft_spawn(world, NULL, 0)) return false;
    ASSERT_REPORTED(WEFT_ERR_BUSY, "weft_spawn", "iteration");
    return true;
}

static void compare_with_next(weft_view *view) {
    const weft_view *twin = weft_iter_next(view->context);
    ASSERT_EQ(twin->count, view->count);
    ASSERT_EQ(twin->entities == view->entities, true);
    ASSERT_EQ(WEFT_COLUMN(twin, Health) == WEFT_COLUMN(view, Health), true);
}

WORLD_TEST(iter, gives_the_chunks_of_a_callback_loop) {
    spawn_two_kinds();
    weft_query *query = QUERY(WEFT_READ(Health));
    weft_iter iter;
    ASSERT_OK(weft_iter_begin(&iter, &(weft_iter_desc){.query = query}));
    ASSERT_OK(weft_query_each(query, compare_with_next, &iter));
    ASSERT_EQ(weft_iter_next(&iter) || weft_iter_next(&iter), false);
    weft_iter_end(&iter);
}

WORLD_TEST(iter, allocates_nothing) {
    spawn_two_kinds();
    weft_query *query = QUERY(WEFT_WRITE(Health));
    const size_t calls = heap.calls;
    WEFT_FOR(view, query) {
        Health *health = WEFT_COLUMN_MUT(view, Health);
        for (size_t i = 0; i < view->count; i++)
            health[i].points++;
    }
    ASSERT_EQ(heap.calls, calls);
    ASSERT_EQ(health_of(300), 300);
    ASSERT_EQ(health_of(305), 1005);
}

WORLD_TEST(iter, goes_entity_by_entity_with_columns_found_by_type) {
    spawn_two_kinds();
    size_t seen = 0;
    WEFT_FOR(row, QUERY(WEFT_READ_OPTIONAL(Position), WEFT_READ(Health)), .grain = 1) {
        ASSERT_EQ(row->count, 1);
        ASSERT_EQ(row->entities[0], seen < 5 ? 301 + seen : seen - 4);
        ASSERT_EQ(WEFT_COLUMN(row, Health)->points, health_of(row->entities[0]));
        ASSERT_EQ(WEFT_COLUMN(row, Position) == NULL, seen < 5);
        seen++;
    }
    ASSERT_EQ(seen, 305);
}

WORLD_TEST(iter, cuts_each_block_by_the_grain) {
    spawn_two_kinds();
    const size_t expected[] = {5, 100, 28, 100, 28, 44};
    size_t seen = 0;
    WEFT_FOR(view, QUERY(WEFT_READ(Health)), .grain = 100) {
        cr_assert_lt(seen, LENGTH(expected));
        ASSERT_EQ(view->count, expected[seen++]);
    }
    ASSERT_EQ(seen, LENGTH(expected));
}

WORLD_TEST(iter, crosses_segments) {
    for (size_t i = 0; i < 2 * FREIGHT_ROWS + 3; i++)
        spawn_in_archetype(0, WEFT_TYPE(Freight));
    size_t seen = 0;
    WEFT_FOR(view, QUERY(WEFT_READ(Freight)), .grain = SIZE_MAX) {
        for (size_t i = 0; i < view->count; i++, seen++)
            ASSERT_EQ(&WEFT_COLUMN(view, Freight)[i] == WEFT_GET(world, seen + 1, Freight), true);
    }
    ASSERT_EQ(seen, 2 * FREIGHT_ROWS + 3);
}

WORLD_TEST(iter, without_terms_visits_every_entity_even_an_empty_one) {
    weft_query *all = weft_query_create(world, NULL);
    WEFT_FOR(view, all) cr_assert_fail("there are no entities yet");
    const weft_entity expected[] = {weft_spawn(world, NULL, 0),
                                    WEFT_SPAWN(world, WEFT_DEFAULT(Frozen)), spawn_health(1)};
    size_t seen = 0;
    WEFT_FOR(view, all) ASSERT_EQ(view->entities[0], expected[seen++ % 3]);
    ASSERT_EQ(seen, 3);
}

static weft_entity first_of(weft_query *query) {
    WEFT_FOR(view, query) return view->entities[0];
    return WEFT_NO_ENTITY;
}

WORLD_TEST(iter, is_left_safely_by_break_return_and_goto) {
    spawn_two_kinds();
    weft_query *query = QUERY(WEFT_READ(Health));
    size_t turns = 0;
    WEFT_FOR(view, query, .grain = 1) {
        ASSERT_EQ(world_is_locked(), true);
        if (++turns < 3) continue;
        break;
    }
    ASSERT_EQ(turns, 3);
    ASSERT_EQ(world_is_locked(), false);

    ASSERT_EQ(first_of(query), 301);
    ASSERT_EQ(world_is_locked(), false);

    WEFT_FOR(outer, query) {
        WEFT_FOR(inner, query) goto out;
        cr_assert_fail("the goto was passed");
    }
out:
    ASSERT_EQ(world_is_locked(), false);
}

WORLD_TEST(iter, evaluates_its_query_once) {
    spawn_two_kinds();
    weft_query *queries[] = {QUERY(WEFT_READ(Health)), NULL};
    size_t next = 0;
    WEFT_FOR(view, queries[next++]) ASSERT_EQ(next, 1);
    ASSERT_EQ(next, 1);
}

WORLD_TEST(iter, queues_on_the_buffer_of_the_world) {
    spawn_crowd(10);
    WEFT_FOR(row, QUERY(WEFT_READ(Health)), .grain = 1) {
        ASSERT_EQ(row->world == world, true);
        if (WEFT_COLUMN(row, Health)->points % 2)
            ASSERT_OK(weft_defer_despawn(row->commands, row->entities[0]));
        ASSERT_FAILS(weft_flush(world), WEFT_ERR_BUSY, "weft_flush");
    }
    ASSERT_OK(weft_flush(world));
    ASSERT_EQ(weft_entity_count(world), 5);
}

WORLD_TEST(iter, locks_the_world_until_the_last_iterator_ends_in_any_order) {
    spawn_crowd(3);
    const weft_iter_desc desc = {.query = QUERY(WEFT_READ(Health))};
    for (size_t first = 0; first < 2; first++) {
        weft_iter iters[2];
        ASSERT_OK(weft_iter_begin(&iters[0], &desc));
        ASSERT_OK(weft_iter_begin(&iters[1], &desc));
        weft_iter_end(&iters[first]);
        weft_iter_end(&iters[first]);
        ASSERT_EQ(world_is_locked(), true);
        ASSERT_EQ(weft_iter_next(&iters[first]) == NULL, true);
        ASSERT_EQ(weft_iter_next(&iters[!first])->count, 3);
        weft_iter_end(&iters[!first]);
        ASSERT_EQ(world_is_locked(), false);
    }
}

WORLD_TEST(iter, keeps_a_destroyed_query_until_it_ends) {
    spawn_crowd(3);
    weft_query *query = QUERY(WEFT_READ(Health));
    size_t seen = 0;
    WEFT_FOR(row, query, .grain = 1) {
        if (seen++ == 0) weft_query_destroy(query);
    }
    ASSERT_EQ(seen, 3);
}

static void loop_inside(weft_view *view) {
    WEFT_FOR(inner, view->context, .within = view) WEFT_COLUMN_MUT(inner, Health)->points += 10;
    WEFT_FOR(inner, view->context) WEFT_COLUMN_MUT(inner, Health)->points += 100;
    ASSERT_EQ(weft_despawn(world, 1), WEFT_ERR_BUSY);
}

FIXTURE_TEST(iter, may_write_what_a_checked_callback_around_it_reads, .checked = true) {
    const weft_entity entity = spawn_health(1);
    ASSERT_FAILS(EACH(loop_inside, QUERY(WEFT_WRITE(Health)), WEFT_READ(Health)), WEFT_ERR_BUSY,
                 "weft_despawn");
    ASSERT_EQ(health_of(entity), 111);
}

static void write_by_seeking(weft_view *view) {
    weft_view *found;
    ASSERT_OK(weft_iter_seek(view->context, view->entities[0], &found));
    WEFT_COLUMN_MUT(found, Health)->points++;
}

FIXTURE_TEST(iter, may_write_what_a_checked_callback_within_it_reads, .checked = true) {
    const weft_entity entity = spawn_health(1);
    weft_iter iter;
    ASSERT_OK(weft_iter_begin(&iter, &(weft_iter_desc){.query = QUERY(WEFT_WRITE(Health))}));
    ASSERT_OK(EACH(write_by_seeking, &iter, WEFT_READ(Health)));
    weft_iter_end(&iter);
    ASSERT_EQ(health_of(entity), 2);
}

WORLD_TEST(iter, seeks_and_tells_a_dead_entity_from_one_that_does_not_match) {
    spawn_two_kinds();
    ASSERT_OK(WEFT_ADD(world, 7, Frozen));
    ASSERT_OK(WEFT_ADD(world, 8, Burning));
    ASSERT_OK(weft_despawn(world, 9));
    weft_query *query = QUERY(WEFT_WRITE(Health), WEFT_READ(Position), WEFT_WITHOUT(Frozen));
    QUERY(WEFT_READ(Health));
    weft_iter iter;
    ASSERT_OK(weft_iter_begin(&iter, &(weft_iter_desc){.query = query}));
    weft_view *view;
    for (const weft_entity *next = (const weft_entity[]){200, 8, 1, 2, 0}; *next; next++) {
        ASSERT_OK(weft_iter_seek(&iter, *next, &view));
        ASSERT_EQ(view->count, 1);
        ASSERT_EQ(view->entities[0], *next);
        WEFT_COLUMN_MUT(view, Health)->points = -WEFT_COLUMN(view, Position)->x;
        ASSERT_EQ(health_of(*next), 1 - (int32_t)*next);
    }
    ASSERT_EQ(weft_iter_seek(&iter, 7, &view), WEFT_ERR_ABSENT);
    ASSERT_EQ(view == NULL, true);
    ASSERT_EQ(weft_iter_seek(&iter, 301, &view), WEFT_ERR_ABSENT);
    ASSERT_EQ(weft_iter_seek(&iter, 9, &view), WEFT_ERR_DEAD_ENTITY);
    ASSERT_EQ(weft_iter_seek(&iter, WEFT_NO_ENTITY, &view), WEFT_ERR_DEAD_ENTITY);
    weft_iter_end(&iter);
}

WORLD_TEST(iter, goes_on_from_where_it_was_after_a_seek) {
    spawn_crowd(5);
    weft_iter iter;
    weft_view *view;
    ASSERT_OK(weft_iter_begin(&iter, &(weft_iter_desc){QUERY(WEFT_READ(Health)), NULL, 2}));
    const Health *first = WEFT_COLUMN(weft_iter_next(&iter), Health);
    ASSERT_OK(weft_iter_seek(&iter, 5, &view));
    view = weft_iter_next(&iter);
    ASSERT_EQ(view->entities[0], 3);
    ASSERT_EQ(view->count, 2);
    ASSERT_EQ(first[1].points, 1);
    weft_iter_end(&iter);
}

/* Sets each Position to the first Score above its x, and to its own mirror's Health. */
static void search_from_system(weft_view *view) {
    weft_query **queries = view->context;
    Position *position = WEFT_COLUMN_MUT(view, Position);
    weft_iter healths;
    weft_iter_begin(&healths, &(weft_iter_desc){.query = queries[1], .within = view});
    for (size_t i = 0; i < view->count; i++) {
        WEFT_FOR(row, queries[0], .within = view, .grain = 1) {
            if (WEFT_COLUMN(row, Score)->total <= position[i].x) continue;
            position[i].x = (int32_t)WEFT_COLUMN(row, Score)->total;
            if (i == 0) WEFT_DEFER_SPAWN(row->commands, WEFT_VALUE(Target, view->entities[0]));
            break;
        }
        weft_view *mirror;
        if (weft_iter_seek(&healths, 1001 - view->entities[i], &mirror) == WEFT_OK)
            position[i].y = WEFT_COLUMN(mirror, Health)->points;
    }
    weft_iter_end(&healths);
}

FRAME_TEST(iter, loops_and_seeks_in_a_parallel_system) {
    spawn_crowd(1000);
    for (int64_t total = 250; total <= 1000; total += 250)
        WEFT_SPAWN(world, WEFT_VALUE(Score, total));
    weft_query *queries[] = {QUERY(WEFT_READ(Score)), QUERY(WEFT_READ(Health))};
    SYSTEM(.name = "search", .each = search_from_system, .terms = {WEFT_WRITE(Position)},
           .queries = {queries[0], queries[1]}, .context = queries, .defers = true);
    ASSERT_OK(run_frame());
    ASSERT_EQ(weft_system_find(schedule, "search")->serial_reason == NULL, true);
    for (int32_t i = 0; i < 1000; i++) {
        const Position *position = WEFT_GET(world, (weft_entity)i + 1, Position);
        ASSERT_EQ(position->x, (i / 250 + 1) * 250);
        ASSERT_EQ(position->y, 999 - i);
    }
    for (weft_entity lane = 0; lane < 8; lane++)
        ASSERT_EQ(WEFT_GET(world, 1005 + lane, Target)->entity, 1 + 128 * lane);
}

static void loop_without_permission(weft_view *view) {
    WEFT_FOR(inner, view->context, .within = view) abort();
    WEFT_FOR(inner, view->context) abort();
}

FRAME_TEST(iter, in_a_system_needs_its_view_and_a_listed_query) {
    spawn_crowd(300);
    SYSTEM(.name = "rash", .each = loop_without_permission, .context = QUERY(WEFT_READ(Health)));
    ASSERT_FAILS(run_frame(), WEFT_ERR_ACCESS, "rash", "weft_iter_begin", ".queries");
    ASSERT_REPORTED(WEFT_ERR_BUSY, "rash", "weft_iter_begin", "through the view");
}

static void loop_then_spawn(weft_view *view) {
    WEFT_FOR(inner, view->context, .within = view) {
        WEFT_COLUMN_MUT(inner, Health)->points++;
        break;
    }
    weft_spawn(view->world, NULL, 0);
}

FIXTURE_TEST(iter, unlocks_the_world_for_an_exclusive_system_when_it_ends, .threads = 1) {
    const weft_entity entity = spawn_health(1);
    SYSTEM(.name = "alone", .run = loop_then_spawn, .exclusive = true,
           .context = QUERY(WEFT_WRITE(Health)));
    ASSERT_OK(run_frame());
    ASSERT_EQ(health_of(entity), 2);
    ASSERT_EQ(weft_entity_count(world), 2);
}

static void copy_first_health(weft_view *view) {
    WEFT_FOR(row, view->context, .within = view, .grain = 1) {
        WEFT_DEFER_SET(row->commands, view->entities[0], Score, WEFT_COLUMN(row, Health)->points);
        break;
    }
    ASSERT_EQ(weft_query_entities(view->context, NULL, NULL, 0), 2);
}

WORLD_TEST(iter, works_in_a_hook) {
    const weft_entity first = spawn_health(4);
    const weft_entity second = spawn_health(5);
    weft_query *query = QUERY(WEFT_READ(Health));
    weft_hook_create(world, &(weft_hook_desc){.name = "copy",
                                              .terms = {WEFT_READ(Position)},
                                              .on_add = copy_first_health,
                                              .context = query});
    ASSERT_OK(WEFT_SET(world, second, Position, 0, 0));
    ASSERT_OK(weft_flush(world));
    ASSERT_EQ(WEFT_GET(world, second, Score)->total, 4);

    /*
     * Replacing a value runs the hook inside an iterator, which must still lock the world
     * afterwards.
     */
    WEFT_FOR(view, query) {
        WEFT_GET_MUT(world, first, Health)->points = 6;
        ASSERT_OK(WEFT_SET(world, second, Position, 1, 1));
        ASSERT_EQ(world_is_locked(), true);
    }
    ASSERT_OK(weft_flush(world));
    ASSERT_EQ(WEFT_GET(world, second, Score)->total, 6);
}

static weft_iter forgotten;

static void begin_and_forget(weft_view *view) {
    weft_iter_begin(&forgotten, &(weft_iter_desc){.query = view->context, .within = view});
}

FIXTURE_TEST(iter, left_open_by_an_exclusive_system_is_reported, .threads = 1) {
    spawn_health(1);
    SYSTEM(.name = "careless", .run = begin_and_forget, .exclusive = true,
           .context = QUERY(WEFT_READ(Health)));
    ASSERT_FAILS(run_frame(), WEFT_ERR_INVALID, "careless", "weft_iter_end");
    ASSERT_EQ(world_is_locked(), false);
    WEFT_FOR(view, QUERY(WEFT_READ(Health))) {
        ASSERT_REFUSED(weft_iter_next(&forgotten), WEFT_ERR_INVALID, "outlived");
        weft_iter_end(&forgotten);
        ASSERT_EQ(world_is_locked(), true);
    }
}

WORLD_TEST(iter, is_refused_after_the_callback_that_began_it) {
    spawn_health(1);
    ASSERT_OK(EACH(begin_and_forget, QUERY(WEFT_READ(Health)), WEFT_READ(Health)));
    ASSERT_EQ(world_is_locked(), false);
    ASSERT_REFUSED(weft_iter_next(&forgotten), WEFT_ERR_INVALID, "weft_iter_next", "outlived");
    weft_iter_end(&forgotten);
}

static void end_too_soon(weft_view *view) {
    weft_iter_end(view->context);
}

WORLD_TEST(iter, cannot_be_ended_from_a_callback_within_it) {
    spawn_health(1);
    weft_iter iter;
    ASSERT_OK(weft_iter_begin(&iter, &(weft_iter_desc){.query = QUERY(WEFT_READ(Health))}));
    ASSERT_FAILS(EACH(end_too_soon, &iter, WEFT_READ(Health)), WEFT_ERR_BUSY, "weft_iter_end");
    ASSERT_EQ(world_is_locked(), true);
    weft_iter_end(&iter);
    ASSERT_EQ(world_is_locked(), false);
}

WORLD_TEST(iter, gives_a_dummy_buffer_for_an_undeclared_column_until_it_ends) {
    spawn_crowd(3);
    weft_query *query = QUERY(WEFT_READ(Health));
    const size_t bytes = heap.bytes;
    WEFT_FOR(view, query) {
        Position *scratch = WEFT_COLUMN_MUT(view, Position);
        ASSERT_REPORTED(WEFT_ERR_ACCESS, "weft_column_mut", "WEFT_WRITE(Position)");
        const size_t with_scratch = heap.bytes;
        ASSERT_OK(weft_query_each(query, idle, NULL));
        ASSERT_EQ(heap.bytes, with_scratch);
        scratch[2].x = 77;
    }
    ASSERT_EQ(heap.bytes, bytes);
    ASSERT_EQ(WEFT_GET(world, 3, Position)->x, 2);
}

WORLD_TEST(iter, refuses_its_view_once_it_has_ended) {
    spawn_health(1);
    weft_iter iter;
    ASSERT_OK(weft_iter_begin(&iter, &(weft_iter_desc){.query = QUERY(WEFT_READ(Health))}));
    weft_view *view = weft_iter_next(&iter);
    weft_iter_end(&iter);
    ASSERT_REFUSED(weft_view_alive(view, 1), WEFT_ERR_ACCESS, "weft_view_alive");
    ASSERT_EQ(weft_iter_seek(&iter, 1, &view), WEFT_ERR_INVALID);
}

static void misuse_with_no_world(void) {
    weft_iter iter = {{0}};
    weft_view *view;
    weft_iter_end(&iter);
    weft_iter_end(NULL);
    ASSERT_EQ(weft_iter_next(NULL) == NULL, true);
    ASSERT_EQ(weft_iter_seek(&iter, 1, &view), WEFT_ERR_INVALID);
    ASSERT_EQ(weft_iter_begin(&iter, NULL), WEFT_ERR_INVALID);
    ASSERT_EQ(weft_iter_next(&iter) == NULL, true);

    ASSERT_OK(weft_iter_begin(&iter, &(weft_iter_desc){.query = QUERY(WEFT_READ(Health))}));
    weft_iter copy = iter;
    weft_iter_end(&copy);
    ASSERT_EQ(world_is_locked(), true);
    weft_iter_end(&iter);
}

WORLD_TEST(iter, refuses_null_and_stray_arguments) {
    ASSERT_MENTIONS(stderr_of(misuse_with_no_world), "weft_iter_next: the iterator is NULL",
                    "weft_iter_seek: the iterator was never begun",
                    "weft_iter_begin: the query is NULL", "weft_iter_end: the iterator was");
    const weft_iter_desc desc = {.query = QUERY(WEFT_READ(Health))};
    ASSERT_FAILS(weft_iter_begin(NULL, &desc), WEFT_ERR_INVALID, "weft_iter_begin", "NULL");
    weft_iter iter;
    ASSERT_OK(weft_iter_begin(&iter, &desc));
    ASSERT_FAILS(weft_iter_seek(&iter, 1, NULL), WEFT_ERR_INVALID, "weft_iter_seek", "NULL");
    weft_world_destroy(world);
    ASSERT_REPORTED(WEFT_ERR_BUSY, "weft_world_destroy");
    weft_iter_end(&iter);
}

WORLD_TEST(iter, refuses_a_query_of_another_world) {
    spawn_health(1);
    weft_world *other = another_world();
    weft_query *foreign = weft_query_create(other, NULL);
    WEFT_FOR(view, QUERY(WEFT_READ(Health))) WEFT_FOR(inner, foreign, .within = view) abort();
    ASSERT_REPORTED(WEFT_ERR_INVALID, "weft_iter_begin", "another world");
    weft_world_destroy(other);
}
