#include "core/flush.h"

#include "core/world.h"

#include <stdio.h>

static void count_commands(wf_chain commands) {
    for (const wf_batch *batch = commands.first; batch; batch = batch->next) {
        if (!batch->actor) continue;
        *batch->actor->queued += wf_batch_count(batch);
        *batch->actor->dropped += batch->dropped;
    }
}

static bool flush_round(weft_world *world, const wf_executor *executor) {
    const wf_chain commands = wf_commands_take(&world->commands);
    if (!wf_round_plan(world, commands)) {
        world->commands.lane.chain = commands;
        return false;
    }
    wf_round_apply(world, executor);
    count_commands(commands);
    wf_chain_recycle(&world->pages, commands);
    return true;
}

static void report_endless(const weft_world *world) {
    char names[WF_SUSPECTS * (WEFT_MAX_NAME + sizeof ", \"\"")] = "";
    size_t length = 0;
    for (size_t i = 0; i < WF_SUSPECTS; i++) {
        const wf_type *type = wf_type_by_key(&world->types, world->types.suspects[i]);
        if (type)
            length += (size_t)snprintf(names + length, sizeof names - length, "%s\"%s\"",
                                       length ? ", " : "", wf_type_name(type));
    }
    wf_report(world, WEFT_ERR_LIMIT,
              "flush: the destroy callbacks of %s went on queuing commands past the limit of %d "
              "rounds, and the rest stay queued; break the cycle",
              length ? names : "refused values", WEFT_MAX_ROUNDS);
}

static bool flush_rounds(weft_world *world, const wf_executor *executor) {
    for (unsigned round = 0; wf_has_commands(world); round++) {
        /* Those that came to rest early are not to blame. */
        if (round == WEFT_MAX_ROUNDS / 2)
            memset(world->types.suspects, 0, sizeof world->types.suspects);
        if (round > WEFT_MAX_ROUNDS) {
            report_endless(world);
            return true;
        }
        if (!flush_round(world, executor)) return false;
    }
    return true;
}

bool wf_flush(weft_world *world, const wf_executor *executor) {
    const wf_phase phase = wf_raise_phase(world, WF_SEALED);
    const bool applied = flush_rounds(world, executor);
    wf_restore_phase(world, phase);
    if (applied) wf_pages_stock(&world->pages, &world->allocator, wf_seat_count(&world->seats));
    return applied;
}

weft_status weft_flush(weft_world *world) {
    const weft_status status = wf_enter(world, WF_IDLE, __func__);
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
    WF_RELEASE(allocator, &round->changes);
    WF_RELEASE(allocator, &round->endings);
    WF_RELEASE(allocator, &round->gaps);
    WF_RELEASE(allocator, &round->types);
}
