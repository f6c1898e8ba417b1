/* Turns the time of runs into ticks: one for each run, or one for each fixed step. */
#ifndef WF_TICKER_H
#define WF_TICKER_H

#include "core/call/call.h"

/* All of it bears on later frames. */
typedef struct wf_ticker {
    float step; /* 0: a tick for each run. */
    unsigned max_ticks;
    double owed; /* Seconds that no tick has used yet. */
    weft_clock clock;
} wf_ticker;

/* Checks a descriptor's members. `subject` begins the message. */
weft_status wf_ticker_init(wf_ticker *ticker, const weft_world *world, const char *subject,
                           float step, unsigned max_ticks);
/* Whether fixed steps can be cut from this much time. */
bool wf_is_duration(float seconds);
/* Takes in a run's time, and returns how many ticks are due. */
unsigned wf_ticker_wind(wf_ticker *ticker, float dt);

/* Returns what the tick's views say. */
static inline wf_time wf_tick_begin(wf_ticker *ticker, float dt) {
    weft_clock *clock = &ticker->clock;
    if (ticker->step == 0) {
        clock->elapsed += dt;
        return (wf_time){dt, *clock};
    }
    clock->elapsed = (double)(clock->tick + 1) * ticker->step;
    return (wf_time){ticker->step, *clock};
}

static inline void wf_tick_end(wf_ticker *ticker) {
    ticker->clock.tick++;
}

#endif
