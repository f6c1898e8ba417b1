/* version1.weft was written by the first release. Never write it anew: add a file for each version.
 */
#include "tests/support/fixture.h"
#include "tests/support/voyage.h"

#define VERSION1 WEFT_TESTS_PATH "/core/file/version1.weft"

static void check_flagship(void) {
    const Ship *ship = WEFT_GET(world, FLAGSHIP, Ship);
    cr_assert(ship->afloat && ship->heel == -3 && ship->masts == 4 && ship->depth == -300);
    cr_assert(ship->crew[0] == 7 && ship->crew[1] == 300 && ship->crew[2] == 65535);
    cr_assert(ship->debt == -70000 && ship->launched == INT64_MIN && ship->serial == UINT64_MAX);
    cr_assert(ship->speed == 1.5F && ship->bearing == -0.1 && ship->escort == ESCORT);
    cr_assert(ship->plates[0].armour == 200 && ship->plates[1].mass == -8);
    ASSERT_EQ(ship->cargo, 0 + 2 + 4);
    ASSERT_TEXT(ship->name, "Resolute");
    ASSERT_EQ(WEFT_GET(world, FLAGSHIP, Captain)->age, 51);
    ASSERT_TEXT(WEFT_GET(world, FLAGSHIP, Captain)->motto.text, "Hold fast");
    cr_assert(is_zeroed(WEFT_GET(world, FLAGSHIP, Wake), sizeof(Wake)));
}

WORLD_TEST(version1, opens_with_all_that_it_held) {
    const voyage game = voyage_prepare(world, NULL);
    ASSERT_OK(weft_world_load(world, VERSION1));
    check_flagship();
    ASSERT_EQ(weft_entity_count(world), GHOST + VERSION1_BUOYS - 1 + 2);
    cr_assert(WEFT_HAS(world, ESCORT, Anchored) && weft_alive(world, GHOST));
    cr_assert_not(weft_alive(world, FIRST_BUOY));
    ASSERT_EQ(*WEFT_GET_FIELD(world, FIRST_BUOY + 100, Buoy, y), 200);
    ASSERT_TEXT(WEFT_GET(world, DINGHY, Note)->text, "leaks");
    ASSERT_TEXT(WEFT_RESOURCE_GET(world, Note)->text, "Log of the Resolute");
    cr_assert_not_null(weft_resource_get(world, WEFT_TYPE(Anchored)));
    ASSERT_EQ(weft_first_child(world, FLAGSHIP), TENDER);
    ASSERT_EQ(weft_next_sibling(world, TENDER), ESCORT);
    ASSERT_EQ(weft_parent(world, DINGHY), TENDER);
    ASSERT_EQ(weft_group_count(game.watch), 2);
    ASSERT_EQ(weft_group_entities(game.watch)[0], TENDER);
    ASSERT_EQ(weft_schedule_clock(game.schedule)->frame, VERSION1_FRAMES);
    ASSERT_EQ(weft_schedule_clock(game.schedule)->tick, 6);
    destroy_world();
    ASSERT_EQ(notes_alive(), 0);
}

WORLD_TEST(version1, goes_on_as_the_game_that_it_was_saved_from) {
    const voyage loaded = voyage_prepare(world, NULL);
    ASSERT_OK(weft_world_load(world, VERSION1));
    const voyage played = voyage_prepare(another_world(), NULL);
    voyage_populate(&played, VERSION1_BUOYS);
    ASSERT_OK(voyage_sail(&played, VERSION1_FRAMES));
    for (unsigned frame = 0; frame < 20; frame++) {
        ASSERT_EQ(weft_world_hash(world), weft_world_hash(played.world));
        ASSERT_OK(voyage_sail(&loaded, 1));
        ASSERT_OK(voyage_sail(&played, 1));
    }
    weft_world_destroy(played.world);
}
