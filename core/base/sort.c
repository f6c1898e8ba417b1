#include "core/base/sort.h"

#include "core/base/memory.h"

#include <string.h>

static void merge(char *out, const char *middle, const char *end, char *temporary, size_t item_size,
                  wf_compare_fn *compare) {
    const size_t left_size = (size_t)(middle - out);
    const char *left = memcpy(temporary, out, left_size);
    const char *right = middle;
    for (; left < temporary + left_size; out += item_size) {
        const char **taken = right < end && compare(right, left) < 0 ? &right : &left;
        wf_copy(out, *taken, item_size);
        *taken += item_size;
    }
}

void wf_sort(void *items, size_t count, size_t item_size, wf_compare_fn *compare) {
    char *bytes = items;
    const size_t size = count * item_size;
    for (size_t run = item_size; run < size; run *= 2) {
        for (size_t start = 0; start + run < size; start += 2 * run) {
            const char *middle = bytes + start + run;
            if (compare(middle - item_size, middle) <= 0) continue;
            merge(bytes + start, middle, bytes + wf_min(start + 2 * run, size), bytes + size,
                  item_size, compare);
        }
    }
}

void wf_sort_tail(void *items, size_t sorted, size_t count, wf_compare_fn *compare) {
    const size_t item = sizeof(void *);
    size_t left = count - sorted;
    if (!left) return;
    char *bytes = items;
    wf_sort_pointers(bytes + sorted * item, left, compare);
    const char *tail = memcpy(bytes + count * item, bytes + sorted * item, left * item);
    while (left--) {
        size_t low = 0;
        for (size_t high = sorted; low < high;) {
            const size_t middle = (low + high) / 2;
            if (compare(bytes + middle * item, tail + left * item) < 0)
                low = middle + 1;
            else
                high = middle;
        }
        memmove(bytes + (low + left + 1) * item, bytes + low * item, (sorted - low) * item);
        memcpy(bytes + (low + left) * item, tail + left * item, item);
        sorted = low;
    }
}

static int compare_ids(const void *a, const void *b) {
    const weft_entity left = *(const weft_entity *)a;
    const weft_entity right = *(const weft_entity *)b;
    return (left > right) - (left < right);
}

void wf_sort_ids(weft_entity *ids, size_t count) {
    wf_sort(ids, count, sizeof *ids, compare_ids);
}
