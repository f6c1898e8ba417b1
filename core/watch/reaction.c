#include "core/watch/reaction.h"

#include "core/entity/access.h"
#include "core/resources/previews.h"
#include "core/world.h"

void wf_listen(weft_world *world, wf_listener *listener) {
    wf_listener **link = &world->listeners;
    while (*link)
        link = &(*link)->next;
    listener->next = NULL;
    listener->link = link;
    *link = listener;
    world->sync_listeners += listener->sync != NULL;
}

void wf_unlisten(weft_world *world, wf_listener *listener) {
    *listener->link = listener->next;
    if (listener->next) listener->next->link = listener->link;
    world->sync_listeners -= listener->sync != NULL;
}

bool wf_poll_watchers(weft_world *world) {
    const wf_phase phase = wf_seal(world);
    bool polled = true;
    for (wf_listener *listener = world->listeners; polled && listener; listener = listener->next)
        polled = !listener->sync || listener->sync(listener);
    wf_unseal(world, phase);
    return polled;
}

void wf_suspect(wf_suspects *suspects, const char *name) {
    size_t place = 0;
    while (place < WF_SUSPECTS - 1 && suspects->names[place] && suspects->names[place] != name)
        place++;
    suspects->names[place] = name;
}

/* The cell that a command's value would overwrite, if that is transient. */
static wf_cell transient_cell(const weft_world *world, const wf_command *command, size_t index) {
    if (wf_verb_of(command) != WF_SET) return (wf_cell){0};
    const wf_cell cell = wf_cell_of(world, command->entity, wf_shape_of(command)->parts[index].key);
    return cell.column && cell.column->type->own.type.transient ? cell : (wf_cell){0};
}

static void store_if_transient(weft_world *world, const wf_command *command, size_t index) {
    const wf_cell cell = transient_cell(world, command, index);
    if (!cell.column) {
        wf_command_discard(world, command, index, 1);
        return;
    }
    wf_cell_replace(world, wf_place_of(cell.archetype, cell.row), cell.column,
                    wf_value_of(command, index).data);
    wf_note_write(world, cell, world->catalog.stamps.now);
}

/* A hook that attached a transient handle by a command finds the component there after a load,
 * with no value. So such a command counts as a write, and only the others are discarded. */
static void keep_transient_sets(weft_world *world) {
    const wf_chain chain = wf_commands_take(&world->commands);
    for (wf_batch *batch = chain.first; batch; batch = batch->next) {
        WF_EACH_COMMAND(command, batch) {
            for (size_t i = 0; i < wf_value_count(command); i++)
                store_if_transient(world, command, i);
        }
    }
    wf_chain_recycle(&world->pages, chain);
}

wf_reaction wf_reaction_begin(weft_world *world, const char *name, bool presents) {
    /* Those are not the callback's own. */
    if (world->role == WF_DISCARDING && wf_queue_end(&world->commands)) wf_discard_commands(world);
    const wf_reaction reaction = {name, (int)wf_phase_of(world), wf_queue_end(&world->commands)};
    wf_restore_phase(world, WF_HOOKED);
    if (presents && world->role == WF_PLAYING) {
        wf_role_begin(world, WF_PRESENTING);
        world->presents_in_game = true;
    }
    world->reacting = name;
    if (world->observer.begin) world->observer.begin(world->observer.context, name);
    return reaction;
}

void wf_reaction_end(weft_world *world, wf_reaction reaction) {
    if (world->observer.end) world->observer.end(world->observer.context, reaction.name);
    if (world->presents_in_game) wf_role_end(world, WF_PLAYING);
    world->presents_in_game = false;
    world->reacting = NULL;
    if (world->role == WF_DISCARDING)
        keep_transient_sets(world);
    else if (wf_queue_end(&world->commands) != reaction.queued)
        wf_suspect(&world->suspects, reaction.name);
    wf_restore_phase(world, (wf_phase)reaction.phase);
}
