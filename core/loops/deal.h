/* A loop whose chunks are dealt to threads that the world does not know. */
#ifndef WF_DEAL_H
#define WF_DEAL_H

#include <weft/iter.h>

typedef struct wf_deal {
    const char *function;
    size_t grain;
    weft_view_fn *each;
    void *context;
    weft_deal_fn *dealer;
    void *dealer_context;
    unsigned threads; /* How many are expected. More may come. */
} wf_deal;

weft_status wf_query_deal(weft_query *query, const wf_deal *deal);

#endif
