#include "tests/support/fixture.h"

#include <pthread.h>
#include <stdio.h>

#define TRY_HOOK(...) weft_hook_create(world, &(weft_hook_desc){__VA_ARGS__})
#define HOOK(...) cr_assert_not_null(TRY_HOOK(__VA_ARGS__))
/* A hook that writes "+label:id=health" as an entity enters, and "-..." as it leaves. */
#define LOGGED(label, ...)                                                                  \
    HOOK(.name = label, .terms = {__VA_ARGS__}, .on_add = log_add, .on_remove = log_remove, \
         .context = label)
#define ASSERT_LOG(expected) (ASSERT_TEXT(log_text, expected), log_text[0] = '\0')

static char log_text[1024];

static void log_call(weft_view *view, char sign) {
    ASSERT_EQ(view->count, 1);
    const Health *health = WEFT_GET(view->world, view->entities[0], Health);
    const size_t length = strlen(log_text);
    (void)snprintf(log_text + length, sizeof log_text - length, "%s%c%s:%u=%d", length ? " " : "",
                   sign, (const char *)view->context, (unsigned)view->entities[0],
                   health ? health->points : -1);
}

static void log_add(weft_view *view) {
    log_call(view, '+');
}

static void log_remove(weft_view *view) {
    log_call(view, '-');
}

WORLD_TEST(hook, a_replace_removes_the_old_value_and_adds_the_new) {
    LOGGED("h", WEFT_READ(Health));
    LOGGED("with", WEFT_WITH(Health));
    const weft_entity entity = spawn_health(1);
    ASSERT_LOG("+h:1=1 +with:1=1");
    ASSERT_OK(WEFT_SET(world, entity, Health, 2));
    ASSERT_LOG("-h:1=1 +h:1=2");
    ASSERT_OK(WEFT_DEFER_SET(commands, entity, Health, 3));
    ASSERT_OK(WEFT_DEFER_SET(commands, entity, Health, 4));
    ASSERT_LOG("");
    ASSERT_OK(weft_flush(world));
    ASSERT_LOG("-h:1=2 +h:1=4");
    ASSERT_OK(WEFT_SET_MANY(world, entity, WEFT_VALUE(Health, 5), WEFT_DEFAULT(Frozen)));
    ASSERT_LOG("-h:1=4 +h:1=5");
    ASSERT_OK(WEFT_REMOVE(world, entity, Health));
    ASSERT_LOG("-h:1=5 -with:1=5");
}

WORLD_TEST(hook, a_change_that_keeps_the_value_calls_no_hook) {
    const weft_entity entity = spawn_health(1);
    LOGGED("h", WEFT_READ(Health), WEFT_READ_OPTIONAL(Position));
    ASSERT_OK(WEFT_ADD(world, entity, Health));
    ASSERT_OK(WEFT_SET_FROM(world, entity, Health, WEFT_GET(world, entity, Health)));
    ASSERT_OK(WEFT_SET(world, entity, Position, 1, 2));
    ASSERT_OK(WEFT_SET(world, entity, Position, 3, 4));
    WEFT_GET_MUT(world, entity, Health)->points++;
    ASSERT_OK(WEFT_DEFER_ADD(commands, entity, Health));
    ASSERT_OK(weft_defer_despawn(commands, WEFT_DEFER_SPAWN(commands, WEFT_VALUE(Health, 9))));
    ASSERT_OK(weft_flush(world));
    ASSERT_LOG("");
}

WORLD_TEST(hook, a_hook_without_terms_sees_every_spawn_and_despawn) {
    LOGGED("e", {0});
    const weft_entity empty = weft_spawn(world, NULL, 0);
    ASSERT_OK(WEFT_SET(world, empty, Health, 7));
    ASSERT_OK(weft_despawn(world, weft_clone(world, empty)));
    ASSERT_LOG("+e:1=-1 +e:2=7 -e:2=7");
    const Health points[] = {{3}, {4}};
    weft_entity ids[2];
    ASSERT_OK(WEFT_SPAWN_MANY(world, ids, WEFT_LOT(2, WEFT_ARRAY(Health, points))));
    ASSERT_OK(weft_despawn_many(world, ids, 2));
    ASSERT_LOG("+e:3=3 +e:4=4 -e:3=3 -e:4=4");
}

WORLD_TEST(hook, removing_an_excluded_type_calls_on_add) {
    LOGGED("f", WEFT_WITH(Health), WEFT_WITHOUT(Frozen));
    const weft_entity entity = WEFT_SPAWN(world, WEFT_VALUE(Health, 1), WEFT_DEFAULT(Frozen));
    ASSERT_LOG("");
    ASSERT_OK(WEFT_REMOVE(world, entity, Frozen));
    ASSERT_LOG("+f:1=1");
    ASSERT_OK(WEFT_DEFER_ADD(commands, entity, Frozen));
    ASSERT_OK(weft_flush(world));
    ASSERT_LOG("-f:1=1");
}

WORLD_TEST(hook, a_flush_calls_every_on_remove_before_any_on_add) {
    for (int32_t i = 1; i <= 3; i++)
        spawn_health(i);
    LOGGED("a", WEFT_READ(Health));
    LOGGED("b", WEFT_READ(Health));
    ASSERT_OK(WEFT_DEFER_SET(commands, 2, Health, 20));
    ASSERT_OK(weft_defer_despawn(commands, 3));
    ASSERT_OK(weft_defer_despawn(commands, 1));
    ASSERT_OK(weft_defer_despawn(commands, 3));
    WEFT_DEFER_SPAWN(commands, WEFT_VALUE(Health, 4));
    ASSERT_OK(weft_flush(world));
    ASSERT_LOG("-a:3=3 -b:3=3 -a:1=1 -b:1=1 -a:2=2 -b:2=2 +a:4=4 +b:4=4 +a:2=20 +b:2=20");
}

static void count_rows(weft_view *view) {
    *(size_t *)view->context += view->count;
}

static weft_query *everyone;

static void loop_over_world(weft_view *view) {
    ASSERT_OK(weft_world_validate(view->world));
    ASSERT_OK(weft_view_each(view, everyone, count_rows, view->context));
}

WORLD_TEST(hook, a_hook_sees_a_consistent_world) {
    size_t before = 0;
    size_t after = 0;
    everyone = QUERY({0});
    spawn_crowd(3);
    HOOK(.name = "before", .on_remove = loop_over_world, .context = &before);
    HOOK(.name = "after", .on_add = loop_over_world, .context = &after);
    ASSERT_OK(weft_defer_despawn(commands, 1));
    for (int i = 0; i < 5; i++)
        weft_defer_spawn(commands, NULL, 0);
    ASSERT_OK(weft_flush(world));
    ASSERT_EQ(before, 3);
    ASSERT_EQ(after, 5 * 7);
}

static void double_health(weft_view *view) {
    WEFT_COLUMN_MUT(view, Health)->points *= 2;
}

FIXTURE_TEST(hook, it_writes_the_columns_that_it_declares, .checked = true) {
    HOOK(.name = "double", .terms = {WEFT_WRITE(Health), WEFT_WITHOUT(Frozen)},
         .on_add = double_health, .on_remove = double_health);
    const weft_entity entity = spawn_health(3);
    ASSERT_EQ(health_of(entity), 6);
    ASSERT_OK(WEFT_DEFER_ADD(commands, entity, Frozen));
    ASSERT_OK(weft_flush(world));
    ASSERT_EQ(health_of(entity), 12);
}

static void change_at_once(weft_view *view) {
    ASSERT_EQ(weft_despawn(view->world, view->entities[0]), WEFT_ERR_BUSY);
    ASSERT_EQ(WEFT_SET_FROM(view->world, view->entities[0], Owned, (Owned[]){owned_new(1)}),
              WEFT_ERR_BUSY);
    weft_hook_destroy(*(weft_hook **)view->context);
}

WORLD_TEST(hook, a_hook_may_make_no_instant_change) {
    weft_hook *hook = TRY_HOOK(.name = "rash", .on_add = change_at_once, .context = (void *)&hook);
    cr_assert(weft_alive(world, spawn_health(1)));
    ASSERT_REPORTED(WEFT_ERR_BUSY, "hook \"rash\"", "weft_despawn", "defer");
    ASSERT_REPORTED(WEFT_ERR_BUSY, "hook \"rash\"", "weft_set");
    ASSERT_REPORTED(WEFT_ERR_BUSY, "hook \"rash\"", "weft_hook_destroy");
    weft_hook_destroy(hook);
    spawn_health(2);
}

static void spawn_and_despawn_many(weft_view *view) {
    const weft_entity entity = view->entities[0];
    for (size_t i = 0; entity == 1 && i < 100; i++) {
        const weft_value values[] = {{numbered_type(i, 4), NULL}, NEW_OWNED(1)};
        cr_assert(weft_defer_spawn(view->commands, values, LENGTH(values)));
    }
    ASSERT_OK(weft_defer_despawn(view->commands, entity));
    if (entity == 1) ASSERT_OK(weft_defer_despawn(view->commands, 2));
    ASSERT_EQ(times_destroyed(*WEFT_COLUMN(view, Owned)), 0);
}

WORLD_TEST(hook, on_remove_queues_new_archetypes_and_despawns_itself_and_a_neighbour) {
    for (int32_t i = 0; i < 3; i++)
        WEFT_SPAWN(world, NEW_OWNED(i), WEFT_DEFAULT(Health));
    HOOK(.name = "havoc", .terms = {WEFT_READ(Owned), WEFT_WITH(Health)},
         .on_remove = spawn_and_despawn_many);
    ASSERT_OK(WEFT_DEFER_REMOVE(commands, 1, Owned));
    ASSERT_OK(weft_flush(world));
    cr_assert(!weft_alive(world, 1) && !weft_alive(world, 2) && weft_alive(world, 3));
    ASSERT_EQ(weft_entity_count(world), 101);
}

static void thaw(weft_view *view) {
    WEFT_DEFER_REMOVE(view->commands, view->entities[0], Frozen);
}

static void freeze(weft_view *view) {
    WEFT_DEFER_ADD(view->commands, view->entities[0], Frozen);
}

WORLD_TEST(hook, two_that_trigger_each_other_for_ever_are_named) {
    const weft_entity entity = spawn_health(1);
    HOOK(.name = "thaw", .terms = {WEFT_WITH(Frozen)}, .on_add = thaw);
    HOOK(.name = "freeze", .terms = {WEFT_WITH(Frozen)}, .on_remove = freeze);
    ASSERT_OK(WEFT_ADD(world, entity, Frozen));
    ASSERT_FAILS(weft_flush(world), WEFT_ERR_LIMIT, "\"thaw\"", "\"freeze\"",
                 DIGITS(WEFT_MAX_ROUNDS));
}

static void queue_nothing(weft_view *view) {
    ASSERT_OK(weft_defer_despawn_many(view->commands, view->entities, 0));
}

static void spawn_another(weft_view *view) {
    cr_assert(WEFT_DEFER_SPAWN(view->commands, WEFT_VALUE(Health, 1)));
}

WORLD_TEST(hook, an_endless_flush_names_no_hook_that_queued_nothing) {
    cr_assert(weft_hook_create(
        world,
        &(weft_hook_desc){.name = "idle", .terms = {WEFT_WITH(Health)}, .on_add = queue_nothing}));
    cr_assert(weft_hook_create(world, &(weft_hook_desc){.name = "endless",
                                                        .terms = {WEFT_WITH(Health)},
                                                        .on_add = spawn_another}));
    spawn_health(1);
    ASSERT_FAILS(weft_flush(world), WEFT_ERR_LIMIT, "the callbacks of \"endless\" went on");
}

static void use_world_on_remove(weft_view *view) {
    *(int64_t *)view->context += WEFT_RESOURCE(view, Score)->total;
    cr_assert(WEFT_DEFER_SPAWN(view->commands, NEW_OWNED(1)));
    weft_world_destroy(view->world);
}

WORLD_TEST(hook, while_the_world_is_destroyed_resources_remain_and_commands_are_discarded) {
    int64_t seen = 0;
    ASSERT_OK(WEFT_RESOURCE_SET(world, Score, 7));
    spawn_crowd(3);
    HOOK(.name = "mourn", .terms = {WEFT_READ_RESOURCE(Score)}, .on_remove = use_world_on_remove,
         .context = &seen);
    destroy_world();
    ASSERT_EQ(seen, 21);
    ASSERT_REPORTED(WEFT_ERR_BUSY, "weft_world_destroy");
}

WORLD_TEST(hook, it_outlives_a_trim_of_the_archetype_that_it_last_saw) {
    LOGGED("h", WEFT_READ(Health));
    ASSERT_OK(weft_despawn(world, spawn_health(1)));
    ASSERT_OK(weft_world_trim(world));
    spawn_health(2);
    ASSERT_LOG("+h:1=1 -h:1=1 +h:2=2");
}

WORLD_TEST(hook, an_invalid_descriptor_is_refused) {
    ASSERT_REFUSED(weft_hook_create(world, NULL), WEFT_ERR_INVALID, "no name");
    ASSERT_REFUSED(TRY_HOOK(.name = "mute"), WEFT_ERR_INVALID, "\"mute\"", ".on_add");
    ASSERT_REFUSED(TRY_HOOK(.name = "c", .on_add = idle, .terms = {WEFT_CHANGED(Health)}),
                   WEFT_ERR_INVALID, "\"c\"", "WEFT_CHANGED");
    ASSERT_REFUSED(TRY_HOOK(.name = "t", .on_add = idle, .terms = {{.access = WEFT_ACCESS_READ}}),
                   WEFT_ERR_INVALID, "weft_hook_create");
    weft_hook_destroy(NULL);
}

typedef struct call_record {
    pthread_t caller;
    uint64_t order;
    size_t calls;
} call_record;

static void record_call(weft_view *view) {
    call_record *seen = view->context;
    cr_assert(pthread_equal(pthread_self(), seen->caller));
    seen->order = seen->order * 1000003 + view->entities[0];
    seen->calls++;
}

static void despawn_target(weft_view *view) {
    const Health *health = WEFT_COLUMN(view, Health);
    for (size_t i = 0; i < view->count; i++)
        if (health[i].points % 4 == 0)
            weft_defer_despawn(view->commands, (weft_entity)(1000 - health[i].points % 1000));
}

FRAME_TEST(hook, two_workers_despawn_one_entity_and_its_hook_runs_once_on_the_caller) {
    call_record seen = {pthread_self(), 0, 0};
    spawn_crowd(3000);
    weft_hook *hook = TRY_HOOK(.name = "witness", .on_remove = record_call, .context = &seen);
    SYSTEM(.name = "kill", .each = despawn_target, .terms = {WEFT_READ(Health)}, .defers = true);
    ASSERT_OK(run_frame());
    uint64_t order = 0;
    for (weft_entity entity = 1000; entity > 0; entity -= 4)
        order = order * 1000003 + entity;
    ASSERT_EQ(seen.calls, 250);
    ASSERT_EQ(seen.order, order);
    weft_hook_destroy(hook);
}
