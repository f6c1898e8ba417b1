/* Taking the model's snapshots and saves: docs/snapshots.md. A file holds a snapshot's address. */
#include "serial.h"

#include <stdlib.h>
#include <string.h>

bool serial_has_commands(const weft_world *world) {
    size_t count = world->queue.count;
    for (size_t i = 0; i < world->buffers.count; i++)
        count += world->buffers.items[i]->queue->count;
    return count > 0;
}

/** Whether the filter of something with effects on the game would act on transient values. */
static bool mixes_effects(const weft_query *query, bool defers) {
    const weft_world *world = query->world;
    const serial_mask followed = (query->filtered | query->inherited) & ~world->tags;
    return query->filtered && (defers || query->written & ~world->transient) &&
           (query->written | followed) & world->transient;
}

static bool has_mixed_filter(const weft_world *world) {
    for (size_t i = 0; i < world->queries.count; i++)
        if (mixes_effects(world->queries.items[i], false)) return true;
    for (size_t i = 0; i < world->schedules.count; i++)
        for (const struct serial_system *it = world->schedules.items[i]->first; it; it = it->next)
            if (!it->presents && mixes_effects(&it->query, it->desc.defers)) return true;
    return false;
}

static bool has_uncopyable_value(const weft_world *world) {
    serial_mask present = serial_mask_of(world->resources);
    for (size_t i = 0; i < world->archetypes.count; i++)
        if (world->archetypes.items[i]->rows.count > 0) present |= world->archetypes.items[i]->mask;
    for (size_t slot = 0; slot < world->type_count; slot++) {
        const weft_type *type = &world->types[slot];
        if (present >> slot & 1U && type->destroy && !type->copy && !type->transient) return true;
    }
    return false;
}

static weft_status check_world(weft_world *world, bool for_file) {
    if (serial_has_commands(world)) return WEFT_ERR_BUSY;
    serial_run_watchers(world);
    if (serial_has_commands(world)) return WEFT_ERR_BUSY;
    return has_mixed_filter(world) || (!for_file && has_uncopyable_value(world)) ? WEFT_ERR_INVALID
                                                                                 : WEFT_OK;
}

static void keep_values(const weft_world *world, serial_values to, const serial_values from,
                        serial_mask left_out) {
    for (size_t slot = 0; slot < world->type_count; slot++)
        if (from[slot] && !(left_out >> slot & 1U))
            to[slot] = serial_duplicate(&world->types[slot], from[slot]);
}

static void keep_entity(weft_snapshot *snapshot, const struct serial_entity *entity) {
    const weft_world *world = snapshot->world;
    struct serial_kept_entity kept = {.id = entity->id, .types = entity->archetype->mask};
    keep_values(world, kept.values, entity->values, world->transient);
    LIST_PUSH(snapshot->entities, kept);
    for (const struct serial_entity *child = entity->links.first; child; child = child->links.next)
        LIST_PUSH(snapshot->links, ((struct serial_kept_link){child->id, entity->id}));
}

static void keep_reader(struct serial_reader *to, const struct serial_reader *from, bool for_file) {
    serial_copy_entries(to, from);
    to->has_lost = from->has_lost;
    to->missed = for_file ? 0 : from->missed;
}

static void keep_schedule(weft_snapshot *snapshot, const weft_schedule *schedule) {
    const struct serial_kept_system own = {
        .schedule = schedule->name, .info.name = "", .timer = schedule->timer};
    LIST_PUSH(snapshot->systems, own);
    for (const struct serial_system *it = schedule->first; it; it = it->next) {
        struct serial_kept_system kept = {
            .schedule = schedule->name, .info = it->info, .timer = it->timer};
        for (size_t slot = 0; slot < SERIAL_TYPES; slot++)
            keep_reader(&kept.readers[slot], &it->readers[slot], snapshot->is_file);
        LIST_PUSH(snapshot->systems, kept);
    }
}

static void capture(weft_snapshot *snapshot, weft_world *world, bool for_file) {
    *snapshot = (weft_snapshot){.world = world,
                                .is_file = for_file,
                                .next_id = world->next_id,
                                .epoch = world->epoch++,
                                .version = world->version,
                                .tick = world->tick,
                                .has_begun = world->has_begun};
    for (size_t i = 0; i < world->archetypes.count; i++)
        for (size_t row = 0; row < world->archetypes.items[i]->rows.count; row++)
            keep_entity(snapshot, world->archetypes.items[i]->rows.items[row]);
    keep_values(world, snapshot->resources, world->resources, world->transient | world->provided);
    for (size_t i = 0; i < SERIAL_GROUPS; i++)
        for (size_t k = 0; k < world->groups[i].members.count; k++)
            LIST_PUSH(snapshot->members[i], world->groups[i].members.items[k]);
    for (size_t i = 0; i < world->schedules.count; i++)
        if (world->schedules.items[i]->name && !world->schedules.items[i]->presents)
            keep_schedule(snapshot, world->schedules.items[i]);
    for (size_t slot = 0; !for_file && slot < world->type_count; slot++)
        keep_reader(&snapshot->start_up[slot], &world->channels[slot].start_up, false);
}

static void empty(weft_snapshot *snapshot) {
    weft_world *world = snapshot->world;
    for (size_t i = 0; i < snapshot->entities.count; i++)
        serial_strip(world, snapshot->entities.items[i].values);
    serial_strip(world, snapshot->resources);
    for (size_t slot = 0; slot < world->type_count; slot++) {
        serial_drop_entries(world, &snapshot->start_up[slot]);
        for (size_t i = 0; i < snapshot->systems.count; i++)
            serial_drop_entries(world, &snapshot->systems.items[i].readers[slot]);
    }
    for (size_t i = 0; i < SERIAL_GROUPS; i++)
        free(snapshot->members[i].items);
    free(snapshot->entities.items);
    free(snapshot->links.items);
    free(snapshot->systems.items);
}

weft_snapshot *serial_snapshot_create(weft_world *world) {
    if (check_world(world, false) != WEFT_OK) return NULL;
    weft_snapshot *snapshot = heap_zeroed(sizeof *snapshot);
    capture(snapshot, world, false);
    return snapshot;
}

weft_status serial_snapshot_update(weft_snapshot *snapshot, weft_world *world) {
    const weft_status status = check_world(world, false);
    if (status != WEFT_OK) return status;
    empty(snapshot);
    capture(snapshot, world, false);
    return WEFT_OK;
}

void serial_snapshot_destroy(weft_snapshot *snapshot) {
    if (snapshot) empty(snapshot);
    free(snapshot);
}

weft_status serial_save(memory_file *file, weft_world *world) {
    const weft_status status = check_world(world, true);
    if (status != WEFT_OK) return status;
    void *address = heap_zeroed(sizeof(weft_snapshot));
    capture(address, world, true);
    LIST_PUSH(world->files, address);
    *file = (memory_file){memcpy(heap_zeroed(sizeof address), &address, sizeof address),
                          sizeof address};
    return WEFT_OK;
}
