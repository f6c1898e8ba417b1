/*
 * Loops over a group. One whose body could change the group goes through a copy of its members.
 * Any other reads them in place and writes nothing, so systems that only read can loop together.
 */
#include "core/group/group.h"

/* What a weft_group_iter holds. */
typedef struct group_loop {
    const weft_group_iter *home;
    weft_group *group; /* NULL unless it is open. */
    bool copied;
    size_t first; /* Of its copy, in the group's `loop_ids`. */
    size_t count;
    size_t done;
} group_loop;

_Static_assert(sizeof(group_loop) <= sizeof(weft_group_iter), "it must have room for a loop");
_Static_assert(_Alignof(group_loop) <= _Alignof(weft_group_iter), "and be aligned for one");

static group_loop *loop_of(weft_group_iter *iter) {
    return (group_loop *)(void *)iter;
}

static bool caller_may_change(const weft_group *group) {
    const wf_actor *actor = wf_sharing_actor(group->world);
    if (!actor) return wf_allows(group->world, WF_HOOKED);
    return !actor->in_range && group->guard.type &&
           wf_terms_grant(actor->terms, group->guard.type->own.key, WF_RESOURCE, true);
}

weft_status weft_group_iter_begin(weft_group_iter *iter, const weft_group *group) {
    if (!iter) return WF_FAIL_NULL(group ? group->world : NULL, __func__, "iterator");
    group_loop *loop = loop_of(iter);
    *loop = (group_loop){.home = iter};
    const weft_status status = wf_group_enter(group, __func__, false);
    if (status != WEFT_OK) return status;
    weft_group *own = (weft_group *)group; /* The copies are no part of its value. */
    loop->count = group->members.ids.count;
    loop->copied = loop->count && caller_may_change(group);
    if (loop->copied) {
        loop->first = own->loop_ids.count;
        if (!WF_RESERVE(&own->world->allocator, &own->loop_ids, loop->first + loop->count))
            return WF_FAIL_MEMORY(own->world, __func__);
        memcpy(own->loop_ids.items + loop->first, own->members.ids.items,
               loop->count * sizeof(weft_entity));
        own->loop_ids.count += loop->count;
        own->loops++;
    }
    if (loop->count) loop->group = own;
    return WEFT_OK;
}

static bool is_at_home(weft_group_iter *iter, const char *call) {
    if (loop_of(iter)->home == iter) return true;
    wf_report(NULL, WEFT_ERR_INVALID,
              "%s: the iterator was never begun, or has been moved; use the one that "
              "weft_group_iter_begin was given",
              call);
    return false;
}

weft_entity weft_group_iter_next(weft_group_iter *iter) {
    if (!iter) (void)WF_FAIL_NULL(NULL, __func__, "iterator");
    if (!iter || !is_at_home(iter, __func__)) return WEFT_NO_ENTITY;
    group_loop *loop = loop_of(iter);
    const weft_group *group = loop->group;
    if (!group || !group->link || wf_group_enter(group, __func__, false) != WEFT_OK)
        return WEFT_NO_ENTITY;
    const wf_idset *members = &group->members;
    while (loop->done < loop->count) {
        const size_t position = loop->done++;
        const weft_entity there =
            position < members->ids.count ? members->ids.items[position] : WEFT_NO_ENTITY;
        const weft_entity id = loop->copied ? group->loop_ids.items[loop->first + position] : there;
        if (id == there || wf_idset_has(members, id)) return id;
    }
    return WEFT_NO_ENTITY;
}

void weft_group_iter_end(weft_group_iter *iter) {
    group_loop *loop = loop_of(iter);
    if (!loop || !loop->home || !is_at_home(iter, __func__)) return;
    weft_group *group = loop->group;
    loop->group = NULL;
    if (!group || !loop->copied) return;
    /* A copy that is not on top of the stack stays until the last loop has ended. */
    if (--group->loops == 0)
        group->loop_ids.count = 0;
    else if (group->loop_ids.count == loop->first + loop->count)
        group->loop_ids.count = loop->first;
}

static bool any_has_loop(const weft_group *list) {
    while (list && !list->loops)
        list = list->next;
    return list;
}

bool wf_groups_have_loop(const wf_groups *groups) {
    return any_has_loop(groups->live) || any_has_loop(groups->spare);
}
