/* Measures memory: a world's allocations, and the process's resident size. */
#ifndef STRESS_CLI_MEMORY_USAGE_H
#define STRESS_CLI_MEMORY_USAGE_H

#include <stdatomic.h>
#include <weft/weft.h>

/** Zero-initialize it. */
typedef struct allocation_counter {
    atomic_size_t bytes; /**< Allocated and not yet freed. */
} allocation_counter;

/** Returns an allocator that counts into `counter`, which must outlive the world. */
weft_allocator counting_allocator(allocation_counter *counter);

/** Call it before any thread starts, so that resident_bytes follows the memory in use. */
void resident_prepare(void);

/** Returns the process's resident bytes, or 0 where they cannot be measured. */
size_t resident_bytes(void);

/** The peak memory in each half of a run. Zero-initialize it. */
typedef struct memory_trend {
    size_t early_peak, late_peak;
} memory_trend;

void trend_add(memory_trend *trend, size_t bytes, bool late);

/** Whether the second half stayed within a quarter, plus `slack` bytes, of the first. */
bool trend_is_level(const memory_trend *trend, size_t slack);

#endif
