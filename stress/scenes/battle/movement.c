/* Targeting, orders, steering and movement. */
#include "stress/scenes/battle/battle.h"

/* In metres. */
#define SIGHT 6.0F
#define FIRING_DISTANCE 4.0F
#define SEPARATION 1.2F
#define ARRIVAL_RADIUS 2.0F
#define RALLY_ORDER_RANGE 40.0F
#define RALLY_RADIUS 20.0F

/* Rates, per second, at which a velocity approaches its goal. */
#define AGILITY 6.0F
#define FRICTION 3.0F

enum { FRAMES_BETWEEN_SEARCHES = 6 };

/* Returns false if the enemy is dead or out of sight. */
static bool track(const weft_view *view, Target *target, vec from) {
    const Position *enemy = WEFT_LOOKUP(view, target->enemy, Position);
    if (!enemy || vec_distance_squared(from, *enemy) > SIGHT * SIGHT) return false;
    target->seen_at = *enemy;
    return true;
}

void battle_update_target(const weft_view *view, const Grid *grid, Target *target, vec from,
                          army side) {
    if (target->enemy && track(view, target, from)) return;
    if (target->frames_to_look > 0) {
        target->frames_to_look--;
        return;
    }
    const grid_entry *enemy = grid_nearest(grid, enemy_of(side), from, SIGHT, WEFT_NO_ENTITY);
    *target = enemy ? (Target){.enemy = enemy->entity, .seen_at = enemy->position}
                    : (Target){.frames_to_look = FRAMES_BETWEEN_SEARCHES};
}

static void choose_targets(weft_view *view) {
    const Grid *grid = WEFT_RESOURCE(view, Grid);
    const Position *position = WEFT_COLUMN(view, Position);
    const Unit *unit = WEFT_COLUMN(view, Unit);
    Target *target = WEFT_COLUMN_MUT(view, Target);
    for (size_t i = 0; i < view->count; i++)
        battle_update_target(view, grid, &target[i], position[i], unit[i].side);
}

_Static_assert((int)ARMIES == (int)SCENE_PLAYERS, "each army has a player");

static void take_orders(weft_view *view) {
    const float metres = WEFT_RESOURCE(view, Field)->side / 256;
    Orders *orders = WEFT_RESOURCE_MUT(view, Orders);
    for (int side = RED; side < ARMIES; side++) {
        const scene_order order = scene_input_of(view).orders[side];
        if (order.kind == SCENE_DISMISS) orders->rallying[side] = false;
        if (order.kind != SCENE_RALLY) continue;
        orders->rallying[side] = true;
        orders->flag[side] = vec_scale((vec){order.x, order.y}, metres);
    }
}

static bool is_called_to_rally(const Orders *orders, army side, vec from) {
    return orders->rallying[side] &&
           vec_distance_squared(from, orders->flag[side]) < RALLY_ORDER_RANGE * RALLY_ORDER_RANGE;
}

static void patrol(weft_view *view) {
    const Field *field = WEFT_RESOURCE(view, Field);
    const Orders *orders = WEFT_RESOURCE(view, Orders);
    const Position *position = WEFT_COLUMN(view, Position);
    const Unit *unit = WEFT_COLUMN(view, Unit);
    Waypoint *waypoint = WEFT_COLUMN_MUT(view, Waypoint);
    Rng *rng = WEFT_COLUMN_MUT(view, Rng);
    for (size_t i = 0; i < view->count; i++) {
        const bool arrived =
            vec_distance_squared(position[i], waypoint[i]) <= ARRIVAL_RADIUS * ARRIVAL_RADIUS;
        if (is_called_to_rally(orders, unit[i].side, position[i])) {
            const vec flag = orders->flag[unit[i].side];
            if (arrived || vec_distance_squared(waypoint[i], flag) > RALLY_RADIUS * RALLY_RADIUS)
                waypoint[i] = vec_clamp(vec_near(&rng[i], flag, RALLY_RADIUS / 2), field->side);
        } else if (arrived) {
            waypoint[i] =
                vec_clamp(vec_near(&rng[i], position[i], field->camp_spacing), field->side);
        }
    }
}

static vec advance(vec from, const Target *target, vec waypoint, float speed) {
    if (!target->enemy) return vec_towards(from, waypoint, speed);
    const bool in_range =
        vec_distance_squared(from, target->seen_at) < FIRING_DISTANCE * FIRING_DISTANCE;
    return vec_towards(from, target->seen_at, in_range ? 0 : speed);
}

static void steer(weft_view *view) {
    const Grid *grid = WEFT_RESOURCE(view, Grid);
    const Position *position = WEFT_COLUMN(view, Position);
    const Unit *unit = WEFT_COLUMN(view, Unit);
    const Target *target = WEFT_COLUMN(view, Target);
    const Waypoint *waypoint = WEFT_COLUMN(view, Waypoint);
    Velocity *velocity = WEFT_COLUMN_MUT(view, Velocity);
    for (size_t i = 0; i < view->count; i++) {
        vec desired = advance(position[i], &target[i], waypoint[i], unit[i].speed);
        const grid_entry *ally =
            grid_nearest(grid, unit[i].side, position[i], SEPARATION, view->entities[i]);
        if (ally)
            desired = vec_add(desired, vec_towards(ally->position, position[i], unit[i].speed));
        velocity[i] =
            vec_add(velocity[i], vec_scale(vec_sub(desired, velocity[i]), AGILITY * view->dt));
    }
}

static void slow_down(weft_view *view) {
    Velocity *velocity = WEFT_COLUMN_MUT(view, Velocity);
    const float kept = 1 - FRICTION * view->dt;
    for (size_t i = 0; i < view->count; i++)
        velocity[i] = vec_scale(velocity[i], kept);
}

static void move(weft_view *view) {
    Position *position = WEFT_COLUMN_MUT(view, Position);
    const Velocity *velocity = WEFT_COLUMN(view, Velocity);
    const float dt = view->dt;
    for (size_t i = 0; i < view->count; i++)
        position[i] = vec_add(position[i], vec_scale(velocity[i], dt));
}

static void confine(weft_view *view) {
    const float side = WEFT_RESOURCE(view, Field)->side;
    Position *position = WEFT_COLUMN_MUT(view, Position);
    for (size_t i = 0; i < view->count; i++)
        position[i] = vec_clamp(position[i], side);
}

weft_status battle_add_movement(weft_schedule *schedule) {
    const weft_system_desc systems[] = {
        {.name = "orders",
         .run = take_orders,
         .terms = {WEFT_WRITE_RESOURCE(Orders), WEFT_READ_RESOURCE(Field)}},
        {.name = "patrol",
         .each = patrol,
         .terms = {WEFT_WRITE(Waypoint), WEFT_WRITE(Rng), WEFT_READ(Position), WEFT_READ(Unit),
                   WEFT_READ_RESOURCE(Field), WEFT_READ_RESOURCE(Orders)}},
        {.name = "target",
         .each = choose_targets,
         .terms = {WEFT_WRITE(Target), WEFT_READ(Position), WEFT_READ(Unit), TARGET_TERMS},
         .grain = SEARCH_GRAIN,
         .require_parallel = true},
        {.name = "steer",
         .each = steer,
         .terms = {WEFT_WRITE(Velocity), WEFT_READ(Position), WEFT_READ(Unit), WEFT_READ(Target),
                   WEFT_READ(Waypoint), WEFT_WITHOUT(Stunned), WEFT_READ_RESOURCE(Grid)},
         .grain = SEARCH_GRAIN,
         .require_parallel = true},
        {.name = "stagger", .each = slow_down, .terms = {WEFT_WRITE(Velocity), WEFT_WITH(Stunned)}},
        {.name = "settle", .each = slow_down, .terms = {WEFT_WRITE(Velocity), WEFT_WITH(Debris)}},
        {.name = "move", .each = move, .terms = {WEFT_WRITE(Position), WEFT_READ(Velocity)}},
        {.name = "confine",
         .each = confine,
         .terms = {WEFT_WRITE(Position), WEFT_WITH(Unit), WEFT_READ_RESOURCE(Field)}},
    };
    return scene_add_systems(schedule, systems, COUNT_OF(systems));
}
