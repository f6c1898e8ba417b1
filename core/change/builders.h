/*
 * A world's list of builders. They are not modules: systems create and destroy them concurrently,
 * and a component or a resource may own one, which must then outlive that value.
 */
#ifndef WF_CHANGE_BUILDERS_H
#define WF_CHANGE_BUILDERS_H

#include "core/state/parts.h"

void wf_builders_init(wf_builders *builders);
/* Destroys the values of all builders, for weft_world_destroy. False if there was none. */
bool wf_builders_clear(weft_world *world);
/* Frees all builders. No value that could own one may be left. */
void wf_builders_release(weft_world *world);

#endif
