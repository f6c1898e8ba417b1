/* A schedule's systems, in the order of registration and by name. */
#ifndef WF_ROSTER_H
#define WF_ROSTER_H

#include "scheduler/systems/system.h"

typedef struct wf_roster {
    WF_VECTOR(wf_system *) all;
    wf_index by_name; /* Without those that are removed. */
} wf_roster;

wf_system *wf_roster_find(const wf_roster *roster, const char *name);
/* Makes room for one wf_roster_add. */
bool wf_roster_reserve(wf_roster *roster, const weft_allocator *allocator);
void wf_roster_add(wf_roster *roster, wf_system *system);
/* Frees the name at once. The system itself stays, disabled, until wf_roster_sweep. */
void wf_roster_remove(wf_roster *roster, wf_system *system);
void wf_roster_sweep(wf_roster *roster, weft_world *world);
void wf_roster_release(wf_roster *roster, weft_world *world);

#endif
