#include "tests/core/features/json/samples.h"

#include <stdlib.h>

WORLD_TEST(json_write, derives_the_text_from_the_fields) {
    ASSERT_TEXT(json_of(WEFT_TYPE(Ship), &argo), argo_json);
}

WORLD_TEST(json_write, skips_padding_and_what_follows_a_string) {
    Plate plate;
    memset(&plate, 0xAB, sizeof plate);
    plate.armour = 1;
    plate.wear = 2;
    ASSERT_TEXT(json_of(WEFT_TYPE(Plate), &plate), "{\"armour\":1,\"wear\":2}");
    ASSERT_TEXT(json_of(box_of(WEFT_KIND_STRING, 6), "ab\0\xFF\xFF"), "{\"v\":\"ab\"}");
}

typedef int16_t Cargo[2];
typedef weft_entity Escort;
WEFT_COMPONENT(Cargo);
WEFT_COMPONENT(Escort, .kind = WEFT_KIND_ENTITY);

WORLD_TEST(json_write, gives_a_type_with_a_kind_as_a_field_of_that_kind_and_reads_it_back) {
    ASSERT_TEXT(json_of(WEFT_TYPE(Cargo), (Cargo){3, -4}), "[3,-4]");
    ASSERT_TEXT(json_of(WEFT_TYPE(Escort), &(Escort){42}), "\"42\"");
    Cargo cargo = {0};
    ASSERT_OK(weft_json_read(world, WEFT_TYPE(Cargo), cargo, "[3,-4]"));
    cr_assert(cargo[0] == 3 && cargo[1] == -4);
    ASSERT_FAILS(weft_json_read(world, WEFT_TYPE(Cargo), cargo, "{}"), WEFT_ERR_FORMAT, "Cargo");
}

WORLD_TEST(json_write, gives_an_empty_object_for_a_tag) {
    ASSERT_TEXT(json_of(WEFT_TYPE(Frozen), NULL), "{}");
}

WORLD_TEST(json_write, gives_the_length_and_no_text_where_it_does_not_fit) {
    const size_t length = strlen(argo_json);
    ASSERT_EQ(WEFT_JSON_WRITE(world, Ship, &argo, NULL, 0), length);
    for (size_t capacity = 1; capacity <= length + 1; capacity++) {
        char text[256];
        memset(text, '#', sizeof text);
        ASSERT_EQ(WEFT_JSON_WRITE(world, Ship, &argo, text, capacity), length);
        ASSERT_TEXT(text, capacity > length ? argo_json : "");
        ASSERT_EQ(text[capacity], '#');
    }
}

WORLD_TEST(json_write, escapes_a_string_so_that_it_reads_back) {
    const char text[24] = "\"\\/\n\t\x01\x7F\xC3\xA9\xE2\x82\xAC\xF0\x9F\x9A\x80";
    const weft_type *box = box_of(WEFT_KIND_STRING, sizeof text);
    const char *json = json_of(box, text);
    ASSERT_TEXT(json, "{\"v\":\"\\\"\\\\/\\n\\t\\u0001\x7F\xC3\xA9\xE2\x82\xAC\xF0\x9F\x9A\x80\"}");
    char back[sizeof text] = "";
    ASSERT_OK(weft_json_read(world, box, back, json));
    ASSERT_TEXT(back, text);
}

WORLD_TEST(json_write, refuses_a_string_that_could_not_be_read_back) {
    const char bad[][8] = {"\xE9t\xE9",
                           "\x80",
                           "\xC3",
                           "\xC0\x80",
                           "\xE0\x9F\xBF",
                           "\xED\xA0\x80",
                           "\xF4\x90\x80\x80",
                           "\xF8\x88\x80\x80"};
    const weft_type *box = box_of(WEFT_KIND_STRING, sizeof bad[0]);
    char text[64];
    for (size_t i = 0; i < LENGTH(bad); i++) {
        ASSERT_REFUSED(weft_json_write(world, box, bad[i], text, sizeof text), WEFT_ERR_INVALID,
                       "weft_json_write", "\"v\"", "Box", "UTF-8");
        ASSERT_TEXT(text, "");
    }
    ASSERT_REFUSED(weft_json_write(world, box, "12345678", text, sizeof text), WEFT_ERR_INVALID,
                   "\"v\"", "no NUL");
}

WORLD_TEST(json_write, takes_any_name_that_is_utf8) {
    weft_field fields[] = {{"at.\"x\"", 0, 1, WEFT_KIND_U8, NULL, NULL, false}, {0}};
    const weft_type odd = {.name = "Odd", .size = 1, .fields = fields};
    const char *json = json_of(&odd, &(uint8_t){3});
    ASSERT_TEXT(json, "{\"at.\\\"x\\\"\":3}");
    uint8_t back = 0;
    ASSERT_OK(weft_json_read(world, &odd, &back, json));
    ASSERT_EQ(back, 3);
    fields[0].name = "caf\xE9";
    ASSERT_REFUSED(weft_json_write(world, &odd, &back, NULL, 0), WEFT_ERR_INVALID, "\"caf?\"",
                   "rename");
}

WORLD_TEST(json_write, needs_fields_or_a_callback_at_every_level) {
    const weft_field fields[] = {
        {"inner", 0, sizeof(Bare), WEFT_KIND_STRUCT, WEFT_TYPE(Bare), NULL, false}, {0}};
    const weft_type outer = {.name = "Outer", .size = sizeof(Bare), .fields = fields};
    ASSERT_REFUSED(WEFT_JSON_WRITE(world, Bare, &(Bare){1}, NULL, 0), WEFT_ERR_INVALID, "Bare",
                   ".fields", ".to_json");
    ASSERT_REFUSED(weft_json_write(world, &outer, &(Bare){1}, NULL, 0), WEFT_ERR_INVALID,
                   "\"inner\"", "Outer", "Bare");
}

WORLD_TEST(json_write, keeps_to_the_limit_on_size) {
    const size_t frame = strlen("{\"v\":\"\"}");
    const size_t size = WEFT_MAX_JSON_SIZE - frame + 2;
    char *letters = calloc(size, 1);
    cr_assert_not_null(letters);
    const weft_type *box = box_of(WEFT_KIND_STRING, size);
    memset(letters, 'a', size - 2);
    ASSERT_EQ(weft_json_write(world, box, letters, NULL, 0), WEFT_MAX_JSON_SIZE);
    letters[size - 2] = 'a';
    ASSERT_REFUSED(weft_json_write(world, box, letters, NULL, 0), WEFT_ERR_LIMIT,
                   "WEFT_MAX_JSON_SIZE");
    free(letters);
}

WORLD_TEST(json_write, refuses_bad_arguments) {
    char text[8] = "stale";
    ASSERT_REFUSED(weft_json_write(world, NULL, &argo, text, sizeof text), WEFT_ERR_INVALID,
                   "weft_json_write", "type is NULL");
    ASSERT_TEXT(text, "");
    ASSERT_REFUSED(weft_json_write(world, WEFT_TYPE(Ship), NULL, text, sizeof text),
                   WEFT_ERR_INVALID, "weft_json_write", "value is NULL");
    ASSERT_REFUSED(WEFT_JSON_WRITE(world, Ship, &argo, NULL, 1), WEFT_ERR_INVALID,
                   "weft_json_write", "text is NULL");
    ASSERT_REFUSED(weft_json_write(world, box_of(WEFT_KIND_F64, 4), text, NULL, 0),
                   WEFT_ERR_INVALID, "\"v\"", "Box", "kind");
}

static void write_without_a_world(void) {
    ASSERT_EQ(WEFT_JSON_WRITE(NULL, Ship, &argo, NULL, 0), strlen(argo_json));
    ASSERT_EQ(WEFT_JSON_WRITE(NULL, Bare, &(Bare){1}, NULL, 0), 0);
}

Test(json_write, needs_no_world_and_then_reports_on_stderr) {
    ASSERT_MENTIONS(stderr_of(write_without_a_world), "weft_json_write", "Bare", ".fields");
}
