/* What the world calls because it has changed: hooks and watchers, and the library's listeners. */
#ifndef WF_REACTION_H
#define WF_REACTION_H

#include "core/commands/commands.h"

typedef struct wf_listener {
    struct wf_listener *next;
    struct wf_listener **link;
    /* Any may be NULL. The first two must not fail, nor call a user's code. */
    void (*despawned)(struct wf_listener *listener, weft_entity entity);
    /* A restore or a load has given the entity a transient component's default value. */
    void (*reset)(struct wf_listener *listener, weft_entity entity);
    /* At each sync point, whenever the commands are exhausted. Listeners take turns in the order
     * in which they began. False, with the error reported, if there is no memory. */
    bool (*sync)(struct wf_listener *listener);
} wf_listener;

/* Neither may be called from `despawned`. From `sync`, only for a listener that has no `sync`. */
void wf_listen(weft_world *world, wf_listener *listener);
void wf_unlisten(weft_world *world, wf_listener *listener);

/* Calls each `sync` once. False, with the error reported, if there is no memory. */
bool wf_poll_watchers(weft_world *world);

/* The seam through which a profiler times reactions. `name` is the same for each call of one. */
typedef struct wf_observer {
    void (*begin)(void *context, const char *name);
    void (*end)(void *context, const char *name);
    void *context;
} wf_observer;

typedef struct wf_reaction {
    const char *name;
    int phase; /* To restore. */
    const wf_command *queued;
} wf_reaction;

/* Around a user's callback, while the world is whole. `name` must last for the sync point. With
 * `presents` a presentation made the callback, which is then under its rules. */
wf_reaction wf_reaction_begin(weft_world *world, const char *name, bool presents);
void wf_reaction_end(weft_world *world, wf_reaction reaction);

#define WF_SUSPECTS 4

/* Some of the names of those that queued commands during a flush, in case that never ends. */
typedef struct wf_suspects {
    const char *names[WF_SUSPECTS];
} wf_suspects;

void wf_suspect(wf_suspects *suspects, const char *name);

#endif
