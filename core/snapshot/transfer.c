#include "core/snapshot/transfer.h"

#include "core/change/entity.h"
#include "core/change/hooks.h"
#include "core/query/resources.h"
#include "core/types/values.h"

static void trim(wf_module *module) {
    wf_transfer *transfer = (wf_transfer *)module;
    const weft_allocator *allocator = &module->world->allocator;
    WF_RELEASE(allocator, &transfer->table_pairs);
    WF_RELEASE(allocator, &transfer->copy_ranges);
    WF_RELEASE(allocator, &transfer->jobs);
    WF_RELEASE(allocator, &transfer->stale);
    WF_RELEASE(allocator, &transfer->types);
    WF_RELEASE(allocator, &transfer->rooms);
    WF_RELEASE(allocator, &transfer->row_ranges);
    WF_RELEASE(allocator, &transfer->taken);
    WF_RELEASE(allocator, &transfer->carried);
    WF_RELEASE(allocator, &transfer->lacking);
    wf_staging_release(&transfer->staging, allocator);
    wf_saved_state_release(&transfer->saved_state, allocator);
}

const wf_module_type wf_transfer_module = {
    .size = sizeof(wf_transfer), .trim = trim, .destroy = trim};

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
    const bool polled = wf_poll_watchers(world);
    wf_error_scope_close(world, scope);
    return polled ? wf_enter_at_rest(world, function) : WEFT_ERR_NO_MEMORY;
}

wf_transfer *wf_transfer_begin(weft_world *world, const char *function, bool restoring, bool deep,
                               wf_synced_version synced) {
    wf_transfer *transfer = wf_built_in(world, &wf_transfer_module);
    transfer->world = world;
    transfer->function = function;
    transfer->restoring = restoring;
    transfer->deep = deep;
    /* After a clear an id may stand for another entity. */
    if (synced.clears != world->version) synced.mark = 0;
    transfer->synced = synced;
    transfer->table_pairs.count = transfer->copy_ranges.count = transfer->jobs.count = 0;
    transfer->rooms.count = transfer->rooms_taken = 0;
    transfer->row_ranges.count = 0;
    transfer->taken.count = transfer->carried.count = transfer->lacking.count = 0;
    transfer->discard_scope = wf_discard_scope_begin(world);
    return transfer;
}

wf_synced_version wf_transfer_end(wf_transfer *transfer) {
    weft_world *world = transfer->world;
    wf_staging_reset(&transfer->staging, world);
    for (size_t i = transfer->rooms_taken; i < transfer->rooms.count; i++)
        wf_resource_free(&world->allocator, transfer->rooms.items[i].type,
                         transfer->rooms.items[i].storage);
    wf_discard_scope_end(world, transfer->discard_scope);
    const wf_stamp mark = wf_stamps_mark(&world->catalog.stamps);
    return (wf_synced_version){wf_before_write_pointers(&world->catalog, mark), world->version};
}

weft_status wf_transfer_stage(wf_transfer *transfer, const weft_type *type, const void *values,
                              size_t count) {
    if (!count || !wf_transfer_copies(transfer, type)) return WEFT_OK;
    if (type->copy)
        return wf_staging_copy(&transfer->staging, transfer->world, transfer->function, type,
                               values, count);
    return WF_FAIL(transfer->world, WEFT_ERR_INVALID,
                   "%s: the type \"%s\" has .destroy but no .copy; give it one, or make it "
                   ".transient",
                   transfer->function, type->name);
}

const void *wf_transfer_staged(wf_transfer *transfer, const weft_type *type, const void *values,
                               size_t count) {
    return count && wf_transfer_copies(transfer, type)
               ? wf_staging_take(&transfer->staging, type, count)
               : values;
}

bool wf_transfer_make_room(wf_transfer *transfer, const wf_type *type) {
    const weft_allocator *allocator = &transfer->world->allocator;
    if (!WF_RESERVE(allocator, &transfer->rooms, transfer->rooms.count + 1)) return false;
    void *storage = wf_resource_alloc(allocator, type);
    if (storage) WF_PUT(&transfer->rooms, (wf_room){type, storage});
    return storage;
}

void *wf_transfer_take_room(wf_transfer *transfer) {
    return transfer->rooms.items[transfer->rooms_taken++].storage;
}

static bool reserve(wf_staging_buffer *staging, const weft_allocator *allocator, size_t needed) {
    return needed <= staging->capacity ||
           wf_grow_aligned(allocator, &staging->bytes, &staging->capacity, staging->used, needed, 1,
                           WEFT_MAX_ALIGN);
}

/* NULL if there is no memory. */
static wf_staging_run *run_for(wf_staging_buffer *staging, const weft_allocator *allocator,
                               const weft_type *type, size_t count) {
    const size_t offset = wf_round_up(staging->used, type->align);
    if (!reserve(staging, allocator, offset + count * type->size)) return NULL;
    const bool goes_on =
        staging->runs.count && staging->runs.items[staging->runs.count - 1].type == type;
    if (!goes_on && !WF_PUSH(allocator, &staging->runs, (wf_staging_run){type, offset, 0}))
        return NULL;
    staging->used = offset;
    return &staging->runs.items[staging->runs.count - 1];
}

weft_status wf_staging_copy(wf_staging_buffer *staging, weft_world *world, const char *function,
                            const weft_type *type, const void *values, size_t count) {
    wf_staging_run *run = run_for(staging, &world->allocator, type, count);
    if (!run) return WF_FAIL_MEMORY(world, function);
    char *copies = staging->bytes + staging->used;
    size_t made = 0;
    while (made < count && wf_value_copy(world, type, copies + made * type->size,
                                         (const char *)values + made * type->size))
        made++;
    run->count += made;
    staging->used += made * type->size;
    return made == count ? WEFT_OK : wf_report_copy_failure(world, function, type);
}

const void *wf_staging_take(wf_staging_buffer *staging, const weft_type *type, size_t count) {
    const size_t offset = wf_round_up(staging->taken, type->align);
    staging->taken = offset + count * type->size;
    return staging->bytes + offset;
}

void wf_staging_reset(wf_staging_buffer *staging, weft_world *world) {
    for (size_t i = 0; !staging->taken && i < staging->runs.count; i++) {
        const wf_staging_run *run = &staging->runs.items[i];
        wf_values_destroy(world, run->type, staging->bytes + run->offset, run->count);
    }
    staging->used = staging->taken = staging->runs.count = 0;
}

void wf_staging_release(wf_staging_buffer *staging, const weft_allocator *allocator) {
    wf_free(allocator, staging->bytes, staging->capacity);
    WF_RELEASE(allocator, &staging->runs);
    *staging = (wf_staging_buffer){0};
}
