/* Random access to entities and their components. */
#include "core/entity/access.h"

#include <weft/entity.h>

/* WEFT_ERR_DEAD_ENTITY and WEFT_ERR_ABSENT are answers, and are not reported. */
static weft_status find(const weft_world *world, const char *call, weft_entity entity,
                        const weft_type *type, wf_cell *cell) {
    weft_status status = wf_enter(world, WF_REPORTING, call);
    if (status != WEFT_OK) return status;
    *cell = wf_cell_of(world, entity, wf_key_of(type));
    if (cell->column) return WEFT_OK;
    wf_type *known;
    status = wf_type_look_up(world, call, type, &known);
    if (status != WEFT_OK) return status;
    return cell->archetype ? WEFT_ERR_ABSENT : WEFT_ERR_DEAD_ENTITY;
}

static bool is_answer(weft_status status) {
    return status == WEFT_OK || status == WEFT_ERR_ABSENT || status == WEFT_ERR_DEAD_ENTITY;
}

WF_ALWAYS_INLINE void lend(const weft_world *world) {
    if (WF_LIKELY(world))
        atomic_store_explicit((atomic_bool *)&world->catalog.lent, true, memory_order_relaxed);
}

WF_ALWAYS_INLINE bool at_once(const weft_world *world, weft_entity entity, const weft_type *type,
                              void **value) {
    return WF_LIKELY(wf_allows(world, WF_REPORTING)) && WF_LIKELY(type) &&
           wf_component_at_once(world, entity, type, wf_cached_key(type), value);
}

__attribute__((noinline)) static void *search(const weft_world *world, weft_entity entity,
                                              const weft_type *type, wf_part_wanted wanted) {
    wf_cell cell = {0};
    size_t field = 0;
    lend(world);
    if (!is_answer(find(world, wanted.function, entity, type, &cell)) ||
        wf_check_part(world, type, wanted, &field) != WEFT_OK || !cell.column)
        return NULL;
    if (!wanted.writes) return wf_part_of(cell, wanted, field);
    /* Not NULL, which a caller that knows the entity to have the component would follow. */
    if (wf_check_game_write(world, wanted.function, cell.column->type, false) != WEFT_OK)
        return wf_scratch_for(wf_caller_seat(&world->seats), type, 1);
    /* A caller that writes has a world that is not const. */
    wf_note_write((weft_world *)world, cell, world->catalog.stamps.now);
    return wf_part_of(cell, wanted, field);
}

const void *weft_get(const weft_world *world, weft_entity entity, const weft_type *type) {
    void *value;
    lend(world);
    if (WF_LIKELY(at_once(world, entity, type, &value))) return value;
    return search(world, entity, type, wf_whole_wanted(__func__, false));
}

void *weft_get_mut(weft_world *world, weft_entity entity, const weft_type *type) {
    void *value;
    lend(world);
    if (WF_LIKELY(at_once(world, entity, type, &value) && !wf_minds_writes(world))) return value;
    return search(world, entity, type, wf_whole_wanted(__func__, true));
}

const void *weft_get_field(const weft_world *world, weft_entity entity, const weft_type *type,
                           size_t offset) {
    return search(world, entity, type, wf_field_wanted(__func__, false, offset));
}

void *weft_get_field_mut(weft_world *world, weft_entity entity, const weft_type *type,
                         size_t offset) {
    return search(world, entity, type, wf_field_wanted(__func__, true, offset));
}

const void *weft_require(const weft_world *world, weft_entity entity, const weft_type *type) {
    wf_cell cell;
    const weft_status status = find(world, __func__, entity, type, &cell);
    if (status == WEFT_OK) return search(world, entity, type, wf_whole_wanted(__func__, false));
    if (is_answer(status))
        wf_report(world, status, "%s of \"%s\": the entity %s; use weft_get where that may be so",
                  __func__, type->name,
                  status == WEFT_ERR_ABSENT ? "has no such component" : "is dead");
    return NULL;
}

weft_status weft_get_copy(const weft_world *world, weft_entity entity, const weft_type *type,
                          void *out) {
    wf_cell cell = {0};
    const weft_status status = find(world, __func__, entity, type, &cell);
    if (is_answer(status) && !out && type->size) return WF_FAIL_NULL(world, __func__, "output");
    if (status != WEFT_OK || !out || !cell.column) return status;
    wf_whole room;
    memmove(out, wf_cell_value(wf_place_of(cell.archetype, cell.row), cell.column, &room),
            type->size);
    return WEFT_OK;
}

bool weft_has(const weft_world *world, weft_entity entity, const weft_type *type) {
    void *value;
    wf_cell cell;
    return WF_LIKELY(at_once(world, entity, type, &value)) ||
           find(world, __func__, entity, type, &cell) == WEFT_OK;
}

bool weft_alive(const weft_world *world, weft_entity entity) {
    return wf_enter(world, WF_REPORTING, __func__) == WEFT_OK &&
           wf_entity_find(&world->entities, entity);
}

size_t weft_entity_count(const weft_world *world) {
    return wf_enter(world, WF_REPORTING, __func__) == WEFT_OK ? world->entities.count : 0;
}
