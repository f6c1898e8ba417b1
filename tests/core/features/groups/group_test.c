#include "tests/support/fixture.h"

#define GROUP(...) group_of((const weft_entity[]){__VA_ARGS__, WEFT_NO_ENTITY})
#define ASSERT_MEMBERS(group, ...) \
    check_members(CHECK_SITE(#group), group, (const weft_entity[]){__VA_ARGS__, WEFT_NO_ENTITY})

static weft_group *group_of(const weft_entity *members) {
    weft_group *group = weft_group_create(world, NULL);
    for (; *members; members++)
        ASSERT_OK(weft_group_add(group, *members));
    return group;
}

static void check_members(const check_site *site, const weft_group *group,
                          const weft_entity *expected) {
    size_t count = 0;
    for (; expected[count]; count++) {
        check_equal(site, weft_group_has(group, expected[count]), true);
        check_equal(site, (int64_t)weft_group_entities(group)[count], (int64_t)expected[count]);
    }
    check_equal(site, (int64_t)weft_group_count(group), (int64_t)count);
}

WORLD_TEST(group, adds_go_last_and_the_last_fills_a_hole) {
    spawn_crowd(5);
    weft_group *group = GROUP(4, 2, 4, 5, 1);
    ASSERT_MEMBERS(group, 4, 2, 5, 1);
    ASSERT_OK(weft_group_remove(group, 2));
    ASSERT_OK(weft_group_remove(group, 3));
    ASSERT_OK(weft_group_remove(group, WEFT_NO_ENTITY));
    ASSERT_MEMBERS(group, 4, 1, 5);
    cr_assert_not(weft_group_has(group, 2) || weft_group_has(group, WEFT_NO_ENTITY));
    ASSERT_OK(weft_group_clear(group));
    ASSERT_EQ(weft_group_count(group), 0);
    cr_assert_not(weft_group_has(group, 4));
}

WORLD_TEST(group, operations_work_in_place_and_into_another) {
    static const weft_entity expected[][7] = {
        [WEFT_GROUP_UNION] = {3, 1, 2, 5, 4},
        [WEFT_GROUP_INTERSECT] = {3, 2},
        [WEFT_GROUP_EXCEPT] = {1},
        [WEFT_GROUP_SYMMETRIC_EXCEPT] = {1, 5, 4},
        [WEFT_GROUP_INVERSE] = {4, 5, 6, 7},
    };
    spawn_crowd(6);
    weft_spawn(world, NULL, 0);
    for (weft_group_operation how = WEFT_GROUP_UNION; how <= WEFT_GROUP_INVERSE; how++) {
        for (size_t target = 0; target < 3; target++) {
            weft_group *groups[] = {GROUP(3, 1, 2), GROUP(5, 2, 4, 3), GROUP(6)};
            ASSERT_OK(weft_group_combine(groups[target], groups[0], how,
                                         how == WEFT_GROUP_INVERSE ? NULL : groups[1]));
            check_members(CHECK_SITE("the result"), groups[target], expected[how]);
            if (target != 0) ASSERT_MEMBERS(groups[0], 3, 1, 2);
            if (target != 1) ASSERT_MEMBERS(groups[1], 5, 2, 4, 3);
        }
    }
}

WORLD_TEST(group, relations_ignore_order) {
    spawn_crowd(4);
    const weft_group *pair = GROUP(1, 2);
    const weft_group *empty = weft_group_create(world, NULL);
    cr_assert(weft_group_compare(pair, WEFT_GROUP_EQUAL, GROUP(2, 1)));
    cr_assert_not(weft_group_compare(pair, WEFT_GROUP_EQUAL, GROUP(2, 3)));
    cr_assert_not(weft_group_compare(pair, WEFT_GROUP_EQUAL, GROUP(1, 2, 3)));
    cr_assert(weft_group_compare(pair, WEFT_GROUP_SUBSET, GROUP(3, 2, 1)));
    cr_assert(weft_group_compare(pair, WEFT_GROUP_SUBSET, pair));
    cr_assert_not(weft_group_compare(pair, WEFT_GROUP_SUBSET, GROUP(2, 3, 4)));
    cr_assert(weft_group_compare(pair, WEFT_GROUP_OVERLAPS, GROUP(4, 2)));
    cr_assert_not(weft_group_compare(pair, WEFT_GROUP_OVERLAPS, GROUP(3, 4)));
    cr_assert(weft_group_compare(empty, WEFT_GROUP_SUBSET, pair));
    cr_assert_not(weft_group_compare(empty, WEFT_GROUP_OVERLAPS, empty));
}

WORLD_TEST(group, a_query_fills_a_group_in_its_own_order) {
    spawn_crowd(4);
    ASSERT_OK(WEFT_ADD(world, 3, Frozen));
    weft_group *group = GROUP(spawn_health(0));
    ASSERT_OK(weft_group_fill(group, QUERY(WEFT_WITH(Position))));
    ASSERT_MEMBERS(group, 3, 1, 2, 4);
    ASSERT_OK(weft_group_fill(group, QUERY(WEFT_WITH(Burning))));
    ASSERT_EQ(weft_group_count(group), 0);
}

WORLD_TEST(group, a_despawned_entity_is_no_member) {
    spawn_crowd(6);
    const weft_group *all = GROUP(1, 2, 3, 4, 5, 6);
    const weft_group *some = GROUP(2, 3);
    ASSERT_OK(weft_despawn(world, 2));
    ASSERT_MEMBERS(all, 1, 6, 3, 4, 5);
    ASSERT_OK(weft_defer_despawn(commands, 1));
    ASSERT_OK(weft_defer_despawn(commands, 1));
    ASSERT_MEMBERS(all, 1, 6, 3, 4, 5);
    ASSERT_OK(weft_flush(world));
    ASSERT_MEMBERS(all, 5, 6, 3, 4);
    ASSERT_OK(weft_despawn_many(world, (weft_entity[]){5, 2, 6, 5}, 4));
    ASSERT_MEMBERS(all, 4, 3);
    ASSERT_MEMBERS(some, 3);
}

WORLD_TEST(group, an_id_that_comes_back_after_a_clear_is_no_member) {
    spawn_crowd(3);
    const weft_group *group = GROUP(1, 2);
    ASSERT_OK(weft_world_clear(world, WEFT_CLEAR_RESOURCES));
    ASSERT_MEMBERS(group, 1, 2);
    ASSERT_OK(weft_world_clear(world, WEFT_CLEAR_ENTITIES | WEFT_CLEAR_NUMBERING));
    ASSERT_EQ(spawn_crowd(3), 1);
    ASSERT_EQ(weft_group_count(group), 0);
}

static void add_to_group(weft_view *view) {
    weft_group **group = view->context;
    if (!*group) *group = weft_group_create(world, NULL);
    ASSERT_OK(weft_group_add(*group, view->entities[0]));
}

WORLD_TEST(group, a_hook_may_add_an_entity_that_is_about_to_die) {
    static weft_group *healed;
    spawn_crowd(3);
    weft_hook_create(world, &(weft_hook_desc){.name = "enlist",
                                              .terms = {WEFT_WITH(Health)},
                                              .on_remove = add_to_group,
                                              .context = &healed});
    ASSERT_OK(weft_defer_despawn(commands, 1));
    ASSERT_OK(WEFT_DEFER_REMOVE(commands, 2, Health));
    ASSERT_OK(weft_flush(world));
    ASSERT_OK(weft_despawn(world, 3));
    ASSERT_MEMBERS(healed, 2);
}

WORLD_TEST(group, a_group_made_after_the_last_was_destroyed_still_sees_despawns) {
    weft_group_destroy(GROUP(spawn_health(1)));
    weft_tracker *tracker =
        weft_tracker_create(world, &(weft_tracker_desc){.type = WEFT_TYPE(Health)});
    const weft_group *group = GROUP(1);
    weft_tracker_destroy(tracker);
    ASSERT_OK(weft_despawn(world, 1));
    ASSERT_EQ(weft_group_count(group), 0);
}

WORLD_TEST(group, despawns_change_its_array_in_place) {
    spawn_crowd(6);
    const weft_group *group = GROUP(1, 2, 3, 4, 5, 6);
    const weft_entity *members = weft_group_entities(group);
    for (size_t i = weft_group_count(group); i-- > 0;)
        if (members[i] % 2) ASSERT_OK(weft_despawn(world, members[i]));
    ASSERT_MEMBERS(group, 4, 2, 6);
}

static void use_temporary_groups(weft_query *query) {
    weft_group *first = weft_group_create(world, NULL);
    weft_group *second = weft_group_create(world, NULL);
    ASSERT_EQ(weft_group_count(first) + weft_group_count(second), 0);
    ASSERT_OK(weft_group_fill(first, query));
    ASSERT_OK(weft_group_combine(second, first, WEFT_GROUP_UNION, first));
    weft_group_destroy(second);
    weft_group_destroy(first);
}

WORLD_TEST(group, memory_is_pooled_until_a_trim) {
    spawn_crowd(2000);
    weft_query *query = QUERY(WEFT_WITH(Health));
    weft_group *kept = GROUP(1);
    ASSERT_OK(weft_world_trim(world));
    const size_t bytes = heap.bytes;
    use_temporary_groups(query);
    const size_t calls = heap.calls;
    use_temporary_groups(query);
    ASSERT_EQ(heap.calls, calls);
    ASSERT_OK(weft_group_fill(kept, query));
    ASSERT_OK(weft_group_clear(kept));
    ASSERT_OK(weft_group_add(kept, 7));
    ASSERT_OK(weft_world_trim(world));
    ASSERT_EQ(heap.bytes, bytes);
    ASSERT_MEMBERS(kept, 7);
}

WORLD_TEST(group, misuse_is_refused_and_changes_nothing) {
    spawn_crowd(2);
    weft_group *group = GROUP(1, 2);
    const weft_entity queued = weft_defer_spawn(commands, NULL, 0);
    ASSERT_FAILS(weft_group_add(group, queued), WEFT_ERR_DEAD_ENTITY, "weft_group_add", "living");
    ASSERT_FAILS(weft_group_add(group, WEFT_NO_ENTITY), WEFT_ERR_DEAD_ENTITY, "dead");
    ASSERT_FAILS(weft_group_fill(group, NULL), WEFT_ERR_INVALID, "weft_group_fill", "query");
    ASSERT_FAILS(weft_group_combine(group, NULL, WEFT_GROUP_UNION, group), WEFT_ERR_INVALID,
                 "NULL");
    ASSERT_FAILS(weft_group_combine(group, group, WEFT_GROUP_EXCEPT, NULL), WEFT_ERR_INVALID,
                 "NULL");
    ASSERT_FAILS(weft_group_combine(group, group, WEFT_GROUP_INVERSE, group), WEFT_ERR_INVALID,
                 "WEFT_GROUP_INVERSE", "NULL");
    ASSERT_FAILS(weft_group_combine(group, group, 0, group), WEFT_ERR_INVALID, "no operation");
    ASSERT_FAILS(weft_group_combine(group, group, 6, group), WEFT_ERR_INVALID, "no operation");
    ASSERT_REFUSED(weft_group_compare(group, 0, group), WEFT_ERR_INVALID, "no relation");
    ASSERT_REFUSED(weft_group_compare(group, WEFT_GROUP_EQUAL, NULL), WEFT_ERR_INVALID, "NULL");
    ASSERT_REFUSED(weft_group_create(world, &(weft_group_desc){.guard = CLASHING_POSITION}),
                   WEFT_ERR_INVALID, "weft_group_create", "Position");

    weft_world *other = another_world();
    ASSERT_FAILS(weft_group_combine(group, weft_group_create(other, NULL), WEFT_GROUP_UNION, group),
                 WEFT_ERR_INVALID, "different worlds");
    ASSERT_FAILS(weft_group_fill(group, weft_query_create(other, NULL)), WEFT_ERR_INVALID,
                 "another world");
    weft_world_destroy(other);
    ASSERT_MEMBERS(group, 1, 2);

    weft_group_destroy(group);
    ASSERT_FAILS(weft_group_add(group, 1), WEFT_ERR_INVALID, "destroyed");
    weft_group_destroy(group);
    ASSERT_REPORTED(WEFT_ERR_INVALID, "weft_group_destroy", "destroyed");
}

static void pass_null(void) {
    weft_group_destroy(NULL);
    cr_assert_not(weft_group_create(NULL, NULL) || weft_group_has(NULL, 1) ||
                  weft_group_count(NULL) || weft_group_entities(NULL) ||
                  weft_group_compare(NULL, WEFT_GROUP_EQUAL, NULL));
    ASSERT_EQ(weft_group_add(NULL, 1), WEFT_ERR_INVALID);
    ASSERT_EQ(weft_group_remove(NULL, 1), WEFT_ERR_INVALID);
    ASSERT_EQ(weft_group_clear(NULL), WEFT_ERR_INVALID);
    ASSERT_EQ(weft_group_fill(NULL, NULL), WEFT_ERR_INVALID);
    ASSERT_EQ(weft_group_combine(NULL, NULL, WEFT_GROUP_UNION, NULL), WEFT_ERR_INVALID);
}

Test(group, a_null_handle_is_reported_on_stderr) {
    ASSERT_MENTIONS(stderr_of(pass_null), "_create: the world is NULL", "_has: the group is NULL",
                    "_count", "_entities", "_compare", "_add", "_remove", "_clear", "_fill",
                    "_combine");
}

static void count_in_destroy(void *value, void *context) {
    (void)value;
    ASSERT_EQ(weft_group_count(context), 0);
}

WORLD_TEST(group, a_types_callback_may_not_use_a_group) {
    const weft_type nosy = {
        .name = "Nosy", .size = 4, .destroy = count_in_destroy, .context = GROUP(spawn_health(1))};
    ASSERT_OK(weft_despawn(world, weft_spawn(world, &(weft_value){&nosy, NULL}, 1)));
    ASSERT_REPORTED(WEFT_ERR_BUSY, "weft_group_count", "type's callback");
}

WEFT_TAG(Chosen);

static weft_group *guarded_group(void) {
    return weft_group_create(world, &(weft_group_desc){.guard = WEFT_TYPE(Chosen)});
}

static void heal_members(weft_view *view) {
    Health *health = WEFT_COLUMN_MUT(view, Health);
    for (size_t i = 0; i < view->count; i++)
        health[i].points += 10000 * weft_group_has(view->context, view->entities[i]);
}

static void choose_thirds(weft_view *view) {
    const Position *position = WEFT_COLUMN(view, Position);
    for (size_t i = 0; i < view->count; i++)
        if (position[i].x % 3 == 0) weft_group_add(view->context, view->entities[i]);
}

static void despawn_members(weft_view *view) {
    for (size_t i = 0; i < view->count; i++)
        if (weft_group_has(view->context, view->entities[i]))
            weft_defer_despawn(view->commands, view->entities[i]);
}

FRAME_TEST(group, a_guard_orders_the_systems_that_use_it) {
    spawn_crowd(1500);
    weft_group *group = guarded_group();
    SYSTEM(.name = "early", .each = heal_members, .context = group, .grain = 16,
           .terms = {WEFT_WRITE(Health), WEFT_READ_RESOURCE(Chosen)});
    SYSTEM(.name = "choose", .each = choose_thirds, .context = group, .grain = 16,
           .terms = {WEFT_READ(Position), WEFT_WRITE_RESOURCE(Chosen)});
    SYSTEM(.name = "late", .each = heal_members, .context = group, .grain = 16,
           .terms = {WEFT_WRITE(Health), WEFT_READ_RESOURCE(Chosen)});
    ASSERT_OK(run_frame());
    ASSERT_EQ(weft_group_count(group), 500);
    for (size_t i = 0; i < 500; i++)
        ASSERT_EQ(weft_group_entities(group)[i], 3 * i + 1);
    for (weft_entity i = 0; i < 1500; i++)
        ASSERT_EQ(health_of(i + 1), i + (i % 3 ? 0 : 10000));
}

FRAME_TEST(group, systems_read_an_unguarded_group_and_despawn_from_it_in_serial_order) {
    spawn_crowd(1500);
    weft_group *doomed = weft_group_create(world, NULL);
    weft_group *all = weft_group_create(world, NULL);
    weft_group *expected = weft_group_create(world, NULL);
    ASSERT_OK(weft_group_fill(all, QUERY(WEFT_WITH(Health))));
    ASSERT_OK(weft_group_combine(expected, all, WEFT_GROUP_UNION, all));
    for (weft_entity entity = 1; entity <= 1500; entity += 5) {
        ASSERT_OK(weft_group_add(doomed, entity));
        ASSERT_OK(weft_group_remove(expected, entity));
    }
    SYSTEM(.name = "reap", .each = despawn_members, .context = doomed, .defers = true, .grain = 16,
           .terms = {WEFT_WITH(Health)});
    ASSERT_OK(run_frame());
    ASSERT_EQ(weft_group_count(doomed), 0);
    ASSERT_EQ(weft_group_count(all), 1200);
    cr_assert_arr_eq(weft_group_entities(all), weft_group_entities(expected),
                     1200 * sizeof(weft_entity));
}

static weft_query *frozen;

static void choose_the_unfrozen(weft_view *view) {
    if (weft_group_fill(view->context, frozen) == WEFT_OK)
        weft_group_combine(view->context, view->context, WEFT_GROUP_INVERSE, NULL);
}

FRAME_TEST(group, a_system_fills_and_inverts_a_group_without_allocating) {
    spawn_crowd(4);
    frozen = QUERY(WEFT_WITH(Frozen));
    weft_group *group = guarded_group();
    SYSTEM(.name = "choose", .run = choose_the_unfrozen, .context = group, .queries = {frozen},
           .terms = {WEFT_WRITE_RESOURCE(Chosen)});
    ASSERT_OK(WEFT_ADD(world, 2, Frozen));
    for (int frame = 0; frame < 4; frame++)
        ASSERT_OK(run_frame());
    const size_t calls = heap.calls;
    ASSERT_OK(run_frame());
    ASSERT_EQ(heap.calls, calls);
    ASSERT_MEMBERS(group, 1, 3, 4);
}

static void create_and_destroy(weft_view *view) {
    weft_group_destroy(weft_group_create(world, NULL));
    weft_group_destroy(view->context);
}

FRAME_TEST(group, undeclared_use_from_a_system_is_refused) {
    spawn_crowd(300);
    frozen = QUERY(WEFT_WITH(Frozen));
    weft_group *bare = GROUP(2);
    weft_group *guarded = guarded_group();
    ASSERT_OK(weft_group_add(guarded, 2));
    SYSTEM(.name = "bare", .each = choose_thirds, .context = bare, .terms = {WEFT_READ(Position)});
    SYSTEM(.name = "writer", .each = choose_thirds, .context = guarded,
           .terms = {WEFT_READ(Position), WEFT_READ_RESOURCE(Chosen)});
    SYSTEM(.name = "reader", .each = heal_members, .context = guarded,
           .terms = {WEFT_WRITE(Health)});
    SYSTEM(.name = "filler", .run = choose_the_unfrozen, .context = guarded,
           .terms = {WEFT_WRITE_RESOURCE(Chosen)});
    SYSTEM(.name = "maker", .run = create_and_destroy, .context = bare);
    ASSERT_FAILS(run_frame(), WEFT_ERR_ACCESS, "\"bare\"", "weft_group_add", ".guard");
    ASSERT_REPORTED(WEFT_ERR_ACCESS, "\"writer\"", "WEFT_WRITE_RESOURCE(Chosen)");
    ASSERT_REPORTED(WEFT_ERR_ACCESS, "\"reader\"", "WEFT_READ_RESOURCE(Chosen)");
    ASSERT_REPORTED(WEFT_ERR_ACCESS, "\"filler\"", ".queries");
    ASSERT_REPORTED(WEFT_ERR_BUSY, "\"maker\"", "weft_group_create");
    ASSERT_REPORTED(WEFT_ERR_BUSY, "\"maker\"", "weft_group_destroy");
    ASSERT_MEMBERS(bare, 2);
    ASSERT_MEMBERS(guarded, 2);
}

FRAME_TEST(group, loops_and_exclusive_systems_need_no_term) {
    spawn_crowd(4);
    frozen = QUERY(WEFT_WITH(Frozen));
    weft_group *group = guarded_group();
    ASSERT_OK(EACH(choose_thirds, group, WEFT_READ(Position)));
    ASSERT_MEMBERS(group, 1, 4);
    SYSTEM(.name = "choose", .run = choose_the_unfrozen, .context = group, .exclusive = true);
    ASSERT_OK(run_frame());
    ASSERT_MEMBERS(group, 1, 2, 3, 4);
}
