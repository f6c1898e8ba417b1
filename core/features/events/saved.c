/*
 * The events' saved state: how far each reader lags, and the events of start-up. Positions are
 * saved as lags behind the end of the log, since a restore renumbers the events. module.c saves the
 * events themselves.
 */
#include "core/base/hash.h"
#include "core/features/events/events.h"

/* The words of a port's entry. Format 1 has only the first. */
enum { CURSOR_LAG, LOST, FIRST_POSTPONED_LAG };
/* Those of the entry for the time, and of the entry for a type's events of start-up. */
enum { NEXT_TICK, HAS_BEGUN, TIME_WORDS };
enum { UNCLAIMED_LAG, UNCLAIMED_LOST, UNCLAIMED_WORDS };

/* Which events are saved. */

static bool is_saved(const wf_port *port) {
    return wf_port_reads(port) && !port->system->presents && !wf_event_type(port->queue)->transient;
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
        uint64_t hash = wf_mix(wf_mix_text(0, port->system->name), queue->end - port->cursor);
        for (size_t i = 0; i < port->postponed.count; i++)
            hash = wf_mix(hash, queue->end - port->postponed.items[i]);
        readers += hash;
    }
    return readers;
}

/* The ports' entries. */

static uint64_t port_key(uint64_t system_key, const wf_port *port) {
    return wf_mix_text(system_key, wf_event_type(port->queue)->name);
}

static uint64_t missed_key(uint64_t system_key, const wf_port *port) {
    return wf_mix_text(port_key(system_key, port), "missed");
}

/* A separate entry, since only a world at start-up has it. */
static bool save_missed(const wf_save_context *saving, uint64_t system_key, const wf_port *port) {
    if (!is_saved(port) || !port->missed) return true;
    uint64_t *word = wf_saved_state_add(saving->saved_state, &saving->world->allocator,
                                        missed_key(system_key, port), 1);
    if (word) *word = port->missed;
    return word;
}

bool wf_ports_save(const wf_save_context *saving, uint64_t system_key,
                   const wf_system_context *system) {
    for (size_t i = 0; i < wf_port_count(system); i++) {
        const wf_port *port = &system->ports->items[i];
        if (!saving->for_file && !save_missed(saving, system_key, port)) return false;
        if (!is_saved(port) || (!lag_of(port) && !port->lost)) continue;
        uint64_t *words = wf_saved_state_add(saving->saved_state, &saving->world->allocator,
                                             port_key(system_key, port),
                                             FIRST_POSTPONED_LAG + port->postponed.count);
        if (!words) return false;
        words[CURSOR_LAG] = port->queue->end - port->cursor;
        words[LOST] = port->lost;
        for (size_t k = 0; k < port->postponed.count; k++)
            words[FIRST_POSTPONED_LAG + k] = port->queue->end - port->postponed.items[k];
    }
    return true;
}

bool wf_ports_prepare_load(const wf_load_context *loading, uint64_t system_key,
                           const wf_system_context *system) {
    for (size_t i = 0; i < wf_port_count(system); i++) {
        wf_port *port = &system->ports->items[i];
        const size_t count =
            wf_saved_state_find(loading->saved_state, port_key(system_key, port)).count;
        if (count > FIRST_POSTPONED_LAG &&
            !WF_RESERVE(&loading->world->allocator, &port->postponed, count - FIRST_POSTPONED_LAG))
            return false;
    }
    return true;
}

/* The words may be from a forged file, or from a world that had more events of the type. */
static void load_port(wf_port *port, wf_words words) {
    const wf_event_queue *queue = port->queue;
    const uint64_t restored = queue->restored_end - queue->restored;
    const uint64_t lag = wf_word(words, CURSOR_LAG);
    port->cursor = queue->end - (lag < restored ? lag : restored);
    port->lost = wf_word(words, LOST);
    port->postponed.count = 0;
    uint64_t max_count = restored;
    for (size_t i = FIRST_POSTPONED_LAG; port->has_inbox && i < words.count; i++) {
        if (words.items[i] > max_count || words.items[i] <= lag) continue;
        WF_PUT(&port->postponed, queue->end - words.items[i]);
        max_count = words.items[i] - 1;
    }
}

void wf_ports_load(const wf_load_context *loading, uint64_t system_key,
                   const wf_system_context *system) {
    for (size_t i = 0; i < wf_port_count(system); i++) {
        wf_port *port = &system->ports->items[i];
        if (!is_saved(port)) continue;
        load_port(port, wf_saved_state_find(loading->saved_state, port_key(system_key, port)));
        port->missed =
            wf_word(wf_saved_state_find(loading->saved_state, missed_key(system_key, port)), 0);
    }
}

/* The world's entries. */

static uint64_t time_key(void) {
    return wf_mix_text(0, "event time");
}

static uint64_t unclaimed_key(const weft_type *type) {
    return wf_mix_text(wf_mix_text(0, "unclaimed events"), type->name);
}

bool wf_events_save(wf_module *module, const wf_save_context *saving) {
    const weft_world *world = module->world;
    if (saving->for_file) return true;
    uint64_t *words =
        wf_saved_state_add(saving->saved_state, &world->allocator, time_key(), TIME_WORDS);
    if (!words) return false;
    words[NEXT_TICK] = world->run.next_tick;
    words[HAS_BEGUN] = world->run.has_begun;
    for (const wf_event_queue *queue = wf_first_event_queue(world); queue; queue = queue->next) {
        if (!unclaimed_lag(world, queue)) continue;
        words = wf_saved_state_add(saving->saved_state, &world->allocator,
                                   unclaimed_key(wf_event_type(queue)), UNCLAIMED_WORDS);
        if (!words) return false;
        words[UNCLAIMED_LAG] = unclaimed_lag(world, queue);
        words[UNCLAIMED_LOST] = queue->unclaimed_lost;
    }
    return true;
}

bool wf_has_unclaimed_events(const wf_saved_state *saved_state, const weft_type *type) {
    return wf_saved_state_find(saved_state, unclaimed_key(type)).items;
}

bool wf_events_go_back_to_start(const wf_load_context *loading) {
    const wf_words words = wf_saved_state_find(loading->saved_state, time_key());
    return !loading->from_file && !wf_word(words, HAS_BEGUN);
}

void wf_events_load_time(const wf_load_context *loading) {
    wf_run *run = &loading->world->run;
    for (wf_event_queue *queue = wf_first_event_queue(loading->world); queue && run->has_begun;
         queue = queue->next)
        queue->unclaimed = queue->end;
    run->next_tick = wf_word(wf_saved_state_find(loading->saved_state, time_key()), NEXT_TICK);
    /* Restoring another world's state does not end this world's start-up. */
    run->has_begun =
        !wf_events_go_back_to_start(loading) && (run->has_begun || loading->same_world);
}

/* Restoring a queue. */

bool wf_event_queue_reserve_restore(const weft_world *world, wf_event_queue *queue, size_t count) {
    return wf_event_buffer_reserve(&queue->log, &world->allocator, wf_event_type(queue), count) &&
           WF_RESERVE(&world->allocator, &queue->origins.all, queue->origins.all.count + 1);
}

void wf_event_queue_restore(const wf_load_context *loading, wf_event_queue *queue,
                            wf_event_span events) {
    const weft_type *type = wf_event_type(queue);
    const uint64_t undone =
        wf_replay_undo(loading->world, queue, loading->same_world ? loading->now : 0);
    if (type->transient) return;
    wf_event_queue_compact(loading->world, queue,
                           undone < queue->restored ? undone : queue->restored);
    if (events.count) wf_origins_add_restored(loading->world, queue);
    wf_event_buffer_append(&queue->log, type, events);
    queue->restored = queue->end;
    queue->restored_end = queue->end += events.count;
    for (wf_port *port = queue->ports; port; port = port->next) {
        if (!port->system->presents) port->postponed.count = 0;
        if (!port->system->presents || port->cursor == queue->restored) port->cursor = queue->end;
    }
    const wf_words unclaimed = wf_saved_state_find(loading->saved_state, unclaimed_key(type));
    queue->unclaimed = queue->end - wf_min(wf_word(unclaimed, UNCLAIMED_LAG), events.count);
    queue->unclaimed_lost = wf_word(unclaimed, UNCLAIMED_LOST);
}
