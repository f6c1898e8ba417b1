/*
 * The rows of all entities that have one set of types.
 *
 * Rows live in segments. A segment is one allocation with an array of ids and an array for each
 * column. The first grows by copying until it fills a huge page or two; after that, whole ones are
 * added. So three entities cost little, a million are never copied, and runs stay long.
 */
#ifndef WF_STORAGE_ARCHETYPE_H
#define WF_STORAGE_ARCHETYPE_H

#include "core/types/types.h"

/* Describes one array in each segment. A split type's own column has no bytes: each of its fields
 * has a column, after those of all the types. */
typedef struct wf_column {
    wf_key key;
    size_t offset;  /* Where its array starts, in every segment. */
    uint32_t size;  /* Of one value; 0 for a tag. */
    uint32_t split; /* The distance from this column to those of its fields, or 0. */
    wf_type *type;
} wf_column;

typedef struct wf_segment {
    char *memory;
    uint32_t id; /* In the world's directory; 0 until it is listed there. */
} wf_segment;

typedef struct wf_archetype {
    wf_segment *segments; /* Points at `only_segment` until there are two. */
    wf_segment only_segment;
    uint32_t count;
    /* At least the most rows that it has needed in this period, within `capacity`. */
    uint32_t peak;
    uint32_t row_shift; /* A full segment has 2^row_shift rows. */
    uint32_t row_mask;
    uint32_t column_count;
    uint32_t lookup_mask;
    uint32_t id;
    wf_column *columns;            /* Sorted by type name, and ended by one with key 0. */
    struct wf_match *hook_matches; /* Those of hooks, in the order of their creation. */
    struct wf_slab *slab;          /* The slab that holds its only segment, or NULL. */

    uint32_t array_count;   /* The length of `columns`, with end marks and split types' fields. */
    uint32_t granule_shift; /* A stamp covers 2^granule_shift rows. */
    _Atomic wf_stamp *stamps;
    size_t stamps_size; /* In bytes. */
    size_t capacity;
    size_t segment_size;     /* In bytes. */
    size_t segment_capacity; /* Of the array `segments`; 0 while that is `only_segment`. */
    size_t row_size;         /* In bytes, including the id. */
    uint64_t signature;      /* The sum of its types' keys, so that one type is easily added. */
    uint64_t bloom;          /* A Bloom filter of its types, which rejects most queries quickly. */
    bool was_packed;         /* It has been in a slab since the last trim. */
    bool has_margins;        /* Each array ends in spare bytes for a checked world to watch. */

    /* What change/reclaim.h goes by, with `peak`. */
    uint32_t earlier_peak;
    uint32_t kept;         /* The rows that a clear has promised to keep until a trim. */
    atomic_bool looked_up; /* A change has passed through it in this period, perhaps with no row. */
    bool expired;          /* It is empty, and about to be freed. */

    /* Maintained by wf_set_row_count and query/query.c. */
    bool had_rows; /* Whether it had rows when its queries were last updated. */
    bool dirty;    /* It is on the catalog's `dirty` list. */
    struct wf_archetype *next_dirty;
    struct wf_match *matches;

    /* A hash table from keys to column indexes. An empty slot holds `column_count`. */
    uint16_t lookup[];
} wf_archetype;

/* One allocation that holds the segments of several small archetypes, after this header. */
typedef struct wf_slab {
    size_t size;
    size_t used;
    size_t ref_count; /* The segments in it. The last to leave frees it. */
} wf_slab;

/* A segment that growth has replaced, kept while a caller's input may still point into it. */
typedef struct wf_retired {
    void *memory;
    size_t size;
    wf_slab *slab;
} wf_retired;

void wf_retired_free(wf_retired retired, const weft_allocator *allocator);

/* Relaxed: any thread of a flush may store this, and it is read after the flush. */
static inline void wf_note_look_up(wf_archetype *archetype) {
    if (!atomic_load_explicit(&archetype->looked_up, memory_order_relaxed))
        atomic_store_explicit(&archetype->looked_up, true, memory_order_relaxed);
}

static inline bool wf_has_split_types(const wf_archetype *archetype) {
    return archetype->array_count != archetype->column_count + 1;
}

static inline uint64_t wf_bloom_bit(wf_key key) {
    return (uint64_t)1 << ((key >> 32) & 63);
}

static inline const wf_column *wf_column_of(const wf_archetype *archetype, wf_key key) {
    for (size_t slot = key;; slot++) {
        const wf_column *column =
            &archetype->columns[archetype->lookup[slot & archetype->lookup_mask]];
        if (WF_LIKELY(column->key == key)) return column;
        if (!column->key) return NULL;
    }
}

static inline size_t wf_segments_for(const wf_archetype *archetype, size_t rows) {
    return (rows + archetype->row_mask) >> archetype->row_shift;
}

/* Where a row lies: its segment, and its index in that segment's arrays. */
typedef struct wf_place {
    char *segment;
    size_t index;
} wf_place;

static inline wf_place wf_place_of(const wf_archetype *archetype, size_t row) {
    return (wf_place){archetype->segments[row >> archetype->row_shift].memory,
                      row & archetype->row_mask};
}

static inline char *wf_value_at(wf_place place, const wf_column *column) {
    return place.segment + column->offset + place.index * column->size;
}

static inline weft_entity *wf_id_at(wf_place place) {
    return (weft_entity *)(void *)place.segment + place.index;
}

/* How many bytes after the last row of each array an archetype with margins has. */
static inline size_t wf_margin_size(const wf_column *column) {
    return column->size ? wf_max(column->size, WF_CACHE_LINE) : 0;
}

/* `types` are distinct, and sorted by name. */
wf_archetype *wf_archetype_create(const weft_allocator *allocator, wf_type *const *types,
                                  size_t count, bool has_margins);
/* Gives transient columns no bytes. The archetype must have no storage yet. The number of rows in a
 * granule and in a segment stays the same. */
void wf_archetype_omit_transient(wf_archetype *archetype);
/* Its values must have been destroyed. */
void wf_archetype_destroy(wf_archetype *archetype, const weft_allocator *allocator);

/* The capacity that the archetype would have after growing to hold `rows`. */
size_t wf_archetype_grown_capacity(const wf_archetype *archetype, size_t rows);
/* If `retired` is not NULL, a replaced segment goes there, and the caller frees it. */
bool wf_archetype_grow(wf_archetype *archetype, const weft_allocator *allocator, size_t rows,
                       wf_retired *retired);

/* The most bytes of a slab that an archetype with one segment needs for `rows`. */
size_t wf_archetype_packed_size(const wf_archetype *archetype, size_t rows);
void wf_archetype_pack(wf_archetype *archetype, const weft_allocator *allocator, size_t rows,
                       wf_slab *slab);

/* Frees the segments beyond `rows`, which is at least its count and 1. With `may_move`, a first
 * segment that is too large is replaced. False if there was no memory for that. */
bool wf_archetype_shrink(wf_archetype *archetype, const weft_allocator *allocator, size_t rows,
                         bool may_move);
/* Shrinks the storage of an archetype that has rows. */
bool wf_archetype_trim(wf_archetype *archetype, const weft_allocator *allocator);

size_t wf_archetype_reserved_bytes(const wf_archetype *archetype);

/* Whether any of its types has `destroy`. */
bool wf_archetype_owns_values(const wf_archetype *archetype);

/* Finds the archetype with the same types as `like`, which may belong to another world, or returns
 * NULL. */
wf_archetype *wf_archetype_find_like(const wf_hash_table *by_signature, const wf_archetype *like);

/* The order in which queries visit archetypes. It depends on the names of their types alone. */
int wf_archetype_compare(const wf_archetype *a, const wf_archetype *b);

/* The same, for sorting pointers to them. */
int wf_compare_archetypes(const void *a, const void *b);

/* The rows in each block, when the archetype has `count`: a power of two that divides a segment. */
size_t wf_block_rows(const wf_archetype *archetype, size_t count);

/* A set of one archetype's columns. Words beyond its columns are never set or read. */
typedef struct wf_column_set {
    const wf_archetype *archetype;
    uint64_t bits[WEFT_MAX_TYPES / 64];
} wf_column_set;

static inline void wf_column_set_init(wf_column_set *set, const wf_archetype *archetype) {
    set->archetype = archetype;
    for (size_t word = 0; word * 64 < archetype->column_count; word++)
        set->bits[word] = 0;
}

/* Does nothing if the archetype lacks the type. */
static inline void wf_column_set_add(wf_column_set *set, wf_key key) {
    const wf_column *column = wf_column_of(set->archetype, key);
    if (!column) return;
    const size_t index = (size_t)(column - set->archetype->columns);
    set->bits[index / 64] |= UINT64_C(1) << index % 64;
}

/* NULL is the empty set. */
static inline bool wf_column_set_has(const wf_column_set *set, wf_key key) {
    const wf_column *column = set ? wf_column_of(set->archetype, key) : NULL;
    if (!column) return false;
    const size_t index = (size_t)(column - set->archetype->columns);
    return set->bits[index / 64] >> index % 64 & 1;
}

#endif
