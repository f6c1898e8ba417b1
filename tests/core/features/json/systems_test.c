/* JSON calls from systems. They pass the global world, which is used only to report errors. */
#include "tests/core/features/json/samples.h"

enum { CROWD = 600 };

static Plate plate_for(weft_entity entity) {
    return (Plate){(uint8_t)entity, (float)entity / 7};
}

static void spawn_plates(void) {
    for (weft_entity entity = 1; entity <= CROWD; entity++) {
        const Plate plate = plate_for(entity);
        ASSERT_EQ(WEFT_SPAWN(world, WEFT_VALUE_FROM(Plate, &plate)), entity);
    }
}

static void copy_through_text(weft_view *view) {
    Plate *plates = WEFT_COLUMN_MUT(view, Plate);
    for (size_t i = 0; i < view->count; i++) {
        char text[64];
        Ship ship = {.target = view->entities[i]};
        WEFT_JSON_WRITE(world, Plate, &plates[i], text, sizeof text);
        WEFT_JSON_READ(world, Plate, &ship.hull.plates[1], text);
        WEFT_DEFER_SET_FROM(view->commands, view->entities[i], SplitShip, &ship);
        WEFT_JSON_READ(world, Plate, &plates[i], "{\"wear\":0.25}");
    }
}

FRAME_TEST(json_systems, parallel_systems_read_and_write_values) {
    spawn_plates();
    SYSTEM(.name = "copy", .each = copy_through_text, .terms = {WEFT_WRITE(Plate)}, .defers = true,
           .grain = 16);
    ASSERT_OK(run_frame());
    for (weft_entity entity = 1; entity <= CROWD; entity++) {
        const Plate expected = plate_for(entity);
        const Plate *copy = &WEFT_GET_FIELD(world, entity, SplitShip, hull)->plates[1];
        const Plate *own = WEFT_GET(world, entity, Plate);
        cr_assert(copy->armour == expected.armour && copy->wear == expected.wear);
        cr_assert(own->armour == expected.armour && own->wear == 0.25F);
    }
}

static void patch_a_split_field(weft_view *view) {
    Hull *hulls = WEFT_COLUMN_FIELD_MUT(view, SplitShip, hull);
    for (size_t i = 0; i < view->count; i++)
        WEFT_JSON_READ(world, Hull, &hulls[i], "{\"plates\":[{\"armour\":3},{}]}");
}

FRAME_TEST(json_systems, a_nested_field_of_a_split_type_is_a_value_like_any_other) {
    for (size_t i = 0; i < CROWD; i++)
        WEFT_SPAWN(world, WEFT_DEFAULT(SplitShip));
    SYSTEM(.name = "patch", .each = patch_a_split_field, .terms = {WEFT_WRITE(SplitShip)});
    ASSERT_OK(run_frame());
    for (weft_entity entity = 1; entity <= CROWD; entity++) {
        const Hull *hull = WEFT_GET_FIELD(world, entity, SplitShip, hull);
        cr_assert(hull->plates[0].armour == 3 && hull->mass == 10);
    }
}

static void read_bad_text(weft_view *view) {
    Plate *plates = WEFT_COLUMN_MUT(view, Plate);
    for (size_t i = 0; i < view->count; i++)
        WEFT_JSON_READ(world, Plate, &plates[i],
                       view->entities[i] < CROWD ? "{\"wear\":0,\"armour\":300}" : "{\"rust\":1}");
}

FRAME_TEST(json_systems, errors_come_in_serial_order_and_once_for_each_cause) {
    spawn_plates();
    const uint64_t hash = weft_world_hash(world);
    SYSTEM(.name = "load", .each = read_bad_text, .terms = {WEFT_WRITE(Plate)}, .grain = 16);
    ASSERT_FAILS(run_frame(), WEFT_ERR_FORMAT, "system \"load\"", "\"armour\"", "300");
    ASSERT_REPORTED(WEFT_ERR_FORMAT, "system \"load\"", "\"rust\"");
    ASSERT_EQ(weft_world_hash(world), hash);
}

static void use_entity_functions(weft_view *view) {
    char *text = view->context;
    WEFT_JSON_SET(world, 1, Plate, "{\"armour\":9,\"wear\":2}");
    WEFT_JSON_GET(world, 1, Plate, text, 64);
}

FRAME_TEST(json_systems, only_an_exclusive_system_may_use_the_entity_functions) {
    char text[64] = "";
    spawn_plates();
    SYSTEM(.name = "shared", .run = use_entity_functions, .context = text);
    ASSERT_FAILS(run_frame(), WEFT_ERR_BUSY, "system \"shared\"");
    ASSERT_REPORTED(WEFT_ERR_BUSY, "system \"shared\"");
    ASSERT_EQ(WEFT_GET(world, 1, Plate)->armour, 1);
    ASSERT_OK(weft_system_remove(schedule, "shared"));
    SYSTEM(.name = "alone", .run = use_entity_functions, .context = text, .exclusive = true);
    ASSERT_OK(run_frame());
    ASSERT_TEXT(text, "{\"armour\":9,\"wear\":2}");
}
