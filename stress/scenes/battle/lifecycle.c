/* The systems that spawn and despawn units and debris. */
#include "stress/scenes/battle/battle.h"

#define BLAST_SPEED 6.0F /* Metres a second. */

#define SOLDIER_HEALTH 100.0F
#define VEHICLE_HEALTH 400.0F

enum {
    DEBRIS_PER_SOLDIER = 3,
    DEBRIS_PER_VEHICLE = 8,
    DEBRIS_FRAMES = 60,
    STUN_FRAMES = 10,
    RECRUITS_PER_VEHICLE = 24,
    CAMP_GRAIN = 64
};

static weft_value tag_of(army side) {
    return side == RED ? WEFT_DEFAULT(Red) : WEFT_DEFAULT(Blue);
}

/* Each random draw has its own statement: C leaves the order of arguments to the compiler. */
static weft_entity spawn_soldier(weft_commands *commands, army side, Position position, Rng *rng) {
    const Unit unit = {side, random_between(rng, 2.5F, 4.5F)};
    const Target target = {.frames_to_look = (uint8_t)rng_below(rng, 8)};
    Weapon weapon = {.side = side, .damage = (uint8_t)(25 + rng_below(rng, 40))};
    weapon.frames_to_load = (uint16_t)rng_below(rng, 75);
    const Rng own_rng = fork_rng(rng);
    return WEFT_DEFER_SPAWN(commands, tag_of(side), WEFT_VALUE_FROM(Unit, &unit),
                            WEFT_VALUE_FROM(Position, &position), WEFT_DEFAULT(Velocity),
                            WEFT_VALUE_FROM(Waypoint, &position), WEFT_VALUE_FROM(Target, &target),
                            WEFT_VALUE_FROM(Weapon, &weapon),
                            WEFT_VALUE(Health, .points = SOLDIER_HEALTH, .most = SOLDIER_HEALTH),
                            WEFT_VALUE_FROM(Rng, &own_rng));
}

static weft_entity spawn_vehicle(weft_commands *commands, army side, Position position, Rng *rng) {
    const Unit unit = {side, random_between(rng, 4, 6)};
    const Pose pose = {position, {side == RED ? 1 : -1, 0}};
    const Rng own_rng = fork_rng(rng);
    const weft_entity hull = WEFT_DEFER_SPAWN(
        commands, tag_of(side), WEFT_DEFAULT(Vehicle), WEFT_VALUE_FROM(Unit, &unit),
        WEFT_VALUE_FROM(Position, &position), WEFT_DEFAULT(Velocity), WEFT_VALUE_FROM(Pose, &pose),
        WEFT_VALUE_FROM(Waypoint, &position), WEFT_DEFAULT(Target),
        WEFT_VALUE(Health, .points = VEHICLE_HEALTH, .most = VEHICLE_HEALTH),
        WEFT_VALUE_FROM(Rng, &own_rng));
    return hull && battle_mount_turret(commands, hull, pose, side, rng) ? hull : WEFT_NO_ENTITY;
}

size_t battle_recruit(weft_commands *commands, const Field *field, army side, vec camp, size_t room,
                      Rng *rng) {
    const Position position = vec_near(rng, camp, field->camp_spacing / 2);
    if (room >= ENTITIES_PER_VEHICLE && rng_one_in(rng, RECRUITS_PER_VEHICLE))
        return spawn_vehicle(commands, side, position, rng) ? ENTITIES_PER_VEHICLE : 0;
    return spawn_soldier(commands, side, position, rng) ? 1 : 0;
}

weft_entity battle_spawn_debris(weft_commands *commands, vec origin, Rng *rng) {
    const Velocity velocity = vec_near(rng, (vec){0, 0}, BLAST_SPEED);
    const Lifetime lifetime = {1 + (uint32_t)rng_below(rng, DEBRIS_FRAMES)};
    return WEFT_DEFER_SPAWN(commands, WEFT_DEFAULT(Debris), WEFT_VALUE_FROM(Position, &origin),
                            WEFT_VALUE_FROM(Velocity, &velocity),
                            WEFT_VALUE_FROM(Lifetime, &lifetime));
}

/* Stuns or kills the units that were hit. A vehicle's turret and guns die with its hull. */
static void resolve_hits(weft_view *view, Score *score) {
    const bool armoured = weft_view_matches(view, WEFT_WITH(Vehicle));
    const Unit *unit = WEFT_COLUMN(view, Unit);
    const Position *position = WEFT_COLUMN(view, Position);
    Health *health = WEFT_COLUMN_MUT(view, Health);
    Rng *rng = WEFT_COLUMN_MUT(view, Rng);
    for (size_t i = 0; i < view->count; i++) {
        if (!health[i].fresh_hits) continue;
        const army attacker = enemy_of(unit[i].side);
        score->hits[attacker] += health[i].fresh_hits;
        health[i].fresh_hits = 0;
        if (health[i].points > 0) {
            if (!armoured) WEFT_DEFER_SET(view->commands, view->entities[i], Stunned, STUN_FRAMES);
            continue;
        }
        score->kills[attacker]++;
        weft_defer_despawn(view->commands, view->entities[i]);
        for (int piece = armoured ? DEBRIS_PER_VEHICLE : DEBRIS_PER_SOLDIER; piece > 0; piece--)
            battle_spawn_debris(view->commands, position[i], &rng[i]);
    }
}

static void deaths(weft_view *view) {
    resolve_hits(view, WEFT_PARTIAL(view, Score));
}

static void deaths_serially(weft_view *view) {
    resolve_hits(view, WEFT_RESOURCE_MUT(view, Score));
}

static void add_scores(void *into, void *partial, void *context) {
    (void)context;
    Score *sum = into;
    const Score *part = partial;
    for (int side = RED; side < ARMIES; side++) {
        sum->hits[side] += part->hits[side];
        sum->kills[side] += part->kills[side];
    }
}

static void expire(weft_view *view) {
    Lifetime *lifetime = WEFT_COLUMN_MUT(view, Lifetime);
    for (size_t i = 0; i < view->count; i++)
        if (--lifetime[i].frames == 0) weft_defer_despawn(view->commands, view->entities[i]);
}

/* In each frame, the weaker army replaces about a quarter of the missing population. */
static void reinforce(weft_view *view) {
    const Field *field = WEFT_RESOURCE(view, Field);
    const Census *census = WEFT_RESOURCE(view, Census);
    if (census->entities >= field->entities) return;
    const uint32_t missing = field->entities - census->entities;
    const army weaker = census->units[RED] <= census->units[BLUE] ? RED : BLUE;

    const Position *position = WEFT_COLUMN(view, Position);
    Camp *camp = WEFT_COLUMN_MUT(view, Camp);
    Rng *rng = WEFT_COLUMN_MUT(view, Rng);
    for (size_t i = 0; i < view->count; i++) {
        if (camp[i].side != weaker) continue;
        const size_t share = 2 * (size_t)field->camps;
        const size_t recruits = (missing + rng_below(&rng[i], share)) / share;
        for (size_t recruit = 0; recruit < recruits; recruit++)
            battle_recruit(view->commands, field, weaker, position[i], missing, &rng[i]);
        camp[i].sent += recruits;
    }
}

weft_status battle_add_lifecycle(weft_schedule *schedule, unsigned serial) {
    static const weft_reducer scoring = {.merge = add_scores};
    const bool parallel = !is_serial(serial, HOT_DEATHS);
    const weft_system_desc systems[] = {
        {.name = "deaths",
         .each = parallel ? deaths : deaths_serially,
         .terms = {WEFT_WRITE(Health), WEFT_WRITE(Rng), WEFT_READ(Position), WEFT_READ(Unit),
                   parallel ? WEFT_REDUCE(Score, &scoring) : WEFT_WRITE_RESOURCE(Score)},
         .defers = true,
         .require_parallel = parallel},
        {.name = "expire", .each = expire, .terms = {WEFT_WRITE(Lifetime)}, .defers = true},
        {.name = "reinforce",
         .each = reinforce,
         .terms = {WEFT_WRITE(Camp), WEFT_WRITE(Rng), WEFT_READ(Position),
                   WEFT_READ_RESOURCE(Field), WEFT_READ_RESOURCE(Census)},
         .defers = true,
         .grain = CAMP_GRAIN},
    };
    return scene_add_systems(schedule, systems, COUNT_OF(systems));
}
