/* The model's "A flush". */
#include "serial.h"

#include <stdlib.h>

/** `edits` has room for one for each command. */
static struct serial_edit *edit_of(serial_edits *edits, struct serial_entity *entity) {
    if (!entity->edit) {
        entity->edit = &edits->items[edits->count++];
        entity->edit->entity = entity;
    }
    return entity->edit;
}

static void doom(weft_world *world, serial_edits *edits, struct serial_entity *entity) {
    edit_of(edits, entity)->ends = true;
    LIST_PUSH(world->dying, entity);
}

/** As the commands so far have it. An entity that is being spawned has an edit already. */
static bool will_live(const struct serial_entity *entity) {
    return entity && (entity->edit ? !entity->edit->ends : entity->alive);
}

static void edit_component(weft_world *world, struct serial_edit *edit,
                           struct serial_command command) {
    const size_t slot = command.slot;
    if (command.verb == SERIAL_ADD) {
        if (edit->named >> slot & 1U ? edit->values[slot] : edit->entity->values[slot]) return;
        command.value = serial_value(&world->types[slot], NULL);
    }
    edit->named |= 1U << slot;
    serial_replace(world, slot, &edit->values[slot], command.value);
}

static void take_in(weft_world *world, serial_edits *edits, struct serial_command command) {
    struct serial_entity *entity = serial_find(world, command.entity);
    struct serial_entity *parent = serial_find(world, command.parent);
    if (command.system) command.system->commands_queued++;
    if (command.verb == SERIAL_SPAWN) {
        edit_of(edits, entity);
        entity->spawned_by = world->flushes;
        entity->unborn = false;
    } else if (!will_live(entity) || (command.parent != WEFT_NO_ENTITY && !will_live(parent))) {
        if (will_live(entity) && entity->spawned_by == world->flushes) {
            serial_link(world, entity, NULL);
            entity->orphaned = true;
        }
        serial_replace(world, command.slot, &command.value, NULL);
        if (command.system) command.system->commands_dropped++;
    } else if (command.verb == SERIAL_LINK) {
        const weft_status status = serial_link(world, entity, parent);
        if (status == WEFT_OK) entity->orphaned = false;
        if (!command.system || world->turn) {
            serial_fail(world, status);
        } else if (world->blamed == WEFT_OK) {
            world->blamed = status;
        }
    } else if (command.verb == SERIAL_DESPAWN) {
        doom(world, edits, entity);
    } else {
        edit_component(world, edit_of(edits, entity), command);
    }
}

/*
 * Despawning before the sets, adds and removes drops exactly those whose entity dies in this flush,
 * and lists the entities in the order in which their rows change.
 */
static enum serial_verb pass_of(enum serial_verb verb) {
    return verb == SERIAL_ADD || verb == SERIAL_REMOVE ? SERIAL_SET : verb;
}

static void make_pass(weft_world *world, serial_edits *edits, serial_queue taken,
                      enum serial_verb pass) {
    for (size_t i = 0; i < taken.count; i++)
        if (pass_of(taken.items[i].verb) == pass) take_in(world, edits, taken.items[i]);
}

/* NOLINTNEXTLINE(misc-no-recursion): the programs' trees are shallow. */
static void doom_descendants(weft_world *world, serial_edits *edits,
                             const struct serial_entity *entity) {
    for (struct serial_entity *child = entity->links.first; child; child = child->links.next) {
        if (!will_live(child)) continue;
        doom(world, edits, child);
        doom_descendants(world, edits, child);
    }
}

static void doom_subtrees(weft_world *world, serial_edits *edits, serial_queue taken) {
    for (size_t i = 0; i < taken.count; i++) {
        if (taken.items[i].verb != SERIAL_DESPAWN) continue;
        const struct serial_entity *entity = serial_find(world, taken.items[i].entity);
        if (entity) doom_descendants(world, edits, entity);
    }
}

static bool lived_to_the_despawns(const weft_world *world, weft_entity id) {
    const struct serial_entity *entity = serial_find(world, id);
    return entity && (entity->alive || entity->edit);
}

static void doom_orphans(weft_world *world, serial_edits *edits, serial_queue taken) {
    for (const struct serial_command *it = taken.items; it < taken.items + taken.count; it++) {
        if (it->verb != SERIAL_LINK || it->parent == WEFT_NO_ENTITY ||
            lived_to_the_despawns(world, it->parent))
            continue;
        struct serial_entity *entity = serial_find(world, it->entity);
        if (!will_live(entity) || !entity->orphaned) continue;
        doom(world, edits, entity);
        doom_descendants(world, edits, entity);
    }
}

/* As any command for an entity that dies in this flush, though these have had their effect. */
static void count_futile_links(const weft_world *world, serial_queue taken) {
    for (const struct serial_command *it = taken.items; it < taken.items + taken.count; it++)
        if (it->verb == SERIAL_LINK && it->system && lived_to_the_despawns(world, it->entity) &&
            (it->parent == WEFT_NO_ENTITY || lived_to_the_despawns(world, it->parent)))
            it->system->commands_dropped += !will_live(serial_find(world, it->entity));
}

static void flush_round(weft_world *world) {
    const serial_queue taken = world->queue;
    world->queue = (serial_queue){0};
    const size_t most = taken.count + serial_entity_count(world);
    serial_edits edits = {heap_zeroed(most * sizeof *edits.items), 0};
    make_pass(world, &edits, taken, SERIAL_SPAWN);
    make_pass(world, &edits, taken, SERIAL_LINK);
    make_pass(world, &edits, taken, SERIAL_DESPAWN);
    doom_subtrees(world, &edits, taken);
    doom_orphans(world, &edits, taken);
    count_futile_links(world, taken);
    make_pass(world, &edits, taken, SERIAL_SET);
    serial_make(world, edits.items, edits.count, true);
    for (size_t i = 0; i < edits.count; i++)
        edits.items[i].entity->edit = NULL;
    free(edits.items);
    free(taken.items);
}

weft_status serial_flush(weft_world *world) {
    if (serial_check_change(world) != WEFT_OK) return WEFT_ERR_ACCESS;
    const weft_status earlier = serial_begin_span(world);
    world->flushes++;
    do {
        while (world->queue.count > 0)
            flush_round(world);
        serial_run_watchers(world);
    } while (world->queue.count > 0);
    serial_fail(world, world->blamed);
    world->blamed = WEFT_OK;
    return serial_end_span(world, earlier);
}
