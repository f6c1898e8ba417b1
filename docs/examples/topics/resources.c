/* Resources: plain, variant, lazy and provided. */
#include <stdio.h>
#include <weft/weft.h>

typedef float Gravity, Velocity;
WEFT_COMPONENT(Gravity);
WEFT_COMPONENT(Velocity);

static void fall(weft_view *view) {
    const Gravity *gravity = WEFT_RESOURCE(view, Gravity);
    Velocity *velocity = WEFT_COLUMN_MUT(view, Velocity);
    for (size_t i = 0; i < view->count; i++)
        velocity[i] -= *gravity * view->dt;
}

static void add_gravity(weft_world *world, weft_schedule *update) {
    WEFT_RESOURCE_SET(world, Gravity, 9.8F);
    const weft_system_desc fall_system = {
        .name = "fall", .each = fall, .terms = {WEFT_WRITE(Velocity), WEFT_READ_RESOURCE(Gravity)}};
    weft_system_add(update, &fall_system);
}

typedef int Score;
WEFT_COMPONENT(Score);
WEFT_COMPONENT_VARIANT(AwayScore, Score, "away"); /* For the typed macros. */

static void set_scores(weft_world *world) {
    WEFT_RESOURCE_SET(world, AwayScore, 1);
    weft_resource_set(world, WEFT_VARIANT(Score, "home"), &(Score){2}); /* With no declaration. */
}

typedef struct Dice {
    uint64_t seed;
} Dice;

static void seed_dice(void *value, void *context) {
    (void)context;
    ((Dice *)value)->seed = 42;
}
WEFT_COMPONENT(Dice, .fields = WEFT_FIELDS(WEFT_FIELD(Dice, seed, WEFT_KIND_U64)), .lazy = true,
               .init = seed_dice);

typedef struct Renderer {
    int frames;
} Renderer;
typedef struct GlRenderer {
    Renderer base;
    unsigned program;
} GlRenderer;
/* No hash, snapshot or file holds a provided object, so these need no fields. */
WEFT_COMPONENT(Renderer);
WEFT_COMPONENT(GlRenderer);

int main(void) {
    weft_world *world = weft_world_create(NULL);
    weft_schedule *update = weft_schedule_create(world, NULL);
    add_gravity(world, update);
    const weft_entity apple = WEFT_SPAWN(world, WEFT_DEFAULT(Velocity));
    weft_schedule_run(update, 0.5F, NULL);
    printf("the apple's velocity is %.1f\n", (double)*WEFT_GET(world, apple, Velocity));

    set_scores(world);
    const Score *home = weft_resource_get(world, WEFT_VARIANT(Score, "home"));
    printf("home %d, away %d, and the plain Score is %s\n", *home,
           *WEFT_RESOURCE_GET(world, AwayScore),
           WEFT_RESOURCE_GET(world, Score) ? "set" : "absent");

    printf("the dice were never set, and have the seed %d\n",
           (int)WEFT_RESOURCE_GET(world, Dice)->seed);

    GlRenderer gl = {0};
    WEFT_RESOURCE_PROVIDE(world, GlRenderer, &gl);
    WEFT_RESOURCE_PROVIDE(world, Renderer, &gl.base);

    WEFT_RESOURCE_GET(world, Renderer)->frames++;
    printf("the program's own renderer has drawn %d frame\n", gl.base.frames);
    weft_world_destroy(world);
    return 0;
}
