/*
 * Setting, getting and removing resources, and what code outside the game may see of them.
 *
 * Making a lazy resource changes the game, which a presentation, or a hook during a load, must not
 * do. They get a placeholder instead: a default value that is the type's `resource` only while they
 * run, and is in no hash, snapshot or file. It lasts until the game makes the real resource.
 */
#ifndef WF_EXEC_RESOURCES_H
#define WF_EXEC_RESOURCES_H

#include "core/types/types.h"

/* For a caller that has the world to itself. Sets `*found` to the world's type or NULL, and makes
 * its resource if that is lazy and absent. */
weft_status wf_resource_get_or_make(weft_world *world, const char *function, const weft_type *type,
                                    wf_type **found);

/* Makes the lazy resources that `terms` name, in their order. Not in a stage. */
weft_status wf_resources_prepare(weft_world *world, const char *function, wf_terms terms);

/* Removes a resource that is present, and the keys that were provided with a part of it. */
void wf_resource_remove(weft_world *world, wf_type *type);

/* Called when the world is run, saved or loaded. The first call notes which resources are set. */
void wf_resources_end_start_up(weft_world *world);

/* Removes all but the first `count`, the latest first. */
void wf_resources_roll_back(weft_world *world, size_t count);

/* Removes all resources and placeholders, and frees their lists. */
void wf_resources_release(weft_world *world);

/* Returns the role to pass to wf_role_end. Roles nest, but never back to WF_PLAYING. Placeholders
 * are visible in every other role. */
wf_role wf_role_begin(weft_world *world, wf_role role);
void wf_role_end(weft_world *world, wf_role outer);

#endif
