#include "tests/faults/starve.h"
#include "tests/support/spool.h"
#include "tests/support/voyage.h"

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

Test(memory, saving_and_loading) {
    starve_after(set_sail, save_and_load, (fixture_desc){0});
    ASSERT_EQ(notes_alive(), 0);
}

Test(memory, loading_into_an_empty_world) {
    starve_after(prepare_to_join, join, (fixture_desc){.checked = true});
    ASSERT_EQ(notes_alive(), 0);
}
