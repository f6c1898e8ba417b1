/* Random access: finding one entity's value or field, for weft_get and for a view's look-up. Also
 * the guards through which systems reach groups and trackers. */
#ifndef WF_EXEC_ACCESS_H
#define WF_EXEC_ACCESS_H

#include "core/exec/invoke.h"
#include "core/storage/rows.h"

typedef struct wf_cell {
    const wf_archetype *archetype; /* NULL if the entity is dead. */
    const wf_column *column;       /* NULL also if the component is absent. */
    uint32_t row;
} wf_cell;

static inline wf_cell wf_cell_of(const weft_world *world, weft_entity entity, wf_key key) {
    const wf_slot *slot = wf_entity_find(&world->entities, entity);
    if (!slot) return (wf_cell){0};
    const wf_archetype *archetype = wf_archetype_of(world, slot);
    return (wf_cell){archetype, wf_column_of(archetype, key), slot->row};
}

/* What a caller asks for: a whole value or one field. Small enough to be passed in registers. */
typedef struct wf_value_request {
    const char *function;
    bool writes;
    bool is_field;
    uint32_t offset; /* Of the field. */
} wf_value_request;

static inline wf_value_request wf_whole_request(const char *function, bool writes) {
    return (wf_value_request){function, writes, false, 0};
}

static inline wf_value_request wf_field_request(const char *function, bool writes, size_t offset) {
    return (wf_value_request){function, writes, true, (uint32_t)wf_min(offset, UINT32_MAX)};
}

weft_status wf_check_request_slow(const weft_world *world, const weft_type *type,
                                  wf_value_request request, size_t *field);

/* Refuses the whole of a split type, and a field that the type lacks. `type` must be valid. */
static inline weft_status wf_check_request(const weft_world *world, const weft_type *type,
                                           wf_value_request request, size_t *field) {
    return request.is_field || type->split ? wf_check_request_slow(world, type, request, field)
                                           : WEFT_OK;
}

static inline void *wf_requested_address(wf_cell cell, wf_value_request request, size_t field) {
    const wf_place place = wf_place_of(cell.archetype, cell.row);
    return cell.column->split ? wf_value_at(place, wf_field_columns(cell.column) + field)
                              : wf_value_at(place, cell.column) + request.offset;
}

/* view.c: whether the call may read any entity's value of the type. If not, it reports why. */
bool wf_may_read_others(const wf_call *call, const char *function, const weft_type *type);

/* Whether a write must be checked or stamped, and so cannot take the fast path. */
static inline bool wf_tracks_writes(const weft_world *world) {
    return world->checks || world->catalog.stamps.on || world->role == WF_PRESENTING;
}

static inline void wf_note_write(weft_world *world, wf_cell cell, wf_stamp stamp) {
    if (world->checks) wf_checks_allow_write(world->checks, cell.column->type);
    if (!world->catalog.stamps.on) return;
    wf_stamp_rows(cell.archetype, cell.column, cell.row, 1, stamp);
    if (wf_phase_of(world) != WF_SHARED) wf_note_write_pointer(&world->catalog, stamp);
}

/*
 * A group or a tracker cannot be named in a term. Its guard is a type that represents it in
 * resource terms, so the graph orders its users as it does those of a resource.
 */

typedef struct wf_guard {
    const char *noun;    /* What it guards, for messages. */
    const wf_type *type; /* If NULL, systems may only read. */
} wf_guard;

/* `type` may be NULL. */
weft_status wf_guard_init(wf_guard *guard, weft_world *world, const char *function,
                          const char *noun, const weft_type *type);

/* In a stage, the system that this thread is running. Otherwise NULL. */
const wf_system_context *wf_current_system(const weft_world *world);

weft_status wf_guard_check_system(const wf_guard *guard, const weft_world *world,
                                  const char *function, bool writes);

/* wf_enter for a call on a guarded object. */
static inline weft_status wf_guard_enter(const wf_guard *guard, const weft_world *world,
                                         const char *function, bool writes) {
    if (wf_phase_of(world) != WF_SHARED)
        return wf_enter(world, writes ? WF_HOOKED : WF_REPORTING, function);
    return writes || guard->type ? wf_guard_check_system(guard, world, function, writes) : WEFT_OK;
}

#endif
