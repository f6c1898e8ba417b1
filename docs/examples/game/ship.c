/* The systems of the ship and its shots. */
#include "rules.h"

enum { SPEED = 330, MARGIN = 20, SHOT_SPEED = 840, SHOT_RADIUS = 9 };
enum { RELOAD_TICKS = 6, SHIELD_TICKS = 150, BLAST_SHOTS = 64 };

typedef struct Weapon {
    uint32_t power;
    Fuse fuse;
} Weapon;
static const Weapon bullet = {.power = 5, .fuse = 50}, blast = {.power = 200, .fuse = 16};

void fly(weft_view *view) {
    const Input *input = view->args;
    Ship *ship = WEFT_RESOURCE_MUT(view, Ship);
    Body *body = &ship->body;
    body->before = body->place;
    if (ship->lives == 0) return;

    body->velocity = mix(body->velocity, scale(unit(input->move), SPEED), 0.15F);
    const Vec next = add(body->place, scale(body->velocity, view->dt));
    body->place =
        (Vec){clamp(next.x, MARGIN, WIDTH - MARGIN), clamp(next.y, MARGIN, HEIGHT - MARGIN)};
    const Vec to_aim = sub(input->aim, body->place);
    if (square(to_aim) > 1) ship->heading = unit(to_aim);
}

static void launch(weft_view *view, Vec from, Vec heading, const Weapon *weapon) {
    const Body body = body_at(add(from, scale(heading, 8)), scale(heading, SHOT_SPEED));
    WEFT_DEFER_SPAWN(view->commands, WEFT_VALUE_FROM(Body, &body), WEFT_VALUE(Shot, weapon->power),
                     WEFT_VALUE(Fuse, weapon->fuse));
}

void shoot(weft_view *view) {
    const Input *input = view->args;
    Ship *ship = WEFT_RESOURCE_MUT(view, Ship);
    if (ship->reload > 0) ship->reload--;
    if (!input->fire || ship->reload > 0 || ship->lives == 0) return;

    ship->reload = RELOAD_TICKS;
    for (int barrel = -2; barrel <= 2; barrel++)
        launch(view, ship->body.place, unit(along(ship->heading, 12, (float)barrel)), &bullet);
}

/* Each shot tests every drone. It only reads them, so the shots run in parallel. */
void strike(weft_view *view) {
    const Body *body = WEFT_COLUMN(view, Body);
    Shot *shot = WEFT_COLUMN_MUT(view, Shot);
    WEFT_FOR(drones, view->context, .within = view) {
        const Body *target = WEFT_COLUMN(drones, Body);
        for (size_t i = 0; i < view->count; i++) {
            for (size_t k = 0; k < drones->count && shot[i].power > 0; k++) {
                if (square(sub(target[k].place, body[i].place)) > SHOT_RADIUS * SHOT_RADIUS)
                    continue;
                weft_view_send(view, drones->entities[k], WEFT_TYPE(Hit), NULL);
                if (--shot[i].power == 0) weft_defer_despawn(view->commands, view->entities[i]);
            }
        }
    }
}

/* However many drones crash in a tick, it costs one life. A blast then makes room. */
void crash(weft_view *view) {
    Ship *ship = WEFT_RESOURCE_MUT(view, Ship);
    size_t crashes;
    weft_events(view, WEFT_TYPE(Crash), &crashes);
    if (ship->shield > 0) ship->shield--;
    if (crashes == 0 || ship->shield > 0 || ship->lives == 0) return;

    ship->lives--;
    ship->shield = SHIELD_TICKS;
    Vec heading = ship->heading;
    for (int i = 0; i < BLAST_SHOTS; i++) {
        launch(view, ship->body.place, heading, &blast);
        heading = along(heading, 0.99518F, 0.09802F); /* A 64th of a turn. */
    }
}
