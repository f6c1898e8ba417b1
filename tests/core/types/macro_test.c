/* Every macro evaluates each of its arguments once. */
#include "tests/support/fixture.h"

static int evaluations;

static void count_evaluation(void) {
    evaluations++;
}

#define COUNTED(argument) (count_evaluation(), argument)
#define ASSERT_EVALUATES(count, call) (evaluations = 0, (void)(call), ASSERT_EQ(evaluations, count))

static const Health full = {100};

WORLD_TEST(macro, macros_for_entities_evaluate_each_argument_once) {
    ASSERT_EVALUATES(3, WEFT_SPAWN(COUNTED(world), WEFT_VALUE(Target, COUNTED(1)),
                                   WEFT_VALUE_FROM(Health, COUNTED(&full))));
    ASSERT_EVALUATES(3, WEFT_SET(COUNTED(world), COUNTED(1), Health, COUNTED(2)));
    ASSERT_EVALUATES(3, WEFT_SET_FROM(COUNTED(world), COUNTED(1), Health, COUNTED(&full)));
    ASSERT_EVALUATES(2, WEFT_ADD(COUNTED(world), COUNTED(1), Frozen));
    ASSERT_EVALUATES(2, WEFT_REMOVE(COUNTED(world), COUNTED(1), Frozen));
    ASSERT_EVALUATES(2, WEFT_GET(COUNTED(world), COUNTED(1), Health));
    ASSERT_EVALUATES(2, WEFT_GET_MUT(COUNTED(world), COUNTED(1), Health));
    ASSERT_EVALUATES(2, WEFT_HAS(COUNTED(world), COUNTED(1), Health));
}

WORLD_TEST(macro, macros_for_commands_evaluate_each_argument_once) {
    ASSERT_EVALUATES(2, WEFT_DEFER_SPAWN(COUNTED(commands), WEFT_VALUE(Health, COUNTED(1))));
    ASSERT_EVALUATES(3, WEFT_DEFER_SET(COUNTED(commands), COUNTED(1), Health, COUNTED(2)));
    ASSERT_EVALUATES(3, WEFT_DEFER_SET_FROM(COUNTED(commands), COUNTED(1), Health, COUNTED(&full)));
    ASSERT_EVALUATES(2, WEFT_DEFER_ADD(COUNTED(commands), COUNTED(1), Frozen));
    ASSERT_EVALUATES(2, WEFT_DEFER_REMOVE(COUNTED(commands), COUNTED(1), Frozen));
}

WORLD_TEST(macro, macros_for_resources_evaluate_each_argument_once) {
    ASSERT_EVALUATES(2, WEFT_RESOURCE_SET(COUNTED(world), Health, COUNTED(1)));
    ASSERT_EVALUATES(2, WEFT_RESOURCE_SET_FROM(COUNTED(world), Health, COUNTED(&full)));
    ASSERT_EVALUATES(1, WEFT_RESOURCE_GET(COUNTED(world), Health));
}

static void use_view(weft_view *view) {
    ASSERT_EVALUATES(1, WEFT_COLUMN(COUNTED(view), Health));
    ASSERT_EVALUATES(1, WEFT_COLUMN_MUT(COUNTED(view), Health));
    ASSERT_EVALUATES(2, WEFT_LOOKUP(COUNTED(view), COUNTED(1), Position));
    ASSERT_EVALUATES(2, WEFT_LOOKUP_MUT(COUNTED(view), COUNTED(1), Position));
    ASSERT_EVALUATES(1, WEFT_RESOURCE(COUNTED(view), Score));
    WEFT_RESOURCE_MUT(COUNTED(view), Score)->total = 1;
}

WORLD_TEST(macro, macros_for_views_evaluate_each_argument_once) {
    spawn_crowd(1);
    ASSERT_OK(WEFT_RESOURCE_SET(world, Score, 0));
    ASSERT_OK(EACH(use_view, NULL, WEFT_WRITE(Health), WEFT_WRITE_OTHERS(Position),
                   WEFT_WRITE_RESOURCE(Score)));
    ASSERT_EQ(evaluations, 2);
    ASSERT_EQ(score(), 1);
}

WORLD_TEST(macro, takes_designated_initializers) {
    const weft_entity entity = WEFT_SPAWN(world, WEFT_VALUE(Position, .y = 2));
    ASSERT_EQ(WEFT_GET(world, entity, Position)->y, 2);
    ASSERT_OK(WEFT_SET(world, entity, Position, .x = 3));
    ASSERT_EQ(WEFT_GET(world, entity, Position)->y, 0);
}

/* What the macros deduce. check_fields.sh has the members for which they do not compile. */

typedef enum Mood { CALM, ANGRY } Mood;
typedef enum Slope { DOWN = -1, UP = 1 } Slope;

typedef struct Sample {
    bool flag;
    char letter;
    int8_t tiny;
    uint8_t bytes[3];
    int16_t small;
    uint16_t port;
    const int32_t count;
    uint32_t cells[2][3][2];
    int64_t total;
    weft_entity owner;
    volatile float speed;
    double mass;
    Mood mood;
    Slope slopes[2];
    Position place;
    Position corners[2];
} Sample;

WEFT_COMPONENT(Sample, .fields = WEFT_FIELDS(WEFT_MEMBERS(Sample, flag, letter, tiny, bytes, small,
                                                          port, count),
                                             WEFT_FIELD(Sample, owner, WEFT_KIND_ENTITY),
                                             WEFT_MEMBERS(Sample, cells, total, speed, mass, mood,
                                                          slopes, place.y, corners[1].x)));

static void check_field(const char *path, weft_kind kind, size_t offset, size_t size) {
    weft_field field;
    cr_assert(weft_field_find(WEFT_TYPE(Sample), path, &field), "%s", path);
    cr_assert(field.kind == kind && field.offset == offset && field.size == size, "%s", path);
}

#define ASSERT_FIELD(member, kind) \
    check_field(#member, WEFT_KIND_##kind, offsetof(Sample, member), sizeof(((Sample *)0)->member))

WORLD_TEST(members, have_the_kinds_of_their_types) {
    ASSERT_OK(weft_type_register(world, WEFT_TYPE(Sample)));
    ASSERT_FIELD(flag, BOOL);
    ASSERT_FIELD(letter, I8);
    ASSERT_FIELD(tiny, I8);
    ASSERT_FIELD(bytes, U8);
    ASSERT_FIELD(small, I16);
    ASSERT_FIELD(port, U16);
    ASSERT_FIELD(count, I32);
    ASSERT_FIELD(cells, U32);
    ASSERT_FIELD(total, I64);
    ASSERT_FIELD(owner, ENTITY);
    ASSERT_FIELD(speed, F32);
    ASSERT_FIELD(mass, F64);
    ASSERT_FIELD(mood, U32);
    ASSERT_FIELD(slopes, I32);
    ASSERT_FIELD(place.y, I32);
    ASSERT_FIELD(corners[1].x, I32);
}

static void check_invalid_type(const char *word, weft_type type) {
    type.name = "Odd";
    ASSERT_FAILS(weft_type_check(world, &type), WEFT_ERR_INVALID, "Odd", word);
}

#define ASSERT_INVALID_TYPE(word, ...) check_invalid_type(word, (weft_type){__VA_ARGS__})

WORLD_TEST(members, a_type_states_one_of_fields_a_kind_and_plain_bytes) {
    const weft_field *fields = WEFT_TYPE(Position)->fields;
    ASSERT_INVALID_TYPE("keep one", .size = 8, .fields = fields, .kind = WEFT_KIND_F32);
    ASSERT_INVALID_TYPE("keep one", .size = 8, .fields = fields, .plain_bytes = true);
    ASSERT_INVALID_TYPE("keep one", .size = 8, .kind = WEFT_KIND_F32, .plain_bytes = true);
}

WORLD_TEST(members, a_kind_must_fit_the_size) {
    ASSERT_INVALID_TYPE(".kind", .size = 6, .kind = WEFT_KIND_F32);
    ASSERT_INVALID_TYPE(".kind", .size = 0, .kind = WEFT_KIND_U8);
    ASSERT_INVALID_TYPE(".kind", .size = 8, .kind = WEFT_KIND_STRUCT);
}

WORLD_TEST(members, a_member_that_is_left_out_lies_in_the_type_and_is_no_field) {
    ASSERT_INVALID_TYPE(".left_out", .size = 4, .left_out = WEFT_LEFT_OUT(Position, y));
    ASSERT_INVALID_TYPE(".left_out", .size = 8, .fields = WEFT_TYPE(Position)->fields,
                        .left_out = WEFT_LEFT_OUT(Position, y));
}

WORLD_TEST(members, a_former_name_belongs_to_one_field) {
    ASSERT_INVALID_TYPE("former name", .size = 8,
                        .fields = WEFT_FIELDS(WEFT_MEMBERS(Position, x),
                                              WEFT_FIELD(Position, y, WEFT_KIND_I32, "x")));
    ASSERT_INVALID_TYPE("former name", .size = 8,
                        .fields = WEFT_FIELDS(WEFT_FIELD(Position, x, WEFT_KIND_I32, "")));
}
