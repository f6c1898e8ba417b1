#include "stress/battle/parts.h"

#define MUZZLE_SPEED 20.0F /* Metres a second. */
#define AIM_ERROR 0.8F     /* Metres. */
#define BODY_RADIUS 0.4F   /* More than a projectile flies in one frame. */
#define HEALING 2.0F       /* Points a second. */

enum { FLIGHT_FRAMES = 22, LOAD_FRAMES = 50, STUN_FRAMES = 10 };

static void fire(weft_view *view) {
    const Position *position = WEFT_COLUMN(view, Position);
    const Soldier *soldier = WEFT_COLUMN(view, Soldier);
    const Target *target = WEFT_COLUMN(view, Target);
    Weapon *weapon = WEFT_COLUMN_MUT(view, Weapon);
    Dice *dice = WEFT_COLUMN_MUT(view, Dice);
    for (size_t i = 0; i < view->count; i++) {
        if (!target[i].enemy || weapon[i].frames_to_load-- > 0) continue;
        weapon[i].frames_to_load = (uint16_t)(LOAD_FRAMES + dice_below(&dice[i], LOAD_FRAMES));
        const vec aim = vec_near(&dice[i], target[i].seen_at, AIM_ERROR);
        const Velocity velocity = vec_towards(position[i], aim, MUZZLE_SPEED);
        WEFT_DEFER_SPAWN(view->commands, WEFT_VALUE_FROM(Position, &position[i]),
                         WEFT_VALUE_FROM(Velocity, &velocity),
                         WEFT_VALUE(Projectile, soldier[i].side, weapon[i].damage),
                         WEFT_VALUE(Lifetime, FLIGHT_FRAMES));
    }
}

static void collide(weft_view *view) {
    const army_grids grids = read_grids(view);
    const Position *position = WEFT_COLUMN(view, Position);
    const Projectile *projectile = WEFT_COLUMN(view, Projectile);
    for (size_t i = 0; i < view->count; i++) {
        const occupant *victim = grid_nearest(grids.of[enemy_of(projectile[i].side)], position[i],
                                              BODY_RADIUS, WEFT_NO_ENTITY);
        if (!victim) continue;
        WEFT_DEFER_SPAWN(view->commands, WEFT_VALUE(Hit, projectile[i].damage, victim->entity));
        weft_defer_despawn(view->commands, view->entities[i]);
    }
}

static void heal(weft_view *view) {
    Health *health = WEFT_COLUMN_MUT(view, Health);
    const float gain = HEALING * view->dt;
    for (size_t i = 0; i < view->count; i++)
        health[i].points = clamp(health[i].points + gain, FULL_HEALTH);
}

static void recover(weft_view *view) {
    Stunned *stunned = WEFT_COLUMN_MUT(view, Stunned);
    for (size_t i = 0; i < view->count; i++)
        if (--stunned[i].frames == 0) WEFT_DEFER_REMOVE(view->commands, view->entities[i], Stunned);
}

/* It writes to other entities, so Weft runs its chunks one at a time without being asked. */
static void damage(weft_view *view) {
    Score *score = WEFT_RESOURCE_MUT(view, Score);
    const Hit *hit = WEFT_COLUMN(view, Hit);
    for (size_t i = 0; i < view->count; i++) {
        weft_defer_despawn(view->commands, view->entities[i]);
        Health *health = WEFT_LOOKUP_MUT(view, hit[i].victim, Health);
        if (!health || health->points <= 0) continue;
        health->points -= (float)hit[i].damage;
        score->hits++;
        score->deaths += health->points <= 0;
        WEFT_DEFER_SET(view->commands, hit[i].victim, Stunned, STUN_FRAMES);
    }
}

weft_status battle_add_combat(weft_schedule *schedule) {
    const weft_system_desc systems[] = {
        {.name = "fire",
         .each = fire,
         .terms = {WEFT_WRITE(Weapon), WEFT_WRITE(Dice), WEFT_READ(Position), WEFT_READ(Soldier),
                   WEFT_READ(Target), WEFT_WITHOUT(Stunned)},
         .defers = true},
        {.name = "collide",
         .each = collide,
         .terms = {WEFT_READ(Position), WEFT_READ(Projectile), READ_GRIDS},
         .defers = true},
        {.name = "heal", .each = heal, .terms = {WEFT_WRITE(Health), WEFT_WITHOUT(Stunned)}},
        {.name = "recover", .each = recover, .terms = {WEFT_WRITE(Stunned)}, .defers = true},
        {.name = "damage",
         .each = damage,
         .terms = {WEFT_READ(Hit), WEFT_WRITE_OTHERS(Health), WEFT_WRITE_RESOURCE(Score)},
         .defers = true,
         .after = {"collide"}},
    };
    return scene_add_systems(schedule, systems, COUNT_OF(systems));
}
