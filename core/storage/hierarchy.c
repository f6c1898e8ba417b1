#include "core/storage/hierarchy.h"

#include "core/storage/rows.h"
#include "core/storage/stamps.h"

/* Makes each reader of the log read all depths again. */
static void invalidate_depth_log(wf_hierarchy *hierarchy) {
    hierarchy->depth_log_first = ++hierarchy->depth_log_count;
}

static void release_depth_log(wf_hierarchy *hierarchy) {
    wf_free(&hierarchy->world->allocator, hierarchy->depth_log,
            hierarchy->depth_log_size * sizeof(weft_entity));
    hierarchy->depth_log = NULL;
    hierarchy->depth_log_size = 0;
    invalidate_depth_log(hierarchy);
}

/* The log is as large as the index: with more changes than that, reading it would save nothing. */
static bool fit_depth_log(wf_hierarchy *hierarchy) {
    const size_t size = hierarchy->index.mask + 1;
    if (size == hierarchy->depth_log_size) return true;
    weft_entity *depth_log =
        wf_alloc_zeroed(&hierarchy->world->allocator, size * sizeof *depth_log);
    if (!depth_log) return false;
    release_depth_log(hierarchy);
    hierarchy->depth_log = depth_log;
    hierarchy->depth_log_size = size;
    return true;
}

void wf_hierarchy_trim(wf_hierarchy *hierarchy) {
    if (!hierarchy) return;
    const weft_allocator *allocator = &hierarchy->world->allocator;
    WF_SHRINK(allocator, &hierarchy->nodes, hierarchy->nodes.count);
    if (wf_entities_trim(&hierarchy->index, allocator)) fit_depth_log(hierarchy);
}

void wf_hierarchy_clear(wf_hierarchy *hierarchy) {
    hierarchy->nodes.count = 0;
    wf_entities_clear(&hierarchy->index);
    invalidate_depth_log(hierarchy);
    hierarchy->version++;
}

void wf_hierarchy_destroy(wf_hierarchy *hierarchy) {
    if (!hierarchy) return;
    weft_world *world = hierarchy->world;
    release_depth_log(hierarchy);
    WF_RELEASE(&world->allocator, &hierarchy->nodes);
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
    world->hierarchy = hierarchy;
    return true;
}

bool wf_hierarchy_reserve(weft_world *world) {
    if (!world->hierarchy && !create(world)) return false;
    wf_hierarchy *hierarchy = world->hierarchy;
    return WF_RESERVE(&world->allocator, &hierarchy->nodes, hierarchy->nodes.count + 2) &&
           wf_entities_reserve(&hierarchy->index, &world->allocator, 2) && fit_depth_log(hierarchy);
}

bool wf_hierarchy_reserve_nodes(weft_world *world, size_t count) {
    if (!wf_hierarchy_reserve(world)) return false;
    wf_hierarchy *hierarchy = world->hierarchy;
    const size_t extra = count - wf_min(count, hierarchy->nodes.count);
    return WF_RESERVE(&world->allocator, &hierarchy->nodes, count) &&
           wf_entities_reserve(&hierarchy->index, &world->allocator, extra) &&
           fit_depth_log(hierarchy);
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
    const uint32_t depth = node->parent ? wf_linked_node(hierarchy, node->parent)->depth + 1 : 0;
    if (hierarchy->depths_stale || node->depth == depth) return;
    hierarchy->depth_update_cost += set_subtree_depths(hierarchy, node, depth);
    hierarchy->depths_stale = hierarchy->depth_update_cost > hierarchy->nodes.count;
}

void wf_hierarchy_update_depths(wf_hierarchy *hierarchy) {
    WF_ASSERT(wf_phase_of(hierarchy->world) != WF_SHARED);
    hierarchy->depth_update_cost = 0;
    if (!hierarchy->depths_stale) return;
    for (size_t i = 0; i < hierarchy->nodes.count; i++)
        if (!hierarchy->nodes.items[i].parent)
            set_subtree_depths(hierarchy, &hierarchy->nodes.items[i], 0);
    hierarchy->depths_stale = false;
    invalidate_depth_log(hierarchy);
}

void wf_hierarchy_assign(wf_hierarchy *hierarchy, const wf_parent_node *nodes, size_t count) {
    wf_hierarchy_clear(hierarchy);
    for (size_t i = 0; i < count; i++) {
        wf_entity_insert(&hierarchy->index, nodes[i].entity)->row = (uint32_t)i;
        WF_PUT(&hierarchy->nodes, nodes[i]);
    }
    hierarchy->depths_stale = true;
    wf_hierarchy_update_depths(hierarchy);
}

static wf_parent_node *find_or_add(wf_hierarchy *hierarchy, weft_entity entity) {
    const wf_slot *slot = wf_entity_find(&hierarchy->index, entity);
    if (slot) return &hierarchy->nodes.items[slot->row];
    wf_entity_insert(&hierarchy->index, entity)->row = (uint32_t)hierarchy->nodes.count;
    WF_PUT(&hierarchy->nodes, (wf_parent_node){.entity = entity});
    return &hierarchy->nodes.items[hierarchy->nodes.count - 1];
}

/* Moves the last node into its position. */
static void remove_node(wf_hierarchy *hierarchy, wf_parent_node *node) {
    const wf_parent_node *last = &hierarchy->nodes.items[--hierarchy->nodes.count];
    /* This is logged as a change too, since a provider may reuse the id. */
    set_depth(hierarchy, node, 0);
    wf_entity_remove(&hierarchy->index, wf_entity_find(&hierarchy->index, node->entity));
    if (node == last) return;
    *node = *last;
    wf_entity_find(&hierarchy->index, node->entity)->row =
        (uint32_t)(node - hierarchy->nodes.items);
}

static void prune(wf_hierarchy *hierarchy, weft_entity entity) {
    wf_parent_node *node = wf_node_of(hierarchy, entity);
    if (node && !node->parent && !node->first_child) remove_node(hierarchy, node);
}

static void leave_parent(const wf_hierarchy *hierarchy, wf_parent_node *node,
                         wf_parent_node *parent) {
    wf_linked_node(hierarchy, node->next ? node->next : parent->first_child)->previous =
        node->previous;
    if (parent->first_child == node->entity)
        parent->first_child = node->next;
    else
        wf_linked_node(hierarchy, node->previous)->next = node->next;
    node->parent = node->next = node->previous = WEFT_NO_ENTITY;
}

static void join_parent(const wf_hierarchy *hierarchy, wf_parent_node *node, wf_parent_node *parent,
                        weft_entity next) {
    node->parent = parent->entity;
    node->next = next;
    node->previous = node->entity;
    if (parent->first_child) {
        wf_parent_node *sibling = wf_linked_node(hierarchy, next ? next : parent->first_child);
        node->previous = sibling->previous;
        sibling->previous = node->entity;
    }
    if (parent->first_child == next)
        parent->first_child = node->entity;
    else
        wf_linked_node(hierarchy, node->previous)->next = node->entity;
}

void wf_hierarchy_move(wf_hierarchy *hierarchy, weft_entity child, weft_entity parent,
                       weft_entity next) {
    WF_ASSERT(child != parent);
    wf_parent_node *node = find_or_add(hierarchy, child);
    const weft_entity old_parent = node->parent;
    if (old_parent) leave_parent(hierarchy, node, wf_linked_node(hierarchy, old_parent));
    if (parent) join_parent(hierarchy, node, find_or_add(hierarchy, parent), next);
    update_moved_depths(hierarchy, node);
    prune(hierarchy, old_parent);
    prune(hierarchy, child);
    hierarchy->version++;
}

void wf_hierarchy_remove(wf_hierarchy *hierarchy, weft_entity entity) {
    wf_parent_node *node = wf_node_of(hierarchy, entity);
    if (!node) return;
    /* If the parent is dying too, the siblings may be gone already, and need no relinking. */
    const weft_entity parent = node->parent;
    const bool parent_lives = wf_entity_find(&hierarchy->world->entities, parent);
    if (parent_lives) leave_parent(hierarchy, node, wf_linked_node(hierarchy, parent));
    remove_node(hierarchy, node);
    if (parent_lives) prune(hierarchy, parent);
    hierarchy->version++;
}
