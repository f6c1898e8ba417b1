/*
 * Hooks and watchers in a load or a restore. Adds and removes balance, and nothing that was saved
 * changes.
 */
#include "tests/support/fixture.h"
#include "tests/support/memory_stream.h"

enum { MOST_BODIES = 64 };

typedef int32_t Handle; /* The index of a body outside the world, from 1. */
WEFT_COMPONENT(Handle, .transient = true);

static bool bodies[MOST_BODIES];
static int32_t bodies_made;
static size_t calls[WEFT_CAUSE_RESTORE + 1];
static weft_group *group;
static memory_stream file;

static void forget_file(void) {
    stream_free(&file);
}

TestSuite(load_hooks, .fini = forget_file);

static void make_body(weft_view *view) {
    bodies[++bodies_made] = true;
    *WEFT_COLUMN_MUT(view, Handle) = bodies_made;
    calls[weft_hook_cause(view->world)]++;
}

static void destroy_body(weft_view *view) {
    const Handle handle = *WEFT_COLUMN(view, Handle);
    cr_assert(bodies[handle], "no body %d", handle);
    bodies[handle] = false;
    calls[weft_hook_cause(view->world)]++;
}

static size_t bodies_alive(void) {
    size_t count = 0;
    for (size_t i = 0; i < MOST_BODIES; i++)
        count += bodies[i];
    return count;
}

static void hook_bodies(bool on_restore) {
    weft_hook_create(world, &(weft_hook_desc){.name = "bodies",
                                              .terms = {WEFT_WRITE(Handle)},
                                              .on_add = make_body,
                                              .on_remove = destroy_body,
                                              .on_restore = on_restore});
}

static weft_entity spawn_body(void) {
    return WEFT_SPAWN(world, WEFT_VALUE(Health, 1), WEFT_VALUE(Handle, 0));
}

WORLD_TEST(load_hooks, a_load_balances_the_hooks_and_passes_the_cause) {
    hook_bodies(false);
    const weft_entity hero = spawn_body();
    spawn_body();
    ASSERT_OK(stream_save(&file, world));
    ASSERT_OK(weft_despawn(world, hero));
    spawn_body();
    spawn_body();
    ASSERT_OK(stream_load(&file, world));
    ASSERT_EQ(bodies_alive(), 2);
    cr_assert(bodies[*WEFT_GET(world, hero, Handle)]);
    ASSERT_OK(weft_world_clear(world, WEFT_CLEAR_ENTITIES));
    spawn_body();
    destroy_world();
    ASSERT_EQ(bodies_alive(), 0);
    ASSERT_EQ(calls[WEFT_CAUSE_CHANGE], 6);
    ASSERT_EQ(calls[WEFT_CAUSE_LOAD], 5);
    ASSERT_EQ(calls[WEFT_CAUSE_CLEAR], 2);
    ASSERT_EQ(calls[WEFT_CAUSE_END], 1);
}

WORLD_TEST(load_hooks, a_load_that_fails_calls_none) {
    hook_bodies(false);
    spawn_body();
    ASSERT_OK(stream_save(&file, world));
    file.size--;
    ASSERT_FAILS(stream_load(&file, world), WEFT_ERR_FORMAT, "weft_world_load_with");
    ASSERT_EQ(calls[WEFT_CAUSE_LOAD], 0);
}

static void restore_over_a_spawn(void) {
    spawn_body();
    weft_snapshot *snapshot = weft_snapshot_create(world);
    spawn_body();
    ASSERT_OK(weft_snapshot_restore(world, snapshot));
    weft_snapshot_destroy(snapshot);
}

WORLD_TEST(load_hooks, a_restore_calls_a_hook_that_asks) {
    hook_bodies(true);
    restore_over_a_spawn();
    ASSERT_EQ(calls[WEFT_CAUSE_RESTORE], 3);
    ASSERT_EQ(bodies_alive(), 1);
}

WORLD_TEST(load_hooks, a_restore_calls_no_hook_that_does_not_ask) {
    hook_bodies(false);
    restore_over_a_spawn();
    ASSERT_EQ(calls[WEFT_CAUSE_RESTORE], 0);
}

static void attach_body(weft_view *view) {
    bodies[++bodies_made] = true;
    const weft_value values[] = {WEFT_VALUE(Handle, bodies_made),
                                 WEFT_VALUE(Position, bodies_made, 0)};
    ASSERT_OK(weft_defer_set_many(view->commands, view->entities[0], values, 2));
}

WORLD_TEST(load_hooks, a_handle_that_a_command_attaches_stays) {
    weft_hook_create(
        world,
        &(weft_hook_desc){.terms = {WEFT_READ(Health)}, .name = "attach", .on_add = attach_body});
    weft_hook_create(
        world,
        &(weft_hook_desc){.terms = {WEFT_READ(Handle)}, .name = "end", .on_remove = destroy_body});
    const weft_entity hero = spawn_health(1);
    ASSERT_OK(weft_flush(world));
    ASSERT_OK(stream_save(&file, world));
    ASSERT_OK(stream_load(&file, world));
    ASSERT_EQ(*WEFT_GET(world, hero, Handle), 2);
    ASSERT_EQ(WEFT_GET(world, hero, Position)->x, 1);
    ASSERT_EQ(bodies_alive(), 1);
    destroy_world();
    ASSERT_EQ(bodies_alive(), 0);
}

static void zero_health(weft_view *view) {
    WEFT_COLUMN_MUT(view, Health)->points = 0;
}

static void sum_health(weft_view *view) {
    *(int32_t *)view->context += WEFT_COLUMN(view, Health)->points;
}

WORLD_TEST(load_hooks, on_add_in_a_restore_does_not_see_what_on_remove_wrote) {
    spawn_health(7);
    static int32_t seen;
    weft_hook_create(world, &(weft_hook_desc){.name = "health",
                                              .terms = {WEFT_WRITE(Health)},
                                              .on_add = sum_health,
                                              .on_remove = zero_health,
                                              .on_restore = true,
                                              .context = &seen});
    weft_snapshot *snapshot = weft_snapshot_create(world);
    ASSERT_OK(weft_snapshot_restore(world, snapshot));
    ASSERT_EQ(seen, 7);
    weft_snapshot_destroy(snapshot);
}

typedef int32_t Budget;
WEFT_COMPONENT(Budget, .lazy = true);

static void spend_budget(weft_view *view) {
    *(Budget *)view->context = (*WEFT_RESOURCE_MUT(view, Budget))--;
}

WORLD_TEST(load_hooks, a_write_to_a_lazy_resource_that_the_game_lacks_is_discarded) {
    spawn_health(1);
    static Budget seen;
    weft_hook_create(world,
                     &(weft_hook_desc){.name = "spend",
                                       .terms = {WEFT_READ(Health), WEFT_WRITE_RESOURCE(Budget)},
                                       .on_add = spend_budget,
                                       .context = &seen});
    ASSERT_OK(stream_save(&file, world));
    for (int load = 0; load < 2; load++) {
        seen = 1;
        ASSERT_OK(stream_load(&file, world));
        ASSERT_EQ(seen, 0);
    }
}

static weft_entity next_id(const weft_world *asking, weft_entity suggested, void *last) {
    (void)asking;
    (void)suggested;
    return ++*(weft_entity *)last;
}

static void spawn_escort(weft_view *view) {
    WEFT_DEFER_SPAWN(view->commands, WEFT_VALUE(Target, view->entities[0]));
}

Test(load_hooks, a_discarded_spawn_takes_no_id_from_the_provider) {
    weft_entity last = 100;
    weft_world *own =
        weft_world_create(&(weft_world_desc){.id_provider = {.create = next_id, .context = &last}});
    weft_hook_create(
        own,
        &(weft_hook_desc){.name = "escort", .terms = {WEFT_READ(Health)}, .on_add = spawn_escort});
    WEFT_SPAWN(own, WEFT_VALUE(Health, 1));
    ASSERT_OK(weft_flush(own));
    ASSERT_OK(stream_save(&file, own));
    ASSERT_OK(stream_load(&file, own));
    ASSERT_EQ(last, 102);
    weft_world_destroy(own);
}

static bool save_payload(const void *value, weft_write_fn *write, void *stream, void *context) {
    (void)context;
    return write(&((const Owned *)value)->payload, sizeof(int32_t), stream);
}

static const char *load_payload(void *value, const void *bytes, size_t size, void *context) {
    (void)context;
    int32_t payload;
    if (size != sizeof payload) return "the payload is cut short";
    memcpy(&payload, bytes, size);
    *(Owned *)value = owned_new(payload);
    return NULL;
}

typedef Owned Saved;
WEFT_COMPONENT(Saved, .destroy = owned_destroy, .copy = owned_copy, .save = save_payload,
               .load = load_payload);

static void change_the_game(weft_view *view) {
    const weft_entity entity = view->entities[0];
    WEFT_COLUMN_MUT(view, Health)->points += 10;
    Saved *owned = WEFT_COLUMN_MUT(view, Saved);
    owned_destroy(owned, NULL);
    *owned = owned_new(owned->payload + 1);
    WEFT_RESOURCE_MUT(view, Score)->total++;
    WEFT_GET_MUT(view->world, entity, Position)->x++;
    WEFT_DEFER_SPAWN(view->commands, WEFT_VALUE(Target, entity));
    WEFT_VIEW_SEND(view, entity, Target, entity);
    if (weft_group_has(group, entity))
        weft_group_remove(group, entity);
    else
        weft_group_add(group, entity);
    calls[weft_hook_cause(view->world)]++;
}

static void change_and_go_back(void) {
    group = weft_group_create(world, &(weft_group_desc){.name = "marked"});
    ASSERT_OK(WEFT_RESOURCE_SET(world, Score, 0));
    SYSTEM(.name = "reader", .run = idle, .terms = {WEFT_READ_EVENTS(Target)});
    SYSTEM(.name = "filter", .each = idle, .terms = {WEFT_CHANGED(Health), WEFT_WRITE(Position)});
    weft_hook_create(world, &(weft_hook_desc){.name = "change",
                                              .terms = {WEFT_WRITE(Health), WEFT_WRITE(Saved),
                                                        WEFT_WRITE_RESOURCE(Score)},
                                              .on_add = change_the_game,
                                              .on_remove = change_the_game,
                                              .on_restore = true});
    for (int32_t i = 0; i < 3; i++)
        WEFT_SPAWN(world, WEFT_VALUE(Health, i), WEFT_VALUE(Position, i, 0),
                   {WEFT_TYPE(Saved), (Saved[]){owned_new(i)}});
    ASSERT_OK(run_frame());
    weft_snapshot *saved = weft_snapshot_create(world);
    ASSERT_OK(stream_save(&file, world));
    ASSERT_OK(stream_load(&file, world));
    ASSERT_WORLD_AS_IN(saved);
    ASSERT_OK(weft_snapshot_restore(world, saved));
    ASSERT_WORLD_AS_IN(saved);
    ASSERT_EQ(calls[WEFT_CAUSE_LOAD], 6);
    ASSERT_EQ(calls[WEFT_CAUSE_RESTORE], 6);
    weft_snapshot_destroy(saved);
}

FIXTURE_TEST(load_hooks, the_effects_of_hooks_on_the_game_are_discarded, .threads = 1) {
    change_and_go_back();
}

FIXTURE_TEST(load_hooks, the_effects_of_hooks_are_discarded_in_a_checked_world_too, .threads = 1,
             .checked = true) {
    change_and_go_back();
}

static int32_t mirror; /* The sum of all Health, as a watcher keeps it outside the world. */

static void count_change(weft_world *changed, const weft_change *change, void *context) {
    (void)context;
    if (change->before) mirror -= ((const Health *)change->before)->points;
    if (change->after) mirror += ((const Health *)change->after)->points;
    WEFT_RESOURCE_GET(changed, Score)->total++;
}

WORLD_TEST(load_hooks, a_watcher_follows_without_changing_the_game) {
    ASSERT_OK(WEFT_RESOURCE_SET(world, Score, 0));
    weft_tracker_create(world,
                        &(weft_tracker_desc){.type = WEFT_TYPE(Health), .on_change = count_change});
    const weft_entity hero = spawn_health(5);
    weft_snapshot *snapshot = weft_snapshot_create(world);
    ASSERT_OK(stream_save(&file, world));
    ASSERT_EQ(score(), 1);
    for (int way = 0; way < 2; way++) {
        ASSERT_OK(WEFT_SET(world, hero, Health, 2));
        ASSERT_OK(weft_flush(world));
        ASSERT_OK(way ? stream_load(&file, world) : weft_snapshot_restore(world, snapshot));
        ASSERT_EQ(mirror, 5);
        ASSERT_OK(weft_flush(world));
        ASSERT_EQ(score(), 1);
    }
    weft_snapshot_destroy(snapshot);
}

static void derive_handle(weft_world *changed, const weft_change *change, void *context) {
    (void)context;
    Handle *handle = WEFT_GET_MUT(changed, change->entity, Handle);
    if (handle && change->after) *handle = ((const Health *)change->after)->points;
}

WORLD_TEST(load_hooks, a_watcher_is_notified_of_an_entity_whose_transient_value_was_reset) {
    weft_tracker_create(
        world, &(weft_tracker_desc){.type = WEFT_TYPE(Health), .on_change = derive_handle});
    weft_tracker *tags =
        weft_tracker_create(world, &(weft_tracker_desc){.type = WEFT_TYPE(Frozen)});
    const weft_entity hero = spawn_body();
    ASSERT_OK(WEFT_ADD(world, hero, Frozen));
    WEFT_SPAWN(world, WEFT_VALUE(Health, 9), WEFT_DEFAULT(Frozen));
    weft_snapshot *snapshot = weft_snapshot_create(world);
    ASSERT_OK(stream_save(&file, world));
    const weft_change *changes;
    size_t count;
    ASSERT_OK(weft_tracker_poll(tags, &changes, &count));
    for (int way = 0; way < 2; way++) {
        if (!way) ASSERT_OK(WEFT_REMOVE(world, hero, Handle));
        ASSERT_OK(way ? stream_load(&file, world) : weft_snapshot_restore(world, snapshot));
        ASSERT_EQ(*WEFT_GET(world, hero, Handle), 1);
        ASSERT_OK(weft_tracker_poll(tags, &changes, &count));
        ASSERT_EQ(count, 2);
        for (size_t i = 0; i < count; i++) {
            ASSERT_EQ(changes[i].entity, hero);
            ASSERT_EQ(changes[i].kind, i ? WEFT_CHANGE_ADDED : WEFT_CHANGE_REMOVED);
        }
    }
    weft_snapshot_destroy(snapshot);
}
