/* Two hash tables with linear probing: one from hashes to objects, and a set of entity ids. */
#ifndef WF_BASE_HASH_TABLE_H
#define WF_BASE_HASH_TABLE_H

#include "core/base/memory.h"

typedef struct wf_hash_entry {
    uint64_t hash;
    void *object; /* NULL in an empty entry. */
} wf_hash_entry;

/* Several objects may share a hash, so the caller compares what it gets. All zero is empty. */
typedef struct wf_hash_table {
    wf_hash_entry *entries;
    size_t capacity; /* 0, or a power of two that is at least twice `count`. */
    size_t count;
} wf_hash_table;

/* The next object with `hash`, or NULL. `*probe` starts at 0. */
static inline void *wf_hash_table_next(const wf_hash_table *table, uint64_t hash, size_t *probe) {
    if (!table->count) return NULL;
    for (;;) {
        const wf_hash_entry *entry = &table->entries[(hash + (*probe)++) & (table->capacity - 1)];
        if (entry->hash == hash || !entry->object) return entry->object;
    }
}

/* Makes room for one wf_hash_table_insert. */
bool wf_hash_table_reserve(wf_hash_table *table, const weft_allocator *allocator);
void wf_hash_table_insert(wf_hash_table *table, uint64_t hash, void *object);
void wf_hash_table_remove(wf_hash_table *table, uint64_t hash, const void *object);
/* Shrinks the table to fit, unless the smaller one cannot be allocated. */
void wf_hash_table_trim(wf_hash_table *table, const weft_allocator *allocator);
void wf_hash_table_release(wf_hash_table *table, const weft_allocator *allocator);

#define WF_NOT_FOUND SIZE_MAX

/* A dense array of ids, and a table of their positions in it. Adding, finding and removing take
 * constant time, and the order of the ids does not depend on the table. All zero is empty. */
typedef struct wf_id_set {
    WF_VECTOR(weft_entity) ids;
    uint32_t *slots;   /* Each is a position plus one, or 0. At most half are taken. */
    size_t slot_count; /* A power of two, or 0. */
} wf_id_set;

/* The id's position, or WF_NOT_FOUND. */
size_t wf_id_set_find(const wf_id_set *set, weft_entity id);

static inline bool wf_id_set_has(const wf_id_set *set, weft_entity id) {
    return wf_id_set_find(set, id) != WF_NOT_FOUND;
}

/* Makes room for `count` ids in all. */
bool wf_id_set_reserve(wf_id_set *set, const weft_allocator *allocator, size_t count);
/* Appends an id that is not in the set. Room must have been reserved. */
void wf_id_set_put(wf_id_set *set, weft_entity id);
/* Moves the last id into `position`. */
void wf_id_set_remove_at(wf_id_set *set, size_t position);
/* Takes time in proportion to the ids, not the capacity. The array's contents stay readable. */
void wf_id_set_clear(wf_id_set *set);
/* Whether the table leads to each id, and to nothing else. */
bool wf_id_set_is_valid(const wf_id_set *set);
/* Shrinks the set to fit, unless the smaller arrays cannot be allocated. */
void wf_id_set_trim(wf_id_set *set, const weft_allocator *allocator);
void wf_id_set_release(wf_id_set *set, const weft_allocator *allocator);

#endif
