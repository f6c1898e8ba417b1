/*
 * An allocator that counts, fails on request and checks how it is called. Its memory holds junk,
 * and is never aligned better than was asked, so that a wrong assumption shows.
 */
#ifndef TESTS_HEAP_H
#define TESTS_HEAP_H

#include <weft/world.h>

/* A zeroed heap never fails. Any number of threads may allocate at once. */
typedef struct test_heap {
    _Atomic size_t calls; /* To alloc, failed ones included. */
    _Atomic size_t failures;
    _Atomic size_t bytes;                 /* In use. */
    _Atomic size_t misuses;               /* Calls that broke the rules of weft_allocator. */
    _Atomic size_t fail_from, fail_until; /* Calls in this half-open range fail. */
    _Atomic size_t cap;                   /* On `bytes`; 0 for none. */
} test_heap;

weft_allocator heap_allocator(test_heap *heap);

/* Lets `successes` more calls through, and then fails one, or all until heap_recover. */
void heap_fail_once(test_heap *heap, size_t successes);
void heap_fail_permanently(test_heap *heap, size_t successes);
void heap_recover(test_heap *heap);

#endif
