/* The C++ versions of the macros; included by type.h. C++ cannot take the address of a compound
 * literal, but a temporary bound to a const reference lasts to the end of the statement. */
#ifndef WEFT_CPP_H
#define WEFT_CPP_H
#ifdef __cplusplus

#include <weft/type.h>

#include <initializer_list>
#include <type_traits>

namespace weft_detail {

template <typename Type> constexpr size_t checked_alignment() {
    static_assert(std::is_trivially_copyable<Type>::value,
                  "Weft moves values by byte copy: the type must be trivially copyable");
    return alignof(Type);
}

template <typename Type> constexpr const Type *address(const Type &value) {
    return __builtin_addressof(value);
}

template <typename Type> constexpr const Type *same(const Type *pointer) {
    return pointer;
}

template <typename Type> Type *temporary(Type &&value) {
    return &value;
}

template <typename Spawn, typename Target>
weft_entity spawn_list(Spawn spawn, Target target, std::initializer_list<weft_value> values) {
    return spawn(target, values.begin(), values.size());
}

} // namespace weft_detail

#define WEFT_FIELDS(...)                                            \
    ([] {                                                           \
        static const weft_field weft_fields_[] = {__VA_ARGS__, {}}; \
        return &weft_fields_[0];                                    \
    }())
#define WEFT_FIELD_NAME_
#define WEFT_ALIGN_(T) weft_detail::checked_alignment<T>()
#define WEFT_LITERAL_(T, ...) weft_detail::address<T>(T{__VA_ARGS__})
#define WEFT_CHECK_(T, pointer) weft_detail::same<T>(pointer)
#define WEFT_WRITABLE_(T, pointer) ([](T *weft_checked_) { return weft_checked_; }(pointer))
#define WEFT_SPAWN_(spawn, target, ...) weft_detail::spawn_list(spawn, target, {__VA_ARGS__})
#define WEFT_VARIANT_ROOM_ weft_detail::temporary(weft_variant{})
#define WEFT_ALIAS_(Alias, T, label)                                           \
    __attribute__((__unused__)) static const weft_type &weft_type_of_##Alias = \
        *weft_type_variant(&weft_storage_of_##Alias, WEFT_TYPE(T), label);

/* Designated initializers are C++20, but gcc and clang accept them in C++17. */
#define WEFT_DESIGNATED_ __extension__

#endif
#endif
