/* What a round owes to others than the rows: default values, change stamps, hooks and listeners.
 * A world that has none of those never comes here. */
#include "core/entity/ids.h"
#include "core/storage/cells.h"
#include "core/watch/hooks.h"

static const wf_archetype *archetype_or_null(const weft_world *world, uint32_t id) {
    return id == WF_NO_ARCHETYPE ? NULL : wf_archetype_at(world, id);
}

#define EACH_EDIT(edit, round, change)                                    \
    for (const wf_edit *edit = edit_at(round, (change)->last_edit); edit; \
         edit = edit_at(round, edit->earlier))

static const wf_edit *edit_at(const wf_round *round, uint32_t index) {
    return index == WF_NO_EDIT ? NULL : &round->edits.items[index];
}

static const wf_column *column_of(const wf_archetype *archetype, const wf_edit *edit) {
    return wf_column_of(archetype, wf_shape_of(edit->command)->parts[0].key);
}

static void mark_edits(const weft_world *world, const wf_change *change, wf_incoming mark) {
    if (change->to == WF_NO_ARCHETYPE) return;
    EACH_EDIT(edit, &world->round, change) {
        column_of(wf_archetype_at(world, change->to), edit)->type->incoming = mark;
    }
}

static void init_spawn(weft_world *world, const wf_command *spawn, const wf_change *change) {
    const wf_archetype *to = wf_archetype_at(world, change->to);
    const wf_shape *shape = wf_shape_of(spawn);
    mark_edits(world, change, WF_NEW_VALUE);
    for (const wf_part *part = shape->parts; part < shape->parts + shape->count; part++) {
        const wf_column *column =
            part->given || !part->type->init ? NULL : wf_column_of(to, part->key);
        if (column && column->type->incoming == WF_NO_VALUE)
            wf_cell_init(world, wf_place_of(to, change->to_row), column);
    }
    mark_edits(world, change, WF_NO_VALUE);
}

void wf_round_init_defaults(weft_world *world) {
    const wf_round *round = &world->round;
    for (size_t i = 0; i < round->changes.count; i++) {
        const wf_change *change = &round->changes.items[i];
        const wf_archetype *to = archetype_or_null(world, change->to);
        if (!to) continue;
        if (i < round->spawns.count) init_spawn(world, round->spawns.items[i], change);
        EACH_EDIT(edit, round, change) {
            const weft_value value = wf_value_of(edit->command, 0);
            if (!value.data && value.type->init)
                wf_cell_init(world, wf_place_of(to, change->to_row), column_of(to, edit));
        }
    }
}

void wf_round_stamp(const weft_world *world) {
    const wf_round *round = &world->round;
    const wf_stamp now = world->catalog.stamps.now;
    for (size_t i = 0; i < round->changes.count; i++) {
        const wf_change *change = &round->changes.items[i];
        const wf_archetype *from = archetype_or_null(world, change->from);
        const wf_archetype *to = archetype_or_null(world, change->to);
        if (from && from != to) wf_stamp_rows(from, NULL, change->from_row, 1, now);
        if (to && from != to) wf_stamp_arrival(to, change->to_row, 1, now);
        if (!to || from != to) continue;
        EACH_EDIT(edit, round, change) {
            wf_stamp_rows(to, column_of(to, edit), change->to_row, 1, now);
        }
    }
}

bool wf_round_has_leavers(const weft_world *world) {
    const wf_round *round = &world->round;
    bool found = false;
    for (size_t i = round->spawns.count; !found && i < round->changes.count; i++) {
        const wf_change *change = &round->changes.items[i];
        mark_edits(world, change, WF_NEW_VALUE);
        found = wf_hooks_mind(world, WF_LEAVING, wf_archetype_at(world, change->from),
                              archetype_or_null(world, change->to));
        mark_edits(world, change, WF_NO_VALUE);
    }
    return found;
}

static void tell_leaver(weft_world *world, const wf_change *change) {
    if (change->from == WF_NO_ARCHETYPE) return;
    mark_edits(world, change, WF_NEW_VALUE);
    wf_hooks_tell(world, WF_LEAVING, wf_archetype_at(world, change->from), change->from_row,
                  archetype_or_null(world, change->to));
    mark_edits(world, change, WF_NO_VALUE);
}

void wf_round_tell_leavers(weft_world *world) {
    const wf_round *round = &world->round;
    for (size_t i = 0; i < round->death_order.count; i++)
        tell_leaver(world, &round->changes.items[round->death_order.items[i]]);
    const size_t rest = round->death_order.count ? round->first_edited : round->spawns.count;
    for (size_t i = rest; i < round->changes.count; i++)
        tell_leaver(world, &round->changes.items[i]);
}

/* Not children first: this order decides a group's, and the ids that a provider gives again. */
static void tell_of_each_death(weft_world *world, wf_teller *tell) {
    const wf_round *round = &world->round;
    for (size_t i = 0; i < round->despawns.count; i++)
        if (round->despawns.items[i].earlier != WF_DROPPED)
            tell(world, round->despawns.items[i].command->entity);
    for (size_t i = 0; i < round->descendants.count; i++)
        tell(world, round->descendants.items[i]);
}

void wf_round_tell_despawns(weft_world *world) {
    /* The world is whole again, so the provider may read it. */
    const wf_phase phase = wf_phase_of(world);
    wf_restore_phase(world, WF_REPORTING);
    if (world->listeners) tell_of_each_death(world, wf_tell_listeners);
    if (world->provider.remove) tell_of_each_death(world, wf_tell_provider);
    wf_restore_phase(world, phase);
}

void wf_round_tell_arrivals(weft_world *world) {
    const wf_round *round = &world->round;
    for (size_t i = 0; i < round->changes.count; i++) {
        const wf_change *change = &round->changes.items[i];
        if (change->to == WF_NO_ARCHETYPE) continue;
        mark_edits(world, change, WF_NEW_VALUE);
        wf_hooks_tell(world, WF_ENTERING, wf_archetype_at(world, change->to),
                      world->entities.slots[change->slot].row,
                      archetype_or_null(world, change->from));
        mark_edits(world, change, WF_NO_VALUE);
    }
}
