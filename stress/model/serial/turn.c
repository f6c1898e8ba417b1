/* What the model does around all the calls of one system, with the "Reductions" of parallel.md. */
#include "serial.h"

#include <stdlib.h>
#include <string.h>

void serial_begin_turn(weft_world *world, struct serial_system *system) {
    world->turn = heap_zeroed(sizeof *world->turn);
    world->turn->system = system;
    serial_deliver_events(world, world->turn);
}

static void *make_identity(const weft_reducer *reducer, void *value, size_t size) {
    memset(value, 0, size);
    if (reducer->identity) reducer->identity(value, reducer->context);
    return value;
}

void *serial_partial(weft_view *view, const weft_type *type) {
    struct serial_turn *turn = view->commands->world->turn;
    const size_t slot = serial_slot(view->commands->world, type);
    serial_partials *partials = &turn->partials[slot];
    while (partials->count <= view->commands->lane)
        LIST_PUSH(*partials, NULL);
    void **partial = &partials->items[view->commands->lane];
    if (!*partial)
        *partial =
            make_identity(&turn->system->reducers[slot], heap_zeroed(type->size), type->size);
    return *partial;
}

static void fold(weft_world *world, size_t slot, const weft_reducer *reducer,
                 serial_partials partials) {
    const weft_type *type = &world->types[slot];
    void *resource = serial_resource_get(world, type);
    if (!resource) serial_fail(world, WEFT_ERR_ABSENT);
    if (resource && reducer->restart) {
        if (type->destroy) type->destroy(resource, type->context);
        make_identity(reducer, resource, type->size);
    }
    for (void **it = partials.items; partials.count > 0; it++, partials.count--) {
        if (resource && *it) reducer->merge(resource, *it, reducer->context);
        serial_replace(world, slot, it, NULL);
    }
    free(partials.items);
}

void serial_end_turn(weft_world *world) {
    struct serial_turn *turn = world->turn;
    for (size_t slot = 0; slot < world->type_count; slot++) {
        const weft_reducer *reducer = &turn->system->reducers[slot];
        if (reducer->merge) fold(world, slot, reducer, turn->partials[slot]);
        serial_free_batch(turn->events[slot]);
        serial_free_batch(turn->inboxes[slot]);
    }
    free(turn);
    world->turn = NULL;
}
