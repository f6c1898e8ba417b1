#include "core/base/memory.h"
#include "tests/support/fixture.h"

#include <string.h>

/* The sizes lie on both sides of each point at which the allocator changes its method. */
Test(default_allocator, gives_writable_blocks_of_each_size_and_alignment) {
    const weft_allocator allocator = wf_default_allocator();
    for (size_t power = 1; power <= WF_HUGE_PAGE; power *= 2) {
        for (size_t size = wf_max(power - 1, 1); size <= power + 1; size++) {
            for (size_t align = 1; align <= WEFT_MAX_ALIGN; align *= 8) {
                void *block = wf_alloc(&allocator, size, align);
                cr_assert(block && is_aligned(block, align), "%zu bytes at %zu", size, align);
                memset(block, 0xff, size);
                wf_free(&allocator, block, size);
            }
        }
    }
}
