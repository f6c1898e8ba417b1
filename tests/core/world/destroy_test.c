/* Destroying a world whose values own its other objects, and whose callbacks create new ones. */
#include "tests/support/fixture.h"

typedef struct OwnedObjects {
    weft_query *query;
    weft_group *group;
    weft_tracker *tracker;
    weft_hook *hook;
    weft_commands *buffer;
    weft_schedule *schedule;
    weft_builder *builder;
} OwnedObjects;

/* The last of the values that share it destroys it. */
typedef struct Share {
    OwnedObjects *of;
} Share;

static OwnedObjects owned_objects;
static unsigned shares;

static void share_destroy(void *value, void *context) {
    (void)context;
    const OwnedObjects *owned = ((Share *)value)->of;
    if (!owned || --shares) return;
    weft_query_destroy(owned->query);
    weft_group_destroy(owned->group);
    weft_tracker_destroy(owned->tracker);
    weft_hook_destroy(owned->hook);
    weft_commands_destroy(owned->buffer);
    weft_schedule_destroy(owned->schedule);
    weft_builder_destroy(owned->builder);
}

static bool share_copy(void *to, const void *from, void *context) {
    (void)context;
    *(Share *)to = *(const Share *)from;
    shares++;
    return true;
}

static uint64_t share_hash(const void *value, void *context) {
    (void)context;
    return ((const Share *)value)->of != NULL;
}

WEFT_COMPONENT(Share, .destroy = share_destroy, .copy = share_copy, .hash = share_hash);

static void poll(weft_tracker *tracker) {
    const weft_change *changes;
    size_t count;
    ASSERT_OK(weft_tracker_poll(tracker, &changes, &count));
    ASSERT_EQ(count, 1);
}

/* Each object that can hold an owning value has one. */
static Share first_share(void) {
    owned_objects = (OwnedObjects){
        QUERY(WEFT_READ(Owned)),
        weft_group_create(world, NULL),
        weft_tracker_create(world, &(weft_tracker_desc){.type = WEFT_TYPE(Owned)}),
        weft_hook_create(world, &(weft_hook_desc){.name = "idle", .on_remove = idle}),
        weft_commands_create(world),
        weft_schedule_create(world, NULL),
        weft_builder_create(world)};
    ASSERT_OK(weft_group_add(owned_objects.group, WEFT_SPAWN(world, NEW_OWNED(1))));
    poll(owned_objects.tracker);
    WEFT_DEFER_SPAWN(owned_objects.buffer, NEW_OWNED(2));
    ASSERT_OK(weft_builder_set(owned_objects.builder, WEFT_TYPE(Owned), NEW_OWNED(3).data));
    shares = 1;
    return (Share){&owned_objects};
}

static void destroy_and_check(void) {
    destroy_world();
    ASSERT_EQ(shares, 0);
}

WORLD_TEST(world_destroy, a_component_may_destroy_what_it_owns) {
    WEFT_SPAWN(world, WEFT_VALUE(Share, first_share().of));
    destroy_and_check();
}

WORLD_TEST(world_destroy, a_resource_may_destroy_what_it_owns) {
    ASSERT_OK(WEFT_RESOURCE_SET(world, Share, first_share().of));
    destroy_and_check();
}

WORLD_TEST(world_destroy, a_value_in_a_builder_may_destroy_what_it_owns) {
    weft_builder *older = weft_builder_create(world);
    ASSERT_OK(WEFT_BUILDER_SET(older, Share, first_share().of));
    destroy_and_check();
}

WORLD_TEST(world_destroy, a_value_in_a_buffer_may_destroy_what_it_owns) {
    weft_commands *older = weft_commands_create(world);
    WEFT_DEFER_SPAWN(older, WEFT_VALUE(Share, first_share().of));
    destroy_and_check();
}

WORLD_TEST(world_destroy, a_copy_in_a_tracker_may_destroy_what_it_owns) {
    weft_tracker *older =
        weft_tracker_create(world, &(weft_tracker_desc){.type = WEFT_TYPE(Share)});
    WEFT_SPAWN(world, WEFT_VALUE(Share, first_share().of));
    poll(older);
    destroy_and_check();
}

WORLD_TEST(world_destroy, objects_that_a_value_has_just_destroyed_are_not_destroyed_again) {
    ASSERT_OK(weft_despawn(world, WEFT_SPAWN(world, WEFT_VALUE(Share, first_share().of))));
    destroy_and_check();
}

/*
 * Destroying it creates another with one hop fewer, alternately in a builder and in the world's
 * buffer.
 */
typedef struct Relay {
    int hops;
} Relay;

static void relay_destroy(void *value, void *context);
WEFT_COMPONENT(Relay, .destroy = relay_destroy);

static unsigned relays_destroyed;

static void relay_destroy(void *value, void *context) {
    (void)context;
    const int hops = ((const Relay *)value)->hops;
    relays_destroyed++;
    if (hops % 2)
        WEFT_BUILDER_SET(owned_objects.builder, Relay, hops - 1);
    else if (hops)
        WEFT_DEFER_SPAWN(commands, WEFT_VALUE(Relay, hops - 1));
}

WORLD_TEST(world_destroy, values_that_the_last_callbacks_leave_behind_are_destroyed_too) {
    owned_objects.builder = weft_builder_create(world);
    ASSERT_OK(WEFT_RESOURCE_SET(world, Relay, 8));
    destroy_world();
    ASSERT_EQ(relays_destroyed, 9);
}

static void spawn_owner(weft_view *view) {
    WEFT_SPAWN(view->world, NEW_OWNED(1));
}

static void create_schedule_late(weft_view *view) {
    weft_schedule *late = weft_schedule_create(view->world, NULL);
    if (late)
        weft_system_add(late,
                        &(weft_system_desc){.name = "heir", .run = idle, .dispose = spawn_owner});
}

/* Its systems would be disposed of when the entities have gone. */
FIXTURE_TEST(world_destroy, no_schedule_can_be_created_during_it, .threads = 1) {
    SYSTEM(.name = "last", .run = idle, .dispose = create_schedule_late);
    destroy_world();
    ASSERT_EQ(owned_check_and_reset(), 0);
    ASSERT_REPORTED(WEFT_ERR_BUSY, "weft_schedule_create", "the world is being destroyed");
}
