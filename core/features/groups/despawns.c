/*
 * Removing a despawned entity from its groups, without a search of every group.
 *
 * Systems add to different groups at once, so an add cannot update a shared index. It only lists
 * its group as unindexed, and a despawn searches those. Once the searches of a group have cost as
 * much as indexing its new members would, the despawn indexes them. So a group that is refilled in
 * each frame is never indexed, and one that seldom changes costs other despawns nothing.
 *
 * An entity that leaves a group stays in the index, which is emptied when it is mostly such
 * entries. If there is no memory for the index, the groups are still searched.
 */
#include "core/features/groups/group.h"

/* Searching this many groups is as fast as the index. */
enum { FEW_GROUPS = 8 };

static void push_unindexed(wf_despawn_index *index, weft_group *group) {
    group->unindexed = true;
    /* Relaxed: the list is read only after the stage has ended. */
    group->next_unindexed =
        atomic_exchange_explicit(&index->unindexed, group, memory_order_relaxed);
}

void wf_group_list_unindexed(weft_group *group) {
    if (!group->unindexed) push_unindexed(&wf_groups_of(group->world)->index, group);
}

void wf_group_drop(weft_group *group, weft_entity entity) {
    const size_t position = wf_id_set_find(&group->members, entity);
    if (position == WF_NOT_FOUND) return;
    /* The last member takes its position. */
    group->indexed = group->indexed == group->members.ids.count ? group->indexed - 1
                                                                : wf_min(group->indexed, position);
    wf_id_set_remove_at(&group->members, position);
}

void wf_group_drop_all(weft_group *group) {
    wf_id_set_clear(&group->members);
    group->indexed = group->searches = 0;
}

static void empty_index(wf_groups *groups) {
    wf_despawn_index *index = &groups->index;
    wf_id_set_clear(&index->entities);
    index->latest.count = index->memberships.count = 0;
    for (weft_group *group =
             atomic_exchange_explicit(&index->unindexed, NULL, memory_order_relaxed);
         group; group = group->next_unindexed)
        group->unindexed = false;
    for (weft_group *group = groups->live; group; group = group->next) {
        group->indexed = group->searches = 0;
        push_unindexed(index, group);
    }
}

void wf_groups_release_index(wf_groups *groups) {
    const weft_allocator *allocator = &groups->module.world->allocator;
    empty_index(groups);
    wf_id_set_release(&groups->index.entities, allocator);
    WF_RELEASE(allocator, &groups->index.latest);
    WF_RELEASE(allocator, &groups->index.memberships);
}

static bool is_mostly_stale(const wf_groups *groups, size_t memberships) {
    size_t needed = 0;
    for (const weft_group *group = groups->live; group; group = group->next)
        needed += group->members.ids.count + 1;
    return memberships > 2 * needed;
}

static void index_member(wf_despawn_index *index, weft_group *group, weft_entity entity) {
    size_t position = wf_id_set_find(&index->entities, entity);
    if (position == WF_NOT_FOUND) {
        position = index->latest.count;
        wf_id_set_put(&index->entities, entity);
        WF_PUT(&index->latest, WF_NOT_FOUND);
    }
    WF_PUT(&index->memberships, (wf_membership){group, index->latest.items[position]});
    index->latest.items[position] = index->memberships.count - 1;
}

typedef enum indexing { NOT_INDEXED, INDEXED, INDEX_IS_STALE } indexing;

static indexing index_group(wf_groups *groups, weft_group *group) {
    const weft_allocator *allocator = &groups->module.world->allocator;
    wf_despawn_index *index = &groups->index;
    const size_t added = group->members.ids.count - group->indexed;
    const size_t memberships = index->memberships.count + added;
    if (group->searches++ < added) return NOT_INDEXED;
    group->searches = 0;
    if (memberships > index->memberships.capacity && is_mostly_stale(groups, memberships))
        return INDEX_IS_STALE;
    if (!WF_RESERVE(allocator, &index->memberships, memberships) ||
        !wf_id_set_reserve(&index->entities, allocator, index->latest.count + added) ||
        !WF_RESERVE(allocator, &index->latest, index->latest.count + added))
        return NOT_INDEXED;
    for (; group->indexed < group->members.ids.count; group->indexed++)
        index_member(index, group, group->members.ids.items[group->indexed]);
    return INDEXED;
}

/* Takes off the list the groups that are now worth indexing. */
static void index_groups(wf_groups *groups) {
    weft_group *kept = atomic_load_explicit(&groups->index.unindexed, memory_order_relaxed);
    indexing result = NOT_INDEXED;
    for (weft_group **place = &kept; *place && result != INDEX_IS_STALE;) {
        weft_group *group = *place;
        result = index_group(groups, group);
        group->unindexed = result != INDEXED;
        if (group->unindexed)
            place = &group->next_unindexed;
        else
            *place = group->next_unindexed;
    }
    atomic_store_explicit(&groups->index.unindexed, kept, memory_order_relaxed);
    if (result == INDEX_IS_STALE) empty_index(groups);
}

/* Removes the entity at once, not when a group is next read, so that readers write nothing and may
 * run in parallel. */
void wf_groups_drop_despawned(wf_module *module, weft_entity entity) {
    wf_groups *groups = (wf_groups *)module;
    const wf_despawn_index *index = &groups->index;
    const size_t position = wf_id_set_find(&index->entities, entity);
    if (position != WF_NOT_FOUND) {
        for (size_t i = index->latest.items[position]; i != WF_NOT_FOUND;
             i = index->memberships.items[i].previous)
            wf_group_drop(index->memberships.items[i].group, entity);
        index->latest.items[position] = WF_NOT_FOUND; /* The id may be used again. */
    }
    size_t searched = 0;
    for (weft_group *group = atomic_load_explicit(&index->unindexed, memory_order_relaxed); group;
         group = group->next_unindexed, searched++)
        wf_group_drop(group, entity);
    if (searched > FEW_GROUPS) index_groups(groups);
}
