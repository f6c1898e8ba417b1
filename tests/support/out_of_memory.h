/*
 * Runs a script again and again, failing its first allocation, then its second, and so on.
 *
 * A script is a function on the fixture's world, with each call that can fail in a STEP. A step
 * that fails must say that memory ran out, and leave the world valid and as it was. It is then
 * tried again with memory, and the script must end with the hash that it has when nothing fails.
 */
#ifndef TESTS_OUT_OF_MEMORY_H
#define TESTS_OUT_OF_MEMORY_H

#include "tests/support/fixture.h"

/* Returns how often commands outlived a flush that had no memory, and gave the right result. */
size_t sweep_allocations(void (*script)(void), fixture_desc desc);

/* The same, but each time `prepare` goes first, and gets all the memory that it asks for. */
size_t sweep_allocations_after(void (*prepare)(void), void (*script)(void), fixture_desc desc);

/* Declares a script, and a test of it in a plain and a checked world. */
#define SCRIPT(name)                                                            \
    static void name(void);                                                     \
    Test(out_of_memory, name) {                                                 \
        sweep_allocations(name, (fixture_desc){.threads = 1});                  \
        sweep_allocations(name, (fixture_desc){.threads = 1, .checked = true}); \
    }                                                                           \
    static void name(void)

/* A script with frames runs on a pool too, and some of its flushes must be seen to recover. */
#define FRAME_SCRIPT(name)                                                                  \
    static void name(void);                                                                 \
    Test(out_of_memory, name##_on_a_pool) {                                                 \
        cr_assert_gt(sweep_allocations(name, (fixture_desc){.threads = 3, .shake = 1}), 0); \
    }                                                                                       \
    SCRIPT(name)

typedef enum step_kind {
    STEP_ATOMIC, /* If it fails, it changes nothing. */
    STEP_FLUSH,  /* If it fails, earlier rounds may have been applied. */
    STEP_FRAME,  /* If it fails, it may have been cut short. */
} step_kind;

void step_begin(step_kind kind);
bool step_is_pending(void);
void step_end(const check_site *site, weft_status status);

#define STEP_OF_KIND_(kind, call)              \
    for (step_begin(kind); step_is_pending();) \
    step_end(CHECK_SITE(#call), call)

/* `call` is evaluated anew for each try, so that it makes new values to be consumed. */
#define STEP(call) STEP_OF_KIND_(STEP_ATOMIC, call)
/* For a call that returns 0 or NULL on failure. */
#define MAKE(call) STEP((call) ? WEFT_OK : WEFT_ERR_NO_MEMORY)
#define FLUSH_IN_ROUNDS() STEP_OF_KIND_(STEP_FLUSH, weft_flush(world))
#define FRAME() STEP_OF_KIND_(STEP_FRAME, run_frame())

/* Each system of a script calls this first, so that a frame that was cut short is detected. */
void note_system_call(void);

/* A callback says whether its command was queued. If not, the final hash is not promised. */
void note_command(bool queued);

#endif
