/* Gives a system some of the forms that keep it parallel: see struct forms. */
#include "visit.h"

/* The system's other terms lie before this place, or at the end of the list. */
enum { FIRST_TERM = 8 };

struct author {
    struct play *play;
    struct behaviour *behaviour;
    weft_system_desc *desc;
    weft_term *next;
    bool presents;
};

static type_set declare(struct author *author, enum type_id type, weft_access access) {
    *author->next++ = (weft_term){.type = author->play->catalog.types[type], .access = access};
    return 1U << type;
}

static void choose_events(struct author *author) {
    static const size_t send_odds[] = {1, 1, 4, 20, 100};
    struct play *play = author->play;
    struct forms *forms = &author->behaviour->forms;
    /* Weft builds inboxes in parallel only from some thousands of events on. */
    const bool flood = play->style.population > 2000;
    forms->send_odds = flood ? 1 : RNG_PICK(&play->rng, send_odds);
    for (enum type_id type = 0; type < TYPE_COUNT; type++) {
        if (!(play_event_types(play) >> type & 1U)) continue;
        if (rng_one_in(&play->rng, author->presents ? 6 : flood ? 2 : 3))
            forms->sent |= declare(author, type, WEFT_ACCESS_SEND_EVENTS);
        if (rng_one_in(&play->rng, author->presents ? 2 : 4))
            forms->received |= declare(author, type, WEFT_ACCESS_READ_EVENTS);
        if (author->desc->each && rng_one_in(&play->rng, flood ? 2 : 4))
            forms->mailed |= declare(author, type, WEFT_ACCESS_READ_INBOX);
    }
    if (author->desc->exclusive && rng_one_in(&play->rng, 2)) forms->sent = play_event_types(play);
}

static type_set written(const struct access *access, enum reach reach) {
    type_set types = 0;
    for (const struct term *it = access->terms; it < access->terms + access->count; it++)
        if (term_reach(*it) == reach && term_writes(*it)) types |= 1U << it->type;
    return types;
}

static enum type_id one_of(type_set types, struct rng *rng) {
    for (;;) {
        const enum type_id type = (enum type_id)rng_below(rng, TYPE_COUNT);
        if (types >> type & 1U) return type;
    }
}

static void choose_reductions(struct author *author, weft_reducer reducers[TERMS_REDUCERS]) {
    struct play *play = author->play;
    /* A fuse's `destroy` calls Weft, and a huge value for each chunk takes too long. */
    type_set open = play->style.resources & ~(1U << TYPE_FUSE | 1U << TYPE_HUGE) &
                    ~written(&author->behaviour->access, REACH_RESOURCE);
    for (enum type_id type = 0; author->presents && type < TYPE_COUNT; type++)
        if (!play->catalog.types[type]->transient) open &= ~(1U << type);
    /* No rule orders the merges into two keys, which may be given one object. */
    const size_t most = play->style.uses[FEATURE_RESOURCES] ? 1 : TERMS_REDUCERS;
    for (size_t i = 0; i < most && open != 0 && rng_one_in(&play->rng, 2); i++) {
        const enum type_id type = one_of(open, &play->rng);
        open &= ~(1U << type);
        reducers[i] = play_choose_reducer(play, type);
        author->behaviour->forms.reduced |= declare(author, type, WEFT_ACCESS_REDUCE);
        author->next[-1].reducer = &reducers[i];
    }
}

/* Several tiles of pairs have the same rows, and so would write the same parts. */
static void choose_board(struct author *author, bool pairs) {
    struct rng *rng = &author->play->rng;
    if (!rng_one_in(rng, 2)) return;
    const bool writes = !pairs && !author->presents && rng_one_in(rng, 2);
    author->behaviour->board_use = writes ? USE_WRITTEN : USE_READ;
    *author->next++ =
        (weft_term){.type = play_board_type(),
                    .access = writes ? WEFT_ACCESS_WRITE_PARTS : WEFT_ACCESS_READ_RESOURCE};
}

static void choose_inheritance(struct author *author) {
    struct play *play = author->play;
    const type_set own = written(&author->behaviour->access, REACH_ROWS);
    if (!rng_one_in(&play->rng, own ? 2 : 3)) return;
    const enum type_id type = own && !rng_one_in(&play->rng, 4)
                                  ? one_of(own, &play->rng)
                                  : style_type(&play->style, &play->rng);
    author->behaviour->forms.inherited = declare(author, type, WEFT_ACCESS_READ_PARENT);
}

void play_choose_forms(struct play *play, struct behaviour *behaviour, struct terms *terms,
                       weft_system_desc *desc, bool presents) {
    const bool *uses = play->style.uses;
    const bool pairs = desc->pairs.self || desc->pairs.with;
    struct author author = {play, behaviour, desc, &desc->terms[FIRST_TERM], presents};
    if (uses[FEATURE_EVENTS]) choose_events(&author);
    if (uses[FEATURE_HIERARCHY] && desc->each && !pairs) choose_inheritance(&author);
    if (!uses[FEATURE_GATHERS]) return;
    choose_reductions(&author, terms->reducers);
    choose_board(&author, pairs);
    desc->require_parallel = rng_one_in(&play->rng, desc->each ? 4 : 16);
}
