#include "scheduler/pool/report.h"

#include "scheduler/pool/state.h"

#include <stdarg.h>
#include <stdio.h>

void wf_pool_deliver(weft_error_fn *on_error, void *context, weft_status status,
                     const char *message) {
    if (on_error) {
        on_error(status, message, context);
        return;
    }
    (void)fprintf(stderr, "weft: %s\n", message);
    (void)fflush(stderr); /* It has a buffer after freopen or setvbuf, which a crash would lose. */
}

void wf_pool_report(const weft_pool *pool, weft_status status, const char *format, ...) {
    char message[WF_POOL_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    wf_pool_deliver(pool ? pool->on_error : NULL, pool ? pool->error_context : NULL, status,
                    message);
}
