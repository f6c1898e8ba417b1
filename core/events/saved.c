#include "core/events/saved.h"

#include "core/base/mix.h"
#include "core/types/fields.h"
#include "core/types/values.h"

/* A port's words. A lag counts back from the end of the log. Format 1 has only the first. */
enum { CURSOR_LAG, LOST, FIRST_HELD_LAG };
enum { NEXT_TICK, HAS_BEGUN, TIME_WORDS };
enum { UNCLAIMED_LAG, UNCLAIMED_LOST, UNCLAIMED_WORDS };

static bool is_saved(const wf_port *port) {
    return wf_port_reads(port) && !port->actor->presents && !wf_event_type(port->queue)->transient;
}

static size_t lag_of(const wf_port *port) {
    return is_saved(port) ? (size_t)(port->queue->end - wf_first_needed(port)) : 0;
}

static size_t unclaimed_lag(const weft_world *world, const wf_event_queue *queue) {
    const bool counts = !world->run.has_begun && !wf_event_type(queue)->transient;
    return counts ? (size_t)(queue->end - queue->unclaimed) : 0;
}

wf_event_span wf_saved_events(const weft_world *world, const wf_event_queue *queue, bool for_file) {
    size_t count = for_file ? 0 : unclaimed_lag(world, queue);
    for (const wf_port *port = queue->ports; port; port = port->next)
        count = wf_max(count, lag_of(port));
    return wf_logged_from(queue, queue->end - count);
}

uint64_t wf_readers_hash(const wf_event_queue *queue) {
    /* A sum, since the order in which readers were added has no effect on what they get. */
    uint64_t readers = 0;
    for (const wf_port *port = queue->ports; port; port = port->next) {
        if (!lag_of(port)) continue;
        uint64_t hash = wf_mix(wf_mix_text(0, port->actor->name), queue->end - port->cursor);
        for (size_t i = 0; i < port->held.count; i++)
            hash = wf_mix(hash, queue->end - port->held.items[i]);
        readers += hash;
    }
    return readers;
}

uint64_t wf_events_hash(const weft_world *world) {
    uint64_t hash = 0;
    for (const wf_event_queue *queue = wf_first_event_queue(world); queue; queue = queue->next) {
        const weft_type *type = wf_event_type(queue);
        const wf_event_span log = wf_saved_events(world, queue, true);
        if (!log.count) continue;
        hash = wf_mix_text(hash, type->name);
        for (size_t i = 0; i < log.count; i++)
            hash = wf_hash_value(wf_mix(hash, log.to[i]), type, log.values + i * type->size);
        hash = wf_mix(hash, wf_readers_hash(queue));
    }
    return hash;
}

static uint64_t port_key(uint64_t system_key, const wf_port *port) {
    return wf_mix_text(system_key, wf_event_type(port->queue)->name);
}

static uint64_t missed_key(uint64_t system_key, const wf_port *port) {
    return wf_mix_text(port_key(system_key, port), "missed");
}

/* Apart from the port's other words, since only a world at start-up has it. */
static bool give_missed(const wf_giving *giving, uint64_t system_key, const wf_port *port) {
    if (!is_saved(port) || !port->missed) return true;
    uint64_t *word =
        wf_ledger_add(giving->ledger, &giving->world->allocator, missed_key(system_key, port), 1);
    if (word) *word = port->missed;
    return word;
}

bool wf_ports_give(const wf_giving *giving, uint64_t system_key, const wf_actor *actor) {
    for (size_t i = 0; i < wf_port_count(actor); i++) {
        const wf_port *port = &actor->ports->items[i];
        if (!giving->for_file && !give_missed(giving, system_key, port)) return false;
        if (!is_saved(port) || (!lag_of(port) && !port->lost)) continue;
        uint64_t *words =
            wf_ledger_add(giving->ledger, &giving->world->allocator, port_key(system_key, port),
                          FIRST_HELD_LAG + port->held.count);
        if (!words) return false;
        words[CURSOR_LAG] = port->queue->end - port->cursor;
        words[LOST] = port->lost;
        for (size_t k = 0; k < port->held.count; k++)
            words[FIRST_HELD_LAG + k] = port->queue->end - port->held.items[k];
    }
    return true;
}

bool wf_ports_prepare(const wf_taking *taking, uint64_t system_key, const wf_actor *actor) {
    for (size_t i = 0; i < wf_port_count(actor); i++) {
        wf_port *port = &actor->ports->items[i];
        const size_t count = wf_ledger_find(taking->ledger, port_key(system_key, port)).count;
        if (count > FIRST_HELD_LAG &&
            !WF_RESERVE(&taking->world->allocator, &port->held, count - FIRST_HELD_LAG))
            return false;
    }
    return true;
}

/* The words may be from a forged file, or from a world that had more events of the type. */
static void take_port(wf_port *port, wf_words words) {
    const wf_event_queue *queue = port->queue;
    const uint64_t restored = queue->restored_end - queue->restored;
    const uint64_t lag = wf_word(words, CURSOR_LAG);
    port->cursor = queue->end - (lag < restored ? lag : restored);
    port->lost = wf_word(words, LOST);
    port->held.count = 0;
    uint64_t most = restored;
    for (size_t i = FIRST_HELD_LAG; port->has_inbox && i < words.count; i++) {
        if (words.items[i] > most || words.items[i] <= lag) continue;
        WF_PUT(&port->held, queue->end - words.items[i]);
        most = words.items[i] - 1;
    }
}

void wf_ports_take(const wf_taking *taking, uint64_t system_key, const wf_actor *actor) {
    for (size_t i = 0; i < wf_port_count(actor); i++) {
        wf_port *port = &actor->ports->items[i];
        if (!is_saved(port)) continue;
        take_port(port, wf_ledger_find(taking->ledger, port_key(system_key, port)));
        port->missed = wf_word(wf_ledger_find(taking->ledger, missed_key(system_key, port)), 0);
    }
}

static uint64_t time_key(void) {
    return wf_mix_text(0, "event time");
}

static uint64_t unclaimed_key(const weft_type *type) {
    return wf_mix_text(wf_mix_text(0, "unclaimed events"), type->name);
}

bool wf_events_give(const wf_giving *giving) {
    const weft_world *world = giving->world;
    if (giving->for_file) return true;
    uint64_t *words = wf_ledger_add(giving->ledger, &world->allocator, time_key(), TIME_WORDS);
    if (!words) return false;
    words[NEXT_TICK] = world->run.next_tick;
    words[HAS_BEGUN] = world->run.has_begun;
    for (const wf_event_queue *queue = wf_first_event_queue(world); queue; queue = queue->next) {
        if (!unclaimed_lag(world, queue)) continue;
        words = wf_ledger_add(giving->ledger, &world->allocator,
                              unclaimed_key(wf_event_type(queue)), UNCLAIMED_WORDS);
        if (!words) return false;
        words[UNCLAIMED_LAG] = unclaimed_lag(world, queue);
        words[UNCLAIMED_LOST] = queue->unclaimed_lost;
    }
    return true;
}

bool wf_has_unclaimed_events(const wf_ledger *ledger, const weft_type *type) {
    return wf_ledger_find(ledger, unclaimed_key(type)).items;
}

bool wf_events_go_back_to_start(const wf_taking *taking) {
    const wf_words words = wf_ledger_find(taking->ledger, time_key());
    return !taking->from_file && !wf_word(words, HAS_BEGUN);
}

void wf_events_take_time(const wf_taking *taking) {
    wf_run *run = &taking->world->run;
    for (wf_event_queue *queue = wf_first_event_queue(taking->world); queue && run->has_begun;
         queue = queue->next)
        queue->unclaimed = queue->end;
    run->next_tick = wf_word(wf_ledger_find(taking->ledger, time_key()), NEXT_TICK);
    /* Another world's past does not end this one's start-up. */
    run->has_begun = !wf_events_go_back_to_start(taking) && (run->has_begun || taking->at_home);
}

bool wf_event_queue_reserve_restore(const weft_world *world, wf_event_queue *queue, size_t count) {
    return wf_event_buffer_reserve(&queue->log, &world->allocator, wf_event_type(queue), count) &&
           WF_RESERVE(&world->allocator, &queue->origins.all, queue->origins.all.count + 1);
}

static void renumber(uint64_t *number, uint64_t first, uint64_t end) {
    if (*number > first) *number = *number < end ? first : *number - (end - first);
}

/* Destroys the events from `first` up to `end`, which no reader needs, and closes the gap. */
static void cut_log(weft_world *world, wf_event_queue *queue, uint64_t first, uint64_t end) {
    const weft_type *type = wf_event_type(queue);
    const wf_event_span cut = wf_logged_from(queue, first);
    const wf_event_span rest = wf_logged_from(queue, end);
    wf_values_destroy(world, type, cut.values, (size_t)(end - first));
    if (cut.count && rest.count) {
        memmove(cut.to, rest.to, rest.count * sizeof *rest.to);
        memmove(cut.values, rest.values, rest.count * type->size);
    }
    queue->log.held.count -= (size_t)(end - first);
    queue->end -= end - first;
    for (wf_port *port = queue->ports; port; port = port->next) {
        renumber(&port->cursor, first, end);
        for (size_t i = 0; i < port->held.count; i++)
            renumber(&port->held.items[i], first, end);
    }
}

/* Leaves only what presentations may get, so that nothing else counts towards their limit. No
 * event before number `from` is hidden. */
static void cut_hidden(weft_world *world, wf_event_queue *queue, uint64_t from) {
    wf_origins *origins = &queue->origins;
    if (!queue->presenters) {
        cut_log(world, queue, wf_first_logged(queue), queue->end);
        origins->all.count = origins->expired = 0;
        return;
    }
    size_t kept = origins->all.count;
    while (kept > origins->expired && origins->all.items[kept - 1].first >= from)
        kept--;
    uint64_t removed = 0;
    for (size_t i = kept; i < origins->all.count; i++) {
        wf_origin origin = origins->all.items[i];
        if (origin.first < wf_first_logged(queue) + removed)
            origin.first = wf_first_logged(queue) + removed;
        origin.first -= removed;
        const uint64_t end =
            i + 1 < origins->all.count ? origins->all.items[i + 1].first - removed : queue->end;
        if (origin.hidden) {
            cut_log(world, queue, origin.first, end);
            removed += end - origin.first;
        } else {
            origins->all.items[kept++] = origin;
        }
    }
    origins->all.count = kept;
}

void wf_event_queue_restore(const wf_taking *taking, wf_event_queue *queue, wf_event_span events) {
    const weft_type *type = wf_event_type(queue);
    const uint64_t undone = wf_replay_undo(taking->world, queue, taking->at_home ? taking->now : 0);
    if (type->transient) return;
    cut_hidden(taking->world, queue, undone < queue->restored ? undone : queue->restored);
    if (events.count) wf_origins_note_restored(taking->world, queue);
    wf_event_buffer_append(&queue->log, type, events);
    queue->restored = queue->end;
    queue->restored_end = queue->end += events.count;
    for (wf_port *port = queue->ports; port; port = port->next) {
        if (!port->actor->presents) port->held.count = 0;
        if (!port->actor->presents || port->cursor == queue->restored) port->cursor = queue->end;
    }
    const wf_words unclaimed = wf_ledger_find(taking->ledger, unclaimed_key(type));
    queue->unclaimed = queue->end - wf_min(wf_word(unclaimed, UNCLAIMED_LAG), events.count);
    queue->unclaimed_lost = wf_word(unclaimed, UNCLAIMED_LOST);
}
