/*
 * Making a lazy resource changes the game, which a presentation or a hook in a load must not do.
 * They get a preview: a default value that is the type's `resource` only while they run, and is in
 * no hash, snapshot or file. It lasts until the game makes the real one.
 */
#ifndef WF_EXEC_RESOURCES_H
#define WF_EXEC_RESOURCES_H

#include "core/types/types.h"

/* For a caller that has the world to itself. Sets `*found` to the world's type or NULL, and makes
 * its resource if that is lazy and absent. */
weft_status wf_resource_get_or_make(weft_world *world, const char *function, const weft_type *type,
                                    wf_type **found);

/* Makes the lazy resources that `terms` name, in their order: before threads share the world. */
weft_status wf_resources_prepare(weft_world *world, const char *function, wf_terms terms);

/* Ends one that is present, and the keys that were provided with a part of it. */
void wf_resource_remove(weft_world *world, wf_type *type);

/* The world has been run, saved or loaded. At the first such call, notes which resources are set.
 */
void wf_resources_end_start_up(weft_world *world);

/* Ends all but the first `count`, the latest first. */
void wf_resources_roll_back(weft_world *world, size_t count);

/* Ends them all, and frees the list. */
void wf_resources_release(weft_world *world);

/* Returns the role to give back to wf_role_end. Roles nest, but never back to WF_PLAYING. */
wf_role wf_role_begin(weft_world *world, wf_role role);
void wf_role_end(weft_world *world, wf_role outer);

/* For a lazy type with no resource, in any role but WF_PLAYING. False if there is no memory. */
bool wf_placeholder_make(weft_world *world, wf_type *type);
/* weft_resource_get gives a presentation a pointer that is not const. This copies the resource, and
 * wf_role_end reports and undoes a write to it. False if there is no memory. */
bool wf_protect_resource(weft_world *world, const wf_type *type);
void wf_placeholders_release(weft_world *world);

#endif
