/* The model's resources: resource.h. */
#include "serial.h"

#include <stdlib.h>
#include <string.h>

void serial_put_resource(weft_world *world, size_t slot, void *value) {
    if (world->provided >> slot & 1U) world->resources[slot] = NULL;
    world->provided &= ~(1U << slot);
    world->previews &= ~(1U << slot);
    serial_replace(world, slot, &world->resources[slot], value);
}

weft_status serial_resource_set(weft_world *world, const weft_type *type, const void *data) {
    const size_t slot = serial_register(world, type);
    const weft_status status =
        serial_check_write(world, 0, 1U << slot & ~(world->provided & world->transient));
    if (status == WEFT_OK && (!data || data != world->resources[slot]))
        serial_put_resource(world, slot, serial_value(type, data));
    return status;
}

void *serial_resource_get(weft_world *world, const weft_type *type) {
    const size_t slot = type->lazy ? serial_register(world, type) : serial_slot(world, type);
    if (type->lazy && !world->resources[slot]) {
        serial_put_resource(world, slot, serial_value(type, NULL));
        if (world->role != SERIAL_PLAYING && !type->transient) world->previews |= 1U << slot;
    }
    return world->resources[slot];
}

void serial_drop_previews(weft_world *world) {
    for (size_t slot = 0; slot < world->type_count; slot++)
        if (world->previews >> slot & 1U) serial_put_resource(world, slot, NULL);
}

weft_status serial_resource_take(weft_world *world, const weft_type *type, void *out) {
    const size_t slot = serial_slot(world, type);
    if (!world->resources[slot]) return WEFT_ERR_ABSENT;
    if (out) memcpy(out, world->resources[slot], type->size);
    if (out && !(world->provided >> slot & 1U)) {
        free(world->resources[slot]);
        world->resources[slot] = NULL;
    }
    serial_put_resource(world, slot, NULL);
    return WEFT_OK;
}

weft_status serial_resource_provide(weft_world *world, const weft_type *type, void *object) {
    const size_t slot = serial_register(world, type);
    serial_put_resource(world, slot, object);
    world->provided |= 1U << slot;
    return WEFT_OK;
}

void serial_clear_resources(weft_world *world) {
    for (size_t slot = 0; slot < world->type_count; slot++)
        serial_put_resource(world, slot, NULL);
}

void serial_make_lazy_resources(const weft_query *query) {
    for (size_t slot = 0; query && slot < query->world->type_count; slot++)
        if (query->resources >> slot & 1U)
            serial_resource_get(query->world, &query->world->types[slot]);
}
