/* Two worlds that begin alike: the fixture's, and its twin. */
#include "tests/support/fixture.h"

typedef struct Plate {
    uint8_t kind;
    float armour;
} Plate;

typedef struct Ship {
    char name[8];
    int16_t heading;
    Plate plates[3];
    double fuel;
} Ship;

WEFT_COMPONENT(Plate, .fields = WEFT_FIELDS(WEFT_FIELD(Plate, kind, WEFT_KIND_U8),
                                            WEFT_FIELD(Plate, armour, WEFT_KIND_F32)));
WEFT_COMPONENT(Ship, .fields = WEFT_FIELDS(WEFT_STRING_FIELD(Ship, name),
                                           WEFT_FIELD(Ship, heading, WEFT_KIND_I16),
                                           WEFT_STRUCT_FIELD(Ship, plates, Plate),
                                           WEFT_FIELD(Ship, fuel, WEFT_KIND_F64)));

static weft_world *twin;
static weft_difference difference;

/* Padding, and what follows a string's end, is filled with `junk`. */
static void populate(weft_world *own, int junk) {
    Ship ship;
    memset(&ship, junk, sizeof ship);
    memcpy(ship.name, "Ann", 4);
    ship.heading = -3;
    ship.fuel = 0.5;
    for (size_t i = 0; i < LENGTH(ship.plates); i++) {
        ship.plates[i].kind = (uint8_t)i;
        ship.plates[i].armour = 0;
    }
    for (int32_t i = 0; i < 4; i++)
        WEFT_SPAWN(own, WEFT_VALUE_FROM(Ship, &ship), WEFT_VALUE(Health, i), NEW_OWNED(i));
    ASSERT_OK(WEFT_RESOURCE_SET_FROM(own, Ship, &ship));
}

static void expect(weft_difference_kind kind, weft_entity entity, const char *type,
                   const char *field) {
    weft_snapshot *first = weft_snapshot_create(world);
    weft_snapshot *second = weft_snapshot_create(twin);
    weft_difference reversed;
    ASSERT_OK(weft_snapshot_diff(first, second, &difference));
    ASSERT_OK(weft_snapshot_diff(second, first, &reversed));
    weft_snapshot_destroy(first);
    weft_snapshot_destroy(second);
    ASSERT_EQ(difference.kind, kind);
    ASSERT_EQ(difference.entity, entity);
    ASSERT_TEXT(difference.type, type);
    ASSERT_TEXT(difference.field, field);
    cr_assert(reversed.kind == kind && reversed.entity == entity);
    ASSERT_TEXT(reversed.type, type);
    ASSERT_EQ(weft_world_hash(world) == weft_world_hash(twin),
              kind == WEFT_DIFFERENCE_NONE || kind == WEFT_DIFFERENCE_EVENTS);
}

#define TWIN_TEST(name)           \
    static void name(void);       \
    WORLD_TEST(diff, name) {      \
        twin = another_world();   \
        populate(world, 0);       \
        populate(twin, 0x5a);     \
        name();                   \
        weft_world_destroy(twin); \
    }                             \
    static void name(void)

TWIN_TEST(padding_and_the_order_of_archetypes_are_no_difference) {
    ASSERT_OK(WEFT_ADD(world, 4, Frozen));
    ASSERT_OK(WEFT_ADD(world, 3, Burning));
    ASSERT_OK(WEFT_ADD(twin, 3, Burning));
    ASSERT_OK(WEFT_ADD(twin, 4, Frozen));
    expect(WEFT_DIFFERENCE_NONE, 0, "", "");
    ASSERT_TEXT(difference.message, "");
}

TWIN_TEST(names_the_lowest_entity_its_first_type_and_its_first_field) {
    WEFT_GET_MUT(twin, 4, Health)->points = 256 + 3;
    expect(WEFT_DIFFERENCE_COMPONENT, 4, "Health", "points");
    ASSERT_MENTIONS(difference.message, "entity 4", "Health.points", "is 3 in the first and 259");
    WEFT_GET_MUT(twin, 2, Ship)->fuel = 0.25;
    expect(WEFT_DIFFERENCE_COMPONENT, 2, "Ship", "fuel");
    ASSERT_MENTIONS(difference.message, "0.5 (0x3fe0000000000000)", "0.25");
    WEFT_GET_MUT(twin, 2, Ship)->plates[2].armour = -0.0F;
    expect(WEFT_DIFFERENCE_COMPONENT, 2, "Ship", "plates[2].armour");
    ASSERT_TEXT(difference.message,
                "entity 2: Ship.plates[2].armour is 0 (0x00000000) in the first "
                "and -0 (0x80000000) in the second");
    WEFT_GET_MUT(twin, 2, Ship)->plates[1].kind = 200;
    expect(WEFT_DIFFERENCE_COMPONENT, 2, "Ship", "plates[1].kind");
    ASSERT_MENTIONS(difference.message, "is 1 in the first and 200");
    WEFT_GET_MUT(twin, 2, Ship)->heading = 7;
    expect(WEFT_DIFFERENCE_COMPONENT, 2, "Ship", "heading");
    ASSERT_MENTIONS(difference.message, "is -3 in the first and 7");
    WEFT_GET_MUT(twin, 2, Ship)->name[0] = 'I';
    expect(WEFT_DIFFERENCE_COMPONENT, 2, "Ship", "name");
    ASSERT_MENTIONS(difference.message, "\"Ann\"", "\"Inn\"");
    WEFT_GET_MUT(twin, 2, Owned)->payload = 9;
    expect(WEFT_DIFFERENCE_COMPONENT, 2, "Owned", "payload");
}

TWIN_TEST(names_what_only_one_world_has) {
    WEFT_SPAWN(twin, WEFT_DEFAULT(Frozen));
    expect(WEFT_DIFFERENCE_ENTITY, 5, "", "");
    ASSERT_TEXT(difference.message, "entity 5 lives only in the second");
    ASSERT_OK(WEFT_ADD(world, 3, Target));
    expect(WEFT_DIFFERENCE_COMPONENT, 3, "Target", "");
    ASSERT_TEXT(difference.message, "entity 3 has \"Target\" only in the first");
    ASSERT_OK(weft_despawn(twin, 2));
    expect(WEFT_DIFFERENCE_ENTITY, 2, "", "");
}

TWIN_TEST(gives_the_byte_or_the_number_of_a_type_with_no_fields) {
    const weft_type mana = {.name = "Mana", .size = 4, .kind = WEFT_KIND_I32};
    const weft_type blob = {.name = "Blob", .size = 4, .plain_bytes = true};
    ASSERT_OK(weft_set(world, 4, &mana, &(int32_t){-5}));
    ASSERT_OK(weft_set(twin, 4, &mana, &(int32_t){6}));
    expect(WEFT_DIFFERENCE_COMPONENT, 4, "Mana", "");
    ASSERT_MENTIONS(difference.message, "is -5 in the first and 6");
    ASSERT_OK(weft_set(world, 4, &blob, "abc"));
    ASSERT_OK(weft_set(twin, 4, &blob, "abd"));
    expect(WEFT_DIFFERENCE_COMPONENT, 4, "Blob", "");
    ASSERT_MENTIONS(difference.message, "byte 2");
}

TWIN_TEST(names_a_type_with_two_layouts) {
    ASSERT_OK(weft_add(world, 4, CLASHING_POSITION));
    ASSERT_OK(WEFT_ADD(twin, 4, Position));
    expect(WEFT_DIFFERENCE_COMPONENT, 4, "Position", "");
    ASSERT_MENTIONS(difference.message, "two ways");
}

TWIN_TEST(goes_on_to_resources_links_rows_and_the_next_id) {
    ASSERT_OK(weft_despawn(twin, weft_spawn(twin, NULL, 0)));
    expect(WEFT_DIFFERENCE_NEXT_ID, 0, "", "");
    ASSERT_OK(WEFT_ADD(twin, 2, Frozen));
    ASSERT_OK(WEFT_REMOVE(twin, 2, Frozen));
    expect(WEFT_DIFFERENCE_ORDER, 2, "", "");
    ASSERT_OK(weft_set_parent(twin, 4, 1));
    expect(WEFT_DIFFERENCE_HIERARCHY, 4, "", "");
    ASSERT_OK(weft_set_parent(twin, 3, 1));
    ASSERT_OK(weft_set_parent(world, 3, 1));
    ASSERT_OK(weft_set_parent(world, 4, 1));
    expect(WEFT_DIFFERENCE_HIERARCHY, 3, "", "");
    ASSERT_MENTIONS(difference.message, "next sibling is 4");
    WEFT_RESOURCE_GET(twin, Ship)->heading = 0;
    expect(WEFT_DIFFERENCE_RESOURCE, 0, "Ship", "heading");
    ASSERT_OK(WEFT_RESOURCE_SET(twin, Score, 0));
    expect(WEFT_DIFFERENCE_RESOURCE, 0, "Score", "");
}

static void listen(weft_world *own, const char *name, bool presentation) {
    ASSERT_OK(weft_system_add(
        weft_schedule_create(own, &(weft_schedule_desc){.presentation = presentation}),
        &(weft_system_desc){.name = name, .run = idle, .terms = {WEFT_READ_EVENTS(Plate)}}));
}

TWIN_TEST(compares_the_events_that_wait_except_for_a_presentation) {
    ASSERT_OK(weft_schedule_run(weft_schedule_create(world, NULL), 0, NULL));
    ASSERT_OK(weft_schedule_run(weft_schedule_create(twin, NULL), 0, NULL));
    listen(twin, "sound", true);
    ASSERT_OK(WEFT_SEND(twin, WEFT_NO_ENTITY, Plate, 9, 9));
    expect(WEFT_DIFFERENCE_NONE, 0, "", "");
    listen(world, "hear", false);
    listen(twin, "hear", false);
    ASSERT_OK(WEFT_SEND(world, 2, Plate, 1, 1));
    expect(WEFT_DIFFERENCE_EVENTS, 0, "Plate", "");
    ASSERT_OK(WEFT_SEND(twin, 2, Plate, 1, 1));
    expect(WEFT_DIFFERENCE_NONE, 0, "", "");
    listen(twin, "more", false);
    ASSERT_OK(WEFT_SEND(world, WEFT_NO_ENTITY, Plate, 1, 1));
    ASSERT_OK(WEFT_SEND(twin, WEFT_NO_ENTITY, Plate, 1, 1));
    expect(WEFT_DIFFERENCE_EVENTS, 0, "Plate", "");
    ASSERT_MENTIONS(difference.message, "other readers");
    ASSERT_OK(WEFT_SEND(world, 3, Plate, 1, 1));
    ASSERT_OK(WEFT_SEND(twin, 3, Plate, 2, 1));
    expect(WEFT_DIFFERENCE_EVENTS, 3, "Plate", "kind");
}

static bool agree_on(const weft_type *type) {
    return weft_type_hash(world, type) == weft_type_hash(twin, type);
}

TWIN_TEST(a_types_hash_follows_that_type_alone) {
    ASSERT_OK(WEFT_ADD(twin, 1, Frozen));
    cr_assert(agree_on(WEFT_TYPE(Ship)) && agree_on(WEFT_TYPE(Health)));
    cr_assert_not(agree_on(WEFT_TYPE(Frozen)));
    ASSERT_OK(WEFT_REMOVE(twin, 1, Frozen));
    cr_assert(agree_on(WEFT_TYPE(Frozen)), "to have met a type must not count");
    ASSERT_OK(WEFT_SET(twin, 1, Health, 1));
    ASSERT_OK(WEFT_SET(twin, 2, Health, 0));
    cr_assert_not(agree_on(WEFT_TYPE(Health)), "two values have changed places");
    cr_assert(agree_on(WEFT_TYPE(Ship)));
    WEFT_RESOURCE_GET(twin, Ship)->fuel = 1;
    cr_assert_not(agree_on(WEFT_TYPE(Ship)));
}

/* Peers in a lockstep game compare hashes, so every build must agree with the recorded ones. */
TWIN_TEST(hashes_are_the_same_in_every_build) {
    ASSERT_OK(weft_set_parent(twin, 3, 1));
    ASSERT_OK(WEFT_ADD(twin, 2, Frozen));
    ASSERT_EQ(weft_type_hash(twin, WEFT_TYPE(Ship)), UINT64_C(7478655952249970772));
    ASSERT_EQ(weft_world_hash(twin), UINT64_C(3757287273592970465));
}

/* A diff covers the state that lies beside the values: groups, clocks, systems and filters. */

static weft_snapshot *before;
static weft_difference found;

static void begin(void) {
    before = weft_snapshot_create(world);
}

/* Compares the world with `before`, and then goes back to that. */
static weft_difference_kind differ(void) {
    weft_snapshot *after = weft_snapshot_create(world);
    ASSERT_OK(weft_snapshot_diff(before, after, &found));
    ASSERT_OK(weft_snapshot_restore(world, before));
    ASSERT_OK(weft_snapshot_update(after, world));
    weft_difference none;
    ASSERT_OK(weft_snapshot_diff(after, before, &none));
    ASSERT_TEXT(none.message, "");
    weft_snapshot_destroy(after);
    return found.kind;
}

WORLD_TEST(state_diff, covers_groups) {
    const weft_entity first = spawn_crowd(3);
    weft_group *squad = weft_group_create(world, &(weft_group_desc){.name = "squad"});
    weft_group *nameless = weft_group_create(world, NULL);
    ASSERT_OK(weft_group_add(squad, first));
    ASSERT_OK(weft_group_add(squad, first + 1));
    begin();
    ASSERT_OK(weft_group_remove(squad, first));
    ASSERT_EQ(differ(), WEFT_DIFFERENCE_GROUP);
    ASSERT_EQ(found.entity, first);
    ASSERT_TEXT(found.name, "squad");
    ASSERT_TEXT(found.message, "the group \"squad\": entity 1 is a member only in the first");

    ASSERT_OK(weft_group_remove(squad, first));
    ASSERT_OK(weft_group_add(squad, first));
    ASSERT_EQ(differ(), WEFT_DIFFERENCE_GROUP);
    ASSERT_MENTIONS(found.message, "member 0 is entity 1 in the first and 2 in the second");

    ASSERT_OK(weft_group_add(nameless, first + 2));
    ASSERT_EQ(differ(), WEFT_DIFFERENCE_GROUP);
    ASSERT_TEXT(found.message, "a group with no name: entity 3 is a member only in the second");

    weft_group_create(world, &(weft_group_desc){.name = "new"});
    ASSERT_EQ(differ(), WEFT_DIFFERENCE_GROUP);
    ASSERT_MENTIONS(found.message, "\"new\"", "exists only in the second");
    weft_snapshot_destroy(before);
}

FIXTURE_TEST(state_diff, covers_clocks_and_systems, .threads = 1) {
    SYSTEM(.name = "think", .run = idle);
    begin();
    ASSERT_OK(run_frame());
    ASSERT_EQ(differ(), WEFT_DIFFERENCE_CLOCK);
    ASSERT_TEXT(found.message,
                "the schedule \"update\": frame is 0 in the first and 1 in the second");

    ASSERT_OK(weft_system_enable(schedule, "think", false));
    ASSERT_EQ(differ(), WEFT_DIFFERENCE_SYSTEM);
    ASSERT_TEXT(found.name, "think");
    ASSERT_TEXT(found.field, "enabled");

    ASSERT_OK(weft_schedule_run(schedule, 1, NULL));
    ASSERT_OK(weft_snapshot_update(before, world));
    ASSERT_OK(weft_schedule_run(
        weft_schedule_create(world, &(weft_schedule_desc){.presentation = true}), 1, NULL));
    ASSERT_EQ(differ(), WEFT_DIFFERENCE_NONE);
    weft_snapshot_destroy(before);
}

FIXTURE_TEST(state_diff, covers_the_accumulated_time_of_a_fixed_step, .threads = 1) {
    weft_schedule *fixed = weft_schedule_create(world, &(weft_schedule_desc){.step = 1});
    weft_snapshot *start = weft_snapshot_create(world);
    ASSERT_OK(weft_schedule_run(fixed, 0.25F, NULL));
    begin();
    ASSERT_OK(weft_snapshot_restore(world, start));
    ASSERT_OK(weft_schedule_run(fixed, 0.5F, NULL));
    ASSERT_EQ(differ(), WEFT_DIFFERENCE_CLOCK);
    ASSERT_MENTIONS(found.message, "0.25 in the first and 0.5 in the second");
    weft_snapshot_destroy(start);
    weft_snapshot_destroy(before);
}

FIXTURE_TEST(state_diff, covers_rows_that_a_filter_has_yet_to_see, .threads = 1) {
    const weft_entity entity = spawn_crowd(1);
    SYSTEM(.name = "bleed", .each = idle, .terms = {WEFT_CHANGED(Health), WEFT_WRITE(Position)});
    ASSERT_OK(run_frame());
    begin();
    ASSERT_OK(WEFT_SET(world, entity, Health, 0));
    ASSERT_EQ(differ(), WEFT_DIFFERENCE_CHANGES);
    ASSERT_TEXT(found.name, "bleed");
    ASSERT_TEXT(found.type, "Health");
    ASSERT_EQ(found.entity, entity);
    weft_snapshot_destroy(before);
}

WORLD_TEST(diff, names_the_first_differing_resource_by_name_whatever_the_order_of_setting) {
    const size_t numbers[] = {5, 3, 7, 4};
    for (size_t i = 0; i < LENGTH(numbers); i++)
        ASSERT_OK(weft_resource_set(world, numbered_type(numbers[i], 1), NULL));
    weft_snapshot *before = weft_snapshot_create(world);
    for (size_t i = 0; i < LENGTH(numbers); i++)
        *(char *)weft_resource_get(world, numbered_type(numbers[i], 1)) = (char)(numbers[i] != 3);
    weft_snapshot *after = weft_snapshot_create(world);
    weft_difference found;
    ASSERT_OK(weft_snapshot_diff(before, after, &found));
    ASSERT_TEXT(found.type, numbered_type(4, 1)->name);
    weft_snapshot_destroy(before);
    weft_snapshot_destroy(after);
}
