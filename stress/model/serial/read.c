/* What the model tells of its entities. */
#include "serial.h"

#include <string.h>

static void *component(const weft_world *world, weft_entity entity, const weft_type *type) {
    const struct serial_entity *found = serial_find_alive(world, entity);
    return found ? found->values[serial_slot(world, type)] : NULL;
}

const void *serial_get(const weft_world *world, weft_entity entity, const weft_type *type) {
    return component(world, entity, type);
}

void *serial_get_mut(weft_world *world, weft_entity entity, const weft_type *type) {
    void *value = component(world, entity, type);
    if (!value || serial_check_write(world, 1U << serial_slot(world, type), 0) == WEFT_OK)
        return value;
    return serial_keep(world, type->size); /* A refused call gives scratch. */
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

size_t serial_archetype_count(const weft_world *world) {
    size_t count = 0;
    for (size_t i = 0; i < world->archetypes.count; i++)
        count += world->archetypes.items[i]->rows.count > 0;
    return count;
}

void *serial_get_field_mut(weft_world *world, weft_entity entity, const weft_type *type,
                           size_t offset) {
    char *value = component(world, entity, type);
    return value ? value + offset : NULL;
}

const void *serial_get_field(const weft_world *world, weft_entity entity, const weft_type *type,
                             size_t offset) {
    return serial_get_field_mut((weft_world *)world, entity, type, offset);
}

static weft_status why_absent(const weft_world *world, weft_entity entity) {
    return serial_alive(world, entity) ? WEFT_ERR_ABSENT : WEFT_ERR_DEAD_ENTITY;
}

const void *serial_require(const weft_world *world, weft_entity entity, const weft_type *type) {
    const void *value = component(world, entity, type);
    if (!value) serial_fail((weft_world *)world, why_absent(world, entity));
    return value;
}

weft_status serial_get_copy(const weft_world *world, weft_entity entity, const weft_type *type,
                            void *out) {
    const void *value = component(world, entity, type);
    if (!value) return why_absent(world, entity);
    memcpy(out, value, type->size);
    return WEFT_OK;
}

size_t serial_entity_types(const weft_world *world, weft_entity entity, const weft_type **types,
                           size_t capacity) {
    const struct serial_entity *found = serial_find_alive(world, entity);
    size_t count = 0;
    for (; found && found->archetype->names[count]; count++) {
        const weft_type named = {.name = found->archetype->names[count]};
        if (count < capacity) types[count] = &world->types[serial_slot(world, &named)];
    }
    return count;
}

bool serial_matches(const weft_world *world, weft_entity entity, weft_term term) {
    const struct serial_entity *found = serial_find_alive(world, entity);
    const weft_query query = serial_compile((weft_world *)world, &term, 1);
    return found && serial_term_holds(&query.root, found->archetype->mask);
}
