/*
 * Measures updating and restoring a snapshot, against one memcpy of as many bytes as it holds. The
 * cases alternate round by round, so that drift in the machine's speed affects all alike. Each
 * follows a pass over all the rows, as it would follow a frame.
 */
#include "harness/platform.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <weft/weft.h>

enum {
    DEFAULT_ENTITIES = 1000000,
    DEFAULT_ROUNDS = 21,
    MAX_ROUNDS = 1000,
    WARM_UP_ROUNDS = 2,
    HUGE_PAGE = 2 << 20,
    TURNOVER_PERIOD = 100, /* One entity in so many is replaced: some in every granule. */
    SPARSE_PERIOD = 100,
};

typedef struct Position {
    float x, y, z;
} Position;

typedef Position Velocity;

typedef struct Health {
    int32_t points, most;
} Health;

WEFT_COMPONENT(Position, .fields = WEFT_FIELDS(WEFT_MEMBERS(Position, x, y, z)));
WEFT_COMPONENT(Velocity, .fields = WEFT_FIELDS(WEFT_MEMBERS(Velocity, x, y, z)));
WEFT_COMPONENT(Health, .fields = WEFT_FIELDS(WEFT_MEMBERS(Health, points, most)));

enum { ROW_BYTES = sizeof(weft_entity) + sizeof(Position) + sizeof(Velocity) + sizeof(Health) };

typedef enum change { EVERYTHING, ALL_VALUES, FEW_BLOCKS, CHANGES } change;
typedef enum operation { UPDATE, RESTORE, OPERATIONS } operation;

static const char *const change_names[CHANGES] = {"all values, and 1% of the entities replaced",
                                                  "all values", "all values in 1% of the blocks"};

typedef struct fixture {
    weft_world *world;
    weft_query *all;
    weft_snapshot *snapshot;
    char *buffers[2];
    size_t bytes;
    change change;
    size_t block;
    float sink;
} fixture;

typedef struct timings {
    double copy_ms[MAX_ROUNDS];
    double ms[CHANGES][OPERATIONS][MAX_ROUNDS];
} timings;

static void replace_some(const weft_view *view) {
    for (size_t i = 0; i < view->count; i++) {
        if ((view->first + i) % TURNOVER_PERIOD) continue;
        weft_defer_despawn(view->commands, view->entities[i]);
        WEFT_DEFER_SPAWN(view->commands, WEFT_DEFAULT(Position), WEFT_VALUE(Velocity, 1, 2, 3),
                         WEFT_DEFAULT(Health));
    }
}

static void pass(weft_view *view) {
    fixture *state = view->context;
    Position *positions = WEFT_COLUMN_MUT(view, Position);
    Velocity *velocities = WEFT_COLUMN_MUT(view, Velocity);
    Health *health = WEFT_COLUMN_MUT(view, Health);
    if (state->change == FEW_BLOCKS && state->block++ % SPARSE_PERIOD) {
        for (size_t i = 0; i < view->count; i++)
            state->sink += positions[i].x + velocities[i].x + (float)health[i].points;
        WEFT_UNCHANGED(view, Position);
        WEFT_UNCHANGED(view, Velocity);
        WEFT_UNCHANGED(view, Health);
        return;
    }
    for (size_t i = 0; i < view->count; i++) {
        positions[i].x += velocities[i].x;
        velocities[i].y += 1;
        health[i].points++;
    }
    if (state->change == EVERYTHING) replace_some(view);
}

static void run_frame(fixture *state, change wanted) {
    state->change = wanted;
    state->block = 0;
    bench_require(weft_query_each(state->all, pass, state) == WEFT_OK &&
                      weft_flush(state->world) == WEFT_OK,
                  "a frame failed");
}

/* On huge pages where the kernel gives them, as the world's and the snapshot's rows are. */
static char *make_buffer(size_t bytes) {
    const size_t size = (bytes / HUGE_PAGE + 1) * HUGE_PAGE;
    char *buffer = aligned_alloc(HUGE_PAGE, size);
    bench_require(buffer, "out of memory");
#ifdef MADV_HUGEPAGE
    madvise(buffer, size, MADV_HUGEPAGE);
#endif
    return memset(buffer, 1, size);
}

static fixture fixture_open(size_t entities, weft_pool *pool) {
    fixture state = {.world = weft_world_create(NULL), .bytes = entities * ROW_BYTES};
    bench_require(state.world &&
                      weft_schedule_create(state.world, &(weft_schedule_desc){.pool = pool}),
                  "the world could not be made");
    for (size_t i = 0; i < entities; i++)
        bench_require(WEFT_SPAWN(state.world, WEFT_VALUE(Position, (float)i, 0, 0),
                                 WEFT_VALUE(Velocity, 1, 2, 3), WEFT_VALUE(Health, 0, 100)),
                      "a spawn failed");
    state.all = weft_query_create(
        state.world,
        &(weft_query_desc){{WEFT_WRITE(Position), WEFT_WRITE(Velocity), WEFT_WRITE(Health)}});
    state.snapshot = weft_snapshot_create(state.world);
    bench_require(state.all && state.snapshot, "the snapshot could not be made");
    state.buffers[0] = make_buffer(state.bytes);
    state.buffers[1] = make_buffer(state.bytes);
    return state;
}

static void fixture_close(const fixture *state) {
    weft_snapshot_destroy(state->snapshot);
    weft_world_destroy(state->world);
    free(state->buffers[0]);
    free(state->buffers[1]);
}

static double time_copy(const fixture *state, int filling) {
    for (size_t i = 0; i < state->bytes; i += sizeof(Position))
        state->buffers[0][i] = (char)filling;
    const double start_ms = bench_now_ms();
    memcpy(state->buffers[1], state->buffers[0], state->bytes);
    const double ms = bench_now_ms() - start_ms;
    bench_require(state->buffers[1][0] == (char)filling, "the copy is wrong");
    return ms;
}

static double time_operation(fixture *state, change wanted, operation timed) {
    run_frame(state, wanted);
    const double start_ms = bench_now_ms();
    const weft_status status = timed == UPDATE
                                   ? weft_snapshot_update(state->snapshot, state->world)
                                   : weft_snapshot_restore(state->world, state->snapshot);
    const double ms = bench_now_ms() - start_ms;
    bench_require(status == WEFT_OK, "a snapshot failed");
    return ms;
}

/* Also serves as the warm-up. */
static void check_hashes(fixture *state) {
    for (change wanted = 0; wanted < CHANGES; wanted++) {
        time_operation(state, wanted, UPDATE);
        const uint64_t hash = weft_world_hash(state->world);
        time_operation(state, EVERYTHING, RESTORE);
        time_operation(state, wanted, RESTORE);
        bench_require(hash && weft_world_hash(state->world) == hash,
                      "a restore gave another world");
    }
}

static int compare_doubles(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double median(double *values, size_t count) {
    qsort(values, count, sizeof *values, compare_doubles);
    return values[count / 2];
}

/* FEW_BLOCKS is shown as a fraction of the faster of the two full cases. */
static void print_timings(timings *all, size_t rounds) {
    const double copy_ms = median(all->copy_ms, rounds);
    printf("  %-46s %8.3f ms\n", "memcpy", copy_ms);
    for (operation timed = 0; timed < OPERATIONS; timed++) {
        printf("  %s\n", timed == UPDATE ? "update" : "restore");
        double full_ms = 0;
        for (change wanted = 0; wanted < CHANGES; wanted++) {
            const double ms = median(all->ms[wanted][timed], rounds);
            printf("    %-44s %8.3f ms  ", change_names[wanted], ms);
            if (wanted == FEW_BLOCKS)
                printf("%.3f of full\n", ms / full_ms);
            else
                printf("%.2fx memcpy\n", ms / copy_ms);
            if (wanted == EVERYTHING || ms < full_ms) full_ms = ms;
        }
    }
}

static void measure(size_t entities, size_t rounds, weft_pool *pool) {
    static timings all;
    fixture state = fixture_open(entities, pool);
    for (int i = 0; i < WARM_UP_ROUNDS; i++)
        check_hashes(&state);
    for (size_t round = 0; round < rounds; round++) {
        all.copy_ms[round] = time_copy(&state, (int)round);
        for (change wanted = 0; wanted < CHANGES; wanted++)
            for (operation timed = 0; timed < OPERATIONS; timed++)
                all.ms[wanted][timed][round] = time_operation(&state, wanted, timed);
    }
    const unsigned threads = pool ? weft_pool_threads(pool) : 1;
    printf("%zu entities, %.1f MB, %u thread%s, medians of %zu\n", entities,
           (double)state.bytes / 1e6, threads, threads == 1 ? "" : "s", rounds);
    print_timings(&all, rounds);
    fixture_close(&state);
}

static size_t number_from(const char *text, size_t most) {
    char *end;
    const unsigned long long number = strtoull(text, &end, 10);
    bench_require(!*end && number && number <= most,
                  "usage: weft-bench-snapshot [ENTITIES [ROUNDS]]");
    return (size_t)number;
}

int main(int argc, char **argv) {
    bench_require(argc <= 3, "usage: weft-bench-snapshot [ENTITIES [ROUNDS]]");
    const size_t entities =
        argc > 1 ? number_from(argv[1], WEFT_MAX_ENTITIES / 2) : DEFAULT_ENTITIES;
    const size_t rounds = argc > 2 ? number_from(argv[2], MAX_ROUNDS) : DEFAULT_ROUNDS;
    measure(entities, rounds, NULL);
    weft_pool *pool = weft_pool_create(NULL);
    bench_require(pool, "the pool could not be made");
    if (weft_pool_threads(pool) > 1) measure(entities, rounds, pool);
    weft_pool_destroy(pool);
    return EXIT_SUCCESS;
}
