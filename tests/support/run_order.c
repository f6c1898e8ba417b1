#include "tests/support/run_order.h"

#include <stdio.h>
#include <string.h>

static char order[1024];
static size_t length;

void record_context(weft_view *view) {
    const char *word = view->context;
    (void)snprintf(order + length, sizeof order - length, "%s%s", length ? " " : "", word);
    length = strlen(order);
}

weft_status add_recorded(weft_system_desc desc) {
    desc.run = record_context;
    desc.context = (void *)desc.name;
    desc.terms[WEFT_MAX_TERMS - 1] = WEFT_WRITE_RESOURCE(Score);
    return weft_system_add(schedule, &desc);
}

const char *take_run_order(void) {
    order[length] = '\0';
    length = 0;
    return order;
}
