#include "scheduler/tools/profile/hooks.h"

#include "core/base/clock.h"
#include "core/base/hash.h"

static wf_hook_name *add_name(wf_hook_timer *timer, const char *text, uint64_t hash) {
    const weft_allocator *allocator = timer->region.allocator;
    const size_t index = timer->names.count;
    if (!WF_RESERVE(allocator, &timer->names, index + 1) ||
        !WF_RESERVE(allocator, &timer->totals, index + 1) ||
        !wf_hash_table_reserve(&timer->by_name, allocator))
        return NULL;
    const size_t size = strlen(text) + 1;
    wf_hook_name *name = wf_region_alloc(&timer->region, 1, sizeof *name + size);
    if (!name) return NULL;
    name->index = index;
    memcpy(name->text, text, size);
    WF_PUT(&timer->names, name);
    WF_PUT(&timer->totals, (wf_hook_totals){0});
    wf_hash_table_insert(&timer->by_name, hash, name);
    return name;
}

static wf_hook_name *find_name(wf_hook_timer *timer, const char *text) {
    const uint64_t hash = wf_mix_text(0, text);
    size_t probe = 0;
    wf_hook_name *name;
    while ((name = wf_hash_table_next(&timer->by_name, hash, &probe)))
        if (strcmp(name->text, text) == 0) return name;
    return add_name(timer, text, hash);
}

static void begin_call(void *context, const char *text) {
    (void)text;
    ((wf_hook_timer *)context)->start_ns = wf_now_ns();
}

static void end_call(void *context, const char *text) {
    wf_hook_timer *timer = context;
    const uint64_t spent_ns = wf_now_ns() - timer->start_ns;
    const wf_hook_name *name = find_name(timer, text);
    if (!name) {
        timer->missed = true;
        return;
    }
    timer->totals.items[name->index].spent_ns += spent_ns;
    timer->totals.items[name->index].calls++;
}

wf_observer wf_hook_timer_start(wf_hook_timer *timer) {
    for (size_t i = 0; i < timer->totals.count; i++)
        timer->totals.items[i] = (wf_hook_totals){0};
    timer->missed = timer->region.failed = false;
    return (wf_observer){begin_call, end_call, timer};
}

void wf_hook_timer_release(wf_hook_timer *timer) {
    const weft_allocator *allocator = timer->region.allocator;
    wf_hash_table_release(&timer->by_name, allocator);
    WF_RELEASE(allocator, &timer->names);
    WF_RELEASE(allocator, &timer->totals);
    wf_region_release(&timer->region);
}
