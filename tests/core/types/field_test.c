/* Nested fields, strings and arrays: their paths, their rules, and what counts of them. */
#include "core/types/compare.h"
#include "tests/support/fixture.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

typedef struct Plate {
    uint8_t armour;
    float wear;
} Plate;

typedef struct Ship {
    char name[8];
    struct {
        int16_t x, y;
    } at;
    int32_t cargo[3];
    Plate plates[3];
} Ship;

WEFT_COMPONENT(Plate, .fields = WEFT_FIELDS(WEFT_FIELD(Plate, armour, WEFT_KIND_U8),
                                            WEFT_FIELD(Plate, wear, WEFT_KIND_F32)));
WEFT_COMPONENT(Ship, .fields = WEFT_FIELDS(WEFT_STRING_FIELD(Ship, name),
                                           WEFT_FIELD(Ship, at.y, WEFT_KIND_I16),
                                           WEFT_FIELD(Ship, cargo, WEFT_KIND_I32),
                                           WEFT_STRUCT_FIELD(Ship, plates, Plate)));

/* A type whose one field, "inner", is all of it. */
typedef struct wrapper {
    weft_type type;
    weft_field fields[2];
} wrapper;

static const weft_type *wrap(wrapper *outer, const weft_type *inner) {
    *outer = (wrapper){{.name = "Wrapper", .size = inner->size, .fields = outer->fields},
                       {{"inner", 0, inner->size, WEFT_KIND_STRUCT, inner, NULL, false}}};
    return &outer->type;
}

static void assert_found(const char *path, size_t offset, size_t size, weft_kind kind) {
    weft_field field;
    cr_assert(weft_field_find(WEFT_TYPE(Ship), path, &field), "%s", path);
    cr_assert(field.offset == offset && field.size == size && field.kind == kind, "%s", path);
}

#define ASSERT_FOUND(member, kind) \
    assert_found(#member, offsetof(Ship, member), sizeof(((Ship *)0)->member), kind)

Test(field, is_found_by_the_path_that_c_would_use) {
    ASSERT_FOUND(name, WEFT_KIND_STRING);
    ASSERT_FOUND(at.y, WEFT_KIND_I16);
    ASSERT_FOUND(cargo, WEFT_KIND_I32);
    ASSERT_FOUND(cargo[2], WEFT_KIND_I32);
    ASSERT_FOUND(plates, WEFT_KIND_STRUCT);
    ASSERT_FOUND(plates[1], WEFT_KIND_STRUCT);
    ASSERT_FOUND(plates[2].wear, WEFT_KIND_F32);
}

Test(field, is_not_found_by_any_other_path) {
    const char *const paths[] = {
        "",           "nam",         "names",          "name[0]",
        "at",         "at.x",        "cargo[3]",       "cargo[]",
        "cargo[-1]",  "cargo[1",     "cargo[1]x",      "cargo[1].x",
        "plates[0].", "plates.wear", "plates[0].rust", "cargo[18446744073709551617]"};
    for (size_t i = 0; i < LENGTH(paths); i++) {
        weft_field field = {.size = 77};
        cr_assert_not(weft_field_find(WEFT_TYPE(Ship), paths[i], &field), "%s", paths[i]);
        ASSERT_EQ(field.size, 77);
    }
    cr_assert_not(weft_field_find(WEFT_TYPE(Frozen), "points", &(weft_field){0}));
}

static void misuse_find(void) {
    weft_field field;
    cr_assert_not(weft_field_find(NULL, "name", &field));
    cr_assert_not(weft_field_find(WEFT_TYPE(Ship), NULL, &field));
    cr_assert_not(weft_field_find(WEFT_TYPE(Ship), "name", NULL));
    cr_assert_not(weft_field_find(&(weft_type){.name = "Odd", .size = 4, .align = 3}, "", &field));
}

Test(field, find_reports_misuse_on_stderr) {
    ASSERT_MENTIONS(stderr_of(misuse_find), "weft_field_find", "type is NULL", "path is NULL",
                    "field is NULL", "Odd");
}

WORLD_TEST(field, a_schema_built_at_run_time_is_copied_with_its_nested_types) {
    char name[] = "level";
    weft_field leaves[] = {{name, 4, 4, WEFT_KIND_I32, NULL, NULL, false}, {0}};
    weft_type gauge = {.name = "Gauge", .size = 8, .fields = leaves};
    weft_field fields[] = {{"left", 0, 16, WEFT_KIND_STRUCT, &gauge, NULL, false},
                           {"right", 16, 8, WEFT_KIND_STRUCT, &gauge, NULL, false},
                           {0}};
    ASSERT_OK(
        weft_type_register(world, &(weft_type){.name = "Panel", .size = 24, .fields = fields}));
    name[0] = 'x';
    leaves[0] = fields[0] = fields[1] = (weft_field){0};
    gauge = (weft_type){0};

    const weft_type *panel = weft_type_find(world, "Panel");
    weft_field field;
    cr_assert(weft_field_find(panel, "left[1].level", &field) && field.offset == 12);
    cr_assert(weft_field_find(panel, "right.level", &field) && field.offset == 20);
    ASSERT_TEXT(panel->fields[1].type->name, "Gauge");
}

WORLD_TEST(field, a_nested_type_is_part_of_the_layout_and_is_not_registered) {
    wrapper outer;
    ASSERT_OK(weft_type_register(world, wrap(&outer, WEFT_TYPE(Plate))));
    cr_assert_null(weft_type_find(world, "Plate"));
    weft_type bare = *WEFT_TYPE(Plate);
    bare.fields = NULL;
    ASSERT_FAILS(weft_type_check(world, wrap(&outer, &bare)), WEFT_ERR_INVALID, "weft_type_check",
                 "Wrapper", "other fields");
}

WORLD_TEST(field, the_split_layout_is_another_layout) {
    weft_type split = *WEFT_TYPE(Plate);
    split.split = true;
    ASSERT_OK(weft_type_check(world, &split));
    cr_assert_null(weft_type_find(world, "Plate"));
    ASSERT_OK(weft_type_register(world, WEFT_TYPE(Plate)));
    ASSERT_FAILS(weft_type_check(world, &split), WEFT_ERR_INVALID, "Plate", "clashes");
}

WORLD_TEST(field, a_split_type_needs_fields_and_has_lower_limits) {
    weft_type type = {.name = "Wide", .size = WEFT_MAX_SPLIT_SIZE, .align = 64, .split = true};
    ASSERT_FAILS(weft_type_check(world, &type), WEFT_ERR_INVALID, "Wide", "no fields");
    type.fields = WEFT_TYPE(Plate)->fields;
    ASSERT_OK(weft_type_check(world, &type));
    type.align = 128;
    ASSERT_FAILS(weft_type_check(world, &type), WEFT_ERR_LIMIT, "Wide", "alignment");
    type.size *= 2;
    ASSERT_FAILS(weft_type_check(world, &type), WEFT_ERR_LIMIT, "Wide", "WEFT_MAX_SPLIT_SIZE");
}

static weft_status check_beside_a_first(weft_field second) {
    const weft_field fields[] = {{"first", 4, 4, WEFT_KIND_I32, NULL, NULL, false}, second, {0}};
    return weft_type_check(world, &(weft_type){.name = "Pair", .size = 24, .fields = fields});
}

#define ASSERT_INVALID_TYPE(word, ...)                                                   \
    ASSERT_FAILS(check_beside_a_first((weft_field){"second", __VA_ARGS__, NULL, false}), \
                 WEFT_ERR_INVALID, "second", "Pair", word)

WORLD_TEST(field, may_touch_another_but_not_overlap_it) {
    ASSERT_OK(check_beside_a_first((weft_field){"second", 0, 4, WEFT_KIND_U8, NULL, NULL, false}));
    ASSERT_OK(check_beside_a_first((weft_field){"second", 8, 4, WEFT_KIND_U8, NULL, NULL, false}));
    ASSERT_INVALID_TYPE("overlaps", 0, 5, WEFT_KIND_U8, NULL);
    ASSERT_INVALID_TYPE("overlaps", 7, 1, WEFT_KIND_U8, NULL);
}

WORLD_TEST(field, an_invalid_nesting_is_refused_by_name) {
    ASSERT_INVALID_TYPE("both or neither", 8, 8, WEFT_KIND_STRUCT, NULL);
    ASSERT_INVALID_TYPE("both or neither", 8, 8, WEFT_KIND_U8, WEFT_TYPE(Plate));
    ASSERT_INVALID_TYPE("size", 8, 12, WEFT_KIND_STRUCT, WEFT_TYPE(Plate));
    ASSERT_INVALID_TYPE("size", 8, 8, WEFT_KIND_STRUCT, WEFT_TYPE(Frozen));
    ASSERT_INVALID_TYPE("name", 8, 8, WEFT_KIND_STRUCT, &(weft_type){.size = 8});
    ASSERT_INVALID_TYPE(".destroy", 8, 8, WEFT_KIND_STRUCT, WEFT_TYPE(Owned));
    const weft_type small = {.name = "Small", .size = 4, .fields = WEFT_TYPE(Plate)->fields};
    ASSERT_FAILS(
        check_beside_a_first((weft_field){"second", 8, 4, WEFT_KIND_STRUCT, &small, NULL, false}),
        WEFT_ERR_INVALID, "\"wear\" of the type \"Small\" within \"Pair\"", "outside");
}

WORLD_TEST(field, a_cycle_of_types_is_refused) {
    wrapper a, b;
    wrap(&a, wrap(&b, WEFT_TYPE(Health)));
    b.fields[0].type = &a.type;
    ASSERT_FAILS(weft_type_register(world, &a.type), WEFT_ERR_INVALID, "inner", "cycle");
}

WORLD_TEST(field, nesting_has_a_limit) {
    wrapper levels[WEFT_MAX_DEPTH];
    const weft_type *type = WEFT_TYPE(Plate);
    for (size_t i = 1; i < WEFT_MAX_DEPTH; i++)
        type = wrap(&levels[i], type);
    ASSERT_OK(weft_type_register(world, type));
    ASSERT_FAILS(weft_type_check(world, wrap(&levels[0], type)), WEFT_ERR_LIMIT, "WEFT_MAX_DEPTH");
}

WORLD_TEST(field, fields_of_nested_types_count_towards_the_limit) {
    enum { MOST = WEFT_MAX_FIELDS / 3 }; /* A Plate brings two more. */
    static char names[MOST + 1][8];
    static weft_field fields[MOST + 2];
    const weft_type wall = {.name = "Wall", .size = sizeof(Plate[MOST + 1]), .fields = fields};
    for (size_t i = 0; i <= MOST; i++) {
        if (i == MOST) ASSERT_OK(weft_type_register(world, &wall));
        (void)snprintf(names[i], sizeof names[i], "p%zu", i);
        fields[i] = (weft_field){
            names[i], i * sizeof(Plate), sizeof(Plate), WEFT_KIND_STRUCT, WEFT_TYPE(Plate), NULL,
            false};
    }
    ASSERT_FAILS(weft_type_check(world, &wall), WEFT_ERR_LIMIT, "Wall", "WEFT_MAX_FIELDS");
}

static void check_without_a_world(void) {
    ASSERT_EQ(weft_type_check(NULL, WEFT_TYPE(Ship)), WEFT_OK);
    ASSERT_EQ(weft_type_check(NULL, NULL), WEFT_ERR_INVALID);
}

Test(field, a_descriptor_can_be_checked_without_a_world) {
    ASSERT_MENTIONS(stderr_of(check_without_a_world), "weft_type_check", "type is NULL");
}

/* Hashes and comparisons must agree. */
static bool count_alike(const weft_type *type, const void *a, const void *b) {
    const bool equal = wf_values_equal(type, a, b);
    ASSERT_EQ(wf_hash_value(0, type, a) == wf_hash_value(0, type, b), equal);
    return equal;
}

static void build_ship(Ship *ship, int garbage) {
    memset(ship, garbage, sizeof *ship);
    memcpy(ship->name, "Argo", sizeof "Argo");
    ship->at.y = 1;
    for (size_t i = 0; i < 3; i++) {
        ship->cargo[i] = 2;
        ship->plates[i].armour = 3;
        ship->plates[i].wear = 0;
    }
}

Test(field, every_declared_byte_counts_and_no_other) {
    Ship a, b;
    build_ship(&a, 0x00);
    build_ship(&b, 0xFF);
    cr_assert(count_alike(WEFT_TYPE(Ship), &a, &b));
    for (size_t at = 0; at < sizeof a; at++) {
        const bool is_declared = ((char *)&a)[at] == ((char *)&b)[at];
        ((char *)&b)[at] ^= 0x10;
        ASSERT_EQ(count_alike(WEFT_TYPE(Ship), &a, &b), !is_declared);
        ((char *)&b)[at] ^= 0x10;
    }
}

Test(field, a_field_can_be_compared_alone) {
    Ship a, b;
    build_ship(&a, 0x00);
    build_ship(&b, 0xFF);
    b.plates[1].wear = 1;
    const char *const paths[] = {"name",   "plates[0]", "plates[1].armour",
                                 "plates", "plates[1]", "plates[1].wear"};
    for (size_t i = 0; i < LENGTH(paths); i++) {
        weft_field field;
        cr_assert(weft_field_find(WEFT_TYPE(Ship), paths[i], &field));
        ASSERT_EQ(wf_field_equal(WEFT_TYPE(Ship), &field, &a, &b), i < 3);
    }
}

Test(field, floats_count_by_their_bits) {
    cr_assert(count_alike(WEFT_TYPE(Plate), &(Plate){.wear = NAN}, &(Plate){.wear = NAN}));
    cr_assert_not(count_alike(WEFT_TYPE(Plate), &(Plate){.wear = 0.0F}, &(Plate){.wear = -0.0F}));
}

Test(field, a_tag_has_one_value) {
    cr_assert(count_alike(WEFT_TYPE(Frozen), NULL, NULL));
}

static uint64_t hash_tens(const void *value, void *context) {
    (void)context;
    return (uint64_t)((const Health *)value)->points / 10;
}

WORLD_TEST(field, the_hash_of_a_nested_type_counts_and_is_rebound_by_register) {
    wrapper outer;
    weft_type coarse = *WEFT_TYPE(Health);
    ASSERT_OK(weft_type_register(world, wrap(&outer, &coarse)));
    const weft_type *known = weft_type_find(world, "Wrapper");
    coarse.hash = hash_tens;
    cr_assert_not(count_alike(known, &(Health){11}, &(Health){12}));
    ASSERT_OK(weft_type_register(world, &outer.type));
    cr_assert(count_alike(known, &(Health){11}, &(Health){12}));
    cr_assert_not(count_alike(known, &(Health){11}, &(Health){21}));
}

WORLD_TEST(field, without_a_name_is_not_mistaken_for_the_end_of_the_list) {
    const weft_field fields[] = {WEFT_FIELD(Plate, armour, WEFT_KIND_U8),
                                 {.offset = 4, .size = 4, .kind = WEFT_KIND_F32},
                                 {0}};
    weft_type type = {.name = "Nameless", .size = sizeof(Plate), .fields = fields};
    ASSERT_FAILS(weft_type_register(world, &type), WEFT_ERR_INVALID, "\"Nameless\"", "no name");
    type.fields++;
    ASSERT_FAILS(weft_type_register(world, &type), WEFT_ERR_INVALID, "\"Nameless\"", "no name");
}
