#include "tests/support/memory_stream.h"
#include "tests/support/out_of_memory.h"
#include "tests/support/sample_game.h"

static sample_game game;
static memory_stream file;

static void start_game(void) {
    game = sample_game_prepare(world, NULL);
    sample_game_populate(&game, 3);
    ASSERT_OK(sample_game_run(&game, VERSION1_FRAMES));
}

static void save_and_load(void) {
    STEP(stream_save(&file, world));
    STEP(weft_despawn(world, FLAGSHIP));
    STEP(stream_load(&file, world));
    stream_free(&file);
}

static void prepare_to_join(void) {
    game = sample_game_prepare(another_world(), NULL);
    sample_game_populate(&game, 3);
    ASSERT_OK(sample_game_run(&game, VERSION1_FRAMES));
    ASSERT_OK(stream_save(&file, game.world));
    weft_world_destroy(game.world);
    game = sample_game_prepare(world, NULL);
}

static void join(void) {
    STEP(stream_load(&file, world));
    stream_free(&file);
}

static long hooked; /* The hook's adds minus its removes. */

static void count_add(weft_view *view) {
    Note *note = WEFT_COLUMN_MUT(view, Note);
    note_destroy(note, NULL);
    *note = note_new("hooked");
    hooked++;
}

static void count_remove(weft_view *view) {
    (void)view;
    hooked--;
}

static void start_game_with_a_hook(void) {
    ASSERT_EQ(hooked, 0);
    cr_assert(weft_hook_create(world, &(weft_hook_desc){.name = "count",
                                                        .terms = {WEFT_WRITE(Note)},
                                                        .on_add = count_add,
                                                        .on_remove = count_remove}));
    start_game();
    cr_assert_gt(hooked, 0);
}

Test(file_out_of_memory, loading_with_a_hook_that_writes_an_owning_value) {
    sweep_allocations_after(start_game_with_a_hook, save_and_load, (fixture_desc){0});
    ASSERT_EQ(notes_alive(), 0);
}

Test(file_out_of_memory, saving_and_loading) {
    sweep_allocations_after(start_game, save_and_load, (fixture_desc){0});
    ASSERT_EQ(notes_alive(), 0);
}

Test(file_out_of_memory, loading_into_an_empty_world) {
    sweep_allocations_after(prepare_to_join, join, (fixture_desc){.checked = true});
    ASSERT_EQ(notes_alive(), 0);
}
