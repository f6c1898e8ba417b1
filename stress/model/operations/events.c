/* Events: sent through the world or from a visit, and read as an array or by inbox. */
#include "stress/model/operations/operations.h"

enum { SAMPLED_EVENTS = 4 };

static enum type_id some_type(const struct program *program, type_set types, struct rng *rng) {
    for (;;) {
        const enum type_id type = RNG_PICK(rng, program->event_types);
        if (types >> type & 1U) return type;
    }
}

type_set program_event_types(const struct program *program) {
    if (!program->config.uses[FEATURE_EVENTS]) return 0;
    return 1U << program->event_types[0] | 1U << program->event_types[1];
}

void visit_send(struct visit *visit, weft_view *view, weft_entity entity) {
    struct program *program = visit->program;
    struct rng *rng = &visit->rng;
    /* After such a send, no game system that reads the type could be added. */
    if (program->in_presentation && !program->has_run) return;
    struct bundle bundle = {0};
    bundle_fill(&bundle, &program->catalog, 1U << some_type(program, visit->extra_access.sent, rng),
                rng, entity);
    const weft_value value = bundle.values[0];
    weft_entity to = rng_one_in(rng, 4) ? entity : visit_entity(visit);
    if (rng_one_in(rng, 4)) to = WEFT_NO_ENTITY;
    rng_mix(rng, view ? program->api->view_send(view, to, value.type, value.data)
                      : program->api->send(program->world, to, value.type, value.data));
    bundle_free(&bundle);
}

/* Reads all events if they are few or `whole` is set, or else a sample. */
static void read_events(struct visit *visit, enum type_id type, const char *values,
                        const weft_entity *targets, size_t count, bool whole) {
    const struct catalog *catalog = &visit->program->catalog;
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
    const struct program *program = visit->program;
    for (size_t i = 0; i < COUNT_OF(program->event_types); i++) {
        const enum type_id type = program->event_types[i];
        if (!(visit->extra_access.received >> type & 1U)) continue;
        size_t count;
        const void *values = program->api->events(view, program->catalog.types[type], &count);
        read_events(visit, type, values,
                    program->api->event_targets(view, program->catalog.types[type]), count, whole);
    }
}

void visit_inbox(struct visit *visit, const weft_view *view, weft_entity entity) {
    const struct program *program = visit->program;
    for (size_t i = 0; i < COUNT_OF(program->event_types); i++) {
        const enum type_id type = program->event_types[i];
        if (!(visit->extra_access.inboxes >> type & 1U)) continue;
        size_t count;
        const void *values =
            program->api->inbox(view, entity, program->catalog.types[type], &count);
        read_events(visit, type, values, NULL, count, !view->partner);
        /* Sometimes read the inbox of another entity, which may have no row yet. */
        if (!rng_one_in(&visit->rng, 4)) continue;
        values =
            program->api->inbox(view, visit_entity(visit), program->catalog.types[type], &count);
        read_events(visit, type, values, NULL, count, false);
    }
}

void visit_rows_with_events(struct visit *visit, const weft_view *view) {
    const struct program *program = visit->program;
    for (size_t i = 0; i < COUNT_OF(program->event_types); i++) {
        const enum type_id type = program->event_types[i];
        if (!(visit->extra_access.inboxes >> type & 1U)) continue;
        size_t row = rng_one_in(&visit->rng, 4) ? rng_below(&visit->rng, view->count + 2) : 0;
        for (bool found = true; found; row++) {
            size_t count;
            const void *values =
                program->api->inbox_next(view, &row, program->catalog.types[type], &count);
            rng_mix(&visit->rng, row);
            read_events(visit, type, values, NULL, count, false);
            found = values;
        }
    }
}

static void send_some(struct visit *visit) {
    visit->extra_access.sent = program_event_types(visit->program);
    for (size_t i = rng_between(&visit->rng, 1, 8); i > 0; i--)
        visit_send(visit, NULL, program_pick_handle(visit->program, &visit->rng));
}

/* On a standalone buffer, the spawn may stay queued for several frames. */
static void send_to_a_spawn(struct visit *visit) {
    struct program *program = visit->program;
    visit->extra_access.sent = program_event_types(program);
    weft_commands *commands = program->buffers[0] && rng_one_in(&visit->rng, 2)
                                  ? program->buffers[0]
                                  : program->api->world_commands(program->world);
    struct bundle bundle = {0};
    const type_set types = config_template(&program->config, &visit->rng);
    bundle_fill(&bundle, &program->catalog, types, &visit->rng, 1);
    visit->recent = program->api->defer_spawn(commands, bundle.values, bundle.count);
    bundle_free(&bundle);
    program_add_handle(program, visit->recent);
    for (size_t i = rng_between(&visit->rng, 1, 4); i > 0; i--)
        visit_send(visit, NULL, visit->recent);
}

void visit_send_input(struct visit *visit) {
    if (!visit->program->config.uses[FEATURE_EVENTS]) return;
    send_some(visit);
    if (rng_one_in(&visit->rng, 2)) send_to_a_spawn(visit);
}

static uint64_t send_events(struct program *program) {
    struct visit visit = program_visit(program);
    send_some(&visit);
    return visit.rng.state;
}

static uint64_t send_to_queued_spawn(struct program *program) {
    struct visit visit = program_visit(program);
    send_to_a_spawn(&visit);
    return visit.rng.state;
}

/* When a lowered limit takes effect is unspecified, so each limit is set once. */
static void set_up(struct program *program) {
    static const enum type_id types[] = {TYPE_WORD,        TYPE_ODD,        TYPE_ALIGNED,
                                         TYPE_FLAG,        TYPE_OWNER,      TYPE_PRESET,
                                         TYPE_LARGE_OWNER, TYPE_SPLIT_OWNER};
    static const size_t limits[] = {0, 0, 0, 5, 30, 200};
    for (size_t i = 0; i < COUNT_OF(program->event_types); i++) {
        const enum type_id type = program->event_types[i] = RNG_PICK(&program->rng, types);
        program_record(program, "status of limiting events of type", type,
                       program->api->event_set_limit(program->world, program->catalog.types[type],
                                                     RNG_PICK(&program->rng, limits)));
    }
    /* These events wait for the systems, which are added later. */
    for (size_t i = rng_below(&program->rng, 4); i > 0; i--)
        program_record(program, "digest of the sends at start-up", i, send_events(program));
}

static const struct operation operations[] = {OPERATION(16, send_events),
                                              OPERATION(6, send_to_queued_spawn)};

const struct op_group events_ops = {OPERATIONS(operations), .feature = FEATURE_EVENTS,
                                    .set_up = set_up};
