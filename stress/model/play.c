/* The course of a program. */
#include "play.h"

#include "detour.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static void take(struct play *play, struct transcript *transcript, struct note note) {
    if (!play->difference[0])
        transcript_take(transcript, note, play->difference, sizeof play->difference);
}

void play_note(struct play *play, const char *what, uint64_t subject, uint64_t value) {
    take(play, play->expected, (struct note){what, subject, value});
}

void play_note_weft(struct play *play, const char *what, uint64_t subject, uint64_t value) {
    if (play->weft_only) take(play, play->weft_only, (struct note){what, subject, value});
}

void play_expect_zero(struct play *play, const char *what, uint64_t value) {
    if (value != 0 && !play->difference[0])
        snprintf(play->difference, sizeof play->difference, "%s: %" PRIu64 ", not 0", what, value);
}

float play_dt(struct rng *rng) {
    static const float seconds[] = {0, 0.1F, 0.25F, 0.25F, 0.4F, 0.5F, 1.1F};
    return RNG_PICK(rng, seconds);
}

void play_run_schedule(struct play *play, size_t index, float dt) {
    weft_schedule *schedule = play->schedules[index];
    const bool presents = play_presents(play, index);
    const uint64_t hash = presents && play->weft_only ? weft_world_hash(play->world) : 0;
    play->fuel = PLAY_FUEL;
    play_tend_errands(play);
    play_switch_profiling(play, schedule);
    play->presenting = presents;
    const weft_status status = play->api->schedule_run(schedule, dt, play);
    play->presenting = false;
    play_note(play, "status of running schedule", index, status);
    if (hash != 0)
        play_expect_zero(play, "presentations that changed the hash",
                         weft_world_hash(play->world) != hash);
    if (status == WEFT_ERR_ORDER) play_mend_constraints(play, true);
    play_audit_profile(play, schedule);
    play->has_begun |= !presents && status != WEFT_ERR_ORDER;
}

static void play_frame(struct play *play) {
    play_populate(play);
    /* A loading screen. */
    if (play->frame == 1 && play->style.uses[FEATURE_PRESENTATION] && rng_one_in(&play->rng, 3))
        play_run_schedule(play, PLAY_PRESENTATION, play_dt(&play->rng));
    for (size_t i = 0; i < play->style.schedules; i++) {
        if (play_presents(play, i) && rng_one_in(&play->rng, 4)) continue;
        play_operations(play, rng_between(&play->rng, 0, play->style.operations));
        play_take_detour(play);
        if (play->difference[0]) return;
        play_run_schedule(play, i, play_dt(&play->rng));
        play_take_detour(play);
    }
    play_inspect(play);
}

void play_program(struct play *play, weft_world_desc desc) {
    catalog_open(&play->catalog, play->api, play->style.transient, rng_next(&play->whims));
    /* A refused command's values are destroyed at the call, on any thread. */
    play->catalog.unordered = play->style.uses[FEATURE_PRESENTATION];
    play->catalog.tracked = play->style.uses[FEATURE_TRACKERS];
    if (play->style.uses[FEATURE_PROVIDER])
        desc.id_provider = provider_open(&play->provider, &play->rng);
    desc.capacity = rng_below(&play->whims, 2 * play->style.population);
    play->world = play->api->world_create(&desc);
    play_expect_zero(play, "worlds that were refused", play->world == NULL);
    if (!play->world) return;

    play->caller = pthread_self();
    play_set_up_families(play);
    while (play->frame < play->style.frames && !play->difference[0]) {
        play->frame++;
        play_frame(play);
    }
    /* These often leave commands, with their values, for the world's end to destroy. */
    play_operations(play, play->style.operations);

    play->catalog.ashes = NULL;
    play_destroy_checkpoints(play);
    play->api->world_destroy(play->world);
    play_destroy_ring(play);
    play_note(play, "steps in all, by frame", play->frame, play->step);
    play_expect_zero(play, "owning values not destroyed exactly once",
                     catalog_close(&play->catalog));
    free(play->handles.items);
    free(play->menu.items);
    for (size_t i = 0; i < play->lives.count; i++)
        free(play->lives.items[i]);
    free(play->lives.items);
}
