/* Exported wrappers of the hidden functions that libweft-json needs. */
#include "core/change/private.h"

#include "core/change/entity.h"

unsigned weft_private_seal(const weft_world *world) {
    return wf_seal(world);
}

void weft_private_unseal(const weft_world *world, unsigned seal) {
    wf_unseal(world, (wf_phase)seal);
}

weft_status weft_private_enter(const weft_world *world, const char *function) {
    return wf_enter(world, WF_REPORTING, function);
}

weft_status weft_private_type_check(const weft_world *world, const char *function,
                                    const weft_type *type) {
    return wf_type_check(world, function, type);
}

weft_status weft_private_set(weft_world *world, const char *function, weft_entity entity,
                             weft_value value) {
    return wf_edit_slow(world, function, WF_SET, entity, value);
}
