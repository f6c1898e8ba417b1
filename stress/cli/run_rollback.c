#include "stress/cli/commands.h"
#include "stress/cli/progress.h"
#include "stress/scenes/rollback.h"

#include <inttypes.h>

enum { FIRST_PEER_THREADS = 2, SECOND_PEER_THREADS = 3 };

static void show_progress(uint64_t tick, void *line) {
    progress_show(line, tick);
}

static void print_result(const match_desc *desc, const match_result *result) {
    printf("peers on %u and %u threads agree on all %" PRIu64 " ticks\n", desc->threads[0],
           desc->threads[1], result->confirmed);
    printf("rollbacks  %" PRIu64 ", which replayed %" PRIu64 " ticks\n", result->rollbacks,
           result->replayed_ticks);
    if (result->saved_bytes)
        printf("late join  at tick %" PRIu64 ", from %zu bytes\n", result->joined_tick,
               result->saved_bytes);
    printf("hash       %016" PRIx64 "\n", result->hash);
}

bool run_rollback(const options *opts) {
    const unsigned threads = opts->threads ? (unsigned)opts->threads : SECOND_PEER_THREADS;
    progress line = progress_begin("ticks", opts->frames);
    const match_desc desc = {
        .params = options_params(opts),
        .ticks = opts->frames,
        .threads = {threads == FIRST_PEER_THREADS ? 1 : FIRST_PEER_THREADS, threads},
        .shake = opts->shake,
        .desync_tick = opts->desync,
        .on_tick = show_progress,
        .context = &line};
    match_result result;
    const bool agreed = match_run(&desc, &result);
    progress_end(&line);
    if (agreed) print_result(&desc, &result);
    if (result.desynced)
        fprintf(stderr, "weft-stress: the peers differ after tick %" PRIu64 ": %s\n",
                result.desync_tick, result.difference.message);
    return agreed;
}
