/* Files and programs for one test, in a folder that goes when the test passes. */
#ifndef TESTS_TEMP_FOLDER_H
#define TESTS_TEMP_FOLDER_H

#include "tests/support/fixture.h"

/* Makes an empty folder the working one. */
void temp_folder_enter(void);
void temp_folder_leave(void);

/* A test with a schedule on two threads, in a folder of its own. */
#define TEMP_FOLDER_TEST(suite, name)         \
    static void suite##_##name##_body(void);  \
    FIXTURE_TEST(suite, name, .threads = 2) { \
        temp_folder_enter();                  \
        suite##_##name##_body();              \
        temp_folder_leave();                  \
    }                                         \
    static void suite##_##name##_body(void)

/* The text lasts until the next call. */
const char *read_file(const char *path);

/* `mode` is as for fopen. */
void write_file(const char *path, const char *mode, const char *text);

/* Runs a program from PATH, with its output in the files "stdout" and "stderr". Returns its exit
 * status. `words` ends at NULL. */
int run_program(const char *const *words);

/* The schedule's profile in a format, as read_file gives it. It is also in the file "report". */
const char *report_as(weft_profile_format format);

size_t occurrences(const char *text, const char *part);

#endif
