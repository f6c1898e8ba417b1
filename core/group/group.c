/* The life of a group, and its members one by one. */
#include "core/group/group.h"

#include "core/base/mix.h"
#include "core/baseline.h"
#include "core/snapshot/ledger.h"

/* All the groups of a world. It is attached when the first is made. */
typedef struct wf_groups {
    wf_attachment attachment;
    wf_listener listener; /* It listens only while `live` has any. */
    weft_world *world;
    weft_group *live;
    weft_group *spare; /* Destroyed and empty, the latest first. */
    uint64_t made;
} wf_groups;

static wf_groups *groups_from(wf_attachment *attachment) {
    return (wf_groups *)(void *)attachment;
}

static void free_list(weft_group **list) {
    while (*list) {
        weft_group *group = *list;
        *list = group->next;
        wf_idset_release(&group->members, &group->world->allocator);
        wf_free(&group->world->allocator, group, sizeof *group);
    }
}

static void destroy_groups(wf_attachment *attachment) {
    wf_groups *groups = groups_from(attachment);
    if (groups->live) wf_unlisten(groups->world, &groups->listener);
    wf_detach(attachment);
    free_list(&groups->live);
    free_list(&groups->spare);
    wf_free(&groups->world->allocator, groups, sizeof *groups);
}

static void trim_groups(wf_attachment *attachment) {
    wf_groups *groups = groups_from(attachment);
    free_list(&groups->spare);
    for (weft_group *group = groups->live; group; group = group->next)
        wf_idset_trim(&group->members, &groups->world->allocator);
}

static const char *groups_fault(const wf_attachment *attachment) {
    const wf_groups *groups = (const void *)attachment;
    for (const weft_group *group = groups->live; group; group = group->next) {
        const wf_idset *members = &group->members;
        if (!wf_idset_is_sound(members)) return "a group's members cannot be found";
        for (size_t i = 0; i < members->ids.count; i++)
            if (!wf_entity_find(&groups->world->entities, members->ids.items[i]))
                return "a group has a dead member";
    }
    return NULL;
}

static void drop_member(weft_group *group, weft_entity entity) {
    const size_t position = wf_idset_find(&group->members, entity);
    if (position != WF_NOWHERE) wf_idset_remove_at(&group->members, position);
}

/* At once, and not when a group is next read: so readers write nothing, and may run together. */
static void drop_despawned(wf_listener *listener, weft_entity entity) {
    const wf_groups *groups = (void *)((char *)listener - offsetof(wf_groups, listener));
    for (weft_group *group = groups->live; group; group = group->next)
        drop_member(group, entity);
}

static uint64_t key_of(const weft_group *group) {
    const uint64_t kind = wf_mix_text(0, "group");
    const wf_type *guard = group->guard.type;
    return wf_mix(guard ? wf_mix_text(kind, wf_type_name(guard)) : kind, group->rank);
}

static size_t next_rank(const wf_groups *groups, const wf_type *guard) {
    for (const weft_group *group = groups->live; group; group = group->next)
        if (group->guard.type == guard) return group->rank + 1;
    return 0;
}

/* A group's entry in a ledger is its members. */
static bool give(wf_attachment *attachment, const wf_giving *giving) {
    const wf_groups *groups = groups_from(attachment);
    for (const weft_group *group = groups->live; group; group = group->next) {
        const size_t count = group->members.ids.count;
        uint64_t *words = wf_give_nameless(giving, key_of(group), "group", group->serial, count);
        if (!words) return false;
        if (count) memcpy(words, group->members.ids.items, count * sizeof *words);
    }
    return true;
}

static weft_status prepare(wf_attachment *attachment, const wf_taking *taking) {
    const wf_groups *groups = groups_from(attachment);
    for (weft_group *group = groups->live; group; group = group->next) {
        const wf_words words = wf_find_nameless(taking, key_of(group), "group", group->serial);
        group->saved = words;
        if (words.count > WEFT_MAX_ENTITIES) return wf_refuse_words(taking, "groups");
        if (!wf_idset_reserve(&group->members, &taking->world->allocator, words.count))
            return WF_FAIL_MEMORY(taking->world, taking->call);
    }
    return WEFT_OK;
}

/* A file may name an entity that it lacks, or one twice. */
static void take_members(weft_group *group, wf_words words) {
    wf_idset *members = &group->members;
    if (words.count == members->ids.count &&
        (!words.count ||
         memcmp(words.items, members->ids.items, words.count * sizeof(weft_entity)) == 0))
        return;
    wf_idset_clear(members);
    for (size_t i = 0; i < words.count; i++)
        if (wf_entity_find(&group->world->entities, words.items[i]) &&
            !wf_idset_has(members, words.items[i]))
            wf_idset_put(members, words.items[i]);
}

static void take(wf_attachment *attachment, const wf_taking *taking) {
    (void)taking;
    const wf_groups *groups = groups_from(attachment);
    for (weft_group *group = groups->live; group; group = group->next) {
        /* A value's `destroy` may have ended a group since `prepare`, and so shifted the ranks. */
        if (group->saved.items) take_members(group, group->saved);
    }
}

static const wf_keeper keeper = {.give = give, .prepare = prepare, .take = take};

static wf_groups *groups_of(weft_world *world) {
    for (wf_attachment *attachment = world->attachments; attachment; attachment = attachment->next)
        if (attachment->destroy == destroy_groups) return groups_from(attachment);
    wf_groups *groups = wf_alloc_zeroed(&world->allocator, sizeof *groups);
    if (!groups) return NULL;
    *groups = (wf_groups){.attachment = {.trim = trim_groups,
                                         .fault = groups_fault,
                                         .destroy = destroy_groups,
                                         .keeper = &keeper},
                          .listener = {.despawned = drop_despawned},
                          .world = world};
    wf_attach(world, &groups->attachment);
    return groups;
}

static weft_group *take_group(weft_world *world, wf_guard guard) {
    wf_groups *groups = groups_of(world);
    if (!groups) return NULL;
    weft_group *group = groups->spare;
    if (group)
        groups->spare = group->next;
    else
        group = wf_alloc_zeroed(&world->allocator, sizeof *group);
    if (!group) return NULL;
    if (!groups->live) wf_listen(world, &groups->listener);
    *group = (weft_group){.world = world,
                          .guard = guard,
                          .members = group->members,
                          .owner = groups,
                          .next = groups->live,
                          .link = &groups->live,
                          .serial = ++groups->made,
                          .rank = next_rank(groups, guard.type)};
    if (group->next) group->next->link = &group->next;
    groups->live = group;
    return group;
}

weft_group *weft_group_create(weft_world *world, const weft_group_desc *desc) {
    if (wf_enter(world, WF_HOOKED, __func__) != WEFT_OK) return NULL;
    const wf_baseline baseline = wf_baseline_of(world);
    wf_guard guard;
    weft_status status = wf_guard_init(&guard, world, __func__, "group", desc ? desc->guard : NULL);
    weft_group *group = status == WEFT_OK ? take_group(world, guard) : NULL;
    if (status == WEFT_OK && !group) status = WF_FAIL_MEMORY(world, __func__);
    wf_retract_on_failure(world, baseline, status);
    return group;
}

static weft_status refuse_destroyed(const weft_group *group, const char *call) {
    return WF_FAIL(group->world, WEFT_ERR_INVALID, "%s: the group was destroyed; make a new one",
                   call);
}

weft_status wf_group_enter(const weft_group *group, const char *call, bool writes) {
    if (!group) return WF_FAIL_NULL(NULL, call, "group");
    if (WF_LIKELY(group->link)) return wf_guard_enter(&group->guard, group->world, call, writes);
    return refuse_destroyed(group, call);
}

void weft_group_destroy(weft_group *group) {
    if (!group) return;
    /* A type's callback may end one at once, since its memory stays until a trim. */
    const bool sealed = wf_phase_of(group->world) == WF_SEALED;
    if (!sealed && wf_enter(group->world, WF_HOOKED, __func__) != WEFT_OK) return;
    if (!group->link) {
        refuse_destroyed(group, __func__);
        return;
    }
    wf_groups *groups = group->owner;
    for (weft_group *newer = groups->live; newer != group; newer = newer->next)
        newer->rank -= newer->guard.type == group->guard.type;
    wf_idset_clear(&group->members);
    *group->link = group->next;
    if (group->next) group->next->link = group->link;
    group->link = NULL;
    group->next = groups->spare;
    groups->spare = group;
    if (!groups->live) wf_unlisten(group->world, &groups->listener);
}

weft_status weft_group_add(weft_group *group, weft_entity entity) {
    const weft_status status = wf_group_enter(group, __func__, true);
    if (status != WEFT_OK || wf_idset_has(&group->members, entity)) return status;
    const weft_world *world = group->world;
    if (!wf_entity_find(&world->entities, entity))
        return WF_FAIL(world, WEFT_ERR_DEAD_ENTITY,
                       "%s: the entity is dead, or its spawn is still queued; add only living ones",
                       __func__);
    if (!wf_idset_reserve(&group->members, &world->allocator, group->members.ids.count + 1))
        return WF_FAIL_MEMORY(world, __func__);
    wf_idset_put(&group->members, entity);
    return WEFT_OK;
}

weft_status weft_group_remove(weft_group *group, weft_entity entity) {
    const weft_status status = wf_group_enter(group, __func__, true);
    if (status == WEFT_OK) drop_member(group, entity);
    return status;
}

weft_status weft_group_clear(weft_group *group) {
    const weft_status status = wf_group_enter(group, __func__, true);
    if (status == WEFT_OK) wf_idset_clear(&group->members);
    return status;
}

static weft_status prepare_query(const weft_world *world, const char *call, weft_query *query) {
    if (!query) return WF_FAIL_NULL(world, call, "query");
    if (query->world != world)
        return WF_FAIL(world, WEFT_ERR_INVALID,
                       "%s: the query belongs to another world; make it on the group's", call);
    const wf_actor *actor = wf_sharing_actor(world);
    if (!actor) {
        wf_query_refresh(query);
        return WEFT_OK;
    }
    /* A stage refreshes the queries that its systems list, and no others. */
    for (size_t i = 0; i < actor->query_count; i++)
        if (actor->queries[i] == query) return WEFT_OK;
    return WF_FAIL(world, WEFT_ERR_ACCESS,
                   "%s: the query is not declared; list it in the system's .queries", call);
}

weft_status weft_group_fill(weft_group *group, weft_query *query) {
    weft_status status = wf_group_enter(group, __func__, true);
    if (status == WEFT_OK) status = prepare_query(group->world, __func__, query);
    if (status != WEFT_OK) return status;
    size_t count = 0;
    for (size_t i = 0; i < query->visited.count; i++)
        count += query->visited.items[i]->archetype->count;
    if (!wf_idset_reserve(&group->members, &group->world->allocator, count))
        return WF_FAIL_MEMORY(group->world, __func__);
    wf_idset_clear(&group->members);
    for (size_t i = 0; i < query->visited.count; i++) {
        const wf_archetype *archetype = query->visited.items[i]->archetype;
        for (size_t row = 0; row < archetype->count; row++)
            wf_idset_put(&group->members, *wf_id_at(wf_place_of(archetype, row)));
    }
    return WEFT_OK;
}

bool weft_group_has(const weft_group *group, weft_entity entity) {
    return wf_group_enter(group, __func__, false) == WEFT_OK &&
           wf_idset_has(&group->members, entity);
}

size_t weft_group_count(const weft_group *group) {
    return wf_group_enter(group, __func__, false) == WEFT_OK ? group->members.ids.count : 0;
}

const weft_entity *weft_group_entities(const weft_group *group) {
    return wf_group_enter(group, __func__, false) == WEFT_OK ? group->members.ids.items : NULL;
}
