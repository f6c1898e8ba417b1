/*
 * The order in which a tree is despawned, and what happens to a child whose parent is already dead.
 */
#include "tests/support/fixture.h"
#include "tests/support/memory_stream.h"

#include <string.h>

enum { MOST = 32 };

static char hooked[MOST], destroyed[MOST];

static void append(char *log, char letter) {
    const size_t length = strlen(log);
    cr_assert_lt(length, MOST - 1);
    log[length] = letter;
    log[length + 1] = '\0';
}

typedef struct Letter {
    char letter;
} Letter;

static void destroy_letter(void *value, void *context) {
    (void)context;
    append(destroyed, ((Letter *)value)->letter);
}

WEFT_COMPONENT(Letter, .destroy = destroy_letter);

static void note_letter(weft_view *view) {
    append(hooked, WEFT_COLUMN(view, Letter)->letter);
}

static weft_entity letter(char name, weft_entity parent) {
    const weft_entity entity = WEFT_SPAWN(world, WEFT_VALUE(Letter, name));
    ASSERT_OK(weft_set_parent(world, entity, parent));
    return entity;
}

static weft_entity deferred_letter(char name, weft_entity parent) {
    const weft_entity entity = WEFT_DEFER_SPAWN(commands, WEFT_VALUE(Letter, name));
    ASSERT_OK(weft_defer_set_parent(commands, entity, parent));
    return entity;
}

static void watch_letters(void) {
    cr_assert(weft_hook_create(world, &(weft_hook_desc){.name = "letters",
                                                        .terms = {WEFT_READ(Letter)},
                                                        .on_remove = note_letter}));
}

#define ASSERT_ORDER(hooks, values) \
    (ASSERT_TEXT(hooked, hooks), ASSERT_TEXT(destroyed, values), hooked[0] = destroyed[0] = '\0')

static weft_entity a, b, c, d, e;

/* a has the children b, c and e, and c has d. They lie in two archetypes. */
static void spawn_tree(void) {
    a = letter('a', WEFT_NO_ENTITY);
    b = letter('b', a);
    c = letter('c', a);
    d = letter('d', c);
    e = letter('e', a);
    ASSERT_OK(WEFT_ADD(world, c, Frozen));
}

WORLD_TEST(despawn_order, children_are_despawned_first_on_every_path) {
    watch_letters();
    spawn_tree();
    ASSERT_OK(weft_despawn(world, a));
    ASSERT_ORDER("bdcea", "bdcea");
    spawn_tree();
    ASSERT_OK(weft_despawn_many(world, (weft_entity[]){a, c}, 2));
    ASSERT_ORDER("bdcea", "bdcea");
    spawn_tree();
    ASSERT_OK(weft_defer_despawn(commands, a));
    ASSERT_OK(weft_flush(world));
    ASSERT_ORDER("bdcea", "bdcea");
    spawn_tree();
    heap_fail_permanently(&heap, 0);
    ASSERT_OK(weft_world_clear(world, WEFT_CLEAR_ENTITIES));
    heap_recover(&heap);
    ASSERT_ORDER("bdcea", "bdcea");
    spawn_tree();
    destroy_world();
    ASSERT_ORDER("bdcea", "bdcea");
}

WORLD_TEST(despawn_order, hooks_see_children_first_in_a_load_and_a_restore) {
    memory_stream file = {0};
    ASSERT_OK(stream_save(&file, world));
    weft_snapshot *empty = weft_snapshot_create(world);
    cr_assert(weft_hook_create(world, &(weft_hook_desc){.name = "letters",
                                                        .terms = {WEFT_READ(Letter)},
                                                        .on_remove = note_letter,
                                                        .on_restore = true}));
    spawn_tree();
    ASSERT_OK(weft_snapshot_restore(world, empty));
    ASSERT_TEXT(hooked, "bdcea");
    spawn_tree();
    ASSERT_OK(stream_load(&file, world));
    ASSERT_TEXT(hooked, "bdceabdcea");
    weft_snapshot_destroy(empty);
    stream_free(&file);
}

WORLD_TEST(despawn_order, values_are_destroyed_children_first_without_hooks_too) {
    spawn_tree();
    ASSERT_OK(weft_defer_despawn(commands, a));
    ASSERT_OK(weft_flush(world));
    ASSERT_ORDER("", "bdcea");
}

WORLD_TEST(despawn_order, a_clear_reaches_the_children_of_a_root_that_no_hook_matches) {
    watch_letters();
    letter('x', WEFT_NO_ENTITY);
    letter('z', letter('y', spawn_health(0)));
    ASSERT_OK(weft_world_clear(world, WEFT_CLEAR_ENTITIES));
    ASSERT_ORDER("zyx", "zyx");
}

WORLD_TEST(despawn_order, a_parent_waits_for_a_child_that_has_its_own_command) {
    watch_letters();
    for (int parent_first = 0; parent_first < 2; parent_first++) {
        spawn_tree();
        ASSERT_OK(weft_defer_despawn(commands, parent_first ? a : c));
        ASSERT_OK(weft_defer_despawn(commands, parent_first ? c : a));
        ASSERT_OK(weft_flush(world));
        const char *order = parent_first ? "bedca" : "dcbea";
        ASSERT_ORDER(order, order);
    }
}

WORLD_TEST(despawn_order, a_child_is_despawned_before_its_old_parent_and_its_new_one) {
    watch_letters();
    a = letter('a', WEFT_NO_ENTITY);
    b = letter('b', WEFT_NO_ENTITY);
    c = letter('c', a);
    d = letter('d', WEFT_NO_ENTITY);
    ASSERT_OK(weft_defer_despawn(commands, a));
    ASSERT_OK(weft_defer_despawn(commands, b));
    ASSERT_OK(weft_defer_set_parent(commands, c, b));
    /* No hook matches this entity, but it still affects the order of the others. */
    ASSERT_OK(weft_defer_set_parent(commands, d, deferred_letter('s', c)));
    ASSERT_OK(weft_flush(world));
    ASSERT_ORDER("dcab", "dscab");
}

WORLD_TEST(despawn_order, the_old_link_decides_where_a_flush_reverses_it) {
    watch_letters();
    a = letter('a', WEFT_NO_ENTITY);
    b = letter('b', a);
    ASSERT_OK(weft_defer_set_parent(commands, b, WEFT_NO_ENTITY));
    ASSERT_OK(weft_defer_set_parent(commands, a, b));
    ASSERT_OK(weft_defer_despawn(commands, a));
    ASSERT_OK(weft_defer_despawn(commands, b));
    ASSERT_OK(weft_flush(world));
    ASSERT_ORDER("ba", "ba");
}

static weft_entity make_dead(void) {
    const weft_entity entity = spawn_health(0);
    ASSERT_OK(weft_despawn(world, entity));
    return entity;
}

WORLD_TEST(despawn_order, a_spawn_under_a_dead_parent_is_despawned_in_a_world_with_no_links) {
    a = deferred_letter('a', make_dead());
    ASSERT_OK(weft_flush(world));
    cr_assert_not(weft_alive(world, a));
    ASSERT_ORDER("", "a");
}

WORLD_TEST(despawn_order,
           a_spawn_under_a_dead_parent_takes_its_descendants_as_if_the_parent_had_just_died) {
    uint64_t hashes[2];
    for (int earlier = 0; earlier < 2; earlier++) {
        fixture_reopen((fixture_desc){0});
        watch_letters();
        const weft_entity parent = spawn_health(0);
        const weft_entity old_parent = spawn_health(1);
        c = letter('c', old_parent);
        ASSERT_OK(weft_defer_despawn(commands, parent));
        if (earlier) ASSERT_OK(weft_flush(world));
        a = deferred_letter('a', old_parent);
        ASSERT_OK(weft_defer_set_parent(commands, a, parent));
        ASSERT_OK(weft_defer_set_parent(commands, c, deferred_letter('b', a)));
        ASSERT_OK(weft_flush(world));
        ASSERT_EQ(weft_entity_count(world), 1);
        ASSERT_ORDER("c", "cba");
        hashes[earlier] = weft_world_hash(world);
    }
    ASSERT_EQ(hashes[0], hashes[1]);
}

WORLD_TEST(despawn_order, a_later_link_saves_a_spawn_under_a_dead_parent_unless_that_is_refused) {
    const weft_entity dead = make_dead();
    a = deferred_letter('a', dead);
    b = deferred_letter('b', dead);
    c = deferred_letter('c', dead);
    d = deferred_letter('d', dead);
    ASSERT_OK(weft_defer_set_parent(commands, a, WEFT_NO_ENTITY));
    ASSERT_OK(weft_defer_set_parent(commands, b, a));
    ASSERT_OK(weft_defer_set_parent(commands, c, c));
    ASSERT_OK(weft_defer_despawn(commands, d));
    ASSERT_FAILS(weft_flush(world), WEFT_ERR_INVALID, "cycle");
    ASSERT_EQ(weft_parent(world, b), a);
    ASSERT_ORDER("", "dc");
}

WORLD_TEST(despawn_order, an_entity_from_before_the_flush_stays_where_it_was) {
    spawn_tree();
    ASSERT_OK(weft_defer_set_parent(commands, c, make_dead()));
    ASSERT_OK(weft_flush(world));
    ASSERT_EQ(weft_parent(world, c), a);
    ASSERT_ORDER("", "");
}

static void join_target(weft_view *view) {
    weft_defer_set_parent(view->commands, view->entities[0], WEFT_COLUMN(view, Target)->entity);
}

WORLD_TEST(despawn_order, a_spawn_that_a_hook_gives_to_a_dead_parent_is_despawned_in_that_flush) {
    const weft_entity dead = make_dead();
    watch_letters();
    cr_assert(weft_hook_create(
        world,
        &(weft_hook_desc){.name = "join", .terms = {WEFT_READ(Target)}, .on_add = join_target}));
    WEFT_DEFER_SPAWN(commands, WEFT_VALUE(Letter, 'a'), WEFT_VALUE(Target, dead));
    b = WEFT_DEFER_SPAWN(commands, WEFT_VALUE(Letter, 'b'));
    ASSERT_OK(weft_flush(world));
    ASSERT_ORDER("a", "a");
    ASSERT_OK(WEFT_SET(world, b, Target, dead));
    ASSERT_OK(weft_flush(world));
    cr_assert(weft_alive(world, b));
}
