/*
 * The only file that includes Concurrency Kit. ThreadSanitizer cannot see ck's assembly or its
 * fences, so in that build alone ck's loads and stores become acquire and release atomics. This
 * would hide a missing fence, so Weft's own synchronisation uses C11 atomic operations.
 */
#ifndef WF_POOL_CK_H
#define WF_POOL_CK_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <time.h> /* ck_ec.h needs it, and does not include it. */

#if defined(__SANITIZE_THREAD__)
#define WF_THREAD_SANITIZER
#elif defined(__has_feature)
#if __has_feature(thread_sanitizer)
#define WF_THREAD_SANITIZER
#endif
#endif

#ifdef WF_THREAD_SANITIZER
#define CK_USE_CC_BUILTINS 1
#endif

#include <ck_pr.h>

#ifdef WF_THREAD_SANITIZER
/* Without this, gcc warns of ck's own conversions wherever these macros appear in them. */
#pragma GCC system_header
#define ck_pr_md_load_uint(from) __atomic_load_n(from, __ATOMIC_ACQUIRE)
#define ck_pr_md_load_32(from) __atomic_load_n(from, __ATOMIC_ACQUIRE)
#define ck_pr_md_store_uint(to, value) __atomic_store_n(to, value, __ATOMIC_RELEASE)

/* A consumer copies a slot before the compare-and-swap that gives it the slot, so a loser's copy
 * races with the producer and is discarded. Relaxed: the ring's counters order a winner's copy. */
static inline void wf_copy_slot(void *to, const void *from, size_t size) {
    for (size_t i = 0; i < size; i++) {
        const char byte = __atomic_load_n((const char *)from + i, __ATOMIC_RELAXED);
        __atomic_store_n((char *)to + i, byte, __ATOMIC_RELAXED);
    }
}
#define memcpy wf_copy_slot
#include <ck_ring.h>
#undef memcpy
#else
#include <ck_ring.h>
#endif

#include <ck_ec.h>

#endif
