/* Measures memory: what a world asks for, and what the process holds. */
#ifndef STRESS_METER_H
#define STRESS_METER_H

#include <stdatomic.h>
#include <weft/weft.h>

/** Start it at zero. */
typedef struct memory_meter {
    atomic_size_t bytes; /**< Allocated and not yet freed. */
} memory_meter;

/** An allocator that counts into `meter`, which must outlast the world. */
weft_allocator meter_allocator(memory_meter *meter);

/** Call it before any thread starts, so that resident_bytes follows the memory in use. */
void resident_prepare(void);

/** The bytes of this process that are in memory, or 0 where that cannot be told. */
size_t resident_bytes(void);

/** The most memory seen in each half of a run. Start it at zero. */
typedef struct memory_trend {
    size_t early_peak, late_peak;
} memory_trend;

void trend_add(memory_trend *trend, size_t bytes, bool late);

/** Whether the second half stayed within a quarter, plus `slack` bytes, of the first. */
bool trend_is_level(const memory_trend *trend, size_t slack);

#endif
