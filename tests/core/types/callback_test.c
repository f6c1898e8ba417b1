/* What a type's `destroy` callback may do, and what it may not. */
#include "tests/support/fixture.h"

#include <string.h>

/* Its destruction calls `action` with `subject`. */
typedef struct Trap {
    void (*action)(weft_entity subject);
    weft_entity subject;
} Trap;

static void run_trap_action(void *value, void *context) {
    (void)context;
    const Trap *trap = value;
    if (trap->action) trap->action(trap->subject);
}
WEFT_COMPONENT(Trap, .destroy = run_trap_action);

static weft_entity spawn_trap(void (*action)(weft_entity), weft_entity subject) {
    return WEFT_SPAWN(world, WEFT_VALUE(Trap, action, subject));
}

static weft_status despawn_by_flush(weft_entity entity) {
    ASSERT_OK(weft_defer_despawn(commands, entity));
    return weft_flush(world);
}

static void despawn_subject(weft_entity subject) {
    ASSERT_OK(weft_defer_despawn(commands, subject));
}

WORLD_TEST(destroy_callback, what_it_queues_in_a_flush_is_applied_by_that_flush) {
    ASSERT_OK(despawn_by_flush(spawn_trap(despawn_subject, spawn_health(1))));
    ASSERT_EQ(weft_entity_count(world), 0);
}

WORLD_TEST(destroy_callback, what_it_queues_in_an_instant_change_waits_for_a_flush) {
    ASSERT_OK(weft_despawn(world, spawn_trap(despawn_subject, spawn_health(1))));
    ASSERT_EQ(weft_entity_count(world), 1);
    ASSERT_OK(weft_flush(world));
    ASSERT_EQ(weft_entity_count(world), 0);
}

WORLD_TEST(destroy_callback, of_a_dropped_value_may_queue_too) {
    ASSERT_OK(WEFT_DEFER_SET(commands, 99, Trap, despawn_subject, spawn_health(1)));
    ASSERT_OK(weft_flush(world));
    ASSERT_EQ(weft_entity_count(world), 0);
}

static weft_entity spawn_chain(int length) {
    weft_entity head = spawn_health(1);
    for (int i = 1; i < length; i++)
        head = spawn_trap(despawn_subject, head);
    return head;
}

WORLD_TEST(destroy_callback, a_flush_applies_what_it_caused_itself_up_to_the_limit) {
    ASSERT_OK(despawn_by_flush(spawn_chain(1 + WEFT_MAX_ROUNDS)));
    ASSERT_EQ(weft_entity_count(world), 0);
}

WORLD_TEST(destroy_callback, one_round_past_the_limit_is_an_error) {
    ASSERT_FAILS(despawn_by_flush(spawn_chain(2 + WEFT_MAX_ROUNDS)), WEFT_ERR_LIMIT,
                 DIGITS(WEFT_MAX_ROUNDS));
    ASSERT_EQ(weft_entity_count(world), 1);
}

typedef weft_entity Ping;
typedef weft_entity Pong;
static void set_other_type(void *value, void *context);
WEFT_COMPONENT(Ping, .destroy = set_other_type, .context = "Pong");
WEFT_COMPONENT(Pong, .destroy = set_other_type, .context = "Ping");

/* Replaces the value of the other type, whose destruction then replaces this one's. */
static void set_other_type(void *value, void *context) {
    const weft_type *other = strcmp(context, "Ping") == 0 ? WEFT_TYPE(Ping) : WEFT_TYPE(Pong);
    weft_defer_set(commands, *(const weft_entity *)value, other, value);
}

WORLD_TEST(destroy_callback, two_that_trigger_each_other_for_ever_are_named) {
    const weft_entity entity = WEFT_SPAWN(world, WEFT_VALUE(Ping, 1), WEFT_VALUE(Pong, 1));
    ASSERT_OK(WEFT_DEFER_SET(commands, entity, Ping, 1));
    ASSERT_FAILS(weft_flush(world), WEFT_ERR_LIMIT, "Ping", "Pong");
    destroy_world();
    errors_clear(&errors);
}

static void spawn_and_despawn_many(weft_entity self) {
    for (size_t i = 0; i < 100; i++)
        WEFT_DEFER_SPAWN(commands, NEW_OWNED(0), {numbered_type(i, 0), NULL});
    despawn_subject(self);
    despawn_subject(self + 1);
}

WORLD_TEST(destroy_callback, may_queue_100_archetypes_and_despawn_its_entity_and_a_neighbour) {
    for (weft_entity entity = 1; entity <= 3; entity++)
        WEFT_SPAWN(world, WEFT_VALUE(Trap, entity == 1 ? spawn_and_despawn_many : NULL, entity),
                   NEW_OWNED(0));
    ASSERT_OK(WEFT_DEFER_REMOVE(commands, 1, Trap));
    ASSERT_OK(weft_flush(world));
    ASSERT_ROWS(WEFT_WITH(Trap), 3);
    ASSERT_EQ(count_with(WEFT_TYPE(Owned)), 101);
}

static void note_in_score(weft_entity digit) {
    Score *resource = WEFT_RESOURCE_GET(world, Score);
    resource->total = resource->total * 10 + (int64_t)digit;
}

WORLD_TEST(destroy_callback, may_use_a_resource) {
    ASSERT_OK(WEFT_RESOURCE_SET(world, Score, 0));
    ASSERT_OK(weft_despawn(world, spawn_trap(note_in_score, 1)));
    ASSERT_OK(despawn_by_flush(spawn_trap(note_in_score, 2)));
    ASSERT_EQ(score(), 12);
}

static int destroy_calls;

static void read_resource_and_spawn(weft_entity subject) {
    const Owned *resource = WEFT_RESOURCE_GET(world, Owned);
    cr_assert(resource && times_destroyed(*resource) == 0);
    WEFT_DEFER_SPAWN(commands, NEW_OWNED((int32_t)subject));
    destroy_calls++;
}

WORLD_TEST(destroy_callback, may_read_a_resource_and_queue_a_spawn_while_the_world_is_destroyed) {
    ASSERT_OK(WEFT_RESOURCE_SET_FROM(world, Owned, (Owned[]){owned_new(1)}));
    spawn_trap(read_resource_and_spawn, 0);
    WEFT_DEFER_SPAWN(commands, WEFT_VALUE(Trap, read_resource_and_spawn, 0));
    destroy_world();
    ASSERT_EQ(destroy_calls, 2);
}

static void spawn_owner(weft_entity subject) {
    WEFT_DEFER_SPAWN(commands, NEW_OWNED((int32_t)subject));
}

WORLD_TEST(destroy_callback, of_a_resource_may_queue_a_spawn_while_the_world_is_destroyed) {
    ASSERT_OK(WEFT_RESOURCE_SET(world, Trap, spawn_owner, 0));
    destroy_world();
    ASSERT_EQ(owned_check_and_reset(), 0);
}

static void spawn_own_type(weft_entity subject) {
    destroy_calls++;
    WEFT_DEFER_SPAWN(commands, WEFT_VALUE(Trap, spawn_own_type, subject));
}

WORLD_TEST(destroy_callback,
           one_that_spawns_its_own_type_for_ever_does_not_block_destroying_the_world) {
    spawn_trap(spawn_own_type, 0);
    destroy_world();
    cr_assert_gt(destroy_calls, 0);
    errors_clear(&errors);
}

enum { MISUSES = 14 };

static void misuse_world(weft_entity subject) {
    ASSERT_EQ(weft_despawn(world, subject), WEFT_ERR_BUSY);
    ASSERT_EQ(WEFT_SET(world, subject, Health, 2), WEFT_ERR_BUSY);
    ASSERT_EQ(WEFT_ADD(world, subject, Frozen), WEFT_ERR_BUSY);
    ASSERT_EQ(WEFT_REMOVE(world, subject, Health), WEFT_ERR_BUSY);
    ASSERT_EQ(WEFT_RESOURCE_SET(world, Score, 1), WEFT_ERR_BUSY);
    ASSERT_EQ(weft_flush(world), WEFT_ERR_BUSY);
    ASSERT_EQ(weft_world_trim(world), WEFT_ERR_BUSY);
    ASSERT_EQ(weft_world_validate(world), WEFT_ERR_BUSY);
    ASSERT_EQ(weft_type_register(world, WEFT_TYPE(Score)), WEFT_ERR_BUSY);
    ASSERT_EQ(WEFT_SPAWN(world, NEW_OWNED(1)), WEFT_NO_ENTITY);
    ASSERT_EQ(weft_world_hash(world), 0);
    cr_assert_null(WEFT_GET(world, subject, Health));
    cr_assert_null(weft_query_create(world, NULL));
    weft_world_destroy(world);
}

static void assert_misuses_reported(void) {
    for (int i = 0; i < MISUSES; i++)
        ASSERT_REPORTED(WEFT_ERR_BUSY, "callback");
}

WORLD_TEST(destroy_callback, any_other_use_of_the_world_is_refused) {
    const weft_entity subject = spawn_health(1);
    weft_despawn(world, spawn_trap(misuse_world, subject));
    assert_misuses_reported();
    WEFT_SET(world, spawn_trap(misuse_world, subject), Trap, NULL, 0);
    assert_misuses_reported();
    WEFT_REMOVE(world, spawn_trap(misuse_world, subject), Trap);
    assert_misuses_reported();
    despawn_by_flush(spawn_trap(misuse_world, subject));
    assert_misuses_reported();
    WEFT_SET(world, 99, Trap, misuse_world, subject);
    ASSERT_REPORTED(WEFT_ERR_DEAD_ENTITY, "weft_set");
    assert_misuses_reported();
    ASSERT_EQ(health_of(subject), 1);
    spawn_trap(misuse_world, subject);
    destroy_world();
    assert_misuses_reported();
}
