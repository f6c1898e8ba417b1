/* Pair systems while memory runs out. */
#include "tests/support/out_of_memory.h"
#include "tests/support/pairs.h"

static void mix_and_mark(weft_view *view) {
    note_system_call();
    mix_both(view);
    note_command(WEFT_DEFER_ADD(view->commands, view->partner->entities[0], Target) == WEFT_OK);
}

static void populate(void) {
    spawn_mixture(12);
}

static void script(void) {
    weft_query *burning = NULL;
    MAKE(burning = QUERY(WEFT_WRITE(Position), WEFT_WITH(Burning)));
    STEP(TRY_SYSTEM(.name = "stir", .each = mix_and_mark, .defers = true,
                    .terms = {WEFT_WRITE(Position), WEFT_WITH(Frozen)},
                    .pairs = {.with = burning}));
    weft_query_destroy(burning);
    FRAME();
    FRAME();
}

Test(pairs_out_of_memory, a_pair_system_is_added_and_run) {
    sweep_allocations_after(populate, script, (fixture_desc){.threads = 1});
    sweep_allocations_after(populate, script, (fixture_desc){.threads = 1, .checked = true});
    sweep_allocations_after(populate, script, (fixture_desc){.threads = 3, .shake = 1});
}
