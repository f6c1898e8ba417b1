/*
 * The public snapshot functions. A snapshot is a module of the world that it was taken from, which
 * is how it tells that world from others.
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

/* Rebinds at once. A restore into another world cannot do it later, since several threads may be
 * restoring the snapshot together. */
static void rebind_type(wf_module *module, const wf_type *live) {
    wf_type *saved = wf_image_find_type(&((weft_snapshot *)module)->image, live->descriptor.key);
    if (saved && wf_same_ownership(&saved->descriptor.type, &live->descriptor.type))
        wf_descriptor_rebind(&saved->descriptor, &live->descriptor.type);
}

static void trim(wf_module *module) {
    wf_image_trim(&((weft_snapshot *)module)->image);
}

/* Presentations need the oldest snapshot's stamp: they remember their events as far back as a
 * restore can go. */
static void update_oldest(weft_world *world) {
    world->oldest_snapshot = 0;
    for (const wf_module *each = world->modules; each; each = each->next) {
        if (each->type->trim != trim) continue;
        const wf_stamp taken = ((const weft_snapshot *)each)->image.now;
        if (!world->oldest_snapshot || taken < world->oldest_snapshot)
            world->oldest_snapshot = taken;
    }
}

/* A world that is being destroyed calls this first, since one of its values may own
 * the snapshot. */
static void detach(wf_module *module) {
    weft_snapshot *snapshot = (weft_snapshot *)module;
    wf_snapshot_rebind(snapshot);
    wf_module_detach(module);
    if (snapshot->image.now == snapshot->world->oldest_snapshot) update_oldest(snapshot->world);
    snapshot->world = NULL;
}

static void release_image(weft_snapshot *snapshot) {
    weft_world *world = snapshot->world;
    if (world) detach(&snapshot->module);
    wf_image_release(&snapshot->image, world);
}

static void free_snapshot(weft_snapshot *snapshot) {
    release_image(snapshot);
    const weft_allocator allocator = snapshot->allocator;
    wf_free(&allocator, snapshot, sizeof *snapshot);
}

static void detach_or_free(wf_module *module) {
    if (module->pending_destroy)
        free_snapshot((weft_snapshot *)module);
    else
        detach(module);
}

static const wf_module_type snapshot_module = {
    .trim = trim, .dispose = detach_or_free, .destroy = detach_or_free, .rebind = rebind_type};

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
    wf_module_attach(world, &snapshot->module, &snapshot_module);
    if (!world->oldest_snapshot) update_oldest(world);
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
        update_oldest(world);
        return status;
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
    if (snapshot->world && wf_defer_destroy(snapshot->world, &snapshot->module.pending_destroy))
        return;
    if (enter_own_world(snapshot, __func__) == WEFT_OK) free_snapshot(snapshot);
}
