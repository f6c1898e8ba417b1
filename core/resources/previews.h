/*
 * Making a lazy resource changes the game, which a presentation or a hook in a load must not do.
 * They get a preview: a default value that is the type's `resource` only while they run, and is in
 * no hash, snapshot or file. It lasts until the game makes the real one.
 */
#ifndef WF_PREVIEWS_H
#define WF_PREVIEWS_H

#include "core/world.h"

/* Returns the role to give back to wf_role_end. Roles nest, but never back to WF_PLAYING. */
wf_role wf_role_begin(weft_world *world, wf_role role);
void wf_role_end(weft_world *world, wf_role outer);

/* For a lazy type with no resource, in any role but WF_PLAYING. False if there is no memory. */
bool wf_preview_make(weft_world *world, wf_type *type);
/* weft_resource_get gives a presentation a pointer that is not const. This copies the resource, and
 * wf_role_end reports and undoes a write to it. False if there is no memory. */
bool wf_protect_resource(weft_world *world, const wf_type *type);
void wf_previews_release(weft_world *world);

#endif
