/* A wrong guess is undone, and the two outcomes are compared. */
#include <stdio.h>
#include <stdlib.h>
#include <weft/weft.h>

typedef struct {
    int32_t x, fuel;
} Ship;
WEFT_COMPONENT(Ship, .fields = WEFT_FIELDS(WEFT_MEMBERS(Ship, x, fuel)));

typedef struct {
    weft_entity *cells;
} Grid;

static void grid_free(void *value, void *context) {
    (void)context;
    free(((Grid *)value)->cells);
}

WEFT_COMPONENT(Grid, .transient = true, .destroy = grid_free);

static void steer(weft_view *view) {
    Ship *ship = WEFT_COLUMN_MUT(view, Ship);
    for (size_t i = 0; i < view->count; i++)
        ship[i].x += *(const int32_t *)view->args;
}

static void draw(weft_view *view) {
    const Ship *ship = WEFT_COLUMN(view, Ship);
    for (size_t i = 0; i < view->count; i++)
        printf("a ship at %d\n", (int)ship[i].x);
}

static weft_schedule *make_render(weft_world *world) {
    weft_schedule *render =
        weft_schedule_create(world, &(weft_schedule_desc){.name = "render", .presentation = true});
    weft_system_add(
        render, &(weft_system_desc){.name = "draw", .each = draw, .terms = {WEFT_CHANGED(Ship)}});
    return render;
}

static void explain(const weft_snapshot *ours, const weft_snapshot *theirs) {
    weft_difference difference;
    if (weft_snapshot_diff(ours, theirs, &difference) == WEFT_OK &&
        difference.kind != WEFT_DIFFERENCE_NONE)
        puts(difference.message);
}

int main(void) {
    weft_world *world = weft_world_create(NULL);
    weft_schedule *update = weft_schedule_create(world, NULL);
    weft_schedule *render = make_render(world);
    weft_system_add(
        update, &(weft_system_desc){.name = "steer", .each = steer, .terms = {WEFT_WRITE(Ship)}});
    WEFT_SPAWN(world, WEFT_VALUE(Ship, 10, 100));
    WEFT_RESOURCE_SET(world, Grid, calloc(16, sizeof(weft_entity)));
    const float dt = 1.0F / 60;
    int32_t guessed_input = 1;
    int32_t true_input = -1;

    weft_snapshot *snapshot = weft_snapshot_create(world);
    weft_schedule_run(update, dt, &guessed_input);
    weft_snapshot *guess = weft_snapshot_create(world);

    weft_snapshot_restore(world, snapshot); /* Any number of times. */
    weft_schedule_run(update, dt, &true_input);
    weft_snapshot_update(snapshot, world); /* Reuses its memory. */

    weft_schedule_run(render, dt, NULL);
    explain(guess, snapshot);

    weft_snapshot_destroy(guess);
    weft_snapshot_destroy(snapshot);
    weft_world_destroy(world);
}
