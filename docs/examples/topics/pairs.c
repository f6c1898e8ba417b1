/* Bodies on a line push each other apart, and each pair is visited once. */
#include <stdio.h>
#include <weft/weft.h>

typedef float Position, Force;
WEFT_COMPONENT(Position);
WEFT_COMPONENT(Force);

static void repel(weft_view *view) {
    const Position *a = WEFT_COLUMN(view, Position), *b = WEFT_COLUMN(view->partner, Position);
    Force *on_a = WEFT_COLUMN_MUT(view, Force), *on_b = WEFT_COLUMN_MUT(view->partner, Force);
    for (size_t i = 0; i < view->count; i++) {
        for (size_t k = 0; k < view->partner->count; k++) {
            const float push = a[i] < b[k] ? -1 : 1;
            on_a[i] += push;
            on_b[k] -= push;
        }
    }
}

static void add_systems(weft_schedule *update) {
    const weft_system_desc repel_system = {.name = "repel",
                                           .each = repel,
                                           .terms = {WEFT_READ(Position), WEFT_WRITE(Force)},
                                           .pairs = {.self = true}};
    weft_system_add(update, &repel_system);
}

int main(void) {
    weft_pool *pool = weft_pool_create(&(weft_pool_desc){.threads = 4});
    weft_world *world = weft_world_create(NULL);
    weft_schedule *update = weft_schedule_create(world, &(weft_schedule_desc){.pool = pool});
    add_systems(update);
    weft_entity bodies[101];
    for (int i = 0; i < 101; i++)
        bodies[i] = WEFT_SPAWN(world, WEFT_VALUE(Position, (float)i), WEFT_DEFAULT(Force));

    weft_schedule_run(update, 1.0F / 60, NULL);
    for (int i = 0; i < 101; i += 50)
        printf("the force on body %d is %.0f\n", i, (double)*WEFT_GET(world, bodies[i], Force));

    weft_world_destroy(world);
    weft_pool_destroy(pool);
    return 0;
}
