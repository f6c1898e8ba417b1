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

/* Segment ids are below this. A flush uses the higher values of a slot's `segment`. */
#define WF_MAX_SEGMENTS (UINT32_C(1) << 31)

/* False if the slot's segment has no shortcut for `key`, which may be 0. */
WF_ALWAYS_INLINE bool wf_shortcut_value(const wf_shortcuts *shortcuts, const wf_slot *slot,
                                        wf_key key, size_t size, void **value) {
    /* In bytes, and grouped so that few instructions wait for the slot. */
    const char *home =
        (const char *)shortcuts + (key & (sizeof(wf_shortcuts) - sizeof(wf_shortcut)));
    const wf_shortcut *shortcut =
        (const wf_shortcut *)(const void *)(home + slot->segment * sizeof(wf_shortcuts));
    if (WF_UNLIKELY(shortcut->key != key)) {
        shortcut += key & sizeof(wf_shortcut) ? -1 : 1;
        if (shortcut->key != key) return false;
    }
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): an origin need not lie in any object. */
    *value = (void *)(uintptr_t)(shortcut->origin + slot->row * size);
    return true;
}

static inline void wf_slot_place(wf_slot *slot, const wf_archetype *archetype, uint32_t row) {
    wf_slot_point(slot, archetype->segments[row >> archetype->row_shift].id, row);
}

/* Makes room for `extra` more segments. */
bool wf_directory_reserve(wf_directory *directory, const weft_allocator *allocator, size_t extra);
/* Whether the directory's entries for the archetype's segments are up to date. */
bool wf_directory_is_current(const wf_directory *directory, const wf_archetype *archetype);

/* Call it when rows move, or a segment's id, an archetype or its `peak` may have gone. */
void wf_forget_recent(wf_catalog *catalog);

/* Every change of a row count, or of where rows lie, ends with this. */
static inline void wf_note_rows_changed(wf_catalog *catalog) {
    catalog->version++;
    atomic_store_explicit(&catalog->has_user_pointers, false, memory_order_relaxed);
}

/* The one way to empty or fill an archetype. */
static inline void wf_set_row_count(wf_catalog *catalog, wf_archetype *archetype, uint32_t count) {
    WF_ASSERT(count <= archetype->capacity);
    const bool was_empty = !archetype->count;
    archetype->count = count;
    wf_note_rows_changed(catalog);
    if (WF_LIKELY(was_empty == !count)) return;
    catalog->occupied = was_empty ? catalog->occupied + 1 : catalog->occupied - 1;
    if (archetype->dirty) return;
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

/* Raises the archetype's `peak`, and grows it if need be. If `retired` is not NULL, a replaced
 * segment goes there, and the caller frees it. */
bool wf_grow_rows(wf_catalog *catalog, const weft_allocator *allocator, wf_archetype *archetype,
                  size_t rows, wf_retired *retired);

static inline bool wf_reserve_rows(wf_catalog *catalog, const weft_allocator *allocator,
                                   wf_archetype *archetype, size_t rows, wf_retired *retired) {
    return WF_LIKELY(rows <= archetype->peak) ||
           wf_grow_rows(catalog, allocator, archetype, rows, retired);
}

/* Frees what it can of the capacity beyond `rows`, but moves no row that the user may point to. */
void wf_shrink_rows(wf_catalog *catalog, const weft_allocator *allocator, wf_archetype *archetype,
                    size_t rows);

/* About the bytes that an archetype takes beside its rows, with its matches. */
#define WF_ARCHETYPE_OVERHEAD ((size_t)2 << 10)
/* A world may grow by this much in any period; see change/reclaim.h. */
#define WF_MIN_PERIOD_BUDGET ((size_t)2 << 20)

/* If many small archetypes are scattered over the heap, moves them into slabs. */
void wf_catalog_pack(wf_catalog *catalog, const weft_allocator *allocator);

/* All archetypes, in query order. The array is valid until an archetype is made or freed. */
wf_archetype *const *wf_catalog_in_order(wf_catalog *catalog);

/* The newest archetype must never have had rows, and must have no matches. */
void wf_catalog_remove_newest(weft_world *world);

/* Frees the `expired` archetypes, which must have no matches. The others get new ids. */
void wf_catalog_remove_expired(weft_world *world);

/* Shrinks every archetype, none of which may be empty. False if some could not be shrunk. */
bool wf_catalog_trim(weft_world *world);
/* Frees the room that freed archetypes have left in slabs and tables. Every capacity stays. */
void wf_catalog_compact(weft_world *world);

/* No archetype may have rows. */
void wf_catalog_release(weft_world *world);

#endif
