#include "scheduler/system/system.h"

#include "core/base/hash.h"

#include <string.h>

wf_system *wf_system_list_find(const wf_system_list *list, const char *name) {
    const uint64_t hash = wf_mix_text(0, name);
    size_t probe = 0;
    wf_system *system;
    do
        system = wf_hash_table_next(&list->by_name, hash, &probe);
    while (system && strcmp(system->info.name, name) != 0);
    return system;
}

bool wf_system_list_reserve(wf_system_list *list, const weft_allocator *allocator) {
    return WF_RESERVE(allocator, &list->all, list->all.count + 1) &&
           wf_hash_table_reserve(&list->by_name, allocator);
}

void wf_system_list_add(wf_system_list *list, wf_system *system) {
    WF_ASSERT(!wf_system_list_find(list, system->info.name));
    WF_PUT(&list->all, system);
    wf_hash_table_insert(&list->by_name, wf_mix_text(0, system->info.name), system);
}

void wf_system_list_remove(wf_system_list *list, wf_system *system) {
    wf_hash_table_remove(&list->by_name, wf_mix_text(0, system->info.name), system);
    system->base.removed = true;
    system->info.enabled = false;
    wf_system_stop_reading_for_game(system);
}

/* The list stays valid throughout, because destroying a reader may destroy an event whose callback
 * removes more systems. */
void wf_system_list_sweep(wf_system_list *list, weft_world *world) {
    while (list->all.count != list->by_name.count) {
        for (size_t i = list->all.count; i-- > 0;) {
            wf_system **place = &list->all.items[i];
            wf_system *system = *place;
            if (!system->base.removed) continue;
            memmove((void *)place, (void *)(place + 1),
                    (--list->all.count - i) * sizeof(wf_system *));
            wf_system_destroy(world, system);
        }
    }
}

void wf_system_list_release(wf_system_list *list, weft_world *world) {
    for (size_t i = 0; i < list->all.count; i++)
        wf_system_destroy(world, list->all.items[i]);
    WF_RELEASE(&world->allocator, &list->all);
    wf_hash_table_release(&list->by_name, &world->allocator);
}
