/* A round's part in the hierarchy. Its despawns follow the new links, so the plan makes those at
 * once, and notes how to undo each. */
#include "core/hierarchy/hierarchy.h"

/* No edit has been planned yet, so only a spawn has a change. */
static bool is_spawned(const wf_round *round, const wf_slot *slot) {
    return wf_slot_segment(slot) == WF_CHANGING || wf_idset_has(&round->earlier_spawns, slot->id);
}

/* Returns whether the child was an orphan. */
static bool forget_orphan(wf_round *round, weft_entity child) {
    const size_t position = wf_idset_find(&round->orphans, child);
    if (position != WF_NOWHERE) wf_idset_remove_at(&round->orphans, position);
    return position != WF_NOWHERE;
}

static bool note_orphan(weft_world *world, weft_entity child) {
    wf_idset *orphans = &world->round.orphans;
    if (!wf_idset_reserve(orphans, &world->allocator, orphans->ids.count + 1)) return false;
    wf_idset_put(orphans, child);
    return true;
}

/* An orphan is a root until it dies with the despawns, so a later link can still save it. */
static bool plan_link(weft_world *world, wf_link *link) {
    const weft_entity child = link->command->entity;
    const wf_slot *slot = wf_entity_find(&world->entities, child);
    const weft_entity named = wf_parent_in(link->command);
    const weft_entity parent = wf_entity_find(&world->entities, named) ? named : WEFT_NO_ENTITY;
    if (!slot || (parent != named && !is_spawned(&world->round, slot))) {
        link->outcome = WF_LINK_DROPPED;
        return true;
    }
    const wf_kin before = wf_links_of(world->hierarchy, child);
    const bool moves = before.parent != parent;
    if (moves && wf_check_link(world, "flush", child, parent) != WEFT_OK) return true;
    link->orphans = parent != named;
    forget_orphan(&world->round, child);
    if (link->orphans && !note_orphan(world, child)) return false;
    if (!moves) return true;
    if (parent && !wf_hierarchy_reserve(world)) return false;
    wf_hierarchy_move(world->hierarchy, child, parent, WEFT_NO_ENTITY);
    link->outcome = WF_LINK_MADE;
    link->former_parent = before.parent;
    link->former_next = before.next;
    return true;
}

bool wf_round_plan_links(weft_world *world, wf_fault_log *log) {
    wf_round *round = &world->round;
    if (round->links.count) wf_idset_clear(&round->orphans);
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
    wf_round *round = &world->round;
    for (size_t i = 0; i < round->despawns.count; i++) {
        const wf_edit *despawn = &round->despawns.items[i];
        if (despawn->earlier != WF_DROPPED && !list_descendants(world, despawn->command->entity))
            return false;
    }
    for (size_t i = 0; i < round->links.count; i++) {
        const weft_entity child = round->links.items[i].command->entity;
        if (!round->links.items[i].orphans || !forget_orphan(round, child) ||
            !wf_entity_find(&world->entities, child))
            continue;
        if (!WF_PUSH(&world->allocator, &round->descendants, child) ||
            !list_descendants(world, child))
            return false;
    }
    return true;
}

void wf_round_apply_links(weft_world *world) {
    const wf_round *round = &world->round;
    for (size_t i = 0; i < round->links.count; i++) {
        const wf_link *link = &round->links.items[i];
        if (link->outcome == WF_LINK_DROPPED || link->orphans ||
            !wf_entity_find(&world->entities, link->command->entity))
            round->batches.items[link->batch]->dropped++;
    }
    if (!world->hierarchy) return;
    for (size_t i = 0; i < round->despawns.count; i++)
        wf_hierarchy_forget(world->hierarchy, round->despawns.items[i].command->entity);
    for (size_t i = 0; i < round->descendants.count; i++)
        wf_hierarchy_forget(world->hierarchy, round->descendants.items[i]);
}

void wf_round_stamp_links(const weft_world *world) {
    const wf_round *round = &world->round;
    for (size_t i = 0; i < round->links.count; i++)
        if (round->links.items[i].outcome == WF_LINK_MADE)
            wf_stamp_link(world, round->links.items[i].command->entity);
}
