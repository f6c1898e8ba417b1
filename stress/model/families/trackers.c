/* Trackers, and the watchers among them. */
#include "family.h"

static void see_change(struct visit *visit, enum type_id type, const weft_change *change) {
    const struct catalog *catalog = &visit->play->catalog;
    rng_mix(&visit->rng, change->entity);
    rng_mix(&visit->rng, change->kind);
    rng_mix(&visit->rng, change->fields);
    rng_mix(&visit->rng, catalog_digest(catalog, type, change->before));
    rng_mix(&visit->rng, catalog_digest(catalog, type, change->after));
}

void visit_poll(struct visit *visit, const struct reactor *reactor) {
    const weft_change *changes;
    size_t count;
    rng_mix(&visit->rng, visit->play->api->tracker_poll(reactor->tracker, &changes, &count));
    for (size_t i = 0; i < count; i++)
        see_change(visit, reactor->tracked, &changes[i]);
}

static void on_change(weft_world *world, const weft_change *change, void *context) {
    const struct reactor *reactor = context;
    struct play *play = reactor->play;
    struct visit visit = {.play = play, .rng = {reactor->number}};
    see_change(&visit, reactor->tracked, change);
    rng_mix(&visit.rng, play->api->entity_count(world));
    visit_cause(&visit);
    if (play->fuel > 0 && rng_one_in(&visit.rng, reactor->command_odds)) {
        play->fuel--;
        visit_queue(&visit, play->api->world_commands(world), change->entity);
    }
    play_note(play, "digest of a watcher's call for entity", change->entity, visit.rng.state);
}

static void choose_paths(struct rng *rng, weft_tracker_desc *desc) {
    static const char *const paths[] = {"small", "large", "pair", "pair[1]"};
    if (!desc->type->fields || desc->type->destroy) return;
    for (size_t i = rng_below(rng, 3); i > 0; i--)
        desc->fields[i - 1] = RNG_PICK(rng, paths);
}

static bool create_tracker(struct play *play, size_t number) {
    static const size_t command_odds[] = {0, 1, 3, 20};
    struct rng *rng = &play->rng;
    struct reactor *reactor = &play->trackers[number];
    *reactor = (struct reactor){
        .play = play, .number = number, .command_odds = RNG_PICK(rng, command_odds)};
    do {
        reactor->tracked = play_type(play);
    } while (reactor->tracked == TYPE_FUSE);
    weft_tracker_desc desc = {.type = play->catalog.types[reactor->tracked], .context = reactor};
    choose_paths(rng, &desc);
    if (number == 0) {
        desc.guard = play->catalog.types[TRACKER_GUARD];
    } else if (rng_one_in(rng, 2)) {
        desc.on_change = on_change;
        reactor->watches = true;
    }
    reactor->tracker = play->api->tracker_create(play->world, &desc);
    return reactor->tracker != NULL;
}

/* A watcher among them refuses. */
static uint64_t poll_trackers(struct play *play) {
    if (play->in_system && !play_exclusives_poll(play)) return 0;
    struct visit visit = play_visit(play);
    for (size_t i = 0; i < COUNT_OF(play->trackers); i++)
        if (!rng_one_in(&play->rng, 4)) visit_poll(&visit, &play->trackers[i]);
    return visit.rng.state;
}

/* Not the first, whose type systems have declared. */
static uint64_t recreate_tracker(struct play *play) {
    const size_t number = rng_between(&play->rng, 1, COUNT_OF(play->trackers) - 1);
    play->api->tracker_destroy(play->trackers[number].tracker);
    return create_tracker(play, number);
}

/* Another type is refused, and so is a watcher for a tracker, or the reverse. */
static uint64_t replace_tracker(struct play *play) {
    struct rng *rng = &play->rng;
    struct reactor *reactor = &RNG_PICK(rng, play->trackers);
    const enum type_id type = rng_one_in(rng, 8) ? play_type(play) : reactor->tracked;
    weft_tracker_desc desc = {.type = play->catalog.types[type], .context = reactor};
    choose_paths(rng, &desc);
    if (reactor->number == 0) desc.guard = play->catalog.types[TRACKER_GUARD];
    if (reactor->watches != rng_one_in(rng, 8)) desc.on_change = on_change;
    return play->api->tracker_replace(reactor->tracker, &desc);
}

static void set_up(struct play *play) {
    for (size_t i = 0; i < COUNT_OF(play->trackers); i++)
        play_note(play, "presence of tracker", i, create_tracker(play, i));
}

static const struct operation operations[] = {
    OPERATION(30, poll_trackers),
    OPERATION(2, recreate_tracker),
    OPERATION(6, replace_tracker),
};

const struct family family_trackers = {OPERATIONS(operations), .feature = FEATURE_TRACKERS,
                                       .set_up = set_up};
