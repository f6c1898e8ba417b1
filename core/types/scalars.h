/* The fields that hold numbers, as files and JSON take them apart. Inline, as in fields.h. */
#ifndef WF_SCALARS_H
#define WF_SCALARS_H

#include "core/types/fields.h"

#include <string.h>

/* The bytes in one number or entity. Any other kind counts in bytes. */
static inline size_t wf_kind_width(weft_kind kind) {
    const size_t width = wf_element_size(&(weft_field){.kind = kind});
    return width ? width : 1;
}

/* Where the low `size` bytes of a uint64_t lie within it. */
static inline size_t wf_low_end(size_t size) {
    return __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? sizeof(uint64_t) - size : 0;
}

/* These take a member of 1, 2, 4 or 8 bytes, which need not be aligned. */

static inline uint64_t wf_bits_load(const void *member, size_t size) {
    uint64_t bits = 0;
    memcpy((char *)&bits + wf_low_end(size), member, size);
    return bits;
}

static inline void wf_bits_store(void *member, size_t size, uint64_t bits) {
    memcpy(member, (const char *)&bits + wf_low_end(size), size);
}

/* A value of any kind that is not a float, a string or a struct. A bool is from 0 to 1. */
typedef struct wf_integer {
    uint64_t magnitude;
    bool negative;
} wf_integer;

static inline uint64_t wf_all_bits(weft_kind kind) {
    const size_t width = wf_kind_width(kind);
    if (width == sizeof(uint64_t)) return UINT64_MAX;
    return kind == WEFT_KIND_BOOL ? 1 : (UINT64_C(1) << 8 * width) - 1;
}

/* On one side of zero. */
static inline uint64_t wf_greatest_magnitude(weft_kind kind, bool negative) {
    const bool is_signed = kind == WEFT_KIND_I8 || kind == WEFT_KIND_I16 || kind == WEFT_KIND_I32 ||
                           kind == WEFT_KIND_I64;
    if (is_signed) return wf_all_bits(kind) / 2 + negative;
    return negative ? 0 : wf_all_bits(kind);
}

static inline wf_integer wf_integer_from(weft_kind kind, uint64_t bits) {
    const bool negative = bits > wf_greatest_magnitude(kind, false);
    return (wf_integer){negative ? -bits & wf_all_bits(kind) : bits, negative};
}

/* False if the kind cannot hold it. */
static inline bool wf_integer_to(wf_integer integer, weft_kind kind, uint64_t *bits) {
    *bits = integer.negative ? -integer.magnitude : integer.magnitude;
    return integer.magnitude <= wf_greatest_magnitude(kind, integer.negative);
}

#endif
