#include "tests/support/out_of_memory.h"

enum { MAX_FRAMES = 16 };

typedef enum failure_mode {
    NEVER,
    ONCE,
    FOR_A_WHILE, /* Until a step has failed twice. */
    PERMANENTLY, /* The script stops at the failure, and the world is destroyed without memory. */
} failure_mode;

static struct trial {
    failure_mode failure_mode;
    bool stopped;
    bool kept_commands;
    _Atomic bool diverged;
    _Atomic size_t system_calls;
    size_t frame;
    struct {
        step_kind kind;
        bool pending;
        unsigned failures;
        uint64_t hash_before;
    } step;
} trial;

static size_t calls_in_full_frame[MAX_FRAMES];

void note_system_call(void) {
    trial.system_calls++;
}

void note_command(bool queued) {
    if (!queued) trial.diverged = true;
}

void step_begin(step_kind kind) {
    trial.step.kind = kind;
    trial.step.pending = !trial.stopped;
    trial.step.failures = 0;
    trial.system_calls = 0;
    /* The hash is most of a trial's time, and only a step that can still fail needs it. */
    const bool is_over = trial.failure_mode != NEVER && (trial.stopped || heap.fail_until == 0);
    if (kind == STEP_ATOMIC && !is_over) trial.step.hash_before = weft_world_hash(world);
}

bool step_is_pending(void) {
    return trial.step.pending;
}

static void check_failure(const check_site *site, weft_status status) {
    check_equal(site, status, WEFT_ERR_NO_MEMORY);
    do
        check_reported(site, &errors, WEFT_ERR_NO_MEMORY, WORDS("memory"));
    while (errors_unread(&errors));
    check_ok(site, &errors, weft_world_validate(world));
    if (trial.step.kind == STEP_ATOMIC)
        check_equal(site, (int64_t)weft_world_hash(world), (int64_t)trial.step.hash_before);
}

static void end_frame(void) {
    cr_assert_lt(trial.frame, MAX_FRAMES);
    if (trial.failure_mode == NEVER) calls_in_full_frame[trial.frame] = trial.system_calls;
    if (calls_in_full_frame[trial.frame++] != trial.system_calls) trial.diverged = true;
    trial.step.pending = false;
}

/* Systems have run, so the frame cannot be repeated. Their commands are still queued. */
static void finish_frame_by_flush(void) {
    heap_recover(&heap);
    const uint64_t before = weft_world_hash(world);
    ASSERT_OK(weft_flush(world));
    trial.kept_commands |= weft_world_hash(world) != before;
    end_frame();
}

void step_end(const check_site *site, weft_status status) {
    if (status == WEFT_OK) {
        check_equal(site, (int64_t)errors_unread(&errors), 0);
        if (trial.step.kind == STEP_FRAME) end_frame();
        trial.step.pending = false;
        return;
    }
    check_failure(site, status);
    const unsigned most_failures =
        trial.failure_mode == FOR_A_WHILE ? 2 : trial.failure_mode != NEVER;
    check_equal(site, ++trial.step.failures <= most_failures, true);
    if (trial.step.failures == most_failures && trial.failure_mode != PERMANENTLY)
        heap_recover(&heap);
    if (trial.failure_mode == PERMANENTLY) {
        trial.stopped = true;
        trial.diverged = true;
        trial.step.pending = false;
    } else if (trial.system_calls) {
        finish_frame_by_flush();
    }
}

/* Returns the final hash. */
static uint64_t run_trial(void (*prepare)(void), void (*script)(void), fixture_desc desc,
                          failure_mode kind, size_t successes) {
    fixture_open(desc);
    trial = (struct trial){.failure_mode = kind};
    if (prepare) prepare();
    heap.failures = 0;
    if (kind != NEVER) (kind == ONCE ? heap_fail_once : heap_fail_permanently)(&heap, successes);
    script();
    const uint64_t hash = weft_world_hash(world);
    ASSERT_EQ(errors_unread(&errors), 0);
    destroy_world();
    errors_clear(&errors); /* A destroy callback may have tried to queue a command. */
    heap_recover(&heap);
    fixture_close();
    return hash;
}

size_t sweep_allocations(void (*script)(void), fixture_desc desc) {
    return sweep_allocations_after(NULL, script, desc);
}

size_t sweep_allocations_after(void (*prepare)(void), void (*script)(void), fixture_desc desc) {
    const uint64_t expected = run_trial(prepare, script, desc, NEVER, 0);
    size_t recoveries = 0;
    for (failure_mode kind = ONCE; kind <= PERMANENTLY; kind++) {
        size_t successes = 0;
        do {
            const uint64_t hash = run_trial(prepare, script, desc, kind, successes);
            cr_assert(trial.diverged || hash == expected,
                      "failure mode %d after %zu allocations changed the result", (int)kind,
                      successes);
            recoveries += trial.kept_commands && !trial.diverged;
            successes++;
        } while (heap.failures);
        cr_assert_gt(successes, 1, "the script allocates nothing");
    }
    return recoveries;
}
