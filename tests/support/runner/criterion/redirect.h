/* Replaces Criterion's header of this name: see criterion.h. */
#ifndef TESTS_RUNNER_REDIRECT_H
#define TESTS_RUNNER_REDIRECT_H

/* The suites call this only to hide messages. That would hide ThreadSanitizer's reports too. */
static inline void cr_redirect_stderr(void) {}

#endif
