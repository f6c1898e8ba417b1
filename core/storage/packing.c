/*
 * Many small archetypes, each grown by itself, end up strewn over the heap with slack between
 * them, and a frame spends its time on cache and TLB misses. So they are moved into slabs, tightly
 * and in the order in which queries visit them. No result depends on where rows lie.
 */
#include "core/base/sort.h"
#include "core/storage/catalog.h"

enum {
    FEWEST_WORTH_PACKING = 64,
    FEWEST_BYTES_WORTH_PACKING = 1 << 20, /* Less than this stays in a core's cache anyway. */
    LARGEST_SMALL_SEGMENT = 64 << 10,
};

static bool is_small(const wf_archetype *archetype) {
    return archetype->count && archetype->segment_size <= LARGEST_SMALL_SEGMENT;
}

/* One that has outgrown a slab keeps its room, or packing and growing would take turns for ever. */
static size_t packed_rows(const wf_archetype *archetype) {
    if (archetype->was_packed) return archetype->capacity;
    return wf_min(archetype->capacity, archetype->count + archetype->count / 32);
}

/* Packing copies them all, so it waits until a good part of them is loose. */
static bool is_worthwhile(const wf_catalog *catalog) {
    size_t small = 0;
    size_t loose = 0;
    size_t bytes = 0;
    for (size_t i = 0; i < catalog->all.count; i++) {
        const wf_archetype *archetype = catalog->all.items[i];
        if (!is_small(archetype)) continue;
        small++;
        loose += !archetype->slab;
        bytes += archetype->segment_size;
    }
    return loose >= FEWEST_WORTH_PACKING && loose >= small / 4 &&
           bytes >= FEWEST_BYTES_WORTH_PACKING;
}

/* Packs as many from the front as one slab holds, and returns how many: 0 if there is no memory. */
static size_t fill_slab(const weft_allocator *allocator, wf_archetype *const *archetypes,
                        size_t most) {
    size_t size = sizeof(wf_slab);
    size_t count = 0;
    for (; count < most && size < WF_HUGE_PAGE; count++)
        size += wf_archetype_packed_size(archetypes[count], packed_rows(archetypes[count]));
    wf_slab *slab = wf_alloc(allocator, size, WF_CACHE_LINE);
    if (!slab) return 0;
    *slab = (wf_slab){.size = size, .used = sizeof *slab};
    for (size_t i = 0; i < count; i++)
        wf_archetype_pack(archetypes[i], allocator, packed_rows(archetypes[i]), slab);
    return count;
}

void wf_catalog_pack(wf_catalog *catalog, const weft_allocator *allocator) {
    if (atomic_load_explicit(&catalog->lent, memory_order_relaxed)) return;
    if (catalog->regrowths < wf_max(FEWEST_WORTH_PACKING, catalog->all.count / 16)) return;
    catalog->regrowths = 0;
    WF_VECTOR(wf_archetype *) small = {0};
    const size_t count = catalog->all.count;
    if (!is_worthwhile(catalog) || !WF_RESERVE(allocator, &small, 2 * count) || !small.items)
        return;
    for (size_t i = 0; i < count; i++)
        if (is_small(catalog->all.items[i])) WF_PUT(&small, catalog->all.items[i]);
    wf_sort_pointers(small.items, small.count, wf_compare_archetypes);
    for (size_t done = 0, packed = 1; packed && done < small.count; done += packed)
        packed = fill_slab(allocator, &small.items[done], small.count - done);
    for (size_t i = 0; i < small.count; i++)
        wf_directory_update(&catalog->directory, small.items[i]);
    catalog->version++;
    WF_RELEASE(allocator, &small);
}
