/*
 * What libweft exports for libweft-json alone. The two are released together, so this is no stable
 * interface. `function` is the public function that an error message names.
 */
#ifndef WF_CHANGE_PRIVATE_H
#define WF_CHANGE_PRIVATE_H

#include <weft/type.h>

/* wf_seal and wf_unseal, around a type's callbacks. `world` may be NULL. */
WEFT_API_ unsigned weft_private_seal(const weft_world *world);
WEFT_API_ void weft_private_unseal(const weft_world *world, unsigned seal);

/* Refuses a world that is not readable now. */
WEFT_API_ weft_status weft_private_enter(const weft_world *world, const char *function);

/* weft_type_check and weft_set. */
WEFT_API_ weft_status weft_private_type_check(const weft_world *world, const char *function,
                                              const weft_type *type);
WEFT_API_ weft_status weft_private_set(weft_world *world, const char *function, weft_entity entity,
                                       weft_value value);

#endif
