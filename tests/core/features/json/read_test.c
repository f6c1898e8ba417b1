#include "tests/core/features/json/samples.h"

#include <stdio.h>
#include <stdlib.h>

static const char *after_reading(Ship ship, const char *text) {
    ASSERT_OK(WEFT_JSON_READ(world, Ship, &ship, text));
    return json_of(WEFT_TYPE(Ship), &ship);
}

WORLD_TEST(json_read, reads_back_what_was_written) {
    ASSERT_TEXT(after_reading((Ship){0}, argo_json), argo_json);
}

WORLD_TEST(json_read, missing_keys_keep_their_value_at_every_level) {
    ASSERT_TEXT(after_reading(argo, "{}"), argo_json);
    Ship ship = argo;
    ASSERT_OK(WEFT_JSON_READ(world, Ship, &ship,
                             "{\"docked\":false,\"hull\":{\"plates\":[{},{\"armour\":9}]}}"));
    Ship expected = argo;
    expected.docked = false;
    expected.hull.plates[1].armour = 9;
    char text[256];
    WEFT_JSON_WRITE(world, Ship, &expected, text, sizeof text);
    ASSERT_TEXT(json_of(WEFT_TYPE(Ship), &ship), text);
}

WORLD_TEST(json_read, leaves_alone_a_member_that_is_no_field) {
    Owned value = owned_new(1);
    const Owned before = value;
    ASSERT_OK(WEFT_JSON_READ(world, Owned, &value, "{\"payload\":2}"));
    ASSERT_EQ(value.identity, before.identity);
    ASSERT_EQ(value.payload, 2);
    ASSERT_EQ(times_destroyed(before), 0);
    owned_destroy(&value, NULL);
}

WORLD_TEST(json_read, accepts_a_bom_white_space_escapes_and_any_key_order) {
    const char *text = "\xEF\xBB\xBF{\r\n"
                       "\t\"target\" : 42,\r\n"
                       "\t\"hull\": {\"mass\": 1.25025E+3, \"plates\": [\r\n"
                       "\t\t{\"wear\": 0.50, \"armour\": 7.0},\r\n"
                       "\t\t{\"wear\": 1, \"armour\": 255}]},\r\n"
                       "\t\"cargo\": [ -1, -0, 3e2 ],\r\n"
                       "\t\"d\\u006fcked\": true, \"name\": \"\\u0041rgo\"\r\n"
                       "}\r\n\r\n";
    ASSERT_TEXT(after_reading((Ship){0}, text), argo_json);
}

WORLD_TEST(json_read, does_not_parse_tokens_inside_a_string) {
    Ship ship = argo;
    ASSERT_OK(
        WEFT_JSON_READ(world, Ship, &ship, "{\"name\":\"1 \\\" 2,[{\\\\\",\"cargo\":[4,5,6]}"));
    ASSERT_TEXT(ship.name, "1 \" 2,[{\\");
    ASSERT_EQ(ship.cargo[0], 4);
}

WORLD_TEST(json_read, a_string_needs_room_for_its_nul_and_zeroes_the_rest) {
    Ship ship = argo;
    ASSERT_OK(WEFT_JSON_READ(world, Ship, &ship, "{\"name\":\"12345678901\"}"));
    ASSERT_TEXT(ship.name, "12345678901");
    ASSERT_OK(WEFT_JSON_READ(world, Ship, &ship, "{\"name\":\"\"}"));
    cr_assert(is_zeroed(ship.name, sizeof ship.name));
    ASSERT_SHIP_REFUSES("{\"name\":\"1234567890\xC3\xA9\"}", WEFT_ERR_FORMAT, "\"name\"",
                        "11 bytes", "of 12");
    ASSERT_SHIP_REFUSES("{\"name\":\"a\\u0000b\"}", WEFT_ERR_FORMAT, "\"name\"", "\\u0000");
}

/* Each text changes something before its error, and that change must be undone. */
#define ASSERT_MISFIT(members, ...) \
    ASSERT_SHIP_REFUSES("{\"docked\":false," members "}", WEFT_ERR_FORMAT, __VA_ARGS__)

WORLD_TEST(json_read, a_wrong_type_is_refused_with_its_path) {
    ASSERT_MISFIT("\"name\":5", "\"name\"", "needs a string", "has 5");
    ASSERT_MISFIT("\"name\":null", "\"name\"", "has null");
    ASSERT_MISFIT("\"cargo\":[1,\"2\",3]", "\"cargo[1]\"", "whole number", "the string \"2\"");
    ASSERT_MISFIT("\"cargo\":{}", "\"cargo\"", "needs an array of 3", "has an object");
    ASSERT_MISFIT("\"hull\":[]", "\"hull\"", "needs an object", "has an array of 0");
    ASSERT_MISFIT("\"hull\":{\"mass\":\"1,5\"}", "\"hull.mass\"", "needs a number", "\"1,5\"");
    ASSERT_MISFIT("\"hull\":{\"plates\":[{},{\"wear\":true}]}", "\"hull.plates[1].wear\"", "true");
    ASSERT_MISFIT("\"target\":false", "\"target\"", "entity", "false");
    ASSERT_SHIP_REFUSES("{\"docked\":1}", WEFT_ERR_FORMAT, "\"docked\"", "true or false");
    ASSERT_SHIP_REFUSES("7", WEFT_ERR_FORMAT, "the type \"Ship\" needs an object");
}

WORLD_TEST(json_read, an_array_needs_its_exact_length) {
    ASSERT_MISFIT("\"cargo\":[1,2]", "\"cargo\"", "needs an array of 3", "has an array of 2");
    ASSERT_MISFIT("\"cargo\":[1,2,3,4]", "\"cargo\"", "has an array of 4");
}

WORLD_TEST(json_read, an_unknown_key_is_refused_with_its_path_and_the_known_ones) {
    ASSERT_MISFIT("\"Name\":\"a\"", "\"Name\"", "unknown", "name, docked, cargo, hull, target");
    ASSERT_MISFIT("\"hull\":{\"plates\":[{\"armor\":1},{}]}", "\"hull.plates[0].armor\"",
                  "armour, wear");
    ASSERT_MISFIT("\"\":1", "the field \"\" of", "unknown");
    ASSERT_MISFIT("\"a\\u001b\\u007f\\u009b\":1", "\"a????\"", "unknown");
    ASSERT_FAILS(weft_json_read(world, WEFT_TYPE(Frozen), NULL, "{\"a\":1}"), WEFT_ERR_FORMAT,
                 "\"a\"", "Frozen", "unknown");
}

WORLD_TEST(json_read, a_duplicate_key_is_refused_with_its_path) {
    ASSERT_MISFIT("\"docked\":false", "\"docked\"", "duplicate", "line 1, column 17");
    ASSERT_MISFIT("\"hull\":{\"plates\":[{\"wear\":1},\r\n{\"wear\":1.5,\r\n \"wear\":2}]}",
                  "\"hull.plates[1].wear\"", "duplicate", "line 3, column 2");
    ASSERT_MISFIT("\"d\\u006fcked\":true", "duplicate");
}

WORLD_TEST(json_read, a_number_out_of_range_is_refused_with_its_path) {
    ASSERT_MISFIT("\"hull\":{\"plates\":[{},{\"armour\":256}]}", "\"hull.plates[1].armour\"",
                  "from 0 to 255", "has 256");
    ASSERT_MISFIT("\"cargo\":[0,0,99999999999999999999999]", "\"cargo[2]\"", "from -32768 to 32767",
                  "99999999999999999999999");
    ASSERT_MISFIT("\"hull\":{\"plates\":[{\"wear\":1e39},{}]}", "\"hull.plates[0].wear\"", "float");
    ASSERT_MISFIT("\"hull\":{\"mass\":-1e999}", "\"hull.mass\"", "double", "-1e999");
    ASSERT_MISFIT("\"target\":-1", "\"target\"", "-1");
}

WORLD_TEST(json_read, malformed_json_is_refused_with_its_place) {
    ASSERT_MISFIT("\n\"hull\":{\"mass\":1,5}", "\"hull\"", "line 2, column 18", "near '5'");
    ASSERT_MISFIT("\"hull\":{\"mass\":1.5f}", "\"hull.mass\"", "near '1.5f'");
    ASSERT_MISFIT("\"hull\":{\"mass\":NaN}", "\"hull.mass\"", "double quotes");
    ASSERT_MISFIT("name:\"a\"", "near 'name'", "double quotes");
    ASSERT_MISFIT("// why\n\"target\":1", "no comments");
    ASSERT_MISFIT("", "malformed", "near '}'");
    ASSERT_MISFIT("\"name\":\"\xC3\xA9\" 1", "column 28");
    ASSERT_MISFIT("\"name\":\"caf\xE9\"", "\"name\"", "not UTF-8", "caf?");
    ASSERT_SHIP_REFUSES("{} {}", WEFT_ERR_FORMAT, "malformed", "column 4");
    ASSERT_SHIP_REFUSES("{\"cargo\":[1,", WEFT_ERR_FORMAT, "\"cargo[1]\"", "ends too soon");
    ASSERT_SHIP_REFUSES(" \r\n", WEFT_ERR_FORMAT, "empty");
    ASSERT_SHIP_REFUSES("\xFF\xFE{", WEFT_ERR_FORMAT, "UTF-16");
}

WORLD_TEST(json_read, every_truncated_text_is_refused) {
    for (size_t length = 0; length < strlen(argo_json); length++) {
        char *text = strndup(argo_json, length);
        ASSERT_SHIP_REFUSES(text, WEFT_ERR_FORMAT, length ? "column" : "empty");
        free(text);
    }
}

WORLD_TEST(json_read, a_damaged_text_is_accepted_or_changes_nothing) {
    size_t refusals = 0;
    for (size_t at = 0; at < strlen(argo_json); at++)
        for (const char *byte = "{}[],:\"\\-.e0 \x01\xC3"; *byte; byte++) {
            char *text = strdup(argo_json);
            text[at] = *byte;
            Ship ship = {0};
            if (WEFT_JSON_READ(world, Ship, &ship, text) != WEFT_OK) {
                ASSERT_REPORTED(WEFT_ERR_FORMAT, "Ship");
                cr_assert(!ship.name[0] && !ship.docked && !ship.target, "%s", text);
                refusals++;
            }
            free(text);
        }
    cr_assert_gt(refusals, 1000);
}

WORLD_TEST(json_read, long_names_leave_room_for_the_fix) {
    char names[3][WEFT_MAX_NAME + 1] = {0};
    for (size_t i = 0; i < LENGTH(names); i++)
        memset(names[i], 'a' + (int)i, WEFT_MAX_NAME);
    const weft_field leaves[] = {{names[0], 0, 1, WEFT_KIND_U8, NULL, NULL, false},
                                 {names[1], 1, 1, WEFT_KIND_U8, NULL, NULL, false},
                                 {0}};
    const weft_type inner = {.name = "Inner", .size = 2, .fields = leaves};
    const weft_field fields[] = {{names[0], 0, 2, WEFT_KIND_STRUCT, &inner, NULL, false}, {0}};
    const weft_type outer = {.name = names[2], .size = 2, .fields = fields};
    char text[1024];
    (void)snprintf(text, sizeof text, "{\"%s\":{\"%s%s\":1}}", names[0], names[1], names[1]);
    ASSERT_FAILS(weft_json_read(world, &outer, (char[2]){0}, text), WEFT_ERR_FORMAT, "\"....bbb",
                 "bbb...\"", names[2], "use one of: aaa", "aaa, ...");
}

typedef struct Leash {
    const char *name;
} Leash;
WEFT_COMPONENT(Leash, .fields = WEFT_FIELDS(WEFT_FIELD(Leash, name, WEFT_KIND_U64)));

WORLD_TEST(json_read, sets_no_pointer_and_writes_none) {
    Leash leash = {0};
    ASSERT_FAILS(WEFT_JSON_READ(world, Leash, &leash, "{\"name\":8}"), WEFT_ERR_INVALID,
                 "pointer \"name\"", ".from_json");
    cr_assert_null(leash.name);
    ASSERT_REFUSED(WEFT_JSON_WRITE(world, Leash, &leash, NULL, 0), WEFT_ERR_INVALID, ".to_json");
}

typedef const char *Label;
WEFT_COMPONENT(Label, .kind = WEFT_KIND_U64);

WORLD_TEST(json_read, a_kind_makes_no_number_of_a_pointer) {
    Label label = NULL;
    ASSERT_FAILS(WEFT_JSON_READ(world, Label, &label, "8"), WEFT_ERR_INVALID, "is a pointer",
                 ".from_json");
    cr_assert_null(label);
    ASSERT_REFUSED(WEFT_JSON_WRITE(world, Label, &label, NULL, 0), WEFT_ERR_INVALID, ".to_json");
}

typedef struct Collar {
    int size, cached;
    const char *name;
} Collar;
WEFT_COMPONENT(Collar, .fields = WEFT_FIELDS(WEFT_MEMBERS(Collar, size)),
               .left_out = WEFT_LEFT_OUT(Collar, cached, name));

WORLD_TEST(json_read, skips_a_pointer_that_has_since_been_left_out) {
    Collar collar = {.name = "Rex"};
    ASSERT_OK(WEFT_JSON_READ(world, Collar, &collar, "{\"name\":8,\"size\":3}"));
    ASSERT_EQ(collar.size, 3);
    ASSERT_TEXT(collar.name, "Rex");
    ASSERT_FAILS(WEFT_JSON_READ(world, Collar, &collar, "{\"cached\":1}"), WEFT_ERR_FORMAT,
                 "unknown key");
}

WORLD_TEST(json_read, keeps_to_the_limit_on_nesting) {
    char *text = nested_arrays(WEFT_MAX_JSON_DEPTH);
    ASSERT_SHIP_REFUSES(text, WEFT_ERR_FORMAT, "needs an object");
    free(text);
    text = nested_arrays(WEFT_MAX_JSON_DEPTH + 1);
    ASSERT_SHIP_REFUSES(text, WEFT_ERR_LIMIT, "WEFT_MAX_JSON_DEPTH");
    free(text);
}

WORLD_TEST(json_read, keeps_to_the_limit_on_size) {
    char *text = calloc(WEFT_MAX_JSON_SIZE + 2, 1);
    cr_assert_not_null(text);
    memset(text, ' ', WEFT_MAX_JSON_SIZE);
    text[0] = '{';
    text[WEFT_MAX_JSON_SIZE - 1] = '}';
    ASSERT_TEXT(after_reading(argo, text), argo_json);
    text[WEFT_MAX_JSON_SIZE] = ' ';
    ASSERT_SHIP_REFUSES(text, WEFT_ERR_LIMIT, "WEFT_MAX_JSON_SIZE");
    free(text);
}

WORLD_TEST(json_read, refuses_bad_arguments) {
    Ship ship = argo;
    ASSERT_FAILS(weft_json_read(world, NULL, &ship, "{}"), WEFT_ERR_INVALID, "weft_json_read",
                 "type is NULL");
    ASSERT_FAILS(weft_json_read(world, WEFT_TYPE(Ship), NULL, "{}"), WEFT_ERR_INVALID,
                 "weft_json_read", "value is NULL");
    ASSERT_FAILS(WEFT_JSON_READ(world, Ship, &ship, NULL), WEFT_ERR_INVALID, "weft_json_read",
                 "text is NULL");
    ASSERT_FAILS(WEFT_JSON_READ(world, Bare, &(Bare){1}, "{}"), WEFT_ERR_INVALID, "Bare", ".fields",
                 ".from_json");
}
