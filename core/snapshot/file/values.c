/* NOLINTBEGIN(misc-no-recursion): no layout nests deeper than WEFT_MAX_DEPTH. */
#include "core/snapshot/file/layout.h"

#include <float.h>
#include <math.h>

static bool take_piece(const void *bytes, size_t size, void *stream) {
    wf_output *out = stream;
    if (!bytes && size)
        return wf_reject(out->failure, WEFT_ERR_INVALID,
                         "a type's .save wrote from NULL; have it pass its bytes");
    wf_write_bytes(out, bytes, size);
    return out->failure->status == WEFT_OK;
}

static void write_own(wf_output *out, const wf_field_trail *trail, const weft_type *type,
                      const void *value) {
    const size_t start = wf_open_span(out, 4);
    if (out->failure->status != WEFT_OK) return;
    if (!type->save(value, take_piece, out, type->context))
        wf_reject_at(out->failure, WEFT_ERR_INVALID, trail,
                     "has a value that its .save failed on; mend the value, or the callback");
    else if (out->bytes.count - start > UINT32_MAX)
        wf_reject_at(out->failure, WEFT_ERR_LIMIT, trail,
                     "has a value whose .save passes the limit of 4 GiB; divide it");
    wf_close_span(out, 4, start);
}

/* A field with no kind is plain bytes. */
static void write_plain(wf_output *out, const wf_field_trail *trail, const weft_type *type,
                        const weft_field *field, const char *value) {
    const char *member = value + field->offset;
    uint8_t *room = wf_write_room(out, field->size);
    if (!room) return;
    if (field->kind == WEFT_KIND_STRING) {
        const size_t length = strnlen(member, field->size);
        memcpy(room, member, length);
        memset(room + length, 0, field->size - length);
        if (length == field->size)
            wf_reject_at(out->failure, WEFT_ERR_INVALID, trail,
                         "holds a string with no NUL; end it, or declare the field WEFT_KIND_U8");
    } else if (field->kind == WEFT_KIND_BOOL) {
        for (size_t i = 0; i < field->size; i++)
            room[i] = member[i] != 0;
    } else {
        const size_t width = wf_kind_width(field->kind);
        wf_copy_numbers(room, member, width, field->size / width);
        const uint8_t *mask = wf_mask_of(type);
        for (size_t at = 0; mask && at < field->size; at += width)
            wf_set_number_at(room + at, width,
                             wf_number_at(room + at, width) &
                                 wf_bits_load(mask + field->offset + at, width));
    }
}

static void write_struct(wf_output *out, const wf_field_trail *trail, const weft_type *type,
                         const char *value) {
    if (type->save) {
        write_own(out, trail, type, value);
        return;
    }
    if (!wf_has_fields(type)) {
        const weft_field whole = wf_sole_field(type);
        write_plain(out, trail, type, &whole, value);
    }
    for (const weft_field *field = type->fields; field && field->name; field++) {
        const wf_field_trail inner = {trail, field->name};
        if (!field->type) write_plain(out, &inner, type, field, value);
        for (size_t at = 0; field->type && at < field->size; at += field->type->size)
            write_struct(out, &inner, field->type, value + field->offset + at);
    }
}

void wf_write_value(wf_output *out, const weft_type *type, const void *value) {
    if (type->size) write_struct(out, &(wf_field_trail){NULL, type->name}, type, value);
}
/* NOLINTEND(misc-no-recursion) */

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

/* NOLINTBEGIN(misc-no-recursion): no layout nests deeper than WEFT_MAX_DEPTH. */

static bool read_string(wf_failure *failure, const wf_field_trail *trail, const wf_pattern *pattern,
                        const uint8_t *bytes, char *member) {
    const size_t length = strnlen((const char *)bytes, pattern->count);
    const size_t capacity = pattern->field->size;
    if (length == pattern->count && pattern->kind == WEFT_KIND_STRING)
        return wf_reject_malformed(failure, "a string has no NUL");
    if (length >= capacity)
        return wf_reject_at(failure, WEFT_ERR_FORMAT, trail,
                            "has %zu bytes, but a string in the file needs %zu; enlarge it",
                            capacity, length + 1);
    memcpy(member, bytes, length);
    memset(member + length, 0, capacity - length);
    return true;
}

static bool read_numbers(wf_failure *failure, const wf_field_trail *trail,
                         const wf_pattern *pattern, const uint8_t *bytes, char *member) {
    const weft_kind kind = pattern->field->kind;
    const size_t width = wf_kind_width(kind);
    const size_t count = wf_min(pattern->count, pattern->field->size / width);
    for (size_t i = 0; pattern->kind == WEFT_KIND_BOOL && i < count; i++)
        if (bytes[i] > 1) return wf_reject_malformed(failure, "a bool is neither 0 nor 1");
    if (kind == pattern->kind || kind == WEFT_KIND_ENTITY) {
        wf_copy_numbers(member, bytes, width, count);
        return true;
    }
    const size_t stored_width = wf_kind_width(pattern->kind);
    for (size_t i = 0; i < count; i++, bytes += stored_width) {
        const wf_number number = wf_number_from(pattern->kind, wf_number_at(bytes, stored_width));
        uint64_t bits;
        if (!wf_number_to(number, kind, &bits))
            return wf_reject_at(failure, WEFT_ERR_FORMAT, trail,
                                "has changed its kind, and cannot hold the file's %.17g; give it "
                                "a kind that can",
                                number.real);
        wf_bits_store(member + i * width, width, bits);
    }
    return true;
}

/* For a pattern that is no struct, and has a field. */
static bool read_plain(wf_failure *failure, const wf_field_trail *trail, const wf_pattern *pattern,
                       const uint8_t *bytes, char *value) {
    char *member = value + pattern->field->offset;
    if (pattern->field->kind == WEFT_KIND_STRING)
        return read_string(failure, trail, pattern, bytes, member);
    return read_numbers(failure, trail, pattern, bytes, member);
}

/* `bytes` are a whole value as it lay in memory. Members that are left out keep their default. */
static bool read_memory(wf_failure *failure, const wf_field_trail *outer, const weft_type *type,
                        const uint8_t *bytes, char *value) {
    for (wf_gap gap = wf_next_gap(type, 0); gap.start < gap.end; gap = wf_next_gap(type, gap.end))
        memcpy(value + gap.start, bytes + gap.start, gap.end - gap.start);
    const weft_field whole[2] = {wf_sole_field(type)};
    for (const weft_field *field = whole->kind ? whole : type->fields; field && field->name;
         field++) {
        const wf_field_trail inner = {outer, field->name};
        const wf_field_trail *trail = field == whole ? outer : &inner;
        const uint8_t *member = bytes + field->offset;
        for (size_t at = 0; field->type && at < field->size; at += field->type->size)
            if (!read_memory(failure, trail, field->type, member + at, value + field->offset + at))
                return false;
        if (field->type) continue;
        bool fits = field->kind != WEFT_KIND_STRING || memchr(member, 0, field->size);
        for (size_t i = 0; field->kind == WEFT_KIND_BOOL && i < field->size; i++)
            fits = fits && member[i] <= 1;
        if (!fits)
            return wf_reject_at(failure, WEFT_ERR_FORMAT, trail,
                                "cannot hold the plain bytes that the file has for it; declare the "
                                "members as they were when it was saved");
        memcpy(value + field->offset, member, field->size);
    }
    return true;
}

/* `stored` is the one pattern within a struct in WF_FORM_KIND. */
static bool read_kind(wf_input *in, const wf_field_trail *trail, wf_pattern stored,
                      const weft_type *type, char *value) {
    const size_t width = wf_kind_width(stored.kind);
    const uint8_t *bytes = wf_read_bytes(in, stored.count * width);
    if (!bytes || !value) return bytes;
    const weft_field whole = wf_sole_field(type);
    if (whole.kind) stored.field = &whole;
    if (stored.field) return read_plain(in->failure, trail, &stored, bytes, value);
    for (stored.field = type->fields; stored.field->name; stored.field++) {
        stored.count = (uint32_t)(stored.field->size / width);
        if (!read_plain(in->failure, trail, &stored, bytes + stored.field->offset, value))
            return false;
    }
    return true;
}

static bool read_struct(wf_input *in, const wf_field_trail *trail, const wf_pattern *pattern,
                        const weft_type *type, char *value);

/* NULL for `value` passes over it, here and below. */
static bool read_field(wf_input *in, const wf_field_trail *outer, const wf_pattern *pattern,
                       char *value) {
    const weft_field *field = value ? pattern->field : NULL;
    const wf_field_trail trail = {outer, field ? field->name : ""};
    if (pattern->kind == WEFT_KIND_STRUCT) {
        const weft_type *type = field ? field->type : NULL;
        const size_t kept = field ? field->size / type->size : 0;
        for (size_t i = 0; i < pattern->count; i++)
            if (!read_struct(in, &trail, pattern, type,
                             i < kept ? value + field->offset + i * type->size : NULL))
                return false;
        return true;
    }
    const uint8_t *bytes = wf_read_bytes(in, pattern->count * wf_kind_width(pattern->kind));
    if (!bytes || !field) return bytes;
    return read_plain(in->failure, &trail, pattern, bytes, value);
}

static bool read_own(wf_input *in, const wf_field_trail *trail, const weft_type *type,
                     char *value) {
    const wf_input own = wf_read_span(in, 4);
    if (!own.next || !value) return own.next;
    const char *flaw = type->load(value, own.next, own.left, type->context);
    return !flaw || wf_reject_at(in->failure, WEFT_ERR_FORMAT, trail,
                                 "has a value in the file that its .load refused: %s", flaw);
}

static bool read_struct(wf_input *in, const wf_field_trail *trail, const wf_pattern *pattern,
                        const weft_type *type, char *value) {
    if (pattern->form == WF_FORM_OWN) return read_own(in, trail, type, value);
    if (pattern->form == WF_FORM_BYTES) {
        const uint8_t *bytes = wf_read_bytes(in, pattern->size);
        return bytes && (!value || read_memory(in->failure, trail, type, bytes, value));
    }
    if (pattern->form == WF_FORM_KIND) return read_kind(in, trail, pattern[1], type, value);
    for (const wf_pattern *field = pattern + 1; field < pattern + pattern->span;
         field += field->span)
        if (!read_field(in, trail, field, value)) return false;
    return true;
}

bool wf_read_value(wf_input *in, const wf_pattern *pattern, const weft_type *type, void *value) {
    return read_struct(in, &(wf_field_trail){NULL, type->name}, pattern, type,
                       type->size ? value : NULL);
}
/* NOLINTEND(misc-no-recursion) */
