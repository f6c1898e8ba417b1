/* The public functions that set and read links, and that read a parent's components. */
#include "core/commands/record.h"
#include "core/exec/access.h"
#include "core/storage/hierarchy.h"

#include <weft/hierarchy.h>

static weft_status check_living(const weft_world *world, const char *function, weft_entity entity,
                                const char *role) {
    if (wf_entity_find(&world->entities, entity)) return WEFT_OK;
    return WF_FAIL(world, WEFT_ERR_DEAD_ENTITY,
                   "%s: the %s is dead, or its spawn has not been flushed; check weft_alive first, "
                   "or use weft_defer_set_parent",
                   function, role);
}

weft_status weft_set_parent(weft_world *world, weft_entity child, weft_entity parent) {
    weft_status status = wf_enter_game(world, WF_ITERATING, __func__);
    if (status == WEFT_OK) status = check_living(world, __func__, child, "child");
    if (status == WEFT_OK && parent) status = check_living(world, __func__, parent, "parent");
    if (status != WEFT_OK || wf_links_of(world->hierarchy, child).parent == parent) return status;
    status = wf_check_link(world, __func__, child, parent);
    if (status != WEFT_OK) return status;
    if (parent && !wf_hierarchy_reserve(world)) return WF_FAIL_MEMORY(world, __func__);
    wf_hierarchy_move(world->hierarchy, child, parent, WEFT_NO_ENTITY);
    if (world->catalog.stamps.on) wf_stamp_link(world, child);
    return WEFT_OK;
}

weft_status weft_defer_set_parent(weft_commands *commands, weft_entity child, weft_entity parent) {
    const weft_status status = wf_check_buffer(commands, __func__, NULL);
    return status == WEFT_OK ? wf_record_link(commands, __func__, child, parent) : status;
}

static wf_parent_node links_in_world(const weft_world *world, const char *function,
                                     weft_entity entity) {
    if (wf_enter(world, WF_REPORTING, function) != WEFT_OK) return (wf_parent_node){0};
    return wf_links_of(world->hierarchy, entity);
}

weft_entity weft_parent(const weft_world *world, weft_entity entity) {
    return links_in_world(world, __func__, entity).parent;
}

weft_entity weft_first_child(const weft_world *world, weft_entity entity) {
    return links_in_world(world, __func__, entity).first_child;
}

weft_entity weft_next_sibling(const weft_world *world, weft_entity entity) {
    return links_in_world(world, __func__, entity).next;
}

/* No link changes while a stage runs, so any thread may read any. */
static wf_parent_node links_in_view(const weft_view *view, const char *function,
                                    weft_entity entity) {
    const wf_call *call = (const wf_call *)(const void *)view;
    if (!call)
        (void)WF_FAIL_NULL(NULL, function, "view");
    else if (call->system->ended)
        wf_refuse_stale_view(call->world, function, call->system, NULL);
    else
        return wf_links_of(call->world->hierarchy, entity);
    return (wf_parent_node){0};
}

weft_entity weft_view_parent(const weft_view *view, weft_entity entity) {
    return links_in_view(view, __func__, entity).parent;
}

weft_entity weft_view_first_child(const weft_view *view, weft_entity entity) {
    return links_in_view(view, __func__, entity).first_child;
}

weft_entity weft_view_next_sibling(const weft_view *view, weft_entity entity) {
    return links_in_view(view, __func__, entity).next;
}

/* A parent's value, for a row of a system that runs in waves. */

/* The term must be that of the view's own rows: the parent of a row in a loop within the callback
 * may be in the wave that is running. */
static inline bool is_declared(const wf_call *call, wf_key key) {
    return wf_terms_grant(wf_query_terms(call->rows.query), key, WF_PARENT, false);
}

static inline weft_entity parent_of_row(const wf_call *call, size_t row) {
    const wf_parent_node *node = wf_node_of(call->world->hierarchy, call->rows.ids[row]);
    return node ? node->parent : WEFT_NO_ENTITY;
}

/* Whether the view has the row, and the type is valid. Reports the error if not. */
static bool check_request(const wf_call *call, size_t row, const weft_type *type,
                          const char *function) {
    wf_type *known;
    if (!call)
        (void)WF_FAIL_NULL(NULL, function, "view");
    else if (call->system->ended || call->system->in_range)
        wf_refuse_stale_view(call->world, function, call->system, type);
    else if (wf_type_look_up(call->world, function, type, &known) != WEFT_OK)
        return false;
    else if (row >= call->rows.count)
        wf_report(call->world, WEFT_ERR_INVALID,
                  "%s of \"%s\": the view has no such row; pass one below view->count, not an "
                  "entity",
                  function, type->name);
    else
        return true;
    return false;
}

__attribute__((noinline)) static const void *
parent_value_slow(const wf_call *call, size_t row, const weft_type *type, wf_value_request wanted) {
    if (!check_request(call, row, type, wanted.function)) return NULL;
    const wf_key key = wf_key_of(type);
    size_t field = 0;
    const weft_status status =
        is_declared(call, key)
            ? wf_check_request(call->world, type, wanted, &field)
            : WF_FAIL(call->world, WEFT_ERR_ACCESS,
                      "%s: reading the parents' \"%s\" is not declared for these rows; add "
                      "WEFT_READ_PARENT(%s) to the .terms of the system that visits them",
                      wanted.function, type->name, type->name);
    if (wf_phase_of(call->world) == WF_SEALED) return NULL;
    const wf_cell cell = wf_cell_of(call->world, parent_of_row(call, row), key);
    if (!cell.column) return NULL;
    return status == WEFT_OK ? wf_requested_address(cell, wanted, field)
                             : wf_dummy_for(call->thread, type, 1);
}

const void *weft_parent_value(const weft_view *view, size_t row, const weft_type *type) {
    const wf_call *call = (const wf_call *)(const void *)view;
    const wf_key key = wf_cached_key(type);
    if (WF_LIKELY(call && row < call->rows.count && is_declared(call, key) && !type->split)) {
        const weft_entity parent = parent_of_row(call, row);
        void *value = NULL;
        if (!parent || wf_component_fast(call->world, parent, key, type->size, &value))
            return value;
        return wf_component_of(call->world, parent, key);
    }
    return parent_value_slow(call, row, type, wf_whole_request(__func__, false));
}

const void *weft_parent_value_field(const weft_view *view, size_t row, const weft_type *type,
                                    size_t offset) {
    return parent_value_slow((const wf_call *)(const void *)view, row, type,
                             wf_field_request(__func__, false, offset));
}
