/* The model's instant changes: entity.h. */
#include "serial.h"

#include <stdlib.h>
#include <string.h>

struct serial_entity *serial_conceive(weft_world *world, weft_entity id, const weft_value *values,
                                      size_t count) {
    struct serial_entity *entity = serial_keep(world, sizeof *entity);
    entity->id = id;
    entity->next_in_bucket = world->buckets[id % SERIAL_BUCKETS];
    world->buckets[id % SERIAL_BUCKETS] = entity;
    for (size_t i = 0; i < count; i++)
        entity->values[serial_register(world, values[i].type)] =
            serial_value(values[i].type, values[i].data);
    if (id >= world->next_id) world->next_id = id + 1;
    return entity;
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

static weft_entity give_life(weft_world *world, struct serial_entity *entity) {
    entity->alive = true;
    serial_move_now(world, entity);
    return entity->id;
}

static void consume(weft_world *world, const weft_type *type, const void *data) {
    void *value = serial_value(type, data);
    serial_replace(world, serial_register(world, type), &value, NULL);
}

static bool repeats_a_type(const weft_value *values, size_t count) {
    for (size_t i = 0; i < count; i++)
        for (size_t j = 0; j < i; j++)
            if (strcmp(values[i].type->name, values[j].type->name) == 0) return true;
    return false;
}

weft_entity serial_spawn(weft_world *world, const weft_value *values, size_t count) {
    if (!repeats_a_type(values, count))
        return give_life(world, serial_conceive(world, world->next_id, values, count));
    for (size_t i = 0; i < count; i++)
        consume(world, values[i].type, values[i].data);
    serial_fail(world, WEFT_ERR_INVALID);
    return WEFT_NO_ENTITY;
}

static weft_status copy_values(const weft_world *world, const struct serial_entity *original,
                               void *copies[SERIAL_TYPES]) {
    if (!original) return WEFT_ERR_DEAD_ENTITY;
    for (size_t slot = 0; slot < world->type_count; slot++)
        if (original->values[slot] && world->types[slot].destroy && !world->types[slot].copy)
            return WEFT_ERR_INVALID;
    for (size_t slot = 0; slot < world->type_count; slot++) {
        const weft_type *type = &world->types[slot];
        const void *from = original->values[slot];
        if (!from) continue;
        copies[slot] = serial_value(type, type->copy ? NULL : from);
        if (type->copy && !type->copy(copies[slot], from, type->context)) return WEFT_ERR_NO_MEMORY;
    }
    return WEFT_OK;
}

weft_entity serial_clone(weft_world *world, weft_entity entity) {
    void *copies[SERIAL_TYPES] = {0};
    const weft_status status = copy_values(world, serial_find_alive(world, entity), copies);
    if (status != WEFT_OK) {
        serial_strip(world, copies);
        serial_fail(world, status);
        return WEFT_NO_ENTITY;
    }
    struct serial_entity *twin = serial_conceive(world, world->next_id, NULL, 0);
    memcpy(twin->values, copies, sizeof copies);
    return give_life(world, twin);
}

weft_status serial_despawn(weft_world *world, weft_entity entity) {
    struct serial_entity *found = serial_find_alive(world, entity);
    if (!found) return WEFT_ERR_DEAD_ENTITY;
    found->alive = false;
    serial_move_now(world, found);
    serial_strip(world, found->values);
    return WEFT_OK;
}

/** Consumes `value`. NULL removes the component. */
static weft_status change(weft_world *world, weft_entity entity, const weft_type *type,
                          void *value) {
    struct serial_entity *found = serial_find_alive(world, entity);
    const size_t slot = serial_register(world, type);
    if (!found) {
        serial_replace(world, slot, &value, NULL);
        return serial_fail(world, WEFT_ERR_DEAD_ENTITY);
    }
    serial_replace(world, slot, &found->values[slot], value);
    serial_move_now(world, found);
    return WEFT_OK;
}

weft_status serial_set(weft_world *world, weft_entity entity, const weft_type *type,
                       const void *data) {
    if (data && data == serial_get(world, entity, type)) return WEFT_OK;
    return change(world, entity, type, serial_value(type, data));
}

weft_status serial_add(weft_world *world, weft_entity entity, const weft_type *type) {
    return serial_has(world, entity, type) ? WEFT_OK : serial_set(world, entity, type, NULL);
}

weft_status serial_remove(weft_world *world, weft_entity entity, const weft_type *type) {
    return change(world, entity, type, NULL);
}

static void *component(const weft_world *world, weft_entity entity, const weft_type *type) {
    const struct serial_entity *found = serial_find_alive(world, entity);
    return found ? found->values[serial_slot(world, type)] : NULL;
}

const void *serial_get(const weft_world *world, weft_entity entity, const weft_type *type) {
    return component(world, entity, type);
}

void *serial_get_mut(weft_world *world, weft_entity entity, const weft_type *type) {
    return component(world, entity, type);
}

bool serial_has(const weft_world *world, weft_entity entity, const weft_type *type) {
    return component(world, entity, type) != NULL;
}

bool serial_alive(const weft_world *world, weft_entity entity) {
    return serial_find_alive(world, entity) != NULL;
}

size_t serial_entity_count(const weft_world *world) {
    size_t count = 0;
    for (size_t i = 0; i < world->archetypes.count; i++)
        count += world->archetypes.items[i]->rows.count;
    return count;
}
