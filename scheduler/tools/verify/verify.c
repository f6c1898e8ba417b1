/*
 * The search for a divergence. Runs follow one another, since a set-up may reset globals.
 *
 * The first run is the reference, of which only a digest for each system and frame is kept. When a
 * later run strays from it, that run's journal of the frame is set aside, and a serial run is made
 * again to get a journal to compare it with.
 */
#include "core/types/compare.h"
#include "scheduler/tools/verify/message.h"
#include "scheduler/tools/verify/rewind.h"

enum { DEFAULT_FRAMES = 100, DEFAULT_ATTEMPTS = 6 };

/* The set-up, or a frame, in the reference. */
typedef struct moment {
    uint64_t world_hash;
    size_t first_digest;
    size_t systems;
    size_t calls;
} moment;

typedef struct search {
    weft_verify_desc desc;
    weft_divergence *found;
    WF_VECTOR(moment) moments;
    WF_VECTOR(uint64_t) digests;
    wf_journal journals[2];
} search;

typedef struct module_summary {
    uint64_t hash;
    const weft_type *incomparable; /* The first. */
} module_summary;

static void summarise(void *context, const wf_module_values *held) {
    module_summary *summary = context;
    summary->hash += held->hash;
    if (!summary->incomparable && held->type && !held->type->transient &&
        !wf_is_comparable(held->type))
        summary->incomparable = held->type;
}

/* The world's hash, with what it leaves out: all trials have the same readers, so here the waiting
 * events can count. 0 if it was refused. An event may be gone when its frame ends, so the world's
 * hash would not refuse its type: that is left in `incomparable`. */
static uint64_t hash_of(weft_world *world, const weft_type **incomparable) {
    module_summary summary = {0};
    const wf_phase phase = wf_seal(world);
    wf_inspect_modules(world, summarise, &summary);
    wf_unseal(world, phase);
    *incomparable = summary.incomparable;
    const uint64_t hash = weft_world_hash(world);
    return hash ? (hash + summary.hash) | 1 : 0;
}

static weft_status remember(search *state, const wf_trial *trial) {
    const weft_allocator *allocator = &state->desc.world.allocator;
    const wf_journal *journal = trial->journal;
    const weft_type *incomparable;
    const moment latest = {hash_of(trial->world, &incomparable), state->digests.count,
                           journal->totals.count, journal->sorted.count};
    if (!latest.world_hash) return WEFT_ERR_INVALID;
    if (incomparable) return wf_check_comparable(trial->world, "weft_verify", incomparable);
    if (!WF_RESERVE(allocator, &state->digests, latest.first_digest + latest.systems) ||
        !WF_PUSH(allocator, &state->moments, latest))
        return wf_verify_out_of_memory(&state->desc);
    for (size_t i = 0; i < latest.systems; i++)
        WF_PUT(&state->digests, journal->totals.items[i].digest);
    return WEFT_OK;
}

static wf_trial serial_trial(const search *state, wf_journal *journal) {
    return (wf_trial){
        .desc = &state->desc, .journal = journal, .seeks = WEFT_DIVERGENCE_SERIAL, .threads = 1};
}

static weft_status make_reference(search *state) {
    wf_trial trial = serial_trial(state, &state->journals[0]);
    weft_status status = WEFT_OK;
    while (status == WEFT_OK && trial.moments <= state->desc.frames) {
        status = wf_trial_advance(&trial, 0, 0);
        if (status == WEFT_OK) status = remember(state, &trial);
    }
    wf_trial_end(&trial);
    return status;
}

static const moment *latest_moment(const search *state, const wf_trial *trial) {
    return &state->moments.items[trial->moments - 1];
}

static bool agrees(const search *state, const wf_trial *trial) {
    const moment *expected = latest_moment(state, trial);
    const wf_journal *journal = trial->journal;
    if (journal->totals.count != expected->systems) return false;
    for (size_t i = 0; i < expected->systems; i++)
        if (journal->totals.items[i].digest != state->digests.items[expected->first_digest + i])
            return false;
    const weft_type *incomparable;
    return hash_of(trial->world, &incomparable) == expected->world_hash;
}

static weft_status conclude(search *state, const wf_trial *trial, weft_divergence_kind kind,
                            wf_difference difference) {
    const bool in_setup = trial->moments == 1;
    *state->found = (weft_divergence){
        .kind = in_setup && kind != WEFT_DIVERGENCE_READ_ONLY ? WEFT_DIVERGENCE_SETUP : kind,
        .frame = in_setup ? 0 : trial->moments - 2,
        .threads = trial->threads,
        .seed = trial->seed};
    wf_divergence_describe(state->found, &difference, &state->desc);
    return WEFT_ERR_DIVERGED;
}

static weft_status advance(search *state, wf_trial *trial) {
    const moment *expected = &state->moments.items[trial->moments];
    const weft_status status = wf_trial_advance(trial, expected->systems, expected->calls);
    if (status != WEFT_OK || !trial->written) return status;
    return conclude(state, trial, WEFT_DIVERGENCE_READ_ONLY,
                    (wf_difference){.system = trial->writer, .type = trial->written});
}

/* Completes the journal of a moment that is to be compared value by value. */
static weft_status add_world(const wf_trial *trial) {
    wf_journal_add_world(trial->journal, trial->world);
    return wf_journal_close(trial->journal) ? WEFT_OK : wf_verify_out_of_memory(trial->desc);
}

/* Plays `count` moments, or up to the first that strays from the reference. With `retracing`, the
 * last is looked at closely even if it does not. */
static weft_status play(search *state, wf_trial *trial, uint64_t count, bool retracing) {
    weft_status status = WEFT_OK;
    while (status == WEFT_OK && !trial->strayed && trial->moments < count) {
        if (retracing && trial->moments + 1 == count) trial->vigil = WF_ALL_CALLS;
        status = advance(state, trial);
        trial->strayed = status == WEFT_OK && !agrees(state, trial);
        if (status == WEFT_OK && !trial->strayed) status = wf_trial_rewind(trial, count);
    }
    if (status == WEFT_OK && (trial->strayed || retracing)) status = add_world(trial);
    wf_trial_end(trial);
    return status;
}

static bool is_in_reference(const search *state, const moment *expected, uint64_t digest) {
    for (size_t i = 0; i < expected->systems; i++)
        if (state->digests.items[expected->first_digest + i] == digest) return true;
    return false;
}

/* Where all later runs agree with each other, the reference's digests can still name a system. */
static wf_difference blame_by_digests(const search *state, const wf_trial *trial) {
    const wf_total *first = NULL;
    for (size_t i = 0; i < trial->journal->totals.count; i++) {
        const wf_total *total = &trial->journal->totals.items[i];
        if ((!first || total->last_turn < first->last_turn) &&
            !is_in_reference(state, latest_moment(state, trial), total->digest))
            first = total;
    }
    return (wf_difference){
        .system = first ? first->system : "", .type = "", .subject = WF_SUBJECT_IDS};
}

static weft_status explain(search *state, wf_trial *suspect) {
    wf_trial witness;
    for (;; *suspect = witness) {
        witness = serial_trial(state, &state->journals[suspect->journal == state->journals]);
        const weft_status status = play(state, &witness, suspect->moments, true);
        if (status != WEFT_OK) return status;
        /* One that strays sooner has found an earlier difference, and needs a witness in turn. */
        if (witness.moments == suspect->moments) break;
    }
    wf_difference difference;
    if (!wf_journals_differ(witness.journal, suspect->journal, &difference))
        difference = blame_by_digests(state, &witness);
    const wf_trial *blamed = witness.strayed ? &witness : suspect;
    return conclude(state, blamed, blamed->seeks, difference);
}

static weft_status try_run(search *state, wf_trial *trial) {
    const weft_status status = play(state, trial, state->moments.count, false);
    return status == WEFT_OK && trial->strayed ? explain(state, trial) : status;
}

static weft_status try_checked(search *state) {
    wf_trial trial = serial_trial(state, state->journals);
    trial.checked = true;
    trial.vigil = WF_SOME_CALLS;
    return try_run(state, &trial);
}

static weft_status try_shaken(search *state) {
    static const unsigned counts[] = {2, 3, 8};
    const weft_verify_desc *desc = &state->desc;
    weft_status status = WEFT_OK;
    uint64_t seed = desc->seed;
    for (unsigned i = 0; i < desc->attempts && status == WEFT_OK; i++, seed++) {
        if (!seed) seed = 1; /* A pool takes 0 for no shaking. */
        wf_trial trial = serial_trial(state, state->journals);
        trial.threads =
            desc->threads ? desc->threads : counts[i % (sizeof counts / sizeof *counts)];
        trial.seed = seed;
        trial.seeks = WEFT_DIVERGENCE_THREADS;
        status = try_run(state, &trial);
    }
    return status;
}

static weft_status try_rewinding(search *state, weft_divergence_kind seeks) {
    wf_trial trial = serial_trial(state, state->journals);
    trial.seeks = seeks;
    return try_run(state, &trial);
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
    WF_RELEASE(allocator, &state->moments);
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
