/* Slabs, segments and half-prepared flushes while memory runs out. */
#include "tests/support/out_of_memory.h"
#include "tests/support/storage.h"

static const fixture_desc alone = {.threads = 1};

/* Just enough for two slabs, with few rows, so that the hundreds of trials are quick. */
static void prepare_small_archetypes(void) {
    for (uint32_t archetype = 0; archetype < SMALL_ARCHETYPES; archetype++)
        spawn_in_archetype(archetype,
                           &(weft_type){.name = "Load", .size = 32 << 10, .plain_bytes = true});
    add_heal_system();
}

static void pack_and_outgrow(void) {
    FRAME();
    MAKE(weft_clone(world, 1));
    STEP(WEFT_DEFER_ADD(commands, 2, Frozen));
    STEP(weft_flush(world));
}

Test(storage_out_of_memory, packing_and_leaving_a_slab) {
    sweep_allocations_after(prepare_small_archetypes, pack_and_outgrow, alone);
}

FIXTURE_TEST(storage_out_of_memory, a_run_that_cannot_pack_goes_on_without_an_error, .threads = 1) {
    for (size_t successes = 0; successes < 3; successes++) {
        prepare_small_archetypes();
        weft_schedule *empty = weft_schedule_create(world, NULL);
        const uint64_t before = weft_world_hash(world);
        heap_fail_once(&heap, successes);
        ASSERT_OK(weft_schedule_run(empty, 1, NULL));
        ASSERT_EQ(heap.failures, successes + 1);
        ASSERT_EQ(weft_world_hash(world), before);
        fixture_reopen(alone);
    }
}

static void prepare_sparse_slabs(void) {
    prepare_small_archetypes();
    pack_by(schedule);
    for (weft_entity entity = 1; entity <= SMALL_ARCHETYPES; entity++)
        if (entity % 16) ASSERT_OK(weft_despawn(world, entity));
}

static void trim_and_run(void) {
    STEP(weft_world_trim(world));
    FRAME();
}

Test(storage_out_of_memory, trimming_slabs) {
    sweep_allocations_after(prepare_sparse_slabs, trim_and_run, alone);
}

static void prepare_full_segment(void) {
    for (int i = 0; i < FREIGHT_ROWS; i++)
        ASSERT_EQ(WEFT_DEFER_SPAWN(commands, WEFT_DEFAULT(Health), WEFT_DEFAULT(Freight)), i + 1);
    add_heal_system();
    ASSERT_OK(run_frame());
}

static void add_and_trim_segments(void) {
    MAKE(weft_clone(world, 1));
    for (int i = 0; i < 2 * FREIGHT_ROWS; i++)
        note_command(WEFT_DEFER_SPAWN(commands, WEFT_DEFAULT(Health), WEFT_DEFAULT(Freight)));
    errors_clear(&errors); /* A STEP for each would hash megabytes each time. */
    STEP(weft_flush(world));
    for (weft_entity entity = 3; weft_alive(world, entity); entity++)
        ASSERT_OK(weft_despawn(world, entity));
    STEP(weft_world_trim(world));
}

Test(storage_out_of_memory, adding_and_trimming_segments) {
    sweep_allocations_after(prepare_full_segment, add_and_trim_segments, alone);
}

/* The surviving entities have scattered ids, which collide in the entity table. */
static void prepare_turnover(void) {
    enum { CROWD = 3000, SURVIVOR = 16 };
    spawn_crowd(CROWD);
    for (weft_entity entity = 1; entity <= CROWD; entity++)
        if (entity % SURVIVOR) ASSERT_OK(weft_despawn(world, entity));
    ASSERT_OK(weft_world_trim(world));
    for (weft_entity entity = SURVIVOR, turn = 0; entity <= CROWD; entity += SURVIVOR, turn++) {
        const weft_entity spawned = WEFT_DEFER_SPAWN(commands, NEW_OWNED(1));
        ASSERT_OK(weft_defer_add(commands, entity, numbered_type(turn % 5, 4)));
        if (turn % 2) ASSERT_OK(WEFT_SET_FROM(world, entity, Owned, (Owned[]){owned_new(2)}));
        if (turn % 3 == 0) ASSERT_OK(weft_defer_despawn(commands, spawned));
        if (turn % 4 < 2) ASSERT_OK(weft_defer_despawn(commands, entity));
        if (turn % 8 == 0) ASSERT_OK(weft_defer_despawn(commands, entity));
    }
}

static void flush(void) {
    STEP(weft_flush(world));
}

Test(storage_out_of_memory, abandoning_a_flush_with_despawns) {
    sweep_allocations_after(prepare_turnover, flush, alone);
}
