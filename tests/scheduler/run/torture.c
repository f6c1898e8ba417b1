/*
 * Combines all the parallel features. One game is played on many pools, and must give the same
 * world and the same errors on each. Nothing that its callbacks share is atomic.
 */
#include "stress/model/hosts.h"
#include "tests/support/components.h"

#include <weft/weft.h>

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    UNITS = 1200,
    BEACONS = 6,
    FRAMES = 6,
    SIDE = 4,
    CELLS = SIDE * SIDE * SIDE,
    BATCH_THREADS = 3
};

#define CHECK(condition) check(condition, #condition, __LINE__)
#define SYSTEM(schedule, ...) CHECK(!weft_system_add(schedule, &(weft_system_desc){__VA_ARGS__}))
#define QUERY(...) weft_query_create(world, &(weft_query_desc){.terms = {__VA_ARGS__}})

typedef struct Hit {
    int32_t damage;
} Hit;
WEFT_COMPONENT(Hit, .fields = WEFT_FIELDS(WEFT_MEMBERS(Hit, damage)));

typedef struct Grid {
    uint64_t cells[CELLS];
} Grid;
WEFT_COMPONENT(Grid, .fields = WEFT_FIELDS(WEFT_FIELD(Grid, cells, WEFT_KIND_U64)));

typedef struct outcome {
    uint64_t world, errors;
    size_t error_count;
} outcome;

static void check(bool holds, const char *condition, int line) {
    if (holds) return;
    fprintf(stderr, "%s:%d: failed: %s\n", __FILE__, line, condition);
    _Exit(1);
}

/* The order of what is mixed in matters. */
static uint64_t mix(uint64_t sum, uint64_t value) {
    return sum * 1000003 + value;
}

static int32_t mix_small(int32_t sum, int64_t value) {
    return (int32_t)(mix((uint64_t)sum, (uint64_t)value) % 997);
}

static void mix_into(Score *score, uint64_t value) {
    score->total = (int64_t)mix((uint64_t)score->total, value);
}

static void note_error(weft_status status, const char *message, void *context) {
    outcome *seen = context;
    seen->error_count++;
    for (seen->errors = mix(seen->errors, status); *message; message++)
        seen->errors = mix(seen->errors, (unsigned char)*message);
}

static void merge_scores(void *into, void *partial, void *context) {
    (void)context;
    mix_into(into, (uint64_t)((const Score *)partial)->total);
}

static const weft_reducer mixing = {.merge = merge_scores};

typedef struct slab {
    uint64_t *cells;
    size_t stride;
} slab;

/* Three levels of loops. Two kinds of cell each make a mistake of their own. */
static void fill_slab(weft_view *range) {
    const slab *outer = range->context;
    slab *inner = WEFT_SCRATCH(range, slab, 1);
    *inner = (slab){outer->cells + range->first * outer->stride, outer->stride / SIDE};
    if (inner->stride) {
        weft_parallel_for(range, SIDE, 1, fill_slab, inner);
        return;
    }
    const size_t cell = (size_t)(inner->cells - WEFT_RESOURCE_MUT(range, Grid)->cells);
    *inner->cells = mix(*inner->cells, cell);
    if (cell % 19 == 7) WEFT_VIEW_SEND(range, WEFT_NO_ENTITY, Hit, 1);
    if (cell % 23 == 5) (void)WEFT_RESOURCE(range, Target);
}

static void fill_grid(weft_view *view) {
    slab all = {WEFT_RESOURCE_MUT(view, Grid)->cells, CELLS / SIDE};
    CHECK(weft_parallel_for(view, SIDE, 1, fill_slab, &all) == WEFT_ERR_ACCESS);
}

static void propagate(weft_view *view) {
    Position *position = WEFT_COLUMN_MUT(view, Position);
    for (size_t i = 0; i < view->count; i++) {
        const Position *above = WEFT_PARENT_VALUE(view, i, Position);
        position[i].x = mix_small(position[i].x, above ? above->x : 1);
        mix_into(WEFT_PARTIAL(view, Score), (uint64_t)position[i].x);
        WEFT_VIEW_SEND(view, weft_view_parent(view, view->entities[i]), Hit, position[i].x);
    }
}

static void attract(weft_view *view) {
    Position *units = WEFT_COLUMN_MUT(view, Position);
    Position *beacons = WEFT_COLUMN_MUT(view->partner, Position);
    for (size_t i = 0; i < view->count; i++) {
        for (size_t k = 0; k < view->partner->count; k++) {
            units[i].y = mix_small(units[i].y, beacons[k].y);
            beacons[k].y = mix_small(beacons[k].y, units[i].x);
        }
        mix_into(WEFT_PARTIAL(view->partner, Score), (uint64_t)units[i].y);
        WEFT_VIEW_SEND(view->partner, view->entities[i], Hit, units[i].y);
    }
}

static void take_hits(weft_view *view) {
    Health *health = WEFT_COLUMN_MUT(view, Health);
    for (size_t i = 0; i < view->count; i++) {
        size_t count;
        const Hit *hits = WEFT_INBOX(view, view->entities[i], Hit, &count);
        for (size_t k = 0; k < count; k++)
            health[i].points = mix_small(health[i].points, hits[k].damage);
    }
}

static void tally(weft_view *view) {
    size_t count;
    const Hit *hits = WEFT_EVENTS(view, Hit, &count);
    for (size_t i = 0; i < count; i++)
        mix_into(WEFT_PARTIAL(view, Score), (uint64_t)hits[i].damage);
}

static void heal_range(weft_view *range) {
    Health *health = range->context;
    for (size_t i = range->first; i < range->first + range->count; i++)
        health[i].points++;
}

static void heal_and_spawn(weft_view *view) {
    Health *health = WEFT_COLUMN_MUT(view, Health);
    CHECK(!weft_parallel_for(view, view->count, 30, heal_range, health));
    for (size_t i = 0; i < view->count; i++) {
        const int32_t points = health[i].points;
        if (points % 200 == 0) weft_defer_despawn(view->commands, view->entities[i]);
        if (points % 100 != 1) continue;
        const weft_entity child = WEFT_DEFER_SPAWN(view->commands, WEFT_VALUE(Health, points + 1),
                                                   WEFT_VALUE(Position, points, 0));
        weft_defer_set_parent(view->commands, child, view->entities[i]);
    }
}

static void hit_parent(weft_view *view) {
    WEFT_VIEW_SEND(view, weft_view_parent(view, view->entities[0]), Hit, 3);
}

typedef struct batch_share {
    weft_batches *batches;
    size_t first, count;
    pthread_t thread;
} batch_share;

static void *run_share(void *context) {
    const batch_share *own = context;
    for (size_t i = own->first; i < own->count; i += BATCH_THREADS)
        weft_batch_run(own->batches, i);
    return NULL;
}

static void run_batches_on_threads(weft_batches *batches, size_t count, void *context) {
    (void)context;
    batch_share hands[BATCH_THREADS];
    for (size_t i = 0; i < BATCH_THREADS; i++) {
        hands[i] = (batch_share){.batches = batches, .first = i, .count = count};
        CHECK(!pthread_create(&hands[i].thread, NULL, run_share, &hands[i]));
    }
    for (size_t i = 0; i < BATCH_THREADS; i++)
        CHECK(!pthread_join(hands[i].thread, NULL));
}

static void populate(weft_world *world) {
    weft_entity units[UNITS];
    for (int32_t i = 0; i < UNITS; i++) {
        units[i] = WEFT_SPAWN(world, WEFT_VALUE(Health, i), WEFT_VALUE(Position, i, 0));
        if (i % 4) CHECK(!weft_set_parent(world, units[i], units[i - 1]));
    }
    for (int32_t i = 0; i < BEACONS; i++)
        WEFT_SPAWN(world, WEFT_VALUE(Position, i, i), WEFT_VALUE(Target, WEFT_NO_ENTITY));
    CHECK(!WEFT_RESOURCE_SET(world, Score, 0) && !WEFT_RESOURCE_SET(world, Grid, {0}));
    CHECK(weft_hook_create(
        world,
        &(weft_hook_desc){.name = "mourn", .terms = {WEFT_READ(Health)}, .on_remove = hit_parent}));
}

static void add_systems(weft_world *world, weft_schedule *update, weft_schedule *rare) {
    SYSTEM(update, .name = "early", .run = tally,
           .terms = {WEFT_READ_EVENTS(Hit), WEFT_REDUCE(Score, &mixing)});
    SYSTEM(update, .name = "grid", .run = fill_grid, .terms = {WEFT_WRITE_RESOURCE(Grid)});
    SYSTEM(update, .name = "propagate", .each = propagate, .grain = 100,
           .terms = {WEFT_WRITE(Position), WEFT_READ_PARENT(Position), WEFT_SEND_EVENTS(Hit),
                     WEFT_REDUCE(Score, &mixing)});
    SYSTEM(update, .name = "attract", .each = attract, .grain = 200,
           .pairs.with = QUERY(WEFT_WRITE(Position), WEFT_WITH(Target)),
           .terms = {WEFT_WRITE(Position), WEFT_WITH(Health), WEFT_SEND_EVENTS(Hit),
                     WEFT_REDUCE(Score, &mixing)});
    SYSTEM(update, .name = "suffer", .each = take_hits, .grain = 100,
           .terms = {WEFT_WRITE(Health), WEFT_READ_INBOX(Hit)});
    SYSTEM(update, .name = "breed", .each = heal_and_spawn, .grain = 100, .defers = true,
           .terms = {WEFT_WRITE(Health)});
    SYSTEM(update, .name = "stepped", .run = tally, .step = 2.5F,
           .terms = {WEFT_READ_EVENTS(Hit), WEFT_REDUCE(Score, &mixing)});
    SYSTEM(rare, .name = "alone", .run = fill_grid, .exclusive = true,
           .terms = {WEFT_WRITE_RESOURCE(Grid)});
    SYSTEM(rare, .name = "suffer", .each = take_hits,
           .terms = {WEFT_WRITE(Health), WEFT_READ_INBOX(Hit)});
}

static outcome play(weft_pool *pool, bool checked, bool profiled) {
    outcome seen = {0};
    weft_world *world = weft_world_create(
        &(weft_world_desc){.on_error = note_error, .error_context = &seen, .checked = checked});
    weft_schedule *update = weft_schedule_create(world, &(weft_schedule_desc){.pool = pool});
    weft_schedule *rare = weft_schedule_create(world, &(weft_schedule_desc){.pool = pool});
    weft_query *living = QUERY(WEFT_WRITE(Health));
    populate(world);
    add_systems(world, update, rare);
    if (profiled) CHECK(!weft_profile_start(update, NULL) && !weft_profile_start(rare, NULL));
    for (int frame = 1; frame <= FRAMES; frame++) {
        CHECK(weft_schedule_run(update, 1, NULL) == WEFT_ERR_ACCESS);
        CHECK(!weft_query_each_on(living, pool, 100, heal_and_spawn, NULL));
        CHECK(!weft_query_each_batch(living, run_batches_on_threads, 100, heal_and_spawn, NULL));
        if (frame % 3 == 0) CHECK(weft_schedule_run(rare, 1, NULL) == WEFT_ERR_ACCESS);
        if (frame == FRAMES / 2) CHECK(!weft_world_trim(world));
    }
    if (profiled) CHECK(weft_profile_read(update)->frame_count == FRAMES);
    CHECK(!weft_world_validate(world));
    seen.world = weft_world_hash(world);
    weft_world_destroy(world);
    return seen;
}

static void check_same(outcome seen, outcome serial) {
    CHECK(seen.world == serial.world);
    CHECK(seen.errors == serial.errors);
}

static void play_on(weft_pool_desc desc, outcome serial) {
    weft_pool *pool = weft_pool_create(&desc);
    CHECK(pool);
    check_same(play(pool, false, false), serial);
    check_same(play(pool, false, true), serial);
    weft_pool_destroy(pool);
}

int main(void) {
    const outcome serial = play(NULL, false, false);
    /* The two mistakes, in each run of either schedule. */
    CHECK(serial.error_count == 2 * (size_t)(FRAMES + FRAMES / 3));
    check_same(play(NULL, true, true), serial);
    play_on((weft_pool_desc){.threads = 2}, serial);
    play_on((weft_pool_desc){.threads = 3, .no_spin = true, .shake = 1}, serial);
    play_on((weft_pool_desc){.threads = 8, .shake = 2}, serial);
    for (unsigned kind = 0; kind < HOST_KINDS; kind++) {
        const weft_host host = host_open(host_kinds[kind]);
        play_on((weft_pool_desc){.threads = 4, .shake = 3 + kind, .host = host}, serial);
        host_close(host);
    }
    return 0;
}
