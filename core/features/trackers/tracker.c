/*
 * Trackers and watchers: the public functions, and the rules for who may poll. Each is a module
 * with a value cache. The user polls a tracker, and the world polls a watcher at each sync point.
 */
#include "core/change/hooks.h"
#include "core/exec/access.h"
#include "core/features/trackers/value_cache.h"
#include "core/query/effects.h"
#include "core/types/compare.h"
#include "core/types/values.h"

#include <string.h>

struct weft_tracker {
    wf_module module;

    wf_value_cache cache;
    wf_guard guard;
    weft_change_fn *on_change;
    void *context;
    bool polled_by[2]; /* Whether the game has polled it, and whether a presentation has. */
    bool presents;     /* A presentation made it. */
    bool restored;     /* The world was restored or loaded since the last poll. */
    /* Refuses a poll from a type's callback in a stage, where the world cannot be sealed. */
    bool polling;
    char name[WEFT_MAX_NAME + 1];
};

static weft_tracker *tracker_of(wf_module *module) {
    return (weft_tracker *)(void *)module;
}

static weft_status check_copyable(const weft_world *world, const char *function, const char *name,
                                  const weft_type *type) {
    if (wf_is_copyable(type)) return WEFT_OK;
    return WF_FAIL(
        world, WEFT_ERR_INVALID,
        "%s: the tracker \"%s\" keeps copies of \"%s\", which has .destroy but no .copy; "
        "give the type one",
        function, name, type->name);
}

static weft_status check_comparable(const wf_value_cache *cache, const char *function) {
    if (!cache->tracked)
        return wf_check_comparable(cache->world, function, &cache->type->descriptor.type);
    weft_status status = WEFT_OK;
    for (uint32_t left = cache->tracked; left && status == WEFT_OK; left &= left - 1) {
        const weft_type *nested = cache->fields[__builtin_ctz(left)].type;
        if (nested) status = wf_check_comparable(cache->world, function, nested);
    }
    return status;
}

static weft_status update(weft_tracker *tracker, const char *function, wf_stamp mark) {
    weft_world *world = tracker->cache.world;
    const weft_type *type = &tracker->cache.type->descriptor.type;
    /* A type's callbacks are fixed by its first write, and may be replaced after that. */
    weft_status status = check_copyable(world, function, tracker->name, type);
    if (status == WEFT_OK) status = check_comparable(&tracker->cache, function);
    if (status != WEFT_OK) return status;
    const wf_phase phase = wf_seal(world);
    tracker->polling = true;
    const bool updated = wf_value_cache_update(&tracker->cache, mark);
    tracker->polling = false;
    if (updated) tracker->restored = false;
    wf_unseal(world, phase);
    if (updated) return WEFT_OK;
    return WF_FAIL(world, WEFT_ERR_NO_MEMORY,
                   "%s: the tracker \"%s\" ran out of memory, or the .copy of \"%s\" failed; free "
                   "some and try again",
                   function, tracker->name, type->name);
}

/* The module. */

static bool poll_watcher(wf_module *module) {
    weft_tracker *tracker = tracker_of(module);
    wf_value_cache *cache = &tracker->cache;
    weft_world *world = cache->world;
    if (tracker->module.pending_destroy) return true;
    const weft_status status = update(tracker, "flush", wf_stamps_mark(&world->catalog.stamps));
    if (status != WEFT_OK) return status != WEFT_ERR_NO_MEMORY;
    if (cache->changes.count) {
        const wf_hook_scope scope = wf_hook_scope_begin(world, tracker->name, tracker->presents);
        for (size_t i = 0; i < cache->changes.count && !tracker->module.pending_destroy; i++)
            tracker->on_change(world, &cache->changes.items[i], tracker->context);
        wf_hook_scope_end(world, scope);
    }
    wf_value_cache_drop_changes(cache);
    return true;
}

static void on_despawn(wf_module *module, weft_entity entity) {
    wf_value_cache_mark_despawned(&tracker_of(module)->cache, entity);
}

static void trim(wf_module *module) {
    wf_value_cache_trim(&tracker_of(module)->cache);
}

static void reclaim(wf_module *module, wf_period_end end) {
    (void)end;
    wf_value_cache_reclaim(&tracker_of(module)->cache);
}

static void destroy_values(wf_module *module) {
    wf_value_cache_clear(&tracker_of(module)->cache);
}

static const wf_value_cache *cache_of(const wf_module *module) {
    return &((const weft_tracker *)(const void *)module)->cache;
}

static const char *validate(const wf_module *module) {
    return wf_value_cache_validate(cache_of(module));
}

static const char *holds_copies(const wf_module *module, const wf_type *type) {
    const wf_value_cache *cache = cache_of(module);
    return cache->type == type && wf_value_cache_has_copies(cache) ? "tracker" : NULL;
}

static void on_restore(wf_module *module, const wf_load_context *loading) {
    (void)loading;
    tracker_of(module)->restored = true;
}

static void destroy(wf_module *module) {
    weft_tracker *tracker = tracker_of(module);
    weft_world *world = tracker->cache.world;
    wf_module_unsubscribe(module);
    wf_module_detach(module);
    wf_value_cache_release(&tracker->cache);
    wf_free(&world->allocator, tracker, sizeof *tracker);
}

/* `reset` counts as a despawn: the entity is reported as new, so that what was derived from its
 * value is derived again. */
#define TRACKER_CALLBACKS                                                                   \
    .trim = trim, .reclaim = reclaim, .destroy_values = destroy_values, .destroy = destroy, \
    .despawned = on_despawn, .reset = on_despawn, .holds_copies = holds_copies,             \
    .validate = validate, .load = on_restore

static const wf_module_type tracker_module = {TRACKER_CALLBACKS};
static const wf_module_type watcher_module = {TRACKER_CALLBACKS, .sync = poll_watcher};

/* Creating, replacing and destroying a tracker. */

static weft_status find_fields(wf_value_cache *cache, const char *function,
                               const char *const *paths) {
    const weft_type *type = &cache->type->descriptor.type;
    for (size_t i = 0; i < WEFT_MAX_TRACKED_FIELDS; i++) {
        if (!paths[i]) continue;
        if (!wf_field_find(type, paths[i], &cache->fields[i]))
            return WF_FAIL(cache->world, WEFT_ERR_INVALID,
                           "%s: the type \"%s\" has no field \"%.255s\"; correct the path, or "
                           "declare it in the type's .fields",
                           function, type->name, paths[i]);
        cache->tracked |= UINT32_C(1) << i;
    }
    return WEFT_OK;
}

static weft_status describe(weft_tracker *tracker, const char *function,
                            const weft_tracker_desc *desc) {
    weft_world *world = tracker->cache.world;
    wf_type *type;
    weft_status status = wf_type_declare(world, function, desc->type, &type);
    if (status != WEFT_OK) return status;
    tracker->cache.type = type;
    const char *name = desc->name ? desc->name : wf_type_name(type);
    status = wf_check_name(world, function, "tracker", name);
    if (status != WEFT_OK) return status;
    memcpy(tracker->name, name, strlen(name) + 1);
    if (desc->on_change && desc->guard)
        return WF_FAIL(world, WEFT_ERR_INVALID,
                       "%s: \"%s\" is a watcher, which no system polls; leave its .guard out",
                       function, name);
    status = check_copyable(world, function, name, wf_effective_descriptor(world, desc->type));
    if (status == WEFT_OK) status = find_fields(&tracker->cache, function, desc->fields);
    if (status == WEFT_OK) status = check_comparable(&tracker->cache, function);
    return status == WEFT_OK
               ? wf_guard_init(&tracker->guard, world, function, "tracker", desc->guard)
               : status;
}

static weft_status start(weft_tracker *tracker, const char *function,
                         const weft_tracker_desc *desc) {
    weft_world *world = tracker->cache.world;
    if (!wf_stamps_start(world)) return WF_FAIL_MEMORY(world, function);
    const weft_term terms[WEFT_MAX_TERMS] = {{.type = desc->type, .access = WEFT_ACCESS_WITH}};
    const weft_status status = wf_query_from_terms(world, function, terms, &tracker->cache.query);
    if (status != WEFT_OK) return status;
    tracker->on_change = desc->on_change;
    tracker->context = desc->context;
    tracker->presents = world->role == WF_PRESENTING;
    wf_module_attach(world, &tracker->module, desc->on_change ? &watcher_module : &tracker_module);
    wf_module_subscribe(&tracker->module);
    return WEFT_OK;
}

weft_tracker *weft_tracker_create(weft_world *world, const weft_tracker_desc *desc) {
    static const weft_tracker_desc defaults;
    if (!desc) desc = &defaults;
    if (wf_enter(world, WF_ITERATING, __func__) != WEFT_OK) return NULL;
    weft_tracker *tracker = wf_alloc_zeroed(&world->allocator, sizeof *tracker);
    if (!tracker) {
        (void)WF_FAIL_MEMORY(world, __func__);
        return NULL;
    }
    tracker->cache.world = world;
    const wf_savepoint savepoint = wf_savepoint_of(world);
    weft_status status = describe(tracker, __func__, desc);
    if (status == WEFT_OK) status = start(tracker, __func__, desc);
    if (wf_roll_back_on_failure(world, savepoint, status) == WEFT_OK) return tracker;
    wf_free(&world->allocator, tracker, sizeof *tracker);
    return NULL;
}

static weft_status check_replacement(const weft_tracker *tracker, const char *function,
                                     const weft_tracker_desc *desc) {
    const weft_world *world = tracker->cache.world;
    const weft_status status = wf_enter(world, WF_ITERATING, function);
    if (status != WEFT_OK) return status;
    if (desc && wf_key_of(desc->type) == tracker->cache.type->descriptor.key &&
        !desc->on_change == !tracker->on_change)
        return WEFT_OK;
    return WF_FAIL(world, WEFT_ERR_INVALID,
                   "%s: \"%s\" must keep its .type, and %s .on_change; or make a new tracker",
                   function, tracker->name, tracker->on_change ? "have an" : "have no");
}

weft_status weft_tracker_replace(weft_tracker *tracker, const weft_tracker_desc *desc) {
    if (!tracker) return WF_FAIL_NULL(NULL, __func__, "tracker");
    weft_world *world = tracker->cache.world;
    weft_status status = check_replacement(tracker, __func__, desc);
    if (status != WEFT_OK || !desc) return status;
    const wf_savepoint savepoint = wf_savepoint_of(world);
    weft_tracker changed = *tracker;
    changed.cache.tracked = 0;
    changed.on_change = desc->on_change;
    changed.context = desc->context;
    status = describe(&changed, __func__, desc);
    if (status == WEFT_OK) *tracker = changed;
    return wf_roll_back_on_failure(world, savepoint, status);
}

void weft_tracker_destroy(weft_tracker *tracker) {
    if (!tracker || wf_defer_destroy(tracker->cache.world, &tracker->module.pending_destroy))
        return;
    if (wf_enter(tracker->cache.world, WF_ITERATING, __func__) == WEFT_OK)
        destroy(&tracker->module);
}

/* Polling. */

static weft_status check_poll(const weft_tracker *tracker, const char *function) {
    const weft_world *world = tracker->cache.world;
    if (tracker->on_change)
        return WF_FAIL(world, WEFT_ERR_INVALID,
                       "%s: \"%s\" is a watcher, which the world polls; call weft_flush, or make a "
                       "tracker with no .on_change",
                       function, tracker->name);
    const weft_status status = wf_guard_enter(&tracker->guard, world, function, true);
    if (status != WEFT_OK) return status;
    if (tracker->polling)
        return WF_FAIL(world, WEFT_ERR_BUSY,
                       "%s: \"%s\" is being polled already; do not poll from a type's callback",
                       function, tracker->name);
    const wf_system_context *system = wf_current_system(world);
    const wf_type *type = tracker->cache.type;
    if (!system || wf_terms_grant(system->terms, type->descriptor.key, WF_OTHERS, false))
        return WEFT_OK;
    return WF_FAIL(world, WEFT_ERR_ACCESS,
                   "%s: \"%s\" reads every value of its type, which is not declared; add "
                   "WEFT_READ_OTHERS(%s) to .terms",
                   function, tracker->name, wf_type_name(type));
}

/* Each change is reported once, so a presentation that shared a tracker would take the game's. */
static weft_status claim(weft_tracker *tracker, const char *function) {
    const weft_world *world = tracker->cache.world;
    const bool presents = world->role == WF_PRESENTING;
    if (!presents && !wf_is_running(world)) return WEFT_OK;
    if (tracker->polled_by[!presents])
        return WF_FAIL(
            world, WEFT_ERR_ACCESS,
            "%s: both the game and a presentation poll \"%s\"; give each its own tracker", function,
            tracker->name);
    tracker->polled_by[presents] = true;
    return WEFT_OK;
}

/* The exclusive system of the game that is running, or NULL. */
static const wf_system_context *exclusive_poller(const weft_world *world) {
    return wf_phase_of(world) != WF_SHARED && world->role == WF_PLAYING ? world->commands.system
                                                                        : NULL;
}

/* An exclusive system declares no terms, so it is judged by what it has done before. */
static bool poller_changes_game(const weft_tracker *tracker) {
    const weft_world *world = tracker->cache.world;
    const wf_system_context *exclusive = exclusive_poller(world);
    if (exclusive) return exclusive->changes_after_poll;
    const wf_system_context *system = wf_current_system(world);
    return system && !system->presents &&
           wf_changes_game_besides(world, system, tracker->guard.type);
}

/* A tracker is not rolled back, so after a restore the game would respond to changes that the
 * original frames never saw. */
static weft_status check_restored(const weft_tracker *tracker, const char *function) {
    const weft_world *world = tracker->cache.world;
    if (!tracker->restored || !poller_changes_game(tracker)) return WEFT_OK;
    return WF_FAIL(world, WEFT_ERR_INVALID,
                   "%s: \"%s\" would give a system that changes the game all that a restore or a "
                   "load has replaced; make it a watcher, or poll it yourself before each snapshot "
                   "or save and after each restore or load",
                   function, tracker->name);
}

/* A stamp below that of every write still to come. A low one costs only a second comparison. */
static wf_stamp poll_mark(const wf_value_cache *cache) {
    wf_stamps *stamps = &cache->world->catalog.stamps;
    switch (wf_phase_of(cache->world)) {
    case WF_IDLE:
        return wf_stamps_mark(stamps);
    case WF_SHARED:
        return stamps->now - 1;
    default:
        return cache->since; /* A loop may be under way, with the stamp that it began with. */
    }
}

weft_status weft_tracker_poll(weft_tracker *tracker, const weft_change **changes, size_t *count) {
    if (changes) *changes = NULL;
    if (count) *count = 0;
    if (!tracker) return WF_FAIL_NULL(NULL, __func__, "tracker");
    if (!changes || !count)
        return WF_FAIL_NULL(tracker->cache.world, __func__,
                            changes ? "place for the count" : "place for the changes");
    weft_status status = check_poll(tracker, __func__);
    if (status == WEFT_OK) status = claim(tracker, __func__);
    if (status == WEFT_OK) status = check_restored(tracker, __func__);
    const wf_poll_result polled = tracker->restored ? WF_POLL_RESTORE : WF_POLL_CHANGES;
    if (status == WEFT_OK) status = update(tracker, __func__, poll_mark(&tracker->cache));
    if (status != WEFT_OK) return status;
    weft_world *world = tracker->cache.world;
    if (tracker->cache.changes.count && exclusive_poller(world) && world->poll_result < polled)
        world->poll_result = polled;
    *changes = tracker->cache.changes.items;
    *count = tracker->cache.changes.count;
    return WEFT_OK;
}
