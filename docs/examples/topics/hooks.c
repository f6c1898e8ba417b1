/* A hook follows the bodies that are awake, and a change filter skips what was not written. */
#include <stdio.h>
#include <weft/weft.h>

typedef int Body, Health;
WEFT_COMPONENT(Body);
WEFT_COMPONENT(Health);
WEFT_TAG(Asleep);

static void enter(weft_view *view) {
    printf("body %d enters\n", *WEFT_COLUMN(view, Body));
}

static void leave(weft_view *view) {
    printf("body %d leaves\n", *WEFT_COLUMN(view, Body));
}

static void follow_bodies(weft_world *world) {
    weft_hook_create(world, &(weft_hook_desc){.name = "bodies",
                                              .terms = {WEFT_READ(Body), WEFT_WITHOUT(Asleep)},
                                              .on_add = enter,
                                              .on_remove = leave});
    const weft_entity crate = WEFT_SPAWN(world, WEFT_VALUE(Body, 1)); /* 1 enters. */
    WEFT_SET(world, crate, Body, 2);                                  /* 1 leaves, and 2 enters. */
    WEFT_ADD(world, crate, Asleep);                                   /* 2 leaves. */
    weft_despawn(world, crate);                                       /* No call. */
}

static void heal(weft_view *view) {
    Health *health = WEFT_COLUMN_MUT(view, Health);
    bool healed = false;
    for (size_t i = 0; i < view->count; i++) {
        if (health[i] >= 10) continue;
        health[i]++;
        healed = true;
    }
    if (!healed) WEFT_UNCHANGED(view, Health);
}

static void redraw(weft_view *view) {
    *(size_t *)view->context += view->count;
}

static void add_systems(weft_schedule *update, void *redrawn) {
    const weft_system_desc heal_system = {
        .name = "heal", .each = heal, .terms = {WEFT_WRITE(Health)}};
    const weft_system_desc redraw_system = {.name = "redraw",
                                            .each = redraw,
                                            .terms = {WEFT_CHANGED(Health)},
                                            .context = redrawn,
                                            .serial = true};
    weft_system_add(update, &heal_system);
    weft_system_add(update, &redraw_system);
}

int main(void) {
    weft_world *world = weft_world_create(NULL);
    follow_bodies(world);

    size_t redrawn;
    weft_schedule *update = weft_schedule_create(world, NULL);
    add_systems(update, &redrawn);
    for (int i = 0; i < 1000; i++)
        WEFT_SPAWN(world, WEFT_VALUE(Health, i == 0 ? 8 : 10));
    for (int frame = 0; frame < 3; frame++) {
        redrawn = 0;
        weft_schedule_run(update, 1.0F / 60, NULL);
        printf("frame %d redraws %zu rows\n", frame, redrawn);
    }
    weft_world_destroy(world);
    return 0;
}
