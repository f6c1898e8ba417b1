/* In every other frame, a thread goes through its share of many rows in reverse. */
#include "scheduler/pool/jobs.h"
#include "scheduler/run/schedule.h"
#include "tests/support/storage.h"

#include <stdlib.h>

Test(backwards, reverses_each_slice_in_its_place) {
    for (uint32_t count = 1; count <= 40; count++)
        for (unsigned width = 1; width <= 9; width++) {
            const unsigned slices = count < width ? count : width;
            uint32_t place = 0;
            bool reversed = true;
            for (unsigned worker = 0; worker < slices; worker++)
                for (uint32_t from = wf_slice_start(count, worker + 1, slices);
                     from-- > wf_slice_start(count, worker, slices);)
                    reversed &= wf_mirror_of(place++, count, width) == from;
            cr_assert(reversed && place == count, "%u jobs on %u threads", count, width);
        }
}

static bool alternates(wf_plan plan) {
    wf_cost_model pace = {0};
    wf_cost_model_adopt(&pace, &(wf_graph){0}, &plan, pool);
    return pace.alternates;
}

WORLD_TEST(backwards, applies_to_many_rows_in_short_chains) {
    ASSERT_EQ(setenv("HWLOC_SYNTHETIC", "l3:1(size=8388608) core:2 pu:1", 1), 0);
    fixture_reopen((fixture_desc){.threads = 2});
    cr_assert(alternates((wf_plan){.work_ns = 32e6, .span_ns = 1e6, .row_bytes = 11 << 20}));
    cr_assert_not(alternates((wf_plan){.work_ns = 32e6, .span_ns = 4e6, .row_bytes = 11 << 20}));
    cr_assert_not(alternates((wf_plan){.work_ns = 32e6, .span_ns = 1e6, .row_bytes = 9 << 20}));
}

FIXTURE_TEST(backwards, reaches_each_row_once, .threads = 3, .shake = 1) {
    add_heal_system();
    spawn_archetypes(SMALL_ARCHETYPES, WEFT_TYPE(Cargo));
    int backward_frames = 0;
    for (int frame = 0; frame < 8; frame++) {
        ASSERT_OK(run_frame());
        const wf_stage *stage = &schedule->stages.items[0];
        backward_frames += wf_cost_model_goes_backwards(&stage->cost_model, &stage->plan);
    }
    ASSERT_EQ(backward_frames, 4);
    for (weft_entity entity = 1; entity <= (weft_entity)SMALL_ARCHETYPES * SMALL_ARCHETYPE_ROWS;
         entity++)
        ASSERT_EQ(health_of(entity), 8);
}
