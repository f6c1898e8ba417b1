#include "core/file/convert.h"

#include <float.h>
#include <math.h>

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
    const wf_integer integer = wf_integer_from(kind, bits);
    const double size = (double)integer.magnitude;
    return (wf_number){.real = integer.negative ? -size : size, .integer = integer};
}

static bool to_narrow(wf_number number, uint64_t *bits) {
    if (isfinite(number.real) && (number.real > FLT_MAX || number.real < -FLT_MAX)) return false;
    /* An integer goes straight there, so that it is rounded once. */
    const float size = (float)number.integer.magnitude;
    const float whole = number.integer.negative ? -size : size;
    *bits = (narrow_bits){.real = number.is_real ? (float)number.real : whole}.bits;
    return true;
}

static bool is_whole(double real, wf_integer *integer) {
    const double size = real < 0 ? -real : real;
    if (!(size < 0x1p64)) return false;
    *integer = (wf_integer){(uint64_t)size, real < 0};
    return (double)integer->magnitude == size;
}

bool wf_number_to(wf_number number, weft_kind kind, uint64_t *bits) {
    if (kind == WEFT_KIND_F32) return to_narrow(number, bits);
    if (kind == WEFT_KIND_F64) {
        *bits = (wide_bits){.real = number.real}.bits;
        return true;
    }
    if (number.is_real && !is_whole(number.real, &number.integer)) return false;
    return wf_integer_to(number.integer, kind, bits);
}
