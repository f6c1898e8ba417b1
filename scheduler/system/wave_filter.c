#include "core/exec/access.h"
#include "core/storage/hierarchy.h"
#include "scheduler/system/waves.h"

static size_t granule_end(const wf_archetype *archetype, size_t first) {
    return wf_min(first + wf_granule_rows(archetype), archetype->count);
}

/* Relaxed: the plan orders each mark that a call needs before it. One for a later wave only makes
 * the call look at its rows. */
static bool has_marks(const wf_depth_cache *cache, const wf_archetype *archetype, size_t row) {
    return __atomic_load_n(&cache->granule_marks.items[row >> archetype->granule_shift],
                           __ATOMIC_RELAXED);
}

/* For rows of one granule. */
static void mark_rows(const wf_depth_cache *cache, const wf_archetype *archetype, size_t first,
                      size_t count) {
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

/* For rows of one segment. */
static void mark_children_of_rows(const weft_world *world, const wf_waves *waves,
                                  const wf_archetype *archetype, size_t first, size_t count) {
    const weft_entity *ids = wf_id_at(wf_place_of(archetype, first));
    for (size_t i = 0; i < count; i++)
        mark_children(world, waves, wf_node_of(world->hierarchy, ids[i]));
}

/* Replaces the last pass's marks by those of rows whose own values or links may have changed.
 * Returns whether that is all of them. */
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

/* The two ways below mark the same rows. Where the archetype lacks the type its column is NULL, so
 * they go by the stamp of the rows, which an entity raised if it came by losing the type. */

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
        const wf_parent_node *node = &hierarchy->nodes.items[i];
        if (!node->first_child) continue;
        const wf_cell cell = wf_cell_of(call->world, node->entity, key);
        if (wf_changed_since_last_pass(call, cell.archetype, cell.column, cell.row, 1))
            mark_children(call->world, waves, node);
    }
}

/* It stops counting at `limit`. */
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

bool wf_wave_filter_may_pass(const wf_system *system, const wf_wave_chunk *chunk) {
    const wf_archetype *archetype = chunk->match->archetype;
    const wf_depth_cache *cache = &system->waves->depth_cache.items[archetype->id];
    const size_t granule = wf_granule_rows(archetype);
    for (size_t row = chunk->first & ~(granule - 1); row < chunk->end; row += granule)
        if (has_marks(cache, archetype, row)) return true;
    return system->waves->others_written;
}

/* The system is serial if it comes here, so the stamps are those of its earlier calls. */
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

bool wf_wave_filter_passes(const weft_world *world, const wf_system *system, const wf_rows *rows) {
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

void wf_wave_filter_note_call(const wf_call *call, const wf_system *system,
                              const wf_wave_chunk *chunk) {
    wf_waves *waves = system->waves;
    if (waves->all_marked) return;
    if (waves->writes_others) waves->others_written = true;
    const bool in_last_wave = chunk->depth == waves->chunks.items[waves->chunks.count - 1].depth;
    if (!in_last_wave && wrote_for_children(call))
        mark_children_of_rows(call->world, waves, chunk->match->archetype, call->rows.first,
                              call->rows.count);
}
