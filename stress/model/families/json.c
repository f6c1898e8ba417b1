/* Components to and from JSON. */
#include "family.h"

#include <inttypes.h>
#include <stdio.h>

enum { TEXT_SIZE = 128 };

/* Most of a palette's types have no JSON. */
static const weft_type *choose_type(struct play *play) {
    const bool usual = !rng_one_in(&play->rng, 4);
    return play->catalog.types[usual ? play->style.palette[1] : play_type(play)];
}

/* What came of it is seen at once, since the next operation may well despawn the entity. */
static uint64_t set_and_look(struct play *play, const weft_type *type, const char *text) {
    const weft_entity entity = play_entity(play);
    /* Most entities have the type, and a set that adds it goes another way. */
    if (rng_one_in(&play->rng, 3)) play->api->remove(play->world, entity, type);
    struct rng seen = {play->api->json_set(play->world, entity, type, text)};
    char now[TEXT_SIZE];
    const size_t capacity = rng_one_in(&play->rng, 8) ? 8 : sizeof now;
    rng_mix(&seen, play->api->json_get(play->world, entity, type, now, capacity));
    for (const char *letter = now; *letter; letter++)
        rng_mix(&seen, (unsigned char)*letter);
    return seen.state;
}

/* A source that lacks the type gives an empty text, which is refused. */
static uint64_t copy_by_json(struct play *play) {
    const weft_type *type = choose_type(play);
    char text[TEXT_SIZE];
    play->api->json_get(play->world, play_entity(play), type, text, sizeof text);
    return set_and_look(play, type, text);
}

/* Some of these fit only some types, and some are refused after a part has been read. */
static uint64_t edit_by_json(struct play *play) {
    const weft_type *type = choose_type(play);
    const uint64_t large = rng_next(&play->rng);
    const size_t small = rng_below(&play->rng, 300);
    char texts[5][TEXT_SIZE] = {"{}"};
    snprintf(texts[1], TEXT_SIZE, "{\"large\":%" PRIu64 ",\"small\":%zu}", large, small);
    snprintf(texts[2], TEXT_SIZE, "{\"pair\":[%zu,%zu]}", small, 256 * small);
    snprintf(texts[3], TEXT_SIZE, "{\"small\":1,\"%s\":%zu}", small % 4 ? "large" : "huge", small);
    snprintf(texts[4], TEXT_SIZE, "%" PRIu64, large);
    const bool as_number = type->from_json && !rng_one_in(&play->rng, 4);
    return set_and_look(play, type, as_number ? texts[4] : RNG_PICK(&play->rng, texts));
}

static const struct operation operations[] = {OPERATION(15, copy_by_json),
                                              OPERATION(25, edit_by_json)};

const struct family family_json = {OPERATIONS(operations), .feature = FEATURE_JSON};
