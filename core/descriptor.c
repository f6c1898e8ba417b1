#include "core/descriptor.h"

#include "core/errors.h"
#include "core/mix.h"

/* What is wrong with a descriptor whose name is sound. */
typedef struct flaw {
    weft_status status;
    const char *text;
    const weft_field *field;
} flaw;

static size_t size_of_kind(weft_kind kind) {
    switch (kind) {
    case WEFT_KIND_BOOL:
    case WEFT_KIND_I8:
    case WEFT_KIND_U8:
        return 1;
    case WEFT_KIND_I16:
    case WEFT_KIND_U16:
        return 2;
    case WEFT_KIND_I32:
    case WEFT_KIND_U32:
    case WEFT_KIND_F32:
        return 4;
    case WEFT_KIND_I64:
    case WEFT_KIND_U64:
    case WEFT_KIND_F64:
    case WEFT_KIND_ENTITY:
        return 8;
    }
    return 0;
}

static bool is_sound_name(const char *name) {
    return name && name[0] && strnlen(name, WEFT_MAX_NAME + 1) <= WEFT_MAX_NAME;
}

static size_t field_count(const weft_type *type) {
    size_t count = 0;
    while (type->fields && count <= WEFT_MAX_FIELDS && type->fields[count].name)
        count++;
    return count;
}

static flaw field_flaw(const weft_type *type, const weft_field *field) {
    if (!is_sound_name(field->name))
        return (flaw){field->name[0] ? WEFT_ERR_LIMIT : WEFT_ERR_INVALID,
                      "has a name that is empty or passes the limit WEFT_MAX_NAME; rename it",
                      field};
    const size_t element = size_of_kind(field->kind);
    if (!element) return (flaw){WEFT_ERR_INVALID, "has no kind; give it a WEFT_KIND_", field};
    if (!field->size || field->size % element)
        return (flaw){WEFT_ERR_INVALID, "has a size that does not fit its kind; correct the kind",
                      field};
    if (field->offset > type->size || field->size > type->size - field->offset)
        return (flaw){WEFT_ERR_INVALID, "lies outside the type; correct its offset or size", field};
    for (const weft_field *earlier = type->fields; earlier < field; earlier++)
        if (strcmp(earlier->name, field->name) == 0)
            return (flaw){WEFT_ERR_INVALID, "is declared twice; remove one", field};
    return (flaw){WEFT_OK, NULL, NULL};
}

static flaw find_flaw(const weft_type *type) {
    const size_t align = wf_align_of(type);
    if (type->size > WEFT_MAX_TYPE_SIZE)
        return (flaw){
            WEFT_ERR_LIMIT,
            "has a size past the limit WEFT_MAX_TYPE_SIZE; keep the data behind a pointer", NULL};
    if (align > WEFT_MAX_ALIGN)
        return (flaw){WEFT_ERR_LIMIT, "has an alignment past the limit WEFT_MAX_ALIGN; lower it",
                      NULL};
    if ((align & (align - 1)) || type->size % align)
        return (flaw){WEFT_ERR_INVALID,
                      "has an alignment that is not a power of two dividing its size; use _Alignof",
                      NULL};
    const size_t count = field_count(type);
    if (count > WEFT_MAX_FIELDS)
        return (flaw){WEFT_ERR_LIMIT, "has fields past the limit WEFT_MAX_FIELDS; use arrays",
                      NULL};
    flaw found = {WEFT_OK, NULL, NULL};
    for (size_t i = 0; i < count && found.status == WEFT_OK; i++)
        found = field_flaw(type, &type->fields[i]);
    return found;
}

wf_key wf_compute_key(const weft_type *type) {
    if (!type || !is_sound_name(type->name) || find_flaw(type).status != WEFT_OK)
        return WF_UNSOUND_KEY;
    wf_key key = wf_mix(wf_mix(wf_mix_text(0, type->name), type->size), wf_align_of(type));
    for (const weft_field *field = type->fields; field && field->name; field++) {
        key = wf_mix(wf_mix_text(key, field->name), (uint64_t)field->kind);
        key = wf_mix(wf_mix(key, field->offset), field->size);
    }
    key |= (wf_key)1 << 63; /* Neither 0, which is an empty cell, nor the unsound key. */
    if (type->cache.owner == type) __atomic_store_n(type->cache.key, key, __ATOMIC_RELAXED);
    return key;
}

weft_status wf_report_unsound(const weft_world *world, const char *call, const weft_type *type) {
    if (!type) return WF_FAIL_NULL(world, call, "type");
    if (!is_sound_name(type->name)) return wf_check_name(world, call, "type", type->name);
    const flaw found = find_flaw(type);
    if (!found.field)
        return WF_FAIL(world, found.status, "%s: the type \"%s\" %s", call, type->name, found.text);
    return WF_FAIL(world, found.status, "%s: the field \"%.*s\" of the type \"%s\" %s", call,
                   WEFT_MAX_NAME, found.field->name, type->name, found.text);
}

size_t wf_descriptor_extra_size(const weft_type *type) {
    const size_t count = field_count(type);
    size_t size = strlen(type->name) + 1 + (count ? (count + 1) * sizeof(weft_field) : 0);
    for (size_t i = 0; i < count; i++)
        size += strlen(type->fields[i].name) + 1;
    return wf_round_up(size, sizeof(uint64_t));
}

void wf_descriptor_copy(wf_descriptor *copy, void *extra, const weft_type *type) {
    const size_t count = field_count(type);
    weft_field *fields = extra;
    char *texts = count ? (char *)(fields + count + 1) : extra;
    for (size_t i = 0; i < count; i++) {
        fields[i] = type->fields[i];
        fields[i].name = wf_copy_text(&texts, type->fields[i].name);
    }
    if (count) fields[count] = (weft_field){0};

    copy->key = wf_key_of(type);
    copy->type = *type;
    copy->type.name = wf_copy_text(&texts, type->name);
    copy->type.align = wf_align_of(type);
    copy->type.cache = (weft_type_cache){&copy->type, &copy->key};
    copy->type.fields = count ? fields : NULL;
}
