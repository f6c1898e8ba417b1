/* The world's struct, and the phases and roles that decide which calls it allows. */
#ifndef WF_STATE_WORLD_H
#define WF_STATE_WORLD_H

#include "core/state/parts.h"

#include <weft/hook.h>

/* What the world is in the middle of. Each phase allows less than the one before, so a function
 * passes wf_enter the last phase in which it may run. */
typedef enum wf_phase {
    WF_IDLE,      /* Anything. */
    WF_ITERATING, /* No row may be added, removed or moved. */
    WF_HOOKED,    /* In a hook or a watcher: only reading, loops and commands. */
    WF_REPORTING, /* In the error handler or the id provider: only reading. */
    WF_SEALED,    /* Rows are half changed, as in a type's callback: only resources and commands. */
    WF_SHARED,    /* Systems are running, and go through their views. */
} wf_phase;

/* On whose behalf the user's code runs. */
typedef enum wf_role {
    WF_PLAYING,
    WF_PRESENTING, /* Changes to the game are refused. */
    WF_DISCARDING, /* Changes to the game are discarded, as in the hooks that a load calls. */
} wf_role;

/* What polls of trackers have reported to the game's running exclusive system. Trackers are not
 * rolled back, so a change to the game in response to a poll cannot be right after a restore. */
typedef enum wf_poll_result { WF_POLL_NOTHING, WF_POLL_CHANGES, WF_POLL_RESTORE } wf_poll_result;

/* Members are grouped by the layer that owns them. Those that every call reads come first. */
struct weft_world {
    /* state/: what is allowed now. */

    /* Only the world's own thread writes it. It is atomic so that a call from another thread can
     * read it, and be refused. */
    _Atomic wf_phase phase;
    wf_role role;
    wf_poll_result poll_result; /* WF_POLL_NOTHING outside an exclusive system. */
    bool changed_after_poll;    /* That system has changed the game since the poll. */
    bool presents_in_game; /* A presentation's hook or watcher is reacting to a game's change. */

    /* exec/: checked mode. */

    struct wf_checks *checks;   /* NULL unless the world is checked. */
    wf_interceptor interceptor; /* All zero if callbacks are called directly. */

    /* storage/ and types/. No row is added, removed or moved during a stage. */

    wf_entities entities;           /* From an id to its row. Each row has exactly one slot. */
    wf_catalog catalog;             /* The archetypes, which hold the rows. */
    wf_types types;                 /* Every type that an archetype, a query or a resource names. */
    weft_allocator allocator;       /* For all that the world owns, and the world itself. */
    weft_id_provider provider;      /* All zero if ids come from `entities.next_id`. */
    struct wf_hierarchy *hierarchy; /* The parent table. NULL until an entity has had a parent. */

    /* query/ */

    weft_query *queries; /* A list, newest first. Each has a match for every archetype that fits. */
    /* The types that have a resource, in the order in which they were first set. */
    WF_VECTOR(wf_type *) resources;
    uint64_t aliasing; /* Rises when resource types start or stop sharing an object. */

    /* exec/ */

    wf_run run;             /* The frame that is running. */
    wf_iterators iterators; /* The user's open iterators. */
    /* How many resources' `init` callbacks are running. They nest, since one may ask for a lazy
     * resource. `resources` keeps room for each of them. */
    unsigned resource_init_depth;
    size_t resources_reserved; /* `resources` also keeps room for this many that a restore adds. */
    WF_VECTOR(wf_placeholder) placeholders;     /* Lazy resources made outside WF_PLAYING. */
    wf_protected_resources protected_resources; /* Empty in WF_PLAYING. */
    bool late_lazy; /* A type became lazy after it was declared, perhaps by a system's terms. */
    bool started;   /* The world has been run, saved or loaded. */

    /* change/ */

    struct wf_round *round;            /* The flush's working state, which is a built-in module. */
    WF_VECTOR(wf_type *) wanted_types; /* Temporary: the types of an archetype about to be made. */
    wf_builders builders;              /* The user's entity builders. */
    struct weft_hook *hooks;           /* A list. */
    uint64_t hooks_created;
    const char *running_hook; /* The name of the hook or watcher being called, or NULL. */
    weft_cause cause;         /* Why hooks and watchers are being called. */
    wf_observer observer;     /* All zero unless a profiler times them. */

    /* snapshot/ and world/ */

    wf_stamp oldest_snapshot; /* When the oldest live snapshot was taken; 0 if there is none. */
    uint64_t clear_count;
    bool destroying; /* weft_world_destroy has begun. */

    /* state/: modules (module.h) and deferred destruction (wf_defer_destroy). */

    struct wf_module *modules;     /* A list, newest first. */
    struct wf_module *built_ins;   /* The tail of that list, which never changes. */
    struct wf_module *subscribers; /* Those notified of changes, in the order of subscribing. */
    struct wf_module **subscribers_end; /* The last one's link to the next. */
    size_t sync_subscribers;            /* How many subscribers have `sync`. */
    bool has_pending_destroys;          /* An object may be waiting for the next sweep. */
    uint64_t sweep_count;               /* How many sweeps have begun. */

    /* commands/ */

    /* The world's own buffer, which a flush applies. Lanes join it at the end of each stage. */
    weft_commands commands;
    wf_command_writer writer; /* That of `commands`. */
    wf_command_sources command_sources;
    wf_pages pages; /* The free pages, which all threads share. */

    /* state/: errors (errors.h). These are large, and so come last. */

    wf_thread_contexts threads; /* At least one. The first is the caller's. */
    wf_errors errors;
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

/* This pair goes around a type's callbacks. `world` may be NULL, and is const since the pair leaves
 * it unchanged. During a stage the phase is already higher, so neither writes anything. */
static inline wf_phase wf_seal(const weft_world *world) {
    return world ? wf_raise_phase((weft_world *)world, WF_SEALED) : WF_SHARED;
}

static inline void wf_unseal(const weft_world *world, wf_phase before) {
    if (world && before < WF_SEALED) wf_restore_phase((weft_world *)world, before);
}

/* Goes around a callback that may only read, since the function that calls it is half done. */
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

/* 0 in a live object. Otherwise the number of the sweep that will free it. */
typedef uint64_t wf_destroy_mark;

/* For a function that destroys one of the world's objects. A type's callback may call it while the
 * code that ran the callback still uses the object. In that case this sets the object's `*mark` and
 * returns true, and the object must call none of its callbacks from then on. The next function
 * between runs that needs an idle world begins with a sweep, which frees the object. */
static inline bool wf_defer_destroy(weft_world *world, wf_destroy_mark *mark) {
    if (wf_phase_of(world) != WF_SEALED) return false;
    *mark = world->sweep_count + 1;
    world->has_pending_destroys = true;
    return true;
}

/* The values that a sweep destroys may mark further objects. Those wait for the next sweep, since
 * one of them may be an argument of the function that is sweeping. */
static inline bool wf_destroy_is_due(const weft_world *world, wf_destroy_mark mark) {
    return mark && mark <= world->sweep_count;
}

__attribute__((cold)) void wf_sweep_pending_destroys(weft_world *world);

/* The first step of every public function that takes a world. */
static inline weft_status wf_enter(const weft_world *world, wf_phase last_allowed,
                                   const char *function) {
    if (WF_UNLIKELY(!wf_allows(world, last_allowed))) {
        wf_report_refusal(world, function);
        return world ? WEFT_ERR_BUSY : WEFT_ERR_INVALID;
    }
    /* Only functions that change the world need it idle, so the cast is safe. */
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

/* Refuses a change to the game, or records it. `written` is a type's name, or NULL. */
__attribute__((cold)) weft_status
wf_check_game_change_slow(const weft_world *world, const char *function, const char *written);

/* For a function that changes the game whatever its arguments. */
static inline weft_status wf_check_game_change(const weft_world *world, const char *function) {
    return WF_UNLIKELY(wf_observes_game_changes(world))
               ? wf_check_game_change_slow(world, function, NULL)
               : WEFT_OK;
}

/* The first step of such a function. */
static inline weft_status wf_enter_game(const weft_world *world, wf_phase last_allowed,
                                        const char *function) {
    const weft_status status = wf_enter(world, last_allowed, function);
    return status == WEFT_OK ? wf_check_game_change(world, function) : status;
}

/* Only for the world's own thread, since the load is relaxed. */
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

/* Adds `name` unless it is listed. If the list is full, it replaces the last. */
void wf_note_command_source(wf_command_sources *sources, const char *name);

#endif
