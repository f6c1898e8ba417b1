/*
 * Sorts the grid. A table of counts per slice of units and per cell would be far larger than the
 * grid, so the parallel sort has two rounds: slices scatter their units into bands, and then each
 * band is sorted by column. Both rounds are stable, so the result equals the serial sort's.
 */
#include "stress/scenes/battle/grid.h"

#include <string.h>

enum { MAX_SLICES = 32, MIN_SLICE_LENGTH = 256 };

typedef struct sort_state {
    const Grid *grid;
    size_t slice;     /* The number of units in each slice. */
    uint32_t *counts; /* Per slice and band: first a count, and later the next output index. */
    uint32_t *band_ends;
} sort_state;

/* An inclusive prefix sum that starts from `end`: each count becomes the end of its run. */
static void accumulate(uint32_t *counts, size_t count, uint32_t end) {
    for (size_t i = 0; i < count; i++)
        counts[i] = end += counts[i];
}

static uint32_t *counts_of_slice(const weft_view *range) {
    const sort_state *sort = range->context;
    return sort->counts + range->first / sort->slice * grid_bands(sort->grid);
}

static void count_slice(weft_view *range) {
    const grid_cell *cells = ((const sort_state *)range->context)->grid->cells;
    uint32_t *counts = counts_of_slice(range);
    for (size_t i = range->first; i < range->first + range->count; i++)
        counts[cells[i].band]++;
}

/* In a band, each slice's units come after those of the slices before it. */
static void place_slices(const sort_state *sort, size_t slices) {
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

static uint32_t start_of_band(const sort_state *sort, size_t band) {
    return band ? sort->band_ends[band - 1] : 0;
}

static void scatter_slice(weft_view *range) {
    const sort_state *sort = range->context;
    const Grid *grid = sort->grid;
    uint32_t *next = counts_of_slice(range);
    for (size_t band = 0; band < grid_bands(grid); band++)
        next[band] += start_of_band(sort, band);
    for (size_t i = range->first; i < range->first + range->count; i++)
        grid->banded[next[grid->cells[i].band]++] = (uint32_t)i;
}

/* Fills each cell's run backwards, which turns its end offset into its start offset. */
static void sort_bands(weft_view *range) {
    const sort_state *sort = range->context;
    const Grid grid = *sort->grid;
    for (size_t band = range->first; band < range->first + range->count; band++) {
        const uint32_t first = start_of_band(sort, band), end = sort->band_ends[band];
        uint32_t *starts =
            memset(grid.starts + band * grid.columns, 0, grid.columns * sizeof *starts);
        for (uint32_t i = first; i < end; i++)
            starts[grid.cells[grid.banded[i]].column]++;
        accumulate(starts, grid.columns, first);
        for (uint32_t i = end; i-- > first;) {
            const uint32_t unit = grid.banded[i];
            grid.sorted[--starts[grid.cells[unit].column]] = grid.gathered[unit];
        }
    }
}

static bool sort_in_rounds(const Grid *grid, weft_view *view) {
    const size_t bands = grid_bands(grid);
    const size_t even_slice = (grid->count + MAX_SLICES - 1) / MAX_SLICES;
    sort_state sort = {.grid = grid,
                       .slice = even_slice < MIN_SLICE_LENGTH ? MIN_SLICE_LENGTH : even_slice};
    const size_t slices = (grid->count + sort.slice - 1) / sort.slice;
    sort.counts = WEFT_SCRATCH(view, uint32_t, slices * bands);
    sort.band_ends = WEFT_SCRATCH(view, uint32_t, bands);
    if (!sort.counts || !sort.band_ends ||
        weft_parallel_for(view, grid->count, sort.slice, count_slice, &sort) != WEFT_OK)
        return false;
    place_slices(&sort, slices);
    grid->starts[bands * grid->columns] = grid->count;
    return weft_parallel_for(view, grid->count, sort.slice, scatter_slice, &sort) == WEFT_OK &&
           weft_parallel_for(view, bands, 0, sort_bands, &sort) == WEFT_OK;
}

void grid_sort(Grid *grid, weft_view *view) {
    if (grid->count && !sort_in_rounds(grid, view)) grid->count = 0;
}

static uint32_t *start_of_cell(const Grid *grid, size_t unit) {
    return &grid->starts[(size_t)grid->cells[unit].band * grid->columns + grid->cells[unit].column];
}

void grid_sort_serially(Grid *grid) {
    if (!grid->count) return;
    const Grid local = *grid; /* The stores below could alias the original. */
    const size_t cells = grid_bands(&local) * local.columns;
    memset(local.starts, 0, (cells + 1) * sizeof *local.starts);
    for (size_t i = 0; i < local.count; i++)
        ++*start_of_cell(&local, i);
    accumulate(local.starts, cells + 1, 0);
    for (size_t i = local.count; i-- > 0;)
        local.sorted[--*start_of_cell(&local, i)] = local.gathered[i];
}
