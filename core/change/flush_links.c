/* A round's part in the hierarchy. Its despawns follow the new links, so the plan makes those at
 * once, and notes how to undo each. */
#include "core/change/flush.h"
#include "core/storage/hierarchy.h"

/* No edit has been planned yet, so only a spawn has a change. */
static bool is_spawned(const wf_round *round, const wf_slot *slot) {
    return wf_slot_segment(slot) == WF_CHANGING || wf_id_set_has(&round->earlier_spawns, slot->id);
}

/* Returns whether the child was an orphan. */
static bool forget_orphan(wf_round *round, weft_entity child) {
    const size_t position = wf_id_set_find(&round->orphans, child);
    if (position != WF_NOT_FOUND) wf_id_set_remove_at(&round->orphans, position);
    return position != WF_NOT_FOUND;
}

static bool note_orphan(weft_world *world, weft_entity child) {
    wf_id_set *orphans = &world->round->orphans;
    if (!wf_id_set_reserve(orphans, &world->allocator, orphans->ids.count + 1)) return false;
    wf_id_set_put(orphans, child);
    return true;
}

/* An orphan is a root until it dies with the despawns, so a later link can still save it. */
static bool prepare_link(weft_world *world, wf_link *link) {
    const weft_entity child = link->command->entity;
    const wf_slot *slot = wf_entity_find(&world->entities, child);
    const weft_entity named = wf_parent_in(link->command);
    const weft_entity parent = wf_entity_find(&world->entities, named) ? named : WEFT_NO_ENTITY;
    if (!slot || (parent != named && !is_spawned(world->round, slot))) {
        link->outcome = WF_LINK_DROPPED;
        return true;
    }
    const wf_parent_node before = wf_links_of(world->hierarchy, child);
    const bool moves = before.parent != parent;
    if (moves && wf_check_link(world, "flush", child, parent) != WEFT_OK) return true;
    link->orphans = parent != named;
    forget_orphan(world->round, child);
    if (link->orphans && !note_orphan(world, child)) return false;
    if (!moves) return true;
    if (parent && !wf_hierarchy_reserve(world)) return false;
    wf_hierarchy_move(world->hierarchy, child, parent, WEFT_NO_ENTITY);
    link->outcome = WF_LINK_MADE;
    link->former_parent = before.parent;
    link->former_next = before.next;
    return true;
}

bool wf_round_prepare_links(weft_world *world, wf_error_log *log) {
    wf_round *round = world->round;
    if (round->links.count) wf_id_set_clear(&round->orphans);
    for (size_t i = 0; i < round->links.count; i++) {
        log->system = wf_error_source(round, round->links.items[i].packet);
        if (!prepare_link(world, &round->links.items[i])) return false;
    }
    return true;
}

void wf_round_undo_links(weft_world *world) {
    const wf_round *round = world->round;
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
    const wf_parent_node *node = wf_node_of(hierarchy, root);
    for (node = node ? wf_preorder_next(hierarchy, root, node) : NULL; node;) {
        const bool named = !wf_entity_find(&world->entities, node->entity);
        if (!named && !WF_PUSH(&world->allocator, &world->round->descendants, node->entity))
            return false;
        node = named ? wf_preorder_skip(hierarchy, root, node)
                     : wf_preorder_next(hierarchy, root, node);
    }
    return true;
}

bool wf_round_list_descendants(weft_world *world) {
    wf_round *round = world->round;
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
    const wf_round *round = world->round;
    for (size_t i = 0; i < round->links.count; i++) {
        const wf_link *link = &round->links.items[i];
        if (link->outcome == WF_LINK_DROPPED || link->orphans ||
            !wf_entity_find(&world->entities, link->command->entity))
            round->packets.items[link->packet]->dropped++;
    }
    if (!world->hierarchy) return;
    for (size_t i = 0; i < round->despawns.count; i++)
        wf_hierarchy_remove(world->hierarchy, round->despawns.items[i].command->entity);
    for (size_t i = 0; i < round->descendants.count; i++)
        wf_hierarchy_remove(world->hierarchy, round->descendants.items[i]);
}

void wf_round_stamp_links(const weft_world *world) {
    const wf_round *round = world->round;
    for (size_t i = 0; i < round->links.count; i++)
        if (round->links.items[i].outcome == WF_LINK_MADE)
            wf_stamp_link(world, round->links.items[i].command->entity);
}

/*
 * The order in which hooks and `destroy` callbacks meet the entities that die in a round: that of
 * the rows' changes, except that an entity waits for its children. Hooks see the links from before
 * the round, and despawns follow those after it, so a child by either counts.
 */

#define NO_DEATH UINT32_MAX

enum { OLD_LINK, NEW_LINK, LINKS };

static uint32_t death_of(const wf_round *round, weft_entity entity) {
    const size_t position = entity ? wf_id_set_find(&round->dying, entity) : WF_NOT_FOUND;
    return position == WF_NOT_FOUND ? NO_DEATH : (uint32_t)position;
}

static weft_entity entity_of(const weft_world *world, uint32_t index) {
    const wf_change *change = &world->round->changes.items[index];
    if (change->from == WF_NO_ARCHETYPE) return world->round->spawns.items[index]->entity;
    return *wf_id_at(wf_place_of(wf_archetype_at(world, change->from), change->from_row));
}

static bool list_deaths(weft_world *world) {
    wf_round *round = world->round;
    const size_t most = round->despawns.count + round->descendants.count;
    wf_id_set_clear(&round->dying);
    if (!wf_id_set_reserve(&round->dying, &world->allocator, most) ||
        !WF_RESERVE(&world->allocator, &round->deaths, most) ||
        !WF_RESERVE(&world->allocator, &round->death_order, most))
        return false;
    for (size_t i = 0; i < round->despawns.count; i++)
        if (round->despawns.items[i].earlier != WF_DROPPED)
            wf_id_set_put(&round->dying, round->despawns.items[i].command->entity);
    for (size_t i = 0; i < round->descendants.count; i++)
        wf_id_set_put(&round->dying, round->descendants.items[i]);
    round->deaths.count = round->dying.ids.count;
    for (uint32_t i = 0; i < round->changes.count; i++)
        if (round->changes.items[i].to == WF_NO_ARCHETYPE)
            round->deaths.items[death_of(round, entity_of(world, i))] =
                (wf_despawn_node){.change = i};
    return true;
}

static void find_parents(const weft_world *world) {
    const wf_round *round = world->round;
    wf_despawn_node *deaths = round->deaths.items;
    for (size_t i = 0; i < round->deaths.count; i++)
        deaths[i].parents[OLD_LINK] = deaths[i].parents[NEW_LINK] =
            death_of(round, wf_links_of(world->hierarchy, round->dying.ids.items[i]).parent);
    /* Backwards, since a child's first link has the parent from before the round. */
    for (size_t i = round->links.count; i-- > 0;) {
        const wf_link *link = &round->links.items[i];
        const uint32_t child = death_of(round, link->command->entity);
        if (link->outcome == WF_LINK_MADE && child != NO_DEATH)
            deaths[child].parents[OLD_LINK] = death_of(round, link->former_parent);
    }
}

/* Counts off one of the things that the death waits for, and queues it after the last. */
static void count_off(wf_round *round, uint32_t death) {
    if (death != NO_DEATH && !--round->deaths.items[death].awaited)
        WF_PUT(&round->death_order, death);
}

/* A topological sort of those that have no place yet, by the first `links` of their parents. */
static void sort_deaths(wf_round *round, size_t links) {
    wf_despawn_node *deaths = round->deaths.items;
    const uint32_t count = (uint32_t)round->deaths.count;
    for (uint32_t i = 0; i < count; i++)
        deaths[i].awaited = 1;
    for (uint32_t i = 0; i < count; i++)
        for (size_t k = 0; !deaths[i].placed && k < links; k++)
            if (deaths[i].parents[k] != NO_DEATH) deaths[deaths[i].parents[k]].awaited++;
    size_t next = round->death_order.count;
    for (uint32_t i = 0; i < count; i++) {
        if (!deaths[i].placed) count_off(round, i);
        for (; next < round->death_order.count; next++) {
            wf_despawn_node *death = &deaths[round->death_order.items[next]];
            death->placed = true;
            for (size_t k = 0; k < links; k++)
                count_off(round, death->parents[k]);
        }
    }
}

bool wf_round_order_despawns(weft_world *world) {
    wf_round *round = world->round;
    if (!list_deaths(world)) return false;
    find_parents(world);
    sort_deaths(round, LINKS);
    /* The old and the new links form a cycle. The old ones, which hooks see, decide. */
    if (round->death_order.count < round->deaths.count) sort_deaths(round, OLD_LINK + 1);
    for (size_t i = 0; i < round->death_order.count; i++)
        round->death_order.items[i] = round->deaths.items[round->death_order.items[i]].change;
    return true;
}
