/* The first half of a flush's round: one change for each entity, and the memory for it. */
#include "core/flush.h"
#include "core/world.h"

/* Slots are scattered, so each is asked for this many commands before it is needed. */
enum { LOOKAHEAD = 16 };

static const char *const CALL = "flush";

typedef struct planner {
    weft_world *world;
    wf_round *round;
    wf_fault_log *log;
    /* Commands come in runs of one kind, so the latest answers are mostly the next ones too. */
    const wf_command *last_spawn;
    wf_archetype *last_spawned_in;
    struct {
        const weft_type *type;
        const wf_archetype *from;
        wf_archetype *to;
    } last_step;
} planner;

static void end_values(wf_round *round, const weft_value *values, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (!values[i].data || !values[i].type->destroy) continue;
        WF_PUT(&round->endings, (wf_ending){.values = values, .count = (uint32_t)count});
        return;
    }
}

static void drop(planner *plan, wf_batch *batch, const wf_command *command) {
    batch->dropped++;
    end_values(plan->round, command->values, command->value_count);
}

/* A faulty command has been reported, and is left out. Only a lack of memory stops the plan. */
static bool reject(planner *plan, const wf_command *command, weft_status status) {
    end_values(plan->round, command->values, command->value_count);
    return status != WEFT_ERR_NO_MEMORY;
}

static wf_change *begin_change(wf_round *round, wf_slot *slot, wf_change change) {
    change.slot = slot;
    change.last_edit = WF_NO_EDIT;
    wf_slot_point(slot, WF_CHANGING, (uint32_t)round->changes.count);
    WF_PUT(&round->changes, change);
    return &round->changes.items[slot->row];
}

/* NULL if the entity is dead, or known to die. */
static inline wf_change *change_of(planner *plan, weft_entity entity) {
    wf_slot *slot = wf_entity_find(&plan->world->entities, entity);
    if (!slot) return NULL;
    if (slot->archetype == WF_CHANGING) {
        wf_change *change = &plan->round->changes.items[slot->row];
        return change->to ? change : NULL;
    }
    wf_archetype *archetype = wf_archetype_of(plan->world, slot);
    return begin_change(plan->round, slot,
                        (wf_change){.from = archetype, .to = archetype, .from_row = slot->row});
}

static bool has_same_types(const wf_command *a, const wf_command *b) {
    if (!a || a->value_count != b->value_count) return false;
    for (size_t i = 0; i < a->value_count; i++)
        if (a->values[i].type != b->values[i].type) return false;
    return true;
}

/* From here on the command names the world's own descriptors, and so the right callbacks. */
static void adopt_types(const wf_types *types, wf_command *command) {
    for (size_t i = 0; i < command->value_count; i++) {
        const wf_type *known = wf_type_by_key(types, wf_key_of(command->values[i].type));
        if (known && known->registered) command->values[i].type = &known->own.type;
    }
}

static bool plan_spawn(planner *plan, wf_command *command) {
    weft_world *world = plan->world;
    weft_status status = wf_check_entity_count(world, CALL, world->entities.count);
    if (status == WEFT_OK && !has_same_types(plan->last_spawn, command)) {
        status = wf_archetype_for(world, CALL, command->values, command->value_count,
                                  &plan->last_spawned_in);
        plan->last_spawn = status == WEFT_OK ? command : NULL;
        adopt_types(&world->types, command);
    }
    if (status != WEFT_OK) return reject(plan, command, status);
    begin_change(plan->round, wf_entity_insert(&world->entities, command->entity),
                 (wf_change){.to = plan->last_spawned_in, .spawn = command});
    return true;
}

/* Plans the spawns, and lists the other commands for the steps that follow. */
static bool plan_spawns(planner *plan, wf_chain commands) {
    wf_round *round = plan->round;
    for (wf_batch *batch = commands.first; batch; batch = batch->next) {
        plan->log->actor = batch->actor;
        batch->dropped = 0;
        WF_EACH_COMMAND(command, batch) {
            const wf_edit edit = {command, batch, WF_NO_EDIT};
            if (command->verb == WF_DESPAWN)
                WF_PUT(&round->despawns, edit);
            else if (command->verb != WF_SPAWN)
                WF_PUT(&round->edits, edit);
            else if (!plan_spawn(plan, command))
                return false;
        }
    }
    return true;
}

static inline void look_ahead(const planner *plan, const wf_edit *edits, size_t index,
                              size_t count) {
    if (index + LOOKAHEAD >= count) return;
    const weft_entity entity = edits[index + LOOKAHEAD].command->entity;
    __builtin_prefetch(wf_entity_home(&plan->world->entities, entity), 1);
}

/* Despawns take effect last, but are planned before edits, so that those know who dies. */
static void plan_despawns(planner *plan) {
    wf_round *round = plan->round;
    const wf_archetype *examined = NULL;
    bool owning = false;
    for (size_t i = 0; i < round->despawns.count; i++) {
        look_ahead(plan, round->despawns.items, i, round->despawns.count);
        const wf_edit *despawn = &round->despawns.items[i];
        wf_change *change = change_of(plan, despawn->command->entity);
        if (!change) {
            drop(plan, despawn->batch, despawn->command);
            continue;
        }
        change->to = NULL;
        if (change->spawn) {
            end_values(round, change->spawn->values, change->spawn->value_count);
            continue;
        }
        if (change->from != examined) owning = wf_archetype_owns_values(change->from);
        examined = change->from;
        if (owning) WF_PUT(&round->endings, (wf_ending){.change = change->slot->row});
    }
}

/* Ends the entity's present value of a type: from an edit, else from its spawn or its row. */
static void displace(wf_round *round, wf_change *change, const weft_type *type) {
    for (uint32_t *link = &change->last_edit; *link != WF_NO_EDIT;) {
        wf_edit *edit = &round->edits.items[*link];
        if (edit->command->values[0].type == type) {
            *link = edit->earlier;
            end_values(round, edit->command->values, 1);
            return;
        }
        link = &edit->earlier;
    }
    if (!type->destroy) return;
    if (!change->spawn) {
        const wf_column *column = wf_column_of(change->from, wf_key_of(type));
        WF_PUT(&round->endings, (wf_ending){.change = change->slot->row, .column = column});
        return;
    }
    const weft_value *value = change->spawn->values;
    while (value->type != type)
        value++;
    end_values(round, value, 1);
}

/* Leaves `*type` NULL for the removal of a type that no entity can have. */
static weft_status resolve_type(weft_world *world, wf_command *command, wf_type **type) {
    const weft_type *named = command->values[0].type;
    *type = wf_type_by_key(&world->types, wf_key_of(named));
    if (WF_UNLIKELY(!*type || !(*type)->registered)) {
        const weft_status status = command->verb == WF_REMOVE
                                       ? wf_type_look_up(world, CALL, named, type)
                                       : wf_type_admit(world, CALL, named, type);
        if (status != WEFT_OK || !*type || !(*type)->registered) return status;
    }
    command->values[0].type = &(*type)->own.type;
    return WEFT_OK;
}

static weft_status step_beside(planner *plan, wf_change *change, wf_type *type) {
    if (plan->last_step.from != change->to || plan->last_step.type != &type->own.type) {
        wf_archetype *to;
        const weft_status status = wf_archetype_beside(plan->world, CALL, change->to, type, &to);
        if (status != WEFT_OK) return status;
        plan->last_step.type = &type->own.type;
        plan->last_step.from = change->to;
        plan->last_step.to = to;
    }
    change->to = plan->last_step.to;
    return WEFT_OK;
}

static bool plan_edit(planner *plan, uint32_t index) {
    wf_edit *edit = &plan->round->edits.items[index];
    wf_command *command = edit->command;
    plan->log->actor = edit->batch->actor;
    wf_type *type;
    weft_status status = resolve_type(plan->world, command, &type);
    if (status != WEFT_OK) return reject(plan, command, status);
    wf_change *change = change_of(plan, command->entity);
    if (!change) {
        drop(plan, edit->batch, command);
        return true;
    }

    const bool present = type && wf_column_of(change->to, type->own.key);
    const bool stays = command->verb != WF_REMOVE;
    if (present == stays && command->verb != WF_SET) return true;
    if (present != stays) status = step_beside(plan, change, type);
    if (status != WEFT_OK) return reject(plan, command, status);
    if (present) displace(plan->round, change, command->values[0].type);
    if (stays) {
        edit->earlier = change->last_edit;
        change->last_edit = index;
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

static wf_archetype *touch(wf_round *round, wf_archetype *archetype) {
    if (!archetype->arriving && !archetype->leaving) {
        archetype->next_touched = round->touched;
        round->touched = archetype;
    }
    return archetype;
}

static bool plan_rows(weft_world *world) {
    wf_round *round = &world->round;
    for (size_t i = 0; i < round->changes.count; i++) {
        wf_change *change = &round->changes.items[i];
        change->to_row = change->from_row;
        if (change->from == change->to) continue;
        if (change->from) touch(round, change->from)->leaving++;
        if (change->to) change->to_row = change->to->count + touch(round, change->to)->arriving++;
    }
    for (wf_archetype *archetype = round->touched; archetype; archetype = archetype->next_touched)
        if (!wf_archetype_reserve(archetype, &world->allocator,
                                  (size_t)archetype->count + archetype->arriving, NULL))
            return false;
    return true;
}

/* Each command begins at most one change, and adds at most one ending. */
static bool reserve_round(weft_world *world, wf_chain commands) {
    size_t count = 0;
    size_t spawns = 0;
    size_t despawns = 0;
    for (const wf_batch *batch = commands.first; batch; batch = batch->next) {
        count += batch->count;
        spawns += batch->spawns;
        despawns += batch->despawns;
    }
    const weft_allocator *allocator = &world->allocator;
    wf_round *round = &world->round;
    round->despawns.count = round->edits.count = round->changes.count = 0;
    round->endings.count = round->gaps.count = 0;
    round->touched = NULL;
    return count < WF_NO_EDIT && WF_RESERVE(allocator, &round->despawns, despawns) &&
           WF_RESERVE(allocator, &round->edits, count - spawns - despawns) &&
           WF_RESERVE(allocator, &round->changes, count) &&
           WF_RESERVE(allocator, &round->endings, count) &&
           WF_RESERVE(allocator, &round->gaps, count - spawns) &&
           wf_entities_reserve(&world->entities, allocator,
                               wf_min(spawns, WEFT_MAX_ENTITIES - world->entities.count));
}

static void withdraw(weft_world *world) {
    const wf_round *round = &world->round;
    for (size_t i = 0; i < round->changes.count; i++) {
        const wf_change *change = &round->changes.items[i];
        if (change->from)
            wf_slot_point(change->slot, change->from->id, change->from_row);
        else
            wf_entity_remove(&world->entities, change->slot);
    }
    for (wf_archetype *archetype = round->touched; archetype; archetype = archetype->next_touched)
        archetype->arriving = archetype->leaving = 0;
}

static bool plan_commands(planner *plan, wf_chain commands) {
    if (!plan_spawns(plan, commands)) return false;
    plan_despawns(plan);
    return plan_edits(plan);
}

static bool refuse_memory(const weft_world *world) {
    wf_report(world, WEFT_ERR_NO_MEMORY,
              "flush: out of memory, so the commands stay queued; free some, then flush or run");
    return false;
}

bool wf_round_plan(weft_world *world, wf_chain commands) {
    if (!reserve_round(world, commands)) return refuse_memory(world);
    planner plan = {world, &world->round, &wf_caller_seat(&world->seats)->log, NULL, NULL, {0}};
    const wf_actor *flusher = plan.log->actor;
    const bool planned = plan_commands(&plan, commands);
    plan.log->actor = flusher;
    if (planned && (plan_rows(world) || refuse_memory(world))) return true;
    withdraw(world);
    return false;
}
