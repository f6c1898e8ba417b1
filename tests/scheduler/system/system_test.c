/* Adding systems, and what their callbacks get. */
#include "tests/support/fixture.h"
#include "tests/support/run_order.h"

#include <string.h>

#define SERIAL_TEST(name) FIXTURE_TEST(system, name, .threads = 1)

SERIAL_TEST(needs_a_name) {
    ASSERT_FAILS(TRY_SYSTEM(.run = idle), WEFT_ERR_INVALID, "name");
    ASSERT_FAILS(TRY_SYSTEM(.name = "", .run = idle), WEFT_ERR_INVALID, "name");
}

SERIAL_TEST(a_duplicate_name_is_refused) {
    RECORDED(.name = "move");
    ASSERT_FAILS(TRY_SYSTEM(.name = "move", .run = idle), WEFT_ERR_INVALID, "move", "update");
    ASSERT_FRAME("move");
}

SERIAL_TEST(needs_one_of_each_and_run) {
    ASSERT_FAILS(TRY_SYSTEM(.name = "move"), WEFT_ERR_INVALID, "move", "each", "run");
    ASSERT_FAILS(TRY_SYSTEM(.name = "move", .each = idle, .run = idle), WEFT_ERR_INVALID, "move",
                 "each", "run");
}

SERIAL_TEST(exclusive_needs_run) {
    ASSERT_FAILS(TRY_SYSTEM(.name = "move", .each = idle, .exclusive = true), WEFT_ERR_INVALID,
                 "move", "exclusive", "run");
}

SERIAL_TEST(an_unknown_layer_is_refused) {
    ASSERT_FAILS(TRY_SYSTEM(.name = "move", .run = idle, .layer = "middle"), WEFT_ERR_INVALID,
                 "move", "middle");
}

SERIAL_TEST(a_bad_term_is_refused) {
    spawn_crowd(1);
    ASSERT_FAILS(TRY_SYSTEM(.name = "move", .each = idle,
                            .terms = {{.type = CLASHING_POSITION, .access = WEFT_ACCESS_READ}}),
                 WEFT_ERR_INVALID, "move", "Position");
    cr_assert_null(weft_system_find(schedule, "move"));
}

SERIAL_TEST(a_query_of_another_world_is_refused) {
    weft_world *other = another_world();
    ASSERT_FAILS(
        TRY_SYSTEM(.name = "move", .run = idle, .queries = {weft_query_create(other, NULL)}),
        WEFT_ERR_INVALID, "move", "world");
    weft_world_destroy(other);
}

SERIAL_TEST(an_unknown_name_is_refused) {
    ASSERT_FAILS(weft_system_remove(schedule, "ghost"), WEFT_ERR_INVALID, "ghost");
    ASSERT_FAILS(weft_system_enable(schedule, "ghost", true), WEFT_ERR_INVALID, "ghost");
    cr_assert_null(weft_system_find(schedule, "ghost"));
}

static void find_but_fail_to_disable(weft_view *view) {
    *(const weft_system_info **)view->context = weft_system_find(schedule, "move");
    cr_assert_eq(weft_system_enable(schedule, "move", false), WEFT_ERR_BUSY);
}

SERIAL_TEST(a_hook_can_find_a_system_but_not_change_it) {
    RECORDED(.name = "move");
    const weft_system_info *found = NULL;
    weft_hook_create(world, &(weft_hook_desc){.name = "finder",
                                              .on_add = find_but_fail_to_disable,
                                              .context = (void *)&found});
    weft_spawn(world, NULL, 0);
    ASSERT_REPORTED(WEFT_ERR_BUSY, "weft_system_enable");
    cr_assert(found && found->enabled);
}

SERIAL_TEST(its_strings_are_copied) {
    char strings[][8] = {"middle", "end", "first", "last"};
    SYSTEM(.name = strings[0], .run = record_context, .context = "middle", .layer = strings[1],
           .after = {strings[2]}, .before = {strings[3]});
    memset(strings, 0, sizeof strings);
    RECORDED(.name = "last", .layer = "end");
    RECORDED(.name = "first", .layer = "end");
    ASSERT_FRAME("first middle last");
    ASSERT_TEXT(weft_system_find(schedule, "middle")->name, "middle");
}

SERIAL_TEST(its_info_stays_current) {
    SYSTEM(.name = "move", .run = idle);
    const weft_system_info *info = weft_system_find(schedule, "move");
    cr_assert(info->enabled);
    for (size_t i = 0; i < 100; i++)
        SYSTEM(.name = numbered_type(i, 0)->name, .run = idle, .order = -1);
    ASSERT_OK(run_frame());
    ASSERT_OK(weft_system_enable(schedule, "move", false));
    cr_assert_not(info->enabled);
}

#define REASON(...) reason_for((weft_system_desc){__VA_ARGS__})

static const char *reason_for(weft_system_desc desc) {
    static size_t added;
    desc.name = numbered_type(added++, 0)->name;
    desc.each = idle;
    ASSERT_OK(weft_system_add(schedule, &desc));
    return weft_system_find(schedule, desc.name)->serial_reason;
}

SERIAL_TEST(a_system_that_would_race_with_itself_says_why) {
    ASSERT_TEXT(REASON(.terms = {WEFT_WRITE_RESOURCE(Score)}), "writes the resource Score");
    ASSERT_MENTIONS(REASON(.terms = {WEFT_WRITE_OTHERS(Health)}), "other", "Health");
    ASSERT_MENTIONS(REASON(.terms = {WEFT_WRITE(Health), WEFT_READ_OTHERS(Health)}), "Health");
    ASSERT_MENTIONS(REASON(.terms = {WEFT_READ_OTHERS(Health), WEFT_WRITE_OPTIONAL(Health)}),
                    "Health");
    ASSERT_MENTIONS(REASON(.queries = {QUERY(WEFT_WRITE(Health))}), "Health");
    ASSERT_MENTIONS(REASON(.queries = {QUERY(WEFT_WRITE_RESOURCE(Score))}), "Score");
    ASSERT_MENTIONS(REASON(.terms = {WEFT_WRITE(Health)}, .queries = {QUERY(WEFT_READ(Health))}),
                    "Health");
    ASSERT_MENTIONS(REASON(.serial = true), "serial");
    ASSERT_MENTIONS(REASON(.main_thread = true), "main_thread");
}

SERIAL_TEST(a_parallel_system_has_no_serial_reason) {
    cr_assert_null(REASON(.terms = {WEFT_WRITE(Health), WEFT_READ_OTHERS(Position)}));
    cr_assert_null(REASON(.terms = {WEFT_READ(Health), WEFT_READ_OTHERS(Health)}));
    cr_assert_null(REASON(.terms = {WEFT_WRITE(Health), WEFT_READ_RESOURCE(Health)}));
    cr_assert_null(REASON(.terms = {WEFT_WRITE(Health)}, .queries = {QUERY(WEFT_WITH(Health))}));
    cr_assert_null(REASON(.defers = true, .grain = 1, .context = &heap));
}

static void keep_view(weft_view *view) {
    *(weft_view *)view->context = *view;
}

FRAME_TEST(system, its_view_has_the_arguments_of_the_run_and_no_world) {
    spawn_crowd(3);
    weft_view views[2] = {0};
    SYSTEM(.name = "each", .each = keep_view, .context = &views[0]);
    SYSTEM(.name = "run", .run = keep_view, .context = &views[1], .terms = {WEFT_READ(Health)});
    ASSERT_OK(weft_schedule_run(schedule, 0.25F, &heap));
    for (size_t i = 0; i < LENGTH(views); i++)
        cr_assert(views[i].dt == 0.25F && views[i].args == &heap && !views[i].world);
    ASSERT_EQ(views[0].count, 3);
    ASSERT_EQ(views[1].count, 0);
}

FRAME_TEST(system, run_is_called_and_each_is_not_when_nothing_matches) {
    SYSTEM(.name = "each", .each = record_context, .context = "each", .terms = {WEFT_READ(Health)});
    RECORDED(.name = "run", .terms = {WEFT_READ(Health)});
    ASSERT_FRAME("run");
}

static void record_chunk_size(weft_view *view) {
    Position *position = WEFT_COLUMN_MUT(view, Position);
    for (size_t i = 0; i < view->count; i++)
        position[i].y += (int32_t)view->count;
}

/* Each of 300 rows must be visited once, in a chunk of the size that the rules give. */
static void assert_chunks(size_t grain) {
    enum { ROWS = 300, BLOCK = 128 };
    spawn_crowd(ROWS);
    SYSTEM(.name = "cut", .each = record_chunk_size, .terms = {WEFT_WRITE(Position)},
           .grain = grain);
    ASSERT_OK(run_frame());
    for (size_t row = 0; row < ROWS; row++) {
        const size_t block = row < 2 * BLOCK ? BLOCK : ROWS - 2 * BLOCK;
        const size_t rest = block - row % BLOCK / grain * grain;
        ASSERT_EQ(WEFT_GET(world, row + 1, Position)->y, rest < grain ? rest : grain);
    }
}

FRAME_TEST(system, the_grain_splits_each_block) {
    assert_chunks(50);
}

FRAME_TEST(system, a_grain_of_one_gives_single_rows) {
    assert_chunks(1);
}

FRAME_TEST(system, a_huge_grain_leaves_blocks_whole) {
    assert_chunks(SIZE_MAX);
}

typedef struct walk {
    weft_entity last;
    bool in_order, on_one_thread;
    pthread_t thread;
} walk;

static void walk_rows(weft_view *view) {
    walk *progress = view->context;
    progress->in_order &= view->entities[0] == progress->last + 1;
    progress->on_one_thread &= pthread_equal(pthread_self(), progress->thread) != 0;
    progress->last = view->entities[view->count - 1];
}

static walk walk_with(weft_system_desc desc) {
    walk progress = {.in_order = true, .on_one_thread = true, .thread = pthread_self()};
    for (int i = 0; i < 500; i++)
        spawn_health(i);
    spawn_crowd(500);
    desc.name = "walk";
    desc.each = walk_rows;
    desc.context = &progress;
    desc.grain = 10;
    ASSERT_OK(weft_system_add(schedule, &desc));
    SYSTEM(.name = "busy", .each = record_chunk_size, .terms = {WEFT_WRITE(Position)}, .order = -1);
    ASSERT_OK(run_frame());
    cr_assert(progress.in_order && progress.last == 1000);
    return progress;
}

FRAME_TEST(system, a_serial_system_gets_its_chunks_in_order) {
    walk_with((weft_system_desc){.serial = true, .terms = {WEFT_READ_OPTIONAL(Position)}});
}

FRAME_TEST(system, a_system_that_writes_a_resource_gets_its_chunks_in_order) {
    walk_with((weft_system_desc){.terms = {WEFT_WRITE_RESOURCE(Score)}});
}

FRAME_TEST(system, main_thread_runs_on_the_caller) {
    const weft_system_desc desc = {.main_thread = true, .terms = {WEFT_READ_OPTIONAL(Position)}};
    cr_assert(walk_with(desc).on_one_thread);
}

FRAME_TEST(system, main_thread_systems_keep_the_serial_order_without_a_conflict) {
    spawn_crowd(1000);
    SYSTEM(.name = "busy", .each = record_chunk_size, .terms = {WEFT_WRITE(Position)});
    SYSTEM(.name = "a", .run = record_context, .context = "a", .main_thread = true,
           .terms = {WEFT_READ_OTHERS(Position)});
    SYSTEM(.name = "b", .run = record_context, .context = "b", .main_thread = true);
    SYSTEM(.name = "c", .run = record_context, .context = "c", .main_thread = true);
    for (int frame = 0; frame < 20; frame++)
        ASSERT_FRAME("a b c");
}

static void sum_health(weft_view *view) {
    const Health *health = WEFT_COLUMN(view, Health);
    for (size_t i = 0; i < view->count; i++)
        *(int32_t *)view->context += health[i].points * *(const int *)view->args * (int)view->dt;
}

static void sum_for_each_row(weft_view *view) {
    Position *position = WEFT_COLUMN_MUT(view, Position);
    for (size_t i = 0; i < view->count; i++)
        weft_view_each(view, view->context, sum_health, &position[i].y);
}

FRAME_TEST(system, runs_a_listed_query_even_after_it_is_destroyed) {
    spawn_crowd(200);
    weft_query *query = QUERY(WEFT_READ(Health));
    SYSTEM(.name = "sum", .each = sum_for_each_row, .terms = {WEFT_WRITE(Position)},
           .queries = {NULL, query}, .context = query, .grain = 10);
    weft_query_destroy(query);
    spawn_health(100);
    ASSERT_OK(weft_schedule_run(schedule, 2, &(int){3}));
    for (weft_entity entity = 1; entity <= 200; entity++)
        ASSERT_EQ(WEFT_GET(world, entity, Position)->y, 2 * 3 * (199 * 200 / 2 + 100));
}

static void heal_first(weft_view *view) {
    WEFT_LOOKUP_MUT(view, 1, Health)->points += WEFT_LOOKUP(view, 2, Position)->x;
}

FRAME_TEST(system, with_run_a_column_term_counts_as_its_others_form) {
    spawn_crowd(2);
    SYSTEM(.name = "heal", .run = heal_first, .terms = {WEFT_WRITE(Health), WEFT_READ(Position)});
    ASSERT_OK(run_frame());
    ASSERT_EQ(health_of(1), 1);
}

FIXTURE_TEST(system, with_no_rows_takes_nothing_that_cuts_or_filters_them, .threads = 1) {
    ASSERT_FAILS(TRY_SYSTEM(.name = "a", .run = idle, .grain = 8), WEFT_ERR_INVALID, "\"a\"",
                 ".grain needs .each");
    const weft_term filters[] = {WEFT_WITH(Health), WEFT_ALL(WEFT_WITHOUT(Health)),
                                 WEFT_WITH_ALL(WEFT_READ(Health)), WEFT_NOT_ALL(WEFT_READ(Health))};
    for (size_t i = 0; i < LENGTH(filters); i++) {
        ASSERT_FAILS(TRY_SYSTEM(.name = "a", .run = idle, .terms = {filters[i]}), WEFT_ERR_INVALID,
                     "\"a\"", "no rows", ".queries");
        SYSTEM(.name = DIGITS(i), .run = idle, .terms = {WEFT_ASPECT(filters[i])});
    }
}

/* Which terms leave a system parallel, and where those that only a system can have are refused. */

#define TRY_PARALLEL(...) \
    TRY_SYSTEM(.name = "hot", .each = idle, .require_parallel = true, __VA_ARGS__)
#define SCHEDULE_TEST(name) FIXTURE_TEST(require_parallel, name, .threads = 1)

static void merge_nothing(void *into, void *partial, void *context) {
    (void)into;
    (void)partial;
    (void)context;
}

static const weft_reducer reducer = {.merge = merge_nothing};

SCHEDULE_TEST(the_term_that_makes_it_serial_is_named) {
    ASSERT_FAILS(TRY_PARALLEL(.terms = {WEFT_WRITE_RESOURCE(Score)}), WEFT_ERR_INVALID, "hot",
                 "WEFT_WRITE_RESOURCE(Score)", "WEFT_REDUCE");
    ASSERT_FAILS(TRY_PARALLEL(.terms = {WEFT_WRITE_OTHERS(Health)}), WEFT_ERR_INVALID,
                 "WEFT_WRITE_OTHERS(Health)", "WEFT_SEND_EVENTS");
    ASSERT_FAILS(TRY_PARALLEL(.terms = {WEFT_WRITE(Health), WEFT_READ_OTHERS(Health)}),
                 WEFT_ERR_INVALID, "WEFT_READ_OTHERS(Health)", "WEFT_READ_PARENT");
    cr_assert_null(weft_system_find(schedule, "hot"));
    cr_assert_null(weft_type_find(world, "Score"));
}

SCHEDULE_TEST(other_causes_are_named) {
    weft_query *writer = QUERY(WEFT_WRITE(Health));
    weft_query *parts = QUERY(WEFT_WRITE_PARTS(Score));
    ASSERT_FAILS(TRY_PARALLEL(.queries = {writer}), WEFT_ERR_INVALID, "Health", "queries");
    ASSERT_FAILS(TRY_PARALLEL(.queries = {parts}), WEFT_ERR_INVALID, "Score", "queries");
    ASSERT_FAILS(TRY_PARALLEL(.serial = true), WEFT_ERR_INVALID, ".serial");
    ASSERT_FAILS(TRY_PARALLEL(.main_thread = true), WEFT_ERR_INVALID, ".main_thread");
    ASSERT_FAILS(TRY_SYSTEM(.name = "hot", .run = idle, .require_parallel = true), WEFT_ERR_INVALID,
                 ".each");
}

SCHEDULE_TEST(the_parallel_forms_pass) {
    ASSERT_OK(TRY_PARALLEL(.terms = {WEFT_WRITE(Position), WEFT_READ_PARENT(Position),
                                     WEFT_SEND_EVENTS(Target), WEFT_READ_INBOX(Health),
                                     WEFT_REDUCE(Score, &reducer), WEFT_WRITE_PARTS(Owned)}));
    cr_assert_null(weft_system_find(schedule, "hot")->serial_reason);
}

SCHEDULE_TEST(only_a_system_has_the_terms_of_a_system) {
    const weft_entity entity = spawn_health(1);
    const weft_term terms[] = {WEFT_SEND_EVENTS(Score), WEFT_READ_EVENTS(Score),
                               WEFT_READ_INBOX(Score), WEFT_READ_PARENT(Score),
                               WEFT_REDUCE(Score, &reducer)};
    const char *const names[] = {"WEFT_SEND_EVENTS(Score)", "WEFT_READ_EVENTS(Score)",
                                 "WEFT_READ_INBOX(Score)", "WEFT_READ_PARENT(Score)",
                                 "WEFT_REDUCE(Score)"};
    for (size_t i = 0; i < LENGTH(terms); i++) {
        const weft_hook_desc hook = {
            .name = "hook", .terms = {WEFT_WITH(Health), terms[i]}, .on_add = idle};
        ASSERT_REFUSED(QUERY(terms[i]), WEFT_ERR_INVALID, names[i], "system");
        ASSERT_REFUSED(weft_hook_create(world, &hook), WEFT_ERR_INVALID, names[i], "system");
        ASSERT_REFUSED(weft_matches(world, entity, terms[i]), WEFT_ERR_INVALID, names[i], "system");
        ASSERT_FAILS(TRY_PARALLEL(.terms = {WEFT_OPTIONAL(terms[i])}), WEFT_ERR_INVALID, names[i],
                     "WEFT_OPTIONAL");
    }
}

SCHEDULE_TEST(terms_on_rows_need_rows) {
    ASSERT_FAILS(TRY_SYSTEM(.name = "one", .run = idle, .terms = {WEFT_READ_INBOX(Score)}),
                 WEFT_ERR_INVALID, "WEFT_READ_INBOX(Score)", ".each");
    ASSERT_FAILS(TRY_SYSTEM(.name = "one", .run = idle, .terms = {WEFT_READ_PARENT(Score)}),
                 WEFT_ERR_INVALID, "WEFT_READ_PARENT(Score)", ".each");
    ASSERT_FAILS(TRY_PARALLEL(.pairs = {.self = true}, .terms = {WEFT_READ_PARENT(Score)}),
                 WEFT_ERR_INVALID, "WEFT_READ_PARENT(Score)", "pairs");
}
