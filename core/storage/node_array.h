/*
 * The array of nodes in a parent table, and in an image of one.
 *
 * It is kept in pages, so growth copies at most one: the first, until that is full. Each page, and
 * each granule in it, has the version of its last change. A snapshot skips by those, as it does by
 * the stamps of rows.
 */
#ifndef WF_STORAGE_NODE_ARRAY_H
#define WF_STORAGE_NODE_ARRAY_H

#include "core/base/memory.h"

typedef struct wf_parent_node {
    weft_entity entity;
    weft_entity parent;
    weft_entity first_child;
    weft_entity next;     /* The next sibling. */
    weft_entity previous; /* The previous sibling; for a first child, the last. */
    uint32_t depth;       /* How many ancestors it has, unless the table's depths are stale. */
} wf_parent_node;

enum { WF_PAGE_NODES = 512, WF_GRANULE_NODES = 16, WF_REGION_PAGES = 64 };

typedef struct wf_node_page {
    uint64_t versions[WF_PAGE_NODES / WF_GRANULE_NODES];
    wf_parent_node nodes[];
} wf_node_page;

typedef struct wf_node_page_entry {
    wf_node_page *page;
    uint64_t version;        /* The highest in the page. */
    uint64_t region_version; /* In the first of each WF_REGION_PAGES: the highest in them all. */
} wf_node_page_entry;

/* All zero is empty. */
typedef struct wf_node_array {
    WF_VECTOR(wf_node_page_entry) pages;
    size_t count;
    size_t capacity;
} wf_node_array;

static inline wf_parent_node *wf_node_at(const wf_node_array *array, size_t position) {
    WF_ASSERT(position < array->capacity);
    return &array->pages.items[position / WF_PAGE_NODES].page->nodes[position % WF_PAGE_NODES];
}

/* The same, for a node that is about to change. */
static inline wf_parent_node *wf_node_edit(wf_node_array *array, size_t position,
                                           uint64_t version) {
    wf_node_page_entry *entry = &array->pages.items[position / WF_PAGE_NODES];
    entry->version = entry->page->versions[position % WF_PAGE_NODES / WF_GRANULE_NODES] = version;
    entry[-(ptrdiff_t)(position / WF_PAGE_NODES % WF_REGION_PAGES)].region_version = version;
    return wf_node_at(array, position);
}

/* Makes room for `count` nodes in all. */
bool wf_node_array_reserve(wf_node_array *array, const weft_allocator *allocator, size_t count);
/* Frees the memory that `count` nodes, no fewer than it has, do not need. */
void wf_node_array_shrink(wf_node_array *array, const weft_allocator *allocator, size_t count);
void wf_node_array_release(wf_node_array *array, const weft_allocator *allocator);

/* A walk over the positions at which an array may differ from a copy of it. */
typedef struct wf_node_changes {
    const wf_node_array *array;
    uint64_t since; /* The version at which the two were equal. */
    size_t shared;  /* How many nodes both have; 0 if they never were equal. */
    size_t count;   /* The walk ends here. */
    size_t first;   /* With `end`, the positions that it is at, which lie in one granule. */
    size_t end;
} wf_node_changes;

/* False at the end. */
bool wf_node_changes_next(wf_node_changes *changes);

#endif
