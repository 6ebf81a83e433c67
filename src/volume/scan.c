/* The one pass over a grid's voxels, which finds the value range of each macrocell and of the whole
 * grid. */
#include <float.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/parallel.h"
#include "volume/grid.h"

/* Macrocells are as small as these limits allow. With more of them, they cost more to build than
 * they save. */
enum { MIN_MACROCELL = 4, MAX_MACROCELLS = 1 << 21 };

static const mv_value_range empty_range = {INFINITY, -INFINITY};

/* One task of the scan: the macrocells of one grid at one z, and the results for them. */
typedef struct {
    mv_grid *grid;
    size_t z;
    mv_value_range finite, faces;
    bool has_nan, has_infinity;
} slab;

/* The voxels from `first` up to but not including `end`, along one axis. */
typedef struct {
    size_t first, end;
} voxel_range;

/* The voxels that a macrocell's value range covers: its own, and one more on each side. */
static voxel_range voxels_of_macrocell(const mv_grid *grid, int axis, size_t cell) {
    size_t first = cell * grid->macrocells.side, end = first + grid->macrocells.side + 1;
    return (voxel_range){first ? first - 1 : 0, end < grid->size[axis] ? end : grid->size[axis]};
}

static void widen(mv_value_range *span, double low, double high) {
    span->low = low < span->low ? low : span->low;
    span->high = high > span->high ? high : span->high;
}

#define IS_NAN(v) _Generic((v), float : isnan((float)(v)), double : isnan((double)(v)), default : 0)
/* A minimum and a maximum in which any number replaces a NaN. */
#define LOWER(v, best) ((value)(((v) < (best)) | IS_NAN(best) ? (v) : (best)))
#define HIGHER(v, best) ((value)(((v) > (best)) | IS_NAN(best) ? (v) : (best)))

/* What the searches for a minimum and a maximum start from, so that no NaN is taken. */
#define ABOVE_ALL(first) _Generic((first), float : INFINITY, double : INFINITY, default : (first))
#define BELOW_ALL(first) _Generic((first), float : -INFINITY, double : -INFINITY, default : (first))

/* scan_TYPE fills one row of macrocells. It first reduces all their rows of voxels to one row of
 * minima and one of maxima, two rows at a time, and then reduces those along x. */
#define DEFINE_SCAN(constant, name, c_type)                                                        \
    static bool reduce_##name(const mv_grid *grid, voxel_range ys, voxel_range zs,                 \
                              c_type *restrict lows, c_type *restrict highs) {                     \
        typedef c_type value;                                                                      \
        typedef c_type stored __attribute__((aligned(1), may_alias));                              \
        size_t width = grid->size[0];                                                              \
        const stored *voxels = (const stored *)grid->voxels;                                       \
        const stored *first = voxels + (zs.first * grid->size[1] + ys.first) * width;              \
        for (size_t x = 0; x < width; x++) {                                                       \
            lows[x] = ABOVE_ALL(first[x]);                                                         \
            highs[x] = BELOW_ALL(first[x]);                                                        \
        }                                                                                          \
        int has_nan = 0;                                                                           \
        for (size_t z = zs.first; z < zs.end; z++) {                                               \
            for (size_t y = ys.first; y < ys.end; y += 2) {                                        \
                const stored *row = voxels + (z * grid->size[1] + y) * width;                      \
                const stored *next = y + 1 < ys.end ? row + width : row;                           \
                for (size_t x = 0; x < width; x++) {                                               \
                    value a = row[x], b = next[x], low = lows[x], high = highs[x];                 \
                    low = a < low ? a : low;                                                       \
                    high = a > high ? a : high;                                                    \
                    lows[x] = b < low ? b : low;                                                   \
                    highs[x] = b > high ? b : high;                                                \
                    has_nan |= -(IS_NAN(a) | IS_NAN(b));                                           \
                }                                                                                  \
            }                                                                                      \
        }                                                                                          \
        for (size_t x = 0; has_nan && x < width; x++)                                              \
            if (lows[x] > highs[x])                                                                \
                lows[x] = highs[x] = first[x]; /* all are NaN */                                   \
        return has_nan;                                                                            \
    }                                                                                              \
                                                                                                   \
    static void scan_##name(slab *part, size_t cell_y, void *scratch) {                            \
        typedef c_type value;                                                                      \
        const mv_grid *grid = part->grid;                                                          \
        size_t width = grid->size[0], side = grid->macrocells.side;                                \
        /* The edge values are repeated on both sides, so all macrocells have equal width. */      \
        value *lows = (value *)scratch + 1, *highs = lows + width + side + 1;                      \
        voxel_range ys = voxels_of_macrocell(grid, 1, cell_y),                                     \
                    zs = voxels_of_macrocell(grid, 2, part->z);                                    \
        part->has_nan |= reduce_##name(grid, ys, zs, lows, highs);                                 \
        lows[-1] = lows[0];                                                                        \
        highs[-1] = highs[0];                                                                      \
        for (size_t x = width; x < width + side; x++) {                                            \
            lows[x] = lows[x - 1];                                                                 \
            highs[x] = highs[x - 1];                                                               \
        }                                                                                          \
        value *out =                                                                               \
            (value *)grid->macrocells.value_ranges +                                               \
            2 * (part->z * grid->macrocells.count[1] + cell_y) * grid->macrocells.count[0];        \
        value lowest = lows[0], highest = highs[0];                                                \
        for (const value *end = lows + width; lows < end; lows += side, highs += side) {           \
            value low = LOWER(lows[-1], lows[side]), high = HIGHER(highs[-1], highs[side]);        \
            for (size_t x = 0; x < side; x += MIN_MACROCELL) {                                     \
                for (size_t i = 0; i < MIN_MACROCELL; i++) {                                       \
                    low = LOWER(lows[x + i], low);                                                 \
                    high = HIGHER(highs[x + i], high);                                             \
                }                                                                                  \
            }                                                                                      \
            *out++ = low;                                                                          \
            *out++ = high;                                                                         \
            lowest = LOWER(low, lowest);                                                           \
            highest = HIGHER(high, highest);                                                       \
        }                                                                                          \
        widen(&part->finite, (double)lowest, (double)highest);                                     \
    }
MV_VOXEL_TYPES(DEFINE_SCAN)

#define NAME_SCAN(constant, name, c_type) [constant] = scan_##name,
static void (*const scans[])(slab *, size_t, void *) = {MV_VOXEL_TYPES(NAME_SCAN)};

/* Returns the value range of the slab's voxels on the grid's faces. With `every`, returns the
 * finite range of all its voxels instead, which an infinity hides from the macrocells. */
static mv_value_range range_of_slab(const slab *part, bool every) {
    const mv_grid *grid = part->grid;
    const size_t *size = grid->size, side = grid->macrocells.side;
    mv_value_range span = empty_range;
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

static bool scan_slab(void *user, size_t index, int worker, mv_error *error) {
    (void)worker;
    slab *part = (slab *)user + index;
    const mv_grid *grid = part->grid;
    void *scratch = mv_alloc(2 * (grid->size[0] + grid->macrocells.side + 1),
                             mv_types[grid->type].bytes, error);
    if (!scratch)
        return false;
    for (size_t y = 0; y < grid->macrocells.count[1]; y++)
        scans[grid->type](part, y, scratch);
    free(scratch);

    part->has_infinity = part->finite.low < -DBL_MAX || part->finite.high > DBL_MAX;
    if (part->has_infinity)
        part->finite = range_of_slab(part, true);
    part->faces = range_of_slab(part, false);
    return true;
}

bool mv_grid_create_macrocells(mv_grid *grid, mv_error *error) {
    mv_macrocells *cells = &grid->macrocells;
    for (cells->side = MIN_MACROCELL;; cells->side *= 2) {
        for (int a = 0; a < 3; a++)
            cells->count[a] = mv_divide_up(grid->size[a], cells->side);
        if (mv_macrocell_count(cells) <= MAX_MACROCELLS)
            break;
    }
    cells->value_ranges =
        mv_alloc(2 * mv_macrocell_count(cells), mv_types[grid->type].bytes, error);
    return cells->value_ranges != NULL;
}

static const slab *merge_slabs(mv_grid *grid, const slab *part) {
    grid->finite = grid->faces = empty_range;
    for (size_t z = 0; z < grid->macrocells.count[2]; z++, part++) {
        widen(&grid->finite, part->finite.low, part->finite.high);
        widen(&grid->faces, part->faces.low, part->faces.high);
        grid->has_nan_voxels = grid->has_nan |= part->has_nan;
        grid->has_infinity |= part->has_infinity;
    }
    if (grid->finite.low > grid->finite.high)
        grid->finite = (mv_value_range){0, 0};
    return part;
}

bool mv_grid_scan(mv_grid *grids, size_t count, const mv_context *context, mv_error *error) {
    size_t slab_count = 0;
    for (size_t i = 0; i < count; i++) {
        if (!mv_grid_create_macrocells(&grids[i], error))
            return false;
        slab_count += grids[i].macrocells.count[2];
    }
    slab *slabs = mv_alloc(slab_count, sizeof *slabs, error);
    if (!slabs)
        return false;
    for (size_t i = 0, next = 0; i < count; i++)
        for (size_t z = 0; z < grids[i].macrocells.count[2]; z++)
            slabs[next++] = (slab){.grid = &grids[i], .z = z, .finite = empty_range};
    bool ok = mv_parallel_for(context, slab_count, scan_slab, slabs, error);
    const slab *part = slabs;
    for (size_t i = 0; ok && i < count; i++)
        part = merge_slabs(&grids[i], part);
    free(slabs);
    return ok;
}
