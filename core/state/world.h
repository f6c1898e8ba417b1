/* The world's parts, and the one rule of what may be done to it when. */
#ifndef WF_STATE_WORLD_H
#define WF_STATE_WORLD_H

#include "core/state/parts.h"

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
typedef enum wf_poll_result { WF_POLL_NOTHING, WF_POLL_CHANGES, WF_POLL_RESTORE } wf_poll_result;

struct weft_world {
    /* Atomic for the sake of a thread that has no business here and is about to be told so. */
    _Atomic wf_phase phase;
    wf_role role;
    wf_poll_result poll_result;
    bool changed_after_poll; /* That system has changed the game since. */
    bool presents_in_game; /* A presentation's hook or watcher is reacting to the game's change. */
    struct wf_checks *checks; /* NULL unless the world is checked. */
    wf_interceptor interceptor;
    wf_entities entities;
    wf_catalog catalog;
    wf_types types;
    weft_allocator allocator;
    wf_run run;
    WF_VECTOR(wf_type *) resources; /* In the order in which they were first set. */
    unsigned resource_init_depth;   /* Their `init` callbacks may ask for lazy ones. */
    size_t resources_reserved;      /* The list keeps room for those that a restore will add. */
    WF_VECTOR(wf_placeholder) placeholders;
    wf_protected_resources protected_resources;
    uint64_t aliasing;         /* Rises when keys begin or cease to share an object. */
    bool late_lazy;            /* A type became lazy after it was met, perhaps by a system. */
    bool started;              /* It has been run, saved or loaded. */
    bool destroying;           /* weft_world_destroy has begun. */
    bool has_pending_destroys; /* See wf_defer_destroy. */
    uint64_t sweep_count;      /* How often those have been freed. */
    weft_query *queries;
    wf_iterators iterators;
    struct wf_module *modules;   /* The newest first. See module.h. */
    struct wf_module *built_ins; /* The end of that list. */
    struct wf_module *subscribers;
    size_t sync_subscribers; /* Those of them that have `sync`. */
    wf_builders builders;
    WF_VECTOR(wf_type *) wanted_types;
    wf_spawn_hint spawn_hint;
    struct weft_hook *hooks;
    struct wf_hierarchy *hierarchy; /* NULL until an entity has had a parent. */

    wf_observer observer;
    const char *running_hook; /* The name of the hook or watcher that is running, or NULL. */
    weft_cause cause;         /* Why they are called. */
    wf_command_sources command_sources;
    weft_id_provider provider;
    uint64_t version;
    wf_stamp oldest_snapshot; /* When it was taken; 0 if the world has none. */
    weft_commands commands;
    wf_command_writer writer;
    struct wf_round *round;
    wf_errors errors;
    wf_pages pages;
    wf_thread_contexts threads;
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
typedef struct wf_read_only_scope {
    wf_phase phase;
    wf_buffer_mode mode;
} wf_read_only_scope;

static inline wf_read_only_scope wf_read_only_begin(weft_world *world) {
    const wf_read_only_scope read_only = {wf_raise_phase(world, WF_REPORTING),
                                          world->commands.mode};
    world->commands.mode = WF_CLOSED;
    return read_only;
}

static inline void wf_read_only_end(weft_world *world, wf_read_only_scope read_only) {
    world->commands.mode = read_only.mode;
    wf_restore_phase(world, read_only.phase);
}

__attribute__((cold)) void wf_report_refusal(const weft_world *world, const char *function);

static inline bool wf_allows(const weft_world *world, wf_phase last_allowed) {
    return world && wf_phase_of(world) <= last_allowed;
}

/* 0 in a live object. Otherwise the number of the sweep that is to free it. */
typedef uint64_t wf_destroy_mark;

/* For a call that destroys one of the world's objects. A type's callback may make it, but the call
 * that ran the callback may still be using the object. So there this sets the object's `*ended`,
 * after which it must call none of its callbacks, and returns true. The next call between runs
 * that needs an idle world frees the object before it does anything else. */
static inline bool wf_defer_destroy(weft_world *world, wf_destroy_mark *ended) {
    if (wf_phase_of(world) != WF_SEALED) return false;
    *ended = world->sweep_count + 1;
    world->has_pending_destroys = true;
    return true;
}

/* The values that a sweep destroys may end further objects. Those wait for the next call, since one
 * of them may be an argument of this call. */
static inline bool wf_destroy_is_due(const weft_world *world, wf_destroy_mark ended) {
    return ended && ended <= world->sweep_count;
}

__attribute__((cold)) void wf_sweep_pending_destroys(weft_world *world);

/* The first step of every public function that takes a world. */
static inline weft_status wf_enter(const weft_world *world, wf_phase last_allowed,
                                   const char *function) {
    if (WF_UNLIKELY(!wf_allows(world, last_allowed))) {
        wf_report_refusal(world, function);
        return world ? WEFT_ERR_BUSY : WEFT_ERR_INVALID;
    }
    /* Only calls that change the world need it idle, so it is not really const. */
    if (last_allowed == WF_IDLE && WF_UNLIKELY(world->has_pending_destroys))
        wf_sweep_pending_destroys((weft_world *)world);
    return WEFT_OK;
}

__attribute__((cold)) weft_status wf_refuse_presentation(const weft_world *world,
                                                         const char *function, const char *written);

static inline bool wf_forbids_game_changes(const weft_world *world) {
    return world->role == WF_PRESENTING || world->poll_result == WF_POLL_RESTORE;
}

static inline bool wf_observes_game_changes(const weft_world *world) {
    return world->role == WF_PRESENTING || world->poll_result != WF_POLL_NOTHING;
}

/* Refuses a change, or notes it. `written` is the name of a type, or NULL. */
__attribute__((cold)) weft_status
wf_check_game_change_slow(const weft_world *world, const char *function, const char *written);

/* For a call that changes the game whatever its arguments. */
static inline weft_status wf_check_game_change(const weft_world *world, const char *function) {
    return WF_UNLIKELY(wf_observes_game_changes(world))
               ? wf_check_game_change_slow(world, function, NULL)
               : WEFT_OK;
}

/* The first step of such a call. */
static inline weft_status wf_enter_game(const weft_world *world, wf_phase last_allowed,
                                        const char *function) {
    const weft_status status = wf_enter(world, last_allowed, function);
    return status == WEFT_OK ? wf_check_game_change(world, function) : status;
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
    return wf_has_commands(world) || world->sync_subscribers;
}

static inline wf_archetype *wf_archetype_at(const weft_world *world, uint32_t id) {
    return world->catalog.all.items[id];
}

void wf_note_command_source(wf_command_sources *sources, const char *name);

#endif
