/*
 * The first half of a flush's round: what happens to each entity. Its passes are:
 *
 * 1. Spawns find their archetypes, and enter the entity table.
 * 2. Each despawn and edit claims its entity's slot, by exchanging its own index for what is there.
 *    The first to arrive works out its effect as if it were the only one, which most are. Any later
 *    one remembers the previous, so the claims of an entity form a list.
 * 3. Where an entity has several claims, the last to have arrived sorts them into the order of
 *    commands, and works out their effect together.
 *
 * A pass only reads the types and archetypes. A change that needs a new one is left unresolved, and
 * the caller resolves those in order.
 */
#include "core/change/entity.h"
#include "core/change/flush.h"
#include "core/storage/entities.h"
#include "core/storage/rows.h"

_Static_assert(WF_MAX_SEGMENTS - 1 < WF_CLAIMED, "a claim can be told from a segment");

static const char *const FUNCTION = "flush";

static bool refuse_memory(const weft_world *world) {
    wf_report(world, WEFT_ERR_NO_MEMORY,
              "flush: out of memory, so the commands stay queued; free some, then flush or run");
    return false;
}

static void set_error_source(const weft_world *world, uint32_t packet) {
    wf_caller_thread(world)->log.system = wf_error_source(world->round, packet);
}

static uint32_t index_of(const wf_round *round, const wf_change *change) {
    return (uint32_t)(change - round->changes.items);
}

/* Member by member, since gcc would build a struct on the stack, and then stall on copying it. */
WF_ALWAYS_INLINE void begin_change(wf_change *change, const wf_command *command, uint32_t packet) {
    change->command = command;
    change->from = change->to = WF_NO_ARCHETYPE;
    change->next = WF_NO_CHANGE;
    change->packet = packet;
    change->discard = WF_DISCARD_NOTHING;
    change->stores = change->replaces = false;
    change->flags = 0;
}

/* `discard` if the command has a value that needs destroying. */
static uint8_t if_owning(const wf_command *command, wf_discard discard) {
    for (size_t i = 0; command && i < wf_value_count(command); i++) {
        const wf_layout_entry *entry = &wf_layout_of(command)->entries[i];
        if (entry->given && entry->type->destroy) return (uint8_t)discard;
    }
    return WF_DISCARD_NOTHING;
}

static void drop(wf_change *change) {
    change->flags |= WF_DROPPED;
    change->discard = if_owning(change->command, WF_DISCARD_OWN);
}

/* Near the limit an empty archetype is treated as a missing one, so that no failure depends on
 * whether it has been reclaimed. */
static bool is_available(const wf_round *round, const wf_archetype *archetype) {
    return archetype && (archetype->count || !round->near_archetype_limit);
}

/* Counts an archetype against the limit. Only the caller may. */
static weft_status admit(weft_world *world, const wf_archetype *archetype) {
    wf_id_set *admitted = &world->round->admitted;
    const weft_entity key = (weft_entity)archetype->id + 1;
    if (is_available(world->round, archetype) || wf_id_set_has(admitted, key)) return WEFT_OK;
    const weft_status status = wf_check_archetype_count(world, FUNCTION, admitted->ids.count + 1);
    if (status != WEFT_OK) return status;
    if (!wf_id_set_reserve(admitted, &world->allocator, admitted->ids.count + 1))
        return WF_FAIL_MEMORY(world, FUNCTION);
    wf_id_set_put(admitted, key);
    return WEFT_OK;
}

/* Slots are scattered. A loop that only starts the cache misses has the most of them under way at
 * once. It fetches for the spawns, or for the other commands. */
WF_ALWAYS_INLINE void prefetch_slots(const weft_world *world, const wf_command_packet *packet,
                                     bool spawns) {
    const wf_slot_table table = world->entities.table;
    WF_EACH_COMMAND(command, packet) {
        if ((wf_opcode_of(command) == WF_SPAWN) == spawns)
            WF_PREFETCH(&table.slots[command->entity & table.mask]);
    }
}

/* Spawns. */

uint32_t wf_find_spawn_archetype(const weft_world *world, const wf_command_layout *layout) {
    uint64_t signature = 0;
    for (size_t i = 0; i < layout->count; i++)
        signature += layout->entries[i].key;
    size_t probe = 0;
    for (wf_archetype *found;
         (found = wf_hash_table_next(&world->catalog.by_signature, signature, &probe));) {
        bool same = found->column_count == layout->count;
        for (size_t i = 0; same && i < layout->count; i++)
            same = wf_column_of(found, layout->entries[i].key);
        if (!same) continue;
        wf_note_look_up(found);
        return is_available(world->round, found) ? found->id : WF_NO_ARCHETYPE;
    }
    return WF_NO_ARCHETYPE;
}

WF_ALWAYS_INLINE void insert_spawn(const weft_world *world, wf_change *spawn, bool shared) {
    wf_slot *slot = wf_slot_occupy(&world->entities, spawn->command->entity, shared);
    slot->segment = WF_CLAIMED | index_of(world->round, spawn);
    spawn->slot = slot;
}

static void leave_unresolved(wf_change *spawn) {
    spawn->slot = NULL;
    spawn->flags = WF_UNRESOLVED;
}

bool wf_spawns_need_order(const weft_world *world) {
    return wf_has_provider(world) ||
           world->entities.count + world->round->counts[WF_SPAWNS] > WEFT_MAX_ENTITIES;
}

/* Lists the spawns of a packet at `spawn`, and returns the end. */
static wf_change *list_spawns(const weft_world *world, uint32_t index, wf_change *spawn) {
    const wf_command_packet *packet = world->round->packets.items[index];
    const bool resolves = !packet->has_new_types && !wf_spawns_need_order(world);
    const bool shared = world->round->shared;
    const wf_command_layout *layout = NULL;
    uint32_t archetype = WF_NO_ARCHETYPE;
    prefetch_slots(world, packet, true);
    WF_EACH_COMMAND(command, packet) {
        if (wf_opcode_of(command) != WF_SPAWN) continue;
        if (WF_UNLIKELY(wf_layout_of(command) != layout)) {
            layout = wf_layout_of(command);
            if (resolves) archetype = wf_find_spawn_archetype(world, layout);
        }
        begin_change(spawn, command, index);
        spawn->to = archetype;
        if (WF_LIKELY(archetype != WF_NO_ARCHETYPE))
            insert_spawn(world, spawn, shared);
        else
            leave_unresolved(spawn);
        spawn++;
    }
    return spawn;
}

/* The first pass. It also lists the links. */
static void prepare_spawns(weft_world *world, size_t index) {
    const wf_round *round = world->round;
    wf_command_range *range = &round->ranges.items[index];
    wf_change *spawn = &round->changes.items[range->parts[WF_SPAWNS].first];
    size_t link = range->first_link;
    for (uint32_t i = range->first_packet; i < range->end_packet; i++) {
        const wf_command_packet *packet = round->packets.items[i];
        if (packet->spawns) spawn = list_spawns(world, i, spawn);
        if (!packet->links) continue;
        WF_EACH_COMMAND(command, packet) {
            if (wf_opcode_of(command) == WF_LINK)
                round->links.items[link++] = (wf_link){.command = command, .packet = i};
        }
    }
    wf_part_count(world, &range->parts[WF_SPAWNS]);
}

/* Finds or makes a spawn's archetype, and points its layout at the world's own descriptors. */
static weft_status make_archetype(weft_world *world, wf_command_layout *layout,
                                  wf_archetype **made) {
    wf_round *round = world->round;
    if (!WF_RESERVE(&world->allocator, &round->types, layout->count))
        return WF_FAIL_MEMORY(world, FUNCTION);
    for (size_t i = 0; i < layout->count; i++)
        round->types.items[i] = (weft_value){layout->entries[i].type, NULL};
    const weft_status status =
        wf_archetype_for(world, FUNCTION, round->types.items, layout->count, made);
    for (wf_layout_entry *entry = layout->entries; entry < layout->entries + layout->count;
         entry++) {
        const wf_type *known = wf_type_by_key(&world->types, entry->key);
        if (known && known->registered) entry->type = &known->descriptor.type;
    }
    return status == WEFT_OK ? admit(world, *made) : status;
}

static weft_status check_spawn(const weft_world *world, weft_entity entity) {
    const weft_status status = wf_check_entity_count(world, FUNCTION, world->entities.count);
    return status == WEFT_OK && wf_has_provider(world) && wf_entity_find(&world->entities, entity)
               ? wf_refuse_id_in_use(world, FUNCTION)
               : status;
}

/* A spawn that is refused is left out. Only a lack of memory stops the round. */
static bool resolve_spawns(weft_world *world) {
    wf_round *round = world->round;
    const wf_command_layout *resolved = NULL;
    wf_archetype *archetype = NULL;
    WF_EACH_FLAGGED(spawn, round, WF_SPAWNS, WF_UNRESOLVED) {
        if (!(spawn->flags & WF_UNRESOLVED)) continue;
        spawn->flags &= (uint8_t)~WF_UNRESOLVED;
        set_error_source(world, spawn->packet);
        wf_command_layout *layout = wf_layout_of(spawn->command);
        weft_status status =
            layout == resolved ? WEFT_OK : make_archetype(world, layout, &archetype);
        resolved = status == WEFT_OK ? layout : NULL;
        if (status == WEFT_OK) status = check_spawn(world, spawn->command->entity);
        if (status == WEFT_ERR_NO_MEMORY) return false;
        if (status != WEFT_OK || !archetype) {
            spawn->discard = if_owning(spawn->command, WF_DISCARD_OWN);
            continue;
        }
        spawn->to = archetype->id;
        insert_spawn(world, spawn, false);
        world->entities.count++;
        round->inserted++;
    }
    return true;
}

/* Edits. */

/* Points the command at the world's own descriptor. A removal does not register its type, so there
 * may be none. */
static weft_status register_type(weft_world *world, const wf_command *edit) {
    wf_command_layout *layout = wf_layout_of(edit);
    const weft_type *named = layout->entries[0].type;
    wf_type *type;
    const weft_status status = wf_opcode_of(edit) == WF_REMOVE
                                   ? wf_type_look_up(world, FUNCTION, named, &type)
                                   : wf_type_register(world, FUNCTION, named, &type);
    if (status == WEFT_OK && type && type->registered)
        layout->entries[0].type = &type->descriptor.type;
    layout->rejected |= status != WEFT_OK && status != WEFT_ERR_NO_MEMORY;
    return status;
}

static bool is_edit(const wf_command *command) {
    const wf_opcode opcode = wf_opcode_of(command);
    return opcode == WF_SET || opcode == WF_ADD || opcode == WF_REMOVE;
}

static bool register_types(weft_world *world) {
    const wf_round *round = world->round;
    for (uint32_t i = 0; round->counts[WF_EDITS] && i < round->packets.count; i++) {
        if (!round->packets.items[i]->has_new_types) continue;
        set_error_source(world, i);
        WF_EACH_COMMAND(command, round->packets.items[i]) {
            if (is_edit(command) && register_type(world, command) == WEFT_ERR_NO_MEMORY)
                return false;
        }
    }
    return true;
}

/* What an edit does to an entity in one archetype. Consecutive edits are mostly alike, so the
 * latest is kept. */
typedef struct transition {
    uintptr_t edit; /* The address of its layout, plus its opcode. */
    uint32_t from;
    uint32_t to; /* WF_NO_ARCHETYPE if only the caller can find that. */
    bool stores;
    bool replaces;
    uint8_t discard; /* If it is the entity's only command. */
} transition;

static transition find_transition(const weft_world *world, const wf_command *edit, uint32_t from) {
    const wf_layout_entry *entry = wf_layout_of(edit)->entries;
    const wf_archetype *archetype = wf_archetype_at(world, from);
    const wf_opcode opcode = wf_opcode_of(edit);
    const bool present = wf_column_of(archetype, entry->key);
    const bool replaces = present && opcode != WF_ADD;
    transition found = {.edit = (uintptr_t)edit + edit->layout_and_opcode,
                        .from = from,
                        .to = from,
                        .stores = opcode == WF_SET || (opcode == WF_ADD && !present),
                        .replaces = replaces,
                        .discard = replaces && entry->type->destroy ? WF_DISCARD_OLD : 0};
    if (present != (opcode == WF_REMOVE)) return found;
    const wf_archetype *to = wf_archetype_find_adjacent(&world->catalog, archetype, entry->key);
    found.to = is_available(world->round, to) ? to->id : WF_NO_ARCHETYPE;
    return found;
}

WF_ALWAYS_INLINE void update_transition(const weft_world *world, transition *latest,
                                        const wf_command *edit, uint32_t from) {
    if (WF_UNLIKELY(latest->edit != (uintptr_t)edit + edit->layout_and_opcode ||
                    latest->from != from))
        *latest = find_transition(world, edit, from);
}

/* Makes the archetype that the transition leads to. Only the caller may. */
static weft_status complete_transition(weft_world *world, transition *step, const wf_change *edit) {
    wf_type *type = wf_type_by_key(&world->types, wf_edited_entry(edit)->key);
    wf_archetype *to;
    set_error_source(world, edit->packet);
    weft_status status =
        wf_archetype_adjacent(world, FUNCTION, wf_archetype_at(world, step->from), type, &to);
    if (status == WEFT_OK) status = admit(world, to);
    if (status == WEFT_OK) step->to = to->id;
    return status;
}

static wf_change *next_of(const wf_round *round, const wf_change *change) {
    return change->next == WF_NO_CHANGE ? NULL : &round->changes.items[change->next];
}

/* Takes the edit that stores a type out of the owner's list, and returns it, or NULL. */
static const wf_change *take_store(const wf_round *round, wf_change *owner, wf_key key) {
    for (uint32_t *link = &owner->next; *link != WF_NO_CHANGE;) {
        wf_change *edit = &round->changes.items[*link];
        if (wf_edited_entry(edit)->key == key) {
            *link = edit->next;
            return edit;
        }
        link = &edit->next;
    }
    if (!owner->stores || wf_edited_entry(owner)->key != key) return NULL;
    owner->stores = false;
    return owner;
}

/* Turns the list of an entity's later edits into that of the ones that store a value. */
static void link_stores(const wf_round *round, wf_change *owner) {
    wf_change *edit = next_of(round, owner);
    owner->next = WF_NO_CHANGE;
    for (wf_change *next; edit; edit = next) {
        next = next_of(round, edit);
        const wf_change *earlier =
            edit->replaces ? take_store(round, owner, wf_edited_entry(edit)->key) : NULL;
        edit->earlier = index_of(round, earlier ? earlier : owner);
        if (earlier) edit->discard = if_owning(earlier->command, WF_DISCARD_EARLIER);
        if (!edit->stores) continue;
        edit->next = owner->next;
        owner->next = index_of(round, edit);
    }
}

/* Follows an entity's edits, which are listed in order from its owner. If one needs an archetype
 * that it may not make, the owner stays unresolved. False if there is no memory. */
static bool resolve_edits(weft_world *world, wf_change *owner, transition *step, bool may_make) {
    const wf_round *round = world->round;
    const bool spawned = owner->from == WF_NO_ARCHETYPE;
    uint32_t archetype = spawned ? owner->to : owner->from;
    owner->flags |= WF_UNRESOLVED;
    for (wf_change *edit = spawned ? next_of(round, owner) : owner; edit;
         edit = next_of(round, edit)) {
        update_transition(world, step, edit->command, archetype);
        if (step->to == WF_NO_ARCHETYPE && !may_make) return true;
        const weft_status status =
            step->to == WF_NO_ARCHETYPE ? complete_transition(world, step, edit) : WEFT_OK;
        if (status == WEFT_ERR_NO_MEMORY) return false;
        const bool accepted = status == WEFT_OK;
        edit->stores = accepted && step->stores;
        edit->replaces = accepted && step->replaces;
        edit->discard = accepted ? step->discard : if_owning(edit->command, WF_DISCARD_OWN);
        if (accepted) archetype = step->to;
    }
    owner->flags &= (uint8_t)~WF_UNRESOLVED;
    owner->to = archetype;
    link_stores(round, owner);
    return true;
}

static bool resolve_remaining_edits(weft_world *world) {
    const wf_round *round = world->round;
    transition step = {0};
    for (wf_change_kind kind = 0; kind < WF_CHANGE_KINDS; kind++)
        WF_EACH_FLAGGED(owner, round, kind, WF_UNRESOLVED) {
            if (owner->flags & WF_UNRESOLVED && !resolve_edits(world, owner, &step, true))
                return false;
        }
    return true;
}

/* Claims. */

/* The state of one range's claims, with the latest results, which mostly repeat. */
typedef struct claimant {
    const weft_world *world;
    wf_command_range *range;
    bool shared;
    uint32_t segment;
    uint32_t archetype;
    uint8_t row_discard; /* For a despawn from that archetype. */
    transition step;
} claimant;

static uint8_t discard_for_row(const weft_world *world, const wf_archetype *archetype) {
    return world->types.any_owning && wf_archetype_owns_values(archetype) ? WF_DISCARD_ROW
                                                                          : WF_DISCARD_NOTHING;
}

/* Returns whether the change is the first to claim a living entity. It then has the entity's row.
 */
WF_ALWAYS_INLINE bool claim(claimant *self, wf_change *change, uint32_t index, weft_entity entity) {
    const weft_world *world = self->world;
    wf_slot *slot = change->slot = wf_entity_find(&world->entities, entity);
    if (WF_UNLIKELY(!slot)) {
        drop(change);
        return false;
    }
    uint32_t previous;
    if (self->shared) {
        /* Relaxed: the change that this names is read only in a later pass. */
        previous = __atomic_exchange_n(&slot->segment, WF_CLAIMED | index, __ATOMIC_RELAXED);
    } else {
        previous = slot->segment;
        slot->segment = WF_CLAIMED | index;
    }
    if (WF_UNLIKELY(previous != self->segment)) {
        if (previous & WF_CLAIMED) {
            change->next = previous & ~WF_CLAIMED;
            world->round->repeats.items[self->range->first_repeat + self->range->repeat_count++] =
                index;
            return false;
        }
        const wf_archetype *archetype = world->catalog.directory.owners.items[previous];
        self->segment = previous;
        self->archetype = archetype->id;
        self->row_discard = discard_for_row(world, archetype);
    }
    change->from = self->archetype;
    change->from_row = slot->row;
    return true;
}

WF_ALWAYS_INLINE void claim_for_despawn(claimant *self, wf_change *change, uint32_t index,
                                        weft_entity entity) {
    if (claim(self, change, index, entity)) change->discard = self->row_discard;
}

WF_ALWAYS_INLINE void claim_for_edit(claimant *self, wf_change *change, uint32_t index) {
    const wf_command *edit = change->command;
    if (WF_UNLIKELY(wf_layout_of(edit)->rejected)) {
        change->slot = NULL;
        change->discard = if_owning(edit, WF_DISCARD_OWN);
        return;
    }
    if (!claim(self, change, index, edit->entity)) return;
    update_transition(self->world, &self->step, edit, change->from);
    change->to = self->step.to;
    change->stores = self->step.stores;
    change->discard = self->step.discard;
    if (WF_UNLIKELY(self->step.to == WF_NO_ARCHETYPE)) change->flags |= WF_UNRESOLVED;
}

/* `next` has the index of the next change of each kind. */
static void claim_packet(claimant *self, uint32_t index, uint32_t *next) {
    const weft_world *world = self->world;
    const wf_command_packet *packet = world->round->packets.items[index];
    wf_change *changes = world->round->changes.items;
    const bool has_links = world->hierarchy || world->round->links.count;
    uint32_t despawn = next[WF_DESPAWNS];
    uint32_t edit = next[WF_EDITS];
    prefetch_slots(world, packet, false);
    WF_EACH_COMMAND(command, packet) {
        if (wf_opcode_of(command) == WF_DESPAWN) {
            wf_change *change = &changes[despawn];
            begin_change(change, command, index);
            claim_for_despawn(self, change, despawn++, command->entity);
            if (WF_UNLIKELY(has_links) && wf_round_is_linked(world, command->entity))
                change->flags |= WF_LINKED;
        } else if (is_edit(command)) {
            begin_change(&changes[edit], command, index);
            claim_for_edit(self, &changes[edit], edit);
            edit++;
        }
    }
    next[WF_DESPAWNS] = despawn;
    next[WF_EDITS] = edit;
}

/* The second pass. */
static void claim_entities(weft_world *world, size_t index) {
    const wf_round *round = world->round;
    wf_command_range *range = &round->ranges.items[index];
    claimant self = {.world = world, .range = range, .shared = round->shared};
    uint32_t next[] = {0, range->parts[WF_DESPAWNS].first, range->parts[WF_EDITS].first};
    for (uint32_t i = range->first_packet; i < range->end_packet; i++) {
        const wf_command_packet *packet = round->packets.items[i];
        if (packet->spawns + packet->links < wf_packet_count(packet)) claim_packet(&self, i, next);
    }
    wf_part_count(world, &range->parts[WF_DESPAWNS]);
    wf_part_count(world, &range->parts[WF_EDITS]);
}

static bool claim_descendants(weft_world *world) {
    const wf_round *round = world->round;
    if (!wf_round_list_descendants(world)) return false;
    if (!round->descendants.count) return true;
    claimant self = {.world = world, .range = wf_round_add_descendants(world)};
    if (!self.range) return false;
    uint32_t index = self.range->parts[WF_DESPAWNS].first;
    for (size_t i = 0; i < round->descendants.count; i++, index++) {
        wf_change *change = &round->changes.items[index];
        begin_change(change, NULL, 0);
        change->flags = WF_LINKED;
        claim_for_despawn(&self, change, index, round->descendants.items[i]);
    }
    return true;
}

/* Entities with several claims. */

/* Merges two lists that are sorted by index. */
static uint32_t merge(wf_change *changes, uint32_t a, uint32_t b) {
    uint32_t first;
    uint32_t *link = &first;
    while (a != WF_NO_CHANGE && b != WF_NO_CHANGE) {
        uint32_t *lower = a < b ? &a : &b;
        *link = *lower;
        link = &changes[*lower].next;
        *lower = *link;
    }
    *link = a != WF_NO_CHANGE ? a : b;
    return first;
}

/* A merge sort. Each thread claims in order, so the list is made of descending runs. */
static uint32_t sort_claims(wf_change *changes, uint32_t rest) {
    uint32_t sorted[32]; /* Entry i is empty, or merges 2^i runs. */
    size_t levels = 0;
    while (rest != WF_NO_CHANGE) {
        uint32_t run = WF_NO_CHANGE;
        while (rest < run) {
            const uint32_t taken = rest;
            rest = changes[taken].next;
            changes[taken].next = run;
            run = taken;
        }
        size_t level = 0;
        for (; level < levels && sorted[level] != WF_NO_CHANGE; level++) {
            run = merge(changes, sorted[level], run);
            sorted[level] = WF_NO_CHANGE;
        }
        levels = wf_max(levels, level + 1);
        sorted[level] = run;
    }
    uint32_t all = WF_NO_CHANGE;
    for (size_t level = 0; level < levels; level++)
        all = merge(changes, sorted[level], all);
    return all;
}

static bool is_opcode(const wf_change *change, wf_opcode opcode) {
    return (change->command ? wf_opcode_of(change->command) : WF_DESPAWN) == opcode;
}

/* `origin` is a copy of the claim that came first, which has the entity's row or is its spawn. */
static void resolve_despawn(const weft_world *world, wf_change *first, wf_change *owner,
                            wf_change origin) {
    const wf_round *round = world->round;
    for (wf_change *change = first; change; change = next_of(round, change)) {
        change->to = WF_NO_ARCHETYPE;
        if (change != owner && !is_opcode(change, WF_SPAWN)) drop(change);
    }
    owner->from = origin.from;
    if (origin.from == WF_NO_ARCHETYPE) {
        owner->earlier = index_of(round, first);
        owner->discard = if_owning(first->command, WF_DISCARD_EARLIER);
    } else {
        owner->from_row = origin.from_row;
        owner->discard = discard_for_row(world, wf_archetype_at(world, origin.from));
    }
}

static void resolve_claims(weft_world *world, uint32_t last, transition *step) {
    const wf_round *round = world->round;
    wf_change *changes = round->changes.items;
    wf_change *despawn = NULL;
    wf_change *origin = &changes[last];
    for (;; origin = &changes[origin->next]) {
        if (is_opcode(origin, WF_DESPAWN) && (!despawn || origin < despawn)) despawn = origin;
        if (origin->next == WF_NO_CHANGE) break;
    }
    const wf_change alone = *origin;
    if (!is_opcode(origin, WF_SPAWN)) {
        origin->from = origin->to = WF_NO_ARCHETYPE;
        origin->flags &= (uint8_t)~WF_UNRESOLVED;
    }
    wf_change *first = &changes[sort_claims(changes, last)];
    if (despawn) {
        resolve_despawn(world, first, despawn, alone);
        return;
    }
    first->from = alone.from;
    if (alone.from != WF_NO_ARCHETYPE) first->from_row = alone.from_row;
    resolve_edits(world, first, step, false);
}

/* The third pass. It writes the changes of other ranges, but never their `slot`. */
static void resolve_repeats(weft_world *world, size_t index) {
    const wf_round *round = world->round;
    const wf_command_range *range = &round->ranges.items[index];
    transition step = {0};
    for (uint32_t i = 0; i < range->repeat_count; i++) {
        const uint32_t repeat = round->repeats.items[range->first_repeat + i];
        if (round->changes.items[repeat].slot->segment == (WF_CLAIMED | repeat))
            resolve_claims(world, repeat, &step);
    }
}

/* The order of the passes. */

static void count_range(weft_world *world, size_t index) {
    for (size_t kind = 0; kind < WF_CHANGE_KINDS; kind++)
        wf_part_count(world, &world->round->ranges.items[index].parts[kind]);
}

static void run_pass(weft_world *world, wf_pass_fn *pass) {
    wf_round_run(world, world->round->ranges.count, pass);
}

/* What any range has. */
typedef struct round_summary {
    bool repeats;
    uint8_t flags[WF_CHANGE_KINDS];
} round_summary;

static round_summary summarize(const wf_round *round) {
    round_summary any = {0};
    WF_EACH_RANGE(range, round) {
        any.repeats |= range->repeat_count != 0;
        for (size_t kind = 0; kind < WF_CHANGE_KINDS; kind++)
            any.flags[kind] |= range->parts[kind].flags;
    }
    return any;
}

static void count_inserted(weft_world *world) {
    wf_round *round = world->round;
    round->inserted = round->counts[WF_SPAWNS];
    WF_EACH_FLAGGED(spawn, round, WF_SPAWNS, WF_UNRESOLVED) {
        if (spawn->flags & WF_UNRESOLVED) round->inserted--;
    }
    world->entities.count += round->inserted;
}

static bool prepare_commands(weft_world *world) {
    wf_round *round = world->round;
    if (round->counts[WF_SPAWNS] || round->links.count) run_pass(world, prepare_spawns);
    count_inserted(world);
    const bool spawns_change = round->inserted != round->counts[WF_SPAWNS];
    if (!resolve_spawns(world)) return false;
    if (!wf_round_prepare_links(world)) return refuse_memory(world);
    if (!register_types(world)) return false;

    if (round->changes.count > round->counts[WF_SPAWNS]) run_pass(world, claim_entities);
    round->claimed = true;
    if ((world->hierarchy || round->links.count) && !claim_descendants(world))
        return refuse_memory(world);
    round_summary any = summarize(round);
    if (any.repeats) run_pass(world, resolve_repeats);
    if (any.repeats || spawns_change || round->descendants.count) {
        run_pass(world, count_range);
        any = summarize(round);
    }
    if ((any.flags[WF_SPAWNS] | any.flags[WF_EDITS]) & WF_UNRESOLVED) {
        if (!resolve_remaining_edits(world)) return false;
        run_pass(world, count_range);
    }
    const bool needs_order = any.flags[WF_DESPAWNS] & (WF_HOOKED_ROWS | WF_DISCARDS) &&
                             (any.flags[WF_DESPAWNS] & WF_LINKED || round->links.count);
    return ((!needs_order || wf_round_order_despawns(world)) && wf_round_reserve_rows(world)) ||
           refuse_memory(world);
}

static void undo_range(weft_world *world, size_t index) {
    const wf_round *round = world->round;
    const wf_part *parts = round->ranges.items[index].parts;
    WF_EACH_CHANGE(spawn, round, &parts[WF_SPAWNS]) {
        if (spawn->slot) wf_slot_vacate(&world->entities, spawn->slot);
    }
    for (size_t kind = WF_DESPAWNS; round->claimed && kind < WF_CHANGE_KINDS; kind++)
        WF_EACH_CHANGE(change, round, &parts[kind]) {
            if (change->from != WF_NO_ARCHETYPE)
                wf_slot_place(change->slot, wf_archetype_at(world, change->from), change->from_row);
        }
}

void wf_round_undo(weft_world *world) {
    run_pass(world, undo_range);
    world->entities.count -= world->round->inserted;
    wf_round_undo_links(world);
}

static void redo_range(weft_world *world, size_t index) {
    const wf_round *round = world->round;
    WF_EACH_CHANGE(spawn, round, &round->ranges.items[index].parts[WF_SPAWNS]) {
        if (spawn->slot) insert_spawn(world, spawn, round->shared);
    }
}

/* Applying needs no claims, so they are not made again. */
bool wf_round_redo(weft_world *world) {
    const wf_round *round = world->round;
    if (round->inserted) run_pass(world, redo_range);
    world->entities.count += round->inserted;
    const bool linked = wf_round_prepare_links(world);
    wf_caller_thread(world)->log.system = round->flushing_system;
    if (!linked) wf_round_undo(world);
    return linked || refuse_memory(world);
}

bool wf_round_keep_spawns(weft_world *world) {
    wf_round *round = world->round;
    wf_id_set *kept = &round->earlier_spawns;
    const size_t count = round->counts[WF_SPAWNS];
    if (count && !wf_id_set_reserve(kept, &world->allocator, kept->ids.count + count))
        return refuse_memory(world);
    for (size_t i = 0; i < count; i++) {
        const wf_change *spawn = &round->changes.items[i];
        /* A provider may give an id twice. */
        if (spawn->to != WF_NO_ARCHETYPE && !wf_id_set_has(kept, spawn->slot->id))
            wf_id_set_put(kept, spawn->slot->id);
    }
    return true;
}

bool wf_round_prepare(weft_world *world, wf_chain commands, const wf_executor *executor) {
    WF_ASSERT(wf_phase_of(world) == WF_SEALED);
    wf_round *round = world->round;
    if (!wf_round_cut(world, commands, executor)) return refuse_memory(world);
    wf_savepoint savepoint = wf_savepoint_of(world);
    wf_error_log *log = &wf_caller_thread(world)->log;
    round->flushing_system = log->system;
    round->claimed = false;
    round->near_archetype_limit =
        world->catalog.occupied + round->changes.count > WEFT_MAX_ARCHETYPES;
    if (round->admitted.ids.count) wf_id_set_clear(&round->admitted);
    round->only_spawns = wf_round_count_only_spawns(world);
    if (round->only_spawns) return wf_round_reserve_rows(world) || refuse_memory(world);
    const bool prepared = prepare_commands(world);
    log->system = round->flushing_system;
    if (prepared) return true;
    wf_round_undo(world);
    /* The commands now name the new types' records, which therefore stay, though unregistered. */
    savepoint.types = (uint32_t)world->types.all.count;
    wf_types_keep_callbacks(&world->types, &world->allocator, savepoint.registrations);
    wf_roll_back(world, savepoint);
    return false;
}
