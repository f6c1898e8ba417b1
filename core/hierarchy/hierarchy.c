#include "core/hierarchy/hierarchy.h"

#include "core/entity/locate.h"

/* Whoever follows the depths must find them all anew. */
static void lose_news(wf_hierarchy *hierarchy) {
    hierarchy->oldest_news = ++hierarchy->news_count;
}

static void release_news(wf_hierarchy *hierarchy) {
    wf_free(&hierarchy->world->allocator, hierarchy->news,
            hierarchy->news_size * sizeof(weft_entity));
    hierarchy->news = NULL;
    hierarchy->news_size = 0;
    lose_news(hierarchy);
}

/* As large as the index: past so many changes, reading the news would save nothing. */
static bool fit_news(wf_hierarchy *hierarchy) {
    const size_t size = hierarchy->index.mask + 1;
    if (size == hierarchy->news_size) return true;
    weft_entity *news = wf_alloc_zeroed(&hierarchy->world->allocator, size * sizeof *news);
    if (!news) return false;
    release_news(hierarchy);
    hierarchy->news = news;
    hierarchy->news_size = size;
    return true;
}

static void trim(wf_attachment *attachment) {
    wf_hierarchy *hierarchy = (wf_hierarchy *)attachment;
    const weft_allocator *allocator = &hierarchy->world->allocator;
    WF_SHRINK(allocator, &hierarchy->nodes, hierarchy->nodes.count);
    if (wf_entities_trim(&hierarchy->index, allocator)) fit_news(hierarchy);
}

void wf_hierarchy_clear(wf_hierarchy *hierarchy) {
    hierarchy->nodes.count = 0;
    wf_entities_clear(&hierarchy->index);
    lose_news(hierarchy);
    hierarchy->version++;
}

static void destroy(wf_attachment *attachment) {
    wf_hierarchy *hierarchy = (wf_hierarchy *)attachment;
    weft_world *world = hierarchy->world;
    release_news(hierarchy);
    WF_RELEASE(&world->allocator, &hierarchy->nodes);
    wf_entities_release(&hierarchy->index, &world->allocator);
    wf_detach(attachment);
    wf_free(&world->allocator, hierarchy, sizeof *hierarchy);
    world->hierarchy = NULL;
}

static bool create(weft_world *world) {
    wf_hierarchy *hierarchy = wf_alloc_zeroed(&world->allocator, sizeof *hierarchy);
    if (!hierarchy || !wf_entities_init(&hierarchy->index, &world->allocator)) {
        wf_free(&world->allocator, hierarchy, sizeof *hierarchy);
        return false;
    }
    hierarchy->attachment = (wf_attachment){.trim = trim, .destroy = destroy};
    hierarchy->world = world;
    wf_attach(world, &hierarchy->attachment);
    world->hierarchy = hierarchy;
    return true;
}

bool wf_hierarchy_reserve(weft_world *world) {
    if (!world->hierarchy && !create(world)) return false;
    wf_hierarchy *hierarchy = world->hierarchy;
    return WF_RESERVE(&world->allocator, &hierarchy->nodes, hierarchy->nodes.count + 2) &&
           wf_entities_reserve(&hierarchy->index, &world->allocator, 2) && fit_news(hierarchy);
}

bool wf_hierarchy_reserve_nodes(weft_world *world, size_t count) {
    if (!wf_hierarchy_reserve(world)) return false;
    wf_hierarchy *hierarchy = world->hierarchy;
    const size_t extra = count - wf_min(count, hierarchy->nodes.count);
    return WF_RESERVE(&world->allocator, &hierarchy->nodes, count) &&
           wf_entities_reserve(&hierarchy->index, &world->allocator, extra) && fit_news(hierarchy);
}

wf_kin *wf_walk_past(const wf_hierarchy *hierarchy, weft_entity root, const wf_kin *at) {
    for (; at->entity != root; at = wf_linked(hierarchy, at->parent))
        if (at->next) return wf_linked(hierarchy, at->next);
    return NULL;
}

wf_kin *wf_walk_into(const wf_hierarchy *hierarchy, weft_entity root, const wf_kin *at) {
    return at->first_child ? wf_linked(hierarchy, at->first_child)
                           : wf_walk_past(hierarchy, root, at);
}

const wf_kin *wf_first_leaf(const wf_hierarchy *hierarchy, const wf_kin *root) {
    while (root->first_child)
        root = wf_linked(hierarchy, root->first_child);
    return root;
}

const wf_kin *wf_walk_out(const wf_hierarchy *hierarchy, weft_entity root, const wf_kin *at) {
    if (at->entity == root) return NULL;
    return at->next ? wf_first_leaf(hierarchy, wf_linked(hierarchy, at->next))
                    : wf_linked(hierarchy, at->parent);
}

/* The stamp of the rows is in snapshots and files, and only a filter on waves passes rows by it. */
void wf_stamp_link(const weft_world *world, weft_entity child) {
    const wf_slot *slot = wf_entity_find(&world->entities, child);
    if (slot)
        wf_stamp_rows(wf_archetype_of(world, slot), NULL, slot->row, 1, world->catalog.stamps.now);
}

/* The way up is no longer than the subtree is large. So a walk through that bounds the search,
 * and a long chain is quick to build from either end. */
static bool descends_from(const wf_hierarchy *hierarchy, weft_entity entity, weft_entity root) {
    const wf_kin *up = wf_kin_of(hierarchy, entity);
    const wf_kin *down = wf_kin_of(hierarchy, root);
    while (up && down && up->parent != root) {
        up = wf_kin_of(hierarchy, up->parent);
        down = wf_walk_into(hierarchy, root, down);
    }
    return up && down;
}

weft_status wf_check_link(const weft_world *world, const char *call, weft_entity child,
                          weft_entity parent) {
    if (child != parent && !descends_from(world->hierarchy, parent, child)) return WEFT_OK;
    return WF_FAIL(world, WEFT_ERR_INVALID,
                   "%s: the new parent is the child itself or its descendant, which would make a "
                   "cycle; choose another, or unset that one's parent first",
                   call);
}

static void set_depth(wf_hierarchy *hierarchy, wf_kin *kin, uint32_t depth) {
    if (kin->depth == depth) return;
    kin->depth = depth;
    hierarchy->news[hierarchy->news_count++ & (hierarchy->news_size - 1)] = kin->entity;
}

/* Returns how many descendants it has. */
static size_t spread_depth(wf_hierarchy *hierarchy, wf_kin *top, uint32_t depth) {
    size_t count = 0;
    set_depth(hierarchy, top, depth);
    for (wf_kin *kin = top; (kin = wf_walk_into(hierarchy, top->entity, kin)); count++)
        set_depth(hierarchy, kin, wf_linked(hierarchy, kin->parent)->depth + 1);
    return count;
}

static void follow_move(wf_hierarchy *hierarchy, wf_kin *kin) {
    const uint32_t depth = kin->parent ? wf_linked(hierarchy, kin->parent)->depth + 1 : 0;
    if (hierarchy->depths_lag || kin->depth == depth) return;
    hierarchy->depths_spent += spread_depth(hierarchy, kin, depth);
    hierarchy->depths_lag = hierarchy->depths_spent > hierarchy->nodes.count;
}

void wf_hierarchy_settle(wf_hierarchy *hierarchy) {
    hierarchy->depths_spent = 0;
    if (!hierarchy->depths_lag) return;
    for (size_t i = 0; i < hierarchy->nodes.count; i++)
        if (!hierarchy->nodes.items[i].parent)
            spread_depth(hierarchy, &hierarchy->nodes.items[i], 0);
    hierarchy->depths_lag = false;
    lose_news(hierarchy);
}

void wf_hierarchy_assign(wf_hierarchy *hierarchy, const wf_kin *nodes, size_t count) {
    wf_hierarchy_clear(hierarchy);
    for (size_t i = 0; i < count; i++) {
        wf_entity_insert(&hierarchy->index, nodes[i].entity)->row = (uint32_t)i;
        WF_PUT(&hierarchy->nodes, nodes[i]);
    }
    hierarchy->depths_lag = true;
    wf_hierarchy_settle(hierarchy);
}

static wf_kin *find_or_add(wf_hierarchy *hierarchy, weft_entity entity) {
    const wf_slot *slot = wf_entity_find(&hierarchy->index, entity);
    if (slot) return &hierarchy->nodes.items[slot->row];
    wf_entity_insert(&hierarchy->index, entity)->row = (uint32_t)hierarchy->nodes.count;
    WF_PUT(&hierarchy->nodes, (wf_kin){.entity = entity});
    return &hierarchy->nodes.items[hierarchy->nodes.count - 1];
}

/* The last node takes its place. */
static void remove_node(wf_hierarchy *hierarchy, wf_kin *kin) {
    const wf_kin *last = &hierarchy->nodes.items[--hierarchy->nodes.count];
    /* This is news too, since a provider may give the id again. */
    set_depth(hierarchy, kin, 0);
    wf_entity_remove(&hierarchy->index, wf_entity_find(&hierarchy->index, kin->entity));
    if (kin == last) return;
    *kin = *last;
    wf_entity_find(&hierarchy->index, kin->entity)->row = (uint32_t)(kin - hierarchy->nodes.items);
}

static void prune(wf_hierarchy *hierarchy, weft_entity entity) {
    wf_kin *kin = wf_kin_of(hierarchy, entity);
    if (kin && !kin->parent && !kin->first_child) remove_node(hierarchy, kin);
}

static void leave_parent(const wf_hierarchy *hierarchy, wf_kin *kin, wf_kin *parent) {
    wf_linked(hierarchy, kin->next ? kin->next : parent->first_child)->previous = kin->previous;
    if (parent->first_child == kin->entity)
        parent->first_child = kin->next;
    else
        wf_linked(hierarchy, kin->previous)->next = kin->next;
    kin->parent = kin->next = kin->previous = WEFT_NO_ENTITY;
}

static void join_parent(const wf_hierarchy *hierarchy, wf_kin *kin, wf_kin *parent,
                        weft_entity next) {
    kin->parent = parent->entity;
    kin->next = next;
    kin->previous = kin->entity;
    if (parent->first_child) {
        wf_kin *follower = wf_linked(hierarchy, next ? next : parent->first_child);
        kin->previous = follower->previous;
        follower->previous = kin->entity;
    }
    if (parent->first_child == next)
        parent->first_child = kin->entity;
    else
        wf_linked(hierarchy, kin->previous)->next = kin->entity;
}

void wf_hierarchy_move(wf_hierarchy *hierarchy, weft_entity child, weft_entity parent,
                       weft_entity next) {
    wf_kin *kin = find_or_add(hierarchy, child);
    const weft_entity former = kin->parent;
    if (former) leave_parent(hierarchy, kin, wf_linked(hierarchy, former));
    if (parent) join_parent(hierarchy, kin, find_or_add(hierarchy, parent), next);
    follow_move(hierarchy, kin);
    prune(hierarchy, former);
    prune(hierarchy, child);
    hierarchy->version++;
}

void wf_hierarchy_forget(wf_hierarchy *hierarchy, weft_entity entity) {
    wf_kin *kin = wf_kin_of(hierarchy, entity);
    if (!kin) return;
    /* The siblings under a parent that dies may be gone already, and need no mending. */
    const weft_entity parent = kin->parent;
    const bool parent_lives = wf_entity_find(&hierarchy->world->entities, parent);
    if (parent_lives) leave_parent(hierarchy, kin, wf_linked(hierarchy, parent));
    remove_node(hierarchy, kin);
    if (parent_lives) prune(hierarchy, parent);
    hierarchy->version++;
}
