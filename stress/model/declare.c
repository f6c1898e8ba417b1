/* Makes up what a system does, and declares that. */
#include "contradictions.h"
#include "visit.h"

struct access play_choose_terms(struct play *play, struct terms *terms,
                                weft_term list[WEFT_MAX_TERMS]) {
    return terms_choose(terms, list, &play->catalog, &play->style, &play->rng, false);
}

/** One of the program's. If it `presents`, NULL in place of one that writes the game. */
static const struct query *choose_query(struct play *play, bool presents) {
    const struct query *query = &RNG_PICK(&play->rng, play->queries);
    for (size_t i = 0; presents && i < query->access.count; i++) {
        const struct term term = query->access.terms[i];
        if (term_writes(term) && !play->catalog.types[term.type]->transient) return NULL;
    }
    return query;
}

static void choose_calls(struct play *play, struct slot *slot, weft_system_desc *desc) {
    static const size_t grains[] = {1, 2, 3, 7, 16, 50, 64, 127, 128, 200, 1000, 5000};
    const struct style *style = &play->style;
    struct rng *rng = &play->rng;
    weft_view_fn *callback = play_system_callback(play_slot_index(play, slot));
    desc->exclusive = rng_one_in(rng, style->odds.exclusive);
    if (desc->exclusive || rng_one_in(rng, style->odds.run)) {
        desc->run = callback;
    } else {
        desc->each = callback;
        desc->serial = rng_one_in(rng, style->odds.serial);
        if (rng_one_in(rng, style->odds.grain)) desc->grain = RNG_PICK(rng, grains);
    }
    desc->main_thread = !desc->exclusive && rng_one_in(rng, style->odds.main_thread);
    desc->defers = rng_one_in(rng, style->odds.defers);
    if (rng_one_in(rng, style->odds.shared_context)) {
        desc->context = &RNG_PICK(rng, play->shared_contexts);
    } else if (rng_one_in(rng, 2)) {
        desc->context = &slot->context;
    }
}

static struct behaviour choose_behaviour(struct play *play, struct terms *terms,
                                         weft_system_desc *desc, bool presents) {
    static const size_t command_odds[] = {3, 10, 30, 100, 1000};
    static const size_t efforts[] = {0, 0, 10, 100};
    struct rng *rng = &play->rng;
    struct behaviour behaviour = {
        .access = terms_choose(terms, desc->terms, &play->catalog, &play->style, rng, presents),
        .each = desc->each != NULL,
        .exclusive = desc->exclusive,
        .main_thread = desc->main_thread,
        .uses_context = desc->context && (desc->run || desc->serial || desc->main_thread)};
    if (desc->run) terms_drop_filters(terms, desc->terms);
    if (desc->defers) behaviour.command_odds = RNG_PICK(rng, command_odds);
    if (desc->defers && (desc->run || play->style.stormy)) behaviour.command_odds = 1;
    if (play->style.steady) behaviour.effort = RNG_PICK(rng, efforts);
    if (!rng_one_in(rng, play->style.odds.queries)) return behaviour;
    for (size_t i = rng_between(rng, 1, PLAY_SYSTEM_QUERIES); i > 0; i--) {
        const struct query *query = choose_query(play, presents);
        if (!query) continue;
        desc->queries[behaviour.query_count] = query->handle;
        behaviour.queries[behaviour.query_count++] = *query;
    }
    return behaviour;
}

static void choose_pairs(struct play *play, struct behaviour *behaviour, weft_system_desc *desc,
                         bool presents) {
    struct rng *rng = &play->rng;
    if (!play->style.uses[FEATURE_PAIRS] || !desc->each || !rng_one_in(rng, 3)) return;
    const struct query *other = choose_query(play, presents);
    desc->pairs.self = !other || rng_one_in(rng, 2);
    desc->pairs.with = desc->pairs.self ? NULL : other->handle;
    behaviour->partner = desc->pairs.self ? behaviour->access : other->access;
    if (desc->grain != 0) desc->grain += play->style.population / 80;
}

/* These go at the end of the list, which the other terms do not reach. */
static void choose_guards(struct play *play, struct behaviour *behaviour, weft_system_desc *desc,
                          bool presents) {
    const weft_type *const *types = play->catalog.types;
    weft_term *last = &desc->terms[WEFT_MAX_TERMS - 1];
    if (play->style.uses[FEATURE_GROUPS] && rng_one_in(&play->rng, 3)) {
        const bool writes = rng_one_in(&play->rng, 2);
        behaviour->group_use = writes ? USE_WRITTEN : USE_READ;
        *last-- =
            (weft_term){.type = types[GROUP_GUARD],
                        .access = writes ? WEFT_ACCESS_WRITE_RESOURCE : WEFT_ACCESS_READ_RESOURCE};
    }
    /* The game polls that tracker, and so no presentation may. */
    behaviour->polls = !presents && play->style.uses[FEATURE_TRACKERS] && desc->run &&
                       (!desc->exclusive || play_exclusives_poll(play)) &&
                       rng_one_in(&play->rng, 2);
    if (!behaviour->polls) return;
    *last-- = (weft_term){.type = types[TRACKER_GUARD], .access = WEFT_ACCESS_WRITE_RESOURCE};
    *last =
        (weft_term){.type = types[play->trackers[0].tracked], .access = WEFT_ACCESS_READ_OTHERS};
}

static struct echo describe_echo(struct play *play, struct terms *terms, weft_system_desc *desc,
                                 bool presents) {
    struct rng *rng = &play->rng;
    struct echo echo = echo_choose(play, terms, desc->terms, presents);
    /* With both, snapshots are refused. */
    if (play->catalog.types[echo.output]->transient && !rng_one_in(rng, 8)) desc->defers = false;
    echo.inherits = play->style.uses[FEATURE_HIERARCHY] && !rng_one_in(rng, 3);
    if (!echo.inherits) return echo;
    echo.inherited = rng_one_in(rng, 3) ? echo_choose_input(play, &echo) : echo.output;
    desc->terms[WEFT_MAX_TERMS - 1] =
        (weft_term){.type = play->catalog.types[echo.inherited], .access = WEFT_ACCESS_READ_PARENT};
    return echo;
}

void play_describe_system(struct play *play, struct slot *slot, struct terms *terms,
                          weft_system_desc *desc, bool presents) {
    const bool *uses = play->style.uses;
    const bool spares_game = presents && !rng_one_in(&play->rng, 8);
    choose_calls(play, slot, desc);
    if (spares_game && !rng_one_in(&play->rng, 4)) desc->defers = false;
    if (uses[FEATURE_FILTERS] && desc->each && rng_one_in(&play->rng, 2)) {
        slot->behaviour = (struct behaviour){.echo = describe_echo(play, terms, desc, spares_game)};
        return;
    }
    slot->behaviour = choose_behaviour(play, terms, desc, spares_game);
    choose_pairs(play, &slot->behaviour, desc, spares_game);
    choose_guards(play, &slot->behaviour, desc, presents);
    play_choose_forms(play, &slot->behaviour, terms, desc, spares_game);
    /* No rule says which of two refusals is reported. */
    if (presents) desc->require_parallel = false;
    if (uses[FEATURE_LIVES] && rng_one_in(&play->rng, 2))
        slot->behaviour.life = play_give_life(play, desc, presents);
}
