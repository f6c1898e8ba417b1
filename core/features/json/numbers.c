/* Converts integers and floats to and from text, exactly, and whatever the locale. */

#include "core/features/json/internal.h"

#include <float.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

bool wf_locale_guard_begin(wf_locale_guard *guard) {
    guard->c_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!guard->c_locale) return false;
    guard->saved_locale = uselocale(guard->c_locale);
    fegetenv(&guard->saved_mode);
    fesetenv(FE_DFL_ENV);
    return true;
}

void wf_locale_guard_end(const wf_locale_guard *guard) {
    fesetenv(&guard->saved_mode);
    uselocale(guard->saved_locale);
    freelocale(guard->c_locale);
}

/* A number's text, taken apart. */
typedef struct decimal {
    bool negative;
    wf_text whole;
    wf_text fraction;
    int64_t exponent;
} decimal;

/* Far past any count of digits, so that a larger exponent would give the same answer. */
static const int64_t max_exponent = INT32_MAX;

static bool take_one_of(wf_text *text, char a, char b) {
    if (!text->length || (text->start[0] != a && text->start[0] != b)) return false;
    *text = (wf_text){text->start + 1, text->length - 1};
    return true;
}

/* True for a minus. */
static bool take_sign(wf_text *text) {
    return !take_one_of(text, '+', '+') && take_one_of(text, '-', '-');
}

static bool take_digits(wf_text *text, wf_text *digits) {
    size_t count = 0;
    while (count < text->length && text->start[count] >= '0' && text->start[count] <= '9')
        count++;
    *digits = (wf_text){text->start, count};
    *text = (wf_text){text->start + count, text->length - count};
    return count > 0;
}

static bool take_exponent(wf_text *text, int64_t *exponent) {
    const bool negative = take_sign(text);
    wf_text digits;
    if (!take_digits(text, &digits)) return false;
    for (size_t i = 0; i < digits.length && *exponent < max_exponent; i++)
        *exponent = 10 * *exponent + (digits.start[i] - '0');
    if (negative) *exponent = -*exponent;
    return true;
}

static bool parse_decimal(wf_text text, decimal *number) {
    *number = (decimal){.negative = take_one_of(&text, '-', '-')};
    if (!take_digits(&text, &number->whole)) return false;
    if (number->whole.length > 1 && number->whole.start[0] == '0') return false;
    if (take_one_of(&text, '.', '.') && !take_digits(&text, &number->fraction)) return false;
    if (take_one_of(&text, 'e', 'E') && !take_exponent(&text, &number->exponent)) return false;
    return text.length == 0;
}

bool wf_is_number(wf_text text) {
    decimal number;
    return parse_decimal(text, &number);
}

static bool append_digit(uint64_t *magnitude, int digit) {
    return !__builtin_mul_overflow(*magnitude, 10, magnitude) &&
           !__builtin_add_overflow(*magnitude, digit, magnitude);
}

/* `*places` is how many digits are still to come before the point. Any after it must be 0. */
static bool append_digits(uint64_t *magnitude, wf_text digits, int64_t *places) {
    for (size_t i = 0; i < digits.length; i++, --*places) {
        const int digit = digits.start[i] - '0';
        if (*places > 0 ? !append_digit(magnitude, digit) : digit != 0) return false;
    }
    return true;
}

bool wf_integer_parse(wf_text text, wf_integer *integer) {
    decimal number;
    if (!parse_decimal(text, &number)) return false;
    uint64_t magnitude = 0;
    int64_t places = (int64_t)number.whole.length + number.exponent;
    if (!append_digits(&magnitude, number.whole, &places) ||
        !append_digits(&magnitude, number.fraction, &places))
        return false;
    for (; magnitude && places > 0; places--)
        if (!append_digit(&magnitude, 0)) return false;
    *integer = (wf_integer){magnitude, number.negative};
    return true;
}

typedef struct float_format {
    uint64_t sign, infinity, default_nan;
    int min_digits, max_digits;
} float_format;

static const float_format *format_of(size_t size) {
    WF_ASSERT(size == sizeof(float) || size == sizeof(double));
    static const float_format binary32 = {0x80000000, 0x7F800000, 0x7FC00000, FLT_DIG,
                                          FLT_DECIMAL_DIG};
    static const float_format binary64 = {0x8000000000000000, 0x7FF0000000000000,
                                          0x7FF8000000000000, DBL_DIG, DBL_DECIMAL_DIG};
    return size == sizeof(float) ? &binary32 : &binary64;
}

static bool is_finite(const float_format *format, uint64_t bits) {
    return (bits & ~format->sign) < format->infinity;
}

/* A float is never read as a double first, which would round it twice. */
static uint64_t nearest_bits(const char *number, size_t size) {
    return size == sizeof(float) ? wf_bits_load(&(float){strtof(number, NULL)}, size)
                                 : wf_bits_load(&(double){strtod(number, NULL)}, size);
}

static double value_of(uint64_t bits, size_t size) {
    union {
        float binary32;
        double binary64;
    } value;
    wf_bits_store(&value, size, bits);
    return size == sizeof(float) ? value.binary32 : value.binary64;
}

bool wf_float_parse(wf_text number, size_t size, uint64_t *bits) {
    *bits = nearest_bits(number.start, size);
    return is_finite(format_of(size), *bits);
}

typedef struct float_text {
    char text[32];
} float_text;

static float_text name_of(const float_format *format, uint64_t bits) {
    if (bits == format->infinity) return (float_text){"Infinity"};
    if (bits == (format->infinity | format->sign)) return (float_text){"-Infinity"};
    if (bits == format->default_nan) return (float_text){"NaN"};
    float_text name;
    (void)snprintf(name.text, sizeof name.text, "NaN(0x%" PRIx64 ")", bits);
    return name;
}

bool wf_float_parse_name(wf_text name, size_t size, uint64_t *bits) {
    const float_format *format = format_of(size);
    const char *digits = strchr(name.start, '(');
    const uint64_t spelt = digits ? strtoull(digits + 1, NULL, 16) : format->default_nan;
    const uint64_t candidates[] = {format->infinity, format->infinity | format->sign,
                                   spelt & (format->sign | (format->sign - 1))};
    for (size_t i = 0; i < sizeof candidates / sizeof candidates[0]; i++) {
        *bits = candidates[i];
        if (!is_finite(format, *bits) && wf_text_is(name, name_of(format, *bits).text)) return true;
    }
    return false;
}

static float_text digits_of(const float_format *format, size_t size, uint64_t bits) {
    /* Other readers take "-0" for an integer, and lose the sign. */
    if (bits == format->sign) return (float_text){"-0.0"};
    float_text number;
    /* "%g" drops zeros at the end, which finds any shorter form unless the value is subnormal. */
    int digits = bits & format->infinity ? format->min_digits : 1;
    do
        (void)snprintf(number.text, sizeof number.text, "%.*g", digits, value_of(bits, size));
    while (digits++ < format->max_digits && nearest_bits(number.text, size) != bits);
    return number;
}

void wf_float_write(wf_sink *sink, size_t size, uint64_t bits) {
    const float_format *format = format_of(size);
    if (is_finite(format, bits))
        wf_sink_put(sink, wf_text_of(digits_of(format, size, bits).text));
    else
        (void)wf_sink_quote(sink, wf_text_of(name_of(format, bits).text));
}
