#include "stress/scenes/life/board.h"

#include <stdlib.h>
#include <string.h>

/* Only the cell at (INT32_MIN, 0) has the key 0, and no pattern travels that far. */
static uint64_t key_of(Cell cell) {
    return (uint64_t)((uint32_t)cell.x ^ 0x80000000U) << 32 | (uint32_t)cell.y;
}

/* The slot that holds `key`, or else the free one where it belongs. */
static size_t probe(const Board *board, uint64_t key) {
    const size_t mask = ((size_t)1 << board->bits) - 1;
    size_t slot = (size_t)(key * UINT64_C(0x9E3779B97F4A7C15) >> (64 - board->bits));
    while (board->slots[slot] != 0 && board->slots[slot] != key)
        slot = (slot + 1) & mask;
    return slot;
}

bool board_reset(Board *board, size_t cells) {
    unsigned bits = 4;
    while (((size_t)1 << bits) / 4 < cells)
        bits++;
    if (board->slots && bits <= board->bits) {
        memset(board->slots, 0, sizeof *board->slots << board->bits);
        return true;
    }
    free(board->slots);
    *board = (Board){.slots = calloc((size_t)1 << bits, sizeof *board->slots), .bits = bits};
    return board->slots != NULL;
}

void board_put(Board *board, Cell cell) {
    const uint64_t key = key_of(cell);
    board->slots[probe(board, key)] = key;
}

bool board_has(const Board *board, Cell cell) {
    return board->slots && board->slots[probe(board, key_of(cell))] != 0;
}

bool board_copy(void *to, const void *from, void *context) {
    (void)context;
    const Board *original = from;
    if (!original->slots) return true;
    const size_t size = sizeof *original->slots << original->bits;
    uint64_t *slots = malloc(size);
    if (slots) *(Board *)to = (Board){memcpy(slots, original->slots, size), original->bits};
    return slots != NULL;
}

void board_destroy(void *board, void *context) {
    (void)context;
    free(((Board *)board)->slots);
}
