/* The model's commands: "Ids" and "A flush". */
#include "serial.h"

#include <stdlib.h>

static weft_status queue(weft_commands *commands, enum serial_verb verb, weft_entity entity,
                         const weft_type *type, void *value) {
    weft_world *world = commands->world;
    const struct serial_command command = {verb, entity, type ? serial_register(world, type) : 0,
                                           value, commands->system};
    LIST_PUSH(world->queue, command);
    if (commands->system) commands->system->commands_queued++;
    return WEFT_OK;
}

weft_entity serial_defer_spawn(weft_commands *commands, const weft_value *values, size_t count) {
    const weft_entity id = commands->lane_count ? commands->lane_next : commands->world->next_id;
    commands->lane_next += commands->lane_count;
    serial_conceive(commands->world, id, values, count);
    queue(commands, SERIAL_SPAWN, id, NULL, NULL);
    return id;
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

weft_commands *serial_world_commands(weft_world *world) {
    return &world->commands;
}

/** The entity that a command takes effect on, or NULL if it is dropped. */
static struct serial_entity *apply(weft_world *world, struct serial_command command) {
    struct serial_entity *entity = serial_find(world, command.entity);
    if (command.verb == SERIAL_SPAWN) {
        entity->alive = true;
    } else if (!entity || !entity->alive) {
        serial_replace(world, command.slot, &command.value, NULL);
        if (command.system) command.system->commands_dropped++;
        return NULL;
    } else if (command.verb == SERIAL_DESPAWN) {
        entity->alive = false;
        serial_strip(world, entity->values);
    } else if (command.verb != SERIAL_ADD) {
        serial_replace(world, command.slot, &entity->values[command.slot], command.value);
    } else if (!entity->values[command.slot]) {
        entity->values[command.slot] = serial_value(&world->types[command.slot], NULL);
    }
    return entity;
}

/*
 * Despawning before the sets, adds and removes drops exactly those whose entity dies in this flush,
 * and lists the entities in the order in which their rows change.
 */
static int pass_of(enum serial_verb verb) {
    if (verb == SERIAL_SPAWN) return 0;
    return verb == SERIAL_DESPAWN ? 1 : 2;
}

static void flush_round(weft_world *world) {
    const serial_queue taken = world->queue;
    world->queue = (serial_queue){0};
    serial_entities changed = {0};
    for (int pass = 0; pass <= 2; pass++) {
        for (size_t i = 0; i < taken.count; i++) {
            if (pass_of(taken.items[i].verb) != pass) continue;
            struct serial_entity *entity = apply(world, taken.items[i]);
            if (!entity || entity->listed) continue;
            entity->listed = true;
            LIST_PUSH(changed, entity);
        }
    }
    serial_move_together(world, changed);
    for (size_t i = 0; i < changed.count; i++)
        changed.items[i]->listed = false;
    free(changed.items);
    free(taken.items);
}

weft_status serial_flush(weft_world *world) {
    while (world->queue.count > 0)
        flush_round(world);
    return WEFT_OK;
}
