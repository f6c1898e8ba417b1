/* The first release wrote these files. Never regenerate them: add new ones for each version. */
#include "tests/support/fixture.h"
#include "tests/support/sample_game.h"

#define VERSION1 WEFT_TESTS_PATH "/core/snapshot/file/version1.weft"
#define SAME_NAMES WEFT_TESTS_PATH "/core/snapshot/file/version1_same_names.weft"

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
    const sample_game game = sample_game_prepare(world, NULL);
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
    const sample_game loaded = sample_game_prepare(world, NULL);
    ASSERT_OK(weft_world_load(world, VERSION1));
    const sample_game played = sample_game_prepare(another_world(), NULL);
    sample_game_populate(&played, VERSION1_BUOYS);
    ASSERT_OK(sample_game_run(&played, VERSION1_FRAMES));
    for (unsigned frame = 0; frame < 20; frame++) {
        ASSERT_EQ(weft_world_hash(world), weft_world_hash(played.world));
        ASSERT_OK(sample_game_run(&loaded, 1));
        ASSERT_OK(sample_game_run(&played, 1));
    }
    weft_world_destroy(played.world);
}

/* A nested type of plain bytes, in a variant. */
typedef struct Manifest {
    Tally total;
} Manifest;
WEFT_COMPONENT(Manifest, .fields = WEFT_FIELDS(WEFT_STRUCT_FIELD(Manifest, total, Tally)));
#define OUTBOUND WEFT_VARIANT(Manifest, "outbound")

enum { OBJECT_COUNT = 4 };

/* For each kind of saved-state key that has a rank, two pairs of objects that look alike. */
typedef struct objects {
    weft_schedule *schedules[OBJECT_COUNT];
    weft_group *groups[OBJECT_COUNT];
    weft_query *queries[OBJECT_COUNT];
} objects;

static objects make_objects(void) {
    objects all;
    ASSERT_OK(weft_type_register(world, OUTBOUND));
    for (size_t i = 0; i < OBJECT_COUNT; i++) {
        const bool plain = i % 2;
        all.schedules[i] = weft_schedule_create(
            world, &(weft_schedule_desc){.name = plain ? NULL : "a name of three words"});
        all.groups[i] = weft_group_create(
            world, &(weft_group_desc){.guard = plain ? NULL : WEFT_TYPE(Anchored)});
        all.queries[i] = plain ? QUERY(WEFT_CHANGED(Signal))
                               : QUERY(WEFT_CHANGED(Signal), WEFT_WITHOUT(Anchored));
    }
    return all;
}

/*
 * A load ignores a key that it does not know, so a change to one would lose state silently. Here
 * entity i + 1 was spawned into group i, then query i ran, and schedule i ran i + 1 times. Each
 * entity has an archetype of its own, so that a query has the later ones still to see.
 */
WORLD_TEST(version1, gives_each_of_several_objects_of_one_name_its_own_state) {
    const objects all = make_objects();
    ASSERT_OK(weft_type_register(world, WEFT_TYPE(Bell)));
    ASSERT_OK(weft_world_load(world, SAME_NAMES));
    for (size_t i = 0; i < OBJECT_COUNT; i++) {
        weft_entity unseen[OBJECT_COUNT];
        ASSERT_EQ(weft_schedule_clock(all.schedules[i])->frame, i + 1);
        ASSERT_EQ(weft_group_count(all.groups[i]), 1);
        cr_assert(weft_group_has(all.groups[i], i + 1));
        ASSERT_EQ(weft_query_entities(all.queries[i], NULL, unseen, OBJECT_COUNT),
                  OBJECT_COUNT - 1 - i);
    }
    const Manifest *manifest = weft_get(world, OBJECT_COUNT, OUTBOUND);
    ASSERT_EQ(manifest->total.sum, 0x0102030404030201);
}
