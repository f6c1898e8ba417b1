#include "scheduler/plan/coverage.h"

#include "core/base/sort.h"

enum { FEW_EXTENTS = 8, MAX_PREFETCH_BYTES = 64 << 10, AHEAD = 8 };

/* Following the rows. */

static void locate(const wf_coverage *coverage, wf_extent *extent) {
    extent->first_segment = extent->archetype->segments[0].memory;
    extent->capacity = (uint32_t)extent->archetype->capacity;
    WF_EACH_VISIT(visit, coverage, extent) {
        if (visit->match->binding_count)
            wf_match_locate(visit->match, 0, &coverage->columns.items[visit->first_column]);
    }
}

static void set_count(wf_extent *extent) {
    const wf_archetype *archetype = extent->archetype;
    const size_t size = archetype->segment_size;
    extent->count = archetype->count;
    extent->block_rows = (uint32_t)wf_block_rows(archetype, archetype->count);
    /* See prefetch.h. */
    const bool prefetched =
        size <= MAX_PREFETCH_BYTES && (uint64_t)extent->count * extent->used_bytes >= size;
    extent->prefetch_size = prefetched ? (uint32_t)size : 0;
}

static wf_amount amount_in(const wf_extent *extent, const wf_share *share) {
    return wf_amount_up_to(extent->count, extent->block_rows, share->system->grain);
}

static void follow_count(wf_coverage *coverage, wf_extent *extent) {
    const wf_extent before = *extent;
    set_count(extent);
    coverage->emptied = coverage->emptied + !extent->count - !before.count;
    if (!coverage->bundled) return;
    if (extent->count > extent->max_rows || (extent->block_rows != before.block_rows &&
                                             coverage->bundles.items[extent->bundle].is_divided)) {
        coverage->bundled = false;
        return;
    }
    WF_EACH_VISIT(visit, coverage, extent) {
        wf_share *share = &coverage->shares.items[visit->share];
        share->size += amount_in(extent, share) - amount_in(&before, share);
    }
}

/* An expired archetype's matches may be gone already, with their system. */
static void drop_extents(wf_coverage *coverage, bool only_expired) {
    size_t kept = 0;
    for (size_t i = 0; i < coverage->extents.count; i++) {
        const wf_extent *extent = &coverage->extents.items[i];
        if (only_expired ? !extent->archetype->expired : extent->count) {
            coverage->extents.items[kept++] = *extent;
            continue;
        }
        coverage->misplaced += extent->visit_count;
        coverage->emptied -= !extent->count;
        coverage->bundled = false;
        coverage->version++;
        if (only_expired) continue;
        WF_EACH_VISIT(visit, coverage, extent) {
            ((wf_match *)visit->match)->listed = false;
        }
    }
    coverage->extents.count = kept;
}

void wf_coverage_drop_expired(wf_coverage *coverage) {
    drop_extents(coverage, true);
}

bool wf_coverage_refit(wf_coverage *coverage, const wf_graph *graph, weft_world *world) {
    wf_refresh_matches(world);
    for (size_t i = coverage->extents.count; i > 0; i--) {
        wf_extent *extent = &coverage->extents.items[coverage->extents.count - i];
        if (i > AHEAD) __builtin_prefetch(extent[AHEAD].archetype);
        const wf_archetype *archetype = extent->archetype;
        const bool moved = archetype->segments[0].memory != extent->first_segment ||
                           archetype->capacity != extent->capacity;
        if (WF_UNLIKELY(moved)) locate(coverage, extent);
        if (moved || archetype->count != extent->count) follow_count(coverage, extent);
    }
    /* An emptied archetype is likely to fill again, so it stays until such are the great majority.
     */
    if (coverage->emptied > FEW_EXTENTS && coverage->emptied > coverage->extents.count / 4 * 3)
        drop_extents(coverage, false);
    bool is_complete = coverage->started;
    for (size_t i = 0; i < graph->system_count; i++) {
        weft_query *query = wf_blockwise_query(graph->systems[i]);
        if (query && !coverage->started) wf_query_start_feed(query);
        if (query && query->active.count) is_complete = false;
    }
    coverage->started = true;
    return is_complete && coverage->bundled;
}

/* Adding archetypes. */

static int compare_extents(const void *a, const void *b) {
    return wf_archetype_compare(((const wf_extent *)a)->archetype,
                                ((const wf_extent *)b)->archetype);
}

static wf_extent *fresh_extent(wf_coverage_buffers *buffers, const wf_archetype *archetype) {
    uint32_t *index = &buffers->fresh_of.items[archetype->id];
    if (*index >= buffers->fresh.count || buffers->fresh.items[*index].archetype != archetype) {
        *index = (uint32_t)buffers->fresh.count;
        WF_PUT(&buffers->fresh, (wf_extent){.archetype = archetype});
    }
    return &buffers->fresh.items[*index];
}

/* What the stage's queries have newly listed. */
typedef struct arrivals {
    size_t visits;
    size_t columns;
} arrivals;

static arrivals count_arrivals(const wf_graph *graph) {
    arrivals count = {0, 0};
    for (size_t i = 0; i < graph->system_count; i++) {
        const weft_query *query = wf_blockwise_query(graph->systems[i]);
        if (!query) continue;
        count.visits += query->active.count;
        count.columns += query->active.count * query->binding_count;
    }
    return count;
}

static bool reserve(wf_coverage *coverage, const wf_graph *graph, const weft_world *world,
                    wf_coverage_buffers *buffers, arrivals added) {
    const weft_allocator *allocator = &world->allocator;
    const size_t archetypes = world->catalog.all.count;
    const size_t fresh = wf_min(added.visits, archetypes);
    const size_t extents = wf_min(coverage->extents.count + fresh, archetypes);
    const size_t visits = coverage->visits.count + added.visits;
    const size_t columns = coverage->columns.count + added.columns;
    /* There is room for the finest bundles that any times could ask for, so that cutting them again
     * allocates nothing. */
    if (wf_max(visits, columns) >= UINT32_MAX ||
        !WF_RESERVE(allocator, &buffers->fresh, 2 * fresh) ||
        !WF_RESERVE(allocator, &buffers->fresh_of, archetypes) ||
        !WF_RESERVE(allocator, &buffers->share_of, graph->system_count) ||
        !WF_RESERVE(allocator, &buffers->systems, 2 * (size_t)graph->system_count) ||
        !WF_RESERVE(allocator, &coverage->extents, extents + 1) ||
        !WF_RESERVE(allocator, &coverage->bundles, extents) ||
        !WF_RESERVE(allocator, &coverage->visits, visits) ||
        !WF_RESERVE(allocator, &coverage->columns, columns + 1) ||
        (visits > coverage->shares.capacity &&
         !wf_grow_aligned(allocator, &coverage->shares.items, &coverage->shares.capacity,
                          coverage->shares.count, visits, sizeof(wf_share), _Alignof(wf_share))))
        return false;
    while (buffers->fresh_of.count < archetypes)
        WF_PUT(&buffers->fresh_of, 0);
    while (buffers->share_of.count < graph->system_count)
        WF_PUT(&buffers->share_of, 0);
    return true;
}

/* Lists the new extents in order, with room for their visits and none in it yet. */
static void list_fresh(wf_coverage *coverage, const wf_graph *graph, wf_coverage_buffers *buffers) {
    for (size_t i = 0; i < graph->system_count; i++) {
        const weft_query *query = wf_blockwise_query(graph->systems[i]);
        for (size_t k = 0; query && k < query->active.count; k++)
            fresh_extent(buffers, query->active.items[k]->archetype)->visit_count++;
    }
    wf_sort(buffers->fresh.items, buffers->fresh.count, sizeof(wf_extent), compare_extents);
    for (uint32_t i = 0; i < buffers->fresh.count; i++) {
        wf_extent *extent = &buffers->fresh.items[i];
        buffers->fresh_of.items[extent->archetype->id] = i;
        extent->first_visit = (uint32_t)coverage->visits.count;
        coverage->visits.count += extent->visit_count;
        extent->visit_count = 0;
    }
}

static void add_visit(const wf_coverage *coverage, wf_extent *extent, const wf_match *match,
                      uint32_t system) {
    wf_visit visit = {.match = match, .system = system};
    for (const wf_binding *binding = match->bindings;
         binding < match->bindings + match->binding_count; binding++) {
        if (!binding->column) continue;
        const size_t index = (size_t)(binding->column - match->archetype->columns);
        if (binding->writes) visit.written |= index < 31 ? UINT32_C(1) << index : WF_MANY_COLUMNS;
        extent->used_bytes = (uint32_t)wf_min(
            extent->used_bytes + binding->column->type->descriptor.type.size, MAX_PREFETCH_BYTES);
    }
    coverage->visits.items[extent->first_visit + extent->visit_count++] = visit;
    extent->column_count += match->binding_count;
}

static void add_columns(wf_coverage *coverage, wf_extent *extent) {
    WF_EACH_VISIT(visit, coverage, extent) {
        visit->first_column = (uint32_t)coverage->columns.count;
        coverage->columns.count += visit->match->binding_count;
    }
    locate(coverage, extent);
}

static void add_to_share(const wf_extent *extent, const wf_visit *visit, wf_share *share) {
    share->size += amount_in(extent, share);
    const size_t bindings = share->system->query->binding_count;
    if (share->bindings != (wf_binding_set)((UINT64_C(1) << bindings) - 1))
        share->bindings |= wf_given_bindings(visit->match);
}

static uint32_t max_rows_for(const wf_extent *extent, bool is_divided) {
    const size_t count = extent->count;
    return (uint32_t)(count + (is_divided ? count / 8 : count) + extent->block_rows);
}

/* False if the neighbour's bundle cannot take the extent. The shares may then be wrong. */
static bool join_bundle(const wf_coverage *coverage, wf_extent *extent,
                        const wf_extent *neighbour) {
    wf_bundle *bundle = &coverage->bundles.items[neighbour->bundle];
    if (!bundle->room || extent->count > extent->block_rows) return false;
    bundle->room--;
    extent->bundle = neighbour->bundle;
    extent->max_rows = max_rows_for(extent, false);
    uint32_t share = bundle->first_share;
    const uint32_t end = share + bundle->share_count;
    WF_EACH_VISIT(visit, coverage, extent) {
        while (share < end && coverage->shares.items[share].index != visit->system)
            share++;
        if (share == end) return false;
        visit->share = share;
        add_to_share(extent, visit, &coverage->shares.items[share]);
    }
    return true;
}

/* Merges from the back, so that each old extent moves once. */
static void merge_fresh(wf_coverage *coverage, const wf_coverage_buffers *buffers) {
    wf_extent *extents = coverage->extents.items;
    size_t old = coverage->extents.count;
    coverage->extents.count += buffers->fresh.count;
    if (old) coverage->misplaced += coverage->visits.count - buffers->fresh.items[0].first_visit;
    for (size_t left = buffers->fresh.count; left > 0; left--) {
        wf_extent *extent = &buffers->fresh.items[left - 1];
        size_t low = 0;
        for (size_t high = old; low < high;) {
            const size_t middle = (low + high) / 2;
            if (compare_extents(&extents[middle], extent) < 0)
                low = middle + 1;
            else
                high = middle;
        }
        /* With none before it, the first extent is still at the front, or has left a copy there. */
        const size_t neighbour = low ? low - 1 : 0;
        coverage->bundled = coverage->bundled && coverage->bundles.count &&
                            join_bundle(coverage, extent, &extents[neighbour]);
        memmove(&extents[low + left], &extents[low], (old - low) * sizeof *extents);
        extents[low + left - 1] = *extent;
        old = low;
    }
}

/* Puts the visits and their columns in the order of the extents, if there is memory. */
static void compact(wf_coverage *coverage, const weft_allocator *allocator) {
    wf_coverage packed = {0};
    size_t visits = 0;
    size_t columns = 0;
    for (size_t i = 0; i < coverage->extents.count; i++) {
        visits += coverage->extents.items[i].visit_count;
        columns += coverage->extents.items[i].column_count;
    }
    if (WF_RESERVE(allocator, &packed.visits, visits + 1) &&
        WF_RESERVE(allocator, &packed.columns, columns + 1) && packed.visits.items) {
        for (size_t i = 0; i < coverage->extents.count; i++) {
            wf_extent *extent = &coverage->extents.items[i];
            memcpy(packed.visits.items + packed.visits.count,
                   coverage->visits.items + extent->first_visit,
                   extent->visit_count * sizeof(wf_visit));
            extent->first_visit = (uint32_t)packed.visits.count;
            packed.visits.count += extent->visit_count;
            add_columns(&packed, extent);
        }
        const wf_coverage old = *coverage;
        coverage->visits = packed.visits;
        coverage->columns = packed.columns;
        coverage->misplaced = 0;
        packed.visits = old.visits;
        packed.columns = old.columns;
    }
    wf_coverage_release(&packed, allocator);
}

bool wf_coverage_extend(wf_coverage *coverage, const wf_graph *graph, const weft_world *world,
                        wf_coverage_buffers *buffers) {
    const arrivals added = count_arrivals(graph);
    if (added.visits && coverage->misplaced > coverage->visits.count / 2)
        compact(coverage, &world->allocator);
    buffers->fresh.count = 0;
    if (!reserve(coverage, graph, world, buffers, added)) return false;
    if (!added.visits) return true;
    list_fresh(coverage, graph, buffers);
    for (uint32_t i = 0; i < graph->system_count; i++) {
        weft_query *query = wf_blockwise_query(graph->systems[i]);
        if (!query) continue;
        for (size_t k = 0; k < query->active.count; k++)
            add_visit(coverage, fresh_extent(buffers, query->active.items[k]->archetype),
                      query->active.items[k], i);
        query->active.count = 0;
    }
    for (size_t i = 0; i < buffers->fresh.count; i++) {
        add_columns(coverage, &buffers->fresh.items[i]);
        set_count(&buffers->fresh.items[i]);
        coverage->emptied += !buffers->fresh.items[i].count;
    }
    merge_fresh(coverage, buffers);
    coverage->version++;
    return true;
}

/* Bundles and their shares. */

static int compare_indexes(const void *a, const void *b) {
    return (*(const uint32_t *)a > *(const uint32_t *)b) -
           (*(const uint32_t *)a < *(const uint32_t *)b);
}

/* Adds a share for each system that visits any of the extents. */
static void add_shares(wf_coverage *coverage, const wf_graph *graph, wf_coverage_buffers *buffers,
                       const wf_extent *first, const wf_extent *end) {
    uint32_t *positions = buffers->share_of.items;
    buffers->systems.count = 0;
    for (const wf_extent *extent = first; extent < end; extent++)
        WF_EACH_VISIT(visit, coverage, extent) {
            const uint32_t position = positions[visit->system];
            if (position < buffers->systems.count &&
                buffers->systems.items[position] == visit->system)
                continue;
            positions[visit->system] = (uint32_t)buffers->systems.count;
            WF_PUT(&buffers->systems, visit->system);
        }
    if (buffers->systems.count != first->visit_count)
        wf_sort(buffers->systems.items, buffers->systems.count, sizeof(uint32_t), compare_indexes);
    for (size_t i = 0; i < buffers->systems.count; i++) {
        const uint32_t index = buffers->systems.items[i];
        wf_system *system = graph->systems[index];
        const bool is_plain = !system->base.defers && !system->query->filters;
        positions[index] = (uint32_t)coverage->shares.count;
        WF_PUT(&coverage->shares,
               (wf_share){.system = system,
                          .plain_rows = is_plain ? (uint32_t)wf_min(system->grain, UINT16_MAX) : 0,
                          .index = index});
    }
}

void wf_coverage_add_bundle(wf_coverage *coverage, const wf_graph *graph,
                            wf_coverage_buffers *buffers, size_t first, size_t count,
                            bool is_divided) {
    wf_extent *extents = coverage->extents.items + first;
    const size_t first_share = coverage->shares.count;
    add_shares(coverage, graph, buffers, extents, extents + count);
    for (wf_extent *extent = extents; extent < extents + count; extent++) {
        extent->bundle = (uint32_t)coverage->bundles.count;
        extent->max_rows = max_rows_for(extent, is_divided);
        WF_EACH_VISIT(visit, coverage, extent) {
            visit->share = buffers->share_of.items[visit->system];
            add_to_share(extent, visit, &coverage->shares.items[visit->share]);
        }
    }
    WF_PUT(&coverage->bundles,
           (wf_bundle){.first_share = (uint32_t)first_share,
                       .share_count = (uint32_t)(coverage->shares.count - first_share),
                       .room = is_divided ? 0 : (uint32_t)count + FEW_EXTENTS,
                       .is_divided = is_divided});
}

void wf_coverage_number(const wf_coverage *coverage) {
    for (size_t i = 0; i < coverage->shares.count; i++) {
        wf_share *share = &coverage->shares.items[i];
        wf_system *system = share->system;
        share->next = share->first = wf_amount_of(system->chunk_count, system->row_count);
        share->end = share->first + share->size;
        system->chunk_count = wf_chunks_in(share->end);
        system->row_count = wf_rows_in(share->end);
    }
}

void wf_coverage_release(wf_coverage *coverage, const weft_allocator *allocator) {
    WF_RELEASE(allocator, &coverage->extents);
    WF_RELEASE(allocator, &coverage->visits);
    WF_RELEASE(allocator, &coverage->columns);
    WF_RELEASE(allocator, &coverage->bundles);
    WF_RELEASE(allocator, &coverage->shares);
    *coverage = (wf_coverage){.version = coverage->version + 1};
}

void wf_coverage_buffers_release(wf_coverage_buffers *buffers, const weft_allocator *allocator) {
    WF_RELEASE(allocator, &buffers->fresh);
    WF_RELEASE(allocator, &buffers->fresh_of);
    WF_RELEASE(allocator, &buffers->share_of);
    WF_RELEASE(allocator, &buffers->systems);
}
