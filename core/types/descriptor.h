/* Type descriptors, independent of any world: their validity, their keys, and copies of them. */
#ifndef WF_TYPES_DESCRIPTOR_H
#define WF_TYPES_DESCRIPTOR_H

#include "core/base/memory.h"

#include <weft/type.h>

/* The stated alignment, or for 0 the natural one of the type's size. */
static inline size_t wf_align_of(const weft_type *type) {
    const size_t largest_natural = 16;
    if (type->align) return type->align;
    return type->size ? wf_min(type->size & -type->size, largest_natural) : 1;
}

/* Validity (descriptor_check.c). No other code may look into a descriptor that is not valid. */

/* Looks at no more than WEFT_MAX_FIELDS fields, however the nested types refer to each other. */
bool wf_descriptor_is_valid(const weft_type *type);
/* Reports what is wrong with an invalid descriptor. */
weft_status wf_report_invalid_type(const weft_world *world, const char *function,
                                   const weft_type *type);

/*
 * A fingerprint says which callbacks and flags a declaration has; copies keep it in
 * `traits.features`. It is part of the key, so that two plugins' types of one name and layout are
 * never confused. Callbacks count by the names that the macros saw, and not by address: a header's
 * static functions have a different address in each source file.
 */

/* Never 0. A copy of a descriptor from the macros has its original's fingerprint, since a program
 * may register such a copy, with callbacks that need a context, and go on using the original. */
uint64_t wf_fingerprint_of(const weft_type *type);
/* How two declarations differ, as in "only one of them has .destroy". */
const char *wf_fingerprint_difference(const weft_type *a, const weft_type *b);

/* An origin identifies the source file that declares a type, by hashes of the last components of
 * its path. 0 if the file is unknown. */
uint64_t wf_origin_of(const weft_type *type);
/* Whether two origins may be one file: a compiler may be given a longer or a shorter path to it. */
bool wf_origins_agree(uint64_t a, uint64_t b);

/* A key is a hash of a type's name, layout and fingerprint, so it is the same in every world. */
typedef uint64_t wf_key;

/* The key of an invalid descriptor. It matches no type, so every look-up reaches its error path. */
#define WF_INVALID_KEY ((wf_key)1)

/* Hashes the name and layout of a valid descriptor. */
uint64_t wf_layout_hash(const weft_type *type);
/* Validates the descriptor, and caches the key if the descriptor has a cache of its own. */
wf_key wf_compute_key(const weft_type *type);

/* The key, or 0 if it would have to be computed. For fast paths, which make no calls. */
static inline wf_key wf_cached_key(const weft_type *type) {
    /* A descriptor that was copied, perhaps to be renamed, points to its original's cache. */
    if (WF_UNLIKELY(!type || type->cache.owner != type)) return 0;
    /* Relaxed: every thread computes the same key, and it publishes nothing else. */
    return __atomic_load_n(type->cache.key, __ATOMIC_RELAXED);
}

static inline wf_key wf_key_of(const weft_type *type) {
    const wf_key key = wf_cached_key(type);
    return WF_LIKELY(key) ? key : wf_compute_key(type);
}

/*
 * The keys in a world cannot change. So when weft_type_register gives a type another fingerprint,
 * the new declaration's key is merged into the old one. That holds for the whole process, since
 * each source file of a plugin has its own descriptor, and keys are computed without a world.
 */

enum { WF_MAX_MERGED_KEYS = 1024 };

/* Whether there is room for one more merge. */
bool wf_can_merge_keys(void);
/* From now on `type`, and every descriptor like it, has `key`. */
void wf_merge_keys(const weft_type *type, wf_key key);

/* A self-contained copy of a descriptor. Its fields, names and nested types are in `extra`. */
typedef struct wf_descriptor {
    weft_type type; /* Its `align` is never 0. */
    wf_key key;
} wf_descriptor;

/* How many bytes of `extra` a copy of a valid descriptor needs: a multiple of 8. */
size_t wf_descriptor_extra_size(const weft_type *type);
void wf_descriptor_copy(wf_descriptor *copy, void *extra, const weft_type *type);
/* Takes the callbacks, and all else but the layout, from a descriptor with the same layout. It does
 * so for nested types too. */
void wf_descriptor_rebind(wf_descriptor *copy, const weft_type *type);

#endif
