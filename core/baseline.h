/* The types and archetypes that a world has met so far. A call that fails takes back all that it
 * added since. */
#ifndef WF_BASELINE_H
#define WF_BASELINE_H

#include "core/world.h"

typedef struct wf_baseline {
    uint32_t types;
    uint32_t registrations;
    uint32_t archetypes;
} wf_baseline;

static inline wf_baseline wf_baseline_of(const weft_world *world) {
    return (wf_baseline){(uint32_t)world->types.all.count, world->types.registrations,
                         (uint32_t)world->catalog.all.count};
}

/* Nothing may use the types and archetypes that came after the baseline. */
__attribute__((cold)) void wf_retract(weft_world *world, wf_baseline baseline);

static inline weft_status wf_retract_on_failure(weft_world *world, wf_baseline baseline,
                                                weft_status status) {
    if (status != WEFT_OK) wf_retract(world, baseline);
    return status;
}

#endif
