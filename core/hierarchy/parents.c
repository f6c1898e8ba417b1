/* The public calls that set and read links. */
#include "core/commands/defer.h"
#include "core/commands/record.h"
#include "core/hierarchy/hierarchy.h"

#include <weft/hierarchy.h>

static weft_status check_living(const weft_world *world, const char *call, weft_entity entity,
                                const char *role) {
    if (wf_entity_find(&world->entities, entity)) return WEFT_OK;
    return WF_FAIL(world, WEFT_ERR_DEAD_ENTITY,
                   "%s: the %s is dead, or its spawn has not been flushed; check weft_alive first, "
                   "or use weft_defer_set_parent",
                   call, role);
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

static wf_kin links_in_world(const weft_world *world, const char *call, weft_entity entity) {
    if (wf_enter(world, WF_REPORTING, call) != WEFT_OK) return (wf_kin){0};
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
static wf_kin links_in_view(const weft_view *view, const char *function, weft_entity entity) {
    const wf_call *call = (const wf_call *)(const void *)view;
    if (!call)
        (void)WF_FAIL_NULL(NULL, function, "view");
    else if (call->actor->ended)
        wf_refuse_ended(call->world, function, call->actor, NULL);
    else
        return wf_links_of(call->world->hierarchy, entity);
    return (wf_kin){0};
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
