/* Systems that log the Health events that they receive, for tests of when events arrive. */
#ifndef TESTS_READERS_H
#define TESTS_READERS_H

#include "tests/support/fixture.h"

enum { MAX_RECEIVED = 64 };

/* A reader's context. Values past the first MAX_RECEIVED are only counted. */
typedef struct received {
    size_t count;
    int32_t points[MAX_RECEIVED];
} received;

void note_events(weft_view *view);

/* Adds a system that reads all Health events. */
void add_reader(weft_schedule *to, const char *name, received *log);

weft_schedule *new_presentation(void);

/* The log has exactly these values, in this order. It is emptied. */
#define ASSERT_RECEIVED(log, ...)                                            \
    check_received(CHECK_SITE(#log), &(log), (const int32_t[]){__VA_ARGS__}, \
                   sizeof((const int32_t[]){__VA_ARGS__}) / sizeof(int32_t))
void check_received(const check_site *site, received *log, const int32_t *expected, size_t count);

#endif
