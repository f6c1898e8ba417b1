/* A rollback loop. The other player's inputs come late, yet the game ends as if they had not. */
#include <stdio.h>
#include <stdlib.h>
#include <weft/weft.h>

enum { LOCAL, REMOTE, PLAYERS };
enum { TICKS = 60, DELAY = 3, WINDOW = 8 };

typedef struct Input {
    int8_t thrust[PLAYERS];
} Input;

typedef struct Ship {
    uint8_t player;
    int32_t place, speed;
} Ship;
WEFT_COMPONENT(Ship, .fields = WEFT_FIELDS(WEFT_MEMBERS(Ship, player, place, speed)));

static void fly(weft_view *view) {
    const Input *input = view->args;
    Ship *ship = WEFT_COLUMN_MUT(view, Ship);
    for (size_t i = 0; i < view->count; i++) {
        ship[i].speed += input->thrust[ship[i].player];
        ship[i].place += ship[i].speed;
    }
}

typedef struct Game {
    weft_world *world;
    weft_schedule *update;
    unsigned tick;      /* The next tick to run. */
    unsigned confirmed; /* The ticks before this have the remote player's true input. */
    int8_t guess;       /* The latest remote input. */
    struct {
        weft_snapshot *before;
        Input input;
        uint64_t hash_after;
    } ring[WINDOW];
    unsigned rollbacks;
} Game;

static void check(weft_status status) {
    if (status != WEFT_OK) exit(EXIT_FAILURE); /* Weft has printed the cause. */
}

static void run_tick(Game *game) {
    const unsigned slot = game->tick % WINDOW;
    if (game->tick >= game->confirmed) game->ring[slot].input.thrust[REMOTE] = game->guess;
    check(weft_snapshot_update(game->ring[slot].before, game->world));
    check(weft_schedule_run(game->update, 1.0F / 60, &game->ring[slot].input));
    game->ring[slot].hash_after = weft_world_hash(game->world);
    if (!game->ring[slot].hash_after) exit(EXIT_FAILURE); /* Weft has printed the error. */
    game->tick++;
}

/* Returns false if this peer is too far ahead to roll back, and must wait for the other. */
static bool advance(Game *game, int8_t thrust) {
    if (game->tick - game->confirmed == WINDOW) return false;
    game->ring[game->tick % WINDOW].input.thrust[LOCAL] = thrust;
    run_tick(game);
    return true;
}

/* Takes the remote input for the first unconfirmed tick, which must have run. Returns its hash. */
static uint64_t confirm(Game *game, int8_t thrust) {
    const unsigned tick = game->confirmed++;
    const unsigned slot = tick % WINDOW;
    game->guess = thrust;
    if (game->ring[slot].input.thrust[REMOTE] != thrust) {
        game->ring[slot].input.thrust[REMOTE] = thrust;
        const unsigned present = game->tick;
        check(weft_snapshot_restore(game->world, game->ring[slot].before));
        game->tick = tick;
        while (game->tick < present)
            run_tick(game);
        game->rollbacks++;
    }
    return game->ring[slot].hash_after;
}

static weft_schedule *set_up(weft_world *world, weft_pool *pool, void *context) {
    (void)context;
    for (int i = 0; i < 100; i++)
        WEFT_SPAWN(world, WEFT_VALUE(Ship, .player = (uint8_t)(i % PLAYERS), .place = i));
    weft_schedule *update = weft_schedule_create(world, &(weft_schedule_desc){.pool = pool});
    const weft_system_desc flying = {.name = "fly", .each = fly, .terms = {WEFT_WRITE(Ship)}};
    return weft_system_add(update, &flying) == WEFT_OK ? update : NULL;
}

static Game start(void) {
    Game game = {.world = weft_world_create(NULL)};
    game.update = set_up(game.world, NULL, NULL);
    for (int i = 0; i < WINDOW; i++)
        game.ring[i].before = weft_snapshot_create(game.world);
    return game;
}

static void stop(Game *game) {
    for (int i = 0; i < WINDOW; i++)
        weft_snapshot_destroy(game->ring[i].before);
    weft_world_destroy(game->world);
}

/* Stands in for the players. */
static Input true_input(uint64_t tick) {
    return (Input){{[LOCAL] = tick / 7 % 2 ? 1 : -1, [REMOTE] = tick / 10 % 2 ? 2 : -1}};
}

static weft_status step(weft_world *world, weft_schedule *update, uint64_t frame, void *context) {
    (void)world;
    (void)context;
    Input input = true_input(frame);
    return weft_schedule_run(update, 1.0F / 60, &input);
}

int main(void) {
    Game game = start();
    /* Stands in for the other machine. It has all inputs on time. */
    weft_world *other = weft_world_create(NULL);
    weft_schedule *other_update = set_up(other, NULL, NULL);

    unsigned agreed = 0;
    for (unsigned now = 0; game.confirmed < TICKS; now++) {
        if (game.tick < TICKS) advance(&game, true_input(game.tick).thrust[LOCAL]);
        if (now < DELAY) continue;
        check(step(other, other_update, game.confirmed, NULL));
        const uint64_t hash = confirm(&game, true_input(game.confirmed).thrust[REMOTE]);
        agreed += hash == weft_world_hash(other);
    }
    printf("%u rollbacks; the hashes agree on %u of %d ticks\n", game.rollbacks, agreed, TICKS);
    weft_world_destroy(other);
    stop(&game);

    const weft_verify_desc search = {
        .setup = set_up, .run_frame = step, .rollback_depth = WINDOW, .reload_period = 10};
    check(weft_verify(&search, NULL));
    return 0;
}
