/* Worlds whose storage is unusual: many small archetypes, or one of many segments. */
#ifndef TESTS_STORAGE_H
#define TESTS_STORAGE_H

#include "tests/support/fixture.h"

/* Enough archetypes, and with Cargo enough bytes, for a run to pack them into one slab. */
enum {
    SMALL_ARCHETYPES = 80,
    SMALL_ARCHETYPE_ROWS = 16,
    SMALL_ARCHETYPE_ENTITIES = SMALL_ARCHETYPES * SMALL_ARCHETYPE_ROWS
};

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

/* Fills memory with bytes that depend on `seed` and on their offset, or checks for them. */
void fill_pattern(void *memory, size_t size, uint64_t seed);
bool has_pattern(const void *memory, size_t size, uint64_t seed);

/*
 * Spawns an entity with a tag for each bit of `archetype`, Health {0}, and a `payload` filled with
 * the pattern of its id.
 */
weft_entity spawn_in_archetype(uint32_t archetype, const weft_type *payload);

/*
 * Fills `count` archetypes of an empty world with SMALL_ARCHETYPE_ROWS each. Entity e is in
 * archetype (e - 1) % count.
 */
void spawn_archetypes(uint32_t count, const weft_type *payload);

/* Each entity's `payload` has its pattern, and the same address by id as in its column. */
void assert_payloads_intact(const weft_type *payload);

/* Where the entity's Health lies, in a form that may be compared after it has moved. */
uintptr_t address_of(weft_entity entity);

/* Runs `packer`, which must move the rows of entity 1. */
void pack_by(weft_schedule *packer);

/* A system that adds 1 to each Health. */
void add_heal_system(void);

#endif
