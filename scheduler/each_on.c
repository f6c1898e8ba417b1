/* A loop over a query on a pool, outside any schedule. */
#include "core/base/memory.h"
#include "core/loops/batches.h"
#include "scheduler/pool/jobs.h"

static unsigned width_of(const weft_pool *pool) {
    const unsigned threads = weft_pool_threads(pool);
    if (threads == 1 || wf_pool_shake(pool)) return threads;
    return (unsigned)wf_min(threads, wf_pool_cpus(pool));
}

static void run_batch(void *batches, uint32_t index) {
    weft_batch_run(batches, index);
}

static void deal_to_pool(weft_batches *batches, size_t count, void *pool) {
    wf_pool_for(pool, (uint32_t)count, width_of(pool), run_batch, batches);
}

weft_status weft_query_each_on(weft_query *query, weft_pool *pool, size_t grain, weft_view_fn *each,
                               void *context) {
    const wf_batch_loop deal = {__func__, grain, each, context, deal_to_pool, pool, width_of(pool)};
    return wf_query_each_batch(query, &deal);
}
