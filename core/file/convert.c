#include "core/file/convert.h"

#include "core/file/layout.h"

#include <float.h>
#include <math.h>

static bool is_signed(weft_kind kind) {
    return kind == WEFT_KIND_I8 || kind == WEFT_KIND_I16 || kind == WEFT_KIND_I32 ||
           kind == WEFT_KIND_I64;
}

static uint64_t all_bits(weft_kind kind) {
    return kind == WEFT_KIND_BOOL ? 1 : UINT64_MAX >> (64 - 8 * wf_kind_width(kind));
}

typedef union narrow_bits {
    uint32_t bits;
    float real;
} narrow_bits;

typedef union wide_bits {
    uint64_t bits;
    double real;
} wide_bits;

wf_number wf_number_from(weft_kind kind, uint64_t bits) {
    if (kind == WEFT_KIND_F32)
        return (wf_number){.is_real = true, .real = (narrow_bits){.bits = (uint32_t)bits}.real};
    if (kind == WEFT_KIND_F64)
        return (wf_number){.is_real = true, .real = (wide_bits){.bits = bits}.real};
    const bool negative = is_signed(kind) && bits > all_bits(kind) / 2;
    const uint64_t magnitude = negative ? -bits & all_bits(kind) : bits;
    return (wf_number){.real = negative ? -(double)magnitude : (double)magnitude,
                       .negative = negative,
                       .magnitude = magnitude};
}

static bool to_narrow(wf_number number, uint64_t *bits) {
    if (isfinite(number.real) && (number.real > FLT_MAX || number.real < -FLT_MAX)) return false;
    /* An integer goes straight there, so that it is rounded once. */
    const float whole = number.negative ? -(float)number.magnitude : (float)number.magnitude;
    *bits = (narrow_bits){.real = number.is_real ? (float)number.real : whole}.bits;
    return true;
}

bool wf_number_to(wf_number number, weft_kind kind, uint64_t *bits) {
    if (kind == WEFT_KIND_F32) return to_narrow(number, bits);
    if (kind == WEFT_KIND_F64) {
        *bits = (wide_bits){.real = number.real}.bits;
        return true;
    }
    if (number.is_real) {
        number.negative = number.real < 0;
        const double size = number.negative ? -number.real : number.real;
        if (!(size < 0x1p64)) return false;
        number.magnitude = (uint64_t)size;
        if ((double)number.magnitude != size) return false;
    }
    *bits = number.negative ? -number.magnitude : number.magnitude;
    if (!is_signed(kind)) return !number.negative && number.magnitude <= all_bits(kind);
    return number.magnitude <= all_bits(kind) / 2 + number.negative;
}
