/* What libweft exports for libweft-json alone. The two are released together. */
#ifndef WF_SEAL_H
#define WF_SEAL_H

#include <weft/base.h>

/* These go around a type's callbacks. `world` may be NULL. */
WEFT_API_ unsigned weft_private_seal(const weft_world *world);
WEFT_API_ void weft_private_unseal(const weft_world *world, unsigned seal);

#endif
