/* Worlds whose storage is unusual: many small archetypes, or one of many segments. */
#ifndef TESTS_HERDS_H
#define TESTS_HERDS_H

#include "tests/support/fixture.h"

/* Enough archetypes, and with Cargo enough bytes, for a run to pack them into one slab. */
enum { HERDS = 80, HERD_ROWS = 16, HERD_ENTITIES = HERDS * HERD_ROWS };

/* A segment holds this many rows with Freight. */
enum { FREIGHT_ROWS = 32 };

typedef struct Cargo {
    unsigned char bytes[1021];
} Cargo;

typedef struct Freight {
    unsigned char bytes[1 << 16];
} Freight;

WEFT_COMPONENT(Cargo, .fields = WEFT_FIELDS(WEFT_MEMBERS(Cargo, bytes)));
WEFT_COMPONENT(Freight, .fields = WEFT_FIELDS(WEFT_MEMBERS(Freight, bytes)));

/* Fills memory with bytes that depend on `seed` and on their place, or tests for them. */
void stamp(void *memory, size_t size, uint64_t seed);
bool is_stamped(const void *memory, size_t size, uint64_t seed);

/* An entity with the tags of `herd`, Health {0}, and a value of `load` stamped with its id. */
weft_entity join_herd(uint32_t herd, const weft_type *load);

/* In an empty world: HERD_ROWS for each of `count` herds, so that entity e is in (e - 1) % count.
 */
void spawn_herds(uint32_t count, const weft_type *load);

/* Each entity with `load` has its stamp, and the same address by handle as in its column. */
void assert_loads_intact(const weft_type *load);

/* Where the entity's Health lies, in a form that may be compared after it has moved. */
uintptr_t address_of(weft_entity entity);

/* Runs `packer`, which must move the rows of entity 1. */
void pack_by(weft_schedule *packer);

/* A system that adds 1 to each Health. */
void add_healer(void);

#endif
