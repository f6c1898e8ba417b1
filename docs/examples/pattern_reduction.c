/* A parallel sum of floats, which has the same bits on any number of threads. */
#include <stdio.h>
#include <weft/weft.h>

typedef struct Unit {
    int team;
    float health;
} Unit;
WEFT_COMPONENT(Unit, .fields = WEFT_FIELDS(WEFT_MEMBERS(Unit, team, health)));

typedef struct Strength {
    float of[2];
} Strength;
WEFT_COMPONENT(Strength, .fields = WEFT_FIELDS(WEFT_MEMBERS(Strength, of)), .lazy = true);

static void muster(weft_view *view) {
    const Unit *unit = WEFT_COLUMN(view, Unit);
    Strength *strength = WEFT_PARTIAL(view, Strength);
    for (size_t i = 0; i < view->count; i++)
        strength->of[unit[i].team] += unit[i].health;
}

static void add_strengths(void *into, void *partial, void *context) {
    (void)context;
    for (int team = 0; team < 2; team++)
        ((Strength *)into)->of[team] += ((const Strength *)partial)->of[team];
}

static const weft_reducer sum = {.merge = add_strengths, .restart = true};

static void add_systems(weft_schedule *update) {
    const weft_system_desc muster_system = {
        .name = "muster", .each = muster, .terms = {WEFT_READ(Unit), WEFT_REDUCE(Strength, &sum)}};
    weft_system_add(update, &muster_system);
}

static Strength measure(unsigned threads) {
    weft_pool *pool = weft_pool_create(&(weft_pool_desc){.threads = threads});
    weft_world *world = weft_world_create(NULL);
    weft_schedule *update = weft_schedule_create(world, &(weft_schedule_desc){.pool = pool});
    add_systems(update);
    for (int i = 0; i < 10000; i++)
        WEFT_SPAWN(world, WEFT_VALUE(Unit, i % 2, i % 2 ? 0.3F : 0.1F));
    for (int frame = 0; frame < 3; frame++)
        weft_schedule_run(update, 1.0F / 60, NULL);
    const Strength strength = *WEFT_RESOURCE_GET(world, Strength);
    weft_world_destroy(world);
    weft_pool_destroy(pool);
    return strength;
}

int main(void) {
    const Strength one = measure(1), four = measure(4);
    printf("%.0f against %.0f, and on four threads %s\n", (double)one.of[0], (double)one.of[1],
           one.of[0] == four.of[0] && one.of[1] == four.of[1] ? "exactly the same" : "different");
    return 0;
}
