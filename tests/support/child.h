/* Parts of a test that run in the child of a fork, where Criterion's assertions cannot be used. */
#ifndef TESTS_CHILD_H
#define TESTS_CHILD_H

#include <stdbool.h>
#include <sys/types.h>

/* Ends the child with a failure, and says where, unless the condition holds. */
#define REQUIRE(condition) child_require(condition, #condition, __FILE__, __LINE__)
void child_require(bool holds, const char *text, const char *file, int line);

/* Like fork. The child dumps no core, has no handler for SIGSEGV, and gets SIGALRM if it hangs. */
pid_t child_fork(void);

/* Waits for the child. Returns its exit status, or else minus the signal that ended it. */
int child_result(pid_t child);

/* The child_result of a child that calls `body`, and then exits with 0. */
int in_child(void (*body)(void));

#endif
