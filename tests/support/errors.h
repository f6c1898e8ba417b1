/* Records what a world reports, so that a test can account for each error in turn. */
#ifndef TESTS_ERRORS_H
#define TESTS_ERRORS_H

#include <pthread.h>
#include <weft/base.h>

enum { ERRORS_KEPT = 32, ERROR_BYTES = 2048 };

typedef struct recorded_error {
    weft_status status;
    char message[ERROR_BYTES];
    pthread_t thread;
} recorded_error;

/* All zero is empty. Errors past the first ERRORS_KEPT unread ones are only counted. */
typedef struct error_log {
    recorded_error entries[ERRORS_KEPT];
    _Atomic size_t count;
    size_t read;
} error_log;

/* A weft_error_fn whose context is an error_log. Any thread may call it. */
void record_error(weft_status status, const char *message, void *context);

size_t errors_unread(const error_log *log);

/* The oldest unread error, or NULL. It lasts until the next error is recorded. */
const recorded_error *errors_take(error_log *log);

void errors_clear(error_log *log);

/* Returns what `action` writes to stderr, in static storage. */
const char *stderr_of(void (*action)(void));

#endif
