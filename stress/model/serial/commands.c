/* The model's deferred commands. */
#include "stress/model/serial/serial.h"

#include <stdlib.h>

/* Buffers, and recording commands. */

static weft_status enqueue(weft_commands *commands, enum serial_opcode opcode, weft_entity entity,
                           const weft_type *type, void *value) {
    weft_world *world = commands->world;
    struct serial_command command = {.opcode = opcode,
                                     .entity = entity,
                                     .slot = type ? serial_register(world, type) : 0,
                                     .value = value,
                                     .system = commands->system};
    struct serial_entity *found = serial_find_alive(world, entity);
    if (world->mode == SERIAL_MODE_DISCARD && commands == &world->commands &&
        opcode == SERIAL_SET && world->transient >> command.slot & 1U && found &&
        found->values[command.slot]) {
        serial_replace(world, command.slot, &found->values[command.slot], value);
        return WEFT_OK;
    }
    if (world->mode != SERIAL_MODE_GAME) {
        serial_replace(world, command.slot, &command.value, NULL);
        return serial_check_change(world);
    }
    LIST_PUSH(*commands->queue, command);
    commands->queued_in_call++;
    return WEFT_OK;
}

void serial_queue_spawn(weft_commands *commands, weft_entity id) {
    serial_find(commands->world, id)->spawn_queued = true;
    enqueue(commands, SERIAL_SPAWN, id, NULL, NULL);
}

weft_status serial_defer_despawn(weft_commands *commands, weft_entity entity) {
    return enqueue(commands, SERIAL_DESPAWN, entity, NULL, NULL);
}

weft_status serial_defer_set(weft_commands *commands, weft_entity entity, const weft_type *type,
                             const void *data) {
    return enqueue(commands, SERIAL_SET, entity, type, serial_value(type, data));
}

weft_status serial_defer_add(weft_commands *commands, weft_entity entity, const weft_type *type) {
    return enqueue(commands, SERIAL_ADD, entity, type, NULL);
}

weft_status serial_defer_remove(weft_commands *commands, weft_entity entity,
                                const weft_type *type) {
    return enqueue(commands, SERIAL_REMOVE, entity, type, NULL);
}

weft_status serial_defer_set_parent(weft_commands *commands, weft_entity child,
                                    weft_entity parent) {
    if (commands->world->mode != SERIAL_MODE_GAME) return serial_check_change(commands->world);
    enqueue(commands, SERIAL_LINK, child, NULL, NULL);
    commands->queue->items[commands->queue->count - 1].parent = parent;
    return WEFT_OK;
}

weft_commands *serial_world_commands(weft_world *world) {
    return &world->commands;
}

weft_status serial_defer_despawn_many(weft_commands *commands, const weft_entity *entities,
                                      size_t count) {
    for (size_t i = 0; i < count; i++)
        serial_defer_despawn(commands, entities[i]);
    return serial_check_change(commands->world);
}

weft_status serial_defer_set_many(weft_commands *commands, weft_entity entity,
                                  const weft_value *values, size_t count) {
    serial_mask named = 0;
    for (size_t i = 0; i < count; i++)
        named |= 1U << serial_register(commands->world, values[i].type);
    if ((size_t)__builtin_popcount(named) < count) {
        serial_pack(commands->world, values, count, (serial_values){0});
        return serial_fail(commands->world, WEFT_ERR_INVALID);
    }
    for (size_t i = 0; i < count; i++)
        serial_defer_set(commands, entity, values[i].type, values[i].data);
    return serial_check_change(commands->world);
}

weft_status serial_defer_remove_many(weft_commands *commands, weft_entity entity,
                                     const weft_type *const *types, size_t count) {
    for (size_t i = 0; i < count; i++)
        serial_defer_remove(commands, entity, types[i]);
    return serial_check_change(commands->world);
}

weft_commands *serial_commands_create(weft_world *world) {
    weft_commands *commands = serial_alloc(world, sizeof *commands);
    commands->world = world;
    commands->queue = serial_alloc(world, sizeof *commands->queue);
    LIST_PUSH(world->buffers, commands);
    return commands;
}

static serial_queue take(serial_queue *queue) {
    const serial_queue taken = *queue;
    *queue = (serial_queue){0};
    return taken;
}

weft_status serial_commands_clear(weft_commands *commands) {
    weft_world *world = commands->world;
    const serial_queue taken = take(commands->queue);
    for (size_t i = 0; i < taken.count; i++) {
        struct serial_command command = taken.items[i];
        if (command.opcode == SERIAL_SPAWN) {
            struct serial_entity *entity = serial_find(world, command.entity);
            entity->spawn_queued = false;
            serial_destroy_values(world, entity->values);
        }
        serial_replace(world, command.slot, &command.value, NULL);
    }
    free(taken.items);
    return WEFT_OK;
}

void serial_commands_destroy(weft_commands *commands) {
    serial_commands_clear(commands);
}

weft_status serial_commands_flush(weft_commands *commands) {
    weft_world *world = commands->world;
    const serial_queue waiting = take(&world->queue);
    world->queue = take(commands->queue);
    const weft_status status = serial_flush(world);
    world->queue = waiting;
    return status;
}

size_t serial_commands_count(const weft_commands *commands) {
    if (commands == &commands->world->commands && commands->world->mode != SERIAL_MODE_GAME)
        return 0;
    return commands->lane_count ? commands->queued_in_call : commands->queue->count;
}

/* The flush, as "A flush" in docs/rules.md defines. */

/** Returns the entity's edit, adding one if need be. `edits` has room for it. */
static struct serial_edit *edit_of(serial_edits *edits, struct serial_entity *entity) {
    if (!entity->edit) {
        entity->edit = &edits->items[edits->count++];
        entity->edit->entity = entity;
    }
    return entity->edit;
}

static void mark_destroyed(weft_world *world, serial_edits *edits, struct serial_entity *entity) {
    edit_of(edits, entity)->despawns = true;
    LIST_PUSH(world->pending_destroys, entity);
}

/** Whether the entity survives the commands so far. One being spawned already has an edit. */
static bool will_live(const struct serial_entity *entity) {
    return entity && (entity->edit ? !entity->edit->despawns : entity->alive);
}

static void edit_component(weft_world *world, struct serial_edit *edit,
                           struct serial_command command) {
    const size_t slot = command.slot;
    if (command.opcode == SERIAL_ADD) {
        if (edit->named >> slot & 1U ? edit->values[slot] : edit->entity->values[slot]) return;
        command.value = serial_value(&world->types[slot], NULL);
    }
    edit->named |= 1U << slot;
    serial_replace(world, slot, &edit->values[slot], command.value);
}

static void plan_command(weft_world *world, serial_edits *edits, struct serial_command command) {
    struct serial_entity *entity = serial_find(world, command.entity);
    struct serial_entity *parent = serial_find(world, command.parent);
    if (command.system) command.system->commands_queued++;
    if (command.opcode == SERIAL_SPAWN) {
        edit_of(edits, entity);
        entity->spawned_by = world->flushes;
        entity->spawn_queued = false;
    } else if (!will_live(entity) || (command.parent != WEFT_NO_ENTITY && !will_live(parent))) {
        if (will_live(entity) && entity->spawned_by == world->flushes) {
            serial_link(world, entity, NULL);
            entity->orphaned = true;
        }
        serial_replace(world, command.slot, &command.value, NULL);
        if (command.system) command.system->commands_dropped++;
    } else if (command.opcode == SERIAL_LINK) {
        const weft_status status = serial_link(world, entity, parent);
        if (status == WEFT_OK) entity->orphaned = false;
        if (!command.system || world->turn) {
            serial_fail(world, status);
        } else if (world->system_error == WEFT_OK) {
            world->system_error = status;
        }
    } else if (command.opcode == SERIAL_DESPAWN) {
        mark_destroyed(world, edits, entity);
    } else {
        edit_component(world, edit_of(edits, entity), command);
    }
}

/*
 * Despawns are planned before sets, adds and removes. That drops exactly the commands whose entity
 * dies in this flush, and lists the entities in the order in which their rows change.
 */
static enum serial_opcode pass_of(enum serial_opcode opcode) {
    return opcode == SERIAL_ADD || opcode == SERIAL_REMOVE ? SERIAL_SET : opcode;
}

static void plan_pass(weft_world *world, serial_edits *edits, serial_queue taken,
                      enum serial_opcode pass) {
    for (size_t i = 0; i < taken.count; i++)
        if (pass_of(taken.items[i].opcode) == pass) plan_command(world, edits, taken.items[i]);
}

/* NOLINTNEXTLINE(misc-no-recursion): the programs' trees are shallow. */
static void mark_descendants(weft_world *world, serial_edits *edits,
                             const struct serial_entity *entity) {
    for (struct serial_entity *child = entity->links.first; child; child = child->links.next) {
        if (!will_live(child)) continue;
        mark_destroyed(world, edits, child);
        mark_descendants(world, edits, child);
    }
}

static void mark_subtrees(weft_world *world, serial_edits *edits, serial_queue taken) {
    for (size_t i = 0; i < taken.count; i++) {
        if (taken.items[i].opcode != SERIAL_DESPAWN) continue;
        const struct serial_entity *entity = serial_find(world, taken.items[i].entity);
        if (entity) mark_descendants(world, edits, entity);
    }
}

static bool was_alive_before_despawns(const weft_world *world, weft_entity id) {
    const struct serial_entity *entity = serial_find(world, id);
    return entity && (entity->alive || entity->edit);
}

static void mark_orphans(weft_world *world, serial_edits *edits, serial_queue taken) {
    for (const struct serial_command *it = taken.items; it < taken.items + taken.count; it++) {
        if (it->opcode != SERIAL_LINK || it->parent == WEFT_NO_ENTITY ||
            was_alive_before_despawns(world, it->parent))
            continue;
        struct serial_entity *entity = serial_find(world, it->entity);
        if (!will_live(entity) || !entity->orphaned) continue;
        mark_destroyed(world, edits, entity);
        mark_descendants(world, edits, entity);
    }
}

/* Links of entities that die in this flush count as dropped, though they were applied. */
static void count_dropped_links(const weft_world *world, serial_queue taken) {
    for (const struct serial_command *it = taken.items; it < taken.items + taken.count; it++)
        if (it->opcode == SERIAL_LINK && it->system &&
            was_alive_before_despawns(world, it->entity) &&
            (it->parent == WEFT_NO_ENTITY || was_alive_before_despawns(world, it->parent)))
            it->system->commands_dropped += !will_live(serial_find(world, it->entity));
}

static void flush_round(weft_world *world) {
    const serial_queue taken = world->queue;
    world->queue = (serial_queue){0};
    const size_t max = taken.count + serial_entity_count(world);
    serial_edits edits = {heap_zeroed(max * sizeof *edits.items), 0};
    plan_pass(world, &edits, taken, SERIAL_SPAWN);
    plan_pass(world, &edits, taken, SERIAL_LINK);
    plan_pass(world, &edits, taken, SERIAL_DESPAWN);
    mark_subtrees(world, &edits, taken);
    mark_orphans(world, &edits, taken);
    count_dropped_links(world, taken);
    plan_pass(world, &edits, taken, SERIAL_SET);
    serial_apply_edits(world, edits.items, edits.count, true);
    for (size_t i = 0; i < edits.count; i++)
        edits.items[i].entity->edit = NULL;
    free(edits.items);
    free(taken.items);
}

weft_status serial_flush(weft_world *world) {
    if (serial_check_change(world) != WEFT_OK) return WEFT_ERR_ACCESS;
    const weft_status earlier = serial_begin_error_scope(world);
    world->flushes++;
    do {
        while (world->queue.count > 0)
            flush_round(world);
        serial_run_watchers(world);
    } while (world->queue.count > 0);
    serial_fail(world, world->system_error);
    world->system_error = WEFT_OK;
    return serial_end_error_scope(world, earlier);
}

/* The order of `on_remove` calls in a flush, as "Despawning" in docs/hierarchy.md defines. */

static bool awaits_hooks(const struct serial_entity *entity) {
    return entity && entity->edit && entity->edit->despawns && !entity->edit->notified;
}

static bool is_ready(const struct serial_entity *entity, bool by_new_links) {
    if (!awaits_hooks(entity) || !entity->edit->reached) return false;
    for (const struct serial_entity *it = entity->visible_links.first; it;
         it = it->visible_links.next)
        if (awaits_hooks(it)) return false;
    for (const struct serial_entity *it = entity->links.first; it; it = it->links.next)
        if (by_new_links && awaits_hooks(it)) return false;
    return true;
}

/**
 * Calls the hooks of `first` if no child still awaits its own, and then of the ancestors that this
 * unblocks.
 */
static void notify_if_ready(weft_world *world, struct serial_entity *first, bool by_new_links) {
    serial_entities ready = {0};
    first->edit->reached = true;
    if (is_ready(first, by_new_links)) LIST_PUSH(ready, first);
    for (size_t i = 0; i < ready.count; i++) {
        const struct serial_entity *entity = ready.items[i];
        struct serial_entity *before = entity->visible_links.parent;
        struct serial_entity *after = entity->links.parent;
        serial_hooks_before(world, entity->edit);
        entity->edit->notified = true;
        if (is_ready(before, by_new_links)) LIST_PUSH(ready, before);
        if (by_new_links && after != before && is_ready(after, true)) LIST_PUSH(ready, after);
    }
    free(ready.items);
}

void serial_notify_destroys(weft_world *world) {
    for (int pass = 0; pass < 2; pass++) {
        for (size_t i = 0; i < world->pending_destroys.count; i++)
            world->pending_destroys.items[i]->edit->reached = false;
        for (size_t i = 0; i < world->pending_destroys.count; i++)
            notify_if_ready(world, world->pending_destroys.items[i], pass == 0);
    }
    free(world->pending_destroys.items);
    world->pending_destroys = (serial_entities){0};
}
