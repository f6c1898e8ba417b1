/*
 * The second half of a flush's round, which cannot fail. One pass over the commands appends the
 * rows that arrive, and lists those that leave as vacancies. Then each archetype's tail is as long
 * as its list, and one pass over the vacancies fills the holes from the tails. In each pass only
 * one range touches a row.
 */
#include "core/change/flush.h"
#include "core/storage/rows.h"

/* Marks a vacancy that has been filled, but not stamped. The rest is the row that filled it. */
#define LATE_STAMP (UINT32_C(1) << 31)

/* Destroying values. */

static void discard_old_value(weft_world *world, const wf_change *owner, wf_key key) {
    if (owner->from != WF_NO_ARCHETYPE) {
        const wf_archetype *from = wf_archetype_at(world, owner->from);
        wf_cell_destroy(world, wf_place_of(from, owner->from_row), wf_column_of(from, key));
        return;
    }
    size_t entry = 0;
    while (wf_layout_of(owner->command)->entries[entry].key != key)
        entry++;
    wf_command_discard(world, owner->command, entry, 1);
}

static void discard(weft_world *world, const wf_change *change) {
    if (change->discard == WF_DISCARD_NOTHING) return;
    world->round->totals.callbacks++;
    const wf_change *holder = change->from != WF_NO_ARCHETYPE || change->discard == WF_DISCARD_OWN
                                  ? change
                                  : &world->round->changes.items[change->earlier];
    if (change->discard == WF_DISCARD_ROW)
        wf_row_destroy(world, wf_archetype_at(world, change->from), change->from_row);
    else if (change->discard == WF_DISCARD_OLD)
        discard_old_value(world, holder, wf_edited_entry(change)->key);
    else
        wf_command_discard(world, holder->command, 0, wf_value_count(holder->command));
}

static void discard_values(weft_world *world) {
    const wf_round *round = world->round;
    for (wf_change_kind kind = 0; kind < WF_CHANGE_KINDS; kind++) {
        if (kind == WF_DESPAWNS && round->despawn_order.count) {
            for (size_t i = 0; i < round->despawn_order.count; i++)
                discard(world, &round->changes.items[round->despawn_order.items[i]]);
            continue;
        }
        WF_EACH_FLAGGED(change, round, kind, WF_DISCARDS) {
            discard(world, change);
        }
    }
}

/* Storing values. */

static void store_edits(const wf_round *round, const wf_archetype *to, const wf_change *owner,
                        wf_place place) {
    WF_EACH_STORE(edit, round, owner) {
        wf_cell_store(place, wf_column_of(to, wf_edited_entry(edit)->key),
                      wf_value_of(edit->command, 0).data);
    }
}

/* Entities of one archetype whose commands have the same layout, and their places. */
typedef struct store_batch {
    const wf_command_layout *layout;
    size_t count;
    const char *data[WF_MAX_CHANGE_RUN];
    wf_place places[WF_MAX_CHANGE_RUN];
} store_batch;

WF_ALWAYS_INLINE void store_column(const store_batch *batch, size_t array_offset,
                                   size_t data_offset, size_t size) {
    for (size_t i = 0; i < batch->count; i++)
        wf_copy(batch->places[i].segment + array_offset + batch->places[i].index * size,
                batch->data[i] + data_offset, size);
}

/* Stores column by column, and empties the batch. */
static void store_all(store_batch *batch, const wf_archetype *to) {
    for (size_t k = 0; batch->count && k < batch->layout->count; k++) {
        const wf_layout_entry entry = batch->layout->entries[k];
        const wf_column *column = wf_column_of(to, entry.key);
        if (!column || !(column->size | column->split)) continue;
        if (WF_LIKELY(entry.given && !column->split)) {
            WF_BY_SIZE(column->size, store_column, batch, column->offset, entry.offset);
            continue;
        }
        for (size_t i = 0; i < batch->count; i++)
            wf_cell_store(batch->places[i], column,
                          entry.given ? batch->data[i] + entry.offset : NULL);
    }
    batch->count = 0;
}

/* Has the values of an entity's commands stored at `place`, now or with the batch. */
WF_ALWAYS_INLINE void store_values(store_batch *batch, const wf_round *round,
                                   const wf_archetype *to, const wf_change *owner, wf_place place,
                                   bool is_spawn) {
    const bool has_later_edits = owner->next != WF_NO_CHANGE;
    if (is_spawn || (owner->stores && !has_later_edits)) {
        const wf_command *command = owner->command;
        if (WF_UNLIKELY(wf_layout_of(command) != batch->layout ||
                        batch->count == WF_MAX_CHANGE_RUN)) {
            store_all(batch, to);
            batch->layout = wf_layout_of(command);
        }
        batch->data[batch->count] = (const char *)command + command->data;
        batch->places[batch->count++] = place;
    }
    if (WF_LIKELY(!has_later_edits)) return;
    store_all(batch, to);
    store_edits(round, to, owner, place);
}

WF_ALWAYS_INLINE void store_spawn(store_batch *batch, const wf_round *round, const wf_archetype *to,
                                  const wf_change *spawn, uint32_t row) {
    const wf_place place = wf_place_of(to, row);
    *wf_id_at(place) = spawn->command->entity;
    wf_slot_place(spawn->slot, to, row);
    store_values(batch, round, to, spawn, place, true);
}

/* The pass over the commands. */

/* The state of applying one part. */
typedef struct applier {
    weft_world *world;
    wf_command_range *range;
    wf_tally_cursor tallies;
    store_batch batch;
} applier;

/* A spawn beyond the new end will fill a hole, and is stored straight there. Until then its id cell
 * holds the index of its change. */
static void append_spawns(applier *self, const wf_archetype *to, const wf_change *run,
                          uint32_t count, uint32_t first_row) {
    const wf_round *round = self->world->round;
    const uint32_t staying =
        first_row < to->count ? (uint32_t)wf_min(count, to->count - first_row) : 0;
    for (uint32_t i = 0; i < staying; i++)
        store_spawn(&self->batch, round, to, &run[i], first_row + i);
    for (uint32_t i = staying; i < count; i++)
        *wf_id_at(wf_place_of(to, first_row + i)) =
            (weft_entity)(&run[i] - round->changes.items) + 1;
}

/* A row beyond the new end moves again, and its slot is set then. */
static void append_movers(applier *self, const wf_archetype *from, const wf_archetype *to,
                          const wf_change *run, uint32_t count, uint32_t first_row) {
    wf_move moves[WF_MAX_CHANGE_RUN];
    for (uint32_t i = 0; i < count; i++)
        moves[i] = (wf_move){wf_place_of(from, run[i].from_row), wf_place_of(to, first_row + i)};
    wf_rows_move(from, to, moves, count);
    for (uint32_t i = 0; i < count; i++) {
        store_values(&self->batch, self->world->round, to, &run[i], moves[i].to, false);
        if (first_row + i < to->count) wf_slot_place(run[i].slot, to, first_row + i);
    }
}

static void edit_in_place(applier *self, const wf_archetype *archetype, const wf_change *run,
                          uint32_t count) {
    const wf_round *round = self->world->round;
    const wf_stamps stamps = self->world->catalog.stamps;
    for (const wf_change *owner = run; owner < run + count; owner++) {
        const uint32_t row = owner->from_row;
        store_values(&self->batch, round, archetype, owner, wf_place_of(archetype, row), false);
        wf_slot_place(owner->slot, archetype, row);
        if (!stamps.on) continue;
        WF_EACH_STORE(edit, round, owner) {
            wf_stamp_rows(archetype, wf_column_of(archetype, wf_edited_entry(edit)->key), row, 1,
                          stamps.now);
        }
    }
    self->range->edited_in_place += count;
}

/* A row that leaves the tail needs no filling. Its id is cleared, so that it fills no hole. */
static void vacate_rows(applier *self, wf_tally *tally, const wf_change *run, uint32_t count) {
    const wf_round *round = self->world->round;
    const wf_stamps stamps = self->world->catalog.stamps;
    const wf_resize *resize = &round->resizes.items[tally->archetype];
    const wf_archetype *from = resize->archetype;
    const uint32_t end = from->count;
    uint32_t *vacancies = &round->vacancies.items[resize->first_vacancy + tally->leaving];
    tally->leaving += count;
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t row = vacancies[i] = run[i].from_row;
        if (WF_LIKELY(row < end)) continue;
        *wf_id_at(wf_place_of(from, row)) = WEFT_NO_ENTITY;
        self->range->vacates_tail = true;
    }
    for (uint32_t i = 0; stamps.on && i < count; i++)
        wf_stamp_rows(from, NULL, run[i].from_row, 1, stamps.now);
}

static void remove_entities(applier *self, const wf_change *run, uint32_t count) {
    for (uint32_t i = 0; i < count; i++)
        WF_PREFETCH(run[i].slot);
    for (uint32_t i = 0; i < count; i++) {
        if (!run[i].slot) continue;
        wf_slot_vacate(&self->world->entities, run[i].slot);
        self->range->despawned++;
    }
}

static void apply_run(applier *self, wf_change_kind kind, const wf_change *run, uint32_t count) {
    const weft_world *world = self->world;
    const wf_archetype *from = wf_archetype_or_null(world, run->from);
    const wf_archetype *to = wf_archetype_or_null(world, run->to);
    /* An entity that is spawned and despawned leaves the table at its spawn. */
    if (!to && (from || kind == WF_SPAWNS)) remove_entities(self, run, count);
    if (from && from == to) edit_in_place(self, from, run, count);
    wf_tally *leaving = from && from != to ? wf_tally_for(&self->tallies, run->from, false) : NULL;
    if (to && from != to) {
        wf_tally *arriving = wf_tally_for(&self->tallies, run->to, false);
        const uint32_t first_row = arriving->arriving;
        arriving->arriving += count;
        if (from)
            append_movers(self, from, to, run, count, first_row);
        else
            append_spawns(self, to, run, count, first_row);
        if (world->catalog.stamps.on)
            wf_stamp_arrival(to, first_row, count, world->catalog.stamps.now);
    }
    if (to) store_all(&self->batch, to);
    if (leaving) vacate_rows(self, leaving, run, count);
}

static void apply_range(weft_world *world, size_t index) {
    const wf_round *round = world->round;
    applier self;
    self.world = world;
    self.range = &round->ranges.items[index];
    self.batch.layout = NULL;
    self.batch.count = 0;
    for (wf_change_kind kind = 0; kind < WF_CHANGE_KINDS; kind++) {
        const wf_part *part = &self.range->parts[kind];
        wf_tally_cursor_init(&self.tallies, &round->tallies.items[2 * (size_t)part->first]);
        for (uint32_t i = part->first, count; i < part->end; i += count) {
            count = wf_change_run_length(&round->changes.items[i], part->end - i);
            apply_run(&self, kind, &round->changes.items[i], count);
        }
        if (!(part->flags & WF_DROPPED)) continue;
        WF_EACH_CHANGE(change, round, part) {
            if (change->flags & WF_DROPPED) round->packets.items[change->packet]->dropped++;
        }
    }
}

/*
 * The pass over the vacancies. The round's holes, in order, take the remaining rows of its tails,
 * in order. An archetype has as many of the one as of the other, so all can be numbered together.
 */

static uint32_t end_of(const wf_resize *resize) {
    return resize->first_vacancy + resize->leaving;
}

static uint32_t vacancy_count(const wf_round *round) {
    return round->resizes.count ? end_of(&round->resizes.items[round->resizes.count - 1]) : 0;
}

static uint32_t start_of_range(const wf_round *round, size_t index) {
    return (uint32_t)((uint64_t)vacancy_count(round) * index / round->hole_ranges.count);
}

/* The first resize whose vacancies end after `position`. */
static const wf_resize *resize_at(const wf_round *round, uint32_t position) {
    size_t low = 0;
    for (size_t high = round->resizes.count; low < high;) {
        const size_t middle = (low + high) / 2;
        if (end_of(&round->resizes.items[middle]) <= position)
            low = middle + 1;
        else
            high = middle;
    }
    return &round->resizes.items[low];
}

static uint32_t tail_row(const wf_resize *resize, uint32_t position) {
    return resize->archetype->count + (position - resize->first_vacancy);
}

static bool is_source(const wf_resize *resize, uint32_t position) {
    return *wf_id_at(wf_place_of(resize->archetype, tail_row(resize, position))) != WEFT_NO_ENTITY;
}

/* Returns the counts between two positions. */
static wf_hole_range count_between(const wf_round *round, uint32_t first, uint32_t end) {
    wf_hole_range counts = {0};
    for (const wf_resize *resize = resize_at(round, first); first < end; resize++) {
        const uint32_t stop = (uint32_t)wf_min(end, end_of(resize));
        if (resize->arriving >= resize->leaving) {
            counts.holes_before += stop - first;
            counts.sources_before += stop - first;
            first = stop;
        }
        for (; first < stop; first++) {
            counts.holes_before += round->vacancies.items[first] < resize->archetype->count;
            counts.sources_before += is_source(resize, first);
        }
    }
    return counts;
}

static void count_holes(weft_world *world, size_t index) {
    const wf_round *round = world->round;
    round->hole_ranges.items[index] =
        count_between(round, start_of_range(round, index), start_of_range(round, index + 1));
}

static void number_holes(weft_world *world) {
    const wf_round *round = world->round;
    bool vacates_tail = false;
    WF_EACH_RANGE(range, round) {
        vacates_tail |= range->vacates_tail;
    }
    const bool counts = vacates_tail && round->hole_ranges.count > 1;
    if (counts) wf_round_run(world, round->hole_ranges.count, count_holes);
    wf_hole_range sum = {0};
    for (size_t i = 0; i < round->hole_ranges.count; i++) {
        const uint32_t all = start_of_range(round, i + 1) - start_of_range(round, i);
        const wf_hole_range own =
            counts ? round->hole_ranges.items[i] : (wf_hole_range){all, all, false};
        round->hole_ranges.items[i] = sum;
        sum.holes_before += own.holes_before;
        sum.sources_before += own.sources_before;
    }
}

/* The position from which to look for the row that fills a range's first hole in `resize`. */
static uint32_t first_source(const wf_round *round, size_t index, const wf_resize *resize) {
    const uint32_t start = start_of_range(round, index);
    if (start <= resize->first_vacancy || resize->arriving >= resize->leaving)
        return (uint32_t)wf_max(start, resize->first_vacancy);
    const wf_hole_range *ranges = round->hole_ranges.items;
    const uint32_t wanted = ranges[index].holes_before;
    size_t low = 0;
    for (size_t high = round->hole_ranges.count; high - low > 1;) {
        const size_t middle = (low + high) / 2;
        *(ranges[middle].sources_before <= wanted ? &low : &high) = middle;
    }
    /* Other ranges may be marking their vacancies, so only the tails are read. */
    uint32_t position = start_of_range(round, low);
    const wf_resize *at = resize_at(round, position);
    for (uint32_t skipped = ranges[low].sources_before; skipped < wanted; position++) {
        while (end_of(at) <= position)
            at++;
        skipped += is_source(at, position);
    }
    return (uint32_t)wf_max(position, resize->first_vacancy);
}

/* The state of filling one range's holes in one archetype. */
typedef struct filler {
    const weft_world *world;
    const wf_archetype *archetype;
    store_batch spawns;
    size_t count;
    wf_move moves[WF_MAX_CHANGE_RUN];
    uint32_t rows[WF_MAX_CHANGE_RUN];
} filler;

static void move_all(filler *self) {
    const wf_entities *entities = &self->world->entities;
    if (self->count) wf_rows_move(self->archetype, self->archetype, self->moves, self->count);
    for (size_t i = 0; i < self->count; i++)
        wf_slot_place(wf_entity_find_alive(entities, *wf_id_at(self->moves[i].from)),
                      self->archetype, self->rows[i]);
    self->count = 0;
}

/* A hole takes the stamps of the granule that its row comes from. The granule with the new end both
 * gives and takes, so it takes only after this pass. */
static void stamp_hole(const weft_world *world, wf_hole_range *range, const wf_archetype *archetype,
                       uint32_t *vacancy, uint32_t source) {
    if ((*vacancy ^ archetype->count) >> archetype->granule_shift) {
        wf_stamp_departure(archetype, *vacancy, source, world->catalog.stamps.now);
        return;
    }
    *vacancy = LATE_STAMP | source;
    range->has_late_stamps = true;
}

static void fill_in_archetype(filler *self, size_t index, const wf_resize *resize, uint32_t first,
                              uint32_t end) {
    const weft_world *world = self->world;
    const wf_round *round = world->round;
    const wf_archetype *archetype = self->archetype = resize->archetype;
    uint32_t source = tail_row(resize, first_source(round, index, resize));
    for (uint32_t *vacancy = &round->vacancies.items[first]; first < end; first++, vacancy++) {
        const uint32_t hole = *vacancy;
        if (hole >= archetype->count) continue;
        wf_place from = wf_place_of(archetype, source);
        while (WF_UNLIKELY(*wf_id_at(from) == WEFT_NO_ENTITY))
            from = wf_place_of(archetype, ++source);
        /* Below the old count the difference wraps, and is large. */
        if (source - resize->old_count < resize->spawning) {
            store_spawn(&self->spawns, round, archetype, &round->changes.items[*wf_id_at(from) - 1],
                        hole);
        } else {
            WF_PREFETCH(wf_entity_home(&world->entities, *wf_id_at(from)));
            self->rows[self->count] = hole;
            self->moves[self->count++] = (wf_move){from, wf_place_of(archetype, hole)};
            if (self->count == WF_MAX_CHANGE_RUN) move_all(self);
        }
        if (WF_UNLIKELY(world->catalog.stamps.on))
            stamp_hole(world, &round->hole_ranges.items[index], archetype, vacancy, source);
        source++;
    }
    store_all(&self->spawns, archetype);
    move_all(self);
}

static void fill_holes(weft_world *world, size_t index) {
    const wf_round *round = world->round;
    filler self;
    self.world = world;
    self.spawns.layout = NULL;
    self.count = self.spawns.count = 0;
    const uint32_t end = start_of_range(round, index + 1);
    uint32_t first = start_of_range(round, index);
    for (const wf_resize *resize = resize_at(round, first); first < end; resize++) {
        const uint32_t stop = (uint32_t)wf_min(end, end_of(resize));
        if (first < stop) fill_in_archetype(&self, index, resize, first, stop);
        first = stop;
    }
}

static void stamp_late_holes(const weft_world *world) {
    const wf_round *round = world->round;
    for (size_t i = 0; i < round->hole_ranges.count; i++) {
        if (!round->hole_ranges.items[i].has_late_stamps) continue;
        const uint32_t end = start_of_range(round, i + 1);
        for (uint32_t position = start_of_range(round, i); position < end; position++) {
            const uint32_t vacancy = round->vacancies.items[position];
            if (!(vacancy & LATE_STAMP)) continue;
            const wf_archetype *archetype = resize_at(round, position)->archetype;
            wf_stamp_departure(archetype, archetype->count - 1, vacancy & ~LATE_STAMP,
                               world->catalog.stamps.now);
        }
    }
}

static void fill_all_holes(weft_world *world) {
    wf_round *round = world->round;
    const size_t count = vacancy_count(round);
    if (!count) return;
    round->hole_ranges.count =
        round->executor ? wf_min(wf_max(count / round->executor->grain, 1), round->ranges.count)
                        : 1;
    number_holes(world);
    wf_round_run(world, round->hole_ranges.count, fill_holes);
    if (world->catalog.stamps.on) stamp_late_holes(world);
}

/* Default values. */

static void init_cell(weft_world *world, const wf_change *owner, const wf_column *column) {
    world->round->totals.callbacks++;
    wf_cell_init(world, wf_place_of(wf_archetype_at(world, owner->to), owner->slot->row), column);
}

static void init_spawn(weft_world *world, const wf_change *spawn) {
    const wf_archetype *to = wf_archetype_at(world, spawn->to);
    const wf_command_layout *layout = wf_layout_of(spawn->command);
    wf_column_set set;
    const wf_column_set *edited = wf_edited_columns(world->round, spawn, to, &set);
    for (const wf_layout_entry *entry = layout->entries; entry < layout->entries + layout->count;
         entry++) {
        const wf_column *column =
            entry->given || !entry->type->init ? NULL : wf_column_of(to, entry->key);
        if (column && !wf_column_set_has(edited, column->key)) init_cell(world, spawn, column);
    }
}

static void init_defaults(weft_world *world) {
    const wf_round *round = world->round;
    for (size_t i = 0; i < round->changes.count; i++) {
        const wf_change *owner = &round->changes.items[i];
        const wf_archetype *to = wf_archetype_or_null(world, owner->to);
        if (!to) continue;
        if (i < round->counts[WF_SPAWNS]) init_spawn(world, owner);
        WF_EACH_STORE(edit, round, owner) {
            const wf_layout_entry *entry = wf_edited_entry(edit);
            if (!entry->given && entry->type->init)
                init_cell(world, owner, wf_column_of(to, entry->key));
        }
    }
}

static bool needs_init(const weft_world *world) {
    const wf_round *round = world->round;
    for (size_t i = 0; world->types.any_init && i < round->packets.count; i++)
        if (round->packets.items[i]->has_defaults) return true;
    return false;
}

static void set_row_counts(weft_world *world) {
    wf_round *round = world->round;
    for (size_t i = 0; i < round->resizes.count; i++) {
        const wf_resize *resize = &round->resizes.items[i];
        wf_set_row_count(&world->catalog, resize->archetype,
                         resize->old_count + resize->arriving - resize->leaving);
        round->totals.spawned += resize->spawning;
        round->totals.moved += resize->arriving - resize->spawning;
        round->totals.bytes +=
            (uint64_t)wf_max(resize->arriving, resize->leaving) * resize->archetype->row_size;
    }
}

void wf_round_apply(weft_world *world) {
    wf_round *round = world->round;
    discard_values(world);
    set_row_counts(world);
    if (round->only_spawns) {
        wf_round_append_only_spawns(world);
        return;
    }
    wf_round_run(world, round->ranges.count, apply_range);
    WF_EACH_RANGE(range, round) {
        world->entities.count -= range->despawned;
        round->totals.despawned += range->despawned;
        round->totals.edited_in_place += range->edited_in_place;
    }
    fill_all_holes(world);
    wf_round_apply_links(world);
    if (needs_init(world)) init_defaults(world);
}
