#include "core/commands/commands.h"

#include "core/base/hash.h"
#include "core/types/values.h"

/* Every atomic operation on pages is relaxed. A page's link is written only between stages, and the
 * pool orders that before the jobs that read it; the rest belongs to the one thread that took it.
 */
static wf_page *allocate(const weft_allocator *allocator, size_t size, uint16_t size_class) {
    wf_page *page = wf_alloc(allocator, size, WF_CACHE_LINE);
    if (page) *page = (wf_page){.size = (uint32_t)size, .size_class = size_class};
    return page;
}

static wf_page *allocate_small(wf_pages *pages, const weft_allocator *allocator) {
    wf_page *page = allocate(allocator, WF_SMALL_PAGE_SIZE, 0);
    if (page) atomic_fetch_add_explicit(&pages->small_count, 1, memory_order_relaxed);
    return page;
}

static wf_page *pop(_Atomic(wf_page *) *top) {
    wf_page *page = atomic_load_explicit(top, memory_order_relaxed);
    while (page && !atomic_compare_exchange_weak_explicit(
                       top, &page, page->next_free, memory_order_relaxed, memory_order_relaxed)) {
    }
    return page;
}

static bool uses_small(const wf_pages *pages) {
    return !atomic_load_explicit(&pages->outgrew_small, memory_order_relaxed);
}

static wf_page *take_full(wf_pages *pages, const weft_allocator *allocator) {
    const size_t own = (size_t)(wf_mix(0, wf_thread_id()) % WF_PAGE_STACKS);
    wf_page *page = NULL;
    for (size_t i = 0; !page && i < WF_PAGE_STACKS; i++)
        page = pop(&pages->stacks[(own + i) % WF_PAGE_STACKS].top);
    if (!page) {
        atomic_fetch_add_explicit(&pages->fresh, 1, memory_order_relaxed);
        page = allocate(allocator, WF_PAGE_SIZE, 0);
    }
    if (page) page->stack = (uint16_t)own;
    return page;
}

static wf_page *take_small_or_outgrow(wf_pages *pages, const weft_allocator *allocator,
                                      size_t size) {
    /* A request for most of a page would make the number of pages depend on how they are packed. */
    const bool fits = size <= WF_SMALL_PAGE_SIZE / 2;
    wf_page *page = fits ? pop(&pages->small) : NULL;
    if (page) return page;
    if (fits && atomic_load_explicit(&pages->small_count, memory_order_relaxed) <
                    WF_PAGE_SIZE / WF_SMALL_PAGE_SIZE + pages->threads) {
        atomic_fetch_add_explicit(&pages->fresh, 1, memory_order_relaxed);
        return allocate_small(pages, allocator);
    }
    atomic_store_explicit(&pages->outgrew_small, true, memory_order_relaxed);
    return take_full(pages, allocator);
}

wf_page *wf_page_take(wf_pages *pages, const weft_allocator *allocator, size_t size) {
    uint16_t size_class = 0;
    while ((WF_PAGE_SIZE << size_class) - sizeof(wf_page) < size)
        if (++size_class == WF_PAGE_CLASSES) return NULL;
    if (size_class == 0)
        return uses_small(pages) ? take_small_or_outgrow(pages, allocator, size)
                                 : take_full(pages, allocator);
    wf_page *page = pop(&pages->large[size_class - 1]);
    return page ? page : allocate(allocator, WF_PAGE_SIZE << size_class, size_class);
}

void wf_page_recycle(wf_pages *pages, wf_page *page) {
    _Atomic(wf_page *) *top = &pages->stacks[page->stack].top;
    if (page->size_class) top = &pages->large[page->size_class - 1];
    if (page->size < WF_PAGE_SIZE) top = &pages->small;
    page->next_free = atomic_load_explicit(top, memory_order_relaxed);
    atomic_store_explicit(top, page, memory_order_relaxed);
}

/* Returns how many pages it freed. */
static size_t free_stack(_Atomic(wf_page *) *top, const weft_allocator *allocator) {
    size_t count = 0;
    for (wf_page *page; (page = pop(top)); count++)
        wf_free(allocator, page, page->size);
    return count;
}

static size_t free_small(wf_pages *pages, const weft_allocator *allocator) {
    const size_t count = free_stack(&pages->small, allocator);
    if (count) atomic_fetch_sub_explicit(&pages->small_count, count, memory_order_relaxed);
    return count;
}

void wf_pages_add_spares(wf_pages *pages, const weft_allocator *allocator, unsigned threads) {
    const bool small = uses_small(pages);
    size_t spares =
        small ? 0 : wf_divide_up(free_small(pages, allocator) * WF_SMALL_PAGE_SIZE, WF_PAGE_SIZE);
    const size_t fresh = atomic_load_explicit(&pages->fresh, memory_order_relaxed);
    const size_t writers = wf_max(wf_min(threads, pages->max_chains), 1);
    if (fresh || writers > wf_max(pages->spared_threads, 1)) {
        spares += fresh / 4 + writers - (fresh ? 1 : pages->spared_threads);
        atomic_store_explicit(&pages->fresh, 0, memory_order_relaxed);
        pages->spared_threads = writers;
    }
    for (; spares; spares--) {
        wf_page *page =
            small ? allocate_small(pages, allocator) : allocate(allocator, WF_PAGE_SIZE, 0);
        if (!page) return;
        page->stack = spares % WF_PAGE_STACKS;
        wf_page_recycle(pages, page);
    }
}

void wf_pages_release(wf_pages *pages, const weft_allocator *allocator) {
    for (size_t i = 0; i < WF_PAGE_STACKS; i++)
        free_stack(&pages->stacks[i].top, allocator);
    for (size_t i = 0; i < WF_PAGE_CLASSES - 1; i++)
        free_stack(&pages->large[i], allocator);
    free_small(pages, allocator);
    atomic_store_explicit(&pages->outgrew_small, false, memory_order_relaxed);
    pages->max_chains = pages->spared_threads = 0;
}

wf_chain wf_commands_take(weft_commands *commands) {
    WF_ASSERT(commands->mode != WF_LANE);
    const wf_chain chain = commands->lane.chain;
    commands->lane.chain = (wf_chain){0};
    commands->writer->latest = NULL;
    return chain;
}

void wf_chain_recycle(wf_pages *pages, wf_chain chain) {
    for (const wf_command_packet *packet = chain.first; packet; packet = packet->next)
        if (packet->page) wf_page_recycle(pages, packet->page);
}

void wf_commands_drop_if_empty(weft_commands *commands) {
    WF_ASSERT(wf_phase_of(commands->world) != WF_SHARED);
    for (const wf_command_packet *packet = commands->lane.chain.first; packet;
         packet = packet->next)
        if (wf_packet_count(packet)) return;
    wf_chain_recycle(&commands->world->pages, wf_commands_take(commands));
}

void wf_commands_disown(weft_commands *own, const wf_system_context *system) {
    for (wf_command_packet *packet = own->lane.chain.first; packet; packet = packet->next)
        if (packet->system == system) packet->system = NULL;
}

void wf_command_discard(weft_world *world, const wf_command *command, size_t first, size_t count) {
    WF_ASSERT(first + count <= wf_value_count(command));
    for (size_t i = first; i < first + count; i++) {
        const weft_value value = wf_value_of(command, i);
        wf_values_discard(world, &value, 1);
    }
}

void wf_commands_clear(weft_commands *commands) {
    weft_world *world = commands->world;
    const wf_chain chain = wf_commands_take(commands);
    for (wf_command_packet *packet = chain.first; packet; packet = packet->next) {
        WF_EACH_COMMAND(command, packet) {
            wf_command_discard(world, command, 0, wf_value_count(command));
        }
    }
    wf_chain_recycle(&world->pages, chain);
}

/* Destroy callbacks may queue owning values, whose own callbacks may queue more. Those of the last
 * round are abandoned, since destroying them would only queue others. */
void wf_discard_commands(weft_world *world) {
    for (unsigned round = 0; round < WEFT_MAX_ROUNDS; round++)
        wf_commands_clear(&world->commands);
    wf_chain_recycle(&world->pages, wf_commands_take(&world->commands));
}

wf_discard_scope wf_discard_scope_begin(weft_world *world) {
    if (!world) return (wf_discard_scope){0};
    return (wf_discard_scope){wf_commands_take(&world->commands), world->entities.next_id};
}

void wf_discard_scope_end(weft_world *world, wf_discard_scope scope) {
    if (!world) return;
    if (wf_has_commands(world)) wf_discard_commands(world);
    world->commands.lane.chain = scope.waiting;
    world->entities.next_id = scope.next_id;
}

weft_status wf_refuse_stale_view(const weft_world *world, const char *function,
                                 const wf_system_context *stand_in, const weft_type *type) {
    if (stand_in->in_range)
        return WF_FAIL(
            world, WEFT_ERR_ACCESS,
            "%s: the ranges of weft_parallel_for run in no order, and so may not do this; "
            "have them fill an array, and do it afterwards",
            function);
    const bool typed = wf_key_of(type) != WF_INVALID_KEY;
    return WF_FAIL(world, WEFT_ERR_ACCESS,
                   "%s%s%s%s: a view%s%s%s, or its commands, is used after the callback returned; "
                   "keep neither beyond it",
                   function, typed ? " of \"" : "", typed ? type->name : "", typed ? "\"" : "",
                   stand_in->name ? " of the system \"" : "", stand_in->name ? stand_in->name : "",
                   stand_in->name ? "\"" : "");
}
