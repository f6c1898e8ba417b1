/*
 * Derives advice from a profile. Each piece is weighed by how long its cause delays a frame that
 * has many threads.
 */
#include "scheduler/tools/profile/profiler.h"

#include <stdio.h>

enum { MAX_ADVICE = 16 };

static const double MIN_SHARE_OF_PATH = 0.1;
/* A part of the critical path that is less than this share of the work would not slow 32 cores. */
static const double MIN_SHARE_OF_WORK = 1.0 / 32;
static const double MIN_MS = 0.02;
static const double MIN_CHUNK_MS = 0.25;

typedef struct adviser {
    const weft_profile *profile;
    wf_region *region;
    double work_ms, span_ms;      /* Means over the kept frames. */
    const wf_flush_work *flushes; /* For each sync point, summed over the kept frames. */
    weft_advice *advice;
    double weights[MAX_ADVICE];
    size_t count;
} adviser;

typedef struct duration_text {
    char text[32];
} duration_text;

/* Formats only whole numbers, so that the locale has no effect. */
static duration_text format_duration(double ms) {
    duration_text words;
    const unsigned long long tenths = (unsigned long long)(ms * 10 + 0.5);
    if (tenths < 10)
        (void)snprintf(words.text, sizeof words.text, "%.0f microseconds", ms * 1000);
    else
        (void)snprintf(words.text, sizeof words.text, "%llu.%llu ms", tenths / 10, tenths % 10);
    return words;
}

static void insert_advice(adviser *list, double weight, weft_advice advice) {
    size_t place = list->count < MAX_ADVICE ? list->count++ : MAX_ADVICE;
    for (; place && list->weights[place - 1] < weight; place--) {
        if (place == MAX_ADVICE) continue;
        list->weights[place] = list->weights[place - 1];
        list->advice[place] = list->advice[place - 1];
    }
    if (place == MAX_ADVICE) return;
    list->weights[place] = weight;
    list->advice[place] = advice;
}

static bool is_bottleneck(const adviser *list, double share) {
    const double ms = share * list->span_ms;
    return share >= MIN_SHARE_OF_PATH && ms >= MIN_MS && ms >= MIN_SHARE_OF_WORK * list->work_ms;
}

static void advise_on_serial(adviser *list, size_t index) {
    const weft_system_profile *system = &list->profile->systems[index];
    if (!is_bottleneck(list, system->critical_share)) return;
    const char *cause = system->exclusive ? "is exclusive" : "is a single .run call";
    const char *fix =
        "move its work on rows into an .each system, or other work into weft_parallel_for";
    if (system->has_rows) {
        cause = system->serial_reason;
        fix = "move its costly work into a system that writes only its own rows, and leave here "
              "only what needs the order";
    }
    const char *text = wf_region_printf(
        list->region, "`%s` is serial because it %s, and is %.0f%% of the critical path: %s",
        system->name, cause, 100 * system->critical_share, fix);
    insert_advice(list, system->critical_share * list->span_ms,
                  (weft_advice){WEFT_ADVICE_SERIAL, index, text});
}

static void advise_on_grain(adviser *list, size_t index) {
    const weft_system_profile *system = &list->profile->systems[index];
    const double call_ms = system->longest_call_ms;
    if (call_ms < MIN_CHUNK_MS || call_ms < MIN_SHARE_OF_WORK * list->work_ms ||
        system->rows <= system->chunks)
        return;
    /* Well below both thresholds, so that following the advice makes it go away. */
    const double share_ms = MIN_SHARE_OF_WORK * list->work_ms;
    const double wanted_ms = (share_ms > MIN_CHUNK_MS ? share_ms : MIN_CHUNK_MS) / 4;
    size_t grain = 1;
    while (2 * (double)grain <= system->rows / system->chunks * wanted_ms / call_ms)
        grain *= 2;
    const char *text =
        wf_region_printf(list->region, "one chunk of `%s` takes %s: set `.grain` to %zu",
                         system->name, format_duration(call_ms).text, grain);
    insert_advice(list, call_ms, (weft_advice){WEFT_ADVICE_GRAIN, index, text});
}

static void advise_on_constraint(adviser *list, const wf_redundant_constraint *constraint) {
    const weft_system_profile *earlier = &list->profile->systems[constraint->earlier];
    const weft_system_profile *later = &list->profile->systems[constraint->later];
    if (earlier->chunks <= 0 || later->chunks <= 0) return;
    const size_t declarer = constraint->is_after ? constraint->later : constraint->earlier;
    const char *harm =
        constraint->forces_sync
            ? "a sync point for commands that never came in these frames: if none ever do, "
              "drop `.defers`"
            : "a barrier that the access does not need: drop it, and use `.order` if the "
              "sequence matters";
    const char *text = wf_region_printf(
        list->region, "the `%s` that puts `%s` behind `%s` forces %s",
        constraint->is_after ? "after" : "before", later->name, earlier->name, harm);
    const double overlap_ms = earlier->longest_call_ms < later->longest_call_ms
                                  ? earlier->longest_call_ms
                                  : later->longest_call_ms;
    insert_advice(list, overlap_ms,
                  (weft_advice){WEFT_ADVICE_CONSTRAINT,
                                constraint->forces_sync ? constraint->earlier : declarer, text});
}

/* A sync point is needed as soon as one of the systems that it waits for queues a command. */
static void advise_on_constraints(adviser *list, const wf_outline *outline) {
    const wf_redundant_constraint *redundant = outline->redundant;
    for (size_t first = 0, end = 0; first < outline->redundant_count; first = end) {
        bool needed = false;
        for (; end < outline->redundant_count && redundant[end].later == redundant[first].later;
             end++)
            needed |= redundant[end].forces_sync &&
                      list->profile->systems[redundant[end].earlier].commands_queued > 0;
        for (size_t i = first; i < end && !needed; i++)
            advise_on_constraint(list, &redundant[i]);
    }
}

/* One kind of work in a flush. The advice reads "it VERB COUNT OBJECT". */
typedef struct flush_cost {
    double count; /* In a frame. */
    double ms;    /* About what that takes. */
    const char *verb, *object, *fix;
} flush_cost;

static flush_cost cost_of(const adviser *list, uint64_t total, double each_ns, const char *verb,
                          const char *object, const char *fix) {
    const double count = (double)total / (double)list->profile->frame_count;
    return (flush_cost){count, count * each_ns / 1e6, verb, object, fix};
}

/* The library's own work is weighed by rough costs, of which only the ratios matter much. */
static flush_cost highest_row_cost(const adviser *list, const wf_flush_totals *done,
                                   double *all_ms) {
    const flush_cost kinds[] = {
        cost_of(list, done->moved, 40, "moves", "entities to another archetype",
                "keep a state that often changes in a field, not in a tag or component that comes "
                "and goes"),
        cost_of(list, done->edited_in_place, 20, "edits", "entities that keep their archetype",
                "write the values in place with WEFT_WRITE, or send them as events"),
        cost_of(list, done->spawned, 20, "spawns", "entities",
                "spawn like ones together with weft_defer_spawn_many, or reuse short-lived ones"),
        cost_of(list, done->despawned, 20, "despawns", "entities",
                "reuse short-lived ones, or spread the despawns over several frames"),
        cost_of(list, done->links, 60, "sets", "parents",
                "set a parent only when it changes, or keep the id in a component"),
        cost_of(list, done->dropped, 10, "drops", "commands that have no effect",
                "queue none for an entity that is dead, or that another command despawns"),
        cost_of(
            list, done->bytes >> 10, 100, "copies", "KiB of rows",
            "move large components to an entity that stays in its archetype, or behind a pointer"),
    };
    const flush_cost *costliest = kinds;
    for (const flush_cost *kind = kinds; kind < kinds + sizeof kinds / sizeof *kinds; kind++) {
        *all_ms += kind->ms;
        if (kind->ms > costliest->ms) costliest = kind;
    }
    return *costliest;
}

/* Types' callbacks are not timed. They get the time that nothing else can explain, even on a slow
 * machine. */
static flush_cost highest_cost(const adviser *list, size_t sync) {
    enum { SLOW_MACHINE = 4 };
    const wf_flush_work *done = &list->flushes[sync];
    double rows_ms = 0;
    const flush_cost rows = highest_row_cost(list, &done->rows, &rows_ms);
    flush_cost hooks = cost_of(list, done->hooks.calls, 0, "calls hooks or watchers", "times",
                               "move their work into a system, which can run in parallel");
    hooks.ms = (double)done->hooks.spent_ns / 1e6 / (double)list->profile->frame_count;
    flush_cost callbacks =
        cost_of(list, done->rows.callbacks, 0, "calls types' `destroy` or `init`", "times",
                "make those cheaper, or have a system do their work");
    if (callbacks.count > 0)
        callbacks.ms = list->profile->syncs[sync].time.mean_ms - hooks.ms - SLOW_MACHINE * rows_ms;
    const flush_cost user = callbacks.ms > hooks.ms ? callbacks : hooks;
    return user.ms > rows.ms ? user : rows;
}

static void advise_on_flush(adviser *list, size_t sync) {
    const weft_profile *profile = list->profile;
    const double share = profile->syncs[sync].critical_share;
    if (!is_bottleneck(list, share)) return;
    const weft_system_profile *busiest = NULL;
    for (size_t i = 0; i < profile->system_count; i++) {
        const weft_system_profile *system = &profile->systems[i];
        if (system->stage + 1 == sync &&
            system->commands_queued > (busiest ? busiest->commands_queued : 0))
            busiest = system;
    }
    if (!busiest) return;
    const flush_cost cost = highest_cost(list, sync);
    if (cost.ms <= 0) return;
    const char *text = wf_region_printf(
        list->region,
        "the flush after `%s`, which queues %.0f commands a frame, is %.0f%% of the critical path, "
        "mostly because it %s %.0f %s: %s",
        busiest->name, busiest->commands_queued, 100 * share, cost.verb, cost.count, cost.object,
        cost.fix);
    insert_advice(list, share * list->span_ms,
                  (weft_advice){WEFT_ADVICE_FLUSH, (size_t)(busiest - profile->systems), text});
}

void wf_advise(weft_profile *profile, wf_region *region, const wf_outline *outline,
               const wf_flush_work *flushes) {
    adviser list = {profile, region, .flushes = flushes,
                    .advice = WF_REGION_ARRAY(region, weft_advice, MAX_ADVICE)};
    if (!list.advice || !flushes || !profile->frame_count) return;
    for (size_t i = 0; i < profile->frame_count; i++) {
        list.work_ms += profile->frames[i].work_ms / (double)profile->frame_count;
        list.span_ms += profile->frames[i].span_ms / (double)profile->frame_count;
    }
    for (size_t i = 0; i < profile->system_count; i++) {
        if (profile->systems[i].has_rows && !profile->systems[i].serial_reason)
            advise_on_grain(&list, i);
        else
            advise_on_serial(&list, i);
    }
    advise_on_constraints(&list, outline);
    for (size_t i = 0; i < profile->sync_count; i++)
        advise_on_flush(&list, i);
    profile->advice = list.advice;
    profile->advice_count = list.count;
}
