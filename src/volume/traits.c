/* Tests for the kind of values that a scanned grid has. */
#include "volume/grid.h"

enum { SAMPLES = 1 << 12 };

static bool piece_has_value_within(const mv_grid *grid, mv_value_range span) {
    /* A strided pass comes first, since most grids have such a value, but not among their first
     * voxels. */
    size_t count = mv_grid_count(grid);
    for (size_t stride = (count / SAMPLES) | 1;; stride = 1) {
        for (size_t i = 0; i < count; i += stride) {
            double value = mv_grid_value(grid, i);
            if (value > span.low && value < span.high)
                return true;
        }
        if (stride == 1)
            return false;
    }
}

bool mv_grid_has_value_within(const mv_grid *grid, mv_value_range span) {
    size_t count;
    const mv_grid *pieces = mv_grid_pieces(grid, &count);
    for (size_t i = 0; i < count; i++)
        if (piece_has_value_within(&pieces[i], span))
            return true;
    return false;
}

bool mv_grid_is_binary(const mv_grid *grid) {
    return grid->finite.low < grid->finite.high &&
           !mv_grid_has_value_within(grid, mv_grid_range(grid));
}

static bool is_flat_at(const mv_grid *grid, size_t index) {
    const size_t strides[] = {1, grid->size[0], grid->size[0] * grid->size[1]};
    bool is_flat = true;
    for (int a = 0; a < 3; a++)
        is_flat &= mv_grid_value(grid, index) ==
                   mv_grid_value(grid, (index + strides[a]) % mv_grid_count(grid));
    return is_flat;
}

bool mv_grid_has_flat_parts(const mv_grid *grid) {
    size_t piece_count, flat = 0, tried = 0;
    const mv_grid *pieces = mv_grid_pieces(grid, &piece_count);
    for (const mv_grid *piece = pieces; piece < pieces + piece_count; piece++) {
        size_t count = mv_grid_count(piece);
        for (size_t i = 0; i < count; i += (count * piece_count / SAMPLES) | 1, tried++)
            flat += is_flat_at(piece, i);
    }
    return 5 * flat > tried;
}
