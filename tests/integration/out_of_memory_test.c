/* Scripts that together use the whole API while memory runs out. */
#include "tests/support/out_of_memory.h"

#define ADD_SYSTEM(...) STEP(TRY_SYSTEM(__VA_ARGS__))
#define FRESH(payload) ((Owned[]){owned_new(payload)})

static void populate(int32_t count) {
    for (int32_t i = 0; i < count; i++)
        MAKE(WEFT_SPAWN(world, WEFT_VALUE(Health, i), NEW_OWNED(i)));
}

SCRIPT(types_and_resources) {
    for (size_t i = 0; i < 40; i++) {
        STEP(weft_type_register(world, numbered_type(i, 8)));
        STEP(weft_resource_set(world, numbered_type(2 * i, 8), &(uint64_t){i}));
    }
    STEP(WEFT_RESOURCE_SET_FROM(world, Owned, FRESH(1)));
    STEP(WEFT_RESOURCE_SET_FROM(world, Owned, FRESH(2)));
}

SCRIPT(instant_changes) {
    populate(40);
    for (weft_entity entity = 1; entity <= 20; entity++) {
        STEP(WEFT_ADD(world, entity, Frozen));
        STEP(WEFT_SET(world, entity, Position, 1, 2));
        STEP(WEFT_REMOVE(world, entity, Owned));
        STEP(WEFT_SET_FROM(world, entity, Owned, FRESH(3)));
        STEP(WEFT_SET_FROM(world, entity, Owned, FRESH(4)));
        MAKE(weft_clone(world, entity));
    }
    MAKE(weft_spawn(world, NULL, 0));
    STEP(weft_despawn(world, 1));
}

SCRIPT(large_values) {
    static const Owned contents[1U << 15] = {{.payload = 1}};
    const weft_type large = {.name = "Large",
                             .size = sizeof contents,
                             .fields = WEFT_TYPE(Owned)->fields,
                             .destroy = owned_destroy};
    for (int i = 0; i < 6; i++)
        MAKE(weft_spawn(world, &(weft_value){&large, contents}, 1));
    STEP(weft_set(world, 1, &large, contents));
    STEP(weft_defer_set(commands, 2, &large, contents));
    STEP(weft_flush(world));
    for (weft_entity entity = 2; entity <= 6; entity++)
        STEP(weft_despawn(world, entity));
    STEP(weft_world_trim(world));
}

SCRIPT(wide_entities) {
    weft_value values[100];
    for (size_t i = 0; i < LENGTH(values); i++) {
        static char names[LENGTH(values)][2];
        static weft_type types[LENGTH(values)];
        names[i][0] = (char)(i + 1);
        types[i] = (weft_type){.name = names[i], .size = 4, .kind = WEFT_KIND_I32};
        values[i] = (weft_value){.type = &types[i]};
    }
    MAKE(weft_spawn(world, values, LENGTH(values)));
    STEP(WEFT_ADD(world, 1, Health));
}

SCRIPT(queries_and_trim) {
    weft_query *early = NULL;
    weft_query *late = NULL;
    MAKE(early = QUERY(WEFT_READ(Health), WEFT_WITHOUT(Frozen), WEFT_READ_RESOURCE(Score)));
    populate(100);
    for (size_t i = 0; i < 20; i++)
        STEP(weft_add(world, i + 1, numbered_type(i, 0)));
    MAKE(late = QUERY(WEFT_WRITE(Health)));
    STEP(weft_query_each(early, idle, NULL));
    for (weft_entity entity = 10; entity < 100; entity++)
        STEP(weft_despawn(world, entity));
    STEP(weft_world_trim(world));
    STEP(WEFT_RESOURCE_SET(world, Score, (int64_t)weft_query_count(early)));
    weft_query_destroy(early);
    STEP(WEFT_SET(world, 1, Health, (int32_t)weft_query_count(late)));
}

SCRIPT(commands_and_flush) {
    populate(20);
    for (weft_entity entity = 1; entity <= 20; entity++) {
        MAKE(WEFT_DEFER_SPAWN(commands, NEW_OWNED(1), {numbered_type(entity % 4, 4), NULL}));
        STEP(WEFT_DEFER_SET_FROM(commands, 2 * entity, Owned, FRESH(2)));
        STEP(WEFT_DEFER_ADD(commands, 3 * entity, Frozen));
        STEP(WEFT_DEFER_REMOVE(commands, 4 * entity, Owned));
        STEP(weft_defer_despawn(commands, 5 * entity));
    }
    STEP(weft_flush(world));
    STEP(WEFT_DEFER_SET_FROM(commands, 1, Owned, FRESH(3)));
}

static void spawn_on_destroy(void *value, void *context) {
    const int32_t generations = *(const int32_t *)value;
    if (generations == 0) return;
    note_command(
        WEFT_DEFER_SPAWN(commands, NEW_OWNED(0), {numbered_type((size_t)generations, 0), 0}));
    note_command(weft_defer_set(commands, 1, context, &(int32_t){generations - 1}) == WEFT_OK);
}

SCRIPT(destroy_callbacks_that_queue) {
    static weft_type will = {.name = "Will",
                             .size = 4,
                             .destroy = spawn_on_destroy,
                             .context = &will,
                             .kind = WEFT_KIND_I32};
    MAKE(weft_spawn(world, &(weft_value){&will, NULL}, 1));
    STEP(weft_set(world, 1, &will, &(int32_t){5}));
    STEP(weft_defer_add(commands, 1, WEFT_TYPE(Frozen)));
    STEP(weft_defer_set(commands, 1, &will, &(int32_t){0}));
    FLUSH_IN_ROUNDS();
}

static void heal(weft_view *view) {
    note_system_call();
    Health *health = WEFT_COLUMN_MUT(view, Health);
    for (size_t i = 0; i < view->count; i++)
        health[i].points++;
}

static void churn(weft_view *view) {
    note_system_call();
    const Health *health = WEFT_COLUMN(view, Health);
    for (size_t i = 0; i < view->count; i++) {
        const weft_entity entity = view->entities[i];
        const weft_value values[] = {WEFT_VALUE_FROM(Health, &health[i]), NEW_OWNED(1)};
        note_command(weft_defer_spawn(view->commands, values, LENGTH(values)));
        note_command(WEFT_DEFER_SET_FROM(view->commands, entity, Owned, FRESH(2)) == WEFT_OK);
        note_command(WEFT_DEFER_ADD(view->commands, entity, Frozen) == WEFT_OK);
        if (health[i].points % 2)
            note_command(weft_defer_despawn(view->commands, entity) == WEFT_OK);
    }
}

static void heal_all(weft_view *view) {
    note_system_call();
    note_command(weft_view_each(view, view->context, heal, NULL) == WEFT_OK);
}

FRAME_SCRIPT(frames_with_commands) {
    populate(140);
    ADD_SYSTEM(.name = "heal", .each = heal, .terms = {WEFT_WRITE(Health)});
    ADD_SYSTEM(.name = "churn", .each = churn, .terms = {WEFT_READ(Health)}, .defers = true,
               .grain = 32);
    FRAME();
    FRAME();
    STEP(weft_world_trim(world));
    FRAME();
}

FRAME_SCRIPT(schedules_with_stages) {
    weft_query *query = NULL;
    populate(10);
    MAKE(query = QUERY(WEFT_WRITE(Health)));
    MAKE(schedule =
             weft_schedule_create(world, &(weft_schedule_desc){.name = "second", .pool = pool}));
    ADD_SYSTEM(.name = "late", .each = churn, .terms = {WEFT_READ(Health)}, .defers = true,
               .layer = "end", .after = {"early"});
    ADD_SYSTEM(.name = "alone", .run = heal_all, .context = query, .exclusive = true);
    ADD_SYSTEM(.name = "inner", .run = heal_all, .context = query, .queries = {query});
    ADD_SYSTEM(.name = "early", .each = churn, .terms = {WEFT_READ(Health)}, .defers = true,
               .before = {"inner"}, .main_thread = true);
    FRAME();
    STEP(weft_system_remove(schedule, "alone"));
    STEP(weft_system_enable(schedule, "inner", false));
    MAKE(WEFT_DEFER_SPAWN(commands, NEW_OWNED(1), WEFT_DEFAULT(Burning)));
    FRAME();
}

WORLD_TEST(out_of_memory, creating_a_world) {
    const size_t before = heap.bytes;
    const weft_world_desc desc = {.allocator = heap_allocator(&heap),
                                  .on_error = record_error,
                                  .error_context = &errors,
                                  .checked = true,
                                  .capacity = 100};
    weft_world *created = NULL;
    for (size_t successes = 0; !created; successes++) {
        ASSERT_EQ(heap.bytes, before);
        heap_fail_once(&heap, successes);
        created = weft_world_create(&desc);
        ASSERT_EQ(heap.failures, created ? successes : successes + 1);
        if (!created) ASSERT_REPORTED(WEFT_ERR_NO_MEMORY, "weft_world_create");
    }
    weft_world_destroy(created);
}

static void spawn_and_fail_allocations(weft_view *view) {
    WEFT_DEFER_SPAWN(view->commands, NEW_OWNED(7));
    heap_fail_permanently(&heap, 0);
}

static void count_call(weft_view *view) {
    ++*(int *)view->context;
}

FRAME_TEST(out_of_memory,
           a_run_stops_at_a_flush_without_memory_and_the_next_one_applies_its_commands) {
    int calls = 0;
    SYSTEM(.name = "spawn", .run = spawn_and_fail_allocations, .defers = true);
    SYSTEM(.name = "later", .run = count_call, .context = &calls, .layer = "end");
    ASSERT_FAILS(run_frame(), WEFT_ERR_NO_MEMORY, "memory");
    cr_assert(calls == 0 && weft_entity_count(world) == 0);
    heap_recover(&heap);
    ASSERT_OK(weft_system_remove(schedule, "spawn"));
    ASSERT_OK(run_frame());
    ASSERT_EQ(WEFT_GET(world, 1, Owned)->payload, 7);
}

static void make_mistake_without_memory(weft_view *view) {
    heap_fail_permanently(&heap, 0);
    weft_defer_despawn(view->commands, 1);
    weft_defer_add(view->commands, 1, WEFT_TYPE(Frozen));
}

FRAME_TEST(out_of_memory, an_error_in_a_callback_is_reported_without_memory) {
    SYSTEM(.name = "sneak", .run = make_mistake_without_memory);
    ASSERT_FAILS(run_frame(), WEFT_ERR_ACCESS, "sneak", "weft_defer_despawn");
    errors_clear(&errors);
}

typedef struct Duel {
    Health sides[2];
} Duel;
WEFT_COMPONENT(Duel, .fields = WEFT_FIELDS(WEFT_STRUCT_FIELD(Duel, sides, Health)));

static void set_metadata(void) {
    STEP(weft_type_set_meta(world, WEFT_TYPE(Duel), &(weft_meta){.name = "Duel", .group = "pvp"}));
    STEP(weft_type_set_meta(world, WEFT_VARIANT(Owned, "prize"),
                            &(weft_meta){.name = "Prize", .base = WEFT_TYPE(Duel)}));
    /* A failed attempt must keep the old group, so that the next attempt inherits it. */
    STEP(weft_type_set_meta(world, WEFT_TYPE(Duel),
                            &(weft_meta){.color = 1, .base = WEFT_TYPE(Duel)}));
    const weft_meta *duel = weft_type_meta(world, WEFT_TYPE(Duel));
    if (!duel || !duel->color) return; /* Allocations fail permanently in this trial. */
    ASSERT_TEXT(duel->group, "pvp");
    ASSERT_TEXT(weft_type_meta(world, WEFT_VARIANT(Owned, "prize"))->group, "pvp");
}

Test(meta_out_of_memory, setting_metadata_fails_cleanly_at_each_allocation) {
    sweep_allocations(set_metadata, (fixture_desc){0});
}

/* Queries and systems with nested terms, when memory runs out. */

#define LIVING WEFT_ASPECT(WEFT_WRITE(Health), WEFT_NOT_ALL(WEFT_WITH(Frozen), WEFT_WITH(Burning)))

static void heal_nested(weft_view *view) {
    note_system_call();
    Health *healths = WEFT_COLUMN_MUT(view, Health);
    for (size_t i = 0; i < view->count; i++)
        healths[i].points += WEFT_COLUMN(view, Position) ? 10 : 1;
}

static void nested_terms(void) {
    weft_query *query = NULL;
    MAKE(WEFT_SPAWN(world, WEFT_VALUE(Health, 1)));
    MAKE(WEFT_SPAWN(world, WEFT_VALUE(Health, 2), WEFT_DEFAULT(Position)));
    MAKE(query = QUERY(WEFT_ANY(WEFT_CHANGED(Position), WEFT_ALL(WEFT_READ(Target)))));
    STEP(TRY_SYSTEM(.name = "heal", .each = heal_nested,
                    .terms = {LIVING, WEFT_OPTIONAL(WEFT_READ(Position))}));
    MAKE(WEFT_SPAWN(world, WEFT_DEFAULT(Health), WEFT_DEFAULT(Target), WEFT_DEFAULT(Frozen)));
    STEP(weft_query_archetypes(query, NULL, 0) == 2 ? WEFT_OK : WEFT_ERR_CORRUPT);
    FRAME();
}

Test(query_out_of_memory, nested_queries_and_systems) {
    sweep_allocations(nested_terms, (fixture_desc){.threads = 1});
}
