/* Groups: set operations, and a group that a system fills for another to read. */
#include <stdio.h>
#include <weft/weft.h>

typedef int Position, Pose;
WEFT_COMPONENT(Position);
WEFT_COMPONENT(Pose);
WEFT_TAGS(Enemy, Visible);

static void strike(weft_world *world, weft_query *enemies, const weft_group *shielded) {
    weft_group *targets = weft_group_create(world, NULL);
    weft_group_fill(targets, enemies);
    weft_group_combine(targets, targets, WEFT_GROUP_EXCEPT, shielded);
    WEFT_FOR_GROUP(target, targets) {
        weft_despawn(world, target);
    }
    weft_group_destroy(targets);
}

static void cull(weft_view *view) {
    const Position *position = WEFT_COLUMN(view, Position);
    for (size_t i = 0; i < view->count; i++) {
        if (position[i] < 5)
            weft_group_add(view->context, view->entities[i]);
        else
            weft_group_remove(view->context, view->entities[i]);
    }
}

static void animate(weft_view *view) {
    Pose *pose = WEFT_COLUMN_MUT(view, Pose);
    for (size_t i = 0; i < view->count; i++)
        if (weft_group_has(view->context, view->entities[i])) pose[i]++;
}

static void add_systems(weft_world *world, weft_schedule *update) {
    weft_group *visible = weft_group_create(world, &(weft_group_desc){.guard = WEFT_TYPE(Visible)});
    const weft_system_desc cull_system = {
        .name = "cull",
        .each = cull,
        .context = visible,
        .terms = {WEFT_READ(Position), WEFT_WRITE_RESOURCE(Visible)}};
    const weft_system_desc animate_system = {
        .name = "animate",
        .each = animate,
        .context = visible,
        .terms = {WEFT_WRITE(Pose), WEFT_READ_RESOURCE(Visible)}};
    weft_system_add(update, &cull_system);
    weft_system_add(update, &animate_system);
}

int main(void) {
    weft_world *world = weft_world_create(NULL);
    weft_group *shielded = weft_group_create(world, &(weft_group_desc){.name = "shielded"});
    for (int i = 0; i < 10; i++) {
        const weft_entity enemy =
            WEFT_SPAWN(world, WEFT_VALUE(Position, i), WEFT_DEFAULT(Pose), WEFT_DEFAULT(Enemy));
        if (i % 3 == 0) weft_group_add(shielded, enemy);
    }
    strike(world, weft_query_create(world, &(weft_query_desc){.terms = {WEFT_WITH(Enemy)}}),
           shielded);
    printf("%zu of 10 enemies survive\n", weft_entity_count(world));

    weft_schedule *update = weft_schedule_create(world, NULL);
    add_systems(world, update);
    weft_schedule_run(update, 1.0F / 60, NULL);
    WEFT_FOR_GROUP(survivor, weft_group_find(world, "shielded")) {
        printf("the one at %d has pose %d\n", *WEFT_GET(world, survivor, Position),
               *WEFT_GET(world, survivor, Pose));
    }
    weft_world_destroy(world);
    return 0;
}
