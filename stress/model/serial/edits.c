/* The one way in which the model changes entities. */
#include "serial.h"

#include <stdlib.h>

void serial_bury(weft_world *world, struct serial_entity *entity) {
    entity->alive = false;
    serial_strip(world, entity->values);
    serial_link(world, entity, NULL);
    serial_leave_groups(world, entity);
    if (world->provider.remove) world->provider.remove(world, entity->id, world->provider.context);
}

static void change_values(weft_world *world, const struct serial_edit *edit) {
    struct serial_entity *entity = edit->entity;
    entity->alive = true;
    for (size_t slot = 0; slot < world->type_count; slot++)
        if (edit->named >> slot & 1U)
            serial_replace(world, slot, &entity->values[slot], edit->values[slot]);
    if (edit->ends) serial_bury(world, entity);
}

void serial_make(weft_world *world, struct serial_edit *edits, size_t count, bool as_flush) {
    for (size_t i = 0; i < count; i++) {
        struct serial_edit *edit = &edits[i];
        edit->lived = edit->entity->archetype != NULL;
        edit->before = edit->lived ? edit->entity->archetype->mask : 0;
    }
    if (as_flush) serial_tell_of_deaths(world);
    for (size_t i = 0; i < count; i++)
        if (!edits[i].told) serial_hooks_before(world, &edits[i]);
    serial_entities moving = {0};
    for (size_t i = 0; i < count; i++) {
        change_values(world, &edits[i]);
        if (as_flush) {
            LIST_PUSH(moving, edits[i].entity);
        } else {
            serial_move_now(world, edits[i].entity);
        }
    }
    if (as_flush) serial_move_together(world, moving);
    free(moving.items);
    serial_publish_links(world);
    for (size_t i = 0; i < count; i++)
        serial_hooks_after(world, &edits[i]);
}
