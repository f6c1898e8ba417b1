/* The calls of a system that reads its parents' values: "Waves" in docs/hierarchy.md. */
#include "serial.h"

#include <stdlib.h>

static size_t depth_of(const struct serial_entity *entity) {
    size_t depth = 0;
    while ((entity = entity->links.parent))
        depth++;
    return depth;
}

/** Adds the piece's rows of one depth as a lane, and returns how many they are. */
static size_t add_chunk(struct serial_work *work, struct serial_chunk piece, const size_t *depths,
                        size_t depth) {
    size_t found = 0;
    for (size_t row = 0; row < piece.count; row++) {
        if (depths[row] != depth) continue;
        struct serial_chunk run = {piece.query, piece.rows + row, 1, piece.first + row,
                                   piece.total};
        for (; row + 1 < piece.count && depths[row + 1] == depth; row++)
            run.count++;
        LIST_PUSH(work->calls, ((struct serial_call){.chunk = run, .lane = work->lanes}));
        found += run.count;
    }
    work->lanes += found > 0;
    return found;
}

struct serial_work serial_work_in_waves(const weft_query *query, size_t grain) {
    const serial_chunks pieces = serial_cut(query, grain);
    LIST(size_t) depths = {0};
    for (size_t i = 0; i < pieces.count; i++)
        for (size_t row = 0; row < pieces.items[i].count; row++)
            LIST_PUSH(depths, depth_of(pieces.items[i].rows[row]));
    struct serial_work work = {0};
    for (size_t depth = 0, left = depths.count; left > 0; depth++)
        for (size_t i = 0; i < pieces.count; i++)
            left -= add_chunk(&work, pieces.items[i], depths.items + pieces.items[i].first, depth);
    free(depths.items);
    free(pieces.items);
    return work;
}
