/* How the model makes, copies and destroys values. */
#include "serial.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_SAVED = 32 }; /* Bytes, by the `save` of any of the programs' types. */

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

static bool append(const void *bytes, size_t size, void *stream) {
    memory_file *saved = stream;
    if (size > MOST_SAVED - saved->size) return false;
    memcpy(saved->bytes + saved->size, bytes, size);
    saved->size += size;
    return true;
}

void *serial_duplicate(const weft_type *type, const void *from) {
    if (!from || !type->save) return serial_value(type, from);
    char bytes[MOST_SAVED];
    memory_file saved = {bytes, 0};
    type->save(from, append, &saved, type->context);
    void *value = serial_value(type, NULL);
    type->load(value, bytes, saved.size, type->context);
    return value;
}

bool serial_values_differ(const weft_type *type, const void *left, const void *right) {
    if (type->hash) return type->hash(left, type->context) != type->hash(right, type->context);
    if (!type->fields) return memcmp(left, right, type->size) != 0;
    for (const weft_field *it = type->fields; it->name; it++)
        if (memcmp((const char *)left + it->offset, (const char *)right + it->offset, it->size) !=
            0)
            return true;
    return false;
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
