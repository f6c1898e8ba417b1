#include "stress/cli/compare.h"

#include <inttypes.h>
#include <string.h>

enum { MOST_FRAMES = 128 }; /* As many as a profile keeps by default. */

/* A system's tasks, with its openings, closings and ranges, have its name. NULL is all tasks. */
static form_times time_system(const weft_profile *profile, const char *name) {
    double work_ms[MOST_FRAMES] = {0}, span_ms[MOST_FRAMES] = {0};
    const size_t count = profile->frame_count < MOST_FRAMES ? profile->frame_count : MOST_FRAMES;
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

static bool run_form(const options *given, unsigned serial, form_run *result) {
    options variant = *given;
    variant.serial = serial;
    simulation sim;
    measurement run;
    if (!measure_scene(&variant, (unsigned)given->threads, &sim, &run)) return false;
    const weft_profile *profile = weft_profile_read(sim.schedule);
    if (profile) {
        *result =
            (form_run){.frame = time_system(profile, NULL), .p50_ms = run.ms.p50, .hash = run.hash};
        for (size_t i = 0; given->scene->hot_systems[i]; i++)
            result->systems[i] = time_system(profile, given->scene->hot_systems[i]);
    }
    simulation_stop(&sim);
    return profile != NULL;
}

bool compare_forms(const options *given, comparison *result) {
    result->scene = given->scene;
    return run_form(given, SCENE_ALL_SERIAL, &result->serial) &&
           run_form(given, 0, &result->parallel);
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
