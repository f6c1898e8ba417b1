#include "stress/scenes/rollback.h"
#include "stress/rng.h"
#include "stress/scenes/battle/battle.h"

#include <inttypes.h>
#include <stdio.h>

enum { TICKS_PER_ORDER = 5 };

scene_order peer_order(uint64_t seed, unsigned player, uint64_t tick) {
    struct rng rng = {seed};
    rng_mix(&rng, tick * SCENE_PLAYERS + player);
    if (!rng_one_in(&rng, TICKS_PER_ORDER)) return (scene_order){SCENE_NO_ORDER, 0, 0};
    if (rng_one_in(&rng, 4)) return (scene_order){SCENE_DISMISS, 0, 0};
    const uint64_t place = rng_next(&rng);
    return (scene_order){SCENE_RALLY, (uint8_t)place, (uint8_t)(place >> 8)};
}

enum { FIRST_CAMP = 1 };

static bool peer_succeeded(const peer *self, weft_status status, const char *action) {
    if (status != WEFT_OK)
        fprintf(stderr, "weft-stress: peer %u could not %s at tick %" PRIu64 ": %s\n",
                self->desc.player + 1, action, self->tick, weft_status_text(status));
    return status == WEFT_OK;
}

/** `tick` lies between `oldest` and the peer's own. */
static const peer_state *peer_state_of(const peer *self, uint64_t tick) {
    return &self->ring[tick % PEER_RING];
}

static bool store_state(peer *self) {
    weft_world *world = self->sim.world;
    peer_state *state = &self->ring[self->tick % PEER_RING];
    if (self->tick - self->oldest == PEER_RING) self->oldest++;
    state->hash = weft_world_hash(world);
    if (!state->hash) return peer_succeeded(self, WEFT_ERR_INVALID, "hash its world");
    if (state->snapshot)
        return peer_succeeded(self, weft_snapshot_update(state->snapshot, world),
                              "update a snapshot");
    state->snapshot = weft_snapshot_create(world);
    return peer_succeeded(self, state->snapshot ? WEFT_OK : WEFT_ERR_NO_MEMORY, "take a snapshot");
}

/** With `saved`, the peer joins at `tick`, which must be confirmed. Stop it even if this fails. */
static bool peer_start(peer *self, const peer_desc *desc, const memory_file *saved, uint64_t tick) {
    *self = (peer){.desc = *desc, .tick = tick, .received = tick, .oldest = tick};
    if (!simulation_start(&self->sim, &desc->simulation)) return false;
    return (!saved || peer_succeeded(self, memory_file_load(saved, self->sim.world), "load")) &&
           store_state(self);
}

static void peer_stop(peer *self) {
    for (size_t i = 0; i < PEER_RING; i++)
        weft_snapshot_destroy(self->ring[i].snapshot);
    simulation_stop(&self->sim);
    *self = (peer){0};
}

/* Predicts that the other player gives no order. */
static scene_input input_for(const peer *self, uint64_t tick) {
    scene_input input = {0};
    for (unsigned player = 0; player < SCENE_PLAYERS; player++)
        if (player == self->desc.player || tick <= self->received)
            input.orders[player] = peer_order(self->desc.seed, player, tick);
    return input;
}

static bool peer_advance(peer *self) {
    const scene_input input = input_for(self, ++self->tick);
    if (!peer_succeeded(self, scene_run_frame_with(self->sim.schedule, input), "finish a frame"))
        return false;
    if (self->tick == self->desc.desync_tick)
        WEFT_GET_MUT(self->sim.world, FIRST_CAMP, Camp)->sent++;
    return store_state(self);
}

static bool restore(peer *self, uint64_t tick) {
    self->rollbacks++;
    self->replayed_ticks += self->tick - tick;
    self->tick = tick;
    return peer_succeeded(
        self, weft_snapshot_restore(self->sim.world, peer_state_of(self, tick)->snapshot),
        "restore a snapshot");
}

static bool catch_up(peer *self, uint64_t present) {
    while (self->tick < present)
        if (!peer_advance(self)) return false;
    return true;
}

/** Restores the state of `tick`, and runs the later ticks again. */
static bool peer_replay(peer *self, uint64_t tick) {
    const uint64_t present = self->tick;
    return restore(self, tick) && catch_up(self, present);
}

/** Receives the other player's orders up to `tick`, and replays any mispredicted ticks. */
static bool peer_receive(peer *self, uint64_t tick) {
    const unsigned other = 1 - self->desc.player;
    uint64_t correct = self->received;
    while (correct < tick && peer_order(self->desc.seed, other, correct + 1).kind == SCENE_NO_ORDER)
        correct++;
    self->received = tick;
    return correct == tick || peer_replay(self, correct);
}

/** Saves the state of `tick`. */
static bool peer_save(peer *self, uint64_t tick, memory_file *saved) {
    const uint64_t present = self->tick;
    return restore(self, tick) &&
           peer_succeeded(self, memory_file_save(saved, self->sim.world), "save") &&
           catch_up(self, present);
}

enum { TICKS_PER_EXTRA_ROLLBACK = 4 };

typedef struct match {
    const match_desc *desc;
    match_result *result;
    peer peers[SCENE_PLAYERS];
    struct rng rng;
} match;

static uint64_t earlier(uint64_t a, uint64_t b) {
    return a < b ? a : b;
}

static uint64_t later(uint64_t a, uint64_t b) {
    return a > b ? a : b;
}

static uint64_t tick_between(match *game, uint64_t first, uint64_t last) {
    return first + rng_below(&game->rng, (size_t)(last - first + 1));
}

static bool start_peer(match *game, unsigned player, const memory_file *saved, uint64_t tick) {
    const match_desc *desc = game->desc;
    peer_desc own = {.simulation = {.scene = &battle_scene,
                                    .params = desc->params,
                                    .threads = desc->threads[player],
                                    .shake = desc->shake,
                                    .allocator = desc->allocator},
                     .player = player,
                     .seed = desc->params.seed,
                     .desync_tick = player == 1 ? desc->desync_tick : 0};
    /* A late joiner starts from another battle, so that all its state must come from the save. */
    if (saved) own.simulation.params = (scene_params){.entities = 1, .seed = ~desc->params.seed};
    return peer_start(&game->peers[player], &own, saved, tick);
}

static void stop_peer(match *game, peer *stopped) {
    game->result->rollbacks += stopped->rollbacks;
    game->result->replayed_ticks += stopped->replayed_ticks;
    peer_stop(stopped);
}

/* Compares every confirmed tick in both rings, since a replay may have changed an earlier one. */
static bool peers_agree(match *game) {
    const peer *first = &game->peers[0];
    const peer *second = &game->peers[1];
    match_result *result = game->result;
    const uint64_t confirmed = earlier(first->received, second->received);
    for (uint64_t tick = later(first->oldest, second->oldest); tick <= confirmed; tick++) {
        const peer_state *ours = peer_state_of(first, tick);
        const peer_state *theirs = peer_state_of(second, tick);
        if (ours->hash != theirs->hash) {
            result->desynced = true;
            result->desync_tick = tick;
            weft_snapshot_diff(ours->snapshot, theirs->snapshot, &result->difference);
            return false;
        }
        result->confirmed = tick;
        result->hash = ours->hash;
    }
    return true;
}

/* Returns the latest tick whose order has arrived. Orders come in bursts, and all by the end. */
static uint64_t latest_arrival(match *game, const peer *receiver) {
    if (receiver->tick == game->desc->ticks) return receiver->tick;
    const uint64_t overdue = receiver->tick - earlier(receiver->tick, PEER_MAX_DELAY);
    const uint64_t least = later(receiver->received, overdue);
    return rng_one_in(&game->rng, 3) ? tick_between(game, least, receiver->tick) : least;
}

static bool run_tick(match *game, peer *player) {
    if (!peer_advance(player) || !peer_receive(player, latest_arrival(game, player))) return false;
    /* An unnecessary rollback must change nothing. */
    return !rng_one_in(&game->rng, TICKS_PER_EXTRA_ROLLBACK) ||
           peer_replay(player, tick_between(game, player->oldest, player->tick));
}

/* The second peer leaves, and rejoins from the first's save of the latest confirmed tick. */
static bool rejoin(match *game) {
    peer *host = &game->peers[0];
    peer *guest = &game->peers[1];
    const uint64_t tick = game->result->confirmed;
    stop_peer(game, guest);
    memory_file saved = {0};
    bool ok = peer_save(host, tick, &saved) && start_peer(game, 1, &saved, tick);
    game->result->joined_tick = tick;
    game->result->saved_bytes = saved.size;
    memory_file_release(&saved);
    while (ok && guest->tick < host->tick)
        ok = peer_advance(guest);
    return ok && peers_agree(game);
}

bool match_run(const match_desc *desc, match_result *result) {
    *result = (match_result){0};
    match game = {.desc = desc, .result = result, .rng = {desc->params.seed}};
    bool ok = start_peer(&game, 0, NULL, 0) && start_peer(&game, 1, NULL, 0) && peers_agree(&game);
    for (uint64_t tick = 1; ok && tick <= desc->ticks; tick++) {
        if (tick == desc->ticks / 2 + 1) ok = rejoin(&game);
        ok = ok && run_tick(&game, &game.peers[0]) && run_tick(&game, &game.peers[1]) &&
             peers_agree(&game);
        if (desc->on_tick) desc->on_tick(tick, desc->context);
    }
    for (size_t i = 0; i < SCENE_PLAYERS; i++)
        stop_peer(&game, &game.peers[i]);
    return ok;
}
