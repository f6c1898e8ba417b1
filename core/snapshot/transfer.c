/*
 * The parts of a transfer that are the same in both directions: staging deep copies, and copying
 * rows.
 *
 * The world's stamps tell which granules of which columns are dirty, that is, may differ between
 * the two sides. Each run of dirty granules is a copy range. Ranges share no bytes, nor any
 * granule's stamps, so any thread may copy any of them.
 */
#include "core/snapshot/transfer.h"

#include "core/base/sort.h"
#include "core/query/resources.h"
#include "core/types/compare.h"
#include "core/types/values.h"

#include <string.h>

/* The executor's grain is in rows of a flush, and copying BYTES_PER_ROW bytes counts as one such
 * row. */
enum { BYTES_PER_ROW = 128, MIN_PARALLEL_JOBS = 4 };

/* The staging buffer. */

static bool staging_reserve(wf_staging_buffer *staging, const weft_allocator *allocator,
                            size_t needed) {
    return needed <= staging->capacity ||
           wf_grow_aligned(allocator, &staging->bytes, &staging->capacity, staging->used, needed, 1,
                           WEFT_MAX_ALIGN);
}

/* NULL if there is no memory. */
static wf_staging_run *staging_run_for(wf_staging_buffer *staging, const weft_allocator *allocator,
                                       const weft_type *type, size_t count) {
    const size_t offset = wf_round_up(staging->used, type->align);
    if (!staging_reserve(staging, allocator, offset + count * type->size)) return NULL;
    const bool extends_last =
        staging->runs.count && staging->runs.items[staging->runs.count - 1].type == type;
    if (!extends_last && !WF_PUSH(allocator, &staging->runs, (wf_staging_run){type, offset, 0}))
        return NULL;
    staging->used = offset;
    return &staging->runs.items[staging->runs.count - 1];
}

/* Copies `count` adjacent values through their type's `copy`, or reports why not. */
static weft_status staging_copy(wf_staging_buffer *staging, weft_world *world, const char *function,
                                const weft_type *type, const void *values, size_t count) {
    wf_staging_run *run = staging_run_for(staging, &world->allocator, type, count);
    if (!run) return WF_FAIL_MEMORY(world, function);
    char *copies = staging->bytes + staging->used;
    size_t made = 0;
    while (made < count && wf_value_copy(world, type, copies + made * type->size,
                                         (const char *)values + made * type->size))
        made++;
    run->count += made;
    staging->used += made * type->size;
    return made == count ? WEFT_OK : wf_report_copy_failure(world, function, type);
}

/* Returns the next `count` values, which the caller now owns. */
static const void *staging_take(wf_staging_buffer *staging, const weft_type *type, size_t count) {
    const size_t offset = wf_round_up(staging->taken, type->align);
    staging->taken = offset + count * type->size;
    WF_ASSERT(staging->taken <= staging->used);
    return staging->bytes + offset;
}

/* Empties the buffer. If the values were never taken, it destroys them. */
static void staging_reset(wf_staging_buffer *staging, weft_world *world) {
    for (size_t i = 0; !staging->taken && i < staging->runs.count; i++) {
        const wf_staging_run *run = &staging->runs.items[i];
        wf_values_destroy(world, run->type, staging->bytes + run->offset, run->count);
    }
    staging->used = staging->taken = staging->runs.count = 0;
}

static void staging_release(wf_staging_buffer *staging, const weft_allocator *allocator) {
    wf_free(allocator, staging->bytes, staging->capacity);
    WF_RELEASE(allocator, &staging->runs);
    *staging = (wf_staging_buffer){0};
}

/* Beginning and ending a transfer. */

static void trim(wf_module *module) {
    wf_transfer *transfer = (wf_transfer *)module;
    const weft_allocator *allocator = &module->world->allocator;
    WF_RELEASE(allocator, &transfer->table_pairs);
    WF_RELEASE(allocator, &transfer->copy_ranges);
    WF_RELEASE(allocator, &transfer->jobs);
    WF_RELEASE(allocator, &transfer->dirty_granules);
    WF_RELEASE(allocator, &transfer->types);
    WF_RELEASE(allocator, &transfer->new_resources);
    WF_RELEASE(allocator, &transfer->row_ranges);
    WF_RELEASE(allocator, &transfer->displaced);
    WF_RELEASE(allocator, &transfer->displaced_bytes);
    WF_RELEASE(allocator, &transfer->defaulted);
    staging_release(&transfer->staging, allocator);
    wf_saved_state_release(&transfer->saved_state, allocator);
}

const wf_module_type wf_transfer_module = {
    .size = sizeof(wf_transfer), .trim = trim, .destroy = trim};

wf_transfer *wf_transfer_begin(weft_world *world, const char *function, bool restoring, bool deep,
                               wf_synced_version synced) {
    wf_transfer *transfer = wf_built_in(world, &wf_transfer_module);
    transfer->world = world;
    transfer->function = function;
    transfer->restoring = restoring;
    transfer->deep = deep;
    /* After a clear an id may stand for another entity. */
    if (synced.clears != world->clear_count) synced.mark = 0;
    transfer->synced = synced;
    transfer->table_pairs.count = transfer->copy_ranges.count = transfer->jobs.count = 0;
    transfer->new_resources.count = transfer->new_resources_taken = 0;
    transfer->row_ranges.count = 0;
    transfer->displaced.count = transfer->displaced_bytes.count = transfer->defaulted.count = 0;
    transfer->discard_scope = wf_discard_scope_begin(world);
    return transfer;
}

wf_synced_version wf_transfer_end(wf_transfer *transfer) {
    weft_world *world = transfer->world;
    staging_reset(&transfer->staging, world);
    for (size_t i = transfer->new_resources_taken; i < transfer->new_resources.count; i++)
        wf_resource_free(&world->allocator, transfer->new_resources.items[i].type,
                         transfer->new_resources.items[i].storage);
    wf_discard_scope_end(world, transfer->discard_scope);
    const wf_stamp mark = wf_stamps_mark(&world->catalog.stamps);
    return (wf_synced_version){wf_before_write_pointers(&world->catalog, mark), world->clear_count};
}

weft_status wf_transfer_stage(wf_transfer *transfer, const weft_type *type, const void *values,
                              size_t count) {
    if (!count || !wf_transfer_copies(transfer, type)) return WEFT_OK;
    if (type->copy)
        return staging_copy(&transfer->staging, transfer->world, transfer->function, type, values,
                            count);
    return WF_FAIL(transfer->world, WEFT_ERR_INVALID,
                   "%s: the type \"%s\" has .destroy but no .copy; give it one, or make it "
                   ".transient",
                   transfer->function, type->name);
}

const void *wf_transfer_staged(wf_transfer *transfer, const weft_type *type, const void *values,
                               size_t count) {
    return count && wf_transfer_copies(transfer, type)
               ? staging_take(&transfer->staging, type, count)
               : values;
}

bool wf_transfer_alloc_resource(wf_transfer *transfer, const wf_type *type) {
    const weft_allocator *allocator = &transfer->world->allocator;
    if (!WF_RESERVE(allocator, &transfer->new_resources, transfer->new_resources.count + 1))
        return false;
    void *storage = wf_resource_alloc(allocator, type);
    if (storage) WF_PUT(&transfer->new_resources, (wf_new_resource){type, storage});
    return storage;
}

void *wf_transfer_take_resource(wf_transfer *transfer) {
    WF_ASSERT(transfer->new_resources_taken < transfer->new_resources.count);
    return transfer->new_resources.items[transfer->new_resources_taken++].storage;
}

/* Table pairs. */

static wf_stamp load(const _Atomic wf_stamp *place) {
    return atomic_load_explicit(place, memory_order_relaxed);
}

static void store(_Atomic wf_stamp *place, wf_stamp stamp) {
    atomic_store_explicit(place, stamp, memory_order_relaxed);
}

/* The side of the pair that belongs to the world. */
static const wf_archetype *archetype_of(const wf_transfer *transfer, const wf_table_pair *pair) {
    return transfer->restoring ? pair->to : pair->from;
}

static const weft_type *type_in(const wf_transfer *transfer, const wf_table_pair *pair,
                                size_t column) {
    return &archetype_of(transfer, pair)->columns[column].type->descriptor.type;
}

bool wf_transfer_pair(wf_transfer *transfer, wf_archetype *to, const wf_archetype *from) {
    WF_ASSERT(!from || from->count <= to->capacity);
    if (!WF_RESERVE(&transfer->world->allocator, &transfer->table_pairs,
                    2 * (transfer->table_pairs.count + 1)))
        return false;
    WF_PUT(&transfer->table_pairs,
           (wf_table_pair){.to = to, .from = from, .rows = from ? from->count : 0});
    return true;
}

/* Rows: prepare. */

/* From this row on, stamps cannot show that the two sides are equal: they differ in length, or
 * never were equal. */
static size_t first_unsynced_row(const wf_transfer *transfer, const wf_table_pair *pair) {
    if (!transfer->synced.mark) return 0;
    if (pair->rows == pair->to->count) return pair->rows;
    return wf_min(pair->rows, pair->to->count) & ~(wf_granule_rows(pair->to) - 1);
}

/* Such a column is always dirty: the memory that a value owns can be written through a const
 * pointer, which sets no stamp. */
static bool owns_memory(const wf_transfer *transfer, const wf_table_pair *pair, size_t column) {
    return column < pair->to->column_count &&
           wf_transfer_copies(transfer, type_in(transfer, pair, column));
}

/* A granule's column is dirty if the column, or the set of rows, was written or restored since the
 * two sides were equal. */
static bool is_dirty(const wf_transfer *transfer, const wf_table_pair *pair, size_t column,
                     size_t row) {
    if (row >= first_unsynced_row(transfer, pair) || owns_memory(transfer, pair, column))
        return true;
    const wf_archetype *live = archetype_of(transfer, pair);
    const _Atomic wf_stamp *written = wf_granule_stamps(live, row);
    const _Atomic wf_stamp *restored = written + wf_stamp_count(live);
    const wf_stamp mark = transfer->synced.mark;
    return load(&written[column]) > mark || load(&restored[column]) > mark ||
           load(&written[live->column_count]) > mark || load(&restored[live->column_count]) > mark;
}

static bool is_staged(const wf_transfer *transfer, const wf_copy_range *range) {
    return owns_memory(transfer, range->pair, range->column);
}

/* Of the granules from `row` up to `end`, lists those with any stamp above the synced version.
 * Returns the row after the last granule. With few changes this is most of the work. */
WF_ALWAYS_INLINE size_t list_changed(wf_transfer *transfer, const wf_archetype *live, size_t row,
                                     size_t end) {
    const size_t granule = wf_granule_rows(live);
    const size_t width = 2 * wf_stamp_count(live);
    const wf_stamp mark = transfer->synced.mark;
    for (const _Atomic wf_stamp *stamps = wf_granule_stamps(live, row); row < end;
         row += granule, stamps += width) {
        wf_stamp signs = 0; /* No stamp has its top bit set. */
        for (size_t i = 0; i < width; i += 2)
            signs |= (mark - load(&stamps[i])) | (mark - load(&stamps[i + 1]));
        if (signs >> 63) WF_PUT(&transfer->dirty_granules, (uint32_t)row);
    }
    return row;
}

/* The same from row 0, for rows that span several regions. */
__attribute__((noinline)) static size_t
list_changed_by_region(wf_transfer *transfer, const wf_archetype *live, size_t end) {
    for (size_t row = 0;;) {
        row = list_changed(transfer, live, row, wf_min(row + wf_region_rows(live), end));
        if (row >= end) return row;
        row = wf_next_changed_region(live, 0, wf_stamp_count(live), row, transfer->synced.mark);
        if (row >= end) return end;
    }
}

/* Lists the granules in which any column is dirty. */
static bool list_dirty_granules(wf_transfer *transfer, const wf_table_pair *pair) {
    const wf_archetype *live = archetype_of(transfer, pair);
    const size_t granule = wf_granule_rows(live);
    size_t synced_rows = first_unsynced_row(transfer, pair);
    for (size_t column = 0; column < live->column_count; column++)
        if (owns_memory(transfer, pair, column)) synced_rows = 0;
    transfer->dirty_granules.count = 0;
    if (!WF_RESERVE(&transfer->world->allocator, &transfer->dirty_granules,
                    pair->rows / granule + 1))
        return false;
    size_t row = 0;
    if (synced_rows > wf_region_rows(live))
        row = list_changed_by_region(transfer, live, synced_rows);
    else if (synced_rows)
        row = list_changed(transfer, live, 0, synced_rows);
    for (; row < pair->rows; row += granule)
        WF_PUT(&transfer->dirty_granules, (uint32_t)row);
    return true;
}

static size_t job_bytes(const wf_transfer *transfer) {
    return transfer->executor ? transfer->executor->grain * BYTES_PER_ROW : SIZE_MAX;
}

/* The bytes to copy for each row. A restore copies the ids separately, since it must compare them
 * first. */
static size_t row_bytes(const wf_transfer *transfer, const wf_table_pair *pair, size_t column) {
    if (column == pair->to->column_count) return transfer->restoring ? 0 : sizeof(weft_entity);
    const weft_type *type = &pair->to->columns[column].type->descriptor.type;
    return type->transient ? 0 : type->size;
}

/* Joins a column's adjacent dirty granules into ranges, each within one segment and at most about
 * one job long. */
static bool prepare_column(wf_transfer *transfer, const wf_table_pair *pair, uint32_t column) {
    const size_t granule = wf_granule_rows(pair->to);
    const size_t max_rows = job_bytes(transfer) / wf_max(row_bytes(transfer, pair, column), 1);
    wf_copy_range *range = NULL;
    for (size_t i = 0; i < transfer->dirty_granules.count; i++) {
        const uint32_t row = transfer->dirty_granules.items[i];
        if (!is_dirty(transfer, pair, column, row)) continue;
        if (!range || range->first + range->count != row || !(row & pair->to->row_mask) ||
            range->count >= max_rows) {
            if (!WF_PUSH(&transfer->world->allocator, &transfer->copy_ranges,
                         (wf_copy_range){pair, column, row, 0}))
                return false;
            range = &transfer->copy_ranges.items[transfer->copy_ranges.count - 1];
        }
        range->count += (uint32_t)wf_min(granule, pair->rows - row);
    }
    return true;
}

static bool prepare_table_pair(wf_transfer *transfer, wf_table_pair *pair) {
    pair->first_copy_range = pair->end_copy_range = transfer->copy_ranges.count;
    if (!pair->rows) return true;
    if (!list_dirty_granules(transfer, pair)) return false;
    for (uint32_t column = 0; transfer->dirty_granules.count && column <= pair->to->column_count;
         column++)
        if (!prepare_column(transfer, pair, column)) return false;
    pair->end_copy_range = transfer->copy_ranges.count;
    return true;
}

static bool split_into_jobs(wf_transfer *transfer) {
    size_t bytes = SIZE_MAX;
    for (size_t i = 0; i < transfer->copy_ranges.count; i++) {
        const wf_copy_range *range = &transfer->copy_ranges.items[i];
        if (bytes >= job_bytes(transfer)) {
            if (!WF_PUSH(&transfer->world->allocator, &transfer->jobs, i)) return false;
            bytes = 0;
        }
        bytes += range->count * row_bytes(transfer, range->pair, range->column);
    }
    return true;
}

static bool rows_are_equal(const wf_transfer *transfer, const wf_table_pair *pair, size_t column,
                           size_t first) {
    const weft_type *type = type_in(transfer, pair, column);
    const size_t end = wf_min(first + wf_granule_rows(pair->to), pair->rows);
    wf_value_buffer buffers[2];
    bool equal = true;
    const wf_phase phase = wf_seal(transfer->world);
    for (size_t row = first; equal && row < end; row++) {
        const void *a =
            wf_cell_value(wf_place_of(pair->to, row), &pair->to->columns[column], &buffers[0]);
        const void *b =
            wf_cell_value(wf_place_of(pair->from, row), &pair->from->columns[column], &buffers[1]);
        equal = memcmp(a, b, type->size) == 0 || wf_values_equal(type, a, b);
    }
    wf_unseal(transfer->world, phase);
    return equal;
}

/* In a checked world: compares the granules that the stamps call clean. It stamps those that
 * differ, so that a second attempt succeeds. */
static weft_status check_unstamped(const wf_transfer *transfer) {
    const weft_type *unstamped = NULL;
    for (size_t i = 0; i < transfer->table_pairs.count; i++) {
        const wf_table_pair *pair = &transfer->table_pairs.items[i];
        const wf_archetype *live = archetype_of(transfer, pair);
        for (size_t row = 0; row < pair->rows; row += wf_granule_rows(live)) {
            for (size_t column = 0; column < live->column_count; column++) {
                if (!row_bytes(transfer, pair, column) || is_dirty(transfer, pair, column, row) ||
                    rows_are_equal(transfer, pair, column, row))
                    continue;
                wf_stamp_restore(live, column, row, transfer->world->catalog.stamps.now);
                if (!unstamped) unstamped = type_in(transfer, pair, column);
            }
        }
    }
    if (!unstamped) return WEFT_OK;
    return WF_FAIL(transfer->world, WEFT_ERR_ACCESS,
                   "%s: a value of \"%s\" has changed with no change stamp, by way of a const "
                   "pointer, one that has ended, or a false weft_unchanged; ask for it anew before "
                   "each write",
                   transfer->function, unstamped->name);
}

static weft_status stage_copy_range(wf_transfer *transfer, const wf_copy_range *range) {
    const wf_archetype *from = range->pair->from;
    const wf_column *column = &from->columns[range->column];
    const weft_type *type = type_in(transfer, range->pair, range->column);
    const size_t step = column->split ? 1 : range->count;
    weft_status status = WEFT_OK;
    wf_value_buffer buffer;
    for (size_t row = range->first; status == WEFT_OK && row < range->first + range->count;
         row += step)
        status = wf_transfer_stage(transfer, type,
                                   wf_cell_value(wf_place_of(from, row), column, &buffer), step);
    return status;
}

static int compare_pairs(const void *a, const void *b) {
    return wf_archetype_compare(((const wf_table_pair *)a)->to, ((const wf_table_pair *)b)->to);
}

weft_status wf_transfer_prepare_rows(wf_transfer *transfer) {
    const weft_world *world = transfer->world;
    /* Sorted only if a callback could otherwise observe the order in which archetypes
     * were created. */
    if (world->types.any_owning || world->types.any_init)
        wf_sort(transfer->table_pairs.items, transfer->table_pairs.count, sizeof(wf_table_pair),
                compare_pairs);
    weft_status status = world->checks ? check_unstamped(transfer) : WEFT_OK;
    if (status != WEFT_OK) return status;
    transfer->executor = wf_widest_executor(world);
    for (size_t i = 0; i < transfer->table_pairs.count; i++)
        if (!prepare_table_pair(transfer, &transfer->table_pairs.items[i]))
            return wf_transfer_no_memory(transfer);
    if (!split_into_jobs(transfer)) return wf_transfer_no_memory(transfer);
    for (size_t i = 0; status == WEFT_OK && i < transfer->copy_ranges.count; i++)
        if (is_staged(transfer, &transfer->copy_ranges.items[i]))
            status = stage_copy_range(transfer, &transfer->copy_ranges.items[i]);
    return status;
}

/* Rows: apply. */

static void destroy_cells(weft_world *world, const wf_archetype *archetype, size_t index,
                          size_t first, size_t end) {
    const wf_column *column = &archetype->columns[index];
    if (!column->key || !column->type->descriptor.type.destroy ||
        column->type->descriptor.type.transient)
        return;
    for (size_t row = first; row < wf_min(end, archetype->count); row++)
        wf_cell_destroy(world, wf_place_of(archetype, row), column);
}

void wf_transfer_destroy_replaced(const wf_transfer *transfer) {
    weft_world *world = transfer->world;
    for (size_t i = 0; world->types.any_owning && i < transfer->table_pairs.count; i++) {
        const wf_table_pair *pair = &transfer->table_pairs.items[i];
        for (size_t k = pair->first_copy_range; k < pair->end_copy_range; k++) {
            const wf_copy_range *range = &transfer->copy_ranges.items[k];
            destroy_cells(world, pair->to, range->column, range->first,
                          range->first + range->count);
        }
        for (size_t column = 0; column < pair->to->column_count; column++)
            destroy_cells(world, pair->to, column, pair->rows, SIZE_MAX);
    }
}

/* A restore also sets the restore stamp, so that readers that are not rolled back see the rows as
 * changed. */
static void copy_stamps(const wf_transfer *transfer, const wf_copy_range *range) {
    const wf_stamps *stamps = &transfer->world->catalog.stamps;
    const wf_archetype *to = range->pair->to;
    if (transfer->restoring && !stamps->on) return;
    for (size_t row = range->first; row < range->first + range->count; row += wf_granule_rows(to)) {
        _Atomic wf_stamp *place = wf_granule_stamps(to, row) + range->column;
        store(place,
              stamps->on ? load(wf_granule_stamps(range->pair->from, row) + range->column) : 1);
        if (transfer->restoring) store(place + wf_stamp_count(to), stamps->now);
    }
    if (transfer->restoring)
        wf_stamp_regions(to, range->column, range->first, range->first + range->count - 1,
                         stamps->now);
}

static void copy_bytes(const wf_copy_range *range) {
    const wf_table_pair *pair = range->pair;
    const wf_place to = wf_place_of(pair->to, range->first);
    const wf_place from = wf_place_of(pair->from, range->first);
    if (range->column == pair->to->column_count) {
        memcpy(wf_id_at(to), wf_id_at(from), range->count * sizeof(weft_entity));
        return;
    }
    const size_t split = pair->to->columns[range->column].split;
    size_t array = range->column + split;
    do {
        const wf_column *column = &pair->to->columns[array];
        memcpy(wf_value_at(to, column), wf_value_at(from, &pair->from->columns[array]),
               (size_t)range->count * column->size);
    } while (split && pair->to->columns[++array].key);
}

static void run_jobs(void *data, wf_thread_context *thread, size_t job, size_t count) {
    (void)thread;
    const wf_transfer *transfer = data;
    const size_t end = job + count < transfer->jobs.count ? transfer->jobs.items[job + count]
                                                          : transfer->copy_ranges.count;
    for (size_t i = transfer->jobs.items[job]; i < end; i++) {
        const wf_copy_range *range = &transfer->copy_ranges.items[i];
        copy_stamps(transfer, range);
        if (row_bytes(transfer, range->pair, range->column) && !is_staged(transfer, range))
            copy_bytes(range);
    }
}

static void move_from_staging(wf_transfer *transfer, const wf_copy_range *range) {
    const wf_archetype *to = range->pair->to;
    const weft_type *type = type_in(transfer, range->pair, range->column);
    const char *value = staging_take(&transfer->staging, type, range->count);
    for (size_t row = range->first; row < range->first + range->count; row++, value += type->size)
        wf_cell_store(wf_place_of(to, row), &to->columns[range->column], value);
}

static void set_row_count(wf_transfer *transfer, const wf_table_pair *pair) {
    const bool copies_ids =
        pair->end_copy_range > pair->first_copy_range &&
        transfer->copy_ranges.items[pair->end_copy_range - 1].column == pair->to->column_count;
    if (!transfer->restoring)
        pair->to->count = pair->rows;
    else if (copies_ids || pair->rows != pair->to->count)
        wf_set_row_count(&transfer->world->catalog, pair->to, pair->rows);
}

void wf_transfer_copy_rows(wf_transfer *transfer) {
    const wf_parallel_loop jobs = {
        .count = transfer->jobs.count, .grain = 1, .run = run_jobs, .data = transfer};
    wf_parallel_for(jobs.count >= MIN_PARALLEL_JOBS ? transfer->executor : NULL, &jobs);
    for (size_t i = 0; transfer->staging.used && i < transfer->copy_ranges.count; i++)
        if (is_staged(transfer, &transfer->copy_ranges.items[i]))
            move_from_staging(transfer, &transfer->copy_ranges.items[i]);
    for (size_t i = 0; i < transfer->table_pairs.count; i++)
        set_row_count(transfer, &transfer->table_pairs.items[i]);
}
