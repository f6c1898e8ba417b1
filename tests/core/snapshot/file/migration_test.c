/* Files of an earlier version of a game. */
#include "tests/support/fixture.h"
#include "tests/support/memory_stream.h"
#include "tests/support/sample_game.h"

#include <float.h>
#include <math.h>
#include <string.h>

static memory_stream file;

static void forget_file(void) {
    stream_free(&file);
}

TestSuite(migration, .fini = forget_file);

static void save_and_reopen(void) {
    ASSERT_OK(stream_save(&file, world));
    fixture_reopen((fixture_desc){0});
}

static weft_status load_skipping(void) {
    return stream_load_with(&file, world, (weft_load_desc){.skip_unknown_types = true});
}

/* Loads a value as another type of the same name. On success it is that of entity 1. */
static weft_status migrate(const weft_type *from, const void *value, const weft_type *to) {
    fixture_reopen((fixture_desc){0});
    cr_assert(weft_spawn(world, &(weft_value){from, value}, 1));
    save_and_reopen();
    ASSERT_OK(weft_type_register(world, to));
    return stream_load_with(&file, world, (weft_load_desc){.skip_unknown_fields = true});
}

typedef struct NewPlate {
    double mass;
    uint16_t rust;
} NewPlate;

typedef struct NewShip {
    char name[40];
    int32_t morale;
    NewPlate plates[3];
    weft_entity escort;
    uint32_t crew[2];
    int32_t undeclared;
} NewShip;

static void new_ship_init(void *value, void *context) {
    (void)context;
    *(NewShip *)value = (NewShip){.name = "A name that is longer than the old one",
                                  .morale = 5,
                                  .plates = {{.rust = 1}, {.rust = 2}, {9, 3}},
                                  .undeclared = 6};
}

WEFT_COMPONENT(NewPlate, .fields = WEFT_FIELDS(WEFT_FIELD(NewPlate, mass, WEFT_KIND_F64),
                                               WEFT_FIELD(NewPlate, rust, WEFT_KIND_U16)));
WEFT_COMPONENT_NAMED(NewShip, "Ship", .init = new_ship_init,
                     .fields = WEFT_FIELDS(WEFT_STRING_FIELD(NewShip, name),
                                           WEFT_FIELD(NewShip, morale, WEFT_KIND_I32),
                                           WEFT_STRUCT_FIELD(NewShip, plates, NewPlate),
                                           WEFT_FIELD(NewShip, escort, WEFT_KIND_ENTITY),
                                           WEFT_FIELD(NewShip, crew, WEFT_KIND_U32)),
                     .left_out = WEFT_LEFT_OUT(NewShip, undeclared));

WORLD_TEST(migration, fields_are_added_dropped_reordered_and_resized) {
    const Ship old = {.crew = {1, 2, 3}, .escort = 77, .name = "Wren", .plates = {{1, 2}, {3, 4}}};
    ASSERT_OK(migrate(WEFT_TYPE(Ship), &old, WEFT_TYPE(NewShip)));
    NewShip ship = *WEFT_GET(world, 1, NewShip);
    ASSERT_TEXT(ship.name, "Wren");
    cr_assert(ship.morale == 5 && ship.undeclared == 6 && ship.escort == 77);
    cr_assert(ship.crew[0] == 1 && ship.crew[1] == 2);
    cr_assert(ship.plates[0].mass == 2 && ship.plates[1].mass == 4 && ship.plates[2].mass == 9);
    cr_assert(ship.plates[0].rust == 1 && ship.plates[1].rust == 2 && ship.plates[2].rust == 3);

    ASSERT_OK(migrate(WEFT_TYPE(NewShip), &ship, WEFT_TYPE(Ship)));
    const Ship *back = WEFT_GET(world, 1, Ship);
    cr_assert(back->plates[1].mass == 4 && back->crew[2] == 0 && back->escort == 77);
    strcpy(ship.name, "Twelve bytes");
    ASSERT_FAILS(migrate(WEFT_TYPE(NewShip), &ship, WEFT_TYPE(Ship)), WEFT_ERR_FORMAT, "\"name\"",
                 "\"Ship\"", "13");
    ship = (NewShip){.plates[1].mass = 1e300};
    ASSERT_FAILS(migrate(WEFT_TYPE(NewShip), &ship, WEFT_TYPE(Ship)), WEFT_ERR_FORMAT,
                 "\"plates.mass\"", "e+300");
}

#define ONE(T, kind)                 \
    (&(weft_type){.name = "One",     \
                  .size = sizeof(T), \
                  .fields =          \
                      WEFT_FIELDS({"value", 0, sizeof(T), WEFT_KIND_##kind, NULL, NULL, false})})
#define TRY(From, from, value, To, to) migrate(ONE(From, from), &(From){value}, ONE(To, to))
#define CONVERTS(From, from, value, To, to, expected) \
    (ASSERT_OK(TRY(From, from, value, To, to)),       \
     ASSERT_EQ(*(const To *)weft_get(world, 1, ONE(To, to)) == (expected), true))
#define REFUSES(From, from, value, To, to) \
    ASSERT_FAILS(TRY(From, from, value, To, to), WEFT_ERR_FORMAT, "\"value\"", "\"One\"")

WORLD_TEST(migration, a_number_changes_its_kind_if_the_value_fits) {
    CONVERTS(int8_t, I8, -128, int64_t, I64, -128);
    CONVERTS(int64_t, I64, -128, int8_t, I8, -128);
    CONVERTS(uint64_t, U64, 32767, int16_t, I16, 32767);
    CONVERTS(int32_t, I32, 255, uint8_t, U8, 255);
    CONVERTS(bool, BOOL, true, float, F32, 1);
    CONVERTS(int16_t, I16, 1, bool, BOOL, true);
    CONVERTS(int64_t, I64, INT64_MIN, double, F64, -0x1p63);
    CONVERTS(double, F64, -0x1p63, int64_t, I64, INT64_MIN);
    CONVERTS(uint64_t, U64, UINT64_MAX, float, F32, 0x1p64F);
    CONVERTS(float, F32, -0.0F, uint32_t, U32, 0);
    CONVERTS(double, F64, 0.1, float, F32, 0.1F);
    CONVERTS(double, F64, -INFINITY, float, F32, -INFINITY);
    REFUSES(int64_t, I64, -129, int8_t, I8);
    REFUSES(uint8_t, U8, 128, int8_t, I8);
    REFUSES(int8_t, I8, -1, uint64_t, U64);
    REFUSES(uint32_t, U32, 65536, uint16_t, U16);
    REFUSES(uint8_t, U8, 2, bool, BOOL);
    REFUSES(float, F32, 0.5F, int32_t, I32);
    REFUSES(double, F64, 0x1p63, int64_t, I64);
    REFUSES(double, F64, 0x1p64, uint64_t, U64);
    REFUSES(double, F64, NAN, int32_t, I32);
    REFUSES(double, F64, -DBL_MAX, float, F32);
    REFUSES(uint64_t, U64, 1, weft_entity, ENTITY);
    REFUSES(char, STRING, 0, uint8_t, U8);
}

WORLD_TEST(migration, a_type_keeps_its_form) {
    const weft_type *bytes = &(weft_type){.name = "One", .size = 8, .plain_bytes = true};
    const weft_type *own =
        &(weft_type){.name = "One", .size = sizeof(Note), .save = note_save, .load = note_load};
    ASSERT_FAILS(migrate(bytes, NULL, &(weft_type){.name = "One", .size = 4}), WEFT_ERR_FORMAT,
                 "\"One\"", "4 bytes", "8 in the file");
    ASSERT_FAILS(migrate(ONE(uint64_t, U64), NULL, bytes), WEFT_ERR_FORMAT, "fields", "bytes");
    ASSERT_FAILS(migrate(ONE(uint64_t, U64), NULL, own), WEFT_ERR_FORMAT, ".save", "fields");
    ASSERT_FAILS(migrate(own, NULL, bytes), WEFT_ERR_FORMAT, ".save", "bytes");
    /* Bytes from a file must never become a pointer. */
    ASSERT_FAILS(migrate(bytes, &(uint64_t){1},
                         &(weft_type){.name = "One", .size = 8, .destroy = note_destroy}),
                 WEFT_ERR_INVALID, "\"One\"", ".destroy", ".load");
}

WORLD_TEST(migration, a_type_gains_or_loses_its_value) {
    const weft_type *tag = &(weft_type){.name = "Ship"};
    weft_type transient = *WEFT_TYPE(NewShip);
    transient.transient = true;
    ASSERT_OK(migrate(tag, NULL, WEFT_TYPE(NewShip)));
    ASSERT_EQ(WEFT_GET(world, 1, NewShip)->morale, 5);
    ASSERT_OK(migrate(WEFT_TYPE(Ship), NULL, tag));
    cr_assert(weft_has(world, 1, tag));
    ASSERT_OK(migrate(&transient, &(NewShip){.morale = 1}, WEFT_TYPE(NewShip)));
    ASSERT_EQ(WEFT_GET(world, 1, NewShip)->morale, 5);
    ASSERT_OK(migrate(WEFT_TYPE(NewShip), &(NewShip){.morale = 1}, &transient));
    ASSERT_EQ(WEFT_GET(world, 1, NewShip)->morale, 5);
}

WORLD_TEST(migration, a_type_becomes_split_or_whole) {
    weft_type whole = *WEFT_TYPE(Buoy);
    whole.split = false;
    ASSERT_OK(migrate(WEFT_TYPE(Buoy), &(Buoy){1, 2}, &whole));
    ASSERT_EQ(((const Buoy *)weft_get(world, 1, &whole))->y, 2);
    ASSERT_OK(migrate(&whole, &(Buoy){3, 4}, WEFT_TYPE(Buoy)));
    ASSERT_EQ(*WEFT_GET_FIELD(world, 1, Buoy, y), 4);
}

WORLD_TEST(migration, a_dropped_field_with_hooks_is_skipped) {
    const weft_type *aged =
        &(weft_type){.name = "Captain",
                     .size = 2,
                     .fields = WEFT_FIELDS({"age", 0, 2, WEFT_KIND_U16, NULL, NULL, false})};
    ASSERT_OK(migrate(WEFT_TYPE(Captain), &(Captain){60, note_new("Onward")}, aged));
    ASSERT_EQ(*(const uint16_t *)weft_get(world, 1, aged), 60);
    ASSERT_EQ(notes_alive(), 0);
}

WORLD_TEST(migration, an_unknown_type_is_named_unless_it_is_to_be_skipped) {
    const weft_entity burning = WEFT_SPAWN(world, WEFT_VALUE(Health, 1), WEFT_DEFAULT(Burning));
    const weft_entity plain = spawn_health(2);
    const weft_entity placed = WEFT_SPAWN(world, WEFT_VALUE(Health, 3), WEFT_VALUE(Position, 1, 1));
    const weft_entity bare = WEFT_SPAWN(world, WEFT_VALUE(Note, note_new("gone").text));
    ASSERT_OK(WEFT_RESOURCE_SET(world, Score, 1));
    save_and_reopen();
    ASSERT_OK(weft_type_register(world, WEFT_TYPE(Health)));
    ASSERT_FAILS(stream_load(&file, world), WEFT_ERR_FORMAT, "\"Burning\"", "weft_type_register",
                 ".skip_unknown_types");
    ASSERT_OK(load_skipping());
    ASSERT_ROWS(WEFT_WITH(Health), burning, plain, placed);
    cr_assert(health_of(burning) == 1 && health_of(plain) == 2 && health_of(placed) == 3);
    cr_assert(weft_alive(world, bare));
    ASSERT_EQ(weft_archetype_count(world), 2);
    cr_assert_null(weft_type_find(world, "Score"));
}

WORLD_TEST(migration, events_of_an_unknown_type_are_skipped_too) {
    const sample_game game = sample_game_prepare(world, NULL);
    sample_game_populate(&game, 2);
    ASSERT_OK(sample_game_run(&game, VERSION1_FRAMES));
    const size_t count = weft_entity_count(world);
    save_and_reopen();
    const weft_group *watch = weft_group_create(world, NULL);
    ASSERT_OK(load_skipping());
    cr_assert(weft_group_has(watch, TENDER));
    ASSERT_EQ(weft_entity_count(world), count);
    ASSERT_EQ(weft_parent(world, DINGHY), TENDER);
}

static void count_rows(weft_view *view) {
    *(size_t *)view->context += view->count;
}

WORLD_TEST(migration, changes_still_to_be_seen_survive_another_block_size) {
    const weft_type *wide =
        &(weft_type){.name = "One",
                     .size = 8000,
                     .fields = WEFT_FIELDS({"value", 0, 1, WEFT_KIND_U8, NULL, NULL, false})};
    const weft_type *narrow = ONE(uint8_t, U8);
    size_t seen = 0;
    for (size_t i = 0; i < 200; i++)
        weft_spawn(world, &(weft_value){narrow, NULL}, 1);
    weft_query *query = QUERY({.type = narrow, .access = WEFT_ACCESS_CHANGED});
    ASSERT_OK(weft_query_each(query, count_rows, &seen));
    ASSERT_OK(weft_set(world, 200, narrow, &(uint8_t){1}));
    save_and_reopen();
    query = QUERY({.type = wide, .access = WEFT_ACCESS_CHANGED});
    ASSERT_OK(stream_load(&file, world));
    seen = 0;
    ASSERT_OK(weft_query_each(query, count_rows, &seen));
    ASSERT_EQ(seen, 200 - 128);
}

/* Which resources outlast a load that does not have them. */

TestSuite(start_up, .fini = forget_file);

/* As an earlier version of the game, which had no Score unless `knows_score`. */
static void save_earlier_version(bool knows_score) {
    weft_world *earlier = another_world();
    ASSERT_OK(WEFT_RESOURCE_SET(earlier, Health, 1));
    if (knows_score) ASSERT_OK(weft_type_register(earlier, WEFT_TYPE(Score)));
    ASSERT_OK(stream_save(&file, earlier));
    weft_world_destroy(earlier);
    ASSERT_OK(WEFT_RESOURCE_SET(world, Health, 2));
}

FIXTURE_TEST(start_up, a_resource_that_is_newer_than_the_file_survives, .threads = 1) {
    save_earlier_version(false);
    ASSERT_OK(WEFT_RESOURCE_SET(world, Score, 7));
    for (int i = 0; i < 2; i++) {
        ASSERT_OK(stream_load(&file, world));
        ASSERT_EQ(score(), 7);
        ASSERT_EQ(WEFT_RESOURCE_GET(world, Health)->points, 1);
        ASSERT_OK(run_frame());
    }
}

WORLD_TEST(start_up, a_resource_whose_type_the_file_lists_is_removed) {
    save_earlier_version(true);
    ASSERT_OK(WEFT_RESOURCE_SET(world, Score, 7));
    ASSERT_OK(stream_load(&file, world));
    cr_assert_null(WEFT_RESOURCE_GET(world, Score));
}

Test(start_up, a_resource_that_was_set_after_a_run_a_save_or_a_load_is_removed) {
    for (int way = 0; way < 3; way++) {
        fixture_open((fixture_desc){.threads = 1});
        save_earlier_version(false);
        memory_stream own = {0};
        ASSERT_OK(way == 0   ? run_frame()
                  : way == 1 ? stream_save(&own, world)
                             : stream_load(&file, world));
        ASSERT_OK(WEFT_RESOURCE_SET(world, Score, 7));
        ASSERT_OK(stream_load(&file, world));
        cr_assert_null(WEFT_RESOURCE_GET(world, Score));
        stream_free(&own);
        fixture_close();
    }
}

WORLD_TEST(start_up, a_restore_keeps_no_newer_resource) {
    weft_snapshot *snapshot = weft_snapshot_create(world);
    ASSERT_OK(WEFT_RESOURCE_SET(world, Score, 7));
    ASSERT_OK(stream_save(&file, world));
    ASSERT_OK(weft_snapshot_restore(world, snapshot));
    cr_assert_null(WEFT_RESOURCE_GET(world, Score));
    weft_snapshot_destroy(snapshot);
}
