#include "report/report.h"

#include <inttypes.h>

void report_text_header(FILE *out, heat_effort effort) {
    fprintf(out, "%s\n", phrase_setting().text);
    fprintf(out,
            "Each line: the median time of a step over %u rounds, half the range between its\n"
            "quartiles, its ratio to Weft's (above 1, Weft is faster), and peak resident memory.\n",
            effort.rounds);
}

static void print_title(FILE *out, const heat *ran, workload_size row) {
    const workload_info *workload = &workloads[ran->workload];
    if (ran->kind != HEAT_SPEED) fprintf(out, "%s: ", heat_kind_names[ran->kind]);
    fprintf(out, "%s, %s entities, ", workload->name, phrase_count(row.entities).text);
    if (workload->kinds_are)
        fprintf(out, "%s %s, ", phrase_count(row.kinds).text, workload->kinds_are);
    fprintf(out, "%u thread%s", row.threads, row.threads > 1 ? "s" : "");
}

static void print_entrant(FILE *out, const heat *ran, workload_size row, const entrant *it) {
    fprintf(out, "  %-13s", contestant_names[it->contestant]);
    if (ran->kind == HEAT_IDLE) {
        fprintf(out, "%6.2f%% of a core at 60 Hz, %.2f%% paused", 100 * it->loop_load,
                100 * it->paused_load);
    } else if (ran->kind != HEAT_MEMORY) {
        const double ratio = heat_ratio(ran, it->contestant, row);
        fprintf(out, "%8s +-%3.0f%%", phrase_time(it->times.median).text,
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

static void print_verdict(FILE *out, const verdict *it) {
    fprintf(out, "%s: %.2f%s, target at %s %.4g%s", it->measure, it->measured, it->unit,
            it->at_least ? "least" : "most", it->bound, it->unit);
    if (!it->met && it->hand_written > 0)
        fprintf(out, "; hand-written code reaches %.2f%s", it->hand_written, it->unit);
    fputc('\n', out);
}

void report_text_heat(FILE *out, const heat *ran) {
    for (size_t row = 0; row < ran->row_count && ran->entrant_count; row++) {
        fputc('\n', out);
        print_title(out, ran, ran->rows[row]);
        fputs(ran->agreed ? "\n" : ": CHECKSUMS DIFFER\n", out);
        for (contestant_id id = 0; id < CONTESTANT_COUNT; id++) {
            const entrant *it = heat_entrant(ran, id, ran->rows[row]);
            if (it) print_entrant(out, ran, ran->rows[row], it);
        }
        const verdicts judged = targets_judge(ran, row);
        for (size_t i = 0; i < judged.count; i++) {
            fputs(judged.items[i].met ? "  met     " : "  MISSED  ", out);
            print_verdict(out, &judged.items[i]);
        }
    }
    fflush(out);
}

void report_text_summary(FILE *out, const plan *ran) {
    size_t targets = 0;
    size_t missed = 0;
    for (const heat *it = ran->heats; it < ran->heats + ran->count; it++) {
        for (size_t row = 0; row < it->row_count; row++) {
            const verdicts judged = targets_judge(it, row);
            targets += judged.count;
            for (size_t i = 0; i < judged.count; i++) {
                if (judged.items[i].met) continue;
                fputs(missed++ ? "  " : "\nMissed:\n  ", out);
                print_title(out, it, it->rows[row]);
                fputs(": ", out);
                print_verdict(out, &judged.items[i]);
            }
        }
    }
    if (targets) fprintf(out, "\n%zu of %zu targets met.\n", targets - missed, targets);
}
