#include "core/types/features.h"

#include "core/base/mix.h"
#include "core/types/fields.h"

#include <pthread.h>
#include <stdatomic.h>

#define CALLBACK(name) \
    { "." #name, "only one of them has ." #name }

/* Each has a bit, in this order. The bits above those hold a hash of the callbacks' names. */
static const struct feature {
    const char *designator; /* NULL for a flag. */
    const char *difference;
} features[] = {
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

enum { FEATURE_COUNT = sizeof features / sizeof *features };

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

static uint64_t own_features(const weft_type *type) {
    const weft_type_traits traits = wf_traits_of(type);
    const bool has[FEATURE_COUNT] = {
        type->destroy, type->copy,      type->init, type->hash,      type->save,
        type->to_json, type->from_json, type->lazy, type->transient, traits.is_pointer,
    };
    uint64_t bits = 0;
    uint64_t names = 0;
    for (unsigned i = 0; i < FEATURE_COUNT; i++) {
        bits |= (uint64_t)has[i] << i;
        if (has[i] && features[i].designator)
            names = mix_assigned(names, traits.members, features[i].designator);
    }
    return (names << 1 | 1) << FEATURE_COUNT | bits;
}

uint64_t wf_features_of(const weft_type *type) {
    const weft_type_traits traits = wf_traits_of(type);
    if (traits.features) return traits.features;
    return own_features(traits.size && type->cache.owner ? type->cache.owner : type);
}

const char *wf_feature_difference(const weft_type *a, const weft_type *b) {
    const uint64_t differing = wf_features_of(a) ^ wf_features_of(b);
    if (!differing) return "it was in use before it was registered over another";
    const int first = __builtin_ctzll(differing);
    return first < FEATURE_COUNT ? features[first].difference : "their callbacks have other names";
}

/* An origin has this many bits for each name in a path, from the file's own up. 0 ends it. */
enum { NAME_BITS = 16, NAME_MASK = (1 << NAME_BITS) - 1 };

static uint64_t origin_of_path(const char *path) {
    uint64_t origin = 0;
    unsigned shift = 0;
    size_t climbed = 0; /* Each ".." cancels a folder before it. */
    for (size_t end = strlen(path); end && shift < 64;) {
        size_t start = end;
        while (start && path[start - 1] != '/')
            start--;
        const size_t length = end - start;
        end = start ? start - 1 : 0;
        if (length <= 2 && strspn(path + start, ".") == length) {
            climbed += length == 2;
        } else if (climbed) {
            climbed--;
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

typedef struct merge {
    wf_key from;
    wf_key to;
} merge;

/* It only grows, and entries never change, so readers take no lock. */
static merge merges[WF_MAX_MERGED_KEYS];
static atomic_size_t merge_count;
static pthread_mutex_t merge_lock = PTHREAD_MUTEX_INITIALIZER;

bool wf_can_merge_keys(void) {
    /* Relaxed: no entry is read. */
    return atomic_load_explicit(&merge_count, memory_order_relaxed) < WF_MAX_MERGED_KEYS;
}

void wf_merge_keys(const weft_type *type, wf_key key) {
    if (wf_key_of(type) == key) return;
    const wf_key from = wf_compute_key(type); /* Its cell may be older than the latest merge. */
    pthread_mutex_lock(&merge_lock);
    const size_t count = atomic_load_explicit(&merge_count, memory_order_relaxed);
    if (from != key && count < WF_MAX_MERGED_KEYS) {
        merges[count] = (merge){from, key};
        /* Release: publishes the entry to wf_resolve_key. */
        atomic_store_explicit(&merge_count, count + 1, memory_order_release);
    }
    pthread_mutex_unlock(&merge_lock);
    (void)wf_compute_key(type); /* Renews the cell. */
    /* A copy has its original's key, so that cell is out of date too. */
    if (type->traits.file && !type->traits.features && type->cache.owner)
        (void)wf_compute_key(type->cache.owner);
}

wf_key wf_resolve_key(wf_key key) {
    /* Acquire: the entries below the count are complete. */
    const size_t count = atomic_load_explicit(&merge_count, memory_order_acquire);
    for (size_t i = 0; i < count; i++)
        if (merges[i].from == key) key = merges[i].to;
    return key;
}
