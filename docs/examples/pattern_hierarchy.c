/* A gun on a turret on a tank follows the tank within one frame, and dies with it. */
#include <stdio.h>
#include <weft/weft.h>

typedef float Local, Global;
WEFT_COMPONENT(Local);
WEFT_COMPONENT(Global);

static void propagate(weft_view *view) {
    const Local *local = WEFT_COLUMN(view, Local);
    Global *global = WEFT_COLUMN_MUT(view, Global);
    for (size_t i = 0; i < view->count; i++) {
        const Global *parent = WEFT_PARENT_VALUE(view, i, Global);
        global[i] = local[i] + (parent ? *parent : 0);
    }
}

static void add_systems(weft_schedule *update) {
    const weft_system_desc propagate_system = {
        .name = "propagate",
        .each = propagate,
        .terms = {WEFT_READ(Local), WEFT_WRITE(Global), WEFT_READ_PARENT(Global)}};
    weft_system_add(update, &propagate_system);
}

int main(void) {
    weft_pool *pool = weft_pool_create(&(weft_pool_desc){.threads = 4});
    weft_world *world = weft_world_create(NULL);
    weft_schedule *update = weft_schedule_create(world, &(weft_schedule_desc){.pool = pool});
    add_systems(update);
    /* The rows may be in any order: here the children come first. */
    const weft_entity gun = WEFT_SPAWN(world, WEFT_VALUE(Local, 1), WEFT_DEFAULT(Global));
    const weft_entity turret = WEFT_SPAWN(world, WEFT_VALUE(Local, 20), WEFT_DEFAULT(Global));
    const weft_entity tank = WEFT_SPAWN(world, WEFT_VALUE(Local, 300), WEFT_DEFAULT(Global));
    weft_set_parent(world, gun, turret);
    weft_set_parent(world, turret, tank);

    weft_schedule_run(update, 1.0F / 60, NULL);
    printf("the gun is at %.0f\n", (double)*WEFT_GET(world, gun, Global));
    weft_despawn(world, tank);
    printf("without the tank, %zu entities are left\n", weft_entity_count(world));

    weft_world_destroy(world);
    weft_pool_destroy(pool);
    return 0;
}
