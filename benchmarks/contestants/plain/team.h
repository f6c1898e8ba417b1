/* Threads that spin between steps: the cheapest way there is to share out rows. */
#ifndef BENCH_TEAM_H
#define BENCH_TEAM_H

#include <stddef.h>

typedef void team_block_fn(size_t first_row, size_t count);

/** Starts `threads - 1` threads, asleep. Each team_run calls `work` once for every block. */
void team_start(unsigned threads, size_t rows, size_t block_rows, team_block_fn *work);

/** Each thread, the caller included, takes the same blocks every time, then helps the others. */
void team_run(void);

/** The threads sleep until the next team_run. */
void team_park(void);

#endif
