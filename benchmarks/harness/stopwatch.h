/* The measurements, as they are taken inside an entrant's process. */
#ifndef BENCH_STOPWATCH_H
#define BENCH_STOPWATCH_H

#include "contestants/contestant.h"

/** From now on, each timed step starts with nothing in cache. */
void stopwatch_go_cold(void);

/** The seconds that the steps took, without their preparation. */
double stopwatch_steps(const bench_play *play, unsigned steps);

/** The share of a core that the process uses while it runs `frames` steps at 60 Hz. */
double stopwatch_loop_load(const bench_play *play, unsigned frames);

/** The share of a core that the other threads use while this one sleeps for `frames` frames. */
double stopwatch_paused_load(unsigned frames);

/** The high-water mark of the process's resident bytes. */
size_t stopwatch_peak_resident(void);

#endif
