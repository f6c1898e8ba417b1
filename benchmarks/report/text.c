#include "harness/platform.h"
#include "report/report.h"

#include <inttypes.h>
#include <stdarg.h>
#include <string.h>

__attribute__((format(printf, 2, 3))) static void append(short_text *to, const char *format, ...) {
    const size_t length = strlen(to->text);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(to->text + length, sizeof to->text - length, format, arguments);
    va_end(arguments);
}

short_text format_count(size_t count) {
    size_t scale = 1;
    while (count / scale >= 1000)
        scale *= 1000;
    short_text made = {""};
    append(&made, "%zu", count / scale);
    while (scale /= 1000)
        append(&made, ",%03zu", count / scale % 1000);
    return made;
}

short_text format_time(double seconds) {
    static const char *const units[] = {"ns", "us", "ms", "s"};
    double value = seconds * 1e9;
    size_t unit = 0;
    for (; value >= 999.5 && unit < 3; unit++)
        value /= 1000;
    short_text made = {""};
    append(&made, "%.*f %s", (value < 99.95) + (value < 9.995), value, units[unit]);
    return made;
}

short_text format_environment(void) {
    short_text made = {""};
    for (adapter_id id = 0; id < ADAPTER_COUNT; id++) {
        const char *version = adapters[id] ? adapters[id]->version : "not installed";
        if (version) append(&made, "%s%s %s", id ? ", " : "", adapter_names[id], version);
    }
    append(&made, "; %s, %u processors; %s", machine_cpu(), machine_processors(),
           machine_compiler());
    return made;
}

void report_text_header(FILE *out, sampling_plan sampling) {
    fprintf(out, "%s\n", format_environment().text);
    fprintf(out,
            "Each line: the median time of a step over %u rounds, half the range between its\n"
            "quartiles, its ratio to Weft's (above 1, Weft is faster), and peak resident memory.\n",
            sampling.rounds);
}

static void print_title(FILE *out, const benchmark *ran, workload_size row) {
    const workload_info *workload = &workloads[ran->workload];
    if (ran->group != GROUP_SPEED) fprintf(out, "%s: ", group_names[ran->group]);
    fprintf(out, "%s, %s entities, ", workload->name, format_count(row.entities).text);
    if (workload->kinds_label)
        fprintf(out, "%s %s, ", format_count(row.kinds).text, workload->kinds_label);
    fprintf(out, "%u thread%s", row.threads, row.threads > 1 ? "s" : "");
}

static void print_runner(FILE *out, const benchmark *ran, workload_size row, const runner *it) {
    fprintf(out, "  %-13s", adapter_names[it->adapter]);
    if (ran->group == GROUP_IDLE) {
        fprintf(out, "%6.2f%% of a core at 60 Hz, %.2f%% paused", 100 * it->loop_load,
                100 * it->paused_load);
    } else if (ran->group != GROUP_MEMORY) {
        const double ratio = benchmark_ratio(ran, it->adapter, row);
        fprintf(out, "%8s +-%3.0f%%", format_time(it->times.median).text,
                50 * (it->times.high - it->times.low) / it->times.median);
        if (ratio > 0) fprintf(out, " %7.2fx", ratio);
    }
    fprintf(out, " %8.1f MiB", (double)it->outcome.peak_resident / MIB);
    if (it->outcome.peak_allocated)
        fprintf(out, ", %.1f MiB allocated", (double)it->outcome.peak_allocated / MIB);
    if (it->size.threads != row.threads) fputs("  on 1 thread", out);
    if (!ran->agreed) fprintf(out, "  checksum %016" PRIx64, it->outcome.checksum);
    fputc('\n', out);
}

static void print_target(FILE *out, const target_result *it) {
    fprintf(out, "%s: %.2f%s, target at %s %.4g%s", it->measure, it->measured, it->unit,
            it->at_least ? "least" : "most", it->bound, it->unit);
    if (!it->met && it->hand_written > 0)
        fprintf(out, "; hand-written code reaches %.2f%s", it->hand_written, it->unit);
    fputc('\n', out);
}

void report_text_benchmark(FILE *out, const benchmark *ran) {
    for (size_t row = 0; row < ran->row_count && ran->runner_count; row++) {
        fputc('\n', out);
        print_title(out, ran, ran->rows[row]);
        fputs(ran->agreed ? "\n" : ": CHECKSUMS DIFFER\n", out);
        for (adapter_id id = 0; id < ADAPTER_COUNT; id++) {
            const runner *it = benchmark_runner(ran, id, ran->rows[row]);
            if (it) print_runner(out, ran, ran->rows[row], it);
        }
        const target_results checked = targets_check(ran, row);
        for (size_t i = 0; i < checked.count; i++) {
            fputs(checked.items[i].met ? "  met     " : "  MISSED  ", out);
            print_target(out, &checked.items[i]);
        }
    }
    fflush(out);
}

void report_text_summary(FILE *out, const benchmark_list *ran) {
    size_t targets = 0;
    size_t missed = 0;
    for (const benchmark *it = ran->benchmarks; it < ran->benchmarks + ran->count; it++) {
        for (size_t row = 0; row < it->row_count; row++) {
            const target_results checked = targets_check(it, row);
            targets += checked.count;
            for (size_t i = 0; i < checked.count; i++) {
                if (checked.items[i].met) continue;
                fputs(missed++ ? "  " : "\nMissed:\n  ", out);
                print_title(out, it, it->rows[row]);
                fputs(": ", out);
                print_target(out, &checked.items[i]);
            }
        }
    }
    if (targets) fprintf(out, "\n%zu of %zu targets met.\n", targets - missed, targets);
}
