/* The world's parts, and the one rule of what may be done to it when. */
#ifndef WF_WORLD_H
#define WF_WORLD_H

#include "core/call/call.h"
#include "core/entity/builders.h"
#include "core/flush/flush.h"
#include "core/loops/iter.h"
#include "core/storage/catalog.h"
#include "core/watch/reaction.h"

#include <weft/hook.h>

/* Each phase allows less than the one before. A function names the last in which it may run. */
typedef enum wf_phase {
    WF_IDLE,      /* Anything. */
    WF_ITERATING, /* No row may be added, removed or moved. */
    WF_HOOKED,    /* In a hook or a watcher: only reading, loops and commands. */
    WF_REPORTING, /* In the error handler or the id provider: only reading. */
    WF_SEALED,    /* Rows are in flux, as in a type's callback: only resources and commands. */
    WF_SHARED,    /* Systems are running, and go through their views. */
} wf_phase;

/* On whose behalf the user's code runs. */
typedef enum wf_role {
    WF_PLAYING,
    WF_PRESENTING, /* What would change the game is refused. */
    WF_DISCARDING, /* It is discarded: as when hooks learn of a load. */
} wf_role;

/* What trackers have told the exclusive system of the game that is running. They are not rolled
 * back, so a system that changes the game in answer cannot be right after a restore. */
typedef enum wf_polled { WF_POLLED_NOTHING, WF_POLLED_CHANGES, WF_POLLED_RESTORE } wf_polled;

/* See previews.h. */
typedef struct wf_preview {
    wf_type *type;
    void *value;
} wf_preview;

typedef struct wf_protected {
    WF_VECTOR(const wf_type *) types;
    WF_VECTOR(char) bytes; /* A copy of the resource of each. */
} wf_protected;

/* Stands between the library and each callback of a system or a loop, and makes the call. */
typedef struct wf_interceptor {
    void (*invoke)(void *context, wf_call *call, weft_view_fn *callback);
    void *context;
} wf_interceptor;

typedef struct wf_run {
    wf_time time;
    void *args;
    WF_VECTOR(wf_lane) lanes; /* Of the current stage. */
    weft_entity first_id;
    uint64_t id_stride;
    wf_scope scope;
    atomic_bool active;
    bool has_begun;     /* A schedule of the game has run, so start-up is over for events. */
    uint64_t next_tick; /* Of the one that ran last. Events between runs count as of that tick. */
} wf_run;

struct weft_world {
    /* Atomic for the sake of a thread that has no business here and is about to be told so. */
    _Atomic wf_phase phase;
    wf_role role;
    wf_polled polled;
    bool has_answered_poll; /* That system has changed the game since. */
    bool presents_in_game;  /* A presentation's hook or watcher is reacting to the game's change. */
    struct wf_checks *checks; /* NULL unless the world is checked. */
    wf_interceptor interceptor;
    wf_entities entities;
    wf_catalog catalog;
    wf_types types;
    weft_allocator allocator;
    wf_run run;
    WF_VECTOR(wf_type *) resources; /* In the order in which they were first set. */
    unsigned resources_in_making;   /* Their `init` callbacks may ask for lazy ones. */
    size_t resources_promised;      /* The list keeps room for those that a restore will add. */
    WF_VECTOR(wf_preview) previews;
    wf_protected protected_resources;
    uint64_t aliasing;      /* Rises when keys begin or cease to share an object. */
    bool late_lazy;         /* A type became lazy after it was met, perhaps by a system. */
    bool started;           /* It has been run, saved or loaded. */
    bool ending;            /* weft_world_destroy has begun. */
    bool has_ended_objects; /* See wf_defer_destroy. */
    weft_query *queries;
    wf_iterators iterators;
    WF_VECTOR(struct wf_portion) portions; /* Those of a loop in batches. */
    WF_VECTOR(struct wf_site) sites;       /* Those of a bulk spawn. */
    WF_VECTOR(weft_entity) doomed;         /* Those of a bulk despawn. */
    struct wf_attachment *attachments;
    wf_builders builders;
    struct weft_hook *hooks;
    struct wf_hierarchy *hierarchy; /* NULL until an entity has had a parent. */
    struct wf_events *events;       /* NULL until one is declared or sent. */
    struct wf_groups *groups;
    wf_listener *listeners;
    size_t sync_listeners;
    wf_observer observer;
    const char *reacting; /* The name of the hook or watcher that is running, or NULL. */
    weft_cause cause;     /* Why they are called. */
    wf_suspects suspects;
    weft_id_provider provider;
    uint64_t version;
    wf_stamp oldest_snapshot; /* When it was taken; 0 if the world has none. */
    weft_commands commands;
    wf_pen pen;
    wf_round round;
    wf_errors errors;
    wf_pages pages;
    wf_seats seats;
};

static inline wf_phase wf_phase_of(const weft_world *world) {
    return atomic_load_explicit(&world->phase, memory_order_relaxed);
}

static inline void wf_restore_phase(weft_world *world, wf_phase phase) {
    atomic_store_explicit(&world->phase, phase, memory_order_relaxed);
}

/* Returns the phase to restore. */
static inline wf_phase wf_raise_phase(weft_world *world, wf_phase phase) {
    const wf_phase before = wf_phase_of(world);
    if (before < phase) wf_restore_phase(world, phase);
    return before;
}

/* Around a type's callbacks. `world` may be NULL, and is const since it ends as it began. A stage
 * keeps callbacks out already, and there these write nothing. */
static inline wf_phase wf_seal(const weft_world *world) {
    return world ? wf_raise_phase((weft_world *)world, WF_SEALED) : WF_SHARED;
}

static inline void wf_unseal(const weft_world *world, wf_phase before) {
    if (world && before < WF_SEALED) wf_restore_phase((weft_world *)world, before);
}

/* Around a callback that may only read, since the call that makes it is half done. */
typedef struct wf_bystander {
    wf_phase phase;
    wf_permit permit;
} wf_bystander;

static inline wf_bystander wf_bystander_begin(weft_world *world) {
    const wf_bystander bystander = {wf_raise_phase(world, WF_REPORTING), world->commands.permit};
    world->commands.permit = WF_ENDED;
    return bystander;
}

static inline void wf_bystander_end(weft_world *world, wf_bystander bystander) {
    world->commands.permit = bystander.permit;
    wf_restore_phase(world, bystander.phase);
}

__attribute__((cold)) void wf_report_refusal(const weft_world *world, const char *call);

static inline bool wf_allows(const weft_world *world, wf_phase last_allowed) {
    return world && wf_phase_of(world) <= last_allowed;
}

/* For a call that destroys one of the world's objects. A type's callback may make it, but the call
 * that ran the callback may still be using the object. So there this sets the object's `*ended`,
 * after which it must call none of its callbacks, and returns true. The next call between runs
 * that needs an idle world frees the object before it does anything else. */
static inline bool wf_defer_destroy(weft_world *world, bool *ended) {
    if (wf_phase_of(world) != WF_SEALED) return false;
    *ended = world->has_ended_objects = true;
    return true;
}

__attribute__((cold)) void wf_free_ended_objects(weft_world *world);

/* The first step of every public function that takes a world. */
static inline weft_status wf_enter(const weft_world *world, wf_phase last_allowed,
                                   const char *call) {
    if (WF_UNLIKELY(!wf_allows(world, last_allowed))) {
        wf_report_refusal(world, call);
        return world ? WEFT_ERR_BUSY : WEFT_ERR_INVALID;
    }
    /* Only calls that change the world need it idle, so it is not really const. */
    if (last_allowed == WF_IDLE && WF_UNLIKELY(world->has_ended_objects))
        wf_free_ended_objects((weft_world *)world);
    return WEFT_OK;
}

__attribute__((cold)) weft_status wf_refuse_presentation(const weft_world *world, const char *call,
                                                         const wf_type *written);

static inline bool wf_forbids_game_changes(const weft_world *world) {
    return world->role == WF_PRESENTING || world->polled == WF_POLLED_RESTORE;
}

static inline bool wf_minds_game_changes(const weft_world *world) {
    return world->role == WF_PRESENTING || world->polled != WF_POLLED_NOTHING;
}

/* Refuses a change, or notes it. `written` may be NULL. */
__attribute__((cold)) weft_status wf_vet_game_change(const weft_world *world, const char *call,
                                                     const wf_type *written);

/* For a call that changes the game whatever its arguments. */
static inline weft_status wf_check_game_change(const weft_world *world, const char *call) {
    return WF_UNLIKELY(wf_minds_game_changes(world)) ? wf_vet_game_change(world, call, NULL)
                                                     : WEFT_OK;
}

/* The first step of such a call. */
static inline weft_status wf_enter_game(const weft_world *world, wf_phase last_allowed,
                                        const char *call) {
    const weft_status status = wf_enter(world, last_allowed, call);
    return status == WEFT_OK ? wf_check_game_change(world, call) : status;
}

/* For the world's own thread. */
static inline bool wf_is_running(const weft_world *world) {
    return atomic_load_explicit(&world->run.active, memory_order_relaxed);
}

static inline bool wf_has_commands(const weft_world *world) {
    return world->commands.lane.chain.first;
}

/* Whether a sync point has anything to do. */
static inline bool wf_needs_flush(const weft_world *world) {
    return wf_has_commands(world) || world->sync_listeners;
}

static inline wf_archetype *wf_archetype_at(const weft_world *world, uint32_t id) {
    return world->catalog.all.items[id];
}

#endif
