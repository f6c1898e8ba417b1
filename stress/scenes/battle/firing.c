#include "stress/scenes/battle/parts.h"

#define MUZZLE_SPEED 20.0F /* Metres a second. */
#define AIM_ERROR 0.8F     /* Metres, at the target. */
#define GUN_SCATTER 0.1F   /* Metres in each metre. */

enum { FLIGHT_FRAMES = 22, LOAD_FRAMES = 50 };

static void shoot(weft_commands *commands, Weapon *weapon, vec from, vec aim, Dice *rng) {
    weapon->frames_to_load = (uint16_t)(LOAD_FRAMES + rng_below(rng, LOAD_FRAMES));
    const Velocity velocity = vec_towards(from, aim, MUZZLE_SPEED);
    WEFT_DEFER_SPAWN(commands, WEFT_VALUE_FROM(Position, &from),
                     WEFT_VALUE_FROM(Velocity, &velocity),
                     WEFT_VALUE(Projectile, .side = weapon->side, .damage = weapon->damage),
                     WEFT_VALUE(Lifetime, FLIGHT_FRAMES));
}

static void fire_rifles(weft_view *view) {
    const Position *position = WEFT_COLUMN(view, Position);
    const Target *target = WEFT_COLUMN(view, Target);
    Weapon *weapon = WEFT_COLUMN_MUT(view, Weapon);
    Dice *rng = WEFT_COLUMN_MUT(view, Dice);
    for (size_t i = 0; i < view->count; i++) {
        if (!target[i].enemy || weapon[i].frames_to_load-- > 0) continue;
        const vec aim = vec_near(&rng[i], target[i].seen_at, AIM_ERROR);
        shoot(view->commands, &weapon[i], position[i], aim, &rng[i]);
    }
}

/* A gun fires along its barrel. It only reads its parent, and so needs no waves. */
static void fire_guns(weft_view *view) {
    const Pose *pose = WEFT_COLUMN(view, Pose);
    Weapon *weapon = WEFT_COLUMN_MUT(view, Weapon);
    Dice *rng = WEFT_COLUMN_MUT(view, Dice);
    for (size_t i = 0; i < view->count; i++) {
        if (weapon[i].frames_to_load > 0) {
            weapon[i].frames_to_load--;
            continue;
        }
        const Turret *turret = WEFT_LOOKUP(view, weft_view_parent(view, view->entities[i]), Turret);
        if (!turret || !turret->on_target) continue;
        const vec aim = vec_near(&rng[i], vec_add(pose[i].at, pose[i].facing), GUN_SCATTER);
        shoot(view->commands, &weapon[i], pose[i].at, aim, &rng[i]);
    }
}

weft_status battle_add_firing(weft_schedule *schedule) {
    const weft_system_desc systems[] = {
        {.name = "rifles",
         .each = fire_rifles,
         .terms = {WEFT_WRITE(Weapon), WEFT_WRITE(Dice), WEFT_READ(Position), WEFT_READ(Target),
                   WEFT_WITHOUT(Stunned)},
         .defers = true,
         .require_parallel = true},
        {.name = "guns",
         .each = fire_guns,
         .terms = {WEFT_WRITE(Weapon), WEFT_WRITE(Dice), WEFT_READ(Pose), WEFT_READ_OTHERS(Turret)},
         .defers = true,
         .grain = SEARCH_GRAIN,
         .require_parallel = true},
    };
    return scene_add_systems(schedule, systems, COUNT_OF(systems));
}
