/* A value that owns objects of its world, and destroys them wherever its `destroy` runs. */
#include "tests/support/fixture.h"
#include "tests/support/memory_stream.h"

/* On the heap, and the context of every callback, so that a sanitizer sees a late call. */
typedef struct owned_objects {
    unsigned owners;
    unsigned calls;
    weft_hook *hook;
    weft_query *query;
    weft_group *group;
    weft_builder *prefab;
    weft_tracker *watcher;
    weft_commands *buffer;
    weft_snapshot *snapshot;
    weft_schedule *schedule;
    unsigned disposals;
} owned_objects;

typedef struct Owner {
    owned_objects *of;
} Owner;

static unsigned live_owners;
static unsigned late_calls;
static bool in_a_run;

static void count_call(void *context) {
    if (live_owners)
        ((owned_objects *)context)->calls++;
    else
        late_calls++;
}

static void count_view(weft_view *view) {
    count_call(view->context);
}

static void count_change(weft_world *changed, const weft_change *change, void *context) {
    (void)changed, (void)change;
    count_call(context);
}

static void count_disposal(weft_view *view) {
    ((owned_objects *)view->context)->disposals++;
}

static void owner_destroy(void *value, void *context) {
    (void)context;
    owned_objects *own = ((Owner *)value)->of;
    if (!own || --own->owners) return;
    weft_hook_destroy(own->hook);
    weft_query_destroy(own->query);
    weft_group_destroy(own->group);
    weft_builder_destroy(own->prefab);
    weft_tracker_destroy(own->watcher);
    weft_commands_destroy(own->buffer);
    weft_snapshot_destroy(own->snapshot);
    weft_schedule_destroy(own->schedule);
    ASSERT_OK(weft_system_remove(schedule, "owned"));
    ASSERT_EQ(own->disposals, 2);
    free(own);
    live_owners--;
}

static bool owner_copy(void *to, const void *from, void *context) {
    (void)context;
    owned_objects *own = ((const Owner *)from)->of;
    if (own) own->owners++;
    ((Owner *)to)->of = own;
    return true;
}

WEFT_COMPONENT(Owner, .destroy = owner_destroy, .copy = owner_copy);

static owned_objects *new_owned_objects(void) {
    owned_objects *own = calloc(1, sizeof *own);
    cr_assert_not_null(own);
    live_owners++;
    own->owners = 1;
    /* None can be made in a run. */
    if (!in_a_run) own->snapshot = weft_snapshot_create(world);
    own->hook = weft_hook_create(world, &(weft_hook_desc){.name = "owned",
                                                          .terms = {WEFT_WITH(Health)},
                                                          .on_add = count_view,
                                                          .on_remove = count_view,
                                                          .context = own});
    own->query = QUERY(WEFT_CHANGED(Health));
    own->group = weft_group_create(world, NULL);
    own->prefab = weft_builder_create(world);
    ASSERT_OK(weft_builder_set(own->prefab, WEFT_TYPE(Owned), NEW_OWNED(1).data));
    own->watcher = weft_tracker_create(
        world,
        &(weft_tracker_desc){.type = WEFT_TYPE(Health), .on_change = count_change, .context = own});
    own->buffer = weft_commands_create(world);
    own->schedule = weft_schedule_create(world, NULL);
    const weft_system_desc system = {.name = "owned",
                                     .run = count_view,
                                     .dispose = count_disposal,
                                     .context = own,
                                     .terms = {WEFT_READ_EVENTS(Health)}};
    ASSERT_OK(weft_system_add(own->schedule, &system));
    ASSERT_OK(weft_system_add(schedule, &system));
    return own;
}

static weft_entity spawn_owner(void) {
    return WEFT_SPAWN(world, WEFT_VALUE(Owner, new_owned_objects()), WEFT_VALUE(Health, 1));
}

static void by_despawn(void) {
    ASSERT_OK(weft_despawn_many(world, (weft_entity[]){spawn_owner(), spawn_health(1)}, 2));
}

static void by_removal(void) {
    const weft_type *const types[] = {WEFT_TYPE(Owner), WEFT_TYPE(Health)};
    ASSERT_OK(weft_remove_many(world, spawn_owner(), types, 2));
}

static void by_replacement(void) {
    const weft_value values[] = {WEFT_VALUE(Owner, NULL), WEFT_VALUE(Health, 2)};
    ASSERT_OK(weft_set_many(world, spawn_owner(), values, 2));
}

static void by_replacement_in_a_loop_over_its_query(void) {
    owned_objects *own = new_owned_objects();
    WEFT_SPAWN(world, WEFT_VALUE(Owner, own), WEFT_VALUE(Health, 1));
    WEFT_FOR(view, own->query, .grain = 1)
    if (weft_has(world, view->entities[0], WEFT_TYPE(Owner)))
        ASSERT_OK(WEFT_SET(world, view->entities[0], Owner, NULL));
}

static void by_flush(void) {
    ASSERT_OK(weft_defer_despawn(commands, spawn_owner()));
    WEFT_DEFER_SPAWN(commands, WEFT_VALUE(Health, 1));
    ASSERT_OK(weft_flush(world));
}

static void by_its_own_buffer(void) {
    owned_objects *own = new_owned_objects();
    ASSERT_OK(weft_defer_despawn(own->buffer, WEFT_SPAWN(world, WEFT_VALUE(Owner, own))));
    WEFT_DEFER_SPAWN(own->buffer, WEFT_VALUE(Health, 1));
    ASSERT_OK(weft_commands_flush(own->buffer));
}

static void with_commands_in_its_buffer(void) {
    owned_objects *own = new_owned_objects();
    WEFT_DEFER_SPAWN(own->buffer, NEW_OWNED(1));
    ASSERT_OK(weft_despawn(world, WEFT_SPAWN(world, WEFT_VALUE(Owner, own))));
    weft_snapshot *snapshot = weft_snapshot_create(world);
    cr_assert_not_null(snapshot);
    weft_snapshot_destroy(snapshot);
}

static void by_restoring_its_own_snapshot(void) {
    owned_objects *own = new_owned_objects();
    WEFT_SPAWN(world, WEFT_VALUE(Owner, own), WEFT_VALUE(Health, 1));
    ASSERT_OK(weft_snapshot_restore(world, own->snapshot));
}

static void queue_despawns(weft_view *view) {
    for (size_t i = 0; i < view->count; i++)
        ASSERT_OK(weft_defer_despawn(view->commands, view->entities[i]));
}

static void by_a_sync_point_of_its_own_schedule(void) {
    owned_objects *own = new_owned_objects();
    WEFT_SPAWN(world, WEFT_VALUE(Owner, own), WEFT_VALUE(Health, 1));
    const weft_system_desc systems[] = {
        {.name = "end", .each = queue_despawns, .defers = true, .terms = {WEFT_WITH(Owner)}},
        {.name = "late", .run = count_view, .context = own, .exclusive = true}};
    for (size_t i = 0; i < 2; i++)
        ASSERT_OK(weft_system_add(own->schedule, &systems[i]));
    ASSERT_OK(weft_schedule_run(own->schedule, 1, NULL));
}

static void by_clear_with_the_systems(void) {
    spawn_owner();
    ASSERT_OK(weft_world_clear(world, WEFT_CLEAR_ENTITIES | WEFT_CLEAR_SYSTEMS));
}

static void by_clear(void) {
    spawn_owner();
    ASSERT_OK(weft_world_clear(world, WEFT_CLEAR_ENTITIES));
}

static void by_replaced_resource(void) {
    ASSERT_OK(WEFT_RESOURCE_SET(world, Owner, new_owned_objects()));
    ASSERT_OK(WEFT_RESOURCE_SET(world, Owner, NULL));
}

static void by_restore(void) {
    weft_snapshot *before = weft_snapshot_create(world);
    spawn_owner();
    ASSERT_OK(weft_snapshot_restore(world, before));
    weft_snapshot_destroy(before);
}

static void by_load(void) {
    memory_stream file = {0};
    ASSERT_OK(weft_world_clear(world, WEFT_CLEAR_ENTITIES | WEFT_CLEAR_RESOURCES));
    ASSERT_OK(stream_save(&file, world));
    spawn_owner();
    ASSERT_OK(stream_load(&file, world));
    stream_free(&file);
}

static void by_dropped_command(void) {
    WEFT_DEFER_SPAWN(commands, WEFT_VALUE(Owner, new_owned_objects()));
    ASSERT_OK(weft_commands_clear(commands));
}

static void by_read_event(void) {
    SYSTEM(.name = "hear", .run = idle, .terms = {WEFT_READ_EVENTS(Owner)});
    ASSERT_OK(weft_send(world, WEFT_NO_ENTITY, WEFT_TYPE(Owner), &(Owner){new_owned_objects()}));
    ASSERT_OK(run_frame());
    ASSERT_OK(weft_system_remove(schedule, "hear"));
}

static void by_last_copy_in_a_snapshot(void) {
    const weft_entity owner = spawn_owner();
    weft_snapshot *snapshot = weft_snapshot_create(world);
    ASSERT_OK(weft_despawn(world, owner));
    ASSERT_EQ(live_owners, 1);
    ASSERT_OK(weft_snapshot_update(snapshot, world));
    ASSERT_EQ(live_owners, 0);
    weft_snapshot_destroy(snapshot);
}

static void by_builder(void) {
    weft_builder *builder = weft_builder_create(world);
    ASSERT_OK(WEFT_BUILDER_SET(builder, Owner, new_owned_objects()));
    weft_builder_destroy(builder);
}

static void despawn_owner(weft_view *view) {
    in_a_run = true;
    ASSERT_OK(weft_despawn(view->world, spawn_owner()));
    spawn_health(1);
}

static void by_exclusive_system(void) {
    SYSTEM(.name = "end", .run = despawn_owner, .exclusive = true);
    ASSERT_OK(run_frame());
    ASSERT_OK(weft_system_remove(schedule, "end"));
}

/* Returns the bytes in use afterwards. */
static size_t destroy_an_owner(void (*end)(void)) {
    end();
    ASSERT_EQ(live_owners, 0);
    ASSERT_OK(weft_world_validate(world));
    ASSERT_OK(run_frame());
    ASSERT_OK(weft_despawn(world, spawn_health(1)));
    ASSERT_OK(weft_world_clear(world, WEFT_CLEAR_ENTITIES));
    ASSERT_OK(weft_world_trim(world));
    ASSERT_EQ(late_calls, 0);
    return heap.bytes;
}

#define OWNERSHIP_TEST(end)                                          \
    FIXTURE_TEST(ownership, frees_its_objects_##end, .threads = 2) { \
        destroy_an_owner(end);                                       \
        const size_t settled = destroy_an_owner(end);                \
        ASSERT_EQ(destroy_an_owner(end), settled);                   \
    }

OWNERSHIP_TEST(by_despawn)
OWNERSHIP_TEST(by_removal)
OWNERSHIP_TEST(by_replacement)
OWNERSHIP_TEST(by_replacement_in_a_loop_over_its_query)
OWNERSHIP_TEST(by_flush)
OWNERSHIP_TEST(by_its_own_buffer)
OWNERSHIP_TEST(with_commands_in_its_buffer)
OWNERSHIP_TEST(by_restoring_its_own_snapshot)
OWNERSHIP_TEST(by_a_sync_point_of_its_own_schedule)
OWNERSHIP_TEST(by_clear_with_the_systems)
OWNERSHIP_TEST(by_clear)
OWNERSHIP_TEST(by_replaced_resource)
OWNERSHIP_TEST(by_restore)
OWNERSHIP_TEST(by_load)
OWNERSHIP_TEST(by_dropped_command)
OWNERSHIP_TEST(by_read_event)
OWNERSHIP_TEST(by_last_copy_in_a_snapshot)
OWNERSHIP_TEST(by_builder)
OWNERSHIP_TEST(by_exclusive_system)

static void despawn_context(weft_view *view) {
    ASSERT_OK(weft_despawn(view->world, *(const weft_entity *)view->context));
    spawn_health(1);
}

FIXTURE_TEST(ownership, a_hook_that_a_dispose_destroys_is_not_called_as_the_world_is_destroyed,
             .threads = 1) {
    weft_entity owner = spawn_owner();
    weft_schedule *last = weft_schedule_create(world, NULL);
    ASSERT_OK(weft_system_add(
        last, &(weft_system_desc){
                  .name = "last", .run = idle, .dispose = despawn_context, .context = &owner}));
    destroy_world();
    ASSERT_EQ(live_owners + late_calls, 0);
}

FIXTURE_TEST(ownership, destroying_the_world_destroys_an_owner, .threads = 1) {
    spawn_owner();
    destroy_world();
    ASSERT_EQ(live_owners, 0);
}

FIXTURE_TEST(ownership, a_new_schedule_takes_over_from_one_that_a_value_destroyed, .threads = 1) {
    owned_objects *own = new_owned_objects();
    ASSERT_OK(weft_schedule_run(own->schedule, 1, NULL));
    weft_snapshot *before = weft_snapshot_create(world);
    ASSERT_OK(weft_despawn(world, WEFT_SPAWN(world, WEFT_VALUE(Owner, own))));
    const weft_schedule *next = weft_schedule_create(world, NULL);
    ASSERT_OK(weft_snapshot_restore(world, before));
    ASSERT_EQ(weft_schedule_clock(next)->frame, 1);
    weft_snapshot_destroy(before);
}

static void destroy_buffer(void *value, void *context) {
    (void)context;
    weft_commands_destroy(*(weft_commands **)value);
}

/* It lives on until the next call that needs an idle world. */
static owned_objects *owner_in_a_destroyed_buffer(void) {
    static const weft_type holder = {
        .name = "Holder", .size = sizeof(weft_commands *), .destroy = destroy_buffer};
    owned_objects *own = new_owned_objects();
    weft_commands *buffer = weft_commands_create(world);
    WEFT_DEFER_SPAWN(buffer, WEFT_VALUE(Owner, own));
    const weft_value value = {&holder, (const void *)&buffer};
    ASSERT_OK(weft_despawn(world, weft_spawn(world, &value, 1)));
    ASSERT_EQ(live_owners, 1);
    return own;
}

FIXTURE_TEST(ownership, a_call_outlasts_an_argument_that_is_destroyed_as_the_call_begins,
             .threads = 1) {
    ASSERT_OK(weft_schedule_run(owner_in_a_destroyed_buffer()->schedule, 1, NULL));
    ASSERT_EQ(live_owners, 0);
    ASSERT_OK(weft_commands_flush(owner_in_a_destroyed_buffer()->buffer));
    ASSERT_EQ(live_owners, 0);
    const owned_objects *own = owner_in_a_destroyed_buffer();
    WEFT_DEFER_SPAWN(own->buffer, WEFT_VALUE(Health, 1));
    ASSERT_OK(weft_snapshot_restore(world, own->snapshot));
    ASSERT_EQ(live_owners + late_calls, 0);
    ASSERT_OK(weft_world_validate(world));
}

static weft_hook *running_hook;

static void destroy_running_hook(void *value, void *context) {
    (void)value, (void)context;
    weft_hook_destroy(running_hook);
}

typedef char Fuse;
WEFT_COMPONENT(Fuse, .destroy = destroy_running_hook);

static void lose_fuse(weft_view *view) {
    ++*(unsigned *)view->context;
    WEFT_SPAWN(view->world, WEFT_VALUE(Fuse, 0));
}

WORLD_TEST(ownership, a_value_that_a_hook_has_refused_may_destroy_that_hook) {
    unsigned calls = 0;
    running_hook = weft_hook_create(
        world, &(weft_hook_desc){.name = "once", .on_remove = lose_fuse, .context = &calls});
    spawn_crowd(3);
    ASSERT_OK(weft_world_clear(world, WEFT_CLEAR_ENTITIES));
    ASSERT_REPORTED(WEFT_ERR_BUSY, "weft_spawn");
    ASSERT_EQ(calls, 1);
}

static void queue_fuse(weft_view *view) {
    WEFT_DEFER_SPAWN(view->commands, WEFT_VALUE(Fuse, 0));
}

FRAME_TEST(ownership, a_value_that_is_destroyed_in_a_system_is_refused) {
    running_hook = weft_hook_create(world, &(weft_hook_desc){.name = "kept", .on_add = idle});
    SYSTEM(.name = "careless", .run = queue_fuse);
    ASSERT_FAILS(run_frame(), WEFT_ERR_ACCESS, ".defers");
    ASSERT_REPORTED(WEFT_ERR_BUSY, "weft_hook_destroy", "while systems run");
    weft_hook_destroy(running_hook);
}
