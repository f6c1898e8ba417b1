/* The model's events (docs/events.md). Each reader has its own list of the events sent to it. */
#include "stress/model/serial/serial.h"

#include <stdlib.h>
#include <string.h>

/* What a presentation's reader gets after a restore or a load. */

static void release_events(weft_world *world, serial_event_list *events) {
    for (size_t i = 0; i < events->count; i++)
        serial_release_event(world, events->items[i]);
    free(events->items);
    *events = (serial_event_list){0};
}

static void serial_forget_undone(weft_world *world, struct serial_reader *reader) {
    release_events(world, &reader->undone);
}

void serial_forget_history(weft_world *world, struct serial_reader *reader) {
    release_events(world, &reader->consumed);
    release_events(world, &reader->undone);
}

static bool are_equal(const weft_world *world, const struct serial_event *a,
                      const struct serial_event *b) {
    return a->to == b->to && a->tick == b->tick &&
           !serial_values_differ(&world->types[a->slot], a->value, b->value);
}

/** Removes one that equals `event`, if there is one. */
static bool take_equal(weft_world *world, serial_event_list *events,
                       const struct serial_event *event) {
    for (size_t i = events->count; i-- > 0;) {
        if (!are_equal(world, events->items[i], event)) continue;
        serial_release_event(world, events->items[i]);
        for (events->count--; i < events->count; i++)
            events->items[i] = events->items[i + 1];
        return true;
    }
    return false;
}

/** Records that the reader got the event. Returns true if it got an equal one in an undone tick. */
static bool serial_is_repeat(weft_world *world, struct serial_reader *reader,
                             struct serial_event *event) {
    if (event->epoch == 0) return false;
    event->references++;
    LIST_PUSH(reader->consumed, event);
    return take_equal(world, &reader->undone, event);
}

void serial_undo_events(weft_world *world, struct serial_system *system, size_t slot,
                        uint64_t epoch) {
    struct serial_reader *reader = &system->readers[slot];
    if (reader->undone.count == 0) reader->undone_at = world->epoch;
    /* Restoring a snapshot from before the events were undone makes them valid again. */
    while (epoch < reader->undone_at && reader->undone.count > 0) {
        reader->undone.count--;
        LIST_PUSH(reader->consumed, reader->undone.items[reader->undone.count]);
    }
    while (reader->consumed.count > 0 &&
           reader->consumed.items[reader->consumed.count - 1]->epoch > epoch) {
        reader->consumed.count--;
        LIST_PUSH(reader->undone, reader->consumed.items[reader->consumed.count]);
    }
    size_t count = 0;
    for (size_t i = 0; i < reader->entries.count; i++) {
        struct serial_entry entry = reader->entries.items[i];
        if (entry.event->epoch > epoch) {
            /* A reader that uses only inboxes has not seen a held event yet. */
            if (entry.state == SERIAL_HELD && !(system->query.arrays >> slot & 1U))
                take_equal(world, &reader->undone, entry.event);
            entry.state = SERIAL_CONSUMED;
        }
        /* A transient event still exists for the game, and so counts towards the limit. */
        if (entry.event->epoch <= epoch || world->types[slot].transient) {
            reader->entries.items[count++] = entry;
        } else {
            serial_release_event(world, entry.event);
        }
    }
    reader->entries.count = count;
}

void serial_hide_start_up(weft_world *world, size_t slot, uint64_t epoch) {
    struct serial_channel *channel = &world->channels[slot];
    bool is_presented = false;
    for (size_t i = 0; i < channel->readers.count; i++)
        is_presented |= channel->readers.items[i]->is_presentation;
    for (size_t i = 0; i < channel->start_up.entries.count; i++) {
        struct serial_entry *entry = &channel->start_up.entries.items[i];
        entry->hidden |=
            !world->types[slot].transient || (is_presented && entry->event->epoch > epoch);
    }
}

/* Sending events, and their limits. */

void serial_release_event(weft_world *world, struct serial_event *event) {
    if (--event->references > 0) return;
    serial_replace(world, event->slot, &event->value, NULL);
    free(event);
}

static void append_entry(struct serial_reader *reader, struct serial_entry entry) {
    entry.event->references++;
    LIST_PUSH(reader->entries, entry);
}

void serial_copy_entries(struct serial_reader *to, const struct serial_reader *from) {
    for (size_t i = 0; i < from->entries.count; i++)
        append_entry(to, from->entries.items[i]);
}

static void drop_oldest(weft_world *world, struct serial_reader *reader, size_t count) {
    if (count == 0) return;
    struct serial_entry *entries = reader->entries.items;
    for (size_t i = 0; i < count; i++)
        serial_release_event(world, entries[i].event);
    reader->entries.count -= count;
    memmove(entries, entries + count, reader->entries.count * sizeof *entries);
}

void serial_drop_entries(weft_world *world, struct serial_reader *reader) {
    drop_oldest(world, reader, reader->entries.count);
    free(reader->entries.items);
    reader->entries.items = NULL;
    reader->missed = 0;
}

static size_t limit_of(const weft_world *world, size_t slot) {
    const size_t limit = world->channels[slot].limit;
    return limit ? limit : WEFT_DEFAULT_EVENT_BYTES / (world->types[slot].size + 8);
}

/** Drops the oldest events beyond `max`, and returns how many of them were undelivered. */
static size_t keep_newest(weft_world *world, struct serial_reader *reader, size_t max) {
    size_t excess = reader->entries.count > max ? reader->entries.count - max : 0;
    while (excess < reader->entries.count && reader->entries.items[excess].state == SERIAL_CONSUMED)
        excess++;
    size_t lost = 0;
    for (size_t i = 0; i < excess; i++)
        lost += reader->entries.items[i].state <= SERIAL_HELD;
    drop_oldest(world, reader, excess);
    return lost;
}

static void count_lost(weft_world *world, struct serial_system *system, size_t slot,
                       uint64_t count) {
    if (count == 0) return;
    if (!system->readers[slot].has_lost && world->running && !system->is_presentation)
        serial_fail(world, WEFT_ERR_LIMIT);
    system->readers[slot].has_lost = true;
    system->info.events_lost += count;
}

static void enforce_limit(weft_world *world, size_t slot) {
    struct serial_channel *channel = &world->channels[slot];
    const size_t limit = limit_of(world, slot);
    channel->start_up.missed += keep_newest(world, &channel->start_up, limit);
    for (size_t i = 0; i < channel->readers.count; i++) {
        struct serial_system *system = channel->readers.items[i];
        count_lost(world, system, slot, keep_newest(world, &system->readers[slot], limit));
    }
}

void serial_start_reading(weft_world *world, struct serial_system *system, serial_mask types) {
    for (size_t slot = 0; slot < world->type_count; slot++) {
        if (!(types >> slot & 1U)) continue;
        struct serial_channel *channel = &world->channels[slot];
        LIST_PUSH(channel->readers, system);
        for (size_t i = 0; i < channel->start_up.entries.count; i++) {
            struct serial_entry entry = channel->start_up.entries.items[i];
            if (entry.hidden && system->is_presentation) entry.state = SERIAL_CONSUMED;
            append_entry(&system->readers[slot], entry);
        }
        system->readers[slot].missed = channel->start_up.missed;
    }
}

void serial_stop_reading(weft_world *world, struct serial_system *system, serial_mask types) {
    for (size_t slot = 0; slot < world->type_count; slot++) {
        if (!(types >> slot & 1U)) continue;
        serial_systems *readers = &world->channels[slot].readers;
        size_t index = 0;
        while (readers->items[index] != system)
            index++;
        readers->items[index] = readers->items[--readers->count];
        serial_drop_entries(world, &system->readers[slot]);
        serial_forget_history(world, &system->readers[slot]);
        system->readers[slot].has_lost = false;
    }
}

void serial_end_start_up(weft_world *world) {
    world->has_run = true;
    for (size_t slot = 0; slot < world->type_count; slot++) {
        struct serial_channel *channel = &world->channels[slot];
        serial_drop_entries(world, &channel->start_up);
        for (size_t i = 0; i < channel->readers.count; i++) {
            struct serial_system *system = channel->readers.items[i];
            count_lost(world, system, slot, system->readers[slot].missed);
            system->readers[slot].missed = 0;
        }
    }
}

static bool is_spawn_queued(const weft_world *world, weft_entity id) {
    const struct serial_entity *entity = serial_find(world, id);
    return entity && entity->spawn_queued;
}

/* Events are dropped in the order of sending, so a held one keeps the later ones too. */
static void retire_consumed(weft_world *world, struct serial_reader *reader, bool has_inbox) {
    size_t done = 0;
    for (size_t i = 0; i < reader->entries.count; i++) {
        struct serial_entry *entry = &reader->entries.items[i];
        if (entry->state == SERIAL_OFFERED || (entry->state == SERIAL_HELD && !has_inbox))
            entry->state = has_inbox && is_spawn_queued(world, entry->event->to) ? SERIAL_HELD
                                                                                 : SERIAL_CONSUMED;
        if (entry->state == SERIAL_CONSUMED && done == i) done++;
    }
    drop_oldest(world, reader, done);
}

void serial_release_held(weft_world *world, struct serial_system *system) {
    for (size_t slot = 0; slot < world->type_count; slot++)
        retire_consumed(world, &system->readers[slot], system->query.inboxes >> slot & 1U);
}

void serial_retire_events(weft_world *world) {
    for (size_t slot = 0; slot < world->type_count; slot++) {
        const serial_systems readers = world->channels[slot].readers;
        for (size_t i = 0; i < readers.count; i++)
            retire_consumed(world, &readers.items[i]->readers[slot],
                            readers.items[i]->query.inboxes >> slot & 1U);
        enforce_limit(world, slot);
    }
}

void serial_clear_events(weft_world *world) {
    for (size_t slot = 0; slot < world->type_count; slot++) {
        struct serial_channel *channel = &world->channels[slot];
        serial_drop_entries(world, &channel->start_up);
        for (size_t i = 0; i < channel->readers.count; i++)
            serial_drop_entries(world, &channel->readers.items[i]->readers[slot]);
    }
}

weft_status serial_event_set_limit(weft_world *world, const weft_type *type, size_t count) {
    world->channels[serial_register(world, type)].limit = count;
    return WEFT_OK;
}

static weft_status check_sender(weft_world *world, serial_systems readers) {
    for (size_t i = 0; i < readers.count; i++)
        if (!readers.items[i]->is_presentation) return serial_check_change(world);
    return WEFT_OK;
}

static weft_status send_to_readers(weft_world *world, weft_entity to, const weft_type *type,
                                   const void *data) {
    const size_t slot = serial_register(world, type);
    struct serial_channel *channel = &world->channels[slot];
    struct serial_event *event = heap_zeroed(sizeof *event);
    *event = (struct serial_event){.to = to,
                                   .slot = slot,
                                   .value = serial_value(type, data),
                                   .references = 1,
                                   .tick = world->tick,
                                   .epoch = world->mode == SERIAL_MODE_GAME ? world->epoch : 0};
    const weft_status status = check_sender(world, channel->readers);
    if (status == WEFT_OK && world->mode != SERIAL_MODE_DISCARD) {
        const struct serial_entry entry = {.event = event, .state = SERIAL_WAITING};
        if (!world->has_run) append_entry(&channel->start_up, entry);
        for (size_t i = 0; i < channel->readers.count; i++)
            append_entry(&channel->readers.items[i]->readers[slot], entry);
    }
    serial_release_event(world, event);
    return status;
}

weft_status serial_send(weft_world *world, weft_entity to, const weft_type *type,
                        const void *data) {
    const weft_status status = send_to_readers(world, to, type, data);
    enforce_limit(world, serial_slot(world, type));
    return status;
}

weft_status serial_view_send(weft_view *view, weft_entity to, const weft_type *type,
                             const void *data) {
    return (view->world ? serial_send : send_to_readers)(view->commands->world, to, type, data);
}

/* Delivering events to a reader in its turn. */

typedef LIST(struct serial_entry *) entry_list;

/** Shallow copies of the events, in the order of the list. */
static struct serial_event_array array_of(const struct serial_reader *reader, entry_list entries,
                                          size_t size) {
    const size_t count = entries.count;
    if (count == 0) return (struct serial_event_array){0};
    const struct serial_event_array array = {heap_zeroed(count * size),
                                             heap_zeroed(count * sizeof(weft_entity)),
                                             heap_zeroed(count * sizeof(size_t)), count};
    for (size_t i = 0; i < count; i++) {
        memcpy(array.values + i * size, entries.items[i]->event->value, size);
        array.targets[i] = entries.items[i]->event->to;
        array.indexes[i] = (size_t)(entries.items[i] - reader->entries.items);
    }
    return array;
}

void serial_free_event_array(struct serial_event_array array) {
    free(array.values);
    free(array.targets);
    free(array.indexes);
}

static int by_target(const void *left, const void *right) {
    const struct serial_entry *a = *(const struct serial_entry *const *)left;
    const struct serial_entry *b = *(const struct serial_entry *const *)right;
    if (a->event->to != b->event->to) return a->event->to < b->event->to ? -1 : 1;
    return (a > b) - (a < b);
}

/* A held event was in an earlier array, so it is delivered again only by inbox. */
static void deliver(weft_world *world, struct serial_turn *turn, size_t slot) {
    struct serial_reader *reader = &turn->system->readers[slot];
    entry_list fresh = {0};
    entry_list addressed = {0};
    for (size_t i = 0; i < reader->entries.count; i++) {
        struct serial_entry *entry = &reader->entries.items[i];
        if (entry->state == SERIAL_WAITING && turn->system->is_presentation &&
            serial_is_repeat(world, reader, entry->event))
            entry->state = SERIAL_CONSUMED;
        if (entry->state == SERIAL_CONSUMED) continue;
        if (entry->state == SERIAL_WAITING) LIST_PUSH(fresh, entry);
        LIST_PUSH(addressed, entry);
        entry->state = SERIAL_OFFERED;
    }
    serial_forget_undone(world, reader);
    if (addressed.count > 0)
        qsort(addressed.items, addressed.count, sizeof(struct serial_entry *), by_target);
    turn->events[slot] = array_of(reader, fresh, world->types[slot].size);
    turn->inboxes[slot] = array_of(reader, addressed, world->types[slot].size);
    free(fresh.items);
    free(addressed.items);
}

void serial_deliver_events(weft_world *world, struct serial_turn *turn) {
    for (size_t slot = 0; slot < world->type_count; slot++)
        if (turn->system->query.events >> slot & 1U) deliver(world, turn, slot);
}

const void *serial_events(const weft_view *view, const weft_type *type, size_t *count) {
    const weft_world *world = view->commands->world;
    const struct serial_event_array *array = &world->turn->events[serial_slot(world, type)];
    *count = array->count;
    return array->values;
}

const weft_entity *serial_event_targets(const weft_view *view, const weft_type *type) {
    const weft_world *world = view->commands->world;
    return world->turn->events[serial_slot(world, type)].targets;
}

static size_t count_below(const struct serial_event_array *sorted, weft_entity entity) {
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
    const struct serial_event_array *sorted = &world->turn->inboxes[slot];
    const size_t first = count_below(sorted, entity);
    *count = count_below(sorted, entity + 1) - first;
    for (size_t i = first; i < first + *count; i++)
        world->turn->system->readers[slot].entries.items[sorted->indexes[i]].state =
            SERIAL_CONSUMED;
    return *count ? sorted->values + first * type->size : NULL;
}

const void *serial_inbox_next(const weft_view *view, size_t *row, const weft_type *type,
                              size_t *count) {
    for (; *row < view->count; ++*row) {
        const void *values = serial_inbox(view, view->entities[*row], type, count);
        if (values) return values;
    }
    *row = view->count;
    *count = 0;
    return NULL;
}
