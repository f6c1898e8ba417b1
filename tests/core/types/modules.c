#include "tests/core/types/modules.h"

typedef struct Door {
    intptr_t openness;
} Door;

static void close_door(void *value, void *context) {
    (void)context;
    ((Door *)value)->openness = 0;
}

typedef Door Closing, Lazy, Transient;
typedef intptr_t Number;
typedef void *Pointer;
WEFT_COMPONENT_NAMED(Door, "State");
WEFT_COMPONENT_NAMED(Closing, "State", .destroy = close_door);
WEFT_COMPONENT_NAMED(Lazy, "State", .lazy = true);
WEFT_COMPONENT_NAMED(Transient, "State", .transient = true);
WEFT_COMPONENT_NAMED(Number, "State");
WEFT_COMPONENT_NAMED(Pointer, "State");

const weft_type *other_shared(void) {
    return WEFT_TYPE(Shared);
}

const weft_type *const *other_states(void) {
    static const weft_type *const types[] = {WEFT_TYPE(Door),
                                             WEFT_TYPE(Closing),
                                             WEFT_TYPE(Lazy),
                                             WEFT_TYPE(Transient),
                                             WEFT_TYPE(Number),
                                             WEFT_TYPE(Pointer),
                                             NULL};
    return types;
}
