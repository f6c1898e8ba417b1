/* Hooks, trackers and watchers. Each call is compared with the model's, and so is their order. */
#include "stress/model/operations/operations.h"

/* Hooks. */

/* Spends the callback budget, since these actions are slow or cause further calls. */
static void query_or_queue(struct visit *visit, weft_view *view) {
    struct program *program = visit->program;
    program->callback_budget--;
    if (rng_one_in(&visit->rng, 12)) {
        visit_query(visit, view, &RNG_PICK(&visit->rng, program->queries));
    } else {
        visit_queue(visit, view->commands, view->entities[0]);
    }
}

static void run_hook(weft_view *view, const char *what) {
    const struct observer *observer = view->context;
    struct program *program = observer->program;
    struct visit visit = {.program = program,
                          .access = &observer->access,
                          .ignores_dt = true,
                          .rng = {observer->number}};
    visit.extra_access = program_world_extra_access(program);
    rng_mix(&visit.rng, pthread_equal(pthread_self(), program->caller) != 0);
    rng_mix(&visit.rng, program->api->entity_count(view->world));
    visit_cause(&visit);
    visit_chunk(&visit, view);
    if (program->config.uses[FEATURE_GROUPS])
        visit_change_group(&visit, RNG_PICK(&visit.rng, program->groups), view->entities[0]);
    if (program->callback_budget > 0 && rng_one_in(&visit.rng, observer->command_odds))
        query_or_queue(&visit, view);
    program_record(program, what, view->entities[0], visit.rng.state);
}

static void on_add(weft_view *view) {
    run_hook(view, "digest of on_add for entity");
}

static void on_remove(weft_view *view) {
    run_hook(view, "digest of on_remove for entity");
}

static weft_hook_desc describe_hook(struct program *program, struct observer *observer,
                                    struct terms *terms) {
    static const size_t command_odds[] = {0, 1, 3, 20};
    struct rng *rng = &program->rng;
    const size_t sides = rng_below(rng, 6);
    weft_hook_desc desc = {.name = "hook",
                           .on_add = sides == 0 ? NULL : on_add,
                           .on_remove = sides == 1 ? NULL : on_remove,
                           .context = observer};
    desc.on_restore = program->config.uses[FEATURE_SNAPSHOTS] && rng_one_in(rng, 2);
    observer->program = program;
    observer->number = (size_t)(observer - program->hooks);
    observer->command_odds = RNG_PICK(rng, command_odds);
    observer->access = program_choose_terms(program, terms, desc.terms);
    return desc;
}

static uint64_t add_or_remove_hook(struct program *program) {
    struct observer *observer = &RNG_PICK(&program->rng, program->hooks);
    if (observer->hook) {
        program->api->hook_destroy(observer->hook);
        observer->hook = NULL;
        return 0;
    }
    struct terms terms;
    const weft_hook_desc desc = describe_hook(program, observer, &terms);
    observer->hook = program->api->hook_create(program->world, &desc);
    return observer->hook != NULL;
}

static uint64_t replace_hook(struct program *program) {
    struct observer *observer = &RNG_PICK(&program->rng, program->hooks);
    if (!observer->hook) return 0;
    struct terms terms;
    const weft_hook_desc desc = describe_hook(program, observer, &terms);
    return program->api->hook_replace(observer->hook, &desc);
}

static void set_up_hooks(struct program *program) {
    for (size_t i = 0; i < COUNT_OF(program->hooks); i++)
        program_record(program, "result of setting up hook", i, add_or_remove_hook(program));
}

static const struct operation hook_operations[] = {OPERATION(6, add_or_remove_hook),
                                                   OPERATION(6, replace_hook)};

const struct op_group hooks_ops = {OPERATIONS(hook_operations), .feature = FEATURE_HOOKS,
                                   .set_up = set_up_hooks};

/* Trackers and watchers. */

static void digest_change(struct visit *visit, enum type_id type, const weft_change *change) {
    const struct catalog *catalog = &visit->program->catalog;
    rng_mix(&visit->rng, change->entity);
    rng_mix(&visit->rng, change->kind);
    rng_mix(&visit->rng, change->fields);
    rng_mix(&visit->rng, catalog_digest(catalog, type, change->before));
    rng_mix(&visit->rng, catalog_digest(catalog, type, change->after));
}

void visit_poll(struct visit *visit, const struct observer *observer) {
    const weft_change *changes;
    size_t count;
    rng_mix(&visit->rng, visit->program->api->tracker_poll(observer->tracker, &changes, &count));
    for (size_t i = 0; i < count; i++)
        digest_change(visit, observer->tracked, &changes[i]);
}

static void on_change(weft_world *world, const weft_change *change, void *context) {
    const struct observer *observer = context;
    struct program *program = observer->program;
    struct visit visit = {.program = program, .rng = {observer->number}};
    digest_change(&visit, observer->tracked, change);
    rng_mix(&visit.rng, program->api->entity_count(world));
    visit_cause(&visit);
    if (program->callback_budget > 0 && rng_one_in(&visit.rng, observer->command_odds)) {
        program->callback_budget--;
        visit_queue(&visit, program->api->world_commands(world), change->entity);
    }
    program_record(program, "digest of a watcher's call for entity", change->entity,
                   visit.rng.state);
}

static void choose_paths(struct rng *rng, weft_tracker_desc *desc) {
    static const char *const paths[] = {"small", "large", "pair", "pair[1]"};
    if (!desc->type->fields || desc->type->destroy) return;
    for (size_t i = rng_below(rng, 3); i > 0; i--)
        desc->fields[i - 1] = RNG_PICK(rng, paths);
}

static bool create_tracker(struct program *program, size_t number) {
    static const size_t command_odds[] = {0, 1, 3, 20};
    struct rng *rng = &program->rng;
    struct observer *observer = &program->trackers[number];
    *observer = (struct observer){
        .program = program, .number = number, .command_odds = RNG_PICK(rng, command_odds)};
    do {
        observer->tracked = program_pick_type(program);
    } while (observer->tracked == TYPE_SPAWNER);
    weft_tracker_desc desc = {.type = program->catalog.types[observer->tracked],
                              .context = observer};
    choose_paths(rng, &desc);
    if (number == 0) {
        desc.guard = program->catalog.types[TRACKER_GUARD];
    } else if (rng_one_in(rng, 2)) {
        desc.on_change = on_change;
        observer->watches = true;
    }
    observer->tracker = program->api->tracker_create(program->world, &desc);
    return observer->tracker != NULL;
}

/* Polling a watcher must fail. */
uint64_t program_poll_trackers(struct program *program) {
    if (program->in_system && !program_exclusives_poll(program)) return 0;
    struct visit visit = program_visit(program);
    for (size_t i = 0; i < COUNT_OF(program->trackers); i++)
        if (!rng_one_in(&program->rng, 4)) visit_poll(&visit, &program->trackers[i]);
    return visit.rng.state;
}

/* Skips the first tracker, whose type the systems have declared. */
static uint64_t recreate_tracker(struct program *program) {
    const size_t number = rng_between(&program->rng, 1, COUNT_OF(program->trackers) - 1);
    program->api->tracker_destroy(program->trackers[number].tracker);
    return create_tracker(program, number);
}

/* Changing the type must fail, and so must turning a tracker into a watcher or the reverse. */
static uint64_t replace_tracker(struct program *program) {
    struct rng *rng = &program->rng;
    struct observer *observer = &RNG_PICK(rng, program->trackers);
    const enum type_id type = rng_one_in(rng, 8) ? program_pick_type(program) : observer->tracked;
    weft_tracker_desc desc = {.type = program->catalog.types[type], .context = observer};
    choose_paths(rng, &desc);
    if (observer->number == 0) desc.guard = program->catalog.types[TRACKER_GUARD];
    if (observer->watches != rng_one_in(rng, 8)) desc.on_change = on_change;
    return program->api->tracker_replace(observer->tracker, &desc);
}

static void set_up_trackers(struct program *program) {
    for (size_t i = 0; i < COUNT_OF(program->trackers); i++)
        program_record(program, "presence of tracker", i, create_tracker(program, i));
}

static const struct operation tracker_operations[] = {
    OPERATION(30, program_poll_trackers),
    OPERATION(2, recreate_tracker),
    OPERATION(6, replace_tracker),
};

const struct op_group trackers_ops = {OPERATIONS(tracker_operations), .feature = FEATURE_TRACKERS,
                                      .set_up = set_up_trackers};
