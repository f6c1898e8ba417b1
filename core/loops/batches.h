/* A loop whose chunks are dealt to threads that the world does not know. */
#ifndef WF_BATCHES_H
#define WF_BATCHES_H

#include <weft/iter.h>

typedef struct wf_batch_loop {
    const char *function;
    size_t grain;
    weft_view_fn *each;
    void *context;
    weft_deal_fn *deal;
    void *deal_context;
    unsigned threads; /* How many are expected. More may come. */
} wf_batch_loop;

weft_status wf_query_each_batch(weft_query *query, const wf_batch_loop *deal);

#endif
