/* The order of `on_remove` among those that die in a flush: "Despawning" in docs/hierarchy.md. */
#include "serial.h"

#include <stdlib.h>

static bool is_untold(const struct serial_entity *entity) {
    return entity && entity->edit && entity->edit->ends && !entity->edit->told;
}

static bool may_go(const struct serial_entity *entity, bool by_new_links) {
    if (!is_untold(entity) || !entity->edit->reached) return false;
    for (const struct serial_entity *it = entity->shown.first; it; it = it->shown.next)
        if (is_untold(it)) return false;
    for (const struct serial_entity *it = entity->links.first; it; it = it->links.next)
        if (by_new_links && is_untold(it)) return false;
    return true;
}

/** Tells of `first` if it may go, and then of those that waited for it. */
static void take_turn(weft_world *world, struct serial_entity *first, bool by_new_links) {
    serial_entities ready = {0};
    first->edit->reached = true;
    if (may_go(first, by_new_links)) LIST_PUSH(ready, first);
    for (size_t i = 0; i < ready.count; i++) {
        const struct serial_entity *entity = ready.items[i];
        struct serial_entity *before = entity->shown.parent;
        struct serial_entity *after = entity->links.parent;
        serial_hooks_before(world, entity->edit);
        entity->edit->told = true;
        if (may_go(before, by_new_links)) LIST_PUSH(ready, before);
        if (by_new_links && after != before && may_go(after, true)) LIST_PUSH(ready, after);
    }
    free(ready.items);
}

void serial_tell_of_deaths(weft_world *world) {
    for (int pass = 0; pass < 2; pass++) {
        for (size_t i = 0; i < world->dying.count; i++)
            world->dying.items[i]->edit->reached = false;
        for (size_t i = 0; i < world->dying.count; i++)
            take_turn(world, world->dying.items[i], pass == 0);
    }
    free(world->dying.items);
    world->dying = (serial_entities){0};
}
