/*
 * A table of counts for each slice of the units and each square would be far larger than the grid.
 * So the parallel sort has two rounds: slices deal their units into bands, and then each band is
 * sorted by column. Both keep the order within a key, and so give what the serial sort gives.
 */
#include "stress/scenes/battle/grid.h"

#include <string.h>

enum { MOST_SLICES = 32, SHORTEST_SLICE = 256 };

typedef struct sorting {
    const Grid *grid;
    size_t slice; /* Units in each. */
    uint32_t
        *counts; /* A row for each slice, with a count for each band; then, where its next goes. */
    uint32_t *band_ends;
} sorting;

/* Turns counts into the ends of their runs, of which the first begins at `end`. */
static void accumulate(uint32_t *counts, size_t count, uint32_t end) {
    for (size_t i = 0; i < count; i++)
        counts[i] = end += counts[i];
}

static uint32_t *counts_of_slice(const weft_view *range) {
    const sorting *sort = range->context;
    return sort->counts + range->first / sort->slice * grid_bands(sort->grid);
}

static void count_slice(weft_view *range) {
    const square *squares = ((const sorting *)range->context)->grid->squares;
    uint32_t *counts = counts_of_slice(range);
    for (size_t i = range->first; i < range->first + range->count; i++)
        counts[squares[i].band]++;
}

/* In a band, each slice's units come after those of the slices before it. */
static void place_slices(const sorting *sort, size_t slices) {
    const size_t bands = grid_bands(sort->grid);
    uint32_t *restrict ends = sort->band_ends;
    for (size_t slice = 0; slice < slices; slice++) {
        uint32_t *restrict counts = sort->counts + slice * bands;
        for (size_t band = 0; band < bands; band++) {
            const uint32_t count = counts[band];
            counts[band] = ends[band];
            ends[band] += count;
        }
    }
    accumulate(ends, bands, 0);
}

static uint32_t start_of_band(const sorting *sort, size_t band) {
    return band ? sort->band_ends[band - 1] : 0;
}

static void deal_slice(weft_view *range) {
    const sorting *sort = range->context;
    const Grid *grid = sort->grid;
    uint32_t *next = counts_of_slice(range);
    for (size_t band = 0; band < grid_bands(grid); band++)
        next[band] += start_of_band(sort, band);
    for (size_t i = range->first; i < range->first + range->count; i++)
        grid->banded[next[grid->squares[i].band]++] = (uint32_t)i;
}

/* Filling each run from its end leaves its start behind. */
static void sort_bands(weft_view *range) {
    const sorting *sort = range->context;
    const Grid grid = *sort->grid;
    for (size_t band = range->first; band < range->first + range->count; band++) {
        const uint32_t first = start_of_band(sort, band), end = sort->band_ends[band];
        uint32_t *starts =
            memset(grid.starts + band * grid.columns, 0, grid.columns * sizeof *starts);
        for (uint32_t i = first; i < end; i++)
            starts[grid.squares[grid.banded[i]].column]++;
        accumulate(starts, grid.columns, first);
        for (uint32_t i = end; i-- > first;) {
            const uint32_t unit = grid.banded[i];
            grid.sorted[--starts[grid.squares[unit].column]] = grid.gathered[unit];
        }
    }
}

static bool sort_in_rounds(const Grid *grid, weft_view *view) {
    const size_t bands = grid_bands(grid);
    const size_t even_slice = (grid->count + MOST_SLICES - 1) / MOST_SLICES;
    sorting sort = {.grid = grid,
                    .slice = even_slice < SHORTEST_SLICE ? SHORTEST_SLICE : even_slice};
    const size_t slices = (grid->count + sort.slice - 1) / sort.slice;
    sort.counts = WEFT_SCRATCH(view, uint32_t, slices * bands);
    sort.band_ends = WEFT_SCRATCH(view, uint32_t, bands);
    if (!sort.counts || !sort.band_ends ||
        weft_parallel_for(view, grid->count, sort.slice, count_slice, &sort) != WEFT_OK)
        return false;
    place_slices(&sort, slices);
    grid->starts[bands * grid->columns] = grid->count;
    return weft_parallel_for(view, grid->count, sort.slice, deal_slice, &sort) == WEFT_OK &&
           weft_parallel_for(view, bands, 0, sort_bands, &sort) == WEFT_OK;
}

void grid_sort(Grid *grid, weft_view *view) {
    if (grid->count && !sort_in_rounds(grid, view)) grid->count = 0;
}

static uint32_t *start_of_square(const Grid *grid, size_t unit) {
    return &grid->starts[(size_t)grid->squares[unit].band * grid->columns +
                         grid->squares[unit].column];
}

void grid_sort_serially(Grid *grid) {
    if (!grid->count) return;
    const Grid local = *grid; /* The stores below could alias the original. */
    const size_t squares = grid_bands(&local) * local.columns;
    memset(local.starts, 0, (squares + 1) * sizeof *local.starts);
    for (size_t i = 0; i < local.count; i++)
        ++*start_of_square(&local, i);
    accumulate(local.starts, squares + 1, 0);
    for (size_t i = local.count; i-- > 0;)
        local.sorted[--*start_of_square(&local, i)] = local.gathered[i];
}
