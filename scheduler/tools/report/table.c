/* The profile for a terminal. */
#include "scheduler/tools/report/report.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum { LINE_WIDTH = 100, NAME_WIDTH = 26, CELL_WIDTH = 9, ARCHETYPES_SHOWN = 10 };

/* Writes text that goes on from `column`, and breaks it at spaces. New lines begin at `indent`. */
static size_t put_wrapped(FILE *file, const char *text, size_t column, size_t indent) {
    while (*text) {
        size_t spaces = strspn(text, " ");
        text += spaces;
        const size_t size = strcspn(text, " "), width = wf_visible_width(text, size);
        if (spaces && column + spaces + width > LINE_WIDTH) {
            putc('\n', file);
            column = 0;
            spaces = indent;
        }
        fprintf(file, "%*s", (int)spaces, "");
        wf_put_visible_part(file, text, size, wf_put_utf8);
        column += spaces + width;
        text += size;
    }
    return column;
}

/* Ends a row with text of any length. */
static void put_remark(FILE *file, const char *text, size_t column) {
    fputs("  ", file);
    put_wrapped(file, text, column + 2, column + 2);
    putc('\n', file);
}

/* A name too long for its column gets a line of its own, so that the cells stay aligned. */
static void put_name(FILE *file, const char *name) {
    size_t width = wf_visible_width(name, strlen(name));
    wf_put_visible(file, name, wf_put_utf8);
    if (width > NAME_WIDTH) {
        putc('\n', file);
        width = 0;
    }
    fprintf(file, "%*s", (int)(NAME_WIDTH - width), "");
}

static void put_cell(FILE *file, const char *text) {
    fprintf(file, " %*s", CELL_WIDTH - 1, text);
}

static void put_number(FILE *file, double value, int decimals) {
    put_cell(file, wf_fixed(value, decimals).text);
}

static void put_with_unit(FILE *file, double value, int decimals, char unit) {
    fprintf(file, " %*s%c", CELL_WIDTH - 2, wf_fixed(value, decimals).text, unit);
}

static void put_ms(FILE *file, double ms) {
    put_number(file, ms, ms < 1000 ? 3 : 0);
}

static void put_share(FILE *file, double share) {
    put_with_unit(file, 100 * share, 1, '%');
}

/* A mean, whose fraction matters only while it is small. */
static void put_count(FILE *file, double count) {
    if (count >= 1e7)
        put_with_unit(file, count / 1e6, 1, 'M');
    else
        put_number(file, count, count > 0 && count < 10 && count != (double)(int)count ? 2 : 0);
}

static void put_times(FILE *file, const weft_times *times) {
    put_ms(file, times->p50_ms);
    put_ms(file, times->p99_ms);
    put_ms(file, times->max_ms);
}

/* A title, and a row of headings. `cells` ends at NULL; `name` and `remark` may be NULL. */
static void put_heading(FILE *file, const char *title, const char *name, const char *const *cells,
                        const char *remark) {
    fprintf(file, "\n%s\n", title);
    if (name) put_name(file, name);
    for (; *cells; cells++)
        put_cell(file, *cells);
    if (remark) fprintf(file, "  %s", remark);
    putc('\n', file);
}

#define CELLS(...) ((const char *const[]){__VA_ARGS__, NULL})
#define TIME_CELLS "p50 ms", "p99 ms", "max ms"

static void write_title(const weft_profile *profile, FILE *file) {
    fputs(*profile->name ? "Profile of " : "Profile", file);
    wf_put_visible(file, profile->name, wf_put_utf8);
    fprintf(file, "\nFrames: %" PRIu64 " run, %zu kept. Systems: %zu. Workers: %zu.\n",
            profile->frames_run, profile->frame_count, profile->system_count,
            profile->worker_count);
    if (profile->frames_dropped)
        fprintf(file,
                "%" PRIu64 " of %" PRIu64 " frames were dropped for lack of memory: raise "
                "weft_profile_desc.size_limit.\n",
                profile->frames_dropped, profile->frames_run);
    if (!profile->frame_count) fputs("No frame was kept, so there are no times to show.\n", file);
}

static void write_frames(const weft_profile *profile, FILE *file) {
    put_heading(file,
                "Frames (work: the sum of all tasks; span: the critical path; both are means)", "",
                CELLS(TIME_CELLS, "mean ms", "work ms", "span ms"), NULL);
    put_name(file, "frame");
    put_times(file, &profile->frame_time);
    put_ms(file, profile->frame_time.mean_ms);
    put_ms(file, profile->work_ms);
    put_ms(file, profile->span_ms);
    putc('\n', file);
}

static void write_predictions(const weft_profile *profile, FILE *file) {
    put_heading(file, "Prediction (a replay of the tasks, blind to caches and memory bandwidth)",
                NULL, CELLS("cores", "frame ms", "speed-up"), NULL);
    for (size_t i = 0; i < profile->prediction_count; i++) {
        const weft_prediction *prediction = &profile->predictions[i];
        put_count(file, prediction->cores);
        put_ms(file, prediction->frame_ms);
        put_with_unit(file, prediction->speedup, 2, 'x');
        putc('\n', file);
    }
}

static bool comes_first(const weft_system_profile *a, const weft_system_profile *b) {
    return a->time.p50_ms != b->time.p50_ms ? a->time.p50_ms > b->time.p50_ms : a < b;
}

/* The slowest system after `previous`, or NULL. Sorting them would take memory. */
static const weft_system_profile *next_slowest(const weft_profile *profile,
                                               const weft_system_profile *previous) {
    const weft_system_profile *next = NULL;
    for (size_t i = 0; i < profile->system_count; i++) {
        const weft_system_profile *system = &profile->systems[i];
        if (previous && !comes_first(previous, system)) continue;
        if (!next || comes_first(system, next)) next = system;
    }
    return next;
}

/* A line under a system's row, if there is a text for it. */
static void put_note(FILE *file, const char *label, const char *text) {
    if (!text) return;
    const size_t column = put_wrapped(file, label, 0, 0);
    put_wrapped(file, text, column, column);
    putc('\n', file);
}

static void write_meta(const weft_meta *meta, FILE *file) {
    put_note(file, "  name: ", meta->name);
    put_note(file, "  group: ", meta->group);
    put_note(file, "  description: ", meta->description);
    for (size_t i = 0; i < WEFT_MAX_META_TAGS; i++)
        put_note(file, "  tag: ", meta->tags[i]);
}

static void write_system(const weft_system_profile *system, FILE *file) {
    put_name(file, system->name);
    put_times(file, &system->time);
    put_share(file, system->critical_share);
    if (system->has_rows) {
        put_count(file, system->rows);
        put_count(file, system->chunks);
    } else {
        put_cell(file, "-");
        put_cell(file, "-");
    }
    put_count(file, system->commands_queued);
    put_count(file, system->commands_dropped);
    putc('\n', file);
    if (system->exclusive) fputs("  exclusive\n", file);
    put_note(file, "  serial: ", system->serial_reason);
    if (system->meta) write_meta(system->meta, file);
}

static void write_systems(const weft_profile *profile, FILE *file) {
    put_heading(file, "Systems, the slowest first (rows, chunks and commands are means per frame)",
                "system", CELLS(TIME_CELLS, "critical", "rows", "chunks", "queued", "dropped"),
                NULL);
    for (const weft_system_profile *system = NULL; (system = next_slowest(profile, system));)
        write_system(system, file);
}

static void write_syncs(const weft_profile *profile, FILE *file) {
    put_heading(file, "Sync points (the time of each flush)", NULL,
                CELLS("number", TIME_CELLS, "critical"), "reason");
    for (size_t i = 0; i < profile->sync_count; i++) {
        put_count(file, (double)i);
        put_times(file, &profile->syncs[i].time);
        put_share(file, profile->syncs[i].critical_share);
        put_remark(file, profile->syncs[i].reason, 5 * CELL_WIDTH);
    }
}

static void write_hooks(const weft_profile *profile, FILE *file) {
    put_heading(file,
                "Hooks and watchers (their time is part of the flush or system that calls them)",
                "name", CELLS(TIME_CELLS, "calls"), NULL);
    for (size_t i = 0; i < profile->hook_count; i++) {
        put_name(file, profile->hooks[i].name);
        put_times(file, &profile->hooks[i].time);
        put_count(file, profile->hooks[i].calls);
        putc('\n', file);
    }
}

static void write_workers(const weft_profile *profile, FILE *file) {
    put_heading(file, "Workers (means per frame; 0 is the caller)", NULL,
                CELLS("worker", "busy ms", "idle ms", "steals"), NULL);
    for (size_t i = 0; i < profile->worker_count; i++) {
        put_count(file, (double)i);
        put_ms(file, profile->workers[i].busy_ms);
        put_ms(file, profile->workers[i].idle_ms);
        put_count(file, profile->workers[i].steals);
        putc('\n', file);
    }
}

static void put_archetype(FILE *file, const weft_archetype_profile *archetype) {
    put_count(file, (double)archetype->rows);
    put_count(file, (double)((archetype->used_bytes + 1023) >> 10));
    put_count(file, (double)((archetype->reserved_bytes + 1023) >> 10));
    put_remark(file, *archetype->types ? archetype->types : "(no components)", 3 * CELL_WIDTH);
}

static void write_archetypes(const weft_profile *profile, FILE *file) {
    put_heading(file, "Memory by archetype, the largest first (in KiB)", NULL,
                CELLS("rows", "used", "reserved"), "types");
    char others[sizeof "(18446744073709551615 more)"];
    weft_archetype_profile rest = {.types = others};
    for (size_t i = 0; i < profile->archetype_count; i++) {
        const weft_archetype_profile *archetype = &profile->archetypes[i];
        if (i < ARCHETYPES_SHOWN) {
            put_archetype(file, archetype);
            continue;
        }
        rest.rows += archetype->rows;
        rest.used_bytes += archetype->used_bytes;
        rest.reserved_bytes += archetype->reserved_bytes;
    }
    if (profile->archetype_count <= ARCHETYPES_SHOWN) return;
    (void)snprintf(others, sizeof others, "(%zu more)",
                   profile->archetype_count - ARCHETYPES_SHOWN);
    put_archetype(file, &rest);
}

static void write_advice(const weft_profile *profile, FILE *file) {
    fputs(profile->advice_count ? "\nAdvice\n" : "\nAdvice: none.\n", file);
    for (size_t i = 0; i < profile->advice_count; i++) {
        fprintf(file, "%3zu.", i + 1);
        put_remark(file, profile->advice[i].message, 4);
    }
}

void wf_write_table(const weft_profile *profile, FILE *file) {
    const bool timed = profile->frame_count > 0;
    write_title(profile, file);
    if (timed) write_frames(profile, file);
    if (profile->prediction_count) write_predictions(profile, file);
    write_systems(profile, file);
    write_syncs(profile, file);
    if (profile->hook_count) write_hooks(profile, file);
    if (timed) write_workers(profile, file);
    write_archetypes(profile, file);
    write_advice(profile, file);
}
