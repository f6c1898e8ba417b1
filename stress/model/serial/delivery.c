/* What a reader is given in its turn: docs/events.md. */
#include "serial.h"

#include <stdlib.h>
#include <string.h>

typedef LIST(struct serial_entry *) entry_list;

/** Shallow copies of the events, in the order of the list. */
static struct serial_batch batch_of(const struct serial_reader *reader, entry_list entries,
                                    size_t size) {
    const size_t count = entries.count;
    if (count == 0) return (struct serial_batch){0};
    const struct serial_batch batch = {heap_zeroed(count * size),
                                       heap_zeroed(count * sizeof(weft_entity)),
                                       heap_zeroed(count * sizeof(size_t)), count};
    for (size_t i = 0; i < count; i++) {
        memcpy(batch.values + i * size, entries.items[i]->event->value, size);
        batch.targets[i] = entries.items[i]->event->to;
        batch.places[i] = (size_t)(entries.items[i] - reader->entries.items);
    }
    return batch;
}

void serial_free_batch(struct serial_batch batch) {
    free(batch.values);
    free(batch.targets);
    free(batch.places);
}

static int by_target(const void *left, const void *right) {
    const struct serial_entry *a = *(const struct serial_entry *const *)left;
    const struct serial_entry *b = *(const struct serial_entry *const *)right;
    if (a->event->to != b->event->to) return a->event->to < b->event->to ? -1 : 1;
    return (a > b) - (a < b);
}

/* A held event has been in the array before, and comes again only by inbox. */
static void deliver(weft_world *world, struct serial_turn *turn, size_t slot) {
    struct serial_reader *reader = &turn->system->readers[slot];
    entry_list news = {0};
    entry_list mail = {0};
    for (size_t i = 0; i < reader->entries.count; i++) {
        struct serial_entry *entry = &reader->entries.items[i];
        if (entry->state == SERIAL_WAITING && turn->system->presents &&
            serial_is_repeat(world, reader, entry->event))
            entry->state = SERIAL_HAD;
        if (entry->state == SERIAL_HAD) continue;
        if (entry->state == SERIAL_WAITING) LIST_PUSH(news, entry);
        LIST_PUSH(mail, entry);
        entry->state = SERIAL_OFFERED;
    }
    serial_forget_undone(world, reader);
    if (mail.count > 0) qsort(mail.items, mail.count, sizeof(struct serial_entry *), by_target);
    turn->events[slot] = batch_of(reader, news, world->types[slot].size);
    turn->inboxes[slot] = batch_of(reader, mail, world->types[slot].size);
    free(news.items);
    free(mail.items);
}

void serial_deliver_events(weft_world *world, struct serial_turn *turn) {
    for (size_t slot = 0; slot < world->type_count; slot++)
        if (turn->system->query.events >> slot & 1U) deliver(world, turn, slot);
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
    const size_t slot = serial_slot(world, type);
    const struct serial_batch *sorted = &world->turn->inboxes[slot];
    const size_t first = count_below(sorted, entity);
    *count = count_below(sorted, entity + 1) - first;
    for (size_t i = first; i < first + *count; i++)
        world->turn->system->readers[slot].entries.items[sorted->places[i]].state = SERIAL_HAD;
    return *count ? sorted->values + first * type->size : NULL;
}
