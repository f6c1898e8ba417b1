/* weft-bench: Weft beside its peers and beside plain arrays. See --help. */
#include "report/report.h"
#include "workloads/support.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

/** Opened before the run, so that a bad path costs no time. */
static FILE *open_chart(const char *path) {
    if (!path) return NULL;
    FILE *file = fopen(path, "w");
    if (!file) options_refuse("cannot write %s: %s", path, strerror(errno));
    return file;
}

/** Returns whether all checksums agreed. */
static bool run_heats(const plan *heats, const options *chosen) {
    bool agreed = true;
    for (heat *it = heats->heats; it < heats->heats + heats->count; it++) {
        heat_run(it, chosen->effort);
        if (!chosen->json) report_text_heat(stdout, it);
        if (!it->agreed)
            fprintf(stderr, "weft-bench: the checksums of %s differ\n",
                    workloads[it->workload].name);
        agreed &= it->agreed;
    }
    return agreed;
}

int main(int count, char **arguments) {
    const options chosen = options_parse(count, arguments);
    const plan heats = plan_make(&chosen);
    if (!heats.count)
        options_refuse("those workloads, groups and contestants have nothing in common");
    FILE *chart = open_chart(chosen.svg_path);

    if (!chosen.json) report_text_header(stdout, chosen.effort);
    const bool agreed = run_heats(&heats, &chosen);
    if (chosen.json)
        report_json(stdout, &heats, chosen.effort);
    else
        report_text_summary(stdout, &heats);
    if (chart) {
        report_svg(chart, &heats);
        if (fclose(chart)) bench_fail("cannot write %s: %s", chosen.svg_path, strerror(errno));
    }
    free(heats.heats);
    return agreed ? 0 : 1;
}
