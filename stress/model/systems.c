/* Random systems: what they do when they are called, and how they are generated. */
#include "stress/model/terms.h"
#include "stress/model/visit.h"

#include <math.h>

/* The systems' callbacks. */

static size_t active_rows(const struct program *program, const weft_view *view) {
    size_t count = 0;
    for (size_t row = 0; row < view->count; row++)
        count += program_is_active(program, view->entities[row]);
    return count;
}

static void visit_queries(struct visit *visit, weft_view *view, const struct behaviour *behaviour) {
    const struct program *program = visit->program;
    if (view->partner && !rng_one_in(&visit->rng, program->handles.count / 8 + 1)) return;
    for (size_t i = 0; i < behaviour->query_count; i++) {
        /* Only a few chunks loop over the query. Looping in all would take quadratic time. */
        if (behaviour->each &&
            rng_below(&visit->rng, program->handles.count) >= 3 * active_rows(program, view))
            continue;
        const struct query *query = &behaviour->queries[i];
        if (program->config.uses[FEATURE_PAIRS] && rng_one_in(&visit->rng, 6)) {
            visit_pairs(visit, view, query, i > 0 ? query - 1 : NULL);
        } else {
            visit_query(visit, view, query);
        }
    }
}

static void share_state(struct visit *visit, uint64_t *state) {
    rng_mix(&visit->rng, *state);
    *state = visit->rng.state;
}

static void use_group(struct visit *visit, const weft_view *view,
                      const struct behaviour *behaviour) {
    weft_group *group = visit->program->groups[0];
    const weft_entity entity =
        view->count > 0 ? view->entities[rng_below(&visit->rng, view->count)] : visit_entity(visit);
    if (behaviour->group_use == USE_WRITTEN && visit->program->api->view_alive(view, entity)) {
        visit_change_group(visit, group, entity);
    } else {
        visit_read_group(visit, group, entity);
    }
}

/* Rounds the times, which are exact on the model but not on Weft. All are multiples of 25 ms. */
uint64_t program_clock_digest(const weft_clock *clock) {
    struct rng digest = {clock->frame};
    rng_mix(&digest, clock->tick);
    rng_mix(&digest, clock->skipped);
    rng_mix(&digest, (uint64_t)llround(1000 * clock->elapsed));
    rng_mix(&digest, (uint64_t)lroundf(1200 * clock->alpha));
    return digest.state;
}

static void run_system(weft_view *view, size_t index) {
    struct program *program = view->args;
    struct slot *slot = &program->slots[index];
    /* Copied, since an exclusive system may replace the system in its own slot. */
    const struct behaviour behaviour = slot->behaviour;
    if (behaviour.derivation.input_count > 0) {
        const uint64_t rows = derivation_chunk(program, &behaviour.derivation, view);
        atomic_fetch_add_explicit(&slot->visited, rows, memory_order_relaxed);
        return;
    }
    struct visit visit = {.program = program,
                          .access = &behaviour.access,
                          .partner = &behaviour.partner,
                          .lifecycle = view->partner ? NULL : behaviour.lifecycle,
                          .extra_access = behaviour.extra_access,
                          .command_odds = behaviour.command_odds,
                          .busy_work = behaviour.busy_work,
                          .rng = {index}};
    rng_mix(&visit.rng, view->world == (behaviour.exclusive ? program->world : NULL));
    rng_mix(&visit.rng, program_clock_digest(view->clock));
    if (behaviour.main_thread || behaviour.exclusive) {
        rng_mix(&visit.rng, pthread_equal(pthread_self(), program->caller) != 0);
        share_state(&visit, &program->main_thread_state);
    }
    if (behaviour.uses_context) share_state(&visit, view->context);
    /* Poll first, since a poll may or may not see the writes of its own call. */
    if (behaviour.polls) visit_poll(&visit, &program->trackers[0]);
    if (behaviour.extra_access.received)
        visit_receive(&visit, view, view->first == 0 && !view->partner);
    visit_chunk(&visit, view);
    if (behaviour.board_use != USE_NONE)
        visit_board(&visit, view, behaviour.board_use == USE_WRITTEN);
    if (behaviour.group_use != USE_NONE) use_group(&visit, view, &behaviour);
    visit.lifecycle = NULL;
    visit.busy_work = 0;
    visit.extra_access.inherited = 0;
    visit_queries(&visit, view, &behaviour);
    if (behaviour.command_odds != 0)
        rng_mix(&visit.rng, program->api->commands_count(view->commands));
    /* Relaxed, so that ThreadSanitizer sees only the ordering that Weft supplies. */
    atomic_fetch_add_explicit(&slot->digest, visit.rng.state, memory_order_relaxed);

    if (!behaviour.exclusive) return;
    program->in_system = true;
    program_run_operations(program, rng_below(&program->rng, program->config.steady ? 2 : 8));
    if (behaviour.command_odds != 0) visit_queue(&visit, view->commands, visit_entity(&visit));
    program->in_system = false;
}

/* Each slot has its own callback, since systems may share a context or have none. */
/* clang-format off */
#define TEN(X, tens) \
    X(tens, 0) X(tens, 1) X(tens, 2) X(tens, 3) X(tens, 4) \
    X(tens, 5) X(tens, 6) X(tens, 7) X(tens, 8) X(tens, 9)
#define SLOTS(X) TEN(X, 0) TEN(X, 1) TEN(X, 2) TEN(X, 3) TEN(X, 4) TEN(X, 5) TEN(X, 6) TEN(X, 7)
#define DEFINE(tens, ones) \
    static void system_##tens##ones(weft_view *view) { run_system(view, 10 * tens + ones); }
#define NAME(tens, ones) system_##tens##ones,
SLOTS(DEFINE)
/* clang-format on */

/** Returns the callback of the system in `slot`, which finds its program in the run's `args`. */
static weft_view_fn *program_system_callback(size_t slot) {
    static weft_view_fn *const callbacks[] = {SLOTS(NAME)};
    _Static_assert(COUNT_OF(callbacks) == PROGRAM_SYSTEMS, "a callback for each slot");
    return callbacks[slot];
}

/* The systems' `init` and `dispose` callbacks, and their injected resources. */

static void run_lifecycle_callback(weft_view *view, const char *what) {
    struct lifecycle *lifecycle = view->context;
    struct program *program = lifecycle->program;
    struct visit visit = {.program = program, .rng = {lifecycle->state}};
    rng_mix(&visit.rng, view->count);
    rng_mix(&visit.rng, program->api->entity_count(view->world));
    /* Whether a presentation's placeholder of a lazy resource lasts until `dispose` is unspecified.
     */
    for (enum type_id type = 0; type < TYPE_COUNT; type++)
        if (!lifecycle->is_presentation || type != TYPE_LAZY)
            rng_mix(&visit.rng, catalog_digest(&program->catalog, type, lifecycle->injected[type]));
    if (!program->overpopulated && rng_one_in(&visit.rng, 3))
        rng_mix(&visit.rng, program_spawn(program));
    if (rng_one_in(&visit.rng, 3)) visit_queue(&visit, view->commands, visit_entity(&visit));
    if (!lifecycle->is_presentation || program->has_run)
        visit.extra_access.sent = program_event_types(program);
    if (visit.extra_access.sent && rng_one_in(&visit.rng, 3))
        visit_send(&visit, view, visit_entity(&visit));
    /* This fails if the entity is dead, and an error in `init` makes weft_system_add fail. */
    if (rng_one_in(&visit.rng, 6))
        program->api->add(view->world, visit_entity(&visit), program->catalog.types[TYPE_FLAG]);
    program_record(program, what, program->step, visit.rng.state);
}

static void on_init(weft_view *view) {
    run_lifecycle_callback(view, "digest of init after step");
}

static void on_dispose(weft_view *view) {
    run_lifecycle_callback(view, "digest of dispose after step");
}

static void inject(const struct program *program, struct lifecycle *lifecycle, weft_term *term) {
    if (term->access != WEFT_ACCESS_READ_RESOURCE && term->access != WEFT_ACCESS_WRITE_RESOURCE)
        return;
    for (enum type_id type = 0; type < TYPE_COUNT; type++)
        if (program->config.resources >> type & 1U && term->type == program->catalog.types[type])
            term->inject = &lifecycle->injected[type];
}

/** Gives the system its own context, and may give it `init`, `dispose` and injections. */
static const struct lifecycle *program_add_lifecycle(struct program *program,
                                                     weft_system_desc *desc, bool is_presentation) {
    struct lifecycle *lifecycle = heap_zeroed(sizeof *lifecycle);
    LIST_PUSH(program->lifecycles, lifecycle);
    lifecycle->state = rng_next(&program->rng);
    lifecycle->program = program;
    lifecycle->is_presentation = is_presentation;
    desc->context = lifecycle;
    if (!rng_one_in(&program->rng, 4)) desc->init = on_init;
    if (!rng_one_in(&program->rng, 4)) desc->dispose = on_dispose;
    for (size_t i = 0; i < WEFT_MAX_TERMS; i++)
        inject(program, lifecycle, &desc->terms[i]);
    return lifecycle;
}

/* Generating the terms of struct extra_access. */

/* The system's other terms lie before this index, or at the end of the list. */
enum { FIRST_TERM = 8 };

struct generator {
    struct program *program;
    struct behaviour *behaviour;
    weft_system_desc *desc;
    weft_term *next;
    bool is_presentation;
};

static type_set declare(struct generator *gen, enum type_id type, weft_access access) {
    *gen->next++ = (weft_term){.type = gen->program->catalog.types[type], .access = access};
    return 1U << type;
}

static void choose_events(struct generator *gen) {
    static const size_t send_odds[] = {1, 1, 4, 20, 100};
    struct program *program = gen->program;
    struct extra_access *extra_access = &gen->behaviour->extra_access;
    /* Weft builds inboxes in parallel only above a few thousand events. */
    const bool flood = program->config.population > 2000;
    extra_access->send_odds = flood ? 1 : RNG_PICK(&program->rng, send_odds);
    for (enum type_id type = 0; type < TYPE_COUNT; type++) {
        if (!(program_event_types(program) >> type & 1U)) continue;
        if (rng_one_in(&program->rng, gen->is_presentation ? 6 : flood ? 2 : 3))
            extra_access->sent |= declare(gen, type, WEFT_ACCESS_SEND_EVENTS);
        if (rng_one_in(&program->rng, gen->is_presentation ? 2 : 4))
            extra_access->received |= declare(gen, type, WEFT_ACCESS_READ_EVENTS);
        if (gen->desc->each && rng_one_in(&program->rng, flood ? 2 : 4))
            extra_access->inboxes |= declare(gen, type, WEFT_ACCESS_READ_INBOX);
    }
    if (gen->desc->exclusive && rng_one_in(&program->rng, 2))
        extra_access->sent = program_event_types(program);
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

static void choose_reductions(struct generator *gen, weft_reducer reducers[TERMS_REDUCERS]) {
    struct program *program = gen->program;
    /* A spawner's `destroy` calls Weft, and a huge partial result per chunk takes too long. */
    type_set open = program->config.resources & ~(1U << TYPE_SPAWNER | 1U << TYPE_HUGE) &
                    ~written(&gen->behaviour->access, REACH_RESOURCE);
    for (enum type_id type = 0; gen->is_presentation && type < TYPE_COUNT; type++)
        if (!program->catalog.types[type]->transient) open &= ~(1U << type);
    /*
     * The order of merges into two resources is unspecified, and both may be one provided object.
     */
    const size_t max = program->config.uses[FEATURE_RESOURCES] ? 1 : TERMS_REDUCERS;
    for (size_t i = 0; i < max && open != 0 && rng_one_in(&program->rng, 2); i++) {
        const enum type_id type = one_of(open, &program->rng);
        open &= ~(1U << type);
        reducers[i] = program_choose_reducer(program, type);
        gen->behaviour->extra_access.reduced |= declare(gen, type, WEFT_ACCESS_REDUCE);
        gen->next[-1].reducer = &reducers[i];
    }
}

/* Several tiles of pairs have the same rows, and so would write the same parts. */
static void choose_board(struct generator *gen, bool pairs) {
    struct rng *rng = &gen->program->rng;
    if (!rng_one_in(rng, 2)) return;
    const bool writes = !pairs && !gen->is_presentation && rng_one_in(rng, 2);
    gen->behaviour->board_use = writes ? USE_WRITTEN : USE_READ;
    *gen->next++ =
        (weft_term){.type = program_board_type(),
                    .access = writes ? WEFT_ACCESS_WRITE_PARTS : WEFT_ACCESS_READ_RESOURCE};
}

static void choose_parent_read(struct generator *gen) {
    struct program *program = gen->program;
    const type_set own = written(&gen->behaviour->access, REACH_ROWS);
    if (!rng_one_in(&program->rng, own ? 2 : 3)) return;
    const enum type_id type = own && !rng_one_in(&program->rng, 4)
                                  ? one_of(own, &program->rng)
                                  : config_type(&program->config, &program->rng);
    gen->behaviour->extra_access.inherited = declare(gen, type, WEFT_ACCESS_READ_PARENT);
}

/**
 * Adds events, reductions, resource parts and parent reads. The system's other terms and its pairs
 * must be set.
 */
static void program_choose_extra_access(struct program *program, struct behaviour *behaviour,
                                        struct terms *terms, weft_system_desc *desc,
                                        bool is_presentation) {
    const bool *uses = program->config.uses;
    const bool pairs = desc->pairs.self || desc->pairs.with;
    struct generator gen = {program, behaviour, desc, &desc->terms[FIRST_TERM], is_presentation};
    if (uses[FEATURE_EVENTS]) choose_events(&gen);
    if (uses[FEATURE_HIERARCHY] && desc->each && !pairs) choose_parent_read(&gen);
    if (!uses[FEATURE_REDUCTIONS]) return;
    choose_reductions(&gen, terms->reducers);
    choose_board(&gen, pairs);
    desc->require_parallel = rng_one_in(&program->rng, desc->each ? 4 : 16);
}

/* Generating a system's behaviour, and the descriptor that declares it. */

struct access program_choose_terms(struct program *program, struct terms *terms,
                                   weft_term list[WEFT_MAX_TERMS]) {
    return terms_choose(terms, list, &program->catalog, &program->config, &program->rng, false);
}

/** Returns one of the program's queries. For a presentation, NULL if it writes game state. */
static const struct query *choose_query(struct program *program, bool is_presentation) {
    const struct query *query = &RNG_PICK(&program->rng, program->queries);
    for (size_t i = 0; is_presentation && i < query->access.count; i++) {
        const struct term term = query->access.terms[i];
        if (term_writes(term) && !program->catalog.types[term.type]->transient) return NULL;
    }
    return query;
}

static void choose_calls(struct program *program, struct slot *slot, weft_system_desc *desc) {
    static const size_t grains[] = {1, 2, 3, 7, 16, 50, 64, 127, 128, 200, 1000, 5000};
    const struct config *config = &program->config;
    struct rng *rng = &program->rng;
    weft_view_fn *callback = program_system_callback(program_slot_index(program, slot));
    desc->exclusive = rng_one_in(rng, config->odds.exclusive);
    if (desc->exclusive || rng_one_in(rng, config->odds.run)) {
        desc->run = callback;
    } else {
        desc->each = callback;
        desc->serial = rng_one_in(rng, config->odds.serial);
        if (rng_one_in(rng, config->odds.grain)) desc->grain = RNG_PICK(rng, grains);
    }
    desc->main_thread = !desc->exclusive && rng_one_in(rng, config->odds.main_thread);
    desc->defers = rng_one_in(rng, config->odds.defers);
    if (rng_one_in(rng, config->odds.shared_context)) {
        desc->context = &RNG_PICK(rng, program->shared_contexts);
    } else if (rng_one_in(rng, 2)) {
        desc->context = &slot->context;
    }
}

static struct behaviour choose_behaviour(struct program *program, struct terms *terms,
                                         weft_system_desc *desc, bool is_presentation) {
    static const size_t command_odds[] = {3, 10, 30, 100, 1000};
    static const size_t busy_work[] = {0, 0, 10, 100};
    struct rng *rng = &program->rng;
    struct behaviour behaviour = {.access = terms_choose(terms, desc->terms, &program->catalog,
                                                         &program->config, rng, is_presentation),
                                  .each = desc->each != NULL,
                                  .exclusive = desc->exclusive,
                                  .main_thread = desc->main_thread,
                                  .uses_context = desc->context &&
                                                  (desc->run || desc->serial || desc->main_thread)};
    if (desc->run) terms_drop_filters(terms, desc->terms);
    if (desc->defers) behaviour.command_odds = RNG_PICK(rng, command_odds);
    if (desc->defers && (desc->run || program->config.command_heavy)) behaviour.command_odds = 1;
    if (program->config.steady) behaviour.busy_work = RNG_PICK(rng, busy_work);
    if (!rng_one_in(rng, program->config.odds.queries)) return behaviour;
    for (size_t i = rng_between(rng, 1, PROGRAM_SYSTEM_QUERIES); i > 0; i--) {
        const struct query *query = choose_query(program, is_presentation);
        if (!query) continue;
        desc->queries[behaviour.query_count] = query->handle;
        behaviour.queries[behaviour.query_count++] = *query;
    }
    return behaviour;
}

static void choose_pairs(struct program *program, struct behaviour *behaviour,
                         weft_system_desc *desc, bool is_presentation) {
    struct rng *rng = &program->rng;
    if (!program->config.uses[FEATURE_PAIRS] || !desc->each || !rng_one_in(rng, 3)) return;
    const struct query *other = choose_query(program, is_presentation);
    desc->pairs.self = !other || rng_one_in(rng, 2);
    desc->pairs.with = desc->pairs.self ? NULL : other->handle;
    behaviour->partner = desc->pairs.self ? behaviour->access : other->access;
    if (desc->grain != 0) desc->grain += program->config.population / 80;
}

/* Guard terms go at the end of the list, which the other terms never reach. */
static void choose_guards(struct program *program, struct behaviour *behaviour,
                          weft_system_desc *desc, bool is_presentation) {
    const weft_type *const *types = program->catalog.types;
    weft_term *last = &desc->terms[WEFT_MAX_TERMS - 1];
    if (program->config.uses[FEATURE_GROUPS] && rng_one_in(&program->rng, 3)) {
        const bool writes = rng_one_in(&program->rng, 2);
        behaviour->group_use = writes ? USE_WRITTEN : USE_READ;
        *last-- =
            (weft_term){.type = types[GROUP_GUARD],
                        .access = writes ? WEFT_ACCESS_WRITE_RESOURCE : WEFT_ACCESS_READ_RESOURCE};
    }
    /* The game polls this tracker, so a presentation may not. */
    behaviour->polls = !is_presentation && program->config.uses[FEATURE_TRACKERS] && desc->run &&
                       (!desc->exclusive || program_exclusives_poll(program)) &&
                       rng_one_in(&program->rng, 2);
    if (!behaviour->polls) return;
    *last-- = (weft_term){.type = types[TRACKER_GUARD], .access = WEFT_ACCESS_WRITE_RESOURCE};
    *last =
        (weft_term){.type = types[program->trackers[0].tracked], .access = WEFT_ACCESS_READ_OTHERS};
}

static struct derivation describe_derivation(struct program *program, struct terms *terms,
                                             weft_system_desc *desc, bool is_presentation) {
    struct rng *rng = &program->rng;
    struct derivation derivation = derivation_choose(program, terms, desc->terms, is_presentation);
    /* Weft refuses snapshots if a filtered system both defers and writes a transient type. */
    if (program->catalog.types[derivation.output]->transient && !rng_one_in(rng, 8))
        desc->defers = false;
    derivation.inherits = program->config.uses[FEATURE_HIERARCHY] && !rng_one_in(rng, 3);
    if (!derivation.inherits) return derivation;
    derivation.inherited =
        rng_one_in(rng, 3) ? derivation_choose_input(program, &derivation) : derivation.output;
    desc->terms[WEFT_MAX_TERMS - 1] = (weft_term){
        .type = program->catalog.types[derivation.inherited], .access = WEFT_ACCESS_READ_PARENT};
    return derivation;
}

void program_describe_system(struct program *program, struct slot *slot, struct terms *terms,
                             weft_system_desc *desc, bool is_presentation) {
    const bool *uses = program->config.uses;
    const bool read_only = is_presentation && !rng_one_in(&program->rng, 8);
    choose_calls(program, slot, desc);
    if (read_only && !rng_one_in(&program->rng, 4)) desc->defers = false;
    if (uses[FEATURE_FILTERS] && desc->each && rng_one_in(&program->rng, 2)) {
        slot->behaviour =
            (struct behaviour){.derivation = describe_derivation(program, terms, desc, read_only)};
        return;
    }
    slot->behaviour = choose_behaviour(program, terms, desc, read_only);
    choose_pairs(program, &slot->behaviour, desc, read_only);
    choose_guards(program, &slot->behaviour, desc, is_presentation);
    program_choose_extra_access(program, &slot->behaviour, terms, desc, read_only);
    /* Which of two refusals is reported is unspecified. */
    if (is_presentation) desc->require_parallel = false;
    if (uses[FEATURE_LIFECYCLE] && rng_one_in(&program->rng, 2))
        slot->behaviour.lifecycle = program_add_lifecycle(program, desc, is_presentation);
}
