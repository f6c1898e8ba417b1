#include "harness/platform.h"
#include "report/report.h"

#include <inttypes.h>
#include <stdarg.h>
#include <string.h>

#define MIB (1024.0 * 1024.0)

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

short_text format_ratio(double ratio) {
    short_text made = {""};
    append(&made, "%.*f", ratio < 0.1 ? 3 : 2, ratio);
    return made;
}

short_text format_contestant(contestant who) {
    short_text made = {""};
    append(&made, "%s/%s", adapter_names[who.adapter], who.impl->form.name);
    return made;
}

short_text format_runner(const runner *it, workload_size row) {
    short_text made = format_contestant(it->who);
    if (it->size.threads != row.threads) append(&made, " (%u)", it->size.threads);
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

void report_text_header(FILE *out) {
    fprintf(out, "%s\n\n", format_environment().text);
    fputs("median  over the rounds, of a round's mean step; then half the range of its quartiles\n"
          "worst   the median over the rounds of a round's longest step\n"
          "ratios  the median over that of each form of Weft: above 1, Weft is faster\n"
          "MiB     peak resident memory\n"
          "(1)     it ran on that many threads, and not on as many as the title says\n",
          out);
}

static void print_title(FILE *out, const benchmark *ran, workload_size row) {
    const workload_info *workload = &workloads[ran->workload];
    if (ran->group != GROUP_SPEED) fprintf(out, "%s: ", group_names[ran->group]);
    fprintf(out, "%s, %s entities, ", workload->name, format_count(row.entities).text);
    if (workload->kinds_label)
        fprintf(out, "%s %s, ", format_count(row.kinds).text, workload->kinds_label);
    fprintf(out, "%u thread%s", row.threads, row.threads > 1 ? "s" : "");
}

static void print_columns(FILE *out, const benchmark *ran, workload_size row) {
    fprintf(out, "  %-20s%8s%17s", "", "median", "worst");
    for (size_t i = 0; i < ran->contestant_count; i++) {
        if (benchmark_weft_form(ran, i, row))
            fprintf(out, " %9s", ran->contestants[i].impl->form.name);
    }
    fputc('\n', out);
}

static void print_times(FILE *out, const benchmark *ran, workload_size row, const runner *it) {
    fprintf(out, "%8s +-%3.0f%% %9s", format_time(it->times.median).text,
            50 * (it->times.high - it->times.low) / it->times.median,
            format_time(it->times.worst).text);
    for (size_t i = 0; i < ran->contestant_count; i++) {
        const runner *weft = benchmark_weft_form(ran, i, row);
        if (weft) fprintf(out, " %8sx", format_ratio(time_ratio(it, weft)).text);
    }
}

static void print_runner(FILE *out, const benchmark *ran, workload_size row, const runner *it) {
    fprintf(out, "  %-20s", format_runner(it, row).text);
    if (ran->group == GROUP_IDLE)
        fprintf(out, "%6.2f%% of a core at 60 Hz, %.2f%% paused", 100 * it->loop_load,
                100 * it->paused_load);
    if (benchmark_is_timed(ran)) print_times(out, ran, row, it);
    fprintf(out, " %8.1f MiB", (double)it->outcome.peak_resident / MIB);
    if (it->outcome.peak_allocated)
        fprintf(out, ", %.1f MiB allocated", (double)it->outcome.peak_allocated / MIB);
    if (!ran->agreed) fprintf(out, "  checksum %016" PRIx64, it->outcome.checksum);
    fputc('\n', out);
}

static const char *verdict(double ratio) {
    return ratio < 1 ? "slower" : "faster";
}

static void print_conclusion(FILE *out, const benchmark *ran, size_t row) {
    const workload_size size = ran->rows[row];
    const runner *weft = benchmark_best_weft(ran, size);
    const runner *peer = benchmark_best_rival(ran, PEER_ADAPTERS, size);
    if (!weft) return;
    if (peer)
        fprintf(out, "  Weft is %s than the best peer: %sx, %s against %s\n",
                verdict(time_ratio(peer, weft)), format_ratio(time_ratio(peer, weft)).text,
                format_runner(weft, size).text, format_runner(peer, size).text);
    if (ran->group == GROUP_GROWTH && row % 2)
        fprintf(out, "  Weft takes %.1f times as long as for a tenth of the work\n",
                time_ratio(weft, benchmark_best_weft(ran, ran->rows[row - 1])));
}

void report_text_benchmark(FILE *out, const benchmark *ran) {
    for (size_t row = 0; row < ran->row_count && ran->runner_count; row++) {
        const workload_size size = ran->rows[row];
        fputc('\n', out);
        print_title(out, ran, size);
        if (benchmark_is_timed(ran))
            fprintf(out, "; %u round%s of %u steps", ran->rounds, ran->rounds > 1 ? "s" : "",
                    ran->steps);
        fputs(ran->agreed ? "\n" : ": CHECKSUMS DIFFER\n", out);
        if (benchmark_is_timed(ran)) print_columns(out, ran, size);
        for (size_t i = 0; i < ran->contestant_count; i++) {
            const runner *it = benchmark_runner(ran, ran->contestants[i], size);
            if (it) print_runner(out, ran, size, it);
        }
        if (benchmark_is_timed(ran)) print_conclusion(out, ran, row);
    }
    fflush(out);
}

static void print_summary_row(FILE *out, const benchmark *ran, workload_size row,
                              const runner *weft, const runner *peer) {
    const double ratio = time_ratio(peer, weft);
    fprintf(out, "%-15s %10s %7u  %-16s %8s %8s  %-18s %8s %8s %6sx %s\n",
            workloads[ran->workload].name, format_count(row.entities).text, row.threads,
            format_runner(weft, row).text, format_time(weft->times.median).text,
            format_time(weft->times.worst).text, format_runner(peer, row).text,
            format_time(peer->times.median).text, format_time(peer->times.worst).text,
            format_ratio(ratio).text, verdict(ratio));
}

void report_text_summary(FILE *out, const benchmark_list *ran) {
    size_t printed = 0;
    for (const benchmark *it = ran->benchmarks; it < ran->benchmarks + ran->count; it++) {
        for (size_t row = 0; row < it->row_count && benchmark_is_timed(it); row++) {
            const runner *weft = benchmark_best_weft(it, it->rows[row]);
            const runner *peer = benchmark_best_rival(it, PEER_ADAPTERS, it->rows[row]);
            if (!weft || !peer) continue;
            if (!printed++)
                fprintf(out, "\n%-15s %10s %7s  %-16s %8s %8s  %-18s %8s %8s %7s Weft is\n",
                        "workload", "entities", "threads", "Weft's best", "median", "worst",
                        "the best peer", "median", "worst", "ratio");
            print_summary_row(out, it, it->rows[row], weft, peer);
        }
    }
}
