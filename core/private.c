#include "core/private.h"

#include "core/entity/instant.h"
#include "core/world.h"

unsigned weft_private_seal(const weft_world *world) {
    return wf_seal(world);
}

void weft_private_unseal(const weft_world *world, unsigned seal) {
    wf_unseal(world, (wf_phase)seal);
}

weft_status weft_private_enter(const weft_world *world, const char *call) {
    return wf_enter(world, WF_REPORTING, call);
}

weft_status weft_private_type_check(const weft_world *world, const char *call,
                                    const weft_type *type) {
    return wf_type_check(world, call, type);
}

weft_status weft_private_set(weft_world *world, const char *call, weft_entity entity,
                             weft_value value) {
    return wf_set(world, call, entity, value);
}
