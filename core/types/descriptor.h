/* Type descriptors, apart from any world: the key of one, and a copy of it. */
#ifndef WF_DESCRIPTOR_H
#define WF_DESCRIPTOR_H

#include "core/base/memory.h"
#include "core/types/soundness.h"

/* A key is a hash of a type's name, layout and features, so it is the same in every world. The key
 * of an unsound descriptor matches no type, and so sends every look-up down the path that reports.
 */
typedef uint64_t wf_key;
#define WF_UNSOUND_KEY ((wf_key)1)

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

#endif
