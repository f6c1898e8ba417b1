/* The first half of a flush's round: one change for each entity, and the memory for it. */
#include "core/baseline.h"
#include "core/entity/ids.h"
#include "core/entity/locate.h"
#include "core/flush/flush.h"
#include "core/hierarchy/hierarchy.h"

/* Slots are scattered, so each is asked for this many commands before it is needed. */
enum { LOOKAHEAD = 16 };

static const char *const CALL = "flush";

typedef struct planner {
    weft_world *world;
    wf_round *round;
    wf_fault_log *log;
    /* Commands come in runs of one kind, so the latest answers are mostly the next ones too. */
    const wf_shape *last_spawn;
    wf_archetype *last_spawned_in;
    weft_entity last_spawned;
    const weft_type *last_registered;
    struct {
        const weft_type *type;
        uint32_t from;
        uint32_t to;
        bool had; /* Whether `from` has the type. */
    } last_step;
} planner;

static bool refuse_memory(const weft_world *world) {
    wf_report(world, WEFT_ERR_NO_MEMORY,
              "flush: out of memory, so the commands stay queued; free some, then flush or run");
    return false;
}

static void end_values(wf_round *round, const wf_command *command, size_t first, size_t count) {
    for (size_t i = first; i < first + count; i++) {
        const wf_part *part = &wf_shape_of(command)->parts[i];
        if (!part->given || !part->type->destroy) continue;
        WF_PUT(&round->endings,
               (wf_ending){.command = command, .first = (uint16_t)first, .count = (uint16_t)count});
        return;
    }
}

static void end_command(wf_round *round, const wf_command *command) {
    end_values(round, command, 0, wf_value_count(command));
}

static void drop(wf_round *round, wf_edit *edit) {
    edit->earlier = WF_DROPPED;
    round->batches.items[edit->batch]->dropped++;
    end_command(round, edit->command);
}

/* A faulty command has been reported, and is left out. Only a lack of memory stops the plan. */
static bool reject(planner *plan, const wf_command *command, weft_status status) {
    end_command(plan->round, command);
    return status != WEFT_ERR_NO_MEMORY;
}

static const weft_type *edited_type(const wf_command *command) {
    return wf_shape_of(command)->parts[0].type;
}

static inline uint32_t add_change(weft_world *world, const wf_slot *slot, uint32_t from,
                                  uint32_t to) {
    wf_round *round = &world->round;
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

/* Finds a spawn's archetype, and has its shape name the world's own descriptors from here on. */
static weft_status resolve_spawn(planner *plan, wf_shape *shape) {
    weft_world *world = plan->world;
    wf_round *round = plan->round;
    plan->last_spawn = NULL;
    if (!WF_RESERVE(&world->allocator, &round->types, shape->count))
        return WF_FAIL_MEMORY(world, CALL);
    for (size_t i = 0; i < shape->count; i++)
        round->types.items[i] = (weft_value){shape->parts[i].type, NULL};
    const weft_status status =
        wf_archetype_for(world, CALL, round->types.items, shape->count, &plan->last_spawned_in);
    for (wf_part *part = shape->parts; part < shape->parts + shape->count; part++) {
        const wf_type *known = wf_type_by_key(&world->types, part->key);
        if (known && known->registered) part->type = &known->own.type;
    }
    if (status == WEFT_OK) plan->last_spawn = shape;
    return status;
}

static bool plan_spawn(planner *plan, const wf_command *command) {
    weft_world *world = plan->world;
    wf_shape *shape = wf_shape_of(command);
    weft_status status = shape == plan->last_spawn ? WEFT_OK : resolve_spawn(plan, shape);
    if (status == WEFT_OK) status = wf_check_entity_count(world, CALL, world->entities.count);
    if (WF_UNLIKELY(wf_has_provider(world)) && status == WEFT_OK &&
        wf_entity_find(&world->entities, command->entity))
        status = wf_refuse_id_in_use(world, CALL);
    if (status != WEFT_OK) return reject(plan, command, status);
    wf_slot *slot = wf_entity_insert(&world->entities, command->entity);
    wf_slot_point(slot, WF_CHANGING,
                  add_change(world, slot, WF_NO_ARCHETYPE, plan->last_spawned_in->id));
    WF_PUT(&plan->round->spawns, command);
    return true;
}

/* The spawns of one lane have ids a stride apart, which is the best guess at those to come. */
WF_ALWAYS_INLINE void guess_ahead(planner *plan, weft_entity latest) {
    const weft_entity stride = latest - plan->last_spawned;
    plan->last_spawned = latest;
    WF_PREFETCH(wf_entity_home(&plan->world->entities, latest + stride * (LOOKAHEAD / 2)));
}

/* Another core has mostly written it. */
WF_ALWAYS_INLINE void prefetch_batch(const wf_batch *batch) {
    for (const char *line = (const char *)batch; line < (const char *)batch->end;
         line += WF_CACHE_LINE)
        WF_PREFETCH_OUTER(line);
}

/* Plans the spawns, and lists the other commands for the steps that follow. */
static bool plan_spawns(planner *plan) {
    wf_round *round = plan->round;
    for (uint32_t i = 0; i < round->batches.count; i++) {
        wf_batch *batch = round->batches.items[i];
        plan->log->actor = wf_culprit(round, i);
        batch->dropped = 0;
        if (i + 1 < round->batches.count) prefetch_batch(round->batches.items[i + 1]);
        WF_EACH_COMMAND(command, batch) {
            if (wf_verb_of(command) == WF_DESPAWN) {
                WF_PUT(&round->despawns, (wf_edit){command, i, WF_NO_EDIT});
            } else if (WF_UNLIKELY(wf_verb_of(command) == WF_LINK)) {
                WF_PUT(&round->links, (wf_link){.command = command, .batch = i});
            } else if (wf_verb_of(command) != WF_SPAWN) {
                WF_PUT(&round->edits, (wf_edit){command, i, WF_NO_EDIT});
            } else {
                guess_ahead(plan, command->entity);
                if (!plan_spawn(plan, command)) return false;
            }
        }
    }
    return true;
}

WF_ALWAYS_INLINE void look_ahead(const planner *plan, const wf_edit *edits, size_t index,
                                 size_t count) {
    if (index + 3 * LOOKAHEAD >= count) return;
    const wf_entities *entities = &plan->world->entities;
    const wf_edit *edit = &edits[index];
    WF_PREFETCH(edit[3 * LOOKAHEAD].command);
    WF_PREFETCH(wf_entity_home(entities, edit[2 * LOOKAHEAD].command->entity));
    WF_PREFETCH(wf_entity_guess(entities, edit[LOOKAHEAD].command->entity));
}

/* The archetype that the latest death was in, and whether its rows own values. */
typedef struct examined {
    const wf_archetype *archetype;
    bool owning;
} examined;

WF_ALWAYS_INLINE void end_row(wf_round *round, uint32_t change, const wf_archetype *from,
                              examined *latest) {
    if (from != latest->archetype) *latest = (examined){from, wf_archetype_owns_values(from)};
    if (latest->owning) WF_PUT(&round->endings, (wf_ending){.change = change});
}

WF_ALWAYS_INLINE void plan_death(weft_world *world, wf_slot *slot, examined *latest) {
    wf_round *round = &world->round;
    /* No edit has been planned yet, so only a spawn has a change already. */
    if (WF_UNLIKELY(wf_slot_segment(slot) == WF_CHANGING)) {
        round->changes.items[slot->row].to = WF_NO_ARCHETYPE;
        end_command(round, round->spawns.items[slot->row]);
    } else {
        const wf_archetype *from = wf_archetype_of(world, slot);
        end_row(round, add_change(world, slot, from->id, WF_NO_ARCHETYPE), from, latest);
    }
    wf_entity_remove(&world->entities, slot);
}

/* Despawns take effect last, but are planned before edits, and leave the table at once: to those,
 * an entity that dies is then as dead as any other. */
static void plan_despawns(planner *plan) {
    weft_world *world = plan->world;
    wf_round *round = plan->round;
    examined latest = {NULL, false};
    for (size_t i = 0; i < round->despawns.count; i++) {
        look_ahead(plan, round->despawns.items, i, round->despawns.count);
        wf_slot *slot = wf_entity_find(&world->entities, round->despawns.items[i].command->entity);
        if (slot)
            plan_death(world, slot, &latest);
        else
            drop(round, &round->despawns.items[i]);
    }
}

/* Each command, and each descendant that dies, begins at most one change and adds at most one
 * ending. `others` are those of them that are not spawns. */
static bool reserve_changes(weft_world *world, size_t spawns, size_t others) {
    wf_round *round = &world->round;
    return spawns + others < WF_DROPPED &&
           WF_RESERVE(&world->allocator, &round->changes, spawns + others) &&
           WF_RESERVE(&world->allocator, &round->endings, spawns + others) &&
           WF_RESERVE(&world->allocator, &round->gaps, others);
}

static bool plan_descendants(weft_world *world) {
    const wf_round *round = &world->round;
    if (!wf_round_list_descendants(world) ||
        !reserve_changes(world, round->spawn_commands,
                         round->despawns.count + round->edits.count + round->descendants.count))
        return false;
    examined latest = {NULL, false};
    for (size_t i = 0; i < round->descendants.count; i++)
        plan_death(world, wf_entity_find(&world->entities, round->descendants.items[i]), &latest);
    return true;
}

/* Replaces the endings from `first_ending` on, which are those of the deaths. */
static bool put_children_first(weft_world *world, size_t first_ending) {
    wf_round *round = &world->round;
    const bool linked = world->hierarchy && (world->hierarchy->nodes.count || round->links.count);
    if (!linked || (!world->hooks && round->endings.count == first_ending) ||
        round->despawns.count + round->descendants.count < 2)
        return true;
    if (!wf_round_order_deaths(world)) return false;
    if (round->endings.count == first_ending) return true;
    round->endings.count = first_ending;
    examined latest = {NULL, false};
    for (size_t i = 0; i < round->death_order.count; i++) {
        const uint32_t index = round->death_order.items[i];
        const uint32_t from = round->changes.items[index].from;
        if (from == WF_NO_ARCHETYPE)
            end_command(round, round->spawns.items[index]);
        else
            end_row(round, index, wf_archetype_at(world, from), &latest);
    }
    return true;
}

/* Ends the entity's present value of a type: from an edit, else from its spawn or its row. */
static void displace(weft_world *world, uint32_t index, const weft_type *type) {
    wf_round *round = &world->round;
    wf_change *change = &round->changes.items[index];
    for (uint32_t *link = &change->last_edit; *link != WF_NO_EDIT;) {
        wf_edit *edit = &round->edits.items[*link];
        if (edited_type(edit->command) == type) {
            *link = edit->earlier;
            end_command(round, edit->command);
            return;
        }
        link = &edit->earlier;
    }
    if (!type->destroy) return;
    if (change->from != WF_NO_ARCHETYPE) {
        const wf_column *column =
            wf_column_of(wf_archetype_at(world, change->from), wf_key_of(type));
        WF_PUT(&round->endings, (wf_ending){.change = index, .column = column});
        return;
    }
    const wf_command *spawn = round->spawns.items[index];
    size_t part = 0;
    while (wf_shape_of(spawn)->parts[part].type != type)
        part++;
    end_values(round, spawn, part, 1);
}

static void blame(const planner *plan, const wf_edit *edit) {
    plan->log->actor = wf_culprit(plan->round, edit->batch);
}

/* Has the command name the world's own descriptor, but for the removal of a type that has none. */
static weft_status resolve_type(planner *plan, const wf_edit *edit) {
    const wf_command *command = edit->command;
    const weft_type *named = edited_type(command);
    wf_type *type;
    blame(plan, edit);
    const weft_status status = wf_verb_of(command) == WF_REMOVE
                                   ? wf_type_look_up(plan->world, CALL, named, &type)
                                   : wf_type_admit(plan->world, CALL, named, &type);
    if (status == WEFT_OK && type && type->registered)
        plan->last_registered = wf_shape_of(command)->parts[0].type = &type->own.type;
    return status;
}

/* Finds whether an archetype has a type, unless that was the last question too. */
static inline bool has_type(planner *plan, uint32_t archetype, const weft_type *type) {
    if (plan->last_step.from != archetype || plan->last_step.type != type) {
        plan->last_step.type = type;
        plan->last_step.from = archetype;
        plan->last_step.to = WF_NO_ARCHETYPE;
        plan->last_step.had =
            wf_column_of(wf_archetype_at(plan->world, archetype), wf_key_of(type));
    }
    return plan->last_step.had;
}

/* After has_type: adds that type or removes it. */
static inline weft_status step_beside(planner *plan, const wf_edit *edit, wf_change *change) {
    if (plan->last_step.to == WF_NO_ARCHETYPE) {
        weft_world *world = plan->world;
        wf_type *type = wf_type_by_key(&world->types, wf_key_of(plan->last_step.type));
        wf_archetype *to;
        blame(plan, edit);
        const weft_status status =
            wf_archetype_beside(world, CALL, wf_archetype_at(world, change->to), type, &to);
        if (status != WEFT_OK) return status;
        plan->last_step.to = to->id;
    }
    change->to = plan->last_step.to;
    return WEFT_OK;
}

static bool plan_edit(planner *plan, uint32_t number) {
    wf_round *round = plan->round;
    wf_edit *edit = &round->edits.items[number];
    const wf_command *command = edit->command;
    weft_status status =
        edited_type(command) == plan->last_registered ? WEFT_OK : resolve_type(plan, edit);
    if (status != WEFT_OK) return reject(plan, command, status);
    wf_slot *slot = wf_entity_find(&plan->world->entities, command->entity);
    if (!slot) {
        drop(round, edit);
        return true;
    }

    const uint32_t index = change_of(plan->world, slot);
    wf_change *change = &round->changes.items[index];
    const bool present = has_type(plan, change->to, edited_type(command));
    const bool stays = wf_verb_of(command) != WF_REMOVE;
    if (present == stays && wf_verb_of(command) != WF_SET) return true;
    if (present != stays) status = step_beside(plan, edit, change);
    if (status != WEFT_OK) return reject(plan, command, status);
    if (present) displace(plan->world, index, edited_type(command));
    if (stays) {
        edit->earlier = change->last_edit;
        change->last_edit = number;
    }
    return true;
}

static bool plan_edits(planner *plan) {
    const size_t count = plan->round->edits.count;
    for (uint32_t i = 0; i < count; i++) {
        look_ahead(plan, plan->round->edits.items, i, count);
        if (!plan_edit(plan, i)) return false;
    }
    return true;
}

static wf_archetype *touch(weft_world *world, uint32_t id) {
    wf_archetype *archetype = wf_archetype_at(world, id);
    if (!archetype->arriving && !archetype->leaving) {
        archetype->next_touched = world->round.touched;
        world->round.touched = archetype;
    }
    return archetype;
}

/* Gives rows to changes that all go the same way. */
static void plan_run(weft_world *world, wf_change *run, uint32_t count) {
    if (run->from == run->to) {
        for (uint32_t i = 0; i < count; i++)
            run[i].to_row = run[i].from_row;
        return;
    }
    if (run->from != WF_NO_ARCHETYPE) touch(world, run->from)->leaving += count;
    if (run->to == WF_NO_ARCHETYPE) return;
    wf_archetype *to = touch(world, run->to);
    const uint32_t first_row = to->count + to->arriving;
    to->arriving += count;
    if (run->from == WF_NO_ARCHETYPE) to->spawning += count;
    for (uint32_t i = 0; i < count; i++)
        run[i].to_row = first_row + i;
}

static bool plan_rows(weft_world *world) {
    wf_round *round = &world->round;
    for (size_t i = 0, count; i < round->changes.count; i += count) {
        count = wf_run_length(&round->changes.items[i], round->changes.count - i);
        plan_run(world, &round->changes.items[i], (uint32_t)count);
    }
    for (wf_archetype *archetype = round->touched; archetype; archetype = archetype->next_touched)
        if (!wf_reserve_rows(&world->catalog, &world->allocator, archetype,
                             (size_t)archetype->count + archetype->arriving, NULL))
            return false;
    return true;
}

static bool reserve_round(weft_world *world, wf_chain commands) {
    const weft_allocator *allocator = &world->allocator;
    wf_round *round = &world->round;
    round->batches.count = round->spawns.count = round->despawns.count = round->edits.count = 0;
    round->changes.count = round->endings.count = round->gaps.count = 0;
    round->links.count = round->descendants.count = round->death_order.count = 0;
    round->touched = NULL;
    size_t count = 0;
    size_t spawns = 0;
    size_t despawns = 0;
    size_t links = 0;
    size_t batches = 0;
    for (const wf_batch *batch = commands.first; batch; batch = batch->next) {
        count += wf_batch_count(batch);
        batches++;
        spawns += batch->spawns;
        despawns += batch->despawns;
        links += batch->links;
    }
    round->spawn_commands = spawns;
    /* How many batches there are varies with the threads, but nearly each has a command. */
    if (!WF_RESERVE(allocator, &round->batches, wf_max(count, batches))) return false;
    for (wf_batch *batch = commands.first; batch; batch = batch->next)
        WF_PUT(&round->batches, batch);
    return reserve_changes(world, spawns, count - spawns - links) &&
           WF_RESERVE(allocator, &round->spawns, spawns) &&
           WF_RESERVE(allocator, &round->despawns, despawns) &&
           WF_RESERVE(allocator, &round->edits, count - spawns - despawns - links) &&
           WF_RESERVE(allocator, &round->links, links) &&
           wf_entities_reserve(&world->entities, allocator,
                               wf_min(spawns, WEFT_MAX_ENTITIES - world->entities.count));
}

void wf_round_withdraw(weft_world *world) {
    wf_entities *entities = &world->entities;
    const wf_round *round = &world->round;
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
    wf_round_clear_tallies(round);
    wf_round_withdraw_links(world);
}

static bool plan_commands(planner *plan) {
    weft_world *world = plan->world;
    if (!plan_spawns(plan)) return false;
    if (!wf_round_plan_links(world, plan->log)) return refuse_memory(world);
    const size_t first_ending = plan->round->endings.count;
    plan_despawns(plan);
    if ((world->hierarchy || plan->round->links.count) &&
        !(plan_descendants(world) && put_children_first(world, first_ending)))
        return refuse_memory(world);
    plan->round->first_edited = plan->round->changes.count;
    return plan_edits(plan);
}

bool wf_round_keep_spawns(weft_world *world) {
    wf_round *round = &world->round;
    wf_idset *kept = &round->earlier_spawns;
    if (!round->spawns.count) return true;
    if (!wf_idset_reserve(kept, &world->allocator, kept->ids.count + round->spawns.count))
        return refuse_memory(world);
    for (size_t i = 0; i < round->spawns.count; i++) {
        const wf_change *change = &round->changes.items[i];
        if (change->to == WF_NO_ARCHETYPE) continue;
        const weft_entity id = world->entities.slots[change->slot].id;
        if (!wf_idset_has(kept, id)) wf_idset_put(kept, id); /* A provider may give it twice. */
    }
    return true;
}

bool wf_round_plan(weft_world *world, wf_chain commands) {
    if (!reserve_round(world, commands)) return refuse_memory(world);
    wf_baseline baseline = wf_baseline_of(world);
    planner plan = {
        .world = world, .round = &world->round, .log = &wf_caller_seat(&world->seats)->log};
    world->round.flusher = plan.log->actor;
    const bool planned = plan_commands(&plan);
    plan.log->actor = world->round.flusher;
    if (planned && (plan_rows(world) || refuse_memory(world))) return true;
    wf_round_withdraw(world);
    /* The commands now name the new types' records, which therefore stay, though unregistered. */
    baseline.types = (uint32_t)world->types.all.count;
    wf_types_keep_callbacks(&world->types, &world->allocator, baseline.registrations);
    wf_retract(world, baseline);
    return false;
}
