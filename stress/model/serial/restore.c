/* The model's restores and loads: docs/snapshots.md and docs/files.md. */
#include "serial.h"

#include <stdlib.h>
#include <string.h>

/** One that lives on stays the same entity to a tracker, unless a transient value is reset. */
static struct serial_entity *entity_for(weft_world *world, const struct serial_kept_entity *kept,
                                        bool keeps_transients) {
    struct serial_entity *former = serial_find_alive(world, kept->id);
    const serial_mask lasting = former && keeps_transients ? serial_mask_of(former->values) : 0;
    if (former && !(kept->types & world->transient & ~world->tags & ~lasting)) return former;
    struct serial_entity *entity = serial_keep(world, sizeof *entity);
    *entity = (struct serial_entity){.id = kept->id, .alive = true};
    if (former) {
        memcpy(entity->values, former->values, sizeof entity->values);
        memset(former->values, 0, sizeof former->values);
    }
    serial_enter(world, entity);
    return entity;
}

static void put_entities(weft_world *world, const weft_snapshot *snapshot) {
    const serial_entities former = serial_all_entities(world);
    for (size_t i = 0; i < former.count; i++) {
        struct serial_entity *entity = former.items[i];
        entity->archetype->rows.count = 0;
        entity->archetype = NULL;
        entity->links = entity->shown = (struct serial_links){0};
    }
    const bool keeps_transients = !snapshot->is_file && snapshot->version == world->version;
    for (size_t i = 0; i < snapshot->entities.count; i++) {
        const struct serial_kept_entity *kept = &snapshot->entities.items[i];
        struct serial_entity *entity = entity_for(world, kept, keeps_transients);
        for (size_t slot = 0; slot < world->type_count; slot++) {
            const weft_type *type = &world->types[slot];
            const bool has = kept->types >> slot & 1U;
            if (has && type->transient && keeps_transients && entity->values[slot]) continue;
            serial_replace(world, slot, &entity->values[slot],
                           has ? serial_duplicate(type, kept->values[slot]) : NULL);
        }
        serial_move_now(world, entity);
    }
    for (size_t i = 0; i < former.count; i++) {
        former.items[i]->alive = former.items[i]->archetype != NULL;
        if (!former.items[i]->alive) serial_strip(world, former.items[i]->values);
    }
    free(former.items);
}

static void put_links(weft_world *world, const weft_snapshot *snapshot) {
    for (size_t i = 0; i < snapshot->links.count; i++)
        serial_link(world, serial_find(world, snapshot->links.items[i].child),
                    serial_find(world, snapshot->links.items[i].parent));
    serial_publish_links(world);
}

static void put_resources(weft_world *world, const weft_snapshot *snapshot) {
    serial_drop_previews(world);
    for (size_t slot = 0; slot < world->type_count; slot++) {
        const void *kept = snapshot->resources[slot];
        if (kept || !((world->transient | world->provided) >> slot & 1U))
            serial_put_resource(world, slot,
                                kept ? serial_duplicate(&world->types[slot], kept) : NULL);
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

static void put_reader(weft_world *world, struct serial_reader *to,
                       const struct serial_reader *from) {
    serial_drop_entries(world, to);
    serial_copy_entries(to, from);
    to->has_lost = from->has_lost;
    to->missed = from->missed;
}

/** What the snapshot lacks starts anew. */
static const struct serial_kept_system *find_kept(const weft_snapshot *snapshot,
                                                  const char *schedule, const char *name) {
    static const struct serial_kept_system anew;
    for (size_t i = 0; i < snapshot->systems.count; i++) {
        const struct serial_kept_system *kept = &snapshot->systems.items[i];
        if (strcmp(kept->schedule, schedule) == 0 && strcmp(kept->info.name, name) == 0)
            return kept;
    }
    return &anew;
}

static void put_system(const weft_schedule *schedule, struct serial_system *system,
                       const struct serial_kept_system *kept) {
    weft_world *world = schedule->world;
    const bool lacked_step = kept->schedule && kept->timer.step == 0;
    serial_resume(&system->timer, lacked_step ? serial_shared_time(schedule) : kept->timer);
    if (kept->schedule) system->info.enabled = kept->info.enabled;
    system->info.commands_queued = kept->info.commands_queued;
    system->info.commands_dropped = kept->info.commands_dropped;
    system->info.events_lost = kept->info.events_lost;
    for (size_t slot = 0; slot < world->type_count; slot++)
        if ((system->query.events & ~world->transient) >> slot & 1U)
            put_reader(world, &system->readers[slot], &kept->readers[slot]);
    serial_release_held(world, system);
}

static void undo_for_presentation(const weft_snapshot *snapshot, struct serial_system *system) {
    weft_world *world = snapshot->world;
    for (size_t slot = 0; slot < world->type_count; slot++) {
        serial_undo_events(world, system, slot, snapshot->is_file ? 0 : snapshot->epoch);
        if (snapshot->is_file) serial_forget_history(world, &system->readers[slot]);
    }
}

static void put_schedule(weft_schedule *schedule, const weft_snapshot *snapshot) {
    if (!schedule->presents)
        serial_resume(&schedule->timer, find_kept(snapshot, schedule->name, "")->timer);
    for (struct serial_system *it = schedule->first; it; it = it->next) {
        if (schedule->presents) {
            undo_for_presentation(snapshot, it);
        } else {
            put_system(schedule, it, find_kept(snapshot, schedule->name, it->info.name));
        }
    }
}

static void put_time(weft_world *world, const weft_snapshot *snapshot) {
    for (size_t i = 0; i < world->schedules.count; i++)
        if (world->schedules.items[i]->name) put_schedule(world->schedules.items[i], snapshot);
    world->tick = snapshot->is_file ? 0 : snapshot->tick;
    if (!snapshot->is_file) world->has_begun = snapshot->has_begun;
    for (size_t slot = 0; slot < world->type_count; slot++) {
        struct serial_reader *start_up = &world->channels[slot].start_up;
        if (!world->types[slot].transient) put_reader(world, start_up, &snapshot->start_up[slot]);
        if (world->has_begun) serial_drop_entries(world, start_up);
        serial_hide_start_up(world, slot, snapshot->is_file ? 0 : snapshot->epoch);
    }
}

static void discard_writes(weft_world *world, const weft_snapshot *snapshot) {
    for (size_t i = 0; i < snapshot->entities.count; i++) {
        const struct serial_kept_entity *kept = &snapshot->entities.items[i];
        for (size_t slot = 0; slot < world->type_count; slot++)
            if (kept->values[slot])
                serial_replace(world, slot, &serial_find(world, kept->id)->values[slot],
                               serial_duplicate(&world->types[slot], kept->values[slot]));
    }
    put_resources(world, snapshot);
    empty_groups(world);
    fill_groups(world, snapshot);
}

weft_status serial_snapshot_restore(weft_world *world, const weft_snapshot *snapshot) {
    if (serial_has_commands(world)) return WEFT_ERR_BUSY;
    world->cause = snapshot->is_file ? WEFT_CAUSE_LOAD : WEFT_CAUSE_RESTORE;
    serial_switch_role(world, SERIAL_DISCARDING);
    serial_tell_hooks_of_end(world);
    empty_groups(world);
    put_entities(world, snapshot);
    put_links(world, snapshot);
    put_resources(world, snapshot);
    fill_groups(world, snapshot);
    put_time(world, snapshot);
    world->next_id = snapshot->next_id;
    for (size_t i = 0; i < SERIAL_TRACKERS; i++)
        world->trackers[i].restored = true;
    /* The world's entities are the snapshot's again, whatever was cleared between. */
    ((weft_snapshot *)snapshot)->version = world->version;

    const serial_entities all = serial_all_entities(world);
    for (size_t i = 0; i < all.count; i++)
        serial_hooks_after(world, &(struct serial_edit){.entity = all.items[i]});
    free(all.items);
    serial_run_watchers(world);
    discard_writes(world, snapshot);
    serial_run_watchers(world);
    serial_switch_role(world, SERIAL_PLAYING);
    world->cause = WEFT_CAUSE_CHANGE;
    return WEFT_OK;
}

weft_status serial_load(const memory_file *file, weft_world *world) {
    void *address;
    memcpy(&address, file->bytes, sizeof address);
    return serial_snapshot_restore(world, address);
}
