/* Values that own something. Each is tracked by identity, since totals can hide a swap. */
#ifndef TESTS_OWNED_H
#define TESTS_OWNED_H

#include <weft/type.h>

typedef struct Owned {
    uint32_t identity; /* 0 in the default value, which owns nothing. */
    int32_t payload;
} Owned;

enum { UNCOPYABLE = -1 }; /* The payload that owned_copy refuses. */

/* Any thread may call these. */
Owned owned_new(int32_t payload);
void owned_destroy(void *value, void *context);
bool owned_copy(void *to, const void *from, void *context);
unsigned times_destroyed(Owned value);

/* Returns the first identity that was not destroyed exactly once, or 0, and forgets them all. */
uint32_t owned_check_and_reset(void);

/* Identities depend on timing, so hashes cover the payload alone. */
WEFT_COMPONENT(Owned, .fields = WEFT_FIELDS(WEFT_FIELD(Owned, payload, WEFT_KIND_I32)),
               .destroy = owned_destroy, .copy = owned_copy);

/* A weft_value with a fresh identity, which the call that takes it must consume. */
#define NEW_OWNED(payload) ((weft_value){WEFT_TYPE(Owned), (Owned[]){owned_new(payload)}})

#endif
