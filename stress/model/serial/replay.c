/* What a presentation's reader gets after a restore or a load: docs/snapshots.md. */
#include "serial.h"

#include <stdlib.h>

static void forget(weft_world *world, serial_event_list *events) {
    for (size_t i = 0; i < events->count; i++)
        serial_release_event(world, events->items[i]);
    free(events->items);
    *events = (serial_event_list){0};
}

void serial_forget_undone(weft_world *world, struct serial_reader *reader) {
    forget(world, &reader->undone);
}

void serial_forget_history(weft_world *world, struct serial_reader *reader) {
    forget(world, &reader->had);
    forget(world, &reader->undone);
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

bool serial_is_repeat(weft_world *world, struct serial_reader *reader, struct serial_event *event) {
    if (event->epoch == 0) return false;
    event->holders++;
    LIST_PUSH(reader->had, event);
    return take_equal(world, &reader->undone, event);
}

void serial_undo_events(weft_world *world, struct serial_system *system, size_t slot,
                        uint64_t epoch) {
    struct serial_reader *reader = &system->readers[slot];
    if (reader->undone.count == 0) reader->undone_at = world->epoch;
    /* A snapshot from before they were undone makes them stand again. */
    while (epoch < reader->undone_at && reader->undone.count > 0) {
        reader->undone.count--;
        LIST_PUSH(reader->had, reader->undone.items[reader->undone.count]);
    }
    while (reader->had.count > 0 && reader->had.items[reader->had.count - 1]->epoch > epoch) {
        reader->had.count--;
        LIST_PUSH(reader->undone, reader->had.items[reader->had.count]);
    }
    size_t kept = 0;
    for (size_t i = 0; i < reader->entries.count; i++) {
        struct serial_entry entry = reader->entries.items[i];
        if (entry.event->epoch > epoch) {
            /* A reader of inboxes alone has yet to see an event that is held. */
            if (entry.state == SERIAL_HELD && !(system->query.arrays >> slot & 1U))
                take_equal(world, &reader->undone, entry.event);
            entry.state = SERIAL_HAD;
        }
        /* A transient event still exists for the game, and so counts towards the limit. */
        if (entry.event->epoch <= epoch || world->types[slot].transient) {
            reader->entries.items[kept++] = entry;
        } else {
            serial_release_event(world, entry.event);
        }
    }
    reader->entries.count = kept;
}

void serial_hide_start_up(weft_world *world, size_t slot, uint64_t epoch) {
    struct serial_channel *channel = &world->channels[slot];
    bool is_presented = false;
    for (size_t i = 0; i < channel->readers.count; i++)
        is_presented |= channel->readers.items[i]->presents;
    for (size_t i = 0; i < channel->start_up.entries.count; i++) {
        struct serial_entry *entry = &channel->start_up.entries.items[i];
        entry->hidden |=
            !world->types[slot].transient || (is_presented && entry->event->epoch > epoch);
    }
}
