/* What a restore owes to the rows that get another entity: the table of ids, and transient values.
 */
#include "core/access.h"
#include "core/transfer.h"

typedef struct stretch {
    const wf_twins *twins;
    size_t first;
    size_t count;                /* Within one segment. */
    const weft_entity *leaving;  /* Or NULL, if the rows are new. */
    const weft_entity *arriving; /* Or NULL, if they are cut off. */
} stretch;

typedef bool visit_fn(wf_transfer *transfer, const stretch *rows);

static const weft_entity *ids_of(const wf_archetype *archetype, size_t row) {
    return wf_id_at(wf_place_of(archetype, row));
}

/* Rows that both have. Where the two have agreed before, one with the same id is left alone. */
static bool visit_shared(wf_transfer *transfer, stretch rows, visit_fn *visit) {
    if (!transfer->accord.mark) return visit(transfer, &rows);
    if (memcmp(rows.leaving, rows.arriving, rows.count * sizeof(weft_entity)) == 0) return true;
    for (size_t i = 0; i < rows.count; i++) {
        const size_t first = i;
        while (i < rows.count && rows.leaving[i] != rows.arriving[i])
            i++;
        if (i > first && !visit(transfer, &(stretch){rows.twins, rows.first + first, i - first,
                                                     rows.leaving + first, rows.arriving + first}))
            return false;
    }
    return true;
}

static bool visit_haul(wf_transfer *transfer, const wf_haul *haul, visit_fn *visit) {
    const wf_twins *twins = haul->twins;
    const size_t end = haul->first + haul->count;
    const size_t middle = wf_max(haul->first, wf_min(end, twins->to->count));
    const stretch shared = {twins, haul->first, middle - haul->first,
                            ids_of(twins->to, haul->first), ids_of(twins->from, haul->first)};
    if (shared.count && !visit_shared(transfer, shared, visit)) return false;
    return middle == end || visit(transfer, &(stretch){twins, middle, end - middle, NULL,
                                                       shared.arriving + shared.count});
}

static bool visit_twins(wf_transfer *transfer, const wf_twins *twins, visit_fn *visit) {
    const wf_archetype *archetype = twins->to;
    for (size_t i = twins->first_haul; i < twins->end_haul; i++) {
        const wf_haul *haul = &transfer->hauls.items[i];
        if (haul->column == archetype->column_count && !visit_haul(transfer, haul, visit))
            return false;
    }
    for (size_t row = twins->rows, end; row < archetype->count; row = end) {
        end = wf_min((row | archetype->row_mask) + 1, archetype->count);
        if (!visit(transfer, &(stretch){twins, row, end - row, ids_of(archetype, row), NULL}))
            return false;
    }
    return true;
}

static bool is_transient(const wf_column *column) {
    return column->type->own.type.transient && column->type->own.type.size;
}

static bool take_value(wf_transfer *transfer, const wf_archetype *archetype,
                       const wf_column *column, size_t row) {
    const weft_allocator *allocator = &transfer->world->allocator;
    const size_t size = column->type->own.type.size;
    const wf_place place = wf_place_of(archetype, row);
    if (!WF_RESERVE(allocator, &transfer->carried, transfer->carried.count + size) ||
        !WF_PUSH(allocator, &transfer->taken, (wf_carried){*wf_id_at(place), column->type}))
        return false;
    wf_whole room;
    wf_copy(transfer->carried.items + transfer->carried.count, wf_cell_value(place, column, &room),
            size);
    transfer->carried.count += size;
    return true;
}

static bool note_if_lacking(wf_transfer *transfer, weft_entity entity, const wf_column *column) {
    return (transfer->accord.mark && wf_cell_of(transfer->world, entity, column->key).column) ||
           WF_PUSH(&transfer->world->allocator, &transfer->lacking,
                   (wf_carried){entity, column->type});
}

static bool plan_transients(wf_transfer *transfer, const stretch *rows) {
    const wf_archetype *archetype = rows->twins->to;
    for (const wf_column *column = archetype->columns; column->key; column++)
        for (size_t i = 0; is_transient(column) && i < rows->count; i++)
            if ((rows->leaving && !take_value(transfer, archetype, column, rows->first + i)) ||
                (rows->arriving && !note_if_lacking(transfer, rows->arriving[i], column)))
                return false;
    return true;
}

static bool has_transients(const wf_archetype *archetype) {
    for (const wf_column *column = archetype->columns; column->key; column++)
        if (is_transient(column)) return true;
    return false;
}

bool wf_restore_plan_transients(wf_transfer *transfer) {
    for (size_t i = 0; i < transfer->twins.count; i++) {
        const wf_twins *twins = &transfer->twins.items[i];
        if (has_transients(twins->to) && !visit_twins(transfer, twins, plan_transients))
            return false;
    }
    return true;
}

void wf_restore_transients(const wf_transfer *transfer) {
    weft_world *world = transfer->world;
    const char *value = transfer->carried.items;
    for (size_t i = 0; i < transfer->taken.count; i++) {
        const wf_carried *taken = &transfer->taken.items[i];
        const weft_type *type = &taken->type->own.type;
        const wf_cell cell = wf_cell_of(world, taken->entity, taken->type->own.key);
        if (cell.column && transfer->accord.mark)
            wf_cell_store(wf_place_of(cell.archetype, cell.row), cell.column, value);
        else if (type->destroy)
            wf_value_destroy(world, type, memcpy(taken->type->spare, value, type->size));
        value += type->size;
    }
    for (size_t i = 0; i < transfer->lacking.count; i++) {
        const wf_carried *lacking = &transfer->lacking.items[i];
        const wf_cell cell = wf_cell_of(world, lacking->entity, lacking->type->own.key);
        wf_cell_make(world, wf_place_of(cell.archetype, cell.row), cell.column, NULL);
    }
}

static bool remove_ids(wf_transfer *transfer, const stretch *rows) {
    wf_entities *entities = &transfer->world->entities;
    for (size_t i = 0; rows->leaving && i < rows->count; i++)
        wf_entity_remove(entities, wf_entity_find(entities, rows->leaving[i]));
    return true;
}

static bool insert_ids(wf_transfer *transfer, const stretch *rows) {
    wf_entities *entities = &transfer->world->entities;
    for (size_t i = 0; rows->arriving && i < rows->count; i++)
        wf_slot_place(wf_entity_insert(entities, rows->arriving[i]), rows->twins->to,
                      (uint32_t)(rows->first + i));
    return true;
}

/* A replay may give the id to another entity, which a tracker must not take for the same. */
static bool tell_listeners(wf_transfer *transfer, const stretch *rows) {
    const weft_world *world = transfer->world;
    for (size_t i = 0; rows->leaving && i < rows->count; i++) {
        if (wf_entity_find(&world->entities, rows->leaving[i])) continue;
        for (wf_listener *listener = world->listeners; listener; listener = listener->next)
            if (listener->despawned) listener->despawned(listener, rows->leaving[i]);
    }
    return true;
}

static void visit_all(wf_transfer *transfer, visit_fn *visit) {
    for (size_t i = 0; i < transfer->twins.count; i++)
        visit_twins(transfer, &transfer->twins.items[i], visit);
}

void wf_restore_ids(wf_transfer *transfer) {
    visit_all(transfer, remove_ids);
    visit_all(transfer, insert_ids);
    if (transfer->world->listeners) visit_all(transfer, tell_listeners);
}
