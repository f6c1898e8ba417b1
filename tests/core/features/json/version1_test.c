/*
 * version1.json is the text that the first release writes. Users keep such files, so never change
 * it.
 */
#include "tests/core/features/json/samples.h"
#include "tests/support/memory_stream.h"

#include <float.h>
#include <math.h>

typedef struct Forms {
    bool flags[2];
    int8_t i8[2];
    uint8_t u8;
    int16_t i16;
    uint16_t u16;
    int32_t i32;
    uint32_t u32;
    int64_t i64[3];
    uint64_t u64[3];
    float f32[7];
    double f64[5];
    union {
        uint32_t bits[2];
        float values[2];
    } nans;
    weft_entity entities[2];
    char text[32];
    Hull hull;
} Forms;

#define FORM(member, KIND) WEFT_FIELD(Forms, member, WEFT_KIND_##KIND)
WEFT_COMPONENT(Forms,
               .fields = WEFT_FIELDS(FORM(flags, BOOL), FORM(i8, I8), FORM(u8, U8), FORM(i16, I16),
                                     FORM(u16, U16), FORM(i32, I32), FORM(u32, U32), FORM(i64, I64),
                                     FORM(u64, U64), FORM(f32, F32), FORM(f64, F64),
                                     FORM(nans.values, F32), FORM(entities, ENTITY),
                                     FORM(text, STRING), WEFT_STRUCT_FIELD(Forms, hull, Hull)));

#define TWO_TO_THE_53 (INT64_C(1) << 53)

static const Forms forms = {.flags = {true, false},
                            .i8 = {INT8_MIN, INT8_MAX},
                            .u8 = UINT8_MAX,
                            .i16 = INT16_MIN,
                            .u16 = UINT16_MAX,
                            .i32 = INT32_MIN,
                            .u32 = UINT32_MAX,
                            .i64 = {1 - TWO_TO_THE_53, -TWO_TO_THE_53, INT64_MIN},
                            .u64 = {TWO_TO_THE_53 - 1, TWO_TO_THE_53, UINT64_MAX},
                            .f32 = {0.1F, 1, -0.0F, 1e6F, FLT_MAX, FLT_TRUE_MIN, INFINITY},
                            .f64 = {0.30000000000000004, 1e-5, -DBL_MAX, DBL_TRUE_MIN, -INFINITY},
                            .nans.bits = {0x7FC00000, 0xFFC00001},
                            .entities = {42, WEFT_NO_ENTITY},
                            .text = "\"\\/\b\f\n\r\t\x1f<\xC3\xA9\xF0\x9F\x9A\xA2",
                            .hull = {{{7, 0.5F}, {255, 1}}, 1250.25}};

WORLD_TEST(json_version1, is_still_read_and_still_written) {
    memory_stream file = stream_from_path(WEFT_TESTS_PATH "/core/features/json/version1.json");
    cr_assert_gt(file.size, 0);
    file.bytes[file.size - 1] = '\0'; /* Replaces the final newline. */
    const char *text = (const char *)file.bytes;
    static Forms read; /* So that its padding is zero too. */
    ASSERT_OK(WEFT_JSON_READ(world, Forms, &read, text));
    ASSERT_EQ(memcmp((const char *)&read, (const char *)&forms, sizeof forms), 0);
    ASSERT_TEXT(json_of(WEFT_TYPE(Forms), &forms), text);
    stream_free(&file);
}
