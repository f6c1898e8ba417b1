/* What a program does on a detour. */
#include "detour.h"
#include "families/family.h"

#include <stdlib.h>

static uint64_t switch_system(struct play *play) {
    const struct slot *slot = &play->slots[rng_below(&play->rng, play->style.systems)];
    if (!slot->present) return 0;
    return weft_system_enable(play->schedules[slot->schedule], slot->name,
                              rng_one_in(&play->rng, 2));
}

static uint64_t change_group(struct play *play) {
    if (!play->style.uses[FEATURE_GROUPS]) return 0;
    struct visit visit = play_visit(play);
    weft_group *group = RNG_PICK(&play->rng, play->groups);
    visit_change_group(&visit, group, play_entity(play));
    return 0;
}

/* A program that clears also reads the world's version, which no restore takes back. */
static uint64_t clear_entities(struct play *play) {
    if (play->style.uses[FEATURE_CLEARS]) return 0;
    return weft_world_clear(play->world, WEFT_CLEAR_ENTITIES);
}

static const struct operation operations[] = {
    OPERATION(12, switch_system),
    OPERATION(16, change_group),
    OPERATION(2, clear_entities),
};

static const struct family family_astray = {OPERATIONS(operations)};

static void offer(struct play *play, const struct family *family) {
    for (size_t i = 0; play->style.uses[family->feature] && i < family->count; i++)
        for (size_t n = 0; n < family->operations[i].weight; n++)
            LIST_PUSH(play->menu, &family->operations[i]);
}

/* Exclusive systems draw from the menu too. */
static void replace_menu(struct play *play) {
    static const struct family *const undoable[] = {
        &family_astray,  &family_whims,  &family_entities, &family_bulk,
        &family_filters, &family_events, &family_hierarchy};
    play->menu.items = NULL;
    play->menu.count = 0;
    for (size_t i = 0; i < COUNT_OF(undoable); i++)
        offer(play, undoable[i]);
    /* A value would take the place of a provided object for good. */
    if (!play->style.uses[FEATURE_RESOURCES]) offer(play, &family_resources);
}

void play_astray(struct play *play) {
    play->rng.state = rng_next(&play->whims);
    replace_menu(play);
    for (size_t frames = rng_below(&play->rng, 3);; frames--) {
        play_operations(play, rng_below(&play->rng, 12));
        if (frames == 0) break;
        play_populate(play);
        play->fuel = PLAY_FUEL;
        weft_schedule *schedule = play->schedules[rng_below(&play->rng, play->style.schedules)];
        weft_schedule_run(schedule, play_dt(&play->rng), play);
    }
    /* The destroy of a fuse that is discarded would queue again. */
    play->catalog.ashes = NULL;
    weft_commands_clear(weft_world_commands(play->world));
    if (play->buffers[0]) weft_commands_clear(play->buffers[0]);
    free(play->menu.items);
}
