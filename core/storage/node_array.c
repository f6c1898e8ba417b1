#include "core/storage/node_array.h"

static size_t page_size(size_t nodes) {
    return sizeof(wf_node_page) + wf_min(nodes, WF_PAGE_NODES) * sizeof(wf_parent_node);
}

static bool add_page(wf_node_array *array, const weft_allocator *allocator, size_t nodes) {
    if (!WF_RESERVE(allocator, &array->pages, array->pages.count + 1)) return false;
    wf_node_page *page = wf_alloc(allocator, page_size(nodes), _Alignof(wf_node_page));
    if (!page) return false;
    memset(page->versions, 0, sizeof page->versions);
    WF_PUT(&array->pages, (wf_node_page_entry){page, 0, 0});
    array->capacity += nodes;
    return true;
}

static bool resize_only_page(wf_node_array *array, const weft_allocator *allocator, size_t nodes) {
    WF_ASSERT(array->pages.count == 1 && array->count <= nodes);
    wf_node_page *page = wf_alloc(allocator, page_size(nodes), _Alignof(wf_node_page));
    if (!page) return false;
    memcpy(page, array->pages.items[0].page, page_size(array->count));
    wf_free(allocator, array->pages.items[0].page, page_size(array->capacity));
    array->pages.items[0].page = page;
    array->capacity = nodes;
    return true;
}

static size_t first_page_nodes(size_t count) {
    size_t nodes = WF_GRANULE_NODES;
    while (nodes < wf_min(count, WF_PAGE_NODES))
        nodes *= 2;
    return nodes;
}

bool wf_node_array_reserve(wf_node_array *array, const weft_allocator *allocator, size_t count) {
    if (count <= array->capacity) return true;
    /* The extra eighth stops a count that fluctuates between frames from allocating again. */
    const size_t wanted = count + wf_min(count / 8, WF_PAGE_NODES);
    const size_t first = first_page_nodes(wanted);
    if (array->capacity < first &&
        !(array->capacity ? resize_only_page : add_page)(array, allocator, first))
        return false;
    while (array->capacity < wanted)
        if (!add_page(array, allocator, WF_PAGE_NODES)) return false;
    return true;
}

static void keep_pages(wf_node_array *array, const weft_allocator *allocator, size_t pages) {
    while (array->pages.count > pages) {
        wf_free(allocator, array->pages.items[--array->pages.count].page,
                page_size(array->capacity));
        array->capacity = array->pages.count * WF_PAGE_NODES;
    }
}

void wf_node_array_shrink(wf_node_array *array, const weft_allocator *allocator, size_t count) {
    WF_ASSERT(count >= array->count);
    keep_pages(array, allocator, wf_divide_up(count, WF_PAGE_NODES));
    if (array->pages.count == 1 && first_page_nodes(count) < array->capacity)
        resize_only_page(array, allocator, first_page_nodes(count));
    WF_SHRINK(allocator, &array->pages, array->pages.count);
}

void wf_node_array_release(wf_node_array *array, const weft_allocator *allocator) {
    keep_pages(array, allocator, 0);
    WF_RELEASE(allocator, &array->pages);
    array->count = 0;
}

bool wf_node_changes_next(wf_node_changes *changes) {
    size_t at = changes->end;
    while (at < changes->shared) {
        const wf_node_page_entry *entry = &changes->array->pages.items[at / WF_PAGE_NODES];
        const wf_node_page_entry *region = entry - at / WF_PAGE_NODES % WF_REGION_PAGES;
        size_t last = at | (WF_GRANULE_NODES - 1);
        if (region->region_version <= changes->since)
            last = at | ((size_t)WF_REGION_PAGES * WF_PAGE_NODES - 1);
        else if (entry->version <= changes->since)
            last = at | (WF_PAGE_NODES - 1);
        else if (entry->page->versions[at % WF_PAGE_NODES / WF_GRANULE_NODES] > changes->since)
            break;
        at = wf_min(last + 1, changes->shared);
    }
    changes->first = at;
    changes->end = wf_min(wf_round_up(at + 1, WF_GRANULE_NODES), changes->count);
    return at < changes->count;
}
