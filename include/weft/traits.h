/* What the macros deduce from a C type: the kind of its numbers, whether it is a pointer, and its
 * padding. type.h includes this file. */
#ifndef WEFT_TRAITS_H
#define WEFT_TRAITS_H

#include <weft/type.h>

/* gcc 12 misplaces the padding that follows an array of structs, unless the value is inside a
 * union. In a union it emits a store for each gap, so a type larger than this is not wrapped in
 * one. For such a type, Weft trusts the result only if it shows no padding. */
#define WEFT_MAX_MASKED_SIZE_ ((size_t)256 << 10)

#if defined(__GNUC__) && __GNUC__ >= 11 && !defined(__clang__)
#define WEFT_SHOWS_PADDING_
/* Optimizing thousands of stores would take seconds. */
#define WEFT_UNOPTIMIZED_ \
    __attribute__((__optimize__("O0"), __no_sanitize__("address", "thread", "undefined")))
#endif

#define WEFT_INTEGER_KIND_(size, is_signed) \
    (((size) == 1   ? WEFT_KIND_I8          \
      : (size) == 2 ? WEFT_KIND_I16         \
      : (size) == 4 ? WEFT_KIND_I32         \
                    : WEFT_KIND_I64) +      \
     !(is_signed))

#ifdef __cplusplus
#include <array>
#include <type_traits>

namespace weft_detail {

/* The innermost element type of a C array or a std::array, or else the type itself. */
template <typename Type> struct cell { using type = Type; };
template <typename Type> using cell_of = typename cell<std::remove_cv_t<Type>>::type;
template <typename Type, size_t Length> struct cell<Type[Length]> { using type = cell_of<Type>; };
template <typename Type, size_t Length> struct cell<std::array<Type, Length>> {
    using type = cell_of<Type>;
};

template <typename Type> constexpr weft_kind deduce_kind() {
    using Cell = cell_of<Type>;
    if constexpr (std::is_enum<Cell>::value)
        return deduce_kind<std::underlying_type_t<Cell>>();
    else if constexpr (std::is_same<Cell, bool>::value)
        return WEFT_KIND_BOOL;
    else if constexpr (std::is_same<Cell, char>::value)
        return WEFT_KIND_I8;
    else if constexpr (std::is_integral<Cell>::value && sizeof(Cell) <= sizeof(uint64_t))
        return static_cast<weft_kind>(
            WEFT_INTEGER_KIND_(sizeof(Cell), std::is_signed<Cell>::value));
    else if constexpr (std::is_same<Cell, float>::value)
        return WEFT_KIND_F32;
    else
        return std::is_same<Cell, double>::value ? WEFT_KIND_F64 : weft_kind{};
}

template <typename Type> constexpr bool holds_pointers() {
    return std::is_pointer<cell_of<Type>>::value;
}

template <typename Member> constexpr size_t size_if_deduced() {
    static_assert(!holds_pointers<Member>(),
                  "this member is a pointer: use WEFT_LEFT_OUT, or .save and .load");
    static_assert(holds_pointers<Member>() || deduce_kind<Member>() != weft_kind{},
                  "this member is no number: use WEFT_STRUCT_FIELD, or paths to its members");
    static_assert(
        !std::is_same<cell_of<Member>, char>::value ||
            std::is_same<std::remove_cv_t<Member>, char>::value,
        "this member may be text: use WEFT_STRING_FIELD, or WEFT_FIELD with WEFT_KIND_U8");
    static_assert(
        deduce_kind<Member>() != WEFT_KIND_U64,
        "this member may be an entity: use WEFT_FIELD with WEFT_KIND_ENTITY or WEFT_KIND_U64");
    return sizeof(Member);
}

/* These are static, since two modules may have different types with the same name. */
#ifdef WEFT_SHOWS_PADDING_
template <typename Type> WEFT_UNOPTIMIZED_ static void clear_padding(void *value) {
    union Small {
        Type value;
    };
    struct Large {
        Type value;
    };
    using Wrapper = std::conditional_t<sizeof(Type) <= WEFT_MAX_MASKED_SIZE_, Small, Large>;
    __builtin_clear_padding(static_cast<Wrapper *>(value));
}

template <typename Type> static constexpr auto padding_clearer() {
    return clear_padding<Type>;
}
#else
template <typename Type> static void clear_nothing(void *) {}

template <typename Type> static constexpr auto padding_clearer() {
    return std::has_unique_object_representations<Type>::value ? clear_nothing<Type> : nullptr;
}
#endif

template <typename Type>
static constexpr weft_type_traits traits_of(const char *file, const char *members) {
    return {
        sizeof(Type), deduce_kind<Type>(), holds_pointers<Type>(), padding_clearer<Type>(), file,
        members};
}

} // namespace weft_detail

#define WEFT_DEDUCE_KIND_(member) weft_detail::deduce_kind<__typeof__(member)>()
#define WEFT_HOLDS_POINTERS_(member) weft_detail::holds_pointers<__typeof__(member)>()
#define WEFT_SIZE_IF_DEDUCED_(member) weft_detail::size_if_deduced<__typeof__(member)>()
#define WEFT_INSPECT_(T)
#define WEFT_TRAITS_(T, source) weft_detail::traits_of<T>(__FILE__, source)
#else
/* The kind of a number, or 0 for any other type. An enum has the kind of its compatible integer
 * type. Plain char is treated as signed on every platform, so that save files are the same. */
/* clang-format off */
#define WEFT_NUMBER_KIND_(x) ((weft_kind)_Generic(x,                                  \
    bool: WEFT_KIND_BOOL, float: WEFT_KIND_F32, double: WEFT_KIND_F64,                \
    char: WEFT_KIND_I8, signed char: WEFT_KIND_I8, unsigned char: WEFT_KIND_U8,       \
    short: WEFT_KIND_I16, unsigned short: WEFT_KIND_U16,                              \
    int: WEFT_KIND_I32, unsigned: WEFT_KIND_U32,                                      \
    long: sizeof(long) == 4 ? WEFT_KIND_I32 : WEFT_KIND_I64,                          \
    unsigned long: sizeof(long) == 4 ? WEFT_KIND_U32 : WEFT_KIND_U64,                 \
    long long: WEFT_KIND_I64, unsigned long long: WEFT_KIND_U64, default: 0))
/* clang-format on */

/* As WEFT_ELEMENT_, in far fewer tokens, for an `x` that is known not to be a pointer. */
#define WEFT_PEEL_(x) (*__builtin_choose_expr(WEFT_DECAYS_(x), x, &x))
#define WEFT_DEDUCE_KIND_(member) WEFT_NUMBER_KIND_(WEFT_PEEL_(WEFT_PEEL_(WEFT_PEEL_(member))))

/* The prototype names the types, as in WEFT_SIZE_IF_. Its parameter names are the error
 * messages. */
#define WEFT_SIZE_IF_DEDUCED_(member)                                                              \
    _Generic(                                                                                      \
        (void (*)(                                                                                 \
            __typeof__(member) *weft_whole_, __typeof__(WEFT_ELEMENT_(*weft_whole_)) *weft_plane_, \
            __typeof__(WEFT_ELEMENT_(*weft_plane_)) *weft_row_,                                    \
            __typeof__(WEFT_ELEMENT_(*weft_row_)) *weft_cell_,                                     \
            char this_member_is_a_pointer_use_WEFT_LEFT_OUT_or_save_and_load                       \
                [WEFT_DECAYS_(*weft_cell_) && WEFT_KEEPS_TYPE_(*weft_cell_) ? -1 : 1],             \
            char this_member_has_over_three_dimensions_use_WEFT_FIELD                              \
                [WEFT_IS_ARRAY_(*weft_cell_) ? -1 : 1],                                            \
            char this_member_is_no_number_use_WEFT_STRUCT_FIELD_or_paths_to_its_members            \
                [WEFT_DECAYS_(*weft_cell_) || WEFT_NUMBER_KIND_(*weft_cell_) != 0 ? 1 : -1],       \
            char this_member_may_be_text_use_WEFT_STRING_FIELD_or_WEFT_FIELD_with_WEFT_KIND_U8     \
                [WEFT_DECAYS_(*weft_whole_) && WEFT_IS_(*weft_cell_, char) ? -1 : 1],              \
            char                                                                                   \
                this_member_may_be_an_entity_use_WEFT_FIELD_with_WEFT_KIND_ENTITY_or_WEFT_KIND_U64 \
                    [WEFT_NUMBER_KIND_(*weft_cell_) == WEFT_KIND_U64 ? -1 : 1]))0,                 \
        default                                                                                    \
        : sizeof(member))

/* True for a pointer or a one-dimensional array of pointers. An array of arrays does not match,
 * although its rows decay to pointers. */
#define WEFT_HOLDS_POINTERS_(member)                   \
    (WEFT_DECAYS_(WEFT_ELEMENT_(member)) &&            \
     (WEFT_IS_(member, __typeof__((void)0, member)) || \
      WEFT_IS_(member, __typeof__((void)0, WEFT_ELEMENT_(member))[])))

#ifdef WEFT_SHOWS_PADDING_
#define WEFT_CLEARER_(T) weft_clear_padding_of_##T
#define WEFT_DEFINE_CLEARER_(T)                                                                   \
    WEFT_UNOPTIMIZED_ static void weft_clear_padding_of_##T(void *weft_bytes_) {                  \
        __builtin_clear_padding(__builtin_choose_expr(sizeof(T) <= WEFT_MAX_MASKED_SIZE_,         \
                                                      (union { T weft_small_; } *)weft_bytes_,    \
                                                      (struct { T weft_large_; } *)weft_bytes_)); \
    }
#else
#define WEFT_CLEARER_(T) NULL
#define WEFT_DEFINE_CLEARER_(T)
#endif

#define WEFT_INSPECT_(T)                                                        \
    typedef __typeof__(WEFT_ELEMENT_(*(T *)0)) weft_plane_of_##T;               \
    typedef __typeof__(WEFT_ELEMENT_(*(weft_plane_of_##T *)0)) weft_row_of_##T; \
    typedef __typeof__(WEFT_ELEMENT_(*(weft_row_of_##T *)0)) weft_cell_of_##T;  \
    WEFT_DEFINE_CLEARER_(T)
#define WEFT_TRAITS_(T, source)                                                               \
    {                                                                                         \
        .size = sizeof(T), .kind = WEFT_NUMBER_KIND_(*(weft_cell_of_##T *)0),                 \
        .is_pointer =                                                                         \
            WEFT_DECAYS_(*(weft_cell_of_##T *)0) && WEFT_KEEPS_TYPE_(*(weft_cell_of_##T *)0), \
        .clear_padding = WEFT_CLEARER_(T), .file = __FILE__, .members = (source)              \
    }
#endif

#endif
