/*
 * Hooks and watchers in a load or a restore. They see the old entities end and the new ones begin,
 * so that what they keep outside the world follows. The saved state already has their effects on
 * the game, so those are discarded: commands and sends at once, and writes by putting the saved
 * values back.
 */
#include "core/change/entity.h"
#include "core/change/hooks.h"
#include "core/exec/resources.h"
#include "core/snapshot/transfer.h"
#include "core/types/compare.h"
#include "core/types/values.h"

static bool is_owning(const weft_type *type) {
    return !type->transient && (type->destroy || type->copy);
}

bool wf_load_needs_second_image(const weft_world *world, const wf_image *image) {
    for (size_t i = 0; (world->hooks || world->sync_subscribers) && i < image->types.count; i++)
        if (is_owning(&image->types.items[i]->own.type)) return true;
    return false;
}

static void end_role(weft_world *world, wf_role outer) {
    for (weft_commands *buffer = world->commands.next; buffer; buffer = buffer->next)
        wf_commands_clear(buffer);
    wf_role_end(world, outer);
}

void wf_react_to_end(wf_transfer *transfer) {
    weft_world *world = transfer->world;
    transfer->reacts = wf_has_active_hooks(world) || world->sync_subscribers;
    if (!transfer->reacts) return;
    transfer->before_reactions = wf_stamps_mark(&world->catalog.stamps);
    const wf_role outer = wf_role_begin(world, WF_DISCARDING);
    if (wf_has_active_hooks(world)) wf_call_remove_hooks_for_all(world);
    end_role(world, outer);
}

static void notify_hooks_of_start(weft_world *world) {
    if (!wf_has_active_hooks(world)) return;
    /* No hook can make an archetype, so the order lasts. */
    wf_archetype *const *archetypes = wf_catalog_in_order(&world->catalog);
    for (size_t i = 0; i < world->catalog.all.count; i++) {
        if (!wf_any_hook_applies(world, WF_ON_ADD, archetypes[i], NULL, NULL)) continue;
        for (uint32_t row = 0; row < archetypes[i]->count; row++)
            wf_call_hooks_slow(world, WF_ON_ADD, archetypes[i], row, NULL, NULL);
    }
}

static void swap(char *a, char *b, size_t size) {
    for (size_t i = 0; i < size; i++) {
        const char byte = a[i];
        a[i] = b[i];
        b[i] = byte;
    }
}

static bool is_known_equal(const weft_type *type, const void *a, const void *b) {
    return wf_is_comparable(type) && wf_values_equal(type, a, b);
}

/* An owning value that is still equal stays, since a hook may have kept a pointer into it. */
bool wf_undo_write(wf_transfer *transfer, const weft_type *type, wf_value_versions value) {
    weft_world *world = transfer->world;
    if (!is_owning(type)) {
        wf_copy(value.live, value.saved, type->size);
    } else if (value.second) {
        /* The image's bytes are those that the world took, so they are not to be followed. */
        if (memcmp(value.live, value.saved, type->size) != 0 ||
            !is_known_equal(type, value.live, value.second))
            swap(value.live, value.second, type->size);
    } else if (!is_known_equal(type, value.live, value.saved)) {
        if (wf_transfer_stage(transfer, type, value.saved, 1) != WEFT_OK) return false;
        wf_value_destroy(world, type, value.live);
        wf_copy(value.live, wf_transfer_staged(transfer, type, value.saved, 1), type->size);
    }
    return true;
}

typedef struct tables {
    const wf_archetype *live;
    const wf_archetype *saved;
    const wf_archetype *second; /* Or NULL. */
} tables;

static bool put_back_cell(wf_transfer *transfer, tables all, size_t column, size_t row) {
    wf_value_buffer rooms[3];
    const wf_place live = wf_place_of(all.live, row);
    const wf_place second = all.second ? wf_place_of(all.second, row) : (wf_place){0};
    const wf_value_versions value = {
        wf_cell_value(live, &all.live->columns[column], &rooms[0]),
        wf_cell_value(wf_place_of(all.saved, row), &all.saved->columns[column], &rooms[1]),
        all.second ? wf_cell_value(second, &all.second->columns[column], &rooms[2]) : NULL};
    if (!wf_undo_write(transfer, &all.live->columns[column].type->own.type, value)) return false;
    if (!all.live->columns[column].split) return true;
    wf_scatter(live, &all.live->columns[column], value.live);
    if (all.second) wf_scatter(second, &all.second->columns[column], value.second);
    return true;
}

/* Returns whether it was written. To game filters it no longer is, but to all others it is new. */
static bool put_back_stamp(const wf_transfer *transfer, tables all, size_t column, size_t row) {
    const wf_stamps *stamps = &transfer->world->catalog.stamps;
    if (!stamps->on) return true;
    _Atomic wf_stamp *written = wf_granule_stamps(all.live, row) + column;
    /* Relaxed: no other thread has the world. */
    if (atomic_load_explicit(written, memory_order_relaxed) <= transfer->before_reactions)
        return false;
    const wf_stamp saved =
        atomic_load_explicit(wf_granule_stamps(all.saved, row) + column, memory_order_relaxed);
    atomic_store_explicit(written, saved, memory_order_relaxed);
    atomic_store_explicit(written + wf_stamp_count(all.live), stamps->now, memory_order_relaxed);
    return true;
}

static bool put_back_rows(wf_transfer *transfer, tables all) {
    const size_t granule = wf_granule_rows(all.live);
    for (size_t first = 0; first < all.live->count; first += granule) {
        for (size_t column = 0; column < all.live->column_count; column++) {
            const weft_type *type = &all.live->columns[column].type->own.type;
            if (!put_back_stamp(transfer, all, column, first) || type->transient || !type->size)
                continue;
            for (size_t row = first; row < wf_min(first + granule, all.live->count); row++)
                if (!put_back_cell(transfer, all, column, row)) return false;
        }
    }
    return true;
}

static bool discard_writes(wf_transfer *transfer, const wf_image *image, const wf_image *second) {
    weft_world *world = transfer->world;
    const wf_phase phase = wf_seal(world); /* Against the `hash` callbacks. */
    bool done = true;
    for (size_t i = 0; done && i < transfer->table_pairs.count; i++) {
        const wf_table_pair *table_pair = &transfer->table_pairs.items[i];
        const tables all = {table_pair->to, table_pair->from,
                            second ? wf_image_find_table(second, table_pair->to) : NULL};
        done = put_back_rows(transfer, all);
    }
    WF_EACH_PART(each, image) {
        if (done && each->module->part.undo_writes)
            done = each->module->part.undo_writes(transfer, image, second);
    }
    wf_unseal(world, phase);
    return done;
}

bool wf_react_to_start(wf_transfer *transfer, const wf_image *image, const wf_image *second,
                       const wf_load_context *loading) {
    weft_world *world = transfer->world;
    if (!transfer->reacts) return true;
    const wf_role outer = wf_role_begin(world, WF_DISCARDING);
    /* A restore chose the rows to copy before on_remove could write to others. */
    const bool whole = loading->from_file || discard_writes(transfer, image, NULL);
    notify_hooks_of_start(world);
    const bool polled = wf_poll_watchers(world) && whole;
    /* Without the second poll, the next sync point would report the discarding as a change. */
    const bool settled =
        discard_writes(transfer, image, second) && polled && wf_poll_watchers(world);
    end_role(world, outer);
    wf_load_modules(loading);
    return settled;
}
