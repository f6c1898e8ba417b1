/* What can be asked about an entity or a query without a loop. */
#include "family.h"

#include <stdlib.h>
#include <string.h>

static uint64_t matches(struct play *play) {
    struct terms terms;
    const weft_term question = terms_question(&terms, &play->catalog, &play->style, &play->rng);
    uint64_t answers = 0;
    for (size_t i = 0; i < 8; i++)
        answers = 2 * answers + play->api->matches(play->world, play_entity(play), question);
    return answers;
}

static uint64_t list_archetypes(struct play *play) {
    weft_query *query = RNG_PICK(&play->rng, play->queries).handle;
    const size_t capacity = rng_below(&play->rng, 12);
    weft_archetype_info *archetypes = heap_zeroed(capacity * sizeof *archetypes);
    struct rng seen = {play->api->query_archetypes(query, archetypes, capacity)};
    for (size_t i = 0; i < capacity; i++) {
        rng_mix(&seen, archetypes[i].rows);
        rng_mix(&seen, archetypes[i].first);
    }
    free(archetypes);
    return seen.state;
}

static uint64_t list_types(struct play *play) {
    const size_t capacity = rng_below(&play->rng, 8);
    const weft_type **types = heap_zeroed(capacity * sizeof *types);
    struct rng seen = {play->api->entity_types(play->world, play_entity(play), types, capacity)};
    for (size_t i = 0; i < capacity && types[i]; i++)
        for (const char *letter = types[i]->name; *letter; letter++)
            rng_mix(&seen, (unsigned char)*letter);
    free(types);
    return seen.state;
}

static uint64_t read_copy(struct play *play) {
    const enum type_id type = play_type(play);
    const weft_type *descriptor = play->catalog.types[type];
    void *copy = heap_zeroed(descriptor->size);
    struct rng seen = {play->api->get_copy(play->world, play_entity(play), descriptor, copy)};
    rng_mix(&seen, catalog_digest(&play->catalog, type, copy));
    free(copy);
    return seen.state;
}

/* In either layout. */
static uint64_t read_field(struct play *play) {
    const weft_type *type = play->catalog.types[play_type(play)];
    if (!type->fields) return 0;
    const weft_field *field = &type->fields[1];
    const void *part = play->api->get_field(play->world, play_entity(play), type, field->offset);
    uint64_t bits = 0;
    if (part) memcpy(&bits, part, field->size);
    return bits;
}

static uint64_t require(struct play *play) {
    const enum type_id type = play_type(play);
    const weft_type *descriptor = play->catalog.types[type];
    if (descriptor->split) return 0;
    return catalog_digest(&play->catalog, type,
                          play->api->require(play->world, play_entity(play), descriptor));
}

static const struct operation operations[] = {
    OPERATION(4, matches),   OPERATION(2, list_archetypes), OPERATION(2, list_types),
    OPERATION(4, read_copy), OPERATION(4, read_field),      OPERATION(1, require),
};

const struct family family_questions = {OPERATIONS(operations)};
