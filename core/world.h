/* The world's parts, and the one rule of what may be done to it when. */
#ifndef WF_WORLD_H
#define WF_WORLD_H

#include "core/call/checks.h"
#include "core/entity/builders.h"
#include "core/flush/flush.h"
#include "core/storage/catalog.h"
#include "core/types/values.h"
#include "core/watch/reaction.h"

/* Each phase allows less than the one before. A function names the last in which it may run. */
typedef enum wf_phase {
    WF_IDLE,      /* Anything. */
    WF_ITERATING, /* No row may be added, removed or moved. */
    WF_HOOKED,    /* In a hook or a watcher: only reading, loops and commands. */
    WF_REPORTING, /* In the error handler or the id provider: only reading. */
    WF_SEALED,    /* Rows are in flux, as in a type's callback: only resources and commands. */
    WF_SHARED,    /* Systems are running, and go through their views. */
} wf_phase;

/* The seam through which a world owns what it does not know: schedules, groups and the like.
 * Any callback but `destroy` may be NULL. Each goes to the latest attachment first. */
typedef struct wf_attachment {
    struct wf_attachment *next;
    struct wf_attachment **link;
    void (*trim)(struct wf_attachment *attachment);
    /* Called for each part of a clear in turn: with WEFT_CLEAR_SYSTEMS before anything else goes,
     * then with WEFT_CLEAR_ENTITIES, and perhaps _NUMBERING, and then with WEFT_CLEAR_RESOURCES,
     * each after those have gone. */
    void (*clear)(struct wf_attachment *attachment, unsigned what);
    /* The world is about to end, and is still whole. */
    void (*dispose)(struct wf_attachment *attachment);
    /* Then, before the resources go: destroys the values that it holds. No attachment is destroyed
     * before the last value has been, since any value may own one. */
    void (*empty)(struct wf_attachment *attachment);
    /* For weft_world_validate: the first invariant that it finds broken, or NULL. */
    const char *(*fault)(const struct wf_attachment *attachment);
    /* What it is, for a message, if it holds copies of the type's values; or else NULL. */
    const char *(*copier)(const struct wf_attachment *attachment, const wf_type *type);
    /* Must detach it. */
    void (*destroy)(struct wf_attachment *attachment);
    const struct wf_keeper *keeper; /* Its part in snapshots and files. See ledger.h. */
} wf_attachment;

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
} wf_run;

/* The iterators that keep the world in WF_ITERATING. They may end in any order. */
typedef struct wf_iterators {
    unsigned open;
    unsigned scopes; /* How many error scopes were open when the first began. */
    uint64_t series; /* Rises when the first begins, so that one left from before can be told. */
} wf_iterators;

/* Some rows of a loop that is dealt to threads. */
typedef struct wf_portion {
    const wf_match *match;
    uint32_t first;
    uint32_t count;
    atomic_bool taken;
} wf_portion;

/* Where a lot of a bulk spawn goes. */
typedef struct wf_site {
    wf_archetype *archetype; /* NULL for a lot of no rows. */
    uint32_t first;
    wf_retired retired; /* Any lot's values may come from there. */
} wf_site;

struct weft_world {
    /* Atomic for the sake of a thread that has no business here and is about to be told so. */
    _Atomic wf_phase phase;
    wf_checks *checks; /* NULL unless the world is checked. */
    wf_interceptor interceptor;
    wf_entities entities;
    wf_catalog catalog;
    wf_types types;
    weft_allocator allocator;
    wf_run run;
    WF_VECTOR(wf_type *) resources; /* In the order in which they were first set. */
    unsigned resources_in_making;   /* Their `init` callbacks may ask for lazy ones. */
    uint64_t aliasing;              /* Rises when keys begin or cease to share an object. */
    bool late_lazy;                 /* A type became lazy after it was met, perhaps by a system. */
    bool ending;                    /* weft_world_destroy has begun. */
    weft_query *queries;
    wf_iterators iterators;
    WF_VECTOR(wf_portion) portions;
    WF_VECTOR(wf_site) sites;
    WF_VECTOR(weft_entity) doomed; /* Those of a bulk despawn. */
    wf_attachment *attachments;
    wf_builders builders;
    struct weft_hook *hooks;
    struct wf_hierarchy *hierarchy; /* NULL until an entity has had a parent. */
    struct wf_events *events;       /* NULL until one is declared or sent. */
    wf_listener *listeners;
    size_t sync_listeners;
    wf_observer observer;
    const char *reacting; /* The name of the hook or watcher that is running, or NULL. */
    wf_suspects suspects;
    weft_id_provider provider;
    uint64_t version;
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

/* The first step of every public function that takes a world. */
static inline weft_status wf_enter(const weft_world *world, wf_phase last_allowed,
                                   const char *call) {
    if (WF_LIKELY(wf_allows(world, last_allowed))) return WEFT_OK;
    wf_report_refusal(world, call);
    return world ? WEFT_ERR_BUSY : WEFT_ERR_INVALID;
}

/* Whether a call that destroys one of the world's objects may leave that to the world, in silence:
 * a value that owns the object is being destroyed because the world ends. */
static inline bool wf_ends_anyway(const weft_world *world) {
    return world->ending && wf_phase_of(world) == WF_SEALED;
}

/* The first step of such a call. False if it has nothing more to do. */
static inline bool wf_enter_to_destroy(const weft_world *world, wf_phase last_allowed,
                                       const char *call) {
    return !wf_ends_anyway(world) && wf_enter(world, last_allowed, call) == WEFT_OK;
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

static inline wf_archetype *wf_archetype_of(const weft_world *world, const wf_slot *slot) {
    return world->catalog.directory.owners.items[wf_slot_segment(slot)];
}

/* NULL if the component is absent or the entity dead. For a split type it points to no bytes. */
static inline void *wf_component_of(const weft_world *world, weft_entity entity, wf_key key) {
    const wf_slot *slot = wf_entity_find(&world->entities, entity);
    if (WF_UNLIKELY(!slot)) return NULL;
    const wf_archetype *archetype = wf_archetype_of(world, slot);
    const wf_column *column = wf_column_of(archetype, key);
    return column ? wf_value_at(wf_place_of(archetype, slot->row), column) : NULL;
}

/* The same for the usual case, through the slot's home and a shortcut. It calls nothing. On false
 * the answer is open. `key` is what wf_cached_key gave for `type`. */
WF_ALWAYS_INLINE bool wf_component_at_once(const weft_world *world, weft_entity entity,
                                           const weft_type *type, wf_key key, void **value) {
    const wf_slot *slot = wf_entity_home(&world->entities, entity);
    if (WF_UNLIKELY(slot->id != entity)) return false;
    const wf_shortcut *shortcut = wf_shortcut_for(&world->catalog.directory, slot, key);
    if (WF_UNLIKELY(!shortcut)) return false;
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): an origin need not lie in any object. */
    *value = (void *)(uintptr_t)(shortcut->origin + slot->row * type->size);
    return true;
}

static inline bool wf_needs_care(const weft_world *world) {
    return world->interceptor.invoke || world->catalog.stamps.on;
}

static inline void wf_invoke(wf_call *call, weft_view_fn *callback) {
    wf_arena *arena = &call->seat->arena;
    const size_t scratch_used = arena->used;
    if (WF_UNLIKELY(wf_needs_care(call->world)))
        wf_invoke_with_care(call, callback);
    else
        callback(&call->view);
    arena->used = scratch_used;
}

/* What a world has learnt so far. A call that fails takes back all that it added since. */
typedef struct wf_baseline {
    uint32_t types;
    uint32_t registrations;
    uint32_t archetypes;
} wf_baseline;

static inline wf_baseline wf_baseline_of(const weft_world *world) {
    return (wf_baseline){(uint32_t)world->types.all.count, world->types.registrations,
                         (uint32_t)world->catalog.all.count};
}

/* Nothing may use the types and archetypes that came after the baseline. */
__attribute__((cold)) void wf_retract(weft_world *world, wf_baseline baseline);

static inline weft_status wf_retract_on_failure(weft_world *world, wf_baseline baseline,
                                                weft_status status) {
    if (status != WEFT_OK) wf_retract(world, baseline);
    return status;
}

void wf_attach(weft_world *world, wf_attachment *attachment);
void wf_detach(const wf_attachment *attachment);
/* Calls `visit` for each attachment. That may attach others, which it skips, and detach any. */
void wf_visit_attachments(weft_world *world,
                          void (*visit)(wf_attachment *attachment, unsigned what), unsigned what);

/* Destroys what the world's own buffer holds, and what that queues in turn. */
void wf_discard_commands(weft_world *world);
/* clear.c: runs the hooks, and ends every entity and every queued command. */
void wf_end_entities(weft_world *world);

/* resources.c: destroys them, the latest first. */
void wf_resources_release(weft_world *world);

#endif
