/* Events: sent through the world or from a visit, and read as an array or by inbox. */
#include "family.h"

enum { SAMPLED_EVENTS = 4 };

static enum type_id some_type(const struct play *play, type_set types, struct rng *rng) {
    for (;;) {
        const enum type_id type = RNG_PICK(rng, play->event_types);
        if (types >> type & 1U) return type;
    }
}

type_set play_event_types(const struct play *play) {
    if (!play->style.uses[FEATURE_EVENTS]) return 0;
    return 1U << play->event_types[0] | 1U << play->event_types[1];
}

void visit_send(struct visit *visit, weft_view *view, weft_entity entity) {
    struct play *play = visit->play;
    struct rng *rng = &visit->rng;
    /* After that, no system of the game that reads the type could be added. */
    if (play->presenting && !play->has_begun) return;
    struct parcel parcel = {0};
    parcel_fill(&parcel, &play->catalog, 1U << some_type(play, visit->forms.sent, rng), rng,
                entity);
    const weft_value value = parcel.values[0];
    weft_entity to = rng_one_in(rng, 4) ? entity : visit_entity(visit);
    if (rng_one_in(rng, 4)) to = WEFT_NO_ENTITY;
    rng_mix(rng, view ? play->api->view_send(view, to, value.type, value.data)
                      : play->api->send(play->world, to, value.type, value.data));
    parcel_free(&parcel);
}

/* All of them, if they are few or `whole` is set. */
static void read_events(struct visit *visit, enum type_id type, const char *values,
                        const weft_entity *targets, size_t count, bool whole) {
    const struct catalog *catalog = &visit->play->catalog;
    rng_mix(&visit->rng, 2 * count + (values != NULL));
    whole |= count <= SAMPLED_EVENTS;
    for (size_t i = 0; values && i < (whole ? count : SAMPLED_EVENTS); i++) {
        const size_t index = whole ? i : rng_below(&visit->rng, count);
        rng_mix(&visit->rng,
                catalog_digest(catalog, type, values + index * catalog->types[type]->size));
        if (targets) rng_mix(&visit->rng, targets[index]);
    }
}

void visit_receive(struct visit *visit, const weft_view *view, bool whole) {
    const struct play *play = visit->play;
    for (size_t i = 0; i < COUNT_OF(play->event_types); i++) {
        const enum type_id type = play->event_types[i];
        if (!(visit->forms.received >> type & 1U)) continue;
        size_t count;
        const void *values = play->api->events(view, play->catalog.types[type], &count);
        read_events(visit, type, values, play->api->event_targets(view, play->catalog.types[type]),
                    count, whole);
    }
}

void visit_mail(struct visit *visit, const weft_view *view, weft_entity entity) {
    const struct play *play = visit->play;
    for (size_t i = 0; i < COUNT_OF(play->event_types); i++) {
        const enum type_id type = play->event_types[i];
        if (!(visit->forms.mailed >> type & 1U)) continue;
        size_t count;
        const void *values = play->api->inbox(view, entity, play->catalog.types[type], &count);
        read_events(visit, type, values, NULL, count, !view->partner);
        /* At times the inbox of an entity that has no row yet. */
        if (!rng_one_in(&visit->rng, 4)) continue;
        values = play->api->inbox(view, visit_entity(visit), play->catalog.types[type], &count);
        read_events(visit, type, values, NULL, count, false);
    }
}

static void send_some(struct visit *visit) {
    visit->forms.sent = play_event_types(visit->play);
    for (size_t i = rng_between(&visit->rng, 1, 8); i > 0; i--)
        visit_send(visit, NULL, play_handle(visit->play, &visit->rng));
}

/* The spawn may wait for long, on a buffer that stands alone. */
static void send_to_a_spawn(struct visit *visit) {
    struct play *play = visit->play;
    visit->forms.sent = play_event_types(play);
    weft_commands *commands = play->buffers[0] && rng_one_in(&visit->rng, 2)
                                  ? play->buffers[0]
                                  : play->api->world_commands(play->world);
    struct parcel parcel = {0};
    const type_set types = style_template(&play->style, &visit->rng);
    parcel_fill(&parcel, &play->catalog, types, &visit->rng, 1);
    visit->recent = play->api->defer_spawn(commands, parcel.values, parcel.count);
    parcel_free(&parcel);
    play_remember(play, visit->recent);
    for (size_t i = rng_between(&visit->rng, 1, 4); i > 0; i--)
        visit_send(visit, NULL, visit->recent);
}

void visit_send_input(struct visit *visit) {
    if (!visit->play->style.uses[FEATURE_EVENTS]) return;
    send_some(visit);
    if (rng_one_in(&visit->rng, 2)) send_to_a_spawn(visit);
}

static uint64_t send_events(struct play *play) {
    struct visit visit = play_visit(play);
    send_some(&visit);
    return visit.rng.state;
}

static uint64_t send_to_unborn(struct play *play) {
    struct visit visit = play_visit(play);
    send_to_a_spawn(&visit);
    return visit.rng.state;
}

/* No rule says when a limit that is lowered takes effect, so it is set once. */
static void set_up(struct play *play) {
    static const enum type_id types[] = {TYPE_WORD,  TYPE_ODD,    TYPE_ALIGNED, TYPE_FLAG,
                                         TYPE_OWNER, TYPE_PRESET, TYPE_KEEPER,  TYPE_SPLIT_OWNER};
    static const size_t limits[] = {0, 0, 0, 5, 30, 200};
    for (size_t i = 0; i < COUNT_OF(play->event_types); i++) {
        const enum type_id type = play->event_types[i] = RNG_PICK(&play->rng, types);
        play_note(play, "status of limiting events of type", type,
                  play->api->event_set_limit(play->world, play->catalog.types[type],
                                             RNG_PICK(&play->rng, limits)));
    }
    /* These wait for the systems, which are added later. */
    for (size_t i = rng_below(&play->rng, 4); i > 0; i--)
        play_note(play, "digest of the sends at start-up", i, send_events(play));
}

static const struct operation operations[] = {OPERATION(16, send_events),
                                              OPERATION(6, send_to_unborn)};

const struct family family_events = {OPERATIONS(operations), .feature = FEATURE_EVENTS,
                                     .set_up = set_up};
