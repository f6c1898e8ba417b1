/* The model's trackers and watchers: tracker.h. Each poll copies and compares every value. */
#include "serial.h"

#include <stdlib.h>
#include <string.h>

weft_tracker *serial_tracker_create(weft_world *world, const weft_tracker_desc *desc) {
    size_t number = 0;
    while (world->trackers[number].world)
        number++;
    weft_tracker *tracker = &world->trackers[number];
    *tracker = (weft_tracker){.world = world,
                              .number = number,
                              .slot = serial_register(world, desc->type),
                              .desc = *desc};
    if (desc->on_change) LIST_PUSH(world->watchers, tracker);
    return tracker;
}

weft_status serial_tracker_replace(weft_tracker *tracker, const weft_tracker_desc *desc) {
    if (serial_slot(tracker->world, desc->type) != tracker->slot ||
        !desc->on_change != !tracker->desc.on_change)
        return serial_fail(tracker->world, WEFT_ERR_INVALID);
    tracker->desc = *desc;
    return WEFT_OK;
}

static void forget_changes(weft_tracker *tracker) {
    while (tracker->outdated.count > 0)
        serial_replace(tracker->world, tracker->slot,
                       &tracker->outdated.items[--tracker->outdated.count], NULL);
    tracker->changes.count = 0;
}

void serial_tracker_destroy(weft_tracker *tracker) {
    weft_world *world = tracker->world;
    forget_changes(tracker);
    for (size_t i = 0; i < tracker->known.count; i++)
        serial_replace(world, tracker->slot, &tracker->known.items[i]->remembered[tracker->number],
                       NULL);
    for (size_t i = 0; i < world->watchers.count; i++)
        if (world->watchers.items[i] == tracker) world->watchers.items[i] = NULL;
    free(tracker->known.items);
    free(tracker->changes.items);
    free(tracker->outdated.items);
    tracker->world = NULL;
}

static bool field_differs(const weft_field *field, const char *left, const char *right) {
    return memcmp(left + field->offset, right + field->offset, field->size) != 0;
}

static void compare(weft_tracker *tracker, weft_entity entity, const void *before,
                    const void *after) {
    const weft_type *type = &tracker->world->types[tracker->slot];
    weft_change change = {entity, WEFT_CHANGE_CHANGED, 0, before, after};
    if (!before) change.kind = WEFT_CHANGE_ADDED;
    if (!after) change.kind = WEFT_CHANGE_REMOVED;
    if (before && after) {
        weft_field field;
        for (size_t i = 0; tracker->desc.fields[i]; i++)
            if (weft_field_find(type, tracker->desc.fields[i], &field) &&
                field_differs(&field, before, after))
                change.fields |= 1U << i;
        if (tracker->desc.fields[0] ? !change.fields : !serial_values_differ(type, before, after))
            return;
    }
    if (type->size == 0) change.before = change.after = NULL;
    LIST_PUSH(tracker->changes, change);
}

static void renew(weft_tracker *tracker, struct serial_entity *entity) {
    const void *value = entity->values[tracker->slot];
    void *before = entity->remembered[tracker->number];
    void *after = value ? serial_copy_value(&tracker->world->types[tracker->slot], value) : NULL;
    compare(tracker, entity->id, before, after);
    entity->remembered[tracker->number] = after;
    if (before) LIST_PUSH(tracker->outdated, before);
    if (after) LIST_PUSH(tracker->known, entity);
}

/* Of two changes with one id, the removal is first. */
static int by_entity(const void *left, const void *right) {
    const weft_change *a = left;
    const weft_change *b = right;
    if (a->entity != b->entity) return a->entity < b->entity ? -1 : 1;
    return a->kind == WEFT_CHANGE_REMOVED ? -1 : 1;
}

static void find_changes(weft_tracker *tracker) {
    const weft_world *world = tracker->world;
    forget_changes(tracker);
    const serial_entities known = tracker->known;
    tracker->known = (serial_entities){0};
    for (size_t i = 0; i < known.count; i++)
        renew(tracker, known.items[i]);
    free(known.items);
    for (size_t i = 0; i < world->archetypes.count; i++) {
        const struct serial_archetype *archetype = world->archetypes.items[i];
        if (!(archetype->mask >> tracker->slot & 1U)) continue;
        for (size_t row = 0; row < archetype->rows.count; row++)
            if (!archetype->rows.items[row]->remembered[tracker->number])
                renew(tracker, archetype->rows.items[row]);
    }
    if (tracker->changes.count > 0)
        qsort(tracker->changes.items, tracker->changes.count, sizeof(weft_change), by_entity);
}

static bool would_desync(const weft_tracker *tracker) {
    const weft_world *world = tracker->world;
    const struct serial_system *system = world->turn ? world->turn->system : NULL;
    return tracker->restored && system && !system->desc.exclusive && !system->presents &&
           serial_changes_game(system, 1U << serial_slot(world, tracker->desc.guard));
}

weft_status serial_tracker_poll(weft_tracker *tracker, const weft_change **changes, size_t *count) {
    *count = 0;
    if (tracker->desc.on_change || would_desync(tracker))
        return serial_fail(tracker->world, WEFT_ERR_INVALID);
    tracker->restored = false;
    find_changes(tracker);
    *changes = tracker->changes.items;
    *count = tracker->changes.count;
    return WEFT_OK;
}

void serial_run_watchers(weft_world *world) {
    for (size_t i = 0; i < world->watchers.count; i++) {
        weft_tracker *watcher = world->watchers.items[i];
        if (!watcher) continue;
        find_changes(watcher);
        for (size_t k = 0; k < watcher->changes.count; k++)
            watcher->desc.on_change(world, &watcher->changes.items[k], watcher->desc.context);
    }
}
