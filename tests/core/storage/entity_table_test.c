/* The entity table by itself: where ids lie, and its resize in steps. */
#include "core/base/hash.h"
#include "core/storage/entities.h"
#include "tests/support/checks.h"
#include "tests/support/heap.h"

#include <stdlib.h>

/* A table of this many entities is too large to be resized at once. */
enum { LARGE = 43690, MOST = 4 * LARGE };

static test_heap heap;
static weft_allocator allocator;
static wf_entities table;
static weft_entity *ids;
static size_t count;
static uint64_t seed;

static void open_table(void) {
    allocator = heap_allocator(&heap);
    ids = calloc(MOST, sizeof *ids);
    cr_assert(ids && wf_entities_init(&table, &allocator));
}

static void close_table(void) {
    wf_entities_release(&table, &allocator);
    free(ids);
    ASSERT_EQ(heap.bytes, 0);
    ASSERT_EQ(heap.misuses, 0);
}

static void insert(weft_entity id) {
    ASSERT_EQ(wf_entities_reserve(&table, &allocator, 1), true);
    wf_slot_point(wf_entity_insert(&table, id), 1, (uint32_t)id);
    ids[count++] = id;
}

static void remove_any(void) {
    weft_entity *id = &ids[wf_mix(1, ++seed) % count];
    wf_entity_remove(&table, wf_entity_find(&table, *id));
    ASSERT_EQ(wf_entity_find(&table, *id) != NULL, false);
    *id = ids[--count];
}

static void assert_all_found(void) {
    size_t found = 0;
    for (size_t i = 0; i < count; i++) {
        const wf_slot *slot = wf_entity_find(&table, ids[i]);
        found += slot && slot->id == ids[i] && slot->row == (uint32_t)ids[i];
    }
    ASSERT_EQ(found, count);
    ASSERT_EQ(wf_entities_recount(&table), count);
}

Test(entity_table, after_much_turnover_nearly_every_id_is_in_one_of_its_first_two_slots) {
    open_table();
    while (count < 25000)
        insert(table.next_id++);
    for (size_t i = 0; i < 8 * count; i++) {
        remove_any();
        insert(table.next_id++);
    }
    size_t at_home = 0;
    size_t near = 0;
    for (size_t i = 0; i < count; i++) {
        at_home += wf_entity_home(&table, ids[i])->id == ids[i];
        near += wf_entity_find_near(table.table, ids[i]) != NULL;
    }
    cr_assert_gt(at_home, count / 10 * 9);
    cr_assert_gt(near, count / 100 * 99);
    assert_all_found();
    close_table();
}

Test(entity_table, ids_that_differ_only_in_high_bits_are_all_found) {
    for (unsigned shift = 10; shift <= 54; shift += 4) {
        open_table();
        for (count = 0; count < 600;)
            insert((weft_entity)(count + 1) << shift);
        for (int i = 0; i < 300; i++)
            remove_any();
        assert_all_found();
        close_table();
    }
}

Test(entity_table, no_insert_resizes_a_large_table_at_once) {
    open_table();
    size_t inserts[3] = {0};
    while (count < 3 * LARGE) {
        const wf_resize_phase before = table.resize;
        const size_t done = table.resized_slots;
        insert(table.next_id++);
        if (table.next_id % 3 == 0) remove_any();
        if (count < LARGE) continue;
        inserts[table.resize]++;
        if (table.resize == before) ASSERT_EQ(table.resized_slots - done <= 64, true);
        if (table.resize != WF_NOT_RESIZING && table.next_id % 500 == 0) assert_all_found();
    }
    cr_assert(inserts[WF_CLEARING] > 1000 && inserts[WF_DRAINING] > 1000);
    assert_all_found();
    close_table();
}

static void fill_until(wf_resize_phase phase) {
    while (table.resize != phase)
        insert(table.next_id++);
}

Test(entity_table, a_resize_survives_a_clear_a_trim_and_a_large_reservation_in_each_phase) {
    for (int trial = 0; trial < 6; trial++) {
        open_table();
        count = 0;
        fill_until(trial % 2 ? WF_CLEARING : WF_DRAINING);
        if (trial / 2 == 0) {
            wf_entities_clear(&table);
            count = 0;
            ASSERT_EQ(wf_entity_find(&table, table.next_id - 5) != NULL, false);
        } else if (trial / 2 == 1) {
            ASSERT_EQ(wf_entities_trim(&table, &allocator), true);
        } else {
            ASSERT_EQ(wf_entities_reserve(&table, &allocator, 2 * (size_t)LARGE), true);
            for (int i = 0; i < 2 * LARGE; i++)
                wf_slot_point(wf_entity_insert(&table, ids[count++] = table.next_id), 1,
                              (uint32_t)table.next_id),
                    table.next_id++;
        }
        insert(table.next_id++);
        assert_all_found();
        close_table();
    }
}

Test(entity_table, sync_points_alone_end_a_resize_and_a_shrink) {
    open_table();
    fill_until(WF_CLEARING);
    for (int step = 0; step < 8; step++)
        wf_entities_advance(&table, &allocator);
    ASSERT_EQ(table.resize, WF_NOT_RESIZING);
    const size_t bytes = heap.bytes;
    while (count > 100)
        remove_any();
    wf_entities_shrink(&table, &allocator, count);
    for (int step = 0; step < 8; step++) {
        assert_all_found();
        wf_entities_advance(&table, &allocator);
    }
    cr_assert_lt(heap.bytes, bytes / 100);
    close_table();
}

Test(entity_table, a_growth_without_memory_loses_nothing) {
    open_table();
    while (count < LARGE)
        insert(table.next_id++);
    heap_fail_permanently(&heap, 0);
    ASSERT_EQ(wf_entities_reserve(&table, &allocator, 1), false);
    heap_recover(&heap);
    insert(table.next_id++);
    assert_all_found();
    close_table();
}
