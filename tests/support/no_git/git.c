/*
 * Stands in for libgit2, which Criterion loads and starts in each test's process. The real one
 * brings fifteen libraries and parses the system's certificates, which takes longer than most
 * tests do. Criterion wants it only to show diffs for <criterion/new/assert.h>, which no suite
 * uses.
 */
#include <stdio.h>
#include <stdlib.h>

int git_libgit2_init(void) {
    return 1;
}

int git_libgit2_shutdown(void) {
    return 0;
}

/* Only an assertion that has failed comes here. */
int git_diff_buffers(void) {
    fputs("An assertion failed, and its diff needs libgit2: see " __FILE__ "\n", stderr);
    abort();
}
