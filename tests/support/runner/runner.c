/*
 * Runs a suite without Criterion. Each test gets a process of its own, forked while the runner has
 * one thread, so it starts with fresh globals and ThreadSanitizer checks it in full.
 *
 * Usage: PROGRAM [--filter PATTERN], where the pattern is a shell glob for "suite/test".
 */
#include <criterion/criterion.h>

#include <fnmatch.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

/* Not 0, so that a test which exits half way does not pass. */
enum { STATUS_PASSED = 42 };

static runner_entry *entries, **entries_end = &entries;
static atomic_bool has_failed;

void runner_register(runner_entry *entry) {
    *entries_end = entry;
    entries_end = &entry->next;
}

/* Writes to stdout, since some tests capture stderr. */
void runner_fail(const char *file, int line, const char *check, const char *format, ...) {
    has_failed = true;
    printf("%s:%d: failed: %s\n    ", file, line, check);
    va_list arguments;
    va_start(arguments, format);
    vprintf(format, arguments);
    va_end(arguments);
    putchar('\n');
    fflush(stdout);
}

/* Skips `fini` and the exit handlers, since the test's threads may still be running. */
void runner_abort(void) {
    _exit(EXIT_FAILURE);
}

static const runner_entry *suite_of(const runner_entry *test) {
    static const runner_entry no_options;
    for (const runner_entry *entry = entries; entry; entry = entry->next)
        if (!entry->body && strcmp(entry->suite, test->suite) == 0) return entry;
    return &no_options;
}

static _Noreturn void run_in_child(const runner_entry *test) {
    const runner_entry *suite = suite_of(test);
    alarm(test->timeout ? test->timeout : suite->timeout);
    void (*const steps[])(void) = {suite->init, test->init, test->body, test->fini, suite->fini};
    for (size_t i = 0; i < sizeof steps / sizeof *steps; i++)
        if (steps[i]) steps[i]();
    /* ThreadSanitizer's exit handler looks for leaked threads, and after a report exits with 66. */
    exit(has_failed ? EXIT_FAILURE : STATUS_PASSED);
}

static bool passes(const runner_entry *test) {
    fflush(stdout); /* Or the child would print the buffer again. */
    const pid_t child = fork();
    if (child == 0) run_in_child(test);

    int status;
    if (child < 0 || waitpid(child, &status, 0) != child)
        perror(test->name);
    else if (WIFSIGNALED(status))
        printf("FAILED %s: %s\n", test->name, strsignal(WTERMSIG(status)));
    else if (WEXITSTATUS(status) != STATUS_PASSED)
        printf("FAILED %s: exit status %d\n", test->name, WEXITSTATUS(status));
    else
        return true;
    return false;
}

int main(int argc, char **argv) {
    const bool filtered = argc == 3 && strcmp(argv[1], "--filter") == 0;
    if (argc > 1 && !filtered) {
        fprintf(stderr, "Usage: %s [--filter 'SUITE/TEST']\n", argv[0]);
        return EXIT_FAILURE;
    }

    unsigned tested = 0, failed = 0;
    for (const runner_entry *test = entries; test; test = test->next) {
        if (!test->body || (filtered && fnmatch(argv[2], test->name, 0) != 0)) continue;
        if (test->disabled || suite_of(test)->disabled) {
            printf("DISABLED %s\n", test->name);
            continue;
        }
        tested++;
        failed += !passes(test);
    }
    printf("Tested: %u | Failing: %u\n", tested, failed);
    return tested > 0 && failed == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
