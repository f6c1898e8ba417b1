/* Writes values, and reads them through a matched layout, converting fields that have changed. */
/* NOLINTBEGIN(misc-no-recursion): no layout nests deeper than WEFT_MAX_DEPTH. */
#include "core/snapshot/file/layout.h"

#include <float.h>
#include <math.h>
#include <string.h>

static bool write_piece(const void *bytes, size_t size, void *stream) {
    wf_output *out = stream;
    if (!bytes && size)
        return wf_reject(out->failure, WEFT_ERR_INVALID,
                         "a type's .save wrote from NULL; have it pass its bytes");
    wf_write_bytes(out, bytes, size);
    return out->failure->status == WEFT_OK;
}

static void write_custom(wf_output *out, const wf_field_path *path, const weft_type *type,
                         const void *value) {
    const size_t start = wf_open_span(out, 4);
    if (out->failure->status != WEFT_OK) return;
    if (!type->save(value, write_piece, out, type->context))
        wf_reject_at(out->failure, WEFT_ERR_INVALID, path,
                     "has a value that its .save failed on; fix the value or the callback");
    else if (out->bytes.count - start > UINT32_MAX)
        wf_reject_at(out->failure, WEFT_ERR_LIMIT, path,
                     "has a value whose .save passes the limit of 4 GiB; divide it");
    wf_close_span(out, 4, start);
}

/* A field with no kind is plain bytes. */
static void write_plain(wf_output *out, const wf_field_path *path, const weft_type *type,
                        const weft_field *field, const char *value) {
    const char *member = value + field->offset;
    uint8_t *bytes = wf_write_reserve(out, field->size);
    if (!bytes) return;
    if (field->kind == WEFT_KIND_STRING) {
        const size_t length = strnlen(member, field->size);
        memcpy(bytes, member, length);
        memset(bytes + length, 0, field->size - length);
        if (length == field->size)
            wf_reject_at(out->failure, WEFT_ERR_INVALID, path,
                         "holds a string with no NUL; end it, or declare the field WEFT_KIND_U8");
    } else if (field->kind == WEFT_KIND_BOOL) {
        for (size_t i = 0; i < field->size; i++)
            bytes[i] = member[i] != 0;
    } else {
        const size_t width = wf_kind_width(field->kind);
        wf_copy_numbers(bytes, member, width, field->size / width);
        const uint8_t *mask = wf_padding_mask(type);
        for (size_t at = 0; mask && at < field->size; at += width)
            wf_set_number_at(bytes + at, width,
                             wf_number_at(bytes + at, width) &
                                 wf_bits_load(mask + field->offset + at, width));
    }
}

static void write_struct(wf_output *out, const wf_field_path *path, const weft_type *type,
                         const char *value) {
    if (type->save) {
        write_custom(out, path, type, value);
        return;
    }
    if (!wf_has_fields(type)) {
        const weft_field whole = wf_whole_field(type);
        write_plain(out, path, type, &whole, value);
    }
    for (const weft_field *field = type->fields; field && field->name; field++) {
        const wf_field_path inner = wf_path_field(path, field->name);
        if (!field->type) write_plain(out, &inner, type, field, value);
        for (size_t at = 0; field->type && at < field->size; at += field->type->size)
            write_struct(out, &inner, field->type, value + field->offset + at);
    }
}

void wf_write_value(wf_output *out, const weft_type *type, const void *value) {
    WF_ASSERT(!type->transient);
    const wf_field_path root = wf_path_root(type->name);
    if (type->size) write_struct(out, &root, type, value);
}

/* A number on its way to a field of another kind. */
typedef struct any_number {
    bool is_real;
    double real;
    wf_integer integer; /* Unless it is real. */
} any_number;

typedef union float_bits {
    uint32_t bits;
    float real;
} float_bits;

typedef union double_bits {
    uint64_t bits;
    double real;
} double_bits;

/* `bits` are those of a value of `kind`. */
static any_number number_from(weft_kind kind, uint64_t bits) {
    if (kind == WEFT_KIND_F32)
        return (any_number){.is_real = true, .real = (float_bits){.bits = (uint32_t)bits}.real};
    if (kind == WEFT_KIND_F64)
        return (any_number){.is_real = true, .real = (double_bits){.bits = bits}.real};
    const wf_integer integer = wf_integer_from(kind, bits);
    const double size = (double)integer.magnitude;
    return (any_number){.real = integer.negative ? -size : size, .integer = integer};
}

static bool to_float(any_number number, uint64_t *bits) {
    if (isfinite(number.real) && (number.real > FLT_MAX || number.real < -FLT_MAX)) return false;
    /* An integer is converted directly, so that it is rounded only once. */
    const float size = (float)number.integer.magnitude;
    const float whole = number.integer.negative ? -size : size;
    *bits = (float_bits){.real = number.is_real ? (float)number.real : whole}.bits;
    return true;
}

static bool is_whole(double real, wf_integer *integer) {
    const double size = real < 0 ? -real : real;
    if (!(size < 0x1p64)) return false;
    *integer = (wf_integer){(uint64_t)size, real < 0};
    return (double)integer->magnitude == size;
}

/* An integer kind takes whole numbers in its range. A float rounds, but not to infinity. */
static bool number_to(any_number number, weft_kind kind, uint64_t *bits) {
    if (kind == WEFT_KIND_F32) return to_float(number, bits);
    if (kind == WEFT_KIND_F64) {
        *bits = (double_bits){.real = number.real}.bits;
        return true;
    }
    if (number.is_real && !is_whole(number.real, &number.integer)) return false;
    return wf_integer_to(number.integer, kind, bits);
}

static bool read_string(wf_failure *failure, const wf_field_path *path, const wf_layout_node *node,
                        const uint8_t *bytes, char *member) {
    const size_t length = strnlen((const char *)bytes, node->count);
    const size_t capacity = node->field->size;
    if (length == node->count && node->kind == WEFT_KIND_STRING)
        return wf_reject_malformed(failure, "a string has no NUL");
    if (length >= capacity)
        return wf_reject_at(failure, WEFT_ERR_FORMAT, path,
                            "has %zu bytes, but a string in the file needs %zu; enlarge it",
                            capacity, length + 1);
    memcpy(member, bytes, length);
    memset(member + length, 0, capacity - length);
    return true;
}

static bool read_numbers(wf_failure *failure, const wf_field_path *path, const wf_layout_node *node,
                         const uint8_t *bytes, char *member) {
    const weft_kind kind = node->field->kind;
    const size_t width = wf_kind_width(kind);
    const size_t count = wf_min(node->count, node->field->size / width);
    for (size_t i = 0; node->kind == WEFT_KIND_BOOL && i < count; i++)
        if (bytes[i] > 1) return wf_reject_malformed(failure, "a bool is neither 0 nor 1");
    if (kind == node->kind || kind == WEFT_KIND_ENTITY) {
        wf_copy_numbers(member, bytes, width, count);
        return true;
    }
    const size_t stored_width = wf_kind_width(node->kind);
    for (size_t i = 0; i < count; i++, bytes += stored_width) {
        const any_number number = number_from(node->kind, wf_number_at(bytes, stored_width));
        uint64_t bits;
        if (!number_to(number, kind, &bits))
            return wf_reject_at(failure, WEFT_ERR_FORMAT, path,
                                "has changed its kind, and cannot hold the file's %.17g; give it "
                                "a kind that can",
                                number.real);
        wf_bits_store(member + i * width, width, bits);
    }
    return true;
}

/* For a node that is no struct, and is matched with a field. */
static bool read_plain(wf_failure *failure, const wf_field_path *path, const wf_layout_node *node,
                       const uint8_t *bytes, char *value) {
    char *member = value + node->field->offset;
    if (node->field->kind == WEFT_KIND_STRING)
        return read_string(failure, path, node, bytes, member);
    return read_numbers(failure, path, node, bytes, member);
}

/* `bytes` are a whole value as it lay in memory. Members that are left out keep their default. */
static bool read_memory(wf_failure *failure, const wf_field_path *outer, const weft_type *type,
                        const uint8_t *bytes, char *value) {
    for (wf_byte_range gap = wf_next_gap(type, 0); gap.start < gap.end;
         gap = wf_next_gap(type, gap.end))
        memcpy(value + gap.start, bytes + gap.start, gap.end - gap.start);
    const weft_field whole[2] = {wf_whole_field(type)};
    for (const weft_field *field = whole->kind ? whole : type->fields; field && field->name;
         field++) {
        const wf_field_path inner = wf_path_field(outer, field->name);
        const wf_field_path *path = field == whole ? outer : &inner;
        const uint8_t *member = bytes + field->offset;
        for (size_t at = 0; field->type && at < field->size; at += field->type->size)
            if (!read_memory(failure, path, field->type, member + at, value + field->offset + at))
                return false;
        if (field->type) continue;
        bool fits = field->kind != WEFT_KIND_STRING || memchr(member, 0, field->size);
        for (size_t i = 0; field->kind == WEFT_KIND_BOOL && i < field->size; i++)
            fits = fits && member[i] <= 1;
        if (!fits)
            return wf_reject_at(failure, WEFT_ERR_FORMAT, path,
                                "cannot hold the plain bytes that the file has for it; declare the "
                                "members as they were when it was saved");
        memcpy(value + field->offset, member, field->size);
    }
    return true;
}

/* `stored` is the only child of a struct in WF_FORM_KIND. */
static bool read_kind(wf_input *in, const wf_field_path *path, wf_layout_node stored,
                      const weft_type *type, char *value) {
    const size_t width = wf_kind_width(stored.kind);
    const uint8_t *bytes = wf_read_bytes(in, stored.count * width);
    if (!bytes || !value) return bytes;
    const weft_field whole = wf_whole_field(type);
    if (whole.kind) stored.field = &whole;
    if (stored.field) return read_plain(in->failure, path, &stored, bytes, value);
    for (stored.field = type->fields; stored.field->name; stored.field++) {
        stored.count = (uint32_t)(stored.field->size / width);
        if (!read_plain(in->failure, path, &stored, bytes + stored.field->offset, value))
            return false;
    }
    return true;
}

static bool read_struct(wf_input *in, const wf_field_path *path, const wf_layout_node *node,
                        const weft_type *type, char *value);

/* Here and below, a NULL `value` skips the stored one. */
static bool read_field(wf_input *in, const wf_field_path *outer, const wf_layout_node *node,
                       char *value) {
    const weft_field *field = value ? node->field : NULL;
    const wf_field_path path = wf_path_field(outer, field ? field->name : "");
    if (node->kind == WEFT_KIND_STRUCT) {
        const weft_type *type = field ? field->type : NULL;
        const size_t kept = field ? field->size / type->size : 0;
        for (size_t i = 0; i < node->count; i++)
            if (!read_struct(in, &path, node, type,
                             i < kept ? value + field->offset + i * type->size : NULL))
                return false;
        return true;
    }
    const uint8_t *bytes = wf_read_bytes(in, node->count * wf_kind_width(node->kind));
    if (!bytes || !field) return bytes;
    return read_plain(in->failure, &path, node, bytes, value);
}

static bool read_custom(wf_input *in, const wf_field_path *path, const weft_type *type,
                        char *value) {
    const wf_input saved = wf_read_span(in, 4);
    if (!saved.next || !value) return saved.next;
    const char *reason = type->load(value, saved.next, saved.left, type->context);
    return !reason || wf_reject_at(in->failure, WEFT_ERR_FORMAT, path,
                                   "has a value in the file that its .load refused: %s", reason);
}

static bool read_struct(wf_input *in, const wf_field_path *path, const wf_layout_node *node,
                        const weft_type *type, char *value) {
    if (node->form == WF_FORM_CUSTOM) return read_custom(in, path, type, value);
    if (node->form == WF_FORM_BYTES) {
        const uint8_t *bytes = wf_read_bytes(in, node->size);
        return bytes && (!value || read_memory(in->failure, path, type, bytes, value));
    }
    if (node->form == WF_FORM_KIND) return read_kind(in, path, node[1], type, value);
    for (const wf_layout_node *field = node + 1; field < node + node->span; field += field->span)
        if (!read_field(in, path, field, value)) return false;
    return true;
}

bool wf_read_value(wf_input *in, const wf_layout_node *node, const weft_type *type, void *value) {
    const wf_field_path root = wf_path_root(type->name);
    return read_struct(in, &root, node, type, type->size ? value : NULL);
}
/* NOLINTEND(misc-no-recursion) */
