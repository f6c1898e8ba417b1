/*
 * The parent table: the links between parents and children, beside the archetypes.
 *
 * Only an entity with a parent or a child has a node. Links are ids, so nodes may be in any order,
 * and no traversal recurses. The links in `nodes` are all the state that a later frame depends on;
 * the rest is derived from them.
 */
#ifndef WF_STORAGE_HIERARCHY_H
#define WF_STORAGE_HIERARCHY_H

#include "core/storage/entities.h"
#include "core/storage/node_array.h"

typedef struct wf_hierarchy {
    weft_world *world;
    wf_node_array nodes;
    wf_entities index; /* A slot's `row` is a position in `nodes`. */
    uint64_t version;  /* Rises with each change of a link, and is recorded in `nodes`. */

    /* The most nodes in this period and in the last (change/reclaim.h), and those that a clear has
     * promised to keep until a trim. */
    size_t peak;
    size_t earlier_peak;
    size_t kept;

    /* Each move updates depths, until that has cost as much as recomputing them all. They are then
     * stale until wf_hierarchy_update_depths. They begin so, and cost nothing unless they are read.
     */
    size_t depth_update_cost;
    bool depths_stale;
    /* A ring buffer of the entities whose depths changed. Change n is at n modulo the size. */
    weft_entity *depth_log;
    size_t depth_log_size; /* A power of two, or 0. */
    uint64_t depth_log_count;
    uint64_t depth_log_first; /* Earlier changes are lost, whatever the size. */
} wf_hierarchy;

/* NULL if the entity has neither parent nor child. The pointer is valid until a link changes. */
static inline wf_parent_node *wf_node_of(const wf_hierarchy *hierarchy, weft_entity entity) {
    const wf_slot *slot = hierarchy ? wf_entity_find(&hierarchy->index, entity) : NULL;
    return slot ? wf_node_at(&hierarchy->nodes, slot->row) : NULL;
}

/* For an entity that a link names, and which therefore has a node. */
static inline wf_parent_node *wf_linked_node(const wf_hierarchy *hierarchy, weft_entity entity) {
    return wf_node_at(&hierarchy->nodes, wf_entity_find(&hierarchy->index, entity)->row);
}

/* A copy of the entity's node, or one with no links. */
static inline wf_parent_node wf_links_of(const wf_hierarchy *hierarchy, weft_entity entity) {
    const wf_parent_node *node = wf_node_of(hierarchy, entity);
    return node ? *node : (wf_parent_node){.entity = entity};
}

/* Makes the world's hierarchy if it has none, and room in it for one more link. */
bool wf_hierarchy_reserve(weft_world *world);
/* Puts `child` under `parent`, or under none, and before the sibling `next`, or last. Room must
 * have been reserved, and the link must make no cycle. Undoing moves in reverse order needs no more
 * room. */
void wf_hierarchy_move(wf_hierarchy *hierarchy, weft_entity child, weft_entity parent,
                       weft_entity next);
/* Removes the node of an entity that dies together with all its descendants, in any order. */
void wf_hierarchy_remove(wf_hierarchy *hierarchy, weft_entity entity);
/* Removes every node, when all entities die at once. */
void wf_hierarchy_clear(wf_hierarchy *hierarchy);

/* The nodes that a snapshot keeps, at the same positions. Their depths mean nothing. */
typedef struct wf_saved_links {
    wf_node_array nodes;
    uint64_t version; /* The hierarchy's version when the two were last equal. */
} wf_saved_links;

/* In these three, `synced` says that `saved` once equalled this hierarchy. The cost then follows
 * the changes since. */

/* `saved` must have room for all the nodes. */
void wf_hierarchy_capture(const wf_hierarchy *hierarchy, wf_saved_links *saved, bool synced);
/* Makes the world's hierarchy if it needs one, and room in it for wf_hierarchy_restore. */
bool wf_hierarchy_reserve_restore(weft_world *world, const wf_saved_links *saved, bool synced);
void wf_hierarchy_restore(wf_hierarchy *hierarchy, const wf_saved_links *saved, bool synced);

/* Fails if the link would make a cycle. */
weft_status wf_check_link(const weft_world *world, const char *function, weft_entity child,
                          weft_entity parent);

/* Pre-order traversal of the subtree of `root`. Both return the node after `at`, or NULL; the
 * second skips the descendants of `at`. */
wf_parent_node *wf_preorder_next(const wf_hierarchy *hierarchy, weft_entity root,
                                 const wf_parent_node *at);
wf_parent_node *wf_preorder_skip(const wf_hierarchy *hierarchy, weft_entity root,
                                 const wf_parent_node *at);

/* Post-order traversal of a subtree. It begins at wf_first_leaf, which is the root itself if that
 * has no child. The second returns the node after `at`, or NULL after the root. */
const wf_parent_node *wf_first_leaf(const wf_hierarchy *hierarchy, const wf_parent_node *root);
const wf_parent_node *wf_postorder_next(const wf_hierarchy *hierarchy, weft_entity root,
                                        const wf_parent_node *at);

/* Stamps the row of `child`, if it is alive, for a change of parent. The world must keep stamps. */
void wf_stamp_link(const weft_world *world, weft_entity child);

/* Recomputes the depths if they are stale. Not during a stage. */
void wf_hierarchy_update_depths(wf_hierarchy *hierarchy);

/* Whether the depth log still has every change from number `first` on. */
static inline bool wf_has_depth_log_from(const wf_hierarchy *hierarchy, uint64_t first) {
    return first >= hierarchy->depth_log_first &&
           hierarchy->depth_log_count - first <= hierarchy->depth_log_size;
}

/* These accept NULL. The first ends a period, and frees what two have not needed. */
void wf_hierarchy_reclaim(wf_hierarchy *hierarchy);
void wf_hierarchy_trim(wf_hierarchy *hierarchy);
void wf_hierarchy_destroy(wf_hierarchy *hierarchy);

#endif
