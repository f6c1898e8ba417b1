/* A round's part in the hierarchy. Its despawns follow the new links, so the plan makes those at
 * once, and notes how to undo each. */
#include "core/hierarchy/hierarchy.h"

static bool plan_link(weft_world *world, wf_link *link) {
    const weft_entity child = link->command->entity;
    const weft_entity parent = wf_parent_in(link->command);
    if (!wf_entity_find(&world->entities, child) ||
        (parent && !wf_entity_find(&world->entities, parent))) {
        link->outcome = WF_LINK_DROPPED;
        return true;
    }
    const wf_kin before = wf_links_of(world->hierarchy, child);
    if (before.parent == parent || wf_check_link(world, "flush", child, parent) != WEFT_OK)
        return true;
    if (parent && !wf_hierarchy_reserve(world)) return false;
    wf_hierarchy_move(world->hierarchy, child, parent, WEFT_NO_ENTITY);
    link->outcome = WF_LINK_MADE;
    link->former_parent = before.parent;
    link->former_next = before.next;
    return true;
}

bool wf_round_plan_links(weft_world *world, wf_fault_log *log) {
    const wf_round *round = &world->round;
    for (size_t i = 0; i < round->links.count; i++) {
        log->actor = wf_culprit(round, round->links.items[i].batch);
        if (!plan_link(world, &round->links.items[i])) return false;
    }
    return true;
}

void wf_round_withdraw_links(weft_world *world) {
    const wf_round *round = &world->round;
    for (size_t i = round->links.count; i-- > 0;) {
        const wf_link *link = &round->links.items[i];
        if (link->outcome == WF_LINK_MADE)
            wf_hierarchy_move(world->hierarchy, link->command->entity, link->former_parent,
                              link->former_next);
    }
}

/* A descendant that a despawn names has left the table, and its own turn lists those below it. */
static bool list_descendants(weft_world *world, weft_entity root) {
    const wf_hierarchy *hierarchy = world->hierarchy;
    const wf_kin *kin = wf_kin_of(hierarchy, root);
    for (kin = kin ? wf_walk_into(hierarchy, root, kin) : NULL; kin;) {
        const bool named = !wf_entity_find(&world->entities, kin->entity);
        if (!named && !WF_PUSH(&world->allocator, &world->round.descendants, kin->entity))
            return false;
        kin = named ? wf_walk_past(hierarchy, root, kin) : wf_walk_into(hierarchy, root, kin);
    }
    return true;
}

bool wf_round_list_descendants(weft_world *world) {
    const wf_round *round = &world->round;
    for (size_t i = 0; i < round->despawns.count; i++) {
        const wf_edit *despawn = &round->despawns.items[i];
        if (despawn->earlier != WF_DROPPED && !list_descendants(world, despawn->command->entity))
            return false;
    }
    return true;
}

void wf_round_apply_links(weft_world *world) {
    const wf_round *round = &world->round;
    for (size_t i = 0; i < round->links.count; i++) {
        const wf_link *link = &round->links.items[i];
        if (link->outcome == WF_LINK_DROPPED ||
            !wf_entity_find(&world->entities, link->command->entity))
            round->batches.items[link->batch]->dropped++;
    }
    if (!world->hierarchy) return;
    for (size_t i = 0; i < round->despawns.count; i++)
        wf_hierarchy_forget(world->hierarchy, round->despawns.items[i].command->entity);
    for (size_t i = 0; i < round->descendants.count; i++)
        wf_hierarchy_forget(world->hierarchy, round->descendants.items[i]);
}
