/*
 * What updating and restoring a snapshot cost, beside one memcpy of as many bytes as it holds. The
 * cases take turns round by round, so that a drifting machine slows all alike, and each comes after
 * a pass over all the rows, as it would after a frame.
 */
#include "harness/basics.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <weft/weft.h>

enum {
    DEFAULT_ENTITIES = 1000000,
    DEFAULT_ROUNDS = 21,
    MOST_ROUNDS = 1000,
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

typedef struct stage {
    weft_world *world;
    weft_query *all;
    weft_snapshot *snapshot;
    char *buffers[2];
    size_t bytes;
    change change;
    size_t block;
    float sink;
} stage;

typedef struct timings {
    double copy_ms[MOST_ROUNDS];
    double ms[CHANGES][OPERATIONS][MOST_ROUNDS];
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
    stage *own = view->context;
    Position *positions = WEFT_COLUMN_MUT(view, Position);
    Velocity *velocities = WEFT_COLUMN_MUT(view, Velocity);
    Health *health = WEFT_COLUMN_MUT(view, Health);
    if (own->change == FEW_BLOCKS && own->block++ % SPARSE_PERIOD) {
        for (size_t i = 0; i < view->count; i++)
            own->sink += positions[i].x + velocities[i].x + (float)health[i].points;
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
    if (own->change == EVERYTHING) replace_some(view);
}

static void play(stage *own, change wanted) {
    own->change = wanted;
    own->block = 0;
    bench_require(weft_query_each(own->all, pass, own) == WEFT_OK &&
                      weft_flush(own->world) == WEFT_OK,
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

static stage stage_open(size_t entities, weft_pool *pool) {
    stage own = {.world = weft_world_create(NULL), .bytes = entities * ROW_BYTES};
    bench_require(own.world && weft_schedule_create(own.world, &(weft_schedule_desc){.pool = pool}),
                  "the world could not be made");
    for (size_t i = 0; i < entities; i++)
        bench_require(WEFT_SPAWN(own.world, WEFT_VALUE(Position, (float)i, 0, 0),
                                 WEFT_VALUE(Velocity, 1, 2, 3), WEFT_VALUE(Health, 0, 100)),
                      "a spawn failed");
    own.all = weft_query_create(
        own.world,
        &(weft_query_desc){{WEFT_WRITE(Position), WEFT_WRITE(Velocity), WEFT_WRITE(Health)}});
    own.snapshot = weft_snapshot_create(own.world);
    bench_require(own.all && own.snapshot, "the snapshot could not be made");
    own.buffers[0] = make_buffer(own.bytes);
    own.buffers[1] = make_buffer(own.bytes);
    return own;
}

static void stage_close(const stage *own) {
    weft_snapshot_destroy(own->snapshot);
    weft_world_destroy(own->world);
    free(own->buffers[0]);
    free(own->buffers[1]);
}

static double time_copy(const stage *own, int filling) {
    for (size_t i = 0; i < own->bytes; i += sizeof(Position))
        own->buffers[0][i] = (char)filling;
    const double start_ms = bench_now_ms();
    memcpy(own->buffers[1], own->buffers[0], own->bytes);
    const double ms = bench_now_ms() - start_ms;
    bench_require(own->buffers[1][0] == (char)filling, "the copy is wrong");
    return ms;
}

static double time_operation(stage *own, change wanted, operation timed) {
    play(own, wanted);
    const double start_ms = bench_now_ms();
    const weft_status status = timed == UPDATE ? weft_snapshot_update(own->snapshot, own->world)
                                               : weft_snapshot_restore(own->world, own->snapshot);
    const double ms = bench_now_ms() - start_ms;
    bench_require(status == WEFT_OK, "a snapshot failed");
    return ms;
}

/* It warms up too. */
static void check_hashes(stage *own) {
    for (change wanted = 0; wanted < CHANGES; wanted++) {
        time_operation(own, wanted, UPDATE);
        const uint64_t hash = weft_world_hash(own->world);
        time_operation(own, EVERYTHING, RESTORE);
        time_operation(own, wanted, RESTORE);
        bench_require(hash && weft_world_hash(own->world) == hash, "a restore gave another world");
    }
}

static int compare_doubles(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double median(double *values, size_t count) {
    qsort(values, count, sizeof *values, compare_doubles);
    return values[count / 2];
}

/* The share for few blocks is of the quicker of the two full cases. */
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
                printf("%.3f of full (target 0.1)\n", ms / full_ms);
            else
                printf("%.2fx memcpy (target 1.5)\n", ms / copy_ms);
            if (wanted == EVERYTHING || ms < full_ms) full_ms = ms;
        }
    }
}

static void measure(size_t entities, size_t rounds, weft_pool *pool) {
    static timings all;
    stage own = stage_open(entities, pool);
    for (int i = 0; i < WARM_UP_ROUNDS; i++)
        check_hashes(&own);
    for (size_t round = 0; round < rounds; round++) {
        all.copy_ms[round] = time_copy(&own, (int)round);
        for (change wanted = 0; wanted < CHANGES; wanted++)
            for (operation timed = 0; timed < OPERATIONS; timed++)
                all.ms[wanted][timed][round] = time_operation(&own, wanted, timed);
    }
    const unsigned threads = pool ? weft_pool_threads(pool) : 1;
    printf("%zu entities, %.1f MB, %u thread%s, medians of %zu\n", entities,
           (double)own.bytes / 1e6, threads, threads == 1 ? "" : "s", rounds);
    print_timings(&all, rounds);
    stage_close(&own);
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
    const size_t rounds = argc > 2 ? number_from(argv[2], MOST_ROUNDS) : DEFAULT_ROUNDS;
    measure(entities, rounds, NULL);
    weft_pool *pool = weft_pool_create(NULL);
    bench_require(pool, "the pool could not be made");
    if (weft_pool_threads(pool) > 1) measure(entities, rounds, pool);
    weft_pool_destroy(pool);
    return EXIT_SUCCESS;
}
