#include "scheduler/system/ticker.h"

#include <float.h>
#include <limits.h>
#include <math.h>

#define MIN_DEFAULT_MAX_TICKS 8
#define CATCH_UP_SECONDS 0.25
/* The relative error of dt / step, if each was rounded to a float up to twice. */
#define ROUNDING_ERROR (2 * (double)FLT_EPSILON)

static unsigned default_max_ticks(float step) {
    const double ticks = step == 0 ? 0 : ceil(CATCH_UP_SECONDS / step * (1 - ROUNDING_ERROR));
    return (unsigned)fmin(fmax(ticks, MIN_DEFAULT_MAX_TICKS), UINT_MAX);
}

bool wf_is_duration(float seconds) {
    return seconds >= 0 && seconds <= FLT_MAX;
}

weft_status wf_ticker_init(wf_ticker *ticker, const weft_world *world, const char *subject,
                           float step, unsigned max_ticks) {
    if (!wf_is_duration(step))
        return WF_FAIL(world, WEFT_ERR_INVALID,
                       "%s: the .step is negative or not finite; give it in seconds", subject);
    if (max_ticks && step == 0)
        return WF_FAIL(world, WEFT_ERR_INVALID,
                       "%s: .max_ticks needs a fixed step; set .step too, or neither", subject);
    *ticker =
        (wf_ticker){.step = step, .max_ticks = max_ticks ? max_ticks : default_max_ticks(step)};
    return WEFT_OK;
}

void wf_ticker_resume(wf_ticker *ticker, const wf_ticker *former) {
    const wf_ticker own = *ticker;
    *ticker = *former;
    ticker->step = own.step;
    ticker->max_ticks = own.max_ticks;
    if (ticker->step == 0) {
        ticker->clock.elapsed += ticker->owed;
        ticker->owed = ticker->clock.alpha = 0;
    } else if (ticker->clock.elapsed != wf_elapsed_after(ticker, ticker->clock.tick)) {
        ticker->origin_elapsed = ticker->clock.elapsed;
        ticker->origin_tick = ticker->clock.tick;
    }
}

static void count_skipped(weft_clock *clock, double steps) {
    const uint64_t room = UINT64_MAX - clock->skipped;
    clock->skipped += steps < (double)room ? (uint64_t)steps : room;
}

unsigned wf_ticker_advance(wf_ticker *ticker, float dt) {
    if (ticker->step == 0) return 1;
    const double step = ticker->step;
    const double owed = ticker->owed + dt;
    ticker->inexact += dt;
    /* remainder and fmod are exact, so every compiler finds the same ticks. */
    const double off_whole = remainder(owed, step);
    const bool is_whole = fabs(off_whole) <= ticker->inexact * ROUNDING_ERROR;
    if (is_whole) ticker->inexact = 0;
    ticker->owed = is_whole ? 0 : fmod(owed, step);
    const double due = round((owed - ticker->owed) / step);
    const float alpha = (float)(ticker->owed / step);
    ticker->clock.alpha = alpha < 1 ? alpha : nextafterf(1, 0);
    if (due <= ticker->max_ticks) return (unsigned)due;
    count_skipped(&ticker->clock, due - ticker->max_ticks);
    return ticker->max_ticks;
}
