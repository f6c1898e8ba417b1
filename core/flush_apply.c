/* The second half of a flush's round. Arrivals, and then the filling of gaps, touch each row from
 * one change only, so both can be cut into jobs. */
#include "core/flush.h"
#include "core/world.h"

/* Rows that go the same way are copied column by column, this many at a time. */
enum { RUN = 128 };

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
        if (ending->values) {
            wf_values_discard(world, ending->values, ending->count);
            continue;
        }
        const wf_change *change = &round->changes.items[ending->change];
        if (ending->column)
            wf_value_destroy(
                world, &ending->column->type->own.type,
                wf_value_at(wf_place_of(change->from, change->from_row), ending->column));
        else
            wf_row_destroy(world, change->from, change->from_row);
    }
}

static void move_run(const wf_change *changes, size_t count) {
    wf_move moves[RUN];
    for (size_t i = 0; i < count; i++)
        moves[i] = (wf_move){wf_place_of(changes->from, changes[i].from_row),
                             wf_place_of(changes->to, changes[i].to_row)};
    wf_rows_move(changes->from, changes->to, moves, count);
}

static void store_values(const wf_round *round, const wf_change *change) {
    const wf_place place = wf_place_of(change->to, change->to_row);
    if (change->spawn) {
        *wf_id_at(place) = change->spawn->entity;
        wf_row_fill(change->to, place, change->spawn->values, change->spawn->value_count);
    }
    for (uint32_t i = change->last_edit; i != WF_NO_EDIT; i = round->edits.items[i].earlier)
        wf_row_fill(change->to, place, round->edits.items[i].command->values, 1);
}

static void arrive(weft_world *world, size_t first, size_t end) {
    const wf_round *round = &world->round;
    while (first < end) {
        const wf_change *run = &round->changes.items[first];
        const size_t most = wf_min(RUN, end - first);
        size_t count = 1;
        while (count < most && run[count].from == run->from && run[count].to == run->to)
            count++;
        first += count;
        if (!run->to) continue;
        if (run->from && run->from != run->to) move_run(run, count);
        for (size_t i = 0; i < count; i++) {
            store_values(round, &run[i]);
            wf_slot_point(run[i].slot, run->to->id, run[i].to_row);
        }
    }
}

static bool leaves_row(const wf_change *change) {
    return change->from && change->from != change->to;
}

static void set_row_counts(weft_world *world) {
    for (wf_archetype *each = world->round.touched; each; each = each->next_touched) {
        wf_set_row_count(&world->catalog, each, each->count + each->arriving - each->leaving);
        each->next_filler = each->count;
        each->arriving = each->leaving = 0;
    }
}

/* Forgets the dead, and lists the rows that were left. One beyond its archetype's new end needs
 * no filler, and is marked so that it is not taken for one. */
static void depart(weft_world *world) {
    wf_round *round = &world->round;
    for (size_t i = 0; i < round->changes.count; i++) {
        const wf_change *change = &round->changes.items[i];
        if (!change->to) wf_entity_remove(&world->entities, change->slot);
        if (!leaves_row(change)) continue;
        if (change->from_row < change->from->count)
            WF_PUT(&round->gaps, (wf_gap){change->from, change->from_row, 0});
        else
            *wf_id_at(wf_place_of(change->from, change->from_row)) = WEFT_NO_ENTITY;
    }
}

static void choose_fillers(wf_round *round) {
    for (size_t i = 0; i < round->gaps.count; i++) {
        wf_gap *gap = &round->gaps.items[i];
        do
            gap->filler = gap->archetype->next_filler++;
        while (*wf_id_at(wf_place_of(gap->archetype, gap->filler)) == WEFT_NO_ENTITY);
    }
}

static void fill_gaps(weft_world *world, size_t first, size_t end) {
    wf_move moves[RUN];
    while (first < end) {
        const wf_gap *run = &world->round.gaps.items[first];
        const wf_archetype *archetype = run->archetype;
        const size_t most = wf_min(RUN, end - first);
        size_t count = 0;
        for (; count < most && run[count].archetype == archetype; count++) {
            moves[count] = (wf_move){wf_place_of(archetype, run[count].filler),
                                     wf_place_of(archetype, run[count].row)};
            __builtin_prefetch(wf_entity_home(&world->entities, *wf_id_at(moves[count].from)), 1);
        }
        wf_rows_move(archetype, archetype, moves, count);
        /* Only `row` is written: other jobs read the rest of a slot as their searches pass it. */
        for (size_t i = 0; i < count; i++)
            wf_entity_find(&world->entities, *wf_id_at(moves[i].from))->row = run[i].row;
        first += count;
    }
}

void wf_round_apply(weft_world *world, const wf_executor *executor) {
    wf_round *round = &world->round;
    destroy_endings(world);
    for_ranges(world, executor, round->changes.count, arrive);
    set_row_counts(world);
    depart(world);
    choose_fillers(round);
    for_ranges(world, executor, round->gaps.count, fill_gaps);
}
