/* Applies a declaring macro to each of up to 32 names. It only serves type.h. */
#ifndef WEFT_REPEAT_H
#define WEFT_REPEAT_H

/* clang-format off */
#define WEFT_REPEAT_(F, ...) WEFT_COUNTED_(__VA_ARGS__, \
    32, 31, 30, 29, 28, 27, 26, 25, 24, 23, 22, 21, 20, 19, 18, 17, \
    16, 15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0)(F, __VA_ARGS__)
#define WEFT_COUNTED_( \
    _1, _2, _3, _4, _5, _6, _7, _8, _9, _10, _11, _12, _13, _14, _15, _16, \
    _17, _18, _19, _20, _21, _22, _23, _24, _25, _26, _27, _28, _29, _30, _31, _32, \
    count, ...) WEFT_REPEAT_##count##_

#define WEFT_REPEAT_1_(F, name) F(name)
#define WEFT_REPEAT_2_(F, name, ...) F(name); WEFT_REPEAT_1_(F, __VA_ARGS__)
#define WEFT_REPEAT_3_(F, name, ...) F(name); WEFT_REPEAT_2_(F, __VA_ARGS__)
#define WEFT_REPEAT_4_(F, name, ...) F(name); WEFT_REPEAT_3_(F, __VA_ARGS__)
#define WEFT_REPEAT_5_(F, name, ...) F(name); WEFT_REPEAT_4_(F, __VA_ARGS__)
#define WEFT_REPEAT_6_(F, name, ...) F(name); WEFT_REPEAT_5_(F, __VA_ARGS__)
#define WEFT_REPEAT_7_(F, name, ...) F(name); WEFT_REPEAT_6_(F, __VA_ARGS__)
#define WEFT_REPEAT_8_(F, name, ...) F(name); WEFT_REPEAT_7_(F, __VA_ARGS__)
#define WEFT_REPEAT_9_(F, name, ...) F(name); WEFT_REPEAT_8_(F, __VA_ARGS__)
#define WEFT_REPEAT_10_(F, name, ...) F(name); WEFT_REPEAT_9_(F, __VA_ARGS__)
#define WEFT_REPEAT_11_(F, name, ...) F(name); WEFT_REPEAT_10_(F, __VA_ARGS__)
#define WEFT_REPEAT_12_(F, name, ...) F(name); WEFT_REPEAT_11_(F, __VA_ARGS__)
#define WEFT_REPEAT_13_(F, name, ...) F(name); WEFT_REPEAT_12_(F, __VA_ARGS__)
#define WEFT_REPEAT_14_(F, name, ...) F(name); WEFT_REPEAT_13_(F, __VA_ARGS__)
#define WEFT_REPEAT_15_(F, name, ...) F(name); WEFT_REPEAT_14_(F, __VA_ARGS__)
#define WEFT_REPEAT_16_(F, name, ...) F(name); WEFT_REPEAT_15_(F, __VA_ARGS__)
#define WEFT_REPEAT_17_(F, name, ...) F(name); WEFT_REPEAT_16_(F, __VA_ARGS__)
#define WEFT_REPEAT_18_(F, name, ...) F(name); WEFT_REPEAT_17_(F, __VA_ARGS__)
#define WEFT_REPEAT_19_(F, name, ...) F(name); WEFT_REPEAT_18_(F, __VA_ARGS__)
#define WEFT_REPEAT_20_(F, name, ...) F(name); WEFT_REPEAT_19_(F, __VA_ARGS__)
#define WEFT_REPEAT_21_(F, name, ...) F(name); WEFT_REPEAT_20_(F, __VA_ARGS__)
#define WEFT_REPEAT_22_(F, name, ...) F(name); WEFT_REPEAT_21_(F, __VA_ARGS__)
#define WEFT_REPEAT_23_(F, name, ...) F(name); WEFT_REPEAT_22_(F, __VA_ARGS__)
#define WEFT_REPEAT_24_(F, name, ...) F(name); WEFT_REPEAT_23_(F, __VA_ARGS__)
#define WEFT_REPEAT_25_(F, name, ...) F(name); WEFT_REPEAT_24_(F, __VA_ARGS__)
#define WEFT_REPEAT_26_(F, name, ...) F(name); WEFT_REPEAT_25_(F, __VA_ARGS__)
#define WEFT_REPEAT_27_(F, name, ...) F(name); WEFT_REPEAT_26_(F, __VA_ARGS__)
#define WEFT_REPEAT_28_(F, name, ...) F(name); WEFT_REPEAT_27_(F, __VA_ARGS__)
#define WEFT_REPEAT_29_(F, name, ...) F(name); WEFT_REPEAT_28_(F, __VA_ARGS__)
#define WEFT_REPEAT_30_(F, name, ...) F(name); WEFT_REPEAT_29_(F, __VA_ARGS__)
#define WEFT_REPEAT_31_(F, name, ...) F(name); WEFT_REPEAT_30_(F, __VA_ARGS__)
#define WEFT_REPEAT_32_(F, name, ...) F(name); WEFT_REPEAT_31_(F, __VA_ARGS__)
/* clang-format on */

#endif
