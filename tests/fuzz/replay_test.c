/* Runs the fuzz targets without libFuzzer, on each seed and on fixed mutations of it. */
#include "tests/fuzz/targets.h"
#include "tests/support/checks.h"
#include "tests/support/memory_stream.h"

#include <glob.h>
#include <string.h>

static size_t roll(uint64_t *state, size_t sides) {
    *state = *state * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return (size_t)(*state >> 33) % sides;
}

/* Returns the new size. */
static size_t mutate(uint8_t *bytes, size_t size, uint64_t *state) {
    const size_t at = roll(state, size);
    const size_t from = roll(state, size);
    const size_t run = 1 + roll(state, 8);
    const bool fits = at + run < size && from + run < size;
    switch (roll(state, 6)) {
    case 0:
        if (fits) memmove(bytes + at, bytes + at + run, size - at - run);
        return fits ? size - run : size;
    case 1:
        if (fits) memmove(bytes + at, bytes + from, run);
        return size;
    case 2:
        if (fits) memset(bytes + at, roll(state, 2) ? 0xff : 0, run);
        return size;
    default:
        bytes[at] ^= (uint8_t)(1 << roll(state, 8));
        return size;
    }
}

/* A seed must be accepted, unless it is a finding of libFuzzer's, whose name has no dot. */
static void replay(bool (*target)(const uint8_t *bytes, size_t size), const char *pattern,
                   size_t changes_each) {
    glob_t seeds;
    ASSERT_EQ(glob(pattern, 0, NULL, &seeds), 0);
    uint64_t state = 1;
    size_t accepted = 0;
    for (size_t i = 0; i < seeds.gl_pathc; i++) {
        memory_stream seed = stream_from_path(seeds.gl_pathv[i]);
        cr_assert(seed.size, "%s", seeds.gl_pathv[i]);
        const bool whole = target(seed.bytes, seed.size);
        cr_assert(whole || !strchr(strrchr(seeds.gl_pathv[i], '/'), '.'), "%s", seeds.gl_pathv[i]);
        uint8_t *changed = malloc(seed.size);
        for (size_t k = 0; k < changes_each; k++) {
            memcpy(changed, seed.bytes, seed.size);
            accepted += target(changed, mutate(changed, seed.size, &state));
        }
        free(changed);
        stream_free(&seed);
    }
    /* Some mutations are accepted, and some are refused. */
    cr_assert(accepted > 0 && accepted < seeds.gl_pathc * changes_each);
    globfree(&seeds);
}

Test(fuzz_replay, the_loader_survives_mutated_seeds) {
    replay(fuzz_loader, WEFT_TESTS_PATH "/fuzz/seeds/loader/*", 400);
}

Test(fuzz_replay, the_json_reader_survives_mutated_seeds) {
    replay(fuzz_json, WEFT_TESTS_PATH "/fuzz/seeds/json/*", 1000);
}
