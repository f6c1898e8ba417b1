/* Set operations on whole groups: weft_group_combine and weft_group_compare. */
#include "core/base/sort.h"
#include "core/features/groups/group.h"

/* Which ids of one operand to keep, by whether the other operand has them. */
typedef enum selection {
    NONE = 0,
    IF_ABSENT = 1,
    IF_PRESENT = 2,
    ALL = IF_ABSENT | IF_PRESENT
} selection;

static const struct rule {
    selection from_a, from_b;
} rules[] = {
    [WEFT_GROUP_UNION] = {ALL, IF_ABSENT},
    [WEFT_GROUP_INTERSECT] = {IF_PRESENT, NONE},
    [WEFT_GROUP_EXCEPT] = {IF_ABSENT, NONE},
    [WEFT_GROUP_SYMMETRIC_EXCEPT] = {IF_ABSENT, IF_ABSENT},
};

/* Copies the selected ids to `out`, and returns their end. */
static weft_entity *select_ids(weft_entity *out, const wf_id_set *from, selection wanted,
                               const wf_id_set *other) {
    if (wanted == NONE) return out;
    for (size_t i = 0; i < from->ids.count; i++) {
        const weft_entity id = from->ids.items[i];
        if (wanted == ALL || wf_id_set_has(other, id) == (wanted == IF_PRESENT)) *out++ = id;
    }
    return out;
}

/* Returns an array in which to build the result. It lies after the group's present members, since
 * those may be an operand. NULL if there is no memory. */
static weft_entity *begin_result(weft_group *group, size_t max_members, size_t capacity) {
    wf_id_set *set = &group->members;
    const weft_allocator *allocator = &group->world->allocator;
    const size_t count = set->ids.count;
    if (!wf_id_set_reserve(set, allocator, max_members) ||
        !WF_RESERVE(allocator, &set->ids, wf_max(count + capacity, 1)))
        return NULL;
    return set->ids.items + count;
}

static void commit_result(weft_group *group, const weft_entity *ids, const weft_entity *end) {
    wf_id_set_clear(&group->members);
    while (ids < end)
        wf_id_set_put(&group->members, *ids++);
}

static bool combine(weft_group *result, const wf_id_set *a, struct rule rule, const wf_id_set *b) {
    const size_t max_members = a->ids.count + (rule.from_b == NONE ? 0 : b->ids.count);
    weft_entity *ids = begin_result(result, max_members, max_members);
    if (!ids) return false;
    weft_entity *end = select_ids(ids, a, rule.from_a, b);
    commit_result(result, ids, select_ids(end, b, rule.from_b, a));
    return true;
}

/* Faster than `combine`, since it does not visit the group's own members. */
static bool unite_in_place(weft_group *group, const wf_id_set *other) {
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
    weft_entity *ids = begin_result(result, count, 2 * count);
    if (!ids) return false;
    weft_entity *end = ids;
    for (size_t i = 0; i <= entities->mask; i++) {
        const weft_entity id = entities->slots[i].id;
        if (id != WEFT_NO_ENTITY && !wf_id_set_has(a, id)) *end++ = id;
    }
    /* The table's own order depends on its size, which a trim changes. */
    wf_sort_ids(ids, count);
    commit_result(result, ids, end);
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
        done = unite_in_place(result, &b->members);
    else
        done = combine(result, &a->members, rules[operation], &b->members);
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
