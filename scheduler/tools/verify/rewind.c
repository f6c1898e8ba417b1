#include "scheduler/tools/verify/rewind.h"

#include <weft/file.h>

static weft_status begin_stretch(wf_trial *trial) {
    wf_replayed_stretch *stretch = &trial->stretch;
    stretch->start = trial->moments;
    stretch->length = stretch->length % trial->desc->rollback_depth + 1;
    stretch->replaying = false;
    if (stretch->snapshot) return weft_snapshot_update(stretch->snapshot, trial->world);
    stretch->snapshot = weft_snapshot_create(trial->world);
    return stretch->snapshot ? WEFT_OK : trial->reported;
}

/* Each frame is played twice, in stretches of 1, 2 and so on up to the depth. */
static weft_status roll_back(wf_trial *trial, uint64_t count) {
    wf_replayed_stretch *stretch = &trial->stretch;
    if (!stretch->snapshot) return begin_stretch(trial);
    const bool at_end = trial->moments == count;
    if (!at_end && trial->moments < stretch->start + stretch->length) return WEFT_OK;
    if (stretch->replaying) return at_end ? WEFT_OK : begin_stretch(trial);
    stretch->replaying = true;
    trial->moments = stretch->start;
    return weft_snapshot_restore(trial->world, stretch->snapshot);
}

typedef struct saved_world {
    const weft_allocator *allocator;
    WF_VECTOR(char) bytes;
    size_t read;
    bool starved;
} saved_world;

/* A failed write would be reported as the system's fault, so this one keeps it for the caller. */
static bool put_bytes(const void *bytes, size_t size, void *stream) {
    saved_world *saved = stream;
    const size_t count = saved->bytes.count;
    saved->starved = saved->starved || !WF_RESERVE(saved->allocator, &saved->bytes, count + size);
    if (saved->starved) return true;
    memcpy(saved->bytes.items + count, bytes, size);
    saved->bytes.count += size;
    return true;
}

static size_t get_bytes(void *bytes, size_t capacity, void *stream) {
    saved_world *saved = stream;
    const size_t size = wf_min(capacity, saved->bytes.count - saved->read);
    memcpy(bytes, saved->bytes.items + saved->read, size);
    saved->read += size;
    return size;
}

/* As in a later process: the world has been set up, and has run no frame. */
static weft_status reload(wf_trial *trial) {
    saved_world saved = {.allocator = &trial->desc->world.allocator};
    weft_status status =
        weft_world_save_with(trial->world, &(weft_save_desc){.write = put_bytes, .stream = &saved});
    if (saved.starved) status = wf_verify_out_of_memory(trial->desc);
    if (status == WEFT_OK) status = wf_trial_start_over(trial);
    if (status == WEFT_OK)
        status = weft_world_load_with(
            trial->world,
            &(weft_load_desc){.read = get_bytes, .stream = &saved, .size_limit = SIZE_MAX});
    WF_RELEASE(saved.allocator, &saved.bytes);
    return status;
}

weft_status wf_trial_rewind(wf_trial *trial, uint64_t count) {
    if (trial->seeks == WEFT_DIVERGENCE_ROLLBACK) return roll_back(trial, count);
    const uint64_t frames = trial->moments - 1;
    const bool reloads = trial->seeks == WEFT_DIVERGENCE_RELOAD && frames > 0 &&
                         trial->moments < count && frames % trial->desc->reload_period == 0;
    return reloads ? reload(trial) : WEFT_OK;
}
