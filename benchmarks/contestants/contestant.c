#include "contestants/contestant.h"

#include "workloads/support.h"

const char *const contestant_names[CONTESTANT_COUNT] = {
    [CONTESTANT_WEFT] = "weft", [CONTESTANT_COUNTED] = "weft-counted", [CONTESTANT_FLECS] = "flecs",
    [CONTESTANT_ENTT] = "entt", [CONTESTANT_ARRAYS] = "arrays",        [CONTESTANT_LIMIT] = "limit",
};

const bench_contestant *const contestants[CONTESTANT_COUNT] = {
    [CONTESTANT_WEFT] = &contestant_weft,     [CONTESTANT_COUNTED] = &contestant_counted,
#ifdef BENCH_HAS_FLECS
    [CONTESTANT_FLECS] = &contestant_flecs,
#endif
#ifdef BENCH_HAS_ENTT
    [CONTESTANT_ENTT] = &contestant_entt,
#endif
    [CONTESTANT_ARRAYS] = &contestant_arrays, [CONTESTANT_LIMIT] = &contestant_limit,
};

const bench_play *contestant_play(contestant_id contestant, workload_id workload) {
    const bench_contestant *found = contestants[contestant];
    for (size_t list = 0; found && list < COUNT_OF(found->plays); list++) {
        for (const bench_play *play = found->plays[list]; play && play->setup; play++) {
            if (play->workload == workload) return play;
        }
    }
    return NULL;
}
