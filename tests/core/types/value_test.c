/* Who owns a value, and where it may come from. */
#include "tests/support/fixture.h"

static weft_entity spawn_owner(Owned value) {
    return WEFT_SPAWN(world, WEFT_VALUE_FROM(Owned, &value));
}

WORLD_TEST(value, a_despawn_destroys_its_own_value_and_not_the_one_that_fills_the_hole) {
    const Owned leaving = owned_new(1);
    const Owned staying = owned_new(2);
    const weft_entity entity = spawn_owner(leaving);
    spawn_owner(staying);
    ASSERT_OK(weft_despawn(world, entity));
    ASSERT_EQ(times_destroyed(leaving), 1);
    ASSERT_EQ(times_destroyed(staying), 0);
}

WORLD_TEST(value, a_remove_destroys_it) {
    const Owned value = owned_new(1);
    ASSERT_OK(WEFT_REMOVE(world, spawn_owner(value), Owned));
    ASSERT_EQ(times_destroyed(value), 1);
}

WORLD_TEST(value, a_set_destroys_the_one_it_replaces) {
    const Owned old = owned_new(1);
    const Owned fresh = owned_new(2);
    ASSERT_OK(WEFT_SET_FROM(world, spawn_owner(old), Owned, &fresh));
    ASSERT_EQ(times_destroyed(old), 1);
    ASSERT_EQ(times_destroyed(fresh), 0);
}

WORLD_TEST(value, a_move_between_archetypes_does_not_destroy_it) {
    const Owned value = owned_new(1);
    const weft_entity entity = spawn_owner(value);
    ASSERT_OK(WEFT_ADD(world, entity, Frozen));
    ASSERT_OK(WEFT_DEFER_REMOVE(commands, entity, Frozen));
    ASSERT_OK(weft_flush(world));
    ASSERT_EQ(times_destroyed(value), 0);
    ASSERT_EQ(WEFT_GET(world, entity, Owned)->identity, value.identity);
}

WORLD_TEST(value, destroying_the_world_destroys_stored_and_queued_values) {
    const Owned values[] = {owned_new(1), owned_new(2), owned_new(3), owned_new(4)};
    const weft_entity entity = spawn_owner(values[0]);
    ASSERT_OK(WEFT_RESOURCE_SET_FROM(world, Owned, &values[1]));
    ASSERT_OK(WEFT_DEFER_SET_FROM(commands, entity, Owned, &values[2]));
    WEFT_DEFER_SPAWN(commands, WEFT_VALUE_FROM(Owned, &values[3]));
    destroy_world();
    for (size_t i = 0; i < LENGTH(values); i++)
        ASSERT_EQ(times_destroyed(values[i]), 1);
}

WORLD_TEST(value, set_to_itself_does_nothing) {
    const Owned value = owned_new(1);
    const weft_entity entity = spawn_owner(value);
    ASSERT_OK(WEFT_SET_FROM(world, entity, Owned, WEFT_GET(world, entity, Owned)));
    ASSERT_EQ(times_destroyed(value), 0);
}

WORLD_TEST(value, deferred_set_to_itself_does_nothing) {
    const Owned value = owned_new(1);
    const weft_entity entity = spawn_owner(value);
    ASSERT_OK(WEFT_DEFER_SET_FROM(commands, entity, Owned, WEFT_GET(world, entity, Owned)));
    ASSERT_OK(weft_flush(world));
    ASSERT_EQ(times_destroyed(value), 0);
}

WORLD_TEST(value, a_spawn_may_read_from_the_archetype_that_it_grows) {
    weft_entity last = spawn_health(77);
    for (int i = 0; i < 5000; i++)
        last = WEFT_SPAWN(world, WEFT_VALUE_FROM(Health, WEFT_GET(world, last, Health)));
    ASSERT_EQ(health_of(last), 77);
}

WORLD_TEST(value, a_set_may_read_from_the_archetype_that_it_grows) {
    weft_entity last = spawn_health(77);
    for (int i = 0; i < 5000; i++) {
        const weft_entity next = weft_spawn(world, NULL, 0);
        ASSERT_OK(WEFT_SET_FROM(world, next, Health, WEFT_GET(world, last, Health)));
        last = next;
    }
    ASSERT_EQ(health_of(last), 77);
}

WORLD_TEST(value, a_set_may_read_from_the_row_that_it_moves) {
    const weft_entity entity = spawn_health(77);
    spawn_health(88);
    const weft_type *shield = numbered_type(0, sizeof(Health));
    ASSERT_OK(weft_set(world, entity, shield, WEFT_GET(world, entity, Health)));
    ASSERT_EQ(((const Health *)weft_get(world, entity, shield))->points, 77);
}

WORLD_TEST(value, a_command_takes_its_copy_at_once) {
    const weft_entity source = spawn_health(1);
    const weft_entity entity = spawn_health(0);
    ASSERT_OK(WEFT_DEFER_SET_FROM(commands, entity, Health, WEFT_GET(world, source, Health)));
    ASSERT_OK(WEFT_SET(world, source, Health, 2));
    ASSERT_OK(weft_flush(world));
    ASSERT_EQ(health_of(entity), 1);
}

WORLD_TEST(value, a_refused_spawn_destroys_all_its_values) {
    const Owned values[] = {owned_new(1), owned_new(2)};
    ASSERT_REFUSED(WEFT_SPAWN(world, WEFT_VALUE_FROM(Owned, &values[0]), {NULL, NULL},
                              WEFT_VALUE_FROM(Owned, &values[1])),
                   WEFT_ERR_INVALID, "NULL");
    ASSERT_EQ(times_destroyed(values[0]), 1);
    ASSERT_EQ(times_destroyed(values[1]), 1);
}

WORLD_TEST(value, a_type_given_twice_has_both_destroyed) {
    ASSERT_REFUSED(WEFT_SPAWN(world, NEW_OWNED(1), NEW_OWNED(2)), WEFT_ERR_INVALID, "Owned");
    ASSERT_EQ(owned_check_and_reset(), 0);
}

WORLD_TEST(value, a_refused_deferred_spawn_destroys_all_its_values) {
    ASSERT_REFUSED(WEFT_DEFER_SPAWN(commands, NEW_OWNED(1), {NULL, NULL}, NEW_OWNED(2)),
                   WEFT_ERR_INVALID, "NULL");
    ASSERT_EQ(owned_check_and_reset(), 0);
}

WORLD_TEST(value, a_set_on_a_dead_entity_destroys_it) {
    const Owned value = owned_new(1);
    ASSERT_FAILS(WEFT_SET_FROM(world, 99, Owned, &value), WEFT_ERR_DEAD_ENTITY, "dead");
    ASSERT_EQ(times_destroyed(value), 1);
}

WORLD_TEST(value, a_value_of_a_clashing_type_is_destroyed_by_its_own_descriptor) {
    const weft_entity entity = spawn_crowd(1);
    const weft_type clash = {.name = "Health", .size = sizeof(Owned), .destroy = owned_destroy};
    const Owned values[] = {owned_new(1), owned_new(2), owned_new(3)};
    ASSERT_FAILS(weft_set(world, entity, &clash, &values[0]), WEFT_ERR_INVALID, "Health");
    ASSERT_FAILS(weft_resource_set(world, &clash, &values[1]), WEFT_ERR_INVALID, "Health");
    ASSERT_FAILS(weft_defer_set(commands, entity, &clash, &values[2]), WEFT_ERR_INVALID, "Health");
    ASSERT_EQ(owned_check_and_reset(), 0);
}

static void give_values(weft_view *view) {
    WEFT_SPAWN(world, NEW_OWNED(1));
    const Owned value = owned_new(2);
    WEFT_SET_FROM(world, view->entities[0], Owned, &value);
}

WORLD_TEST(value, a_change_refused_during_iteration_destroys_it) {
    spawn_health(1);
    ASSERT_FAILS(EACH(give_values, NULL, WEFT_READ(Health)), WEFT_ERR_BUSY, "weft_spawn");
    ASSERT_REPORTED(WEFT_ERR_BUSY, "weft_set");
    ASSERT_EQ(owned_check_and_reset(), 0);
}

static void give_values_to_nothing(void) {
    const Owned values[] = {owned_new(1), owned_new(2), owned_new(3)};
    WEFT_SPAWN(NULL, NEW_OWNED(4));
    WEFT_DEFER_SPAWN(NULL, NEW_OWNED(5));
    WEFT_SET_FROM(NULL, 1, Owned, &values[0]);
    WEFT_DEFER_SET_FROM(NULL, 1, Owned, &values[1]);
    WEFT_RESOURCE_SET_FROM(NULL, Owned, &values[2]);
}

WORLD_TEST(value, a_call_on_a_null_world_or_buffer_destroys_it) {
    ASSERT_MENTIONS(stderr_of(give_values_to_nothing), "NULL");
    ASSERT_EQ(owned_check_and_reset(), 0);
}

static void count_zeroed(void *value, void *context) {
    *(int *)context += is_zeroed(value, sizeof(int64_t));
}

WORLD_TEST(value, a_default_value_is_destroyed_too) {
    int zeroed = 0;
    const weft_type type = {.name = "Box", .size = 8, .destroy = count_zeroed, .context = &zeroed};
    const weft_entity entity = spawn_health(1);
    ASSERT_OK(weft_add(world, entity, &type));
    ASSERT_OK(weft_despawn(world, entity));
    ASSERT_EQ(zeroed, 1);
}

/* A link of a list owns the next one, and wipes it as a `free` would. */
typedef struct Link {
    struct Link *next;
    int64_t label;
} Link;

static void wipe_next(void *value, void *context) {
    (void)context;
    const Link *link = value;
    if (link->next) *link->next = (Link){0};
}
WEFT_COMPONENT(Link, .destroy = wipe_next);

WORLD_TEST(value, a_set_may_read_from_memory_that_the_old_value_owns) {
    static Link second = {.label = 2};
    const weft_entity entity = WEFT_SPAWN(world, WEFT_VALUE(Link, &second, 1));
    ASSERT_OK(WEFT_SET_FROM(world, entity, Link, &second));
    ASSERT_EQ(WEFT_GET(world, entity, Link)->label, 2);
}
