/* A world's archetypes: finding or making the one for a set of types, and freeing empty ones. */
#ifndef WF_STORAGE_CATALOG_H
#define WF_STORAGE_CATALOG_H

#include "core/storage/archetype.h"
#include "core/storage/entities.h"

/*
 * A world's segments by id: what an entity's slot leads to.
 *
 * A look-up by handle misses the cache twice, at the slot and at the value, and a core overlaps the
 * misses of as many look-ups as it can hold instructions for. So each segment has shortcuts, which
 * lead from a type's key straight to its array. They are a cache: a type that finds none goes by
 * way of the archetype.
 */

#define WF_SHORTCUTS 16

typedef struct wf_shortcut {
    wf_key key; /* WF_INVALID_KEY if unused, which no descriptor has cached. */
    /* Where the value of the archetype's row 0 would lie, if this segment reached back to it. */
    uint64_t origin;
} wf_shortcut;

typedef struct wf_shortcuts {
    wf_shortcut by_key[WF_SHORTCUTS];
} wf_shortcuts;

_Static_assert(sizeof(wf_shortcuts) == 1 << WF_PROBE_BITS, "a slot holds their offset in bytes");

/* NULL if the slot's segment has none for `key`, which may be 0. */
WF_ALWAYS_INLINE const wf_shortcut *wf_shortcut_for(const wf_directory *directory,
                                                    const wf_slot *slot, wf_key key) {
    const char *all = (const char *)directory->shortcuts.items;
    const size_t own = wf_slot_packed(slot) & ~(uint32_t)WF_MAX_PROBES;
    const size_t home = key & (sizeof(wf_shortcuts) - sizeof(wf_shortcut));
    const wf_shortcut *shortcut = (const wf_shortcut *)(const void *)(all + home + own);
    if (WF_LIKELY(shortcut->key == key)) return shortcut;
    shortcut = (const wf_shortcut *)(const void *)(all + (home ^ sizeof(wf_shortcut)) + own);
    return shortcut->key == key ? shortcut : NULL;
}

static inline void wf_slot_place(wf_slot *slot, const wf_archetype *archetype, uint32_t row) {
    wf_slot_point(slot, archetype->segments[row >> archetype->row_shift].id, row);
}

/* Makes room to list `extra` segments. */
bool wf_directory_reserve(wf_directory *directory, const weft_allocator *allocator, size_t extra);
/* Lists an archetype's new segments, and takes note of where its first one now lies. */
void wf_directory_update(wf_directory *directory, wf_archetype *archetype);
/* For an archetype about to be freed, which never had rows. The ids at the end are used again. */
void wf_directory_remove(wf_directory *directory, const wf_archetype *archetype);
/* After segments have been freed: numbers those that are left afresh, and tells their entities. */
void wf_directory_rebuild(wf_directory *directory, const weft_allocator *allocator,
                          wf_entities *entities, wf_archetype *const *archetypes, size_t count);
/* Whether each of the archetype's segments is listed as it is now. */
bool wf_directory_is_current(const wf_directory *directory, const wf_archetype *archetype);
void wf_directory_release(wf_directory *directory, const weft_allocator *allocator);

/* The one way to change a row count. */
static inline void wf_set_row_count(wf_catalog *catalog, wf_archetype *archetype, uint32_t count) {
    archetype->count = count;
    catalog->version++;
    atomic_store_explicit(&catalog->has_user_pointers, false, memory_order_relaxed);
    if ((count != 0) == archetype->had_rows || archetype->dirty) return;
    archetype->dirty = true;
    archetype->next_dirty = catalog->dirty;
    catalog->dirty = archetype;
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

/* All of them, as a query would visit them. It lasts until an archetype is made or freed. */
wf_archetype *const *wf_catalog_in_order(wf_catalog *catalog);

/* It has never had rows, and no query matches it. */
void wf_catalog_remove_newest(weft_world *world);

/* Frees the empty archetypes, which no query may match, and shrinks the others. False if some could
 * not be shrunk. */
bool wf_catalog_trim(weft_world *world);

/* No archetype may have rows. */
void wf_catalog_release(weft_world *world);

#endif
