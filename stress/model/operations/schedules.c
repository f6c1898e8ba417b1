/* Schedules: their layers, fixed steps and systems, and the operations that change them. */
#include "stress/model/operations/operations.h"
#include "stress/model/program.h"

#include <stdio.h>

enum { BASIC = 2 };

static const char *const layer_names[PROGRAM_LAYERS] = {
    "pre_begin", "begin", "basic", "end", "post_end", "l5", "l6", "l7", "l8"};

static size_t root_of(const struct program *program, const struct slot *slot) {
    return program->layers[slot->layer].root;
}

/* The program does not compute the order of two layers that have the same root. */
static bool can_rank(const struct program *program, const struct slot *left,
                     const struct slot *right) {
    return left->schedule == right->schedule &&
           (left->layer == right->layer || root_of(program, left) != root_of(program, right));
}

static bool ranks_before(const struct program *program, const struct slot *left,
                         const struct slot *right) {
    return left->layer != right->layer ? root_of(program, left) < root_of(program, right)
                                       : left->rank < right->rank;
}

static void choose_step(struct program *program, size_t odds, float *step, unsigned *max_ticks) {
    static const float steps[] = {0.025F, 0.1F, 0.25F, 0.25F, 0.3F, 0.5F, 1};
    if (!program->config.uses[FEATURE_STEPS] || !rng_one_in(&program->rng, odds)) return;
    *step = RNG_PICK(&program->rng, steps);
    /* The default limit would let a frame take up to ten times as long. */
    *max_ticks = (unsigned)rng_between(&program->rng, program->config.population > 100, 3);
}

static void choose_ordering(struct program *program, struct slot *slot, weft_system_desc *desc) {
    struct rng *rng = &program->rng;
    if (slot->layer != BASIC || rng_one_in(rng, 2)) desc->layer = layer_names[slot->layer];
    if (rng_one_in(rng, program->config.odds.order)) desc->order = (int)rng_below(rng, 5) - 2;

    size_t afters = 0;
    size_t befores = 0;
    for (size_t i = 0; i < PROGRAM_CONSTRAINTS; i++) {
        struct slot *other = &program->slots[rng_below(rng, program->config.systems)];
        slot->named[i] = NULL;
        if (!rng_one_in(rng, program->config.odds.constraint) || other == slot) continue;
        if (!slot->unranked && !can_rank(program, other, slot)) continue;
        slot->named[i] = other;
        if (slot->unranked ? rng_one_in(rng, 2) : ranks_before(program, other, slot)) {
            desc->after[afters++] = other->name;
        } else {
            desc->before[befores++] = other->name;
        }
    }
}

static void describe_system(struct program *program, struct slot *slot, struct terms *terms,
                            weft_system_desc *desc) {
    slot->origin = program->rng;
    *desc = (weft_system_desc){.name = slot->name};
    program_describe_system(program, slot, terms, desc,
                            program_is_presentation(program, slot->schedule));
    choose_ordering(program, slot, desc);
    choose_step(program, 4, &desc->step, &desc->max_ticks);
}

/* A restore would give a derivation the filter state of an earlier system with the same name. */
static void describe_new_system(struct program *program, struct slot *slot, struct terms *terms,
                                weft_system_desc *desc) {
    describe_system(program, slot, terms, desc);
    if (slot->behaviour.derivation.input_count > 0 &&
        !program_is_presentation(program, slot->schedule))
        program_invalidate_checkpoints(program);
}

static void add_system(struct program *program, struct slot *slot, bool unranked) {
    weft_system_desc desc;
    struct terms terms;
    slot->unranked = unranked;
    describe_new_system(program, slot, &terms, &desc);
    const weft_status status = program->api->system_add(program->schedules[slot->schedule], &desc);
    slot->present = status == WEFT_OK;
    program_record(program, "status of adding system", program_slot_index(program, slot), status);
}

static void program_add_system(struct program *program, struct slot *slot) {
    add_system(program, slot, rng_one_in(&program->rng, program->config.odds.unranked));
}

static weft_status program_replace_system(struct program *program, struct slot *slot) {
    weft_system_desc desc;
    struct terms terms;
    struct slot former;
    memcpy(&former, slot, sizeof former);
    describe_new_system(program, slot, &terms, &desc);
    /* A derivation with the same filters would keep the old cursor, and not compute its output. */
    const bool are_derivations =
        former.behaviour.derivation.input_count > 0 && slot->behaviour.derivation.input_count > 0;
    const weft_status status =
        are_derivations ? WEFT_ERR_INVALID
                        : program->api->system_replace(program->schedules[slot->schedule], &desc);
    if (status != WEFT_OK) memcpy(slot, &former, sizeof former);
    return status;
}

weft_status program_reload_derivation(struct program *program, struct slot *slot) {
    if (!slot->present || slot->behaviour.derivation.input_count == 0) return WEFT_OK;
    weft_system_desc desc;
    struct terms terms;
    const struct rng rng = program->rng;
    program->rng = slot->origin;
    describe_system(program, slot, &terms, &desc);
    program->rng = rng;
    const weft_status status = weft_system_replace(program->schedules[slot->schedule], &desc);
    /* The game may have started to read what the presentation writes. */
    return status == WEFT_ERR_ACCESS && program_is_presentation(program, slot->schedule) ? WEFT_OK
                                                                                         : status;
}

static void program_remove_system(struct program *program, struct slot *slot) {
    slot->present = false;
    program_record(program, "status of removing system", program_slot_index(program, slot),
                   program->api->system_remove(program->schedules[slot->schedule], slot->name));
}

static struct slot *named_but_absent(struct program *program) {
    for (const struct slot *slot = program->slots; slot < program->slots + program->config.systems;
         slot++)
        for (size_t i = 0; slot->present && i < PROGRAM_CONSTRAINTS; i++)
            if (slot->named[i] && !slot->named[i]->present) return slot->named[i];
    return NULL;
}

void program_fix_constraints(struct program *program, bool remove_cycles) {
    for (struct slot *slot = program->slots; slot < program->slots + program->config.systems;
         slot++) {
        if (!remove_cycles || !slot->present || !slot->unranked) continue;
        program_remove_system(program, slot);
        add_system(program, slot, false);
    }
    for (struct slot *slot = named_but_absent(program); slot && !program->difference[0];
         slot = named_but_absent(program))
        add_system(program, slot, false);
}

void program_fill_schedule(struct program *program, size_t schedule) {
    for (struct slot *slot = program->slots; slot < program->slots + program->config.systems;
         slot++) {
        if (slot->schedule != schedule) continue;
        slot->present = false;
        if (!rng_one_in(&program->rng, 8)) program_add_system(program, slot);
    }
}

static void add_layers(struct program *program, weft_schedule *schedule) {
    for (size_t i = PROGRAM_BUILT_IN_LAYERS; i < PROGRAM_LAYERS; i++) {
        weft_layer_desc desc = {.name = layer_names[i]};
        *(program->layers[i].after_anchor ? &desc.after : &desc.before) =
            layer_names[program->layers[i].anchor];
        program_record(program, "status of adding layer", i,
                       program->api->layer_add(schedule, &desc));
    }
}

static void program_create_schedule(struct program *program, size_t schedule) {
    static const char *const names[PROGRAM_SCHEDULES] = {"first", "second"};
    weft_schedule_desc desc = {.pool = program->pool,
                               .presentation = program_is_presentation(program, schedule)};
    /* The model's snapshots know a schedule only by its name. */
    if (program->config.uses[FEATURE_SNAPSHOTS]) desc.name = names[schedule];
    choose_step(program, 3, &desc.step, &desc.max_ticks);
    program->schedules[schedule] = program->api->schedule_create(program->world, &desc);
    program_expect_zero(program, "schedules that were refused",
                        program->schedules[schedule] == NULL);
    if (program->config.uses[FEATURE_LAYERS]) add_layers(program, program->schedules[schedule]);
    program_fill_schedule(program, schedule);
}

/* Most added layers are anchored near "basic", where their order matters. */
static void lay_out_layers(struct program *program) {
    for (size_t i = 0; i < PROGRAM_LAYERS; i++) {
        struct layer *layer = &program->layers[i];
        layer->root = i;
        if (i < PROGRAM_BUILT_IN_LAYERS) continue;
        layer->anchor = rng_one_in(&program->rng, 2) ? BASIC : i - 1 - rng_below(&program->rng, 3);
        layer->after_anchor = !rng_one_in(&program->rng, 3);
        layer->root = program->layers[layer->anchor].root;
    }
}

static void program_lay_out_slots(struct program *program) {
    struct rng *rng = &program->rng;
    lay_out_layers(program);
    for (size_t i = 0; i < program->config.systems; i++) {
        struct slot *slot = &program->slots[i];
        snprintf(slot->name, sizeof slot->name, "s%u", (unsigned)(i % PROGRAM_SYSTEMS));
        slot->schedule = rng_below(rng, program->config.schedules);
        slot->layer = rng_one_in(rng, program->config.odds.layer)
                          ? rng_below(rng, PROGRAM_BUILT_IN_LAYERS)
                          : BASIC;
        if (program->config.uses[FEATURE_LAYERS] && rng_one_in(rng, 2))
            slot->layer = rng_between(rng, PROGRAM_BUILT_IN_LAYERS, PROGRAM_LAYERS - 1);
        slot->rank = rng_next(rng);
    }
}

/* The operations. */

static struct slot *some_slot(struct program *program) {
    return program->config.systems
               ? &program->slots[rng_below(&program->rng, program->config.systems)]
               : NULL;
}

static uint64_t enable_system(struct program *program) {
    const struct slot *slot = some_slot(program);
    if (!slot) return 0;
    return program->api->system_enable(program->schedules[slot->schedule], slot->name,
                                       rng_one_in(&program->rng, 2));
}

static uint64_t add_or_remove_system(struct program *program) {
    struct slot *slot = some_slot(program);
    if (!slot) return 0;
    if (slot->present) {
        program_remove_system(program, slot);
    } else {
        program_add_system(program, slot);
    }
    if (!rng_one_in(&program->rng, 8)) program_fix_constraints(program, false);
    return slot->present;
}

static uint64_t replace_system(struct program *program) {
    struct slot *slot = some_slot(program);
    if (!slot) return 0;
    const weft_status status = program_replace_system(program, slot);
    program_fix_constraints(program, false);
    return status;
}

static uint64_t replace_schedule(struct program *program) {
    const size_t schedule = rng_below(&program->rng, program->config.schedules);
    if (program->in_system || program->config.steady) return 0;
    program->api->schedule_destroy(program->schedules[schedule]);
    program_create_schedule(program, schedule);
    program_fix_constraints(program, false);
    return schedule;
}

static uint64_t run_once(struct program *program) {
    struct slot *slot = some_slot(program);
    if (!program->config.uses[FEATURE_LIFECYCLE] || program->in_system || !slot) return 0;
    /* The one-off system borrows the slot's callback. */
    const bool displaces = slot->present;
    if (displaces) program_remove_system(program, slot);
    weft_system_desc desc = {.name = "once"};
    struct terms terms;
    program_describe_system(program, slot, &terms, &desc, false);
    const weft_status status = program->api->system_run(program->world, program->pool, &desc,
                                                        program_choose_dt(&program->rng), program);
    if (displaces && !slot->present) program_add_system(program, slot);
    program_fix_constraints(program, false);
    return status;
}

static void set_up(struct program *program) {
    program_lay_out_slots(program);
    for (size_t i = 0; i < program->config.schedules; i++)
        program_create_schedule(program, i);
    program_fix_constraints(program, false);
}

static void inspect(struct program *program) {
    for (size_t i = 0; i < program->config.schedules; i++)
        program_record(program, "digest of the clock of schedule", i,
                       program_clock_digest(program->api->schedule_clock(program->schedules[i])));
    for (size_t i = 0; i < program->config.systems; i++) {
        struct slot *slot = &program->slots[i];
        const weft_system_info *info =
            program->api->system_find(program->schedules[slot->schedule], slot->name);
        program_record(program, "digest of all that was seen by system", i, slot->digest);
        program_record_weft(program, "digest of the changed chunks of system", i, slot->visited);
        program_record(program, "presence of system", i, info != NULL);
        if (!info) continue;
        program_record(program, "enabled of system", i, info->enabled);
        /* The frame number of a system's own clock is unspecified between runs. */
        weft_clock clock = *info->clock;
        clock.frame = 0;
        program_record(program, "digest of the clock of system", i, program_clock_digest(&clock));
        program_record(program, "events_lost of system", i, info->events_lost);
        program_record(program, "commands_queued of system", i, info->commands_queued);
        program_record(program, "commands_dropped of system", i, info->commands_dropped);
    }
}

static const struct operation operations[] = {
    OPERATION(12, enable_system), OPERATION(8, add_or_remove_system),
    OPERATION(6, replace_system), OPERATION(1, replace_schedule),
    OPERATION(6, run_once),
};

const struct op_group systems_ops = {OPERATIONS(operations), .set_up = set_up, .inspect = inspect};
