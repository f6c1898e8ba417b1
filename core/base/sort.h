/* qsort may allocate behind the user's allocator, and gains nothing from a nearly sorted list. */
#ifndef WF_SORT_H
#define WF_SORT_H

#include <weft/base.h>

#include <stddef.h>

/* Takes the addresses of two items, as qsort's does. */
typedef int wf_compare_fn(const void *a, const void *b);

/* Sorts stably. The array must have room for as many items again, as scratch. */
void wf_sort(void *items, size_t count, size_t item_size, wf_compare_fn *compare);

static inline void wf_sort_pointers(void *items, size_t count, wf_compare_fn *compare) {
    wf_sort(items, count, sizeof(void *), compare);
}

/* For pointers of which the first `sorted` are in order, and none equal. It compares each of the
 * rest with only a few of those. */
void wf_sort_tail(void *items, size_t sorted, size_t count, wf_compare_fn *compare);

/* Sorts ids, in an array with room for as many again. */
void wf_sort_ids(weft_entity *ids, size_t count);

#endif
