/* No string here comes from the user, and none needs escaping. */
#include "report/report.h"

#include "harness/machine.h"

#include <inttypes.h>

static const char *truth(bool value) {
    return value ? "true" : "false";
}

static void write_entrant(FILE *out, const heat *ran, workload_size row, const entrant *it) {
    fprintf(out, "\n    \"%s\": {\"threads\": %u", contestant_names[it->contestant],
            it->size.threads);
    if (ran->kind == HEAT_IDLE) {
        fprintf(out, ", \"loop_load\": %.6g, \"paused_load\": %.6g", it->loop_load,
                it->paused_load);
    } else if (ran->kind != HEAT_MEMORY) {
        const double ratio = heat_ratio(ran, it->contestant, row);
        fprintf(out, ", \"step_us\": {\"p25\": %.6g, \"p50\": %.6g, \"p75\": %.6g}",
                it->times.low * 1e6, it->times.median * 1e6, it->times.high * 1e6);
        if (ratio > 0) fprintf(out, ", \"time_over_weft\": %.4g", ratio);
    }
    if (it->outcome.peak_allocated)
        fprintf(out, ", \"peak_allocated_bytes\": %zu", it->outcome.peak_allocated);
    fprintf(out, ", \"peak_resident_bytes\": %zu, \"checksum\": \"%016" PRIx64 "\"}",
            it->outcome.peak_resident, it->outcome.checksum);
}

static void write_verdicts(FILE *out, verdicts judged) {
    for (size_t i = 0; i < judged.count; i++) {
        const verdict *it = &judged.items[i];
        fprintf(out,
                "%s\n    {\"measure\": \"%s\", \"unit\": \"%s\", \"measured\": %.6g, \"at_%s\": "
                "%.6g, \"met\": %s",
                i ? "," : "", it->measure, it->unit + (*it->unit == ' '), it->measured,
                it->at_least ? "least" : "most", it->bound, truth(it->met));
        if (it->hand_written > 0) fprintf(out, ", \"hand_written\": %.6g", it->hand_written);
        fputc('}', out);
    }
}

static void write_row(FILE *out, const heat *ran, size_t row) {
    const workload_info *workload = &workloads[ran->workload];
    const workload_size size = ran->rows[row];
    fprintf(out, "\n  {\"group\": \"%s\", \"workload\": \"%s\", \"entities\": %zu, ",
            heat_kind_names[ran->kind], workload->name, size.entities);
    if (workload->kinds_are) fprintf(out, "\"%s\": %zu, ", workload->kinds_are, size.kinds);
    fprintf(out, "\"threads\": %u, \"checksums_agree\": %s,\n   \"contestants\": {", size.threads,
            truth(ran->agreed));
    size_t written = 0;
    for (contestant_id id = 0; id < CONTESTANT_COUNT; id++) {
        const entrant *it = heat_entrant(ran, id, size);
        if (!it) continue;
        if (written++) fputc(',', out);
        write_entrant(out, ran, size, it);
    }
    fputs("},\n   \"targets\": [", out);
    write_verdicts(out, targets_judge(ran, row));
    fputs("]}", out);
}

void report_json(FILE *out, const plan *ran, heat_effort effort) {
    fprintf(out,
            "{\"cpu\": \"%s\", \"processors\": %u, \"compiler\": \"%s\", \"rounds\": %u,\n "
            "\"versions\": {",
            machine_cpu(), machine_processors(), machine_compiler(), effort.rounds);
    for (contestant_id id = 0; id < CONTESTANT_COUNT; id++) {
        if (!contestants[id] || !contestants[id]->version) continue;
        fprintf(out, "%s\"%s\": \"%s\"", id ? ", " : "", contestant_names[id],
                contestants[id]->version);
    }
    fputs("},\n \"results\": [", out);
    size_t written = 0;
    for (const heat *it = ran->heats; it < ran->heats + ran->count; it++) {
        for (size_t row = 0; row < it->row_count && it->entrant_count; row++) {
            if (written++) fputc(',', out);
            write_row(out, it, row);
        }
    }
    fputs("]}\n", out);
}
