/* What the suites of trackers and watchers share: two types, and changes written down as text. */
#ifndef TESTS_CHANGE_TEXT_H
#define TESTS_CHANGE_TEXT_H

#include "tests/support/fixture.h"

#include <string.h>

#define TRACKER(...) weft_tracker_create(world, &(weft_tracker_desc){__VA_ARGS__})

typedef struct Plate {
    int32_t armour;
    char mark;
} Plate;

/* Has padding. Like every type that `append_change` is used with, it begins with an int32_t. */
typedef struct Ship {
    int32_t fuel;
    char name[6];
    Plate plates[2];
} Ship;

typedef Ship SplitShip;

WEFT_COMPONENT(Plate, .fields = WEFT_FIELDS(WEFT_FIELD(Plate, armour, WEFT_KIND_I32),
                                            WEFT_FIELD(Plate, mark, WEFT_KIND_I8)));
#define SHIP_FIELDS                                                                   \
    WEFT_FIELDS(WEFT_FIELD(Ship, fuel, WEFT_KIND_I32), WEFT_STRING_FIELD(Ship, name), \
                WEFT_STRUCT_FIELD(Ship, plates, Plate))
WEFT_COMPONENT(Ship, .fields = SHIP_FIELDS);
WEFT_COMPONENT(SplitShip, .fields = SHIP_FIELDS, .split = true);

extern char change_text[1024];

/* Appends "entity:before>after " to `change_text`, using each value's first int32_t. */
void append_change(const weft_change *change);
/* An `on_change` that appends the first two bytes of its context, if any, and then the change. */
void record(weft_world *watched, const weft_change *change, void *context);
/* Adds a point to the Health of the entity that the context points to. */
void heal_one(weft_view *view);

#endif
