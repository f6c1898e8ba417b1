/* Telling hooks of one entity's change. A type whose `incoming` is WF_NEW_VALUE is being replaced.
 */
#ifndef WF_CHANGE_HOOKS_H
#define WF_CHANGE_HOOKS_H

#include "core/storage/archetype.h"

#include <weft/world.h>

typedef enum wf_hook_kind { WF_ON_REMOVE, WF_ON_ADD } wf_hook_kind;

/* Whether any hook is called for the world's present `cause`. */
bool wf_has_active_hooks(const weft_world *world);
/* `here` has the entity's row. `there` is where it goes or came from: NULL for nowhere.
 * `replaced` are the columns of its old row that get new values, or NULL. */
bool wf_any_hook_applies(const weft_world *world, wf_hook_kind moment, const wf_archetype *here,
                         const wf_archetype *there, const wf_column_set *replaced);
void wf_call_hooks_slow(weft_world *world, wf_hook_kind moment, const wf_archetype *here,
                        uint32_t row, const wf_archetype *there, const wf_column_set *replaced);

static inline void wf_call_hooks(weft_world *world, wf_hook_kind moment, const wf_archetype *here,
                                 uint32_t row, const wf_archetype *there,
                                 const wf_column_set *replaced) {
    if (WF_UNLIKELY(world->hooks)) wf_call_hooks_slow(world, moment, here, row, there, replaced);
}

/* What the world calls because it has changed: hooks and watchers, and the library's listeners. */

/* Calls each `sync` once. False, with the error reported, if there is no memory. */
bool wf_poll_watchers(weft_world *world);

typedef struct wf_hook_scope {
    const char *name;
    wf_phase phase;    /* To restore. */
    uint64_t requests; /* Of the world's `command_sources`, before it. */
} wf_hook_scope;

/* Around a user's callback, while the world is whole. `name` must last for the sync point. With
 * `presents` a presentation made the callback, which is then under its rules. */
wf_hook_scope wf_hook_scope_begin(weft_world *world, const char *name, bool presents);
void wf_hook_scope_end(weft_world *world, wf_hook_scope reaction);

/* What a world's end shares with a clear. */

/* Calls the hooks as if every entity were about to end, children first. It needs no memory. */
void wf_call_remove_hooks_for_all(weft_world *world);

#endif
