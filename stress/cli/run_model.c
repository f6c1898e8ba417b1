#include "stress/cli/commands.h"
#include "stress/cli/progress.h"
#include "stress/model/model.h"

#include <inttypes.h>

bool check_program(uint64_t seed, unsigned threads) {
    char failure[2048] = "";
    if (model_check(seed, threads, failure, sizeof failure)) return true;
    fprintf(stderr, "%s\nTo replay it: weft-stress model --seed %" PRIu64 " --programs 1", failure,
            seed);
    if (threads != 0) fprintf(stderr, " --threads %u", threads);
    fputc('\n', stderr);
    return false;
}

bool run_model(const options *opts) {
    progress line = progress_begin("programs", opts->programs);
    bool ok = true;
    for (uint64_t done = 0; done < opts->programs && ok; done++) {
        progress_show(&line, done);
        ok = check_program(opts->seed + done, (unsigned)opts->threads);
    }
    progress_end(&line);
    if (ok)
        printf("Weft and the model agree on %" PRIu64 " program%s from seed %" PRIu64 ".\n",
               opts->programs, opts->programs == 1 ? "" : "s", opts->seed);
    return ok;
}
