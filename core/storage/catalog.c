#include "core/storage/catalog.h"

#include "core/base/sort.h"
#include "core/storage/stamps.h"

#include <string.h>

static wf_shortcuts no_shortcuts(void) {
    wf_shortcuts none;
    for (size_t i = 0; i < WF_SHORTCUTS; i++)
        none.by_key[i] = (wf_shortcut){WF_INVALID_KEY, 0};
    return none;
}

/* A key has two possible shortcuts. Every type tries its first before any takes a second, and tags
 * come last. */
static wf_shortcuts shortcuts_of(const wf_archetype *archetype, size_t segment) {
    wf_shortcuts shortcuts = no_shortcuts();
    const uint64_t memory = (uintptr_t)archetype->segments[segment].memory;
    const size_t first_row = segment << archetype->row_shift;
    for (size_t pass = 0; pass < 4; pass++) {
        for (const wf_column *column = archetype->columns; column->key; column++) {
            const size_t home = column->key / sizeof(wf_shortcut) % WF_SHORTCUTS;
            wf_shortcut *shortcut = &shortcuts.by_key[home ^ (pass & 1)];
            if (column->split || (column->size != 0) != (pass < 2) ||
                shortcut->key != WF_INVALID_KEY || shortcuts.by_key[home].key == column->key)
                continue;
            *shortcut = (wf_shortcut){column->key,
                                      memory + column->offset - (uint64_t)first_row * column->size};
        }
    }
    return shortcuts;
}

bool wf_directory_reserve(wf_directory *directory, const weft_allocator *allocator, size_t extra) {
    const size_t needed = wf_max(directory->owners.count, 1) + extra;
    if (needed >= WF_MAX_SEGMENTS || !WF_RESERVE(allocator, &directory->shortcuts, needed) ||
        !WF_RESERVE(allocator, &directory->owners, needed))
        return false;
    if (directory->owners.count) return true;
    WF_PUT(&directory->shortcuts, no_shortcuts());
    WF_PUT(&directory->owners, NULL);
    return true;
}

static void add_segment(wf_directory *directory, wf_archetype *archetype, size_t segment) {
    uint32_t id = directory->first_free;
    if (id) {
        directory->first_free = (uint32_t)directory->shortcuts.items[id].by_key[0].origin;
    } else {
        WF_ASSERT(directory->owners.count < directory->owners.capacity);
        id = (uint32_t)directory->owners.count++;
        directory->shortcuts.count++;
    }
    archetype->segments[segment].id = id;
    directory->shortcuts.items[id] = shortcuts_of(archetype, segment);
    directory->owners.items[id] = archetype;
}

/* Adds an archetype's new segments, and updates the first one's shortcuts, since it may have
 * moved. */
static void directory_update(wf_directory *directory, wf_archetype *archetype) {
    const wf_segment *segments = archetype->segments;
    if (segments[0].id) directory->shortcuts.items[segments[0].id] = shortcuts_of(archetype, 0);
    for (size_t i = wf_segments_for(archetype, archetype->capacity); i-- > 0 && !segments[i].id;)
        add_segment(directory, archetype, i);
}

/* For an archetype's segments from `first` on, which are about to be freed. */
static void directory_remove(wf_directory *directory, const wf_archetype *archetype, size_t first) {
    for (size_t i = wf_segments_for(archetype, archetype->capacity); i-- > first;) {
        const uint32_t id = archetype->segments[i].id;
        directory->owners.items[id] = NULL;
        directory->shortcuts.items[id].by_key[0].origin = directory->first_free;
        directory->first_free = id;
    }
}

/* After segments have been freed: renumbers the rest, and updates their entities' slots. */
static void directory_rebuild(wf_directory *directory, const weft_allocator *allocator,
                              wf_entities *entities, wf_archetype *const *archetypes,
                              size_t count) {
    directory->shortcuts.count = directory->owners.count = 1;
    directory->first_free = 0;
    for (size_t i = 0; i < count; i++) {
        wf_archetype *archetype = archetypes[i];
        for (size_t segment = 0; segment < wf_segments_for(archetype, archetype->capacity);
             segment++)
            add_segment(directory, archetype, segment);
        for (uint32_t row = 0; row < archetype->count; row++)
            wf_slot_place(wf_entity_find(entities, *wf_id_at(wf_place_of(archetype, row))),
                          archetype, row);
    }
    WF_SHRINK(allocator, &directory->shortcuts, directory->shortcuts.count);
    WF_SHRINK(allocator, &directory->owners, directory->owners.count);
}

bool wf_directory_is_current(const wf_directory *directory, const wf_archetype *archetype) {
    for (size_t i = 0; i < wf_segments_for(archetype, archetype->capacity); i++) {
        const uint32_t id = archetype->segments[i].id;
        if (id >= directory->owners.count || directory->owners.items[id] != archetype) return false;
        const wf_shortcuts expected = shortcuts_of(archetype, i);
        for (size_t k = 0; k < WF_SHORTCUTS; k++) {
            const wf_shortcut *listed = &directory->shortcuts.items[id].by_key[k];
            if (listed->key != expected.by_key[k].key ||
                listed->origin != expected.by_key[k].origin)
                return false;
        }
    }
    return true;
}

static void directory_release(wf_directory *directory, const weft_allocator *allocator) {
    WF_RELEASE(allocator, &directory->shortcuts);
    WF_RELEASE(allocator, &directory->owners);
}

void wf_forget_recent(wf_catalog *catalog) {
    catalog->recent.spawned_in = NULL;
    for (size_t i = 0; i < WF_RECENT_MOVES; i++)
        catalog->recent.moves[i].key = 0;
}

static void free_archetype(weft_world *world, wf_archetype *archetype) {
    WF_ASSERT(!archetype->count && !archetype->dirty && !archetype->matches);
    directory_remove(&world->catalog.directory, archetype, 0);
    wf_hash_table_remove(&world->catalog.by_signature, archetype->signature, archetype);
    wf_forget_recent(&world->catalog);
    wf_archetype_destroy(archetype, &world->allocator);
}

wf_archetype *const *wf_catalog_in_order(wf_catalog *catalog) {
    WF_ASSERT(2 * catalog->all.count <= catalog->all.capacity);
    const size_t count = catalog->all.count;
    if (!count) return NULL;
    wf_archetype **copy = catalog->all.items + count;
    memcpy(copy, catalog->all.items, count * sizeof(wf_archetype *));
    wf_sort_pointers(copy, count, wf_compare_archetypes);
    return copy;
}

void wf_catalog_remove_newest(weft_world *world) {
    free_archetype(world, world->catalog.all.items[--world->catalog.all.count]);
}

void wf_catalog_remove_expired(weft_world *world) {
    wf_catalog *catalog = &world->catalog;
    uint32_t kept = 0;
    for (size_t i = 0; i < catalog->all.count; i++) {
        wf_archetype *archetype = catalog->all.items[i];
        if (archetype->expired) {
            free_archetype(world, archetype);
            continue;
        }
        archetype->id = kept;
        catalog->all.items[kept++] = archetype;
    }
    catalog->all.count = kept;
    catalog->version++;
}

static bool grow(wf_catalog *catalog, const weft_allocator *allocator, wf_archetype *archetype,
                 size_t rows, wf_retired *retired) {
    const size_t added =
        wf_segments_for(archetype, rows) - wf_segments_for(archetype, archetype->capacity);
    if (!wf_directory_reserve(&catalog->directory, allocator, added)) return false;
    if (catalog->stamps.on &&
        !wf_stamps_resize(archetype, allocator, wf_archetype_grown_capacity(archetype, rows)))
        return false;
    const size_t bytes = wf_archetype_reserved_bytes(archetype);
    const bool grown = wf_archetype_grow(archetype, allocator, rows, retired);
    /* Even a failure may have moved or added some. */
    wf_forget_recent(catalog);
    directory_update(&catalog->directory, archetype);
    catalog->version++;
    catalog->growth_count++;
    catalog->period.grown += wf_max(wf_archetype_reserved_bytes(archetype), bytes) - bytes;
    return grown;
}

bool wf_grow_rows(wf_catalog *catalog, const weft_allocator *allocator, wf_archetype *archetype,
                  size_t rows, wf_retired *retired) {
    if (rows > archetype->capacity && !grow(catalog, allocator, archetype, rows, retired))
        return false;
    /* Rounded up, so that rows which come one by one seldom come here. */
    archetype->peak = (uint32_t)wf_min(rows + rows / 8 + 8, archetype->capacity);
    return true;
}

void wf_shrink_rows(wf_catalog *catalog, const weft_allocator *allocator, wf_archetype *archetype,
                    size_t rows) {
    const bool may_move = !archetype->count ||
                          !atomic_load_explicit(&catalog->has_user_pointers, memory_order_relaxed);
    directory_remove(&catalog->directory, archetype, wf_segments_for(archetype, rows));
    wf_forget_recent(catalog);
    /* Either allocation may fail, and then the larger array stays. */
    (void)wf_archetype_shrink(archetype, allocator, rows, may_move);
    if (catalog->stamps.on) (void)wf_stamps_resize(archetype, allocator, archetype->capacity);
    directory_update(&catalog->directory, archetype);
    catalog->version++;
}

static void shrink_lists(wf_catalog *catalog, const weft_allocator *allocator) {
    WF_SHRINK(allocator, &catalog->all, 3 * catalog->all.count);
    wf_hash_table_trim(&catalog->by_signature, allocator);
}

bool wf_catalog_trim(weft_world *world) {
    wf_catalog *catalog = &world->catalog;
    const weft_allocator *allocator = &world->allocator;
    const size_t count = catalog->all.count;
    bool complete = true;
    for (size_t i = 0; i < count; i++) {
        wf_archetype *archetype = catalog->all.items[i];
        complete &= wf_archetype_trim(archetype, allocator);
        complete &=
            wf_stamps_resize(archetype, allocator, catalog->stamps.on ? archetype->capacity : 0);
    }
    directory_rebuild(&catalog->directory, allocator, &world->entities, catalog->all.items, count);
    wf_forget_recent(catalog);
    wf_note_rows_changed(catalog);
    catalog->growth_count = count;
    catalog->kept_entities = 0;
    shrink_lists(catalog, allocator);
    return complete;
}

void wf_catalog_compact(weft_world *world) {
    wf_catalog *catalog = &world->catalog;
    const size_t count = catalog->all.count;
    /* A few survivors would keep whole slabs. They can be packed again. */
    for (size_t i = 0; i < count; i++) {
        wf_archetype *archetype = catalog->all.items[i];
        if (archetype->slab)
            wf_shrink_rows(catalog, &world->allocator, archetype, archetype->capacity);
    }
    catalog->growth_count = count;
    /* That visits every entity, which is worth it only if the directory is as large as they are. */
    if (catalog->directory.owners.count > world->entities.count / 16)
        directory_rebuild(&catalog->directory, &world->allocator, &world->entities,
                          catalog->all.items, count);
    wf_forget_recent(catalog);
    catalog->version++;
    shrink_lists(catalog, &world->allocator);
}

void wf_catalog_release(weft_world *world) {
    wf_catalog *catalog = &world->catalog;
    for (size_t i = 0; i < catalog->all.count; i++) {
        WF_ASSERT(!catalog->all.items[i]->count);
        wf_archetype_destroy(catalog->all.items[i], &world->allocator);
    }
    WF_RELEASE(&world->allocator, &catalog->all);
    directory_release(&catalog->directory, &world->allocator);
    wf_hash_table_release(&catalog->by_signature, &world->allocator);
}

size_t weft_archetype_count(const weft_world *world) {
    if (wf_enter(world, WF_REPORTING, __func__) != WEFT_OK) return 0;
    return world->catalog.occupied;
}

/*
 * Packing.
 *
 * Small archetypes that grow separately end up scattered over the heap with slack between them, and
 * a frame then spends its time on cache and TLB misses. So they are moved into slabs, tightly and
 * in the order in which queries visit them. No result depends on where rows lie.
 */

enum {
    MIN_PACKED_ARCHETYPES = 64,
    MIN_PACKED_BYTES = 1 << 20, /* Less than this stays in a core's cache anyway. */
    MAX_PACKED_SEGMENT = 64 << 10,
};

static bool is_small(const wf_archetype *archetype) {
    return archetype->count && archetype->segment_size <= MAX_PACKED_SEGMENT;
}

/* An archetype that has outgrown a slab keeps its capacity, or packing and growing would alternate
 * for ever. */
static size_t packed_rows(const wf_archetype *archetype) {
    if (archetype->was_packed) return archetype->capacity;
    return wf_min(archetype->capacity, archetype->count + archetype->count / 32);
}

/* Packing copies every small archetype, so it waits until a good part of them is unpacked. */
static bool is_worthwhile(const wf_catalog *catalog) {
    size_t small = 0;
    size_t unpacked = 0;
    size_t bytes = 0;
    for (size_t i = 0; i < catalog->all.count; i++) {
        const wf_archetype *archetype = catalog->all.items[i];
        if (!is_small(archetype)) continue;
        small++;
        unpacked += !archetype->slab;
        bytes += archetype->segment_size;
    }
    return unpacked >= MIN_PACKED_ARCHETYPES && unpacked >= small / 4 && bytes >= MIN_PACKED_BYTES;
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
    if (atomic_load_explicit(&catalog->has_user_pointers, memory_order_relaxed)) return;
    if (catalog->growth_count < wf_max(MIN_PACKED_ARCHETYPES, catalog->all.count / 16)) return;
    catalog->growth_count = 0;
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
        directory_update(&catalog->directory, small.items[i]);
    wf_forget_recent(catalog);
    catalog->version++;
    WF_RELEASE(allocator, &small);
}
