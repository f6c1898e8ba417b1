/* Runs a random program: its set-up, operations and frames, and the comparison of its results. */
#include "stress/model/program.h"
#include "stress/model/operations/operations.h"
#include "stress/model/visit.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#define OBSERVATION_FORMAT "%s %" PRIu64 " = %" PRIu64

/** Records `observation`, or compares it with the next one and describes any `difference`. */
static void transcript_record(struct transcript *transcript, struct observation observation,
                              char *difference, size_t size) {
    if (!transcript->recorded) {
        LIST_PUSH(transcript->observations, observation);
        return;
    }
    struct observation expected = {"the end, after observation", transcript->observations.count, 0};
    if (transcript->compared < transcript->observations.count)
        expected = transcript->observations.items[transcript->compared++];
    if (observation.what == expected.what && observation.subject == expected.subject &&
        observation.value == expected.value)
        return;
    snprintf(difference, size,
             "Weft has \"" OBSERVATION_FORMAT "\" where %s has \"" OBSERVATION_FORMAT "\"",
             observation.what, observation.subject, observation.value, transcript->source,
             expected.what, expected.subject, expected.value);
}

void transcript_rewind(struct transcript *transcript) {
    transcript->recorded = true;
    transcript->compared = 0;
}

/* Choosing operations from the groups that a program uses. */

#define OP_GROUP_ADDRESS(name) &name##_ops,
static const struct op_group *const op_groups[] = {OP_GROUPS(OP_GROUP_ADDRESS)};

static void add_operations(struct program *program, const struct op_group *op_group) {
    for (size_t i = 0; i < op_group->count; i++)
        for (size_t n = 0; n < op_group->operations[i].weight; n++)
            LIST_PUSH(program->op_table, &op_group->operations[i]);
}

static void program_set_up_op_groups(struct program *program) {
    for (size_t i = 0; i < COUNT_OF(op_groups); i++) {
        if (!program->config.uses[op_groups[i]->feature]) continue;
        add_operations(program, op_groups[i]);
        if (op_groups[i]->set_up) op_groups[i]->set_up(program);
    }
}

static void program_inspect_op_groups(struct program *program) {
    for (size_t i = 0; i < COUNT_OF(op_groups); i++)
        if (program->config.uses[op_groups[i]->feature] && op_groups[i]->inspect)
            op_groups[i]->inspect(program);
}

void program_run_operations(struct program *program, size_t count) {
    for (size_t i = 0; i < count && !program->difference[0]; i++) {
        const struct operation *operation =
            program->in_presentation
                ? program_presentation_operation(program)
                : program->op_table.items[rng_below(&program->rng, program->op_table.count)];
        program->callback_budget = PROGRAM_CALLBACK_BUDGET / 4;
        const uint64_t result = operation->run(program);
        program_record(program, operation->label, ++program->step, result);
    }
}

/* The entities that a program knows of, and the limits on their number. */

weft_entity program_pick_handle(const struct program *program, struct rng *rng) {
    if (program->handles.count == 0) return rng_between(rng, 1, 8);
    const weft_entity entity = program->handles.items[rng_below(rng, program->handles.count)];
    return rng_one_in(rng, 24) ? entity + 1 : entity;
}

weft_entity program_add_handle(struct program *program, weft_entity entity) {
    if (entity != WEFT_NO_ENTITY) LIST_PUSH(program->handles, entity);
    return entity;
}

weft_entity program_spawn_bundle(struct program *program, struct bundle *bundle) {
    const weft_entity entity = program->api->spawn(program->world, bundle->values, bundle->count);
    bundle_free(bundle);
    return program_add_handle(program, entity);
}

weft_entity program_spawn(struct program *program) {
    struct bundle bundle = {0};
    const type_set types = config_template(&program->config, &program->rng);
    const weft_entity link = program_pick_handle(program, &program->rng);
    bundle_fill(&bundle, &program->catalog, types, &program->rng, link);
    return program_spawn_bundle(program, &bundle);
}

static uint64_t newest_handle(const struct program *program) {
    uint64_t newest = 0;
    for (size_t i = 0; i < program->handles.count; i++)
        if (provider_ordinal(program->handles.items[i]) > newest)
            newest = provider_ordinal(program->handles.items[i]);
    return newest;
}

/*
 * The order of a `destroy` relative to a hook, or to an id's return to its provider, is
 * unspecified.
 */
static bool spawners_may_spawn(const struct program *program) {
    const bool *uses = program->config.uses;
    return !uses[FEATURE_HOOKS] && (!uses[FEATURE_PROVIDER] || program->provider.concurrent);
}

static void spawn_up_to_population(struct program *program, size_t count) {
    weft_entity parent = WEFT_NO_ENTITY;
    for (; count < program->config.population; count++) {
        const weft_entity entity = program_spawn(program);
        program_record(program, "id of top-up spawn", count, entity);
        if (program->config.uses[FEATURE_HIERARCHY])
            program_maybe_set_parent(program, entity, &parent);
    }
}

void program_populate(struct program *program) {
    const size_t count = program->api->entity_count(program->world);
    program->overpopulated = count > program->config.population * 3 / 2 + 20;
    program->catalog.spawner_commands = program->overpopulated || !spawners_may_spawn(program)
                                            ? NULL
                                            : program->api->world_commands(program->world);
    if (count <= program->config.population / 2) spawn_up_to_population(program, count);
    program->last_active = newest_handle(program) + program->config.population + 20;
}

bool program_is_active(const struct program *program, weft_entity entity) {
    return provider_ordinal(entity) <= program->last_active;
}

/* The state that is compared after each frame. */

static void inspect_value(struct program *program, enum type_id type, weft_entity entity,
                          const void *value) {
    const weft_type *descriptor = program->catalog.types[type];
    program_record(program, catalog_label(type), entity,
                   catalog_digest(&program->catalog, type, value));
    if (program->weft_only && descriptor->align != 0)
        program_expect_zero(program, "misalignment of a value",
                            (uintptr_t)value % descriptor->align);
}

static void inspect_chunk(weft_view *view) {
    struct program *program = view->context;
    program_record(program, "rows in the chunk that starts with entity", view->entities[0],
                   view->count);
    for (size_t row = 0; row < view->count; row++) {
        program_record(program, "entity in row", row, view->entities[row]);
        LIST_PUSH(program->handles, view->entities[row]);
        if (program->config.uses[FEATURE_HIERARCHY])
            program_inspect_links(program, view->entities[row]);
    }
    for (size_t type = 0; type < config_known_types(&program->config); type++) {
        for (size_t row = 0; row < view->count; row++) {
            struct value_ref ref = {.type = (enum type_id)type, .view = view, .row = row};
            const void *value = ref_read(program, &ref);
            if (!value) break;
            inspect_value(program, (enum type_id)type, view->entities[row], value);
        }
    }
}

/* Creates the query each time, so that none exists while the world registers its first types. */
static void inspect_entities(struct program *program) {
    weft_query_desc all = {0};
    for (size_t type = 0; type < config_known_types(&program->config); type++)
        all.terms[type] =
            (weft_term){.type = program->catalog.types[type], .access = WEFT_ACCESS_READ_OPTIONAL};
    /* Keep some old handles, most of which will be dead in time. */
    program->handles.count /= 8;
    weft_query *query = program->api->query_create(program->world, &all);
    program_expect_zero(program, "status of the loop over all entities",
                        program->api->query_each(query, inspect_chunk, program));
    program->api->query_destroy(query);
    program_record(program, "archetype count in frame", program->frame,
                   program->api->archetype_count(program->world));
    program_record(program, "entity count in frame", program->frame,
                   program->api->entity_count(program->world));
}

static void program_inspect(struct program *program) {
    program_inspect_op_groups(program);
    inspect_entities(program);
    program_record(program, "digest of the id provider in frame", program->frame,
                   provider_digest(&program->provider));
    /* The number of copies that a snapshot or a presentation's reader keeps is unspecified. */
    if (!program->config.uses[FEATURE_SNAPSHOTS])
        program_record(program, "live owning values in frame", program->frame,
                       program->catalog.live_tokens);
    if (!program->weft_only) return;
    program_expect_zero(program, "status of weft_world_validate",
                        weft_world_validate(program->world));
    const uint64_t hash = weft_world_hash(program->world);
    program_expect_zero(program, "failures of weft_world_hash", hash == 0);
    program_record_weft(program, "world hash in frame", program->frame, hash);
    program_record_weft(program, "order of destroy calls up to frame", program->frame,
                        program->catalog.destroy_order.state);
}

static void record(struct program *program, struct transcript *transcript,
                   struct observation observation) {
    if (!program->difference[0])
        transcript_record(transcript, observation, program->difference, sizeof program->difference);
}

void program_record(struct program *program, const char *what, uint64_t subject, uint64_t value) {
    record(program, program->expected, (struct observation){what, subject, value});
}

void program_record_weft(struct program *program, const char *what, uint64_t subject,
                         uint64_t value) {
    if (program->weft_only)
        record(program, program->weft_only, (struct observation){what, subject, value});
}

void program_expect_zero(struct program *program, const char *what, uint64_t value) {
    if (value != 0 && !program->difference[0])
        snprintf(program->difference, sizeof program->difference, "%s: %" PRIu64 ", not 0", what,
                 value);
}

float program_choose_dt(struct rng *rng) {
    static const float seconds[] = {0, 0.1F, 0.25F, 0.25F, 0.4F, 0.5F, 1.1F};
    return RNG_PICK(rng, seconds);
}

void program_run_schedule(struct program *program, size_t index, float dt) {
    weft_schedule *schedule = program->schedules[index];
    const bool is_presentation = program_is_presentation(program, index);
    const uint64_t hash =
        is_presentation && program->weft_only ? weft_world_hash(program->world) : 0;
    program->callback_budget = PROGRAM_CALLBACK_BUDGET;
    program_step_jobs(program);
    program_switch_profiling(program, schedule);
    program->in_presentation = is_presentation;
    const weft_status status = program->api->schedule_run(schedule, dt, program);
    program->in_presentation = false;
    program_record(program, "status of running schedule", index, status);
    if (hash != 0)
        program_expect_zero(program, "presentations that changed the hash",
                            weft_world_hash(program->world) != hash);
    if (status == WEFT_ERR_ORDER) program_fix_constraints(program, true);
    program_audit_profile(program, schedule);
    program->has_run |= !is_presentation && status != WEFT_ERR_ORDER;
}

static void run_frame(struct program *program) {
    if (program->config.high_population != 0) program_advance_cycle(program);
    program_populate(program);
    /* Sometimes run the presentation first, as a loading screen does. */
    if (program->frame == 1 && program->config.uses[FEATURE_PRESENTATION] &&
        rng_one_in(&program->rng, 3))
        program_run_schedule(program, PROGRAM_PRESENTATION, program_choose_dt(&program->rng));
    for (size_t i = 0; i < program->config.schedules; i++) {
        if (program_is_presentation(program, i) && rng_one_in(&program->rng, 4)) continue;
        program_run_operations(program, rng_between(&program->rng, 0, program->config.operations));
        program_probe_rollback(program);
        if (program->difference[0]) return;
        program_run_schedule(program, i, program_choose_dt(&program->rng));
        program_probe_rollback(program);
    }
    program_inspect(program);
}

void program_run(struct program *program, weft_world_desc desc) {
    catalog_open(&program->catalog, program->api, program->config.transient,
                 rng_next(&program->noise));
    /* A refused command's values are destroyed at the call, on any thread. */
    program->catalog.unordered = program->config.uses[FEATURE_PRESENTATION];
    program->catalog.tracked = program->config.uses[FEATURE_TRACKERS];
    if (program->config.uses[FEATURE_PROVIDER])
        desc.id_provider = provider_open(&program->provider, &program->rng);
    desc.capacity = rng_below(&program->noise, 2 * program->config.population);
    program->world = program->api->world_create(&desc);
    program_expect_zero(program, "worlds that were refused", program->world == NULL);
    if (!program->world) return;

    program->caller = pthread_self();
    program_set_up_op_groups(program);
    while (program->frame < program->config.frames && !program->difference[0]) {
        program->frame++;
        run_frame(program);
    }
    /* These operations often leave queued values for the world's destruction to destroy. */
    program_run_operations(program, program->config.operations);

    program->catalog.spawner_commands = NULL;
    program_destroy_checkpoints(program);
    program->api->world_destroy(program->world);
    program_destroy_probe(program);
    program_record(program, "steps in all, by frame", program->frame, program->step);
    program_expect_zero(program, "owning values not destroyed exactly once",
                        catalog_close(&program->catalog));
    free(program->handles.items);
    free(program->op_table.items);
    for (size_t i = 0; i < program->lifecycles.count; i++)
        free(program->lifecycles.items[i]);
    free(program->lifecycles.items);
}
