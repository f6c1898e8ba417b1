/* The model's parents and children: docs/hierarchy.md. */
#include "stress/model/serial/serial.h"

#include <stdlib.h>

/** Returns the links for writing. Programs see the old ones until serial_publish_links. */
static struct serial_links *open_links(weft_world *world, struct serial_entity *entity) {
    if (!entity->relinked) LIST_PUSH(world->relinked, entity);
    entity->relinked = true;
    return &entity->links;
}

void serial_publish_links(weft_world *world) {
    for (size_t i = 0; i < world->relinked.count; i++) {
        struct serial_entity *entity = world->relinked.items[i];
        entity->visible_links = entity->links;
        entity->relinked = false;
    }
    free(world->relinked.items);
    world->relinked = (serial_entities){0};
}

static void leave_parent(weft_world *world, struct serial_entity *child) {
    const struct serial_links old = child->links;
    if (!old.parent) return;
    struct serial_links *parent = open_links(world, old.parent);
    *(old.previous ? &open_links(world, old.previous)->next : &parent->first) = old.next;
    *(old.next ? &open_links(world, old.next)->previous : &parent->last) = old.previous;
    *open_links(world, child) = (struct serial_links){.first = old.first, .last = old.last};
}

weft_status serial_link(weft_world *world, struct serial_entity *child,
                        struct serial_entity *parent) {
    for (const struct serial_entity *it = parent; it; it = it->links.parent)
        if (it == child) return WEFT_ERR_INVALID;
    if (child->links.parent == parent) return WEFT_OK;
    leave_parent(world, child);
    if (!parent) return WEFT_OK;
    struct serial_links *above = open_links(world, parent);
    open_links(world, child)->parent = parent;
    child->links.previous = above->last;
    *(above->last ? &open_links(world, above->last)->next : &above->first) = child;
    above->last = child;
    return WEFT_OK;
}

weft_status serial_set_parent(weft_world *world, weft_entity child, weft_entity parent) {
    if (serial_check_change(world) != WEFT_OK) return WEFT_ERR_ACCESS;
    struct serial_entity *below = serial_find_alive(world, child);
    struct serial_entity *above = serial_find_alive(world, parent);
    if (!below || (parent != WEFT_NO_ENTITY && !above))
        return serial_fail(world, WEFT_ERR_DEAD_ENTITY);
    const weft_status status = serial_link(world, below, above);
    serial_publish_links(world);
    return serial_fail(world, status);
}

static struct serial_links links_of(const weft_world *world, weft_entity entity) {
    const struct serial_entity *found = serial_find_alive(world, entity);
    return found ? found->visible_links : (struct serial_links){0};
}

static weft_entity id_of(const struct serial_entity *entity) {
    return entity ? entity->id : WEFT_NO_ENTITY;
}

weft_entity serial_parent(const weft_world *world, weft_entity entity) {
    return id_of(links_of(world, entity).parent);
}

weft_entity serial_first_child(const weft_world *world, weft_entity entity) {
    return id_of(links_of(world, entity).first);
}

weft_entity serial_next_sibling(const weft_world *world, weft_entity entity) {
    return id_of(links_of(world, entity).next);
}

weft_entity serial_view_parent(const weft_view *view, weft_entity entity) {
    return serial_parent(view->commands->world, entity);
}

weft_entity serial_view_first_child(const weft_view *view, weft_entity entity) {
    return serial_first_child(view->commands->world, entity);
}

weft_entity serial_view_next_sibling(const weft_view *view, weft_entity entity) {
    return serial_next_sibling(view->commands->world, entity);
}

const void *serial_parent_value(const weft_view *view, size_t row, const weft_type *type) {
    return serial_parent_value_field(view, row, type, 0);
}

const void *serial_parent_value_field(const weft_view *view, size_t row, const weft_type *type,
                                      size_t offset) {
    return serial_lookup_field(view, serial_view_parent(view, view->entities[row]), type, offset);
}
