/* No string here comes from the user, and none needs escaping. */
#include "report/report.h"

#include "harness/platform.h"

#include <inttypes.h>

static const char *json_bool(bool value) {
    return value ? "true" : "false";
}

static void write_times(FILE *out, const benchmark *ran, workload_size row, const runner *it) {
    const step_times times = it->times;
    fprintf(out, ", \"step_us\": {\"p25\": %.6g, \"p50\": %.6g, \"p75\": %.6g}", times.low * 1e6,
            times.median * 1e6, times.high * 1e6);
    fprintf(out, ", \"worst_step_us\": {\"p50\": %.6g, \"max\": %.6g}, \"time_over_weft\": {",
            times.worst * 1e6, times.longest * 1e6);
    size_t written = 0;
    for (size_t i = 0; i < ran->contestant_count; i++) {
        const runner *weft = benchmark_weft_form(ran, i, row);
        if (weft)
            fprintf(out, "%s\"%s\": %.4g", written++ ? ", " : "", weft->who.impl->form.name,
                    time_ratio(it, weft));
    }
    fputc('}', out);
}

static void write_runner(FILE *out, const benchmark *ran, workload_size row, const runner *it) {
    fprintf(out, "\n    \"%s\": {\"threads\": %u", format_contestant(it->who).text,
            it->size.threads);
    if (ran->group == GROUP_IDLE)
        fprintf(out, ", \"loop_load\": %.6g, \"paused_load\": %.6g", it->loop_load,
                it->paused_load);
    if (benchmark_is_timed(ran)) write_times(out, ran, row, it);
    if (it->outcome.peak_allocated)
        fprintf(out, ", \"peak_allocated_bytes\": %zu", it->outcome.peak_allocated);
    fprintf(out, ", \"peak_resident_bytes\": %zu, \"checksum\": \"%016" PRIx64 "\"}",
            it->outcome.peak_resident, it->outcome.checksum);
}

static void write_best(FILE *out, const benchmark *ran, workload_size row) {
    const runner *weft = benchmark_best_weft(ran, row);
    const runner *peer = benchmark_best_rival(ran, PEER_ADAPTERS, row);
    if (!weft || !peer) return;
    fprintf(out,
            ",\n   \"best\": {\"weft\": \"%s\", \"peer\": \"%s\", \"peer_threads\": %u, "
            "\"time_over_weft\": %.4g}",
            format_contestant(weft->who).text, format_contestant(peer->who).text,
            peer->size.threads, time_ratio(peer, weft));
}

static void write_row(FILE *out, const benchmark *ran, size_t row) {
    const workload_info *workload = &workloads[ran->workload];
    const workload_size size = ran->rows[row];
    fprintf(out, "\n  {\"group\": \"%s\", \"workload\": \"%s\", \"entities\": %zu, ",
            group_names[ran->group], workload->name, size.entities);
    if (workload->kinds_label) fprintf(out, "\"%s\": %zu, ", workload->kinds_label, size.kinds);
    if (benchmark_is_timed(ran)) fprintf(out, "\"steps_per_round\": %u, ", ran->steps);
    fprintf(out, "\"threads\": %u, \"checksums_agree\": %s,\n   \"contestants\": {", size.threads,
            json_bool(ran->agreed));
    size_t written = 0;
    for (size_t i = 0; i < ran->contestant_count; i++) {
        const runner *it = benchmark_runner(ran, ran->contestants[i], size);
        if (!it) continue;
        if (written++) fputc(',', out);
        write_runner(out, ran, size, it);
    }
    fputc('}', out);
    if (benchmark_is_timed(ran)) write_best(out, ran, size);
    fputc('}', out);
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
