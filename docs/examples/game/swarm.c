/* The systems of the drones, which circle the ship and close in. */
#include "rules.h"

enum { SWARM = 4000, FLOCK = 200, HATCH_TICKS = 10, SPARKS = 6, SHIP_RADIUS = 11 };

static const float breed_speeds[BREEDS] = {150, -110, 200};

/* False for a place that is outside the cells, or in the outermost. */
static bool find_cell(Vec place, int *x, int *y) {
    *x = (int)(place.x / CELL);
    *y = (int)(place.y / CELL);
    return *x > 0 && *x < COLUMNS - 1 && *y > 0 && *y < ROWS - 1;
}

void census(weft_view *view) {
    const Body *body = WEFT_COLUMN(view, Body);
    Crowd *crowd = WEFT_PARTIAL(view, Crowd);
    crowd->total += (uint32_t)view->count;
    for (size_t i = 0; i < view->count; i++) {
        int x, y;
        if (find_cell(body[i].place, &x, &y)) crowd->in_cell[y][x]++;
    }
}

/* Sends in a flock from beyond the edge, whenever the swarm has room for one. */
void hatch(weft_view *view) {
    const uint64_t tick = view->clock->tick;
    if (tick % HATCH_TICKS != 0 || WEFT_RESOURCE(view, Crowd)->total + FLOCK > SWARM) return;

    uint64_t seed = tick;
    const Vec side = unit(random_in_circle(&seed, 1));
    const Vec nest = {WIDTH * (0.5F + 0.65F * side.x), HEIGHT * (0.5F + 0.75F * side.y)};
    const float orbit = 480 + 160 * random_float(&seed);
    const uint32_t breed = (uint32_t)(tick / HATCH_TICKS % BREEDS);
    for (int i = 0; i < FLOCK; i++) {
        const Body body = body_at(add(nest, random_in_circle(&seed, 130)), scale(side, -200));
        const Vec quirk = random_in_circle(&seed, 1);
        const Drone drone = {orbit + 30 * quirk.x, breed_speeds[breed] + 50 * quirk.y, breed};
        WEFT_DEFER_SPAWN(view->commands, WEFT_VALUE_FROM(Body, &body),
                         WEFT_VALUE_FROM(Drone, &drone));
    }
}

static Vec away_from_crowd(const Crowd *crowd, Vec place) {
    int x, y;
    if (!find_cell(place, &x, &y)) return (Vec){0, 0};
    return (Vec){(float)crowd->in_cell[y][x - 1] - (float)crowd->in_cell[y][x + 1],
                 (float)crowd->in_cell[y - 1][x] - (float)crowd->in_cell[y + 1][x]};
}

void steer(weft_view *view) {
    Body *body = WEFT_COLUMN_MUT(view, Body);
    Drone *drone = WEFT_COLUMN_MUT(view, Drone);
    const Ship *ship = WEFT_RESOURCE(view, Ship);
    const Crowd *crowd = WEFT_RESOURCE(view, Crowd);
    /* They close in ever faster, until the ship is gone. */
    const float closing = ship->lives > 0 ? 20 + (float)view->clock->elapsed / 4 : 0;
    for (size_t i = 0; i < view->count; i++) {
        drone[i].orbit = clamp(drone[i].orbit - closing * view->dt, 0, WIDTH);
        const Vec to_ship = sub(ship->body.place, body[i].place);
        const float distance = sqrtf(square(to_ship));
        const float inward = clamp(3 * (distance - drone[i].orbit), -220, 220);
        const float around = drone[i].speed * clamp(distance / 200, 0, 1);
        const Vec wish =
            add(along(unit(to_ship), inward, around), away_from_crowd(crowd, body[i].place));
        body[i].velocity = mix(body[i].velocity, wish, 0.06F);
    }
}

static void burst(weft_view *view, uint64_t seed, const Body *body, uint32_t breed) {
    for (int i = 0; i < SPARKS; i++) {
        const Body spark = body_at(body->place, random_in_circle(&seed, 260));
        const Fuse fuse = (Fuse)(22 + 12 * random_float(&seed));
        WEFT_DEFER_SPAWN(view->commands, WEFT_VALUE_FROM(Body, &spark), WEFT_VALUE(Spark, breed),
                         WEFT_VALUE(Fuse, fuse));
    }
}

/* A drone dies when it is hit, which scores, or when it reaches the ship. */
void die(weft_view *view) {
    const Body *body = WEFT_COLUMN(view, Body);
    const Drone *drone = WEFT_COLUMN(view, Drone);
    const Ship *ship = WEFT_RESOURCE(view, Ship);
    Score *score = WEFT_PARTIAL(view, Score);
    for (size_t i = 0; i < view->count; i++) {
        size_t hits;
        weft_inbox(view, view->entities[i], WEFT_TYPE(Hit), &hits);
        const bool touches =
            square(sub(body[i].place, ship->body.place)) < SHIP_RADIUS * SHIP_RADIUS;
        if (hits > 0)
            *score += 10;
        else if (touches && ship->lives > 0)
            weft_view_send(view, WEFT_NO_ENTITY, WEFT_TYPE(Crash), NULL);
        else
            continue;
        weft_defer_despawn(view->commands, view->entities[i]);
        burst(view, view->entities[i], &body[i], drone[i].breed);
    }
}
