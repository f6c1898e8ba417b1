#include "core/baseline.h"

void wf_retract(weft_world *world, wf_baseline baseline) {
    wf_catalog_retract(world, baseline.archetypes);
    wf_types_retract(&world->types, &world->allocator, baseline.types, baseline.registrations);
}
