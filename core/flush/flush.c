#include "core/flush/flush.h"

#include "core/entity/ids.h"

#include <stdio.h>

static void count_commands(wf_chain commands) {
    for (const wf_batch *batch = commands.first; batch; batch = batch->next) {
        if (!batch->actor) continue;
        *batch->actor->queued += wf_batch_count(batch);
        *batch->actor->dropped += batch->dropped;
    }
}

/* The hooks of those that leave must see the world as it was, so the plan steps aside for them.
 * They can change nothing that it rests on, and the second finds its memory in place. */
static bool plan_with_hooks(weft_world *world, wf_chain commands) {
    if (!wf_round_plan(world, commands)) return false;
    if (!world->hooks || !wf_round_has_leavers(world)) return true;
    wf_round_withdraw(world);
    wf_round_tell_leavers(world);
    return wf_round_plan(world, commands);
}

static bool flush_round(weft_world *world, const wf_executor *executor) {
    wf_chain commands = wf_commands_take(&world->commands);
    if (!plan_with_hooks(world, commands)) {
        wf_chain_append(&commands, world->commands.lane.chain);
        world->commands.lane.chain = commands;
        return false;
    }
    wf_round_apply(world, executor);
    if (wf_minds_despawns(world)) wf_round_tell_despawns(world);
    if (world->hooks) wf_round_tell_arrivals(world);
    count_commands(commands);
    wf_chain_recycle(&world->pages, commands);
    return true;
}

static void report_endless(const weft_world *world) {
    char names[WF_SUSPECTS * (WEFT_MAX_NAME + sizeof ", \"\"")] = "";
    size_t length = 0;
    for (size_t i = 0; i < WF_SUSPECTS && world->suspects.names[i]; i++)
        length += (size_t)snprintf(names + length, sizeof names - length, "%s\"%s\"",
                                   length ? ", " : "", world->suspects.names[i]);
    wf_report(world, WEFT_ERR_LIMIT,
              "flush: the callbacks of %s went on queuing commands past the limit of %d rounds, "
              "and the rest stay queued; break the cycle",
              length ? names : "refused values", WEFT_MAX_ROUNDS);
}

static bool flush_rounds(weft_world *world, const wf_executor *executor) {
    for (unsigned round = 0;; round++) {
        /* Those that came to rest early are not to blame, and may be gone. */
        if (round == WEFT_MAX_ROUNDS / 2) world->suspects = (wf_suspects){0};
        if (!wf_has_commands(world) && !wf_poll_watchers(world)) return false;
        if (!wf_has_commands(world)) return true;
        if (round > WEFT_MAX_ROUNDS) {
            report_endless(world);
            return true;
        }
        if ((round && !wf_round_keep_spawns(world)) || !flush_round(world, executor)) return false;
    }
}

bool wf_flush(weft_world *world, const wf_executor *executor) {
    const wf_phase phase = wf_raise_phase(world, WF_SEALED);
    const bool applied = flush_rounds(world, executor);
    wf_restore_phase(world, phase);
    if (world->round.earlier_spawns.ids.count) wf_idset_clear(&world->round.earlier_spawns);
    if (applied) wf_pages_stock(&world->pages, &world->allocator, wf_seat_count(&world->seats));
    return applied;
}

weft_status weft_flush(weft_world *world) {
    const weft_status status = wf_enter_game(world, WF_IDLE, __func__);
    if (status != WEFT_OK) return status;
    const wf_scope scope = wf_scope_open(world);
    const bool applied = wf_flush(world, NULL);
    const weft_status first = wf_scope_close(world, scope);
    return applied ? first : WEFT_ERR_NO_MEMORY;
}

void wf_round_release(wf_round *round, const weft_allocator *allocator) {
    WF_RELEASE(allocator, &round->batches);
    WF_RELEASE(allocator, &round->spawns);
    WF_RELEASE(allocator, &round->despawns);
    WF_RELEASE(allocator, &round->edits);
    WF_RELEASE(allocator, &round->links);
    WF_RELEASE(allocator, &round->descendants);
    wf_idset_release(&round->earlier_spawns, allocator);
    wf_idset_release(&round->orphans, allocator);
    wf_idset_release(&round->dying, allocator);
    WF_RELEASE(allocator, &round->deaths);
    WF_RELEASE(allocator, &round->death_order);
    WF_RELEASE(allocator, &round->changes);
    WF_RELEASE(allocator, &round->endings);
    WF_RELEASE(allocator, &round->gaps);
    WF_RELEASE(allocator, &round->types);
}
