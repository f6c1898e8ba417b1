/* The hierarchy's part in a flush's round. Despawns follow the new links, so the prepare half makes
 * those at once, and records how to undo each. */
#include "core/change/flush.h"
#include "core/storage/hierarchy.h"

/* Links are prepared before the despawns and edits, so only a spawn has claimed its slot. */
static bool is_spawned(const wf_round *round, const wf_slot *slot) {
    return slot->segment & WF_CLAIMED || wf_id_set_has(&round->earlier_spawns, slot->id);
}

/* Returns whether the child was in the set. */
static bool unmark_dead_parent(wf_round *round, weft_entity child) {
    const size_t position = wf_id_set_find(&round->dead_parent_spawns, child);
    if (position != WF_NOT_FOUND) wf_id_set_remove_at(&round->dead_parent_spawns, position);
    return position != WF_NOT_FOUND;
}

static bool mark_dead_parent(weft_world *world, weft_entity child) {
    wf_id_set *set = &world->round->dead_parent_spawns;
    if (!wf_id_set_reserve(set, &world->allocator, set->ids.count + 1)) return false;
    wf_id_set_put(set, child);
    return true;
}

/* A spawn with a dead parent is a root until the despawns remove it, so a later link can still keep
 * it alive. */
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
    link->parent_is_dead = parent != named;
    unmark_dead_parent(world->round, child);
    if (link->parent_is_dead && !mark_dead_parent(world, child)) return false;
    if (!moves) return true;
    if (parent && !wf_hierarchy_reserve(world)) return false;
    wf_hierarchy_move(world->hierarchy, child, parent, WEFT_NO_ENTITY);
    link->outcome = WF_LINK_MADE;
    link->former_parent = before.parent;
    link->former_next = before.next;
    return true;
}

bool wf_round_prepare_links(weft_world *world) {
    wf_round *round = world->round;
    if (round->links.count) wf_id_set_clear(&round->dead_parent_spawns);
    for (size_t i = 0; i < round->links.count; i++) {
        wf_caller_thread(world)->log.system = wf_error_source(round, round->links.items[i].packet);
        if (!prepare_link(world, &round->links.items[i])) return false;
    }
    return true;
}

void wf_round_undo_links(weft_world *world) {
    const wf_round *round = world->round;
    for (size_t i = round->links.count; i-- > 0;) {
        wf_link *link = &round->links.items[i];
        if (link->outcome == WF_LINK_MADE)
            wf_hierarchy_move(world->hierarchy, link->command->entity, link->former_parent,
                              link->former_next);
        link->outcome = WF_LINK_UNMADE;
    }
}

bool wf_round_is_linked(const weft_world *world, weft_entity entity) {
    return wf_node_of(world->hierarchy, entity) ||
           (world->round->links.count && wf_id_set_has(&world->round->dead_parent_spawns, entity));
}

/* A descendant that a despawn names is in `despawned`. That despawn lists its subtree. */
static bool list_descendants(weft_world *world, weft_entity root) {
    const wf_hierarchy *hierarchy = world->hierarchy;
    const wf_parent_node *node = wf_node_of(hierarchy, root);
    for (node = node ? wf_preorder_next(hierarchy, root, node) : NULL; node;) {
        const bool named = wf_id_set_has(&world->round->despawned, node->entity);
        if (!named && !WF_PUSH(&world->allocator, &world->round->descendants, node->entity))
            return false;
        node = named ? wf_preorder_skip(hierarchy, root, node)
                     : wf_preorder_next(hierarchy, root, node);
    }
    return true;
}

bool wf_round_list_descendants(weft_world *world) {
    wf_round *round = world->round;
    wf_id_set *named = &round->despawned;
    wf_id_set_clear(named);
    WF_EACH_FLAGGED(despawn, round, WF_DESPAWNS, WF_LINKED) {
        if (!(despawn->flags & WF_LINKED) || wf_id_set_has(named, despawn->command->entity))
            continue;
        if (!wf_id_set_reserve(named, &world->allocator, named->ids.count + 1)) return false;
        wf_id_set_put(named, despawn->command->entity);
    }
    for (size_t i = 0; i < named->ids.count; i++)
        if (!list_descendants(world, named->ids.items[i])) return false;
    for (size_t i = 0; i < round->links.count; i++) {
        const weft_entity child = round->links.items[i].command->entity;
        if (!round->links.items[i].parent_is_dead || !unmark_dead_parent(round, child) ||
            wf_id_set_has(named, child))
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
        if (link->outcome == WF_LINK_DROPPED || link->parent_is_dead ||
            !wf_entity_find(&world->entities, link->command->entity))
            round->packets.items[link->packet]->dropped++;
        if (link->outcome == WF_LINK_MADE && world->catalog.stamps.on)
            wf_stamp_link(world, link->command->entity);
    }
    if (!world->hierarchy) return;
    WF_EACH_FLAGGED(despawn, round, WF_DESPAWNS, WF_LINKED) {
        if (despawn->flags & WF_LINKED)
            wf_hierarchy_remove(world->hierarchy, wf_entity_of(round, despawn));
    }
}

/*
 * The order in which hooks and `destroy` callbacks see a round's despawned entities: that of the
 * commands, except that an entity waits for its children. Hooks see the links from before the
 * round, and despawns follow those after it, so a child by either counts.
 */

#define NO_NODE UINT32_MAX

enum { OLD_LINK, NEW_LINK, LINKS };

static uint32_t node_of(const wf_round *round, weft_entity entity) {
    const size_t position = entity ? wf_id_set_find(&round->despawned, entity) : WF_NOT_FOUND;
    return position == WF_NOT_FOUND ? NO_NODE : (uint32_t)position;
}

static bool list_nodes(weft_world *world) {
    wf_round *round = world->round;
    const size_t most = round->counts[WF_DESPAWNS] + round->descendants.count;
    wf_id_set_clear(&round->despawned);
    round->despawn_nodes.count = 0;
    if (!wf_id_set_reserve(&round->despawned, &world->allocator, most) ||
        !WF_RESERVE(&world->allocator, &round->despawn_nodes, most) ||
        !WF_RESERVE(&world->allocator, &round->despawn_order, most))
        return false;
    WF_EACH_RANGE(range, round) {
        WF_EACH_CHANGE(despawn, round, &range->parts[WF_DESPAWNS]) {
            if (despawn->flags & WF_DROPPED) continue;
            wf_id_set_put(&round->despawned, wf_entity_of(round, despawn));
            WF_PUT(&round->despawn_nodes,
                   (wf_despawn_node){.change = (uint32_t)(despawn - round->changes.items)});
        }
    }
    return true;
}

static void find_parents(const weft_world *world) {
    const wf_round *round = world->round;
    wf_despawn_node *nodes = round->despawn_nodes.items;
    for (size_t i = 0; i < round->despawn_nodes.count; i++)
        nodes[i].parents[OLD_LINK] = nodes[i].parents[NEW_LINK] =
            node_of(round, wf_links_of(world->hierarchy, round->despawned.ids.items[i]).parent);
    /* Backwards, since a child's first link has the parent from before the round. */
    for (size_t i = round->links.count; i-- > 0;) {
        const wf_link *link = &round->links.items[i];
        const uint32_t child = node_of(round, link->command->entity);
        if (link->outcome == WF_LINK_MADE && child != NO_NODE)
            nodes[child].parents[OLD_LINK] = node_of(round, link->former_parent);
    }
}

/* Counts off one thing that the node waits for, and queues the node after the last. */
static void count_off(wf_round *round, uint32_t node) {
    if (node != NO_NODE && !--round->despawn_nodes.items[node].waiting_for)
        WF_PUT(&round->despawn_order, node);
}

/* A topological sort of the unplaced nodes, by the first `links` of their `parents`. */
static void sort_nodes(wf_round *round, size_t links) {
    wf_despawn_node *nodes = round->despawn_nodes.items;
    const uint32_t count = (uint32_t)round->despawn_nodes.count;
    for (uint32_t i = 0; i < count; i++)
        nodes[i].waiting_for = 1;
    for (uint32_t i = 0; i < count; i++)
        for (size_t k = 0; !nodes[i].placed && k < links; k++)
            if (nodes[i].parents[k] != NO_NODE) nodes[nodes[i].parents[k]].waiting_for++;
    size_t next = round->despawn_order.count;
    for (uint32_t i = 0; i < count; i++) {
        if (!nodes[i].placed) count_off(round, i);
        for (; next < round->despawn_order.count; next++) {
            wf_despawn_node *node = &nodes[round->despawn_order.items[next]];
            node->placed = true;
            for (size_t k = 0; k < links; k++)
                count_off(round, node->parents[k]);
        }
    }
}

bool wf_round_order_despawns(weft_world *world) {
    wf_round *round = world->round;
    if (!list_nodes(world)) return false;
    find_parents(world);
    sort_nodes(round, LINKS);
    /* The old and the new links form a cycle. The old ones, which hooks see, decide. */
    if (round->despawn_order.count < round->despawn_nodes.count) sort_nodes(round, OLD_LINK + 1);
    for (size_t i = 0; i < round->despawn_order.count; i++)
        round->despawn_order.items[i] =
            round->despawn_nodes.items[round->despawn_order.items[i]].change;
    return true;
}
