/*
 * What runs at the same time, shown by callbacks that wait for each other. Each test looks at a
 * first frame, since a system that has not been timed counts as costly.
 */
#include "tests/support/fixture.h"
#include "tests/support/rendezvous.h"

#define THREADED_TEST(name) FIXTURE_TEST(overlap, name, .threads = 4)
#define DESC(...) ((weft_system_desc){__VA_ARGS__})
#define TERMS(...) DESC(.terms = {__VA_ARGS__})

enum { BLOCK = 128 };

static void add(const char *name, weft_view_fn *callback, weft_system_desc desc) {
    desc.name = name;
    *(desc.run ? &desc.run : &desc.each) = callback;
    ASSERT_OK(weft_system_add(schedule, &desc));
}

static void meet(weft_view *view) {
    rendezvous_meet(view->args, 2);
}

/* Runs a frame in which two calls of `meet` must be under way at once. */
static void assert_two_meet(void) {
    rendezvous point = {0};
    ASSERT_OK(weft_schedule_run(schedule, 1, &point));
    cr_assert(rendezvous_met(&point, 2));
}

static void assert_overlap(weft_system_desc first, weft_system_desc second) {
    if (weft_entity_count(world) == 0) spawn_crowd(1);
    add("first", meet, first);
    add("second", meet, second);
    assert_two_meet();
}

THREADED_TEST(writers_of_different_columns_overlap) {
    assert_overlap(TERMS(WEFT_WRITE(Health)), TERMS(WEFT_WRITE(Position)));
}

THREADED_TEST(readers_of_the_same_things_overlap) {
    const weft_system_desc reader =
        TERMS(WEFT_READ(Health), WEFT_READ_OTHERS(Position), WEFT_READ_RESOURCE(Score));
    assert_overlap(reader, reader);
}

THREADED_TEST(a_writer_and_a_filter_on_its_type_overlap) {
    assert_overlap(TERMS(WEFT_WRITE(Health)), TERMS(WEFT_WITH(Health)));
}

THREADED_TEST(writers_of_a_column_and_of_the_resource_of_its_type_overlap) {
    assert_overlap(TERMS(WEFT_WRITE(Health)), TERMS(WEFT_WRITE_RESOURCE(Health)));
}

THREADED_TEST(writers_whose_masks_are_disjoint_overlap) {
    ASSERT_OK(WEFT_ADD(world, spawn_crowd(2), Frozen));
    assert_overlap(TERMS(WEFT_WRITE(Health), WEFT_WITH(Frozen)),
                   TERMS(WEFT_WRITE(Health), WEFT_WITHOUT(Frozen)));
}

THREADED_TEST(systems_that_defer_overlap) {
    assert_overlap(DESC(.defers = true), DESC(.defers = true));
}

THREADED_TEST(a_serial_system_and_an_unrelated_one_overlap) {
    assert_overlap(TERMS(WEFT_WRITE_RESOURCE(Score)), TERMS(WEFT_WRITE(Health)));
}

THREADED_TEST(a_main_thread_system_and_an_unrelated_one_overlap) {
    assert_overlap(DESC(.main_thread = true), TERMS(WEFT_WRITE(Health)));
}

THREADED_TEST(run_systems_with_no_context_overlap) {
    assert_overlap(DESC(.run = idle), DESC(.run = idle));
}

THREADED_TEST(serial_systems_with_different_contexts_overlap) {
    assert_overlap(DESC(.serial = true, .context = &heap),
                   DESC(.serial = true, .context = &errors));
}

THREADED_TEST(parallel_systems_with_the_same_context_overlap) {
    assert_overlap(DESC(.context = &heap), DESC(.context = &heap));
}

THREADED_TEST(the_blocks_of_one_system_overlap) {
    spawn_crowd(2 * BLOCK);
    add("only", meet, TERMS(WEFT_WRITE(Health)));
    assert_two_meet();
}

THREADED_TEST(the_chunks_of_one_block_overlap) {
    spawn_crowd(2);
    add("only", meet, DESC(.terms = {WEFT_WRITE(Health)}, .grain = 1));
    assert_two_meet();
}

static void hold_first_block(weft_view *view) {
    if (view->entities[0] == 1) rendezvous_await(view->args, 2);
}

static void arrive(weft_view *view) {
    rendezvous_arrive(view->args);
}

THREADED_TEST(a_chain_passes_one_block_on_while_another_is_held_up) {
    spawn_crowd(2 * BLOCK);
    add("first", hold_first_block, TERMS(WEFT_WRITE(Health)));
    add("second", arrive, TERMS(WEFT_WRITE(Health), WEFT_WRITE(Position)));
    add("third", arrive, TERMS(WEFT_READ(Position)));
    assert_two_meet();
}

typedef struct overlap_probe {
    rendezvous started;
    _Atomic bool overlapped;
} overlap_probe;

static void wait_in_first_block(weft_view *view) {
    overlap_probe *state = view->args;
    if (view->count == 0 || view->entities[0] == 1)
        state->overlapped = rendezvous_wait_briefly(&state->started, 1);
}

static void note_start(weft_view *view) {
    rendezvous_arrive(&((overlap_probe *)view->args)->started);
}

/*
 * Runs a frame in which no `note_start` may run before the waiting callback has returned, and then
 * resets the fixture.
 */
static void assert_kept_apart(void) {
    overlap_probe state = {.overlapped = true};
    ASSERT_OK(weft_schedule_run(schedule, 1, &state));
    cr_assert(state.started.arrived > 0 && !state.overlapped);
    weft_schedule_destroy(schedule);
    schedule = weft_schedule_create(world, &(weft_schedule_desc){.pool = pool});
}

static void assert_ordered(weft_system_desc first, weft_system_desc second) {
    add("first", wait_in_first_block, first);
    add("second", note_start, second);
    assert_kept_apart();
}

static void assert_conflict(weft_system_desc a, weft_system_desc b) {
    assert_ordered(a, b);
    assert_ordered(b, a);
}

THREADED_TEST(no_overlap_on_a_block_whose_column_one_writes) {
    spawn_crowd(BLOCK);
    assert_conflict(TERMS(WEFT_WRITE(Health)), TERMS(WEFT_WRITE(Health)));
    assert_conflict(TERMS(WEFT_WRITE(Health)), TERMS(WEFT_READ(Health)));
    assert_conflict(TERMS(WEFT_WRITE_OPTIONAL(Health)), TERMS(WEFT_READ_OPTIONAL(Health)));
    assert_conflict(DESC(.terms = {WEFT_WRITE(Health)}, .grain = 8), TERMS(WEFT_READ(Health)));
    assert_conflict(DESC(.terms = {WEFT_WRITE(Health)}, .serial = true), TERMS(WEFT_READ(Health)));
    assert_conflict(DESC(.terms = {WEFT_WRITE(Health)}, .main_thread = true),
                    TERMS(WEFT_READ(Health)));
}

THREADED_TEST(no_overlap_through_other_entities) {
    spawn_crowd(4 * BLOCK);
    assert_conflict(TERMS(WEFT_WRITE(Health)), TERMS(WEFT_READ_OTHERS(Health)));
    assert_conflict(TERMS(WEFT_READ(Health)), TERMS(WEFT_WRITE_OTHERS(Health)));
    assert_conflict(TERMS(WEFT_WRITE(Health)), TERMS(WEFT_WRITE_OTHERS(Health)));
    assert_conflict(TERMS(WEFT_READ_OTHERS(Health)), TERMS(WEFT_WRITE_OTHERS(Health)));
    assert_conflict(TERMS(WEFT_WRITE_OTHERS(Health)), TERMS(WEFT_WRITE_OTHERS(Health)));
    assert_conflict(TERMS(WEFT_WRITE(Health)), DESC(.run = idle, .terms = {WEFT_READ(Health)}));
}

THREADED_TEST(no_overlap_through_other_entities_though_the_masks_are_disjoint) {
    ASSERT_OK(WEFT_ADD(world, spawn_crowd(2), Frozen));
    assert_ordered(TERMS(WEFT_WRITE(Health), WEFT_WITH(Frozen)),
                   TERMS(WEFT_READ_OTHERS(Health), WEFT_WITHOUT(Frozen)));
}

THREADED_TEST(no_overlap_through_a_listed_query) {
    spawn_crowd(4 * BLOCK);
    assert_conflict(TERMS(WEFT_WRITE(Health)), DESC(.queries = {QUERY(WEFT_READ(Health))}));
    assert_conflict(TERMS(WEFT_READ(Health)), DESC(.queries = {QUERY(WEFT_WRITE(Health))}));
    assert_conflict(TERMS(WEFT_WRITE_RESOURCE(Score)),
                    DESC(.queries = {QUERY(WEFT_READ_RESOURCE(Score))}));
}

THREADED_TEST(no_overlap_through_a_resource) {
    spawn_crowd(4 * BLOCK);
    assert_conflict(TERMS(WEFT_WRITE_RESOURCE(Score)), TERMS(WEFT_READ_RESOURCE(Score)));
    assert_conflict(TERMS(WEFT_WRITE_RESOURCE(Score)), TERMS(WEFT_WRITE_RESOURCE(Score)));
}

THREADED_TEST(no_overlap_through_a_shared_context) {
    spawn_crowd(4 * BLOCK);
    const weft_system_desc serial = {.serial = true, .context = &heap};
    assert_conflict(serial, serial);
    assert_conflict(serial, DESC(.run = idle, .context = &heap));
    assert_conflict(serial, DESC(.main_thread = true, .context = &heap));
}

THREADED_TEST(no_overlap_across_a_constraint_a_layer_or_an_exclusive_system) {
    spawn_crowd(4 * BLOCK);
    const weft_system_desc plain = {0};
    assert_ordered(plain, DESC(.after = {"first"}));
    assert_ordered(DESC(.before = {"second"}), plain);
    assert_ordered(plain, DESC(.layer = "end"));
    assert_conflict(plain, DESC(.run = idle, .exclusive = true));
}

static void wait_or_note_start(weft_view *view) {
    (view->entities[0] == 1 ? wait_in_first_block : note_start)(view);
}

THREADED_TEST(no_overlap_of_the_chunks_of_a_system_that_would_race_with_itself) {
    spawn_crowd(4 * BLOCK);
    const weft_system_desc descs[] = {
        TERMS(WEFT_WRITE_RESOURCE(Score)), TERMS(WEFT_WRITE_OTHERS(Health)),
        TERMS(WEFT_WRITE(Health), WEFT_READ_OTHERS(Health)), DESC(.serial = true, .grain = 16)};
    for (size_t i = 0; i < LENGTH(descs); i++) {
        add("only", wait_or_note_start, descs[i]);
        assert_kept_apart();
    }
}

static void assert_order_passed_on(weft_system_desc first, weft_system_desc middle, bool enabled,
                                   weft_system_desc last) {
    add("first", wait_in_first_block, first);
    add("middle", idle, middle);
    add("last", note_start, last);
    ASSERT_OK(weft_system_enable(schedule, "middle", enabled));
    assert_kept_apart();
}

THREADED_TEST(no_overlap_across_a_system_that_is_disabled) {
    spawn_crowd(BLOCK);
    const weft_system_desc column = TERMS(WEFT_WRITE(Health));
    const weft_system_desc resource = TERMS(WEFT_WRITE_RESOURCE(Score));
    assert_order_passed_on(column, column, false, column);
    assert_order_passed_on(resource, resource, false, resource);
    assert_order_passed_on(column, DESC(.after = {"first"}), false, DESC(.after = {"middle"}));
}

THREADED_TEST(no_overlap_across_a_system_that_skips_the_block) {
    spawn_crowd(BLOCK);
    const weft_system_desc column = TERMS(WEFT_WRITE(Health));
    assert_order_passed_on(column, TERMS(WEFT_WRITE(Health), WEFT_WITH(Frozen)), true, column);
    assert_order_passed_on(column, DESC(.terms = {WEFT_WITH(Frozen)}, .after = {"first"}), true,
                           DESC(.after = {"middle"}));
}

THREADED_TEST(no_overlap_of_a_writer_and_an_earlier_reader_behind_another_reader) {
    spawn_crowd(BLOCK);
    const weft_system_desc reader = TERMS(WEFT_READ(Health));
    assert_order_passed_on(reader, reader, true, TERMS(WEFT_WRITE(Health)));
}

THREADED_TEST(no_overlap_of_a_group_of_writers_and_a_group_that_reads_other_entities) {
    spawn_crowd(4 * BLOCK);
    add("writer", wait_in_first_block, TERMS(WEFT_WRITE(Health), WEFT_WITHOUT(Frozen)));
    add("other writer", idle, TERMS(WEFT_WRITE(Health), WEFT_WITH(Frozen)));
    add("reader", note_start, TERMS(WEFT_READ_OTHERS(Health)));
    add("other reader", note_start, TERMS(WEFT_READ_OTHERS(Health)));
    assert_kept_apart();
}

THREADED_TEST(no_overlap_of_a_writer_of_a_resource_and_any_of_its_earlier_readers) {
    spawn_crowd(BLOCK);
    const weft_system_desc reader = TERMS(WEFT_READ_RESOURCE(Score));
    assert_order_passed_on(reader, reader, true, TERMS(WEFT_WRITE_RESOURCE(Score)));
}
