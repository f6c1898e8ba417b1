/* Lets the field macros refuse, at compile time, a kind that does not fit its member. At run time
 * only the size is known, by which a double is two floats. type.h includes this file. */
#ifndef WEFT_FIT_H
#define WEFT_FIT_H

#include <weft/type.h>

/* Sets of kinds, with a bit for each. */
#define WEFT_ONLY_(kind) (1U << WEFT_KIND_##kind)
#define WEFT_SIGNED_(Type)                 \
    (sizeof(Type) == 1   ? WEFT_ONLY_(I8)  \
     : sizeof(Type) == 2 ? WEFT_ONLY_(I16) \
     : sizeof(Type) == 4 ? WEFT_ONLY_(I32) \
                         : WEFT_ONLY_(I64))
#define WEFT_UNSIGNED_(Type) \
    (WEFT_SIGNED_(Type) << 1 | (sizeof(Type) == sizeof(weft_entity) ? WEFT_ONLY_(ENTITY) : 0))
#define WEFT_ADDRESS_KINDS_ (WEFT_SIGNED_(void *) | WEFT_SIGNED_(void *) << 1)
/* What a struct or a union is made of cannot be seen, so any kind from BOOL to ENTITY may do. */
#define WEFT_UNSEEN_KINDS_ (WEFT_ONLY_(STRING) - WEFT_ONLY_(BOOL))

/* Calls `X(Type, kinds)` for each arithmetic type. */
#define WEFT_SCALARS_(X)                             \
    X(bool, WEFT_ONLY_(BOOL))                        \
    X(char, WEFT_ONLY_(I8) | WEFT_ONLY_(U8))         \
    X(signed char, WEFT_ONLY_(I8))                   \
    X(unsigned char, WEFT_ONLY_(U8))                 \
    X(short, WEFT_SIGNED_(short))                    \
    X(unsigned short, WEFT_UNSIGNED_(short))         \
    X(int, WEFT_SIGNED_(int))                        \
    X(unsigned, WEFT_UNSIGNED_(int))                 \
    X(long, WEFT_SIGNED_(long))                      \
    X(unsigned long, WEFT_UNSIGNED_(long))           \
    X(long long, WEFT_SIGNED_(long long))            \
    X(unsigned long long, WEFT_UNSIGNED_(long long)) \
    X(float, WEFT_ONLY_(F32))                        \
    X(double, WEFT_ONLY_(F64))                       \
    X(long double, WEFT_ONLY_(U8))

#define WEFT_WRONG_KIND_ "the kind of this field does not fit the type of its member"
#define WEFT_WRONG_NESTED_ "the member of this field is not of the nested type, nor an array of it"

#ifdef __cplusplus
#include <type_traits>

namespace weft_detail {

template <typename Type> constexpr unsigned kinds_of() {
    if constexpr (std::is_enum<Type>::value) {
        using Number = std::underlying_type_t<Type>;
        return kinds_of<Number>() | (std::is_same<Number, unsigned>::value ? WEFT_SIGNED_(int) : 0);
    }
    return std::is_pointer<Type>::value ? WEFT_ADDRESS_KINDS_ : WEFT_UNSEEN_KINDS_;
}

#define WEFT_KINDS_OF_(Type, kinds)                   \
    template <> constexpr unsigned kinds_of<Type>() { \
        return kinds;                                 \
    }
WEFT_SCALARS_(WEFT_KINDS_OF_)

template <typename Member, typename Element> constexpr bool holds() {
    if constexpr (std::is_array<Member>::value && !std::is_same<const Member, const Element>::value)
        return holds<std::remove_extent_t<Member>, Element>();
    return std::is_same<const volatile Member, const volatile Element>::value;
}

template <typename Member, weft_kind Kind> constexpr size_t size_as() {
    using Element = std::remove_cv_t<std::remove_all_extents_t<Member>>;
    constexpr bool text =
        std::rank<Member>::value == 1 && (holds<Member, char>() || holds<Member, unsigned char>());
    static_assert(Kind == WEFT_KIND_STRING ? text : (kinds_of<Element>() >> Kind & 1U) != 0,
                  WEFT_WRONG_KIND_);
    return sizeof(Member);
}

template <typename Member, typename Nested> constexpr size_t size_as_nested() {
    static_assert(holds<Member, Nested>(), WEFT_WRONG_NESTED_);
    return sizeof(Member);
}

} // namespace weft_detail

#define WEFT_SIZE_AS_(member, kind) (weft_detail::size_as<__typeof__(member), kind>())
#define WEFT_SIZE_AS_NESTED_(member, Nested) \
    (weft_detail::size_as_nested<__typeof__(member), Nested>())
#else
#define WEFT_IS_(x, Type) __builtin_types_compatible_p(__typeof__(x), Type)
/* An enum may be compatible with `unsigned`, but only `unsigned` itself is with two enums. */
#define WEFT_IS_UNSIGNED_ENUM_(x) \
    (WEFT_IS_(x, unsigned) && !(WEFT_IS_(x, weft_kind) && WEFT_IS_(x, weft_status)))
/* Arrays and pointers are of one class, but only an array changes its type behind a comma. */
#define WEFT_DECAYS_(x) (__builtin_classify_type(x) == __builtin_classify_type(""))
#define WEFT_KEEPS_TYPE_(x) WEFT_IS_(x, __typeof__((void)0, x))
/* An element of `x`, or `x` itself if it is no array. */
#define WEFT_ELEMENT_(x) \
    (*__builtin_choose_expr(WEFT_DECAYS_(x) && !WEFT_KEEPS_TYPE_(x), x, (__typeof__(x) *)0))

#define WEFT_KINDS_CASE_(Type, kinds) \
    Type:                             \
    (kinds),
#define WEFT_KINDS_OF_(x)                                                      \
    (_Generic(x, WEFT_SCALARS_(WEFT_KINDS_CASE_) default                       \
              : WEFT_DECAYS_(x) && WEFT_KEEPS_TYPE_(x) ? WEFT_ADDRESS_KINDS_   \
                                                       : WEFT_UNSEEN_KINDS_) | \
     (WEFT_IS_UNSIGNED_ENUM_(x) ? WEFT_SIGNED_(int) : 0))

#define WEFT_SIZE_IF_(member, fits, message) \
    sizeof(struct {                          \
        _Static_assert(fits, message);       \
        char weft_bytes_[sizeof(member)];    \
    })
#define WEFT_SIZE_AS_(member, kind)                                                               \
    WEFT_SIZE_IF_(member,                                                                         \
                  (kind) == WEFT_KIND_STRING                                                      \
                      ? WEFT_IS_(member, char[]) || WEFT_IS_(member, unsigned char[])             \
                      : (WEFT_KINDS_OF_(WEFT_ELEMENT_(WEFT_ELEMENT_(member))) >> (kind)&1U) != 0, \
                  WEFT_WRONG_KIND_)
#define WEFT_SIZE_AS_NESTED_(member, Nested)                                    \
    WEFT_SIZE_IF_(member,                                                       \
                  WEFT_IS_(member, Nested) || WEFT_IS_(member, Nested[]) ||     \
                      WEFT_IS_(WEFT_ELEMENT_(member), Nested[]) ||              \
                      WEFT_IS_(WEFT_ELEMENT_(WEFT_ELEMENT_(member)), Nested[]), \
                  WEFT_WRONG_NESTED_)
#endif

#endif
