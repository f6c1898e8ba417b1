/*
 * The rows' part in a transfer. The world's stamps tell which granules of which columns may differ,
 * and each run of those is a haul. Hauls touch different bytes and stamps, so any thread may take
 * any of them.
 */
#include "core/base/sort.h"
#include "core/snapshot/transfer.h"
#include "core/types/compare.h"

/* What a flush would count as a row's work, when jobs are cut. */
enum { BYTES_PER_ROW = 128, FEWEST_JOBS = 4 };

static wf_stamp load(const _Atomic wf_stamp *place) {
    return atomic_load_explicit(place, memory_order_relaxed);
}

static void store(_Atomic wf_stamp *place, wf_stamp stamp) {
    atomic_store_explicit(place, stamp, memory_order_relaxed);
}

/* The world's one of the two. */
static const wf_archetype *live_of(const wf_transfer *transfer, const wf_table_pair *table_pair) {
    return transfer->restoring ? table_pair->to : table_pair->from;
}

static const weft_type *type_in(const wf_transfer *transfer, const wf_table_pair *table_pair,
                                size_t column) {
    return &live_of(transfer, table_pair)->columns[column].type->own.type;
}

bool wf_transfer_pair(wf_transfer *transfer, wf_archetype *to, const wf_archetype *from) {
    if (!WF_RESERVE(&transfer->world->allocator, &transfer->table_pairs,
                    2 * (transfer->table_pairs.count + 1)))
        return false;
    WF_PUT(&transfer->table_pairs,
           (wf_table_pair){.to = to, .from = from, .rows = from ? from->count : 0});
    return true;
}

/* The first half. */

/* From this row on the stamps do not count, since the two differ in length or never agreed. */
static size_t first_unvouched(const wf_transfer *transfer, const wf_table_pair *table_pair) {
    if (!transfer->synced.mark) return 0;
    if (table_pair->rows == table_pair->to->count) return table_pair->rows;
    return wf_min(table_pair->rows, table_pair->to->count) & ~(wf_granule_rows(table_pair->to) - 1);
}

/* Even a const pointer lets its holder write the memory that a value owns, and no stamp sees it. */
static bool owns_memory(const wf_transfer *transfer, const wf_table_pair *table_pair,
                        size_t column) {
    return column < table_pair->to->column_count &&
           wf_transfer_copies(transfer, type_in(transfer, table_pair, column));
}

static bool is_stale(const wf_transfer *transfer, const wf_table_pair *table_pair, size_t column,
                     size_t row) {
    if (row >= first_unvouched(transfer, table_pair) || owns_memory(transfer, table_pair, column))
        return true;
    const wf_archetype *live = live_of(transfer, table_pair);
    const _Atomic wf_stamp *written = wf_granule_stamps(live, row);
    const _Atomic wf_stamp *restored = written + wf_stamp_count(live);
    const wf_stamp mark = transfer->synced.mark;
    return load(&written[column]) > mark || load(&restored[column]) > mark ||
           load(&written[live->column_count]) > mark || load(&restored[live->column_count]) > mark;
}

static bool takes_staging(const wf_transfer *transfer, const wf_copy_range *copy_range) {
    return owns_memory(transfer, copy_range->table_pair, copy_range->column);
}

/* Lists the granules in which any column is stale. With few changes this is most of the work. */
static bool list_stale(wf_transfer *transfer, const wf_table_pair *table_pair) {
    const wf_archetype *live = live_of(transfer, table_pair);
    const size_t granule = wf_granule_rows(live);
    const size_t width = 2 * wf_stamp_count(live);
    size_t vouched = first_unvouched(transfer, table_pair);
    for (size_t column = 0; column < live->column_count; column++)
        if (owns_memory(transfer, table_pair, column)) vouched = 0;
    const wf_stamp mark = transfer->synced.mark;
    transfer->stale.count = 0;
    if (!WF_RESERVE(&transfer->world->allocator, &transfer->stale, table_pair->rows / granule + 1))
        return false;
    size_t row = 0;
    for (const _Atomic wf_stamp *stamps = live->stamps; row < vouched;
         row += granule, stamps += width) {
        wf_stamp signs = 0; /* No stamp has its top bit set. */
        for (size_t i = 0; i < width; i += 2)
            signs |= (mark - load(&stamps[i])) | (mark - load(&stamps[i + 1]));
        if (signs >> 63) WF_PUT(&transfer->stale, (uint32_t)row);
    }
    for (; row < table_pair->rows; row += granule)
        WF_PUT(&transfer->stale, (uint32_t)row);
    return true;
}

static size_t job_bytes(const wf_transfer *transfer) {
    return transfer->executor ? transfer->executor->grain * BYTES_PER_ROW : SIZE_MAX;
}

/* What a haul copies of each row. A restore sees to the ids apart, since it must compare them. */
static size_t row_bytes(const wf_transfer *transfer, const wf_table_pair *table_pair,
                        size_t column) {
    if (column == table_pair->to->column_count)
        return transfer->restoring ? 0 : sizeof(weft_entity);
    const weft_type *type = &table_pair->to->columns[column].type->own.type;
    return type->transient ? 0 : type->size;
}

static bool prepare_column(wf_transfer *transfer, const wf_table_pair *table_pair,
                           uint32_t column) {
    const size_t granule = wf_granule_rows(table_pair->to);
    const size_t most_rows =
        job_bytes(transfer) / wf_max(row_bytes(transfer, table_pair, column), 1);
    wf_copy_range *copy_range = NULL;
    for (size_t i = 0; i < transfer->stale.count; i++) {
        const uint32_t row = transfer->stale.items[i];
        if (!is_stale(transfer, table_pair, column, row)) continue;
        if (!copy_range || copy_range->first + copy_range->count != row ||
            !(row & table_pair->to->row_mask) || copy_range->count >= most_rows) {
            if (!WF_PUSH(&transfer->world->allocator, &transfer->copy_ranges,
                         (wf_copy_range){table_pair, column, row, 0}))
                return false;
            copy_range = &transfer->copy_ranges.items[transfer->copy_ranges.count - 1];
        }
        copy_range->count += (uint32_t)wf_min(granule, table_pair->rows - row);
    }
    return true;
}

static bool prepare_table_pair(wf_transfer *transfer, wf_table_pair *table_pair) {
    table_pair->first_copy_range = table_pair->end_copy_range = transfer->copy_ranges.count;
    if (!table_pair->rows) return true;
    if (!list_stale(transfer, table_pair)) return false;
    for (uint32_t column = 0; transfer->stale.count && column <= table_pair->to->column_count;
         column++)
        if (!prepare_column(transfer, table_pair, column)) return false;
    table_pair->end_copy_range = transfer->copy_ranges.count;
    return true;
}

static bool cut_jobs(wf_transfer *transfer) {
    size_t bytes = SIZE_MAX;
    for (size_t i = 0; i < transfer->copy_ranges.count; i++) {
        const wf_copy_range *copy_range = &transfer->copy_ranges.items[i];
        if (bytes >= job_bytes(transfer)) {
            if (!WF_PUSH(&transfer->world->allocator, &transfer->jobs, i)) return false;
            bytes = 0;
        }
        bytes +=
            copy_range->count * row_bytes(transfer, copy_range->table_pair, copy_range->column);
    }
    return true;
}

static bool rows_are_equal(const wf_transfer *transfer, const wf_table_pair *table_pair,
                           size_t column, size_t first) {
    const weft_type *type = type_in(transfer, table_pair, column);
    const size_t end = wf_min(first + wf_granule_rows(table_pair->to), table_pair->rows);
    wf_value_buffer rooms[2];
    bool equal = true;
    const wf_phase phase = wf_seal(transfer->world);
    for (size_t row = first; equal && row < end; row++) {
        const void *a = wf_cell_value(wf_place_of(table_pair->to, row),
                                      &table_pair->to->columns[column], &rooms[0]);
        const void *b = wf_cell_value(wf_place_of(table_pair->from, row),
                                      &table_pair->from->columns[column], &rooms[1]);
        equal = memcmp(a, b, type->size) == 0 || wf_values_equal(type, a, b);
    }
    wf_unseal(transfer->world, phase);
    return equal;
}

/* A checked world takes no stamp's word. It marks what they have missed, so a second try works. */
static weft_status check_unstamped(const wf_transfer *transfer) {
    const weft_type *culprit = NULL;
    for (size_t i = 0; i < transfer->table_pairs.count; i++) {
        const wf_table_pair *table_pair = &transfer->table_pairs.items[i];
        const wf_archetype *live = live_of(transfer, table_pair);
        for (size_t row = 0; row < table_pair->rows; row += wf_granule_rows(live)) {
            for (size_t column = 0; column < live->column_count; column++) {
                if (!row_bytes(transfer, table_pair, column) ||
                    is_stale(transfer, table_pair, column, row) ||
                    rows_are_equal(transfer, table_pair, column, row))
                    continue;
                store(wf_restore_stamp_at(live, &live->columns[column], row),
                      transfer->world->catalog.stamps.now);
                if (!culprit) culprit = type_in(transfer, table_pair, column);
            }
        }
    }
    if (!culprit) return WEFT_OK;
    return WF_FAIL(transfer->world, WEFT_ERR_ACCESS,
                   "%s: a value of \"%s\" has changed with no change stamp, by way of a const "
                   "pointer, one that has ended, or a false weft_unchanged; ask for it anew before "
                   "each write",
                   transfer->function, culprit->name);
}

static weft_status stage_copy_range(wf_transfer *transfer, const wf_copy_range *copy_range) {
    const wf_archetype *from = copy_range->table_pair->from;
    const wf_column *column = &from->columns[copy_range->column];
    const weft_type *type = type_in(transfer, copy_range->table_pair, copy_range->column);
    const size_t step = column->split ? 1 : copy_range->count;
    weft_status status = WEFT_OK;
    wf_value_buffer room;
    for (size_t row = copy_range->first;
         status == WEFT_OK && row < copy_range->first + copy_range->count; row += step)
        status = wf_transfer_stage(transfer, type,
                                   wf_cell_value(wf_place_of(from, row), column, &room), step);
    return status;
}

static int compare_table_pair(const void *a, const void *b) {
    return wf_archetype_compare(((const wf_table_pair *)a)->to, ((const wf_table_pair *)b)->to);
}

static const wf_executor *widest_executor(const weft_world *world) {
    const wf_executor *widest = NULL;
    WF_EACH_MODULE(module, world, executor) {
        const wf_executor *offered = module->type->executor(module);
        if (offered->threads > (widest ? widest->threads : 1)) widest = offered;
    }
    return widest;
}

weft_status wf_transfer_prepare_rows(wf_transfer *transfer) {
    const weft_world *world = transfer->world;
    /* Only callbacks could tell the order in which archetypes were made. */
    if (world->types.any_owning || world->types.any_init)
        wf_sort(transfer->table_pairs.items, transfer->table_pairs.count, sizeof(wf_table_pair),
                compare_table_pair);
    weft_status status = world->checks ? check_unstamped(transfer) : WEFT_OK;
    if (status != WEFT_OK) return status;
    transfer->executor = widest_executor(world);
    for (size_t i = 0; i < transfer->table_pairs.count; i++)
        if (!prepare_table_pair(transfer, &transfer->table_pairs.items[i]))
            return wf_transfer_no_memory(transfer);
    if (!cut_jobs(transfer)) return wf_transfer_no_memory(transfer);
    for (size_t i = 0; status == WEFT_OK && i < transfer->copy_ranges.count; i++)
        if (takes_staging(transfer, &transfer->copy_ranges.items[i]))
            status = stage_copy_range(transfer, &transfer->copy_ranges.items[i]);
    return status;
}

/* The second half. */

static void end_values(weft_world *world, const wf_archetype *archetype, size_t index, size_t first,
                       size_t end) {
    const wf_column *column = &archetype->columns[index];
    if (!column->key || !column->type->own.type.destroy || column->type->own.type.transient) return;
    for (size_t row = first; row < wf_min(end, archetype->count); row++)
        wf_cell_destroy(world, wf_place_of(archetype, row), column);
}

void wf_transfer_end_values(const wf_transfer *transfer) {
    weft_world *world = transfer->world;
    for (size_t i = 0; world->types.any_owning && i < transfer->table_pairs.count; i++) {
        const wf_table_pair *table_pair = &transfer->table_pairs.items[i];
        for (size_t k = table_pair->first_copy_range; k < table_pair->end_copy_range; k++) {
            const wf_copy_range *copy_range = &transfer->copy_ranges.items[k];
            end_values(world, table_pair->to, copy_range->column, copy_range->first,
                       copy_range->first + copy_range->count);
        }
        for (size_t column = 0; column < table_pair->to->column_count; column++)
            end_values(world, table_pair->to, column, table_pair->rows, SIZE_MAX);
    }
}

static void move_stamps(const wf_transfer *transfer, const wf_copy_range *copy_range) {
    const wf_stamps *stamps = &transfer->world->catalog.stamps;
    const wf_archetype *to = copy_range->table_pair->to;
    if (transfer->restoring && !stamps->on) return;
    for (size_t row = copy_range->first; row < copy_range->first + copy_range->count;
         row += wf_granule_rows(to)) {
        _Atomic wf_stamp *place = wf_granule_stamps(to, row) + copy_range->column;
        store(place, stamps->on ? load(wf_granule_stamps(copy_range->table_pair->from, row) +
                                       copy_range->column)
                                : 1);
        if (transfer->restoring) store(place + wf_stamp_count(to), stamps->now);
    }
}

static void move_bytes(const wf_copy_range *copy_range) {
    const wf_table_pair *table_pair = copy_range->table_pair;
    const wf_place to = wf_place_of(table_pair->to, copy_range->first);
    const wf_place from = wf_place_of(table_pair->from, copy_range->first);
    if (copy_range->column == table_pair->to->column_count) {
        memcpy(wf_id_at(to), wf_id_at(from), copy_range->count * sizeof(weft_entity));
        return;
    }
    const size_t split = table_pair->to->columns[copy_range->column].split;
    size_t array = copy_range->column + split;
    do {
        const wf_column *column = &table_pair->to->columns[array];
        memcpy(wf_value_at(to, column), wf_value_at(from, &table_pair->from->columns[array]),
               (size_t)copy_range->count * column->size);
    } while (split && table_pair->to->columns[++array].key);
}

static void run_jobs(void *data, wf_thread_context *thread, size_t job, size_t count) {
    (void)thread;
    const wf_transfer *transfer = data;
    const size_t end = job + count < transfer->jobs.count ? transfer->jobs.items[job + count]
                                                          : transfer->copy_ranges.count;
    for (size_t i = transfer->jobs.items[job]; i < end; i++) {
        const wf_copy_range *copy_range = &transfer->copy_ranges.items[i];
        move_stamps(transfer, copy_range);
        if (row_bytes(transfer, copy_range->table_pair, copy_range->column) &&
            !takes_staging(transfer, copy_range))
            move_bytes(copy_range);
    }
}

static void move_from_staging(wf_transfer *transfer, const wf_copy_range *copy_range) {
    const wf_archetype *to = copy_range->table_pair->to;
    const weft_type *type = type_in(transfer, copy_range->table_pair, copy_range->column);
    const char *value = wf_staging_take(&transfer->staging, type, copy_range->count);
    for (size_t row = copy_range->first; row < copy_range->first + copy_range->count;
         row++, value += type->size)
        wf_cell_store(wf_place_of(to, row), &to->columns[copy_range->column], value);
}

static void set_row_count(wf_transfer *transfer, const wf_table_pair *table_pair) {
    const bool moves_ids = table_pair->end_copy_range > table_pair->first_copy_range &&
                           transfer->copy_ranges.items[table_pair->end_copy_range - 1].column ==
                               table_pair->to->column_count;
    if (!transfer->restoring)
        table_pair->to->count = table_pair->rows;
    else if (moves_ids || table_pair->rows != table_pair->to->count)
        wf_set_row_count(&transfer->world->catalog, table_pair->to, table_pair->rows);
}

void wf_transfer_move_rows(wf_transfer *transfer) {
    const wf_parallel_loop jobs = {
        .count = transfer->jobs.count, .grain = 1, .run = run_jobs, .data = transfer};
    wf_parallel_for(jobs.count >= FEWEST_JOBS ? transfer->executor : NULL, &jobs);
    for (size_t i = 0; transfer->staging.used && i < transfer->copy_ranges.count; i++)
        if (takes_staging(transfer, &transfer->copy_ranges.items[i]))
            move_from_staging(transfer, &transfer->copy_ranges.items[i]);
    for (size_t i = 0; i < transfer->table_pairs.count; i++)
        set_row_count(transfer, &transfer->table_pairs.items[i]);
}
