/* What a frame costs, and the floating-point mode in which it runs. */
#include "tests/support/fixture.h"
#include "tests/support/rendezvous.h"

#include <float.h>
#include <string.h>

#ifdef __SSE__
#include <xmmintrin.h>

static void halve_least_float(weft_view *view) {
    rendezvous_meet(view->args, 2);
    volatile float least = FLT_MIN;
    const float half = least / 2;
    memcpy(WEFT_COLUMN_MUT(view, Health), &half, sizeof half);
}

/* Gives the bits of the result, on which the caller and a worker must agree. */
static int32_t halve_on_two_threads(unsigned mode) {
    _MM_SET_FLUSH_ZERO_MODE(mode);
    rendezvous point = {0};
    SYSTEM(.name = "halve", .each = halve_least_float, .terms = {WEFT_WRITE(Health)}, .grain = 1);
    ASSERT_OK(weft_schedule_run(schedule, 1, &point));
    ASSERT_OK(weft_system_remove(schedule, "halve"));
    cr_assert(rendezvous_met(&point, 2));
    ASSERT_EQ(health_of(1), health_of(2));
    return health_of(1);
}

FIXTURE_TEST(frame, workers_follow_flush_to_zero_as_of_each_run, .threads = 2) {
    spawn_crowd(2);
    ASSERT_EQ(halve_on_two_threads(_MM_FLUSH_ZERO_ON), 0);
    ASSERT_EQ(halve_on_two_threads(_MM_FLUSH_ZERO_OFF), 0x400000);
}
#endif

typedef struct placement {
    pthread_t caller;
    _Atomic bool left_caller;
} placement;

static void note_thread(weft_view *view) {
    placement *seen = view->args;
    if (!pthread_equal(pthread_self(), seen->caller)) seen->left_caller = true;
}

/* Noise can make a small frame look costly for a while, so this asks only for one long stretch. */
FIXTURE_TEST(frame, a_small_frame_settles_on_the_calling_thread, .threads = 2) {
    enum { STRETCH = 2000, MAX_FRAMES = 1000000 };
    spawn_crowd(300);
    SYSTEM(.name = "a", .each = note_thread, .terms = {WEFT_WRITE(Health)});
    SYSTEM(.name = "b", .each = note_thread, .terms = {WEFT_WRITE(Position)});
    int stretch = 0;
    for (int frame = 0; frame < MAX_FRAMES && stretch < STRETCH; frame++) {
        placement seen = {.caller = pthread_self()};
        ASSERT_OK(weft_schedule_run(schedule, 1, &seen));
        stretch = seen.left_caller ? 0 : stretch + 1;
    }
    ASSERT_EQ(stretch, STRETCH);
}

static void note_thread_slowly(weft_view *view) {
    if (view->dt > 0) rendezvous_wait_briefly(&(rendezvous){0}, 1);
    note_thread(view);
}

FIXTURE_TEST(frame, a_small_frame_that_turns_costly_is_shared_out_again, .threads = 2) {
    enum { MAX_FRAMES = 500 };
    spawn_crowd(2);
    SYSTEM(.name = "a", .each = note_thread_slowly, .grain = 1);
    placement seen = {.caller = pthread_self()};
    for (int frame = 0; frame < 1000; frame++)
        ASSERT_OK(weft_schedule_run(schedule, 0, &seen));
    seen.left_caller = false;
    for (int frame = 0; frame < MAX_FRAMES && !seen.left_caller; frame++)
        ASSERT_OK(weft_schedule_run(schedule, 1, &seen));
    cr_assert(seen.left_caller);
}

static void replace_rows(weft_view *view) {
    for (size_t i = 0; i < view->count; i++) {
        weft_defer_despawn(view->commands, view->entities[i]);
        WEFT_DEFER_SPAWN(view->commands, WEFT_VALUE(Health, 1), WEFT_VALUE(Position, 2, 3));
    }
}

static void toggle_frozen(weft_view *view) {
    const bool frozen = weft_column(view, WEFT_TYPE(Frozen));
    for (size_t i = 0; i < view->count; i++) {
        WEFT_DEFER_SET(view->commands, view->entities[i], Target, 1);
        (frozen ? weft_defer_remove : weft_defer_add)(view->commands, view->entities[i],
                                                      WEFT_TYPE(Frozen));
    }
}

static void run_frames(int count) {
    for (int frame = 0; frame < count; frame++)
        ASSERT_OK(run_frame());
}

FRAME_TEST(frame, a_steady_frame_with_commands_allocates_nothing) {
    spawn_crowd(3000);
    for (int i = 0; i < 1000; i++)
        WEFT_SPAWN(world, WEFT_DEFAULT(Target));
    SYSTEM(.name = "replace", .each = replace_rows, .terms = {WEFT_WITH(Health)}, .defers = true);
    SYSTEM(.name = "toggle", .each = toggle_frozen, .defers = true,
           .terms = {WEFT_WITH(Target), WEFT_READ_OPTIONAL(Frozen)});
    run_frames(10);
    const size_t calls = heap.calls;
    run_frames(60);
    ASSERT_EQ(heap.calls, calls);
}

FIXTURE_TEST(frame, memory_levels_off_with_10000_spawns_and_despawns_in_each, .threads = 3) {
    spawn_crowd(10000);
    SYSTEM(.name = "replace", .each = replace_rows, .defers = true);
    run_frames(20);
    const size_t bytes = heap.bytes;
    run_frames(300);
    ASSERT_EQ(weft_entity_count(world), 10000);
    cr_assert_leq(heap.bytes, bytes + bytes / 16);
}

static void replace_and_tell(weft_view *view) {
    weft_defer_despawn(view->commands, view->entities[0]);
    WEFT_DEFER_SPAWN(view->commands, WEFT_VALUE(Health, 1), WEFT_VALUE(Position, 2, 3));
    WEFT_VIEW_SEND(view, WEFT_NO_ENTITY, Score, 1);
    (void)WEFT_SCRATCH(view, char, 256);
}

static size_t bytes_of_small_world(unsigned threads) {
    fixture_reopen((fixture_desc){.threads = threads});
    spawn_crowd(100);
    for (size_t i = 0; i < 4; i++)
        SYSTEM(.name = numbered_type(i, 0)->name, .each = replace_and_tell, .defers = true,
               .terms = {WEFT_WITH(Health), WEFT_SEND_EVENTS(Score)});
    SYSTEM(.name = "a", .each = idle, .terms = {WEFT_WRITE(Health)});
    SYSTEM(.name = "b", .each = idle, .terms = {WEFT_WRITE(Position)});
    run_frames(5);
    return heap.bytes;
}

WORLD_TEST(frame, a_small_world_takes_little_more_memory_on_a_large_pool) {
    const size_t alone = bytes_of_small_world(1);
    cr_assert_lt(bytes_of_small_world(64), 2 * alone);
}

FRAME_TEST(frame, a_trim_frees_the_pages_of_its_commands) {
    SYSTEM(.name = "replace", .each = replace_rows, .defers = true);
    spawn_crowd(50000);
    run_frames(1);
    const size_t peak = heap.bytes;
    ASSERT_OK(weft_world_trim(world));
    cr_assert_lt(heap.bytes, peak / 2);
    run_frames(1);
}

static void take_turn(weft_view *view) {
    Position *position = WEFT_COLUMN_MUT(view, Position);
    for (size_t i = 0; i < view->count; i++)
        position[i].y += position[i].y == *(const int32_t *)view->context;
}

FRAME_TEST(frame, takes_every_block_through_a_chain_of_1000_systems_in_order) {
    int32_t turns[1000];
    spawn_crowd(300);
    for (size_t i = 0; i < LENGTH(turns); i++) {
        turns[i] = (int32_t)i;
        SYSTEM(.name = numbered_type(i, 0)->name, .each = take_turn, .context = &turns[i],
               .terms = {WEFT_WRITE(Position)});
    }
    run_frames(1);
    for (weft_entity entity = 1; entity <= 300; entity++)
        ASSERT_EQ(WEFT_GET(world, entity, Position)->y, LENGTH(turns));
}
