/* Expands `F(T, name)` for each of up to 32 names, with `S()` between them. Used by type.h. */
#ifndef WEFT_REPEAT_H
#define WEFT_REPEAT_H

/* clang-format off */
#define WEFT_COMMA_() ,
#define WEFT_SEMICOLON_() ;

#define WEFT_REPEAT_(F, S, T, ...) WEFT_COUNTED_(__VA_ARGS__, \
    32, 31, 30, 29, 28, 27, 26, 25, 24, 23, 22, 21, 20, 19, 18, 17, \
    16, 15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0)(F, S, T, __VA_ARGS__)
#define WEFT_COUNTED_( \
    _1, _2, _3, _4, _5, _6, _7, _8, _9, _10, _11, _12, _13, _14, _15, _16, \
    _17, _18, _19, _20, _21, _22, _23, _24, _25, _26, _27, _28, _29, _30, _31, _32, \
    count, ...) WEFT_REPEAT_##count##_

#define WEFT_REPEAT_1_(F, S, T, name) F(T, name)
#define WEFT_REPEAT_2_(F, S, T, name, ...) F(T, name) S() WEFT_REPEAT_1_(F, S, T, __VA_ARGS__)
#define WEFT_REPEAT_3_(F, S, T, name, ...) F(T, name) S() WEFT_REPEAT_2_(F, S, T, __VA_ARGS__)
#define WEFT_REPEAT_4_(F, S, T, name, ...) F(T, name) S() WEFT_REPEAT_3_(F, S, T, __VA_ARGS__)
#define WEFT_REPEAT_5_(F, S, T, name, ...) F(T, name) S() WEFT_REPEAT_4_(F, S, T, __VA_ARGS__)
#define WEFT_REPEAT_6_(F, S, T, name, ...) F(T, name) S() WEFT_REPEAT_5_(F, S, T, __VA_ARGS__)
#define WEFT_REPEAT_7_(F, S, T, name, ...) F(T, name) S() WEFT_REPEAT_6_(F, S, T, __VA_ARGS__)
#define WEFT_REPEAT_8_(F, S, T, name, ...) F(T, name) S() WEFT_REPEAT_7_(F, S, T, __VA_ARGS__)
#define WEFT_REPEAT_9_(F, S, T, name, ...) F(T, name) S() WEFT_REPEAT_8_(F, S, T, __VA_ARGS__)
#define WEFT_REPEAT_10_(F, S, T, name, ...) F(T, name) S() WEFT_REPEAT_9_(F, S, T, __VA_ARGS__)
#define WEFT_REPEAT_11_(F, S, T, name, ...) F(T, name) S() WEFT_REPEAT_10_(F, S, T, __VA_ARGS__)
#define WEFT_REPEAT_12_(F, S, T, name, ...) F(T, name) S() WEFT_REPEAT_11_(F, S, T, __VA_ARGS__)
#define WEFT_REPEAT_13_(F, S, T, name, ...) F(T, name) S() WEFT_REPEAT_12_(F, S, T, __VA_ARGS__)
#define WEFT_REPEAT_14_(F, S, T, name, ...) F(T, name) S() WEFT_REPEAT_13_(F, S, T, __VA_ARGS__)
#define WEFT_REPEAT_15_(F, S, T, name, ...) F(T, name) S() WEFT_REPEAT_14_(F, S, T, __VA_ARGS__)
#define WEFT_REPEAT_16_(F, S, T, name, ...) F(T, name) S() WEFT_REPEAT_15_(F, S, T, __VA_ARGS__)
#define WEFT_REPEAT_17_(F, S, T, name, ...) F(T, name) S() WEFT_REPEAT_16_(F, S, T, __VA_ARGS__)
#define WEFT_REPEAT_18_(F, S, T, name, ...) F(T, name) S() WEFT_REPEAT_17_(F, S, T, __VA_ARGS__)
#define WEFT_REPEAT_19_(F, S, T, name, ...) F(T, name) S() WEFT_REPEAT_18_(F, S, T, __VA_ARGS__)
#define WEFT_REPEAT_20_(F, S, T, name, ...) F(T, name) S() WEFT_REPEAT_19_(F, S, T, __VA_ARGS__)
#define WEFT_REPEAT_21_(F, S, T, name, ...) F(T, name) S() WEFT_REPEAT_20_(F, S, T, __VA_ARGS__)
#define WEFT_REPEAT_22_(F, S, T, name, ...) F(T, name) S() WEFT_REPEAT_21_(F, S, T, __VA_ARGS__)
#define WEFT_REPEAT_23_(F, S, T, name, ...) F(T, name) S() WEFT_REPEAT_22_(F, S, T, __VA_ARGS__)
#define WEFT_REPEAT_24_(F, S, T, name, ...) F(T, name) S() WEFT_REPEAT_23_(F, S, T, __VA_ARGS__)
#define WEFT_REPEAT_25_(F, S, T, name, ...) F(T, name) S() WEFT_REPEAT_24_(F, S, T, __VA_ARGS__)
#define WEFT_REPEAT_26_(F, S, T, name, ...) F(T, name) S() WEFT_REPEAT_25_(F, S, T, __VA_ARGS__)
#define WEFT_REPEAT_27_(F, S, T, name, ...) F(T, name) S() WEFT_REPEAT_26_(F, S, T, __VA_ARGS__)
#define WEFT_REPEAT_28_(F, S, T, name, ...) F(T, name) S() WEFT_REPEAT_27_(F, S, T, __VA_ARGS__)
#define WEFT_REPEAT_29_(F, S, T, name, ...) F(T, name) S() WEFT_REPEAT_28_(F, S, T, __VA_ARGS__)
#define WEFT_REPEAT_30_(F, S, T, name, ...) F(T, name) S() WEFT_REPEAT_29_(F, S, T, __VA_ARGS__)
#define WEFT_REPEAT_31_(F, S, T, name, ...) F(T, name) S() WEFT_REPEAT_30_(F, S, T, __VA_ARGS__)
#define WEFT_REPEAT_32_(F, S, T, name, ...) F(T, name) S() WEFT_REPEAT_31_(F, S, T, __VA_ARGS__)
/* clang-format on */

#endif
