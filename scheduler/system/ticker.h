/* Turns the time that runs are given into ticks: one for each run, or one for each fixed step. */
#ifndef WF_SYSTEM_TICKER_H
#define WF_SYSTEM_TICKER_H

#include "core/state/parts.h"

/* Every member affects later frames. */
typedef struct wf_ticker {
    float step; /* 0: a tick for each run. */
    unsigned max_ticks;
    double owed; /* Seconds that no tick has used yet. */
    /* Seconds since a run last ended on a whole step. They bound the rounding error in `owed`. */
    double inexact;
    /* The clock when the ticker got its current `step`. Elapsed time is this origin plus a product,
     * so rounding errors do not accumulate. */
    double origin_elapsed;
    uint64_t origin_tick;
    weft_clock clock;
} wf_ticker;

/* Checks a descriptor's members. `subject` begins the message. */
weft_status wf_ticker_init(wf_ticker *ticker, const weft_world *world, const char *subject,
                           float step, unsigned max_ticks);
/* Continues from the time of `former`, which may have had another step, or none. */
void wf_ticker_resume(wf_ticker *ticker, const wf_ticker *former);
/* Whether `seconds` is finite and not negative, as fixed steps require. */
bool wf_is_duration(float seconds);
/* Adds a run's time, and returns how many ticks are due. */
unsigned wf_ticker_advance(wf_ticker *ticker, float dt);

static inline double wf_elapsed_after(const wf_ticker *ticker, uint64_t ticks) {
    /* Two statements, so that no compiler fuses them and rounds differently. */
    const double since_origin = (double)(ticks - ticker->origin_tick) * ticker->step;
    return ticker->origin_elapsed + since_origin;
}

/* Returns the time that views show during the tick. */
static inline wf_time wf_tick_begin(wf_ticker *ticker, float dt) {
    weft_clock *clock = &ticker->clock;
    if (ticker->step == 0) {
        clock->elapsed += dt;
        return (wf_time){dt, *clock};
    }
    clock->elapsed = wf_elapsed_after(ticker, clock->tick + 1);
    return (wf_time){ticker->step, *clock};
}

static inline void wf_tick_end(wf_ticker *ticker) {
    ticker->clock.tick++;
}

#endif
