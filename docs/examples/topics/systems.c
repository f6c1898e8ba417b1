/* Systems: one on rows, one with injected resources, a fixed step, layers, and a single run. */
#include <stdio.h>
#include <weft/weft.h>

typedef float Position, Velocity;
typedef struct Settings {
    int volume;
} Settings;
typedef struct Mixer {
    int level;
} Mixer;
WEFT_COMPONENT(Position);
WEFT_COMPONENT(Velocity);
WEFT_COMPONENT(Settings, .fields = WEFT_FIELDS(WEFT_MEMBERS(Settings, volume)));
WEFT_COMPONENT(Mixer, .fields = WEFT_FIELDS(WEFT_MEMBERS(Mixer, level)), .lazy = true);

static void move(weft_view *view) {
    Position *position = WEFT_COLUMN_MUT(view, Position);
    const Velocity *velocity = WEFT_COLUMN(view, Velocity);
    for (size_t i = 0; i < view->count; i++)
        position[i] += velocity[i] * view->dt;
}

static void run_a_frame(weft_world *world, weft_pool *pool) {
    weft_schedule *update = weft_schedule_create(world, &(weft_schedule_desc){.pool = pool});
    const weft_system_desc move_system = {
        .name = "move", .each = move, .terms = {WEFT_WRITE(Position), WEFT_READ(Velocity)}};
    weft_system_add(update, &move_system);
    weft_schedule_run(update, 0.5F, NULL);
}

static void run_once(weft_world *world, weft_pool *pool) {
    const weft_system_desc rewind_system = {
        .name = "rewind", .each = move, .terms = {WEFT_WRITE(Position), WEFT_READ(Velocity)}};
    weft_system_run(world, pool, &rewind_system, -0.25F, NULL);
}

typedef struct audio {
    const Settings *settings;
    Mixer *mixer;
} audio;

static void play(weft_view *view) {
    const audio *self = view->context;
    self->mixer->level = self->settings->volume;
}

static void add_audio(weft_schedule *update, audio *self) {
    const weft_system_desc audio_system = {
        .name = "audio",
        .run = play,
        .context = self,
        .terms = {WEFT_INJECT(Settings, &self->settings), WEFT_INJECT_MUT(Mixer, &self->mixer)}};
    weft_system_add(update, &audio_system);
}

static void show_injection(weft_world *world) {
    audio state = {0};
    weft_schedule *update = weft_schedule_create(world, NULL);
    WEFT_RESOURCE_SET(world, Settings, 11);
    add_audio(update, &state);
    weft_schedule_run(update, 0, NULL);
    printf("the mixer is at %d\n", WEFT_RESOURCE_GET(world, Mixer)->level);
    weft_schedule_destroy(update); /* While `state` is still in scope. */
}

static void show_fixed_step(weft_world *world) {
    weft_schedule *physics = weft_schedule_create(world, &(weft_schedule_desc){.step = 0.25F});
    weft_schedule_run(physics, 1.1F, NULL);
    const weft_clock *clock = weft_schedule_clock(physics); /* 4 ticks, and an alpha of 0.4. */

    printf("%d ticks, and an alpha of %.1f\n", (int)clock->tick, (double)clock->alpha);
}

static void print_name(weft_view *view) {
    printf(" %s", (const char *)view->context);
}

static void show_layers(weft_world *world) {
    weft_schedule *update = weft_schedule_create(world, NULL);
    weft_layer_add(update, &(weft_layer_desc){.name = "physics", .after = "basic"});
    weft_layer_add(update, &(weft_layer_desc){.name = "ai", .after = "basic"});
    weft_layer_add(update, &(weft_layer_desc){.name = "contacts", .after = "physics"});
    /* The order is now basic, physics, contacts, ai, end. */

    char names[][9] = {"ai", "basic", "contacts", "end", "physics"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        weft_system_add(update, &(weft_system_desc){.name = names[i],
                                                    .run = print_name,
                                                    .context = names[i],
                                                    .layer = names[i]});
    printf("layers:");
    weft_schedule_run(update, 0, NULL);
    printf("\n");
    weft_schedule_destroy(update);
}

int main(void) {
    weft_pool *pool = weft_pool_create(&(weft_pool_desc){.threads = 4});
    weft_world *world = weft_world_create(NULL);
    const weft_entity ball = WEFT_SPAWN(world, WEFT_VALUE(Position, 0), WEFT_VALUE(Velocity, 8));
    run_a_frame(world, pool);
    printf("after a frame the ball is at %.0f\n", (double)*WEFT_GET(world, ball, Position));
    run_once(world, pool);
    printf("after a rewind it is at %.0f\n", (double)*WEFT_GET(world, ball, Position));

    show_injection(world);
    show_fixed_step(world);
    show_layers(world);
    weft_world_destroy(world);
    weft_pool_destroy(pool);
    return 0;
}
