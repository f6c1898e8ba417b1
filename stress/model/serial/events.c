/* The model's events: docs/events.md. Each type has one list, and each reader a place in it. */
#include "serial.h"

#include <stdlib.h>
#include <string.h>

static bool reads(const struct serial_system *system, size_t slot) {
    return system->query.events >> slot & 1U;
}

static size_t limit_of(const weft_world *world, size_t slot) {
    const size_t limit = world->logs[slot].limit;
    return limit ? limit : WEFT_DEFAULT_EVENT_BYTES / (world->types[slot].size + 8);
}

/** Moves each reader up to `least`, and returns where the hindmost was. */
static size_t gather_readers(weft_world *world, size_t slot, size_t least) {
    size_t hindmost = world->logs[slot].events.count;
    for (size_t i = 0; i < world->schedules.count; i++) {
        for (struct serial_system *it = world->schedules.items[i]->first; it; it = it->next) {
            if (!reads(it, slot)) continue;
            if (it->cursors[slot] < hindmost) hindmost = it->cursors[slot];
            if (it->cursors[slot] < least) it->cursors[slot] = least;
        }
    }
    return hindmost;
}

static void drop_up_to(weft_world *world, size_t slot, size_t end) {
    struct serial_log *log = &world->logs[slot];
    for (; log->dropped < end; log->dropped++)
        serial_replace(world, slot, &log->events.items[log->dropped].value, NULL);
}

void serial_drop_read_events(weft_world *world) {
    for (size_t slot = 0; slot < world->type_count; slot++)
        if (world->logs[slot].dropped < world->logs[slot].events.count)
            drop_up_to(world, slot, gather_readers(world, slot, 0));
}

void serial_settle_events(weft_world *world) {
    for (size_t slot = 0; slot < world->type_count; slot++) {
        const size_t count = world->logs[slot].events.count;
        if (count <= limit_of(world, slot)) continue;
        const size_t oldest = count - limit_of(world, slot);
        if (gather_readers(world, slot, oldest) < oldest) serial_fail(world, WEFT_ERR_LIMIT);
    }
    serial_drop_read_events(world);
}

void serial_clear_events(weft_world *world) {
    for (size_t slot = 0; slot < world->type_count; slot++)
        gather_readers(world, slot, world->logs[slot].events.count);
    serial_drop_read_events(world);
}

weft_status serial_event_set_limit(weft_world *world, const weft_type *type, size_t count) {
    world->logs[serial_register(world, type)].limit = count;
    return WEFT_OK;
}

static weft_status append(weft_world *world, weft_entity to, const weft_type *type,
                          const void *data) {
    struct serial_log *log = &world->logs[serial_register(world, type)];
    LIST_PUSH(log->events, ((struct serial_event){to, serial_value(type, data)}));
    return WEFT_OK;
}

weft_status serial_send(weft_world *world, weft_entity to, const weft_type *type,
                        const void *data) {
    const size_t slot = serial_register(world, type);
    const size_t waiting = world->logs[slot].events.count - gather_readers(world, slot, 0);
    if (waiting >= limit_of(world, slot)) {
        void *value = serial_value(type, data);
        serial_replace(world, slot, &value, NULL);
        return serial_fail(world, WEFT_ERR_LIMIT);
    }
    append(world, to, type, data);
    if (!world->turn) serial_drop_read_events(world);
    return WEFT_OK;
}

weft_status serial_view_send(weft_view *view, weft_entity to, const weft_type *type,
                             const void *data) {
    return (view->world ? serial_send : append)(view->commands->world, to, type, data);
}

/** Shallow copies of the events, in the order of the pointers. */
static struct serial_batch batch_of(const struct serial_event *const *events, size_t count,
                                    size_t size) {
    const struct serial_batch batch = {heap_zeroed(count * size),
                                       heap_zeroed(count * sizeof(weft_entity)), count};
    for (size_t i = 0; i < count; i++) {
        memcpy(batch.values + i * size, events[i]->value, size);
        batch.targets[i] = events[i]->to;
    }
    return batch;
}

static int by_target(const void *left, const void *right) {
    const struct serial_event *a = *(const struct serial_event *const *)left;
    const struct serial_event *b = *(const struct serial_event *const *)right;
    if (a->to != b->to) return a->to < b->to ? -1 : 1;
    return (a > b) - (a < b);
}

void serial_deliver_events(weft_world *world, struct serial_turn *turn) {
    for (size_t slot = 0; slot < world->type_count; slot++) {
        if (!reads(turn->system, slot)) continue;
        const struct serial_log *log = &world->logs[slot];
        LIST(const struct serial_event *) news = {0};
        for (size_t *cursor = &turn->system->cursors[slot]; *cursor < log->events.count; ++*cursor)
            LIST_PUSH(news, &log->events.items[*cursor]);
        if (news.count == 0) continue;
        turn->events[slot] = batch_of(news.items, news.count, world->types[slot].size);
        qsort(news.items, news.count, sizeof(const struct serial_event *), by_target);
        turn->inboxes[slot] = batch_of(news.items, news.count, world->types[slot].size);
        free(news.items);
    }
}

const void *serial_events(const weft_view *view, const weft_type *type, size_t *count) {
    const weft_world *world = view->commands->world;
    const struct serial_batch *batch = &world->turn->events[serial_slot(world, type)];
    *count = batch->count;
    return batch->values;
}

const weft_entity *serial_event_targets(const weft_view *view, const weft_type *type) {
    const weft_world *world = view->commands->world;
    return world->turn->events[serial_slot(world, type)].targets;
}

static size_t count_below(const struct serial_batch *sorted, weft_entity entity) {
    size_t low = 0;
    for (size_t high = sorted->count; low < high;) {
        const size_t middle = (low + high) / 2;
        if (sorted->targets[middle] < entity) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

const void *serial_inbox(const weft_view *view, weft_entity entity, const weft_type *type,
                         size_t *count) {
    const weft_world *world = view->commands->world;
    const struct serial_batch *sorted = &world->turn->inboxes[serial_slot(world, type)];
    const size_t first = count_below(sorted, entity);
    *count = count_below(sorted, entity + 1) - first;
    return *count ? sorted->values + first * type->size : NULL;
}
