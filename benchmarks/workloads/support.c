#include "workloads/support.h"

#include <stdlib.h>
#include <string.h>

enum { CACHE_LINE = 64 };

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
