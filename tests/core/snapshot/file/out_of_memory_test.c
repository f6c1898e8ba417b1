#include "tests/support/memory_stream.h"
#include "tests/support/out_of_memory.h"
#include "tests/support/sample_game.h"

static voyage game;
static spool file;

static void set_sail(void) {
    game = voyage_prepare(world, NULL);
    voyage_populate(&game, 3);
    ASSERT_OK(voyage_sail(&game, VERSION1_FRAMES));
}

static void save_and_load(void) {
    STEP(spool_save(&file, world));
    STEP(weft_despawn(world, FLAGSHIP));
    STEP(spool_load(&file, world));
    spool_free(&file);
}

static void prepare_to_join(void) {
    game = voyage_prepare(another_world(), NULL);
    voyage_populate(&game, 3);
    ASSERT_OK(voyage_sail(&game, VERSION1_FRAMES));
    ASSERT_OK(spool_save(&file, game.world));
    weft_world_destroy(game.world);
    game = voyage_prepare(world, NULL);
}

static void join(void) {
    STEP(spool_load(&file, world));
    spool_free(&file);
}

static long hooked; /* How many entities the hook has seen come and not go. */

static void enter(weft_view *view) {
    Note *note = WEFT_COLUMN_MUT(view, Note);
    note_destroy(note, NULL);
    *note = note_new("hooked");
    hooked++;
}

static void leave(weft_view *view) {
    (void)view;
    hooked--;
}

static void set_sail_with_a_hook(void) {
    ASSERT_EQ(hooked, 0);
    cr_assert(weft_hook_create(world, &(weft_hook_desc){.name = "count",
                                                        .terms = {WEFT_WRITE(Note)},
                                                        .on_add = enter,
                                                        .on_remove = leave}));
    set_sail();
    cr_assert_gt(hooked, 0);
}

Test(memory, loading_with_a_hook_that_writes_an_owning_value) {
    starve_after(set_sail_with_a_hook, save_and_load, (fixture_desc){0});
    ASSERT_EQ(notes_alive(), 0);
}

Test(memory, saving_and_loading) {
    starve_after(set_sail, save_and_load, (fixture_desc){0});
    ASSERT_EQ(notes_alive(), 0);
}

Test(memory, loading_into_an_empty_world) {
    starve_after(prepare_to_join, join, (fixture_desc){.checked = true});
    ASSERT_EQ(notes_alive(), 0);
}
