/* How iterators, copies and parallel loops read and leave change stamps. */
#include "tests/support/fixture.h"

#include <stdatomic.h>

enum { BLOCK = 128, CROWD = 4 * BLOCK };

static size_t changed_rows_for(weft_query *reader) {
    size_t rows = 0;
    WEFT_FOR(view, reader, .grain = 50) rows += view->count;
    return rows;
}

/* A reader of Health that has seen every entity. */
static weft_query *make_reader(void) {
    spawn_crowd(CROWD);
    weft_query *reader = QUERY(WEFT_CHANGED(Health));
    ASSERT_EQ(changed_rows_for(reader), CROWD);
    ASSERT_EQ(changed_rows_for(reader), 0);
    return reader;
}

static void touch(weft_entity entity) {
    WEFT_GET_MUT(world, entity, Health)->points++;
}

WORLD_TEST(change_stamps, an_iterator_skips_unchanged_blocks) {
    weft_query *reader = make_reader();
    touch(2 * BLOCK);
    touch(3 * BLOCK + 1);
    size_t seen = 0;
    WEFT_FOR(row, reader, .grain = 1) {
        seen++;
        ASSERT_EQ(row->entities[0], seen <= BLOCK ? BLOCK + seen : 2 * BLOCK + seen);
    }
    ASSERT_EQ(seen, 2 * BLOCK);
}

WORLD_TEST(change_stamps, a_loop_that_stops_early_consumes_no_change) {
    weft_query *reader = make_reader();
    touch(1);
    touch(CROWD);
    WEFT_FOR(view, reader) break;

    weft_iter iter;
    weft_view *view;
    ASSERT_OK(weft_iter_begin(&iter, &(weft_iter_desc){.query = reader}));
    ASSERT_OK(weft_iter_seek(&iter, BLOCK, &view));
    ASSERT_EQ(weft_iter_seek(&iter, BLOCK + 1, &view), WEFT_ERR_ABSENT);
    weft_iter_end(&iter);

    weft_entity span[2 * BLOCK];
    ASSERT_EQ(weft_query_entities(reader, NULL, span, LENGTH(span) - 1), LENGTH(span));
    ASSERT_EQ(weft_query_entities(reader, NULL, span, LENGTH(span)), LENGTH(span));
    ASSERT_EQ(span[BLOCK], 3 * BLOCK + 1);
    ASSERT_EQ(changed_rows_for(reader), 0);
}

WORLD_TEST(change_stamps, an_iterator_marks_the_blocks_that_it_showed) {
    weft_query *reader = make_reader();
    weft_query *writer = QUERY(WEFT_WRITE(Health));
    WEFT_FOR(view, writer) if (view->entities[0] > BLOCK) break;
    ASSERT_EQ(changed_rows_for(reader), 2 * BLOCK);

    weft_iter iter;
    weft_view *view;
    ASSERT_OK(weft_iter_begin(&iter, &(weft_iter_desc){.query = writer}));
    ASSERT_OK(weft_iter_seek(&iter, 1, &view));
    ASSERT_OK(weft_iter_seek(&iter, BLOCK + 1, &view));
    ASSERT_EQ(weft_iter_seek(&iter, CROWD + 1, &view), WEFT_ERR_DEAD_ENTITY);
    ASSERT_OK(weft_iter_seek(&iter, CROWD, &view));
    weft_iter_end(&iter);
    ASSERT_EQ(changed_rows_for(reader), 3 * BLOCK);

    ASSERT_EQ(weft_query_values(writer, NULL, (Health[CROWD]){{0}}, sizeof(Health), CROWD), CROWD);
    ASSERT_EQ(changed_rows_for(reader), 0);
}

static void edit_one(weft_view *view) {
    if (view->entities[0] == BLOCK + 7)
        WEFT_COLUMN_MUT(view, Health)->points++;
    else
        WEFT_UNCHANGED(view, Health);
}

FRAME_TEST(change_stamps, a_writer_can_say_that_it_changed_nothing) {
    weft_query *reader = make_reader();
    weft_query *writer = QUERY(WEFT_WRITE(Health));
    WEFT_FOR(row, writer, .grain = 1) edit_one(row);
    ASSERT_EQ(changed_rows_for(reader), BLOCK);
    ASSERT_OK(weft_query_each_on(writer, pool, 1, edit_one, NULL));
    ASSERT_EQ(changed_rows_for(reader), BLOCK);
}

static void count_rows(weft_view *view) {
    atomic_fetch_add((atomic_size_t *)view->context, view->count);
}

static size_t changed_rows_on_pool(weft_query *query) {
    atomic_size_t rows = 0;
    ASSERT_OK(weft_query_each_on(query, pool, 10, count_rows, &rows));
    return rows;
}

FRAME_TEST(change_stamps, a_writer_does_not_trigger_itself) {
    weft_query *reader = make_reader();
    weft_query *both = QUERY(WEFT_CHANGED(Health), WEFT_WRITE(Health));
    ASSERT_EQ(changed_rows_on_pool(both), CROWD);
    ASSERT_EQ(changed_rows_on_pool(both), 0);
    ASSERT_EQ(changed_rows_on_pool(reader), CROWD);
    touch(1);
    ASSERT_EQ(changed_rows_for(both), BLOCK);
    ASSERT_EQ(changed_rows_for(both), 0);
    touch(CROWD);
    ASSERT_EQ(changed_rows_on_pool(both), BLOCK);
    ASSERT_EQ(changed_rows_on_pool(reader), 2 * BLOCK);
}

static void note_changed_rows(weft_view *view) {
    int32_t rows = 0;
    WEFT_FOR(changed, view->context, .within = view) rows += (int32_t)changed->count;
    Position *position = WEFT_COLUMN_MUT(view, Position);
    for (size_t i = 0; i < view->count; i++)
        position[i].y = rows;
}

static void assert_all_noted(int32_t rows) {
    ASSERT_OK(run_frame());
    for (weft_entity entity = 1; entity <= CROWD; entity++)
        ASSERT_EQ(WEFT_GET(world, entity, Position)->y, rows);
}

FRAME_TEST(change_stamps, each_chunk_of_a_system_sees_the_same_changes) {
    weft_query *reader = make_reader();
    SYSTEM(.name = "note", .each = note_changed_rows, .terms = {WEFT_WRITE(Position)}, .grain = 16,
           .queries = {reader}, .context = reader);
    assert_all_noted(CROWD);
    assert_all_noted(0);
    touch(1);
    ASSERT_EQ(changed_rows_for(reader), BLOCK);
    assert_all_noted(BLOCK);
}
