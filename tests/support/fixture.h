/*
 * The world that most tests use. Each test has a process, and so globals, of its own.
 *
 * After its body, every test checks that it accounted for each error, that the world is valid,
 * and that destroying it frees every byte and destroys every owning value exactly once.
 */
#ifndef TESTS_FIXTURE_H
#define TESTS_FIXTURE_H

#include "tests/support/checks.h"
#include "tests/support/components.h"
#include "tests/support/heap.h"
#include "tests/support/owned.h"

#include <weft/weft.h>

extern weft_world *world;
extern weft_commands *commands; /* The world's own buffer. */
extern weft_schedule *schedule; /* Named "update"; NULL in a WORLD_TEST. */
extern weft_pool *pool;
extern test_heap heap;
extern error_log errors;

typedef struct fixture_desc {
    unsigned threads; /* 0: no schedule. 1: a schedule with no pool. */
    uint64_t shake;
    bool checked;
    weft_id_provider id_provider;
} fixture_desc;

void fixture_open(fixture_desc desc);
void fixture_close(void);

/* Replaces the world with a fresh one, after the checks that end a test. */
void fixture_reopen(fixture_desc desc);

/* Destroys the world early, for a test that looks at what happens then. */
void destroy_world(void);

/* A further world, which shares the heap and the error log. The caller destroys it. */
weft_world *another_world(void);

/* The checks are in the test itself, since Criterion does not count a failure in `.fini`. */
#define RUN_IN_FIXTURE_(suite, name, body, ...)    \
    Test(suite, name) {                            \
        fixture_open((fixture_desc){__VA_ARGS__}); \
        body();                                    \
        fixture_close();                           \
    }

/* `...` are members of a fixture_desc. */
#define FIXTURE_TEST(suite, name, ...)                        \
    static void suite##_##name(void);                         \
    RUN_IN_FIXTURE_(suite, name, suite##_##name, __VA_ARGS__) \
    static void suite##_##name(void)

#define WORLD_TEST(suite, name) FIXTURE_TEST(suite, name, .threads = 0)

/* A test of a schedule, which must hold on any number of threads and under any timing. */
#define FRAME_TEST(suite, name)                                                          \
    static void suite##_##name(void);                                                    \
    RUN_IN_FIXTURE_(suite, name##_on_1, suite##_##name, .threads = 1)                    \
    RUN_IN_FIXTURE_(suite, name##_on_2, suite##_##name, .threads = 2)                    \
    RUN_IN_FIXTURE_(suite, name##_on_3, suite##_##name, .threads = 3, .shake = __LINE__) \
    RUN_IN_FIXTURE_(suite, name##_on_8, suite##_##name, .threads = 8, .shake = __LINE__) \
    static void suite##_##name(void)

#define ASSERT_OK(call) check_ok(CHECK_SITE(#call), &errors, call)

/* The oldest error not yet accounted for has this status, and its message all these words. */
#define ASSERT_REPORTED(status, ...) \
    check_reported(CHECK_SITE("the report"), &errors, status, WORDS(__VA_ARGS__))

/* The call returns `status`, and reports it. */
#define ASSERT_FAILS(call, status, ...) \
    (check_equal(CHECK_SITE(#call), call, status), ASSERT_REPORTED(status, __VA_ARGS__))

/* The call returns 0, false or NULL, and reports `status`. */
#define ASSERT_REFUSED(call, status, ...) \
    (check_equal(CHECK_SITE(#call), !!(call), 0), ASSERT_REPORTED(status, __VA_ARGS__))

#define QUERY(...) weft_query_create(world, &(weft_query_desc){.terms = {__VA_ARGS__}})
#define TRY_SYSTEM(...) weft_system_add(schedule, &(weft_system_desc){__VA_ARGS__})
#define SYSTEM(...) ASSERT_OK(TRY_SYSTEM(__VA_ARGS__))

/* One frame of `schedule`. */
weft_status run_frame(void);

/* A callback that does nothing. */
void idle(weft_view *view);

/* Runs `each` over a query of the terms, and returns the loop's status. */
#define EACH(each, context, ...) each_once(QUERY(__VA_ARGS__), each, context)
weft_status each_once(weft_query *query, weft_view_fn *each, void *context);

/* An entity with Health alone. */
weft_entity spawn_health(int32_t points);

/* Entities with Position {i, 0} and Health {i}, for i below `count`. Returns the first. */
weft_entity spawn_crowd(size_t count);

/* The entity's Health, which it must have. */
int32_t health_of(weft_entity entity);

/* The resource Score, which must be set. */
int64_t score(void);

/* A query of the one term visits exactly these entities, in this order. */
#define ASSERT_ROWS(term, ...) \
    check_rows(CHECK_SITE(#term), term, (const weft_entity[]){__VA_ARGS__, WEFT_NO_ENTITY})
void check_rows(const check_site *site, weft_term term, const weft_entity *expected);

/* A snapshot of the world would not differ from this one. */
#define ASSERT_WORLD_AS_IN(snapshot) check_world_as_in(CHECK_SITE(#snapshot), snapshot)
void check_world_as_in(const check_site *site, const weft_snapshot *expected);

/* How many entities have `type`. */
size_t count_with(const weft_type *type);

/* A type named after `number`, whose descriptor lasts until the next call. */
const weft_type *numbered_type(size_t number, size_t size);

/* An entity with the numbered tag of each bit that is set. */
weft_entity spawn_combination(uint32_t bits);

bool is_aligned(const void *pointer, size_t align);
bool is_zeroed(const void *memory, size_t size);

#endif
