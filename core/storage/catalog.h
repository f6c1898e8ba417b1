/* A world's archetypes: finding or making the one for a set of types, and freeing empty ones. */
#ifndef WF_CATALOG_H
#define WF_CATALOG_H

#include "core/storage/directory.h"
#include "core/storage/stamps.h"

#define WF_HINTED_VALUES 16

/* Where the latest instant spawn went. It is checked at each use, so nothing keeps it current. */
typedef struct wf_spawn_hint {
    uint32_t archetype;
    uint32_t count;
    uint8_t columns[WF_HINTED_VALUES]; /* Of each value: 0 to `count` less one, in some order. */
} wf_spawn_hint;

typedef struct wf_catalog {
    wf_stamps stamps;
    WF_VECTOR(wf_archetype *) all; /* By id, with room to sort a copy. */
    wf_index by_signature;
    wf_directory directory;
    WF_VECTOR(wf_type *) wanted; /* Scratch: the types of an archetype about to be made. */
    /* Those that have been emptied or filled since their queries were last told. */
    wf_archetype *flagged;
    uint64_t version; /* Rises whenever a row count changes, or rows move to other memory. */
    /* Whether the user may hold a pointer to a component, which packing would end before its time.
     */
    atomic_bool lent;
    /* The lowest stamp under which the user got a pointer to write through, or 0; and `version`
     * then, since a structural change ends the pointer. */
    wf_stamp write_pointer_stamp;
    uint64_t write_pointer_version;
    size_t regrowths; /* Since the last thought of packing. */
    wf_spawn_hint spawn_hint;
} wf_catalog;

/* The one way to change a row count. */
static inline void wf_set_row_count(wf_catalog *catalog, wf_archetype *archetype, uint32_t count) {
    archetype->count = count;
    catalog->version++;
    atomic_store_explicit(&catalog->lent, false, memory_order_relaxed);
    if ((count != 0) == archetype->occupied || archetype->flagged) return;
    archetype->flagged = true;
    archetype->next_flagged = catalog->flagged;
    catalog->flagged = archetype;
}

/* A write through a pointer that the user has kept gets no new stamp. So a reader that must miss no
 * write goes on from this, and not from its `mark`. */
static inline wf_stamp wf_before_write_pointers(const wf_catalog *catalog, wf_stamp mark) {
    const wf_stamp stamp = catalog->write_pointer_stamp;
    return stamp && stamp <= mark && catalog->write_pointer_version == catalog->version ? stamp - 1
                                                                                        : mark;
}

static inline void wf_note_write_pointer(wf_catalog *catalog, wf_stamp stamp) {
    catalog->write_pointer_stamp = wf_before_write_pointers(catalog, stamp - 1) + 1;
    catalog->write_pointer_version = catalog->version;
}

/* With `retired`, a replaced segment is the caller's to free. */
bool wf_grow_rows(wf_catalog *catalog, const weft_allocator *allocator, wf_archetype *archetype,
                  size_t rows, wf_retired *retired);

static inline bool wf_reserve_rows(wf_catalog *catalog, const weft_allocator *allocator,
                                   wf_archetype *archetype, size_t rows, wf_retired *retired) {
    return WF_LIKELY(rows <= archetype->capacity) ||
           wf_grow_rows(catalog, allocator, archetype, rows, retired);
}

/* packing.c: if many small archetypes lie scattered, moves them together. */
void wf_catalog_pack(wf_catalog *catalog, const weft_allocator *allocator);

/* The archetype with the types of `values`, which it registers. A repeated type is refused. */
weft_status wf_archetype_for(weft_world *world, const char *call, const weft_value *values,
                             size_t count, wf_archetype **found);

/* Makes the archetype of some registered types, which the world lacks. */
weft_status wf_archetype_add(weft_world *world, const char *call, wf_type *const *types,
                             size_t count, wf_archetype **made);

/* The archetype that differs from `from` by `type` alone, be that added or removed. */
weft_status wf_archetype_beside(weft_world *world, const char *call, const wf_archetype *from,
                                wf_type *type, wf_archetype **found);

weft_status wf_refuse_repeat(const weft_world *world, const char *call, const weft_type *type);

/* All of them, as a query would visit them. It lasts until an archetype is made or freed. */
wf_archetype *const *wf_catalog_in_order(wf_catalog *catalog);

/* Frees all but the first `count`. They have never had rows, and no query is younger. */
void wf_catalog_retract(weft_world *world, size_t count);

/* Frees the empty archetypes, and shrinks the others. False if some could not be shrunk. */
bool wf_catalog_trim(weft_world *world);

/* No archetype may have rows. */
void wf_catalog_release(weft_world *world);

#endif
