/* Callbacks that call back into a world which is in the middle of failing. */
#include "tests/support/fixture.h"

#include <pthread.h>

typedef struct handler {
    weft_world *world;
    void (*act)(weft_world *own);
    unsigned calls;
} handler;

static void handle(weft_status status, const char *message, void *context) {
    (void)status, (void)message;
    handler *self = context;
    self->calls++;
    self->act(self->world);
}

static void open_handled(handler *self) {
    self->world = weft_world_create(&(weft_world_desc){.on_error = handle, .error_context = self});
}

static void try_changes(weft_world *own) {
    ASSERT_EQ(WEFT_RESOURCE_SET(own, Score, 1), WEFT_ERR_BUSY);
    ASSERT_EQ(WEFT_SPAWN(own, WEFT_DEFAULT(Position)), WEFT_NO_ENTITY);
    ASSERT_EQ(WEFT_DEFER_SPAWN(weft_world_commands(own), WEFT_DEFAULT(Position)), WEFT_NO_ENTITY);
    ASSERT_EQ(weft_entity_count(own), 1);
    ASSERT_EQ(weft_world_validate(own), WEFT_OK);
}

Test(reentry, a_handler_may_read_but_not_change_what_a_failing_call_rolls_back) {
    handler self = {.act = try_changes};
    open_handled(&self);
    WEFT_SPAWN(self.world, WEFT_DEFAULT(Health));
    ASSERT_EQ(WEFT_SPAWN(self.world, WEFT_DEFAULT(Position), WEFT_DEFAULT(Position)), 0);
    ASSERT_EQ(self.calls, 1);
    ASSERT_EQ(weft_type_find(self.world, "Position") == NULL, true);
    ASSERT_EQ(WEFT_DEFER_SPAWN(weft_world_commands(self.world), WEFT_DEFAULT(Position)), 2);
    ASSERT_EQ(weft_world_validate(self.world), WEFT_OK);
    weft_world_destroy(self.world);
}

static void read_undeclared(weft_view *view) {
    (void)WEFT_COLUMN(view, Position);
}

Test(reentry, a_handler_still_may_not_change_the_world_after_a_system_or_a_loop) {
    handler self = {.act = try_changes};
    open_handled(&self);
    WEFT_SPAWN(self.world, WEFT_DEFAULT(Health));
    weft_schedule *update = weft_schedule_create(self.world, NULL);
    weft_system_add(
        update,
        &(weft_system_desc){.name = "a", .each = read_undeclared, .terms = {WEFT_READ(Health)}});
    ASSERT_EQ(weft_schedule_run(update, 1, NULL), WEFT_ERR_ACCESS);
    weft_query *query =
        weft_query_create(self.world, &(weft_query_desc){.terms = {WEFT_READ(Health)}});
    ASSERT_EQ(weft_query_each(query, read_undeclared, NULL), WEFT_ERR_ACCESS);
    ASSERT_EQ(self.calls, 2);
    weft_world_destroy(self.world);
}

static void ask_for_count(weft_world *own) {
    ASSERT_EQ(weft_entity_count(own), 0);
}

static void *run_again(void *update) {
    return weft_schedule_run(update, 1, NULL) == WEFT_ERR_BUSY ? update : NULL;
}

static void start_second_run(weft_view *view) {
    pthread_t thread;
    void *refused;
    pthread_create(&thread, NULL, run_again, view->args);
    pthread_join(thread, &refused);
    ASSERT_EQ(refused != NULL, true);
}

Test(reentry, a_handler_whose_own_call_is_refused_is_not_called_again) {
    handler self = {.act = ask_for_count};
    open_handled(&self);
    WEFT_SPAWN(self.world, WEFT_DEFAULT(Health));
    weft_schedule *update = weft_schedule_create(self.world, NULL);
    weft_system_add(update, &(weft_system_desc){.name = "nested_run", .run = start_second_run});
    ASSERT_EQ(weft_schedule_run(update, 1, update), WEFT_OK);
    ASSERT_EQ(self.calls, 1);
    weft_world_destroy(self.world);
}

static void set_to_itself(weft_view *view) {
    const Owned *own = WEFT_COLUMN(view, Owned);
    ASSERT_EQ(WEFT_DEFER_SET_FROM(view->commands, view->entities[0], Owned, own), WEFT_ERR_ACCESS);
    ASSERT_EQ(WEFT_SET_FROM(world, view->entities[0], Owned, own), WEFT_ERR_BUSY);
    ASSERT_EQ(WEFT_RESOURCE_SET_FROM(world, Owned, WEFT_RESOURCE(view, Owned)), WEFT_ERR_BUSY);
}

FRAME_TEST(reentry, a_refused_set_of_a_value_to_itself_destroys_nothing) {
    const Owned component = owned_new(1);
    const Owned resource = owned_new(2);
    WEFT_SPAWN(world, WEFT_VALUE_FROM(Owned, &component));
    ASSERT_OK(WEFT_RESOURCE_SET_FROM(world, Owned, &resource));
    SYSTEM(.name = "self", .each = set_to_itself,
           .terms = {WEFT_READ(Owned), WEFT_READ_RESOURCE(Owned)});
    ASSERT_FAILS(run_frame(), WEFT_ERR_ACCESS, ".defers");
    ASSERT_REPORTED(WEFT_ERR_BUSY, "weft_set");
    ASSERT_REPORTED(WEFT_ERR_BUSY, "weft_resource_set");
    ASSERT_EQ(times_destroyed(component) + times_destroyed(resource), 0);
}

static void spawn_two_on_destroy(void *value, void *context);

static weft_type spawning_type(handler *self) {
    return (weft_type){
        .name = "Breeder", .size = 1, .destroy = spawn_two_on_destroy, .context = self};
}

static void spawn_two_on_destroy(void *value, void *context) {
    handler *self = context;
    const weft_type type = spawning_type(self);
    for (int child = 0; child < 2; child++)
        ASSERT_EQ(weft_spawn(self->world, &(weft_value){&type, value}, 1), WEFT_NO_ENTITY);
}

static void do_nothing(weft_world *own) {
    (void)own;
}

Test(reentry, a_destroy_callback_whose_refused_spawns_call_it_again_terminates) {
    handler self = {.act = do_nothing};
    open_handled(&self);
    const weft_type type = spawning_type(&self);
    const weft_entity entity = weft_spawn(self.world, &(weft_value){&type, "x"}, 1);
    ASSERT_EQ(weft_despawn(self.world, entity), WEFT_OK);
    cr_assert_gt(self.calls, 2);
    ASSERT_EQ(weft_entity_count(self.world), 0);
    weft_world_destroy(self.world);
}
