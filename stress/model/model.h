/* Seeded random programs, each run against Weft and against a plain serial model of its rules. */
#ifndef STRESS_MODEL_MODEL_H
#define STRESS_MODEL_MODEL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/**
 * Runs the program of `seed` on `threads` threads; 0 means on each of 1, 2, 3 and 8. Returns true
 * if Weft and the model agree. Otherwise `failure` gets the seed, the threads, the frame and the
 * first difference, cut to `failure_size` bytes with its terminator.
 */
bool model_check(uint64_t seed, unsigned threads, char *failure, size_t failure_size);

#endif
