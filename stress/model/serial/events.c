/* The model's events: docs/events.md. Each reader has its own list of those sent to it. */
#include "serial.h"

#include <stdlib.h>
#include <string.h>

void serial_release_event(weft_world *world, struct serial_event *event) {
    if (--event->holders > 0) return;
    serial_replace(world, event->slot, &event->value, NULL);
    free(event);
}

static void append(struct serial_reader *reader, struct serial_entry entry) {
    entry.event->holders++;
    LIST_PUSH(reader->entries, entry);
}

void serial_copy_entries(struct serial_reader *to, const struct serial_reader *from) {
    for (size_t i = 0; i < from->entries.count; i++)
        append(to, from->entries.items[i]);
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

/** Returns how many of those that go it had yet to get. */
static size_t keep_newest(weft_world *world, struct serial_reader *reader, size_t most) {
    size_t excess = reader->entries.count > most ? reader->entries.count - most : 0;
    while (excess < reader->entries.count && reader->entries.items[excess].state == SERIAL_HAD)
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
    if (!system->readers[slot].has_lost && world->running && !system->presents)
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
            if (entry.hidden && system->presents) entry.state = SERIAL_HAD;
            append(&system->readers[slot], entry);
        }
        system->readers[slot].missed = channel->start_up.missed;
    }
}

void serial_stop_reading(weft_world *world, struct serial_system *system, serial_mask types) {
    for (size_t slot = 0; slot < world->type_count; slot++) {
        if (!(types >> slot & 1U)) continue;
        serial_systems *readers = &world->channels[slot].readers;
        size_t place = 0;
        while (readers->items[place] != system)
            place++;
        readers->items[place] = readers->items[--readers->count];
        serial_drop_entries(world, &system->readers[slot]);
        serial_forget_history(world, &system->readers[slot]);
        system->readers[slot].has_lost = false;
    }
}

void serial_end_start_up(weft_world *world) {
    world->has_begun = true;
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

static bool is_unborn(const weft_world *world, weft_entity id) {
    const struct serial_entity *entity = serial_find(world, id);
    return entity && entity->unborn;
}

/* Events end in the order of sending, so one that is held keeps the later ones. */
static void settle_reader(weft_world *world, struct serial_reader *reader, bool has_inbox) {
    size_t done = 0;
    for (size_t i = 0; i < reader->entries.count; i++) {
        struct serial_entry *entry = &reader->entries.items[i];
        if (entry->state == SERIAL_OFFERED || (entry->state == SERIAL_HELD && !has_inbox))
            entry->state =
                has_inbox && is_unborn(world, entry->event->to) ? SERIAL_HELD : SERIAL_HAD;
        if (entry->state == SERIAL_HAD && done == i) done++;
    }
    drop_oldest(world, reader, done);
}

void serial_release_held(weft_world *world, struct serial_system *system) {
    for (size_t slot = 0; slot < world->type_count; slot++)
        settle_reader(world, &system->readers[slot], system->query.inboxes >> slot & 1U);
}

void serial_settle_events(weft_world *world) {
    for (size_t slot = 0; slot < world->type_count; slot++) {
        const serial_systems readers = world->channels[slot].readers;
        for (size_t i = 0; i < readers.count; i++)
            settle_reader(world, &readers.items[i]->readers[slot],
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
        if (!readers.items[i]->presents) return serial_check_change(world);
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
                                   .holders = 1,
                                   .tick = world->tick,
                                   .epoch = world->role == SERIAL_PLAYING ? world->epoch : 0};
    const weft_status status = check_sender(world, channel->readers);
    if (status == WEFT_OK && world->role != SERIAL_DISCARDING) {
        const struct serial_entry entry = {.event = event, .state = SERIAL_WAITING};
        if (!world->has_begun) append(&channel->start_up, entry);
        for (size_t i = 0; i < channel->readers.count; i++)
            append(&channel->readers.items[i]->readers[slot], entry);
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
