/* What must change nothing: the model leaves it out, and each run on Weft has its own whims. */
#include "../errands.h"
#include "family.h"

#include <string.h>

static uint64_t trim(struct play *play) {
    return play->weft_only && rng_one_in(&play->whims, 2) ? weft_world_trim(play->world) : WEFT_OK;
}

/* From a descriptor that is gone after the call. */
static uint64_t register_type(struct play *play) {
    if (!play->weft_only) return WEFT_OK;
    weft_type type = *RNG_PICK(&play->whims, play->catalog.types);
    char name[WEFT_MAX_NAME + 1];
    type.name = memcpy(name, type.name, strlen(type.name) + 1);
    return weft_type_register(play->world, &type);
}

static uint64_t adopt_descriptor(struct play *play) {
    if (!play->weft_only) return 0;
    const weft_type **type = &RNG_PICK(&play->whims, play->catalog.types);
    const weft_type *found = weft_type_find(play->world, (*type)->name);
    if (!found) return 0;
    const uint64_t size_difference = found->size - (*type)->size;
    *type = found;
    return size_difference;
}

static uint64_t reload_echoes(struct play *play) {
    weft_status status = WEFT_OK;
    for (size_t i = 0; play->weft_only && !play->in_system && i < play->style.systems; i++)
        if (status == WEFT_OK && rng_one_in(&play->whims, 2))
            status = play_reload_echo(play, &play->slots[i]);
    return status;
}

void play_tend_errands(struct play *play) {
    for (size_t i = 0; play->errands && i < 3; i++)
        errands_tend(play->errands, play->pool, &play->whims);
}

static uint64_t tend_errands(struct play *play) {
    play_tend_errands(play);
    return 0;
}

/* Has the world meet some types early. */
static void set_up(struct play *play) {
    if (play->weft_only && rng_one_in(&play->whims, 2))
        for (size_t i = rng_below(&play->whims, TYPE_COUNT); i > 0; i--)
            play_expect_zero(play, "status of registering a type", register_type(play));
}

static const struct operation operations[] = {
    OPERATION(6, trim),          OPERATION(4, tend_errands),
    OPERATION(3, register_type), OPERATION(4, adopt_descriptor),
    OPERATION(4, reload_echoes),
};

const struct family family_whims = {OPERATIONS(operations), .set_up = set_up};
