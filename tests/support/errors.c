#include "tests/support/errors.h"

#include <criterion/criterion.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

void record_error(weft_status status, const char *message, void *context) {
    error_log *log = context;
    const size_t index = atomic_fetch_add(&log->count, 1);
    if (index >= ERRORS_KEPT) return;
    recorded_error *entry = &log->entries[index];
    entry->status = status;
    entry->thread = pthread_self();
    (void)snprintf(entry->message, sizeof entry->message, "%s", message);
}

size_t errors_unread(const error_log *log) {
    return log->count - log->read;
}

const recorded_error *errors_take(error_log *log) {
    if (errors_unread(log) == 0 || log->read >= ERRORS_KEPT) return NULL;
    const recorded_error *entry = &log->entries[log->read++];
    if (errors_unread(log) == 0) errors_clear(log);
    return entry;
}

void errors_clear(error_log *log) {
    log->count = 0;
    log->read = 0;
}

const char *stderr_of(void (*action)(void)) {
    static char text[16 * ERROR_BYTES];
    FILE *file = tmpfile();
    cr_assert_not_null(file);
    const int original = dup(STDERR_FILENO);
    cr_assert(original >= 0 && dup2(fileno(file), STDERR_FILENO) >= 0);
    action();
    cr_assert(fflush(stderr) == 0 && dup2(original, STDERR_FILENO) >= 0);
    close(original);
    cr_assert(fseek(file, 0, SEEK_SET) == 0);
    text[fread(text, 1, sizeof text - 1, file)] = '\0';
    cr_assert(fclose(file) == 0);
    return text;
}
