#include "tests/support/child.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { TIMEOUT_SECONDS = 30 };

void child_require(bool holds, const char *text, const char *file, int line) {
    if (holds) return;
    dprintf(STDERR_FILENO, "%s:%d: in a child: %s\n", file, line, text);
    _exit(EXIT_FAILURE);
}

pid_t child_fork(void) {
    const pid_t child = fork();
    REQUIRE(child >= 0);
    if (child) return child;
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    (void)signal(SIGSEGV, SIG_DFL);
    (void)signal(SIGALRM, SIG_DFL);
    /* A worker's copy has its signals blocked. */
    sigset_t none;
    sigemptyset(&none);
    pthread_sigmask(SIG_SETMASK, &none, NULL);
    alarm(TIMEOUT_SECONDS);
    return 0;
}

int child_result(pid_t child) {
    int status;
    REQUIRE(waitpid(child, &status, 0) == child);
    return WIFSIGNALED(status) ? -WTERMSIG(status) : WEXITSTATUS(status);
}

int in_child(void (*body)(void)) {
    const pid_t child = child_fork();
    if (child) return child_result(child);
    body();
    _exit(EXIT_SUCCESS);
}
