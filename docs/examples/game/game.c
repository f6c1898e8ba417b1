#include "game.h"

bool game_open(Game *game, weft_pool *pool) {
    *game = (Game){.world = weft_world_create(NULL)};
    if (!game->world) return false;
    game->simulation = rules_create(game->world, pool);
    if (!game->simulation) return false;
    game->clock = weft_schedule_clock(game->simulation);
    for (int i = 0; i < HISTORY; i++) {
        game->ring[i] = weft_snapshot_create(game->world);
        if (!game->ring[i]) return false;
    }
    game->start = weft_snapshot_create(game->world);
    return game->start != NULL;
}

void game_close(Game *game) {
    for (int i = 0; i < HISTORY; i++)
        weft_snapshot_destroy(game->ring[i]);
    weft_snapshot_destroy(game->start);
    weft_world_destroy(game->world); /* Also destroys its schedules and queries. */
}

bool game_advance(Game *game, float dt, Input input) {
    /* Nothing is recorded after a game over, so the player can still rewind at any time. */
    if (game->clock->tick >= game->due && WEFT_RESOURCE_GET(game->world, Ship)->lives > 0) {
        if (weft_snapshot_update(game->ring[game->next], game->world) != WEFT_OK) return false;
        game->next = (game->next + 1) % HISTORY;
        if (game->kept < HISTORY) game->kept++;
        game->due = game->clock->tick + TICKS_APART;
    }
    return weft_schedule_run(game->simulation, dt, &input) == WEFT_OK;
}

bool game_rewind(Game *game, float dt) {
    const weft_snapshot *past = NULL;
    game->rewind_owed += dt;
    while (game->rewind_owed >= STEP) {
        game->rewind_owed -= STEP;
        if (game->kept == 0) continue;
        game->kept--;
        game->next = (game->next + HISTORY - 1) % HISTORY;
        past = game->ring[game->next];
        game->due = 0;
    }
    return !past || weft_snapshot_restore(game->world, past) == WEFT_OK;
}

bool game_restart(Game *game) {
    game->kept = 0;
    game->due = 0;
    return weft_snapshot_restore(game->world, game->start) == WEFT_OK;
}

Input autopilot(uint64_t tick) {
    uint64_t seed = tick / 40;
    const Vec swerve = random_in_circle(&seed, 1);
    const float sweep = fabsf((float)(tick % 240) / 120 - 1);
    return (Input){.move = scale(swerve, tick % 40 < 20 ? 1 : -1),
                   .aim = {WIDTH, HEIGHT * sweep},
                   .fire = true};
}
