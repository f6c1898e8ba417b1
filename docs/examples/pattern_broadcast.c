/* A reader that runs in every tenth frame misses no event. */
#include <stdio.h>
#include <weft/weft.h>

typedef int Fuse;
typedef struct Explosion {
    weft_entity bomb;
} Explosion;
WEFT_COMPONENT(Fuse);
WEFT_COMPONENT(Explosion, .fields = WEFT_FIELDS(WEFT_FIELD(Explosion, bomb, WEFT_KIND_ENTITY)));

static void burn(weft_view *view) {
    Fuse *fuse = WEFT_COLUMN_MUT(view, Fuse);
    for (size_t i = 0; i < view->count; i++)
        if (--fuse[i] == 0) WEFT_VIEW_SEND(view, WEFT_NO_ENTITY, Explosion, view->entities[i]);
}

static void report(weft_view *view) {
    size_t count;
    const Explosion *explosions = WEFT_EVENTS(view, Explosion, &count);
    if (count) printf("%zu explosions, the first of bomb %d\n", count, (int)explosions[0].bomb);
}

static void add_systems(weft_schedule *update) {
    const weft_system_desc burn_system = {
        .name = "burn", .each = burn, .terms = {WEFT_WRITE(Fuse), WEFT_SEND_EVENTS(Explosion)}};
    const weft_system_desc report_system = {.name = "report",
                                            .run = report,
                                            .terms = {WEFT_READ_EVENTS(Explosion)},
                                            .step = 10.0F / 64};
    weft_system_add(update, &burn_system);
    weft_system_add(update, &report_system);
}

int main(void) {
    weft_pool *pool = weft_pool_create(&(weft_pool_desc){.threads = 4});
    weft_world *world = weft_world_create(NULL);
    weft_schedule *update = weft_schedule_create(world, &(weft_schedule_desc){.pool = pool});
    add_systems(update);
    /* 100 bombs go off in each of 20 frames. */
    for (int i = 0; i < 2000; i++)
        WEFT_SPAWN(world, WEFT_VALUE(Fuse, 1 + i % 20));
    for (int frame = 0; frame < 20; frame++)
        weft_schedule_run(update, 1.0F / 64, NULL);
    weft_world_destroy(world);
    weft_pool_destroy(pool);
    return 0;
}
