#include "scheduler/systems/roster.h"

#include "core/base/mix.h"
#include "core/world.h"

wf_system *wf_roster_find(const wf_roster *roster, const char *name) {
    const uint64_t hash = wf_mix_text(0, name);
    size_t probe = 0;
    wf_system *system;
    do
        system = wf_index_next(&roster->by_name, hash, &probe);
    while (system && strcmp(system->info.name, name) != 0);
    return system;
}

bool wf_roster_reserve(wf_roster *roster, const weft_allocator *allocator) {
    return WF_RESERVE(allocator, &roster->all, roster->all.count + 1) &&
           wf_index_reserve(&roster->by_name, allocator);
}

void wf_roster_add(wf_roster *roster, wf_system *system) {
    WF_PUT(&roster->all, system);
    wf_index_insert(&roster->by_name, wf_mix_text(0, system->info.name), system);
}

void wf_roster_remove(wf_roster *roster, wf_system *system) {
    wf_index_remove(&roster->by_name, wf_mix_text(0, system->info.name), system);
    system->actor.removed = true;
    system->info.enabled = false;
    wf_system_stop_reading_for_game(system);
}

/* The list stays valid throughout: an event that dies with its reader may remove more systems. */
void wf_roster_sweep(wf_roster *roster, weft_world *world) {
    while (roster->all.count != roster->by_name.count) {
        for (size_t i = roster->all.count; i-- > 0;) {
            wf_system **place = &roster->all.items[i];
            wf_system *system = *place;
            if (!system->actor.removed) continue;
            memmove((void *)place, (void *)(place + 1),
                    (--roster->all.count - i) * sizeof(wf_system *));
            wf_system_destroy(world, system);
        }
    }
}

void wf_roster_release(wf_roster *roster, weft_world *world) {
    for (size_t i = 0; i < roster->all.count; i++)
        wf_system_destroy(world, roster->all.items[i]);
    WF_RELEASE(&world->allocator, &roster->all);
    wf_index_release(&roster->by_name, &world->allocator);
}
