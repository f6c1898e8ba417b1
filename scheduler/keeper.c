/*
 * The entries that a schedule has in a ledger, unless it is a presentation:
 *
 *   the schedule                      a ticker
 *   each system                       a ticker, and the words listed below
 *   its further queries, if any       a cursor for each
 *   each type of event that it reads  how many wait for it, if any do
 *
 * What has no entry is put back to how it began, but for whether a system is enabled.
 */
#include "scheduler/keeper.h"

#include "core/base/mix.h"
#include "core/snapshot/kept.h"
#include "scheduler/schedule.h"

#include <float.h>

enum { FRAME, TICK, ELAPSED, ALPHA, OWED, TICKER_WORDS };
enum { ENABLED = TICKER_WORDS, QUEUED, DROPPED, CURSOR, SYSTEM_WORDS };

static uint64_t bits_of(double number) {
    uint64_t bits;
    memcpy(&bits, &number, sizeof bits);
    return bits;
}

static double number_in(uint64_t bits) {
    double number;
    memcpy(&number, &bits, sizeof number);
    return number;
}

static void give_ticker(const wf_ticker *ticker, uint64_t *words) {
    words[FRAME] = ticker->clock.frame;
    words[TICK] = ticker->clock.tick;
    words[ELAPSED] = bits_of(ticker->clock.elapsed);
    words[ALPHA] = bits_of(ticker->clock.alpha);
    words[OWED] = bits_of(ticker->owed);
}

/* No run may lead from a sound one to one that is not, so the counts may be anything. */
static bool is_sound_ticker(const uint64_t *words) {
    const double alpha = number_in(words[ALPHA]);
    const double owed = number_in(words[OWED]);
    return alpha >= 0 && alpha <= 1 - FLT_EPSILON / 2 && owed >= 0 && owed <= FLT_MAX;
}

static void take_ticker(wf_ticker *ticker, const uint64_t *words) {
    ticker->clock.frame = words[FRAME];
    ticker->clock.tick = words[TICK];
    ticker->clock.elapsed = number_in(words[ELAPSED]);
    ticker->clock.alpha = (float)number_in(words[ALPHA]);
    ticker->owed = number_in(words[OWED]);
}

/* Schedules may share a name, or have none. This counts the older ones with a slot below `limit`.
 * One that a value has ended gives up its slot, but keeps its rank: a load may be under way. */
static size_t count_namesakes(const weft_schedule *schedule, size_t limit) {
    size_t count = 0;
    for (const wf_attachment *older = schedule->attachment.next; older; older = older->next) {
        const weft_schedule *other = (const weft_schedule *)older;
        count += older->keeper == &wf_schedule_keeper && !other->presentation &&
                 other->slot < limit && (limit == SIZE_MAX || !older->ended) &&
                 strcmp(other->name, schedule->name) == 0;
    }
    return count;
}

size_t wf_free_slot(const weft_schedule *schedule) {
    size_t low = 0; /* All below it are taken. */
    for (size_t high = count_namesakes(schedule, SIZE_MAX); low < high;) {
        const size_t middle = (low + high + 1) / 2;
        if (count_namesakes(schedule, middle) == middle)
            low = middle;
        else
            high = middle - 1;
    }
    return low;
}

/* Other worlds know it by the order of making, which shifts when an older one ends. */
static uint64_t key_of(const weft_schedule *schedule) {
    return wf_mix(wf_mix_text(wf_mix_text(0, "schedule"), schedule->name),
                  count_namesakes(schedule, SIZE_MAX));
}

static uint64_t serial_of(const weft_schedule *schedule) {
    return wf_mix(wf_mix_text(0, schedule->name), schedule->slot);
}

static uint64_t key_in(const wf_taking *taking, const weft_schedule *schedule) {
    return wf_nameless_key(taking, key_of(schedule), "schedule", serial_of(schedule));
}

static uint64_t system_key(uint64_t schedule_key, const wf_system *system) {
    return wf_mix_text(schedule_key, system->info.name);
}

static uint64_t queries_key(uint64_t system_key) {
    return wf_mix_text(system_key, ""); /* No type has this name. */
}

static uint64_t port_key(uint64_t system_key, const wf_port *port) {
    return wf_mix_text(system_key, wf_event_type(port->queue)->name);
}

static size_t port_count(const wf_system *system) {
    return system->actor.ports ? system->actor.ports->count : 0;
}

static bool give_system(const wf_giving *giving, uint64_t key, const wf_system *system) {
    const weft_allocator *allocator = &giving->world->allocator;
    const size_t queries = system->actor.query_count;
    uint64_t *words = wf_ledger_add(giving->ledger, allocator, key, SYSTEM_WORDS);
    if (!words) return false;
    give_ticker(&system->ticker, words);
    words[ENABLED] = system->info.enabled;
    words[QUEUED] = system->info.commands_queued;
    words[DROPPED] = system->info.commands_dropped;
    words[CURSOR] = system->query ? wf_cursor_get(&system->query->cursor) : 0;
    if (queries) words = wf_ledger_add(giving->ledger, allocator, queries_key(key), queries);
    if (!words) return false;
    for (size_t i = 0; i < queries; i++)
        words[i] = wf_cursor_get(&system->cursors[i]);
    for (size_t i = 0; i < port_count(system); i++) {
        const wf_port *port = &system->actor.ports->items[i];
        if (!wf_kept_lag(port)) continue;
        words = wf_ledger_add(giving->ledger, allocator, port_key(key, port), 1);
        if (!words) return false;
        *words = wf_kept_lag(port);
    }
    return true;
}

static bool give(wf_attachment *attachment, const wf_giving *giving) {
    const weft_schedule *schedule = (weft_schedule *)attachment;
    if (schedule->presentation) return true;
    const uint64_t key = key_of(schedule);
    uint64_t *words = wf_give_nameless(giving, key, "schedule", serial_of(schedule), TICKER_WORDS);
    if (!words) return false;
    give_ticker(&schedule->ticker, words);
    for (size_t i = 0; i < schedule->roster.all.count; i++) {
        const wf_system *system = schedule->roster.all.items[i];
        if (!system->actor.removed && !give_system(giving, system_key(key, system), system))
            return false;
    }
    return true;
}

static bool is_sound_system(const wf_taking *taking, uint64_t key) {
    const wf_words cursors = wf_ledger_find(taking->ledger, queries_key(key));
    for (size_t i = 0; i < cursors.count; i++)
        if (cursors.items[i] >= taking->now) return false;
    const wf_words own = wf_ledger_find(taking->ledger, key);
    return !own.items || (own.count >= SYSTEM_WORDS && is_sound_ticker(own.items) &&
                          own.items[CURSOR] < taking->now);
}

static weft_status prepare(wf_attachment *attachment, const wf_taking *taking) {
    const weft_schedule *schedule = (weft_schedule *)attachment;
    if (schedule->presentation) return WEFT_OK;
    const uint64_t key = key_in(taking, schedule);
    const wf_words own = wf_ledger_find(taking->ledger, key);
    bool sound = !own.items || (own.count >= TICKER_WORDS && is_sound_ticker(own.items));
    for (size_t i = 0; sound && i < schedule->roster.all.count; i++)
        sound = is_sound_system(taking, system_key(key, schedule->roster.all.items[i]));
    return sound ? WEFT_OK : wf_refuse_words(taking, schedule->subject);
}

static void take_ports(const wf_taking *taking, uint64_t key, const wf_system *system) {
    for (size_t i = 0; i < port_count(system); i++) {
        wf_port *port = &system->actor.ports->items[i];
        const wf_event_queue *queue = port->queue;
        const wf_words lag = wf_ledger_find(taking->ledger, port_key(key, port));
        if (!lag.count || !wf_port_reads(port) || wf_event_type(queue)->transient) continue;
        const uint64_t held = queue->log.held.count;
        port->cursor = queue->end - (lag.items[0] < held ? lag.items[0] : held);
    }
}

static const uint64_t at_first[SYSTEM_WORDS];

static void take_system(const wf_taking *taking, weft_schedule *schedule, uint64_t key,
                        wf_system *system) {
    const wf_words found = wf_ledger_find(taking->ledger, key);
    const uint64_t *words = found.items ? found.items : at_first;
    take_ticker(&system->ticker, words);
    if (found.items && system->info.enabled != (words[ENABLED] != 0))
        weft_system_enable(schedule, system->info.name, words[ENABLED] != 0);
    system->info.commands_queued = words[QUEUED];
    system->info.commands_dropped = words[DROPPED];
    if (system->query) wf_cursor_set(&system->query->cursor, words[CURSOR]);
    const wf_words cursors = wf_ledger_find(taking->ledger, queries_key(key));
    for (size_t i = 0; i < system->actor.query_count; i++)
        wf_cursor_set(&system->cursors[i], i < cursors.count ? cursors.items[i] : 0);
    take_ports(taking, key, system);
}

static void take(wf_attachment *attachment, const wf_taking *taking) {
    weft_schedule *schedule = (weft_schedule *)attachment;
    if (schedule->presentation) return;
    const uint64_t key = key_in(taking, schedule);
    const wf_words own = wf_ledger_find(taking->ledger, key);
    take_ticker(&schedule->ticker, own.items ? own.items : at_first);
    for (size_t i = 0; i < schedule->roster.all.count; i++) {
        wf_system *system = schedule->roster.all.items[i];
        if (!system->actor.removed) take_system(taking, schedule, system_key(key, system), system);
    }
}

static unsigned lend(wf_attachment *attachment, wf_executor *executor) {
    weft_schedule *schedule = (weft_schedule *)attachment;
    *executor = wf_schedule_executor(schedule);
    return schedule->threads;
}

const wf_keeper wf_schedule_keeper = {.give = give, .prepare = prepare, .take = take, .lend = lend};
