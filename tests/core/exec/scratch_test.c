#include "tests/support/fixture.h"

#include <stdatomic.h>

enum { BLOCKS = 6, BLOCK_BYTES = 3000 };

static atomic_size_t mismatches, calls_made;

static void fill_and_check(weft_view *view) {
    unsigned char *blocks[BLOCKS];
    for (size_t i = 0; i < BLOCKS; i++) {
        const size_t align = (size_t)4 << 2 * i;
        blocks[i] = weft_scratch(view, BLOCK_BYTES, 1, align);
        mismatches += !is_aligned(blocks[i], align) || !is_aligned(blocks[i], 64) ||
                      !is_zeroed(blocks[i], BLOCK_BYTES);
        memset(blocks[i], (int)i + 1, BLOCK_BYTES);
    }
    if (view->context) weft_parallel_for(view, 4, 1, fill_and_check, NULL);
    for (size_t i = 0; i < BLOCKS; i++)
        mismatches += blocks[i][0] != i + 1 || blocks[i][BLOCK_BYTES - 1] != i + 1;
    calls_made++;
}

FRAME_TEST(scratch, it_is_zeroed_aligned_and_disjoint_and_a_steady_frame_allocates_none) {
    spawn_crowd(16);
    SYSTEM(.name = "rows", .each = fill_and_check, .grain = 2, .terms = {WEFT_WITH(Health)});
    SYSTEM(.name = "nested", .run = fill_and_check, .context = &mismatches);
    ASSERT_OK(run_frame());
    const size_t calls = heap.calls;
    for (int frame = 0; frame < 9; frame++)
        ASSERT_OK(run_frame());
    ASSERT_EQ(heap.calls, calls);
    ASSERT_EQ(calls_made, 10 * (8 + 1 + 4));
    ASSERT_EQ(mismatches, 0);
}

static void take_a_megabyte(weft_view *view) {
    mismatches += !WEFT_SCRATCH(view, char, 1 << 20);
    calls_made++;
}

FIXTURE_TEST(scratch, each_kind_of_call_gives_it_back_and_a_trim_frees_it, .threads = 1) {
    const size_t before = heap.bytes;
    heap.cap = before + (4 << 20);
    cr_assert(weft_hook_create(world, &(weft_hook_desc){.name = "hook",
                                                        .terms = {WEFT_WITH(Health)},
                                                        .on_add = take_a_megabyte}));
    spawn_crowd(8);
    weft_query *query = QUERY(WEFT_READ(Health));
    ASSERT_OK(
        weft_query_each_pair(query, NULL, (weft_pairing){.self = true}, take_a_megabyte, NULL));
    for (size_t i = 0; i < 8; i++) {
        SYSTEM(.name = DIGITS(i), .run = take_a_megabyte, .exclusive = true,
               .init = take_a_megabyte);
        WEFT_FOR(view, query)
        take_a_megabyte(view);
    }
    ASSERT_OK(run_frame());
    ASSERT_EQ(calls_made, 8 + 7 + 3 * 8);
    ASSERT_EQ(mismatches, 0);
    ASSERT_OK(weft_world_trim(world));
    cr_assert_lt(heap.bytes, before + (1 << 20));
}

static void hold_across_a_trim(weft_view *view) {
    int *held = WEFT_SCRATCH(view, int, 100);
    held[99] = 7;
    weft_world_trim(view->world);
    fill_and_check(view);
    mismatches += held[99] != 7;
}

FIXTURE_TEST(scratch, a_trim_leaves_what_is_held, .threads = 2) {
    SYSTEM(.name = "trim", .run = hold_across_a_trim, .exclusive = true);
    ASSERT_OK(run_frame());
    ASSERT_OK(run_frame());
    ASSERT_EQ(mismatches, 0);
}

static void make_bad_requests(weft_view *view) {
    mismatches += !WEFT_SCRATCH(view, int, 0);
    mismatches += weft_scratch(view, 1, 1, 3) != NULL;
    mismatches += WEFT_SCRATCH(view, int, SIZE_MAX / 2) != NULL;
    mismatches += WEFT_SCRATCH(view, char, 1 << 30) != NULL;
    mismatches += WEFT_SCRATCH(NULL, int, 1) != NULL;
}

FIXTURE_TEST(scratch, a_request_that_cannot_be_met_is_an_error, .threads = 1) {
    heap.cap = 1 << 24;
    SYSTEM(.name = "greedy", .run = make_bad_requests);
    ASSERT_FAILS(run_frame(), WEFT_ERR_INVALID, "greedy", "weft_scratch", "alignment");
    ASSERT_REPORTED(WEFT_ERR_LIMIT, "weft_scratch", "count");
    ASSERT_REPORTED(WEFT_ERR_NO_MEMORY, "weft_scratch");
    ASSERT_EQ(mismatches, 0);
}
