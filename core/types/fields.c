/* Finding a field by its path, and telling the members of a value from its padding. */
#include "core/types/fields.h"

#include "core/base/hash.h"
#include "core/base/memory.h"
#include "core/state/errors.h"
#include "core/types/descriptor.h"

#include <string.h>

/* NOLINTBEGIN(misc-no-recursion): a valid descriptor nests no deeper than WEFT_MAX_DEPTH. */

/* Narrows `field` to the element that `path` begins with, as in "[2]", and returns the rest. */
static const char *take_index(weft_field *field, const char *path) {
    const size_t element = wf_element_size(field);
    const char *digits = ++path;
    size_t index = 0;
    while (*path >= '0' && *path <= '9' && index < field->size)
        index = 10 * index + (size_t)(*path++ - '0');
    if (path == digits || *path != ']' || field->kind == WEFT_KIND_STRING || !element ||
        index >= field->size / element)
        return NULL;
    field->offset += index * element;
    field->size = element;
    return path + 1;
}

/* `path` is what follows the field's name. */
static bool find_within(weft_field field, const char *path, weft_field *out) {
    if (*path == '[') path = take_index(&field, path);
    if (!path) return false;
    if (!*path) {
        *out = field;
        return true;
    }
    const bool is_one_struct = field.kind == WEFT_KIND_STRUCT && field.size == field.type->size;
    if (*path != '.' || !is_one_struct || !wf_field_find(field.type, path + 1, out)) return false;
    out->offset += field.offset;
    return true;
}

bool wf_field_find(const weft_type *type, const char *path, weft_field *out) {
    /* A name may hold dots itself, as WEFT_FIELD(T, at.x, kind) gives: so each one is tried. */
    for (const weft_field *field = type->fields; field && field->name; field++) {
        const size_t length = strlen(field->name);
        if (strncmp(path, field->name, length) == 0 && find_within(*field, path + length, out))
            return true;
    }
    return false;
}

bool weft_field_find(const weft_type *type, const char *path, weft_field *out) {
    weft_status status = WEFT_OK;
    if (wf_key_of(type) == WF_INVALID_KEY)
        status = wf_report_invalid_type(NULL, __func__, type);
    else if (!path || !out)
        status = WF_FAIL_NULL(NULL, __func__, path ? "place for the field" : "path");
    return status == WEFT_OK && wf_field_find(type, path, out);
}
/* NOLINTEND(misc-no-recursion) */

static size_t lowest_bit(size_t number) {
    return number & -number;
}

/* `clear_padding` needs the C type's alignment, which `align` may understate. */
static size_t mask_align(const weft_type *type) {
    return wf_min(lowest_bit(type->size), WEFT_MAX_ALIGN);
}

size_t wf_padding_size(const weft_type *type) {
    const weft_type_traits traits = wf_traits_of(type);
    const bool asks_compiler = traits.clear_padding && !traits.kind && !traits.is_pointer;
    if (!type->size || (!asks_compiler && !traits.padding)) return 0;
    return wf_round_up(sizeof(struct weft_padding) + mask_align(type) + type->size,
                       sizeof(uint64_t));
}

static bool has_padding(const uint8_t *mask, size_t size) {
    return mask[0] != UINT8_MAX || memcmp(mask, mask + 1, size - 1) != 0;
}

static bool must_mask(const weft_type *type, const uint8_t *mask) {
    for (const weft_field *field = type->fields; field && field->name; field++)
        if (has_padding(mask + field->offset, field->size)) return true;
    return !wf_has_fields(type) && has_padding(mask, type->size);
}

const struct weft_padding *wf_padding_copy(void *memory, const weft_type *type) {
    if (!wf_padding_size(type)) return NULL;
    struct weft_padding *padding = memory;
    *padding = (struct weft_padding){0};
    uint8_t *mask = (uint8_t *)(padding + 1);
    mask += -(uintptr_t)mask % mask_align(type);
    if (type->traits.clear_padding) {
        type->traits.clear_padding(memset(mask, UINT8_MAX, type->size));
        if (type->size > WEFT_MAX_MASKED_SIZE_ && has_padding(mask, type->size)) return padding;
    } else if (wf_padding_is_known(type)) {
        memcpy(mask, type->traits.padding->mask, type->size);
    } else {
        return padding;
    }
    *padding = (struct weft_padding){mask, must_mask(type, mask)};
    return padding;
}

bool wf_unpadded_equal(const weft_type *type, const void *a, const void *b, size_t offset,
                       size_t size) {
    const uint8_t *left = a;
    const uint8_t *right = b;
    const uint8_t *mask = wf_padding_mask(type);
    if (!mask) return memcmp(left + offset, right + offset, size) == 0;
    for (size_t at = offset; at < offset + size; at++)
        if ((left[at] & mask[at]) != (right[at] & mask[at])) return false;
    return true;
}

/* Of the fields and the members left out, the lowest that ends after `offset`, or NULL. */
static const weft_field *member_after(const weft_type *type, size_t offset) {
    const weft_field *const lists[] = {type->fields, type->left_out};
    const weft_field *lowest = NULL;
    for (size_t i = 0; i < 2; i++)
        for (const weft_field *each = lists[i]; each && each->name; each++)
            if (each->offset + each->size > offset && (!lowest || each->offset < lowest->offset))
                lowest = each;
    return lowest;
}

wf_byte_range wf_next_gap(const weft_type *type, size_t from) {
    const weft_field *next = member_after(type, from);
    for (; next && next->offset <= from; next = member_after(type, from))
        from = next->offset + next->size;
    return (wf_byte_range){from, next ? next->offset : type->size};
}

/* A member may be a struct that was declared by the kind of its numbers, so only its size bounds
 * its alignment. */
static size_t greatest_natural_align(const weft_field *member) {
    return member->type ? member->type->align : lowest_bit(member->size);
}

/* Whether alignment may come from something other than the declared members' own types: from
 * _Alignas, or from a struct that is declared by paths. */
static bool has_hidden_align(const weft_type *type) {
    const weft_field *const lists[] = {type->fields, type->left_out};
    size_t greatest = 1;
    for (size_t i = 0; i < 2; i++) {
        for (const weft_field *each = lists[i]; each && each->name; each++) {
            if (strpbrk(each->name, ".[")) return true;
            greatest = wf_max(greatest, greatest_natural_align(each));
        }
    }
    return greatest < type->align;
}

/* Padding is always shorter than the alignment of what follows it. */
static bool may_be_padding(const weft_type *type, wf_byte_range gap) {
    if (!gap.start) return false;
    size_t align = wf_min(type->align, lowest_bit(gap.end));
    if (gap.end < type->size && !has_hidden_align(type))
        align = wf_min(align, greatest_natural_align(member_after(type, gap.end)));
    return gap.end - gap.start < align;
}

static wf_byte_range without_padding(const weft_type *type, wf_byte_range gap) {
    if (!wf_padding_is_known(type)) return may_be_padding(type, gap) ? (wf_byte_range){0} : gap;
    const uint8_t *mask = type->traits.padding->mask;
    while (gap.start < gap.end && !mask[gap.start])
        gap.start++;
    while (gap.start < gap.end && !mask[gap.end - 1])
        gap.end--;
    return gap;
}

wf_byte_range wf_undeclared_member(const weft_type *type) {
    for (wf_byte_range gap = wf_next_gap(type, 0); gap.start < gap.end;
         gap = wf_next_gap(type, gap.end)) {
        const wf_byte_range member = without_padding(type, gap);
        if (member.start < member.end) return member;
    }
    return (wf_byte_range){0};
}
