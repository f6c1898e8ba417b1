/* NOLINTBEGIN(misc-no-recursion): no layout nests deeper than WEFT_MAX_DEPTH. */
#include "core/file/convert.h"
#include "core/file/layout.h"
#include "core/file/trail.h"

static bool read_string(wf_outcome *outcome, const wf_field_trail *trail, const wf_pattern *pattern,
                        const uint8_t *bytes, char *member) {
    const size_t length = strnlen((const char *)bytes, pattern->count);
    const size_t capacity = pattern->field->size;
    if (length == pattern->count) return wf_reject_malformed(outcome, "a string has no NUL");
    if (length >= capacity)
        return wf_reject_at(outcome, WEFT_ERR_FORMAT, trail,
                            "has %zu bytes, but a string in the file needs %zu; enlarge it",
                            capacity, length + 1);
    memcpy(member, bytes, length);
    memset(member + length, 0, capacity - length);
    return true;
}

static bool read_numbers(wf_outcome *outcome, const wf_field_trail *trail,
                         const wf_pattern *pattern, const uint8_t *bytes, char *member) {
    const weft_kind kind = pattern->field->kind;
    const size_t width = wf_kind_width(kind);
    const size_t count = wf_min(pattern->count, pattern->field->size / width);
    for (size_t i = 0; pattern->kind == WEFT_KIND_BOOL && i < count; i++)
        if (bytes[i] > 1) return wf_reject_malformed(outcome, "a bool is neither 0 nor 1");
    if (kind == pattern->kind) {
        wf_copy_numbers(member, bytes, width, count);
        return true;
    }
    const size_t stored_width = wf_kind_width(pattern->kind);
    for (size_t i = 0; i < count; i++, bytes += stored_width) {
        const wf_number number = wf_number_from(pattern->kind, wf_number_at(bytes, stored_width));
        uint64_t bits;
        if (!wf_number_to(number, kind, &bits))
            return wf_reject_at(outcome, WEFT_ERR_FORMAT, trail,
                                "has changed its kind, and cannot hold the file's %.17g; give it "
                                "a kind that can",
                                number.real);
        wf_bits_store(member + i * width, width, bits);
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
    if (pattern->kind == WEFT_KIND_STRING)
        return read_string(in->outcome, &trail, pattern, bytes, value + field->offset);
    return read_numbers(in->outcome, &trail, pattern, bytes, value + field->offset);
}

static bool read_own(wf_input *in, const wf_field_trail *trail, const weft_type *type,
                     char *value) {
    const wf_input own = wf_read_span(in, 4);
    if (!own.next || !value) return own.next;
    const char *flaw = type->load(value, own.next, own.left, type->context);
    return !flaw || wf_reject_at(in->outcome, WEFT_ERR_FORMAT, trail,
                                 "has a value in the file that its .load refused: %s", flaw);
}

static bool read_struct(wf_input *in, const wf_field_trail *trail, const wf_pattern *pattern,
                        const weft_type *type, char *value) {
    if (pattern->form == WF_FORM_OWN) return read_own(in, trail, type, value);
    if (pattern->form == WF_FORM_BYTES) {
        const uint8_t *bytes = wf_read_bytes(in, pattern->size);
        if (bytes && value) wf_copy(value, (const char *)bytes, pattern->size);
        return bytes;
    }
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
