/* The model's world, types and errors. */
#include "serial.h"

#include <stdlib.h>
#include <string.h>

void *serial_keep(weft_world *world, size_t size) {
    void *memory = heap_zeroed(size);
    LIST_PUSH(world->kept, memory);
    return memory;
}

const char *serial_keep_text(weft_world *world, const char *text) {
    if (!text) return NULL;
    const size_t size = strlen(text) + 1;
    return memcpy(serial_keep(world, size), text, size);
}

weft_status serial_fail(weft_world *world, weft_status status) {
    if (world->first_error == WEFT_OK) world->first_error = status;
    return status;
}

weft_status serial_begin_span(weft_world *world) {
    const weft_status earlier = world->first_error;
    world->first_error = WEFT_OK;
    return earlier;
}

weft_status serial_end_span(weft_world *world, weft_status earlier) {
    const weft_status within = world->first_error;
    if (earlier != WEFT_OK) world->first_error = earlier;
    return within;
}

size_t serial_slot(const weft_world *world, const weft_type *type) {
    size_t slot = 0;
    while (slot < world->type_count && strcmp(world->types[slot].name, type->name) != 0)
        slot++;
    return slot;
}

size_t serial_register(weft_world *world, const weft_type *type) {
    const size_t slot = serial_slot(world, type);
    if (slot == world->type_count) {
        world->types[slot] = *type;
        world->types[slot].name = serial_keep_text(world, type->name);
        world->transient |= (serial_mask)type->transient << slot;
        world->tags |= (serial_mask)(type->size == 0) << slot;
        world->type_count++;
    }
    return slot;
}

weft_world *serial_world_create(const weft_world_desc *desc) {
    weft_world *world = heap_zeroed(sizeof *world);
    world->next_id = 1;
    world->epoch = 1;
    world->provider = desc->id_provider;
    world->commands = (weft_commands){.world = world, .queue = &world->queue};
    return world;
}
