/*
 * The hierarchy's module: how links take part in snapshots, diffs, the hash, validation and files.
 * The parent table itself is in storage/, since a despawn must follow it.
 */

#include "core/base/hash.h"
#include "core/base/sort.h"
#include "core/snapshot/diff.h"
#include "core/snapshot/file/sections.h"
#include "core/snapshot/transfer.h"
#include "core/storage/hierarchy.h"
#include "core/types/compare.h"

#include <inttypes.h>
#include <string.h>

extern const wf_module_type wf_hierarchy_module;

static wf_saved_links *part_of(const wf_image *image) {
    return wf_image_part_of(image, &wf_hierarchy_module);
}

/* Lifetime and validation. */

static void trim(wf_module *module) {
    wf_hierarchy_trim(module->world->hierarchy);
}

static void reclaim(wf_module *module, wf_period_end end) {
    (void)end;
    wf_hierarchy_reclaim(module->world->hierarchy);
}

static void destroy(wf_module *module) {
    wf_hierarchy_destroy(module->world->hierarchy);
}

static void release(wf_image *image, weft_world *world) {
    (void)world;
    wf_node_array_release(&part_of(image)->nodes, &image->allocator);
}

static const char *check_node(const wf_hierarchy *hierarchy, const wf_parent_node *node) {
    WF_REQUIRE(wf_node_of(hierarchy, node->entity) == node, "an entity's links cannot be found");
    WF_REQUIRE(wf_entity_find(&hierarchy->world->entities, node->entity),
               "a dead entity has links");
    const wf_parent_node *child = wf_node_of(hierarchy, node->first_child);
    WF_REQUIRE(node->first_child ? child && child->parent == node->entity : node->parent != 0,
               "an entity's first child is wrong");
    if (!node->parent) {
        WF_REQUIRE(!node->next && !node->previous, "a root has siblings");
        WF_REQUIRE(hierarchy->depths_stale || !node->depth, "a root's depth is wrong");
        return NULL;
    }
    const wf_parent_node *parent = wf_node_of(hierarchy, node->parent);
    WF_REQUIRE(parent, "an entity's parent does not know it");
    const wf_parent_node *follower =
        wf_node_of(hierarchy, node->next ? node->next : parent->first_child);
    WF_REQUIRE(follower && follower->parent == node->parent && follower->previous == node->entity &&
                   node->next != parent->first_child,
               "a list of children is broken");
    WF_REQUIRE(hierarchy->depths_stale || node->depth == parent->depth + 1,
               "a child's depth is wrong");
    return NULL;
}

static const char *validate(const wf_module *module) {
    const wf_hierarchy *hierarchy = module->world->hierarchy;
    if (!hierarchy) return NULL;
    const size_t count = hierarchy->nodes.count;
    WF_REQUIRE(hierarchy->index.count == count, "links and their index differ in number");
    for (size_t i = 0; i < count; i++) {
        const char *broken = check_node(hierarchy, wf_node_at(&hierarchy->nodes, i));
        if (broken) return broken;
    }
    size_t reached = 0;
    for (size_t i = 0; i < count; i++) {
        const wf_parent_node *top = wf_node_at(&hierarchy->nodes, i);
        for (const wf_parent_node *node = top->parent ? NULL : top; node; reached++)
            node = wf_preorder_next(hierarchy, top->entity, node);
    }
    WF_REQUIRE(reached == count, "parents or siblings form a cycle");
    return NULL;
}

/* Capture and restore. */

static bool is_synced(const wf_transfer *transfer) {
    return transfer->synced.mark != 0;
}

static weft_status prepare_capture(wf_transfer *transfer, wf_image *image) {
    const wf_hierarchy *hierarchy = transfer->world->hierarchy;
    return !hierarchy || wf_node_array_reserve(&part_of(image)->nodes, &image->allocator,
                                               hierarchy->nodes.count)
               ? WEFT_OK
               : wf_transfer_no_memory(transfer);
}

static void capture(wf_transfer *transfer, wf_image *image) {
    const wf_hierarchy *hierarchy = transfer->world->hierarchy;
    if (!hierarchy) return;
    wf_saved_links *saved = part_of(image);
    wf_hierarchy_capture(hierarchy, saved, is_synced(transfer));
    if (saved->nodes.capacity > 2 * hierarchy->nodes.capacity)
        wf_node_array_shrink(&saved->nodes, &image->allocator, hierarchy->nodes.capacity);
}

static weft_status prepare_restore(wf_transfer *transfer, const wf_image *image,
                                   const wf_load_context *loading) {
    (void)loading;
    return wf_hierarchy_reserve_restore(transfer->world, part_of(image), is_synced(transfer))
               ? WEFT_OK
               : wf_transfer_no_memory(transfer);
}

static void restore(wf_transfer *transfer, const wf_image *image, const wf_load_context *loading) {
    wf_hierarchy *hierarchy = transfer->world->hierarchy;
    if (!hierarchy) return;
    wf_hierarchy_restore(hierarchy, part_of(image), is_synced(transfer));
    /* Other worlds may be reading the image on other threads, but never this member. */
    if (loading->same_world) part_of(image)->version = hierarchy->version;
}

/* Diff, hash and inspection. */

static int compare_ids(const void *a, const void *b) {
    const weft_entity left = (*(const wf_parent_node *const *)a)->entity;
    const weft_entity right = (*(const wf_parent_node *const *)b)->entity;
    return (left > right) - (left < right);
}

typedef WF_VECTOR(const wf_parent_node *) node_list;

/* Lists an image's nodes by id. False if there is no memory. */
static bool sort_nodes(const wf_image *image, node_list *sorted) {
    const wf_node_array *nodes = &part_of(image)->nodes;
    const size_t count = nodes->count;
    if (count == 0) return true;
    if (!wf_grow(&image->allocator, &sorted->items, &sorted->capacity, 0, 2 * count,
                 WF_ITEM_SIZE(sorted)))
        return false;
    for (size_t i = 0; i < count; i++)
        WF_PUT(sorted, wf_node_at(nodes, i));
    wf_sort_pointers(sorted->items, sorted->count, compare_ids);
    return true;
}

/* The id at `index`, or one above all others. */
static weft_entity id_at(const node_list *sorted, size_t index) {
    return index < sorted->count ? sorted->items[index]->entity : UINT64_MAX;
}

/* Takes the entity's node from the front of the list. An entity that has none has no links. */
static wf_parent_node take_node(const node_list *sorted, size_t *index, weft_entity entity) {
    const bool has_node = *index < sorted->count && sorted->items[*index]->entity == entity;
    return has_node ? *sorted->items[(*index)++] : (wf_parent_node){0};
}

static bool nodes_differ(weft_difference *out, const node_list *a, const node_list *b) {
    for (size_t i = 0, k = 0; i < a->count || k < b->count;) {
        const weft_entity id = id_at(a, i) < id_at(b, k) ? id_at(a, i) : id_at(b, k);
        const wf_parent_node left = take_node(a, &i, id);
        const wf_parent_node right = take_node(b, &k, id);
        const bool parents = left.parent != right.parent;
        if (parents || left.next != right.next)
            return wf_diff_found(out, WEFT_DIFFERENCE_HIERARCHY, id, NULL,
                                 "entity %" PRIu64 ": its %s is %" PRIu64
                                 " in the first and %" PRIu64 " in the second",
                                 id, parents ? "parent" : "next sibling",
                                 parents ? left.parent : left.next,
                                 parents ? right.parent : right.next);
    }
    return false;
}

static bool diff_links(wf_diff *diff) {
    node_list a = {0};
    node_list b = {0};
    diff->out_of_memory = !sort_nodes(diff->images[0], &a) || !sort_nodes(diff->images[1], &b);
    const bool found = diff->out_of_memory || nodes_differ(diff->out, &a, &b);
    WF_RELEASE(&diff->images[0]->allocator, &a);
    WF_RELEASE(&diff->images[1]->allocator, &b);
    return found;
}

/* A sum, so that the order of the nodes does not matter. */
static uint64_t hash_nodes(const void *nodes, size_t first, size_t count) {
    uint64_t sum = 0;
    for (size_t i = first; i < first + count; i++) {
        const wf_parent_node *node = wf_node_at(nodes, i);
        sum += wf_mix(wf_mix(wf_mix(0, node->entity), node->parent), node->next);
    }
    return sum;
}

static void hash(const wf_module *module, wf_hasher *hasher) {
    const wf_hierarchy *hierarchy = module->world->hierarchy;
    if (hierarchy)
        hasher->entities += wf_parallel_sum(module->world, hierarchy->nodes.count,
                                            sizeof(wf_parent_node), hash_nodes, &hierarchy->nodes);
}

static void inspect(const wf_module *module, wf_inspect_fn *visit, void *context) {
    const wf_hierarchy *hierarchy = module->world->hierarchy;
    const uint64_t sum = hierarchy ? hash_nodes(&hierarchy->nodes, 0, hierarchy->nodes.count) : 0;
    visit(context, &(wf_module_values){.kind = WEFT_DIFFERENCE_HIERARCHY, .hash = sum});
}

/* The file section: each parent, with its children in order. */

enum { MIN_PARENT_BYTES = 20 };

static const wf_parent_node *find_node(const wf_parent_node *const *sorted, size_t count,
                                       weft_entity entity) {
    for (; count > 1; count -= count / 2)
        if (sorted[count / 2]->entity <= entity) sorted += count / 2;
    return *sorted;
}

static void write_children(wf_output *out, const wf_parent_node *const *sorted, size_t count,
                           const wf_parent_node *parent) {
    wf_write_number(out, 8, parent->entity);
    const size_t start = wf_open_span(out, 8);
    for (weft_entity child = parent->first_child; child;
         child = find_node(sorted, count, child)->next)
        wf_write_number(out, 8, child);
    wf_close_span(out, 8, start);
}

static void write_section(wf_file_writer *writer) {
    wf_output *out = writer->out;
    node_list sorted = {0};
    if (!sort_nodes(writer->image, &sorted)) {
        wf_reject_for_memory(out->failure);
        return;
    }
    size_t parents = 0;
    for (size_t i = 0; i < sorted.count; i++)
        parents += sorted.items[i]->first_child != WEFT_NO_ENTITY;
    wf_write_number(out, 4, parents);
    for (size_t i = 0; i < sorted.count; i++)
        if (sorted.items[i]->first_child)
            write_children(out, sorted.items, sorted.count, sorted.items[i]);
    WF_RELEASE(&writer->image->allocator, &sorted);
}

/* Finds or adds the entity's node, for which read_section has reserved capacity. NULL if the entity
 * is not in the file. The slot's `row` holds the node's index plus 1. */
static wf_parent_node *node_in_file(const wf_file_reader *reader, weft_entity entity) {
    wf_slot *slot = wf_entity_find(&reader->ids, entity);
    if (!slot) return NULL;
    wf_node_array *nodes = &part_of(reader->image)->nodes;
    if (!slot->row) {
        *wf_node_at(nodes, nodes->count) = (wf_parent_node){.entity = entity};
        slot->row = (uint32_t)++nodes->count;
    }
    return wf_node_at(nodes, slot->row - 1);
}

static bool read_children(const wf_file_reader *reader, wf_input *in) {
    wf_parent_node *parent = node_in_file(reader, wf_read_number(in, 8));
    wf_input children = wf_read_span(in, 8);
    if (!parent || parent->first_child || !children.left)
        return wf_reject_malformed(in->failure, "a parent is dead, childless or listed twice");
    wf_parent_node *last = NULL;
    do {
        wf_parent_node *child = node_in_file(reader, wf_read_number(&children, 8));
        if (!child || child->parent)
            return wf_reject_malformed(in->failure, "a child is dead, or listed twice");
        child->parent = parent->entity;
        child->previous = last ? last->entity : WEFT_NO_ENTITY;
        *(last ? &last->next : &parent->first_child) = child->entity;
        last = child;
    } while (children.left);
    node_in_file(reader, parent->first_child)->previous = last->entity;
    return true;
}

/* Counts the nodes that can be reached from a root. One in a cycle, or under one, cannot. */
static size_t count_rooted(const wf_file_reader *reader) {
    size_t count = 0;
    for (size_t i = 0; i < part_of(reader->image)->nodes.count; i++) {
        const wf_parent_node *at = wf_node_at(&part_of(reader->image)->nodes, i);
        for (at = at->parent ? NULL : at; at; count++) {
            weft_entity next = at->first_child;
            for (; !next && at; at = node_in_file(reader, at->parent))
                next = at->next;
            at = node_in_file(reader, next);
        }
    }
    return count;
}

static bool read_section(wf_file_reader *reader, wf_input *in) {
    wf_image *image = reader->image;
    const size_t count = wf_read_count(in, 4, MIN_PARENT_BYTES);
    const size_t max_nodes = wf_min(reader->ids.count, in->left / sizeof(weft_entity));
    if (!wf_node_array_reserve(&part_of(image)->nodes, &image->allocator, max_nodes))
        return wf_reject_for_memory(in->failure);
    for (size_t i = 0; i < count; i++)
        if (!read_children(reader, in)) return false;
    return count_rooted(reader) == part_of(image)->nodes.count ||
           wf_reject_malformed(in->failure, "its parents form a cycle");
}

const wf_module_type wf_hierarchy_module = {.trim = trim,
                                            .reclaim = reclaim,
                                            .destroy = destroy,
                                            .validate = validate,
                                            .hash = hash,
                                            .inspect = inspect,
                                            .part = {.size = sizeof(wf_saved_links),
                                                     .prepare_capture = prepare_capture,
                                                     .capture = capture,
                                                     .prepare_restore = prepare_restore,
                                                     .restore = restore,
                                                     .diff = diff_links,
                                                     .release = release,
                                                     .section = "hierarchy",
                                                     .section_order = 0,
                                                     .write = write_section,
                                                     .read = read_section}};
