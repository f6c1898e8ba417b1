/* The life of a group, and its members one by one. */
#include "core/features/groups/group.h"

static void free_group(weft_group **place) {
    weft_group *group = *place;
    const weft_allocator *allocator = &group->world->allocator;
    *place = group->next;
    wf_id_set_release(&group->members, allocator);
    WF_RELEASE(allocator, &group->loop_ids);
    wf_free(allocator, group, sizeof *group);
}

static void destroy_groups(wf_module *module) {
    wf_groups *groups = (wf_groups *)module;
    if (groups->live) wf_module_unsubscribe(module);
    while (groups->live)
        free_group(&groups->live);
    while (groups->spare)
        free_group(&groups->spare);
    WF_RELEASE(&groups->module.world->allocator, &groups->counters);
}

static void trim_groups(wf_module *module) {
    wf_groups *groups = (wf_groups *)module;
    for (weft_group **place = &groups->spare; *place;) {
        if ((*place)->loops)
            place = &(*place)->next;
        else
            free_group(place);
    }
    for (weft_group *group = groups->live; group; group = group->next) {
        wf_id_set_trim(&group->members, &groups->module.world->allocator);
        if (!group->loops) WF_RELEASE(&groups->module.world->allocator, &group->loop_ids);
    }
}

static const char *validate(const wf_module *module) {
    const wf_groups *groups = (const void *)module;
    for (const weft_group *group = groups->live; group; group = group->next) {
        const wf_id_set *members = &group->members;
        if (!wf_id_set_is_valid(members)) return "a group's members cannot be found";
        for (size_t i = 0; i < members->ids.count; i++)
            if (!wf_entity_find(&groups->module.world->entities, members->ids.items[i]))
                return "a group has a dead member";
    }
    return NULL;
}

static void drop_member(weft_group *group, weft_entity entity) {
    const size_t position = wf_id_set_find(&group->members, entity);
    if (position != WF_NOT_FOUND) wf_id_set_remove_at(&group->members, position);
}

/* At once, and not when a group is next read: so readers write nothing, and may run together. */
static void drop_despawned(wf_module *module, weft_entity entity) {
    const wf_groups *groups = (wf_groups *)module;
    for (weft_group *group = groups->live; group; group = group->next)
        drop_member(group, entity);
}

const wf_module_type wf_groups_module = {.size = sizeof(wf_groups),
                                         .trim = trim_groups,
                                         .destroy = destroy_groups,
                                         .despawned = drop_despawned,
                                         .validate = validate,
                                         .save = wf_groups_save,
                                         .prepare_load = wf_groups_prepare_load,
                                         .load = wf_groups_load};

weft_group *wf_group_named(weft_group *list, const char *name) {
    while (list && strcmp(list->name, name) != 0)
        list = list->next;
    return list;
}

/* A group that a restore is about to bring back is kept for its own name. */
static weft_group *find_spare(const wf_groups *groups, const char *name) {
    weft_group *unused = NULL;
    for (weft_group *group = groups->spare; group; group = group->next) {
        if (group->saved.items && name[0] && strcmp(group->name, name) == 0) return group;
        if (!unused && !group->loops && !(group->saved.items && group->name[0])) unused = group;
        if (unused && !name[0]) break;
    }
    if (unused) unused->saved = (wf_words){0};
    return unused;
}

weft_group *wf_group_reserve(wf_groups *groups, const char *name, const wf_type *guard) {
    weft_world *world = groups->module.world;
    weft_group *group = find_spare(groups, name);
    if (!group) {
        group = wf_alloc_zeroed(&world->allocator, sizeof *group);
        if (!group) return NULL;
        group->world = world;
        group->next = groups->spare;
        groups->spare = group;
    }
    group->guard = (wf_guard){"group", guard};
    group->undone = false;
    group->origin = (wf_group_origin){.next_id = world->entities.next_id};
    group->rank = 0;
    memcpy(group->name, name, strlen(name) + 1);
    return group;
}

void wf_group_activate(wf_groups *groups, weft_group **place) {
    weft_group *group = *place;
    *place = group->next;
    if (!groups->live) wf_module_subscribe(&groups->module);
    group->next = groups->live;
    group->link = &groups->live;
    if (group->next) group->next->link = &group->next;
    groups->live = group;
}

static bool share_ranks(const weft_group *a, const weft_group *b) {
    return !a->name[0] && !b->name[0] && a->guard.type == b->guard.type;
}

/* The number of counters if none is for `guard`. */
static size_t find_counter(const wf_groups *groups, const wf_type *guard) {
    size_t index = 0;
    while (index < groups->counters.count && groups->counters.items[index].guard != guard)
        index++;
    return index;
}

static weft_group *make_group(wf_groups *groups, const char *name, const wf_type *guard) {
    const size_t counter = find_counter(groups, guard);
    if (!WF_RESERVE(&groups->module.world->allocator, &groups->counters, counter + 1)) return NULL;
    weft_group *group = wf_group_reserve(groups, name, guard);
    if (!group) return NULL;
    weft_group **place = &groups->spare;
    while (*place != group)
        place = &(*place)->next;
    wf_group_activate(groups, place);
    if (!groups->module.world->run.has_begun) group->origin.next_id = 0;
    if (name[0]) return group;

    if (counter == groups->counters.count) WF_PUT(&groups->counters, (wf_group_counter){guard, 0});
    group->origin.serial = groups->counters.items[counter].made++;
    const weft_group *older = group->next;
    while (older && !share_ranks(older, group))
        older = older->next;
    if (older) group->rank = older->rank + 1;
    return group;
}

static weft_status create(weft_world *world, const char *function, const weft_group_desc *desc,
                          weft_group **group) {
    const char *name = desc->name ? desc->name : "";
    wf_guard guard;
    weft_status status = name[0] ? wf_check_name(world, function, "group", name) : WEFT_OK;
    if (status == WEFT_OK) status = wf_guard_init(&guard, world, function, "group", desc->guard);
    if (status != WEFT_OK) return status;
    weft_group *namesake = name[0] ? wf_group_named(wf_groups_of(world)->live, name) : NULL;
    if (!namesake) {
        *group = make_group(wf_groups_of(world), name, guard.type);
        return *group ? WEFT_OK : WF_FAIL_MEMORY(world, function);
    }
    if (!namesake->undone)
        return WF_FAIL(world, WEFT_ERR_INVALID,
                       "%s: the world already has a group \"%s\"; get it with weft_group_find, or "
                       "choose another name",
                       function, name);
    namesake->undone = false;
    namesake->guard = guard;
    *group = namesake;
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
    weft_group *group = name && name[0] ? wf_group_named(wf_groups_of(world)->live, name) : NULL;
    if (!group) return NULL;
    /* A system that changes the group may write `undone`, so this counts as a read of it. */
    if (wf_phase_of(world) == WF_SHARED && wf_group_enter(group, __func__, false) != WEFT_OK)
        return NULL;
    return group->undone ? NULL : group;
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
    /* A caller that writes has a group that is not const. */
    if (writes && status == WEFT_OK) ((weft_group *)group)->undone = false;
    return status;
}

void weft_group_destroy(weft_group *group) {
    if (!group) return;
    /* A type's callback may end one at once, since its memory stays until a trim. */
    const bool sealed = wf_phase_of(group->world) == WF_SEALED;
    if (!sealed && wf_enter_game(group->world, WF_HOOKED, __func__) != WEFT_OK) return;
    if (!group->link) {
        refuse_destroyed(group, __func__);
        return;
    }
    wf_groups *groups = wf_groups_of(group->world);
    for (weft_group *newer = groups->live; newer != group; newer = newer->next)
        newer->rank -= share_ranks(newer, group);
    wf_id_set_clear(&group->members);
    *group->link = group->next;
    if (group->next) group->next->link = group->link;
    group->link = NULL;
    group->next = groups->spare;
    groups->spare = group;
    if (!groups->live) wf_module_unsubscribe(&groups->module);
}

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
    if (status == WEFT_OK) drop_member(group, entity);
    return status;
}

weft_status weft_group_clear(weft_group *group) {
    const weft_status status = wf_group_enter(group, __func__, true);
    if (status == WEFT_OK) wf_id_set_clear(&group->members);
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
    wf_id_set_clear(&group->members);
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
