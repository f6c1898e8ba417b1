/* What a world's end shares with a clear. */
#ifndef WF_CLEAR_H
#define WF_CLEAR_H

#include <weft/world.h>

/* Runs the hooks, and ends every entity and every queued command. */
void wf_end_entities(weft_world *world);

#endif
