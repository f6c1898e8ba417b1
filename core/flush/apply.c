/* The second half of a flush's round. Arrivals, and then the filling of gaps, touch each row from
 * one change only, so both can be cut into jobs. */
#include "core/flush/flush.h"
#include "core/storage/cells.h"
#include "core/world.h"

typedef void range_fn(weft_world *world, size_t first, size_t end);

typedef struct ranges {
    weft_world *world;
    range_fn *run;
    size_t count;
    size_t per_job;
} ranges;

static void run_range(void *data, uint32_t index) {
    const ranges *all = data;
    const size_t first = index * all->per_job;
    all->run(all->world, first, wf_min(first + all->per_job, all->count));
}

static void for_ranges(weft_world *world, const wf_executor *executor, size_t count,
                       range_fn *run) {
    if (!executor || count < 2 * executor->rows_per_job) {
        run(world, 0, count);
        return;
    }
    ranges all = {world, run, count, executor->rows_per_job};
    const size_t jobs = (count + all.per_job - 1) / all.per_job;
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

/* Stores the values of spawns that have one shape, column by column. */
static void store_spawns(const wf_archetype *to, const wf_command *const *spawns,
                         const wf_place *places, size_t count) {
    for (size_t i = 0; i < count; i++)
        *wf_id_at(places[i]) = spawns[i]->entity;
    const wf_shape *shape = wf_shape_of(spawns[0]);
    for (size_t k = 0; k < shape->count; k++) {
        const wf_part part = shape->parts[k];
        const wf_column *found = wf_column_of(to, part.key);
        if (!found) continue;
        for (size_t i = 0; WF_UNLIKELY(found->split) && i < count; i++)
            wf_scatter(places[i], found, wf_value_of(spawns[i], k).data);
        const wf_column column = *found;
        for (size_t i = 0; i < count; i++)
            wf_store(wf_value_at(places[i], &column),
                     part.given ? (const char *)spawns[i] + spawns[i]->data + part.offset : NULL,
                     column.size);
    }
}

static void spawn_run(const wf_round *round, const wf_archetype *to, size_t first, size_t count) {
    const wf_command *const *spawns = &round->spawns.items[first];
    wf_place places[WF_RUN];
    for (size_t i = 0; i < count; i++) {
        WF_PREFETCH((const char *)spawns[i] + spawns[i]->data);
        places[i] = wf_place_of(to, round->changes.items[first + i].to_row);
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
        wf_set_row_count(&world->catalog, each, each->count + each->arriving - each->leaving);
        each->next_filler = each->count;
        each->arriving = each->leaving = 0;
    }
}

/* Lists the rows that were left. One beyond its archetype's new end needs no filler, and is marked
 * so that it is not taken for one. */
static void find_gaps(weft_world *world) {
    wf_round *round = &world->round;
    wf_gap *gap = round->gaps.items;
    for (size_t i = round->spawns.count; i < round->changes.count; i++) {
        const wf_change *change = &round->changes.items[i];
        if (change->from == change->to) continue;
        const wf_archetype *from = wf_archetype_at(world, change->from);
        if (change->from_row < from->count)
            gap[round->gaps.count++] = (wf_gap){change->from, change->from_row, 0};
        else
            *wf_id_at(wf_place_of(from, change->from_row)) = WEFT_NO_ENTITY;
    }
}

static void choose_fillers(weft_world *world) {
    const wf_round *round = &world->round;
    for (size_t i = 0; i < round->gaps.count; i++) {
        wf_gap *gap = &round->gaps.items[i];
        wf_archetype *archetype = wf_archetype_at(world, gap->archetype);
        uint32_t filler = archetype->next_filler;
        while (*wf_id_at(wf_place_of(archetype, filler)) == WEFT_NO_ENTITY)
            filler++;
        gap->filler = filler;
        archetype->next_filler = filler + 1;
    }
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
    for_ranges(world, executor, round->changes.count, arrive);
    if (world->types.any_init) wf_round_init_defaults(world);
    set_row_counts(world);
    find_gaps(world);
    choose_fillers(world);
    for_ranges(world, executor, round->gaps.count, fill_gaps);
    if (world->catalog.stamps.on) wf_round_stamp(world);
}
