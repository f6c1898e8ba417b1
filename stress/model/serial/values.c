/* How the model makes, copies and destroys values. */
#include "serial.h"

#include <stdlib.h>
#include <string.h>

void *serial_value(const weft_type *type, const void *data) {
    void *value = heap_zeroed(type->size);
    if (data) return memcpy(value, data, type->size);
    if (type->init) type->init(value, type->context);
    return value;
}

void serial_replace(const weft_world *world, size_t slot, void **place, void *value) {
    const weft_type *type = &world->types[slot];
    if (*place && type->destroy) type->destroy(*place, type->context);
    free(*place);
    *place = value;
}

void serial_strip(const weft_world *world, serial_values values) {
    for (size_t slot = 0; slot < world->type_count; slot++)
        serial_replace(world, slot, &values[slot], NULL);
}

serial_mask serial_mask_of(const serial_values values) {
    serial_mask mask = 0;
    for (size_t slot = 0; slot < SERIAL_TYPES; slot++)
        if (values[slot]) mask |= 1U << slot;
    return mask;
}

bool serial_pack(weft_world *world, const weft_value *values, size_t count, serial_values packed) {
    bool distinct = true;
    for (size_t i = 0; i < count; i++) {
        const size_t slot = serial_register(world, values[i].type);
        distinct &= !packed[slot];
        serial_replace(world, slot, &packed[slot], serial_value(values[i].type, values[i].data));
    }
    if (!distinct) serial_strip(world, packed);
    return distinct;
}

void *serial_copy_value(const weft_type *type, const void *from) {
    void *copy = heap_zeroed(type->size);
    if (!type->copy) return memcpy(copy, from, type->size);
    if (type->copy(copy, from, type->context)) return copy;
    free(copy);
    return NULL;
}

weft_status serial_copy(const weft_world *world, const serial_values from, serial_values to) {
    for (size_t slot = 0; slot < world->type_count; slot++)
        if (from[slot] && world->types[slot].destroy && !world->types[slot].copy)
            return WEFT_ERR_INVALID;
    for (size_t slot = 0; slot < world->type_count; slot++) {
        if (!from[slot]) continue;
        to[slot] = serial_copy_value(&world->types[slot], from[slot]);
        if (!to[slot]) return WEFT_ERR_NO_MEMORY;
    }
    return WEFT_OK;
}
