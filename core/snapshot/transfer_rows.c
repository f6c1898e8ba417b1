/*
 * The rows' part in a transfer. The world's stamps tell which granules of which columns may differ,
 * and each run of those is a haul. Hauls touch different bytes and stamps, so any thread may take
 * any of them.
 */
#include "core/base/sort.h"
#include "core/snapshot/transfer.h"
#include "core/storage/cells.h"
#include "core/types/fields.h"

/* What a flush would count as a row's work, when jobs are cut. */
enum { BYTES_PER_ROW = 128, FEWEST_JOBS = 4 };

static wf_stamp load(const _Atomic wf_stamp *place) {
    return atomic_load_explicit(place, memory_order_relaxed);
}

static void store(_Atomic wf_stamp *place, wf_stamp stamp) {
    atomic_store_explicit(place, stamp, memory_order_relaxed);
}

/* The world's one of the two. */
static const wf_archetype *live_of(const wf_transfer *transfer, const wf_twins *twins) {
    return transfer->restoring ? twins->to : twins->from;
}

static const weft_type *type_in(const wf_transfer *transfer, const wf_twins *twins, size_t column) {
    return &live_of(transfer, twins)->columns[column].type->own.type;
}

bool wf_transfer_pair(wf_transfer *transfer, wf_archetype *to, const wf_archetype *from) {
    if (!WF_RESERVE(&transfer->world->allocator, &transfer->twins, 2 * (transfer->twins.count + 1)))
        return false;
    WF_PUT(&transfer->twins, (wf_twins){.to = to, .from = from, .rows = from ? from->count : 0});
    return true;
}

/* The first half. */

/* From this row on the stamps do not count, since the two differ in length or never agreed. */
static size_t first_unvouched(const wf_transfer *transfer, const wf_twins *twins) {
    if (!transfer->accord.mark) return 0;
    if (twins->rows == twins->to->count) return twins->rows;
    return wf_min(twins->rows, twins->to->count) & ~(wf_granule_rows(twins->to) - 1);
}

/* Even a const pointer lets its holder write the memory that a value owns, and no stamp sees it. */
static bool owns_memory(const wf_transfer *transfer, const wf_twins *twins, size_t column) {
    return column < twins->to->column_count &&
           wf_transfer_copies(transfer, type_in(transfer, twins, column));
}

static bool is_stale(const wf_transfer *transfer, const wf_twins *twins, size_t column,
                     size_t row) {
    if (row >= first_unvouched(transfer, twins) || owns_memory(transfer, twins, column))
        return true;
    const wf_archetype *live = live_of(transfer, twins);
    const _Atomic wf_stamp *written = wf_granule_stamps(live, row);
    const _Atomic wf_stamp *restored = written + wf_stamp_count(live);
    const wf_stamp mark = transfer->accord.mark;
    return load(&written[column]) > mark || load(&restored[column]) > mark ||
           load(&written[live->column_count]) > mark || load(&restored[live->column_count]) > mark;
}

static bool takes_stash(const wf_transfer *transfer, const wf_haul *haul) {
    return owns_memory(transfer, haul->twins, haul->column);
}

/* Lists the granules in which any column is stale. With few changes this is most of the work. */
static bool list_stale(wf_transfer *transfer, const wf_twins *twins) {
    const wf_archetype *live = live_of(transfer, twins);
    const size_t granule = wf_granule_rows(live);
    const size_t width = 2 * wf_stamp_count(live);
    size_t vouched = first_unvouched(transfer, twins);
    for (size_t column = 0; column < live->column_count; column++)
        if (owns_memory(transfer, twins, column)) vouched = 0;
    const wf_stamp mark = transfer->accord.mark;
    transfer->stale.count = 0;
    if (!WF_RESERVE(&transfer->world->allocator, &transfer->stale, twins->rows / granule + 1))
        return false;
    size_t row = 0;
    for (const _Atomic wf_stamp *stamps = live->stamps; row < vouched;
         row += granule, stamps += width) {
        wf_stamp signs = 0; /* No stamp has its top bit set. */
        for (size_t i = 0; i < width; i += 2)
            signs |= (mark - load(&stamps[i])) | (mark - load(&stamps[i + 1]));
        if (signs >> 63) WF_PUT(&transfer->stale, (uint32_t)row);
    }
    for (; row < twins->rows; row += granule)
        WF_PUT(&transfer->stale, (uint32_t)row);
    return true;
}

static size_t job_bytes(const wf_transfer *transfer) {
    return transfer->shares ? transfer->executor.rows_per_job * BYTES_PER_ROW : SIZE_MAX;
}

/* What a haul copies of each row. A restore sees to the ids apart, since it must compare them. */
static size_t row_bytes(const wf_transfer *transfer, const wf_twins *twins, size_t column) {
    if (column == twins->to->column_count) return transfer->restoring ? 0 : sizeof(weft_entity);
    const weft_type *type = &twins->to->columns[column].type->own.type;
    return type->transient ? 0 : type->size;
}

static bool plan_column(wf_transfer *transfer, const wf_twins *twins, uint32_t column) {
    const size_t granule = wf_granule_rows(twins->to);
    const size_t most_rows = job_bytes(transfer) / wf_max(row_bytes(transfer, twins, column), 1);
    wf_haul *haul = NULL;
    for (size_t i = 0; i < transfer->stale.count; i++) {
        const uint32_t row = transfer->stale.items[i];
        if (!is_stale(transfer, twins, column, row)) continue;
        if (!haul || haul->first + haul->count != row || !(row & twins->to->row_mask) ||
            haul->count >= most_rows) {
            if (!WF_PUSH(&transfer->world->allocator, &transfer->hauls,
                         (wf_haul){twins, column, row, 0}))
                return false;
            haul = &transfer->hauls.items[transfer->hauls.count - 1];
        }
        haul->count += (uint32_t)wf_min(granule, twins->rows - row);
    }
    return true;
}

static bool plan_twins(wf_transfer *transfer, wf_twins *twins) {
    twins->first_haul = twins->end_haul = transfer->hauls.count;
    if (!twins->rows) return true;
    if (!list_stale(transfer, twins)) return false;
    for (uint32_t column = 0; transfer->stale.count && column <= twins->to->column_count; column++)
        if (!plan_column(transfer, twins, column)) return false;
    twins->end_haul = transfer->hauls.count;
    return true;
}

static bool cut_jobs(wf_transfer *transfer) {
    size_t bytes = SIZE_MAX;
    for (size_t i = 0; i < transfer->hauls.count; i++) {
        const wf_haul *haul = &transfer->hauls.items[i];
        if (bytes >= job_bytes(transfer)) {
            if (!WF_PUSH(&transfer->world->allocator, &transfer->jobs, i)) return false;
            bytes = 0;
        }
        bytes += haul->count * row_bytes(transfer, haul->twins, haul->column);
    }
    return true;
}

static bool rows_are_equal(const wf_transfer *transfer, const wf_twins *twins, size_t column,
                           size_t first) {
    const weft_type *type = type_in(transfer, twins, column);
    const size_t end = wf_min(first + wf_granule_rows(twins->to), twins->rows);
    wf_whole rooms[2];
    bool equal = true;
    const wf_phase phase = wf_seal(transfer->world);
    for (size_t row = first; equal && row < end; row++) {
        const void *a =
            wf_cell_value(wf_place_of(twins->to, row), &twins->to->columns[column], &rooms[0]);
        const void *b =
            wf_cell_value(wf_place_of(twins->from, row), &twins->from->columns[column], &rooms[1]);
        equal = memcmp(a, b, type->size) == 0 || wf_values_equal(type, a, b);
    }
    wf_unseal(transfer->world, phase);
    return equal;
}

/* A checked world takes no stamp's word. It marks what they have missed, so a second try works. */
static weft_status check_unstamped(const wf_transfer *transfer) {
    const weft_type *culprit = NULL;
    for (size_t i = 0; i < transfer->twins.count; i++) {
        const wf_twins *twins = &transfer->twins.items[i];
        const wf_archetype *live = live_of(transfer, twins);
        for (size_t row = 0; row < twins->rows; row += wf_granule_rows(live)) {
            for (size_t column = 0; column < live->column_count; column++) {
                if (!row_bytes(transfer, twins, column) || is_stale(transfer, twins, column, row) ||
                    rows_are_equal(transfer, twins, column, row))
                    continue;
                store(wf_restore_stamp_at(live, &live->columns[column], row),
                      transfer->world->catalog.stamps.now);
                if (!culprit) culprit = type_in(transfer, twins, column);
            }
        }
    }
    if (!culprit) return WEFT_OK;
    return WF_FAIL(transfer->world, WEFT_ERR_ACCESS,
                   "%s: a value of \"%s\" has changed with no change stamp, by way of a const "
                   "pointer, one that has ended, or a false weft_unchanged; ask for it anew before "
                   "each write",
                   transfer->call, culprit->name);
}

static weft_status stage_haul(wf_transfer *transfer, const wf_haul *haul) {
    const wf_archetype *from = haul->twins->from;
    const wf_column *column = &from->columns[haul->column];
    const weft_type *type = type_in(transfer, haul->twins, haul->column);
    const size_t step = column->split ? 1 : haul->count;
    weft_status status = WEFT_OK;
    wf_whole room;
    for (size_t row = haul->first; status == WEFT_OK && row < haul->first + haul->count;
         row += step)
        status = wf_transfer_stage(transfer, type,
                                   wf_cell_value(wf_place_of(from, row), column, &room), step);
    return status;
}

static int compare_twins(const void *a, const void *b) {
    return wf_archetype_compare(((const wf_twins *)a)->to, ((const wf_twins *)b)->to);
}

weft_status wf_transfer_plan_rows(wf_transfer *transfer) {
    const weft_world *world = transfer->world;
    /* Only callbacks could tell the order in which archetypes were made. */
    if (world->types.any_owning || world->types.any_init)
        wf_sort(transfer->twins.items, transfer->twins.count, sizeof(wf_twins), compare_twins);
    weft_status status = world->checks ? check_unstamped(transfer) : WEFT_OK;
    if (status != WEFT_OK) return status;
    transfer->shares = wf_borrow_executor(world, &transfer->executor);
    for (size_t i = 0; i < transfer->twins.count; i++)
        if (!plan_twins(transfer, &transfer->twins.items[i])) return wf_transfer_starved(transfer);
    if (!cut_jobs(transfer)) return wf_transfer_starved(transfer);
    for (size_t i = 0; status == WEFT_OK && i < transfer->hauls.count; i++)
        if (takes_stash(transfer, &transfer->hauls.items[i]))
            status = stage_haul(transfer, &transfer->hauls.items[i]);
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
    for (size_t i = 0; world->types.any_owning && i < transfer->twins.count; i++) {
        const wf_twins *twins = &transfer->twins.items[i];
        for (size_t k = twins->first_haul; k < twins->end_haul; k++) {
            const wf_haul *haul = &transfer->hauls.items[k];
            end_values(world, twins->to, haul->column, haul->first, haul->first + haul->count);
        }
        for (size_t column = 0; column < twins->to->column_count; column++)
            end_values(world, twins->to, column, twins->rows, SIZE_MAX);
    }
}

static void move_stamps(const wf_transfer *transfer, const wf_haul *haul) {
    const wf_stamps *stamps = &transfer->world->catalog.stamps;
    const wf_archetype *to = haul->twins->to;
    if (transfer->restoring && !stamps->on) return;
    for (size_t row = haul->first; row < haul->first + haul->count; row += wf_granule_rows(to)) {
        _Atomic wf_stamp *place = wf_granule_stamps(to, row) + haul->column;
        store(place,
              stamps->on ? load(wf_granule_stamps(haul->twins->from, row) + haul->column) : 1);
        if (transfer->restoring) store(place + wf_stamp_count(to), stamps->now);
    }
}

static void move_bytes(const wf_haul *haul) {
    const wf_twins *twins = haul->twins;
    const wf_place to = wf_place_of(twins->to, haul->first);
    const wf_place from = wf_place_of(twins->from, haul->first);
    if (haul->column == twins->to->column_count) {
        memcpy(wf_id_at(to), wf_id_at(from), haul->count * sizeof(weft_entity));
        return;
    }
    const size_t split = twins->to->columns[haul->column].split;
    size_t array = haul->column + split;
    do {
        const wf_column *column = &twins->to->columns[array];
        memcpy(wf_value_at(to, column), wf_value_at(from, &twins->from->columns[array]),
               (size_t)haul->count * column->size);
    } while (split && twins->to->columns[++array].key);
}

static void run_job(void *data, uint32_t job) {
    const wf_transfer *transfer = data;
    const size_t end =
        job + 1 < transfer->jobs.count ? transfer->jobs.items[job + 1] : transfer->hauls.count;
    for (size_t i = transfer->jobs.items[job]; i < end; i++) {
        const wf_haul *haul = &transfer->hauls.items[i];
        move_stamps(transfer, haul);
        if (row_bytes(transfer, haul->twins, haul->column) && !takes_stash(transfer, haul))
            move_bytes(haul);
    }
}

static void move_from_stash(wf_transfer *transfer, const wf_haul *haul) {
    const wf_archetype *to = haul->twins->to;
    const weft_type *type = type_in(transfer, haul->twins, haul->column);
    const char *value = wf_stash_take(&transfer->stash, type, haul->count);
    for (size_t row = haul->first; row < haul->first + haul->count; row++, value += type->size)
        wf_cell_store(wf_place_of(to, row), &to->columns[haul->column], value);
}

static void set_row_count(wf_transfer *transfer, const wf_twins *twins) {
    const bool moves_ids =
        twins->end_haul > twins->first_haul &&
        transfer->hauls.items[twins->end_haul - 1].column == twins->to->column_count;
    if (!transfer->restoring)
        twins->to->count = twins->rows;
    else if (moves_ids || twins->rows != twins->to->count)
        wf_set_row_count(&transfer->world->catalog, twins->to, twins->rows);
}

void wf_transfer_move_rows(wf_transfer *transfer) {
    const uint32_t jobs = (uint32_t)transfer->jobs.count;
    if (transfer->shares && jobs >= FEWEST_JOBS)
        transfer->executor.for_each(transfer->executor.context, jobs, run_job, transfer);
    else
        for (uint32_t job = 0; job < jobs; job++)
            run_job(transfer, job);
    for (size_t i = 0; transfer->stash.used && i < transfer->hauls.count; i++)
        if (takes_stash(transfer, &transfer->hauls.items[i]))
            move_from_stash(transfer, &transfer->hauls.items[i]);
    for (size_t i = 0; i < transfer->twins.count; i++)
        set_row_count(transfer, &transfer->twins.items[i]);
}
