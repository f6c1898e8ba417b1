/*
 * A slow frame, and the three fixes that the profiler advises. It checks that each piece of advice
 * comes and goes, and that no fix changes the result. With any argument it prints the profiles.
 */
#include <stdio.h>
#include <string.h>
#include <weft/weft.h>

enum { ARCHERS = 4000, GENERALS = 64, WINDOW = 9, MOST_WINDOWS = 100 };

typedef struct {
    weft_entity target;
    uint64_t luck;
} Archer;
typedef struct {
    int points;
} Health;
typedef struct {
    uint64_t best;
} Plan;
WEFT_COMPONENT(Archer, .fields = WEFT_FIELDS(WEFT_FIELD(Archer, target, WEFT_KIND_ENTITY),
                                             WEFT_FIELD(Archer, luck, WEFT_KIND_U64)));
WEFT_COMPONENT(Health, .fields = WEFT_FIELDS(WEFT_MEMBERS(Health, points)));
WEFT_COMPONENT(Plan, .fields = WEFT_FIELDS(WEFT_FIELD(Plan, best, WEFT_KIND_U64)));

/* Stands in for real work. */
static uint64_t ponder(uint64_t state, int rounds) {
    for (int i = 0; i < rounds; i++)
        state = (state ^ state >> 31) * UINT64_C(0x9e3779b97f4a7c15) + 1;
    return state;
}

static void aim(weft_view *view) {
    Archer *archer = WEFT_COLUMN_MUT(view, Archer);
    for (size_t i = 0; i < view->count; i++)
        archer[i].luck = ponder(archer[i].luck, 1000);
}

static void wound(weft_view *view) {
    const Archer *archer = WEFT_COLUMN(view, Archer);
    for (size_t i = 0; i < view->count; i++)
        if (archer[i].luck % 16 == 0) WEFT_LOOKUP_MUT(view, archer[i].target, Health)->points--;
}

static void aim_and_wound(weft_view *view) {
    aim(view);
    wound(view);
}

static void think(weft_view *view) {
    Plan *plan = WEFT_COLUMN_MUT(view, Plan);
    for (size_t i = 0; i < view->count; i++)
        plan[i].best = ponder(plan[i].best, 100000);
}

/* Each form has the fixes of those before it. */
typedef enum form { SLOW, WITH_GRAIN, WITH_SPLIT, FAST } form;

static void add_systems(weft_schedule *schedule, form fixes) {
    weft_system_desc damage = {.name = "damage",
                               .each = aim_and_wound,
                               .terms = {WEFT_WRITE(Archer), WEFT_WRITE_OTHERS(Health)}};
    weft_system_desc thinking = {
        .name = "think", .each = think, .terms = {WEFT_WRITE(Plan)}, .after = {"damage"}};

    if (fixes >= WITH_GRAIN) thinking.grain = 1;
    if (fixes >= WITH_SPLIT) {
        weft_system_add(schedule, &(weft_system_desc){
                                      .name = "aim", .each = aim, .terms = {WEFT_WRITE(Archer)}});
        damage.each = wound;
        damage.terms[0] = WEFT_READ(Archer);
    }
    if (fixes >= FAST) thinking.after[0] = NULL;

    weft_system_add(schedule, &damage);
    weft_system_add(schedule, &thinking);
}

static void populate(weft_world *world) {
    weft_entity previous = WEFT_SPAWN(world, WEFT_VALUE(Health, 1000));
    for (uint64_t i = 0; i < ARCHERS; i++)
        previous = WEFT_SPAWN(world, WEFT_VALUE(Archer, previous, i), WEFT_VALUE(Health, 1000));
    for (uint64_t i = 0; i < GENERALS; i++)
        WEFT_SPAWN(world, WEFT_VALUE(Plan, i));
}

/* The advice that leads from each form to the next. */
static const struct {
    weft_advice_kind kind;
    const char *system, *summary;
} pieces[FAST] = {{WEFT_ADVICE_GRAIN, "think", "a grain"},
                  {WEFT_ADVICE_SERIAL, "damage", "a split"},
                  {WEFT_ADVICE_CONSTRAINT, "think", "no `after`"}};

static bool advises(const weft_profile *profile, size_t piece) {
    for (size_t i = 0; i < profile->advice_count; i++)
        if (profile->advice[i].kind == pieces[piece].kind &&
            strcmp(profile->systems[profile->advice[i].system].name, pieces[piece].system) == 0)
            return true;
    return false;
}

static bool advises_what_is_left(const weft_profile *profile, form fixes) {
    for (size_t piece = 0; piece < FAST; piece++)
        if (!profile || advises(profile, piece) != (piece >= fixes)) return false;
    return true;
}

static bool run_window(weft_schedule *schedule) {
    for (int frame = 0; frame < WINDOW; frame++)
        if (weft_schedule_run(schedule, 1.0F / 60, NULL) != WEFT_OK) return false;
    return true;
}

/* A busy machine may stall any task, and so distort the kept frames. Later ones replace them. */
static bool advice_settles(weft_schedule *schedule, form fixes) {
    for (int window = 0; window < MOST_WINDOWS; window++) {
        if (advises_what_is_left(weft_profile_read(schedule), fixes)) return true;
        if (!run_window(schedule)) break;
    }
    return false;
}

static void print_advice(const weft_profile *profile, form fixes) {
    static const char *const names[] = {"slow", "with a grain", "with a split", "fast"};
    printf("%s:", names[fixes]);
    for (size_t piece = 0; piece < FAST; piece++)
        if (advises(profile, piece))
            printf(" [%s: %s]", pieces[piece].system, pieces[piece].summary);
    printf("\n");
}

/* Returns the world's hash after the first frames, or 0 on failure. */
static uint64_t study(weft_pool *pool, form fixes, bool in_full) {
    weft_world *world = weft_world_create(NULL);
    weft_schedule *schedule = weft_schedule_create(world, &(weft_schedule_desc){.pool = pool});
    populate(world);
    add_systems(schedule, fixes);

    weft_profile_start(schedule, &(weft_profile_desc){.frames = WINDOW});
    const uint64_t hash = run_window(schedule) ? weft_world_hash(world) : 0;
    const bool settled = hash && advice_settles(schedule, fixes);
    if (settled) print_advice(weft_profile_read(schedule), fixes);
    if (in_full || !settled) weft_profile_write(schedule, WEFT_PROFILE_TABLE, NULL);

    weft_world_destroy(world);
    return settled ? hash : 0;
}

int main(int argc, char **argv) {
    (void)argv;
    weft_pool *pool = weft_pool_create(NULL);
    const uint64_t hash = study(pool, SLOW, argc > 1);
    bool same = hash != 0;
    for (form fixes = WITH_GRAIN; fixes <= FAST && same; fixes++)
        same = study(pool, fixes, argc > 1) == hash;
    weft_pool_destroy(pool);
    if (same) printf("All four end in the same world.\n");
    return !same;
}
