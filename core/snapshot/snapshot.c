/*
 * The public snapshot functions, and the module that lists a world's snapshots. They are not
 * modules themselves, since each capture and restore walks all of those.
 */
#include "core/change/entity.h"
#include "core/change/hooks.h"
#include "core/snapshot/transfer.h"

static weft_status refuse_commands(const weft_world *world, const char *function) {
    if (wf_has_commands(world))
        return WF_FAIL(
            world, WEFT_ERR_BUSY,
            "%s: commands are still queued on the world's own buffer; call weft_flush or "
            "weft_commands_clear first",
            function);
    if (wf_has_standalone_commands(world))
        return WF_FAIL(world, WEFT_ERR_BUSY,
                       "%s: commands are still queued on a buffer from weft_commands_create; "
                       "call weft_commands_flush or weft_commands_clear first",
                       function);
    return WEFT_OK;
}

weft_status wf_enter_at_rest(const weft_world *world, const char *function) {
    if (world && (atomic_load_explicit(&world->run.active, memory_order_acquire) ||
                  (wf_phase_of(world) == WF_IDLE && world->errors.scopes)))
        return WF_FAIL(world, WEFT_ERR_BUSY,
                       "%s: a schedule or a system of the world is running; call this between runs",
                       function);
    if (world && wf_phase_of(world) == WF_ITERATING)
        return WF_FAIL(world, WEFT_ERR_BUSY, "%s: a loop is under way; let it end first", function);
    const weft_status status = wf_enter(world, WF_IDLE, function);
    return status == WEFT_OK ? refuse_commands(world, function) : status;
}

weft_status wf_enter_to_capture(weft_world *world, const char *function) {
    const weft_status status = wf_enter_at_rest(world, function);
    if (status != WEFT_OK || !world->sync_subscribers) return status;
    const wf_error_scope scope = wf_error_scope_open(world);
    const bool polled = wf_sync_modules(world);
    wf_error_scope_close(world, scope);
    return polled ? wf_enter_at_rest(world, function) : WEFT_ERR_NO_MEMORY;
}

bool wf_snapshot_rebind(const weft_snapshot *snapshot) {
    bool compatible = true;
    for (size_t i = 0; snapshot->world && i < snapshot->image.types.count; i++) {
        wf_descriptor *saved = &snapshot->image.types.items[i]->descriptor;
        const weft_type *live =
            &wf_type_by_key(&snapshot->world->types, saved->key)->descriptor.type;
        if (wf_same_ownership(&saved->type, live))
            wf_descriptor_rebind(saved, live);
        else
            compatible = false;
    }
    return compatible;
}

typedef struct snapshot_list {
    wf_module module;
    weft_snapshot *newest;
} snapshot_list;

extern const wf_module_type wf_snapshots_module;

/* Rebinds at once. A restore into another world cannot do it later, since several threads may be
 * restoring the snapshot together. */
static void rebind_type(wf_module *module, const wf_type *live) {
    for (weft_snapshot *each = ((snapshot_list *)module)->newest; each; each = each->older) {
        wf_type *saved = wf_image_find_type(&each->image, live->descriptor.key);
        if (saved && wf_same_ownership(&saved->descriptor.type, &live->descriptor.type))
            wf_descriptor_rebind(&saved->descriptor, &live->descriptor.type);
    }
}

static void trim(wf_module *module) {
    for (weft_snapshot *each = ((snapshot_list *)module)->newest; each; each = each->older)
        wf_image_trim(&each->image);
}

/* These two keep the world's `oldest_snapshot` right: presentations remember their events as far
 * back as a restore can go. */

static void list_as_newest(weft_snapshot *snapshot) {
    snapshot_list *list = wf_built_in(snapshot->world, &wf_snapshots_module);
    snapshot->older = list->newest;
    snapshot->newer = NULL;
    if (list->newest)
        list->newest->newer = snapshot;
    else
        snapshot->world->oldest_snapshot = snapshot->image.now;
    list->newest = snapshot;
}

static void unlist(const weft_snapshot *snapshot) {
    snapshot_list *list = wf_built_in(snapshot->world, &wf_snapshots_module);
    *(snapshot->newer ? &snapshot->newer->older : &list->newest) = snapshot->older;
    if (snapshot->older)
        snapshot->older->newer = snapshot->newer;
    else
        snapshot->world->oldest_snapshot = snapshot->newer ? snapshot->newer->image.now : 0;
}

static void detach(weft_snapshot *snapshot) {
    wf_snapshot_rebind(snapshot);
    unlist(snapshot);
    snapshot->world = NULL;
}

static void release_image(weft_snapshot *snapshot) {
    weft_world *world = snapshot->world;
    if (world) detach(snapshot);
    wf_image_release(&snapshot->image, world);
}

static void free_snapshot(weft_snapshot *snapshot) {
    release_image(snapshot);
    const weft_allocator allocator = snapshot->allocator;
    wf_free(&allocator, snapshot, sizeof *snapshot);
}

/* The world is sealed while values are destroyed, so they can only mark other snapshots. */
static void sweep(wf_module *module) {
    for (weft_snapshot *each = ((snapshot_list *)module)->newest, *older; each; each = older) {
        older = each->older;
        if (wf_destroy_is_due(module->world, each->pending_destroy)) free_snapshot(each);
    }
}

/* A world that is being destroyed calls this first, since one of its values may own a snapshot. */
static void detach_or_free_all(wf_module *module) {
    for (weft_snapshot *each = ((snapshot_list *)module)->newest, *older; each; each = older) {
        older = each->older;
        (each->pending_destroy ? free_snapshot : detach)(each);
    }
}

const wf_module_type wf_snapshots_module = {.size = sizeof(snapshot_list),
                                            .trim = trim,
                                            .dispose = detach_or_free_all,
                                            .sweep = sweep,
                                            .destroy = detach_or_free_all,
                                            .rebind = rebind_type};

/* Builds a new image before releasing the old one, so that a failure leaves the
 * snapshot unchanged. */
static weft_status capture_anew(weft_snapshot *snapshot, weft_world *world, const char *function) {
    if (!wf_stamps_start(world)) return WF_FAIL_MEMORY(world, function);
    wf_image image = wf_image_empty(&world->allocator);
    wf_synced_version synced = {0};
    const weft_status status = wf_capture(&image, world, function, &synced);
    if (status != WEFT_OK) {
        wf_image_release(&image, world);
        return status;
    }
    release_image(snapshot);

    snapshot->world = world;
    snapshot->synced = synced;
    snapshot->image = image;
    list_as_newest(snapshot);
    return WEFT_OK;
}

weft_snapshot *weft_snapshot_create(weft_world *world) {
    if (wf_enter_to_capture(world, __func__) != WEFT_OK) return NULL;
    weft_snapshot *snapshot = wf_alloc_zeroed(&world->allocator, sizeof *snapshot);
    if (!snapshot) {
        (void)WF_FAIL_MEMORY(world, __func__);
        return NULL;
    }
    snapshot->allocator = world->allocator;
    snapshot->image = wf_image_empty(&world->allocator);
    if (capture_anew(snapshot, world, __func__) == WEFT_OK) return snapshot;
    wf_free(&world->allocator, snapshot, sizeof *snapshot);
    return NULL;
}

static weft_status enter_own_world(const weft_snapshot *snapshot, const char *function) {
    return snapshot->world ? wf_enter(snapshot->world, WF_ITERATING, function) : WEFT_OK;
}

weft_status weft_snapshot_update(weft_snapshot *snapshot, weft_world *world) {
    weft_status status = wf_enter_to_capture(world, __func__);
    if (status != WEFT_OK) return status;
    if (!snapshot) return WF_FAIL_NULL(world, __func__, "snapshot");
    if (snapshot->world == world && wf_snapshot_rebind(snapshot)) {
        status = wf_capture(&snapshot->image, world, __func__, &snapshot->synced);
        if (status != WEFT_OK) return status;
        unlist(snapshot);
        list_as_newest(snapshot);
        return WEFT_OK;
    }
    status = enter_own_world(snapshot, __func__);
    return status == WEFT_OK ? capture_anew(snapshot, world, __func__) : status;
}

weft_status weft_snapshot_restore(weft_world *world, const weft_snapshot *snapshot) {
    const weft_status status = wf_enter_at_rest(world, __func__);
    if (status != WEFT_OK) return status;
    if (!snapshot) return WF_FAIL_NULL(world, __func__, "snapshot");
    /* The cast is safe: `synced` is no part of the snapshot's value, and only its own world's
     * thread uses it. */
    wf_synced_version none = {0};
    wf_synced_version *synced =
        snapshot->world == world ? &((weft_snapshot *)snapshot)->synced : &none;
    return wf_restore(&snapshot->image, world, __func__, synced);
}

void weft_snapshot_destroy(weft_snapshot *snapshot) {
    if (!snapshot) return;
    if (snapshot->world && wf_defer_destroy(snapshot->world, &snapshot->pending_destroy)) return;
    if (enter_own_world(snapshot, __func__) == WEFT_OK) free_snapshot(snapshot);
}
