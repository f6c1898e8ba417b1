/* The model's clears, and the end of its world. */
#include "serial.h"

#include <stdlib.h>
#include <string.h>

serial_entities serial_all_entities(const weft_world *world) {
    serial_entities all = {0};
    for (size_t i = 0; i < world->archetypes.count; i++)
        for (size_t row = 0; row < world->archetypes.items[i]->rows.count; row++)
            LIST_PUSH(all, world->archetypes.items[i]->rows.items[row]);
    return all;
}

/* NOLINTNEXTLINE(misc-no-recursion): the programs' trees are shallow. */
static void tell_hooks_of_tree(weft_world *world, struct serial_entity *entity) {
    for (struct serial_entity *child = entity->links.first; child; child = child->links.next)
        tell_hooks_of_tree(world, child);
    serial_hooks_before(world, &(struct serial_edit){.entity = entity,
                                                     .ends = true,
                                                     .before = entity->archetype->mask,
                                                     .lived = true});
}

void serial_tell_hooks_of_end(weft_world *world) {
    const serial_entities all = serial_all_entities(world);
    for (size_t i = 0; i < all.count; i++)
        if (!all.items[i]->links.parent) tell_hooks_of_tree(world, all.items[i]);
    free(all.items);
}

static void clear_entities(weft_world *world, weft_cause cause) {
    world->cause = cause;
    serial_tell_hooks_of_end(world);
    world->cause = WEFT_CAUSE_CHANGE;
    const serial_entities all = serial_all_entities(world);
    for (size_t i = 0; i < all.count; i++) {
        all.items[i]->archetype->rows.count = 0;
        serial_bury(world, all.items[i]);
    }
    free(all.items);
    serial_publish_links(world);
    serial_clear_events(world);
    for (size_t i = 0; i < world->buffers.count; i++)
        serial_commands_clear(world->buffers.items[i]);
}

static void restart_numbering(weft_world *world) {
    memset(world->buckets, 0, sizeof world->buckets);
    world->next_id = 1;
    if (world->provider.reset) world->provider.reset(world, world->provider.context);
}

static void clear(weft_world *world, unsigned what, weft_cause cause) {
    if (what & WEFT_CLEAR_SYSTEMS) serial_clear_systems(world);
    if (what & WEFT_CLEAR_ENTITIES) clear_entities(world, cause);
    if (what & WEFT_CLEAR_RESOURCES) serial_clear_resources(world);
    /* With the entities goes all that the clear's own callbacks have queued. */
    while (what & WEFT_CLEAR_ENTITIES && world->queue.count > 0)
        serial_commands_clear(&world->commands);
    if (what & WEFT_CLEAR_NUMBERING) restart_numbering(world);
    world->version++;
}

weft_status serial_world_clear(weft_world *world, unsigned what) {
    const weft_status status = serial_check_change(world);
    if (status == WEFT_OK) clear(world, what, WEFT_CAUSE_CLEAR);
    return status;
}

uint64_t serial_world_clear_count(const weft_world *world) {
    return world->version;
}

void serial_world_destroy(weft_world *world) {
    clear(world, WEFT_CLEAR_ALL, WEFT_CAUSE_END);
    for (size_t i = 0; i < world->files.count; i++)
        serial_snapshot_destroy(world->files.items[i]);
    for (size_t i = 0; i < world->builders.count; i++)
        serial_builder_clear(world->builders.items[i]);
    for (size_t i = 0; i < SERIAL_TRACKERS; i++)
        if (world->trackers[i].world) serial_tracker_destroy(&world->trackers[i]);
    for (size_t i = 0; i < SERIAL_TYPES; i++)
        free(world->channels[i].readers.items);
    for (size_t i = 0; i < SERIAL_GROUPS; i++)
        free(world->groups[i].members.items);
    for (size_t i = 0; i < world->archetypes.count; i++)
        free(world->archetypes.items[i]->rows.items);
    for (size_t i = 0; i < world->kept.count; i++)
        free(world->kept.items[i]);
    free(world->buffers.items);
    free(world->builders.items);
    free(world->queries.items);
    free(world->files.items);
    free(world->hooks.items);
    free(world->schedules.items);
    free(world->watchers.items);
    free(world->archetypes.items);
    free(world->kept.items);
    free(world);
}
