/* Projectiles: their impacts, and the weapons that fire them. */
#include "stress/scenes/battle/battle.h"

/* Impacts are found before anything moves, while the grid still has the units' positions. */

#define BODY_RADIUS 0.4F /* More than a projectile flies in one frame. */
#define HEALING 2.0F     /* Points a second. */

static void heal(weft_view *view) {
    Health *health = WEFT_COLUMN_MUT(view, Health);
    const float gain = HEALING * view->dt;
    for (size_t i = 0; i < view->count; i++)
        health[i].points = clamp(health[i].points + gain, health[i].most);
}

static void recover(weft_view *view) {
    Stunned *stunned = WEFT_COLUMN_MUT(view, Stunned);
    for (size_t i = 0; i < view->count; i++)
        if (--stunned[i].frames == 0) WEFT_DEFER_REMOVE(view->commands, view->entities[i], Stunned);
}

static const grid_entry *find_victim(const Grid *grid, const Projectile *projectile, vec at) {
    return grid_nearest(grid, enemy_of(projectile->side), at, BODY_RADIUS, WEFT_NO_ENTITY);
}

static void apply_damage(Health *health, uint8_t damage) {
    health->points -= (float)damage;
    health->fresh_hits++;
}

static void collide(weft_view *view) {
    const Grid *grid = WEFT_RESOURCE(view, Grid);
    const Position *position = WEFT_COLUMN(view, Position);
    const Projectile *projectile = WEFT_COLUMN(view, Projectile);
    for (size_t i = 0; i < view->count; i++) {
        const grid_entry *victim = find_victim(grid, &projectile[i], position[i]);
        if (!victim) continue;
        WEFT_VIEW_SEND(view, victim->entity, Hit, projectile[i].damage);
        weft_defer_despawn(view->commands, view->entities[i]);
    }
}

static void take_hits(weft_view *view) {
    Health *health = WEFT_COLUMN_MUT(view, Health);
    size_t count;
    const Hit *hits;
    for (size_t i = 0; (hits = WEFT_INBOX_NEXT(view, &i, Hit, &count)); i++)
        for (size_t k = 0; k < count; k++)
            apply_damage(&health[i], hits[k].damage);
}

/* Without events the search is still parallel, and leaves its result on the projectile. */
static void collide_and_store_victim(weft_view *view) {
    const Grid *grid = WEFT_RESOURCE(view, Grid);
    const Position *position = WEFT_COLUMN(view, Position);
    Projectile *projectile = WEFT_COLUMN_MUT(view, Projectile);
    for (size_t i = 0; i < view->count; i++) {
        const grid_entry *victim = find_victim(grid, &projectile[i], position[i]);
        if (!victim) continue;
        projectile[i].victim = victim->entity;
        weft_defer_despawn(view->commands, view->entities[i]);
    }
}

static void deal_hits_serially(weft_view *view) {
    const Projectile *projectile = WEFT_COLUMN(view, Projectile);
    for (size_t i = 0; i < view->count; i++) {
        if (!projectile[i].victim) continue;
        Health *health = WEFT_LOOKUP_MUT(view, projectile[i].victim, Health);
        if (health) apply_damage(health, projectile[i].damage);
    }
}

weft_status battle_add_impacts(weft_schedule *schedule, unsigned serial) {
    const bool parallel = !is_serial(serial, HOT_HITS);
    const weft_system_desc by_inbox = {.name = "hits",
                                       .each = take_hits,
                                       .terms = {WEFT_WRITE(Health), WEFT_READ_INBOX(Hit)},
                                       .require_parallel = true};
    const weft_system_desc by_lookup = {
        .name = "hits",
        .each = deal_hits_serially,
        .terms = {WEFT_READ(Projectile), WEFT_WRITE_OTHERS(Health)}};
    const weft_system_desc systems[] = {
        {.name = "heal", .each = heal, .terms = {WEFT_WRITE(Health), WEFT_WITHOUT(Stunned)}},
        {.name = "recover", .each = recover, .terms = {WEFT_WRITE(Stunned)}, .defers = true},
        {.name = "collide",
         .each = parallel ? collide : collide_and_store_victim,
         .terms = {WEFT_READ(Position), WEFT_READ_RESOURCE(Grid),
                   parallel ? WEFT_READ(Projectile) : WEFT_WRITE(Projectile),
                   parallel ? WEFT_SEND_EVENTS(Hit) : (weft_term){0}},
         .defers = true,
         .grain = SEARCH_GRAIN,
         .require_parallel = true},
        parallel ? by_inbox : by_lookup,
    };
    return scene_add_systems(schedule, systems, COUNT_OF(systems));
}

#define MUZZLE_SPEED 20.0F /* Metres a second. */
#define AIM_ERROR 0.8F     /* Metres, at the target. */
#define GUN_SCATTER 0.1F   /* Metres of error per metre of distance. */

enum { FLIGHT_FRAMES = 22, LOAD_FRAMES = 50 };

static void shoot(weft_commands *commands, Weapon *weapon, vec from, vec aim, Rng *rng) {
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
    Rng *rng = WEFT_COLUMN_MUT(view, Rng);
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
    Rng *rng = WEFT_COLUMN_MUT(view, Rng);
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
         .terms = {WEFT_WRITE(Weapon), WEFT_WRITE(Rng), WEFT_READ(Position), WEFT_READ(Target),
                   WEFT_WITHOUT(Stunned)},
         .defers = true,
         .require_parallel = true},
        {.name = "guns",
         .each = fire_guns,
         .terms = {WEFT_WRITE(Weapon), WEFT_WRITE(Rng), WEFT_READ(Pose), WEFT_READ_OTHERS(Turret)},
         .defers = true,
         .grain = SEARCH_GRAIN,
         .require_parallel = true},
    };
    return scene_add_systems(schedule, systems, COUNT_OF(systems));
}
