/* The set of live cells, by position. It is a hash table, so the board has no edge to reach. */
#ifndef STRESS_LIFE_BOARD_H
#define STRESS_LIFE_BOARD_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct Cell {
    int32_t x, y;
} Cell;

/** All zero is an empty board. */
typedef struct Board {
    uint64_t *slots; /**< A cell's key, or 0. At most a quarter are in use. */
    unsigned bits;   /**< There are 2^bits slots. */
} Board;

/** Empties the board, and makes room for `cells`. On false, nothing may be put. */
bool board_reset(Board *board, size_t cells);

void board_put(Board *board, Cell cell);
bool board_has(const Board *board, Cell cell);

/* A type's `copy` and `destroy`. */
bool board_copy(void *to, const void *from, void *context);
void board_destroy(void *board, void *context);

#endif
