/* Records the order in which systems run. */
#ifndef TESTS_RUN_ORDER_H
#define TESTS_RUN_ORDER_H

#include "tests/support/fixture.h"

/* Appends its context, a string, to the recorded order. */
void record_context(weft_view *view);

/* Adds a `run` system that records its name. All write Score, so they run in serial order. */
#define RECORDED(...) ASSERT_OK(add_recorded((weft_system_desc){__VA_ARGS__}))
weft_status add_recorded(weft_system_desc desc);

/* The words recorded since the last call, with spaces between. Valid until the next word. */
const char *take_run_order(void);

/* A frame succeeds, and records exactly this. */
#define ASSERT_FRAME(expected) (ASSERT_OK(run_frame()), ASSERT_TEXT(take_run_order(), expected))

#endif
