#include <stdio.h>
#include <weft/weft.h>

typedef float Height;
WEFT_COMPONENT(Height);

static void climb(weft_view *view) { /* Gets one chunk of rows, on any thread. */
    Height *height = WEFT_COLUMN_MUT(view, Height);
    for (size_t i = 0; i < view->count; i++)
        height[i] += 40 * view->dt;
}

int main(void) {
    weft_world *world = weft_world_create(NULL);
    weft_pool *pool = weft_pool_create(NULL); /* One thread for each core. */
    weft_schedule *update = weft_schedule_create(world, &(weft_schedule_desc){.pool = pool});
    weft_system_add(
        update, &(weft_system_desc){.name = "climb", .each = climb, .terms = {WEFT_WRITE(Height)}});

    weft_entity rocket = WEFT_NO_ENTITY;
    for (int i = 0; i < 100000; i++)
        rocket = WEFT_SPAWN(world, WEFT_VALUE(Height, 2));
    for (int frame = 0; frame < 60; frame++)
        weft_schedule_run(update, 1.0F / 60, NULL);
    printf("the last rocket is at %.0f m\n", *WEFT_GET(world, rocket, Height));

    weft_world_destroy(world);
    weft_pool_destroy(pool);
}
