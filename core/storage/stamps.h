/*
 * Change stamps: when each column of each granule of rows was last written. A granule is the
 * smallest block that its archetype can have, so a block is whole granules at any row count.
 *
 * A system's stamp is the world's `now` plus its serial position, and only the caller's thread
 * advances `now`, so no stamp depends on timing. A world keeps no stamps until something needs
 * them.
 *
 * A restore rolls these stamps back together with the cursors, so that a replay skips the same
 * blocks, but it never rolls back `now`. Beside each stamp is that of the last restore which
 * replaced its values. A reader that is not rolled back uses the later of the two.
 *
 * A region is a run of granules. It has one stamp for each column, which is at least every stamp of
 * that column in its granules, so a search for changes skips whole regions. The first region has
 * none and is always searched, so a small archetype pays nothing for them.
 */
#ifndef WF_STORAGE_STAMPS_H
#define WF_STORAGE_STAMPS_H

#include "core/storage/archetype.h"

#define WF_INITIAL_STAMPS ((wf_stamps){.now = 2})
/* How far `now` moves with each stage: past every position. */
#define WF_STAMPS_PER_STAGE (WEFT_MAX_SYSTEMS + 1)

#define WF_GRANULES_PER_REGION ((size_t)64)

/* The stamp up to which a reader has seen changes. Its chunks advance it concurrently, so it also
 * holds the stamp of the previous pass. */
typedef struct wf_cursor {
    _Atomic wf_stamp previous;
    _Atomic wf_stamp latest;
} wf_cursor;

/* Between two passes, `latest` is all of a cursor's state. */
static inline wf_stamp wf_cursor_get(const wf_cursor *cursor) {
    return atomic_load_explicit(&cursor->latest, memory_order_relaxed);
}

static inline void wf_cursor_set(wf_cursor *cursor, wf_stamp latest) {
    atomic_store_explicit(&cursor->latest, latest, memory_order_relaxed);
}

/* One reader's pass over a query. */
typedef struct wf_pass {
    wf_stamp stamp;     /* For what it writes. */
    wf_stamp since;     /* Anything with a higher stamp counts as changed. */
    bool sees_restores; /* Its filter counts what a restore has replaced as changed. */
} wf_pass;

/* Makes the world keep stamps from now on. All rows count as changed. False if there is no
 * memory. */
bool wf_stamps_start(weft_world *world);

/* Returns a stamp that is at least that of every earlier change, and below that of every later one.
 * Not during a stage. */
static inline wf_stamp wf_stamps_mark(wf_stamps *stamps) {
    stamps->now += 2;
    return stamps->now - 1;
}

static inline size_t wf_granule_rows(const wf_archetype *archetype) {
    return (size_t)1 << archetype->granule_shift;
}

static inline size_t wf_region_rows(const wf_archetype *archetype) {
    return WF_GRANULES_PER_REGION << archetype->granule_shift;
}

/* The functions below need a world that keeps stamps. A NULL `column` means the stamp of the rows
 * themselves: when a row last entered the granule, left it, moved, or changed its parent. */

/* A granule has this many stamps of writes, and then as many of restores. */
static inline size_t wf_stamp_count(const wf_archetype *archetype) {
    return (size_t)archetype->column_count + 1;
}

static inline _Atomic wf_stamp *wf_granule_stamps(const wf_archetype *archetype, size_t row) {
    WF_ASSERT(archetype->stamps);
    return &archetype->stamps[(row >> archetype->granule_shift) * 2 * wf_stamp_count(archetype)];
}

static inline size_t wf_stamp_index(const wf_archetype *archetype, const wf_column *column) {
    return column ? (size_t)(column - archetype->columns) : archetype->column_count;
}

static inline _Atomic wf_stamp *wf_stamp_at(const wf_archetype *archetype, const wf_column *column,
                                            size_t row) {
    return wf_granule_stamps(archetype, row) + wf_stamp_index(archetype, column);
}

/* Whether any granule of these rows has been written after `since`, in this timeline. */
bool wf_written_since(const wf_archetype *archetype, const wf_column *column, size_t first,
                      size_t count, wf_stamp since);
/* Whether any has been written or restored. */
bool wf_changed_since(const wf_archetype *archetype, const wf_column *column, size_t first,
                      size_t count, wf_stamp since);

/* The first row of the next region, from the one that begins at `first`, that may have been written
 * or restored after `since` in `width` columns from the one at `index`; or a row that is not below
 * the archetype's count. `first` is not 0. Nothing may write those stamps meanwhile. */
size_t wf_next_changed_region(const wf_archetype *archetype, size_t index, size_t width,
                              size_t first, wf_stamp since);

void wf_stamp_rows(const wf_archetype *archetype, const wf_column *column, size_t first,
                   size_t count, wf_stamp stamp);

void wf_stamp_regions_slow(const wf_archetype *archetype, size_t index, size_t first, size_t last,
                           wf_stamp stamp);

/* Whoever raises the stamps of the rows from `first` to `last`, inclusive, must also call this. */
static inline void wf_stamp_regions(const wf_archetype *archetype, size_t index, size_t first,
                                    size_t last, wf_stamp stamp) {
    if (last >= wf_region_rows(archetype))
        wf_stamp_regions_slow(archetype, index, first, last, stamp);
}

/* Sets the restore stamp of the row's granule. Relaxed: no other thread has the world. */
static inline void wf_stamp_restore(const wf_archetype *archetype, size_t index, size_t row,
                                    wf_stamp now) {
    atomic_store_explicit(wf_granule_stamps(archetype, row) + wf_stamp_count(archetype) + index,
                          now, memory_order_relaxed);
    wf_stamp_regions(archetype, index, row, row, now);
}

/* Rows that come from elsewhere are new to the queries that see them here, in every column. */
void wf_stamp_arrival(const wf_archetype *archetype, size_t first, size_t count, wf_stamp now);
/* Records that `row` was removed, and row `swap_source`, which may be the same, moved into the
 * hole. */
void wf_stamp_departure(const wf_archetype *archetype, size_t row, size_t swap_source,
                        wf_stamp now);

/* Gives the archetype stamps for exactly `rows`. On failure it is unchanged. */
bool wf_stamps_resize(wf_archetype *archetype, const weft_allocator *allocator, size_t rows);

#endif
