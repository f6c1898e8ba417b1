/*
 * The part of Criterion's interface that the suites use, implemented by runner.c. It replaces the
 * real header in ThreadSanitizer builds, where Criterion aborts at start-up.
 * A suite that needs another of Criterion's macros fails to compile there until it is added here.
 */
#ifndef TESTS_RUNNER_CRITERION_H
#define TESTS_RUNNER_CRITERION_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* A test, or the options that a TestSuite gives to all tests of its name. */
typedef struct runner_entry {
    const char *suite;
    const char *name;   /* "suite/test"; NULL for a TestSuite. */
    void (*body)(void); /* NULL for a TestSuite. */
    void (*init)(void);
    void (*fini)(void);
    unsigned timeout; /* In seconds; 0 for none. */
    bool disabled;
    struct runner_entry *next;
} runner_entry;

void runner_register(runner_entry *entry);

/* Prints a failed check, and marks the test as failed. The arguments are those of printf. */
void runner_fail(const char *file, int line, const char *check, const char *format, ...)
    __attribute__((format(printf, 4, 0)));

/* Ends the running test as failed. */
_Noreturn void runner_abort(void);

#define RUNNER_REGISTER_(id, ...)                                  \
    static runner_entry id;                                        \
    __attribute__((constructor)) static void id##_register(void) { \
        runner_register(&id);                                      \
    }                                                              \
    static runner_entry id = {__VA_ARGS__}

#define RUNNER_SUITE_(group, ...) RUNNER_REGISTER_(group##_options, .suite = #group, __VA_ARGS__)
#define RUNNER_TEST_(group, test, ...)                                                  \
    static void group##_##test##_impl(void);                                            \
    RUNNER_REGISTER_(group##_##test##_entry, .suite = #group, .name = #group "/" #test, \
                     .body = group##_##test##_impl, __VA_ARGS__);                       \
    static void group##_##test##_impl(void)

/* C11 needs an argument for `...`, so each macro whose last arguments are optional appends one. */
#define TestSuite(...) RUNNER_SUITE_(__VA_ARGS__, .next = NULL)
#define Test(...) RUNNER_TEST_(__VA_ARGS__, .next = NULL)

/* `then` is what follows a failure, and `...` is the message. */
#define RUNNER_CHECK_(then, holds, text, ...)                   \
    do {                                                        \
        if (!(holds)) {                                         \
            runner_fail(__FILE__, __LINE__, text, __VA_ARGS__); \
            then;                                               \
        }                                                       \
    } while (0)

#define RUNNER_TRUE_(then, a, ...) RUNNER_CHECK_(then, a, #a, __VA_ARGS__)
#define RUNNER_FALSE_(then, a, ...) RUNNER_CHECK_(then, !(a), "!(" #a ")", __VA_ARGS__)
#define RUNNER_COMPARE_(then, op, a, b, ...) \
    RUNNER_CHECK_(then, (a)op(b), #a " " #op " " #b, __VA_ARGS__)
#define RUNNER_BYTES_(then, op, a, b, size, ...) \
    RUNNER_CHECK_(then, memcmp(a, b, size) op 0, "the bytes of " #a " " #op " " #b, __VA_ARGS__)
#define RUNNER_TEXT_(then, a, b, ...) \
    RUNNER_CHECK_(then, strcmp(a, b) == 0, "the text of " #a " == " #b, __VA_ARGS__)
#define RUNNER_NEAR_(then, a, b, margin, ...)                                              \
    RUNNER_CHECK_(then, (b) - (a) <= (margin) && (a) - (b) <= (margin), #a " is near " #b, \
                  __VA_ARGS__)

#define RUNNER_ASSERT_(check, ...) check(runner_abort(), __VA_ARGS__, " ")
#define RUNNER_EXPECT_(check, ...) check((void)0, __VA_ARGS__, " ")

#define cr_assert(...) RUNNER_ASSERT_(RUNNER_TRUE_, __VA_ARGS__)
#define cr_assert_not(...) RUNNER_ASSERT_(RUNNER_FALSE_, __VA_ARGS__)
#define cr_assert_null(...) RUNNER_ASSERT_(RUNNER_COMPARE_, ==, NULL, __VA_ARGS__)
#define cr_assert_not_null(...) RUNNER_ASSERT_(RUNNER_COMPARE_, !=, NULL, __VA_ARGS__)
#define cr_assert_fail(...) RUNNER_ASSERT_(RUNNER_TRUE_, false, __VA_ARGS__)
#define cr_assert_eq(...) RUNNER_ASSERT_(RUNNER_COMPARE_, ==, __VA_ARGS__)
#define cr_assert_neq(...) RUNNER_ASSERT_(RUNNER_COMPARE_, !=, __VA_ARGS__)
#define cr_assert_lt(...) RUNNER_ASSERT_(RUNNER_COMPARE_, <, __VA_ARGS__)
#define cr_assert_leq(...) RUNNER_ASSERT_(RUNNER_COMPARE_, <=, __VA_ARGS__)
#define cr_assert_gt(...) RUNNER_ASSERT_(RUNNER_COMPARE_, >, __VA_ARGS__)
#define cr_assert_geq(...) RUNNER_ASSERT_(RUNNER_COMPARE_, >=, __VA_ARGS__)
#define cr_assert_arr_eq(...) RUNNER_ASSERT_(RUNNER_BYTES_, ==, __VA_ARGS__)
#define cr_assert_arr_neq(...) RUNNER_ASSERT_(RUNNER_BYTES_, !=, __VA_ARGS__)
#define cr_assert_str_eq(...) RUNNER_ASSERT_(RUNNER_TEXT_, __VA_ARGS__)
#define cr_assert_float_eq(...) RUNNER_ASSERT_(RUNNER_NEAR_, __VA_ARGS__)

#define cr_expect(...) RUNNER_EXPECT_(RUNNER_TRUE_, __VA_ARGS__)
#define cr_expect_not(...) RUNNER_EXPECT_(RUNNER_FALSE_, __VA_ARGS__)
#define cr_expect_null(...) RUNNER_EXPECT_(RUNNER_COMPARE_, ==, NULL, __VA_ARGS__)
#define cr_expect_not_null(...) RUNNER_EXPECT_(RUNNER_COMPARE_, !=, NULL, __VA_ARGS__)
#define cr_expect_fail(...) RUNNER_EXPECT_(RUNNER_TRUE_, false, __VA_ARGS__)
#define cr_expect_eq(...) RUNNER_EXPECT_(RUNNER_COMPARE_, ==, __VA_ARGS__)
#define cr_expect_neq(...) RUNNER_EXPECT_(RUNNER_COMPARE_, !=, __VA_ARGS__)
#define cr_expect_lt(...) RUNNER_EXPECT_(RUNNER_COMPARE_, <, __VA_ARGS__)
#define cr_expect_leq(...) RUNNER_EXPECT_(RUNNER_COMPARE_, <=, __VA_ARGS__)
#define cr_expect_gt(...) RUNNER_EXPECT_(RUNNER_COMPARE_, >, __VA_ARGS__)
#define cr_expect_geq(...) RUNNER_EXPECT_(RUNNER_COMPARE_, >=, __VA_ARGS__)
#define cr_expect_arr_eq(...) RUNNER_EXPECT_(RUNNER_BYTES_, ==, __VA_ARGS__)
#define cr_expect_arr_neq(...) RUNNER_EXPECT_(RUNNER_BYTES_, !=, __VA_ARGS__)
#define cr_expect_str_eq(...) RUNNER_EXPECT_(RUNNER_TEXT_, __VA_ARGS__)
#define cr_expect_float_eq(...) RUNNER_EXPECT_(RUNNER_NEAR_, __VA_ARGS__)

#endif
