/* Calling hooks and watchers when the world has changed. */
#ifndef WF_CHANGE_HOOKS_H
#define WF_CHANGE_HOOKS_H

#include "core/storage/archetype.h"

#include <weft/world.h>

typedef enum wf_hook_kind { WF_ON_REMOVE, WF_ON_ADD } wf_hook_kind;

/* Whether any hook is called for the world's current `cause`. */
bool wf_has_active_hooks(const weft_world *world);
/* `archetype` has the entity's row. `other` is where the entity goes, for WF_ON_REMOVE, or came
 * from, for WF_ON_ADD; it is NULL for a despawn or a spawn. `replaced` has the columns of the old
 * row that get new values, or is NULL. */
bool wf_any_hook_applies(wf_hook_kind kind, const wf_archetype *archetype,
                         const wf_archetype *other, const wf_column_set *replaced);
void wf_call_hooks_slow(weft_world *world, wf_hook_kind kind, const wf_archetype *archetype,
                        uint32_t row, const wf_archetype *other, const wf_column_set *replaced);

static inline void wf_call_hooks(weft_world *world, wf_hook_kind kind,
                                 const wf_archetype *archetype, uint32_t row,
                                 const wf_archetype *other, const wf_column_set *replaced) {
    if (WF_UNLIKELY(archetype->hook_matches))
        wf_call_hooks_slow(world, kind, archetype, row, other, replaced);
}

/* Calls the `sync` of each subscribed module once. False, with the error reported, if there is no
 * memory. */
bool wf_sync_modules(weft_world *world);

typedef struct wf_hook_scope {
    const char *name;
    wf_phase phase;    /* To restore. */
    uint64_t recorded; /* That of the world's own buffer, before it. */
} wf_hook_scope;

/* These go around the callback of a hook or a watcher, while the world is consistent. `name` must
 * last until the sync point ends. `presents` says that a presentation created the hook or watcher,
 * so that it runs under a presentation's rules. */
wf_hook_scope wf_hook_scope_begin(weft_world *world, const char *name, bool presents);
void wf_hook_scope_end(weft_world *world, wf_hook_scope scope);

#endif
