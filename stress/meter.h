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

/** The bytes of this process that are in memory, or 0 where the system does not say. */
size_t resident_bytes(void);

#endif
