/* The hierarchy's part in a world's hash, and in its validation. */
#include "core/base/mix.h"
#include "core/hierarchy/hierarchy.h"

#define REQUIRE(condition, broken) \
    if (!(condition)) return broken

uint64_t wf_hierarchy_hash(const wf_hierarchy *hierarchy) {
    /* A sum, so that the order of the nodes leaves no trace. */
    uint64_t sum = 0;
    for (size_t i = 0; hierarchy && i < hierarchy->nodes.count; i++) {
        const wf_kin *kin = &hierarchy->nodes.items[i];
        sum += wf_mix(wf_mix(wf_mix(0, kin->entity), kin->parent), kin->next);
    }
    return sum;
}

static const char *check_node(const wf_hierarchy *hierarchy, const wf_kin *kin) {
    REQUIRE(wf_kin_of(hierarchy, kin->entity) == kin, "an entity's links cannot be found");
    REQUIRE(wf_entity_find(&hierarchy->world->entities, kin->entity), "a dead entity has links");
    const wf_kin *child = wf_kin_of(hierarchy, kin->first_child);
    REQUIRE(kin->first_child ? child && child->parent == kin->entity : kin->parent != 0,
            "an entity's first child is wrong");
    if (!kin->parent) {
        REQUIRE(!kin->next && !kin->previous, "a root has siblings");
        REQUIRE(hierarchy->depths_lag || !kin->depth, "a root's depth is wrong");
        return NULL;
    }
    const wf_kin *parent = wf_kin_of(hierarchy, kin->parent);
    REQUIRE(parent, "an entity's parent does not know it");
    const wf_kin *follower = wf_kin_of(hierarchy, kin->next ? kin->next : parent->first_child);
    REQUIRE(follower && follower->parent == kin->parent && follower->previous == kin->entity &&
                kin->next != parent->first_child,
            "a list of children is broken");
    REQUIRE(hierarchy->depths_lag || kin->depth == parent->depth + 1, "a child's depth is wrong");
    return NULL;
}

const char *wf_hierarchy_fault(const wf_hierarchy *hierarchy) {
    if (!hierarchy) return NULL;
    const wf_kin *nodes = hierarchy->nodes.items;
    const size_t count = hierarchy->nodes.count;
    REQUIRE(hierarchy->index.count == count, "links and their index differ in number");
    for (size_t i = 0; i < count; i++) {
        const char *broken = check_node(hierarchy, &nodes[i]);
        if (broken) return broken;
    }
    size_t reached = 0;
    for (size_t i = 0; i < count; i++)
        for (const wf_kin *kin = nodes[i].parent ? NULL : &nodes[i]; kin; reached++)
            kin = wf_walk_into(hierarchy, nodes[i].entity, kin);
    REQUIRE(reached == count, "parents or siblings form a cycle");
    return NULL;
}
