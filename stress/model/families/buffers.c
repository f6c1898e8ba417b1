/* Command buffers that stand alone, and the discarding of commands. */
#include "family.h"

static weft_commands *standalone(struct play *play) {
    return RNG_PICK(&play->rng, play->buffers);
}

static weft_commands *any_buffer(struct play *play) {
    return rng_one_in(&play->rng, 3) ? play->api->world_commands(play->world) : standalone(play);
}

static uint64_t fill_buffer(struct play *play) {
    weft_commands *commands = standalone(play);
    struct visit visit = play_visit(play);
    for (size_t i = rng_between(&play->rng, 1, 12); i > 0; i--)
        visit_queue(&visit, commands, play_entity(play));
    play_remember(play, visit.recent);
    return visit.rng.state;
}

static uint64_t apply_buffer(struct play *play) {
    return play->api->commands_flush(standalone(play));
}

static uint64_t clear_buffer(struct play *play) {
    return play->api->commands_clear(any_buffer(play));
}

static uint64_t count_commands(struct play *play) {
    return play->api->commands_count(any_buffer(play));
}

static uint64_t replace_buffer(struct play *play) {
    weft_commands **buffer = &RNG_PICK(&play->rng, play->buffers);
    play->api->commands_destroy(*buffer);
    *buffer = play->api->commands_create(play->world);
    return *buffer != NULL;
}

static void set_up(struct play *play) {
    for (size_t i = 0; i < COUNT_OF(play->buffers); i++)
        play->buffers[i] = play->api->commands_create(play->world);
}

static const struct operation operations[] = {
    OPERATION(24, fill_buffer),   OPERATION(14, apply_buffer),  OPERATION(4, clear_buffer),
    OPERATION(8, count_commands), OPERATION(2, replace_buffer),
};

const struct family family_buffers = {OPERATIONS(operations), .feature = FEATURE_BUFFERS,
                                      .set_up = set_up};
