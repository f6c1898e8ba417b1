/* Every access is relaxed. The graph orders those of different systems, and the chunks of one
 * system that share a granule all store the same stamp. A region spans blocks, which different
 * systems may write at once, so its stamps are raised by compare-and-swap. They are written only
 * when they rise, about once for each system in a frame, so threads seldom contend for them. */
#include "core/storage/stamps.h"

#include "core/storage/catalog.h"

#include <string.h>

static wf_stamp load(const _Atomic wf_stamp *address) {
    return atomic_load_explicit(address, memory_order_relaxed);
}

/* Each of these two returns whether it has raised the stamp. */
static bool raise_to(_Atomic wf_stamp *address, wf_stamp stamp) {
    if (load(address) >= stamp) return false;
    atomic_store_explicit(address, stamp, memory_order_relaxed);
    return true;
}

/* For a stamp that other threads may be raising to other values. */
static bool raise_shared(_Atomic wf_stamp *address, wf_stamp stamp) {
    for (wf_stamp seen = load(address); seen < stamp;)
        if (atomic_compare_exchange_weak_explicit(address, &seen, stamp, memory_order_relaxed,
                                                  memory_order_relaxed))
            return true;
    return false;
}

static size_t region_of(const wf_archetype *archetype, size_t row) {
    return (row >> archetype->granule_shift) / WF_GRANULES_PER_REGION;
}

static size_t total_stamps(const wf_archetype *archetype) {
    return archetype->stamps_size / sizeof(wf_stamp);
}

/* The array has the stamps of granules from its front, and those of regions back from its end. */
static _Atomic wf_stamp *stamps_of_region(const wf_archetype *archetype, size_t region) {
    WF_ASSERT(region);
    return &archetype->stamps[total_stamps(archetype) - region * wf_stamp_count(archetype)];
}

__attribute__((noinline)) void wf_stamp_regions_slow(const wf_archetype *archetype, size_t index,
                                                     size_t first, size_t last, wf_stamp stamp) {
    const size_t last_region = region_of(archetype, last);
    for (size_t region = wf_max(region_of(archetype, first), 1); region <= last_region; region++)
        raise_shared(stamps_of_region(archetype, region) + index, stamp);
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
            load(wf_stamp_at(archetype, column, row) + wf_stamp_count(archetype)) > since)
            return true;
    return false;
}

size_t wf_next_changed_region(const wf_archetype *archetype, size_t index, size_t width,
                              size_t first, wf_stamp since) {
    const size_t rows = archetype->count;
    const size_t step = wf_region_rows(archetype);
    const size_t stride = wf_stamp_count(archetype);
    WF_ASSERT(first < rows && first % step == 0);
    const _Atomic wf_stamp *stamps =
        stamps_of_region(archetype, region_of(archetype, first)) + index;
    for (; first < rows; first += step, stamps -= stride)
        for (size_t i = 0; i < width; i++)
            if (load(&stamps[i]) > since) return first;
    return first;
}

void wf_stamp_rows(const wf_archetype *archetype, const wf_column *column, size_t first,
                   size_t count, wf_stamp stamp) {
    const size_t index = wf_stamp_index(archetype, column);
    const size_t end = first + count;
    if (!count) return;
    const size_t stride = 2 * wf_stamp_count(archetype);
    _Atomic wf_stamp *address = wf_granule_stamps(archetype, first) + index;
    const _Atomic wf_stamp *last = wf_granule_stamps(archetype, end - 1) + index;
    bool raised = raise_to(address, stamp);
    while (address != last)
        raised |= raise_to(address += stride, stamp);
    if (raised) wf_stamp_regions(archetype, index, first, end - 1, stamp);
}

void wf_stamp_arrival(const wf_archetype *archetype, size_t first, size_t count, wf_stamp now) {
    const size_t width = wf_stamp_count(archetype);
    for (size_t row = first; row < first + count; row = next_granule(archetype, row)) {
        _Atomic wf_stamp *stamps = wf_granule_stamps(archetype, row);
        for (size_t i = 0; i < width; i++)
            if (raise_to(&stamps[i], now)) wf_stamp_regions(archetype, i, row, row, now);
    }
}

void wf_stamp_departure(const wf_archetype *archetype, size_t row, size_t swap_source,
                        wf_stamp now) {
    _Atomic wf_stamp *hole = wf_granule_stamps(archetype, row);
    _Atomic wf_stamp *source = wf_granule_stamps(archetype, swap_source);
    const size_t half = wf_stamp_count(archetype);
    for (size_t i = 0; hole != source && i < 2 * half; i++) {
        const wf_stamp stamp = load(&source[i]);
        if (raise_shared(&hole[i], stamp))
            wf_stamp_regions(archetype, i < half ? i : i - half, row, row, stamp);
    }
    const size_t index = wf_stamp_index(archetype, NULL);
    if (raise_to(&hole[index], now)) wf_stamp_regions(archetype, index, row, row, now);
    if (raise_to(&source[index], now))
        wf_stamp_regions(archetype, index, swap_source, swap_source, now);
}

/* How many of an array's `total` stamps are those of regions. */
static size_t share_of_regions(const wf_archetype *archetype, size_t total) {
    const size_t width = wf_stamp_count(archetype);
    return total / width / (2 * WF_GRANULES_PER_REGION + 1) * width;
}

/* Copies the stamps of the granules and regions that both arrays have. */
static void copy_stamps(_Atomic wf_stamp *to, size_t total, const wf_archetype *from) {
    const size_t shared = wf_min(total, total_stamps(from));
    const size_t back = share_of_regions(from, shared);
    memcpy((void *)to, (void *)from->stamps, (shared - back) * sizeof(wf_stamp));
    memcpy((void *)(to + total - back), (void *)(from->stamps + total_stamps(from) - back),
           back * sizeof(wf_stamp));
}

bool wf_stamps_resize(wf_archetype *archetype, const weft_allocator *allocator, size_t rows) {
    const size_t granules = (rows + wf_granule_rows(archetype) - 1) >> archetype->granule_shift;
    const size_t regions = rows ? region_of(archetype, rows - 1) : 0;
    const size_t total = (2 * granules + regions) * wf_stamp_count(archetype);
    WF_ASSERT(share_of_regions(archetype, total) == regions * wf_stamp_count(archetype));
    const size_t size = total * sizeof(wf_stamp);
    if (size == archetype->stamps_size) return true;
    _Atomic wf_stamp *stamps = size ? wf_alloc_zeroed(allocator, size) : NULL;
    if (size && !stamps) return false;
    if (stamps && archetype->stamps) copy_stamps(stamps, total, archetype);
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
