/* Memory that has long been unused goes without a trim, and memory that is in use stays. */
#include "core/base/hash.h"
#include "core/change/reclaim.h"
#include "tests/support/storage.h"

#define CARGO WEFT_TYPE(Cargo)

enum { CROWD = 3000, KIB = 1024, MIB = 1024 * KIB };

WEFT_TAGS(T0, T1, T2, T3, T4, T5, T6, T7, T8, T9, T10, T11, T12, T13);

static const weft_type *tag(int index) {
    return (const weft_type *[]){WEFT_TYPE(T0),  WEFT_TYPE(T1), WEFT_TYPE(T2),  WEFT_TYPE(T3),
                                 WEFT_TYPE(T4),  WEFT_TYPE(T5), WEFT_TYPE(T6),  WEFT_TYPE(T7),
                                 WEFT_TYPE(T8),  WEFT_TYPE(T9), WEFT_TYPE(T10), WEFT_TYPE(T11),
                                 WEFT_TYPE(T12), WEFT_TYPE(T13)}[index];
}

static void pass_periods(int count) {
    for (int i = 0; i < count * WF_SYNCS_PER_PERIOD; i++)
        ASSERT_OK(weft_flush(world));
}

static void spawn_cargo(size_t count) {
    for (size_t i = 0; i < count; i++)
        spawn_in_archetype(0, CARGO);
}

static void despawn_from(weft_entity first, weft_entity last) {
    for (weft_entity entity = first; entity <= last; entity++)
        ASSERT_OK(weft_despawn(world, entity));
}

WORLD_TEST(reclaim, an_empty_archetype_outlasts_one_period_but_not_three) {
    spawn_combination(1);
    ASSERT_OK(weft_despawn(world, spawn_combination(2)));
    pass_periods(1);
    ASSERT_EQ(world->catalog.all.count, 2);
    pass_periods(2);
    ASSERT_EQ(world->catalog.all.count, 1);
    ASSERT_EQ(count_with(numbered_type(0, 0)), 1);
}

FRAME_TEST(reclaim, spare_rows_go_and_the_rest_keep_their_values) {
    add_heal_system();
    spawn_cargo(4 * (size_t)CROWD);
    ASSERT_OK(run_frame());
    despawn_from(11, 4 * (weft_entity)CROWD);
    cr_assert_gt(heap.bytes, 12 * MIB);
    pass_periods(4);
    cr_assert_lt(heap.bytes, MIB / 2);
    ASSERT_OK(run_frame());
    ASSERT_EQ(health_of(10), 2);
    assert_payloads_intact(CARGO);
}

WORLD_TEST(reclaim, rows_stay_where_they_are_while_the_user_may_point_to_them) {
    spawn_cargo(500);
    despawn_from(2, 500);
    const Health *held = WEFT_GET(world, 1, Health);
    pass_periods(3);
    ASSERT_EQ(address_of(1), (uintptr_t)held);
}

/* The crowd passes through `states` archetypes, with a flush after each move. */
static void cycle(int states) {
    for (int state = 0; state < states; state++) {
        for (weft_entity entity = 1; entity <= CROWD; entity++) {
            weft_defer_remove(commands, entity, tag(state));
            weft_defer_add(commands, entity, tag((state + 1) % states));
        }
        ASSERT_OK(weft_flush(world));
    }
}

WORLD_TEST(reclaim, a_crowd_that_cycles_through_archetypes_comes_to_allocate_nothing) {
    spawn_cargo(CROWD);
    for (int i = 0; i < 10; i++)
        cycle(8);
    const size_t calls = heap.calls;
    for (int i = 0; i < 3; i++)
        cycle(8);
    ASSERT_EQ(heap.calls, calls);
}

WORLD_TEST(reclaim, archetypes_that_recur_by_chance_do_not_lengthen_the_periods) {
    enum { COMBINATIONS = 1 << 16 };
    size_t most = 0;
    for (uint64_t i = 0; i < (uint64_t)4 * COMBINATIONS; i++) {
        ASSERT_OK(weft_despawn(world, spawn_combination(wf_mix(1, i) % COMBINATIONS)));
        most = wf_max(most, world->catalog.all.count);
    }
    cr_assert_lt(most, COMBINATIONS / 8);
}

WORLD_TEST(reclaim, entities_that_never_get_a_row_keep_their_room_in_the_table) {
    size_t calls = 0;
    for (int flush = 0; flush < 4 * WF_SYNCS_PER_PERIOD; flush++) {
        for (int i = 0; i < 200; i++)
            weft_defer_despawn(commands, WEFT_DEFER_SPAWN(commands, WEFT_VALUE(Health, i)));
        ASSERT_OK(weft_flush(world));
        if (flush == 2) calls = heap.calls;
    }
    ASSERT_EQ(heap.calls, calls);
}

/* Each of these leaves an empty archetype behind, of the types whose bits are set. */

static size_t list_types(unsigned bits, weft_array *arrays) {
    size_t count = 0;
    for (int i = 0; bits >> i; i++)
        if (bits >> i & 1) arrays[count++] = (weft_array){tag(i), NULL};
    return count;
}

static void pass_by_lot(unsigned bits) {
    weft_array arrays[32];
    weft_entity entity;
    ASSERT_OK(weft_spawn_many(world, &entity, &(weft_lot){1, arrays, list_types(bits, arrays)}, 1));
    ASSERT_OK(weft_despawn(world, entity));
}

static void pass_by_builder(unsigned bits) {
    weft_array arrays[32];
    weft_builder *builder = weft_builder_create(world);
    for (size_t i = list_types(bits, arrays); i-- > 0;)
        ASSERT_OK(weft_builder_set(builder, arrays[i].type, NULL));
    ASSERT_OK(weft_despawn(world, weft_builder_spawn(builder)));
    weft_builder_destroy(builder);
}

static void pass_by_spawn(unsigned bits) {
    ASSERT_OK(weft_despawn(world, spawn_combination(bits)));
}

WORLD_TEST(reclaim, every_way_to_spawn_reclaims_with_no_flush) {
    enum { COMBINATIONS = 1 << 14 };
    void (*const ways[])(unsigned) = {pass_by_lot, pass_by_builder, pass_by_spawn};
    for (size_t way = 0; way < sizeof ways / sizeof *ways; way++) {
        ASSERT_OK(weft_world_trim(world));
        for (unsigned bits = 1; bits < COMBINATIONS; bits++)
            ways[way](bits);
        cr_assert_lt(world->catalog.all.count, COMBINATIONS / 2, "way %zu", way);
    }
}

WORLD_TEST(reclaim, a_large_flushs_arrays_and_pages_go) {
    const weft_entity entity = spawn_health(0);
    for (int32_t i = 0; i < 100000; i++)
        ASSERT_OK(WEFT_DEFER_SET(commands, entity, Health, i));
    ASSERT_OK(weft_flush(world));
    cr_assert_gt(heap.bytes, 4 * MIB);
    pass_periods(3);
    cr_assert_lt(heap.bytes, 100 * KIB);
    ASSERT_EQ(health_of(entity), 99999);
}

FRAME_TEST(reclaim, plans_tables_and_slabs_go_after_a_burst_of_archetypes) {
    enum { COMBINATIONS = 1 << 12, SURVIVORS = 8 };
    add_heal_system();
    for (unsigned bits = 0; bits < COMBINATIONS; bits++)
        ASSERT_OK(WEFT_SET(world, spawn_combination(bits), Health, 0));
    ASSERT_OK(run_frame());
    for (weft_entity entity = 1; entity <= COMBINATIONS; entity++)
        if (entity % (COMBINATIONS / SURVIVORS)) ASSERT_OK(weft_despawn(world, entity));
    pass_periods(4);
    ASSERT_OK(run_frame());
    ASSERT_OK(weft_world_validate(world));
    ASSERT_EQ(health_of(COMBINATIONS), 2);
    const size_t held = heap.bytes;
    ASSERT_OK(weft_world_trim(world));
    ASSERT_OK(run_frame());
    cr_assert_lt(held, heap.bytes + (size_t)100 * KIB);
}

static void use_scratch(weft_view *view) {
    (void)WEFT_SCRATCH(view, char, *(const size_t *)view->context);
}

FRAME_TEST(reclaim, scratch_shrinks_to_what_calls_still_ask_for) {
    static size_t bytes;
    bytes = (size_t)8 * MIB;
    SYSTEM(.name = "use", .run = use_scratch, .context = &bytes);
    ASSERT_OK(run_frame());
    bytes = (size_t)100 * KIB;
    size_t calls = 0;
    for (int period = 0; period < 8; period++) {
        if (period == 5) calls = heap.calls;
        ASSERT_OK(run_frame());
        pass_periods(1);
    }
    cr_assert_lt(heap.bytes, MIB);
    ASSERT_EQ(heap.calls, calls);
}

WORLD_TEST(reclaim, a_clears_memory_stays_until_a_trim) {
    spawn_cargo(CROWD);
    ASSERT_OK(weft_world_clear(world, WEFT_CLEAR_ENTITIES));
    pass_periods(4);
    const size_t calls = heap.calls;
    spawn_cargo(CROWD);
    ASSERT_EQ(heap.calls, calls);
}

WORLD_TEST(reclaim, the_entity_table_shrinks_but_not_below_the_capacity_asked_for) {
    weft_world *sized = weft_world_create(&(weft_world_desc){.capacity = 20000});
    const size_t mask = sized->entities.table.mask;
    spawn_crowd(20000);
    despawn_from(2, 20000);
    pass_periods(4);
    for (int i = 0; i < 4 * WF_SYNCS_PER_PERIOD; i++)
        weft_flush(sized);
    ASSERT_EQ(sized->entities.table.mask, mask);
    cr_assert_lt(world->entities.table.mask, 256);
    ASSERT_EQ(health_of(1), 0);
    weft_world_destroy(sized);
}

WORLD_TEST(reclaim, a_crowd_that_moves_through_many_archetypes_keeps_only_a_few) {
    spawn_cargo(CROWD);
    size_t most = 0;
    for (size_t phase = 0; phase < 20; phase++) {
        for (weft_entity entity = 1; entity <= CROWD; entity++)
            ASSERT_OK(weft_defer_add(commands, entity, numbered_type(phase, 0)));
        ASSERT_OK(weft_flush(world));
        most = wf_max(most, world->catalog.all.count);
    }
    cr_assert_leq(most, 4);
    assert_payloads_intact(CARGO);
}

WORLD_TEST(reclaim, a_program_that_never_flushes_stays_level_too) {
    const weft_entity entity = spawn_health(0);
    for (uint64_t i = 0; i < 20000; i++) {
        const weft_type *tag = numbered_type(wf_mix(3, i) % 24, 0);
        ASSERT_OK(weft_has(world, entity, tag) ? weft_remove(world, entity, tag)
                                               : weft_add(world, entity, tag));
    }
    cr_assert_lt(world->catalog.all.count, 4000);
}

/* Each entity passes through an archetype that never has a row, and ends in one that empties. */
static void flicker(weft_view *view) {
    for (size_t i = 0; i < view->count; i++) {
        const bool on = view->clock->frame % 2 == 0;
        (on ? weft_defer_add : weft_defer_remove)(view->commands, view->entities[i],
                                                  WEFT_TYPE(Frozen));
        (on ? weft_defer_add : weft_defer_remove)(view->commands, view->entities[i],
                                                  WEFT_TYPE(Burning));
    }
}

FIXTURE_TEST(reclaim, a_steady_frame_allocates_nothing_for_many_periods, .threads = 2) {
    spawn_crowd(40);
    SYSTEM(.name = "flicker", .each = flicker, .terms = {WEFT_WITH(Health)}, .defers = true);
    for (int frame = 0; frame < 10; frame++)
        ASSERT_OK(run_frame());
    const size_t calls = heap.calls;
    for (int frame = 0; frame < 2 * WF_SYNCS_PER_PERIOD; frame++)
        ASSERT_OK(run_frame());
    ASSERT_EQ(heap.calls, calls);
}

FRAME_TEST(reclaim, a_schedule_that_has_not_run_meanwhile_forgets_the_freed_archetypes) {
    add_heal_system();
    spawn_archetypes(4, CARGO);
    ASSERT_OK(run_frame());
    for (weft_entity entity = 2; entity <= 4 * (weft_entity)SMALL_ARCHETYPE_ROWS; entity += 2)
        ASSERT_OK(weft_despawn(world, entity));
    pass_periods(3);
    ASSERT_EQ(world->catalog.all.count, 2);
    const weft_entity late = spawn_in_archetype(1, CARGO);
    ASSERT_OK(run_frame());
    cr_assert(health_of(1) == 2 && health_of(3) == 2 && health_of(late) == 1);
}

WORLD_TEST(reclaim, a_period_that_ends_without_memory_loses_nothing) {
    weft_query *changed = QUERY(WEFT_CHANGED(Health));
    spawn_cargo(CROWD);
    despawn_from(5, CROWD);
    heap.failures = 0;
    heap_fail_permanently(&heap, 0);
    pass_periods(4);
    heap_recover(&heap);
    cr_assert_gt(heap.failures, 0);
    ASSERT_EQ(weft_query_count(changed), 4);
    assert_payloads_intact(CARGO);
}
