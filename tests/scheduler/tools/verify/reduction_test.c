#include "tests/support/fixture.h"

static int64_t setups;

static void add_scores(void *into, void *partial, void *context) {
    (void)context;
    ((Score *)into)->total += ((const Score *)partial)->total;
}

static void count_rows(weft_view *view) {
    const bool *flawed = view->context;
    if (view->first % 2) return;
    WEFT_PARTIAL(view, Score)->total += *flawed ? setups : (int64_t)view->count;
}

static weft_schedule *set_up(weft_world *made, weft_pool *threads, void *flawed) {
    static const weft_reducer sum = {.merge = add_scores};
    setups++;
    for (int32_t i = 0; i < 40; i++)
        WEFT_SPAWN(made, WEFT_VALUE(Health, i));
    WEFT_RESOURCE_SET(made, Score, 0);
    weft_schedule *update = weft_schedule_create(made, &(weft_schedule_desc){.pool = threads});
    weft_system_add(update,
                    &(weft_system_desc){.name = "count",
                                        .each = count_rows,
                                        .context = flawed,
                                        .grain = 7,
                                        .terms = {WEFT_WITH(Health), WEFT_REDUCE(Score, &sum)}});
    return update;
}

static weft_status verify(bool flawed) {
    return weft_verify(
        &(weft_verify_desc){.setup = set_up,
                            .context = &flawed,
                            .frames = 2,
                            .attempts = 3,
                            .world = {.on_error = record_error, .error_context = &errors}},
        NULL);
}

WORLD_TEST(verify_reduction, a_differing_partial_result_is_traced_to_its_system) {
    ASSERT_OK(verify(false));
    ASSERT_FAILS(verify(true), WEFT_ERR_DIVERGED, "system \"count\"", "the resource \"Score\"");
}
