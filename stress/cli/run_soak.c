/*
 * Each round of a soak runs some random programs, compares every scene under shaken timing with
 * itself on one thread, and advances one battle that lasts the whole soak. Growth within a
 * long-lived world shows in that battle's memory. Leaks that outlive a world show in the process's.
 */
#include "stress/cli/commands.h"
#include "stress/cli/memory_usage.h"
#include "stress/cli/progress.h"
#include "stress/rng.h"
#include "stress/scenes/scene.h"

#include <inttypes.h>

enum {
    PROGRAMS_PER_ROUND = 4,
    SCENE_FRAMES = 40,
    SCENE_ENTITIES = 4000, /* At most. */
    MAX_THREADS = 8,
    LONG_BATTLE_ENTITIES = 2000,
    LONG_BATTLE_THREADS = 3,
    LONG_BATTLE_FRAMES = 100, /* In each round. */
    WARM_UP_FRAMES = 200,
    KIB = 1024,
    WORLD_SLACK = 256 * KIB,
    PROCESS_SLACK = 2 * KIB * KIB
};

typedef struct soak {
    struct rng rng;
    simulation battle;
    allocation_counter battle_counter;
    memory_trend battle_memory, process_memory;
    uint64_t rounds;
} soak;

static void print_replay(const simulation_desc *desc, size_t frames) {
    fprintf(stderr,
            "To replay it: weft-stress %s --entities %zu --frames %zu --seed %" PRIu64
            " --threads %u --shake %" PRIu64 "\n",
            desc->scene->name, desc->params.entities, frames, desc->params.seed, desc->threads,
            desc->shake);
}

/* Records each frame's hash, and checks that the world frees all its memory. */
static bool record(simulation_desc desc, uint64_t hashes[SCENE_FRAMES]) {
    allocation_counter counter = {0};
    desc.allocator = counting_allocator(&counter);
    const bool ran = simulation_record(&desc, hashes, SCENE_FRAMES);
    const size_t leaked = atomic_load(&counter.bytes);
    if (ran && leaked == 0) return true;
    if (leaked != 0) fprintf(stderr, "A destroyed world kept %zu bytes.\n", leaked);
    print_replay(&desc, SCENE_FRAMES);
    return false;
}

static bool check_scene(const scene *tested, struct rng *rng) {
    simulation_desc serial = {.scene = tested, .threads = 1};
    serial.params.seed = rng_next(rng);
    serial.params.entities = rng_between(rng, 1, scene_check_entities(tested, SCENE_ENTITIES));
    simulation_desc shaken = serial;
    shaken.threads = (unsigned)rng_between(rng, 2, MAX_THREADS);
    shaken.shake = rng_next(rng) | 1;

    uint64_t expected[SCENE_FRAMES], actual[SCENE_FRAMES];
    if (!record(serial, expected) || !record(shaken, actual)) return false;
    for (size_t frame = 0; frame < SCENE_FRAMES; frame++) {
        if (actual[frame] == expected[frame]) continue;
        fprintf(stderr,
                "After frame %zu the hash is %016" PRIx64 ", but %016" PRIx64 " on one thread.\n",
                frame + 1, actual[frame], expected[frame]);
        print_replay(&shaken, frame + 1);
        return false;
    }
    return true;
}

static bool advance_battle(soak *state, int frames, bool late) {
    for (int frame = 0; frame < frames; frame++) {
        if (!simulation_step(&state->battle)) return false;
        trend_add(&state->battle_memory, atomic_load(&state->battle_counter.bytes), late);
    }
    return weft_world_validate(state->battle.world) == WEFT_OK;
}

static bool run_round(soak *state, bool late) {
    for (int program = 0; program < PROGRAMS_PER_ROUND; program++)
        if (!check_program(rng_next(&state->rng), 0)) return false;
    for (const scene *const *each = all_scenes; *each; each++)
        if (!check_scene(*each, &state->rng)) return false;
    if (!advance_battle(state, LONG_BATTLE_FRAMES, late)) return false;
    trend_add(&state->process_memory, resident_bytes(), late);
    state->rounds++;
    return true;
}

/* Runs at least one round in each half of the soak. */
static bool run_rounds(soak *state, uint64_t seconds) {
    progress line = progress_begin("seconds", seconds);
    const double start = clock_seconds();
    bool ok = advance_battle(state, WARM_UP_FRAMES, false);
    for (int half = 1; half <= 2 && ok; half++) {
        do {
            progress_show(&line, (uint64_t)(clock_seconds() - start));
            ok = run_round(state, half == 2);
        } while (ok && clock_seconds() - start < (double)seconds * half / 2);
    }
    progress_end(&line);
    return ok;
}

static bool check_memory(const char *owner, const memory_trend *trend, size_t slack) {
    if (trend->early_peak == 0) {
        printf("The memory of %s cannot be measured here.\n", owner);
        return true;
    }
    const bool level = trend_is_level(trend, slack);
    fprintf(level ? stdout : stderr,
            "The memory of %s %s: at most %zu KiB in the first half, and %zu KiB in the second.\n",
            owner, level ? "is level" : "keeps growing", trend->early_peak / KIB,
            trend->late_peak / KIB);
    return level;
}

bool run_soak(const options *opts) {
    /* Print the seed first, so that even a crash can be replayed. */
    printf("Running weft-stress soak --seconds %" PRIu64 " --seed %" PRIu64 "\n", opts->seconds,
           opts->seed);
    fflush(stdout);

    resident_prepare();
    soak state = {.rng = {opts->seed}};
    const simulation_desc long_battle = {
        .scene = &battle_scene,
        .params = {.entities = LONG_BATTLE_ENTITIES, .seed = opts->seed},
        .threads = LONG_BATTLE_THREADS,
        .shake = opts->seed | 1,
        .allocator = counting_allocator(&state.battle_counter)};
    if (!simulation_start(&state.battle, &long_battle)) return false;
    const bool agreed = run_rounds(&state, opts->seconds);
    simulation_stop(&state.battle);
    if (!agreed) return false;

    printf("All of %" PRIu64 " rounds agree, with %" PRIu64 " random programs.\n", state.rounds,
           state.rounds * PROGRAMS_PER_ROUND);
    const bool world_level = check_memory("a long battle", &state.battle_memory, WORLD_SLACK);
    const bool process_level = check_memory("the process", &state.process_memory, PROCESS_SLACK);
    return world_level && process_level;
}
