/*
 * The catalog of a world's archetypes, and the directory that maps a slot's segment id to one.
 *
 * A look-up by id misses the cache twice, at the slot and at the value, and a core overlaps the
 * misses of as many look-ups as fit in its instruction window. To keep a look-up short, each
 * segment has shortcuts, which lead from a type's key straight to its array. They are a cache: a
 * type that has none is found through the archetype.
 */
#ifndef WF_STORAGE_CATALOG_H
#define WF_STORAGE_CATALOG_H

#include "core/storage/archetype.h"
#include "core/storage/entities.h"

#define WF_SHORTCUTS 16

typedef struct wf_shortcut {
    wf_key key; /* WF_INVALID_KEY if unused, which no descriptor has cached. */
    /* The address that row 0's value would have, if this segment's array extended back to it. */
    uint64_t origin;
} wf_shortcut;

typedef struct wf_shortcuts {
    wf_shortcut by_key[WF_SHORTCUTS];
} wf_shortcuts;

_Static_assert(sizeof(wf_shortcuts) == 1 << WF_PROBE_BITS, "a slot holds their offset in bytes");

/* NULL if the slot's segment has no shortcut for `key`, which may be 0. */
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

/* Makes room for `extra` more segments. */
bool wf_directory_reserve(wf_directory *directory, const weft_allocator *allocator, size_t extra);
/* Whether the directory's entries for the archetype's segments are up to date. */
bool wf_directory_is_current(const wf_directory *directory, const wf_archetype *archetype);

/* The one way to change a row count. */
static inline void wf_set_row_count(wf_catalog *catalog, wf_archetype *archetype, uint32_t count) {
    WF_ASSERT(count <= archetype->capacity);
    archetype->count = count;
    catalog->version++;
    atomic_store_explicit(&catalog->has_user_pointers, false, memory_order_relaxed);
    if ((count != 0) == archetype->had_rows || archetype->dirty) return;
    archetype->dirty = true;
    archetype->next_dirty = catalog->dirty;
    catalog->dirty = archetype;
}

/* A write through a pointer that the user has kept gets no new stamp. So a reader that must miss no
 * write resumes from the stamp that this returns, instead of `mark`. */
static inline wf_stamp wf_before_write_pointers(const wf_catalog *catalog, wf_stamp mark) {
    const wf_stamp stamp = catalog->write_pointer_stamp;
    return stamp && stamp <= mark && catalog->write_pointer_version == catalog->version ? stamp - 1
                                                                                        : mark;
}

static inline void wf_note_write_pointer(wf_catalog *catalog, wf_stamp stamp) {
    catalog->write_pointer_stamp = wf_before_write_pointers(catalog, stamp - 1) + 1;
    catalog->write_pointer_version = catalog->version;
}

/* If `retired` is not NULL, a replaced segment goes there, and the caller frees it. */
bool wf_grow_rows(wf_catalog *catalog, const weft_allocator *allocator, wf_archetype *archetype,
                  size_t rows, wf_retired *retired);

static inline bool wf_reserve_rows(wf_catalog *catalog, const weft_allocator *allocator,
                                   wf_archetype *archetype, size_t rows, wf_retired *retired) {
    return WF_LIKELY(rows <= archetype->capacity) ||
           wf_grow_rows(catalog, allocator, archetype, rows, retired);
}

/* If many small archetypes are scattered over the heap, moves them into slabs. */
void wf_catalog_pack(wf_catalog *catalog, const weft_allocator *allocator);

/* All archetypes, in query order. The array is valid until an archetype is made or freed. */
wf_archetype *const *wf_catalog_in_order(wf_catalog *catalog);

/* The newest archetype must never have had rows, and must have no matches. */
void wf_catalog_remove_newest(weft_world *world);

/* Frees the empty archetypes, which must have no matches, and shrinks the others. False if some
 * could not be shrunk. */
bool wf_catalog_trim(weft_world *world);

/* No archetype may have rows. */
void wf_catalog_release(weft_world *world);

#endif
