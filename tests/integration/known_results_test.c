/* Two simulations whose results are published, as systems on 1, 2, 3 and 8 threads. */
#include "tests/support/fixture.h"

#include <math.h>

/* A torus that the gliders cannot cross in time. Each square counts twice for a live neighbour,
 * and once for its own cell. */
enum { SIDE = 1024, TALLY_SURVIVES = 5, TALLY_BORN = 6, TALLY_STAYS = 7, NEARBY = 9 };

typedef struct Board {
    uint8_t tallies[SIDE][SIDE];
    weft_entity parents[SIDE][SIDE]; /* The one neighbour that queues a birth in the square. */
} Board;
WEFT_COMPONENT(Board);

static Position nearby(Position cell, int index) {
    return (Position){(cell.x + index % 3 - 1) & (SIDE - 1), (cell.y + index / 3 - 1) & (SIDE - 1)};
}

static void tally(weft_view *view) {
    Board *board = WEFT_RESOURCE_MUT(view, Board);
    const Position *cell = WEFT_COLUMN(view, Position);
    const int sign = *(const int *)view->context;
    for (size_t i = 0; i < view->count * NEARBY; i++) {
        const Position at = nearby(cell[i / NEARBY], (int)(i % NEARBY));
        board->tallies[at.y][at.x] += (uint8_t)(sign * (i % NEARBY == NEARBY / 2 ? 1 : 2));
        board->parents[at.y][at.x] = view->entities[i / NEARBY];
    }
}

static void live(weft_view *view) {
    const Board *board = WEFT_RESOURCE(view, Board);
    const Position *cell = WEFT_COLUMN(view, Position);
    for (size_t i = 0; i < view->count; i++) {
        const int own = board->tallies[cell[i].y][cell[i].x];
        if (own != TALLY_SURVIVES && own != TALLY_STAYS)
            weft_defer_despawn(view->commands, view->entities[i]);
        for (int index = 0; index < NEARBY; index++) {
            const Position at = nearby(cell[i], index);
            if (board->tallies[at.y][at.x] == TALLY_BORN &&
                board->parents[at.y][at.x] == view->entities[i])
                WEFT_DEFER_SPAWN(view->commands, WEFT_VALUE_FROM(Position, &at));
        }
    }
}

FRAME_TEST(known_results, the_r_pentomino_has_116_cells_at_generation_1103) {
    const Position cells[] = {{1, 0}, {2, 0}, {0, 1}, {1, 1}, {1, 2}};
    for (size_t i = 0; i < LENGTH(cells); i++)
        WEFT_SPAWN(world, WEFT_VALUE_FROM(Position, &cells[i]));
    ASSERT_OK(weft_resource_set(world, WEFT_TYPE(Board), NULL));
    SYSTEM(.name = "tally", .each = tally, .context = &(int){1},
           .terms = {WEFT_READ(Position), WEFT_WRITE_RESOURCE(Board)});
    SYSTEM(.name = "live", .each = live, .defers = true, .grain = 32,
           .terms = {WEFT_READ(Position), WEFT_READ_RESOURCE(Board)});
    SYSTEM(.name = "clear", .each = tally, .context = &(int){-1},
           .terms = {WEFT_READ(Position), WEFT_WRITE_RESOURCE(Board)});
    for (int generation = 0; generation < 1103; generation++)
        ASSERT_OK(run_frame());
    ASSERT_EQ(weft_entity_count(world), 116);
}

enum { AXES = 3, BODIES = 5 };
static const double time_step = 0.01;

typedef struct Body {
    double at[AXES], mass;
} Body;
typedef struct Motion {
    double along[AXES];
} Motion;
WEFT_COMPONENT(Body);
WEFT_COMPONENT(Motion);

static double distance(const Body *a, const Body *b) {
    double square = 0;
    for (int axis = 0; axis < AXES; axis++)
        square += (a->at[axis] - b->at[axis]) * (a->at[axis] - b->at[axis]);
    return sqrt(square);
}

typedef struct attracted {
    const Body *body;
    Motion *motion;
} attracted;

static void pull(weft_view *view) {
    const attracted *self = view->context;
    const Body *other = WEFT_COLUMN(view, Body);
    for (size_t i = 0; i < view->count; i++) {
        if (&other[i] == self->body) continue;
        const double apart = distance(self->body, &other[i]);
        const double strength = time_step * other[i].mass / (apart * apart * apart);
        for (int axis = 0; axis < AXES; axis++)
            self->motion->along[axis] += (other[i].at[axis] - self->body->at[axis]) * strength;
    }
}

static void accelerate(weft_view *view) {
    const Body *body = WEFT_COLUMN(view, Body);
    Motion *motion = WEFT_COLUMN_MUT(view, Motion);
    for (size_t i = 0; i < view->count; i++)
        weft_view_each(view, view->context, pull, &(attracted){&body[i], &motion[i]});
}

static void advance(weft_view *view) {
    Body *body = WEFT_COLUMN_MUT(view, Body);
    const Motion *motion = WEFT_COLUMN(view, Motion);
    for (size_t i = 0; i < view->count; i++)
        for (int axis = 0; axis < AXES; axis++)
            body[i].at[axis] += time_step * motion[i].along[axis];
}

static long long energy_in_billionths(void) {
    double energy = 0;
    for (weft_entity a = 1; a <= BODIES; a++) {
        const Body *body = WEFT_GET(world, a, Body);
        const double *along = WEFT_GET(world, a, Motion)->along;
        for (int axis = 0; axis < AXES; axis++)
            energy += body->mass * along[axis] * along[axis] / 2;
        for (weft_entity b = 1; b < a; b++) {
            const Body *other = WEFT_GET(world, b, Body);
            energy -= body->mass * other->mass / distance(body, other);
        }
    }
    return llround(energy * 1e9);
}

/* The Sun and the outer planets, from the n-body task of the Computer Language Benchmarks Game. */
static void spawn_solar_system(void) {
    static const struct {
        Body body;
        Motion per_day;
    } planets[BODIES - 1] = {
        {{{4.841431442464721, -1.1603200440274284, -0.10362204447112311}, 9.547919384243266e-4},
         {{1.660076642744037e-3, 7.699011184197404e-3, -6.90460016972063e-5}}},
        {{{8.34336671824458, 4.124798564124305, -0.4035234171143214}, 2.858859806661308e-4},
         {{-2.767425107268624e-3, 4.998528012349172e-3, 2.3041729757376393e-5}}},
        {{{12.894369562139131, -15.111151401698631, -0.22330757889265573}, 4.366244043351563e-5},
         {{2.964601375647616e-3, 2.3784717395948095e-3, -2.9658956854023756e-5}}},
        {{{15.379697114850917, -25.919314609987964, 0.17925877295037118}, 5.1513890204661145e-5},
         {{2.680677724903893e-3, 1.628241700382423e-3, -9.515922545197159e-5}}}};
    const double solar_mass = 4 * M_PI * M_PI;
    Motion sun = {0};
    for (size_t i = 0; i < LENGTH(planets); i++) {
        Body body = planets[i].body;
        Motion motion = planets[i].per_day;
        for (int axis = 0; axis < AXES; axis++) {
            motion.along[axis] *= 365.24;
            sun.along[axis] -= motion.along[axis] * body.mass;
        }
        body.mass *= solar_mass;
        WEFT_SPAWN(world, WEFT_VALUE_FROM(Body, &body), WEFT_VALUE_FROM(Motion, &motion));
    }
    WEFT_SPAWN(world, WEFT_VALUE(Body, .mass = solar_mass), WEFT_VALUE_FROM(Motion, &sun));
}

FRAME_TEST(known_results, five_bodies_have_the_known_energy_after_1000_steps) {
    spawn_solar_system();
    weft_query *bodies = QUERY(WEFT_READ(Body));
    SYSTEM(.name = "accelerate", .each = accelerate, .terms = {WEFT_READ(Body), WEFT_WRITE(Motion)},
           .queries = {bodies}, .context = bodies, .grain = 1);
    SYSTEM(.name = "advance", .each = advance, .terms = {WEFT_WRITE(Body), WEFT_READ(Motion)});
    ASSERT_EQ(energy_in_billionths(), -169075164);
    for (int step = 0; step < 1000; step++)
        ASSERT_OK(run_frame());
    ASSERT_EQ(energy_in_billionths(), -169087605);
}
