/* A pool whose threads spin between steps, which is the cheapest way to distribute rows. */
#ifndef BENCH_ADAPTERS_PLAIN_SPIN_POOL_H
#define BENCH_ADAPTERS_PLAIN_SPIN_POOL_H

#include <stddef.h>

typedef void spin_pool_block_fn(size_t first_row, size_t count);

/** Starts `threads - 1` threads, asleep. Each spin_pool_run calls `work` once for every block. */
void spin_pool_start(unsigned threads, size_t rows, size_t block_rows, spin_pool_block_fn *work);

/** Each thread, the caller included, takes the same blocks every time, then helps the others. */
void spin_pool_run(void);

/** The threads sleep until the next spin_pool_run. */
void spin_pool_park(void);

#endif
