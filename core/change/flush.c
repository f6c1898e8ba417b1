/* The flush: its rounds, and the hooks and modules that each one notifies. See flush.h. */
#include "core/change/flush.h"

#include "core/change/hooks.h"
#include "core/change/reclaim.h"
#include "core/storage/entities.h"

#include <stdio.h>
#include <string.h>

static bool has_remove_hooks(const weft_world *world) {
    const wf_round *round = world->round;
    for (wf_change_kind kind = WF_DESPAWNS; kind < WF_CHANGE_KINDS; kind++)
        WF_EACH_FLAGGED(change, round, kind, WF_HOOKED_ROWS) {
            const wf_archetype *from = wf_archetype_or_null(world, change->from);
            wf_column_set set;
            if (from && from->hook_matches &&
                wf_any_hook_applies(WF_ON_REMOVE, from, wf_archetype_or_null(world, change->to),
                                    wf_edited_columns(round, change, from, &set)))
                return true;
        }
    return false;
}

static void call_remove_hooks_for(weft_world *world, const wf_change *change) {
    const wf_archetype *from = wf_archetype_or_null(world, change->from);
    wf_column_set set;
    if (from && from->hook_matches)
        wf_call_hooks(world, WF_ON_REMOVE, from, change->from_row,
                      wf_archetype_or_null(world, change->to),
                      wf_edited_columns(world->round, change, from, &set));
}

static void call_remove_hooks(weft_world *world) {
    const wf_round *round = world->round;
    for (size_t i = 0; i < round->despawn_order.count; i++)
        call_remove_hooks_for(world, &round->changes.items[round->despawn_order.items[i]]);
    for (wf_change_kind kind = round->despawn_order.count ? WF_EDITS : WF_DESPAWNS;
         kind < WF_CHANGE_KINDS; kind++)
        WF_EACH_FLAGGED(change, round, kind, WF_HOOKED_ROWS) {
            call_remove_hooks_for(world, change);
        }
}

/* Not children first: this order decides that of groups, and the ids that a provider reuses. */
static void list_despawned(weft_world *world, const void *context, wf_despawn_fn *notify) {
    const wf_round *round = context;
    WF_EACH_RANGE(range, round) {
        WF_EACH_CHANGE(despawn, round, &range->parts[WF_DESPAWNS]) {
            if (!(despawn->flags & WF_DROPPED)) notify(world, wf_entity_of(round, despawn));
        }
    }
}

static void notify_despawns(weft_world *world) {
    /* The world is consistent again, so the provider may read it. */
    const wf_phase phase = wf_phase_of(world);
    wf_restore_phase(world, WF_REPORTING);
    wf_notify_despawns(world, list_despawned, world->round);
    wf_restore_phase(world, phase);
}

static void call_add_hooks(weft_world *world) {
    const wf_round *round = world->round;
    for (wf_change_kind kind = 0; kind < WF_CHANGE_KINDS; kind++)
        WF_EACH_FLAGGED(change, round, kind, WF_HOOKED_ROWS) {
            const wf_archetype *to = wf_archetype_or_null(world, change->to);
            if (!to || !to->hook_matches) continue;
            const wf_archetype *from = wf_archetype_or_null(world, change->from);
            wf_column_set set;
            wf_call_hooks(world, WF_ON_ADD, to, change->slot->row, from,
                          wf_edited_columns(round, change, from, &set));
        }
}

static void count_commands(wf_flush_totals *totals, wf_chain commands) {
    for (const wf_command_packet *packet = commands.first; packet; packet = packet->next) {
        totals->commands += wf_packet_count(packet);
        totals->links += packet->links;
        totals->dropped += packet->dropped;
        if (!packet->system) continue;
        *packet->system->queued += wf_packet_count(packet);
        *packet->system->dropped += packet->dropped;
    }
}

/* The on_remove hooks must see the world as it was, so the round is undone for them. They can
 * change nothing that it depends on. */
static bool prepare_with_hooks(weft_world *world, wf_chain commands, const wf_executor *executor) {
    if (!wf_round_prepare(world, commands, executor)) return false;
    if (!world->hooks || !has_remove_hooks(world)) return true;
    wf_round_undo(world);
    call_remove_hooks(world);
    return wf_round_redo(world);
}

static bool flush_round(weft_world *world, const wf_executor *executor) {
    wf_chain commands = wf_commands_take(&world->commands);
    if (!prepare_with_hooks(world, commands, executor)) {
        wf_chain_append(&commands, world->commands.lane.chain);
        world->commands.lane.chain = commands;
        return false;
    }
    wf_round_apply(world);
    if (wf_observes_despawns(world)) notify_despawns(world);
    if (world->hooks) call_add_hooks(world);
    count_commands(&world->round->totals, commands);
    wf_chain_recycle(&world->pages, commands);
    return true;
}

static void report_endless(const weft_world *world) {
    char names[WF_COMMAND_SOURCES * (WEFT_MAX_NAME + sizeof ", \"\"")] = "";
    size_t length = 0;
    for (size_t i = 0; i < WF_COMMAND_SOURCES && world->command_sources.names[i]; i++)
        length += (size_t)snprintf(names + length, sizeof names - length, "%s\"%s\"",
                                   length ? ", " : "", world->command_sources.names[i]);
    wf_report(world, WEFT_ERR_LIMIT,
              "flush: the callbacks of %s went on queuing commands past the limit of %d rounds, "
              "and the rest stay queued; break the cycle",
              length ? names : "refused values", WEFT_MAX_ROUNDS);
}

static bool flush_rounds(weft_world *world, const wf_executor *executor) {
    for (unsigned round = 0;; round++) {
        /* Callbacks that stopped queuing early are not the cause, and may have been destroyed. */
        if (round == WEFT_MAX_ROUNDS / 2)
            memset((void *)world->command_sources.names, 0, sizeof world->command_sources.names);
        if (!wf_has_commands(world) && !wf_sync_modules(world)) return false;
        if (!wf_has_commands(world)) return true;
        if (round > WEFT_MAX_ROUNDS) {
            report_endless(world);
            return true;
        }
        if ((round && !wf_round_keep_spawns(world)) || !flush_round(world, executor)) return false;
    }
}

bool wf_flush(weft_world *world, const wf_executor *executor) {
    WF_ASSERT(world->errors.scopes && wf_phase_of(world) == WF_IDLE);
    const wf_phase phase = wf_raise_phase(world, WF_SEALED);
    const bool applied = flush_rounds(world, executor);
    wf_restore_phase(world, phase);
    if (world->round->earlier_spawns.ids.count) wf_id_set_clear(&world->round->earlier_spawns);
    if (applied)
        wf_pages_add_spares(&world->pages, &world->allocator, wf_thread_count(&world->threads));
    wf_reclaim_at_sync_point(world);
    return applied;
}

weft_status weft_flush(weft_world *world) {
    const weft_status status = wf_enter_game(world, WF_IDLE, __func__);
    if (status != WEFT_OK) return status;
    const wf_error_scope scope = wf_error_scope_open(world);
    const bool applied = wf_flush(world, NULL);
    const weft_status first = wf_error_scope_close(world, scope);
    return applied ? first : WEFT_ERR_NO_MEMORY;
}

static void release_round(wf_module *module) {
    wf_round *round = (wf_round *)module;
    const weft_allocator *allocator = &module->world->allocator;
    WF_RELEASE(allocator, &round->packets);
    WF_RELEASE(allocator, &round->ranges);
    WF_RELEASE(allocator, &round->changes);
    WF_RELEASE(allocator, &round->repeats);
    WF_RELEASE(allocator, &round->tallies);
    WF_RELEASE(allocator, &round->resizes);
    WF_RELEASE(allocator, &round->resize_of);
    WF_RELEASE(allocator, &round->vacancies);
    WF_RELEASE(allocator, &round->hole_ranges);
    WF_RELEASE(allocator, &round->types);
    wf_id_set_release(&round->admitted, allocator);
    WF_RELEASE(allocator, &round->links);
    WF_RELEASE(allocator, &round->descendants);
    wf_id_set_release(&round->earlier_spawns, allocator);
    wf_id_set_release(&round->dead_parent_spawns, allocator);
    wf_id_set_release(&round->despawned, allocator);
    WF_RELEASE(allocator, &round->despawn_nodes);
    WF_RELEASE(allocator, &round->despawn_order);
}

/* The arrays and the pages both follow the number of commands. */
static void reclaim(wf_module *module, wf_period_end end) {
    const size_t few = 4096;
    wf_round *round = (wf_round *)module;
    const size_t needed = wf_max(wf_max(round->peaks[0], round->peaks[1]), few);
    round->peaks[1] = round->peaks[0];
    round->peaks[0] = 0;
    if (!end.shrunk && round->packets.capacity / 4 <= needed) return;
    release_round(module);
    wf_pages_release(&module->world->pages, &module->world->allocator);
}

static void init_round(wf_module *module) {
    module->world->round = (wf_round *)module;
}

const wf_module_type wf_flush_module = {.size = sizeof(wf_round),
                                        .init = init_round,
                                        .trim = release_round,
                                        .reclaim = reclaim,
                                        .destroy = release_round};
