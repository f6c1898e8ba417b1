/* What a restore owes to the rows that get another entity: the table of ids, and transient values.
 */
#include "core/snapshot/transfer.h"
#include "core/storage/ids.h"
#include "core/types/values.h"

enum { IDS_AT_ONCE = 8, PREFETCH_DISTANCE = 8 };

static weft_entity *ids_of(const wf_archetype *archetype, size_t row) {
    return wf_id_at(wf_place_of(archetype, row));
}

static bool note(wf_transfer *transfer, const wf_table_pair *table_pair, size_t first,
                 size_t count) {
    const wf_row_range rows = {table_pair->to, (uint32_t)first, (uint32_t)count,
                               first < table_pair->to->count ? ids_of(table_pair->to, first) : NULL,
                               first < table_pair->rows ? ids_of(table_pair->from, first) : NULL};
    return !count || WF_PUSH(&transfer->world->allocator, &transfer->row_ranges, rows);
}

static size_t first_unequal(const weft_entity *a, const weft_entity *b, size_t at, size_t count) {
    for (; at + IDS_AT_ONCE <= count; at += IDS_AT_ONCE) {
        weft_entity bits = 0;
        for (size_t i = 0; i < IDS_AT_ONCE; i++)
            bits |= a[at + i] ^ b[at + i];
        if (bits) break;
    }
    while (at < count && a[at] == b[at])
        at++;
    return at;
}

/* Rows that both have. Where the two have agreed before, one with the same id is left alone. */
static bool note_shared(wf_transfer *transfer, const wf_table_pair *table_pair, size_t first,
                        size_t count) {
    if (!transfer->synced.mark) return note(transfer, table_pair, first, count);
    const weft_entity *present = ids_of(table_pair->to, first);
    const weft_entity *former = ids_of(table_pair->from, first);
    for (size_t end = 0, at; (at = first_unequal(present, former, end, count)) < count;) {
        for (end = at; end < count && present[end] != former[end];)
            end++;
        if (!note(transfer, table_pair, first + at, end - at)) return false;
    }
    return true;
}

static bool note_table_pair(wf_transfer *transfer, const wf_table_pair *table_pair) {
    const wf_archetype *archetype = table_pair->to;
    for (size_t i = table_pair->first_copy_range; i < table_pair->end_copy_range; i++) {
        const wf_copy_range *copy_range = &transfer->copy_ranges.items[i];
        const size_t end = copy_range->first + copy_range->count;
        const size_t middle = wf_max(copy_range->first, wf_min(end, archetype->count));
        if (copy_range->column == archetype->column_count &&
            !(note_shared(transfer, table_pair, copy_range->first, middle - copy_range->first) &&
              note(transfer, table_pair, middle, end - middle)))
            return false;
    }
    for (size_t row = table_pair->rows, end; row < archetype->count; row = end) {
        end = wf_min((row | archetype->row_mask) + 1, archetype->count);
        if (!note(transfer, table_pair, row, end - row)) return false;
    }
    return true;
}

static bool is_transient(const wf_column *column) {
    return column->type->own.type.transient && column->type->own.type.size;
}

static bool note_carried(wf_transfer *transfer, wf_cell cell) {
    const weft_allocator *allocator = &transfer->world->allocator;
    const size_t size = cell.column->type->own.type.size;
    if (!WF_RESERVE(allocator, &transfer->carried, transfer->carried.count + size) ||
        !WF_PUSH(allocator, &transfer->taken,
                 (wf_carried){*ids_of(cell.archetype, cell.row), cell}))
        return false;
    transfer->carried.count += size;
    return true;
}

/* Not in the first half, since a hook may write them after that. */
void wf_restore_lift_transients(const wf_transfer *transfer) {
    char *value = transfer->carried.items;
    for (size_t i = 0; i < transfer->taken.count; i++) {
        const wf_cell cell = transfer->taken.items[i].cell;
        const size_t size = cell.column->type->own.type.size;
        wf_value_buffer room;
        wf_copy(value, wf_cell_value(wf_place_of(cell.archetype, cell.row), cell.column, &room),
                size);
        value += size;
    }
}

static bool note_if_lacking(wf_transfer *transfer, weft_entity entity, wf_cell cell) {
    return (transfer->synced.mark &&
            wf_cell_of(transfer->world, entity, cell.column->key).column) ||
           WF_PUSH(&transfer->world->allocator, &transfer->lacking, cell);
}

static bool prepare_transients(wf_transfer *transfer, const wf_row_range *rows) {
    const wf_archetype *archetype = rows->archetype;
    for (const wf_column *column = archetype->columns; column->key; column++)
        for (uint32_t i = 0; is_transient(column) && i < rows->count; i++)
            if ((rows->leaving &&
                 !note_carried(transfer, (wf_cell){archetype, column, rows->first + i})) ||
                (rows->arriving && !note_if_lacking(transfer, rows->arriving[i],
                                                    (wf_cell){archetype, column, rows->first + i})))
                return false;
    return true;
}

bool wf_restore_prepare_ids(wf_transfer *transfer) {
    for (size_t i = 0; i < transfer->table_pairs.count; i++)
        if (!note_table_pair(transfer, &transfer->table_pairs.items[i])) return false;
    for (size_t i = 0; i < transfer->row_ranges.count; i++)
        if (!prepare_transients(transfer, &transfer->row_ranges.items[i])) return false;
    return true;
}

void wf_restore_transients(const wf_transfer *transfer) {
    weft_world *world = transfer->world;
    const char *value = transfer->carried.items;
    for (size_t i = 0; i < transfer->taken.count; i++) {
        const wf_carried *taken = &transfer->taken.items[i];
        const wf_column *column = taken->cell.column;
        const weft_type *type = &column->type->own.type;
        const wf_cell cell = wf_cell_of(world, taken->entity, column->key);
        if (cell.column && transfer->synced.mark)
            wf_cell_store(wf_place_of(cell.archetype, cell.row), cell.column, value);
        else if (type->destroy)
            wf_value_destroy(world, type, memcpy(column->type->spare, value, type->size));
        value += type->size;
    }
    for (size_t i = 0; i < transfer->lacking.count; i++) {
        const wf_cell cell = transfer->lacking.items[i];
        wf_cell_make(world, wf_place_of(cell.archetype, cell.row), cell.column, NULL);
        WF_EACH_SUBSCRIBER(module, world, reset) {
            module->type->reset(module, *ids_of(cell.archetype, cell.row));
        }
    }
}

static void remove_ids(wf_entities *entities, const wf_row_range *all, size_t count) {
    for (const wf_row_range *rows = all; rows < all + count; rows++) {
        if (all + count - rows > PREFETCH_DISTANCE && rows[PREFETCH_DISTANCE].leaving)
            WF_PREFETCH(wf_entity_home(entities, rows[PREFETCH_DISTANCE].leaving[0]));
        for (size_t i = 0; rows->leaving && i < rows->count; i++)
            wf_entity_remove(entities, wf_entity_find(entities, rows->leaving[i]));
    }
}

static void insert_ids(wf_entities *entities, const wf_row_range *all, size_t count) {
    for (const wf_row_range *rows = all; rows < all + count; rows++) {
        if (all + count - rows > PREFETCH_DISTANCE && rows[PREFETCH_DISTANCE].arriving)
            WF_PREFETCH(wf_entity_home(entities, rows[PREFETCH_DISTANCE].arriving[0]));
        for (uint32_t i = 0; rows->arriving && i < rows->count; i++)
            wf_slot_place(wf_entity_insert(entities, rows->arriving[i]), rows->archetype,
                          rows->first + i);
    }
}

/* A replay may give such an id to another entity, which a tracker must not take for this one. */
static void list_despawned(weft_world *world, const void *context, wf_despawn_fn *notify) {
    const wf_transfer *transfer = context;
    for (size_t i = 0; i < transfer->row_ranges.count; i++) {
        const wf_row_range *rows = &transfer->row_ranges.items[i];
        for (size_t k = 0; rows->leaving && k < rows->count; k++)
            if (!wf_entity_find(&world->entities, rows->leaving[k]))
                notify(world, rows->leaving[k]);
    }
}

void wf_restore_ids(const wf_transfer *transfer) {
    weft_world *world = transfer->world;
    const wf_row_range *all = transfer->row_ranges.items;
    const size_t count = transfer->row_ranges.count;
    if (!count) return;
    remove_ids(&world->entities, all, count);
    insert_ids(&world->entities, all, count);
    wf_notify_despawns(world, list_despawned, transfer);
    for (const wf_row_range *rows = all; rows < all + count; rows++)
        if (rows->arriving)
            wf_copy((char *)ids_of(rows->archetype, rows->first), (const char *)rows->arriving,
                    rows->count * sizeof(weft_entity));
}
