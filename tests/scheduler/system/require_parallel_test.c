/* Which terms leave a system parallel, and where those that only a system can have are refused. */
#include "tests/support/fixture.h"

#define TRY_PARALLEL(...) \
    TRY_SYSTEM(.name = "hot", .each = idle, .require_parallel = true, __VA_ARGS__)
#define SCHEDULE_TEST(name) FIXTURE_TEST(require_parallel, name, .threads = 1)

static void merge_nothing(void *into, void *partial, void *context) {
    (void)into;
    (void)partial;
    (void)context;
}

static const weft_reducer reducer = {.merge = merge_nothing};

SCHEDULE_TEST(the_term_that_makes_it_serial_is_named) {
    ASSERT_FAILS(TRY_PARALLEL(.terms = {WEFT_WRITE_RESOURCE(Score)}), WEFT_ERR_INVALID, "hot",
                 "WEFT_WRITE_RESOURCE(Score)", "WEFT_REDUCE");
    ASSERT_FAILS(TRY_PARALLEL(.terms = {WEFT_WRITE_OTHERS(Health)}), WEFT_ERR_INVALID,
                 "WEFT_WRITE_OTHERS(Health)", "WEFT_SEND_EVENTS");
    ASSERT_FAILS(TRY_PARALLEL(.terms = {WEFT_WRITE(Health), WEFT_READ_OTHERS(Health)}),
                 WEFT_ERR_INVALID, "WEFT_READ_OTHERS(Health)", "WEFT_READ_PARENT");
    cr_assert_null(weft_system_find(schedule, "hot"));
    cr_assert_null(weft_type_find(world, "Score"));
}

SCHEDULE_TEST(other_causes_are_named) {
    weft_query *writer = QUERY(WEFT_WRITE(Health));
    weft_query *parts = QUERY(WEFT_WRITE_PARTS(Score));
    ASSERT_FAILS(TRY_PARALLEL(.queries = {writer}), WEFT_ERR_INVALID, "Health", "queries");
    ASSERT_FAILS(TRY_PARALLEL(.queries = {parts}), WEFT_ERR_INVALID, "Score", "queries");
    ASSERT_FAILS(TRY_PARALLEL(.serial = true), WEFT_ERR_INVALID, ".serial");
    ASSERT_FAILS(TRY_PARALLEL(.main_thread = true), WEFT_ERR_INVALID, ".main_thread");
    ASSERT_FAILS(TRY_SYSTEM(.name = "hot", .run = idle, .require_parallel = true), WEFT_ERR_INVALID,
                 ".each");
}

SCHEDULE_TEST(the_parallel_forms_pass) {
    ASSERT_OK(TRY_PARALLEL(.terms = {WEFT_WRITE(Position), WEFT_READ_PARENT(Position),
                                     WEFT_SEND_EVENTS(Target), WEFT_READ_INBOX(Health),
                                     WEFT_REDUCE(Score, &reducer), WEFT_WRITE_PARTS(Owned)}));
    cr_assert_null(weft_system_find(schedule, "hot")->serial_reason);
}

SCHEDULE_TEST(only_a_system_has_the_terms_of_a_system) {
    const weft_entity entity = spawn_health(1);
    const weft_term terms[] = {WEFT_SEND_EVENTS(Score), WEFT_READ_EVENTS(Score),
                               WEFT_READ_INBOX(Score), WEFT_READ_PARENT(Score),
                               WEFT_REDUCE(Score, &reducer)};
    const char *const names[] = {"WEFT_SEND_EVENTS(Score)", "WEFT_READ_EVENTS(Score)",
                                 "WEFT_READ_INBOX(Score)", "WEFT_READ_PARENT(Score)",
                                 "WEFT_REDUCE(Score)"};
    for (size_t i = 0; i < LENGTH(terms); i++) {
        const weft_hook_desc hook = {
            .name = "hook", .terms = {WEFT_WITH(Health), terms[i]}, .on_add = idle};
        ASSERT_REFUSED(QUERY(terms[i]), WEFT_ERR_INVALID, names[i], "system");
        ASSERT_REFUSED(weft_hook_create(world, &hook), WEFT_ERR_INVALID, names[i], "system");
        ASSERT_REFUSED(weft_matches(world, entity, terms[i]), WEFT_ERR_INVALID, names[i], "system");
        ASSERT_FAILS(TRY_PARALLEL(.terms = {WEFT_OPTIONAL(terms[i])}), WEFT_ERR_INVALID, names[i],
                     "WEFT_OPTIONAL");
    }
}

SCHEDULE_TEST(terms_on_rows_need_rows) {
    ASSERT_FAILS(TRY_SYSTEM(.name = "one", .run = idle, .terms = {WEFT_READ_INBOX(Score)}),
                 WEFT_ERR_INVALID, "WEFT_READ_INBOX(Score)", ".each");
    ASSERT_FAILS(TRY_SYSTEM(.name = "one", .run = idle, .terms = {WEFT_READ_PARENT(Score)}),
                 WEFT_ERR_INVALID, "WEFT_READ_PARENT(Score)", ".each");
    ASSERT_FAILS(TRY_PARALLEL(.pairs = {.self = true}, .terms = {WEFT_READ_PARENT(Score)}),
                 WEFT_ERR_INVALID, "WEFT_READ_PARENT(Score)", "pairs");
}
