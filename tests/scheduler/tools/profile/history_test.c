/* The ring of kept frames, under seeded runs of frames of many sizes. */
#include "core/base/memory.h"
#include "scheduler/tools/profile/frame_record.h"
#include "stress/rng.h"
#include "tests/support/checks.h"

#include <stdlib.h>

enum { MOST_ITEMS = 16 };

typedef struct test_frame {
    wf_frame_record frame;
    wf_task_record records[MOST_ITEMS];
    wf_command_counts commands[MOST_ITEMS];
    wf_vertex vertices[MOST_ITEMS];
    uint32_t followers[MOST_ITEMS];
} test_frame;

/* Its sizes and its contents follow from its number. */
static const wf_frame_record *make_frame(test_frame *made, uint64_t number) {
    struct rng rng = {number};
    memset(made, (int)(number % 251), sizeof *made);
    made->frame = (wf_frame_record){.number = number,
                                    .records = made->records,
                                    .commands = made->commands,
                                    .vertices = made->vertices,
                                    .followers = made->followers};
    made->frame.record_count = rng_below(&rng, MOST_ITEMS);
    made->frame.system_count = rng_below(&rng, MOST_ITEMS);
    made->frame.vertex_count = rng_below(&rng, MOST_ITEMS);
    made->frame.follower_count = rng_below(&rng, MOST_ITEMS);
    return &made->frame;
}

#define SAME_ARRAY(left, right, items, count) \
    ((left)->count == (right)->count &&       \
     memcmp((left)->items, (right)->items, (left)->count * sizeof *(left)->items) == 0)

static bool is_intact(const wf_frame_record *kept, uint64_t number) {
    test_frame made;
    const wf_frame_record *original = make_frame(&made, number);
    return kept->number == number && SAME_ARRAY(kept, original, records, record_count) &&
           SAME_ARRAY(kept, original, commands, system_count) &&
           SAME_ARRAY(kept, original, vertices, vertex_count) &&
           SAME_ARRAY(kept, original, followers, follower_count);
}

/* Checks that the history holds the frames up to `newest`, and returns their bytes. */
static size_t check_history(const wf_history *history, uint64_t newest) {
    size_t bytes = 0;
    uint64_t number = newest + 1 - history->count;
    bool valid = history->count > 0 && history->count <= history->max_frames;
    for (const wf_history_entry *kept = history->oldest; kept; kept = kept->newer) {
        const char *start = (const char *)kept;
        valid = valid && start >= history->memory &&
                start + kept->size <= history->memory + history->size &&
                is_intact(&kept->frame, number++);
        bytes += kept->size;
    }
    cr_assert(valid && number == newest + 1, "after frame %llu", (unsigned long long)newest);
    return bytes;
}

Test(history, keeps_the_latest_frames_intact_and_evicts_none_without_need) {
    const size_t largest = wf_history_entry_size(&(wf_frame_record){.record_count = MOST_ITEMS,
                                                                    .system_count = MOST_ITEMS,
                                                                    .vertex_count = MOST_ITEMS,
                                                                    .follower_count = MOST_ITEMS});
    size_t all_pushed_out = 0;
    for (uint64_t seed = 1; seed <= 100; seed++) {
        struct rng rng = {seed};
        wf_history history = {.size = rng_between(&rng, largest, 12 * largest)};
        history.max_frames = rng_between(&rng, 1, 30);
        history.memory = malloc(history.size);
        for (uint64_t number = 1000 * seed; number < 1000 * seed + 100; number++) {
            if (rng_one_in(&rng, 60)) wf_history_clear(&history);
            const size_t due = wf_min(history.count + 1, history.max_frames);
            test_frame made;
            const size_t pushed_out = wf_history_add(&history, make_frame(&made, number));
            const size_t bytes = check_history(&history, number);
            ASSERT_EQ(history.count + pushed_out, due);
            /*
             * The free space is a gap at the end, and another that the last evicted frame has
             * widened.
             */
            if (pushed_out) cr_assert_gt(bytes + 2 * largest, history.size);
            all_pushed_out += pushed_out;
        }
        free(history.memory);
    }
    cr_assert_gt(all_pushed_out, 0);
}

Test(history, equal_frames_fill_the_memory_to_the_last_byte) {
    const wf_frame_record empty = {0};
    wf_history history = {.size = 3 * wf_history_entry_size(&empty), .max_frames = 100};
    history.memory = malloc(history.size);
    for (size_t i = 0; i < 10; i++) {
        ASSERT_EQ(wf_history_add(&history, &empty), i >= 3);
        ASSERT_EQ(history.count, wf_min(i + 1, 3));
    }
    free(history.memory);
}
