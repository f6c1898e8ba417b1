/* What threads sleep on until another rings, which wakes them all: a ck event count on a futex. */
#ifndef WF_POOL_BELL_H
#define WF_POOL_BELL_H

#include "scheduler/pool/ck.h"

/* All zero is a bell that has never rung. */
typedef struct wf_bell {
    struct ck_ec32 rings;
} wf_bell;

/* Read this before the last look for a reason to stay awake. */
uint32_t wf_bell_ticket(const wf_bell *bell);

/* Returns once the bell has rung since `ticket` was read. There is no timeout. */
void wf_bell_wait(wf_bell *bell, uint32_t ticket);

void wf_bell_ring(wf_bell *bell);

#endif
