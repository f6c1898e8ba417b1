/* Finds objects by a hash. Several may share one, so the caller compares what it gets. */
#ifndef WF_INDEX_H
#define WF_INDEX_H

#include "core/base/memory.h"

typedef struct wf_index_entry {
    uint64_t hash;
    void *object; /* NULL in an empty entry. */
} wf_index_entry;

typedef struct wf_index {
    wf_index_entry *entries;
    size_t capacity; /* 0, or a power of two that is at least twice `count`. */
    size_t count;
} wf_index;

/* The next object with `hash`, or NULL. `*probe` starts at 0. */
static inline void *wf_index_next(const wf_index *index, uint64_t hash, size_t *probe) {
    if (!index->count) return NULL;
    for (;;) {
        const wf_index_entry *entry = &index->entries[(hash + (*probe)++) & (index->capacity - 1)];
        if (entry->hash == hash || !entry->object) return entry->object;
    }
}

/* Makes room for one wf_index_insert. */
bool wf_index_reserve(wf_index *index, const weft_allocator *allocator);
void wf_index_insert(wf_index *index, uint64_t hash, void *object);
void wf_index_remove(wf_index *index, uint64_t hash, const void *object);
/* Shrinks the index to fit, if the memory for that can be had. */
void wf_index_trim(wf_index *index, const weft_allocator *allocator);
void wf_index_release(wf_index *index, const weft_allocator *allocator);

#endif
