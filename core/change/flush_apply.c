/* The second half of a flush's round, which cannot fail. It moves rows, then stores spawns, and
 * then fills holes. In each step only one change touches a row, so each can run in parallel. */
#include "core/change/flush.h"
#include "core/storage/rows.h"

typedef void row_range_fn(weft_world *world, size_t first, size_t end);

typedef struct row_loop {
    weft_world *world;
    row_range_fn *run;
    size_t first;
} row_loop;

static void run_range(void *data, wf_thread_context *thread, size_t first, size_t count) {
    (void)thread;
    const row_loop *rows = data;
    rows->run(rows->world, rows->first + first, rows->first + first + count);
}

static void for_ranges(weft_world *world, const wf_executor *executor, size_t first, size_t end,
                       row_range_fn *run) {
    if (!executor || end - first < 2 * executor->grain) {
        run(world, first, end);
        return;
    }
    row_loop rows = {world, run, first};
    wf_parallel_for(executor, &(wf_parallel_loop){.count = end - first,
                                                  .grain = executor->grain,
                                                  .run = run_range,
                                                  .data = &rows});
}

static void destroy_pending_values(weft_world *world) {
    const wf_round *round = world->round;
    for (size_t i = 0; i < round->pending_destroys.count; i++) {
        const wf_pending_destroy *destroy = &round->pending_destroys.items[i];
        if (destroy->command) {
            wf_command_discard(world, destroy->command, destroy->first, destroy->count);
            continue;
        }
        const wf_change *change = &round->changes.items[destroy->change];
        const wf_archetype *from = wf_archetype_at(world, change->from);
        if (destroy->column)
            wf_cell_destroy(world, wf_place_of(from, change->from_row), destroy->column);
        else
            wf_row_destroy(world, from, change->from_row);
    }
}

static void move_run(const wf_archetype *from, const wf_archetype *to, const wf_change *run,
                     size_t count) {
    wf_move moves[WF_MAX_CHANGE_RUN];
    for (size_t i = 0; i < count; i++)
        moves[i] = (wf_move){wf_place_of(from, run[i].from_row), wf_place_of(to, run[i].to_row)};
    wf_rows_move(from, to, moves, count);
}

WF_ALWAYS_INLINE void store_column(const wf_place *places, const char *const *data, size_t count,
                                   size_t array_offset, size_t data_offset, size_t size) {
    for (size_t i = 0; i < count; i++)
        wf_copy(places[i].segment + array_offset + places[i].index * size, data[i] + data_offset,
                size);
}

/* Stores the values of spawns that have the same layout, column by column. */
static void store_spawns(const wf_archetype *to, const wf_command *const *spawns,
                         const wf_place *places, size_t count) {
    const char *data[WF_MAX_CHANGE_RUN];
    for (size_t i = 0; i < count; i++) {
        *wf_id_at(places[i]) = spawns[i]->entity;
        data[i] = (const char *)spawns[i] + spawns[i]->data;
    }
    const wf_command_layout *layout = wf_layout_of(spawns[0]);
    for (size_t k = 0; k < layout->count; k++) {
        const wf_layout_entry entry = layout->entries[k];
        const wf_column *column = wf_column_of(to, entry.key);
        if (!column || !(column->size | column->split)) continue;
        if (WF_LIKELY(entry.given && !column->split)) {
            WF_BY_SIZE(column->size, store_column, places, data, count, column->offset,
                       entry.offset);
            continue;
        }
        for (size_t i = 0; i < count; i++)
            wf_cell_store(places[i], column, wf_value_of(spawns[i], k).data);
    }
}

static void spawn_run(const wf_round *round, const wf_archetype *to, size_t first, size_t count) {
    const wf_command *const *spawns = &round->spawns.items[first];
    wf_place places[WF_MAX_CHANGE_RUN];
    for (size_t i = 0; i < count; i++) {
        WF_PREFETCH((const char *)spawns[i] + spawns[i]->data);
        uint32_t *row = &round->changes.items[first + i].to_row;
        /* A spawn beyond the new end fills a hole, whose row choose_swap_sources left in its id
         * cell. */
        if (*row >= to->count) *row = (uint32_t)*wf_id_at(wf_place_of(to, *row));
        places[i] = wf_place_of(to, *row);
    }
    for (size_t start = 0, end; start < count; start = end) {
        for (end = start + 1;
             end < count && wf_layout_of(spawns[end]) == wf_layout_of(spawns[start]);)
            end++;
        store_spawns(to, spawns + start, places + start, end - start);
    }
}

static void edit_run(const wf_round *round, const wf_archetype *to, const wf_change *run,
                     size_t count) {
    const wf_command_layout *layout = NULL;
    const wf_column *column = NULL;
    for (const wf_change *change = run; change < run + count; change++) {
        for (uint32_t i = change->last_edit; i != WF_NO_EDIT; i = round->edits.items[i].earlier) {
            const wf_command *command = round->edits.items[i].command;
            if (!column || wf_layout_of(command) != layout) {
                layout = wf_layout_of(command);
                column = wf_column_of(to, layout->entries[0].key);
            }
            wf_cell_store(wf_place_of(to, change->to_row), column, wf_value_of(command, 0).data);
        }
    }
}

static void place_rows(weft_world *world, size_t first, size_t end) {
    const wf_round *round = world->round;
    wf_slot *slots = world->entities.slots;
    for (size_t count; first < end; first += count) {
        const wf_change *run = &round->changes.items[first];
        count = wf_change_run_length(run, end - first);
        if (run->to == WF_NO_ARCHETYPE) continue;
        const wf_archetype *to = wf_archetype_at(world, run->to);
        for (size_t i = 0; i < count; i++)
            WF_PREFETCH(&slots[run[i].slot]);
        if (run->from == WF_NO_ARCHETYPE)
            spawn_run(round, to, first, count);
        else if (run->from != run->to)
            move_run(wf_archetype_at(world, run->from), to, run, count);
        edit_run(round, to, run, count);
        for (size_t i = 0; i < count; i++)
            wf_slot_place(&slots[run[i].slot], to, run[i].to_row);
    }
}

static void set_row_counts(weft_world *world) {
    WF_EACH_TOUCHED(id, world->round) {
        wf_archetype *archetype = wf_archetype_at(world, id);
        wf_row_counts *counts = &world->round->row_counts.items[id];
        counts->first_spawned = archetype->count;
        wf_set_row_count(&world->catalog, archetype,
                         archetype->count + counts->arriving - counts->leaving);
        counts->next_swap_source = archetype->count;
    }
}

/* Lists the vacated rows. One beyond its archetype's new end needs no filling, and its id is
 * cleared so that it is not taken for a swap source. */
static void find_holes(weft_world *world) {
    wf_round *round = world->round;
    if (round->changes.count == round->spawns.count) return;
    wf_hole *hole = round->holes.items;
    const wf_change *end = round->changes.items + round->changes.count;
    for (const wf_change *change = round->changes.items + round->spawns.count; change < end;) {
        const uint32_t id = change->from;
        const wf_archetype *from = wf_archetype_at(world, id);
        const uint32_t count = from->count;
        for (; change < end && change->from == id; change++) {
            if (change->to == id) continue;
            if (change->from_row < count)
                *hole++ = (wf_hole){id, change->from_row, 0};
            else
                *wf_id_at(wf_place_of(from, change->from_row)) = WEFT_NO_ENTITY;
        }
    }
    round->holes.count = (size_t)(hole - round->holes.items);
}

/* Leaves in the list only the holes that a row must be copied to. A spawn is stored straight in its
 * hole: the row that it would have had is free, so that row's id cell holds the hole's row number
 * until spawn_run reads it. */
static void choose_swap_sources(weft_world *world) {
    wf_round *round = world->round;
    if (!round->holes.count) return;
    const wf_stamps stamps = world->catalog.stamps;
    wf_hole *kept = round->holes.items;
    const wf_hole *end = kept + round->holes.count;
    for (const wf_hole *hole = kept; hole < end;) {
        const uint32_t id = hole->archetype;
        wf_archetype *archetype = wf_archetype_at(world, id);
        wf_row_counts *counts = &round->row_counts.items[id];
        const uint32_t first_spawned = counts->first_spawned;
        const uint32_t spawned = counts->spawning;
        uint32_t swap_source = counts->next_swap_source;
        for (; hole < end && hole->archetype == id; swap_source++) {
            weft_entity *occupant = wf_id_at(wf_place_of(archetype, swap_source));
            const uint32_t row = hole->row;
            /* Below `first_spawned` the difference wraps, and is large. */
            const bool source_is_spawn = swap_source - first_spawned < spawned;
            if (source_is_spawn)
                *occupant = row;
            else if (*occupant != WEFT_NO_ENTITY)
                *kept++ = (wf_hole){id, row, swap_source};
            else
                continue;
            if (stamps.on) wf_stamp_departure(archetype, row, swap_source, stamps.now);
            hole++;
        }
        counts->next_swap_source = swap_source;
    }
    round->holes.count = (size_t)(kept - round->holes.items);
}

static void fill_holes(weft_world *world, size_t first, size_t end) {
    wf_move moves[WF_MAX_CHANGE_RUN];
    for (size_t count; first < end; first += count) {
        const wf_hole *run = &world->round->holes.items[first];
        const wf_archetype *archetype = wf_archetype_at(world, run->archetype);
        const size_t most = wf_min(WF_MAX_CHANGE_RUN, end - first);
        for (count = 0; count < most && run[count].archetype == run->archetype; count++) {
            moves[count] = (wf_move){wf_place_of(archetype, run[count].swap_source),
                                     wf_place_of(archetype, run[count].row)};
            WF_PREFETCH(wf_entity_home(&world->entities, *wf_id_at(moves[count].from)));
        }
        wf_rows_move(archetype, archetype, moves, count);
        for (size_t i = 0; i < count; i++)
            wf_slot_place(wf_entity_find(&world->entities, *wf_id_at(moves[i].from)), archetype,
                          run[i].row);
    }
}

static const wf_column *column_of(const wf_archetype *archetype, const wf_edit *edit) {
    return wf_column_of(archetype, wf_layout_of(edit->command)->entries[0].key);
}

static void init_spawn(weft_world *world, const wf_command *spawn, const wf_change *change) {
    const wf_archetype *to = wf_archetype_at(world, change->to);
    const wf_command_layout *layout = wf_layout_of(spawn);
    wf_column_set set;
    const wf_column_set *edited = wf_edited_columns(world->round, change, to, &set);
    for (const wf_layout_entry *entry = layout->entries; entry < layout->entries + layout->count;
         entry++) {
        const wf_column *column =
            entry->given || !entry->type->init ? NULL : wf_column_of(to, entry->key);
        if (column && !wf_column_set_has(edited, column->key))
            wf_cell_init(world, wf_place_of(to, change->to_row), column);
    }
}

static void init_defaults(weft_world *world) {
    const wf_round *round = world->round;
    for (size_t i = 0; i < round->changes.count; i++) {
        const wf_change *change = &round->changes.items[i];
        const wf_archetype *to = wf_archetype_or_null(world, change->to);
        if (!to) continue;
        if (i < round->spawns.count) init_spawn(world, round->spawns.items[i], change);
        WF_EACH_EDIT(edit, round, change) {
            const weft_value value = wf_value_of(edit->command, 0);
            if (!value.data && value.type->init)
                wf_cell_init(world, wf_place_of(to, change->to_row), column_of(to, edit));
        }
    }
}

static void stamp_changes(const weft_world *world) {
    const wf_round *round = world->round;
    const wf_stamp now = world->catalog.stamps.now;
    for (size_t i = 0; i < round->changes.count; i++) {
        const wf_change *change = &round->changes.items[i];
        const wf_archetype *from = wf_archetype_or_null(world, change->from);
        const wf_archetype *to = wf_archetype_or_null(world, change->to);
        if (from && from != to) wf_stamp_rows(from, NULL, change->from_row, 1, now);
        if (to && from != to) wf_stamp_arrival(to, change->to_row, 1, now);
        if (!to || from != to) continue;
        WF_EACH_EDIT(edit, round, change) {
            wf_stamp_rows(to, column_of(to, edit), change->to_row, 1, now);
        }
    }
}

void wf_round_apply(weft_world *world, const wf_executor *executor) {
    wf_round *round = world->round;
    wf_round_apply_links(world);
    destroy_pending_values(world);
    for_ranges(world, executor, round->first_edited, round->changes.count, place_rows);
    set_row_counts(world);
    if (world->catalog.stamps.on) stamp_changes(world);
    find_holes(world);
    choose_swap_sources(world);
    wf_round_clear_row_counts(round);
    for_ranges(world, executor, 0, round->spawns.count, place_rows);
    if (world->types.any_init) init_defaults(world);
    for_ranges(world, executor, 0, round->holes.count, fill_holes);
    if (world->catalog.stamps.on) wf_round_stamp_links(world);
}
