/* Every access is relaxed. The graph orders those of different systems, and the chunks of one
 * system that share a granule all store the same stamp. */
#include "core/storage/stamps.h"

#include "core/storage/catalog.h"

#include <string.h>

static wf_stamp load(const _Atomic wf_stamp *address) {
    return atomic_load_explicit(address, memory_order_relaxed);
}

static void raise_to(_Atomic wf_stamp *address, wf_stamp stamp) {
    if (load(address) < stamp) atomic_store_explicit(address, stamp, memory_order_relaxed);
}

/* For a stamp that other threads may be raising to other values. */
static void raise_shared(_Atomic wf_stamp *address, wf_stamp stamp) {
    for (wf_stamp seen = load(address); seen < stamp;)
        if (atomic_compare_exchange_weak_explicit(address, &seen, stamp, memory_order_relaxed,
                                                  memory_order_relaxed))
            return;
}

static size_t next_granule(const wf_archetype *archetype, size_t row) {
    return (row | (wf_granule_rows(archetype) - 1)) + 1;
}

bool wf_written_since(const wf_archetype *archetype, const wf_column *column, size_t first,
                      size_t count, wf_stamp since) {
    for (size_t row = first; row < first + count; row = next_granule(archetype, row))
        if (load(wf_stamp_at(archetype, column, row)) > since) return true;
    return false;
}

bool wf_changed_since(const wf_archetype *archetype, const wf_column *column, size_t first,
                      size_t count, wf_stamp since) {
    for (size_t row = first; row < first + count; row = next_granule(archetype, row))
        if (load(wf_stamp_at(archetype, column, row)) > since ||
            load(wf_restore_stamp_at(archetype, column, row)) > since)
            return true;
    return false;
}

void wf_stamp_rows(const wf_archetype *archetype, const wf_column *column, size_t first,
                   size_t count, wf_stamp stamp) {
    for (size_t row = first; row < first + count; row = next_granule(archetype, row))
        raise_to(wf_stamp_at(archetype, column, row), stamp);
}

void wf_stamp_arrival(const wf_archetype *archetype, size_t first, size_t count, wf_stamp now) {
    for (const wf_column *column = archetype->columns; column->key; column++)
        wf_stamp_rows(archetype, column, first, count, now);
    wf_stamp_rows(archetype, NULL, first, count, now);
}

void wf_stamp_departure(const wf_archetype *archetype, size_t row, size_t swap_source,
                        wf_stamp now) {
    _Atomic wf_stamp *hole = wf_granule_stamps(archetype, row);
    const _Atomic wf_stamp *source = wf_granule_stamps(archetype, swap_source);
    for (size_t i = 0; hole != source && i < 2 * wf_stamp_count(archetype); i++)
        raise_shared(&hole[i], load(&source[i]));
    raise_to(wf_stamp_at(archetype, NULL, row), now);
    raise_to(wf_stamp_at(archetype, NULL, swap_source), now);
}

bool wf_stamps_resize(wf_archetype *archetype, const weft_allocator *allocator, size_t rows) {
    const size_t granules = (rows + wf_granule_rows(archetype) - 1) >> archetype->granule_shift;
    const size_t size = granules * 2 * wf_stamp_count(archetype) * sizeof(wf_stamp);
    if (size == archetype->stamps_size) return true;
    void *stamps = size ? wf_alloc_zeroed(allocator, size) : NULL;
    if (size && !stamps) return false;
    if (stamps && archetype->stamps)
        memcpy(stamps, (void *)archetype->stamps, wf_min(size, archetype->stamps_size));
    wf_free(allocator, (void *)archetype->stamps, archetype->stamps_size);
    archetype->stamps = stamps;
    archetype->stamps_size = size;
    return true;
}

bool wf_stamps_start(weft_world *world) {
    wf_catalog *catalog = &world->catalog;
    if (catalog->stamps.on) return true;
    for (size_t i = 0; i < catalog->all.count; i++) {
        wf_archetype *archetype = catalog->all.items[i];
        if (!wf_stamps_resize(archetype, &world->allocator, archetype->capacity)) return false;
        wf_stamp_arrival(archetype, 0, archetype->count, catalog->stamps.now);
    }
    if (atomic_load_explicit(&catalog->has_user_pointers, memory_order_relaxed))
        wf_note_write_pointer(catalog, catalog->stamps.now);
    catalog->stamps.on = true;
    return true;
}
