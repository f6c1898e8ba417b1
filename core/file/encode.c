/* NOLINTBEGIN(misc-no-recursion): no layout nests deeper than WEFT_MAX_DEPTH. */
#include "core/file/layout.h"
#include "core/file/trail.h"
#include "core/types/padding.h"
#include "core/types/scalars.h"

static bool take_piece(const void *bytes, size_t size, void *stream) {
    wf_output *out = stream;
    if (!bytes && size)
        return wf_reject(out->outcome, WEFT_ERR_INVALID,
                         "a type's .save wrote from NULL; have it pass its bytes");
    wf_write_bytes(out, bytes, size);
    return out->outcome->status == WEFT_OK;
}

static void write_own(wf_output *out, const wf_field_trail *trail, const weft_type *type,
                      const void *value) {
    const size_t start = wf_open_span(out, 4);
    if (out->outcome->status != WEFT_OK) return;
    if (!type->save(value, take_piece, out, type->context))
        wf_reject_at(out->outcome, WEFT_ERR_INVALID, trail,
                     "has a value that its .save failed on; mend the value, or the callback");
    else if (out->bytes.count - start > UINT32_MAX)
        wf_reject_at(out->outcome, WEFT_ERR_LIMIT, trail,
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
            wf_reject_at(out->outcome, WEFT_ERR_INVALID, trail,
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
