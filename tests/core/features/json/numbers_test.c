#include "core/base/hash.h"
#include "tests/core/features/json/samples.h"

#include <fenv.h>
#include <float.h>
#include <math.h>
#include <stdio.h>
#ifdef __SSE2__
#include <xmmintrin.h>
#endif

typedef union number {
    uint8_t u8;
    int8_t i8;
    uint16_t u16;
    int16_t i16;
    uint32_t u32;
    int32_t i32;
    uint64_t u64;
    int64_t i64;
    float f32;
    double f64;
} number;

static const weft_type *box_for(weft_kind kind) {
    static const size_t sizes[] = {
        [WEFT_KIND_I8] = 1,  [WEFT_KIND_U8] = 1,  [WEFT_KIND_I16] = 2,   [WEFT_KIND_U16] = 2,
        [WEFT_KIND_I32] = 4, [WEFT_KIND_U32] = 4, [WEFT_KIND_F32] = 4,   [WEFT_KIND_I64] = 8,
        [WEFT_KIND_U64] = 8, [WEFT_KIND_F64] = 8, [WEFT_KIND_ENTITY] = 8};
    return box_of(kind, sizes[kind]);
}

static const char *boxed(const char *literal) {
    static char text[256];
    (void)snprintf(text, sizeof text, "{\"v\":%s}", literal);
    return text;
}

static void assert_reads_as(weft_kind kind, const char *text, number expected) {
    const weft_type *box = box_for(kind);
    number found = {.u64 = ~expected.u64};
    ASSERT_OK(weft_json_read(world, box, &found, text));
    cr_assert(memcmp((char *)&found, (char *)&expected, box->size) == 0, "%s", text);
}

static void assert_written_as(weft_kind kind, const char *literal, number value) {
    ASSERT_TEXT(json_of(box_for(kind), &value), boxed(literal));
    assert_reads_as(kind, boxed(literal), value);
}

static void assert_refused(weft_kind kind, const char *const *literals) {
    for (; *literals; literals++) {
        number value = {.u64 = 0};
        cr_assert_eq(weft_json_read(world, box_for(kind), &value, boxed(*literals)),
                     WEFT_ERR_FORMAT, "%s", *literals);
        ASSERT_REPORTED(WEFT_ERR_FORMAT, "\"v\"");
        ASSERT_EQ(value.u64, 0);
    }
}

#define READS(KIND, literal, ...) \
    assert_reads_as(WEFT_KIND_##KIND, boxed(literal), (number){__VA_ARGS__})
#define BOTH_WAYS(KIND, literal, ...) \
    assert_written_as(WEFT_KIND_##KIND, literal, (number){__VA_ARGS__})
#define REFUSES(KIND, ...) assert_refused(WEFT_KIND_##KIND, WORDS(__VA_ARGS__))

WORLD_TEST(json_numbers, each_integer_kind_has_its_range) {
    BOTH_WAYS(I8, "-128", .i8 = INT8_MIN);
    BOTH_WAYS(I8, "127", .i8 = INT8_MAX);
    REFUSES(I8, "-129", "128");
    BOTH_WAYS(U8, "255", .u8 = UINT8_MAX);
    REFUSES(U8, "-1", "256");
    BOTH_WAYS(I16, "-32768", .i16 = INT16_MIN);
    REFUSES(I16, "-32769", "32768");
    BOTH_WAYS(U16, "65535", .u16 = UINT16_MAX);
    REFUSES(U16, "-1", "65536");
    BOTH_WAYS(I32, "-2147483648", .i32 = INT32_MIN);
    REFUSES(I32, "-2147483649", "2147483648");
    BOTH_WAYS(U32, "4294967295", .u32 = UINT32_MAX);
    REFUSES(U32, "-1", "4294967296");
    READS(I64, "-9223372036854775808", .i64 = INT64_MIN);
    REFUSES(I64, "-9223372036854775809", "9223372036854775808", "\"9223372036854775808\"");
    READS(U64, "18446744073709551615", .u64 = UINT64_MAX);
    REFUSES(U64, "-1", "18446744073709551616", "2e19", "\"\"", "\"0x10\"", "\"1 \"");
}

WORLD_TEST(json_numbers, an_integer_that_a_double_would_round_is_a_string) {
    BOTH_WAYS(I64, "-9007199254740991", .i64 = -9007199254740991);
    BOTH_WAYS(I64, "\"-9007199254740992\"", .i64 = -9007199254740992);
    BOTH_WAYS(I64, "\"-9223372036854775808\"", .i64 = INT64_MIN);
    BOTH_WAYS(U64, "\"18446744073709551615\"", .u64 = UINT64_MAX);
}

WORLD_TEST(json_numbers, an_entity_is_a_string_or_null) {
    BOTH_WAYS(ENTITY, "\"1\"", .u64 = 1);
    BOTH_WAYS(ENTITY, "\"18446744073709551615\"", .u64 = UINT64_MAX);
    BOTH_WAYS(ENTITY, "null", .u64 = WEFT_NO_ENTITY);
    READS(ENTITY, "0", .u64 = WEFT_NO_ENTITY);
    READS(ENTITY, "9223372036854775809", .u64 = (UINT64_C(1) << 63) + 1);
    REFUSES(ENTITY, "\"player\"", "1.5", "\"-1\"");
}

WORLD_TEST(json_numbers, a_whole_number_may_be_spelt_in_any_way) {
    READS(I32, "1.0", .i32 = 1);
    READS(I32, "-12.50e1", .i32 = -125);
    READS(I32, "1200E-2", .i32 = 12);
    READS(I32, "0.007e+3", .i32 = 7);
    READS(U32, "-0.0", .u32 = 0);
    READS(I32, "0e99999999999999999999999", .i32 = 0);
    READS(I64, "9007199254740993.0", .i64 = 9007199254740993);
    REFUSES(I32, "1.5", "15e-1", "1.00000000000000000001", "1e-99999999999999999999999",
            "1e99999999999999999999999");
}

WORLD_TEST(json_numbers, what_json_does_not_call_a_number_is_refused) {
    REFUSES(F64, "01", "+1", ".5", "5.", "1e", "1e+-2", "-", "0x10", "1_000", "Infinity",
            "\"1.5\"");
}

WORLD_TEST(json_numbers, a_float_has_no_more_digits_than_it_needs) {
    BOTH_WAYS(F32, "0.1", .f32 = 0.1F);
    BOTH_WAYS(F32, "16777216", .f32 = 16777216);
    BOTH_WAYS(F32, "3.4028235e+38", .f32 = FLT_MAX);
    BOTH_WAYS(F32, "-0.0", .f32 = -0.0F);
    BOTH_WAYS(F32, "1e-45", .f32 = FLT_TRUE_MIN);
    BOTH_WAYS(F64, "-5e-324", .f64 = -DBL_TRUE_MIN);
    BOTH_WAYS(F64, "0.1", .f64 = 0.1);
    BOTH_WAYS(F64, "0.30000000000000004", .f64 = 0.30000000000000004);
    BOTH_WAYS(F64, "-1.7976931348623157e+308", .f64 = -DBL_MAX);
}

WORLD_TEST(json_numbers, a_float_is_rounded_once) {
    READS(F32, "1.00000005960464477539062500001", .f32 = 1 + FLT_EPSILON);
    READS(F32, "1e-60", .f32 = 0);
    READS(F64, "-0", .f64 = -0.0);
    READS(F64, "100000000000000000000", .f64 = 1e20);
    REFUSES(F32, "3.4028236e38", "-1e39");
    REFUSES(F64, "1.8e308");
}

WORLD_TEST(json_numbers, a_float_that_is_not_finite_is_a_string) {
    BOTH_WAYS(F32, "\"Infinity\"", .f32 = INFINITY);
    BOTH_WAYS(F64, "\"-Infinity\"", .f64 = -INFINITY);
    BOTH_WAYS(F32, "\"NaN\"", .u32 = 0x7FC00000);
    BOTH_WAYS(F64, "\"NaN\"", .u64 = 0x7FF8000000000000);
    BOTH_WAYS(F32, "\"NaN(0xffc00000)\"", .u32 = 0xFFC00000);
    BOTH_WAYS(F64, "\"NaN(0x7ff0000000000001)\"", .u64 = 0x7FF0000000000001);
    REFUSES(F32, "\"inf\"", "\"NaN(0x3f800000)\"", "\"NaN(0x7f800000)\"", "\"NaN(\"",
            "\"NaN(0x7ff8000000000001)\"", "\"NaN\\u0000\"", "null");
}

static void assert_round_trips(size_t count) {
    for (weft_kind kind = WEFT_KIND_I8; kind <= WEFT_KIND_ENTITY; kind++)
        for (uint64_t i = 0; i < count; i++) {
            /* The shifts bring subnormals and small integers, and the complement NaNs. */
            const uint64_t bits = wf_mix(kind, i) >> (i % 4 < 2 ? 0 : i / 4 % 64);
            const number value = {.u64 = i % 2 ? ~bits : bits};
            assert_reads_as(kind, json_of(box_for(kind), &value), value);
        }
}

WORLD_TEST(json_numbers, any_bits_round_trip) {
    assert_round_trips(2000);
}

WORLD_TEST(json_numbers, the_rounding_mode_changes_nothing_and_is_kept) {
    ASSERT_EQ(fesetround(FE_DOWNWARD), 0);
    feclearexcept(FE_ALL_EXCEPT);
    BOTH_WAYS(F32, "0.1", .u32 = 0x3DCCCCCD);
    REFUSES(F32, "1e39");
    ASSERT_EQ(fetestexcept(FE_OVERFLOW), 0);
    ASSERT_EQ(fegetround(), FE_DOWNWARD);
}

#ifdef __SSE2__
WORLD_TEST(json_numbers, subnormals_survive_flush_to_zero) {
    const unsigned flush_and_take_as_zero = 0x8040;
    _mm_setcsr(_mm_getcsr() | flush_and_take_as_zero);
    BOTH_WAYS(F32, "1e-45", .u32 = 1);
    ASSERT_EQ(_mm_getcsr() & flush_and_take_as_zero, flush_and_take_as_zero);
}
#endif
