/* Random access to entities and their components. */
#include "core/exec/access.h"

#include "core/commands/commands.h"
#include "core/query/effects.h"

#include <weft/entity.h>

#include <string.h>

/* WEFT_ERR_DEAD_ENTITY and WEFT_ERR_ABSENT are ordinary results, and are not reported. */
static weft_status find_cell(const weft_world *world, const char *function, weft_entity entity,
                             const weft_type *type, wf_cell *cell) {
    weft_status status = wf_enter(world, WF_REPORTING, function);
    if (status != WEFT_OK) return status;
    *cell = wf_cell_of(world, entity, wf_key_of(type));
    if (cell->column) return WEFT_OK;
    wf_type *known;
    status = wf_type_look_up(world, function, type, &known);
    if (status != WEFT_OK) return status;
    return cell->archetype ? WEFT_ERR_ABSENT : WEFT_ERR_DEAD_ENTITY;
}

static bool is_lookup_result(weft_status status) {
    return status == WEFT_OK || status == WEFT_ERR_ABSENT || status == WEFT_ERR_DEAD_ENTITY;
}

/* Keeps the storage from being packed while the user may hold a pointer into it. */
WF_ALWAYS_INLINE void note_user_pointer(const weft_world *world) {
    if (WF_LIKELY(world))
        atomic_store_explicit((atomic_bool *)&world->catalog.has_user_pointers, true,
                              memory_order_relaxed);
}

WF_ALWAYS_INLINE bool get_fast(const weft_world *world, weft_entity entity, const weft_type *type,
                               void **value) {
    return WF_LIKELY(wf_allows(world, WF_REPORTING)) && WF_LIKELY(type) &&
           wf_component_fast(world, entity, wf_cached_key(type), type->size, value);
}

__attribute__((noinline)) static void *get_slow(const weft_world *world, weft_entity entity,
                                                const weft_type *type, wf_value_request request) {
    wf_cell cell = {0};
    size_t field = 0;
    note_user_pointer(world);
    if (!is_lookup_result(find_cell(world, request.function, entity, type, &cell)) ||
        wf_check_request(world, type, request, &field) != WEFT_OK || !cell.column)
        return NULL;
    if (!request.writes) return wf_requested_address(cell, request, field);
    /* Not NULL: a caller that knows the entity to have the component would not test for it. */
    if (wf_check_game_write(world, request.function, cell.column->type, false) != WEFT_OK)
        return wf_dummy_for(wf_caller_thread(world), type, 1);
    /* A caller that writes has a world that is not const. */
    wf_note_write((weft_world *)world, cell, world->catalog.stamps.now);
    return wf_requested_address(cell, request, field);
}

const void *weft_get(const weft_world *world, weft_entity entity, const weft_type *type) {
    void *value;
    note_user_pointer(world);
    if (WF_LIKELY(get_fast(world, entity, type, &value))) return value;
    return get_slow(world, entity, type, wf_whole_request(__func__, false));
}

void *weft_get_mut(weft_world *world, weft_entity entity, const weft_type *type) {
    void *value;
    note_user_pointer(world);
    if (WF_LIKELY(get_fast(world, entity, type, &value) && !wf_tracks_writes(world))) return value;
    return get_slow(world, entity, type, wf_whole_request(__func__, true));
}

const void *weft_get_field(const weft_world *world, weft_entity entity, const weft_type *type,
                           size_t offset) {
    return get_slow(world, entity, type, wf_field_request(__func__, false, offset));
}

void *weft_get_field_mut(weft_world *world, weft_entity entity, const weft_type *type,
                         size_t offset) {
    return get_slow(world, entity, type, wf_field_request(__func__, true, offset));
}

const void *weft_require(const weft_world *world, weft_entity entity, const weft_type *type) {
    wf_cell cell;
    const weft_status status = find_cell(world, __func__, entity, type, &cell);
    if (status == WEFT_OK) return get_slow(world, entity, type, wf_whole_request(__func__, false));
    if (is_lookup_result(status))
        wf_report(world, status, "%s of \"%s\": the entity %s; use weft_get where that may be so",
                  __func__, type->name,
                  status == WEFT_ERR_ABSENT ? "has no such component" : "is dead");
    return NULL;
}

weft_status weft_get_copy(const weft_world *world, weft_entity entity, const weft_type *type,
                          void *out) {
    wf_cell cell = {0};
    const weft_status status = find_cell(world, __func__, entity, type, &cell);
    if (is_lookup_result(status) && !out && type->size)
        return WF_FAIL_NULL(world, __func__, "output");
    if (status != WEFT_OK || !out || !cell.column) return status;
    wf_value_buffer buffer;
    memmove(out, wf_cell_value(wf_place_of(cell.archetype, cell.row), cell.column, &buffer),
            type->size);
    return WEFT_OK;
}

bool weft_has(const weft_world *world, weft_entity entity, const weft_type *type) {
    void *value;
    wf_cell cell;
    return WF_LIKELY(get_fast(world, entity, type, &value)) ||
           find_cell(world, __func__, entity, type, &cell) == WEFT_OK;
}

bool weft_alive(const weft_world *world, weft_entity entity) {
    return wf_enter(world, WF_REPORTING, __func__) == WEFT_OK &&
           wf_entity_find(&world->entities, entity);
}

size_t weft_entity_count(const weft_world *world) {
    return wf_enter(world, WF_REPORTING, __func__) == WEFT_OK ? world->entities.count : 0;
}

weft_status wf_check_request_slow(const weft_world *world, const weft_type *type,
                                  wf_value_request request, size_t *field) {
    if (!request.is_field)
        return WF_FAIL(world, WEFT_ERR_INVALID,
                       "%s: the type \"%s\" is .split, and has no whole values to point to; use "
                       "a _FIELD call, such as WEFT_GET_FIELD, or weft_get_copy",
                       request.function, type->name);
    for (*field = 0; type->fields && type->fields[*field].name; ++*field)
        if (type->fields[*field].offset == request.offset) return WEFT_OK;
    return WF_FAIL(world, WEFT_ERR_INVALID,
                   "%s: no field of the type \"%s\" begins at offset %u; declare it in .fields",
                   request.function, type->name, request.offset);
}

weft_status wf_guard_init(wf_guard *guard, weft_world *world, const char *function,
                          const char *noun, const weft_type *type) {
    wf_type *known = NULL;
    const weft_status status = type ? wf_type_declare(world, function, type, &known) : WEFT_OK;
    *guard = (wf_guard){noun, known};
    return status;
}

const wf_system_context *wf_current_system(const weft_world *world) {
    const wf_error_log *log = wf_phase_of(world) == WF_SHARED ? wf_log_of_this_thread(world) : NULL;
    return log ? log->system : NULL;
}

weft_status wf_guard_check_system(const wf_guard *guard, const weft_world *world,
                                  const char *function, bool writes) {
    const wf_system_context *system = wf_current_system(world);
    if (!system) {
        wf_report_refusal(world, function);
        return WEFT_ERR_BUSY;
    }
    if (writes && system->in_range) return wf_refuse_stale_view(world, function, system, NULL);
    if (!guard->type)
        return WF_FAIL(world, WEFT_ERR_ACCESS,
                       "%s: the %s has no .guard, so a system cannot declare that it changes it; "
                       "give it one, or make the system .exclusive",
                       function, guard->noun);
    if (wf_terms_grant(system->terms, guard->type->descriptor.key, WF_RESOURCE, writes))
        return WEFT_OK;
    return WF_FAIL(world, WEFT_ERR_ACCESS,
                   "%s: %s the %s is not declared; add WEFT_%s_RESOURCE(%s) to .terms", function,
                   writes ? "changing" : "reading", guard->noun, writes ? "WRITE" : "READ",
                   wf_type_name(guard->type));
}
