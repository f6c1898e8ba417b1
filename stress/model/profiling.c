/* Profiling must change nothing, so each run on Weft starts, stops and reads it at its own whim. */
#include "audit.h"
#include "play.h"

#include <stdio.h>

/* A system's callback never runs another schedule, so tasks do not nest. */
static _Thread_local bool in_task;

static void cross_task_edge(struct play *play, bool entering) {
    /* Relaxed, so that the callbacks order nothing, and hide no race from a sanitizer. */
    if (in_task == entering)
        atomic_fetch_add_explicit(&play->unpaired_callbacks, 1, memory_order_relaxed);
    in_task = entering;
}

static void begin_task(const weft_task *task, void *context) {
    (void)task;
    cross_task_edge(context, true);
}

static void end_task(const weft_task *task, void *context) {
    (void)task;
    cross_task_edge(context, false);
}

static void start(struct play *play, weft_schedule *schedule) {
    static const size_t memories[] = {1, 2000, 20000, 200000, 200000, 1000000};
    weft_profile_desc desc = {.frames = rng_below(&play->whims, 5), .context = play};
    desc.size_limit = RNG_PICK(&play->whims, memories);
    if (rng_one_in(&play->whims, 3)) {
        desc.begin = begin_task;
        desc.end = end_task;
    }
    play_expect_zero(play, "status of starting a profile", weft_profile_start(schedule, &desc));
}

/* Without frames, reading orders the systems, and that may fail as a run would. */
static void audit(struct play *play, weft_schedule *schedule) {
    play->last_status = WEFT_OK;
    const weft_profile *profile = weft_profile_read(schedule);
    play_expect_zero(play, "profiles that could not be read",
                     !profile && play->last_status != WEFT_ERR_ORDER);
    if (!profile) return;
    const char *broken =
        play->style.uses[FEATURE_STEPS] ? audit_stepped_profile(profile) : audit_profile(profile);
    if (broken && !play->difference[0])
        snprintf(play->difference, sizeof play->difference, "in a profile it is false that %s",
                 broken);
}

void play_switch_profiling(struct play *play, weft_schedule *schedule) {
    if (!play->profiled) return;
    if (rng_one_in(&play->whims, play->frame == 1 ? 1 : 6))
        start(play, schedule);
    else if (rng_one_in(&play->whims, 12))
        play_expect_zero(play, "status of stopping a profile", weft_profile_stop(schedule));
    if (rng_one_in(&play->whims, 8)) audit(play, schedule);
}

void play_audit_profile(struct play *play, weft_schedule *schedule) {
    if (!play->profiled) return;
    play_expect_zero(play, "task callbacks without their partner",
                     play->unpaired_callbacks + in_task);
    if (rng_one_in(&play->whims, 2)) audit(play, schedule);
}
