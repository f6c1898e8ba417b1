/* Fingerprints, origins, keys, copies and variants of type descriptors. */
#include "core/types/descriptor.h"

#include "core/base/hash.h"
#include "core/state/errors.h"
#include "core/types/fields.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

#define CALLBACK(name) \
    { "." #name, "only one of them has ." #name }

/* The low bits of a fingerprint, in order. The bits above them hold a hash of the callbacks'
 * names. */
static const struct property {
    const char *designator; /* NULL for a flag. */
    const char *difference;
} properties[] = {
    CALLBACK(destroy),
    CALLBACK(copy),
    CALLBACK(init),
    CALLBACK(hash),
    CALLBACK(save),
    CALLBACK(to_json),
    CALLBACK(from_json),
    {NULL, "only one of them is .lazy"},
    {NULL, "only one of them is .transient"},
    {NULL, "only one of them is a pointer"},
};

enum { PROPERTY_COUNT = sizeof properties / sizeof *properties };

/* Mixes in what `members` assigns to the designator, up to the next comma and without spaces. */
static uint64_t mix_assigned(uint64_t hash, const char *members, const char *designator) {
    const char *at = members;
    while (at && (at = strstr(at, designator))) {
        at += strlen(designator);
        at += strspn(at, " ");
        if (*at == '=') break;
    }
    for (; at && *at && *at != ','; at++)
        if (*at != ' ' && *at != '&') hash = wf_mix(hash, (uint8_t)*at);
    return hash;
}

static uint64_t compute_fingerprint(const weft_type *type) {
    const weft_type_traits traits = wf_traits_of(type);
    const bool has[PROPERTY_COUNT] = {
        type->destroy, type->copy,      type->init, type->hash,      type->save,
        type->to_json, type->from_json, type->lazy, type->transient, traits.is_pointer,
    };
    uint64_t bits = 0;
    uint64_t names = 0;
    for (unsigned i = 0; i < PROPERTY_COUNT; i++) {
        bits |= (uint64_t)has[i] << i;
        if (has[i] && properties[i].designator)
            names = mix_assigned(names, traits.members, properties[i].designator);
    }
    return (names << 1 | 1) << PROPERTY_COUNT | bits;
}

uint64_t wf_fingerprint_of(const weft_type *type) {
    const weft_type_traits traits = wf_traits_of(type);
    if (traits.features) return traits.features;
    return compute_fingerprint(traits.size && type->cache.owner ? type->cache.owner : type);
}

const char *wf_fingerprint_difference(const weft_type *a, const weft_type *b) {
    const uint64_t differing = wf_fingerprint_of(a) ^ wf_fingerprint_of(b);
    if (!differing) return "it was in use before it was registered over another";
    const int first = __builtin_ctzll(differing);
    return first < PROPERTY_COUNT ? properties[first].difference
                                  : "their callbacks have other names";
}

/* An origin has this many bits for each component of a path, from the file's name up. 0 ends it. */
enum { NAME_BITS = 16, NAME_MASK = (1 << NAME_BITS) - 1 };

static uint64_t origin_of_path(const char *path) {
    uint64_t origin = 0;
    unsigned shift = 0;
    size_t pending_parents = 0; /* Each ".." cancels a folder before it. */
    for (size_t end = strlen(path); end && shift < 64;) {
        size_t start = end;
        while (start && path[start - 1] != '/')
            start--;
        const size_t length = end - start;
        end = start ? start - 1 : 0;
        if (length <= 2 && strspn(path + start, ".") == length) {
            pending_parents += length == 2;
        } else if (pending_parents) {
            pending_parents--;
        } else {
            origin |= (wf_mix_bytes(0, path + start, length) % NAME_MASK + 1) << shift;
            shift += NAME_BITS;
        }
    }
    return origin;
}

uint64_t wf_origin_of(const weft_type *type) {
    const weft_type_traits traits = wf_traits_of(type);
    return traits.file ? origin_of_path(traits.file) : traits.origin;
}

bool wf_origins_agree(uint64_t a, uint64_t b) {
    for (; a && b; a >>= NAME_BITS, b >>= NAME_BITS)
        if ((a ^ b) & NAME_MASK) return false;
    return true;
}

typedef struct key_merge {
    wf_key from;
    wf_key to;
} key_merge;

/* The table only grows, and its entries never change, so readers take no lock. */
static key_merge merges[WF_MAX_MERGED_KEYS];
static atomic_size_t merge_count;
static pthread_mutex_t merge_lock = PTHREAD_MUTEX_INITIALIZER;

/* The key that `key` has been merged into, or else `key`. */
static wf_key resolve_key(wf_key key) {
    /* Acquire: the entries below the count are complete. */
    const size_t count = atomic_load_explicit(&merge_count, memory_order_acquire);
    for (size_t i = 0; i < count; i++)
        if (merges[i].from == key) key = merges[i].to;
    return key;
}

/* NOLINTNEXTLINE(misc-no-recursion): a valid descriptor nests no deeper than WEFT_MAX_DEPTH. */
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

static wf_key key_of_valid(const weft_type *type) {
    const wf_key top = (wf_key)1 << 63; /* So it is never 0 (not cached) or WF_INVALID_KEY. */
    return resolve_key(wf_mix(wf_layout_hash(type), wf_fingerprint_of(type)) | top);
}

wf_key wf_compute_key(const weft_type *type) {
    if (!wf_descriptor_is_valid(type)) return WF_INVALID_KEY;
    const wf_key key = key_of_valid(type);
    if (type->cache.owner == type) __atomic_store_n(type->cache.key, key, __ATOMIC_RELAXED);
    return key;
}

bool wf_can_merge_keys(void) {
    /* Relaxed: no entry is read. */
    return atomic_load_explicit(&merge_count, memory_order_relaxed) < WF_MAX_MERGED_KEYS;
}

void wf_merge_keys(const weft_type *type, wf_key key) {
    if (wf_key_of(type) == key) return;
    const wf_key from = wf_compute_key(type); /* Its cache may predate the latest merge. */
    pthread_mutex_lock(&merge_lock);
    const size_t count = atomic_load_explicit(&merge_count, memory_order_relaxed);
    if (from != key && count < WF_MAX_MERGED_KEYS) {
        merges[count] = (key_merge){from, key};
        /* Release: publishes the entry to resolve_key. */
        atomic_store_explicit(&merge_count, count + 1, memory_order_release);
    }
    pthread_mutex_unlock(&merge_lock);
    (void)wf_compute_key(type); /* Refreshes the cache. */
    /* A copy has its original's key, so the original's cache is out of date too. */
    if (type->traits.file && !type->traits.features && type->cache.owner)
        (void)wf_compute_key(type->cache.owner);
}

static size_t field_count(const weft_field *fields) {
    size_t count = 0;
    while (fields && fields[count].name)
        count++;
    return count;
}

/* The bytes in a copy of a list of fields, with its terminator and its names. */
static size_t list_size(const weft_field *fields) {
    const size_t count = field_count(fields);
    size_t size = count ? (count + 1) * sizeof(weft_field) : 0;
    for (size_t i = 0; i < count; i++) {
        size += strlen(fields[i].name) + 1;
        if (fields[i].former_name) size += strlen(fields[i].former_name) + 1;
    }
    return wf_round_up(size, sizeof(uint64_t));
}

static weft_field *copy_list(char **cursor, const weft_field *fields) {
    const size_t count = field_count(fields);
    if (!count) return NULL;
    weft_field *copies = (weft_field *)(void *)*cursor;
    char *texts = (char *)(copies + count + 1);
    for (size_t i = 0; i < count; i++) {
        copies[i] = fields[i];
        copies[i].name = wf_copy_text(&texts, fields[i].name);
        if (fields[i].former_name)
            copies[i].former_name = wf_copy_text(&texts, fields[i].former_name);
    }
    copies[count] = (weft_field){0};
    *cursor += list_size(fields);
    return copies;
}

static size_t name_size(const weft_type *type) {
    return wf_round_up(strlen(type->name) + 1, sizeof(uint64_t));
}

/* NOLINTBEGIN(misc-no-recursion): a valid descriptor nests no deeper than WEFT_MAX_DEPTH. */

/* A copy's extra bytes are its two lists, its name and its padding mask, and then each nested type
 * with its own extra bytes. */
size_t wf_descriptor_extra_size(const weft_type *type) {
    size_t size = list_size(type->fields) + list_size(type->left_out) + name_size(type) +
                  wf_padding_size(type);
    for (const weft_field *field = type->fields; field && field->name; field++)
        if (field->type) size += sizeof(wf_descriptor) + wf_descriptor_extra_size(field->type);
    return size;
}

void wf_descriptor_copy(wf_descriptor *copy, void *extra, const weft_type *type) {
    WF_ASSERT(wf_cached_key(type) || wf_descriptor_is_valid(type));
    char *cursor = extra;
    weft_field *fields = copy_list(&cursor, type->fields);
    /* A copy of a copy keeps its key, whatever has been merged since. */
    const wf_key cached = wf_cached_key(type);
    copy->key = cached ? cached : key_of_valid(type);
    copy->type = *type;
    copy->type.align = wf_align_of(type);
    copy->type.cache = (weft_type_cache){&copy->type, &copy->key};
    copy->type.fields = fields;
    copy->type.left_out = copy_list(&cursor, type->left_out);
    copy->type.name = memcpy(cursor, type->name, strlen(type->name) + 1);
    cursor += name_size(type);
    const weft_type_traits traits = wf_traits_of(type);
    copy->type.traits = (weft_type_traits){.size = type->size,
                                           .kind = traits.kind,
                                           .is_pointer = traits.is_pointer,
                                           .padding = wf_padding_copy(cursor, type),
                                           .origin = wf_origin_of(type),
                                           .features = wf_fingerprint_of(type)};
    cursor += wf_padding_size(type);
    for (weft_field *field = fields; field && field->name; field++) {
        if (!field->type) continue;
        wf_descriptor *nested = (wf_descriptor *)(void *)cursor;
        wf_descriptor_copy(nested, nested + 1, field->type);
        field->type = &nested->type;
        cursor += sizeof *nested + wf_descriptor_extra_size(&nested->type);
    }
}

void wf_descriptor_rebind(wf_descriptor *copy, const weft_type *type) {
    WF_ASSERT(copy->type.size == type->size);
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
    /* Built in a local, since `type` and `label` may lie in `storage`. A bad name is left for the
     * function that takes the descriptor to refuse, so that it can still destroy its value. */
    weft_variant built = {.type = *type};
    if (label && type->name && type->name[0])
        (void)snprintf(built.name, sizeof built.name, "%s<%s>", type->name, label);
    built.type.traits = wf_traits_of(type);
    if (built.type.traits.size) built.type.traits.features = wf_fingerprint_of(type);
    built.type.name = storage->name;
    built.type.cache = (weft_type_cache){&storage->type, &storage->key};
    *storage = built;
    return &storage->type;
}
