/* Components to and from JSON. */
#include "stress/model/operations/operations.h"

#include <inttypes.h>
#include <stdio.h>

enum { TEXT_SIZE = 128 };

/* Prefers the common type that has a JSON form, since most have none. */
static const weft_type *choose_type(struct program *program) {
    const bool usual = !rng_one_in(&program->rng, 4);
    return program->catalog
        .types[usual ? program->config.common_types[1] : program_pick_type(program)];
}

/* Reads the result at once, since the next operation may despawn the entity. */
static uint64_t set_and_read_back(struct program *program, const weft_type *type,
                                  const char *text) {
    const weft_entity entity = program_pick_entity(program);
    /* Most entities have the type. Remove it sometimes, since adding it takes another path. */
    if (rng_one_in(&program->rng, 3)) program->api->remove(program->world, entity, type);
    struct rng digest = {program->api->json_set(program->world, entity, type, text)};
    char now[TEXT_SIZE];
    const size_t capacity = rng_one_in(&program->rng, 8) ? 8 : sizeof now;
    rng_mix(&digest, program->api->json_get(program->world, entity, type, now, capacity));
    for (const char *letter = now; *letter; letter++)
        rng_mix(&digest, (unsigned char)*letter);
    return digest.state;
}

/* A source that lacks the type gives an empty text, which is refused. */
static uint64_t copy_by_json(struct program *program) {
    const weft_type *type = choose_type(program);
    char text[TEXT_SIZE];
    program->api->json_get(program->world, program_pick_entity(program), type, text, sizeof text);
    return set_and_read_back(program, type, text);
}

/* Some of the texts fit only some types, and some fail after a part has been parsed. */
static uint64_t edit_by_json(struct program *program) {
    const weft_type *type = choose_type(program);
    const uint64_t large = rng_next(&program->rng);
    const size_t small = rng_below(&program->rng, 300);
    char texts[5][TEXT_SIZE] = {"{}"};
    snprintf(texts[1], TEXT_SIZE, "{\"large\":%" PRIu64 ",\"small\":%zu}", large, small);
    snprintf(texts[2], TEXT_SIZE, "{\"pair\":[%zu,%zu]}", small, 256 * small);
    snprintf(texts[3], TEXT_SIZE, "{\"small\":1,\"%s\":%zu}", small % 4 ? "large" : "huge", small);
    snprintf(texts[4], TEXT_SIZE, "%" PRIu64, large);
    const bool as_number = type->from_json && !rng_one_in(&program->rng, 4);
    return set_and_read_back(program, type, as_number ? texts[4] : RNG_PICK(&program->rng, texts));
}

static const struct operation operations[] = {OPERATION(15, copy_by_json),
                                              OPERATION(25, edit_by_json)};

const struct op_group json_ops = {OPERATIONS(operations), .feature = FEATURE_JSON};
