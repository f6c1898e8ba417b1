#include "stress/scenes/scene.h"
#include "tests/scheduler/tools/verify/programs.h"
#include "tests/support/fixture.h"

#include <inttypes.h>
#include <stdio.h>

/* A search ends at the first divergence, so spare attempts cost nothing. */
enum { ENTITIES = 1000, AMPLE_ATTEMPTS = 200 };

static weft_divergence found;

static weft_status verify(weft_verify_desc desc) {
    desc.world = (weft_world_desc){
        .allocator = heap_allocator(&heap), .on_error = record_error, .error_context = &errors};
    return weft_verify(&desc, &found);
}

static weft_verify_desc search_for(program *flawed) {
    flawed->entities = ENTITIES;
    weft_verify_desc desc = program_desc(flawed);
    desc.attempts = AMPLE_ATTEMPTS;
    return desc;
}

static void expect(program flawed, weft_divergence_kind kind, const char *system, const char *type,
                   const char *words) {
    ASSERT_FAILS(verify(search_for(&flawed)), WEFT_ERR_DIVERGED, system, type, words);
    ASSERT_EQ(found.kind, kind);
    ASSERT_EQ(found.frame, flawed.flawed_frame);
    ASSERT_TEXT(found.system, system);
    ASSERT_TEXT(found.type, type);
    ASSERT_MENTIONS(found.message, words);
    ASSERT_EQ(found.threads > 1, kind == WEFT_DIVERGENCE_THREADS);
    ASSERT_EQ(flawed.teardowns, flawed.setups);
}

static void assert_entity_begins_a_chunk(void) {
    cr_assert_leq(found.entity, ENTITIES);
    ASSERT_EQ(found.entity % 128, 1);
}

WORLD_TEST(verify, a_correct_program_passes_after_two_serial_runs_and_each_attempt) {
    program correct = {.entities = ENTITIES, .flawed_frame = 3};
    weft_verify_desc desc = program_desc(&correct);
    found.kind = WEFT_DIVERGENCE_THREADS;
    ASSERT_OK(verify(desc));
    cr_assert(is_zeroed(&found, sizeof found));
    ASSERT_EQ(correct.setups, 2 + 6);
    ASSERT_EQ(correct.teardowns, 2 + 6);

    desc.attempts = 1;
    desc.seed = UINT64_MAX;
    ASSERT_OK(verify(desc));
    ASSERT_EQ(correct.setups, 8 + 3);
    desc.threads = 1;
    ASSERT_OK(verify(desc));
    ASSERT_EQ(correct.setups, 11 + 2);
}

static weft_schedule *set_up_scene(weft_world *fresh, weft_pool *threads, void *context) {
    const scene *const *chosen = context;
    weft_schedule *made = weft_schedule_create(fresh, &(weft_schedule_desc){.pool = threads});
    ASSERT_OK((*chosen)->create(fresh, made, &(scene_params){.entities = 1500, .seed = 7}));
    return made;
}

WORLD_TEST(verify, every_scene_passes) {
    for (const scene *const *each = all_scenes; *each; each++)
        ASSERT_OK(verify((weft_verify_desc){
            .setup = set_up_scene, .context = (void *)each, .frames = 40, .attempts = 3}));
}

WORLD_TEST(verify, a_shared_counter_is_attributed_to_its_system_and_not_on_those_that_follow) {
    expect((program){.flaw = NUMBERS_ROWS, .flawed_frame = 3}, WEFT_DIVERGENCE_THREADS, "number",
           "Health", "a static");
    assert_entity_begins_a_chunk();
    char words[128];
    snprintf(words, sizeof words,
             "frame 3, system \"number\": the field \"points\" in \"Health\" of entity %" PRIu64,
             found.entity);
    ASSERT_MENTIONS(found.message, words);
    snprintf(words, sizeof words, ".threads = %u, .seed = %" PRIu64, found.threads, found.seed);
    ASSERT_MENTIONS(found.message, words);
}

WORLD_TEST(verify, the_reported_threads_and_seed_replay_it) {
    program flawed = {.flaw = NUMBERS_ROWS};
    weft_verify_desc desc = search_for(&flawed);
    desc.seed = 500;
    ASSERT_FAILS(verify(desc), WEFT_ERR_DIVERGED, "frame 0", "\"number\"", "\"Health\"");
    cr_assert_geq(found.seed, 500);
    desc.threads = found.threads;
    desc.seed = found.seed;
    ASSERT_FAILS(verify(desc), WEFT_ERR_DIVERGED, "frame 0", "\"number\"", "\"Health\"");
    ASSERT_EQ(found.threads, desc.threads);
}

WORLD_TEST(verify, a_counter_that_is_not_reset_differs_even_on_one_thread) {
    expect((program){.flaw = NUMBERS_ROWS, .flawed_frame = 2, .keeps_count = true},
           WEFT_DIVERGENCE_SERIAL, "number", "Health", "does not reset");
    ASSERT_EQ(found.entity, 1);
}

WORLD_TEST(verify, a_first_run_unlike_all_later_ones_still_names_the_system) {
    expect((program){.flaw = DESPAWNS_FIRST, .flawed_frame = 1, .keeps_count = true},
           WEFT_DIVERGENCE_SERIAL, "number", "", "two runs on one thread");
}

WORLD_TEST(verify, a_write_behind_a_read_only_resource_is_found_by_its_effect) {
    expect((program){.flaw = DRAWS_TICKETS, .flawed_frame = 2}, WEFT_DIVERGENCE_THREADS, "number",
           "Health", "pointer in a read-only resource");
    assert_entity_begins_a_chunk();
}

WORLD_TEST(verify, a_write_behind_a_read_only_resource_with_a_hash_is_found_at_the_write) {
    expect((program){.flaw = DRAWS_TICKETS, .flawed_frame = 2, .hashes_dispenser = true},
           WEFT_DIVERGENCE_READ_ONLY, "number", "Dispenser", "WEFT_WRITE_RESOURCE");
}

WORLD_TEST(verify, a_command_with_another_value_is_found) {
    expect((program){.flaw = NUMBERS_COMMANDS, .flawed_frame = 1}, WEFT_DIVERGENCE_THREADS,
           "number", "Target", "a command for \"Target\"");
    assert_entity_begins_a_chunk();
}

WORLD_TEST(verify, a_command_that_only_one_run_queues_is_found) {
    expect((program){.flaw = DESPAWNS_FIRST, .flawed_frame = 1}, WEFT_DIVERGENCE_THREADS, "number",
           "", "a command for entity 1 ");
}

WORLD_TEST(verify, a_write_to_another_entity_is_found) {
    expect((program){.flaw = NUMBERS_OTHERS, .flawed_frame = 1}, WEFT_DIVERGENCE_THREADS, "number",
           "Health", "entity 77");
    ASSERT_EQ(found.entity, CHOSEN);
}

WORLD_TEST(verify, a_resource_is_found) {
    expect((program){.flaw = NUMBERS_SCORE, .flawed_frame = 1}, WEFT_DIVERGENCE_THREADS, "number",
           "Score", "the resource \"Score\"");
    ASSERT_EQ(found.entity, WEFT_NO_ENTITY);
}

WORLD_TEST(verify, an_exclusive_system_is_compared_on_the_whole_world) {
    expect((program){.flaw = SPAWNS_EXCLUSIVE, .keeps_count = true}, WEFT_DIVERGENCE_SERIAL,
           "number", "Target", "entity 1001");
}

WORLD_TEST(verify, an_undeclared_write_has_a_type_and_an_entity_but_no_system) {
    expect((program){.flaw = WRITES_KEPT}, WEFT_DIVERGENCE_THREADS, "", "Target", "kept pointer");
    ASSERT_EQ(found.entity, CHOSEN);
}

WORLD_TEST(verify, a_set_up_that_differs_is_found) {
    expect((program){.flaw = NUMBERS_IN_SETUP, .keeps_count = true}, WEFT_DIVERGENCE_SETUP, "",
           "Health", "set-up: ");
    ASSERT_EQ(found.entity, CHOSEN);
}

WORLD_TEST(verify, a_write_through_a_const_column_fails_the_checked_run) {
    program flawed = {.flaw = WRITES_CONST};
    ASSERT_FAILS(verify(search_for(&flawed)), WEFT_ERR_ACCESS, "\"number\"", "const", "Health");
    ASSERT_EQ(found.kind, WEFT_DIVERGENCE_NONE);
    ASSERT_EQ(flawed.teardowns, 2);
}

static void verify_with_no_result_and_no_handler(void) {
    program flawed = {.flaw = NUMBERS_ROWS, .keeps_count = true};
    const weft_verify_desc desc = search_for(&flawed);
    ASSERT_EQ(weft_verify(&desc, NULL), WEFT_ERR_DIVERGED);
    ASSERT_EQ(weft_verify(NULL, NULL), WEFT_ERR_INVALID);
}

WORLD_TEST(verify, by_default_the_message_goes_to_stderr) {
    ASSERT_MENTIONS(stderr_of(verify_with_no_result_and_no_handler), "system \"number\"",
                    "descriptor is NULL");
}

static weft_schedule *set_up_nothing(weft_world *fresh, weft_pool *threads, void *context) {
    (void)threads;
    if (context) WEFT_SET(fresh, 5, Health, 1);
    return NULL;
}

static weft_schedule *set_up_without_pool(weft_world *fresh, weft_pool *threads, void *context) {
    (void)threads;
    (void)context;
    return weft_schedule_create(fresh, NULL);
}

static weft_status run_no_frame(weft_world *fresh, weft_schedule *update, uint64_t frame,
                                void *context) {
    (void)fresh;
    (void)update;
    (void)frame;
    (void)context;
    return WEFT_OK;
}

WORLD_TEST(verify, a_bad_descriptor_is_refused) {
    ASSERT_FAILS(
        verify((weft_verify_desc){.setup = set_up_nothing, .run_frame = run_no_frame, .dt = 1}),
        WEFT_ERR_INVALID, ".dt", ".run_frame");
    ASSERT_FAILS(verify((weft_verify_desc){0}), WEFT_ERR_INVALID, ".setup is NULL");
    weft_verify_desc desc = {.setup = set_up_nothing, .threads = WEFT_MAX_THREADS + 1};
    ASSERT_FAILS(verify(desc), WEFT_ERR_LIMIT, ".threads");
    desc.world = (weft_world_desc){.allocator.alloc = heap_allocator(&heap).alloc,
                                   .on_error = record_error,
                                   .error_context = &errors};
    ASSERT_FAILS(weft_verify(&desc, NULL), WEFT_ERR_INVALID, "both or neither");
}

WORLD_TEST(verify, a_set_up_that_fails_or_ignores_its_pool_ends_the_search) {
    ASSERT_FAILS(verify((weft_verify_desc){.setup = set_up_nothing}), WEFT_ERR_INVALID,
                 "returned NULL");
    ASSERT_FAILS(verify((weft_verify_desc){.setup = set_up_nothing, .context = &found}),
                 WEFT_ERR_DEAD_ENTITY, "dead");
    ASSERT_FAILS(verify((weft_verify_desc){.setup = set_up_without_pool}), WEFT_ERR_INVALID,
                 "another world or pool");
}

/* What the calls of a program with one system have seen. */
static struct {
    unsigned calls;
    unsigned most_threads;
    float dt;
} seen;

static void take_note(weft_view *view) {
    seen.calls++;
    seen.dt = view->dt;
}

static weft_schedule *set_up_noting(weft_world *fresh, weft_pool *threads, void *context) {
    (void)context;
    if (weft_pool_threads(threads) > seen.most_threads)
        seen.most_threads = weft_pool_threads(threads);
    weft_schedule *made = weft_schedule_create(fresh, &(weft_schedule_desc){.pool = threads});
    ASSERT_OK(weft_system_add(made, &(weft_system_desc){.name = "note", .run = take_note}));
    return made;
}

WORLD_TEST(verify, frames_dt_and_threads_are_as_given_or_the_defaults) {
    ASSERT_OK(verify((weft_verify_desc){
        .setup = set_up_noting, .frames = 7, .dt = 0.5F, .threads = 5, .attempts = 1}));
    ASSERT_EQ(seen.calls, 3 * 7);
    ASSERT_EQ(seen.most_threads, 5);
    cr_assert_eq(seen.dt, 0.5F);

    ASSERT_OK(verify((weft_verify_desc){.setup = set_up_noting}));
    ASSERT_EQ(seen.calls, 3 * 7 + 8 * 100);
    ASSERT_EQ(seen.most_threads, 8);
    cr_assert_eq(seen.dt, 1.0F / 60);
}

/* The first run has its entity in frame 5, the second in frame 3, and the third in frame 1. */
static weft_status spawn_ever_sooner(weft_world *fresh, weft_schedule *made, uint64_t frame,
                                     void *context) {
    uint64_t *runs = context;
    *runs += frame == 0;
    if (frame + 2 * *runs == 7) weft_spawn(fresh, NULL, 0);
    return weft_schedule_run(made, 1, NULL);
}

WORLD_TEST(verify, the_earliest_difference_that_any_run_shows_is_reported) {
    uint64_t runs = 0;
    ASSERT_FAILS(verify((weft_verify_desc){
                     .setup = set_up_noting, .run_frame = spawn_ever_sooner, .context = &runs}),
                 WEFT_ERR_DIVERGED, "frame 1: entity 1 differs");
}

/* Runs the schedule once in the first run's frames, twice in the second's, and so on. */
static weft_status run_ever_more(weft_world *fresh, weft_schedule *made, uint64_t frame,
                                 void *context) {
    (void)fresh;
    (void)frame;
    unsigned *runs = context;
    ++*runs;
    for (unsigned i = 0; i < *runs; i++)
        ASSERT_OK(weft_schedule_run(made, 1, NULL));
    return WEFT_OK;
}

WORLD_TEST(verify, a_call_that_only_one_run_makes_is_found) {
    unsigned runs = 0;
    ASSERT_FAILS(
        verify((weft_verify_desc){
            .setup = set_up_noting, .run_frame = run_ever_more, .context = &runs, .frames = 1}),
        WEFT_ERR_DIVERGED, "frame 0, system \"note\"");
}

static void fail_each_allocation(program given, weft_status at_last,
                                 void (*fail)(test_heap *, size_t)) {
    weft_verify_desc desc = program_desc(&given);
    desc.frames = 1;
    desc.attempts = 1;
    const size_t bytes = heap.bytes;
    for (size_t successes = 0;; successes++) {
        const size_t failures = heap.failures;
        fail(&heap, successes);
        const weft_status status = verify(desc);
        heap_recover(&heap);
        ASSERT_EQ(heap.bytes, bytes);
        ASSERT_EQ(given.teardowns, given.setups);
        ASSERT_EQ(errors_unread(&errors) > 0, status != WEFT_OK);
        errors_clear(&errors);
        /* A frame can do without some of what it asks for. */
        const bool ran_out = heap.failures > failures;
        if (!ran_out || status != WEFT_ERR_NO_MEMORY) ASSERT_EQ(status, at_last);
        if (!ran_out) return;
    }
}

WORLD_TEST(verify, a_failed_allocation_is_never_mistaken_for_a_divergence) {
    fail_each_allocation((program){.entities = CHOSEN}, WEFT_OK, heap_fail_once);
}

WORLD_TEST(verify, memory_may_run_out_permanently_while_a_divergence_is_explained) {
    fail_each_allocation((program){.flaw = NUMBERS_ROWS, .keeps_count = true, .entities = CHOSEN},
                         WEFT_ERR_DIVERGED, heap_fail_permanently);
}

/* Both its command and its link depend on how often the program has been set up. */
static void differ_twice(weft_view *view) {
    const int32_t setups = *(const int32_t *)view->context;
    WEFT_DEFER_SET(view->commands, 1, Health, setups);
    weft_set_parent(view->world, 1, setups == 1 ? 2 : 3);
}

static weft_schedule *set_up_two_differences(weft_world *own, weft_pool *threads, void *setups) {
    ++*(int32_t *)setups;
    for (int i = 0; i < 3; i++)
        WEFT_SPAWN(own, WEFT_VALUE(Health, 0));
    weft_schedule *made = weft_schedule_create(own, &(weft_schedule_desc){.pool = threads});
    weft_system_add(made, &(weft_system_desc){.name = "differ",
                                              .run = differ_twice,
                                              .context = setups,
                                              .exclusive = true,
                                              .defers = true});
    return made;
}

WORLD_TEST(verify, a_command_is_named_before_a_link_which_has_no_type) {
    int32_t setups = 0;
    ASSERT_FAILS(verify((weft_verify_desc){
                     .setup = set_up_two_differences, .context = &setups, .frames = 1}),
                 WEFT_ERR_DIVERGED, "differ", "a command for \"Health\"");
}
