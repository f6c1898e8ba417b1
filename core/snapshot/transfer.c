#include "core/snapshot/transfer.h"

#include "core/resources/resources.h"

static void trim(wf_attachment *attachment) {
    wf_transfer *transfer = (wf_transfer *)attachment;
    const weft_allocator *allocator = &transfer->world->allocator;
    WF_RELEASE(allocator, &transfer->twins);
    WF_RELEASE(allocator, &transfer->hauls);
    WF_RELEASE(allocator, &transfer->jobs);
    WF_RELEASE(allocator, &transfer->stale);
    WF_RELEASE(allocator, &transfer->types);
    WF_RELEASE(allocator, &transfer->rooms);
    WF_RELEASE(allocator, &transfer->stretches);
    WF_RELEASE(allocator, &transfer->taken);
    WF_RELEASE(allocator, &transfer->carried);
    WF_RELEASE(allocator, &transfer->lacking);
    wf_stash_release(&transfer->stash, allocator);
    wf_ledger_release(&transfer->ledger, allocator);
}

static void destroy(wf_attachment *attachment) {
    weft_world *world = ((wf_transfer *)attachment)->world;
    trim(attachment);
    wf_detach(attachment);
    wf_free(&world->allocator, attachment, sizeof(wf_transfer));
}

static wf_transfer *transfer_of(weft_world *world) {
    for (wf_attachment *attachment = world->attachments; attachment; attachment = attachment->next)
        if (attachment->destroy == destroy) return (wf_transfer *)attachment;
    wf_transfer *transfer = wf_alloc_zeroed(&world->allocator, sizeof *transfer);
    if (!transfer) return NULL;
    transfer->attachment = (wf_attachment){.trim = trim, .destroy = destroy};
    transfer->world = world;
    wf_attach(world, &transfer->attachment);
    return transfer;
}

weft_status wf_enter_at_rest(const weft_world *world, const char *call) {
    if (world && (atomic_load_explicit(&world->run.active, memory_order_acquire) ||
                  (wf_phase_of(world) == WF_IDLE && world->errors.scopes)))
        return WF_FAIL(world, WEFT_ERR_BUSY,
                       "%s: a schedule or a system of the world is running; call this between runs",
                       call);
    if (world && wf_phase_of(world) == WF_ITERATING)
        return WF_FAIL(world, WEFT_ERR_BUSY, "%s: a loop is under way; let it end first", call);
    const weft_status status = wf_enter(world, WF_IDLE, call);
    return status == WEFT_OK ? wf_refuse_commands(world, call) : status;
}

weft_status wf_enter_to_capture(weft_world *world, const char *call) {
    const weft_status status = wf_enter_at_rest(world, call);
    if (status != WEFT_OK || !world->sync_listeners) return status;
    const wf_scope scope = wf_scope_open(world);
    const bool polled = wf_poll_watchers(world);
    wf_scope_close(world, scope);
    return polled ? wf_enter_at_rest(world, call) : WEFT_ERR_NO_MEMORY;
}

wf_transfer *wf_transfer_begin(weft_world *world, const char *call, bool restoring, bool deep,
                               wf_accord accord) {
    wf_transfer *transfer = transfer_of(world);
    if (!transfer) {
        (void)WF_FAIL_MEMORY(world, call);
        return NULL;
    }
    transfer->call = call;
    transfer->restoring = restoring;
    transfer->deep = deep;
    /* After a clear an id may stand for another entity. */
    if (accord.clears != world->version) accord.mark = 0;
    transfer->accord = accord;
    transfer->twins.count = transfer->hauls.count = transfer->jobs.count = 0;
    transfer->rooms.count = transfer->rooms_taken = 0;
    transfer->stretches.count = 0;
    transfer->taken.count = transfer->carried.count = transfer->lacking.count = 0;
    transfer->hush = wf_hush_begin(world);
    return transfer;
}

wf_accord wf_transfer_end(wf_transfer *transfer) {
    weft_world *world = transfer->world;
    wf_stash_reset(&transfer->stash, world);
    for (size_t i = transfer->rooms_taken; i < transfer->rooms.count; i++)
        wf_resource_free(&world->allocator, transfer->rooms.items[i].type,
                         transfer->rooms.items[i].storage);
    wf_hush_end(world, transfer->hush);
    const wf_stamp mark = wf_stamps_mark(&world->catalog.stamps);
    return (wf_accord){wf_before_write_pointers(&world->catalog, mark), world->version,
                       world->hierarchy ? world->hierarchy->version : 0};
}

weft_status wf_transfer_stage(wf_transfer *transfer, const weft_type *type, const void *values,
                              size_t count) {
    if (!count || !wf_transfer_copies(transfer, type)) return WEFT_OK;
    if (type->copy)
        return wf_stash_copy(&transfer->stash, transfer->world, transfer->call, type, values,
                             count);
    return WF_FAIL(transfer->world, WEFT_ERR_INVALID,
                   "%s: the type \"%s\" has .destroy but no .copy; give it one, or make it "
                   ".transient",
                   transfer->call, type->name);
}

const void *wf_transfer_staged(wf_transfer *transfer, const weft_type *type, const void *values,
                               size_t count) {
    return count && wf_transfer_copies(transfer, type)
               ? wf_stash_take(&transfer->stash, type, count)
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
