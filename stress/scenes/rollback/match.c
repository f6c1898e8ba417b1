#include "stress/scenes/rollback/match.h"

#include "stress/rng.h"

enum { TICKS_PER_WHIM = 4 };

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
    /* One who joins late has the systems, and nothing else of this battle. */
    if (saved) own.simulation.params = (scene_params){.entities = 1, .seed = ~desc->params.seed};
    return peer_start(&game->peers[player], &own, saved, tick);
}

static void stop_peer(match *game, peer *leaver) {
    game->result->rollbacks += leaver->rollbacks;
    game->result->replayed_ticks += leaver->replayed_ticks;
    peer_stop(leaver);
}

/* All that both rings hold: a replay may have changed a tick that was confirmed before. */
static bool peers_agree(match *game) {
    const peer *first = &game->peers[0];
    const peer *second = &game->peers[1];
    match_result *result = game->result;
    const uint64_t confirmed = earlier(first->heard, second->heard);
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

/* Orders arrive in bursts, and by the last tick all have. */
static uint64_t arrivals(match *game, const peer *hearer) {
    if (hearer->tick == game->desc->ticks) return hearer->tick;
    const uint64_t overdue = hearer->tick - earlier(hearer->tick, PEER_MOST_DELAY);
    const uint64_t least = later(hearer->heard, overdue);
    return rng_one_in(&game->rng, 3) ? tick_between(game, least, hearer->tick) : least;
}

static bool play_tick(match *game, peer *player) {
    if (!peer_advance(player) || !peer_hear(player, arrivals(game, player))) return false;
    /* A rollback that nothing calls for must change nothing. */
    return !rng_one_in(&game->rng, TICKS_PER_WHIM) ||
           peer_replay(player, tick_between(game, player->oldest, player->tick));
}

/* The second peer leaves, and comes back with the first's save of the latest confirmed tick. */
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

bool match_play(const match_desc *desc, match_result *result) {
    *result = (match_result){0};
    match game = {.desc = desc, .result = result, .rng = {desc->params.seed}};
    bool ok = start_peer(&game, 0, NULL, 0) && start_peer(&game, 1, NULL, 0) && peers_agree(&game);
    for (uint64_t tick = 1; ok && tick <= desc->ticks; tick++) {
        if (tick == desc->ticks / 2 + 1) ok = rejoin(&game);
        ok = ok && play_tick(&game, &game.peers[0]) && play_tick(&game, &game.peers[1]) &&
             peers_agree(&game);
        if (desc->on_tick) desc->on_tick(tick, desc->context);
    }
    for (size_t i = 0; i < SCENE_PLAYERS; i++)
        stop_peer(&game, &game.peers[i]);
    return ok;
}
