/* A loop over a query on a pool, outside any schedule. */
#include "core/loops/batches.h"
#include "scheduler/pool/jobs.h"

static void run_batch(void *batches, uint32_t index) {
    weft_batch_run(batches, index);
}

static void deal_to_pool(weft_batches *batches, size_t count, void *pool) {
    wf_pool_for(pool, (uint32_t)count, wf_pool_full_width(pool), run_batch, batches);
}

weft_status weft_query_each_on(weft_query *query, weft_pool *pool, size_t grain, weft_view_fn *each,
                               void *context) {
    const wf_batch_loop deal = {
        __func__, grain, each, context, deal_to_pool, pool, wf_pool_full_width(pool)};
    return wf_query_each_batch(query, &deal);
}
