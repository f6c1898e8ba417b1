/* Draws operations from the families that a program uses. */
#include "family.h"

#define FAMILY_ADDRESS(name) &family_##name,
static const struct family *const families[] = {FAMILIES(FAMILY_ADDRESS)};

static void offer(struct play *play, const struct family *family) {
    for (size_t i = 0; i < family->count; i++)
        for (size_t n = 0; n < family->operations[i].weight; n++)
            LIST_PUSH(play->menu, &family->operations[i]);
}

void play_set_up_families(struct play *play) {
    for (size_t i = 0; i < COUNT_OF(families); i++) {
        if (!play->style.uses[families[i]->feature]) continue;
        offer(play, families[i]);
        if (families[i]->set_up) families[i]->set_up(play);
    }
}

void play_inspect_families(struct play *play) {
    for (size_t i = 0; i < COUNT_OF(families); i++)
        if (play->style.uses[families[i]->feature] && families[i]->inspect)
            families[i]->inspect(play);
}

void play_operations(struct play *play, size_t count) {
    for (size_t i = 0; i < count && !play->difference[0]; i++) {
        const struct operation *operation =
            play->presenting ? play_presentation_operation(play)
                             : play->menu.items[rng_below(&play->rng, play->menu.count)];
        play->fuel = PLAY_FUEL / 4;
        const uint64_t result = operation->run(play);
        play_note(play, operation->label, ++play->step, result);
    }
}
