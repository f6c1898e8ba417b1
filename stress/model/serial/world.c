/* The model's world, types, values and resources. */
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
        world->type_count++;
    }
    return slot;
}

void *serial_value(const weft_type *type, const void *data) {
    void *value = heap_zeroed(type->size);
    return data ? memcpy(value, data, type->size) : value;
}

void serial_replace(const weft_world *world, size_t slot, void **place, void *value) {
    const weft_type *type = &world->types[slot];
    if (*place && type->destroy) type->destroy(*place, type->context);
    free(*place);
    *place = value;
}

void serial_strip(const weft_world *world, void *values[SERIAL_TYPES]) {
    for (size_t slot = 0; slot < world->type_count; slot++)
        serial_replace(world, slot, &values[slot], NULL);
}

weft_status serial_resource_set(weft_world *world, const weft_type *type, const void *data) {
    const size_t slot = serial_register(world, type);
    if (!data || data != world->resources[slot])
        serial_replace(world, slot, &world->resources[slot], serial_value(type, data));
    return WEFT_OK;
}

void *serial_resource_get(weft_world *world, const weft_type *type) {
    return world->resources[serial_slot(world, type)];
}

weft_world *serial_world_create(const weft_world_desc *desc) {
    (void)desc;
    weft_world *world = heap_zeroed(sizeof *world);
    world->next_id = 1;
    world->commands.world = world;
    return world;
}

void serial_world_destroy(weft_world *world) {
    for (size_t i = 0; i < world->queue.count; i++)
        serial_replace(world, world->queue.items[i].slot, &world->queue.items[i].value, NULL);
    for (size_t i = 0; i < SERIAL_BUCKETS; i++)
        for (struct serial_entity *it = world->buckets[i]; it; it = it->next_in_bucket)
            serial_strip(world, it->values);
    serial_strip(world, world->resources);
    for (size_t i = 0; i < world->archetypes.count; i++)
        free(world->archetypes.items[i]->rows.items);
    for (size_t i = 0; i < world->kept.count; i++)
        free(world->kept.items[i]);
    free(world->queue.items);
    free(world->archetypes.items);
    free(world->kept.items);
    free(world);
}
