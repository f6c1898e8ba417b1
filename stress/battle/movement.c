#include "stress/battle/parts.h"

/* In metres. */
#define SIGHT 6.0F
#define FIRING_DISTANCE 4.0F
#define ELBOW_ROOM 1.2F
#define ARRIVED 2.0F

/* The share of the difference that one second makes up. */
#define AGILITY 6.0F
#define FRICTION 3.0F

enum { FRAMES_BETWEEN_LOOKS = 6 };

/* Returns false if the enemy is dead or out of sight. */
static bool track(const weft_view *view, Target *target, vec from) {
    const Position *enemy = WEFT_LOOKUP(view, target->enemy, Position);
    if (!enemy || vec_distance_squared(from, *enemy) > SIGHT * SIGHT) return false;
    target->seen_at = *enemy;
    return true;
}

static Target look_around(const Grid *enemies, vec from) {
    const occupant *enemy = grid_nearest(enemies, from, SIGHT, WEFT_NO_ENTITY);
    if (!enemy) return (Target){.frames_to_look = FRAMES_BETWEEN_LOOKS};
    return (Target){.enemy = enemy->entity, .seen_at = enemy->position};
}

static void choose_targets(weft_view *view) {
    const army_grids grids = read_grids(view);
    const Position *position = WEFT_COLUMN(view, Position);
    const Soldier *soldier = WEFT_COLUMN(view, Soldier);
    Target *target = WEFT_COLUMN_MUT(view, Target);
    for (size_t i = 0; i < view->count; i++) {
        if (target[i].enemy && track(view, &target[i], position[i])) continue;
        if (target[i].frames_to_look > 0)
            target[i].frames_to_look--;
        else
            target[i] = look_around(grids.of[enemy_of(soldier[i].side)], position[i]);
    }
}

static void patrol(weft_view *view) {
    const Field *field = WEFT_RESOURCE(view, Field);
    const Position *position = WEFT_COLUMN(view, Position);
    Waypoint *waypoint = WEFT_COLUMN_MUT(view, Waypoint);
    Dice *dice = WEFT_COLUMN_MUT(view, Dice);
    for (size_t i = 0; i < view->count; i++) {
        if (vec_distance_squared(position[i], waypoint[i]) > ARRIVED * ARRIVED) continue;
        waypoint[i] = vec_clamp(vec_near(&dice[i], position[i], field->camp_spacing), field->side);
    }
}

static vec advance(vec from, const Target *target, vec waypoint, float speed) {
    if (!target->enemy) return vec_towards(from, waypoint, speed);
    const bool in_range =
        vec_distance_squared(from, target->seen_at) < FIRING_DISTANCE * FIRING_DISTANCE;
    return vec_towards(from, target->seen_at, in_range ? 0 : speed);
}

static void steer(weft_view *view) {
    const army_grids grids = read_grids(view);
    const Position *position = WEFT_COLUMN(view, Position);
    const Soldier *soldier = WEFT_COLUMN(view, Soldier);
    const Target *target = WEFT_COLUMN(view, Target);
    const Waypoint *waypoint = WEFT_COLUMN(view, Waypoint);
    Velocity *velocity = WEFT_COLUMN_MUT(view, Velocity);
    for (size_t i = 0; i < view->count; i++) {
        vec wish = advance(position[i], &target[i], waypoint[i], soldier[i].speed);
        const occupant *comrade =
            grid_nearest(grids.of[soldier[i].side], position[i], ELBOW_ROOM, view->entities[i]);
        if (comrade)
            wish = vec_add(wish, vec_towards(comrade->position, position[i], soldier[i].speed));
        velocity[i] =
            vec_add(velocity[i], vec_scale(vec_sub(wish, velocity[i]), AGILITY * view->dt));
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
        {.name = "target",
         .each = choose_targets,
         .terms = {WEFT_WRITE(Target), WEFT_READ(Position), WEFT_READ(Soldier),
                   WEFT_READ_OTHERS(Position), READ_GRIDS}},
        {.name = "patrol",
         .each = patrol,
         .terms = {WEFT_WRITE(Waypoint), WEFT_WRITE(Dice), WEFT_READ(Position),
                   WEFT_READ_RESOURCE(Field)}},
        {.name = "steer",
         .each = steer,
         .terms = {WEFT_WRITE(Velocity), WEFT_READ(Position), WEFT_READ(Soldier), WEFT_READ(Target),
                   WEFT_READ(Waypoint), WEFT_WITHOUT(Stunned), READ_GRIDS}},
        {.name = "stagger", .each = slow_down, .terms = {WEFT_WRITE(Velocity), WEFT_WITH(Stunned)}},
        {.name = "settle", .each = slow_down, .terms = {WEFT_WRITE(Velocity), WEFT_WITH(Debris)}},
        {.name = "move", .each = move, .terms = {WEFT_WRITE(Position), WEFT_READ(Velocity)}},
        {.name = "confine",
         .each = confine,
         .terms = {WEFT_WRITE(Position), WEFT_WITH(Soldier), WEFT_READ_RESOURCE(Field)}},
    };
    return scene_add_systems(schedule, systems, COUNT_OF(systems));
}
