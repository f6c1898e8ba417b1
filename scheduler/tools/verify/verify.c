/*
 * weft_verify: the search for a divergence. Test runs follow one another, since a set-up may reset
 * globals.
 *
 * The first run is the reference, of which only a digest for each system and frame is kept. When a
 * later run diverges from it, that run's journal of the frame is kept, and the serial run is
 * repeated to get a journal to compare it with.
 */
#include "core/types/compare.h"
#include "scheduler/tools/verify/test_run.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { DEFAULT_FRAMES = 100, DEFAULT_ATTEMPTS = 6 };

/* The reference run's result for the set-up, or for one frame. */
typedef struct checkpoint {
    uint64_t world_hash;
    size_t first_digest;
    size_t systems;
    size_t calls;
} checkpoint;

typedef struct search {
    weft_verify_desc desc;
    weft_divergence *found;
    WF_VECTOR(checkpoint) checkpoints;
    WF_VECTOR(uint64_t) digests;
    wf_journal journals[2];
} search;

/* The message: where the divergence shows, what differs, the likely cause, and how to replay it. */

__attribute__((format(printf, 2, 3))) static void append(weft_divergence *found, const char *format,
                                                         ...) {
    const size_t length = strlen(found->message);
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(found->message + length, sizeof found->message - length, format, arguments);
    va_end(arguments);
}

static void append_place(weft_divergence *found, bool in_setup) {
    if (in_setup)
        append(found, "weft_verify: set-up");
    else
        append(found, "weft_verify: frame %" PRIu64, found->frame);
    if (found->system[0]) append(found, ", system \"%s\"", found->system);
    append(found, ": ");
}

static void append_subject(weft_divergence *found, wf_subject subject) {
    const char *type = found->type;
    if (found->field[0]) append(found, "the field \"%s\" in ", found->field);
    if (subject == WF_SUBJECT_COMPONENT)
        append(found, "\"%s\" of entity %" PRIu64, type, found->entity);
    else if (subject == WF_SUBJECT_RESOURCE)
        append(found, "the resource \"%s\"", type);
    else if (subject == WF_SUBJECT_EVENT && found->entity)
        append(found, "an event \"%s\" for entity %" PRIu64, type, found->entity);
    else if (subject == WF_SUBJECT_EVENT)
        append(found, "an event \"%s\"", type);
    else if (subject == WF_SUBJECT_COMMAND && type[0])
        append(found, "a command for \"%s\" of entity %" PRIu64, type, found->entity);
    else if (subject == WF_SUBJECT_COMMAND)
        append(found, "a command for entity %" PRIu64, found->entity);
    else if (found->entity)
        append(found, "entity %" PRIu64, found->entity);
    else
        append(found, "the result");

    if (found->kind == WEFT_DIVERGENCE_ROLLBACK)
        append(found, " differs after a rollback. ");
    else if (found->kind == WEFT_DIVERGENCE_RELOAD)
        append(found, " differs after a save and a load. ");
    else if (found->threads == 1)
        append(found, " differs between two runs on one thread. ");
    else
        append(found, " differs between 1 thread and %u. ", found->threads);
}

static const char *likely_cause(const weft_divergence *found) {
    if (found->kind == WEFT_DIVERGENCE_ROLLBACK)
        return "Look for state that no snapshot holds: a static, a context, a provided resource, a "
               "transient value that is not derived anew, or a write through a kept pointer. Keep "
               "it in a component or a resource";
    if (found->kind == WEFT_DIVERGENCE_RELOAD)
        return "Look for state that no file holds: a member that its type's .fields or .save leave "
               "out, a transient value that is not derived anew, a static or a context";
    if (found->kind != WEFT_DIVERGENCE_THREADS)
        return "Look for a static or a random seed that .setup does not reset, a clock, or a type "
               "whose padding or pointers are hashed for want of .fields or .hash";
    if (!found->system[0])
        return "No system's declared writes differ, so look for a write through a kept pointer, or "
               "for shared state that .run_frame or a type's callback reads";
    return "Look for state that the system shares without declaring it: a static, its context, or "
           "memory behind a pointer in a read-only resource or component. Keep that in a resource, "
           "and declare WEFT_WRITE_RESOURCE";
}

/* Fills in the names, the entity and the message. The other members of `found` must be set. */
static void describe_divergence(weft_divergence *found, const wf_difference *difference,
                                const weft_verify_desc *desc) {
    (void)snprintf(found->system, sizeof found->system, "%s", difference->system);
    (void)snprintf(found->type, sizeof found->type, "%s", difference->type);
    if (difference->field)
        (void)snprintf(found->field, sizeof found->field, "%s", difference->field);
    found->entity = difference->entity;
    append_place(found, found->kind == WEFT_DIVERGENCE_SETUP);
    if (found->kind == WEFT_DIVERGENCE_READ_ONLY) {
        append(found,
               "it wrote through a pointer in the read-only resource \"%s\". Declare "
               "WEFT_WRITE_RESOURCE for it",
               found->type);
    } else {
        append_subject(found, difference->subject);
        append(found, "%s", likely_cause(found));
    }
    append(found, ". Replay it with .threads = %u", found->threads);
    if (found->seed) append(found, ", .seed = %" PRIu64, found->seed);
    if (found->kind == WEFT_DIVERGENCE_ROLLBACK)
        append(found, ", .rollback_depth = %u", desc->rollback_depth);
    if (found->kind == WEFT_DIVERGENCE_RELOAD)
        append(found, ", .reload_period = %u", desc->reload_period);
}

/* The reference run. */

typedef struct module_summary {
    uint64_t hash;
    const weft_type *incomparable; /* The first. */
} module_summary;

static void summarise(void *context, const wf_module_values *values) {
    module_summary *summary = context;
    summary->hash += values->hash;
    if (!summary->incomparable && values->type && !values->type->transient &&
        !wf_is_comparable(values->type))
        summary->incomparable = values->type;
}

/* The world's hash, combined with the waiting events, which can count here since all runs have the
 * same readers. 0 if hashing was refused. An event may be gone when its frame ends, so the world's
 * hash would not refuse a type that cannot be compared: this returns it in `incomparable`. */
static uint64_t hash_of(weft_world *world, const weft_type **incomparable) {
    module_summary summary = {0};
    const wf_phase phase = wf_seal(world);
    wf_inspect_modules(world, summarise, &summary);
    wf_unseal(world, phase);
    *incomparable = summary.incomparable;
    const uint64_t hash = weft_world_hash(world);
    return hash ? (hash + summary.hash) | 1 : 0;
}

static weft_status add_checkpoint(search *state, const wf_test_run *run) {
    const weft_allocator *allocator = &state->desc.world.allocator;
    const wf_journal *journal = run->journal;
    const weft_type *incomparable;
    const checkpoint latest = {hash_of(run->world, &incomparable), state->digests.count,
                               journal->systems.count, journal->sorted.count};
    if (!latest.world_hash) return WEFT_ERR_INVALID;
    if (incomparable) return wf_check_comparable(run->world, "weft_verify", incomparable);
    if (!WF_RESERVE(allocator, &state->digests, latest.first_digest + latest.systems) ||
        !WF_PUSH(allocator, &state->checkpoints, latest))
        return wf_verify_out_of_memory(&state->desc);
    for (size_t i = 0; i < latest.systems; i++)
        WF_PUT(&state->digests, journal->systems.items[i].digest);
    return WEFT_OK;
}

static wf_test_run serial_run(const search *state, wf_journal *journal) {
    return (wf_test_run){
        .desc = &state->desc, .journal = journal, .kind = WEFT_DIVERGENCE_SERIAL, .threads = 1};
}

static weft_status make_reference(search *state) {
    wf_test_run run = serial_run(state, &state->journals[0]);
    weft_status status = WEFT_OK;
    while (status == WEFT_OK && run.checkpoints <= state->desc.frames) {
        status = wf_test_run_advance(&run, 0, 0);
        if (status == WEFT_OK) status = add_checkpoint(state, &run);
    }
    wf_test_run_end(&run);
    return status;
}

/* Comparing a run with the reference. */

static const checkpoint *latest_checkpoint(const search *state, const wf_test_run *run) {
    return &state->checkpoints.items[run->checkpoints - 1];
}

static bool matches_reference(const search *state, const wf_test_run *run) {
    const checkpoint *expected = latest_checkpoint(state, run);
    const wf_journal *journal = run->journal;
    if (journal->systems.count != expected->systems) return false;
    for (size_t i = 0; i < expected->systems; i++)
        if (journal->systems.items[i].digest != state->digests.items[expected->first_digest + i])
            return false;
    const weft_type *incomparable;
    return hash_of(run->world, &incomparable) == expected->world_hash;
}

static weft_status report_divergence(search *state, const wf_test_run *run,
                                     weft_divergence_kind kind, wf_difference difference) {
    const bool in_setup = run->checkpoints == 1;
    *state->found = (weft_divergence){
        .kind = in_setup && kind != WEFT_DIVERGENCE_READ_ONLY ? WEFT_DIVERGENCE_SETUP : kind,
        .frame = in_setup ? 0 : run->checkpoints - 2,
        .threads = run->threads,
        .seed = run->seed};
    describe_divergence(state->found, &difference, &state->desc);
    return WEFT_ERR_DIVERGED;
}

static weft_status advance(search *state, wf_test_run *run) {
    const checkpoint *expected = &state->checkpoints.items[run->checkpoints];
    const weft_status status = wf_test_run_advance(run, expected->systems, expected->calls);
    if (status != WEFT_OK || !run->written) return status;
    return report_divergence(state, run, WEFT_DIVERGENCE_READ_ONLY,
                             (wf_difference){.system = run->writer, .type = run->written});
}

/* Completes the journal of a checkpoint that is to be compared value by value. */
static weft_status add_world(const wf_test_run *run) {
    wf_journal_add_world(run->journal, run->world);
    return wf_journal_close(run->journal) ? WEFT_OK : wf_verify_out_of_memory(run->desc);
}

/* Plays `count` checkpoints, or up to the first that diverges from the reference. With
 * `explaining`, the last is checked and recorded in full even if it matches. */
static weft_status play(search *state, wf_test_run *run, uint64_t count, bool explaining) {
    weft_status status = WEFT_OK;
    while (status == WEFT_OK && !run->diverged && run->checkpoints < count) {
        if (explaining && run->checkpoints + 1 == count) run->write_check = WF_CHECK_ALL_CALLS;
        status = advance(state, run);
        run->diverged = status == WEFT_OK && !matches_reference(state, run);
        if (status == WEFT_OK && !run->diverged) status = wf_test_run_rewind(run, count);
    }
    if (status == WEFT_OK && (run->diverged || explaining)) status = add_world(run);
    wf_test_run_end(run);
    return status;
}

static bool is_in_reference(const search *state, const checkpoint *expected, uint64_t digest) {
    for (size_t i = 0; i < expected->systems; i++)
        if (state->digests.items[expected->first_digest + i] == digest) return true;
    return false;
}

/* If all later runs agree with each other, the reference's digests can still name a system. */
static wf_difference difference_by_digests(const search *state, const wf_test_run *run) {
    const wf_system_digest *first = NULL;
    for (size_t i = 0; i < run->journal->systems.count; i++) {
        const wf_system_digest *system = &run->journal->systems.items[i];
        if ((!first || system->last_sequence < first->last_sequence) &&
            !is_in_reference(state, latest_checkpoint(state, run), system->digest))
            first = system;
    }
    return (wf_difference){
        .system = first ? first->system : "", .type = "", .subject = WF_SUBJECT_IDS};
}

/* Repeats the serial run up to the checkpoint at which `diverging` differed, and reports the first
 * difference between their journals. */
static weft_status explain(search *state, wf_test_run *diverging) {
    wf_test_run serial_rerun;
    for (;; *diverging = serial_rerun) {
        serial_rerun = serial_run(state, &state->journals[diverging->journal == state->journals]);
        const weft_status status = play(state, &serial_rerun, diverging->checkpoints, true);
        if (status != WEFT_OK) return status;
        /* If it diverges sooner, that is an earlier difference, and needs another rerun. */
        if (serial_rerun.checkpoints == diverging->checkpoints) break;
    }
    wf_difference difference;
    if (!wf_journals_differ(serial_rerun.journal, diverging->journal, &difference))
        difference = difference_by_digests(state, &serial_rerun);
    const wf_test_run *reported = serial_rerun.diverged ? &serial_rerun : diverging;
    return report_divergence(state, reported, reported->kind, difference);
}

/* The search. */

static weft_status try_run(search *state, wf_test_run *run) {
    const weft_status status = play(state, run, state->checkpoints.count, false);
    return status == WEFT_OK && run->diverged ? explain(state, run) : status;
}

static weft_status try_checked(search *state) {
    wf_test_run run = serial_run(state, state->journals);
    run.checked = true;
    run.write_check = WF_CHECK_SOME_CALLS;
    return try_run(state, &run);
}

static weft_status try_shaken(search *state) {
    static const unsigned counts[] = {2, 3, 8};
    const weft_verify_desc *desc = &state->desc;
    weft_status status = WEFT_OK;
    uint64_t seed = desc->seed;
    for (unsigned i = 0; i < desc->attempts && status == WEFT_OK; i++, seed++) {
        if (!seed) seed = 1; /* A pool takes 0 for no shaking. */
        wf_test_run run = serial_run(state, state->journals);
        run.threads = desc->threads ? desc->threads : counts[i % (sizeof counts / sizeof *counts)];
        run.seed = seed;
        run.kind = WEFT_DIVERGENCE_THREADS;
        status = try_run(state, &run);
    }
    return status;
}

static weft_status try_rewinding(search *state, weft_divergence_kind kind) {
    wf_test_run run = serial_run(state, state->journals);
    run.kind = kind;
    return try_run(state, &run);
}

static weft_status check_desc(const weft_verify_desc *desc) {
    if (!desc->setup)
        return wf_verify_report(
            desc, WEFT_ERR_INVALID,
            "weft_verify: .setup is NULL; give the function that fills a world");
    if (!desc->world.allocator.alloc != !desc->world.allocator.free)
        return wf_verify_report(desc, WEFT_ERR_INVALID,
                                "weft_verify: the allocator has only one of .alloc and .free; set "
                                "both or neither");
    if (desc->run_frame && desc->dt != 0)
        return wf_verify_report(desc, WEFT_ERR_INVALID,
                                "weft_verify: .dt has no effect with a .run_frame; leave it out, "
                                "and pass it to weft_schedule_run there");
    if (desc->threads > WEFT_MAX_THREADS)
        return wf_verify_report(desc, WEFT_ERR_LIMIT,
                                "weft_verify: .threads passes WEFT_MAX_THREADS; ask for fewer");
    return WEFT_OK;
}

static weft_verify_desc with_defaults(weft_verify_desc desc) {
    if (!desc.frames) desc.frames = DEFAULT_FRAMES;
    if (desc.dt == 0) desc.dt = 1.0F / 60;
    if (!desc.attempts) desc.attempts = DEFAULT_ATTEMPTS;
    if (!desc.world.allocator.alloc) desc.world.allocator = wf_default_allocator();
    return desc;
}

static weft_status run_search(weft_verify_desc desc, weft_divergence *found) {
    const weft_allocator *allocator = &desc.world.allocator;
    search *state = wf_alloc_zeroed(allocator, sizeof *state);
    if (!state) return wf_verify_out_of_memory(&desc);
    state->desc = desc;
    state->found = found;
    wf_journal_init(&state->journals[0], allocator);
    wf_journal_init(&state->journals[1], allocator);

    weft_status status = make_reference(state);
    if (status == WEFT_OK) status = try_checked(state);
    if (status == WEFT_OK && desc.threads != 1) status = try_shaken(state);
    if (status == WEFT_OK && desc.rollback_depth)
        status = try_rewinding(state, WEFT_DIVERGENCE_ROLLBACK);
    if (status == WEFT_OK && desc.reload_period)
        status = try_rewinding(state, WEFT_DIVERGENCE_RELOAD);

    wf_journal_release(&state->journals[0]);
    wf_journal_release(&state->journals[1]);
    WF_RELEASE(allocator, &state->checkpoints);
    WF_RELEASE(allocator, &state->digests);
    wf_free(allocator, state, sizeof *state);
    return status;
}

weft_status weft_verify(const weft_verify_desc *desc, weft_divergence *found) {
    weft_divergence unwanted;
    if (!found) found = &unwanted;
    memset(found, 0, sizeof *found);
    if (!desc) return WF_FAIL_NULL(NULL, __func__, "descriptor");
    weft_status status = check_desc(desc);
    if (status == WEFT_OK) status = run_search(with_defaults(*desc), found);
    if (found->kind != WEFT_DIVERGENCE_NONE) wf_verify_report(desc, status, found->message);
    return status;
}
