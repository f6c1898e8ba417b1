/* Projectiles meet units while both are where the grid has them: before anything moves. */
#include "stress/scenes/battle/parts.h"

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

static const occupant *find_victim(const Grid *grid, const Projectile *projectile, vec at) {
    return grid_nearest(grid, enemy_of(projectile->side), at, BODY_RADIUS, WEFT_NO_ENTITY);
}

static void wound(Health *health, uint8_t damage) {
    health->points -= (float)damage;
    health->fresh_hits++;
}

static void collide(weft_view *view) {
    const Grid *grid = WEFT_RESOURCE(view, Grid);
    const Position *position = WEFT_COLUMN(view, Position);
    const Projectile *projectile = WEFT_COLUMN(view, Projectile);
    for (size_t i = 0; i < view->count; i++) {
        const occupant *victim = find_victim(grid, &projectile[i], position[i]);
        if (!victim) continue;
        WEFT_VIEW_SEND(view, victim->entity, Hit, projectile[i].damage);
        weft_defer_despawn(view->commands, view->entities[i]);
    }
}

static void take_hits(weft_view *view) {
    Health *health = WEFT_COLUMN_MUT(view, Health);
    for (size_t i = 0; i < view->count; i++) {
        size_t count;
        const Hit *hits = WEFT_INBOX(view, view->entities[i], Hit, &count);
        for (size_t k = 0; k < count; k++)
            wound(&health[i], hits[k].damage);
    }
}

/* Without events the search is still parallel, and leaves its result on the projectile. */
static void collide_and_note(weft_view *view) {
    const Grid *grid = WEFT_RESOURCE(view, Grid);
    const Position *position = WEFT_COLUMN(view, Position);
    Projectile *projectile = WEFT_COLUMN_MUT(view, Projectile);
    for (size_t i = 0; i < view->count; i++) {
        const occupant *victim = find_victim(grid, &projectile[i], position[i]);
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
        if (health) wound(health, projectile[i].damage);
    }
}

weft_status battle_add_impacts(weft_schedule *schedule, unsigned serial) {
    const bool parallel = !is_serial(serial, HOT_HITS);
    const weft_system_desc by_mail = {.name = "hits",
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
         .each = parallel ? collide : collide_and_note,
         .terms = {WEFT_READ(Position), WEFT_READ_RESOURCE(Grid),
                   parallel ? WEFT_READ(Projectile) : WEFT_WRITE(Projectile),
                   parallel ? WEFT_SEND_EVENTS(Hit) : (weft_term){0}},
         .defers = true,
         .grain = SEARCH_GRAIN,
         .require_parallel = true},
        parallel ? by_mail : by_lookup,
    };
    return scene_add_systems(schedule, systems, COUNT_OF(systems));
}
