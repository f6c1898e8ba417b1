/* What instant changes and the flush both do to one row. None of it can fail. */
#ifndef WF_ROWS_H
#define WF_ROWS_H

#include "core/storage/archetype.h"
#include "core/storage/entities.h"

/* One entity's way from a row of one archetype to a row of another, or of the same. */
typedef struct wf_move {
    wf_place from;
    wf_place to;
} wf_move;

/* Calls `loop(arguments..., size)`, which is inlined. For the commonest sizes `size` is then a
 * constant, and each copy in the loop a plain move or two. */
#define WF_BY_SIZE(size, loop, ...)         \
    ((size) == 4    ? loop(__VA_ARGS__, 4)  \
     : (size) == 8  ? loop(__VA_ARGS__, 8)  \
     : (size) == 12 ? loop(__VA_ARGS__, 12) \
                    : loop(__VA_ARGS__, size))

/* Copies the ids, and each column that both archetypes have. */
void wf_rows_move(const wf_archetype *from, const wf_archetype *to, const wf_move *moves,
                  size_t count);
/* For one row, whose places then stay in registers. */
void wf_row_move(const wf_archetype *from, const wf_archetype *to, wf_place source,
                 wf_place target);

void wf_row_destroy(weft_world *world, const wf_archetype *archetype, size_t row);

#endif
