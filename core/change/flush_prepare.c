/* The first half of a flush's round: one change for each entity, and the memory for it. */
#include "core/change/entity.h"
#include "core/change/flush.h"
#include "core/storage/entities.h"
#include "core/storage/hierarchy.h"
#include "core/storage/rows.h"

/* Slots are scattered, so each is prefetched this many commands before it is needed. */
enum { LOOKAHEAD = 16 };

static const char *const FUNCTION = "flush";

typedef struct prepare_state {
    weft_world *world;
    wf_round *round;
    wf_error_log *log;
    /* Caches of the latest results, since consecutive commands are mostly alike. */
    const wf_command_layout *last_spawn;
    wf_archetype *last_spawned_in;
    weft_entity last_spawned;
    const weft_type *last_registered;
    struct {
        const weft_type *type;
        uint32_t from;
        uint32_t to;
        bool had; /* Whether `from` has the type. */
    } last_move;
} prepare_state;

static bool refuse_memory(const weft_world *world) {
    wf_report(world, WEFT_ERR_NO_MEMORY,
              "flush: out of memory, so the commands stay queued; free some, then flush or run");
    return false;
}

static void discard_values(wf_round *round, const wf_command *command, size_t first, size_t count) {
    for (size_t i = first; i < first + count; i++) {
        const wf_layout_entry *entry = &wf_layout_of(command)->entries[i];
        if (!entry->given || !entry->type->destroy) continue;
        WF_PUT(&round->pending_destroys, (wf_pending_destroy){.command = command,
                                                              .first = (uint16_t)first,
                                                              .count = (uint16_t)count});
        return;
    }
}

static void discard_command(wf_round *round, const wf_command *command) {
    discard_values(round, command, 0, wf_value_count(command));
}

static void drop(wf_round *round, wf_edit *edit) {
    edit->earlier = WF_DROPPED;
    round->packets.items[edit->packet]->dropped++;
    discard_command(round, edit->command);
}

/* Leaves out a command whose error has been reported. Only a lack of memory stops the round. */
static bool reject(prepare_state *state, const wf_command *command, weft_status status) {
    discard_command(state->round, command);
    return status != WEFT_ERR_NO_MEMORY;
}

static const weft_type *edited_type(const wf_command *command) {
    return wf_layout_of(command)->entries[0].type;
}

static inline uint32_t add_change(weft_world *world, const wf_slot *slot, uint32_t from,
                                  uint32_t to) {
    wf_round *round = world->round;
    WF_PUT(&round->changes, (wf_change){.slot = (uint32_t)(slot - world->entities.slots),
                                        .from = from,
                                        .to = to,
                                        .from_row = slot->row,
                                        .last_edit = WF_NO_EDIT});
    return (uint32_t)round->changes.count - 1;
}

static inline uint32_t change_of(weft_world *world, wf_slot *slot) {
    if (wf_slot_segment(slot) == WF_CHANGING) return slot->row;
    const uint32_t archetype = wf_archetype_of(world, slot)->id;
    const uint32_t index = add_change(world, slot, archetype, archetype);
    wf_slot_point(slot, WF_CHANGING, index);
    return index;
}

/* Finds a spawn's archetype, and points its layout at the world's own descriptors. */
static weft_status resolve_spawn(prepare_state *state, wf_command_layout *layout) {
    weft_world *world = state->world;
    wf_round *round = state->round;
    state->last_spawn = NULL;
    if (!WF_RESERVE(&world->allocator, &round->types, layout->count))
        return WF_FAIL_MEMORY(world, FUNCTION);
    for (size_t i = 0; i < layout->count; i++)
        round->types.items[i] = (weft_value){layout->entries[i].type, NULL};
    const weft_status status = wf_archetype_for(world, FUNCTION, round->types.items, layout->count,
                                                &state->last_spawned_in);
    for (wf_layout_entry *entry = layout->entries; entry < layout->entries + layout->count;
         entry++) {
        const wf_type *known = wf_type_by_key(&world->types, entry->key);
        if (known && known->registered) entry->type = &known->descriptor.type;
    }
    if (status == WEFT_OK) state->last_spawn = layout;
    return status;
}

static bool prepare_spawn(prepare_state *state, const wf_command *command) {
    weft_world *world = state->world;
    wf_command_layout *layout = wf_layout_of(command);
    weft_status status = layout == state->last_spawn ? WEFT_OK : resolve_spawn(state, layout);
    if (status == WEFT_OK) status = wf_check_entity_count(world, FUNCTION, world->entities.count);
    if (WF_UNLIKELY(wf_has_provider(world)) && status == WEFT_OK &&
        wf_entity_find(&world->entities, command->entity))
        status = wf_refuse_id_in_use(world, FUNCTION);
    if (status != WEFT_OK) return reject(state, command, status);
    wf_slot *slot = wf_entity_insert(&world->entities, command->entity);
    wf_slot_point(slot, WF_CHANGING,
                  add_change(world, slot, WF_NO_ARCHETYPE, state->last_spawned_in->id));
    WF_PUT(&state->round->spawns, command);
    return true;
}

/* The spawns of one lane have ids a stride apart, which predicts the slots of the next ones. */
WF_ALWAYS_INLINE void prefetch_spawn_slot(prepare_state *state, weft_entity latest) {
    const weft_entity stride = latest - state->last_spawned;
    state->last_spawned = latest;
    WF_PREFETCH(wf_entity_home(&state->world->entities, latest + stride * (LOOKAHEAD / 2)));
}

/* A packet is usually in the cache of the core that wrote it. */
WF_ALWAYS_INLINE void prefetch_packet(const wf_command_packet *packet) {
    for (const char *line = (const char *)packet; line < (const char *)packet->end;
         line += WF_CACHE_LINE)
        WF_PREFETCH_OUTER(line);
}

/* Prepares the spawns, and lists the other commands for the steps that follow. */
static bool prepare_spawns(prepare_state *state) {
    wf_round *round = state->round;
    for (uint32_t i = 0; i < round->packets.count; i++) {
        wf_command_packet *packet = round->packets.items[i];
        state->log->system = wf_error_source(round, i);
        packet->dropped = 0;
        if (i + 1 < round->packets.count) prefetch_packet(round->packets.items[i + 1]);
        WF_EACH_COMMAND(command, packet) {
            if (wf_opcode_of(command) == WF_DESPAWN) {
                WF_PUT(&round->despawns, (wf_edit){command, i, WF_NO_EDIT});
            } else if (WF_UNLIKELY(wf_opcode_of(command) == WF_LINK)) {
                WF_PUT(&round->links, (wf_link){.command = command, .packet = i});
            } else if (wf_opcode_of(command) != WF_SPAWN) {
                WF_PUT(&round->edits, (wf_edit){command, i, WF_NO_EDIT});
            } else {
                prefetch_spawn_slot(state, command->entity);
                if (!prepare_spawn(state, command)) return false;
            }
        }
    }
    return true;
}

WF_ALWAYS_INLINE void prefetch_edits(const prepare_state *state, const wf_edit *edits, size_t index,
                                     size_t count) {
    if (index + 3 * LOOKAHEAD >= count) return;
    const wf_entities *entities = &state->world->entities;
    const wf_edit *edit = &edits[index];
    WF_PREFETCH(edit[3 * LOOKAHEAD].command);
    WF_PREFETCH(wf_entity_home(entities, edit[2 * LOOKAHEAD].command->entity));
    WF_PREFETCH(wf_entity_guess(entities, edit[LOOKAHEAD].command->entity));
}

/* The archetype of the latest despawn, and whether its rows own values. */
typedef struct ownership_cache {
    const wf_archetype *archetype;
    bool owning;
} ownership_cache;

WF_ALWAYS_INLINE void discard_row(wf_round *round, uint32_t change, const wf_archetype *from,
                                  ownership_cache *latest) {
    if (from != latest->archetype)
        *latest = (ownership_cache){from, wf_archetype_owns_values(from)};
    if (latest->owning) WF_PUT(&round->pending_destroys, (wf_pending_destroy){.change = change});
}

WF_ALWAYS_INLINE void prepare_despawn(weft_world *world, wf_slot *slot, ownership_cache *latest) {
    wf_round *round = world->round;
    /* No edit has been prepared yet, so only a spawn has a change already. */
    if (WF_UNLIKELY(wf_slot_segment(slot) == WF_CHANGING)) {
        round->changes.items[slot->row].to = WF_NO_ARCHETYPE;
        discard_command(round, round->spawns.items[slot->row]);
    } else {
        const wf_archetype *from = wf_archetype_of(world, slot);
        discard_row(round, add_change(world, slot, from->id, WF_NO_ARCHETYPE), from, latest);
    }
    wf_entity_remove(&world->entities, slot);
}

/* Despawns take effect last, but are prepared before edits, and leave the entity table at once. An
 * edit then finds such an entity dead, and needs no case for it. */
static void prepare_despawns(prepare_state *state) {
    weft_world *world = state->world;
    wf_round *round = state->round;
    ownership_cache latest = {NULL, false};
    for (size_t i = 0; i < round->despawns.count; i++) {
        prefetch_edits(state, round->despawns.items, i, round->despawns.count);
        wf_slot *slot = wf_entity_find(&world->entities, round->despawns.items[i].command->entity);
        if (slot)
            prepare_despawn(world, slot, &latest);
        else
            drop(round, &round->despawns.items[i]);
    }
}

/* Each command, and each despawned descendant, adds at most one change and one pending destroy.
 * `others` counts those that are not spawns. */
static bool reserve_changes(weft_world *world, size_t spawns, size_t others) {
    wf_round *round = world->round;
    return spawns + others < WF_DROPPED &&
           WF_RESERVE(&world->allocator, &round->changes, spawns + others) &&
           WF_RESERVE(&world->allocator, &round->pending_destroys, spawns + others) &&
           WF_RESERVE(&world->allocator, &round->holes, others);
}

static bool prepare_descendants(weft_world *world) {
    const wf_round *round = world->round;
    if (!wf_round_list_descendants(world) ||
        !reserve_changes(world, round->spawn_commands,
                         round->despawns.count + round->edits.count + round->descendants.count))
        return false;
    ownership_cache latest = {NULL, false};
    for (size_t i = 0; i < round->descendants.count; i++)
        prepare_despawn(world, wf_entity_find(&world->entities, round->descendants.items[i]),
                        &latest);
    return true;
}

/* Reorders the pending destroys from `first_destroy` on, which are those of the despawns. */
static bool put_children_first(weft_world *world, size_t first_destroy) {
    wf_round *round = world->round;
    const bool linked = world->hierarchy && (world->hierarchy->nodes.count || round->links.count);
    if (!linked || (!world->hooks && round->pending_destroys.count == first_destroy) ||
        round->despawns.count + round->descendants.count < 2)
        return true;
    if (!wf_round_order_despawns(world)) return false;
    if (round->pending_destroys.count == first_destroy) return true;
    round->pending_destroys.count = first_destroy;
    ownership_cache latest = {NULL, false};
    for (size_t i = 0; i < round->despawn_order.count; i++) {
        const uint32_t index = round->despawn_order.items[i];
        const uint32_t from = round->changes.items[index].from;
        if (from == WF_NO_ARCHETYPE)
            discard_command(round, round->spawns.items[index]);
        else
            discard_row(round, index, wf_archetype_at(world, from), &latest);
    }
    return true;
}

/* Discards the entity's current value of a type: that of an edit, else of its spawn or its row. */
static void discard_old_value(weft_world *world, uint32_t index, const weft_type *type) {
    wf_round *round = world->round;
    wf_change *change = &round->changes.items[index];
    for (uint32_t *link = &change->last_edit; *link != WF_NO_EDIT;) {
        wf_edit *edit = &round->edits.items[*link];
        if (edited_type(edit->command) == type) {
            *link = edit->earlier;
            discard_command(round, edit->command);
            return;
        }
        link = &edit->earlier;
    }
    if (!type->destroy) return;
    if (change->from != WF_NO_ARCHETYPE) {
        const wf_column *column =
            wf_column_of(wf_archetype_at(world, change->from), wf_key_of(type));
        WF_PUT(&round->pending_destroys, (wf_pending_destroy){.change = index, .column = column});
        return;
    }
    const wf_command *spawn = round->spawns.items[index];
    size_t entry = 0;
    while (wf_layout_of(spawn)->entries[entry].type != type)
        entry++;
    discard_values(round, spawn, entry, 1);
}

static void set_error_source(const prepare_state *state, const wf_edit *edit) {
    state->log->system = wf_error_source(state->round, edit->packet);
}

/* Points the command at the world's own descriptor. A removal does not register its type, so there
 * may be none. */
static weft_status resolve_type(prepare_state *state, const wf_edit *edit) {
    const wf_command *command = edit->command;
    const weft_type *named = edited_type(command);
    wf_type *type;
    set_error_source(state, edit);
    const weft_status status = wf_opcode_of(command) == WF_REMOVE
                                   ? wf_type_look_up(state->world, FUNCTION, named, &type)
                                   : wf_type_register(state->world, FUNCTION, named, &type);
    if (status == WEFT_OK && type && type->registered)
        state->last_registered = wf_layout_of(command)->entries[0].type = &type->descriptor.type;
    return status;
}

/* Whether an archetype has a type. The result is cached in `last_move`. */
static inline bool has_type(prepare_state *state, uint32_t archetype, const weft_type *type) {
    if (state->last_move.from != archetype || state->last_move.type != type) {
        state->last_move.type = type;
        state->last_move.from = archetype;
        state->last_move.to = WF_NO_ARCHETYPE;
        state->last_move.had =
            wf_column_of(wf_archetype_at(state->world, archetype), wf_key_of(type));
    }
    return state->last_move.had;
}

/* Adds or removes the type that was last passed to has_type. */
static inline weft_status step_to_adjacent(prepare_state *state, const wf_edit *edit,
                                           wf_change *change) {
    if (state->last_move.to == WF_NO_ARCHETYPE) {
        weft_world *world = state->world;
        wf_type *type = wf_type_by_key(&world->types, wf_key_of(state->last_move.type));
        wf_archetype *to;
        set_error_source(state, edit);
        const weft_status status =
            wf_archetype_adjacent(world, FUNCTION, wf_archetype_at(world, change->to), type, &to);
        if (status != WEFT_OK) return status;
        state->last_move.to = to->id;
    }
    change->to = state->last_move.to;
    return WEFT_OK;
}

static bool prepare_edit(prepare_state *state, uint32_t number) {
    wf_round *round = state->round;
    wf_edit *edit = &round->edits.items[number];
    const wf_command *command = edit->command;
    weft_status status =
        edited_type(command) == state->last_registered ? WEFT_OK : resolve_type(state, edit);
    if (status != WEFT_OK) return reject(state, command, status);
    wf_slot *slot = wf_entity_find(&state->world->entities, command->entity);
    if (!slot) {
        drop(round, edit);
        return true;
    }

    const uint32_t index = change_of(state->world, slot);
    wf_change *change = &round->changes.items[index];
    const bool present = has_type(state, change->to, edited_type(command));
    const bool stays = wf_opcode_of(command) != WF_REMOVE;
    if (present == stays && wf_opcode_of(command) != WF_SET) return true;
    if (present != stays) status = step_to_adjacent(state, edit, change);
    if (status != WEFT_OK) return reject(state, command, status);
    if (present) discard_old_value(state->world, index, edited_type(command));
    if (stays) {
        edit->earlier = change->last_edit;
        change->last_edit = number;
    }
    return true;
}

static bool prepare_edits(prepare_state *state) {
    const size_t count = state->round->edits.count;
    for (uint32_t i = 0; i < count; i++) {
        prefetch_edits(state, state->round->edits.items, i, count);
        if (!prepare_edit(state, i)) return false;
    }
    return true;
}

static wf_row_counts *touch(wf_round *round, uint32_t id) {
    wf_row_counts *counts = &round->row_counts.items[id];
    if (!counts->arriving && !counts->leaving) {
        counts->next_touched = round->touched;
        round->touched = id;
    }
    return counts;
}

/* Gives rows to changes that all go the same way. */
static void prepare_run(weft_world *world, wf_change *run, uint32_t count) {
    if (run->from == run->to) {
        for (uint32_t i = 0; i < count; i++)
            run[i].to_row = run[i].from_row;
        return;
    }
    if (run->from != WF_NO_ARCHETYPE) touch(world->round, run->from)->leaving += count;
    if (run->to == WF_NO_ARCHETYPE) return;
    wf_row_counts *to = touch(world->round, run->to);
    const uint32_t first_row = wf_archetype_at(world, run->to)->count + to->arriving;
    to->arriving += count;
    if (run->from == WF_NO_ARCHETYPE) to->spawning += count;
    for (uint32_t i = 0; i < count; i++)
        run[i].to_row = first_row + i;
}

static bool prepare_rows(weft_world *world) {
    wf_round *round = world->round;
    if (!WF_RESERVE(&world->allocator, &round->row_counts, world->catalog.all.count)) return false;
    while (round->row_counts.count < world->catalog.all.count)
        WF_PUT(&round->row_counts, (wf_row_counts){0});
    for (size_t i = 0, count; i < round->changes.count; i += count) {
        count = wf_change_run_length(&round->changes.items[i], round->changes.count - i);
        prepare_run(world, &round->changes.items[i], (uint32_t)count);
    }
    WF_EACH_TOUCHED(id, round) {
        wf_archetype *archetype = wf_archetype_at(world, id);
        const size_t rows = (size_t)archetype->count + round->row_counts.items[id].arriving;
        if (!wf_reserve_rows(&world->catalog, &world->allocator, archetype, rows, NULL))
            return false;
    }
    return true;
}

static bool reserve_round(weft_world *world, wf_chain commands) {
    const weft_allocator *allocator = &world->allocator;
    wf_round *round = world->round;
    round->packets.count = round->spawns.count = round->despawns.count = round->edits.count = 0;
    round->changes.count = round->pending_destroys.count = round->holes.count = 0;
    round->links.count = round->descendants.count = round->despawn_order.count = 0;
    round->touched = WF_NO_ARCHETYPE;
    size_t count = 0;
    size_t spawns = 0;
    size_t despawns = 0;
    size_t links = 0;
    size_t packets = 0;
    for (const wf_command_packet *packet = commands.first; packet; packet = packet->next) {
        count += wf_packet_count(packet);
        packets++;
        spawns += packet->spawns;
        despawns += packet->despawns;
        links += packet->links;
    }
    round->spawn_commands = spawns;
    /* The number of packets varies with the threads, but nearly every one has a command. Reserving
     * for the commands keeps a steady frame from allocating. */
    if (!WF_RESERVE(allocator, &round->packets, wf_max(count, packets))) return false;
    for (wf_command_packet *packet = commands.first; packet; packet = packet->next)
        WF_PUT(&round->packets, packet);
    return reserve_changes(world, spawns, count - spawns - links) &&
           WF_RESERVE(allocator, &round->spawns, spawns) &&
           WF_RESERVE(allocator, &round->despawns, despawns) &&
           WF_RESERVE(allocator, &round->edits, count - spawns - despawns - links) &&
           WF_RESERVE(allocator, &round->links, links) &&
           wf_entities_reserve(&world->entities, allocator,
                               wf_min(spawns, WEFT_MAX_ENTITIES - world->entities.count));
}

void wf_round_undo(weft_world *world) {
    wf_entities *entities = &world->entities;
    const wf_round *round = world->round;
    for (size_t i = 0; i < round->changes.count; i++) {
        const wf_change *change = &round->changes.items[i];
        wf_slot *slot = change->to == WF_NO_ARCHETYPE ? NULL : &entities->slots[change->slot];
        if (change->from == WF_NO_ARCHETYPE) {
            if (slot) wf_entity_remove(entities, slot);
            continue;
        }
        const wf_archetype *from = wf_archetype_at(world, change->from);
        if (!slot)
            slot = wf_entity_insert(entities, *wf_id_at(wf_place_of(from, change->from_row)));
        wf_slot_place(slot, from, change->from_row);
    }
    wf_round_clear_row_counts(round);
    wf_round_undo_links(world);
}

static bool prepare_commands(prepare_state *state) {
    weft_world *world = state->world;
    if (!prepare_spawns(state)) return false;
    if (!wf_round_prepare_links(world, state->log)) return refuse_memory(world);
    const size_t first_destroy = state->round->pending_destroys.count;
    prepare_despawns(state);
    if ((world->hierarchy || state->round->links.count) &&
        !(prepare_descendants(world) && put_children_first(world, first_destroy)))
        return refuse_memory(world);
    state->round->first_edited = state->round->changes.count;
    return prepare_edits(state);
}

bool wf_round_keep_spawns(weft_world *world) {
    wf_round *round = world->round;
    wf_id_set *kept = &round->earlier_spawns;
    if (!round->spawns.count) return true;
    if (!wf_id_set_reserve(kept, &world->allocator, kept->ids.count + round->spawns.count))
        return refuse_memory(world);
    for (size_t i = 0; i < round->spawns.count; i++) {
        const wf_change *change = &round->changes.items[i];
        if (change->to == WF_NO_ARCHETYPE) continue;
        const weft_entity id = world->entities.slots[change->slot].id;
        if (!wf_id_set_has(kept, id)) wf_id_set_put(kept, id); /* A provider may give it twice. */
    }
    return true;
}

bool wf_round_prepare(weft_world *world, wf_chain commands) {
    WF_ASSERT(wf_phase_of(world) == WF_SEALED);
    if (!reserve_round(world, commands)) return refuse_memory(world);
    wf_savepoint savepoint = wf_savepoint_of(world);
    prepare_state state = {
        .world = world, .round = world->round, .log = &wf_caller_thread(world)->log};
    world->round->flushing_system = state.log->system;
    const bool prepared = prepare_commands(&state);
    state.log->system = world->round->flushing_system;
    if (prepared && (prepare_rows(world) || refuse_memory(world))) return true;
    wf_round_undo(world);
    /* The commands now name the new types' records, which therefore stay, though unregistered. */
    savepoint.types = (uint32_t)world->types.all.count;
    wf_types_keep_callbacks(&world->types, &world->allocator, savepoint.registrations);
    wf_roll_back(world, savepoint);
    return false;
}
