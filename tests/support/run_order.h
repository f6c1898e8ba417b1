/* Records the order in which systems run. */
#ifndef TESTS_TRACE_H
#define TESTS_TRACE_H

#include "tests/support/fixture.h"

/* Appends its context, a string, to the trace. */
void trace_context(weft_view *view);

/* Adds a `run` system that traces its name. All write Score, so their order is the serial one. */
#define TRACED(...) ASSERT_OK(add_traced((weft_system_desc){__VA_ARGS__}))
weft_status add_traced(weft_system_desc desc);

/* The words traced since the last call, with spaces between. It lasts until the next word. */
const char *take_trace(void);

/* A frame succeeds, and traces exactly this. */
#define ASSERT_FRAME(expected) (ASSERT_OK(run_frame()), ASSERT_TEXT(take_trace(), expected))

#endif
