/* What the suites of this folder share. All of it works on the fixture's schedule. */
#ifndef TESTS_PROFILING_H
#define TESTS_PROFILING_H

#include "stress/model/audit.h"
#include "tests/support/fixture.h"

/* `...` are members of a weft_profile_desc. */
#define START(...) ASSERT_OK(start_profile((weft_profile_desc){__VA_ARGS__}))

/* Where `desc` sets no limit, takes less than the default, which the test heap is slow to fill. */
weft_status start_profile(weft_profile_desc desc);

#define ASSERT_NEAR(actual, expected)                                                             \
    cr_assert(audit_same_ms(actual, expected), "%s is %.9f, not %.9f", #actual, (double)(actual), \
              (double)(expected))

void run_frames(size_t count);

/* The profile, which must be readable and pass the audit. */
const weft_profile *read_profile(void);

/* Starts a profile, runs `count` frames and reads it. */
const weft_profile *profile_frames(size_t count);

size_t count_tasks(const weft_frame_profile *frame, weft_task_kind kind);

/* Takes at least as many milliseconds as the double that its context points to. */
void spin(weft_view *view);

/* Queues a set of Health for each of its rows. */
void queue_sets(weft_view *view);

#endif
