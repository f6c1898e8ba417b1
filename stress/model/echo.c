/* The callbacks behind change filters: see struct echo. */
#include "contradictions.h"
#include "place.h"

#include <string.h>

static bool can_be_output(const struct play *play, enum type_id type) {
    const weft_type *descriptor = play->catalog.types[type];
    return !descriptor->destroy && descriptor->size > 0 &&
           descriptor->size <= sizeof(struct place){0}.whole;
}

static weft_term term_on(const struct play *play, enum type_id type, weft_access access) {
    return (weft_term){.type = play->catalog.types[type], .access = access};
}

enum type_id echo_choose_input(struct play *play, const struct echo *echo) {
    const weft_type *const *types = play->catalog.types;
    const bool avoids_transient = !types[echo->output]->transient && !rng_one_in(&play->rng, 12);
    for (;;) {
        const enum type_id type = style_type(&play->style, &play->rng);
        if (type != echo->output && !(avoids_transient && types[type]->transient)) return type;
    }
}

struct echo echo_choose(struct play *play, struct terms *terms, weft_term list[WEFT_MAX_TERMS],
                        bool presents) {
    struct rng *rng = &play->rng;
    terms->used = 0;
    if (rng_one_in(rng, 4)) {
        /* As a filter, its terms borrow nothing. */
        const weft_term question = terms_question(terms, &play->catalog, &play->style, rng);
        list[4] = terms_group(terms, WEFT_ACCESS_WITH_ALL, &question, 1);
    }
    struct echo echo = {.input_count = rng_between(rng, 1, COUNT_OF(echo.inputs))};
    do {
        echo.output = style_type(&play->style, rng);
    } while (!can_be_output(play, echo.output) ||
             (presents && !play->catalog.types[echo.output]->transient));
    for (size_t i = 0; i < echo.input_count; i++) {
        echo.inputs[i] = echo_choose_input(play, &echo);
        list[i] = term_on(play, echo.inputs[i], WEFT_ACCESS_CHANGED);
    }
    if (rng_one_in(rng, 3)) {
        list[0] = terms_group(terms, WEFT_ACCESS_ANY, list, echo.input_count);
        list[1] = (weft_term){0};
    }
    list[2] = term_on(play, echo.output, WEFT_ACCESS_WRITE);
    list[3] = term_on(play, echo.output, WEFT_ACCESS_CHANGED);
    terms_reconcile(terms, list, WEFT_MAX_TERMS);
    return echo;
}

static uint64_t digest_of(const struct play *play, struct place place) {
    return catalog_digest(&play->catalog, place.type, place_read(play, &place));
}

/** Returns whether it wrote. */
static bool echo_row(struct play *play, const struct echo *echo, weft_view *view, size_t row) {
    struct rng seed = {view->entities[row]};
    for (size_t i = 0; i < echo->input_count; i++)
        rng_mix(&seed,
                digest_of(play, (struct place){.type = echo->inputs[i], .view = view, .row = row}));
    const struct place above = {
        .type = echo->inherited, .view = view, .row = row, .of_parent = true};
    if (echo->inherits) rng_mix(&seed, digest_of(play, above));
    struct place output = {.type = echo->output, .view = view, .row = row};
    uint64_t wanted[COUNT_OF(output.whole)] = {0};
    catalog_write(&play->catalog, output.type, wanted, seed.state, seed.state);
    if (catalog_digest(&play->catalog, output.type, wanted) == digest_of(play, output))
        return false;
    memcpy(place_open(play, &output), wanted, play->catalog.types[output.type]->size);
    place_store(play, &output);
    return true;
}

uint64_t echo_chunk(struct play *play, const struct echo *echo, weft_view *view) {
    bool wrote = false;
    for (size_t row = 0; row < view->count; row++)
        wrote |= echo_row(play, echo, view, row);
    if (!wrote) play->api->unchanged(view, play->catalog.types[echo->output]);
    struct rng rows = {view->entities[0]};
    rng_mix(&rows, view->count);
    return rows.state;
}
