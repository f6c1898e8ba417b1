/* The model's builders and prefabs: builder.h. */
#include "serial.h"

#include <string.h>

weft_builder *serial_builder_create(weft_world *world) {
    weft_builder *builder = serial_keep(world, sizeof *builder);
    builder->world = world;
    LIST_PUSH(world->builders, builder);
    return builder;
}

weft_status serial_builder_clear(weft_builder *builder) {
    serial_strip(builder->world, builder->values);
    return WEFT_OK;
}

void serial_builder_destroy(weft_builder *builder) {
    serial_builder_clear(builder);
}

static weft_status put(weft_builder *builder, const weft_type *type, void *value) {
    const size_t slot = serial_register(builder->world, type);
    serial_replace(builder->world, slot, &builder->values[slot], value);
    return WEFT_OK;
}

weft_status serial_builder_set(weft_builder *builder, const weft_type *type, const void *data) {
    return put(builder, type, serial_value(type, data));
}

weft_status serial_builder_remove(weft_builder *builder, const weft_type *type) {
    return put(builder, type, NULL);
}

const void *serial_builder_get(const weft_builder *builder, const weft_type *type) {
    return builder->values[serial_slot(builder->world, type)];
}

void *serial_builder_get_mut(weft_builder *builder, const weft_type *type) {
    return builder->values[serial_slot(builder->world, type)];
}

bool serial_builder_has(const weft_builder *builder, const weft_type *type) {
    return serial_builder_get(builder, type) != NULL;
}

weft_entity serial_builder_defer_spawn(weft_builder *builder, weft_commands *commands) {
    struct serial_litter litter = {.borrowed = true};
    memcpy(serial_conceive(builder->world, &litter)->values, builder->values,
           sizeof builder->values);
    weft_entity id = WEFT_NO_ENTITY;
    if (serial_deliver(builder->world, commands, litter, &id) == WEFT_OK)
        memset(builder->values, 0, sizeof builder->values);
    return id;
}

weft_entity serial_builder_spawn(weft_builder *builder) {
    return serial_builder_defer_spawn(builder, NULL);
}

weft_status serial_builder_defer_spawn_copies(const weft_builder *builder, weft_commands *commands,
                                              weft_entity *ids, size_t count) {
    return serial_deliver(builder->world, commands,
                          serial_copies_of(builder->world, builder->values, count), ids);
}

weft_status serial_builder_spawn_copies(const weft_builder *builder, weft_entity *ids,
                                        size_t count) {
    return serial_builder_defer_spawn_copies(builder, NULL, ids, count);
}
