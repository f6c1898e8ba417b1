/*
 * The links between parents and children, in a table beside the archetypes. Only an entity with a
 * parent or a child has a node. Links are ids, so nodes may lie in any order, and no walk recurses.
 *
 * The links in `nodes` are all the state that a later frame depends on. The rest follows from them.
 */
#ifndef WF_STORAGE_HIERARCHY_H
#define WF_STORAGE_HIERARCHY_H

#include "core/storage/entities.h"

typedef struct wf_parent_node {
    weft_entity entity;
    weft_entity parent;
    weft_entity first_child;
    weft_entity next;     /* Sibling. */
    weft_entity previous; /* That of a first child is the last. */
    uint32_t depth;       /* How many ancestors it has, unless `depths_stale`. */
} wf_parent_node;

typedef struct wf_hierarchy {

    weft_world *world;
    WF_VECTOR(wf_parent_node) nodes;
    wf_entities index; /* A slot's `row` is a position in `nodes`. */
    uint64_t version;  /* Rises with each change of a link. */

    /* Depths follow each move, until that has cost as much as finding them all anew would. */
    size_t depth_update_cost;
    bool depths_stale;
    /* A ring of the entities whose depths changed last. Change n is at n modulo the size. */
    weft_entity *depth_log;
    size_t depth_log_size; /* A power of two, or 0. */
    uint64_t depth_log_count;
    uint64_t depth_log_first; /* Those before it are lost, whatever the size. */
} wf_hierarchy;

/* NULL if it has neither parent nor child. The pointer lasts until a link changes. */
static inline wf_parent_node *wf_node_of(const wf_hierarchy *hierarchy, weft_entity entity) {
    const wf_slot *slot = hierarchy ? wf_entity_find(&hierarchy->index, entity) : NULL;
    return slot ? &hierarchy->nodes.items[slot->row] : NULL;
}

/* For an entity that a link names, and which therefore has a node. */
static inline wf_parent_node *wf_linked_node(const wf_hierarchy *hierarchy, weft_entity entity) {
    return &hierarchy->nodes.items[wf_entity_find(&hierarchy->index, entity)->row];
}

/* A copy, with no links if it has no node. */
static inline wf_parent_node wf_links_of(const wf_hierarchy *hierarchy, weft_entity entity) {
    const wf_parent_node *node = wf_node_of(hierarchy, entity);
    return node ? *node : (wf_parent_node){.entity = entity};
}

/* Makes the world's hierarchy if it has none, and room in it for one more link. */
bool wf_hierarchy_reserve(weft_world *world);
/* Puts `child` under `parent`, or under none, and in front of the sibling `next`, or last. There
 * must be room, and no cycle. Undoing such moves in reverse needs no further room. */
void wf_hierarchy_move(wf_hierarchy *hierarchy, weft_entity child, weft_entity parent,
                       weft_entity next);
/* Removes the node of an entity that dies together with all its descendants, in any order. */
void wf_hierarchy_remove(wf_hierarchy *hierarchy, weft_entity entity);
/* Removes every node, when all entities die at once. */
void wf_hierarchy_clear(wf_hierarchy *hierarchy);

/* For a restore: makes room for `count` nodes in all, and then replaces every node. */
bool wf_hierarchy_reserve_nodes(weft_world *world, size_t count);
void wf_hierarchy_assign(wf_hierarchy *hierarchy, const wf_parent_node *nodes, size_t count);

/* Reports the link if it would close a cycle. */
weft_status wf_check_link(const weft_world *world, const char *function, weft_entity child,
                          weft_entity parent);

/* A walk through the subtree of `root`, parents first. These give the node after `at`, or NULL;
 * the second leaves out the descendants of `at`. */
wf_parent_node *wf_preorder_next(const wf_hierarchy *hierarchy, weft_entity root,
                                 const wf_parent_node *at);
wf_parent_node *wf_preorder_skip(const wf_hierarchy *hierarchy, weft_entity root,
                                 const wf_parent_node *at);

/* A walk through a subtree, children first. It begins at the first leaf below its root, or at the
 * root if that has no child. The second gives the node after `at`, or NULL after the root. */
const wf_parent_node *wf_first_leaf(const wf_hierarchy *hierarchy, const wf_parent_node *root);
const wf_parent_node *wf_postorder_next(const wf_hierarchy *hierarchy, weft_entity root,
                                        const wf_parent_node *at);

/* Records that `child`, if it lives, has another parent. The world must keep stamps. */
void wf_stamp_link(const weft_world *world, weft_entity child);

/* Makes every node's depth right. Not in a stage. */
void wf_hierarchy_update_depths(wf_hierarchy *hierarchy);

/* Whether the ring still has every change from number `first` on. */
static inline bool wf_has_depth_log_from(const wf_hierarchy *hierarchy, uint64_t first) {
    return first >= hierarchy->depth_log_first &&
           hierarchy->depth_log_count - first <= hierarchy->depth_log_size;
}

/* Both take NULL. */
void wf_hierarchy_trim(wf_hierarchy *hierarchy);
void wf_hierarchy_destroy(wf_hierarchy *hierarchy);

#endif
