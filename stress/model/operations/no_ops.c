/*
 * Calls that must not affect the results. The model omits them, and each run on Weft makes them at
 * different times.
 */
#include "stress/model/audit.h"
#include "stress/model/operations/operations.h"
#include "stress/model/program.h"

#include <sched.h>
#include <stdio.h>
#include <string.h>

enum { MAX_ROUNDS = 12, DRAWS_PER_ROUND = 200 };

static uint64_t compute_round(uint64_t state) {
    struct rng rng = {state};
    for (size_t i = 0; i < DRAWS_PER_ROUND; i++)
        rng_next(&rng);
    return rng.state;
}

/* Yields after each round, so that the job overlaps frames without slowing them. */
static void run_job(weft_pool *pool, weft_job job, void *context) {
    struct background_job *entry = context;
    entry->calls++;
    entry->result = entry->seed;
    for (; entry->rounds_done < entry->rounds; entry->rounds_done++) {
        if (weft_job_should_stop(pool, job)) return;
        entry->result = compute_round(entry->result);
        sched_yield();
    }
}

static void check_job(struct background_jobs *jobs, struct background_job *entry,
                      bool should_have_run) {
    uint64_t expected = entry->seed;
    for (size_t i = 0; i < entry->rounds_done; i++)
        expected = compute_round(expected);
    jobs->failures += entry->calls != should_have_run ||
                      (should_have_run && entry->result != expected) ||
                      (!entry->cancelled && entry->rounds_done != entry->rounds);
    entry->job = WEFT_NO_JOB;
}

static void submit_job(struct background_jobs *jobs, struct background_job *entry, weft_pool *pool,
                       struct rng *rng) {
    *entry = (struct background_job){.seed = rng_next(rng)};
    entry->rounds = rng_below(rng, MAX_ROUNDS);
    entry->job = weft_job_submit(pool, run_job, entry);
    jobs->failures += entry->job == WEFT_NO_JOB;
}

/** Submits a job, or polls, cancels or waits for one. */
static void jobs_step(struct background_jobs *jobs, weft_pool *pool, struct rng *rng) {
    struct background_job *entry = &RNG_PICK(rng, jobs->items);
    if (entry->job == WEFT_NO_JOB) {
        submit_job(jobs, entry, pool, rng);
    } else if (rng_one_in(rng, 3)) {
        entry->cancelled = true;
        if (weft_job_cancel(pool, entry->job)) check_job(jobs, entry, false);
    } else if (rng_one_in(rng, 3)) {
        jobs->failures += weft_job_wait(pool, entry->job) != WEFT_OK;
        check_job(jobs, entry, true);
    } else if (weft_job_ended(pool, entry->job)) {
        check_job(jobs, entry, true);
    }
}

size_t jobs_close(struct background_jobs *jobs) {
    for (size_t i = 0; i < COUNT_OF(jobs->items); i++) {
        struct background_job *entry = &jobs->items[i];
        entry->cancelled = true;
        if (entry->job != WEFT_NO_JOB) check_job(jobs, entry, true);
    }
    return jobs->failures;
}

/* Profiling. Each run on Weft starts, stops and reads the profile at different times. */

/* A system's callback never runs another schedule, so tasks do not nest. */
static _Thread_local bool in_task;

static void set_in_task(struct program *program, bool entering) {
    /* Relaxed, so that the callbacks order nothing, and hide no race from a sanitizer. */
    if (in_task == entering)
        atomic_fetch_add_explicit(&program->unpaired_callbacks, 1, memory_order_relaxed);
    in_task = entering;
}

static void begin_task(const weft_task *task, void *context) {
    (void)task;
    set_in_task(context, true);
}

static void end_task(const weft_task *task, void *context) {
    (void)task;
    set_in_task(context, false);
}

static void start_profile(struct program *program, weft_schedule *schedule) {
    static const size_t size_limits[] = {1, 2000, 20000, 200000, 200000, 1000000};
    weft_profile_desc desc = {.frames = rng_below(&program->noise, 5), .context = program};
    desc.size_limit = RNG_PICK(&program->noise, size_limits);
    if (rng_one_in(&program->noise, 3)) {
        desc.begin = begin_task;
        desc.end = end_task;
    }
    program_expect_zero(program, "status of starting a profile",
                        weft_profile_start(schedule, &desc));
}

/* Before the first frame, reading a profile orders the systems, which can fail as a run can. */
static void read_and_audit(struct program *program, weft_schedule *schedule) {
    program->last_status = WEFT_OK;
    const weft_profile *profile = weft_profile_read(schedule);
    program_expect_zero(program, "profiles that could not be read",
                        !profile && program->last_status != WEFT_ERR_ORDER);
    if (!profile) return;
    const char *broken = program->config.uses[FEATURE_STEPS] ? audit_stepped_profile(profile)
                                                             : audit_profile(profile);
    if (broken && !program->difference[0])
        snprintf(program->difference, sizeof program->difference,
                 "in a profile it is false that %s", broken);
}

void program_switch_profiling(struct program *program, weft_schedule *schedule) {
    if (!program->profiled) return;
    if (rng_one_in(&program->noise, program->frame == 1 ? 1 : 6))
        start_profile(program, schedule);
    else if (rng_one_in(&program->noise, 12))
        program_expect_zero(program, "status of stopping a profile", weft_profile_stop(schedule));
    if (rng_one_in(&program->noise, 8)) read_and_audit(program, schedule);
}

void program_audit_profile(struct program *program, weft_schedule *schedule) {
    if (!program->profiled) return;
    program_expect_zero(program, "task callbacks without their partner",
                        program->unpaired_callbacks + in_task);
    if (rng_one_in(&program->noise, 2)) read_and_audit(program, schedule);
}

/* Trims, type registrations and reloads. */

static uint64_t trim(struct program *program) {
    if (!program->weft_only || program->awaits_reclaim) return WEFT_OK;
    return rng_one_in(&program->noise, 2) ? weft_world_trim(program->world) : WEFT_OK;
}

/* Registers a type from a temporary descriptor, which Weft must copy. */
static uint64_t register_type(struct program *program) {
    if (!program->weft_only) return WEFT_OK;
    weft_type type =
        *program->catalog.types[rng_below(&program->noise, config_known_types(&program->config))];
    char name[WEFT_MAX_NAME + 1];
    type.name = memcpy(name, type.name, strlen(type.name) + 1);
    return weft_type_register(program->world, &type);
}

/* The world's own descriptors have cached keys, which Weft's fast paths need. */
uint64_t program_adopt_descriptors(struct program *program) {
    if (!program->weft_only) return 0;
    const size_t odds = rng_one_in(&program->noise, 3) ? 1 : TYPE_COUNT;
    uint64_t size_differences = 0;
    for (size_t i = 0; i < TYPE_COUNT; i++) {
        const weft_type **type = &program->catalog.types[i];
        const weft_type *found = weft_type_find(program->world, (*type)->name);
        if (!found || !rng_one_in(&program->noise, odds)) continue;
        size_differences |= found->size - (*type)->size;
        *type = found;
    }
    return size_differences;
}

static uint64_t reload_derivations(struct program *program) {
    weft_status status = WEFT_OK;
    for (size_t i = 0; program->weft_only && !program->in_system && i < program->config.systems;
         i++)
        if (status == WEFT_OK && rng_one_in(&program->noise, 2))
            status = program_reload_derivation(program, &program->slots[i]);
    return status;
}

void program_step_jobs(struct program *program) {
    for (size_t i = 0; program->jobs && i < 3; i++)
        jobs_step(program->jobs, program->pool, &program->noise);
}

static uint64_t step_jobs(struct program *program) {
    program_step_jobs(program);
    return 0;
}

/* Registers some types early. */
static void set_up(struct program *program) {
    if (program->weft_only && rng_one_in(&program->noise, 2))
        for (size_t i = rng_below(&program->noise, TYPE_COUNT); i > 0; i--)
            program_expect_zero(program, "status of registering a type", register_type(program));
}

static const struct operation operations[] = {
    OPERATION(6, trim),
    OPERATION(4, step_jobs),
    OPERATION(3, register_type),
    OPERATION(4, program_adopt_descriptors),
    OPERATION(4, reload_derivations),
};

const struct op_group no_op_ops = {OPERATIONS(operations), .set_up = set_up};
