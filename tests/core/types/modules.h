/* A second source file, with types of its own and one from this header. */
#ifndef TESTS_MODULES_H
#define TESTS_MODULES_H

#include <weft/type.h>

typedef struct Shared {
    int *ends;
} Shared;

static inline void end_shared(void *value, void *context) {
    (void)context;
    int *ends = ((Shared *)value)->ends;
    if (ends) ++*ends;
}
WEFT_COMPONENT(Shared, .destroy = end_shared);

const weft_type *other_shared(void);

/* Each is named "State", and has the size and alignment of a pointer. The list ends with NULL. */
const weft_type *const *other_states(void);

#endif
