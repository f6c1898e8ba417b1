/* Getting and setting an entity's components as JSON. */
#include "tests/core/features/json/samples.h"

#define LAYOUT_TEST(name)                    \
    static void name(const weft_type *type); \
    WORLD_TEST(json_entity, name##_whole) {  \
        name(WEFT_TYPE(Ship));               \
    }                                        \
    WORLD_TEST(json_entity, name##_split) {  \
        name(WEFT_TYPE(SplitShip));          \
    }                                        \
    static void name(const weft_type *type)

static weft_entity spawn_argo(const weft_type *type) {
    return weft_spawn(world, &(weft_value){type, &argo}, 1);
}

static Ship ship_of(weft_entity entity, const weft_type *type) {
    Ship ship;
    ASSERT_OK(weft_get_copy(world, entity, type, &ship));
    return ship;
}

LAYOUT_TEST(round_trips_to_the_same_hash) {
    const weft_entity entity = spawn_argo(type);
    const uint64_t hash = weft_world_hash(world);
    ASSERT_TEXT(json_of_entity(entity, type), argo_json);
    ASSERT_OK(weft_remove(world, entity, type));
    ASSERT_OK(weft_json_set(world, entity, type, argo_json));
    ASSERT_EQ(weft_world_hash(world), hash);
}

LAYOUT_TEST(missing_keys_keep_their_value) {
    const weft_entity neighbour = spawn_argo(type);
    const weft_entity entity = spawn_argo(type);
    ASSERT_OK(weft_json_set(world, entity, type, "{\"hull\":{\"mass\":3}}"));
    const Ship ship = ship_of(entity, type);
    cr_assert(ship.hull.mass == 3 && ship.hull.plates[1].armour == 255 && ship.target == 42);
    ASSERT_TEXT(json_of_entity(neighbour, type), argo_json);
}

LAYOUT_TEST(an_absent_component_starts_from_its_default) {
    const weft_entity entity = spawn_health(1);
    ASSERT_OK(weft_json_set(world, entity, type, "{\"docked\":true}"));
    const Ship ship = ship_of(entity, type);
    ASSERT_TEXT(ship.name, "unnamed");
    cr_assert(ship.docked && ship.hull.mass == 10);
}

LAYOUT_TEST(bad_text_changes_nothing) {
    const char *bad = "{\"name\":\"Beagle\",\"cargo\":[1,2,32768]}";
    const weft_entity bare = spawn_health(1);
    ASSERT_FAILS(weft_json_set(world, bare, type, bad), WEFT_ERR_FORMAT, "\"cargo[2]\"");
    cr_assert_null(weft_type_find(world, type->name));
    const weft_entity entity = spawn_argo(type);
    const uint64_t hash = weft_world_hash(world);
    ASSERT_FAILS(weft_json_set(world, entity, type, bad), WEFT_ERR_FORMAT, "weft_json_set",
                 "\"cargo[2]\"", type->name);
    ASSERT_EQ(weft_world_hash(world), hash);
}

LAYOUT_TEST(get_is_silent_for_an_absent_component_and_set_fails_for_a_dead_entity) {
    const weft_entity dead = spawn_argo(type);
    ASSERT_OK(weft_despawn(world, dead));
    char text[8] = "stale";
    ASSERT_EQ(weft_json_get(world, spawn_health(1), type, text, sizeof text), 0);
    ASSERT_TEXT(text, "");
    ASSERT_EQ(weft_json_get(world, dead, type, text, sizeof text), 0);
    ASSERT_FAILS(weft_json_set(world, dead, type, "{}"), WEFT_ERR_DEAD_ENTITY, "weft_json_set",
                 type->name, "weft_alive");
}

static void note_change(weft_world *changed, const weft_change *change, void *context) {
    (void)changed;
    *(uint32_t *)context = change->kind == WEFT_CHANGE_CHANGED ? change->fields : 0;
}

static void count_call(weft_view *view) {
    ++*(int *)view->context;
}

LAYOUT_TEST(hooks_and_watchers_see_a_set_that_succeeds) {
    int sets = 0;
    uint32_t changed = 0;
    const weft_entity entity = spawn_argo(type);
    weft_hook_create(world, &(weft_hook_desc){.name = "sets",
                                              .terms = {{.type = type, .access = WEFT_ACCESS_READ}},
                                              .on_add = count_call,
                                              .context = &sets});
    weft_tracker_create(world, &(weft_tracker_desc){.type = type,
                                                    .fields = {"name", "hull.mass"},
                                                    .on_change = note_change,
                                                    .context = &changed});
    ASSERT_OK(weft_flush(world));
    ASSERT_FAILS(weft_json_set(world, entity, type, "{\"name\":1}"), WEFT_ERR_FORMAT, "name");
    ASSERT_OK(weft_json_set(world, entity, type, "{\"name\":\"Argo\",\"hull\":{\"mass\":1}}"));
    ASSERT_OK(weft_flush(world));
    ASSERT_EQ(sets, 1);
    ASSERT_EQ(changed, 2);
}

WORLD_TEST(json_entity, a_tag_is_added_by_an_empty_object) {
    const weft_entity entity = spawn_health(1);
    ASSERT_OK(WEFT_JSON_SET(world, entity, Frozen, "{}"));
    ASSERT_TEXT(json_of_entity(entity, WEFT_TYPE(Frozen)), "{}");
}

WORLD_TEST(json_entity, an_owning_value_is_replaced_by_an_updated_copy) {
    const Owned first = owned_new(1);
    const weft_entity entity = WEFT_SPAWN(world, WEFT_VALUE_FROM(Owned, &first));
    ASSERT_FAILS(WEFT_JSON_SET(world, entity, Owned, "[]"), WEFT_ERR_FORMAT, "Owned");
    ASSERT_EQ(times_destroyed(first), 0);
    ASSERT_OK(WEFT_JSON_SET(world, entity, Owned, "{\"payload\":2}"));
    ASSERT_EQ(times_destroyed(first), 1);
    ASSERT_EQ(WEFT_GET(world, entity, Owned)->payload, 2);
    ASSERT_EQ(times_destroyed(*WEFT_GET(world, entity, Owned)), 0);
}

WORLD_TEST(json_entity, what_from_json_made_for_an_absent_component_is_destroyed_on_failure) {
    const weft_entity entity = spawn_health(1);
    ASSERT_FAILS(WEFT_JSON_SET(world, entity, Ticket, "true"), WEFT_ERR_FORMAT, "a number");
    cr_assert_not(WEFT_HAS(world, entity, Ticket));
    ASSERT_OK(WEFT_JSON_SET(world, entity, Ticket, "5"));
    ASSERT_TEXT(json_of_entity(entity, WEFT_TYPE(Ticket)), "5");
}

WORLD_TEST(json_entity, an_owning_value_needs_copy_only_when_it_is_there) {
    weft_type unique = *WEFT_TYPE(Ticket);
    unique.copy = NULL;
    const weft_entity entity = spawn_health(1);
    ASSERT_OK(weft_json_set(world, entity, &unique, "1"));
    ASSERT_FAILS(weft_json_set(world, entity, &unique, "2"), WEFT_ERR_INVALID, "Ticket",
                 "no .copy");
    ASSERT_TEXT(json_of_entity(entity, &unique), "1");
}

/* Read back, the text would give the new value what the old one owned and has destroyed. */
WORLD_TEST(json_entity, a_split_type_that_owns_something_is_not_converted_by_its_fields) {
    weft_type split = {.name = "Split ticket",
                       .size = sizeof(Owned),
                       .fields = WEFT_FIELDS(WEFT_FIELD(Owned, identity, WEFT_KIND_U32),
                                             WEFT_FIELD(Owned, payload, WEFT_KIND_I32)),
                       .destroy = owned_destroy,
                       .copy = owned_copy,
                       .split = true};
    const weft_entity entity = weft_spawn(world, &(weft_value){&split, (Owned[]){owned_new(1)}}, 1);
    ASSERT_FAILS(weft_json_set(world, entity, &split, "{\"identity\":1,\"payload\":1}"),
                 WEFT_ERR_INVALID, "Split ticket", ".destroy", ".from_json");
    ASSERT_REFUSED(weft_json_get(world, entity, &split, NULL, 0), WEFT_ERR_INVALID, "Split ticket",
                   ".destroy", ".to_json");

    split.to_json = ticket_to_json;
    split.from_json = ticket_from_json;
    ASSERT_OK(weft_type_register(world, &split));
    ASSERT_OK(weft_json_set(world, entity, &split, "2"));
    ASSERT_TEXT(json_of_entity(entity, &split), "2");
}

WORLD_TEST(json_entity, a_split_type_may_own_through_a_field_with_its_own_callbacks) {
    const weft_type pocket = {.name = "Pocket",
                              .size = sizeof(Ticket),
                              .fields = WEFT_FIELDS({"ticket", 0, sizeof(Ticket), WEFT_KIND_STRUCT,
                                                     WEFT_TYPE(Ticket), NULL, false}),
                              .destroy = owned_destroy,
                              .copy = owned_copy,
                              .split = true};
    const weft_entity entity = spawn_health(1);
    ASSERT_OK(weft_json_set(world, entity, &pocket, "{\"ticket\":3}"));
    ASSERT_TEXT(json_of_entity(entity, &pocket), "{\"ticket\":3}");
}

WORLD_TEST(json_entity, the_callbacks_are_those_that_the_world_has) {
    const weft_entity entity = WEFT_SPAWN(world, WEFT_DEFAULT(Ticket));
    weft_type reloaded = *WEFT_TYPE(Ticket);
    reloaded.to_json = NULL;
    reloaded.from_json = NULL;
    ASSERT_OK(weft_json_set(world, entity, &reloaded, "3"));
    ASSERT_TEXT(json_of_entity(entity, &reloaded), "3");
    ASSERT_OK(weft_type_register(world, &reloaded));
    ASSERT_TEXT(json_of_entity(entity, WEFT_TYPE(Ticket)), "{\"payload\":3}");
}

static void set_in_a_loop(weft_view *view) {
    ASSERT_EQ(WEFT_JSON_SET(view->world, view->entities[0], Ship, "{\"target\":7}"), WEFT_OK);
    ASSERT_EQ(WEFT_JSON_SET(view->world, view->entities[0], Ticket, "7"), WEFT_ERR_BUSY);
}

WORLD_TEST(json_entity, during_iteration_it_can_replace_but_not_add) {
    const weft_entity entity = spawn_argo(WEFT_TYPE(Ship));
    ASSERT_FAILS(EACH(set_in_a_loop, NULL, WEFT_WRITE(Ship)), WEFT_ERR_BUSY, "weft_json_set");
    ASSERT_EQ(WEFT_GET(world, entity, Ship)->target, 7);
}

WORLD_TEST(json_entity, refuses_bad_arguments) {
    const weft_entity entity = spawn_crowd(1);
    ASSERT_FAILS(weft_json_set(world, entity, NULL, "{}"), WEFT_ERR_INVALID, "weft_json_set",
                 "type");
    ASSERT_FAILS(WEFT_JSON_SET(world, entity, Ship, NULL), WEFT_ERR_INVALID, "weft_json_set",
                 "text");
    ASSERT_FAILS(weft_json_set(world, entity, CLASHING_POSITION, "{}"), WEFT_ERR_INVALID,
                 "clashes");
    ASSERT_REFUSED(weft_json_get(world, entity, NULL, NULL, 0), WEFT_ERR_INVALID, "weft_json_get");
    ASSERT_REFUSED(WEFT_JSON_GET(world, entity, Ship, NULL, 1), WEFT_ERR_INVALID, "text is NULL");
}

static void use_no_world(void) {
    ASSERT_EQ(WEFT_JSON_SET(NULL, 1, Ship, "{}"), WEFT_ERR_INVALID);
    ASSERT_EQ(WEFT_JSON_GET(NULL, 1, Ship, NULL, 0), 0);
}

Test(json_entity, a_null_world_is_reported_on_stderr) {
    ASSERT_MENTIONS(stderr_of(use_no_world), "weft_json_set: the world",
                    "weft_json_get: the world");
}

/* An error names the call that the user made, and not one that the JSON library made for it. */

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
