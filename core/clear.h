/* What a world's end shares with a clear. */
#ifndef WF_CLEAR_H
#define WF_CLEAR_H

#include <weft/world.h>

/* Runs the hooks, and ends every entity and every queued command. */
void wf_end_entities(weft_world *world);

/* Calls the hooks as if every entity were about to end, children first. It needs no memory. */
void wf_tell_hooks_of_end(weft_world *world);

#endif
