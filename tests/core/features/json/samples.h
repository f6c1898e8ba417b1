/* Types with every kind of field, and assertions on their JSON. */
#ifndef TESTS_JSON_SAMPLES_H
#define TESTS_JSON_SAMPLES_H

#include "tests/support/fixture.h"

#include <string.h>
#include <weft/json.h>

typedef struct Plate {
    uint8_t armour;
    float wear;
} Plate;

typedef struct Hull {
    Plate plates[2];
    double mass;
} Hull;

typedef struct Ship {
    char name[12];
    bool docked;
    int16_t cargo[3];
    Hull hull;
    weft_entity target;
} Ship;

void ship_init(void *value, void *context); /* The name "unnamed", and a mass of 10. */

WEFT_COMPONENT(Plate, .fields = WEFT_FIELDS(WEFT_FIELD(Plate, armour, WEFT_KIND_U8),
                                            WEFT_FIELD(Plate, wear, WEFT_KIND_F32)));
WEFT_COMPONENT(Hull, .fields = WEFT_FIELDS(WEFT_STRUCT_FIELD(Hull, plates, Plate),
                                           WEFT_FIELD(Hull, mass, WEFT_KIND_F64)));
#define SHIP_FIELDS                                                                          \
    WEFT_FIELDS(WEFT_STRING_FIELD(Ship, name), WEFT_FIELD(Ship, docked, WEFT_KIND_BOOL),     \
                WEFT_FIELD(Ship, cargo, WEFT_KIND_I16), WEFT_STRUCT_FIELD(Ship, hull, Hull), \
                WEFT_FIELD(Ship, target, WEFT_KIND_ENTITY))
WEFT_COMPONENT(Ship, .fields = SHIP_FIELDS, .init = ship_init);
typedef Ship SplitShip;
WEFT_COMPONENT(SplitShip, .fields = SHIP_FIELDS, .init = ship_init, .split = true);

typedef Health Bare; /* It has no fields. */
WEFT_COMPONENT(Bare);

extern const Ship argo;
extern const char argo_json[];

/* An owning type whose JSON is its payload alone. `from_json` gives it a new identity, and then
 * refuses what is not a number. */
typedef Owned Ticket;
size_t ticket_to_json(const void *value, char *text, size_t capacity, void *context);
const char *ticket_from_json(void *value, const char *text, void *context);
WEFT_COMPONENT(Ticket, .fields = WEFT_FIELDS(WEFT_FIELD(Ticket, payload, WEFT_KIND_I32)),
               .destroy = owned_destroy, .copy = owned_copy, .to_json = ticket_to_json,
               .from_json = ticket_from_json);

/* "Box", with the one field "v". It lasts until the next call. */
const weft_type *box_of(weft_kind kind, size_t size);

/* These must succeed. The text lasts until the next call of either. */
const char *json_of(const weft_type *type, const void *value);
const char *json_of_entity(weft_entity entity, const weft_type *type);

/* Reading `text` into `argo` reports `status` with these words, and changes no byte. */
#define ASSERT_SHIP_REFUSES(text, status, ...)          \
    check_ship_refuses(CHECK_SITE(#text), text, status, \
                       WORDS("weft_json_read", "Ship", __VA_ARGS__))
void check_ship_refuses(const check_site *site, const char *text, weft_status status,
                        const char *const *words);

/* `depth` arrays within each other, for `free`. */
char *nested_arrays(size_t depth);

#endif
