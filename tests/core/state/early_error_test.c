/* An error must be reported before the callback can crash on what its failed call returned. */
#include "tests/support/child.h"
#include "tests/support/fixture.h"
#include "tests/support/rendezvous.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

typedef struct Table {
    int *cells;
} Table;
WEFT_COMPONENT(Table);

typedef Position Split;
WEFT_COMPONENT(Split, .split = true,
               .fields = WEFT_FIELDS(WEFT_FIELD(Position, x, WEFT_KIND_I32),
                                     WEFT_FIELD(Position, y, WEFT_KIND_I32)));

static weft_entity parent;

/* Each mistake returns the pointer that a program would dereference. */
static const void *forget_resource(weft_view *view) {
    return WEFT_RESOURCE(view, Table)->cells;
}

static const void *miss_resource(weft_view *view) {
    return *(int *const *)weft_resource(view, WEFT_TYPE(Score));
}

static const void *forget_column(weft_view *view) {
    return WEFT_COLUMN(view, Table)->cells;
}

static const void *forget_lookup(weft_view *view) {
    return WEFT_LOOKUP(view, parent, Table)->cells;
}

static const void *forget_parent(weft_view *view) {
    const Table *table = WEFT_PARENT_VALUE(view, 0, Table);
    return table ? table->cells : NULL;
}

static const void *forget_events(weft_view *view) {
    size_t count;
    const Table *tables = WEFT_EVENTS(view, Table, &count);
    return tables ? tables->cells : NULL;
}

static const void *take_split_whole(weft_view *view) {
    return *(int *const *)weft_column(view, WEFT_TYPE(Split));
}

static const void *ask_for_too_much(weft_view *view) {
    return WEFT_SCRATCH(view, int, SIZE_MAX);
}

static const struct {
    const void *(*make)(weft_view *view);
    const char *call;
} mistakes[] = {{forget_resource, "weft_resource"},   {miss_resource, "weft_resource"},
                {forget_column, "weft_column"},       {forget_lookup, "weft_lookup"},
                {forget_parent, "weft_parent_value"}, {forget_events, "weft_events"},
                {take_split_whole, "weft_column"},    {ask_for_too_much, "weft_scratch"}};

static size_t mistake;

__attribute__((no_sanitize("undefined"))) static void follow(const void *pointer) {
    (void)*(const volatile char *)pointer; /* NOLINT(clang-analyzer-core.NullDereference) */
}

static void make_mistake(weft_view *view) {
    follow(mistakes[mistake].make(view));
}

#define TERMS WEFT_READ(Split), WEFT_READ_RESOURCE(Score)

static void run_system(weft_system_desc desc) {
    desc.name = "careless";
    weft_system_run(world, pool, &desc, 0, NULL);
}

static void in_system(void) {
    run_system((weft_system_desc){.each = make_mistake, .terms = {TERMS}, .grain = 1});
}

static void start_ranges(weft_view *view) {
    weft_parallel_for(view, 64, 1, make_mistake, NULL);
}

static void in_range(void) {
    run_system((weft_system_desc){.run = start_ranges, .terms = {WEFT_READ_RESOURCE(Score)}});
}

static void in_loop(void) {
    weft_query_each(QUERY(TERMS), make_mistake, NULL);
}

static void in_parallel_loop(void) {
    weft_query_each_on(QUERY(TERMS), pool, 1, make_mistake, NULL);
}

static void in_iterator(void) {
    WEFT_FOR(view, QUERY(TERMS)) make_mistake(view);
}

static void in_hook(void) {
    weft_hook_create(
        world, &(weft_hook_desc){.name = "careless", .terms = {TERMS}, .on_remove = make_mistake});
    weft_defer_despawn(weft_world_commands(world), parent + 1);
    weft_flush(world);
}

static void write_message(weft_status status, const char *message, void *context) {
    (void)status, (void)context;
    dprintf(STDERR_FILENO, "handled: %s\n", message);
}

static weft_world_desc world_desc;
static unsigned threads;
static void (*place)(void);
static int result;

static void make_world(void) {
    static int cell;
    world = weft_world_create(&world_desc);
    pool = weft_pool_create(&(weft_pool_desc){.threads = threads, .shake = threads});
    WEFT_RESOURCE_SET(world, Table, &cell);
    parent = WEFT_SPAWN(world, WEFT_VALUE(Table, &cell));
    for (int i = 0; i < 64; i++)
        weft_set_parent(world, WEFT_SPAWN(world, WEFT_VALUE(Split, 1, 1)), parent);
}

static void crash(void) {
    static char buffer[BUFSIZ];
    REQUIRE(setvbuf(stderr, buffer, _IOFBF, sizeof buffer) == 0);
    make_world();
    place();
}

static void crash_a_child(void) {
    result = in_child(crash);
}

static size_t lines_in(const char *text) {
    size_t count = 0;
    for (; *text; text++)
        count += *text == '\n';
    return count;
}

static void assert_reported_once_before_the_crash(const char *call) {
    const char *text = stderr_of(crash_a_child);
    cr_assert_eq(result, -SIGSEGV, "mistake %zu gave %d: %s", mistake, result, text);
    ASSERT_MENTIONS(text, world_desc.on_error ? "handled: " : "weft: ", call);
    ASSERT_EQ(lines_in(text), 1);
}

static void try_every_mistake_everywhere(void) {
    void (*const places[])(void) = {in_system,        in_range,    in_loop,
                                    in_parallel_loop, in_iterator, in_hook};
    for (size_t i = 0; i < LENGTH(places); i++) {
        place = places[i];
        for (mistake = 0; mistake < LENGTH(mistakes); mistake++)
            assert_reported_once_before_the_crash(mistakes[mistake].call);
    }
}

Test(early_error, the_default_handler_prints_before_a_crash_on_any_thread) {
    for (threads = 1; threads <= 4; threads += 3)
        try_every_mistake_everywhere();
}

Test(early_error, a_checked_world_calls_any_handler_before_a_crash) {
    world_desc = (weft_world_desc){.checked = true, .on_error = write_message};
    threads = 4;
    try_every_mistake_everywhere();
}

static void read_an_entity(void *value, void *context) {
    (void)value, (void)context;
    follow(WEFT_GET(world, parent, Table));
}

static void in_a_types_callback(void) {
    static const weft_type type = {
        .name = "Curious", .size = 4, .align = 4, .destroy = read_an_entity};
    weft_defer_despawn(weft_world_commands(world),
                       weft_spawn(world, &(weft_value){&type, NULL}, 1));
    weft_flush(world);
}

Test(early_error, a_call_that_is_refused_to_a_types_callback_is_reported_before_a_crash) {
    threads = 1;
    place = in_a_types_callback;
    assert_reported_once_before_the_crash("weft_get");
    world_desc = (weft_world_desc){.checked = true, .on_error = write_message};
    assert_reported_once_before_the_crash("weft_get");
}

static rendezvous second_failed;

static void fail_late(weft_view *view) {
    if (threads > 1 && !world_desc.checked) rendezvous_await(&second_failed, 1);
    miss_resource(view);
}

static void fail_in_ranges(weft_view *view) {
    forget_resource(view);
}

static void fail_early(weft_view *view) {
    forget_resource(view);
    weft_parallel_for(view, 8, 1, fail_in_ranges, NULL);
    rendezvous_arrive(&second_failed);
}

static void run_two_frames(void) {
    make_world();
    schedule = weft_schedule_create(world, &(weft_schedule_desc){.pool = pool});
    SYSTEM(.name = "first", .run = fail_late, .terms = {WEFT_READ_RESOURCE(Score)});
    SYSTEM(.name = "second", .each = fail_early, .terms = {WEFT_READ(Split)}, .grain = 1);
    for (int frame = 0; frame < 2; frame++) {
        second_failed = (rendezvous){0};
        ASSERT_EQ(run_frame(), WEFT_ERR_ABSENT);
        ASSERT_MENTIONS(weft_last_error(world), "first", "Score");
    }
    weft_world_destroy(world);
    weft_pool_destroy(pool);
}

Test(early_error, each_cause_is_reported_once_a_frame_and_the_first_in_serial_order_is_the_result) {
    for (threads = 1; threads <= 8; threads *= 2) {
        world_desc = (weft_world_desc){0};
        ASSERT_EQ(lines_in(stderr_of(run_two_frames)), 2 * 2);
        world_desc = (weft_world_desc){.checked = true, .on_error = write_message};
        ASSERT_EQ(lines_in(stderr_of(run_two_frames)), 2 * 2);
    }
}

static void inspect_world(weft_status status, const char *message, void *calls) {
    ++*(int *)calls;
    ASSERT_EQ(status, WEFT_ERR_ACCESS);
    ASSERT_TEXT(weft_last_error(world), message);
    ASSERT_EQ(weft_entity_count(world), 65);
    cr_assert(WEFT_GET(world, parent, Table));
    ASSERT_EQ(weft_world_validate(world), WEFT_OK);
    ASSERT_EQ(weft_despawn(world, parent), WEFT_ERR_BUSY);
    cr_assert_neq(weft_defer_despawn(weft_world_commands(world), parent), WEFT_OK);
}

static void spawn_and_fail(weft_view *view) {
    WEFT_DEFER_SPAWN(view->commands, WEFT_VALUE(Health, 1));
    if (view->first) forget_resource(view);
    WEFT_DEFER_SPAWN(view->commands, WEFT_VALUE(Health, 1));
}

Test(early_error, a_handler_that_is_called_early_may_read_the_world_and_not_change_it) {
    int calls = 0;
    world_desc =
        (weft_world_desc){.checked = true, .on_error = inspect_world, .error_context = &calls};
    threads = 1;
    make_world();
    run_system((weft_system_desc){
        .each = spawn_and_fail, .terms = {WEFT_READ(Split)}, .grain = 1, .defers = true});
    ASSERT_EQ(calls, 1);
    ASSERT_EQ(weft_entity_count(world), 65 + 2 * 64);
    weft_world_destroy(world);
    weft_pool_destroy(pool);
}
