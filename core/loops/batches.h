/* A loop whose chunks are dealt to threads that the world does not know. */
#ifndef WF_BATCHES_H
#define WF_BATCHES_H

#include "core/query/query.h"

#include <weft/iter.h>

/* The rows of one batch. */
typedef struct wf_portion {
    const wf_match *match;
    uint32_t first;
    uint32_t count;
    atomic_bool taken;
} wf_portion;

typedef struct wf_batch_loop {
    const char *function;
    size_t grain;
    weft_view_fn *each;
    void *context;
    weft_batches_fn *share;
    void *share_context;
    unsigned threads; /* How many are expected. More may come. */
} wf_batch_loop;

weft_status wf_query_each_batch(weft_query *query, const wf_batch_loop *loop);

#endif
