#include "stress/cli/commands.h"
#include "stress/cli/compare.h"
#include "stress/cli/sweep.h"

#include <inttypes.h>
#include <unistd.h>

typedef struct findings {
    measurement run;
    sweep_table sweep;
    comparison forms;
    bool verified;
} findings;

static void print_text(const options *given, const findings *found) {
    const measurement *result = &found->run;
    printf("%-16s%s\n", "scene", given->scene->name);
    printf("%-16s%" PRIu64 "\n", "seed", given->seed);
    printf("%-16s%u\n", "threads", result->threads);
    printf("%-16s%" PRIu64 "\n", "frames", given->frames);
    printf("%-16s%zu\n", "entities", result->entities);
    for (size_t i = 0; result->figures.list[i].name; i++)
        printf("%-16s%" PRIu64 "\n", result->figures.list[i].name, result->figures.list[i].value);
    if (result->figures.measure.name)
        printf("%-16s%.9f\n", result->figures.measure.name, result->figures.measure.value);
    printf("%-16sp50 %.3f, p99 %.3f, max %.3f, mean %.3f\n", "frame ms", result->ms.p50,
           result->ms.p99, result->ms.max, result->ms.mean);
    printf("%-16s%016" PRIx64 "\n", "hash", result->hash);
    if (given->verify) printf("%-16s%s\n", "verified", found->verified ? "yes" : "no");
    if (given->sweep) {
        putchar('\n');
        sweep_print_text(&found->sweep);
    }
    if (given->compare) {
        putchar('\n');
        compare_print_text(&found->forms);
    }
}

/* The seed and the hash are strings, since many readers of JSON round 64-bit numbers. */
static void print_json(const options *given, const findings *found) {
    const measurement *result = &found->run;
    printf("{\"scene\": \"%s\", \"seed\": \"%" PRIu64 "\", \"threads\": %u, \"frames\": %" PRIu64
           ", \"entities\": %zu, ",
           given->scene->name, given->seed, result->threads, given->frames, result->entities);
    for (size_t i = 0; result->figures.list[i].name; i++)
        printf("\"%s\": %" PRIu64 ", ", result->figures.list[i].name,
               result->figures.list[i].value);
    if (result->figures.measure.name)
        printf("\"%s\": %.9f, ", result->figures.measure.name, result->figures.measure.value);
    printf("\"frame_ms\": {\"p50\": %.6f, \"p99\": %.6f, \"max\": %.6f, \"mean\": %.6f}, ",
           result->ms.p50, result->ms.p99, result->ms.max, result->ms.mean);
    printf("\"work_ms\": %.6f, \"span_ms\": %.6f, ", result->work_ms, result->span_ms);
    printf("\"hash\": \"%016" PRIx64 "\"", result->hash);
    if (given->verify) printf(", \"verified\": %s", found->verified ? "true" : "false");
    if (given->sweep) {
        printf(", \"sweep\": ");
        sweep_print_json(&found->sweep);
    }
    if (given->compare) {
        printf(", \"compare\": ");
        compare_print_json(&found->forms);
    }
    puts("}");
}

static bool write_file(weft_schedule *schedule, weft_profile_format format, const char *path) {
    return !path || weft_profile_write(schedule, format, path) == WEFT_OK;
}

/* One bad path does not cost the other files. */
static bool write_files(const options *given, weft_schedule *schedule) {
    const bool trace = write_file(schedule, WEFT_PROFILE_TRACE, given->trace);
    const bool graph = write_file(schedule, WEFT_PROFILE_DOT, given->graph);
    const bool report = write_file(schedule, WEFT_PROFILE_HTML, given->report);
    return trace && graph && report;
}

static bool print_profile(weft_schedule *schedule) {
    putchar('\n');
    return weft_profile_write(schedule, WEFT_PROFILE_TABLE, NULL) == WEFT_OK;
}

/* Opening /dev/stderr instead would empty a file that stderr has been sent to. */
static bool print_profile_to_stderr(weft_schedule *schedule) {
    const int saved = fflush(stdout) == 0 ? dup(STDOUT_FILENO) : -1;
    if (saved < 0) {
        perror("weft-stress: cannot write the result");
        return false;
    }
    const bool printed = dup2(STDERR_FILENO, STDOUT_FILENO) >= 0 && print_profile(schedule);
    const bool restored = dup2(saved, STDOUT_FILENO) >= 0;
    close(saved);
    return printed && restored;
}

static bool measure(const options *given, simulation *sim, findings *found) {
    if (given->compare && !compare_forms(given, &found->forms)) return false;
    if (!given->sweep) return measure_scene(given, (unsigned)given->threads, sim, &found->run);
    if (!sweep_scene(given, sim, &found->sweep)) return false;
    found->run = found->sweep.rows[found->sweep.count - 1].run;
    return true;
}

bool run_scene(const options *given) {
    findings found = {.verified = !given->verify || verify_scene(given)};
    simulation sim;
    if (!measure(given, &sim, &found)) return false;
    (given->json ? print_json : print_text)(given, &found);
    const bool printed =
        !given->profile || (given->json ? print_profile_to_stderr : print_profile)(sim.schedule);
    const bool written = write_files(given, sim.schedule);
    simulation_stop(&sim);
    return sweep_agrees(&found.sweep) && compare_agrees(&found.forms) && found.verified &&
           printed && written;
}
