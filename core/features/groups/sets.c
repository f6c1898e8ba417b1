/* Operations on whole groups. */
#include "core/base/sort.h"
#include "core/features/groups/group.h"

/* An id passes a sieve if its presence in `other` is as wanted. */
typedef enum sieve { NONE = 0, IF_ABSENT = 1, IF_PRESENT = 2, ALL = IF_ABSENT | IF_PRESENT } sieve;

static const struct recipe {
    sieve from_a, from_b;
} recipes[] = {
    [WEFT_GROUP_UNION] = {ALL, IF_ABSENT},
    [WEFT_GROUP_INTERSECT] = {IF_PRESENT, NONE},
    [WEFT_GROUP_EXCEPT] = {IF_ABSENT, NONE},
    [WEFT_GROUP_SYMMETRIC_EXCEPT] = {IF_ABSENT, IF_ABSENT},
};

/* Copies the ids that pass to `out`, and returns their end. */
static weft_entity *sift(weft_entity *out, const wf_id_set *from, sieve wanted,
                         const wf_id_set *other) {
    if (wanted == NONE) return out;
    for (size_t i = 0; i < from->ids.count; i++) {
        const weft_entity id = from->ids.items[i];
        if (wanted == ALL || wf_id_set_has(other, id) == (wanted == IF_PRESENT)) *out++ = id;
    }
    return out;
}

/* A result is drafted behind the present members, since those may be an operand. */
static weft_entity *begin_transaction(weft_group *group, size_t most, size_t room) {
    wf_id_set *set = &group->members;
    const weft_allocator *allocator = &group->world->allocator;
    const size_t count = set->ids.count;
    if (!wf_id_set_reserve(set, allocator, most) ||
        !WF_RESERVE(allocator, &set->ids, wf_max(count + room, 1)))
        return NULL;
    return set->ids.items + count;
}

static void adopt_transaction(weft_group *group, const weft_entity *transaction,
                              const weft_entity *end) {
    wf_id_set_clear(&group->members);
    while (transaction < end)
        wf_id_set_put(&group->members, *transaction++);
}

static bool mix(weft_group *result, const wf_id_set *a, struct recipe recipe, const wf_id_set *b) {
    const size_t most = a->ids.count + (recipe.from_b == NONE ? 0 : b->ids.count);
    weft_entity *transaction = begin_transaction(result, most, most);
    if (!transaction) return false;
    weft_entity *end = sift(transaction, a, recipe.from_a, b);
    adopt_transaction(result, transaction, sift(end, b, recipe.from_b, a));
    return true;
}

/* A union in place, which need not go through the members that it has. */
static bool absorb(weft_group *group, const wf_id_set *other) {
    wf_id_set *set = &group->members;
    if (!wf_id_set_reserve(set, &group->world->allocator, set->ids.count + other->ids.count))
        return false;
    for (size_t i = 0; i < other->ids.count; i++)
        if (!wf_id_set_has(set, other->ids.items[i])) wf_id_set_put(set, other->ids.items[i]);
    return true;
}

static bool invert(weft_group *result, const wf_id_set *a) {
    const wf_entities *entities = &result->world->entities;
    const size_t count = entities->count - a->ids.count;
    weft_entity *transaction = begin_transaction(result, count, 2 * count);
    if (!transaction) return false;
    weft_entity *end = transaction;
    for (size_t i = 0; i <= entities->mask; i++) {
        const weft_entity id = entities->slots[i].id;
        if (id != WEFT_NO_ENTITY && !wf_id_set_has(a, id)) *end++ = id;
    }
    /* The table's own order depends on its size, which a trim changes. */
    wf_sort_ids(transaction, count);
    adopt_transaction(result, transaction, end);
    return true;
}

static weft_status enter_operand(const weft_world *world, const char *function,
                                 const weft_group *operand) {
    if (!operand) return WF_FAIL_NULL(world, function, "group");
    if (operand->world == world) return wf_group_enter(operand, function, false);
    return WF_FAIL(world, WEFT_ERR_INVALID,
                   "%s: the groups belong to different worlds; make them on one", function);
}

static weft_status check_operation(const weft_world *world, const char *function,
                                   weft_group_operation operation, const weft_group *b) {
    if (operation < WEFT_GROUP_UNION || operation > WEFT_GROUP_INVERSE)
        return WF_FAIL(world, WEFT_ERR_INVALID,
                       "%s: %d is no operation; pass a weft_group_operation", function,
                       (int)operation);
    if (operation != WEFT_GROUP_INVERSE) return enter_operand(world, function, b);
    if (!b) return WEFT_OK;
    return WF_FAIL(world, WEFT_ERR_INVALID,
                   "%s: WEFT_GROUP_INVERSE takes one group; pass NULL as the second", function);
}

weft_status weft_group_combine(weft_group *result, const weft_group *a,
                               weft_group_operation operation, const weft_group *b) {
    weft_status status = wf_group_enter(result, __func__, true);
    if (status == WEFT_OK) status = enter_operand(result->world, __func__, a);
    if (status == WEFT_OK) status = check_operation(result->world, __func__, operation, b);
    if (status != WEFT_OK) return status;
    bool done;
    if (operation == WEFT_GROUP_INVERSE)
        done = invert(result, &a->members);
    else if (operation == WEFT_GROUP_UNION && result == a)
        done = absorb(result, &b->members);
    else
        done = mix(result, &a->members, recipes[operation], &b->members);
    return done ? WEFT_OK : WF_FAIL_MEMORY(result->world, __func__);
}

/* Whether some id of `from` is in `other`, or for false is not. */
static bool any(const wf_id_set *from, bool present, const wf_id_set *other) {
    for (size_t i = 0; i < from->ids.count; i++)
        if (wf_id_set_has(other, from->ids.items[i]) == present) return true;
    return false;
}

bool weft_group_compare(const weft_group *a, weft_group_relation relation, const weft_group *b) {
    if (wf_group_enter(a, __func__, false) != WEFT_OK ||
        enter_operand(a->world, __func__, b) != WEFT_OK)
        return false;
    const wf_id_set *left = &a->members;
    const wf_id_set *right = &b->members;
    switch (relation) {
    case WEFT_GROUP_EQUAL:
        return left->ids.count == right->ids.count && !any(left, false, right);
    case WEFT_GROUP_SUBSET:
        return left->ids.count <= right->ids.count && !any(left, false, right);
    case WEFT_GROUP_OVERLAPS:
        return left->ids.count < right->ids.count ? any(left, true, right) : any(right, true, left);
    }
    wf_report(a->world, WEFT_ERR_INVALID, "%s: %d is no relation; pass a weft_group_relation",
              __func__, (int)relation);
    return false;
}

/*
 * Loops over a group. One whose body could change the group goes through a copy of its members.
 * Any other reads them in place and writes nothing, so systems that only read can loop together.
 */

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
    const wf_system_context *system = wf_current_system(group->world);
    if (!system) return wf_allows(group->world, WF_HOOKED);
    return !system->in_range && group->guard.type &&
           wf_terms_grant(system->terms, group->guard.type->own.key, WF_RESOURCE, true);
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

static bool is_at_home(weft_group_iter *iter, const char *function) {
    if (loop_of(iter)->home == iter) return true;
    wf_report(NULL, WEFT_ERR_INVALID,
              "%s: the iterator was never begun, or has been moved; use the one that "
              "weft_group_iter_begin was given",
              function);
    return false;
}

weft_entity weft_group_iter_next(weft_group_iter *iter) {
    if (!iter) (void)WF_FAIL_NULL(NULL, __func__, "iterator");
    if (!iter || !is_at_home(iter, __func__)) return WEFT_NO_ENTITY;
    group_loop *loop = loop_of(iter);
    const weft_group *group = loop->group;
    if (!group || !group->link || wf_group_enter(group, __func__, false) != WEFT_OK)
        return WEFT_NO_ENTITY;
    const wf_id_set *members = &group->members;
    while (loop->done < loop->count) {
        const size_t position = loop->done++;
        const weft_entity there =
            position < members->ids.count ? members->ids.items[position] : WEFT_NO_ENTITY;
        const weft_entity id = loop->copied ? group->loop_ids.items[loop->first + position] : there;
        if (id == there || wf_id_set_has(members, id)) return id;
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
