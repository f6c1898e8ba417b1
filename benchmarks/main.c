/* weft-bench compares Weft with its peers and with plain arrays. See --help. */
#include "harness/options.h"
#include "report/report.h"
#include "workloads/workloads.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

/** Opened before the run, so that a bad path costs no time. */
static FILE *open_chart(const char *path) {
    if (!path) return NULL;
    FILE *file = fopen(path, "w");
    if (!file) usage_error("cannot write %s: %s", path, strerror(errno));
    return file;
}

/** Returns whether all checksums agreed. */
static bool run_benchmarks(const benchmark_list *benchmarks, const options *chosen) {
    bool agreed = true;
    for (benchmark *it = benchmarks->benchmarks; it < benchmarks->benchmarks + benchmarks->count;
         it++) {
        benchmark_run(it, chosen->sampling);
        if (!chosen->json) report_text_benchmark(stdout, it);
        if (!it->agreed)
            fprintf(stderr, "weft-bench: the checksums of %s differ\n",
                    workloads[it->workload].name);
        agreed &= it->agreed;
    }
    return agreed;
}

int main(int argc, char **argv) {
    const options chosen = options_parse(argc, argv);
    const benchmark_list benchmarks = options_select_benchmarks(&chosen);
    if (!benchmarks.count)
        usage_error("those workloads, groups and adapters have nothing in common");
    FILE *chart = open_chart(chosen.svg_path);

    if (!chosen.json) report_text_header(stdout);
    const bool agreed = run_benchmarks(&benchmarks, &chosen);
    if (chosen.json)
        report_json(stdout, &benchmarks, chosen.sampling);
    else
        report_text_summary(stdout, &benchmarks);
    if (chart) {
        report_svg(chart, &benchmarks);
        if (fclose(chart)) bench_fail("cannot write %s: %s", chosen.svg_path, strerror(errno));
    }
    free(benchmarks.benchmarks);
    return agreed ? 0 : 1;
}
