#include "core/commands/pages.h"

/* Every operation here is relaxed. A page's header is written only between stages, and the pool
 * orders that before the jobs that read it; its body belongs to the one thread that took it. */

static wf_page *allocate(const weft_allocator *allocator, size_t size_class) {
    wf_page *page = wf_alloc(allocator, WF_PAGE_SIZE << size_class, WF_CACHE_LINE);
    if (page) page->size_class = size_class;
    return page;
}

static wf_page *pop(_Atomic(wf_page *) *top) {
    wf_page *page = atomic_load_explicit(top, memory_order_relaxed);
    while (page && !atomic_compare_exchange_weak_explicit(
                       top, &page, page->next_free, memory_order_relaxed, memory_order_relaxed)) {
    }
    return page;
}

wf_page *wf_page_take(wf_pages *pages, const weft_allocator *allocator, size_t size) {
    size_t size_class = 0;
    while ((WF_PAGE_SIZE << size_class) - sizeof(wf_page) < size)
        if (++size_class == WF_PAGE_CLASSES) return NULL;
    wf_page *page = pop(&pages->free[size_class]);
    if (page) return page;
    if (size_class == 0) atomic_fetch_add_explicit(&pages->fresh, 1, memory_order_relaxed);
    return allocate(allocator, size_class);
}

void wf_page_give_back(wf_pages *pages, wf_page *page) {
    _Atomic(wf_page *) *top = &pages->free[page->size_class];
    page->next_free = atomic_load_explicit(top, memory_order_relaxed);
    atomic_store_explicit(top, page, memory_order_relaxed);
}

void wf_pages_stock(wf_pages *pages, const weft_allocator *allocator, unsigned threads) {
    const size_t fresh = atomic_load_explicit(&pages->fresh, memory_order_relaxed);
    if (!fresh) return;
    atomic_store_explicit(&pages->fresh, 0, memory_order_relaxed);
    for (size_t spares = fresh / 4 + threads - 1; spares; spares--) {
        wf_page *page = allocate(allocator, 0);
        if (!page) return;
        wf_page_give_back(pages, page);
    }
}

void wf_pages_release(wf_pages *pages, const weft_allocator *allocator) {
    for (size_t size_class = 0; size_class < WF_PAGE_CLASSES; size_class++)
        for (wf_page *page; (page = pop(&pages->free[size_class]));)
            wf_free(allocator, page, WF_PAGE_SIZE << size_class);
}
