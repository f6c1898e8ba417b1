/* Operations on whole groups. */
#include "core/group/group.h"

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
static weft_entity *sift(weft_entity *out, const wf_idset *from, sieve wanted,
                         const wf_idset *other) {
    if (wanted == NONE) return out;
    for (size_t i = 0; i < from->ids.count; i++) {
        const weft_entity id = from->ids.items[i];
        if (wanted == ALL || wf_idset_has(other, id) == (wanted == IF_PRESENT)) *out++ = id;
    }
    return out;
}

/* A result is drafted behind the present members, since those may be an operand. */
static weft_entity *begin_draft(weft_group *group, size_t most, size_t room) {
    wf_idset *set = &group->members;
    const weft_allocator *allocator = &group->world->allocator;
    const size_t count = set->ids.count;
    if (!wf_idset_reserve(set, allocator, most) ||
        !WF_RESERVE(allocator, &set->ids, wf_max(count + room, 1)))
        return NULL;
    return set->ids.items + count;
}

static void adopt_draft(weft_group *group, const weft_entity *draft, const weft_entity *end) {
    wf_idset_clear(&group->members);
    while (draft < end)
        wf_idset_put(&group->members, *draft++);
}

static bool mix(weft_group *result, const wf_idset *a, struct recipe recipe, const wf_idset *b) {
    const size_t most = a->ids.count + (recipe.from_b == NONE ? 0 : b->ids.count);
    weft_entity *draft = begin_draft(result, most, most);
    if (!draft) return false;
    weft_entity *end = sift(draft, a, recipe.from_a, b);
    adopt_draft(result, draft, sift(end, b, recipe.from_b, a));
    return true;
}

/* A union in place, which need not go through the members that it has. */
static bool absorb(weft_group *group, const wf_idset *other) {
    wf_idset *set = &group->members;
    if (!wf_idset_reserve(set, &group->world->allocator, set->ids.count + other->ids.count))
        return false;
    for (size_t i = 0; i < other->ids.count; i++)
        if (!wf_idset_has(set, other->ids.items[i])) wf_idset_put(set, other->ids.items[i]);
    return true;
}

static bool invert(weft_group *result, const wf_idset *a) {
    const wf_entities *entities = &result->world->entities;
    const size_t count = entities->count - a->ids.count;
    weft_entity *draft = begin_draft(result, count, 2 * count);
    if (!draft) return false;
    weft_entity *end = draft;
    for (size_t i = 0; i <= entities->mask; i++) {
        const weft_entity id = entities->slots[i].id;
        if (id != WEFT_NO_ENTITY && !wf_idset_has(a, id)) *end++ = id;
    }
    /* The table's own order depends on its size, which a trim changes. */
    wf_sort_ids(draft, count);
    adopt_draft(result, draft, end);
    return true;
}

static weft_status enter_operand(const weft_world *world, const char *call,
                                 const weft_group *operand) {
    if (!operand) return WF_FAIL_NULL(world, call, "group");
    if (operand->world == world) return wf_group_enter(operand, call, false);
    return WF_FAIL(world, WEFT_ERR_INVALID,
                   "%s: the groups belong to different worlds; make them on one", call);
}

static weft_status check_operation(const weft_world *world, const char *call,
                                   weft_group_operation operation, const weft_group *b) {
    if (operation < WEFT_GROUP_UNION || operation > WEFT_GROUP_INVERSE)
        return WF_FAIL(world, WEFT_ERR_INVALID,
                       "%s: %d is no operation; pass a weft_group_operation", call, (int)operation);
    if (operation != WEFT_GROUP_INVERSE) return enter_operand(world, call, b);
    if (!b) return WEFT_OK;
    return WF_FAIL(world, WEFT_ERR_INVALID,
                   "%s: WEFT_GROUP_INVERSE takes one group; pass NULL as the second", call);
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
static bool any(const wf_idset *from, bool present, const wf_idset *other) {
    for (size_t i = 0; i < from->ids.count; i++)
        if (wf_idset_has(other, from->ids.items[i]) == present) return true;
    return false;
}

bool weft_group_compare(const weft_group *a, weft_group_relation relation, const weft_group *b) {
    if (wf_group_enter(a, __func__, false) != WEFT_OK ||
        enter_operand(a->world, __func__, b) != WEFT_OK)
        return false;
    const wf_idset *left = &a->members;
    const wf_idset *right = &b->members;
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
