/*
 * Small programs for weft_verify: a correct frame, and systems with one flaw each to put into it.
 * The flaws share state through relaxed atomics, so they depend on order without being undefined.
 */
#ifndef TESTS_VERIFY_PROGRAMS_H
#define TESTS_VERIFY_PROGRAMS_H

#include "tests/support/components.h"

#include <weft/weft.h>

typedef enum flaw {
    NO_FLAW,
    NUMBERS_ROWS,     /* "number" gives each Health the next count. */
    NUMBERS_COMMANDS, /* "number" queues it in a Target instead. */
    NUMBERS_OTHERS,   /* "number" writes it to CHOSEN's Health, and "rival" counts too. */
    NUMBERS_SCORE,    /* "number" writes it to the resource Score, and "rival" counts too. */
    DESPAWNS_FIRST,   /* "number" despawns the entity that takes the first count. */
    DRAWS_TICKETS,    /* "number" takes counts from behind the read-only resource Dispenser. */
    SPAWNS_EXCLUSIVE, /* The exclusive "number" spawns an entity with the next count. */
    WRITES_KEPT,      /* Like NUMBERS_SCORE, but through a kept pointer to CHOSEN's Target. */
    WRITES_CONST,     /* "number" casts the const away from its column. */
    NUMBERS_IN_SETUP, /* CHOSEN starts with the next count as its Health. */
    FLAW_COUNT
} flaw;

enum { CHOSEN = 77 };

/* The context of program_desc's callbacks. Entities are numbered from 1, in the order of rows. */
typedef struct program {
    flaw flaw;
    uint64_t flawed_frame; /* The only one in which the flaw acts. */
    bool keeps_count;      /* Set-up does not reset the counter. */
    bool hashes_dispenser;
    size_t entities; /* At least CHOSEN. */

    unsigned setups, teardowns;
} program;

weft_verify_desc program_desc(program *given);

#endif
