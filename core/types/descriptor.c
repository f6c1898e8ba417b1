/* The recursion here ends, since a sound descriptor nests no deeper than WEFT_MAX_DEPTH. */
/* NOLINTBEGIN(misc-no-recursion) */
#include "core/types/descriptor.h"

#include "core/base/mix.h"
#include "core/errors/errors.h"

#include <stdio.h>

static size_t field_count(const weft_type *type) {
    size_t count = 0;
    while (type->fields && type->fields[count].name)
        count++;
    return count;
}

static wf_key key_of_sound(const weft_type *type) {
    wf_key key = wf_mix(wf_mix(wf_mix_text(0, type->name), type->size), wf_align_of(type));
    for (const weft_field *field = type->fields; field && field->name; field++) {
        key = wf_mix(wf_mix_text(key, field->name), (uint64_t)field->kind);
        key = wf_mix(wf_mix(key, field->offset), field->size);
        if (field->type) key = wf_mix(key, key_of_sound(field->type));
    }
    if (type->split) key = wf_mix(key, 1);
    return key | (wf_key)1 << 63; /* Neither 0, which is an empty cell, nor the unsound key. */
}

wf_key wf_compute_key(const weft_type *type) {
    if (!wf_is_sound(type)) return WF_UNSOUND_KEY;
    const wf_key key = key_of_sound(type);
    if (type->cache.owner == type) __atomic_store_n(type->cache.key, key, __ATOMIC_RELAXED);
    return key;
}

/* A copy's extra bytes are its fields, its names, and then each nested type with its own. */
static size_t flat_size(const weft_type *type) {
    const size_t count = field_count(type);
    size_t size = strlen(type->name) + 1 + (count ? (count + 1) * sizeof(weft_field) : 0);
    for (size_t i = 0; i < count; i++)
        size += strlen(type->fields[i].name) + 1;
    return wf_round_up(size, sizeof(uint64_t));
}

size_t wf_descriptor_extra_size(const weft_type *type) {
    size_t size = flat_size(type);
    for (const weft_field *field = type->fields; field && field->name; field++)
        if (field->type) size += sizeof(wf_descriptor) + wf_descriptor_extra_size(field->type);
    return size;
}

void wf_descriptor_copy(wf_descriptor *copy, void *extra, const weft_type *type) {
    const size_t count = field_count(type);
    weft_field *fields = extra;
    char *texts = count ? (char *)(fields + count + 1) : extra;
    char *unused = (char *)extra + flat_size(type);
    for (size_t i = 0; i < count; i++) {
        fields[i] = type->fields[i];
        fields[i].name = wf_copy_text(&texts, type->fields[i].name);
        if (!fields[i].type) continue;
        wf_descriptor *nested = (wf_descriptor *)(void *)unused;
        wf_descriptor_copy(nested, nested + 1, fields[i].type);
        fields[i].type = &nested->type;
        unused += sizeof *nested + wf_descriptor_extra_size(&nested->type);
    }
    if (count) fields[count] = (weft_field){0};

    copy->key = key_of_sound(type);
    copy->type = *type;
    copy->type.name = wf_copy_text(&texts, type->name);
    copy->type.align = wf_align_of(type);
    copy->type.cache = (weft_type_cache){&copy->type, &copy->key};
    copy->type.fields = count ? fields : NULL;
}

void wf_descriptor_rebind(wf_descriptor *copy, const weft_type *type) {
    const weft_type layout = copy->type;
    for (size_t i = 0; layout.fields && layout.fields[i].name; i++)
        if (layout.fields[i].type) /* It lies in the copy's own memory. */
            wf_descriptor_rebind((wf_descriptor *)layout.fields[i].type, type->fields[i].type);
    copy->type = *type;
    copy->type.name = layout.name;
    copy->type.align = layout.align;
    copy->type.cache = layout.cache;
    copy->type.fields = layout.fields;
}
/* NOLINTEND(misc-no-recursion) */

const weft_type *weft_type_variant(weft_variant *storage, const weft_type *type,
                                   const char *label) {
    if (!storage || !type) {
        (void)WF_FAIL_NULL(NULL, __func__, storage ? "type" : "storage");
        return NULL;
    }
    if (!label) (void)WF_FAIL_NULL(NULL, __func__, "label");
    /* Built apart, since `type` and `label` may lie in `storage`. A bad name is left for the call
     * that takes the descriptor to refuse, so that it can still destroy its value. */
    weft_variant built = {.type = *type};
    if (label && type->name && type->name[0])
        (void)snprintf(built.name, sizeof built.name, "%s<%s>", type->name, label);
    built.type.name = storage->name;
    built.type.cache = (weft_type_cache){&storage->type, &storage->key};
    *storage = built;
    return &storage->type;
}
