/* A run moves many small archetypes into slabs. Only addresses and the allocator can tell. */
#include "tests/support/storage.h"

#define CARGO WEFT_TYPE(Cargo)
#define PACKING_TEST(name) FIXTURE_TEST(packing, name, .threads = 1)

enum { MIB = 1 << 20 };

static void spawn_and_pack(void) {
    spawn_archetypes(SMALL_ARCHETYPES, CARGO);
    pack_by(schedule);
}

PACKING_TEST(keeps_the_values_and_the_hash_in_one_slab_or_several) {
    for (uint32_t archetypes = SMALL_ARCHETYPES; archetypes <= 4 * SMALL_ARCHETYPES;
         archetypes *= 4) {
        spawn_archetypes(archetypes, CARGO);
        const uint64_t before = weft_world_hash(world);
        pack_by(schedule);
        ASSERT_EQ(weft_world_hash(world), before);
        assert_payloads_intact(CARGO);
        fixture_reopen((fixture_desc){.threads = 1});
    }
}

static void require_rising_addresses(weft_view *view) {
    uintptr_t *last = view->context;
    cr_assert_gt((uintptr_t)view->entities, *last);
    *last = (uintptr_t)view->entities;
}

PACKING_TEST(lays_archetypes_out_in_the_order_of_a_query) {
    spawn_and_pack();
    ASSERT_OK(EACH(require_rising_addresses, &(uintptr_t){0}, WEFT_WITH(Cargo)));
}

static void assert_left_alone(uint32_t archetypes, const weft_type *load) {
    spawn_archetypes(archetypes, load);
    const uintptr_t before = address_of(1);
    ASSERT_OK(run_frame());
    ASSERT_EQ(address_of(1), before);
}

PACKING_TEST(leaves_63_archetypes_alone) {
    assert_left_alone(63, &(weft_type){.name = "Load", .size = 2000});
}

PACKING_TEST(leaves_less_than_a_mebibyte_alone) {
    assert_left_alone(SMALL_ARCHETYPES, WEFT_TYPE(Position));
}

PACKING_TEST(leaves_a_large_archetype_where_it_is) {
    spawn_archetypes(SMALL_ARCHETYPES, CARGO);
    const weft_entity large = spawn_in_archetype(0, WEFT_TYPE(Freight));
    const uintptr_t before = address_of(large);
    pack_by(schedule);
    ASSERT_EQ(address_of(large), before);
}

PACKING_TEST(keeps_every_alignment) {
    for (size_t align = 1; align <= WEFT_MAX_ALIGN; align *= 2) {
        const weft_type load = {.name = "Load", .size = WEFT_MAX_ALIGN, .align = align};
        for (uint32_t i = 0; i < 3 * 4 * SMALL_ARCHETYPES; i++)
            spawn_in_archetype(i % (4 * SMALL_ARCHETYPES), i % 5 ? &load : CARGO);
        pack_by(schedule);
        for (weft_entity entity = 1; weft_alive(world, entity); entity++)
            ASSERT_EQ((uintptr_t)weft_get(world, entity, &load) % align, 0);
        assert_payloads_intact(&load);
        assert_payloads_intact(CARGO);
        fixture_reopen((fixture_desc){.threads = 1});
    }
}

PACKING_TEST(destroys_no_owning_value) {
    spawn_archetypes(SMALL_ARCHETYPES, CARGO);
    for (weft_entity entity = 1; entity <= SMALL_ARCHETYPE_ENTITIES; entity++)
        ASSERT_OK(WEFT_SET_FROM(world, entity, Owned, (Owned[]){owned_new(1)}));
    pack_by(schedule);
    for (weft_entity entity = 1; entity <= SMALL_ARCHETYPE_ENTITIES; entity++)
        ASSERT_EQ(times_destroyed(*WEFT_GET(world, entity, Owned)), 0);
}

/* Afterwards only archetype 0, which is full, is left in the slab. Returns the bytes in use. */
static size_t leave_one_archetype_in_slab(void) {
    spawn_and_pack();
    for (uint32_t archetype = 1; archetype < SMALL_ARCHETYPES; archetype++)
        spawn_in_archetype(archetype, CARGO);
    return heap.bytes;
}

static void assert_copied_from_freed_slab(weft_entity copy, size_t bytes_before) {
    cr_assert_lt(heap.bytes, bytes_before - MIB, "the slab was not freed");
    cr_assert(has_pattern(WEFT_GET(world, copy, Cargo), sizeof(Cargo), 1));
}

PACKING_TEST(a_spawn_may_read_from_the_slab_that_it_frees) {
    const size_t bytes = leave_one_archetype_in_slab();
    const Cargo *cargo = WEFT_GET(world, 1, Cargo);
    assert_copied_from_freed_slab(
        WEFT_SPAWN(world, WEFT_DEFAULT(Health), WEFT_VALUE_FROM(Cargo, cargo)), bytes);
}

PACKING_TEST(a_set_may_read_from_the_slab_that_it_frees) {
    const size_t bytes = leave_one_archetype_in_slab();
    const weft_entity entity = spawn_health(1);
    ASSERT_OK(WEFT_SET_FROM(world, entity, Cargo, WEFT_GET(world, 1, Cargo)));
    assert_copied_from_freed_slab(entity, bytes);
}

PACKING_TEST(a_clone_may_read_from_the_slab_that_it_frees) {
    const size_t bytes = leave_one_archetype_in_slab();
    assert_copied_from_freed_slab(weft_clone(world, 1), bytes);
}

PACKING_TEST(a_command_may_read_from_the_slab_that_its_flush_frees) {
    const size_t bytes = leave_one_archetype_in_slab();
    const weft_entity entity = WEFT_DEFER_SPAWN(commands, WEFT_DEFAULT(Health),
                                                WEFT_VALUE_FROM(Cargo, WEFT_GET(world, 1, Cargo)));
    ASSERT_OK(weft_flush(world));
    assert_copied_from_freed_slab(entity, bytes);
}

PACKING_TEST(a_trim_frees_a_slab_that_one_full_archetype_keeps) {
    spawn_and_pack();
    for (weft_entity entity = 1; entity <= SMALL_ARCHETYPE_ENTITIES; entity++)
        if (entity % SMALL_ARCHETYPES != 1) ASSERT_OK(weft_despawn(world, entity));
    cr_assert_gt(heap.bytes, MIB);
    ASSERT_OK(weft_world_trim(world));
    cr_assert_lt(heap.bytes, MIB / 8);
    assert_payloads_intact(CARGO);
}

PACKING_TEST(follows_each_trim_without_taking_more_memory) {
    spawn_and_pack();
    const size_t bytes = heap.bytes;
    for (int round = 0; round < 3; round++) {
        ASSERT_OK(weft_world_trim(world));
        pack_by(schedule);
        cr_assert_leq(heap.bytes, bytes);
        assert_payloads_intact(CARGO);
    }
}

static void overrun(weft_view *view) {
    WEFT_COLUMN_MUT(view, Health)[view->count].points = -7;
}

FIXTURE_TEST(packing, keeps_the_guards_of_a_checked_world, .threads = 1, .checked = true) {
    spawn_and_pack();
    const uint64_t before = weft_world_hash(world);
    SYSTEM(.name = "overrun", .each = overrun, .terms = {WEFT_WRITE(Health)});
    ASSERT_FAILS(run_frame(), WEFT_ERR_ACCESS, "overrun", "Health", "past");
    ASSERT_EQ(weft_world_hash(world), before);
}

/* Every archetype outgrows the room that the first packing left it, and shrinks before the next. */
static void grow_and_shrink(void) {
    const weft_entity first = spawn_in_archetype(0, CARGO);
    for (uint32_t i = 1; i < 3 * SMALL_ARCHETYPES; i++)
        spawn_in_archetype(i % SMALL_ARCHETYPES, CARGO);
    for (weft_entity entity = first; weft_alive(world, entity); entity++)
        ASSERT_OK(weft_despawn(world, entity));
    ASSERT_OK(run_frame());
}

FRAME_TEST(packing, packing_and_growth_settle_so_that_a_steady_frame_allocates_nothing) {
    add_heal_system();
    spawn_and_pack();
    for (int round = 0; round < 3; round++)
        grow_and_shrink();
    const size_t calls = heap.calls;
    for (int round = 0; round < 20; round++)
        grow_and_shrink();
    ASSERT_EQ(heap.calls, calls);
    assert_payloads_intact(CARGO);
}

static void hurt_through_args(weft_view *view) {
    ((Health *)view->args)->points--;
}

FRAME_TEST(packing, a_pointer_outlasts_a_run_that_moves_no_row) {
    spawn_archetypes(SMALL_ARCHETYPES, WEFT_TYPE(Cargo));
    SYSTEM(.name = "hurt", .run = hurt_through_args, .terms = {WEFT_WRITE_OTHERS(Health)});
    Health *health = WEFT_GET_MUT(world, 1, Health);
    for (int frame = 0; frame < 3; frame++)
        ASSERT_OK(weft_schedule_run(schedule, 1, health));
    ASSERT_EQ(WEFT_GET(world, 1, Health) == health, true);
    ASSERT_EQ(health_of(1), -3);
}
