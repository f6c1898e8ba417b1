/* Groups: their module, their lifetime, single members, loops and set operations. */
#include "core/features/groups/group.h"
#include "core/base/hash.h"
#include "core/base/sort.h"

#include <string.h>

/* The module. */

static void free_group(wf_groups *groups, weft_group **place) {
    weft_group *group = *place;
    const weft_allocator *allocator = &group->world->allocator;
    *place = group->next;
    wf_hash_table_remove(&groups->by_identity, group->identity, group);
    wf_id_set_release(&group->members, allocator);
    WF_RELEASE(allocator, &group->loop_ids);
    wf_free(allocator, group, sizeof *group);
}

static void destroy_groups(wf_module *module) {
    wf_groups *groups = (wf_groups *)module;
    wf_module_unsubscribe(module);
    wf_groups_release_index(groups);
    while (groups->live)
        free_group(groups, &groups->live);
    while (groups->free_list)
        free_group(groups, &groups->free_list);
    wf_hash_table_release(&groups->by_identity, &module->world->allocator);
    WF_RELEASE(&module->world->allocator, &groups->counters);
}

static void trim_groups(wf_module *module) {
    wf_groups *groups = (wf_groups *)module;
    wf_groups_release_index(groups);
    for (weft_group **place = &groups->free_list; *place;) {
        if ((*place)->open_loops)
            place = &(*place)->next;
        else
            free_group(groups, place);
    }
    for (weft_group *group = groups->live; group; group = group->next) {
        wf_id_set_trim(&group->members, &groups->module.world->allocator);
        if (!group->open_loops) WF_RELEASE(&groups->module.world->allocator, &group->loop_ids);
    }
    wf_hash_table_trim(&groups->by_identity, &module->world->allocator);
    if (!groups->by_identity.count)
        wf_hash_table_release(&groups->by_identity, &module->world->allocator);
}

static const char *validate(const wf_module *module) {
    const wf_groups *groups = (const void *)module;
    for (const weft_group *group = groups->live; group; group = group->next) {
        const wf_id_set *members = &group->members;
        if (!wf_id_set_is_valid(members)) return "a group's members cannot be found";
        WF_REQUIRE(group->unindexed ? group->indexed <= members->ids.count
                                    : group->indexed == members->ids.count,
                   "a despawn could miss a group");
        for (size_t i = 0; i < members->ids.count; i++)
            if (!wf_entity_find(&groups->module.world->entities, members->ids.items[i]))
                return "a group has a dead member";
    }
    return NULL;
}

static bool any_has_loop(const weft_group *list) {
    while (list && !list->open_loops)
        list = list->next;
    return list;
}

static const char *in_use(const wf_module *module) {
    const wf_groups *groups = (const wf_groups *)module;
    return any_has_loop(groups->live) || any_has_loop(groups->free_list)
               ? "a loop over a group is open"
               : NULL;
}

const wf_module_type wf_groups_module = {.size = sizeof(wf_groups),
                                         .in_use = in_use,
                                         .trim = trim_groups,
                                         .destroy = destroy_groups,
                                         .despawned = wf_groups_drop_despawned,
                                         .validate = validate,
                                         .save = wf_groups_save,
                                         .prepare_load = wf_groups_prepare_load,
                                         .load = wf_groups_load};

/* Creating, finding and destroying a group. */

static uint64_t identity_of(const char *name, const char *guard, uint64_t serial) {
    return name[0] ? wf_mix_text(0, name) : wf_mix(wf_mix_text(0, guard), serial);
}

/* The next group with this identity, living or not. `*probe` starts at 0. */
static weft_group *next_with(const wf_groups *groups, uint64_t identity, size_t *probe) {
    return wf_hash_table_next(&groups->by_identity, identity, probe);
}

/* A living group, or else one that a restore is about to bring back. */
static weft_group *find_named(const wf_groups *groups, const char *name, bool living) {
    const uint64_t identity = identity_of(name, "", 0);
    size_t probe = 0;
    for (weft_group *group; (group = next_with(groups, identity, &probe));)
        if ((living ? group->link != NULL : !group->link && group->saved.items) &&
            strcmp(group->name, name) == 0)
            return group;
    return NULL;
}

weft_group *wf_group_named(const wf_groups *groups, const char *name) {
    return find_named(groups, name, true);
}

weft_group *wf_group_with_origin(const wf_groups *groups, const char *guard,
                                 wf_group_origin origin) {
    const uint64_t identity = identity_of("", guard, origin.serial);
    size_t probe = 0;
    for (weft_group *group; (group = next_with(groups, identity, &probe));)
        if (group->link && !group->name[0] && group->origin.serial == origin.serial &&
            group->origin.next_id == origin.next_id && strcmp(wf_guard_name(group), guard) == 0)
            return group;
    return NULL;
}

static bool reserve_counter(wf_groups *groups, const wf_type *guard) {
    const size_t count = wf_counter_index(guard) + 1;
    if (!WF_RESERVE(&groups->module.world->allocator, &groups->counters, count)) return false;
    while (groups->counters.count < count)
        WF_PUT(&groups->counters, (wf_group_counter){0});
    return true;
}

/* Returns the end of the list if no group is free. A group that a restore is about to bring back is
 * reused only under its own name. */
static weft_group **find_free_group(const wf_groups *groups, weft_group **place, const char *name) {
    const weft_group *returning = name[0] ? find_named(groups, name, false) : NULL;
    for (; *place && *place != returning; place = &(*place)->next) {
        weft_group *group = *place;
        if (returning || group->open_loops || (group->saved.items && group->name[0])) continue;
        group->saved = (wf_words){0};
        break;
    }
    return place;
}

weft_group **wf_group_reserve(wf_groups *groups, weft_group **from, const char *name,
                              const wf_type *guard) {
    weft_world *world = groups->module.world;
    WF_ASSERT(strlen(name) <= WEFT_MAX_NAME);
    if (!reserve_counter(groups, guard)) return NULL;
    weft_group **place = find_free_group(groups, from, name);
    if (*place)
        wf_hash_table_remove(&groups->by_identity, (*place)->identity, *place);
    else if (wf_hash_table_reserve(&groups->by_identity, &world->allocator))
        *place = wf_alloc_zeroed(&world->allocator, sizeof **place);
    weft_group *group = *place;
    if (!group) return NULL;
    group->world = world;
    group->guard = (wf_guard){"group", guard};
    group->rolled_back = false;
    group->origin = (wf_group_origin){name[0] ? 0 : wf_counter_of(groups, group)->created++,
                                      world->entities.next_id};
    group->rank = 0;
    memcpy(group->name, name, strlen(name) + 1);
    group->identity = identity_of(name, wf_guard_name(group), group->origin.serial);
    wf_hash_table_insert(&groups->by_identity, group->identity, group);
    return place;
}

void wf_group_activate(wf_groups *groups, weft_group **place) {
    weft_group *group = *place;
    WF_ASSERT(!group->link);
    *place = group->next;
    wf_module_subscribe(&groups->module);
    group->next = groups->live;
    group->link = &groups->live;
    if (group->next) group->next->link = &group->next;
    groups->live = group;
}

static weft_group *make_group(wf_groups *groups, const char *name, const wf_type *guard) {
    weft_group **place = wf_group_reserve(groups, &groups->free_list, name, guard);
    if (!place) return NULL;
    weft_group *group = *place;
    wf_group_activate(groups, place);
    if (!groups->module.world->run.has_begun) group->origin.next_id = 0;
    return group;
}

static weft_status create(weft_world *world, const char *function, const weft_group_desc *desc,
                          weft_group **group) {
    const char *name = desc->name ? desc->name : "";
    wf_guard guard;
    weft_status status = name[0] ? wf_check_name(world, function, "group", name) : WEFT_OK;
    if (status == WEFT_OK) status = wf_guard_init(&guard, world, function, "group", desc->guard);
    if (status != WEFT_OK) return status;
    weft_group *existing = name[0] ? wf_group_named(wf_groups_of(world), name) : NULL;
    if (!existing) {
        *group = make_group(wf_groups_of(world), name, guard.type);
        return *group ? WEFT_OK : WF_FAIL_MEMORY(world, function);
    }
    if (!existing->rolled_back)
        return WF_FAIL(world, WEFT_ERR_INVALID,
                       "%s: the world already has a group \"%s\"; get it with weft_group_find, or "
                       "choose another name",
                       function, name);
    if (!reserve_counter(wf_groups_of(world), guard.type)) return WF_FAIL_MEMORY(world, function);
    existing->rolled_back = false;
    existing->guard = guard;
    *group = existing;
    return WEFT_OK;
}

weft_group *weft_group_create(weft_world *world, const weft_group_desc *desc) {
    static const weft_group_desc defaults;
    if (wf_enter_game(world, WF_HOOKED, __func__) != WEFT_OK) return NULL;
    const wf_savepoint savepoint = wf_savepoint_of(world);
    weft_group *group = NULL;
    wf_roll_back_on_failure(world, savepoint,
                            create(world, __func__, desc ? desc : &defaults, &group));
    return group;
}

weft_group *weft_group_find(const weft_world *world, const char *name) {
    if (wf_enter(world, WF_SHARED, __func__) != WEFT_OK) return NULL;
    if (!name) (void)WF_FAIL_NULL(world, __func__, "name");
    weft_group *group = name && name[0] ? wf_group_named(wf_groups_of(world), name) : NULL;
    if (!group) return NULL;
    /* A system that changes the group may write `rolled_back`, so this counts as a read of it. */
    if (wf_phase_of(world) == WF_SHARED && wf_group_enter(group, __func__, false) != WEFT_OK)
        return NULL;
    return group->rolled_back ? NULL : group;
}

static weft_status refuse_destroyed(const weft_group *group, const char *function) {
    return WF_FAIL(group->world, WEFT_ERR_INVALID, "%s: the group was destroyed; make a new one",
                   function);
}

weft_status wf_group_enter(const weft_group *group, const char *function, bool writes) {
    if (!group) return WF_FAIL_NULL(NULL, function, "group");
    if (WF_UNLIKELY(!group->link)) return refuse_destroyed(group, function);
    weft_status status = wf_guard_enter(&group->guard, group->world, function, writes);
    if (writes && status == WEFT_OK) status = wf_check_game_change(group->world, function);
    if (!writes || status != WEFT_OK) return status;
    weft_group *own = (weft_group *)group; /* A caller that writes has a group that is not const. */
    own->rolled_back = false;
    wf_group_list_unindexed(own);
    return WEFT_OK;
}

void weft_group_destroy(weft_group *group) {
    if (!group) return;
    /* A type's callback may destroy a group at once, since its memory stays until a trim. */
    const bool sealed = wf_phase_of(group->world) == WF_SEALED;
    if (!sealed && wf_enter_game(group->world, WF_HOOKED, __func__) != WEFT_OK) return;
    if (!group->link) {
        refuse_destroyed(group, __func__);
        return;
    }
    wf_groups *groups = wf_groups_of(group->world);
    wf_group_drop_all(group);
    *group->link = group->next;
    if (group->next) group->next->link = group->link;
    group->link = NULL;
    group->next = groups->free_list;
    groups->free_list = group;
    if (!groups->live) wf_module_unsubscribe(&groups->module);
}

/* Members. */

weft_status weft_group_add(weft_group *group, weft_entity entity) {
    const weft_status status = wf_group_enter(group, __func__, true);
    if (status != WEFT_OK || wf_id_set_has(&group->members, entity)) return status;
    const weft_world *world = group->world;
    if (!wf_entity_find(&world->entities, entity))
        return WF_FAIL(world, WEFT_ERR_DEAD_ENTITY,
                       "%s: the entity is dead, or its spawn is still queued; add only living ones",
                       __func__);
    if (!wf_id_set_reserve(&group->members, &world->allocator, group->members.ids.count + 1))
        return WF_FAIL_MEMORY(world, __func__);
    wf_id_set_put(&group->members, entity);
    return WEFT_OK;
}

weft_status weft_group_remove(weft_group *group, weft_entity entity) {
    const weft_status status = wf_group_enter(group, __func__, true);
    if (status == WEFT_OK) wf_group_drop(group, entity);
    return status;
}

weft_status weft_group_clear(weft_group *group) {
    const weft_status status = wf_group_enter(group, __func__, true);
    if (status == WEFT_OK) wf_group_drop_all(group);
    return status;
}

static weft_status prepare_query(const weft_world *world, const char *function, weft_query *query) {
    if (!query) return WF_FAIL_NULL(world, function, "query");
    if (query->world != world)
        return WF_FAIL(world, WEFT_ERR_INVALID,
                       "%s: the query belongs to another world; make it on the group's", function);
    const wf_system_context *system = wf_current_system(world);
    if (!system) {
        wf_query_refresh(query);
        return WEFT_OK;
    }
    /* A stage refreshes the queries that its systems list, and no others. */
    for (size_t i = 0; i < system->query_count; i++)
        if (system->queries[i] == query) return WEFT_OK;
    return WF_FAIL(world, WEFT_ERR_ACCESS,
                   "%s: the query is not declared; list it in the system's .queries", function);
}

weft_status weft_group_fill(weft_group *group, weft_query *query) {
    weft_status status = wf_group_enter(group, __func__, true);
    if (status == WEFT_OK) status = prepare_query(group->world, __func__, query);
    if (status != WEFT_OK) return status;
    size_t count = 0;
    for (size_t i = 0; i < query->active.count; i++)
        count += query->active.items[i]->archetype->count;
    if (!wf_id_set_reserve(&group->members, &group->world->allocator, count))
        return WF_FAIL_MEMORY(group->world, __func__);
    wf_group_drop_all(group);
    for (size_t i = 0; i < query->active.count; i++) {
        const wf_archetype *archetype = query->active.items[i]->archetype;
        for (size_t row = 0; row < archetype->count; row++)
            wf_id_set_put(&group->members, *wf_id_at(wf_place_of(archetype, row)));
    }
    return WEFT_OK;
}

bool weft_group_has(const weft_group *group, weft_entity entity) {
    return wf_group_enter(group, __func__, false) == WEFT_OK &&
           wf_id_set_has(&group->members, entity);
}

size_t weft_group_count(const weft_group *group) {
    return wf_group_enter(group, __func__, false) == WEFT_OK ? group->members.ids.count : 0;
}

const weft_entity *weft_group_entities(const weft_group *group) {
    return wf_group_enter(group, __func__, false) == WEFT_OK ? group->members.ids.items : NULL;
}

/*
 * Loops over a group. A loop whose body could change the group iterates over a copy of the members.
 * Any other reads them in place and writes nothing, so systems that only read can loop in parallel.
 */

/* What a weft_group_iter holds. */
typedef struct group_loop {
    const weft_group_iter *address;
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
           wf_terms_grant(system->terms, group->guard.type->descriptor.key, WF_RESOURCE, true);
}

weft_status weft_group_iter_begin(weft_group_iter *iter, const weft_group *group) {
    if (!iter) return WF_FAIL_NULL(group ? group->world : NULL, __func__, "iterator");
    group_loop *loop = loop_of(iter);
    *loop = (group_loop){.address = iter};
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
        own->open_loops++;
    }
    if (loop->count) loop->group = own;
    return WEFT_OK;
}

static bool check_address(weft_group_iter *iter, const char *function) {
    if (loop_of(iter)->address == iter) return true;
    wf_report(NULL, WEFT_ERR_INVALID,
              "%s: the iterator was never begun, or has been moved; use the one that "
              "weft_group_iter_begin was given",
              function);
    return false;
}

weft_entity weft_group_iter_next(weft_group_iter *iter) {
    if (!iter) (void)WF_FAIL_NULL(NULL, __func__, "iterator");
    if (!iter || !check_address(iter, __func__)) return WEFT_NO_ENTITY;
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
    if (!loop || !loop->address || !check_address(iter, __func__)) return;
    weft_group *group = loop->group;
    loop->group = NULL;
    if (!group || !loop->copied) return;
    /* A copy that is not on top of the stack stays until the last loop has ended. */
    if (--group->open_loops == 0)
        group->loop_ids.count = 0;
    else if (group->loop_ids.count == loop->first + loop->count)
        group->loop_ids.count = loop->first;
}

/* Set operations on whole groups: weft_group_combine and weft_group_compare. */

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
    wf_group_drop_all(group);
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
    for (size_t i = 0; i < result->world->catalog.all.count; i++) {
        const wf_archetype *archetype = result->world->catalog.all.items[i];
        for (size_t row = 0; row < archetype->count; row++) {
            const weft_entity id = *wf_id_at(wf_place_of(archetype, row));
            if (!wf_id_set_has(a, id)) *end++ = id;
        }
    }
    /* The catalog's own order depends on when archetypes were reclaimed. */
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
