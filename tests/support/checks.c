#include "tests/support/checks.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define REQUIRE(condition, site, format, ...)                                            \
    cr_assert(condition, "%s:%d: %s: " format, (site)->file, (site)->line, (site)->text, \
              __VA_ARGS__)

const char *write_digits(char text[DIGITS_BYTES], uint64_t number) {
    (void)snprintf(text, DIGITS_BYTES, "%" PRIu64, number);
    return text;
}

void check_equal(const check_site *site, int64_t actual, int64_t expected) {
    if (actual == expected) return;
    REQUIRE(false, site, "got %" PRId64 ", expected %" PRId64, actual, expected);
}

void check_text(const check_site *site, const char *actual, const char *expected) {
    REQUIRE(actual && strcmp(actual, expected) == 0, site, "got \"%s\", expected \"%s\"",
            actual ? actual : "(NULL)", expected);
}

void check_mentions(const check_site *site, const char *text, const char *const *words) {
    for (; *words; words++)
        REQUIRE(text && strstr(text, *words), site, "\"%s\" does not mention \"%s\"",
                text ? text : "(NULL)", *words);
}

void check_ok(const check_site *site, const error_log *log, weft_status status) {
    if (status == WEFT_OK) return;
    REQUIRE(false, site, "%s: %s", weft_status_text(status), log->entries[0].message);
}

void check_reported(const check_site *site, error_log *log, weft_status status,
                    const char *const *words) {
    const recorded_error *error = errors_take(log);
    REQUIRE(error, site, "expected \"%s\", but nothing was reported", weft_status_text(status));
    REQUIRE(error->status == status, site, "expected \"%s\", got \"%s\": %s",
            weft_status_text(status), weft_status_text(error->status), error->message);
    check_mentions(site, error->message, words);
}
