#include "scheduler/system/waves.h"

#include "core/exec/access.h"
#include "core/exec/run.h"
#include "core/storage/hierarchy.h"
#include "core/storage/rows.h"

#include <string.h>

/* Ids are compared this many at a time, since most are unchanged. */
enum { IDS_PER_COMPARE = 16 };

weft_status wf_waves_create(const weft_world *world, const char *subject, wf_system *system) {
    const wf_terms terms = system->base.terms;
    for (const wf_term *term = terms.items; term < terms.items + terms.count; term++) {
        if (term->reach != WF_PARENT) continue;
        if (!system->waves)
            system->waves = wf_alloc_zeroed(&world->allocator, sizeof *system->waves);
        if (!system->waves) return WF_FAIL_MEMORY(world, subject);
        if (wf_terms_grant(terms, term->key, WF_OTHERS, true)) system->waves->writes_others = true;
        if (system->query->filters) system->needs_upkeep = system->has_prologue = true;
    }
    return WEFT_OK;
}

void wf_waves_trim(wf_waves *waves, const weft_allocator *allocator) {
    if (!waves) return;
    for (size_t i = 0; i < waves->depth_cache.count; i++) {
        WF_RELEASE(allocator, &waves->depth_cache.items[i].ids);
        WF_RELEASE(allocator, &waves->depth_cache.items[i].depths);
        WF_RELEASE(allocator, &waves->depth_cache.items[i].marks);
        WF_RELEASE(allocator, &waves->depth_cache.items[i].granule_marks);
    }
    WF_RELEASE(allocator, &waves->depth_cache);
    WF_RELEASE(allocator, &waves->chunks);
    WF_RELEASE(allocator, &waves->ends);
    WF_RELEASE(allocator, &waves->unsorted);
    WF_RELEASE(allocator, &waves->by_depth);
    *waves = (wf_waves){.version = waves->version + 1, .writes_others = waves->writes_others};
}

void wf_waves_destroy(wf_waves *waves, const weft_allocator *allocator) {
    wf_waves_trim(waves, allocator);
    wf_free(allocator, waves, sizeof *waves);
}

/* Invalidates the cached depth of each entity that has changed depth, at its current row. If it was
 * cached at another row, the update that follows finds another id there, or drops that cache. */
static void read_depth_log(wf_waves *waves, const weft_world *world) {
    wf_hierarchy *hierarchy = world->hierarchy;
    if (!hierarchy) return;
    wf_hierarchy_update_depths(hierarchy);
    if (!wf_has_depth_log_from(hierarchy, waves->depth_log_read)) {
        waves->depth_log_read = hierarchy->depth_log_count;
        waves->updates++; /* This makes every cache out of date. */
        waves->deepest = 0;
    }
    for (; waves->depth_log_read < hierarchy->depth_log_count; waves->depth_log_read++) {
        const wf_slot *slot = wf_entity_find(
            &world->entities,
            hierarchy->depth_log[waves->depth_log_read & (hierarchy->depth_log_size - 1)]);
        const size_t id = slot ? wf_archetype_of(world, slot)->id : SIZE_MAX;
        if (slot && id < waves->depth_cache.count &&
            slot->row < waves->depth_cache.items[id].ids.count)
            waves->depth_cache.items[id].ids.items[slot->row] = WEFT_NO_ENTITY;
    }
}

/* Rows that are new to the cache are marked out of date. Returns NULL if there is no memory. */
static wf_depth_cache *depth_cache_for(wf_waves *waves, const weft_allocator *allocator,
                                       const wf_archetype *archetype) {
    while (waves->depth_cache.count <= archetype->id)
        if (!WF_PUSH(allocator, &waves->depth_cache, (wf_depth_cache){0})) return NULL;
    wf_depth_cache *cache = &waves->depth_cache.items[archetype->id];
    const size_t count = archetype->count;
    if (!WF_RESERVE(allocator, &cache->ids, count) || !WF_RESERVE(allocator, &cache->depths, count))
        return NULL;
    /* A cache that missed an update has also missed a part of the depth log. */
    const size_t known = cache->update + 1 == waves->updates ? cache->ids.count : 0;
    if (known < count) memset(cache->ids.items + known, 0, (count - known) * sizeof(weft_entity));
    cache->ids.count = cache->depths.count = count;
    cache->update = waves->updates;
    return cache;
}

/* Grows the filter's marks. Existing marks stay; wf_wave_filter_begin clears them by granule. */
static bool fit_marks(wf_depth_cache *cache, const weft_allocator *allocator,
                      const wf_archetype *archetype) {
    const size_t granules = wf_divide_up(archetype->count, wf_granule_rows(archetype));
    const size_t rows = granules << archetype->granule_shift;
    const size_t known = cache->granule_marks.count;
    if (granules <= known) return true;
    if (!WF_RESERVE(allocator, &cache->marks, rows) ||
        !WF_RESERVE(allocator, &cache->granule_marks, granules))
        return false;
    memset(cache->marks.items + cache->marks.count, false, rows - cache->marks.count);
    memset(cache->granule_marks.items + known, false, granules - known);
    cache->marks.count = rows;
    cache->granule_marks.count = granules;
    return true;
}

/* Updates the cached depths of `count` rows from `first` on, which lie in one segment. */
static void refresh_depths(wf_waves *waves, const wf_hierarchy *hierarchy,
                           const wf_archetype *archetype, size_t first, size_t count) {
    const wf_depth_cache *cache = &waves->depth_cache.items[archetype->id];
    const weft_entity *ids = wf_id_at(wf_place_of(archetype, first));
    weft_entity *known = cache->ids.items + first;
    for (size_t start = 0; start < count; start += IDS_PER_COMPARE) {
        const size_t end = wf_min(start + IDS_PER_COMPARE, count);
        if (memcmp(ids + start, known + start, (end - start) * sizeof *ids) == 0) continue;
        for (size_t i = start; i < end; i++) {
            if (ids[i] == known[i]) continue;
            const wf_parent_node *node = wf_node_of(hierarchy, ids[i]);
            known[i] = ids[i];
            cache->depths.items[first + i] = node ? node->depth : 0;
            if (node && node->depth > waves->deepest) waves->deepest = node->depth;
        }
    }
}

/* Adds a chunk for each depth among the rows of `piece`. Here `by_depth` holds the latest chunk of
 * each depth. */
static bool cut_piece(wf_waves *waves, const weft_allocator *allocator, wf_wave_chunk piece) {
    const uint32_t *depths = piece.depths;
    const size_t earlier = waves->unsorted.count;
    const size_t rows = piece.end - piece.first;
    if (!WF_RESERVE(allocator, &waves->unsorted, earlier + wf_min(rows, waves->deepest + 1U)))
        return false;
    if (memcmp(depths + piece.first, depths + piece.first + 1, (rows - 1) * sizeof *depths) == 0) {
        piece.depth = depths[piece.first];
        piece.rows = (uint32_t)rows;
        WF_PUT(&waves->unsorted, piece);
        return true;
    }
    for (uint32_t row = piece.first, end = piece.end; row < end; row++) {
        uint32_t *latest = &waves->by_depth.items[depths[row]]; /* Counted from 1. */
        if (*latest <= earlier) {
            piece.depth = depths[row];
            piece.first = row;
            WF_PUT(&waves->unsorted, piece);
            *latest = (uint32_t)waves->unsorted.count;
        }
        wf_wave_chunk *chunk = &waves->unsorted.items[*latest - 1];
        chunk->end = row + 1;
        chunk->rows++;
    }
    return true;
}

/* Extends `by_depth` with zeros to cover every depth. */
static bool cover_depths(wf_waves *waves, const weft_allocator *allocator) {
    if (!WF_RESERVE(allocator, &waves->by_depth, (size_t)waves->deepest + 1)) return false;
    while (waves->by_depth.count <= waves->deepest)
        WF_PUT(&waves->by_depth, 0);
    return true;
}

static bool cut_archetype(const wf_system *system, const wf_match *match) {
    const weft_world *world = system->query->world;
    const wf_archetype *archetype = match->archetype;
    wf_waves *waves = system->waves;
    wf_depth_cache *cache = depth_cache_for(waves, &world->allocator, archetype);
    if (!cache || (system->query->filters && !fit_marks(cache, &world->allocator, archetype)))
        return false;
    wf_wave_chunk piece = {match, cache->depths.items, .rows_before = waves->row_count};
    const size_t block_rows = wf_block_rows(archetype, archetype->count);
    for (size_t block = 0; block < archetype->count; block += block_rows) {
        const size_t end = wf_min(block + block_rows, archetype->count);
        refresh_depths(waves, world->hierarchy, archetype, block, end - block);
        if (!cover_depths(waves, &world->allocator)) return false;
        for (piece.first = (uint32_t)block; piece.first < end; piece.first = piece.end) {
            piece.end = piece.first + (uint32_t)wf_min(end - piece.first, system->grain);
            if (!cut_piece(waves, &world->allocator, piece)) return false;
        }
    }
    waves->row_count += archetype->count;
    return true;
}

/* Sets `ends`, and turns `by_depth` from the number of chunks of each depth into the index of the
 * first one. */
static void find_waves(wf_waves *waves) {
    const size_t before = waves->ends.count;
    bool changed = false;
    uint32_t end = 0;
    waves->ends.count = 0;
    for (size_t depth = 0; depth < waves->by_depth.count; depth++) {
        const uint32_t count = waves->by_depth.items[depth];
        if (!count) continue;
        waves->by_depth.items[depth] = end;
        end += count;
        changed |= waves->ends.count >= before || waves->ends.items[waves->ends.count] != end;
        WF_PUT(&waves->ends, end);
    }
    waves->version += changed || waves->ends.count != before;
}

static bool sort_chunks(wf_waves *waves, const weft_allocator *allocator) {
    const wf_wave_chunk *unsorted = waves->unsorted.items;
    const size_t count = waves->unsorted.count;
    if (!WF_RESERVE(allocator, &waves->chunks, count) ||
        !WF_RESERVE(allocator, &waves->ends, wf_min(count, waves->by_depth.count)))
        return false;
    for (size_t depth = 0; depth < waves->by_depth.count; depth++)
        waves->by_depth.items[depth] = 0;
    for (size_t i = 0; i < count; i++)
        waves->by_depth.items[unsorted[i].depth]++;
    find_waves(waves);
    for (size_t i = 0; i < count; i++)
        waves->chunks.items[waves->by_depth.items[unsorted[i].depth]++] = unsorted[i];
    waves->chunks.count = count;
    return true;
}

uint64_t wf_waves_world_version(const weft_world *world) {
    return 1 + world->catalog.version + (world->hierarchy ? world->hierarchy->version : 0);
}

bool wf_waves_are_current(const wf_system *system) {
    return system->waves->world_version == wf_waves_world_version(system->query->world);
}

bool wf_waves_update(const wf_system *system) {
    weft_query *query = system->query;
    const weft_world *world = query->world;
    wf_waves *waves = system->waves;
    wf_query_refresh(query);
    read_depth_log(waves, world);
    waves->updates++;
    waves->unsorted.count = waves->by_depth.count = waves->row_count = 0;
    for (size_t i = 0; i < query->active.count; i++)
        if (!cut_archetype(system, query->active.items[i])) {
            waves->updates++; /* A half-updated cache must not be trusted. */
            return false;
        }
    if (!sort_chunks(waves, &world->allocator)) return false;
    waves->world_version = wf_waves_world_version(world);
    return true;
}

/*
 * The change filter of a system that runs in waves. A call is made if any of its rows is marked.
 *
 * The prologue marks the rows that pass because of earlier changes, which it finds from the stamps.
 * A call that writes a value which the system reads from parents then marks its rows' children. So
 * the cost follows the changes, and no call reads a stamp that another call of its wave may be
 * raising.
 *
 * A row's mark is written by the prologue and by the call on its parent, and read by the row's own
 * call. Those lie in different waves, which the plan orders.
 */

static size_t granule_end(const wf_archetype *archetype, size_t first) {
    return wf_min(first + wf_granule_rows(archetype), archetype->count);
}

/* Relaxed: the plan orders every mark that a call needs before that call. A mark for a later wave
 * only makes the call check its rows. */
static bool has_marks(const wf_depth_cache *cache, const wf_archetype *archetype, size_t row) {
    return __atomic_load_n(&cache->granule_marks.items[row >> archetype->granule_shift],
                           __ATOMIC_RELAXED);
}

/* The rows must lie in one granule. */
static void mark_rows(const wf_depth_cache *cache, const wf_archetype *archetype, size_t first,
                      size_t count) {
    WF_ASSERT(first >> archetype->granule_shift == (first + count - 1) >> archetype->granule_shift);
    memset(cache->marks.items + first, true, count);
    if (!has_marks(cache, archetype, first))
        __atomic_store_n(&cache->granule_marks.items[first >> archetype->granule_shift], true,
                         __ATOMIC_RELAXED);
}

/* `parent` may be NULL. Children that the system does not visit have no marks. */
static void mark_children(const weft_world *world, const wf_waves *waves,
                          const wf_parent_node *parent) {
    for (weft_entity child = parent ? parent->first_child : WEFT_NO_ENTITY; child;
         child = wf_linked_node(world->hierarchy, child)->next) {
        const wf_slot *slot = wf_entity_find(&world->entities, child);
        const wf_archetype *archetype = wf_archetype_of(world, slot);
        if (archetype->id >= waves->depth_cache.count) continue;
        const wf_depth_cache *cache = &waves->depth_cache.items[archetype->id];
        if (cache->update == waves->updates) mark_rows(cache, archetype, slot->row, 1);
    }
}

/* The rows must lie in one segment. */
static void mark_children_of_rows(const weft_world *world, const wf_waves *waves,
                                  const wf_archetype *archetype, size_t first, size_t count) {
    const weft_entity *ids = wf_id_at(wf_place_of(archetype, first));
    for (size_t i = 0; i < count; i++)
        mark_children(world, waves, wf_node_of(world->hierarchy, ids[i]));
}

/* Clears the last pass's marks, and marks the rows whose own values or links may have changed.
 * Returns whether it marked every row. */
static bool mark_changed_rows(const wf_call *call, const wf_waves *waves, const wf_match *match) {
    const wf_archetype *archetype = match->archetype;
    const wf_depth_cache *cache = &waves->depth_cache.items[archetype->id];
    const size_t block_rows = wf_block_rows(archetype, archetype->count);
    bool all = true;
    bool block_passes = false;
    for (size_t first = 0, end; first < archetype->count; first = end) {
        end = granule_end(archetype, first);
        if (!(first & (block_rows - 1))) block_passes = wf_rows_pass_filter(call, match, first, 1);
        if (block_passes || wf_changed_since_last_pass(call, archetype, NULL, first, 1)) {
            mark_rows(cache, archetype, first, end - first);
            continue;
        }
        all = false;
        if (!has_marks(cache, archetype, first)) continue;
        memset(cache->marks.items + first, false, wf_granule_rows(archetype));
        cache->granule_marks.items[first >> archetype->granule_shift] = false;
    }
    return all;
}

/* The two searches below mark the same rows. If an archetype lacks the type, its column is NULL and
 * they use the stamp of the rows, which an entity raised if it arrived by losing the type. */

static void search_rows(const wf_call *call, const wf_waves *waves, wf_key key) {
    const weft_world *world = call->world;
    for (size_t i = 0; i < world->catalog.all.count; i++) {
        const wf_archetype *archetype = world->catalog.all.items[i];
        const wf_column *column = wf_column_of(archetype, key);
        for (size_t first = 0; first < archetype->count; first += wf_granule_rows(archetype))
            if (wf_changed_since_last_pass(call, archetype, column, first, 1))
                mark_children_of_rows(world, waves, archetype, first,
                                      granule_end(archetype, first) - first);
    }
}

static void search_parents(const wf_call *call, const wf_waves *waves, wf_key key) {
    const wf_hierarchy *hierarchy = call->world->hierarchy;
    for (size_t i = 0; i < hierarchy->nodes.count; i++) {
        const wf_parent_node *node = wf_node_at(&hierarchy->nodes, i);
        if (!node->first_child) continue;
        const wf_cell cell = wf_cell_of(call->world, node->entity, key);
        if (wf_changed_since_last_pass(call, cell.archetype, cell.column, cell.row, 1))
            mark_children(call->world, waves, node);
    }
}

/* Stops counting at `limit`. */
static size_t count_changed_rows(const wf_call *call, wf_key key, size_t limit) {
    const wf_catalog *catalog = &call->world->catalog;
    size_t count = 0;
    for (size_t i = 0; i < catalog->all.count; i++) {
        const wf_archetype *archetype = catalog->all.items[i];
        const wf_column *column = wf_column_of(archetype, key);
        for (size_t first = 0; first < archetype->count && count < limit;
             first += wf_granule_rows(archetype))
            if (wf_changed_since_last_pass(call, archetype, column, first, 1))
                count += granule_end(archetype, first) - first;
    }
    return count;
}

static void mark_children_of_changed(const wf_call *call, const wf_waves *waves, wf_key key) {
    const size_t nodes = call->world->hierarchy->nodes.count;
    const size_t changed = count_changed_rows(call, key, nodes);
    if (changed) (changed < nodes ? search_rows : search_parents)(call, waves, key);
}

void wf_wave_filter_begin(weft_world *world, const wf_system *system) {
    weft_query *query = system->query;
    wf_waves *waves = system->waves;
    wf_call call = {.system = &system->base, .world = world, .rows = {.query = query}};
    wf_pass_begin(&call, query);
    wf_pass_finish(&call, query);
    waves->all_marked = true;
    waves->others_written = false;
    for (size_t i = 0; i < query->active.count; i++)
        waves->all_marked &= mark_changed_rows(&call, waves, query->active.items[i]);
    if (waves->all_marked || !world->hierarchy) return;
    for (const wf_term *term = query->terms; term < query->terms + query->term_count; term++)
        if (term->reach == WF_PARENT) mark_children_of_changed(&call, waves, term->key);
}

/* False only if none of the chunk's rows passes the filter. */
static bool chunk_may_pass(const wf_system *system, const wf_wave_chunk *chunk) {
    const wf_archetype *archetype = chunk->match->archetype;
    const wf_depth_cache *cache = &system->waves->depth_cache.items[archetype->id];
    const size_t granule = wf_granule_rows(archetype);
    for (size_t row = chunk->first & ~(granule - 1); row < chunk->end; row += granule)
        if (has_marks(cache, archetype, row)) return true;
    return system->waves->others_written;
}

/* Only a serial system gets here, so newer stamps come from its own earlier calls. */
static bool wrote_a_parent(const weft_world *world, const wf_system *system, const wf_rows *rows) {
    const weft_query *query = rows->query;
    const wf_stamp before =
        wf_cursor_get(system->base.presents ? &query->presentation_cursor : &query->cursor) - 1;
    const weft_entity *ids = wf_id_at(wf_place_of(rows->match->archetype, rows->first));
    for (const wf_term *term = query->terms; term < query->terms + query->term_count; term++) {
        for (size_t i = 0; term->reach == WF_PARENT && i < rows->count; i++) {
            const weft_entity parent = wf_links_of(world->hierarchy, ids[i]).parent;
            const wf_cell cell = wf_cell_of(world, parent, term->key);
            if (cell.column && wf_written_since(cell.archetype, cell.column, cell.row, 1, before))
                return true;
        }
    }
    return false;
}

/* Whether to make a call on these rows, which have one depth. */
static bool rows_pass(const weft_world *world, const wf_system *system, const wf_rows *rows) {
    const wf_depth_cache *cache = &system->waves->depth_cache.items[rows->match->archetype->id];
    for (size_t row = rows->first; row < rows->first + rows->count; row++)
        if (cache->marks.items[row]) return true;
    return system->waves->others_written && wrote_a_parent(world, system, rows);
}

static bool wrote_for_children(const wf_call *call) {
    const wf_match *match = call->rows.match;
    for (size_t i = 0; i < match->binding_count; i++) {
        const wf_binding *binding = &match->bindings[i];
        if (binding->writes && binding->column && !(call->wave.unchanged >> i & 1) &&
            wf_terms_grant(wf_query_terms(match->query), binding->key, WF_PARENT, false))
            return true;
    }
    return false;
}

static void mark_after_call(const wf_call *call, const wf_system *system,
                            const wf_wave_chunk *chunk) {
    wf_waves *waves = system->waves;
    if (waves->all_marked) return;
    if (waves->writes_others) waves->others_written = true;
    const bool in_last_wave = chunk->depth == waves->chunks.items[waves->chunks.count - 1].depth;
    if (!in_last_wave && wrote_for_children(call))
        mark_children_of_rows(call->world, waves, chunk->match->archetype, call->rows.first,
                              call->rows.count);
}

void wf_call_wave_chunk(wf_thread_context *thread, const wf_system *system, size_t index) {
    const wf_wave_chunk *chunk = &system->waves->chunks.items[index];
    const bool filters = system->query->filters;
    if (filters && !chunk_may_pass(system, chunk)) return;
    const bool in_last_chunk = index + 1 == system->chunk_count;
    wf_call *call = &thread->call;
    char *columns[WEFT_MAX_TERMS];
    wf_rows rows = {.query = system->query, .match = chunk->match, .columns = columns};
    for (uint32_t end = chunk->first; end < chunk->end;) {
        for (rows.first = end; chunk->depths[rows.first] != chunk->depth;)
            rows.first++;
        for (end = rows.first + 1; end < chunk->end && chunk->depths[end] == chunk->depth;)
            end++;
        rows.count = end - rows.first;
        if (filters && !rows_pass(call->world, system, &rows)) continue;
        rows.ids = wf_match_locate(chunk->match, rows.first, columns);
        call->wave = (wf_wave_call){.in_wave = true,
                                    .begins_chunk = !call->wave.in_wave,
                                    .is_last = in_last_chunk && end == chunk->end};
        wf_call_number(call, chunk->rows_before + rows.first, system->row_count);
        wf_call_prepare(thread, &system->base, &rows, index);
        wf_call_system(thread, system->first_lane + index, false);
        if (filters) mark_after_call(call, system, chunk);
    }
    call->wave = (wf_wave_call){0};
}
