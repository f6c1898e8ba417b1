#include "stress/cli/measure.h"
#include "stress/cli/progress.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static int compare_doubles(const void *a, const void *b) {
    const double left = *(const double *)a, right = *(const double *)b;
    return (left > right) - (left < right);
}

/* Uses the nearest-rank method. */
static double percentile(const double *sorted, size_t count, uint64_t percent) {
    return sorted[(count * percent + 99) / 100 - 1];
}

/** Sorts `ms` in place. */
static frame_times summarize_times(double *ms, size_t count) {
    if (count == 0) return (frame_times){0};
    qsort(ms, count, sizeof *ms, compare_doubles);
    double total = 0;
    for (size_t i = 0; i < count; i++)
        total += ms[i];
    return (frame_times){.p50 = percentile(ms, count, 50),
                         .p99 = percentile(ms, count, 99),
                         .max = ms[count - 1],
                         .mean = total / (double)count};
}

static bool time_frames(simulation *sim, size_t frames, frame_times *times) {
    double *ms = calloc(frames + 1, sizeof *ms);
    if (!ms) {
        fprintf(stderr, "weft-stress: no memory for the times of %zu frames\n", frames);
        return false;
    }
    progress line = progress_begin("frames", frames);
    bool ok = true;
    for (size_t frame = 0; frame < frames && ok; frame++) {
        progress_show(&line, frame);
        const double start = clock_seconds();
        ok = simulation_step(sim);
        ms[frame] = (clock_seconds() - start) * 1000;
    }
    progress_end(&line);
    *times = summarize_times(ms, frames);
    free(ms);
    return ok;
}

static bool needs_profiler(const options *opts) {
    return opts->json || opts->profile || opts->sweep || opts->compare || opts->trace ||
           opts->graph || opts->report;
}

static bool take_measurement(const options *opts, simulation *sim, measurement *result) {
    if (needs_profiler(opts) && weft_profile_start(sim->schedule, NULL) != WEFT_OK) return false;
    if (!time_frames(sim, (size_t)opts->frames, &result->ms)) return false;
    const weft_profile *profile = weft_profile_read(sim->schedule);
    if (!profile) return false;
    result->work_ms = profile->work_ms;
    result->span_ms = profile->span_ms;
    result->threads = weft_pool_threads(sim->pool);
    result->hash = weft_world_hash(sim->world);
    result->entities = weft_entity_count(sim->world);
    result->stats = sim->scene->stats(sim->world);
    return result->hash != 0;
}

bool measure_scene(const options *opts, unsigned threads, simulation *sim, measurement *result) {
    const simulation_desc desc = {.scene = opts->scene,
                                  .params = options_params(opts),
                                  .threads = threads,
                                  .shake = opts->shake,
                                  .checked = opts->checked};
    if (!simulation_start(sim, &desc)) return false;
    if (take_measurement(opts, sim, result)) return true;
    simulation_stop(sim);
    return false;
}

_Static_assert(1 << (SWEEP_MAX_ROWS - 1) >= WEFT_MAX_THREADS, "a sweep must reach any pool size");

static unsigned max_threads(const options *opts) {
    if (opts->threads) return (unsigned)opts->threads;
    weft_pool *pool = weft_pool_create(NULL);
    const unsigned cores = weft_pool_threads(pool);
    weft_pool_destroy(pool);
    return cores > 2 ? cores : 2;
}

static void choose_rows(sweep_table *table, unsigned max) {
    *table = (sweep_table){0};
    for (unsigned threads = 1; threads < max; threads *= 2)
        table->rows[table->count++].threads = threads;
    table->rows[table->count++].threads = max;
}

static void note_predictions(sweep_table *table, const weft_profile *profile) {
    for (size_t i = 0; profile && i < profile->prediction_count; i++)
        for (size_t k = 0; k < table->count; k++)
            if (table->rows[k].threads == profile->predictions[i].cores)
                table->rows[k].predicted = profile->predictions[i].speedup;
}

bool sweep_scene(const options *opts, simulation *sim, sweep_table *table) {
    choose_rows(table, max_threads(opts));
    for (size_t i = 0; i < table->count; i++) {
        if (i > 0) simulation_stop(sim);
        if (!measure_scene(opts, table->rows[i].threads, sim, &table->rows[i].run)) return false;
        if (i == 0) note_predictions(table, weft_profile_read(sim->schedule));
    }
    return true;
}

bool sweep_agrees(const sweep_table *table) {
    for (size_t i = 1; i < table->count; i++) {
        if (table->rows[i].run.hash == table->rows[0].run.hash) continue;
        fprintf(stderr,
                "weft-stress: the hash on %u threads differs from that on 1; try --verify\n",
                table->rows[i].threads);
        return false;
    }
    return true;
}

/* Returns the speed-up of the median frame, or 0 if no frame ran. */
static double speedup(const sweep_table *table, const sweep_row *row) {
    return row->run.ms.p50 > 0 ? table->rows[0].run.ms.p50 / row->run.ms.p50 : 0;
}

static void print_ratio_cell(double ratio) {
    if (ratio > 0)
        printf("%9.2fx  ", ratio);
    else
        printf("%10s  ", "-");
}

void sweep_print_text(const sweep_table *table) {
    printf("%7s  %10s  %10s  %10s  %10s  %s\n", "threads", "p50 ms", "p99 ms", "speed-up",
           "predicted", "hash");
    for (const sweep_row *row = table->rows; row < table->rows + table->count; row++) {
        printf("%7u  %10.3f  %10.3f  ", row->threads, row->run.ms.p50, row->run.ms.p99);
        print_ratio_cell(speedup(table, row));
        print_ratio_cell(row->predicted);
        printf("%016" PRIx64 "\n", row->run.hash);
    }
}

static void print_ratio_member(const char *name, double ratio) {
    if (ratio > 0)
        printf("\"%s\": %.6f, ", name, ratio);
    else
        printf("\"%s\": null, ", name);
}

void sweep_print_json(const sweep_table *table) {
    for (const sweep_row *row = table->rows; row < table->rows + table->count; row++) {
        printf("%s{\"threads\": %u, \"p50_ms\": %.6f, \"p99_ms\": %.6f, ",
               row == table->rows ? "[" : ", ", row->threads, row->run.ms.p50, row->run.ms.p99);
        print_ratio_member("speedup", speedup(table, row));
        print_ratio_member("predicted_speedup", row->predicted);
        printf("\"hash\": \"%016" PRIx64 "\"}", row->run.hash);
    }
    putchar(']');
}

enum { MAX_FRAMES = 128 }; /* As many as a profile keeps by default. */

/* Sums the tasks named `name`, openings, closings and ranges included; or all, for NULL. */
static form_times time_system(const weft_profile *profile, const char *name) {
    double work_ms[MAX_FRAMES] = {0}, span_ms[MAX_FRAMES] = {0};
    const size_t count = profile->frame_count < MAX_FRAMES ? profile->frame_count : MAX_FRAMES;
    for (size_t i = 0; i < count; i++) {
        const weft_frame_profile *frame = &profile->frames[i];
        for (size_t k = 0; k < frame->task_count; k++) {
            const weft_task *task = &frame->tasks[k];
            if (name && strcmp(task->name, name) != 0) continue;
            work_ms[i] += task->duration_ms;
            if (task->critical) span_ms[i] += task->duration_ms;
        }
    }
    return (form_times){summarize_times(work_ms, count).p50, summarize_times(span_ms, count).p50};
}

static bool run_form(const options *opts, unsigned serial, form_run *result) {
    options variant = *opts;
    variant.serial = serial;
    simulation sim;
    measurement run;
    if (!measure_scene(&variant, (unsigned)opts->threads, &sim, &run)) return false;
    const weft_profile *profile = weft_profile_read(sim.schedule);
    if (profile) {
        *result =
            (form_run){.frame = time_system(profile, NULL), .p50_ms = run.ms.p50, .hash = run.hash};
        for (size_t i = 0; opts->scene->hot_systems[i]; i++)
            result->systems[i] = time_system(profile, opts->scene->hot_systems[i]);
    }
    simulation_stop(&sim);
    return profile != NULL;
}

bool compare_forms(const options *opts, comparison *result) {
    result->scene = opts->scene;
    return run_form(opts, SCENE_ALL_SERIAL, &result->serial) &&
           run_form(opts, 0, &result->parallel);
}

bool compare_agrees(const comparison *result) {
    if (result->serial.hash == result->parallel.hash) return true;
    fputs("weft-stress: the serial forms give another hash than the parallel ones; try each with "
          "--serial\n",
          stderr);
    return false;
}

static void print_row(const char *name, form_times serial, form_times parallel) {
    printf("%-12s%9.3f%9.3f  %9.3f%9.3f\n", name, serial.work_ms, serial.span_ms, parallel.work_ms,
           parallel.span_ms);
}

void compare_print_text(const comparison *result) {
    const form_run *serial = &result->serial, *parallel = &result->parallel;
    printf("%-12s%18s  %18s\n", "", "serial forms", "parallel forms");
    printf("%-12s%9s%9s  %9s%9s\n", "", "work ms", "span ms", "work ms", "span ms");
    for (size_t i = 0; result->scene->hot_systems[i]; i++)
        print_row(result->scene->hot_systems[i], serial->systems[i], parallel->systems[i]);
    print_row("whole frame", serial->frame, parallel->frame);
    printf("%-12s%18.3f  %18.3f\n", "p50 ms", serial->p50_ms, parallel->p50_ms);
    printf("%-12s  %016" PRIx64 "    %016" PRIx64 "\n", "hash", serial->hash, parallel->hash);
}

static void print_member(const char *name, form_times times) {
    printf("\"%s\": {\"work_ms\": %.6f, \"span_ms\": %.6f}, ", name, times.work_ms, times.span_ms);
}

static void print_run(const scene *compared, const form_run *run) {
    for (size_t i = 0; compared->hot_systems[i]; i++)
        print_member(compared->hot_systems[i], run->systems[i]);
    print_member("frame", run->frame);
    printf("\"p50_ms\": %.6f, \"hash\": \"%016" PRIx64 "\"", run->p50_ms, run->hash);
}

void compare_print_json(const comparison *result) {
    printf("{\"serial\": {");
    print_run(result->scene, &result->serial);
    printf("}, \"parallel\": {");
    print_run(result->scene, &result->parallel);
    printf("}}");
}
