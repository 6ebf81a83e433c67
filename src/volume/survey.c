/* The one pass over a grid's voxels: the span of each cell, and of the whole. */
#include <float.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/parallel.h"
#include "volume/grid.h"

/* Cells are as small as this allows; beyond it, finer ones cost more to build than they save. */
enum { SMALLEST_CELL = 4, MOST_CELLS = 1 << 21 };

static const mv_span no_span = {INFINITY, -INFINITY};

/* One layer of cells of one grid, and what was found there. */
typedef struct {
    mv_grid *grid;
    size_t z;
    mv_span finite, faces;
    bool has_nan, has_infinity;
} slab;

/* The voxels from `first` to before `end`. */
typedef struct {
    size_t first, end;
} reach;

static reach reach_of(const mv_grid *grid, int axis, size_t cell) {
    size_t first = cell * grid->cells.side, end = first + grid->cells.side + 1;
    return (reach){first ? first - 1 : 0, end < grid->size[axis] ? end : grid->size[axis]};
}

static void widen(mv_span *span, double low, double high) {
    span->low = low < span->low ? low : span->low;
    span->high = high > span->high ? high : span->high;
}

/* Fills one row of cells, and says whether it met a NaN. It first reduces the rows of voxels to
 * one, which vectorises; a NaN there gives way to any number. */
#define DEFINE_SCAN(constant, name, c_type)                                                        \
    static bool scan_##name(const mv_grid *grid, size_t cell_y, size_t cell_z, void *scratch) {    \
        typedef c_type value;                                                                      \
        typedef c_type unaligned __attribute__((aligned(1), may_alias));                           \
        size_t width = grid->size[0];                                                              \
        value *restrict lows = scratch, *restrict highs = lows + width;                            \
        reach ys = reach_of(grid, 1, cell_y), zs = reach_of(grid, 2, cell_z);                      \
        const unaligned *voxels = (const unaligned *)grid->voxels;                                 \
        int has_nan = 0;                                                                           \
        for (size_t x = 0; x < width; x++)                                                         \
            lows[x] = highs[x] = voxels[(zs.first * grid->size[1] + ys.first) * width + x];        \
        for (size_t z = zs.first; z < zs.end; z++) {                                               \
            for (size_t y = ys.first; y < ys.end; y++) {                                           \
                const unaligned *row = voxels + (z * grid->size[1] + y) * width;                   \
                for (size_t x = 0; x < width; x++) {                                               \
                    lows[x] = LOWER(row[x], lows[x]);                                              \
                    highs[x] = HIGHER(row[x], highs[x]);                                           \
                    has_nan |= IS_NAN(row[x]);                                                     \
                }                                                                                  \
            }                                                                                      \
        }                                                                                          \
        value *out = (value *)grid->cells.spans +                                                  \
                     2 * (cell_z * grid->cells.count[1] + cell_y) * grid->cells.count[0];          \
        for (size_t cell_x = 0; cell_x < grid->cells.count[0]; cell_x++) {                         \
            reach xs = reach_of(grid, 0, cell_x);                                                  \
            value low = lows[xs.first], high = highs[xs.first];                                    \
            for (size_t x = xs.first + 1; x < xs.end; x++) {                                       \
                low = LOWER(lows[x], low);                                                         \
                high = HIGHER(highs[x], high);                                                     \
            }                                                                                      \
            *out++ = low;                                                                          \
            *out++ = high;                                                                         \
        }                                                                                          \
        return has_nan;                                                                            \
    }
#define IS_NAN(v) _Generic((v), float : isnan((float)(v)), double : isnan((double)(v)), default : 0)
#define LOWER(v, best) ((value)(((v) < (best)) | IS_NAN(best) ? (v) : (best)))
#define HIGHER(v, best) ((value)(((v) > (best)) | IS_NAN(best) ? (v) : (best)))
MV_VOXEL_TYPES(DEFINE_SCAN)

#define NAME_SCAN(constant, name, c_type) [constant] = scan_##name,
static bool (*const scans[])(const mv_grid *, size_t, size_t, void *) = {MV_VOXEL_TYPES(NAME_SCAN)};

/* Walks the slab's own voxels one by one: those on the faces, or with `every` all, for the finite
 * span that infinities hide from the cells. */
static mv_span walk(const slab *part, bool every) {
    const mv_grid *grid = part->grid;
    const size_t *size = grid->size, side = grid->cells.side;
    mv_span span = no_span;
    for (size_t z = part->z * side; z < (part->z + 1) * side && z < size[2]; z++) {
        for (size_t y = 0; y < size[1]; y++) {
            bool is_face = z == 0 || z == size[2] - 1 || y == 0 || y == size[1] - 1;
            size_t stride = every || is_face || size[0] == 1 ? 1 : size[0] - 1;
            for (size_t x = 0; x < size[0]; x += stride) {
                double v = mv_voxel_at(grid->voxels, grid->type, (z * size[1] + y) * size[0] + x);
                if (!every || isfinite(v))
                    widen(&span, v, v);
            }
        }
    }
    return span;
}

static bool survey_slab(void *context, size_t index, int worker, mv_error *error) {
    (void)worker;
    slab *part = (slab *)context + index;
    const mv_grid *grid = part->grid;
    void *scratch = mv_alloc(2 * grid->size[0], mv_types[grid->type].bytes, error);
    if (!scratch)
        return false;
    for (size_t y = 0; y < grid->cells.count[1]; y++)
        part->has_nan |= scans[grid->type](grid, y, part->z, scratch);
    free(scratch);

    size_t cells = grid->cells.count[0] * grid->cells.count[1];
    for (size_t cell = part->z * cells; cell < (part->z + 1) * cells; cell++) {
        mv_span span = mv_cell_span(grid, cell);
        widen(&part->finite, span.low, span.high);
    }
    part->has_infinity = part->finite.low < -DBL_MAX || part->finite.high > DBL_MAX;
    if (part->has_infinity)
        part->finite = walk(part, true);
    part->faces = walk(part, false);
    return true;
}

static bool make_cells(mv_grid *grid, mv_error *error) {
    mv_cells *cells = &grid->cells;
    for (cells->side = SMALLEST_CELL;; cells->side *= 2) {
        for (int a = 0; a < 3; a++)
            cells->count[a] = mv_divide_up(grid->size[a], cells->side);
        if (mv_cell_count(cells) <= MOST_CELLS)
            break;
    }
    cells->spans = mv_alloc(2 * mv_cell_count(cells), mv_types[grid->type].bytes, error);
    return cells->spans != NULL;
}

static const slab *merge_slabs(mv_grid *grid, const slab *part) {
    grid->finite = grid->faces = no_span;
    for (size_t z = 0; z < grid->cells.count[2]; z++, part++) {
        widen(&grid->finite, part->finite.low, part->finite.high);
        widen(&grid->faces, part->faces.low, part->faces.high);
        grid->has_nan |= part->has_nan;
        grid->has_infinity |= part->has_infinity;
    }
    if (grid->finite.low > grid->finite.high)
        grid->finite = (mv_span){0, 0};
    return part;
}

bool mv_grids_survey(mv_grid *grids, size_t count, int threads, mv_error *error) {
    size_t slab_count = 0;
    for (size_t i = 0; i < count; i++) {
        if (!make_cells(&grids[i], error))
            return false;
        slab_count += grids[i].cells.count[2];
    }
    slab *slabs = mv_alloc(slab_count, sizeof *slabs, error);
    if (!slabs)
        return false;
    for (size_t i = 0, next = 0; i < count; i++)
        for (size_t z = 0; z < grids[i].cells.count[2]; z++)
            slabs[next++] = (slab){.grid = &grids[i], .z = z, .finite = no_span};
    bool ok = mv_parallel_for(threads, slab_count, survey_slab, slabs, error);
    const slab *part = slabs;
    for (size_t i = 0; ok && i < count; i++)
        part = merge_slabs(&grids[i], part);
    free(slabs);
    return ok;
}
