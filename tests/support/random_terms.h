/*
 * Random trees of terms over a few types, and a plain evaluator of them that shares nothing with
 * the library's. A set of types is a mask with a bit for each.
 */
#ifndef TESTS_RANDOM_TERMS_H
#define TESTS_RANDOM_TERMS_H

#include <weft/weft.h>

enum { LETTERS = 5, LETTER_SETS = 1 << LETTERS };

/* Each is a uint32_t. */
extern const weft_type letters[LETTERS];

typedef struct random_terms {
    const weft_term *top; /* Ends in a zero term. */
    unsigned readable;    /* The types whose columns a callback may ask for. */
    unsigned writable;
    size_t used;
    weft_term room[2 * WEFT_MAX_NESTED_TERMS];
} random_terms;

/* Draws terms that a query accepts. Only with `changed` are there CHANGED terms. */
void draw_terms(random_terms *terms, uint64_t seed, bool changed);
/* The same, but they may contradict each other. */
void draw_any_terms(random_terms *terms, uint64_t seed, bool changed);
void copy_top_terms(const random_terms *terms, weft_term into[WEFT_MAX_TERMS]);

typedef struct outcome {
    bool fits;
    unsigned given;   /* The columns that are not NULL. */
    unsigned watched; /* The columns by whose changes blocks are skipped. */
} outcome;

outcome evaluate_terms(const weft_term *list, unsigned set);
bool can_match(const weft_term *list);
/* Whether some list requires and excludes one type, with no aspect between the two terms. */
bool has_opposite_peers(const weft_term *list);

/* An entity with the types of `set`, each with this value. */
weft_entity spawn_letters(weft_world *world, unsigned set, uint32_t value);

#endif
