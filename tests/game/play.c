/* Plays docs/examples/game with scripted inputs and no window. Criterion cannot run under TSan. */
#include <stdio.h>
#include <stdlib.h>

#include "game.h"

#define CHECK(condition) check(condition, #condition, __LINE__)

static void check(bool holds, const char *text, int line) {
    if (holds) return;
    fprintf(stderr, "%s:%d: failed: %s\n", __FILE__, line, text);
    exit(EXIT_FAILURE);
}

enum { TICKS = 100 };
static const Vec centre = {WIDTH / 2.0F, HEIGHT / 2.0F};
static Game game;

static Ship *ship(void) {
    return WEFT_RESOURCE_GET(game.world, Ship);
}
static Score score(void) {
    return *WEFT_RESOURCE_GET(game.world, Score);
}
static uint64_t hash(void) {
    return weft_world_hash(game.world);
}

static void open_on(unsigned threads) {
    weft_pool *pool = weft_pool_create(&(weft_pool_desc){.threads = threads, .shake = threads});
    CHECK(pool && game_open(&game, pool));
    weft_pool_destroy(pool);
}

static void hold(Input input, int ticks) {
    for (int i = 0; i < ticks; i++)
        CHECK(game_advance(&game, STEP, input));
}

static void play_until(uint64_t tick) {
    while (game.clock->tick < tick)
        hold(autopilot(game.clock->tick), 1);
}

static weft_entity drone_at(float right) {
    const Body body = body_at(add(ship()->body.place, (Vec){right, 0}), (Vec){0, 0});
    return WEFT_SPAWN(game.world, WEFT_VALUE_FROM(Body, &body),
                      WEFT_VALUE(Drone, .orbit = fabsf(right)));
}

/* A game with no drones but those that a test places. */
static void open_empty(void) {
    open_on(1);
    CHECK(weft_system_enable(game.simulation, "hatch", false) == WEFT_OK);
}

/* The drones beside the ship make a crash a part of the game. */
static uint64_t hash_on(unsigned threads) {
    open_on(threads);
    play_until(TICKS - 10);
    drone_at(0);
    play_until(TICKS);
    CHECK(score() > 0 && ship()->lives < LIVES && weft_entity_count(game.world) > 1000);
    const uint64_t result = hash();
    game_close(&game);
    return result;
}

static void threads_do_not_matter(void) {
    const uint64_t serial = hash_on(1);
    CHECK(hash_on(2) == serial);
    CHECK(hash_on(3) == serial);
    CHECK(hash_on(8) == serial);
}

static void a_rewind_or_a_restart_leaves_no_trace(void) {
    open_on(3);
    play_until(TICKS);
    const uint64_t straight = hash();

    CHECK(game_restart(&game));
    CHECK(game.kept == 0 && score() == 0 && weft_entity_count(game.world) == 0);
    play_until(TICKS - 20);
    hold((Input){.move = {-1, 1}, .fire = true}, 20);
    CHECK(hash() != straight);
    for (int i = 0; i < 15; i++)
        CHECK(game_rewind(&game, STEP));
    CHECK(game.clock->tick == TICKS - 15 * TICKS_APART);
    play_until(TICKS);
    CHECK(hash() == straight);
    game_close(&game);
}

static void a_rewind_stops_at_the_oldest_snapshot(void) {
    open_empty();
    play_until(20);
    const uint64_t oldest = hash();
    play_until(20 + HISTORY * TICKS_APART);
    CHECK(game_rewind(&game, 2 * HISTORY * STEP));
    CHECK(game.kept == 0 && game.clock->tick == 20 && hash() == oldest);
    CHECK(game_rewind(&game, 1) && hash() == oldest);
    game_close(&game);
}

static void the_ship_stays_in_the_arena(void) {
    open_empty();
    hold((Input){.move = {1, -1}}, 240);
    const Vec place = ship()->body.place;
    CHECK(place.x > WIDTH - 50 && place.x < WIDTH && place.y > 0 && place.y < 50);
    game_close(&game);
}

static void shots_score(void) {
    open_empty();
    const weft_entity ahead = drone_at(100), behind = drone_at(-100);
    hold((Input){.aim = {WIDTH, centre.y}, .fire = true}, 12);
    CHECK(!weft_alive(game.world, ahead) && weft_alive(game.world, behind));
    CHECK(score() == 10 && ship()->lives == LIVES);
    weft_despawn(game.world, behind);
    hold((Input){0}, 60);
    CHECK(weft_entity_count(game.world) == 0); /* Shots and sparks burn out. */
    game_close(&game);
}

static void crashes_cost_lives_and_a_rewind_undoes_the_last(void) {
    open_empty();
    for (uint32_t lives = LIVES; lives-- > 0;) {
        drone_at(0);
        drone_at(1);
        hold((Input){0}, 1);
        CHECK(ship()->lives == lives);
        hold((Input){0}, 30);
        drone_at(0); /* The shield takes this one. */
        hold((Input){0}, 150);
        CHECK(ship()->lives == lives);
    }
    const size_t left = weft_entity_count(game.world);
    hold((Input){.move = {1, 0}, .fire = true}, HISTORY * TICKS_APART);
    CHECK(ship()->body.place.x == centre.x && weft_entity_count(game.world) == left &&
          score() == 0);
    CHECK(game_rewind(&game, STEP) && ship()->lives == 1);
    game_close(&game);
}

int main(void) {
    threads_do_not_matter();
    a_rewind_or_a_restart_leaves_no_trace();
    a_rewind_stops_at_the_oldest_snapshot();
    the_ship_stays_in_the_arena();
    shots_score();
    crashes_cost_lives_and_a_rewind_undoes_the_last();
    return EXIT_SUCCESS;
}
