/*
 * A schedule's entries in the saved state of a snapshot or a file. A presentation has none.
 *
 *     the schedule                      a ticker
 *     each system                       a ticker, and the words listed below
 *     its further queries, if any       a cursor for each
 *     each type of event that it reads  the events that wait for it, if any
 *
 * A load resets whatever has no entry to its initial state, except whether a system is enabled.
 */
#include "core/base/hash.h"
#include "core/features/events/events.h"
#include "core/query/effects.h"
#include "scheduler/run/schedule.h"

#include <float.h>
#include <string.h>

/* A ticker is saved in two parts, because format 1 has only the first. A system's own words lie
 * between them. */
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
    TICKER_NAMES(SYSTEM_DETAIL), [ENABLED] = {.name = "enabled", .default_value = 1},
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

static void save_ticker(const wf_ticker *ticker, uint64_t *words, size_t detail) {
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

/* Running must never turn a valid ticker into an invalid one, so any counts are accepted. */
static bool is_valid_ticker(wf_words words) {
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

/* Schedules may share a name, or have none. This counts the older ones of the same name with a slot
 * below `limit`. A schedule whose destruction is deferred gives up its slot. */
static size_t count_slots_below(const weft_schedule *schedule, size_t limit) {
    size_t count = 0;
    for (const weft_schedule *other = schedule->older; other; other = other->older)
        count += other->slot < limit && !other->module.pending_destroy;
    return count;
}

static size_t free_slot(const weft_schedule *schedule) {
    size_t high = count_slots_below(schedule, SIZE_MAX);
    if (count_slots_below(schedule, high) == high) return high;
    size_t low = 0; /* All slots below it are taken. */
    while (low < high) {
        const size_t middle = (low + high + 1) / 2;
        if (count_slots_below(schedule, middle) == middle)
            low = middle;
        else
            high = middle - 1;
    }
    return low;
}

void wf_schedule_list_by_name(weft_schedule *schedule) {
    if (schedule->presentation) return;
    for (wf_module *module = schedule->module.next; module && !schedule->older;
         module = module->next) {
        weft_schedule *other = (weft_schedule *)module;
        if (module->type == schedule->module.type && !other->presentation &&
            strcmp(other->name, schedule->name) == 0)
            schedule->older = other;
    }
    if (schedule->older) schedule->older->newer = schedule;
    schedule->slot = free_slot(schedule);
}

void wf_schedule_unlist(const weft_schedule *schedule) {
    if (schedule->older) schedule->older->newer = schedule->newer;
    if (schedule->newer) schedule->newer->older = schedule->older;
}

/* Modules are visited newest first, so the newest of a name ranks all that have it. */
static void update_ranks(weft_schedule *schedule) {
    if (schedule->newer) return;
    while (schedule->older)
        schedule = schedule->older;
    for (size_t rank = 0; schedule; schedule = schedule->newer)
        schedule->rank = rank++;
}

/* Other worlds identify a schedule by its creation order, which shifts when an older one is
 * destroyed. */
static uint64_t key_of(const weft_schedule *schedule) {
    return wf_mix(wf_mix_text(wf_mix_text(0, "schedule"), schedule->name), schedule->rank);
}

static uint64_t serial_of(const weft_schedule *schedule) {
    return wf_mix(wf_mix_text(0, schedule->name), schedule->slot);
}

static uint64_t key_in(const wf_load_context *loading, const weft_schedule *schedule) {
    return wf_unnamed_key(loading, key_of(schedule), "schedule", serial_of(schedule));
}

static uint64_t system_key(uint64_t schedule_key, const wf_system *system) {
    return wf_mix_text(schedule_key, system->info.name);
}

static uint64_t queries_key(uint64_t system_key) {
    return wf_mix_text(system_key, ""); /* No type has this name. */
}

static weft_status check_system(const weft_world *world, const char *function,
                                const wf_system *system) {
    const wf_system_context *context = &system->base;
    weft_status status = WEFT_OK;
    /* Its loops are checked singly, like loops outside a run. */
    if (context->direct) return status;
    const wf_effects effects = wf_effects_of_system(world, context);
    if (system->query)
        status = wf_check_filter_effects(world, function, context->name, system->query, effects);
    for (size_t i = 0; i < context->query_count && status == WEFT_OK; i++)
        status =
            wf_check_filter_effects(world, function, context->name, context->queries[i], effects);
    return status;
}

weft_status wf_schedule_check_save(const wf_module *module, const wf_save_context *saving) {
    const weft_schedule *schedule = (const weft_schedule *)module;
    weft_status status = WEFT_OK;
    for (size_t i = 0;
         !schedule->presentation && i < schedule->system_list.all.count && status == WEFT_OK; i++)
        status =
            check_system(schedule->world, saving->function, schedule->system_list.all.items[i]);
    return status;
}

static bool save_filter(const wf_save_context *saving, uint64_t key, const wf_system *system,
                        const weft_query *query, const wf_cursor *cursor) {
    return !query || !query->filters || wf_sees_restores(&system->base, query) ||
           wf_save_filter(saving, key, system->info.name, query, cursor);
}

static bool save_cursors(const wf_save_context *saving, uint64_t key, const wf_system *system) {
    const size_t count = system->base.query_count;
    if (!save_filter(saving, key, system, system->query,
                     system->query ? &system->query->cursor : NULL))
        return false;
    if (!count) return true;
    uint64_t *words =
        wf_saved_state_add(saving->saved_state, &saving->world->allocator, queries_key(key), count);
    if (!words) return false;
    for (size_t i = 0; i < count; i++)
        words[i] = wf_cursor_get(&system->cursors[i]);
    for (size_t i = 0; i < count; i++)
        if (!save_filter(saving, wf_mix(queries_key(key), i + 1), system, system->queries[i],
                         &system->cursors[i]))
            return false;
    return true;
}

static bool save_system(const wf_save_context *saving, uint64_t key, const wf_system *system) {
    uint64_t *words =
        wf_saved_state_add(saving->saved_state, &saving->world->allocator, key, SYSTEM_WORDS);
    if (!words) return false;
    save_ticker(&system->ticker, words, SYSTEM_DETAIL);
    words[ENABLED] = system->info.enabled;
    words[QUEUED] = system->info.commands_queued;
    words[DROPPED] = system->info.commands_dropped;
    words[CURSOR] = system->query ? wf_cursor_get(&system->query->cursor) : 0;
    words[EVENTS_LOST] = system->info.events_lost;
    words[HAS_NO_STEP] = !wf_system_has_fixed_step(system);
    return wf_saved_state_label(saving, &system_schema, system->info.name) &&
           save_cursors(saving, key, system) && wf_ports_save(saving, key, &system->base);
}

bool wf_schedule_save(wf_module *module, const wf_save_context *saving) {
    weft_schedule *schedule = (weft_schedule *)module;
    if (schedule->presentation) return true;
    update_ranks(schedule);
    const uint64_t key = key_of(schedule);
    uint64_t *words = wf_save_unnamed(saving, key, "schedule", serial_of(schedule), SCHEDULE_WORDS);
    if (!words) return false;
    save_ticker(&schedule->ticker, words, CLOCK_WORDS);
    if (!wf_saved_state_label(saving, &schedule_schema, schedule->name)) return false;
    for (size_t i = 0; i < schedule->system_list.all.count; i++) {
        const wf_system *system = schedule->system_list.all.items[i];
        if (!system->base.removed && !save_system(saving, system_key(key, system), system))
            return false;
    }
    return true;
}

static bool is_valid_system(const wf_load_context *loading, uint64_t key) {
    const wf_words cursors = wf_saved_state_find(loading->saved_state, queries_key(key));
    for (size_t i = 0; i < cursors.count; i++)
        if (cursors.items[i] >= loading->now) return false;
    const wf_words own = wf_saved_state_find(loading->saved_state, key);
    return !own.items ||
           (own.count > CURSOR && is_valid_ticker(own) && own.items[CURSOR] < loading->now);
}

weft_status wf_schedule_prepare_load(wf_module *module, const wf_load_context *loading) {
    weft_schedule *schedule = (weft_schedule *)module;
    if (schedule->presentation) return WEFT_OK;
    update_ranks(schedule);
    const uint64_t key = key_in(loading, schedule);
    const wf_words own = wf_saved_state_find(loading->saved_state, key);
    if (own.items && (own.count < CLOCK_WORDS || !is_valid_ticker(own)))
        return wf_refuse_words(loading, schedule->subject);
    for (size_t i = 0; i < schedule->system_list.all.count; i++) {
        const wf_system *system = schedule->system_list.all.items[i];
        if (!is_valid_system(loading, system_key(key, system)))
            return wf_refuse_words(loading, schedule->subject);
        if (!wf_ports_prepare_load(loading, system_key(key, system), &system->base))
            return WF_FAIL_MEMORY(loading->world, loading->function);
    }
    return WEFT_OK;
}

static void load_system(const wf_load_context *loading, weft_schedule *schedule, uint64_t key,
                        wf_system *system) {
    const wf_words words = wf_saved_state_find(loading->saved_state, key);
    const wf_ticker saved = ticker_in(words, SYSTEM_DETAIL);
    wf_system_resume(&schedule->owner, system, wf_word(words, HAS_NO_STEP) ? NULL : &saved);
    if (words.items) wf_system_set_enabled(schedule, system, words.items[ENABLED] != 0);
    system->info.commands_queued = wf_word(words, QUEUED);
    system->info.commands_dropped = wf_word(words, DROPPED);
    system->info.events_lost = wf_word(words, EVENTS_LOST);
    if (system->query) wf_cursor_set(&system->query->cursor, wf_word(words, CURSOR));
    const wf_words cursors = wf_saved_state_find(loading->saved_state, queries_key(key));
    for (size_t i = 0; i < system->base.query_count; i++)
        wf_cursor_set(&system->cursors[i], wf_word(cursors, i));
    wf_ports_load(loading, key, &system->base);
}

void wf_schedule_load(wf_module *module, const wf_load_context *loading) {
    weft_schedule *schedule = (weft_schedule *)module;
    if (schedule->presentation) return;
    const uint64_t key = key_in(loading, schedule);
    const wf_ticker saved = ticker_in(wf_saved_state_find(loading->saved_state, key), CLOCK_WORDS);
    wf_ticker_resume(&schedule->ticker, &saved);
    for (size_t i = 0; i < schedule->system_list.all.count; i++) {
        wf_system *system = schedule->system_list.all.items[i];
        if (!system->base.removed) load_system(loading, schedule, system_key(key, system), system);
    }
}
