#include "tests/support/fixture.h"

#define ASSERT_CHILDREN(parent, ...) \
    check_children(CHECK_SITE(#parent), parent, (const weft_entity[]){__VA_ARGS__, WEFT_NO_ENTITY})

static void check_children(const check_site *site, weft_entity parent,
                           const weft_entity *expected) {
    weft_entity child = weft_first_child(world, parent);
    for (; *expected; expected++, child = weft_next_sibling(world, child)) {
        check_equal(site, (int64_t)child, (int64_t)*expected);
        check_equal(site, (int64_t)weft_parent(world, child), (int64_t)parent);
    }
    check_equal(site, (int64_t)child, 0);
}

static weft_entity child_of(weft_entity parent) {
    const weft_entity child = WEFT_SPAWN(world, NEW_OWNED(0));
    ASSERT_OK(weft_set_parent(world, child, parent));
    return child;
}

static weft_entity root, left, middle, right, grandchild;

static void make_family(void) {
    root = child_of(WEFT_NO_ENTITY);
    left = child_of(root);
    middle = child_of(root);
    right = child_of(root);
    grandchild = child_of(middle);
}

WORLD_TEST(hierarchy, children_keep_the_order_in_which_they_were_attached) {
    make_family();
    ASSERT_OK(weft_set_parent(world, left, root));
    ASSERT_OK(WEFT_ADD(world, middle, Frozen));
    ASSERT_OK(weft_world_trim(world));
    ASSERT_CHILDREN(root, left, middle, right);
    ASSERT_OK(weft_set_parent(world, left, middle));
    ASSERT_CHILDREN(middle, grandchild, left);
    ASSERT_OK(weft_set_parent(world, left, root));
    ASSERT_CHILDREN(root, middle, right, left);
    ASSERT_EQ(weft_parent(world, weft_clone(world, left)), WEFT_NO_ENTITY);
}

WORLD_TEST(hierarchy, a_despawn_takes_the_subtree_and_relinks_the_siblings) {
    make_family();
    ASSERT_OK(weft_despawn(world, middle));
    cr_assert_not(weft_alive(world, grandchild));
    ASSERT_EQ(weft_parent(world, grandchild), WEFT_NO_ENTITY);
    ASSERT_CHILDREN(root, left, right);
    ASSERT_OK(weft_despawn_many(world, (weft_entity[]){root, left}, 2));
    ASSERT_EQ(weft_entity_count(world), 0);
}

WORLD_TEST(hierarchy, a_flush_despawns_a_parent_and_its_child_in_either_order) {
    for (int parent_first = 0; parent_first < 2; parent_first++) {
        make_family();
        ASSERT_OK(weft_defer_despawn(commands, parent_first ? root : middle));
        ASSERT_OK(weft_defer_despawn(commands, parent_first ? middle : root));
        ASSERT_OK(weft_defer_set(commands, grandchild, WEFT_TYPE(Owned), (Owned[]){owned_new(1)}));
        ASSERT_OK(weft_flush(world));
        ASSERT_EQ(weft_entity_count(world), 0);
    }
}

WORLD_TEST(hierarchy, despawns_follow_the_links_of_their_own_flush) {
    make_family();
    ASSERT_OK(weft_defer_despawn(commands, middle));
    ASSERT_OK(weft_defer_set_parent(commands, grandchild, WEFT_NO_ENTITY));
    const weft_entity newborn = WEFT_DEFER_SPAWN(commands, NEW_OWNED(1));
    ASSERT_OK(weft_defer_set_parent(commands, newborn, middle));
    ASSERT_OK(weft_defer_set_parent(commands, right, newborn));
    ASSERT_EQ(weft_commands_count(commands), 5);
    ASSERT_OK(weft_flush(world));
    ASSERT_CHILDREN(root, left);
    cr_assert(weft_alive(world, grandchild));
    ASSERT_EQ(weft_entity_count(world), 3);
}

WORLD_TEST(hierarchy, a_standalone_buffer_links_its_own_spawns) {
    weft_commands *buffer = weft_commands_create(world);
    const weft_entity parent = weft_defer_spawn(buffer, NULL, 0);
    const weft_entity child = weft_defer_spawn(buffer, NULL, 0);
    ASSERT_OK(weft_defer_set_parent(buffer, child, parent));
    ASSERT_OK(weft_commands_flush(buffer));
    ASSERT_OK(weft_defer_set_parent(buffer, child, WEFT_NO_ENTITY));
    ASSERT_OK(weft_commands_clear(buffer));
    ASSERT_OK(weft_commands_flush(buffer));
    ASSERT_CHILDREN(parent, child);
}

WORLD_TEST(hierarchy, a_cycle_is_refused) {
    make_family();
    const uint64_t hash = weft_world_hash(world);
    ASSERT_FAILS(weft_set_parent(world, root, root), WEFT_ERR_INVALID, "weft_set_parent", "cycle");
    ASSERT_FAILS(weft_set_parent(world, root, grandchild), WEFT_ERR_INVALID, "cycle");
    ASSERT_EQ(weft_world_hash(world), hash);
    ASSERT_OK(weft_defer_set_parent(commands, left, right));
    ASSERT_OK(weft_defer_set_parent(commands, right, left));
    ASSERT_FAILS(weft_flush(world), WEFT_ERR_INVALID, "flush", "cycle");
    ASSERT_CHILDREN(root, middle, right);
    ASSERT_CHILDREN(right, left);
}

WORLD_TEST(hierarchy, misuse_is_refused) {
    make_family();
    ASSERT_OK(weft_despawn(world, left));
    ASSERT_FAILS(weft_set_parent(world, left, root), WEFT_ERR_DEAD_ENTITY, "child is dead");
    ASSERT_FAILS(weft_set_parent(world, right, left), WEFT_ERR_DEAD_ENTITY, "parent is dead");
    ASSERT_CHILDREN(root, middle, right);
    ASSERT_EQ(weft_set_parent(NULL, right, root), WEFT_ERR_INVALID);
    ASSERT_EQ(weft_defer_set_parent(NULL, right, root), WEFT_ERR_INVALID);
    ASSERT_EQ(weft_parent(NULL, right) | weft_first_child(NULL, root) |
                  weft_next_sibling(NULL, middle) | weft_view_parent(NULL, right) |
                  weft_view_first_child(NULL, root) | weft_view_next_sibling(NULL, middle),
              WEFT_NO_ENTITY);
}

WORLD_TEST(hierarchy, the_hash_covers_links_and_their_order_but_not_their_history) {
    root = spawn_health(0);
    left = spawn_health(0);
    right = spawn_health(0);
    const uint64_t unlinked = weft_world_hash(world);
    ASSERT_OK(weft_set_parent(world, left, root));
    ASSERT_OK(weft_set_parent(world, right, root));
    const uint64_t linked = weft_world_hash(world);
    cr_assert_neq(linked, unlinked);
    ASSERT_OK(weft_set_parent(world, left, WEFT_NO_ENTITY));
    ASSERT_OK(weft_set_parent(world, left, root));
    cr_assert_neq(weft_world_hash(world), linked);
    ASSERT_OK(weft_set_parent(world, left, WEFT_NO_ENTITY));
    ASSERT_OK(weft_set_parent(world, right, WEFT_NO_ENTITY));
    ASSERT_EQ(weft_world_hash(world), unlinked);
}

WORLD_TEST(hierarchy, a_clear_leaves_no_link_for_reused_ids) {
    make_family();
    ASSERT_OK(weft_world_clear(world, WEFT_CLEAR_RESOURCES));
    ASSERT_CHILDREN(middle, grandchild);
    ASSERT_OK(weft_world_clear(world, WEFT_CLEAR_ENTITIES | WEFT_CLEAR_NUMBERING));
    ASSERT_EQ(spawn_health(0), root);
    ASSERT_EQ(weft_first_child(world, root), WEFT_NO_ENTITY);
}

typedef struct call_record {
    weft_entity seen[8];
    weft_entity parents[8];
    size_t count;
} call_record;

static call_record hooked, released;

static void note_removal(weft_view *view) {
    ASSERT_OK(weft_world_validate(world));
    hooked.parents[hooked.count] = weft_view_parent(view, view->entities[0]);
    hooked.seen[hooked.count++] = view->entities[0];
}

static weft_entity keep_id(const weft_world *of, weft_entity suggested, void *context) {
    (void)of, (void)context;
    return suggested;
}

static void note_release(const weft_world *of, weft_entity entity, void *context) {
    (void)context;
    ASSERT_EQ(weft_parent(of, entity) | weft_first_child(of, entity), WEFT_NO_ENTITY);
    released.seen[released.count++] = entity;
}

static void check_notified(const weft_entity *order, const weft_entity *parents,
                           const weft_entity *releases, size_t count) {
    ASSERT_EQ(hooked.count, count);
    ASSERT_EQ(released.count, count);
    cr_assert_arr_eq(hooked.seen, order, count * sizeof *order);
    cr_assert_arr_eq(hooked.parents, parents, count * sizeof *order);
    cr_assert_arr_eq(released.seen, releases, count * sizeof *order);
    hooked.count = released.count = 0;
}

FIXTURE_TEST(hierarchy, hooks_and_the_provider_are_notified_of_each_descendant,
             .id_provider = {.create = keep_id, .remove = note_release}) {
    weft_hook *hook =
        weft_hook_create(world, &(weft_hook_desc){.name = "leave", .on_remove = note_removal});
    make_family();
    ASSERT_OK(weft_despawn(world, root));
    check_notified((weft_entity[]){left, grandchild, middle, right, root},
                   (weft_entity[]){root, middle, root, root, 0},
                   (weft_entity[]){left, grandchild, middle, right, root}, 5);

    /* The hooks of a flush see the links as they were before it. */
    make_family();
    ASSERT_OK(weft_defer_set_parent(commands, left, grandchild));
    ASSERT_OK(weft_defer_despawn(commands, root));
    ASSERT_OK(weft_flush(world));
    check_notified((weft_entity[]){left, grandchild, middle, right, root},
                   (weft_entity[]){root, middle, root, root, 0},
                   (weft_entity[]){root, middle, grandchild, left, right}, 5);
    weft_hook_destroy(hook);
    make_family();
}

WORLD_TEST(hierarchy, a_group_loses_the_descendants_that_die) {
    weft_group *group = weft_group_create(world, NULL);
    make_family();
    ASSERT_OK(weft_group_add(group, grandchild));
    ASSERT_OK(weft_group_add(group, left));
    ASSERT_OK(weft_despawn(world, middle));
    ASSERT_EQ(weft_group_count(group), 1);
    ASSERT_OK(weft_defer_despawn(commands, root));
    ASSERT_OK(weft_flush(world));
    ASSERT_EQ(weft_group_count(group), 0);
}

static void relink_at_once(weft_view *view) {
    weft_set_parent(view->world, view->entities[0], root);
}

WORLD_TEST(hierarchy, a_loop_may_set_parents_and_a_hook_may_not) {
    root = weft_spawn(world, NULL, 0);
    left = spawn_health(1);
    ASSERT_OK(EACH(relink_at_once, NULL, WEFT_READ(Health)));
    cr_assert(weft_hook_create(world, &(weft_hook_desc){.name = "h", .on_add = relink_at_once}));
    spawn_health(2);
    ASSERT_REPORTED(WEFT_ERR_BUSY, "weft_set_parent", "defer");
    ASSERT_CHILDREN(root, left);
}

enum { CHAIN = 100000 };

WORLD_TEST(hierarchy, a_long_chain_grows_at_its_end_and_is_despawned_at_once) {
    root = spawn_crowd(CHAIN);
    for (weft_entity child = root + 1; child < root + CHAIN; child++)
        ASSERT_OK(weft_set_parent(world, child, child - 1));
    ASSERT_FAILS(weft_set_parent(world, root, root + CHAIN - 1), WEFT_ERR_INVALID, "cycle");
    ASSERT_OK(weft_despawn(world, root + 1));
    ASSERT_EQ(weft_entity_count(world), 1);
}

WORLD_TEST(hierarchy, a_long_chain_grows_at_its_root_and_is_despawned_in_a_flush) {
    root = spawn_crowd(CHAIN);
    for (weft_entity child = root + CHAIN - 1; child > root; child--)
        ASSERT_OK(weft_defer_set_parent(commands, child, child - 1));
    ASSERT_OK(weft_flush(world));
    for (weft_entity named = root + 1; named < root + CHAIN; named += 2)
        ASSERT_OK(weft_defer_despawn(commands, named));
    ASSERT_OK(weft_flush(world));
    ASSERT_EQ(weft_entity_count(world), 1);
}
