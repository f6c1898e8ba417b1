#include "scheduler/ticker.h"

#include <float.h>
#include <math.h>

enum { DEFAULT_MAX_TICKS = 8 };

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
    *ticker = (wf_ticker){.step = step, .max_ticks = max_ticks ? max_ticks : DEFAULT_MAX_TICKS};
    return WEFT_OK;
}

unsigned wf_ticker_wind(wf_ticker *ticker, float dt) {
    if (ticker->step == 0) return 1;
    const double step = ticker->step;
    const double owed = ticker->owed + dt;
    /* fmod is exact, so every compiler finds the same ticks. Steps past the cap are let go. */
    ticker->owed = fmod(owed, step);
    const double due = round((owed - ticker->owed) / step);
    const float alpha = (float)(ticker->owed / step);
    ticker->clock.alpha = alpha < 1 ? alpha : nextafterf(1, 0);
    return due < ticker->max_ticks ? (unsigned)due : ticker->max_ticks;
}
