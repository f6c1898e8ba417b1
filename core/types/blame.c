#include "core/types/blame.h"

#include "core/types/fields.h"
#include "core/types/padding.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum { NUMBER_BYTES = 44 };

typedef union number {
    int8_t i8;
    int16_t i16;
    int32_t i32;
    int64_t i64;
    uint8_t u8;
    uint16_t u16;
    uint32_t u32;
    uint64_t u64;
    float f32;
    double f64;
} number;

static uint64_t bits_of(number value, size_t size) {
    return size == 1 ? value.u8 : size == 2 ? value.u16 : size == 4 ? value.u32 : value.u64;
}

static int64_t signed_of(number value, size_t size) {
    return size == 1 ? value.i8 : size == 2 ? value.i16 : size == 4 ? value.i32 : value.i64;
}

/* Floats show their bits too, since zeros and NaNs can differ in those alone. */
static void write_number(char text[NUMBER_BYTES], const weft_field *field, const char *bytes) {
    number value = {0};
    memcpy(&value, bytes, field->size);
    const weft_kind kind = field->kind;
    const uint64_t bits = bits_of(value, field->size);
    if (kind == WEFT_KIND_F32)
        (void)snprintf(text, NUMBER_BYTES, "%.9g (0x%08" PRIx64 ")", (double)value.f32, bits);
    else if (kind == WEFT_KIND_F64)
        (void)snprintf(text, NUMBER_BYTES, "%.17g (0x%" PRIx64 ")", value.f64, bits);
    else if (kind == WEFT_KIND_I8 || kind == WEFT_KIND_I16 || kind == WEFT_KIND_I32 ||
             kind == WEFT_KIND_I64)
        (void)snprintf(text, NUMBER_BYTES, "%" PRId64, signed_of(value, field->size));
    else
        (void)snprintf(text, NUMBER_BYTES, "%" PRIu64, bits);
}

static void describe_element(wf_blame *blame, const weft_field *element, const char *a,
                             const char *b) {
    if (element->kind == WEFT_KIND_STRING) {
        const int shown = element->size < 40 ? (int)element->size : 40;
        (void)snprintf(blame->how, sizeof blame->how,
                       "is \"%.*s\" in the first and \"%.*s\" in the second", shown, a, shown, b);
        return;
    }
    char texts[2][NUMBER_BYTES];
    write_number(texts[0], element, a);
    write_number(texts[1], element, b);
    (void)snprintf(blame->how, sizeof blame->how, "is %s in the first and %s in the second",
                   texts[0], texts[1]);
}

static void describe_whole(wf_blame *blame, const weft_type *type, const char *a, const char *b) {
    const wf_basis basis = wf_basis_of(type);
    if (basis == WF_BY_HASH || basis == WF_BY_SAVE) {
        (void)snprintf(blame->how, sizeof blame->how, "differs by its .%s",
                       basis == WF_BY_HASH ? "hash" : "save");
        return;
    }
    const weft_field whole = wf_sole_field(type);
    if (whole.kind && wf_element_size(&whole) == whole.size) {
        describe_element(blame, &whole, a, b);
        return;
    }
    size_t byte = 0;
    while (byte < type->size && wf_unpadded_equal(type, a, b, byte, 1))
        byte++;
    (void)snprintf(blame->how, sizeof blame->how, "differs at byte %zu", byte);
}

/* Returns the first element that differs, and adds it to the path. */
static weft_field narrow(wf_blame *blame, const weft_type *type, const char *a, const char *b) {
    const weft_field *field = type->fields;
    while (field[1].name && wf_field_equal(type, field, a, b))
        field++;
    weft_field element = *field;
    element.size = wf_element_size(field);
    size_t index = 0;
    for (; (index + 1) * element.size < field->size && wf_field_equal(type, &element, a, b);
         index++)
        element.offset += element.size;
    const size_t length = strlen(blame->path);
    char *end = blame->path + length;
    const char *dot = length ? "." : "";
    if (element.size == field->size)
        (void)snprintf(end, sizeof blame->path - length, "%s%s", dot, field->name);
    else
        (void)snprintf(end, sizeof blame->path - length, "%s%s[%zu]", dot, field->name, index);
    return element;
}

wf_blame wf_blame_values(const weft_type *type, const void *a, const void *b) {
    wf_blame blame = {0};
    const char *left = a;
    const char *right = b;
    while (wf_basis_of(type) == WF_BY_FIELDS) {
        const weft_field element = narrow(&blame, type, left, right);
        left += element.offset;
        right += element.offset;
        if (element.kind != WEFT_KIND_STRUCT) {
            describe_element(&blame, &element, left, right);
            return blame;
        }
        type = element.type;
    }
    describe_whole(&blame, type, left, right);
    return blame;
}
