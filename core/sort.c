#include "core/sort.h"

#include "core/memory.h"

enum { ITEM = sizeof(void *) };

static void merge(char *out, const char *middle, const char *end, char *scratch,
                  wf_compare_fn *compare) {
    const size_t left_size = (size_t)(middle - out);
    const char *left = memcpy(scratch, out, left_size);
    const char *right = middle;
    for (; left < scratch + left_size; out += ITEM) {
        const char **taken = right < end && compare(right, left) < 0 ? &right : &left;
        memcpy(out, *taken, ITEM);
        *taken += ITEM;
    }
}

void wf_sort_pointers(void *items, size_t count, wf_compare_fn *compare) {
    char *bytes = items;
    const size_t size = count * ITEM;
    for (size_t run = ITEM; run < size; run *= 2) {
        for (size_t start = 0; start + run < size; start += 2 * run) {
            const char *middle = bytes + start + run;
            if (compare(middle - ITEM, middle) <= 0) continue;
            merge(bytes + start, middle, bytes + wf_min(start + 2 * run, size), bytes + size,
                  compare);
        }
    }
}
