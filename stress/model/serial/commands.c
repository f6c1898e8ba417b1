/* The model's buffers, and what is queued on them: commands.h. */
#include "serial.h"

#include <stdlib.h>

static weft_status queue(weft_commands *commands, enum serial_verb verb, weft_entity entity,
                         const weft_type *type, void *value) {
    weft_world *world = commands->world;
    struct serial_command command = {.verb = verb,
                                     .entity = entity,
                                     .slot = type ? serial_register(world, type) : 0,
                                     .value = value,
                                     .system = commands->system};
    struct serial_entity *found = serial_find_alive(world, entity);
    if (world->role == SERIAL_DISCARDING && commands == &world->commands && verb == SERIAL_SET &&
        world->transient >> command.slot & 1U && found && found->values[command.slot]) {
        serial_replace(world, command.slot, &found->values[command.slot], value);
        return WEFT_OK;
    }
    if (world->role != SERIAL_PLAYING) {
        serial_replace(world, command.slot, &command.value, NULL);
        return serial_check_change(world);
    }
    LIST_PUSH(*commands->queue, command);
    commands->queued_in_call++;
    return WEFT_OK;
}

void serial_queue_spawn(weft_commands *commands, weft_entity id) {
    serial_find(commands->world, id)->unborn = true;
    queue(commands, SERIAL_SPAWN, id, NULL, NULL);
}

weft_status serial_defer_despawn(weft_commands *commands, weft_entity entity) {
    return queue(commands, SERIAL_DESPAWN, entity, NULL, NULL);
}

weft_status serial_defer_set(weft_commands *commands, weft_entity entity, const weft_type *type,
                             const void *data) {
    return queue(commands, SERIAL_SET, entity, type, serial_value(type, data));
}

weft_status serial_defer_add(weft_commands *commands, weft_entity entity, const weft_type *type) {
    return queue(commands, SERIAL_ADD, entity, type, NULL);
}

weft_status serial_defer_remove(weft_commands *commands, weft_entity entity,
                                const weft_type *type) {
    return queue(commands, SERIAL_REMOVE, entity, type, NULL);
}

weft_status serial_defer_set_parent(weft_commands *commands, weft_entity child,
                                    weft_entity parent) {
    if (commands->world->role != SERIAL_PLAYING) return serial_check_change(commands->world);
    queue(commands, SERIAL_LINK, child, NULL, NULL);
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
    weft_commands *commands = serial_keep(world, sizeof *commands);
    commands->world = world;
    commands->queue = serial_keep(world, sizeof *commands->queue);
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
        if (command.verb == SERIAL_SPAWN) {
            struct serial_entity *entity = serial_find(world, command.entity);
            entity->unborn = false;
            serial_strip(world, entity->values);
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
    if (commands == &commands->world->commands && commands->world->role != SERIAL_PLAYING) return 0;
    return commands->lane_count ? commands->queued_in_call : commands->queue->count;
}
