/* How a pool's errors reach the user. */
#ifndef WF_POOL_REPORT_H
#define WF_POOL_REPORT_H

#include <weft/pool.h>

enum { WF_POOL_MESSAGE_SIZE = 256 };

/* To `on_error`, or to stderr if that is NULL. */
void wf_pool_deliver(weft_error_fn *on_error, void *context, weft_status status,
                     const char *message);

/* `pool` may be NULL. */
__attribute__((cold, format(printf, 3, 4))) void
wf_pool_report(const weft_pool *pool, weft_status status, const char *format, ...);

#endif
