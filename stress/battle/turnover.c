#include "stress/battle/parts.h"

#define BLAST_SPEED 6.0F /* Metres a second. */

enum { DEBRIS_PER_DEATH = 3, DEBRIS_FRAMES = 60, CAMP_GRAIN = 64 };

/* Each roll has a statement of its own: C leaves the order of arguments to the compiler. */
weft_entity battle_spawn_soldier(weft_commands *commands, const Field *field, army side, vec camp,
                                 Dice *dice) {
    const Position position = vec_near(dice, camp, field->camp_spacing / 2);
    const Soldier soldier = {side, random_between(dice, 2.5F, 4.5F)};
    const Target target = {.frames_to_look = (uint8_t)dice_below(dice, 8)};
    Weapon weapon = {.damage = (uint8_t)(25 + dice_below(dice, 40))};
    weapon.frames_to_load = (uint16_t)dice_below(dice, 75);
    const Dice own_dice = fork_dice(dice);
    return WEFT_DEFER_SPAWN(commands, side == RED ? WEFT_DEFAULT(Red) : WEFT_DEFAULT(Blue),
                            WEFT_VALUE_FROM(Soldier, &soldier),
                            WEFT_VALUE_FROM(Position, &position), WEFT_DEFAULT(Velocity),
                            WEFT_VALUE_FROM(Waypoint, &position), WEFT_VALUE_FROM(Target, &target),
                            WEFT_VALUE_FROM(Weapon, &weapon), WEFT_VALUE(Health, FULL_HEALTH),
                            WEFT_VALUE_FROM(Dice, &own_dice));
}

weft_entity battle_spawn_debris(weft_commands *commands, vec origin, Dice *dice) {
    const Velocity velocity = vec_near(dice, (vec){0, 0}, BLAST_SPEED);
    const Lifetime lifetime = {1 + (uint32_t)dice_below(dice, DEBRIS_FRAMES)};
    return WEFT_DEFER_SPAWN(commands, WEFT_DEFAULT(Debris), WEFT_VALUE_FROM(Position, &origin),
                            WEFT_VALUE_FROM(Velocity, &velocity),
                            WEFT_VALUE_FROM(Lifetime, &lifetime));
}

static void die(weft_view *view) {
    const Health *health = WEFT_COLUMN(view, Health);
    const Position *position = WEFT_COLUMN(view, Position);
    Dice *dice = WEFT_COLUMN_MUT(view, Dice);
    for (size_t i = 0; i < view->count; i++) {
        if (health[i].points > 0) continue;
        weft_defer_despawn(view->commands, view->entities[i]);
        for (int piece = 0; piece < DEBRIS_PER_DEATH; piece++)
            battle_spawn_debris(view->commands, position[i], &dice[i]);
    }
}

static void expire(weft_view *view) {
    Lifetime *lifetime = WEFT_COLUMN_MUT(view, Lifetime);
    for (size_t i = 0; i < view->count; i++)
        if (--lifetime[i].frames == 0) weft_defer_despawn(view->commands, view->entities[i]);
}

/* The weaker army makes up about a quarter of the missing population in each frame. */
static void reinforce(weft_view *view) {
    const Field *field = WEFT_RESOURCE(view, Field);
    const Census *census = WEFT_RESOURCE(view, Census);
    if (census->entities >= field->entities) return;
    const uint32_t missing = field->entities - census->entities;
    const army weaker = census->soldiers[RED] <= census->soldiers[BLUE] ? RED : BLUE;

    const Position *position = WEFT_COLUMN(view, Position);
    Camp *camp = WEFT_COLUMN_MUT(view, Camp);
    Dice *dice = WEFT_COLUMN_MUT(view, Dice);
    for (size_t i = 0; i < view->count; i++) {
        if (camp[i].side != weaker) continue;
        const size_t share = 2 * (size_t)field->camps;
        const size_t recruits = (missing + dice_below(&dice[i], share)) / share;
        for (size_t recruit = 0; recruit < recruits; recruit++)
            battle_spawn_soldier(view->commands, field, weaker, position[i], &dice[i]);
        camp[i].sent += recruits;
    }
}

weft_status battle_add_turnover(weft_schedule *schedule) {
    const weft_system_desc systems[] = {
        {.name = "die",
         .each = die,
         .terms = {WEFT_READ(Health), WEFT_READ(Position), WEFT_WRITE(Dice)},
         .defers = true},
        {.name = "expire", .each = expire, .terms = {WEFT_WRITE(Lifetime)}, .defers = true},
        {.name = "reinforce",
         .each = reinforce,
         .terms = {WEFT_WRITE(Camp), WEFT_WRITE(Dice), WEFT_READ(Position),
                   WEFT_READ_RESOURCE(Field), WEFT_READ_RESOURCE(Census)},
         .defers = true,
         .grain = CAMP_GRAIN},
    };
    return scene_add_systems(schedule, systems, COUNT_OF(systems));
}
