#include "stress/scenes/rollback/peer.h"

#include "stress/scenes/battle/components.h"

#include <inttypes.h>
#include <stdio.h>

enum { FIRST_CAMP = 1 };

static bool succeeded(const peer *self, weft_status status, const char *action) {
    if (status != WEFT_OK)
        fprintf(stderr, "weft-stress: peer %u could not %s at tick %" PRIu64 ": %s\n",
                self->desc.player + 1, action, self->tick, weft_status_text(status));
    return status == WEFT_OK;
}

const peer_state *peer_state_of(const peer *self, uint64_t tick) {
    return &self->ring[tick % PEER_RING];
}

static bool keep_state(peer *self) {
    weft_world *world = self->sim.world;
    peer_state *state = &self->ring[self->tick % PEER_RING];
    if (self->tick - self->oldest == PEER_RING) self->oldest++;
    state->hash = weft_world_hash(world);
    if (!state->hash) return succeeded(self, WEFT_ERR_INVALID, "hash its world");
    if (state->snapshot)
        return succeeded(self, weft_snapshot_update(state->snapshot, world), "update a snapshot");
    state->snapshot = weft_snapshot_create(world);
    return succeeded(self, state->snapshot ? WEFT_OK : WEFT_ERR_NO_MEMORY, "take a snapshot");
}

bool peer_start(peer *self, const peer_desc *desc, const memory_file *saved, uint64_t tick) {
    *self = (peer){.desc = *desc, .tick = tick, .heard = tick, .oldest = tick};
    if (!simulation_start(&self->sim, &desc->simulation)) return false;
    return (!saved || succeeded(self, memory_file_load(saved, self->sim.world), "load")) &&
           keep_state(self);
}

void peer_stop(peer *self) {
    for (size_t i = 0; i < PEER_RING; i++)
        weft_snapshot_destroy(self->ring[i].snapshot);
    simulation_stop(&self->sim);
    *self = (peer){0};
}

/* Its guess is that the other gives no order. */
static scene_input input_for(const peer *self, uint64_t tick) {
    scene_input input = {0};
    for (unsigned player = 0; player < SCENE_PLAYERS; player++)
        if (player == self->desc.player || tick <= self->heard)
            input.orders[player] = peer_order(self->desc.seed, player, tick);
    return input;
}

bool peer_advance(peer *self) {
    const scene_input input = input_for(self, ++self->tick);
    if (!succeeded(self, scene_run_frame_with(self->sim.schedule, input), "finish a frame"))
        return false;
    if (self->tick == self->desc.desync_tick)
        WEFT_GET_MUT(self->sim.world, FIRST_CAMP, Camp)->sent++;
    return keep_state(self);
}

static bool restore(peer *self, uint64_t tick) {
    self->rollbacks++;
    self->replayed_ticks += self->tick - tick;
    self->tick = tick;
    return succeeded(self,
                     weft_snapshot_restore(self->sim.world, peer_state_of(self, tick)->snapshot),
                     "restore a snapshot");
}

static bool catch_up(peer *self, uint64_t present) {
    while (self->tick < present)
        if (!peer_advance(self)) return false;
    return true;
}

bool peer_replay(peer *self, uint64_t tick) {
    const uint64_t present = self->tick;
    return restore(self, tick) && catch_up(self, present);
}

bool peer_hear(peer *self, uint64_t tick) {
    const unsigned other = 1 - self->desc.player;
    uint64_t right = self->heard;
    while (right < tick && peer_order(self->desc.seed, other, right + 1).verb == SCENE_CARRY_ON)
        right++;
    self->heard = tick;
    return right == tick || peer_replay(self, right);
}

bool peer_save(peer *self, uint64_t tick, memory_file *saved) {
    const uint64_t present = self->tick;
    return restore(self, tick) &&
           succeeded(self, memory_file_save(saved, self->sim.world), "save") &&
           catch_up(self, present);
}
