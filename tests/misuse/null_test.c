/* NULL for every pointer that a public function takes. */
#include "tests/support/fixture.h"

#define HEALTH WEFT_TYPE(Health)

/* Calls with no object to report to: each with its arguments, and what it must return. */
#define NULL_HANDLE_CALLS(X)                                                   \
    X(weft_world_validate, (NULL), WEFT_ERR_INVALID)                           \
    X(weft_world_trim, (NULL), WEFT_ERR_INVALID)                               \
    X(weft_world_hash, (NULL), 0)                                              \
    X(weft_world_commands, (NULL), NULL)                                       \
    X(weft_flush, (NULL), WEFT_ERR_INVALID)                                    \
    X(weft_resource_set, (NULL, HEALTH, NULL), WEFT_ERR_INVALID)               \
    X(weft_resource_get, (NULL, HEALTH), NULL)                                 \
    X(weft_type_register, (NULL, HEALTH), WEFT_ERR_INVALID)                    \
    X(weft_type_find, (NULL, "Health"), NULL)                                  \
    X(weft_spawn, (NULL, NULL, 1), WEFT_NO_ENTITY)                             \
    X(weft_clone, (NULL, 1), WEFT_NO_ENTITY)                                   \
    X(weft_despawn, (NULL, 1), WEFT_ERR_INVALID)                               \
    X(weft_set, (NULL, 1, NULL, NULL), WEFT_ERR_INVALID)                       \
    X(weft_add, (NULL, 1, HEALTH), WEFT_ERR_INVALID)                           \
    X(weft_remove, (NULL, 1, HEALTH), WEFT_ERR_INVALID)                        \
    X(weft_get, (NULL, 1, HEALTH), NULL)                                       \
    X(weft_get_mut, (NULL, 1, HEALTH), NULL)                                   \
    X(weft_has, (NULL, 1, HEALTH), false)                                      \
    X(weft_accessor_get, (NULL, 1), NULL)                                      \
    X(weft_accessor_get_many, (NULL, NULL, 0, NULL), WEFT_ERR_INVALID)         \
    X(weft_alive, (NULL, 1), false)                                            \
    X(weft_entity_count, (NULL), 0)                                            \
    X(weft_defer_spawn, (NULL, NULL, 1), WEFT_NO_ENTITY)                       \
    X(weft_defer_despawn, (NULL, 1), WEFT_ERR_INVALID)                         \
    X(weft_defer_set, (NULL, 1, NULL, NULL), WEFT_ERR_INVALID)                 \
    X(weft_defer_add, (NULL, 1, HEALTH), WEFT_ERR_INVALID)                     \
    X(weft_defer_remove, (NULL, 1, HEALTH), WEFT_ERR_INVALID)                  \
    X(weft_query_create, (NULL, NULL), NULL)                                   \
    X(weft_query_count, (NULL), 0)                                             \
    X(weft_query_each, (NULL, idle, NULL), WEFT_ERR_INVALID)                   \
    X(weft_column, (NULL, HEALTH), NULL)                                       \
    X(weft_column_mut, (NULL, HEALTH), NULL)                                   \
    X(weft_lookup, (NULL, 1, HEALTH), NULL)                                    \
    X(weft_lookup_mut, (NULL, 1, HEALTH), NULL)                                \
    X(weft_resource, (NULL, HEALTH), NULL)                                     \
    X(weft_resource_mut, (NULL, HEALTH), NULL)                                 \
    X(weft_view_alive, (NULL, 1), false)                                       \
    X(weft_view_each, (NULL, NULL, idle, NULL), WEFT_ERR_INVALID)              \
    X(weft_schedule_create, (NULL, NULL), NULL)                                \
    X(weft_schedule_run, (NULL, 1, NULL), WEFT_ERR_INVALID)                    \
    X(weft_system_add, (NULL, &(weft_system_desc){0}), WEFT_ERR_INVALID)       \
    X(weft_system_remove, (NULL, "move"), WEFT_ERR_INVALID)                    \
    X(weft_system_replace, (NULL, &(weft_system_desc){0}), WEFT_ERR_INVALID)   \
    X(weft_hook_replace, (NULL, &(weft_hook_desc){0}), WEFT_ERR_INVALID)       \
    X(weft_tracker_replace, (NULL, &(weft_tracker_desc){0}), WEFT_ERR_INVALID) \
    X(weft_hook_cause, (NULL), WEFT_CAUSE_CHANGE)                              \
    X(weft_system_enable, (NULL, "move", true), WEFT_ERR_INVALID)              \
    X(weft_system_find, (NULL, "move"), NULL)                                  \
    X(weft_profile_start, (NULL, NULL), WEFT_ERR_INVALID)                      \
    X(weft_profile_stop, (NULL), WEFT_ERR_INVALID)                             \
    X(weft_profile_read, (NULL), NULL)                                         \
    X(weft_profile_write, (NULL, WEFT_PROFILE_HTML, NULL), WEFT_ERR_INVALID)   \
    X(weft_verify, (NULL, NULL), WEFT_ERR_INVALID)

static bool returned_expected;

#define NULL_HANDLE_TEST(function, arguments, answer)                   \
    static void call_##function(void) {                                 \
        returned_expected = function arguments == (answer);             \
    }                                                                   \
    Test(null, function##_prints_a_message) {                           \
        ASSERT_MENTIONS(stderr_of(call_##function), #function, "NULL"); \
        ASSERT_EQ(returned_expected, true);                             \
    }
NULL_HANDLE_CALLS(NULL_HANDLE_TEST)

static void destroy_nothing(void) {
    weft_world_destroy(NULL);
    weft_query_destroy(NULL);
    weft_schedule_destroy(NULL);
    weft_pool_destroy(NULL);
}

Test(null, destroying_it_does_nothing) {
    ASSERT_TEXT(stderr_of(destroy_nothing), "");
}

Test(null, a_null_world_has_a_last_error_and_a_null_pool_one_thread) {
    cr_assert_not_null(weft_last_error(NULL));
    ASSERT_EQ(weft_pool_threads(NULL), 1);
}

#define ASSERT_INVALID(function, ...) \
    ASSERT_FAILS(function(__VA_ARGS__), WEFT_ERR_INVALID, #function, "NULL")
#define ASSERT_NO_RESULT(function, ...) \
    ASSERT_REFUSED(function(__VA_ARGS__), WEFT_ERR_INVALID, #function, "NULL")

WORLD_TEST(null, is_refused_for_a_type_in_a_change) {
    const weft_entity entity = spawn_health(1);
    const uint64_t before = weft_world_hash(world);
    ASSERT_INVALID(weft_type_register, world, NULL);
    ASSERT_INVALID(weft_resource_set, world, NULL, &entity);
    ASSERT_INVALID(weft_set, world, entity, NULL, &entity);
    ASSERT_INVALID(weft_add, world, entity, NULL);
    ASSERT_INVALID(weft_remove, world, entity, NULL);
    ASSERT_INVALID(weft_defer_set, commands, entity, NULL, &entity);
    ASSERT_INVALID(weft_defer_add, commands, entity, NULL);
    ASSERT_INVALID(weft_defer_remove, commands, entity, NULL);
    ASSERT_OK(weft_flush(world));
    ASSERT_EQ(weft_world_hash(world), before);
}

WORLD_TEST(null, is_refused_for_a_type_in_a_read) {
    const weft_entity entity = spawn_health(1);
    ASSERT_NO_RESULT(weft_get, world, entity, NULL);
    ASSERT_NO_RESULT(weft_get_mut, world, entity, NULL);
    ASSERT_NO_RESULT(weft_has, world, entity, NULL);
    ASSERT_NO_RESULT(weft_resource_get, world, NULL);
    ASSERT_NO_RESULT(weft_type_find, world, NULL);
}

WORLD_TEST(null, is_refused_for_the_name_of_a_type_in_a_read) {
    const weft_type nameless = {.size = 4};
    ASSERT_REFUSED(weft_get(world, spawn_health(1), &nameless), WEFT_ERR_INVALID, "name");
    ASSERT_REFUSED(weft_resource_get(world, &nameless), WEFT_ERR_INVALID, "name");
}

WORLD_TEST(null, is_refused_for_the_values_of_a_spawn) {
    ASSERT_NO_RESULT(weft_spawn, world, NULL, 1);
    ASSERT_NO_RESULT(weft_spawn, world, &(weft_value){0}, 1);
    ASSERT_NO_RESULT(weft_defer_spawn, commands, NULL, 1);
    ASSERT_NO_RESULT(weft_defer_spawn, commands, &(weft_value){0}, 1);
    ASSERT_EQ(spawn_health(1), 1);
}

WORLD_TEST(null, is_refused_for_the_callback_of_a_loop) {
    spawn_health(1);
    ASSERT_INVALID(weft_query_each, QUERY(WEFT_READ(Health)), NULL, NULL);
}

enum { VIEW_CALLS = 8 };

static bool call_view_with_null(weft_view *view, int call) {
    switch (call) {
    case 0:
        return !weft_column(view, NULL);
    case 1:
        return !weft_column_mut(view, NULL);
    case 2:
        return !weft_lookup(view, 1, NULL);
    case 3:
        return !weft_lookup_mut(view, 1, NULL);
    case 4:
        return !weft_resource(view, NULL);
    case 5:
        return !weft_resource_mut(view, NULL);
    case 6:
        return weft_view_each(view, NULL, idle, NULL) == WEFT_ERR_INVALID;
    default:
        return weft_view_each(view, view->context, NULL, NULL) == WEFT_ERR_INVALID;
    }
}

static void pass_null_to_view(weft_view *view) {
    returned_expected = call_view_with_null(view, *(const int *)view->args);
}

FRAME_TEST(null, is_refused_for_an_argument_of_a_view) {
    spawn_health(1);
    weft_query *query = QUERY(WEFT_READ(Health));
    SYSTEM(.name = "careless", .each = pass_null_to_view, .terms = {WEFT_READ(Health)},
           .queries = {query}, .context = query);
    for (int call = 0; call < VIEW_CALLS; call++) {
        ASSERT_FAILS(weft_schedule_run(schedule, 1, &call), WEFT_ERR_INVALID, "careless", "NULL");
        cr_assert(returned_expected, "call %d", call);
    }
}

FIXTURE_TEST(null, is_refused_for_a_system_or_its_name, .threads = 1) {
    ASSERT_FAILS(weft_system_add(schedule, NULL), WEFT_ERR_INVALID, "name");
    ASSERT_INVALID(weft_system_remove, schedule, NULL);
    ASSERT_INVALID(weft_system_enable, schedule, NULL, true);
    ASSERT_NO_RESULT(weft_system_find, schedule, NULL);
}
