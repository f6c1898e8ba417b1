/* The recursion here ends, since a sound descriptor nests no deeper than WEFT_MAX_DEPTH. */
/* NOLINTBEGIN(misc-no-recursion) */
#include "core/types/descriptor.h"

#include "core/base/mix.h"
#include "core/errors/errors.h"
#include "core/types/features.h"
#include "core/types/fields.h"
#include "core/types/padding.h"

#include <stdio.h>

static size_t field_count(const weft_field *fields) {
    size_t count = 0;
    while (fields && fields[count].name)
        count++;
    return count;
}

uint64_t wf_layout_hash(const weft_type *type) {
    uint64_t hash = wf_mix(wf_mix(wf_mix_text(0, type->name), type->size), wf_align_of(type));
    for (const weft_field *field = type->fields; field && field->name; field++) {
        hash = wf_mix(wf_mix_text(hash, field->name), (uint64_t)field->kind);
        hash = wf_mix(wf_mix(hash, field->offset), field->size);
        if (field->type) hash = wf_mix(hash, wf_layout_hash(field->type));
    }
    hash = wf_mix(hash, (uint64_t)wf_kind_of(type));
    return wf_mix(hash, type->split);
}

static wf_key key_of_sound(const weft_type *type) {
    const wf_key top = (wf_key)1 << 63; /* Neither 0, an empty cell, nor the unsound key. */
    return wf_resolve_key(wf_mix(wf_layout_hash(type), wf_features_of(type)) | top);
}

wf_key wf_compute_key(const weft_type *type) {
    if (!wf_is_sound(type)) return WF_UNSOUND_KEY;
    const wf_key key = key_of_sound(type);
    if (type->cache.owner == type) __atomic_store_n(type->cache.key, key, __ATOMIC_RELAXED);
    return key;
}

/* With its end and its names. */
static size_t list_size(const weft_field *fields) {
    const size_t count = field_count(fields);
    size_t size = count ? (count + 1) * sizeof(weft_field) : 0;
    for (size_t i = 0; i < count; i++) {
        size += strlen(fields[i].name) + 1;
        if (fields[i].former_name) size += strlen(fields[i].former_name) + 1;
    }
    return wf_round_up(size, sizeof(uint64_t));
}

static weft_field *copy_list(char **unused, const weft_field *fields) {
    const size_t count = field_count(fields);
    if (!count) return NULL;
    weft_field *copies = (weft_field *)(void *)*unused;
    char *texts = (char *)(copies + count + 1);
    for (size_t i = 0; i < count; i++) {
        copies[i] = fields[i];
        copies[i].name = wf_copy_text(&texts, fields[i].name);
        if (fields[i].former_name)
            copies[i].former_name = wf_copy_text(&texts, fields[i].former_name);
    }
    copies[count] = (weft_field){0};
    *unused += list_size(fields);
    return copies;
}

static size_t name_size(const weft_type *type) {
    return wf_round_up(strlen(type->name) + 1, sizeof(uint64_t));
}

/* A copy's extra bytes are its two lists, its name, its padding, and then each nested type with its
 * own. */
size_t wf_descriptor_extra_size(const weft_type *type) {
    size_t size = list_size(type->fields) + list_size(type->left_out) + name_size(type) +
                  wf_padding_size(type);
    for (const weft_field *field = type->fields; field && field->name; field++)
        if (field->type) size += sizeof(wf_descriptor) + wf_descriptor_extra_size(field->type);
    return size;
}

void wf_descriptor_copy(wf_descriptor *copy, void *extra, const weft_type *type) {
    char *unused = extra;
    weft_field *fields = copy_list(&unused, type->fields);
    /* A copy of a copy keeps its key, whatever has been merged since. */
    const wf_key cached = wf_cached_key(type);
    copy->key = cached ? cached : key_of_sound(type);
    copy->type = *type;
    copy->type.align = wf_align_of(type);
    copy->type.cache = (weft_type_cache){&copy->type, &copy->key};
    copy->type.fields = fields;
    copy->type.left_out = copy_list(&unused, type->left_out);
    copy->type.name = memcpy(unused, type->name, strlen(type->name) + 1);
    unused += name_size(type);
    const weft_type_traits traits = wf_traits_of(type);
    copy->type.traits = (weft_type_traits){.size = type->size,
                                           .kind = traits.kind,
                                           .is_pointer = traits.is_pointer,
                                           .padding = wf_padding_copy(unused, type),
                                           .origin = wf_origin_of(type),
                                           .features = wf_features_of(type)};
    unused += wf_padding_size(type);
    for (weft_field *field = fields; field && field->name; field++) {
        if (!field->type) continue;
        wf_descriptor *nested = (wf_descriptor *)(void *)unused;
        wf_descriptor_copy(nested, nested + 1, field->type);
        field->type = &nested->type;
        unused += sizeof *nested + wf_descriptor_extra_size(&nested->type);
    }
}

void wf_descriptor_rebind(wf_descriptor *copy, const weft_type *type) {
    const weft_type layout = copy->type;
    for (size_t i = 0; layout.fields && layout.fields[i].name; i++)
        if (layout.fields[i].type) /* It lies in the copy's own memory. */
            wf_descriptor_rebind((wf_descriptor *)layout.fields[i].type, type->fields[i].type);
    const weft_kind kind = wf_kind_of(type);
    const uint64_t origin = wf_origin_of(type);
    copy->type = *type;
    copy->type.name = layout.name;
    copy->type.align = layout.align;
    copy->type.cache = layout.cache;
    copy->type.fields = layout.fields;
    copy->type.left_out = layout.left_out;
    copy->type.traits = layout.traits;
    if (!type->kind) copy->type.traits.kind = kind;
    if (origin) copy->type.traits.origin = origin;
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
    built.type.traits = wf_traits_of(type);
    if (built.type.traits.size) built.type.traits.features = wf_features_of(type);
    built.type.name = storage->name;
    built.type.cache = (weft_type_cache){&storage->type, &storage->key};
    *storage = built;
    return &storage->type;
}
