/* Loops on several threads outside a schedule: on a pool, or on the user's own. */
#include "tests/support/fixture.h"
#include "tests/support/rendezvous.h"

#include <stdatomic.h>

enum { CROWD = 1000, THREADS = 4 };

typedef struct batch_share {
    weft_batches *batches;
    size_t count;
    atomic_size_t next;
} batch_share;

static void *run_from_the_back(void *context) {
    batch_share *work = context;
    for (size_t turn; (turn = atomic_fetch_add(&work->next, 1)) < work->count;)
        weft_batch_run(work->batches, work->count - 1 - turn);
    return NULL;
}

static void run_batches_on_threads(weft_batches *batches, size_t count, void *context) {
    (void)context;
    batch_share work = {batches, count, 0};
    pthread_t threads[THREADS];
    for (size_t i = 0; i < THREADS; i++)
        ASSERT_EQ(pthread_create(&threads[i], NULL, run_from_the_back, &work), 0);
    for (size_t i = 0; i < THREADS; i++)
        ASSERT_EQ(pthread_join(threads[i], NULL), 0);
}

static void run_no_batch(weft_batches *batches, size_t count, void *context) {
    (void)batches;
    (void)count;
    (void)context;
}

static void heal(weft_view *view) {
    Health *health = WEFT_COLUMN_MUT(view, Health);
    for (size_t i = 0; i < view->count; i++)
        health[i].points++;
}

FRAME_TEST(each_on, visits_each_row_once_and_then_allocates_nothing) {
    weft_query *query = QUERY(WEFT_WRITE(Health));
    ASSERT_OK(weft_query_each_on(query, pool, 0, heal, NULL));
    spawn_crowd(CROWD);
    const weft_entity loner = spawn_health(7);
    ASSERT_OK(weft_query_each_on(query, pool, 10, heal, NULL));
    const size_t calls = heap.calls;
    ASSERT_OK(weft_query_each_on(query, pool, 0, heal, NULL));
    ASSERT_EQ(heap.calls, calls);
    for (int32_t i = 0; i < CROWD; i++)
        ASSERT_EQ(health_of((weft_entity)i + 1), i + 2);
    ASSERT_EQ(health_of(loner), 9);
}

static void meet(weft_view *view) {
    rendezvous_meet(view->context, (unsigned)WEFT_COLUMN(view, Health)->points);
}

FIXTURE_TEST(each_on, runs_batches_at_once, .threads = 3, .shake = 1) {
    for (int i = 0; i < 3; i++)
        spawn_health(3);
    rendezvous point = {0};
    ASSERT_OK(weft_query_each_on(QUERY(WEFT_READ(Health)), pool, 1, meet, &point));
    ASSERT_EQ(rendezvous_met(&point, 3), true);
}

WORLD_TEST(batches, runs_batches_at_once_on_as_many_threads_as_come) {
    for (int i = 0; i < THREADS; i++)
        spawn_health(THREADS);
    rendezvous point = {0};
    ASSERT_OK(
        weft_query_each_batch(QUERY(WEFT_READ(Health)), run_batches_on_threads, 1, meet, &point));
    ASSERT_EQ(rendezvous_met(&point, THREADS), true);
}

/* Replaces a third of the entities, and has every batch set one entity's Score. */
static void spawn_replacements(weft_view *view) {
    const Health *health = WEFT_COLUMN(view, Health);
    for (size_t i = 0; i < view->count; i++) {
        if (health[i].points % 3 != 1) continue;
        const weft_entity child = WEFT_DEFER_SPAWN(view->commands, NEW_OWNED(health[i].points));
        WEFT_DEFER_SET(view->commands, child, Target, view->entities[i]);
        weft_defer_despawn(view->commands, view->entities[i]);
    }
    WEFT_DEFER_SET(view->commands, 1, Score, (int64_t)view->entities[0]);
}

/* Uses the fixture's pool if `run_batches` is NULL. */
static uint64_t hash_after_replacing(fixture_desc desc, weft_batches_fn *run_batches) {
    fixture_reopen(desc);
    spawn_crowd(CROWD);
    ASSERT_OK(WEFT_DEFER_SET(commands, 1, Score, -1));
    weft_query *query = QUERY(WEFT_READ(Health));
    ASSERT_OK(run_batches ? weft_query_each_batch(query, run_batches, 50, spawn_replacements, NULL)
                          : weft_query_each_on(query, pool, 50, spawn_replacements, NULL));
    ASSERT_EQ(count_with(WEFT_TYPE(Target)), 0);
    ASSERT_OK(WEFT_DEFER_ADD(commands, 3, Frozen));
    ASSERT_OK(weft_flush(world));

    /*
     * Eight blocks of three batches give 25 lanes, since the count is rounded up to an odd number.
     */
    ASSERT_EQ(WEFT_GET(world, CROWD + 1, Target)->entity, 2);
    ASSERT_EQ(WEFT_GET(world, CROWD + 2, Target)->entity, 53);
    ASSERT_EQ(WEFT_GET(world, CROWD + 26, Target)->entity, 5);
    ASSERT_EQ(WEFT_GET(world, 1, Score)->total, 997);
    return weft_world_hash(world);
}

WORLD_TEST(each_on, gives_the_same_commands_and_ids_on_any_threads) {
    const uint64_t serial = hash_after_replacing((fixture_desc){0}, NULL);
    ASSERT_EQ(hash_after_replacing((fixture_desc){.threads = 2}, NULL), serial);
    ASSERT_EQ(hash_after_replacing((fixture_desc){.threads = 3, .shake = 1}, NULL), serial);
    ASSERT_EQ(hash_after_replacing((fixture_desc){.threads = 8, .shake = 2}, NULL), serial);
    ASSERT_EQ(hash_after_replacing((fixture_desc){.threads = 2, .checked = true}, NULL), serial);
    ASSERT_EQ(hash_after_replacing((fixture_desc){0}, run_batches_on_threads), serial);
    ASSERT_EQ(hash_after_replacing((fixture_desc){0}, run_no_batch), serial);
}

static void measure(weft_view *view) {
    size_t *sizes = view->context;
    sizes[view->entities[0]] = view->count;
}

static void run_and_count_batches(weft_batches *batches, size_t count, void *context) {
    *(size_t *)context = count;
    run_batches_on_threads(batches, count, context);
}

WORLD_TEST(batches, makes_batches_of_at_most_the_grain_and_of_one_archetype) {
    spawn_crowd(7);
    for (int32_t i = 0; i < 4; i++)
        spawn_health(i);
    size_t sizes[12] = {0};
    ASSERT_OK(
        weft_query_each_batch(QUERY(WEFT_READ(Health)), run_and_count_batches, 3, measure, sizes));
    const size_t expected[12] = {[0] = 5, [1] = 3, [4] = 3, [7] = 1, [8] = 3, [11] = 1};
    for (size_t i = 0; i < LENGTH(sizes); i++)
        ASSERT_EQ(sizes[i], expected[i]);
}

static void add_to_predecessor(weft_view *view) {
    Health *health = WEFT_COLUMN_MUT(view, Health);
    const Health *before = WEFT_LOOKUP(view, view->entities[0] - 1, Health);
    health->points = (before ? before->points : 0) + 2;
}

static void fold_into_resource(weft_view *view) {
    Score *total = WEFT_RESOURCE_MUT(view, Score);
    total->total = total->total + 1 == (int64_t)view->entities[0] ? total->total + 1 : -CROWD;
}

static void fold_into_first(weft_view *view) {
    Position *first = WEFT_LOOKUP_MUT(view, 1, Position);
    first->y = first->y + 1 == (int32_t)view->entities[0] ? first->y + 1 : -CROWD;
}

FRAME_TEST(each_on, goes_in_order_where_the_query_would_race_with_itself) {
    spawn_crowd(CROWD);
    ASSERT_OK(WEFT_RESOURCE_SET(world, Score, 0));
    weft_query *reader = QUERY(WEFT_WRITE(Health), WEFT_READ_OTHERS(Health));
    ASSERT_OK(weft_query_each_on(reader, pool, 1, add_to_predecessor, NULL));
    ASSERT_EQ(health_of(CROWD), 2 * CROWD);
    weft_query *writer = QUERY(WEFT_WRITE_OTHERS(Position));
    ASSERT_OK(weft_query_each_on(writer, pool, 1, fold_into_first, NULL));
    ASSERT_EQ(WEFT_GET(world, 1, Position)->y, CROWD);
    weft_query *folder = QUERY(WEFT_WRITE_RESOURCE(Score));
    ASSERT_OK(weft_query_each_batch(folder, run_batches_on_threads, 1, fold_into_resource, NULL));
    ASSERT_EQ(score(), CROWD);
}

static weft_entity count_up(const weft_world *asking, weft_entity suggested, void *context) {
    (void)asking;
    (void)suggested;
    return ++*(weft_entity *)context;
}

static void spawn_follower(weft_view *view) {
    WEFT_DEFER_SPAWN(view->commands, WEFT_VALUE(Target, view->entities[0]));
}

WORLD_TEST(batches, asks_an_id_provider_in_serial_order) {
    weft_entity latest = 0;
    weft_world *own = weft_world_create(
        &(weft_world_desc){.id_provider = {.create = count_up, .context = &latest}});
    for (size_t i = 0; i < CROWD; i++)
        weft_spawn(own, NULL, 0);
    ASSERT_OK(weft_query_each_batch(weft_query_create(own, NULL), run_batches_on_threads, 1,
                                    spawn_follower, NULL));
    ASSERT_OK(weft_flush(own));
    for (weft_entity entity = 1; entity <= CROWD; entity++)
        ASSERT_EQ(WEFT_GET(own, CROWD + entity, Target)->entity, entity);
    weft_world_destroy(own);
}

typedef struct Dose {
    int32_t points;
} Dose;

static void init_dose(void *value, void *context) {
    (void)context;
    ((Dose *)value)->points += 5;
}

WEFT_COMPONENT(Dose, .lazy = true, .init = init_dose);

static void give_dose(weft_view *view) {
    WEFT_COLUMN_MUT(view, Health)->points = WEFT_RESOURCE(view, Dose)->points;
}

FRAME_TEST(each_on, makes_a_lazy_resource_before_any_batch) {
    spawn_crowd(CROWD);
    weft_query *query = QUERY(WEFT_WRITE(Health), WEFT_READ_RESOURCE(Dose));
    ASSERT_OK(weft_query_each_on(query, pool, 1, give_dose, NULL));
    for (weft_entity entity = 1; entity <= CROWD; entity++)
        ASSERT_EQ(health_of(entity), 5);
}

static void fail_by_position(weft_view *view) {
    if (view->entities[0] > 700)
        weft_spawn(world, NULL, 0);
    else if (view->entities[0] > 400)
        weft_view_each(view, view->context, idle, NULL);
    else if (view->entities[0] > 100)
        WEFT_COLUMN_MUT(view, Position)[view->count - 1].x = 1;
    heal(view);
}

static void assert_errors_by_position(void) {
    ASSERT_EQ(pthread_equal(errors.entries[errors.read].thread, pthread_self()) != 0, true);
    ASSERT_REPORTED(WEFT_ERR_ACCESS, "weft_column_mut", "Position");
    ASSERT_REPORTED(WEFT_ERR_ACCESS, "weft_view_each", "_OTHERS");
    ASSERT_REPORTED(WEFT_ERR_BUSY, "weft_spawn");
}

FRAME_TEST(each_on, reports_each_cause_once_in_serial_order_on_the_caller) {
    spawn_crowd(CROWD);
    weft_query *query = QUERY(WEFT_WRITE(Health));
    ASSERT_EQ(weft_query_each_on(query, pool, 16, fail_by_position, query), WEFT_ERR_ACCESS);
    assert_errors_by_position();
    ASSERT_EQ(weft_query_each_batch(query, run_batches_on_threads, 16, fail_by_position, query),
              WEFT_ERR_ACCESS);
    assert_errors_by_position();
    ASSERT_EQ(health_of(CROWD), CROWD + 1);
}

static weft_status inner_status;

static void replace_from_exclusive(weft_view *view) {
    weft_query_each_on(view->context, pool, 50, spawn_replacements, NULL);
    inner_status = weft_query_each_on(view->context, pool, 16, fail_by_position, view->context);
    WEFT_DEFER_ADD(view->commands, 3, Frozen);
    WEFT_SPAWN(view->world, WEFT_DEFAULT(Burning));
}

FRAME_TEST(each_on, counts_as_the_work_of_the_exclusive_system_that_calls_it) {
    spawn_crowd(CROWD);
    SYSTEM(.name = "alone", .run = replace_from_exclusive, .exclusive = true, .defers = true,
           .context = QUERY(WEFT_WRITE(Health)));
    ASSERT_EQ(run_frame(), WEFT_ERR_ACCESS);
    ASSERT_EQ(inner_status, WEFT_ERR_ACCESS);
    ASSERT_MENTIONS(weft_last_error(world), "system \"alone\"");
    assert_errors_by_position();
    ASSERT_EQ(count_with(WEFT_TYPE(Target)), 333);
    ASSERT_EQ(count_with(WEFT_TYPE(Frozen)) + count_with(WEFT_TYPE(Burning)), 2);
    ASSERT_EQ(weft_system_find(schedule, "alone")->commands_queued, 3 * 333 + 24 + 1);
}

static void start_another(weft_view *view) {
    weft_query_each_on(view->context, pool, 0, heal, NULL);
}

FRAME_TEST(each_on, is_refused_in_a_loop_or_a_shared_system) {
    const weft_entity entity = spawn_health(1);
    weft_query *query = QUERY(WEFT_WRITE(Health));
    ASSERT_FAILS(weft_query_each(query, start_another, query), WEFT_ERR_BUSY, "weft_query_each_on",
                 "during iteration");
    ASSERT_FAILS(weft_query_each_on(query, pool, 0, start_another, query), WEFT_ERR_BUSY,
                 "weft_query_each_on");
    SYSTEM(.name = "shared", .run = start_another, .context = query);
    ASSERT_FAILS(run_frame(), WEFT_ERR_BUSY, "shared", "weft_query_each_on");
    ASSERT_EQ(health_of(entity), 1);
}

static void write_through_const(weft_view *view) {
    ((Health *)WEFT_COLUMN(view, Health))->points = -1;
}

FIXTURE_TEST(each_on, has_its_access_checked_in_a_checked_world, .threads = 2, .checked = true) {
    spawn_crowd(CROWD);
    ASSERT_FAILS(weft_query_each_on(QUERY(WEFT_READ(Health)), pool, 0, write_through_const, NULL),
                 WEFT_ERR_ACCESS, "const column", "Health");
    ASSERT_EQ(health_of(1), 0);
}

static void run_batches_wrongly(weft_batches *batches, size_t count, void *context) {
    (void)context;
    ASSERT_EQ(weft_batch_run(batches, 1), WEFT_OK);
    ASSERT_EQ(weft_batch_run(batches, 1), WEFT_ERR_INVALID);
    ASSERT_EQ(weft_batch_run(batches, count), WEFT_ERR_INVALID);
}

WORLD_TEST(batches, runs_no_batch_twice_and_leaves_none_out) {
    spawn_crowd(3);
    ASSERT_FAILS(
        weft_query_each_batch(QUERY(WEFT_WRITE(Health)), run_batches_wrongly, 1, heal, NULL),
        WEFT_ERR_INVALID, "weft_batch_run", "once");
    for (int32_t i = 0; i < 3; i++)
        ASSERT_EQ(health_of((weft_entity)i + 1), i + 1);
}

static void pass_nothing(void) {
    ASSERT_EQ(weft_query_each_on(NULL, NULL, 0, heal, NULL), WEFT_ERR_INVALID);
    ASSERT_EQ(weft_batch_run(NULL, 0), WEFT_ERR_INVALID);
}

WORLD_TEST(batches, refuses_null_arguments) {
    weft_query *query = QUERY(WEFT_WRITE(Health));
    ASSERT_FAILS(weft_query_each_on(query, NULL, 0, NULL, NULL), WEFT_ERR_INVALID,
                 "weft_query_each_on", "callback");
    ASSERT_FAILS(weft_query_each_batch(query, NULL, 0, heal, NULL), WEFT_ERR_INVALID,
                 "weft_query_each_batch", "share the batches");
    ASSERT_MENTIONS(stderr_of(pass_nothing), "weft_query_each_on: the query is NULL",
                    "weft_batch_run");
}

static void run_batches_without_memory(weft_batches *batches, size_t count, void *context) {
    heap_fail_permanently(&heap, 0);
    run_batches_on_threads(batches, count, context);
    heap_recover(&heap);
}

static void heal_slowly(weft_view *view) {
    if (view->entities[0] == CROWD) rendezvous_wait_briefly(view->context, 1);
    heal(view);
}

WORLD_TEST(batches, has_threads_take_turns_when_there_is_no_memory_for_more) {
    spawn_crowd(CROWD);
    rendezvous never = {0};
    ASSERT_OK(weft_query_each_batch(QUERY(WEFT_WRITE(Health)), run_batches_without_memory, 1,
                                    heal_slowly, &never));
    for (int32_t i = 0; i < CROWD; i++)
        ASSERT_EQ(health_of((weft_entity)i + 1), i + 1);
}
