/* The model's resources: resource.h. */
#include "serial.h"

#include <stdlib.h>
#include <string.h>

static void put(weft_world *world, size_t slot, void *value) {
    if (world->provided >> slot & 1U) world->resources[slot] = NULL;
    world->provided &= ~(1U << slot);
    serial_replace(world, slot, &world->resources[slot], value);
}

weft_status serial_resource_set(weft_world *world, const weft_type *type, const void *data) {
    const size_t slot = serial_register(world, type);
    if (!data || data != world->resources[slot]) put(world, slot, serial_value(type, data));
    return WEFT_OK;
}

void *serial_resource_get(weft_world *world, const weft_type *type) {
    if (type->lazy && !world->resources[serial_slot(world, type)])
        serial_resource_set(world, type, NULL);
    return world->resources[serial_slot(world, type)];
}

weft_status serial_resource_take(weft_world *world, const weft_type *type, void *out) {
    const size_t slot = serial_slot(world, type);
    if (!world->resources[slot]) return WEFT_ERR_ABSENT;
    if (out) memcpy(out, world->resources[slot], type->size);
    if (out && !(world->provided >> slot & 1U)) {
        free(world->resources[slot]);
        world->resources[slot] = NULL;
    }
    put(world, slot, NULL);
    return WEFT_OK;
}

weft_status serial_resource_provide(weft_world *world, const weft_type *type, void *object) {
    const size_t slot = serial_register(world, type);
    put(world, slot, object);
    world->provided |= 1U << slot;
    return WEFT_OK;
}

void serial_clear_resources(weft_world *world) {
    for (size_t slot = 0; slot < world->type_count; slot++)
        put(world, slot, NULL);
}

void serial_make_lazy_resources(const weft_query *query) {
    for (size_t slot = 0; query && slot < query->world->type_count; slot++)
        if (query->resources >> slot & 1U)
            serial_resource_get(query->world, &query->world->types[slot]);
}
