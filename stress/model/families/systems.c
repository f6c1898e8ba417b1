/* Schedules and their systems come and go. */
#include "family.h"

static struct slot *some_slot(struct play *play) {
    return play->style.systems ? &play->slots[rng_below(&play->rng, play->style.systems)] : NULL;
}

static uint64_t enable_system(struct play *play) {
    const struct slot *slot = some_slot(play);
    if (!slot) return 0;
    return play->api->system_enable(play->schedules[slot->schedule], slot->name,
                                    rng_one_in(&play->rng, 2));
}

static uint64_t add_or_remove_system(struct play *play) {
    struct slot *slot = some_slot(play);
    if (!slot) return 0;
    if (slot->present) {
        play_remove_system(play, slot);
    } else {
        play_add_system(play, slot);
    }
    if (!rng_one_in(&play->rng, 8)) play_mend_constraints(play, false);
    return slot->present;
}

static uint64_t replace_system(struct play *play) {
    struct slot *slot = some_slot(play);
    if (!slot) return 0;
    const weft_status status = play_replace_system(play, slot);
    play_mend_constraints(play, false);
    return status;
}

static uint64_t replace_schedule(struct play *play) {
    const size_t schedule = rng_below(&play->rng, play->style.schedules);
    if (play->in_system || play->style.steady) return 0;
    play->api->schedule_destroy(play->schedules[schedule]);
    play_create_schedule(play, schedule);
    play_mend_constraints(play, false);
    return schedule;
}

static uint64_t run_once(struct play *play) {
    struct slot *slot = some_slot(play);
    if (!play->style.uses[FEATURE_LIVES] || play->in_system || !slot) return 0;
    /* It borrows the slot's callback. */
    const bool displaces = slot->present;
    if (displaces) play_remove_system(play, slot);
    weft_system_desc desc = {.name = "once"};
    struct terms terms;
    play_describe_system(play, slot, &terms, &desc, false);
    const weft_status status =
        play->api->system_run(play->world, play->pool, &desc, play_dt(&play->rng), play);
    if (displaces && !slot->present) play_add_system(play, slot);
    play_mend_constraints(play, false);
    return status;
}

static void set_up(struct play *play) {
    play_lay_out_slots(play);
    for (size_t i = 0; i < play->style.schedules; i++)
        play_create_schedule(play, i);
    play_mend_constraints(play, false);
}

static void inspect(struct play *play) {
    for (size_t i = 0; i < play->style.schedules; i++)
        play_note(play, "digest of the clock of schedule", i,
                  play_clock_digest(play->api->schedule_clock(play->schedules[i])));
    for (size_t i = 0; i < play->style.systems; i++) {
        struct slot *slot = &play->slots[i];
        const weft_system_info *info =
            play->api->system_find(play->schedules[slot->schedule], slot->name);
        play_note(play, "digest of all that was seen by system", i, slot->seen);
        play_note_weft(play, "digest of the changed chunks of system", i, slot->visited);
        play_note(play, "presence of system", i, info != NULL);
        if (!info) continue;
        play_note(play, "enabled of system", i, info->enabled);
        /* No rule says which frame a system's own clock shows between runs. */
        weft_clock clock = *info->clock;
        clock.frame = 0;
        play_note(play, "digest of the clock of system", i, play_clock_digest(&clock));
        play_note(play, "events_lost of system", i, info->events_lost);
        play_note(play, "commands_queued of system", i, info->commands_queued);
        play_note(play, "commands_dropped of system", i, info->commands_dropped);
    }
}

static const struct operation operations[] = {
    OPERATION(12, enable_system), OPERATION(8, add_or_remove_system),
    OPERATION(6, replace_system), OPERATION(1, replace_schedule),
    OPERATION(6, run_once),
};

const struct family family_systems = {OPERATIONS(operations), .set_up = set_up, .inspect = inspect};
