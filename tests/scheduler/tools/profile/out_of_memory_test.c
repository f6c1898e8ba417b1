/* The profiler without memory: its own calls fail cleanly, and a run neither fails nor changes. */
#include "stress/model/audit.h"
#include "tests/support/out_of_memory.h"

static void mark(weft_view *view) {
    note_system_call();
    for (size_t i = 0; i < view->count; i++)
        note_command(WEFT_DEFER_SET(view->commands, view->entities[i], Target, 1) == WEFT_OK);
}

static void advance(weft_view *view) {
    note_system_call();
    Position *position = WEFT_COLUMN_MUT(view, Position);
    for (size_t i = 0; i < view->count; i++)
        position[i].y++;
}

static void note_call(weft_view *view) {
    (void)view;
    note_system_call();
}

static void add_systems(void) {
    STEP(TRY_SYSTEM(.name = "advance", .each = advance, .terms = {WEFT_WRITE(Position)},
                    .grain = 8));
    STEP(TRY_SYSTEM(.name = "aim", .run = note_call, .terms = {WEFT_READ_OTHERS(Position)}));
    STEP(TRY_SYSTEM(.name = "mark", .each = mark, .terms = {WEFT_READ(Position)}, .defers = true,
                    .after = {"aim"}));
    STEP(TRY_SYSTEM(.name = "alone", .run = note_call, .exclusive = true));
}

static bool read_and_audit(void) {
    const weft_profile *profile = weft_profile_read(schedule);
    const char *broken = profile ? audit_profile(profile) : NULL;
    cr_assert_null(broken, "it is false that %s", broken);
    return profile;
}

static void profiled_frames(void) {
    for (int32_t i = 0; i < 40; i++)
        MAKE(WEFT_SPAWN(world, WEFT_VALUE(Position, i, 0)));
    add_systems();
    MAKE(read_and_audit());
    STEP(weft_profile_start(schedule, &(weft_profile_desc){.size_limit = 20000}));
    FRAME();
    FRAME();
    MAKE(read_and_audit());
    STEP(weft_system_remove(schedule, "alone"));
    FRAME();
    STEP(weft_profile_stop(schedule));
    MAKE(read_and_audit());
}

Test(profile_out_of_memory, any_allocation_may_fail) {
    sweep_allocations(profiled_frames, (fixture_desc){.threads = 1});
}

Test(profile_out_of_memory, any_allocation_may_fail_on_a_pool) {
    sweep_allocations(profiled_frames, (fixture_desc){.threads = 3, .shake = 1});
}

static void record_frames(void) {
    spawn_crowd(40);
    add_systems();
    /* Each trial would fill all 32 MiB of the default with junk, twice. */
    ASSERT_OK(weft_profile_start(schedule, &(weft_profile_desc){.size_limit = 100000}));
    ASSERT_OK(run_frame());
}

static void write_every_format(void) {
    const weft_profile_format formats[] = {WEFT_PROFILE_TABLE, WEFT_PROFILE_TRACE, WEFT_PROFILE_DOT,
                                           WEFT_PROFILE_HTML};
    for (size_t i = 0; i < LENGTH(formats); i++)
        STEP(weft_profile_write(schedule, formats[i], "/dev/null"));
}

Test(profile_out_of_memory, any_allocation_may_fail_while_it_is_written) {
    sweep_allocations_after(record_frames, write_every_format, (fixture_desc){.threads = 1});
}

/* After frames without it, all that a frame allocates is the profiler's. Returns the hash. */
static uint64_t record_without_memory(void (*fail)(test_heap *, size_t), size_t successes) {
    fixture_open((fixture_desc){.threads = 1});
    spawn_crowd(5000);
    add_systems();
    for (int frame = 0; frame < 3; frame++)
        ASSERT_OK(run_frame());
    ASSERT_OK(weft_profile_start(schedule, &(weft_profile_desc){.size_limit = 1000000}));
    heap.failures = 0;
    if (fail) fail(&heap, successes);
    ASSERT_OK(run_frame());
    heap_recover(&heap);
    ASSERT_OK(run_frame());

    cr_assert(read_and_audit());
    const weft_profile *profile = weft_profile_read(schedule);
    ASSERT_EQ(profile->frames_dropped, heap.failures > 0);
    ASSERT_EQ(profile->frame_count + profile->frames_dropped, 2);
    const uint64_t hash = weft_world_hash(world);
    fixture_close();
    return hash;
}

Test(profile_out_of_memory, a_frame_that_cannot_be_recorded_is_dropped_and_runs_all_the_same) {
    const uint64_t expected = record_without_memory(NULL, 0);
    size_t successes = 0;
    do {
        ASSERT_EQ(record_without_memory(heap_fail_permanently, successes), expected);
        ASSERT_EQ(record_without_memory(heap_fail_once, successes++), expected);
    } while (heap.failures);
    cr_assert_gt(successes, 10);
}
