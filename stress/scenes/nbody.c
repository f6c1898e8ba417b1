/*
 * Bodies under gravity, in astronomical units, years and solar masses times 4 pi^2. A pair system
 * changes the velocities of both sides; then an ordinary one moves each body.
 */
#include "stress/rng.h"
#include "stress/scenes/scene.h"

#include <math.h>

typedef struct Place {
    double x, y, z;
} Place;

typedef struct Motion {
    double x, y, z;
} Motion;

typedef struct Mass {
    double value;
} Mass;

#define XYZ(T)                                                                    \
    WEFT_FIELDS(WEFT_FIELD(T, x, WEFT_KIND_F64), WEFT_FIELD(T, y, WEFT_KIND_F64), \
                WEFT_FIELD(T, z, WEFT_KIND_F64))
WEFT_COMPONENT(Place, .fields = XYZ(Place));
WEFT_COMPONENT(Motion, .fields = XYZ(Motion));
WEFT_COMPONENT(Mass, .fields = WEFT_FIELDS(WEFT_FIELD(Mass, value, WEFT_KIND_F64)));

typedef struct body {
    Place place;
    Motion motion;
    Mass mass;
} body;

#define STEP_YEARS 0.01
#define DAYS_PER_YEAR 365.24
#define SOLAR_MASS (4 * M_PI * M_PI)

static void attract(weft_view *view) {
    weft_view *partner = view->partner;
    const Place *place = WEFT_COLUMN(view, Place);
    const Mass *mass = WEFT_COLUMN(view, Mass);
    Motion *motion = WEFT_COLUMN_MUT(view, Motion);
    const Place *other_place = WEFT_COLUMN(partner, Place);
    const Mass *other_mass = WEFT_COLUMN(partner, Mass);
    Motion *other_motion = WEFT_COLUMN_MUT(partner, Motion);
    for (size_t i = 0; i < view->count; i++) {
        body own = {place[i], motion[i], mass[i]};
        for (size_t k = 0; k < partner->count; k++) {
            const double dx = own.place.x - other_place[k].x;
            const double dy = own.place.y - other_place[k].y;
            const double dz = own.place.z - other_place[k].z;
            const double square = dx * dx + dy * dy + dz * dz;
            const double pull = STEP_YEARS / (square * sqrt(square));
            const double on_own = other_mass[k].value * pull;
            const double on_other = own.mass.value * pull;
            own.motion.x -= dx * on_own;
            own.motion.y -= dy * on_own;
            own.motion.z -= dz * on_own;
            other_motion[k].x += dx * on_other;
            other_motion[k].y += dy * on_other;
            other_motion[k].z += dz * on_other;
        }
        motion[i] = own.motion;
    }
}

static void move(weft_view *view) {
    Place *place = WEFT_COLUMN_MUT(view, Place);
    const Motion *motion = WEFT_COLUMN(view, Motion);
    for (size_t i = 0; i < view->count; i++) {
        place[i].x += STEP_YEARS * motion[i].x;
        place[i].y += STEP_YEARS * motion[i].y;
        place[i].z += STEP_YEARS * motion[i].z;
    }
}

/* The four outer planets, as the Computer Language Benchmarks Game gives them. */
static const body planets[] = {
    {{4.841431442464721, -1.1603200440274284, -0.10362204447112311},
     {1.660076642744037e-3, 7.699011184197404e-3, -6.90460016972063e-5},
     {9.547919384243266e-4}},
    {{8.34336671824458, 4.124798564124305, -0.4035234171143214},
     {-2.767425107268624e-3, 4.998528012349172e-3, 2.3041729757376393e-5},
     {2.858859806661308e-4}},
    {{12.894369562139131, -15.111151401698631, -0.22330757889265573},
     {2.964601375647616e-3, 2.3784717395948095e-3, -2.9658956854023756e-5},
     {4.366244043351563e-5}},
    {{15.379697114850917, -25.919314609987964, 0.17925877295037118},
     {2.680677724903893e-3, 1.628241700382423e-3, -9.515922545197159e-5},
     {5.1513890204661145e-5}},
};

static body planet(size_t index) {
    const body *given = &planets[index];
    return (body){given->place,
                  {given->motion.x * DAYS_PER_YEAR, given->motion.y * DAYS_PER_YEAR,
                   given->motion.z * DAYS_PER_YEAR},
                  {given->mass.value * SOLAR_MASS}};
}

/* Returns a number from -1 to 1. */
static double random_signed_unit(struct rng *rng) {
    return (double)(rng_next(rng) >> 11) * 0x1p-52 - 1;
}

/*
 * Returns a body on a circular orbit, in a disc that weighs about as much as the planets. It avoids
 * sin and cos, which differ between C libraries.
 */
static body asteroid(struct rng *rng, size_t count) {
    const double inner = 4;
    const double outer = 30;
    Place place;
    double radius;
    do {
        place.x = outer * random_signed_unit(rng);
        place.y = outer * random_signed_unit(rng);
        radius = sqrt(place.x * place.x + place.y * place.y);
    } while (radius < inner || radius > outer);
    place.z = random_signed_unit(rng);
    const double turning = sqrt(SOLAR_MASS / radius) / radius;
    const double share = (1.5 + random_signed_unit(rng)) / (double)count;
    return (body){place, {-place.y * turning, place.x * turning, 0}, {1e-3 * SOLAR_MASS * share}};
}

static bool spawn(weft_world *world, const body *made) {
    return WEFT_SPAWN(world, WEFT_VALUE_FROM(Place, &made->place),
                      WEFT_VALUE_FROM(Motion, &made->motion), WEFT_VALUE_FROM(Mass, &made->mass));
}

/* The sun comes last, with the velocity that cancels the others' momentum. */
static weft_status spawn_bodies(weft_world *world, const scene_params *params) {
    struct rng rng = {params->seed};
    const size_t count = params->entities ? params->entities - 1 : COUNT_OF(planets);
    body sun = {.mass = {SOLAR_MASS}};
    for (size_t i = 0; i < count; i++) {
        const body made = params->entities ? asteroid(&rng, count) : planet(i);
        if (!spawn(world, &made)) return WEFT_ERR_NO_MEMORY;
        sun.motion.x -= made.motion.x * made.mass.value / SOLAR_MASS;
        sun.motion.y -= made.motion.y * made.mass.value / SOLAR_MASS;
        sun.motion.z -= made.motion.z * made.mass.value / SOLAR_MASS;
    }
    return spawn(world, &sun) ? WEFT_OK : WEFT_ERR_NO_MEMORY;
}

static weft_status create(weft_world *world, weft_schedule *schedule, const scene_params *params) {
    const weft_system_desc systems[] = {
        {.name = "attract",
         .each = attract,
         .terms = {WEFT_READ(Place), WEFT_READ(Mass), WEFT_WRITE(Motion)},
         .pairs = {.self = true}},
        {.name = "move", .each = move, .terms = {WEFT_WRITE(Place), WEFT_READ(Motion)}},
    };
    const weft_status status = scene_add_systems(schedule, systems, COUNT_OF(systems));
    return status == WEFT_OK ? spawn_bodies(world, params) : status;
}

static void add_kinetic_energy(weft_view *view) {
    const Motion *v = WEFT_COLUMN(view, Motion);
    const Mass *mass = WEFT_COLUMN(view, Mass);
    double *energy = view->context;
    for (size_t i = 0; i < view->count; i++)
        *energy += mass[i].value * (v[i].x * v[i].x + v[i].y * v[i].y + v[i].z * v[i].z) / 2;
}

static void add_potential_energy(weft_view *view) {
    const Place *place = WEFT_COLUMN(view, Place);
    const Mass *mass = WEFT_COLUMN(view, Mass);
    const Place *other_place = WEFT_COLUMN(view->partner, Place);
    const Mass *other_mass = WEFT_COLUMN(view->partner, Mass);
    double *energy = view->context;
    for (size_t i = 0; i < view->count; i++) {
        for (size_t k = 0; k < view->partner->count; k++) {
            const double dx = place[i].x - other_place[k].x;
            const double dy = place[i].y - other_place[k].y;
            const double dz = place[i].z - other_place[k].z;
            *energy -= mass[i].value * other_mass[k].value / sqrt(dx * dx + dy * dy + dz * dz);
        }
    }
}

static scene_stats stats(weft_world *world) {
    weft_query *bodies = weft_query_create(
        world, &(weft_query_desc){.terms = {WEFT_READ(Place), WEFT_READ(Motion), WEFT_READ(Mass)}});
    double energy = 0;
    weft_query_each(bodies, add_kinetic_energy, &energy);
    weft_query_each_pair(bodies, NULL, (weft_pairing){.self = true}, add_potential_energy, &energy);
    weft_query_destroy(bodies);
    return (scene_stats){.measure = {"energy", energy}};
}

const scene nbody_scene = {
    .name = "nbody",
    .summary = "gravity between all pairs: the outer planets or, with --entities, a disc",
    .default_frames = 1000,
    .max_check_entities = 200,
    .create = create,
    .stats = stats,
};
