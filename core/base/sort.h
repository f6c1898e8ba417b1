/* Merge sort. qsort may allocate without the user's allocator, and is no faster on a nearly sorted
 * array. */
#ifndef WF_BASE_SORT_H
#define WF_BASE_SORT_H

#include <weft/base.h>

#include <stddef.h>

/* Takes the addresses of two items, as qsort's does. */
typedef int wf_compare_fn(const void *a, const void *b);

/* Sorts stably. The array must have room for 2 * `count` items: the second half is temporary. */
void wf_sort(void *items, size_t count, size_t item_size, wf_compare_fn *compare);

static inline void wf_sort_pointers(void *items, size_t count, wf_compare_fn *compare) {
    wf_sort(items, count, sizeof(void *), compare);
}

/* Sorts distinct pointers, of which the first `sorted` are in order, by a binary search for each of
 * the rest. The array must have room for the rest a second time. */
void wf_sort_tail(void *items, size_t sorted, size_t count, wf_compare_fn *compare);

/* The array must have room for 2 * `count` ids. */
void wf_sort_ids(weft_entity *ids, size_t count);

#endif
