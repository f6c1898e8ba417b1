/* Instant changes: those that are not queued. Each gets its memory first, and then cannot fail. */
#ifndef WF_CHANGE_ENTITY_H
#define WF_CHANGE_ENTITY_H

#include "core/commands/commands.h"
#include "core/state/module.h"
#include "core/state/parts.h"
#include "core/storage/catalog.h"
#include "core/storage/stamps.h"

#include <weft/bulk.h>

/* archetypes.c */

/* The archetype with the types of `values`, which it registers. A repeated type is refused. */
weft_status wf_archetype_for(weft_world *world, const char *function, const weft_value *values,
                             size_t count, wf_archetype **found);

/* Makes the archetype of some registered types, which the world lacks. */
weft_status wf_archetype_add(weft_world *world, const char *function, wf_type *const *types,
                             size_t count, wf_archetype **made);

/* The archetype that has the types of `from`, with `type` added or removed. */
weft_status wf_archetype_adjacent(weft_world *world, const char *function, const wf_archetype *from,
                                  wf_type *type, wf_archetype **found);

/* The same, or NULL if the world has none. Any thread of a flush may call it. */
wf_archetype *wf_archetype_find_adjacent(const wf_catalog *catalog, const wf_archetype *from,
                                         wf_key key);

/* Fails if `extra` more archetypes may not get rows. Empty ones do not count against the limit, so
 * that no failure depends on when they are reclaimed. */
weft_status wf_check_archetype_count(const weft_world *world, const char *function, size_t extra);

/* The row after an archetype's last, ready to be written. */
typedef struct wf_new_row {
    wf_archetype *archetype;
    wf_place place;
    wf_retired retired; /* Freed once the row is written, as its values may come from there. */
} wf_new_row;

static inline weft_status wf_open_row(weft_world *world, const char *function,
                                      wf_archetype *archetype, wf_new_row *row) {
    *row = (wf_new_row){.archetype = archetype};
    if (WF_UNLIKELY(!archetype->count) && wf_check_archetype_count(world, function, 1) != WEFT_OK)
        return WEFT_ERR_LIMIT;
    if (!wf_reserve_rows(&world->catalog, &world->allocator, archetype, archetype->count + 1,
                         &row->retired))
        return WF_FAIL_MEMORY(world, function);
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

/* Fills the hole with the archetype's last row. `segment` is the id of the row's. */
WF_ALWAYS_INLINE void wf_remove_row(weft_world *world, wf_archetype *archetype, uint32_t segment,
                                    uint32_t row) {
    const uint32_t last = archetype->count - 1;
    const wf_stamps *stamps = &world->catalog.stamps;
    if (row != last) {
        const wf_place hole = wf_place_of(archetype, row);
        const wf_place source = wf_place_of(archetype, last);
        const weft_entity moved = *wf_id_at(hole) = *wf_id_at(source);
        wf_slot_point(wf_entity_find_alive(&world->entities, moved), segment, row);
        /* The end marks, and the columns of tags and of split types, have no bytes. */
        const wf_column *end = archetype->columns + archetype->array_count - 1;
        for (const wf_column *column = archetype->columns; column < end; column++)
            wf_copy(wf_value_at(hole, column), wf_value_at(source, column), column->size);
    }
    if (WF_UNLIKELY(stamps->on)) wf_stamp_departure(archetype, row, last, stamps->now);
    wf_set_row_count(&world->catalog, archetype, last);
}

static inline wf_recent_move *wf_recent_move_for(wf_catalog *catalog, uint32_t segment,
                                                 wf_key key) {
    return &catalog->recent.moves[(key + segment) % WF_RECENT_MOVES];
}

/* Reports a dead entity. `type` is for the message, and may be NULL. */
static inline weft_status wf_find_alive(const weft_world *world, const char *function,
                                        weft_entity entity, const weft_type *type, wf_slot **slot) {
    *slot = wf_entity_find(&world->entities, entity);
    if (WF_LIKELY(*slot)) return WEFT_OK;
    return WF_FAIL(world, WEFT_ERR_DEAD_ENTITY,
                   "%s%s%s%s: the entity is dead, or its spawn has not been flushed; check "
                   "weft_alive first",
                   function, type ? " of \"" : "", type ? type->name : "", type ? "\"" : "");
}

/* entity.c: the public functions of fast_paths.c, without those. */
weft_status wf_edit_slow(weft_world *world, const char *function, wf_opcode opcode,
                         weft_entity entity, weft_value value);
weft_entity wf_spawn_slow(weft_world *world, const char *function, const weft_value *values,
                          size_t count);
weft_status wf_despawn_slow(weft_world *world, const char *function, weft_entity entity);

/* weft_spawn and weft_spawn_many, with errors that name `function`. On failure
 * the values stay the caller's. They must not point into the world. */
weft_status wf_spawn(weft_world *world, const char *function, const weft_value *values,
                     size_t count, weft_entity *entity);
weft_status wf_spawn_many(weft_world *world, const char *function, const weft_lot *lots,
                          size_t lot_count, weft_entity *ids);

/* buffers.c: whether any buffer from weft_commands_create has commands queued. */
bool wf_has_standalone_commands(const weft_world *world);

/* bulk.c: calls the hooks, despawns every entity and discards the world's queued commands. It needs
 * no memory. */
void wf_despawn_all(weft_world *world);
/* Only calls the hooks as that does, children first. */
void wf_call_remove_hooks_for_all(weft_world *world);

extern const wf_module_type wf_bulk_module;

/*
 * A world's list of builders. They are not modules: systems create and destroy them concurrently,
 * and a component or a resource may own one, which must then outlive that value.
 */

void wf_builders_init(wf_builders *builders);
/* Destroys the values of all builders, for weft_world_destroy. False if there was none. */
bool wf_builders_clear(weft_world *world);
/* Frees all builders. No value that could own one may be left. */
void wf_builders_release(weft_world *world);

#endif
