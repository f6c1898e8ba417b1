/* The model's instant changes: entity.h and bulk.h. */
#include "serial.h"

#include <stdlib.h>
#include <string.h>

void serial_enter(weft_world *world, struct serial_entity *entity) {
    entity->next_in_bucket = world->buckets[entity->id % SERIAL_BUCKETS];
    world->buckets[entity->id % SERIAL_BUCKETS] = entity;
}

struct serial_entity *serial_find(const weft_world *world, weft_entity id) {
    struct serial_entity *entity = world->buckets[id % SERIAL_BUCKETS];
    while (entity && entity->id != id)
        entity = entity->next_in_bucket;
    return entity;
}

struct serial_entity *serial_find_alive(const weft_world *world, weft_entity id) {
    struct serial_entity *entity = serial_find(world, id);
    return entity && entity->alive ? entity : NULL;
}

/* NOLINTNEXTLINE(misc-no-recursion): the programs' trees are shallow. */
weft_status serial_despawn(weft_world *world, weft_entity entity) {
    struct serial_entity *found = serial_find_alive(world, entity);
    if (!found) return WEFT_ERR_DEAD_ENTITY;
    if (serial_check_change(world) != WEFT_OK) return WEFT_ERR_ACCESS;
    while (found->links.first)
        serial_despawn(world, found->links.first->id);
    serial_make(world, &(struct serial_edit){.entity = found, .ends = true}, 1, false);
    return WEFT_OK;
}

weft_status serial_despawn_many(weft_world *world, const weft_entity *ids, size_t count) {
    for (size_t i = 0; i < count; i++)
        serial_despawn(world, ids[i]);
    return WEFT_OK;
}

/** Gives the `named` types the `values`, which it consumes. Where one is NULL, its type goes. */
static weft_status change(weft_world *world, weft_entity entity, serial_mask named,
                          serial_values values) {
    struct serial_entity *found = serial_find_alive(world, entity);
    if (!found) {
        serial_strip(world, values);
        return serial_fail(world, WEFT_ERR_DEAD_ENTITY);
    }
    const serial_mask had = serial_mask_of(found->values) & named;
    const weft_status status = had == serial_mask_of(values) ? serial_check_write(world, had, 0)
                                                             : serial_check_change(world);
    if (status != WEFT_OK) {
        serial_strip(world, values);
        return status;
    }
    struct serial_edit edit = {.entity = found, .named = named};
    memcpy(edit.values, values, sizeof edit.values);
    serial_make(world, &edit, 1, false);
    return WEFT_OK;
}

weft_status serial_set_many(weft_world *world, weft_entity entity, const weft_value *values,
                            size_t count) {
    serial_values packed = {0};
    if (!serial_pack(world, values, count, packed)) return serial_fail(world, WEFT_ERR_INVALID);
    return change(world, entity, serial_mask_of(packed), packed);
}

weft_status serial_set(weft_world *world, weft_entity entity, const weft_type *type,
                       const void *data) {
    if (data && type->size > 0 && data == serial_get(world, entity, type)) return WEFT_OK;
    return serial_set_many(world, entity, &(weft_value){type, data}, 1);
}

weft_status serial_add(weft_world *world, weft_entity entity, const weft_type *type) {
    return serial_has(world, entity, type) ? WEFT_OK : serial_set(world, entity, type, NULL);
}

weft_status serial_remove_many(weft_world *world, weft_entity entity, const weft_type *const *types,
                               size_t count) {
    serial_mask named = 0;
    for (size_t i = 0; i < count; i++)
        named |= 1U << serial_register(world, types[i]);
    return change(world, entity, named, (serial_values){0});
}

weft_status serial_remove(weft_world *world, weft_entity entity, const weft_type *type) {
    return serial_remove_many(world, entity, &type, 1);
}
