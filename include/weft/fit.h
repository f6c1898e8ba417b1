/* Compile-time checks that a field's kind matches its member; included by type.h. At run time only
 * the size is known, so a double would pass as two floats. */
#ifndef WEFT_FIT_H
#define WEFT_FIT_H

#include <weft/type.h>

/* Sets of kinds, with a bit for each. */
#define WEFT_ONLY_(kind) (1U << WEFT_KIND_##kind)
#define WEFT_U64_KINDS_ (WEFT_ONLY_(U64) | WEFT_ONLY_(ENTITY))
/* Each unsigned kind follows its signed one. */
#define WEFT_ADDRESS_KINDS_ (3U << (sizeof(void *) == 4 ? WEFT_KIND_I32 : WEFT_KIND_I64))
/* The members of a struct or a union cannot be inspected, so any kind from BOOL to ENTITY is
 * accepted. */
#define WEFT_UNSEEN_KINDS_ (WEFT_ONLY_(STRING) - WEFT_ONLY_(BOOL))

/* Calls `X(Type, kinds)` for each arithmetic type. */
#define WEFT_SCALARS_(X)                                                    \
    X(bool, WEFT_ONLY_(BOOL))                                               \
    X(char, WEFT_ONLY_(I8) | WEFT_ONLY_(U8))                                \
    X(signed char, WEFT_ONLY_(I8))                                          \
    X(unsigned char, WEFT_ONLY_(U8))                                        \
    X(short, WEFT_ONLY_(I16))                                               \
    X(unsigned short, WEFT_ONLY_(U16))                                      \
    X(int, WEFT_ONLY_(I32))                                                 \
    X(unsigned, WEFT_ONLY_(U32))                                            \
    X(long, sizeof(long) == 4 ? WEFT_ONLY_(I32) : WEFT_ONLY_(I64))          \
    X(unsigned long, sizeof(long) == 4 ? WEFT_ONLY_(U32) : WEFT_U64_KINDS_) \
    X(long long, WEFT_ONLY_(I64))                                           \
    X(unsigned long long, WEFT_U64_KINDS_)                                  \
    X(float, WEFT_ONLY_(F32))                                               \
    X(double, WEFT_ONLY_(F64))                                              \
    X(long double, WEFT_ONLY_(U8))

#ifdef __cplusplus
#include <array>
#include <type_traits>

namespace weft_detail {

template <typename Type> constexpr unsigned kinds_of() {
    if constexpr (std::is_enum<Type>::value) {
        using Number = std::underlying_type_t<Type>;
        return kinds_of<Number>() | (std::is_same<Number, unsigned>::value ? WEFT_ONLY_(I32) : 0);
    }
    return std::is_pointer<Type>::value ? WEFT_ADDRESS_KINDS_ : WEFT_UNSEEN_KINDS_;
}

#define WEFT_KINDS_OF_(Type, kinds)                   \
    template <> constexpr unsigned kinds_of<Type>() { \
        return kinds;                                 \
    }
WEFT_SCALARS_(WEFT_KINDS_OF_)

/* The element type of a C array or a std::array, and void for any other type. */
template <typename Type> struct inner { using type = void; };
template <typename Type, size_t Length> struct inner<Type[Length]> { using type = Type; };
template <typename Type, size_t Length> struct inner<std::array<Type, Length>> {
    using type = Type;
};
template <typename Type>
using inner_of = std::remove_cv_t<typename inner<std::remove_cv_t<Type>>::type>;

template <typename Member> constexpr unsigned kinds_within() {
    if constexpr (std::is_void<inner_of<Member>>::value)
        return kinds_of<std::remove_cv_t<Member>>();
    else
        return kinds_within<inner_of<Member>>();
}

template <typename Member, typename Element> constexpr bool holds() {
    if constexpr (std::is_void<Member>::value)
        return false;
    else
        return std::is_same<const volatile Member, const volatile Element>::value ||
               holds<inner_of<Member>, Element>();
}

template <typename Type> constexpr bool is_character() {
    if constexpr (std::is_integral<Type>::value)
        return sizeof(Type) == 1 && !std::is_same<Type, bool>::value;
    else
        return false;
}

template <typename Member, weft_kind Kind> constexpr size_t size_as() {
    static_assert(Kind == WEFT_KIND_STRING ? is_character<inner_of<Member>>()
                                           : (kinds_within<Member>() >> Kind & 1U) != 0,
                  "the kind of this field does not fit the type of its member");
    return sizeof(Member);
}

template <typename Member, typename Nested> constexpr size_t size_as_nested() {
    static_assert(holds<Member, Nested>(),
                  "the member of this field is not of the nested type, nor an array of it");
    return sizeof(Member);
}

} // namespace weft_detail

#define WEFT_SIZE_AS_(member, kind) (weft_detail::size_as<__typeof__(member), kind>())
#define WEFT_SIZE_AS_NESTED_(member, Nested) \
    (weft_detail::size_as_nested<__typeof__(member), Nested>())
#else
#define WEFT_IS_(x, Type) __builtin_types_compatible_p(__typeof__(x), Type)
/* An enum may be compatible with `unsigned`, but only `unsigned` itself is compatible with two
 * different enums. */
#define WEFT_IS_UNSIGNED_ENUM_(x) \
    (WEFT_IS_(x, unsigned) && !(WEFT_IS_(x, weft_kind) && WEFT_IS_(x, weft_status)))
/* Arrays and pointers both have type class 5. The comma operator tells them apart: an array decays,
 * while a pointer keeps its type, except for `_Atomic`. */
#define WEFT_DECAYS_(x) (__builtin_classify_type(x) == 5)
#define WEFT_KEEPS_TYPE_(x) \
    (WEFT_IS_(x, __typeof__((void)0, x)) || WEFT_IS_(x, _Atomic __typeof__((void)0, x)))
#define WEFT_IS_ARRAY_(x) (WEFT_DECAYS_(x) && !WEFT_KEEPS_TYPE_(x))
/* An element of `x`, or `x` itself if it is not an array. */
#define WEFT_ELEMENT_(x) (*__builtin_choose_expr(WEFT_IS_ARRAY_(x), x, &(x)))

#define WEFT_IS_TEXT_(x) \
    (WEFT_IS_(x, char[]) || WEFT_IS_(x, signed char[]) || WEFT_IS_(x, unsigned char[]))

#define WEFT_KINDS_CASE_(Type, kinds) \
    Type:                             \
    kinds,
#define WEFT_KINDS_OF_(x)                                                      \
    (_Generic(x, WEFT_SCALARS_(WEFT_KINDS_CASE_) default                       \
              : WEFT_DECAYS_(x) && WEFT_KEEPS_TYPE_(x) ? WEFT_ADDRESS_KINDS_   \
                                                       : WEFT_UNSEEN_KINDS_) | \
     (WEFT_IS_UNSIGNED_ENUM_(x) ? WEFT_ONLY_(I32) : 0))

/* A function prototype is the only place in an expression where names can be declared. Without
 * those names, the macros above would expand the member hundreds of times in each file that sees
 * the field. The last parameter's name appears in the compiler's error message. */
#define WEFT_SIZE_IF_(member, fits, message)                               \
    _Generic((void (*)(__typeof__(member) *weft_whole_,                    \
                       __typeof__(WEFT_ELEMENT_(*weft_whole_)) *weft_row_, \
                       __typeof__(WEFT_ELEMENT_(*weft_row_)) *weft_cell_,  \
                       char message[(fits) ? 1 : -1]))0,                   \
             default                                                       \
             : sizeof(member))
#define WEFT_SIZE_AS_(member, kind)                                                             \
    WEFT_SIZE_IF_(member,                                                                       \
                  (kind) == WEFT_KIND_STRING ? WEFT_IS_TEXT_(*weft_whole_)                      \
                                             : (WEFT_KINDS_OF_(*weft_cell_) >> (kind)&1U) != 0, \
                  the_kind_of_this_field_does_not_fit_the_type_of_its_member)
#define WEFT_SIZE_AS_NESTED_(member, Nested)                                        \
    WEFT_SIZE_IF_(member,                                                           \
                  WEFT_IS_(*weft_whole_, Nested) || WEFT_IS_(*weft_row_, Nested) || \
                      WEFT_IS_(*weft_cell_, Nested) || WEFT_IS_ARRAY_(*weft_cell_), \
                  the_member_of_this_field_is_not_of_the_nested_type)
#endif

#endif
