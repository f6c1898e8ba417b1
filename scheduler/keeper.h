#ifndef WF_SCHEDULE_KEEPER_H
#define WF_SCHEDULE_KEEPER_H

#include "core/ledger.h"

/* A schedule's part in snapshots and files. */
extern const wf_keeper wf_schedule_keeper;

#endif
