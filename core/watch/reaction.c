#include "core/watch/reaction.h"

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

wf_reaction wf_reaction_begin(weft_world *world, const char *name, bool presents) {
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
    if (wf_queue_end(&world->commands) != reaction.queued)
        wf_suspect(&world->suspects, reaction.name);
    wf_restore_phase(world, (wf_phase)reaction.phase);
}
