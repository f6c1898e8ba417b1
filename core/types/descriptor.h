/* Type descriptors, apart from any world: the key of one, and a copy of it. */
#ifndef WF_TYPES_DESCRIPTOR_H
#define WF_TYPES_DESCRIPTOR_H

#include "core/base/memory.h"

#include <weft/type.h>

/* What a descriptor must be before anything else may look into it. */

/* It looks at no more than WEFT_MAX_FIELDS fields, however the nested types refer to each other. */
bool wf_descriptor_is_valid(const weft_type *type);

/* Says what is wrong with a descriptor that is not. */
weft_status wf_report_invalid_type(const weft_world *world, const char *function,
                                   const weft_type *type);

/* A key is a hash of a type's name, layout and features, so it is the same in every world. The key
 * of an unsound descriptor matches no type, and so sends every look-up down the path that reports.
 */
typedef uint64_t wf_key;
#define WF_INVALID_KEY ((wf_key)1)

wf_key wf_compute_key(const weft_type *type);
/* Of a sound descriptor's name and layout alone. */
uint64_t wf_layout_hash(const weft_type *type);

/* The key, or 0 if it would have to be computed. For quick paths, which call nothing. */
static inline wf_key wf_cached_key(const weft_type *type) {
    /* A descriptor that was copied, perhaps to be renamed, does not own the cell that it names. */
    if (WF_UNLIKELY(!type || type->cache.owner != type)) return 0;
    /* Relaxed: every thread computes the same key, and it publishes nothing else. */
    return __atomic_load_n(type->cache.key, __ATOMIC_RELAXED);
}

static inline wf_key wf_key_of(const weft_type *type) {
    const wf_key key = wf_cached_key(type);
    return WF_LIKELY(key) ? key : wf_compute_key(type);
}

/* A descriptor that needs nothing outside its own memory: fields, names and nested types follow it.
 */
typedef struct wf_descriptor {
    weft_type type; /* Its `align` is never 0. */
    wf_key key;
} wf_descriptor;

static inline size_t wf_align_of(const weft_type *type) {
    const size_t largest_natural = 16;
    if (type->align) return type->align;
    return type->size ? wf_min(type->size & -type->size, largest_natural) : 1;
}

/* How many bytes of `extra` a copy of a sound descriptor needs: a multiple of 8. */
size_t wf_descriptor_extra_size(const weft_type *type);
void wf_descriptor_copy(wf_descriptor *copy, void *extra, const weft_type *type);
/* Takes all that is not layout from a descriptor with the same layout, for nested types too. */
void wf_descriptor_rebind(wf_descriptor *copy, const weft_type *type);

/*
 * Which callbacks and flags a declaration has. They are part of its key, so that two modules' types
 * of one name and layout stay apart on every path. Callbacks count by the names that the macros
 * saw, and not by address: a header's static functions have other addresses in each source file.
 */

enum { WF_MAX_MERGED_KEYS = 1024 };

/* Never 0. A copy of a descriptor from the macros has its original's, since a program may register
 * such a copy, with callbacks that need a context, and go on with the original. */
uint64_t wf_features_of(const weft_type *type);
/* How two declarations differ, as in "only one of them has .destroy". */
const char *wf_feature_difference(const weft_type *a, const weft_type *b);
/* Hashes of the last names in the path of the file that declares the type. 0 if it is unknown. */
uint64_t wf_origin_of(const weft_type *type);
/* Whether they may be of one file: a compiler may be given a longer or a shorter path to it. */
bool wf_origins_agree(uint64_t a, uint64_t b);

/* A world's keys cannot change. So where weft_type_register gives a type other features, the new
 * declaration takes the old key: in the whole process, since each source file of a plugin has a
 * descriptor of its own, and keys are computed without a world. */
void wf_merge_keys(const weft_type *type, wf_key key);
bool wf_can_merge_keys(void);
/* The key that `key` has been merged into, or itself. */
wf_key wf_resolve_key(wf_key key);

#endif
