#ifndef WF_VERIFY_MESSAGE_H
#define WF_VERIFY_MESSAGE_H

#include "scheduler/tools/verify/journal.h"

#include <weft/verify.h>

/* Fills in the names, the entity and the message. The other members must have been set. */
void wf_divergence_describe(weft_divergence *found, const wf_difference *difference,
                            const weft_verify_desc *desc);

#endif
