/*
 * The memory that commands are written to. All threads draw pages from one store, since each
 * thread's share of the commands varies from frame to frame, while their sum does not.
 *
 * Taking a page is lock-free. Pages are put back only at sync points, when nobody takes any, so a
 * page that was seen at the top of a stack cannot leave it and return: there is no ABA.
 */
#ifndef WF_PAGES_H
#define WF_PAGES_H

#include "core/base/memory.h"

#include <stdatomic.h>

#define WF_PAGE_SIZE ((size_t)16 << 10)
/* Class c has pages of WF_PAGE_SIZE << c. A page above class 0 is for one large command. */
#define WF_PAGE_CLASSES 17

typedef struct wf_page {
    struct wf_page *next_free;
    size_t size_class;
} wf_page;

typedef struct wf_pages {
    _Atomic(wf_page *) free[WF_PAGE_CLASSES];
    atomic_size_t fresh; /* Pages of class 0 allocated since the last wf_pages_stock. */
} wf_pages;

/* A page with `size` bytes after its header, or NULL. Any thread may call it. */
wf_page *wf_page_take(wf_pages *pages, const weft_allocator *allocator, size_t size);
void wf_page_give_back(wf_pages *pages, wf_page *page);

/* If the store ran dry, adds spare pages: the same commands need more when they are split among
 * more threads, and a steady frame must not allocate. */
void wf_pages_stock(wf_pages *pages, const weft_allocator *allocator, unsigned threads);
void wf_pages_release(wf_pages *pages, const weft_allocator *allocator);

#endif
