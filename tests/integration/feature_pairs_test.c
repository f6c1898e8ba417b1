/* Interactions between two features: each case can go wrong only when both are used. */
#include "core/features/groups/group.h"
#include "tests/support/fixture.h"

/* Trackers and rebinding. */

static weft_type plain_owned(void) {
    weft_type plain = *WEFT_TYPE(Owned);
    plain.destroy = NULL;
    plain.copy = NULL;
    return plain;
}

static weft_tracker *track(const weft_type *type) {
    return weft_tracker_create(world, &(weft_tracker_desc){.name = "mirror", .type = type});
}

static size_t poll(weft_tracker *tracker) {
    const weft_change *changes;
    size_t count;
    ASSERT_OK(weft_tracker_poll(tracker, &changes, &count));
    return count;
}

WORLD_TEST(feature_pairs, a_type_cannot_begin_to_own_what_a_tracker_has_copied) {
    const weft_type plain = plain_owned();
    weft_tracker *tracker = track(&plain);
    const Owned value = owned_new(1);
    weft_spawn(world, &(weft_value){&plain, &value}, 1);
    ASSERT_EQ(poll(tracker), 1);
    const weft_status status = weft_type_register(world, WEFT_TYPE(Owned));
    weft_tracker_destroy(tracker);
    ASSERT_EQ(times_destroyed(value), 0);
    ASSERT_FAILS(status, WEFT_ERR_INVALID, "weft_type_register", "\"Owned\"", "tracker");
    ASSERT_OK(weft_type_register(world, WEFT_TYPE(Owned)));
}

WORLD_TEST(feature_pairs, a_former_value_counts_as_a_copy_until_the_next_poll) {
    const weft_type plain = plain_owned();
    weft_tracker *tracker = track(&plain);
    const weft_entity entity = weft_spawn(world, &(weft_value){&plain, &(Owned){0}}, 1);
    ASSERT_EQ(poll(tracker), 1);
    ASSERT_OK(weft_despawn(world, entity));
    ASSERT_EQ(poll(tracker), 1);
    ASSERT_FAILS(weft_type_register(world, WEFT_TYPE(Owned)), WEFT_ERR_INVALID, "tracker");
    ASSERT_EQ(poll(tracker), 0);
    ASSERT_OK(weft_type_register(world, WEFT_TYPE(Owned)));
}

WORLD_TEST(feature_pairs, a_tracked_type_that_owns_already_can_be_rebound) {
    weft_tracker *tracker = track(WEFT_TYPE(Owned));
    WEFT_SPAWN(world, NEW_OWNED(1));
    ASSERT_EQ(poll(tracker), 1);
    ASSERT_OK(weft_type_register(world, WEFT_TYPE(Owned)));
}

/* Validation. */

WORLD_TEST(feature_pairs, validation_finds_a_stray_write_to_a_group) {
    weft_group *group = weft_group_create(world, NULL);
    const weft_entity member = spawn_health(1);
    ASSERT_OK(weft_group_add(group, member));
    weft_entity *ids = (weft_entity *)weft_group_entities(group);
    for (ids[0] = member + 1; wf_id_set_has(&group->members, ids[0]);)
        ids[0]++;
    ASSERT_FAILS(weft_world_validate(world), WEFT_ERR_CORRUPT, "a group");
    ids[0] = member;
}

WORLD_TEST(feature_pairs, validation_finds_a_dead_member) {
    weft_group *group = weft_group_create(world, NULL);
    ASSERT_OK(weft_group_add(group, spawn_health(1)));
    wf_id_set_put(&group->members, 99);
    ASSERT_FAILS(weft_world_validate(world), WEFT_ERR_CORRUPT, "a group", "dead");
    ASSERT_OK(weft_group_remove(group, 99));
}

WORLD_TEST(feature_pairs, validation_finds_a_stray_write_to_a_trackers_changes) {
    weft_tracker *tracker = track(WEFT_TYPE(Health));
    spawn_health(1);
    const weft_change *changes;
    size_t count;
    ASSERT_OK(weft_tracker_poll(tracker, &changes, &count));
    ((weft_change *)changes)->entity++;
    ASSERT_FAILS(weft_world_validate(world), WEFT_ERR_CORRUPT, "a tracker");
    ((weft_change *)changes)->entity--;
}

/* Groups and id providers. */

static weft_group *squad;
static size_t removals, dead_members;

static weft_entity as_suggested(const weft_world *own, weft_entity suggested, void *context) {
    (void)own, (void)context;
    return suggested;
}

static void count_dead_members(const weft_world *own, weft_entity entity, void *context) {
    (void)entity, (void)context;
    removals++;
    for (size_t i = 0; i < weft_group_count(squad); i++)
        dead_members += !weft_alive(own, weft_group_entities(squad)[i]);
}

FIXTURE_TEST(feature_pairs, a_provider_finds_no_dead_member_in_a_group,
             .id_provider = {.create = as_suggested, .remove = count_dead_members}) {
    squad = weft_group_create(world, NULL);
    spawn_crowd(6);
    ASSERT_OK(weft_group_fill(squad, QUERY(WEFT_WITH(Health))));
    ASSERT_OK(weft_defer_despawn_many(commands, weft_group_entities(squad), 3));
    ASSERT_OK(weft_flush(world));
    ASSERT_EQ(removals, 3);
    ASSERT_EQ(dead_members, 0);
    ASSERT_OK(weft_world_clear(world, WEFT_CLEAR_ENTITIES));
    ASSERT_EQ(removals, 6);
    ASSERT_EQ(dead_members, 0);
}

/* Groups and parallel loops. */

static void add_to_squad(weft_view *view) {
    for (size_t i = 0; i < view->count; i++)
        weft_group_add(squad, view->entities[i]);
}

static void guard_squad(void) {
    squad = weft_group_create(world, &(weft_group_desc){.guard = WEFT_TYPE(Frozen)});
}

FRAME_TEST(feature_pairs, a_parallel_loop_may_change_a_group_that_its_query_declares) {
    guard_squad();
    const weft_entity first = spawn_crowd(500);
    weft_query *query = QUERY(WEFT_WITH(Health), WEFT_WRITE_RESOURCE(Frozen));
    ASSERT_OK(weft_query_each_on(query, pool, 7, add_to_squad, NULL));
    ASSERT_EQ(weft_group_count(squad), 500);
    for (size_t i = 0; i < 500; i++)
        ASSERT_EQ(weft_group_entities(squad)[i], first + i);
}

static void add_to_squad_in_parallel(weft_view *view) {
    weft_query_each_on(view->context, pool, 7, add_to_squad, NULL);
}

/* Its terms would not keep the batches from racing. */
FRAME_TEST(feature_pairs, a_parallel_loop_does_not_borrow_the_terms_of_its_system) {
    guard_squad();
    spawn_crowd(500);
    SYSTEM(.name = "draft", .run = add_to_squad_in_parallel, .exclusive = true,
           .context = QUERY(WEFT_WITH(Health)), .terms = {WEFT_WRITE_RESOURCE(Frozen)});
    ASSERT_FAILS(run_frame(), WEFT_ERR_ACCESS, "\"draft\"", "WEFT_WRITE_RESOURCE(Frozen)");
    ASSERT_EQ(weft_group_count(squad), 0);
}

/* Commands that outlive their system. */

static void queue_and_fail_allocations(weft_view *view) {
    WEFT_DEFER_SPAWN(weft_world_commands(view->world), NEW_OWNED(1));
    heap_fail_permanently(&heap, 0);
}

WORLD_TEST(feature_pairs, commands_outlast_an_exclusive_system_that_does_not_say_it_defers) {
    const weft_system_desc once = {
        .name = "once", .run = queue_and_fail_allocations, .exclusive = true};
    ASSERT_EQ(weft_system_run(world, NULL, &once, 1, NULL), WEFT_ERR_NO_MEMORY);
    heap_recover(&heap);
    errors_clear(&errors);
    ASSERT_OK(weft_flush(world));
    ASSERT_EQ(count_with(WEFT_TYPE(Owned)), 1);
}

/* Change filters that begin in a loop. */

static weft_query *filter;

static void make_filter_and_write(weft_view *view) {
    filter = QUERY(WEFT_CHANGED(Health));
    ASSERT_OK(weft_query_each(filter, idle, NULL));
    WEFT_COLUMN_MUT(view, Health)->points++;
}

static void assert_changed_rows(size_t rows) {
    weft_entity ids[2];
    ASSERT_EQ(weft_query_entities(filter, NULL, ids, 2), rows);
}

WORLD_TEST(feature_pairs, the_first_filter_sees_the_writes_of_the_loop_that_made_it) {
    spawn_health(1);
    ASSERT_OK(EACH(make_filter_and_write, NULL, WEFT_WRITE(Health)));
    assert_changed_rows(1);
    assert_changed_rows(0);
}

WORLD_TEST(feature_pairs, the_first_filter_sees_the_writes_of_the_pair_loop_that_made_it) {
    spawn_health(1);
    WEFT_SPAWN(world, WEFT_DEFAULT(Position));
    const weft_pairing pairing = {.with = QUERY(WEFT_READ(Position))};
    ASSERT_OK(weft_query_each_pair(QUERY(WEFT_WRITE(Health)), NULL, pairing, make_filter_and_write,
                                   NULL));
    assert_changed_rows(1);
    assert_changed_rows(0);
}

/* Lazy resources, and the order in which descriptors are met. */

static void start_score(void *value, void *context) {
    (void)context;
    ((Score *)value)->total = 7;
}

static const weft_type *lazy_score(void) {
    static weft_type lazy;
    lazy = *WEFT_TYPE(Score);
    lazy.init = start_score;
    lazy.lazy = true;
    return &lazy;
}

static void read_score(weft_view *view) {
    ASSERT_EQ(WEFT_RESOURCE(view, Score)->total, 7);
}

FIXTURE_TEST(feature_pairs, a_resource_that_becomes_lazy_is_made_for_an_older_system,
             .threads = 1) {
    ASSERT_OK(WEFT_RESOURCE_SET(world, Score, 7));
    SYSTEM(.name = "read", .run = read_score, .terms = {WEFT_READ_RESOURCE(Score)});
    ASSERT_OK(run_frame());
    ASSERT_OK(weft_type_register(world, lazy_score()));
    ASSERT_OK(WEFT_RESOURCE_TAKE(world, Score, NULL));
    ASSERT_OK(run_frame());
}

FIXTURE_TEST(feature_pairs, a_resource_is_lazy_though_a_query_named_it_plainly_before,
             .threads = 1) {
    QUERY(WEFT_READ_RESOURCE(Score));
    weft_term lazy = WEFT_READ_RESOURCE(Score);
    lazy.type = lazy_score();
    SYSTEM(.name = "read", .run = read_score, .terms = {lazy});
    ASSERT_OK(run_frame());
}

/* Iterators, and the lifecycle of systems. */

FIXTURE_TEST(feature_pairs, a_systems_init_leaves_an_iterators_scratch_memory_alone, .threads = 1) {
    spawn_health(1);
    WEFT_FOR(view, QUERY(WEFT_READ(Health))) {
        Position *undeclared = WEFT_COLUMN_MUT(view, Position);
        ASSERT_REPORTED(WEFT_ERR_ACCESS, "Position");
        SYSTEM(.name = "late", .run = idle, .init = idle);
        undeclared->x = 1;
        const size_t calls = heap.calls;
        ASSERT_EQ(WEFT_COLUMN_MUT(view, Position) == undeclared, true);
        ASSERT_REPORTED(WEFT_ERR_ACCESS, "Position");
        ASSERT_EQ(heap.calls, calls);
    }
}

/* Error handlers. */

static void (*on_next_error)(void);

static void handle(weft_status status, const char *message, void *context) {
    (void)status, (void)message, (void)context;
    void (*act)(void) = on_next_error;
    on_next_error = NULL;
    if (act) act();
}

static void open_handled(void) {
    world = weft_world_create(
        &(weft_world_desc){.allocator = heap_allocator(&heap), .on_error = handle});
}

static weft_entity late_type;

static void queue_position(void) {
    late_type = WEFT_DEFER_SPAWN(weft_world_commands(world), WEFT_VALUE(Position, 3, 4));
}

Test(feature_pairs, a_handler_in_an_iterator_never_sees_a_type_that_is_rolled_back) {
    open_handled();
    spawn_health(1);
    on_next_error = queue_position;
    WEFT_FOR(view, QUERY(WEFT_READ(Health)))
    ASSERT_EQ(WEFT_ADD(world, view->entities[0], Position), WEFT_ERR_BUSY);
    ASSERT_OK(weft_flush(world));
    ASSERT_EQ(WEFT_GET(world, late_type, Position)->y, 4);
    fixture_close();
}

static weft_builder *builder;

static void destroy_builder(void) {
    weft_builder_destroy(builder);
}

Test(feature_pairs, a_handler_may_destroy_the_builder_whose_set_fails) {
    open_handled();
    builder = weft_builder_create(world);
    on_next_error = destroy_builder;
    heap_fail_once(&heap, 0);
    ASSERT_EQ(weft_builder_set(builder, WEFT_TYPE(Owned), NEW_OWNED(1).data), WEFT_ERR_NO_MEMORY);
    fixture_close();
}
