/* A schedule's systems, in the order of registration and by name. */
#ifndef WF_SYSTEM_SYSTEM_LIST_H
#define WF_SYSTEM_SYSTEM_LIST_H

#include "scheduler/system/system.h"

typedef struct wf_system_list {
    WF_VECTOR(wf_system *) all;
    wf_hash_table by_name; /* Excludes removed systems. */
} wf_system_list;

wf_system *wf_system_list_find(const wf_system_list *list, const char *name);
/* Makes room for one wf_system_list_add. */
bool wf_system_list_reserve(wf_system_list *list, const weft_allocator *allocator);
void wf_system_list_add(wf_system_list *list, wf_system *system);
/* Frees the name at once. The system itself stays, disabled, until wf_system_list_sweep. */
void wf_system_list_remove(wf_system_list *list, wf_system *system);
/* Destroys the removed systems. */
void wf_system_list_sweep(wf_system_list *list, weft_world *world);
void wf_system_list_release(wf_system_list *list, weft_world *world);

#endif
