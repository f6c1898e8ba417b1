#include "tests/support/owned.h"

#include <stdatomic.h>
#include <stdlib.h>

enum { MAX_IDENTITIES = 1 << 20 };

static _Atomic uint32_t last_identity;
static atomic_uchar destructions[MAX_IDENTITIES];

Owned owned_new(int32_t payload) {
    const uint32_t identity = ++last_identity;
    if (identity >= MAX_IDENTITIES) abort();
    return (Owned){identity, payload};
}

void owned_destroy(void *value, void *context) {
    (void)context;
    const Owned *owned = value;
    if (owned->identity > last_identity) abort(); /* Junk was passed for a value. */
    if (owned->identity) destructions[owned->identity]++;
}

bool owned_copy(void *to, const void *from, void *context) {
    (void)context;
    const Owned *original = from;
    if (original->payload == UNCOPYABLE) return false;
    *(Owned *)to = owned_new(original->payload);
    return true;
}

unsigned times_destroyed(Owned value) {
    return destructions[value.identity];
}

uint32_t owned_check_and_reset(void) {
    uint32_t first_wrong = 0;
    for (uint32_t identity = atomic_exchange(&last_identity, 0); identity > 0; identity--)
        if (atomic_exchange(&destructions[identity], 0) != 1) first_wrong = identity;
    return first_wrong;
}
