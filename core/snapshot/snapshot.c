/* A snapshot's life. It is attached to its home, which is how it knows that world from others. */
#include "core/snapshot/transfer.h"

bool wf_snapshot_rebind(const weft_snapshot *snapshot) {
    bool alike = true;
    for (size_t i = 0; snapshot->world && i < snapshot->image.types.count; i++) {
        wf_descriptor *kept = &snapshot->image.types.items[i]->own;
        const weft_type *live = &wf_type_by_key(&snapshot->world->types, kept->key)->own.type;
        if (wf_same_ownership(&kept->type, live))
            wf_descriptor_rebind(kept, live);
        else
            alike = false;
    }
    return alike;
}

/* A restore into another world cannot catch up by itself: several threads may be making one. */
static void rebind_type(wf_module *module, const wf_type *live) {
    wf_type *kept = wf_image_find_type(&((weft_snapshot *)module)->image, live->own.key);
    if (kept && wf_same_ownership(&kept->own.type, &live->own.type))
        wf_descriptor_rebind(&kept->own, &live->own.type);
}

static void trim(wf_module *module) {
    wf_image_trim(&((weft_snapshot *)module)->image);
}

/* Presentations remember their events as far back as a restore can go. */
static void note_oldest(weft_world *world) {
    world->oldest_snapshot = 0;
    for (const wf_module *each = world->modules; each; each = each->next) {
        if (each->type->trim != trim) continue;
        const wf_stamp taken = ((const weft_snapshot *)each)->image.now;
        if (!world->oldest_snapshot || taken < world->oldest_snapshot)
            world->oldest_snapshot = taken;
    }
}

/* At the start of its end, so that one of the world's values may own the snapshot. */
static void leave_home(wf_module *module) {
    weft_snapshot *snapshot = (weft_snapshot *)module;
    wf_snapshot_rebind(snapshot);
    wf_module_detach(module);
    if (snapshot->image.now == snapshot->world->oldest_snapshot) note_oldest(snapshot->world);
    snapshot->world = NULL;
}

static void empty(weft_snapshot *snapshot) {
    weft_world *home = snapshot->world;
    if (home) leave_home(&snapshot->module);
    wf_image_release(&snapshot->image, home);
}

static void free_snapshot(weft_snapshot *snapshot) {
    empty(snapshot);
    const weft_allocator allocator = snapshot->allocator;
    wf_free(&allocator, snapshot, sizeof *snapshot);
}

static void detach_or_free(wf_module *module) {
    if (module->pending_destroy)
        free_snapshot((weft_snapshot *)module);
    else
        leave_home(module);
}

static const wf_module_type snapshot_module = {
    .trim = trim, .dispose = detach_or_free, .destroy = detach_or_free, .rebind = rebind_type};

/* Builds a new image beside the old one, which a failure therefore leaves whole. */
static weft_status start_afresh(weft_snapshot *snapshot, weft_world *world, const char *function) {
    if (!wf_stamps_start(world)) return WF_FAIL_MEMORY(world, function);
    wf_image image = wf_image_empty(&world->allocator);
    wf_synced_version synced = {0};
    const weft_status status = wf_capture(&image, world, function, &synced);
    if (status != WEFT_OK) {
        wf_image_release(&image, world);
        return status;
    }
    empty(snapshot);

    snapshot->world = world;
    snapshot->synced = synced;
    snapshot->image = image;
    wf_module_attach(world, &snapshot->module, &snapshot_module);
    if (!world->oldest_snapshot) note_oldest(world);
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
    if (start_afresh(snapshot, world, __func__) == WEFT_OK) return snapshot;
    wf_free(&world->allocator, snapshot, sizeof *snapshot);
    return NULL;
}

static weft_status enter_home(const weft_snapshot *snapshot, const char *function) {
    return snapshot->world ? wf_enter(snapshot->world, WF_ITERATING, function) : WEFT_OK;
}

weft_status weft_snapshot_update(weft_snapshot *snapshot, weft_world *world) {
    weft_status status = wf_enter_to_capture(world, __func__);
    if (status != WEFT_OK) return status;
    if (!snapshot) return WF_FAIL_NULL(world, __func__, "snapshot");
    if (snapshot->world == world && wf_snapshot_rebind(snapshot)) {
        status = wf_capture(&snapshot->image, world, __func__, &snapshot->synced);
        note_oldest(world);
        return status;
    }
    status = enter_home(snapshot, __func__);
    return status == WEFT_OK ? start_afresh(snapshot, world, __func__) : status;
}

weft_status weft_snapshot_restore(weft_world *world, const weft_snapshot *snapshot) {
    const weft_status status = wf_enter_at_rest(world, __func__);
    if (status != WEFT_OK) return status;
    if (!snapshot) return WF_FAIL_NULL(world, __func__, "snapshot");
    /* The accord is no part of what a snapshot holds, and only its home's thread touches it. */
    wf_synced_version none = {0};
    wf_synced_version *synced =
        snapshot->world == world ? &((weft_snapshot *)snapshot)->synced : &none;
    return wf_restore(&snapshot->image, world, __func__, synced);
}

void weft_snapshot_destroy(weft_snapshot *snapshot) {
    if (!snapshot) return;
    if (snapshot->world && wf_defer_destroy(snapshot->world, &snapshot->module.pending_destroy))
        return;
    if (enter_home(snapshot, __func__) == WEFT_OK) free_snapshot(snapshot);
}
