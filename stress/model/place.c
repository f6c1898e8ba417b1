#include "place.h"

#include <string.h>

/** With no `field`, the whole value. */
static const void *find(const struct play *play, const struct place *at, const weft_field *field) {
    const struct backend *api = play->api;
    const weft_type *type = play->catalog.types[at->type];
    if (!at->view)
        return field ? api->get_field(play->world, at->entity, type, field->offset)
                     : api->get(play->world, at->entity, type);
    if (at->of_parent)
        return field ? api->parent_value_field(at->view, at->row, type, field->offset)
                     : api->parent_value(at->view, at->row, type);
    if (at->entity == WEFT_NO_ENTITY) return api->cell(at->view, type, field, at->row);
    return field ? api->lookup_field(at->view, at->entity, type, field->offset)
                 : api->lookup(at->view, at->entity, type);
}

static void *find_mut(const struct play *play, const struct place *at, const weft_field *field) {
    const struct backend *api = play->api;
    const weft_type *type = play->catalog.types[at->type];
    if (!at->view)
        return field ? api->get_field_mut(play->world, at->entity, type, field->offset)
                     : api->get_mut(play->world, at->entity, type);
    if (at->entity == WEFT_NO_ENTITY) return api->cell_mut(at->view, type, field, at->row);
    return field ? api->lookup_field_mut(at->view, at->entity, type, field->offset)
                 : api->lookup_mut(at->view, at->entity, type);
}

static void *gather(const struct play *play, struct place *place) {
    for (const weft_field *it = play->catalog.types[place->type]->fields; it->name; it++) {
        const void *part = find(play, place, it);
        if (!part) return NULL;
        memcpy((char *)place->whole + it->offset, part, it->size);
    }
    return place->whole;
}

const void *place_read(const struct play *play, struct place *place) {
    return play->catalog.types[place->type]->split ? gather(play, place) : find(play, place, NULL);
}

void *place_open(const struct play *play, struct place *place) {
    return play->catalog.types[place->type]->split ? gather(play, place)
                                                   : find_mut(play, place, NULL);
}

void place_store(const struct play *play, const struct place *place) {
    const weft_type *type = play->catalog.types[place->type];
    for (const weft_field *it = type->fields; type->split && it->name; it++)
        memcpy(find_mut(play, place, it), (const char *)place->whole + it->offset, it->size);
}
