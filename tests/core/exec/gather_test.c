/* A query's entities, or their values, in one array. */
#include "tests/support/fixture.h"

typedef struct Flag {
    uint8_t set;
} Flag;

typedef struct Spread {
    uint8_t kind;
    int32_t amount;
} Spread;

WEFT_COMPONENT(Flag);
WEFT_COMPONENT(Spread, .split = true,
               .fields = WEFT_FIELDS(WEFT_FIELD(Spread, kind, WEFT_KIND_U8),
                                     WEFT_FIELD(Spread, amount, WEFT_KIND_I32)));

WORLD_TEST(gather, lists_entities_in_serial_order) {
    spawn_crowd(300);
    const weft_entity loner = spawn_health(1);
    WEFT_SPAWN(world, WEFT_DEFAULT(Frozen));
    weft_query *query = QUERY(WEFT_WITH(Health));
    weft_entity span[302] = {0};
    const size_t calls = heap.calls;
    ASSERT_EQ(weft_query_entities(query, NULL, span, LENGTH(span)), 301);
    ASSERT_EQ(heap.calls, calls);
    ASSERT_EQ(span[0], loner);
    for (size_t i = 1; i <= 300; i++)
        ASSERT_EQ(span[i], i);
    ASSERT_EQ(span[301], WEFT_NO_ENTITY);

    for (size_t i = 0; i <= 300; i++)
        ASSERT_OK(weft_despawn(world, span[i]));
    ASSERT_EQ(weft_query_entities(query, NULL, span, LENGTH(span)), 0);
}

WORLD_TEST(gather, stops_writing_at_the_capacity_but_counts_all_rows) {
    spawn_crowd(300);
    weft_query *query = QUERY(WEFT_READ(Health));
    weft_entity span[131] = {0};
    Health values[131] = {{0}};
    ASSERT_EQ(weft_query_entities(query, NULL, NULL, 0), 300);
    ASSERT_EQ(weft_query_values(query, NULL, NULL, sizeof(Health), 0), 300);
    ASSERT_EQ(weft_query_entities(query, NULL, span, 130), 300);
    ASSERT_EQ(weft_query_values(query, NULL, values, sizeof(Health), 130), 300);
    ASSERT_EQ(span[129], 130);
    ASSERT_EQ(values[129].points, 129);
    ASSERT_EQ(span[130] || values[130].points, false);
}

WORLD_TEST(gather, lays_values_out_as_a_struct_in_term_order) {
    WEFT_SPAWN(world, WEFT_VALUE(Health, 1), WEFT_VALUE(Flag, 2), WEFT_DEFAULT(Frozen),
               WEFT_VALUE(Position, 3, 4));
    WEFT_SPAWN(world, WEFT_VALUE(Health, 5), WEFT_VALUE(Flag, 6), WEFT_DEFAULT(Frozen),
               WEFT_VALUE(Position, 7, 8), WEFT_VALUE(Score, 9));
    weft_query *query = QUERY(WEFT_READ(Flag), WEFT_WITH(Position), WEFT_READ_OPTIONAL(Score),
                              WEFT_READ(Frozen), WEFT_READ_OTHERS(Target), WEFT_WRITE(Health));
    struct {
        Flag flag;
        Score score;
        Health health;
    } rows[2];
    memset(rows, 0xff, sizeof rows);
    ASSERT_EQ(weft_query_values(query, NULL, rows, sizeof rows[0], 2), 2);
    ASSERT_EQ(rows[0].flag.set, 2);
    ASSERT_EQ(rows[0].score.total, 0);
    ASSERT_EQ(rows[0].health.points, 1);
    ASSERT_EQ(rows[1].flag.set, 6);
    ASSERT_EQ(rows[1].score.total, 9);
    ASSERT_EQ(rows[1].health.points, 5);
    ASSERT_EQ(is_zeroed((const char *)rows + 1, 7), true);
}

WORLD_TEST(gather, gives_zeros_for_a_side_that_does_not_match) {
    WEFT_SPAWN(world, WEFT_VALUE(Health, 1), WEFT_VALUE(Position, 2, 3));
    WEFT_SPAWN(world, WEFT_VALUE(Position, 4, 5), WEFT_VALUE(Score, 6));
    weft_query *query =
        QUERY(WEFT_ANY(WEFT_READ(Score), WEFT_ALL(WEFT_READ(Position), WEFT_READ(Health))),
              WEFT_READ_OPTIONAL(Score));
    struct {
        Score score;
        Position position;
        Health health;
    } rows[2];
    ASSERT_EQ(weft_query_values(query, NULL, rows, sizeof rows[0], 2), 2);
    ASSERT_EQ(rows[0].score.total, 0);
    ASSERT_EQ(rows[0].position.y, 3);
    ASSERT_EQ(rows[0].health.points, 1);
    ASSERT_EQ(rows[1].score.total, 6);
    ASSERT_EQ(rows[1].position.y, 0);
}

WORLD_TEST(gather, puts_split_values_together) {
    for (int32_t i = 0; i < 200; i++)
        WEFT_SPAWN(world, WEFT_VALUE(Spread, (uint8_t)i, -i), WEFT_VALUE(Health, i));
    struct {
        Spread spread;
        Health health;
    } rows[200];
    weft_query *query = QUERY(WEFT_READ(Spread), WEFT_READ(Health));
    ASSERT_EQ(weft_query_values(query, NULL, rows, sizeof rows[0], 200), 200);
    for (int32_t i = 0; i < 200; i++) {
        ASSERT_EQ(rows[i].spread.kind, i);
        ASSERT_EQ(rows[i].spread.amount, -i);
        ASSERT_EQ(rows[i].health.points, i);
    }
}

WORLD_TEST(gather, leaves_owning_values_to_the_world) {
    WEFT_SPAWN(world, NEW_OWNED(4));
    Owned borrowed;
    ASSERT_EQ(weft_query_values(QUERY(WEFT_READ(Owned)), NULL, &borrowed, sizeof borrowed, 1), 1);
    ASSERT_EQ(borrowed.identity, WEFT_GET(world, 1, Owned)->identity);
    ASSERT_EQ(times_destroyed(borrowed), 0);
}

WORLD_TEST(gather, has_rows_of_no_bytes_for_tags_alone) {
    WEFT_SPAWN(world, WEFT_DEFAULT(Frozen));
    char untouched = 'x';
    ASSERT_EQ(weft_query_values(QUERY(WEFT_READ(Frozen)), NULL, &untouched, 0, 1), 1);
    ASSERT_EQ(untouched, 'x');
}

static void copy_from_system(weft_view *view) {
    weft_entity span[4];
    Score scores[4];
    const size_t count = weft_query_entities(view->context, view, span, 4);
    if (weft_query_values(view->context, view, scores, sizeof(Score), 4) != count || !count) return;
    Position *position = WEFT_COLUMN_MUT(view, Position);
    for (size_t i = 0; i < view->count; i++)
        position[i] = (Position){(int32_t)span[count - 1], (int32_t)scores[count - 1].total};
}

FRAME_TEST(gather, works_in_a_parallel_system_that_lists_the_query) {
    spawn_crowd(1000);
    for (int64_t total = 1; total <= 3; total++)
        WEFT_SPAWN(world, WEFT_VALUE(Score, total));
    weft_query *query = QUERY(WEFT_READ(Score));
    SYSTEM(.name = "listed", .each = copy_from_system, .terms = {WEFT_WRITE(Position)},
           .queries = {query}, .context = query);
    SYSTEM(.name = "unlisted", .each = copy_from_system, .context = query);
    ASSERT_FAILS(run_frame(), WEFT_ERR_ACCESS, "unlisted", "weft_query_entities", ".queries");
    ASSERT_REPORTED(WEFT_ERR_ACCESS, "unlisted", "weft_query_values", ".queries");
    for (weft_entity entity = 1; entity <= 1000; entity++) {
        ASSERT_EQ(WEFT_GET(world, entity, Position)->x, 1003);
        ASSERT_EQ(WEFT_GET(world, entity, Position)->y, 3);
    }
}

static void gather_no_query(void) {
    ASSERT_EQ(weft_query_entities(NULL, NULL, NULL, 0), 0);
    ASSERT_EQ(weft_query_values(NULL, NULL, NULL, 0, 0), 0);
}

WORLD_TEST(gather, refuses_a_wrong_row_size_and_null_arguments) {
    spawn_crowd(2);
    weft_query *query = QUERY(WEFT_READ(Health), WEFT_READ(Position));
    Position rows[3] = {{0}};
    ASSERT_REFUSED(weft_query_values(query, NULL, rows, sizeof rows[0], 3), WEFT_ERR_INVALID,
                   "weft_query_values", "12 bytes, not 8");
    ASSERT_EQ(is_zeroed(rows, sizeof rows), true);
    ASSERT_REFUSED(weft_query_values(query, NULL, NULL, 12, 1), WEFT_ERR_INVALID, "array is NULL");
    ASSERT_REFUSED(weft_query_entities(query, NULL, NULL, 1), WEFT_ERR_INVALID, "array is NULL");
    ASSERT_MENTIONS(stderr_of(gather_no_query), "weft_query_entities: the query is NULL",
                    "weft_query_values: the query is NULL");
}
