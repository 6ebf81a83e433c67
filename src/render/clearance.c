#include "render/clearance.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

enum { FAR = 254 }; /* one more still fits a byte */

static uint8_t least(uint8_t a, uint8_t b) {
    return a < b ? a : b;
}

static mv_bounds mark_cells(const mv_grid *grid, const mv_table *table, uint8_t *clearances) {
    const size_t *count = grid->cells.count;
    size_t first[3] = {SIZE_MAX, SIZE_MAX, SIZE_MAX}, end[3] = {0}, at[3], cell = 0;
    mv_span last = {NAN, NAN};
    bool is_hidden = true;
    for (at[2] = 0; at[2] < count[2]; at[2]++) {
        for (at[1] = 0; at[1] < count[1]; at[1]++) {
            for (at[0] = 0; at[0] < count[0]; at[0]++, cell++) {
                mv_span span = mv_cell_span(grid, cell);
                if (span.low != last.low || span.high != last.high)
                    is_hidden = mv_table_hides(table, span);
                last = span;
                clearances[cell] = is_hidden ? FAR : 0;
                for (int a = 0; !is_hidden && a < 3; a++) {
                    first[a] = at[a] < first[a] ? at[a] : first[a];
                    end[a] = at[a] >= end[a] ? at[a] + 1 : end[a];
                }
            }
        }
    }
    mv_bounds shown;
    for (int a = 0; a < 3; a++) {
        shown.low.at[a] = (double)first[a] * (double)grid->cells.side;
        shown.high.at[a] = fmin((double)(end[a] * grid->cells.side), (double)grid->size[a]);
    }
    return shown;
}

/* Lowers each cell of a row to one more than its neighbours in the four rows that the sweep has
 * passed, then than its neighbours within the row. `near` has room for a cell more at each end. */
static void relax_row(const size_t count[3], uint8_t *clearances, size_t y, size_t z, size_t back,
                      uint8_t *near) {
    size_t width = count[0];
    const size_t passed[4][2] = {
        {y + back, z}, {y - 1, z + back}, {y, z + back}, {y + 1, z + back}};
    memset(near, FAR, width + 2);
    for (int i = 0; i < 4; i++) {
        if (passed[i][0] >= count[1] || passed[i][1] >= count[2])
            continue;
        const uint8_t *other = clearances + (passed[i][1] * count[1] + passed[i][0]) * width;
        for (size_t x = 0; x < width; x++)
            near[x + 1] = least(near[x + 1], other[x]);
    }
    uint8_t *row = clearances + (z * count[1] + y) * width;
    for (size_t x = 0; x < width; x++)
        row[x] = least(row[x], (uint8_t)(least(least(near[x], near[x + 1]), near[x + 2]) + 1));
    for (size_t x = 1; x < width; x++)
        row[x] = least(row[x], (uint8_t)(row[x - 1] + 1));
    for (size_t x = width - 1; x > 0; x--)
        row[x - 1] = least(row[x - 1], (uint8_t)(row[x] + 1));
}

bool mv_find_clearances(const mv_grid *grid, const mv_table *table, uint8_t *clearances,
                        mv_bounds *shown, mv_error *error) {
    const size_t *count = grid->cells.count;
    uint8_t *near = mv_alloc(count[0] + 2, 1, error);
    if (!near)
        return false;
    *shown = mark_cells(grid, table, clearances);
    /* One sweep each way is exact for this distance. Indices wrap below 0, and so drop out. */
    size_t rows = count[1] * count[2];
    for (size_t row = 0; row < rows; row++)
        relax_row(count, clearances, row % count[1], row / count[1], SIZE_MAX, near);
    for (size_t row = rows; row-- > 0;)
        relax_row(count, clearances, row % count[1], row / count[1], 1, near);
    free(near);
    return true;
}
