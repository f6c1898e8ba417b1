/* Turrets follow their tank within one frame, and die with it unless they are detached. */
#include <stdio.h>
#include <weft/weft.h>

typedef int Local, Global;
WEFT_COMPONENT(Local);
WEFT_COMPONENT(Global);

/* Terms: WEFT_READ(Local), WEFT_WRITE(Global), WEFT_READ_PARENT(Global). */
static void propagate(weft_view *view) {
    const Local *local = WEFT_COLUMN(view, Local);
    Global *global = WEFT_COLUMN_MUT(view, Global);
    for (size_t i = 0; i < view->count; i++) {
        const Global *above = WEFT_PARENT_VALUE(view, i, Global);
        global[i] = local[i] + (above ? *above : 0);
    }
}

int main(void) {
    weft_world *world = weft_world_create(NULL);
    const weft_entity rear = WEFT_SPAWN(world, WEFT_VALUE(Local, -2), WEFT_DEFAULT(Global));
    const weft_entity front = WEFT_SPAWN(world, WEFT_VALUE(Local, 2), WEFT_DEFAULT(Global));
    const weft_entity tank = WEFT_SPAWN(world, WEFT_VALUE(Local, 300), WEFT_DEFAULT(Global));
    const weft_system_desc propagate_system = {
        .name = "propagate",
        .each = propagate,
        .terms = {WEFT_READ(Local), WEFT_WRITE(Global), WEFT_READ_PARENT(Global)}};

    weft_set_parent(world, front, tank);
    weft_set_parent(world, rear, tank);
    weft_system_run(world, NULL, &propagate_system, 0, NULL);
    for (weft_entity child = weft_first_child(world, tank); child;
         child = weft_next_sibling(world, child))
        printf("a turret is at %d\n", *WEFT_GET(world, child, Global));

    weft_set_parent(world, rear, WEFT_NO_ENTITY);
    weft_despawn(world, tank);
    printf("alive: front %d, rear %d\n", weft_alive(world, front), weft_alive(world, rear));

    weft_world_destroy(world);
    return 0;
}
