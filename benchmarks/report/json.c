/* No string here comes from the user, and none needs escaping. */
#include "report/report.h"

#include "harness/platform.h"

#include <inttypes.h>

static const char *json_bool(bool value) {
    return value ? "true" : "false";
}

static void write_runner(FILE *out, const benchmark *ran, workload_size row, const runner *it) {
    fprintf(out, "\n    \"%s\": {\"threads\": %u", adapter_names[it->adapter], it->size.threads);
    if (ran->group == GROUP_IDLE) {
        fprintf(out, ", \"loop_load\": %.6g, \"paused_load\": %.6g", it->loop_load,
                it->paused_load);
    } else if (ran->group != GROUP_MEMORY) {
        const double ratio = benchmark_ratio(ran, it->adapter, row);
        fprintf(out, ", \"step_us\": {\"p25\": %.6g, \"p50\": %.6g, \"p75\": %.6g}",
                it->times.low * 1e6, it->times.median * 1e6, it->times.high * 1e6);
        if (ratio > 0) fprintf(out, ", \"time_over_weft\": %.4g", ratio);
    }
    if (it->outcome.peak_allocated)
        fprintf(out, ", \"peak_allocated_bytes\": %zu", it->outcome.peak_allocated);
    fprintf(out, ", \"peak_resident_bytes\": %zu, \"checksum\": \"%016" PRIx64 "\"}",
            it->outcome.peak_resident, it->outcome.checksum);
}

static void write_targets(FILE *out, target_results checked) {
    for (size_t i = 0; i < checked.count; i++) {
        const target_result *it = &checked.items[i];
        fprintf(out,
                "%s\n    {\"measure\": \"%s\", \"unit\": \"%s\", \"measured\": %.6g, \"at_%s\": "
                "%.6g, \"met\": %s",
                i ? "," : "", it->measure, it->unit + (*it->unit == ' '), it->measured,
                it->at_least ? "least" : "most", it->bound, json_bool(it->met));
        if (it->hand_written > 0) fprintf(out, ", \"hand_written\": %.6g", it->hand_written);
        fputc('}', out);
    }
}

static void write_row(FILE *out, const benchmark *ran, size_t row) {
    const workload_info *workload = &workloads[ran->workload];
    const workload_size size = ran->rows[row];
    fprintf(out, "\n  {\"group\": \"%s\", \"workload\": \"%s\", \"entities\": %zu, ",
            group_names[ran->group], workload->name, size.entities);
    if (workload->kinds_label) fprintf(out, "\"%s\": %zu, ", workload->kinds_label, size.kinds);
    fprintf(out, "\"threads\": %u, \"checksums_agree\": %s,\n   \"contestants\": {", size.threads,
            json_bool(ran->agreed));
    size_t written = 0;
    for (adapter_id id = 0; id < ADAPTER_COUNT; id++) {
        const runner *it = benchmark_runner(ran, id, size);
        if (!it) continue;
        if (written++) fputc(',', out);
        write_runner(out, ran, size, it);
    }
    fputs("},\n   \"targets\": [", out);
    write_targets(out, targets_check(ran, row));
    fputs("]}", out);
}

void report_json(FILE *out, const benchmark_list *ran, sampling_plan sampling) {
    fprintf(out,
            "{\"cpu\": \"%s\", \"processors\": %u, \"compiler\": \"%s\", \"rounds\": %u,\n "
            "\"versions\": {",
            machine_cpu(), machine_processors(), machine_compiler(), sampling.rounds);
    for (adapter_id id = 0; id < ADAPTER_COUNT; id++) {
        if (!adapters[id] || !adapters[id]->version) continue;
        fprintf(out, "%s\"%s\": \"%s\"", id ? ", " : "", adapter_names[id], adapters[id]->version);
    }
    fputs("},\n \"results\": [", out);
    size_t written = 0;
    for (const benchmark *it = ran->benchmarks; it < ran->benchmarks + ran->count; it++) {
        for (size_t row = 0; row < it->row_count && it->runner_count; row++) {
            if (written++) fputc(',', out);
            write_row(out, it, row);
        }
    }
    fputs("]}\n", out);
}
