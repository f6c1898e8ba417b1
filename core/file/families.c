/* The section "hierarchy": each parent, with its children in order. */
#include "core/base/sort.h"
#include "core/file/sections.h"

enum { LEAST_FAMILY_BYTES = 20 };

static int compare_ids(const void *a, const void *b) {
    const weft_entity left = (*(const wf_kin *const *)a)->entity;
    const weft_entity right = (*(const wf_kin *const *)b)->entity;
    return (left > right) - (left < right);
}

static const wf_kin *search(const wf_kin *const *sorted, size_t count, weft_entity entity) {
    for (; count > 1; count -= count / 2)
        if (sorted[count / 2]->entity <= entity) sorted += count / 2;
    return *sorted;
}

static void write_family(wf_output *out, const wf_kin *const *sorted, size_t count,
                         const wf_kin *parent) {
    wf_write_number(out, 8, parent->entity);
    const size_t start = wf_open_span(out, 8);
    for (weft_entity child = parent->first_child; child; child = search(sorted, count, child)->next)
        wf_write_number(out, 8, child);
    wf_close_span(out, 8, start);
}

void wf_write_families(wf_saving *saving) {
    wf_output *out = saving->out;
    const size_t count = saving->image->links.count;
    const size_t size = (2 * count + 1) * sizeof(wf_kin *); /* With room to sort. */
    const wf_kin **sorted = wf_alloc_zeroed(out->allocator, size);
    if (!sorted) {
        wf_reject_for_memory(out->outcome);
        return;
    }
    size_t parents = 0;
    for (size_t i = 0; i < count; i++) {
        sorted[i] = &saving->image->links.items[i];
        parents += sorted[i]->first_child != WEFT_NO_ENTITY;
    }
    wf_sort_pointers(sorted, count, compare_ids);
    wf_write_number(out, 4, parents);
    for (size_t i = 0; i < count; i++)
        if (sorted[i]->first_child) write_family(out, sorted, count, sorted[i]);
    wf_free(out->allocator, sorted, size);
}

/* Makes it if need be, for which there is room. NULL if the entity is not in the file. */
static wf_kin *node_of(const wf_loading *loading, weft_entity entity) {
    wf_slot *slot = wf_entity_find(&loading->ids, entity);
    if (!slot) return NULL;
    if (!slot->row) {
        WF_PUT(&loading->image->links, (wf_kin){.entity = entity});
        slot->row = (uint32_t)loading->image->links.count;
    }
    return &loading->image->links.items[slot->row - 1];
}

static bool read_family(const wf_loading *loading, wf_input *in) {
    wf_kin *parent = node_of(loading, wf_read_number(in, 8));
    wf_input children = wf_read_span(in, 8);
    if (!parent || parent->first_child || !children.left)
        return wf_reject_malformed(in->outcome, "a parent is dead, childless or listed twice");
    wf_kin *last = NULL;
    do {
        wf_kin *child = node_of(loading, wf_read_number(&children, 8));
        if (!child || child->parent)
            return wf_reject_malformed(in->outcome, "a child is dead, or listed twice");
        child->parent = parent->entity;
        child->previous = last ? last->entity : WEFT_NO_ENTITY;
        *(last ? &last->next : &parent->first_child) = child->entity;
        last = child;
    } while (children.left);
    node_of(loading, parent->first_child)->previous = last->entity;
    return true;
}

/* A node in a cycle, or under one, has no root to be reached from. */
static size_t count_rooted(const wf_loading *loading) {
    size_t count = 0;
    for (size_t i = 0; i < loading->image->links.count; i++) {
        const wf_kin *at = &loading->image->links.items[i];
        for (at = at->parent ? NULL : at; at; count++) {
            weft_entity next = at->first_child;
            for (; !next && at; at = node_of(loading, at->parent))
                next = at->next;
            at = node_of(loading, next);
        }
    }
    return count;
}

bool wf_read_families(wf_loading *loading, wf_input *in) {
    wf_image *image = loading->image;
    const size_t count = wf_read_count(in, 4, LEAST_FAMILY_BYTES);
    const size_t most_nodes = wf_min(loading->ids.count, in->left / sizeof(weft_entity));
    if (!WF_RESERVE(&image->allocator, &image->links, most_nodes))
        return wf_reject_for_memory(in->outcome);
    for (size_t i = 0; i < count; i++)
        if (!read_family(loading, in)) return false;
    return count_rooted(loading) == image->links.count ||
           wf_reject_malformed(in->outcome, "its parents form a cycle");
}
