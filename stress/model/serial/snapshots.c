/* The model's snapshots and files. */
#include "stress/model/serial/serial.h"

#include <stdlib.h>
#include <string.h>

/* Taking snapshots and saving. A file holds only the address of a snapshot. */

static bool serial_has_commands(const weft_world *world) {
    size_t count = world->queue.count;
    for (size_t i = 0; i < world->buffers.count; i++)
        count += world->buffers.items[i]->queue->count;
    return count > 0;
}

/** Whether a change filter with effects on the game would depend on transient values. */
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
            if (!it->is_presentation && mixes_effects(&it->query, it->desc.defers)) return true;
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

static void save_values(const weft_world *world, serial_values to, const serial_values from,
                        serial_mask left_out) {
    for (size_t slot = 0; slot < world->type_count; slot++)
        if (from[slot] && !(left_out >> slot & 1U))
            to[slot] = serial_duplicate(&world->types[slot], from[slot]);
}

static void save_entity(weft_snapshot *snapshot, const struct serial_entity *entity) {
    const weft_world *world = snapshot->world;
    struct serial_saved_entity saved = {.id = entity->id, .types = entity->archetype->mask};
    save_values(world, saved.values, entity->values, world->transient);
    LIST_PUSH(snapshot->entities, saved);
    for (const struct serial_entity *child = entity->links.first; child; child = child->links.next)
        LIST_PUSH(snapshot->links, ((struct serial_saved_link){child->id, entity->id}));
}

static void save_reader(struct serial_reader *to, const struct serial_reader *from, bool for_file) {
    serial_copy_entries(to, from);
    to->has_lost = from->has_lost;
    to->missed = for_file ? 0 : from->missed;
}

static void save_schedule(weft_snapshot *snapshot, const weft_schedule *schedule) {
    const struct serial_saved_system own = {
        .schedule = schedule->name, .info.name = "", .timer = schedule->timer};
    LIST_PUSH(snapshot->systems, own);
    for (const struct serial_system *it = schedule->first; it; it = it->next) {
        struct serial_saved_system saved = {
            .schedule = schedule->name, .info = it->info, .timer = it->timer};
        for (size_t slot = 0; slot < SERIAL_TYPES; slot++)
            save_reader(&saved.readers[slot], &it->readers[slot], snapshot->is_file);
        LIST_PUSH(snapshot->systems, saved);
    }
}

static void capture(weft_snapshot *snapshot, weft_world *world, bool for_file) {
    *snapshot = (weft_snapshot){.world = world,
                                .is_file = for_file,
                                .next_id = world->next_id,
                                .epoch = world->epoch++,
                                .version = world->version,
                                .tick = world->tick,
                                .has_run = world->has_run};
    for (size_t i = 0; i < world->archetypes.count; i++)
        for (size_t row = 0; row < world->archetypes.items[i]->rows.count; row++)
            save_entity(snapshot, world->archetypes.items[i]->rows.items[row]);
    save_values(world, snapshot->resources, world->resources, world->transient | world->provided);
    for (size_t i = 0; i < SERIAL_GROUPS; i++)
        for (size_t k = 0; k < world->groups[i].members.count; k++)
            LIST_PUSH(snapshot->members[i], world->groups[i].members.items[k]);
    for (size_t i = 0; i < world->schedules.count; i++)
        if (world->schedules.items[i]->name && !world->schedules.items[i]->is_presentation)
            save_schedule(snapshot, world->schedules.items[i]);
    for (size_t slot = 0; !for_file && slot < world->type_count; slot++)
        save_reader(&snapshot->start_up[slot], &world->channels[slot].start_up, false);
}

static void free_contents(weft_snapshot *snapshot) {
    weft_world *world = snapshot->world;
    for (size_t i = 0; i < snapshot->entities.count; i++)
        serial_destroy_values(world, snapshot->entities.items[i].values);
    serial_destroy_values(world, snapshot->resources);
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
    free_contents(snapshot);
    capture(snapshot, world, false);
    return WEFT_OK;
}

void serial_snapshot_destroy(weft_snapshot *snapshot) {
    if (snapshot) free_contents(snapshot);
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

/* Restoring and loading. */

/**
 * Reuses a surviving entity, so that trackers see the same one, unless a transient value is reset.
 */
static struct serial_entity *entity_for(weft_world *world, const struct serial_saved_entity *saved,
                                        bool keeps_transients) {
    struct serial_entity *former = serial_find_alive(world, saved->id);
    const serial_mask preserved = former && keeps_transients ? serial_mask_of(former->values) : 0;
    if (former && !(saved->types & world->transient & ~world->tags & ~preserved)) return former;
    struct serial_entity *entity = serial_alloc(world, sizeof *entity);
    *entity = (struct serial_entity){.id = saved->id, .alive = true};
    if (former) {
        memcpy(entity->values, former->values, sizeof entity->values);
        memset(former->values, 0, sizeof former->values);
    }
    serial_index_entity(world, entity);
    return entity;
}

static void restore_entities(weft_world *world, const weft_snapshot *snapshot) {
    const serial_entities former = serial_all_entities(world);
    for (size_t i = 0; i < former.count; i++) {
        struct serial_entity *entity = former.items[i];
        entity->archetype->rows.count = 0;
        entity->archetype = NULL;
        entity->links = entity->visible_links = (struct serial_links){0};
    }
    const bool keeps_transients = !snapshot->is_file && snapshot->version == world->version;
    for (size_t i = 0; i < snapshot->entities.count; i++) {
        const struct serial_saved_entity *saved = &snapshot->entities.items[i];
        struct serial_entity *entity = entity_for(world, saved, keeps_transients);
        for (size_t slot = 0; slot < world->type_count; slot++) {
            const weft_type *type = &world->types[slot];
            const bool has = saved->types >> slot & 1U;
            if (has && type->transient && keeps_transients && entity->values[slot]) continue;
            serial_replace(world, slot, &entity->values[slot],
                           has ? serial_duplicate(type, saved->values[slot]) : NULL);
        }
        serial_move_now(world, entity);
    }
    for (size_t i = 0; i < former.count; i++) {
        former.items[i]->alive = former.items[i]->archetype != NULL;
        if (!former.items[i]->alive) serial_destroy_values(world, former.items[i]->values);
    }
    free(former.items);
}

static void restore_links(weft_world *world, const weft_snapshot *snapshot) {
    for (size_t i = 0; i < snapshot->links.count; i++)
        serial_link(world, serial_find(world, snapshot->links.items[i].child),
                    serial_find(world, snapshot->links.items[i].parent));
    serial_publish_links(world);
}

static void restore_resources(weft_world *world, const weft_snapshot *snapshot) {
    serial_drop_placeholders(world);
    for (size_t slot = 0; slot < world->type_count; slot++) {
        const void *saved = snapshot->resources[slot];
        if (saved || !((world->transient | world->provided) >> slot & 1U))
            serial_put_resource(world, slot,
                                saved ? serial_duplicate(&world->types[slot], saved) : NULL);
    }
}

static void empty_groups(weft_world *world) {
    for (size_t i = 0; i < SERIAL_GROUPS; i++)
        serial_group_clear(&world->groups[i]);
}

static void fill_groups(weft_world *world, const weft_snapshot *snapshot) {
    for (size_t i = 0; i < SERIAL_GROUPS; i++)
        for (size_t k = 0; k < snapshot->members[i].count; k++)
            serial_group_add(&world->groups[i], snapshot->members[i].items[k]);
}

static void restore_reader(weft_world *world, struct serial_reader *to,
                           const struct serial_reader *from) {
    serial_drop_entries(world, to);
    serial_copy_entries(to, from);
    to->has_lost = from->has_lost;
    to->missed = from->missed;
}

/** Returns the saved state, or the initial state if the snapshot lacks the system. */
static const struct serial_saved_system *find_saved(const weft_snapshot *snapshot,
                                                    const char *schedule, const char *name) {
    static const struct serial_saved_system initial;
    for (size_t i = 0; i < snapshot->systems.count; i++) {
        const struct serial_saved_system *saved = &snapshot->systems.items[i];
        if (strcmp(saved->schedule, schedule) == 0 && strcmp(saved->info.name, name) == 0)
            return saved;
    }
    return &initial;
}

static void restore_system(const weft_schedule *schedule, struct serial_system *system,
                           const struct serial_saved_system *saved) {
    weft_world *world = schedule->world;
    const bool lacked_step = saved->schedule && saved->timer.step == 0;
    serial_resume(&system->timer, lacked_step ? serial_shared_time(schedule) : saved->timer);
    if (saved->schedule) system->info.enabled = saved->info.enabled;
    system->info.commands_queued = saved->info.commands_queued;
    system->info.commands_dropped = saved->info.commands_dropped;
    system->info.events_lost = saved->info.events_lost;
    for (size_t slot = 0; slot < world->type_count; slot++)
        if ((system->query.events & ~world->transient) >> slot & 1U)
            restore_reader(world, &system->readers[slot], &saved->readers[slot]);
    serial_release_held(world, system);
}

static void undo_for_presentation(const weft_snapshot *snapshot, struct serial_system *system) {
    weft_world *world = snapshot->world;
    for (size_t slot = 0; slot < world->type_count; slot++) {
        serial_undo_events(world, system, slot, snapshot->is_file ? 0 : snapshot->epoch);
        if (snapshot->is_file) serial_forget_history(world, &system->readers[slot]);
    }
}

static void restore_schedule(weft_schedule *schedule, const weft_snapshot *snapshot) {
    if (!schedule->is_presentation)
        serial_resume(&schedule->timer, find_saved(snapshot, schedule->name, "")->timer);
    for (struct serial_system *it = schedule->first; it; it = it->next) {
        if (schedule->is_presentation) {
            undo_for_presentation(snapshot, it);
        } else {
            restore_system(schedule, it, find_saved(snapshot, schedule->name, it->info.name));
        }
    }
}

static void restore_time(weft_world *world, const weft_snapshot *snapshot) {
    for (size_t i = 0; i < world->schedules.count; i++)
        if (world->schedules.items[i]->name) restore_schedule(world->schedules.items[i], snapshot);
    world->tick = snapshot->is_file ? 0 : snapshot->tick;
    if (!snapshot->is_file) world->has_run = snapshot->has_run;
    for (size_t slot = 0; slot < world->type_count; slot++) {
        struct serial_reader *start_up = &world->channels[slot].start_up;
        if (!world->types[slot].transient)
            restore_reader(world, start_up, &snapshot->start_up[slot]);
        if (world->has_run) serial_drop_entries(world, start_up);
        serial_hide_start_up(world, slot, snapshot->is_file ? 0 : snapshot->epoch);
    }
}

static void discard_writes(weft_world *world, const weft_snapshot *snapshot) {
    for (size_t i = 0; i < snapshot->entities.count; i++) {
        const struct serial_saved_entity *saved = &snapshot->entities.items[i];
        for (size_t slot = 0; slot < world->type_count; slot++)
            if (saved->values[slot])
                serial_replace(world, slot, &serial_find(world, saved->id)->values[slot],
                               serial_duplicate(&world->types[slot], saved->values[slot]));
    }
    restore_resources(world, snapshot);
    empty_groups(world);
    fill_groups(world, snapshot);
}

weft_status serial_snapshot_restore(weft_world *world, const weft_snapshot *snapshot) {
    if (serial_has_commands(world)) return WEFT_ERR_BUSY;
    world->cause = snapshot->is_file ? WEFT_CAUSE_LOAD : WEFT_CAUSE_RESTORE;
    serial_switch_mode(world, SERIAL_MODE_DISCARD);
    serial_notify_hooks_of_end(world);
    empty_groups(world);
    restore_entities(world, snapshot);
    restore_links(world, snapshot);
    restore_resources(world, snapshot);
    fill_groups(world, snapshot);
    restore_time(world, snapshot);
    world->next_id = snapshot->next_id;
    for (size_t i = 0; i < SERIAL_TRACKERS; i++)
        world->trackers[i].restored = true;
    /* The entities now match the snapshot, even if the world was cleared in between. */
    ((weft_snapshot *)snapshot)->version = world->version;

    const serial_entities all = serial_all_entities(world);
    for (size_t i = 0; i < all.count; i++)
        serial_hooks_after(world, &(struct serial_edit){.entity = all.items[i]});
    free(all.items);
    serial_run_watchers(world);
    discard_writes(world, snapshot);
    serial_run_watchers(world);
    serial_switch_mode(world, SERIAL_MODE_GAME);
    world->cause = WEFT_CAUSE_CHANGE;
    return WEFT_OK;
}

weft_status serial_load(const memory_file *file, weft_world *world) {
    void *address;
    memcpy(&address, file->bytes, sizeof address);
    return serial_snapshot_restore(world, address);
}
