/*
 * The entries that a schedule has in a ledger, unless it is a presentation:
 *
 *   the schedule                      a ticker
 *   each system                       a ticker, and the words listed below
 *   its further queries, if any       a cursor for each
 *   each type of event that it reads  which wait for it, if any do
 *
 * What has no entry is put back to how it began, but for whether a system is enabled.
 */
#include "scheduler/keeper.h"

#include "core/base/mix.h"
#include "core/events/saved.h"
#include "core/query/effects.h"
#include "scheduler/schedule.h"

#include <float.h>

/* A ticker is in two parts, since format 1 has only the first, and a system's words between. */
enum { FRAME, TICK, ELAPSED, ALPHA, OWED, CLOCK_WORDS };
enum { SKIPPED, INEXACT, ORIGIN_ELAPSED, ORIGIN_TICK, DETAIL_WORDS };
enum { SCHEDULE_WORDS = CLOCK_WORDS + DETAIL_WORDS };
enum {
    ENABLED = CLOCK_WORDS,
    QUEUED,
    DROPPED,
    CURSOR,
    SYSTEM_DETAIL,
    EVENTS_LOST = SYSTEM_DETAIL + DETAIL_WORDS,
    HAS_NO_STEP,
    SYSTEM_WORDS
};

#define TICKER_NAMES(detail)                                                                       \
    [FRAME] = {.name = "frame"}, [TICK] = {.name = "tick"},                                        \
    [ELAPSED] = {.name = "elapsed", .is_double = true},                                            \
    [ALPHA] = {.name = "alpha", .is_double = true},                                                \
    [OWED] = {.name = "time owed", .is_double = true}, [(detail) + SKIPPED] = {.name = "skipped"}, \
    [(detail) + INEXACT] = {.name = "time since a whole step", .is_double = true},                 \
    [(detail) + ORIGIN_TICK] = {.name = "tick at which the step changed"}

static const wf_word_name schedule_words[SCHEDULE_WORDS] = {TICKER_NAMES(CLOCK_WORDS)};
static const wf_word_name system_words[SYSTEM_WORDS] = {
    TICKER_NAMES(SYSTEM_DETAIL), [ENABLED] = {.name = "enabled", .at_first = 1},
    [QUEUED] = {.name = "commands_queued"}, [DROPPED] = {.name = "commands_dropped"},
    [EVENTS_LOST] = {.name = "events_lost"}};
static const wf_schema schedule_schema = {WEFT_DIFFERENCE_CLOCK, "schedule", schedule_words,
                                          SCHEDULE_WORDS};
static const wf_schema system_schema = {WEFT_DIFFERENCE_SYSTEM, "system", system_words,
                                        SYSTEM_WORDS};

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

static void give_ticker(const wf_ticker *ticker, uint64_t *words, size_t detail) {
    words[FRAME] = ticker->clock.frame;
    words[TICK] = ticker->clock.tick;
    words[ELAPSED] = bits_of(ticker->clock.elapsed);
    words[ALPHA] = bits_of(ticker->clock.alpha);
    words[OWED] = bits_of(ticker->owed);
    words[detail + SKIPPED] = ticker->clock.skipped;
    words[detail + INEXACT] = bits_of(ticker->inexact);
    words[detail + ORIGIN_ELAPSED] = bits_of(ticker->origin_elapsed);
    words[detail + ORIGIN_TICK] = ticker->origin_tick;
}

/* No run may lead from a sound one to one that is not, so the counts may be anything. */
static bool is_sound_ticker(wf_words words) {
    const double alpha = number_in(wf_word(words, ALPHA));
    const double owed = number_in(wf_word(words, OWED));
    return alpha >= 0 && alpha <= 1 - FLT_EPSILON / 2 && owed >= 0 && owed <= FLT_MAX;
}

static wf_ticker ticker_in(wf_words words, size_t detail) {
    return (wf_ticker){.owed = number_in(wf_word(words, OWED)),
                       .inexact = number_in(wf_word(words, detail + INEXACT)),
                       .origin_elapsed = number_in(wf_word(words, detail + ORIGIN_ELAPSED)),
                       .origin_tick = wf_word(words, detail + ORIGIN_TICK),
                       .clock = {.frame = wf_word(words, FRAME),
                                 .tick = wf_word(words, TICK),
                                 .elapsed = number_in(wf_word(words, ELAPSED)),
                                 .alpha = (float)number_in(wf_word(words, ALPHA)),
                                 .skipped = wf_word(words, detail + SKIPPED)}};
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

static weft_status check_system(const weft_world *world, const char *call,
                                const wf_system *system) {
    const wf_actor *actor = &system->actor;
    weft_status status = WEFT_OK;
    if (actor->direct) return status; /* Its loops count one by one, as those outside a run do. */
    const wf_effects effects = wf_effects_of_system(world, actor);
    if (system->query)
        status = wf_check_filter_effects(world, call, actor->name, system->query, effects);
    for (size_t i = 0; i < actor->query_count && status == WEFT_OK; i++)
        status = wf_check_filter_effects(world, call, actor->name, actor->queries[i], effects);
    return status;
}

static weft_status check(const wf_attachment *attachment, const char *call) {
    const weft_schedule *schedule = (const weft_schedule *)attachment;
    weft_status status = WEFT_OK;
    for (size_t i = 0;
         !schedule->presentation && i < schedule->roster.all.count && status == WEFT_OK; i++)
        status = check_system(schedule->world, call, schedule->roster.all.items[i]);
    return status;
}

static bool give_filter(const wf_giving *giving, uint64_t key, const wf_system *system,
                        const weft_query *query, const wf_cursor *cursor) {
    return !query || !query->filters || wf_sees_restores(&system->actor, query) ||
           wf_give_filter(giving, key, system->info.name, query, cursor);
}

static bool give_cursors(const wf_giving *giving, uint64_t key, const wf_system *system) {
    const size_t count = system->actor.query_count;
    if (!give_filter(giving, key, system, system->query,
                     system->query ? &system->query->cursor : NULL))
        return false;
    if (!count) return true;
    uint64_t *words =
        wf_ledger_add(giving->ledger, &giving->world->allocator, queries_key(key), count);
    if (!words) return false;
    for (size_t i = 0; i < count; i++)
        words[i] = wf_cursor_get(&system->cursors[i]);
    for (size_t i = 0; i < count; i++)
        if (!give_filter(giving, wf_mix(queries_key(key), i + 1), system, system->queries[i],
                         &system->cursors[i]))
            return false;
    return true;
}

static bool give_system(const wf_giving *giving, uint64_t key, const wf_system *system) {
    uint64_t *words = wf_ledger_add(giving->ledger, &giving->world->allocator, key, SYSTEM_WORDS);
    if (!words) return false;
    give_ticker(&system->ticker, words, SYSTEM_DETAIL);
    words[ENABLED] = system->info.enabled;
    words[QUEUED] = system->info.commands_queued;
    words[DROPPED] = system->info.commands_dropped;
    words[CURSOR] = system->query ? wf_cursor_get(&system->query->cursor) : 0;
    words[EVENTS_LOST] = system->info.events_lost;
    words[HAS_NO_STEP] = !wf_system_has_step(system);
    return wf_ledger_label(giving, &system_schema, system->info.name) &&
           give_cursors(giving, key, system) && wf_ports_give(giving, key, &system->actor);
}

static bool give(wf_attachment *attachment, const wf_giving *giving) {
    const weft_schedule *schedule = (weft_schedule *)attachment;
    if (schedule->presentation) return true;
    const uint64_t key = key_of(schedule);
    uint64_t *words =
        wf_give_nameless(giving, key, "schedule", serial_of(schedule), SCHEDULE_WORDS);
    if (!words) return false;
    give_ticker(&schedule->ticker, words, CLOCK_WORDS);
    if (!wf_ledger_label(giving, &schedule_schema, schedule->name)) return false;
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
    return !own.items ||
           (own.count > CURSOR && is_sound_ticker(own) && own.items[CURSOR] < taking->now);
}

static weft_status prepare(wf_attachment *attachment, const wf_taking *taking) {
    const weft_schedule *schedule = (weft_schedule *)attachment;
    if (schedule->presentation) return WEFT_OK;
    const uint64_t key = key_in(taking, schedule);
    const wf_words own = wf_ledger_find(taking->ledger, key);
    if (own.items && (own.count < CLOCK_WORDS || !is_sound_ticker(own)))
        return wf_refuse_words(taking, schedule->subject);
    for (size_t i = 0; i < schedule->roster.all.count; i++) {
        const wf_system *system = schedule->roster.all.items[i];
        if (!is_sound_system(taking, system_key(key, system)))
            return wf_refuse_words(taking, schedule->subject);
        if (!wf_ports_prepare(taking, system_key(key, system), &system->actor))
            return WF_FAIL_MEMORY(taking->world, taking->call);
    }
    return WEFT_OK;
}

static void take_system(const wf_taking *taking, weft_schedule *schedule, uint64_t key,
                        wf_system *system) {
    const wf_words words = wf_ledger_find(taking->ledger, key);
    const wf_ticker saved = ticker_in(words, SYSTEM_DETAIL);
    wf_system_resume(schedule, system, wf_word(words, HAS_NO_STEP) ? NULL : &saved);
    if (words.items) wf_system_set_enabled(schedule, system, words.items[ENABLED] != 0);
    system->info.commands_queued = wf_word(words, QUEUED);
    system->info.commands_dropped = wf_word(words, DROPPED);
    system->info.events_lost = wf_word(words, EVENTS_LOST);
    if (system->query) wf_cursor_set(&system->query->cursor, wf_word(words, CURSOR));
    const wf_words cursors = wf_ledger_find(taking->ledger, queries_key(key));
    for (size_t i = 0; i < system->actor.query_count; i++)
        wf_cursor_set(&system->cursors[i], wf_word(cursors, i));
    wf_ports_take(taking, key, &system->actor);
}

static void take(wf_attachment *attachment, const wf_taking *taking) {
    weft_schedule *schedule = (weft_schedule *)attachment;
    if (schedule->presentation) return;
    const uint64_t key = key_in(taking, schedule);
    const wf_ticker saved = ticker_in(wf_ledger_find(taking->ledger, key), CLOCK_WORDS);
    wf_ticker_resume(&schedule->ticker, &saved);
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

const wf_keeper wf_schedule_keeper = {
    .check = check, .give = give, .prepare = prepare, .take = take, .lend = lend};
