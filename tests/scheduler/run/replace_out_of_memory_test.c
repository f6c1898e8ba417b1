#include "tests/support/out_of_memory.h"

static weft_hook *hook;
static weft_tracker *tracker;

static void add_context(weft_view *view) {
    note_system_call();
    size_t count = 0;
    if (view->context) (void)WEFT_EVENTS(view, Score, &count);
    for (size_t row = 0; row < view->count; row++)
        WEFT_COLUMN_MUT(view, Health)[row].points += 1 + 10 * (int32_t)count;
}

static void prepare(void) {
    spawn_crowd(5);
    SYSTEM(.name = "edit", .each = idle, .terms = {WEFT_CHANGED(Health), WEFT_READ_EVENTS(Score)});
    hook = weft_hook_create(
        world, &(weft_hook_desc){.name = "hook", .terms = {WEFT_WITH(Frozen)}, .on_add = idle});
    tracker = weft_tracker_create(world, &(weft_tracker_desc){.type = WEFT_TYPE(Health)});
    ASSERT_OK(WEFT_SEND(world, WEFT_NO_ENTITY, Score, 1));
}

static void replace_all(void) {
    STEP(weft_system_replace(
        schedule, &(weft_system_desc){.name = "edit",
                                      .each = add_context,
                                      .context = &hook,
                                      .terms = {WEFT_WRITE(Health), WEFT_READ_EVENTS(Score),
                                                WEFT_SEND_EVENTS(Target)}}));
    STEP(weft_hook_replace(
        hook,
        &(weft_hook_desc){.name = "other", .terms = {WEFT_WRITE(Health)}, .on_add = add_context}));
    STEP(weft_tracker_replace(tracker,
                              &(weft_tracker_desc){.name = "other", .type = WEFT_TYPE(Health)}));
    MAKE(WEFT_SPAWN(world, WEFT_VALUE(Health, 0)));
    FRAME();
}

Test(replace_out_of_memory, replacing_a_system_a_hook_and_a_tracker) {
    sweep_allocations_after(prepare, replace_all, (fixture_desc){.threads = 1});
}
