#include "tests/support/run_order.h"

#include <stdio.h>
#include <string.h>

static char trace[1024];
static size_t length;

void trace_context(weft_view *view) {
    const char *word = view->context;
    (void)snprintf(trace + length, sizeof trace - length, "%s%s", length ? " " : "", word);
    length = strlen(trace);
}

weft_status add_traced(weft_system_desc desc) {
    desc.run = trace_context;
    desc.context = (void *)desc.name;
    desc.terms[WEFT_MAX_TERMS - 1] = WEFT_WRITE_RESOURCE(Score);
    return weft_system_add(schedule, &desc);
}

const char *take_trace(void) {
    trace[length] = '\0';
    length = 0;
    return trace;
}
