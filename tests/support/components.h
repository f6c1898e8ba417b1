/* Plain types. Each source file gets descriptors of its own, as in a user's program. */
#ifndef TESTS_COMPONENTS_H
#define TESTS_COMPONENTS_H

#include <weft/type.h>

typedef struct Position {
    int32_t x, y;
} Position;

typedef struct Health {
    int32_t points;
} Health;

typedef struct Target {
    weft_entity entity;
} Target;

typedef struct Score {
    int64_t total;
} Score;

WEFT_COMPONENT(Position, .fields = WEFT_FIELDS(WEFT_MEMBERS(Position, x, y)));
WEFT_COMPONENT(Health, .fields = WEFT_FIELDS(WEFT_MEMBERS(Health, points)));
WEFT_COMPONENT(Target, .fields = WEFT_FIELDS(WEFT_FIELD(Target, entity, WEFT_KIND_ENTITY)));
WEFT_COMPONENT(Score, .fields = WEFT_FIELDS(WEFT_MEMBERS(Score, total)));
WEFT_TAG(Frozen);
WEFT_TAG(Burning);

/* The name of Position with another layout. */
#define CLASHING_POSITION \
    (&(const weft_type){.name = "Position", .size = 32, .align = 4, .kind = WEFT_KIND_I32})

#endif
