/* What all instant changes share. Each gets its memory first, and then cannot fail. */
#ifndef WF_INSTANT_H
#define WF_INSTANT_H

#include "core/storage/cells.h"
#include "core/watch/hooks.h"

/* The row after an archetype's last, ready to be written. */
typedef struct wf_new_row {
    wf_archetype *archetype;
    wf_place place;
    wf_retired retired; /* Freed once the row is written, as its values may come from there. */
} wf_new_row;

static inline weft_status wf_open_row(weft_world *world, const char *call, wf_archetype *archetype,
                                      wf_new_row *row) {
    *row = (wf_new_row){.archetype = archetype};
    if (!wf_reserve_rows(&world->catalog, &world->allocator, archetype, archetype->count + 1,
                         &row->retired))
        return WF_FAIL_MEMORY(world, call);
    row->place = wf_place_of(archetype, archetype->count);
    return WEFT_OK;
}

static inline void wf_close_row(weft_world *world, const wf_new_row *row, wf_slot *slot) {
    wf_archetype *archetype = row->archetype;
    const wf_stamps *stamps = &world->catalog.stamps;
    wf_slot_place(slot, archetype, archetype->count);
    if (WF_UNLIKELY(stamps->on)) wf_stamp_arrival(archetype, archetype->count, 1, stamps->now);
    wf_set_row_count(&world->catalog, archetype, archetype->count + 1);
    if (WF_UNLIKELY(row->retired.memory)) wf_retired_free(row->retired, &world->allocator);
}

/* `type`, which may be NULL, is what the call was about. */
static inline weft_status wf_find_living(const weft_world *world, const char *call,
                                         weft_entity entity, const weft_type *type,
                                         wf_slot **slot) {
    *slot = wf_entity_find(&world->entities, entity);
    if (WF_LIKELY(*slot)) return WEFT_OK;
    return WF_FAIL(world, WEFT_ERR_DEAD_ENTITY,
                   "%s%s%s%s: the entity is dead, or its spawn has not been flushed; check "
                   "weft_alive first",
                   call, type ? " of \"" : "", type ? type->name : "", type ? "\"" : "");
}

/* weft_set, with errors that name `call`. */
weft_status wf_set(weft_world *world, const char *call, weft_entity entity, weft_value value);

#endif
