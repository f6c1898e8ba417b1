/* The model's "A flush". */
#include "serial.h"

#include <stdlib.h>

/** `edits` has room for one for each command. */
static struct serial_edit *edit_of(serial_edits *edits, struct serial_entity *entity) {
    if (!entity->edit) {
        entity->edit = &edits->items[edits->count++];
        entity->edit->entity = entity;
    }
    return entity->edit;
}

/** As the commands so far have it. An entity that is being spawned has an edit already. */
static bool will_live(const struct serial_entity *entity) {
    return entity && (entity->edit ? !entity->edit->ends : entity->alive);
}

static void edit_component(weft_world *world, struct serial_edit *edit,
                           struct serial_command command) {
    const size_t slot = command.slot;
    if (command.verb == SERIAL_ADD) {
        if (edit->named >> slot & 1U ? edit->values[slot] : edit->entity->values[slot]) return;
        command.value = serial_value(&world->types[slot], NULL);
    }
    edit->named |= 1U << slot;
    serial_replace(world, slot, &edit->values[slot], command.value);
}

static void take_in(weft_world *world, serial_edits *edits, struct serial_command command) {
    struct serial_entity *entity = serial_find(world, command.entity);
    if (command.system) command.system->commands_queued++;
    if (command.verb == SERIAL_SPAWN) {
        edit_of(edits, entity);
    } else if (!will_live(entity)) {
        serial_replace(world, command.slot, &command.value, NULL);
        if (command.system) command.system->commands_dropped++;
    } else if (command.verb == SERIAL_DESPAWN) {
        edit_of(edits, entity)->ends = true;
    } else {
        edit_component(world, edit_of(edits, entity), command);
    }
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
    serial_edits edits = {heap_zeroed(taken.count * sizeof *edits.items), 0};
    for (int pass = 0; pass <= 2; pass++)
        for (size_t i = 0; i < taken.count; i++)
            if (pass_of(taken.items[i].verb) == pass) take_in(world, &edits, taken.items[i]);
    serial_make(world, edits.items, edits.count, true);
    for (size_t i = 0; i < edits.count; i++)
        edits.items[i].entity->edit = NULL;
    free(edits.items);
    free(taken.items);
}

weft_status serial_flush(weft_world *world) {
    const weft_status earlier = serial_begin_span(world);
    do {
        while (world->queue.count > 0)
            flush_round(world);
        serial_run_watchers(world);
    } while (world->queue.count > 0);
    return serial_end_span(world, earlier);
}
