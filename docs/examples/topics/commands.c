/* Deferred changes: from a system, in a standalone buffer, and from a builder or a prefab. */
#include <stdio.h>
#include <weft/weft.h>

typedef struct Position {
    float x, y;
} Position;
typedef struct Health {
    int points;
} Health;
typedef weft_entity Target;
WEFT_COMPONENT(Position, .fields = WEFT_FIELDS(WEFT_MEMBERS(Position, x, y)));
WEFT_COMPONENT(Health, .fields = WEFT_FIELDS(WEFT_MEMBERS(Health, points)));
WEFT_COMPONENT(Target, .kind = WEFT_KIND_ENTITY);
WEFT_TAGS(Debris, Hostile, Wreck);

static void die(weft_view *view) {
    const Health *health = WEFT_COLUMN(view, Health);
    for (size_t i = 0; i < view->count; i++) {
        if (health[i].points > 0) continue;
        WEFT_DEFER_REMOVE(view->commands, view->entities[i], Health);
        WEFT_DEFER_ADD(view->commands, view->entities[i], Wreck);
    }
}

static void shatter(weft_view *view) {
    const Position *places = WEFT_COLUMN(view, Position);
    WEFT_DEFER_SPAWN_MANY(
        view->commands, NULL,
        WEFT_LOT(view->count, WEFT_ARRAY(Position, places), WEFT_DEFAULT_ARRAY(Debris)));
    weft_defer_despawn_many(view->commands, view->entities, view->count);
}

static size_t count_with(weft_world *world, weft_term term) {
    weft_query *query = weft_query_create(world, &(weft_query_desc){.terms = {term}});
    const size_t count = weft_query_count(query);
    weft_query_destroy(query);
    return count;
}

static void show_systems(weft_world *world) {
    weft_schedule *update = weft_schedule_create(world, NULL);
    const weft_system_desc die_system = {
        .name = "die", .each = die, .terms = {WEFT_READ(Health)}, .defers = true};
    const weft_system_desc shatter_system = {.name = "shatter",
                                             .each = shatter,
                                             .terms = {WEFT_READ(Position), WEFT_WITH(Wreck)},
                                             .defers = true};
    weft_system_add(update, &die_system);
    weft_system_add(update, &shatter_system);
    for (int i = 0; i < 10; i++)
        WEFT_SPAWN(world, WEFT_VALUE(Position, (float)i, 0), WEFT_VALUE(Health, i % 2));

    /* No sync point lies between the two systems, so a wreck shatters in the next frame. */
    for (int frame = 0; frame < 2; frame++) {
        weft_schedule_run(update, 1.0F / 60, NULL);
        printf("frame %d: wrecks %zu, debris %zu\n", frame, count_with(world, WEFT_WITH(Wreck)),
               count_with(world, WEFT_WITH(Debris)));
    }
}

static void show_standalone(weft_world *world) {
    const weft_entity player = WEFT_SPAWN(world, WEFT_VALUE(Health, 100));

    weft_commands *ambush = weft_commands_create(world);
    const weft_entity boss = WEFT_DEFER_SPAWN(ambush, WEFT_VALUE(Health, 500));
    WEFT_DEFER_SET(ambush, player, Target, boss); /* The id is already final. */

    weft_flush(world); /* Neither this nor a run touches the buffer. */
    printf("boss alive: %d\n", weft_alive(world, boss)); /* 0 */
    weft_commands_flush(ambush);
    printf("boss alive: %d\n", weft_alive(world, boss)); /* 1 */

    printf("the player's target has %d points\n",
           WEFT_GET(world, *WEFT_GET(world, player, Target), Health)->points);
    weft_commands_destroy(ambush);
}

static weft_entity spawn_orc(weft_builder *orc, bool elite) {
    WEFT_BUILDER_SET(orc, Health, 30);
    if (elite) {
        WEFT_BUILDER_GET_MUT(orc, Health)->points *= 2;
        WEFT_BUILDER_SET_DEFAULT(orc, Hostile);
    }
    return weft_builder_spawn(orc); /* The builder is empty again. */
}

static void show_builder(weft_world *world) {
    weft_builder *builder = weft_builder_create(world);
    const weft_entity chief = spawn_orc(builder, true), grunt = spawn_orc(builder, false);
    printf("the chief has %d points; the grunt is %s\n", WEFT_GET(world, chief, Health)->points,
           WEFT_HAS(world, grunt, Hostile) ? "hostile" : "calm");
    weft_builder_destroy(builder);
}

static void show_prefab(weft_world *world) {
    weft_commands *commands = weft_world_commands(world);

    weft_builder *goblin = weft_builder_create(world);
    WEFT_BUILDER_SET(goblin, Health, 5);
    WEFT_BUILDER_SET_DEFAULT(goblin, Hostile);
    weft_builder_spawn_copies(goblin, NULL, 100); /* Now. */

    weft_entity leader;
    weft_builder_defer_spawn_copies(goblin, commands, &leader, 1); /* At the next flush. */
    WEFT_DEFER_SET(commands, leader, Health, 50);                  /* For this copy alone. */

    weft_flush(world);
    printf("%zu are hostile; the leader has %d points, and the prefab %d\n",
           count_with(world, WEFT_WITH(Hostile)), WEFT_GET(world, leader, Health)->points,
           WEFT_BUILDER_GET(goblin, Health)->points);
    weft_builder_destroy(goblin);
}

int main(void) {
    weft_world *world = weft_world_create(NULL);
    show_systems(world);
    show_standalone(world);
    show_builder(world);
    show_prefab(world);
    weft_world_destroy(world);
    return 0;
}
