/*
 * Look-ups and changes in archetypes with many segments, and with more types than the fast look-up
 * covers.
 */
#include "tests/support/storage.h"

#define FREIGHT WEFT_TYPE(Freight)

enum { ROWS = 5 * FREIGHT_ROWS + 3 };

static void spawn_freight(size_t count) {
    for (size_t i = 0; i < count; i++)
        spawn_in_archetype(0, FREIGHT);
}

WORLD_TEST(segment, a_full_segment_stays_in_place_while_others_are_added) {
    spawn_freight(FREIGHT_ROWS);
    const uintptr_t first = address_of(1);
    spawn_freight(ROWS);
    ASSERT_EQ(address_of(1), first);
    cr_assert_neq(address_of(FREIGHT_ROWS + 1), first + FREIGHT_ROWS * sizeof(Health));
    assert_payloads_intact(FREIGHT);
}

WORLD_TEST(segment, instant_changes_fill_holes_from_another_segment) {
    spawn_freight(ROWS);
    for (weft_entity entity = 1; entity < ROWS; entity += 3) {
        ASSERT_OK(weft_despawn(world, entity));
        ASSERT_OK(WEFT_ADD(world, entity + 1, Frozen));
    }
    ASSERT_EQ(count_with(FREIGHT), ROWS - ROWS / 3);
    assert_payloads_intact(FREIGHT);
}

WORLD_TEST(segment, one_flush_adds_several_segments_and_trades_rows_among_them) {
    spawn_freight(ROWS);
    for (weft_entity round = 0; round < 3; round++) {
        for (weft_entity entity = 1; entity <= ROWS; entity++) {
            if (entity % 7 == round) ASSERT_OK(weft_defer_despawn(commands, entity));
            ASSERT_OK(((entity + round) % 2 ? weft_defer_add : weft_defer_remove)(
                commands, entity, WEFT_TYPE(Frozen)));
        }
        ASSERT_OK(weft_flush(world));
        assert_payloads_intact(FREIGHT);
    }
    ASSERT_EQ(count_with(FREIGHT), 92);
}

WORLD_TEST(segment, a_trim_frees_empty_segments_at_any_length_and_growth_goes_on) {
    const size_t lengths[] = {3 * FREIGHT_ROWS, FREIGHT_ROWS + 1, FREIGHT_ROWS, 1};
    ASSERT_OK(weft_despawn(world, spawn_health(1))); /* Freeing it renumbers the segments. */
    weft_entity oldest = 2;
    for (size_t i = 0; i < LENGTH(lengths); i++) {
        spawn_freight(ROWS - weft_entity_count(world));
        assert_payloads_intact(FREIGHT);
        while (weft_entity_count(world) > lengths[i])
            ASSERT_OK(weft_despawn(world, oldest++));
        ASSERT_OK(weft_world_trim(world));
        cr_assert_lt(heap.bytes, (lengths[i] + FREIGHT_ROWS + 1) * sizeof(Freight));
        assert_payloads_intact(FREIGHT);
    }
}

enum { TYPES = 60 };

/* The world's own descriptors, which take the same fast path as those of the macros. */
static void register_types(const weft_type *types[TYPES]) {
    for (size_t i = 0; i < TYPES; i++) {
        const weft_type *type = numbered_type(i, i % 4 ? 1 + i * i : 0);
        ASSERT_OK(weft_type_register(world, type));
        types[i] = weft_type_find(world, type->name);
    }
}

static void assert_has_first(weft_entity entity, const weft_type *const *types, size_t count) {
    for (size_t i = 0; i < TYPES; i++) {
        const void *value = weft_get(world, entity, types[i]);
        ASSERT_EQ(has_pattern(value, types[i]->size, entity * TYPES + i), i < count);
        ASSERT_EQ(weft_has(world, entity, types[i]), i < count);
    }
}

WORLD_TEST(segment, each_of_up_to_60_types_is_found_and_no_other) {
    const weft_type *types[TYPES];
    register_types(types);
    const weft_entity last = FREIGHT_ROWS + 2;
    spawn_freight(last);
    for (size_t i = 0; i < TYPES; i++) {
        for (weft_entity entity = 1; entity <= last; entity++) {
            ASSERT_OK(weft_add(world, entity, types[i]));
            fill_pattern(weft_get_mut(world, entity, types[i]), types[i]->size, entity * TYPES + i);
        }
        ASSERT_OK(weft_world_trim(world));
        for (weft_entity entity = 1; entity <= last; entity++)
            assert_has_first(entity, types, i + 1);
    }
    assert_payloads_intact(FREIGHT);
}
