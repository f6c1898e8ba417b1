/* The second half of a flush's round. Moves, then spawns, and then the filling of gaps each touch a
 * row from one change only, so all three can be cut into jobs. */
#include "core/flush/flush.h"
#include "core/storage/cells.h"
#include "core/world.h"

typedef void range_fn(weft_world *world, size_t first, size_t end);

typedef struct ranges {
    weft_world *world;
    range_fn *run;
    size_t first;
    size_t end;
    size_t per_job;
} ranges;

static void run_range(void *data, uint32_t index) {
    const ranges *all = data;
    const size_t first = all->first + index * all->per_job;
    all->run(all->world, first, wf_min(first + all->per_job, all->end));
}

static void for_ranges(weft_world *world, const wf_executor *executor, size_t first, size_t end,
                       range_fn *run) {
    const size_t count = end - first;
    if (!executor || count < 2 * executor->rows_per_job) {
        run(world, first, end);
        return;
    }
    ranges all = {world, run, first, end, executor->rows_per_job};
    const size_t jobs = wf_divide_up(count, all.per_job);
    executor->for_each(executor->context, (uint32_t)jobs, run_range, &all);
}

static void destroy_endings(weft_world *world) {
    const wf_round *round = &world->round;
    for (size_t i = 0; i < round->endings.count; i++) {
        const wf_ending *ending = &round->endings.items[i];
        if (ending->command) {
            wf_command_discard(world, ending->command, ending->first, ending->count);
            continue;
        }
        const wf_change *change = &round->changes.items[ending->change];
        const wf_archetype *from = wf_archetype_at(world, change->from);
        if (ending->column)
            wf_cell_destroy(world, wf_place_of(from, change->from_row), ending->column);
        else
            wf_row_destroy(world, from, change->from_row);
    }
}

static void move_run(const wf_archetype *from, const wf_archetype *to, const wf_change *run,
                     size_t count) {
    wf_move moves[WF_RUN];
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

/* Stores the values of spawns that have one shape, column by column. */
static void store_spawns(const wf_archetype *to, const wf_command *const *spawns,
                         const wf_place *places, size_t count) {
    const char *data[WF_RUN];
    for (size_t i = 0; i < count; i++) {
        *wf_id_at(places[i]) = spawns[i]->entity;
        data[i] = (const char *)spawns[i] + spawns[i]->data;
    }
    const wf_shape *shape = wf_shape_of(spawns[0]);
    for (size_t k = 0; k < shape->count; k++) {
        const wf_part part = shape->parts[k];
        const wf_column *column = wf_column_of(to, part.key);
        if (!column || !(column->size | column->split)) continue;
        if (WF_LIKELY(part.given && !column->split)) {
            WF_BY_SIZE(column->size, store_column, places, data, count, column->offset,
                       part.offset);
            continue;
        }
        for (size_t i = 0; i < count; i++)
            wf_cell_store(places[i], column, wf_value_of(spawns[i], k).data);
    }
}

static void spawn_run(const wf_round *round, const wf_archetype *to, size_t first, size_t count) {
    const wf_command *const *spawns = &round->spawns.items[first];
    wf_place places[WF_RUN];
    for (size_t i = 0; i < count; i++) {
        WF_PREFETCH((const char *)spawns[i] + spawns[i]->data);
        uint32_t *row = &round->changes.items[first + i].to_row;
        /* One beyond the end fills a gap: see choose_fillers. */
        if (*row >= to->count) *row = (uint32_t)*wf_id_at(wf_place_of(to, *row));
        places[i] = wf_place_of(to, *row);
    }
    for (size_t start = 0, end; start < count; start = end) {
        for (end = start + 1;
             end < count && wf_shape_of(spawns[end]) == wf_shape_of(spawns[start]);)
            end++;
        store_spawns(to, spawns + start, places + start, end - start);
    }
}

static void edit_run(const wf_round *round, const wf_archetype *to, const wf_change *run,
                     size_t count) {
    const wf_shape *shape = NULL;
    const wf_column *column = NULL;
    for (const wf_change *change = run; change < run + count; change++) {
        for (uint32_t i = change->last_edit; i != WF_NO_EDIT; i = round->edits.items[i].earlier) {
            const wf_command *command = round->edits.items[i].command;
            if (!column || wf_shape_of(command) != shape) {
                shape = wf_shape_of(command);
                column = wf_column_of(to, shape->parts[0].key);
            }
            wf_cell_store(wf_place_of(to, change->to_row), column, wf_value_of(command, 0).data);
        }
    }
}

static void arrive(weft_world *world, size_t first, size_t end) {
    const wf_round *round = &world->round;
    wf_slot *slots = world->entities.slots;
    for (size_t count; first < end; first += count) {
        const wf_change *run = &round->changes.items[first];
        count = wf_run_length(run, end - first);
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
    for (wf_archetype *each = world->round.touched; each; each = each->next_touched) {
        each->first_spawned = each->count;
        wf_set_row_count(&world->catalog, each, each->count + each->arriving - each->leaving);
        each->next_filler = each->count;
    }
}

/* Lists the rows that were left. One beyond its archetype's new end needs no filler, and is marked
 * so that it is not taken for one. */
static void find_gaps(weft_world *world) {
    wf_round *round = &world->round;
    if (round->changes.count == round->spawns.count) return;
    wf_gap *gap = round->gaps.items;
    const wf_change *end = round->changes.items + round->changes.count;
    for (const wf_change *change = round->changes.items + round->spawns.count; change < end;) {
        const uint32_t id = change->from;
        const wf_archetype *from = wf_archetype_at(world, id);
        const uint32_t count = from->count;
        for (; change < end && change->from == id; change++) {
            if (change->to == id) continue;
            if (change->from_row < count)
                *gap++ = (wf_gap){id, change->from_row, 0};
            else
                *wf_id_at(wf_place_of(from, change->from_row)) = WEFT_NO_ENTITY;
        }
    }
    round->gaps.count = (size_t)(gap - round->gaps.items);
}

/* Leaves in the list the gaps that a row must be copied to. A spawn goes straight to its gap: the
 * row that it would have had is free, and tells it where that is. */
static void choose_fillers(weft_world *world) {
    wf_round *round = &world->round;
    if (!round->gaps.count) return;
    const wf_stamps stamps = world->catalog.stamps;
    wf_gap *kept = round->gaps.items;
    const wf_gap *end = kept + round->gaps.count;
    for (const wf_gap *gap = kept; gap < end;) {
        const uint32_t id = gap->archetype;
        wf_archetype *archetype = wf_archetype_at(world, id);
        const uint32_t first_spawned = archetype->first_spawned;
        const uint32_t spawned = archetype->spawning;
        uint32_t filler = archetype->next_filler;
        for (; gap < end && gap->archetype == id; filler++) {
            weft_entity *occupant = wf_id_at(wf_place_of(archetype, filler));
            const uint32_t row = gap->row;
            if (filler - first_spawned < spawned)
                *occupant = row;
            else if (*occupant != WEFT_NO_ENTITY)
                *kept++ = (wf_gap){id, row, filler};
            else
                continue;
            if (stamps.on) wf_stamp_departure(archetype, row, filler, stamps.now);
            gap++;
        }
        archetype->next_filler = filler;
    }
    round->gaps.count = (size_t)(kept - round->gaps.items);
}

static void fill_gaps(weft_world *world, size_t first, size_t end) {
    wf_move moves[WF_RUN];
    for (size_t count; first < end; first += count) {
        const wf_gap *run = &world->round.gaps.items[first];
        const wf_archetype *archetype = wf_archetype_at(world, run->archetype);
        const size_t most = wf_min(WF_RUN, end - first);
        for (count = 0; count < most && run[count].archetype == run->archetype; count++) {
            moves[count] = (wf_move){wf_place_of(archetype, run[count].filler),
                                     wf_place_of(archetype, run[count].row)};
            WF_PREFETCH(wf_entity_home(&world->entities, *wf_id_at(moves[count].from)));
        }
        wf_rows_move(archetype, archetype, moves, count);
        for (size_t i = 0; i < count; i++)
            wf_slot_place(wf_entity_find(&world->entities, *wf_id_at(moves[i].from)), archetype,
                          run[i].row);
    }
}

void wf_round_apply(weft_world *world, const wf_executor *executor) {
    wf_round *round = &world->round;
    wf_round_apply_links(world);
    destroy_endings(world);
    for_ranges(world, executor, round->first_edited, round->changes.count, arrive);
    set_row_counts(world);
    if (world->catalog.stamps.on) wf_round_stamp(world);
    find_gaps(world);
    choose_fillers(world);
    wf_round_clear_tallies(round);
    for_ranges(world, executor, 0, round->spawns.count, arrive);
    if (world->types.any_init) wf_round_init_defaults(world);
    for_ranges(world, executor, 0, round->gaps.count, fill_gaps);
    if (world->catalog.stamps.on) wf_round_stamp_links(world);
}
