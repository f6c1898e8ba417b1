/* A game and its recent past. It needs no window. Where a call fails, Weft has printed why. */
#ifndef GAME_H
#define GAME_H

#include "rules.h"

enum { HISTORY = 180, TICKS_APART = 2 }; /* Six seconds. */

typedef struct Game {
    weft_world *world;
    weft_schedule *simulation;
    const weft_clock *clock; /* The simulation's clock. A restore rewinds it too. */
    weft_snapshot *start;
    weft_snapshot *ring[HISTORY];
    unsigned next, kept; /* The `kept` slots before `next` are in use. */
    uint64_t due;        /* The tick of the next snapshot. */
    float rewind_owed;   /* Seconds. */
} Game;

/* The caller must close the game even if this fails. */
bool game_open(Game *game, weft_pool *pool);
void game_close(Game *game);

/* Advances by `dt` seconds, and runs the ticks that are due. */
bool game_advance(Game *game, float dt, Input input);
/* Goes back by a snapshot for each STEP of `dt`, and stops at the oldest. */
bool game_rewind(Game *game, float dt);
bool game_restart(Game *game);

/* A player for demos and tests, whose input depends on the tick alone. */
Input autopilot(uint64_t tick);

#endif
