/* Assertions that show their values, and the line of the test. For the test's own thread. */
#ifndef TESTS_CHECKS_H
#define TESTS_CHECKS_H

#include "tests/support/errors.h"

#include <criterion/criterion.h>

typedef struct check_site {
    const char *file;
    int line;
    const char *text;
} check_site;

#define CHECK_SITE(text) (&(const check_site){__FILE__, __LINE__, text})
#define LENGTH(array) (sizeof(array) / sizeof((array)[0]))
#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* A number as a message would spell it. The text lasts to the end of the block. */
#define DIGITS(number) write_digits((char[DIGITS_BYTES]){0}, number)
enum { DIGITS_BYTES = 24 };
const char *write_digits(char text[DIGITS_BYTES], uint64_t number);

void check_equal(const check_site *site, int64_t actual, int64_t expected);
void check_text(const check_site *site, const char *actual, const char *expected);
void check_mentions(const check_site *site, const char *text, const char *const *words);
void check_ok(const check_site *site, const error_log *log, weft_status status);
void check_reported(const check_site *site, error_log *log, weft_status status,
                    const char *const *words);

#define ASSERT_EQ(actual, expected) \
    check_equal(CHECK_SITE(#actual), (int64_t)(actual), (int64_t)(expected))
#define ASSERT_TEXT(actual, expected) check_text(CHECK_SITE(#actual), actual, expected)
#define ASSERT_MENTIONS(text, ...) check_mentions(CHECK_SITE(#text), text, WORDS(__VA_ARGS__))

#endif
