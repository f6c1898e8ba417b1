#include "workloads/workloads.h"

#include <stdlib.h>
#include <string.h>

const workload_info workloads[WORKLOAD_COUNT] = {
    [WORKLOAD_FRAME] = {"frame",
                        {1000000, 1, 2},
                        NULL,
                        "seven light systems over 120 bytes an entity"},
    [WORKLOAD_SPREAD] = {"spread",
                         {100000, 1024, 2},
                         "archetypes",
                         "frame, over 1,024 archetypes made by ten tags"},
    [WORKLOAD_SKEW] = {"skew",
                       {20000, 1, 2},
                       NULL,
                       "one system; the first tenth of the rows cost 100 times more"},
    [WORKLOAD_SMALL] = {"small",
                        {10000, 100, 2},
                        "systems",
                        "100 systems, each with its own component and entities"},
    [WORKLOAD_CHURN] = {"churn",
                        {100000, 1, 2},
                        NULL,
                        "systems move a component to another scattered tenth"},
    [WORKLOAD_RESPAWN] = {"respawn",
                          {100000, 1, 2},
                          NULL,
                          "a system despawns a scattered tenth and spawns successors"},
    [WORKLOAD_SPAWN] = {"spawn",
                        {100000, 1, 1},
                        NULL,
                        "despawn all, and spawn all with two components"},
    [WORKLOAD_GET] = {"get",
                      {100000, 1, 1},
                      NULL,
                      "read one component of each, by handle, in random order"},
    [WORKLOAD_WORN] = {"worn",
                       {100000, 1, 1},
                       NULL,
                       "get, after each entity was replaced four times on average"},
    [WORKLOAD_STATUS] = {"status",
                         {50000, 1, 2},
                         NULL,
                         "one in 300 gains or loses one of 12 tags; 30 light systems"},
    [WORKLOAD_STAMPED] = {"stamped",
                          {100000, 1024, 2},
                          "archetypes",
                          "spread, in a Weft world that has a snapshot"},
    [WORKLOAD_DEFERRED_SPAWN] = {"deferred_spawn",
                                 {100000, 1, 1},
                                 NULL,
                                 "queue the spawn of all, with two components, and apply it"},
    [WORKLOAD_ARCHETYPES] = {"archetypes",
                             {30000, 10000, 1},
                             "archetypes",
                             "one system over 10,000 archetypes of three entities"},
    [WORKLOAD_SIMPLE_INSERT] = {"simple_insert",
                                {10000, 1, 1},
                                NULL,
                                "fill a new world, four components each, in bulk if offered"},
    [WORKLOAD_SIMPLE_ITER] = {"simple_iter",
                              {10000, 1, 1},
                              NULL,
                              "a query adds Velocity to Position"},
    [WORKLOAD_FRAGMENTED_ITER] = {"fragmented_iter",
                                  {520, 26, 1},
                                  "archetypes",
                                  "a query doubles a value in 26 archetypes"},
    [WORKLOAD_SCHEDULING] = {"scheduling",
                             {40000, 1, 2},
                             NULL,
                             "three systems swap A with B, C with D, and C with E"},
    [WORKLOAD_HEAVY_COMPUTE] = {"heavy_compute",
                                {1000, 1, 2},
                                NULL,
                                "one system inverts a 4x4 matrix 100 times"},
    [WORKLOAD_ADD_REMOVE] = {"add_remove",
                             {10000, 1, 1},
                             NULL,
                             "remove a component from each, and add it to each"},
    [WORKLOAD_CREATE] = {"create", {100000, 1, 1}, NULL, "fill a new world, two components each"},
    [WORKLOAD_DESTROY] = {"destroy", {100000, 1, 1}, NULL, "despawn entities of two components"},
    [WORKLOAD_GET_ONE] = {"get_one",
                          {100000, 1, 1},
                          NULL,
                          "read one component of each, by handle, in spawn order"},
    [WORKLOAD_GET_TWO] = {"get_two", {100000, 2, 1}, NULL, "get_one, with two components"},
    [WORKLOAD_GET_THREE] = {"get_three",
                            {100000, 3, 1},
                            NULL,
                            "get_two, with a third that every other entity lacks"},
};

enum { CACHE_LINE = 64, REPLACEMENTS = 4, ENTITIES_PER_CHANGE = 300 };

void *bench_array(size_t count, size_t size) {
    const size_t bytes = (count * size / CACHE_LINE + 1) * CACHE_LINE;
    void *memory = aligned_alloc(CACHE_LINE, bytes);
    if (!memory) bench_fail("no memory for %zu bytes", bytes);
    return memset(memory, 0, bytes);
}

uint64_t bench_digest(const void *values, size_t size, size_t count) {
    const unsigned char *bytes = values;
    uint64_t sum = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t hash = size;
        for (size_t at = 0; at < size; at += sizeof(uint32_t)) {
            uint32_t word;
            memcpy(&word, bytes + i * size + at, sizeof word);
            hash = scramble(hash ^ word);
        }
        sum += hash;
    }
    return sum;
}

void bench_shuffle(void *values, size_t size, size_t count) {
    unsigned char *bytes = values;
    for (size_t left = count; left > 1; left--) {
        unsigned char *last = bytes + (left - 1) * size;
        unsigned char *drawn = bytes + scramble(left) % left * size;
        for (size_t at = 0; at < size; at++) {
            const unsigned char held = last[at];
            last[at] = drawn[at];
            drawn[at] = held;
        }
    }
}

bench_models bench_make_models(size_t count) {
    const bench_models models = {
        count, bench_array(count, sizeof(Matrix)), bench_array(count, sizeof(Position)),
        bench_array(count, sizeof(Rotation)), bench_array(count, sizeof(Velocity))};
    for (size_t i = 0; i < count; i++) {
        models.matrix[i] = matrix_of(i);
        models.position[i] = position_of(i);
        models.rotation[i] = rotation_of(i);
        models.velocity[i] = velocity_of(i);
    }
    return models;
}

bench_batch bench_make_batch(size_t capacity) {
    return (bench_batch){0, bench_array(capacity, sizeof(Position)),
                         bench_array(capacity, sizeof(Velocity)),
                         bench_array(capacity, sizeof(Life))};
}

void bench_batch_fill(bench_batch *batch, size_t count, uint32_t pass) {
    batch->count = count;
    for (size_t i = 0; i < count; i++) {
        batch->position[i] = position_of(i + pass);
        batch->velocity[i] = velocity_of(i);
    }
}

void bench_wear(size_t entities, bench_replace_fn *replace) {
    for (size_t turn = 0; turn < REPLACEMENTS * entities; turn++)
        replace(scramble(~turn) % entities, turn);
}

bench_statuses bench_make_statuses(size_t entities) {
    bench_statuses made = {entities, bench_array(entities, sizeof *made.tags), 0};
    for (size_t i = 0; i < entities; i++) {
        /* A bit is set in both halves of a draw with a chance of a quarter. */
        const uint64_t draw = scramble(made.draws++);
        made.tags[i] = (uint16_t)(draw & draw >> 32 & ((1U << STATUS_TAGS) - 1));
    }
    return made;
}

void bench_change_statuses(bench_statuses *statuses, bench_status_fn *change) {
    size_t left = (statuses->entities + ENTITIES_PER_CHANGE - 1) / ENTITIES_PER_CHANGE;
    while (left) {
        /* Drawing a tag's new state, and not a flip, keeps each tag on a quarter of the entities.
         */
        const uint64_t draw = scramble(statuses->draws++);
        const size_t i = (size_t)((draw >> 32) * statuses->entities >> 32);
        const size_t tag = ((uint32_t)draw >> 2) % STATUS_TAGS;
        const bool wanted = draw % 4 == 0;
        if (wanted == (statuses->tags[i] >> tag & 1)) continue;
        statuses->tags[i] ^= (uint16_t)(1U << tag);
        change(i, tag, wanted);
        left--;
    }
}
