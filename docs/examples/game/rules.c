/* The simulation: its systems in order, and what each may touch. Weft derives the threading. */
#include "rules.h"

static void move(weft_view *view) {
    Body *body = WEFT_COLUMN_MUT(view, Body);
    for (size_t i = 0; i < view->count; i++) {
        body[i].before = body[i].place;
        body[i].place = add(body[i].place, scale(body[i].velocity, view->dt));
    }
}

static void burn(weft_view *view) {
    Fuse *fuse = WEFT_COLUMN_MUT(view, Fuse);
    for (size_t i = 0; i < view->count; i++)
        if (--fuse[i] == 0) weft_defer_despawn(view->commands, view->entities[i]);
}

static void add_crowds(void *into, void *partial, void *context) {
    (void)context;
    Crowd *sum = into;
    const Crowd *part = partial;
    sum->total += part->total;
    for (int y = 0; y < ROWS; y++)
        for (int x = 0; x < COLUMNS; x++)
            sum->in_cell[y][x] += part->in_cell[y][x];
}

static void add_scores(void *into, void *partial, void *context) {
    (void)context;
    *(Score *)into += *(const Score *)partial;
}

static const weft_reducer recount = {.merge = add_crowds, .restart = true};
static const weft_reducer running_total = {.merge = add_scores};

static bool add_systems(weft_schedule *simulation, weft_query *drones) {
    const weft_system_desc systems[] = {
        {.name = "fly", .run = fly, .terms = {WEFT_WRITE_RESOURCE(Ship)}},
        {.name = "shoot", .run = shoot, .terms = {WEFT_WRITE_RESOURCE(Ship)}, .defers = true},
        {.name = "census",
         .each = census,
         .terms = {WEFT_READ(Body), WEFT_WITH(Drone), WEFT_REDUCE(Crowd, &recount)}},
        {.name = "hatch", .run = hatch, .terms = {WEFT_READ_RESOURCE(Crowd)}, .defers = true},
        {.name = "steer",
         .each = steer,
         .terms = {WEFT_WRITE(Body), WEFT_WRITE(Drone), WEFT_READ_RESOURCE(Ship),
                   WEFT_READ_RESOURCE(Crowd)},
         .grain = 256},
        {.name = "move", .each = move, .terms = {WEFT_WRITE(Body)}},
        {.name = "strike",
         .each = strike,
         .terms = {WEFT_READ(Body), WEFT_WRITE(Shot), WEFT_SEND_EVENTS(Hit)},
         .queries = {drones},
         .context = drones,
         .defers = true,
         .grain = 4},
        {.name = "die",
         .each = die,
         .terms = {WEFT_READ(Body), WEFT_READ(Drone), WEFT_READ_INBOX(Hit),
                   WEFT_READ_RESOURCE(Ship), WEFT_SEND_EVENTS(Crash),
                   WEFT_REDUCE(Score, &running_total)},
         .defers = true},
        {.name = "crash",
         .run = crash,
         .terms = {WEFT_READ_EVENTS(Crash), WEFT_WRITE_RESOURCE(Ship)},
         .defers = true},
        {.name = "burn", .each = burn, .terms = {WEFT_WRITE(Fuse)}, .defers = true},
    };
    for (size_t i = 0; i < sizeof systems / sizeof *systems; i++) {
        weft_system_desc system = systems[i];
        system.require_parallel = system.each != NULL;
        if (weft_system_add(simulation, &system) != WEFT_OK) return false;
    }
    return true;
}

weft_schedule *rules_create(weft_world *world, weft_pool *pool) {
    const Body parked = body_at((Vec){WIDTH / 2.0F, HEIGHT / 2.0F}, (Vec){0, 0});
    if (WEFT_RESOURCE_SET(world, Ship, .body = parked, .heading = {1, 0}, .lives = LIVES) !=
            WEFT_OK ||
        WEFT_RESOURCE_SET(world, Score, 0) != WEFT_OK ||
        WEFT_RESOURCE_SET(world, Crowd, 0) != WEFT_OK)
        return NULL;
    weft_query *drones =
        weft_query_create(world, &(weft_query_desc){.terms = {WEFT_READ(Body), WEFT_WITH(Drone)}});
    weft_schedule *simulation = weft_schedule_create(
        world, &(weft_schedule_desc){.name = "simulation", .pool = pool, .step = STEP});
    return drones && simulation && add_systems(simulation, drones) ? simulation : NULL;
}
