/* Worker threads. Any number of schedules, worlds and calling threads may share one pool. */
#ifndef WEFT_POOL_H
#define WEFT_POOL_H

#include <weft/base.h>

WEFT_BEGIN_

typedef struct weft_pool weft_pool;

typedef struct weft_pool_desc {
    /** The caller included. 0: the physical cores that the process may use, within its quota. */
    unsigned threads WEFT_ZERO_;
    /** Binds each worker to a core that the process may use. The caller is left as it is. */
    bool pin WEFT_ZERO_;
    /** Idle threads sleep at once, where they would first spin for a tenth of a millisecond. */
    bool no_spin WEFT_ZERO_;
    /**
     * For tests. A seed other than 0 perturbs the order of jobs, stealing and delays, and has even
     * the smallest frame shared out, so that a few cores meet the interleavings of many.
     */
    uint64_t shake WEFT_ZERO_;
    /** Told why the pool could not be made. By default that goes to stderr. */
    weft_error_fn *on_error WEFT_ZERO_;
    void *error_context WEFT_ZERO_;
} weft_pool_desc;

/** Starts the workers. Returns NULL on failure, with no thread left behind. */
WEFT_API_ weft_pool *weft_pool_create(const weft_pool_desc *desc);

/** The caller included; 1 for NULL, which stands for the caller alone. Any thread may ask. */
WEFT_API_ unsigned weft_pool_threads(const weft_pool *pool);

/** Lets go of the pool. It ends when its schedules have gone too. NULL does nothing. */
WEFT_API_ void weft_pool_destroy(weft_pool *pool);

WEFT_END_

#endif
