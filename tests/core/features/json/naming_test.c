/* An error names the call that the user made, and not one that the JSON library made for it. */
#include "tests/core/features/json/samples.h"

static void check_each_call_refuses(const weft_type *type, const char *cause) {
    const weft_entity entity = spawn_crowd(1);
    char value[64] = "";
    ASSERT_REFUSED(weft_json_write(world, type, value, NULL, 0), WEFT_ERR_INVALID,
                   "weft_json_write:", cause);
    ASSERT_FAILS(weft_json_read(world, type, value, "{}"), WEFT_ERR_INVALID,
                 "weft_json_read:", cause);
    ASSERT_REFUSED(weft_json_get(world, entity, type, NULL, 0), WEFT_ERR_INVALID,
                   "weft_json_get:", cause);
    ASSERT_FAILS(weft_json_set(world, entity, type, "{}"), WEFT_ERR_INVALID,
                 "weft_json_set:", cause);
}

WORLD_TEST(json_naming, names_the_call_for_an_invalid_descriptor_or_a_second_layout) {
    check_each_call_refuses(box_of(WEFT_KIND_F64, 4), "kind");
    check_each_call_refuses(CLASHING_POSITION, "clashes");
}

static void read_without_a_world(void) {
    ASSERT_EQ(weft_json_read(NULL, box_of(WEFT_KIND_F64, 4), &(float){0}, "{}"), WEFT_ERR_INVALID);
}

Test(json_naming, names_the_call_for_an_invalid_descriptor_without_a_world) {
    ASSERT_MENTIONS(stderr_of(read_without_a_world), "weft_json_read:", "kind");
}

static void use_json_on_entity(void *value, void *context) {
    (void)value;
    const weft_entity entity = *(const weft_entity *)context;
    ASSERT_EQ(WEFT_JSON_GET(world, entity, Ship, NULL, 0), 0);
    ASSERT_EQ(WEFT_JSON_GET(world, entity, SplitShip, NULL, 0), 0);
    ASSERT_EQ(WEFT_JSON_SET(world, entity, Ship, "{}"), WEFT_ERR_BUSY);
}

WORLD_TEST(json_naming, names_the_call_for_a_world_that_cannot_be_read) {
    weft_entity entity = WEFT_SPAWN(world, WEFT_DEFAULT(Ship), WEFT_DEFAULT(SplitShip));
    const weft_type reentrant = {
        .name = "Reentrant", .size = 1, .init = use_json_on_entity, .context = &entity};
    ASSERT_OK(weft_add(world, entity, &reentrant));
    ASSERT_REPORTED(WEFT_ERR_BUSY, "weft_json_get");
    ASSERT_REPORTED(WEFT_ERR_BUSY, "weft_json_get");
    ASSERT_REPORTED(WEFT_ERR_BUSY, "weft_json_set");
}
