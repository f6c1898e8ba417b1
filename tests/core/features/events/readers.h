/* Readers that note the events Health that they get, for tests of when events arrive. */
#ifndef TESTS_READERS_H
#define TESTS_READERS_H

#include "tests/support/fixture.h"

enum { MOST_HEARD = 64 };

/* A reader's context. Values past the first MOST_HEARD are only counted. */
typedef struct heard {
    size_t count;
    int32_t points[MOST_HEARD];
} heard;

void note_events(weft_view *view);

/* Adds a system that reads all events Health. */
void add_reader(weft_schedule *to, const char *name, heard *log);

weft_schedule *new_presentation(void);

/* The log has exactly these values, in this order. It is emptied. */
#define ASSERT_HEARD(log, ...)                                            \
    check_heard(CHECK_SITE(#log), &(log), (const int32_t[]){__VA_ARGS__}, \
                sizeof((const int32_t[]){__VA_ARGS__}) / sizeof(int32_t))
void check_heard(const check_site *site, heard *log, const int32_t *expected, size_t count);

#endif
