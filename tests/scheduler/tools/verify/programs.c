#include "tests/scheduler/tools/verify/programs.h"

#include <stdatomic.h>

typedef struct Dispenser {
    atomic_int *next;
} Dispenser;

static atomic_int counter;
static Target *kept;

static int take(atomic_int *next) {
    return atomic_fetch_add_explicit(next, 1, memory_order_relaxed);
}

static uint64_t hash_dispenser(const void *value, void *context) {
    (void)context;
    return (uint64_t)atomic_load_explicit(((const Dispenser *)value)->next, memory_order_relaxed);
}

/* Its pointer is the same in each run, so its bytes are too. */
WEFT_COMPONENT(Dispenser, .plain_bytes = true);

static void drift(weft_view *view) {
    Position *position = WEFT_COLUMN_MUT(view, Position);
    for (size_t i = 0; i < view->count; i++)
        position[i].x++;
}

/* It passes a difference in Health on, to a column, a command and a resource. */
static void follow(weft_view *view) {
    Position *position = WEFT_COLUMN_MUT(view, Position);
    const Health *health = WEFT_COLUMN(view, Health);
    for (size_t i = 0; i < view->count; i++)
        position[i].y += health[i].points;
    WEFT_DEFER_SPAWN(view->commands, WEFT_VALUE(Score, position[0].y), WEFT_DEFAULT(Burning));
}

static void tally(weft_view *view) {
    WEFT_RESOURCE_MUT(view, Health)->points ^= WEFT_COLUMN(view, Position)[0].y;
}

/* A chunk takes its counts at once, so that a difference begins at a chunk's first row. */
static void number_from(atomic_int *next, weft_view *view) {
    Health *health = WEFT_COLUMN_MUT(view, Health);
    const int first = atomic_fetch_add_explicit(next, (int)view->count, memory_order_relaxed);
    for (size_t i = 0; i < view->count; i++)
        health[i].points = first + (int)i;
}

static void number_rows(weft_view *view) {
    number_from(&counter, view);
}

static void number_commands(weft_view *view) {
    WEFT_DEFER_SET(view->commands, view->entities[0], Target, (weft_entity)take(&counter));
}

static void number_other(weft_view *view) {
    WEFT_LOOKUP_MUT(view, CHOSEN, Health)->points = take(&counter);
}

static void number_score(weft_view *view) {
    WEFT_RESOURCE_MUT(view, Score)->total = take(&counter);
}

static void despawn_first(weft_view *view) {
    if (take(&counter) == 0) weft_defer_despawn(view->commands, view->entities[0]);
}

static void draw_tickets(weft_view *view) {
    number_from(WEFT_RESOURCE(view, Dispenser)->next, view);
}

static void spawn_numbered(weft_view *view) {
    WEFT_SPAWN(view->world, WEFT_VALUE(Target, (weft_entity)take(&counter)));
}

static void write_kept(weft_view *view) {
    (void)view;
    kept->entity = (weft_entity)take(&counter);
}

static void write_const(weft_view *view) {
    ((Health *)WEFT_COLUMN(view, Health))->points++;
}

static void rival(weft_view *view) {
    (void)view;
    take(&counter);
}

static void do_nothing(weft_view *view) {
    (void)view;
}

static weft_system_desc flawed_system(flaw chosen) {
    const weft_system_desc systems[FLAW_COUNT] = {
        [NO_FLAW] = {.run = do_nothing, .exclusive = true},
        [NUMBERS_ROWS] = {.each = number_rows, .terms = {WEFT_WRITE(Health)}},
        [NUMBERS_COMMANDS] = {.each = number_commands, .terms = {WEFT_WITH(Health)}},
        [NUMBERS_OTHERS] = {.each = number_other,
                            .terms = {WEFT_WITH(Health), WEFT_WRITE_OTHERS(Health)}},
        [NUMBERS_SCORE] = {.run = number_score, .terms = {WEFT_WRITE_RESOURCE(Score)}},
        [DESPAWNS_FIRST] = {.each = despawn_first, .terms = {WEFT_WITH(Health)}},
        [DRAWS_TICKETS] = {.each = draw_tickets,
                           .terms = {WEFT_WRITE(Health), WEFT_READ_RESOURCE(Dispenser)}},
        [SPAWNS_EXCLUSIVE] = {.run = spawn_numbered, .exclusive = true},
        [WRITES_KEPT] = {.run = write_kept},
        [WRITES_CONST] = {.each = write_const, .terms = {WEFT_READ(Health)}},
        [NUMBERS_IN_SETUP] = {.run = do_nothing},
    };
    weft_system_desc system = systems[chosen];
    system.name = "number";
    system.defers = true;
    return system;
}

static void fill(weft_world *world, const program *given) {
    for (size_t id = 1; id <= given->entities; id++) {
        const bool numbered = given->flaw == NUMBERS_IN_SETUP && id == CHOSEN;
        WEFT_SPAWN(world, WEFT_DEFAULT(Position), WEFT_DEFAULT(Target),
                   WEFT_VALUE(Health, numbered ? take(&counter) : 1));
    }
    weft_type dispenser = *WEFT_TYPE(Dispenser);
    if (given->hashes_dispenser) dispenser.hash = hash_dispenser;
    weft_resource_set(world, &dispenser, &(Dispenser){&counter});
    WEFT_RESOURCE_SET(world, Score, 0);
    WEFT_RESOURCE_SET(world, Health, 0);
    kept = WEFT_GET_MUT(world, CHOSEN, Target);
}

/* It checks no status, as a hasty program would not. */
static weft_schedule *set_up(weft_world *world, weft_pool *pool, void *context) {
    program *given = context;
    given->setups++;
    if (!given->keeps_count) counter = 0;
    fill(world, given);
    const bool rivalled =
        given->flaw == NUMBERS_OTHERS || given->flaw == NUMBERS_SCORE || given->flaw == WRITES_KEPT;
    const weft_system_desc systems[] = {
        {.name = "drift", .each = drift, .terms = {WEFT_WRITE(Position)}},
        flawed_system(given->flaw),
        {.name = "rival", .run = rivalled ? rival : do_nothing},
        {.name = "follow",
         .each = follow,
         .terms = {WEFT_WRITE(Position), WEFT_READ(Health)},
         .defers = true},
        {.name = "tally",
         .each = tally,
         .terms = {WEFT_READ(Position), WEFT_WRITE_RESOURCE(Health)}},
    };
    weft_schedule *schedule = weft_schedule_create(world, &(weft_schedule_desc){.pool = pool});
    for (size_t i = 0; schedule && i < sizeof systems / sizeof *systems; i++)
        weft_system_add(schedule, &systems[i]);
    return schedule;
}

static weft_status step(weft_world *world, weft_schedule *schedule, uint64_t frame, void *context) {
    (void)world;
    const program *given = context;
    weft_system_enable(schedule, "number", frame == given->flawed_frame);
    weft_system_enable(schedule, "rival", frame == given->flawed_frame);
    return weft_schedule_run(schedule, 1, NULL);
}

static void tear_down(void *context) {
    ((program *)context)->teardowns++;
}

weft_verify_desc program_desc(program *given) {
    return (weft_verify_desc){.setup = set_up,
                              .run_frame = step,
                              .teardown = tear_down,
                              .context = given,
                              .frames = given->flawed_frame + 2};
}
