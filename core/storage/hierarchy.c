#include "core/storage/hierarchy.h"

#include "core/storage/rows.h"
#include "core/storage/stamps.h"

#include <stddef.h>

enum { KEPT_DEPTH_CHANGES = 1 << 15 };

/* Makes each reader of the log read all depths again. */
static void invalidate_depth_log(wf_hierarchy *hierarchy) {
    hierarchy->depth_log_first = ++hierarchy->depth_log_count;
}

static void free_depth_log(const wf_hierarchy *hierarchy) {
    wf_free(&hierarchy->world->allocator, hierarchy->depth_log,
            hierarchy->depth_log_size * sizeof(weft_entity));
}

/* The log has room for a change of each node: with more, reading it would save nothing. A new log
 * takes over only the latest changes, so that growth does not stall. */
static bool fit_depth_log(wf_hierarchy *hierarchy) {
    size_t size = WF_GRANULE_NODES;
    while (size < hierarchy->nodes.capacity)
        size *= 2;
    if (size == hierarchy->depth_log_size) return true;
    weft_entity *depth_log =
        wf_alloc(&hierarchy->world->allocator, size * sizeof *depth_log, _Alignof(weft_entity));
    if (!depth_log) return false;
    const uint64_t end = hierarchy->depth_log_count;
    const size_t kept = wf_min(wf_min(size, hierarchy->depth_log_size), KEPT_DEPTH_CHANGES);
    if (end - hierarchy->depth_log_first > kept) hierarchy->depth_log_first = end - kept;
    for (uint64_t i = hierarchy->depth_log_first; i < end; i++)
        depth_log[i & (size - 1)] = hierarchy->depth_log[i & (hierarchy->depth_log_size - 1)];
    free_depth_log(hierarchy);
    hierarchy->depth_log = depth_log;
    hierarchy->depth_log_size = size;
    return true;
}

void wf_hierarchy_reclaim(wf_hierarchy *hierarchy) {
    if (!hierarchy) return;
    const size_t needed = wf_max(wf_max(hierarchy->peak, hierarchy->earlier_peak), hierarchy->kept);
    hierarchy->earlier_peak = hierarchy->peak;
    hierarchy->peak = hierarchy->nodes.count;
    const size_t room = needed + needed / 4 + WF_PAGE_NODES;
    if (hierarchy->nodes.capacity <= 2 * room) return;
    const weft_allocator *allocator = &hierarchy->world->allocator;
    wf_node_array_shrink(&hierarchy->nodes, allocator, room);
    wf_entities_shrink(&hierarchy->index, allocator, needed);
    fit_depth_log(hierarchy);
}

void wf_hierarchy_trim(wf_hierarchy *hierarchy) {
    if (!hierarchy) return;
    const weft_allocator *allocator = &hierarchy->world->allocator;
    hierarchy->kept = 0;
    wf_node_array_shrink(&hierarchy->nodes, allocator, hierarchy->nodes.count);
    wf_entities_trim(&hierarchy->index, allocator);
    fit_depth_log(hierarchy);
}

static void remove_all(wf_hierarchy *hierarchy) {
    hierarchy->nodes.count = 0;
    wf_entities_clear(&hierarchy->index);
    invalidate_depth_log(hierarchy);
    hierarchy->version++;
}

void wf_hierarchy_clear(wf_hierarchy *hierarchy) {
    hierarchy->kept = wf_max(hierarchy->kept, wf_max(hierarchy->peak, hierarchy->earlier_peak));
    remove_all(hierarchy);
}

void wf_hierarchy_destroy(wf_hierarchy *hierarchy) {
    if (!hierarchy) return;
    weft_world *world = hierarchy->world;
    free_depth_log(hierarchy);
    wf_node_array_release(&hierarchy->nodes, &world->allocator);
    wf_entities_release(&hierarchy->index, &world->allocator);
    wf_free(&world->allocator, hierarchy, sizeof *hierarchy);
    world->hierarchy = NULL;
}

static bool create(weft_world *world) {
    wf_hierarchy *hierarchy = wf_alloc_zeroed(&world->allocator, sizeof *hierarchy);
    if (!hierarchy || !wf_entities_init(&hierarchy->index, &world->allocator)) {
        wf_free(&world->allocator, hierarchy, sizeof *hierarchy);
        return false;
    }

    hierarchy->world = world;
    hierarchy->depths_stale = true;
    world->hierarchy = hierarchy;
    return true;
}

static bool reserve(weft_world *world, size_t extra) {
    if (!world->hierarchy && !create(world)) return false;
    wf_hierarchy *hierarchy = world->hierarchy;
    return wf_node_array_reserve(&hierarchy->nodes, &world->allocator,
                                 hierarchy->nodes.count + extra) &&
           wf_entities_reserve(&hierarchy->index, &world->allocator, extra) &&
           (hierarchy->depth_log_size >= hierarchy->nodes.capacity || fit_depth_log(hierarchy));
}

bool wf_hierarchy_reserve(weft_world *world) {
    return reserve(world, 2);
}

wf_parent_node *wf_preorder_skip(const wf_hierarchy *hierarchy, weft_entity root,
                                 const wf_parent_node *at) {
    for (; at->entity != root; at = wf_linked_node(hierarchy, at->parent))
        if (at->next) return wf_linked_node(hierarchy, at->next);
    return NULL;
}

wf_parent_node *wf_preorder_next(const wf_hierarchy *hierarchy, weft_entity root,
                                 const wf_parent_node *at) {
    return at->first_child ? wf_linked_node(hierarchy, at->first_child)
                           : wf_preorder_skip(hierarchy, root, at);
}

const wf_parent_node *wf_first_leaf(const wf_hierarchy *hierarchy, const wf_parent_node *root) {
    while (root->first_child)
        root = wf_linked_node(hierarchy, root->first_child);
    return root;
}

const wf_parent_node *wf_postorder_next(const wf_hierarchy *hierarchy, weft_entity root,
                                        const wf_parent_node *at) {
    if (at->entity == root) return NULL;
    return at->next ? wf_first_leaf(hierarchy, wf_linked_node(hierarchy, at->next))
                    : wf_linked_node(hierarchy, at->parent);
}

/* This uses the rows' own stamp, which snapshots and files hold. Only a change filter on waves lets
 * rows through because of it. */
void wf_stamp_link(const weft_world *world, weft_entity child) {
    WF_ASSERT(world->catalog.stamps.on);
    const wf_slot *slot = wf_entity_find(&world->entities, child);
    if (slot)
        wf_stamp_rows(wf_archetype_of(world, slot), NULL, slot->row, 1, world->catalog.stamps.now);
}

/* If `entity` is in the subtree, its path to `root` is no longer than the subtree is large. So
 * walking both in step bounds the search, and a long chain is quick to build from either end. */
static bool descends_from(const wf_hierarchy *hierarchy, weft_entity entity, weft_entity root) {
    const wf_parent_node *up = wf_node_of(hierarchy, entity);
    const wf_parent_node *down = wf_node_of(hierarchy, root);
    while (up && down && up->parent != root) {
        up = wf_node_of(hierarchy, up->parent);
        down = wf_preorder_next(hierarchy, root, down);
    }
    return up && down;
}

weft_status wf_check_link(const weft_world *world, const char *function, weft_entity child,
                          weft_entity parent) {
    if (child != parent && !descends_from(world->hierarchy, parent, child)) return WEFT_OK;
    return WF_FAIL(world, WEFT_ERR_INVALID,
                   "%s: the new parent is the child itself or its descendant, which would make a "
                   "cycle; choose another, or unset that one's parent first",
                   function);
}

static void set_depth(wf_hierarchy *hierarchy, wf_parent_node *node, uint32_t depth) {
    if (node->depth == depth) return;
    node->depth = depth;
    hierarchy->depth_log[hierarchy->depth_log_count++ & (hierarchy->depth_log_size - 1)] =
        node->entity;
}

/* Returns how many descendants `top` has. */
static size_t set_subtree_depths(wf_hierarchy *hierarchy, wf_parent_node *top, uint32_t depth) {
    size_t count = 0;
    set_depth(hierarchy, top, depth);
    for (wf_parent_node *node = top; (node = wf_preorder_next(hierarchy, top->entity, node));
         count++)
        set_depth(hierarchy, node, wf_linked_node(hierarchy, node->parent)->depth + 1);
    return count;
}

static void update_moved_depths(wf_hierarchy *hierarchy, wf_parent_node *node) {
    if (hierarchy->depths_stale) return;
    const uint32_t depth = node->parent ? wf_linked_node(hierarchy, node->parent)->depth + 1 : 0;
    if (node->depth == depth) return;
    hierarchy->depth_update_cost += set_subtree_depths(hierarchy, node, depth);
    hierarchy->depths_stale = hierarchy->depth_update_cost > hierarchy->nodes.count;
}

void wf_hierarchy_update_depths(wf_hierarchy *hierarchy) {
    WF_ASSERT(wf_phase_of(hierarchy->world) != WF_SHARED);
    hierarchy->depth_update_cost = 0;
    if (!hierarchy->depths_stale) return;
    for (size_t i = 0; i < hierarchy->nodes.count; i++) {
        wf_parent_node *node = wf_node_at(&hierarchy->nodes, i);
        if (!node->parent) set_subtree_depths(hierarchy, node, 0);
    }
    hierarchy->depths_stale = false;
    invalidate_depth_log(hierarchy);
}

/* Changing links. Each change first raises the version, and writes nodes only through these two. */

static wf_parent_node *edit_at(wf_hierarchy *hierarchy, size_t position) {
    return wf_node_edit(&hierarchy->nodes, position, hierarchy->version);
}

static wf_parent_node *edit(wf_hierarchy *hierarchy, weft_entity entity) {
    return edit_at(hierarchy, wf_entity_find(&hierarchy->index, entity)->row);
}

/* Returns the position of the entity's node. */
static size_t find_or_add(wf_hierarchy *hierarchy, weft_entity entity) {
    const wf_slot *slot = wf_entity_find(&hierarchy->index, entity);
    if (slot) return slot->row;
    wf_entity_insert(&hierarchy->index, entity)->row = (uint32_t)hierarchy->nodes.count;
    *edit_at(hierarchy, hierarchy->nodes.count) = (wf_parent_node){.entity = entity};
    hierarchy->peak = wf_max(hierarchy->peak, hierarchy->nodes.count + 1);
    return hierarchy->nodes.count++;
}

static void put_at(wf_hierarchy *hierarchy, size_t position, wf_parent_node node) {
    *edit_at(hierarchy, position) = node;
    wf_entity_find(&hierarchy->index, node.entity)->row = (uint32_t)position;
}

/* Moves the last node into its position. */
static void remove_node(wf_hierarchy *hierarchy, wf_parent_node *node) {
    wf_slot *slot = wf_entity_find(&hierarchy->index, node->entity);
    const size_t position = slot->row;
    /* This is logged as a change too, since a provider may reuse the id. */
    set_depth(hierarchy, node, 0);
    wf_entity_remove(&hierarchy->index, slot);
    if (position != --hierarchy->nodes.count)
        put_at(hierarchy, position, *wf_node_at(&hierarchy->nodes, hierarchy->nodes.count));
}

static void prune(wf_hierarchy *hierarchy, weft_entity entity) {
    wf_parent_node *node = wf_node_of(hierarchy, entity);
    if (node && !node->parent && !node->first_child) remove_node(hierarchy, node);
}

static void leave_parent(wf_hierarchy *hierarchy, wf_parent_node *node) {
    const weft_entity first = wf_linked_node(hierarchy, node->parent)->first_child;
    edit(hierarchy, node->next ? node->next : first)->previous = node->previous;
    if (first == node->entity)
        edit(hierarchy, node->parent)->first_child = node->next;
    else
        edit(hierarchy, node->previous)->next = node->next;
    node->parent = node->next = node->previous = WEFT_NO_ENTITY;
}

static void join_parent(wf_hierarchy *hierarchy, wf_parent_node *node, weft_entity parent,
                        weft_entity next) {
    const size_t position = find_or_add(hierarchy, parent);
    const weft_entity first = wf_node_at(&hierarchy->nodes, position)->first_child;
    node->parent = parent;
    node->next = next;
    node->previous = node->entity;
    if (first) {
        wf_parent_node *sibling = edit(hierarchy, next ? next : first);
        node->previous = sibling->previous;
        sibling->previous = node->entity;
    }
    if (first == next)
        edit_at(hierarchy, position)->first_child = node->entity;
    else
        edit(hierarchy, node->previous)->next = node->entity;
}

void wf_hierarchy_move(wf_hierarchy *hierarchy, weft_entity child, weft_entity parent,
                       weft_entity next) {
    WF_ASSERT(child != parent);
    hierarchy->version++;
    wf_parent_node *node = edit_at(hierarchy, find_or_add(hierarchy, child));
    const weft_entity old_parent = node->parent;
    if (old_parent) leave_parent(hierarchy, node);
    if (parent) join_parent(hierarchy, node, parent, next);
    update_moved_depths(hierarchy, node);
    prune(hierarchy, old_parent);
    prune(hierarchy, child);
}

void wf_hierarchy_remove(wf_hierarchy *hierarchy, weft_entity entity) {
    if (!wf_node_of(hierarchy, entity)) return;
    hierarchy->version++;
    wf_parent_node *node = edit(hierarchy, entity);
    /* If the parent is dying too, the siblings may be gone already, and need no relinking. */
    const weft_entity parent = node->parent;
    const bool parent_lives = wf_entity_find(&hierarchy->world->entities, parent);
    if (parent_lives) leave_parent(hierarchy, node);
    remove_node(hierarchy, node);
    if (parent_lives) prune(hierarchy, parent);
}

/* Snapshots. A restore is a change like any other, so it keeps every other snapshot's version
 * valid. */

/* The positions below `count` at which the two may differ. */
static wf_node_changes changes_since(const wf_hierarchy *hierarchy, const wf_saved_links *saved,
                                     bool synced, size_t count) {
    return (wf_node_changes){.array = &hierarchy->nodes,
                             .since = saved->version,
                             .shared =
                                 synced ? wf_min(hierarchy->nodes.count, saved->nodes.count) : 0,
                             .count = count};
}

void wf_hierarchy_capture(const wf_hierarchy *hierarchy, wf_saved_links *saved, bool synced) {
    if (synced && saved->version == hierarchy->version) return;
    wf_node_changes changes = changes_since(hierarchy, saved, synced, hierarchy->nodes.count);
    while (wf_node_changes_next(&changes))
        memcpy(wf_node_at(&saved->nodes, changes.first),
               wf_node_at(&hierarchy->nodes, changes.first),
               (changes.end - changes.first) * sizeof(wf_parent_node));
    saved->nodes.count = hierarchy->nodes.count;
    saved->version = hierarchy->version;
}

bool wf_hierarchy_reserve_restore(weft_world *world, const wf_saved_links *saved, bool synced) {
    const wf_hierarchy *hierarchy = world->hierarchy;
    const size_t count = saved->nodes.count;
    size_t extra = count - wf_min(count, hierarchy ? hierarchy->nodes.count : 0);
    if (hierarchy && synced && saved->version != hierarchy->version) {
        /* The nodes that come back are added before any is removed. */
        extra = 0;
        for (wf_node_changes changes = changes_since(hierarchy, saved, true, count);
             wf_node_changes_next(&changes);)
            for (size_t i = changes.first; i < changes.end; i++)
                extra += !wf_node_of(hierarchy, wf_node_at(&saved->nodes, i)->entity);
    }
    return !extra || reserve(world, extra);
}

/* Swaps the entity's node into its saved position, so that it keeps its depth. The node that it
 * displaces goes to a later position, which was changed too. */
static void restore_node(wf_hierarchy *hierarchy, size_t position, const wf_parent_node *saved) {
    const wf_parent_node *there = wf_node_at(&hierarchy->nodes, position);
    if (position < hierarchy->nodes.count &&
        memcmp(there, saved, offsetof(wf_parent_node, depth)) == 0)
        return;
    const size_t former = find_or_add(hierarchy, saved->entity);
    WF_ASSERT(former >= position);
    wf_parent_node node = *saved;
    node.depth = wf_node_at(&hierarchy->nodes, former)->depth;
    if (former == position) {
        *edit_at(hierarchy, position) = node;
        return;
    }
    put_at(hierarchy, former, *there);
    put_at(hierarchy, position, node);
}

void wf_hierarchy_restore(wf_hierarchy *hierarchy, const wf_saved_links *saved, bool synced) {
    if (synced && saved->version == hierarchy->version) return;
    hierarchy->version++;
    if (!synced) {
        remove_all(hierarchy);
        hierarchy->depths_stale = true;
    }
    const wf_node_changes all = changes_since(hierarchy, saved, synced, saved->nodes.count);
    for (wf_node_changes changes = all; wf_node_changes_next(&changes);)
        for (size_t i = changes.first; i < changes.end; i++)
            restore_node(hierarchy, i, wf_node_at(&saved->nodes, i));
    while (hierarchy->nodes.count > saved->nodes.count)
        remove_node(hierarchy, wf_node_at(&hierarchy->nodes, hierarchy->nodes.count - 1));
    /* Any order will do: an update makes a subtree agree with its parent, and changes no link
     * outside it. */
    for (wf_node_changes changes = all; !hierarchy->depths_stale && wf_node_changes_next(&changes);)
        for (size_t i = changes.first; i < changes.end; i++)
            update_moved_depths(hierarchy, wf_node_at(&hierarchy->nodes, i));
}
