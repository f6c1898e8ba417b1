#ifndef WF_SCHEDULE_KEEPER_H
#define WF_SCHEDULE_KEEPER_H

#include "core/snapshot/ledger.h"

#include <weft/schedule.h>

/* A schedule's part in snapshots and files. */
extern const wf_keeper wf_schedule_keeper;

/* For one that has just been attached: the lowest `slot` that none of its namesakes has. */
size_t wf_free_slot(const weft_schedule *schedule);

#endif
