#include "guess/sample.h"

#include <stdlib.h>
#include <string.h>

#include "base/exact.h"
#include "base/group.h"
#include "base/memory.h"

/* A sample takes about every second voxel along each axis, within these bounds. */
enum { FEWEST_PER_SIDE = 24 };

/* Gives each of the world's axes the grid's axis that lies nearest to it. */
static void match_axes(const mv_affine *box_to_world, int axes[3]) {
    static const int orders[6][3] = {{0, 1, 2}, {0, 2, 1}, {1, 0, 2},
                                     {1, 2, 0}, {2, 0, 1}, {2, 1, 0}};
    double best = -1;
    for (size_t i = 0; i < MV_COUNT(orders); i++) {
        double score = 0;
        for (int a = 0; a < 3; a++)
            score += fabs(mv_unit(box_to_world->axis[orders[i][a]]).at[a]);
        if (score > best)
            memcpy(axes, orders[i], sizeof orders[i]);
        best = fmax(best, score);
    }
}

static void orient(mv_coarse_sample *sample, mv_affine box_to_world) {
    const size_t *size = sample->grid->size;
    const ptrdiff_t strides[3] = {1, (ptrdiff_t)size[0], (ptrdiff_t)(size[0] * size[1])};
    int axes[3] = {0, 1, 2};
    match_axes(&box_to_world, axes);
    mv_vec first = mv_vec_of(0.5, 0.5, 0.5);
    for (int a = 0; a < 3; a++) {
        int own = axes[a], sign = box_to_world.axis[own].at[a] < 0 ? -1 : 1;
        sample->stored_axis[a] = own;
        sample->size[a] = size[own];
        sample->stride[a] = sign * strides[own];
        sample->voxel_to_world.axis[a] = mv_scale(box_to_world.axis[own], sign);
        if (sign < 0) {
            sample->first += (ptrdiff_t)(size[own] - 1) * strides[own];
            first.at[own] = (double)size[own] - 0.5;
        }
    }
    sample->voxel_to_world.origin = mv_map_point(&box_to_world, first);
}

bool mv_draw_sample(mv_coarse_sample *sample, const mv_grid *grid, mv_affine box_to_world,
                    mv_error *error) {
    *sample = (mv_coarse_sample){grid, .range = mv_grid_unpadded_range(grid), .nan_value = NAN};
    orient(sample, box_to_world);
    double side =
        mv_clamp(mv_cbrt((double)mv_grid_count(grid)) / 2, FEWEST_PER_SIDE, MV_MAX_SAMPLE_SIDE);
    int thin_axes = (sample->size[0] < FEWEST_PER_SIDE) + (sample->size[1] < FEWEST_PER_SIDE) +
                    (sample->size[2] < FEWEST_PER_SIDE);
    for (int a = 0; a < 3; a++) {
        size_t size = sample->size[a],
               count = (size_t)fmin(thin_axes ? MV_MAX_SAMPLE_SIDE : side, (double)size);
        sample->count[a] = count;
        for (size_t i = 0; i < count; i++)
            sample->voxel[a][i] = (2 * i + 1) * size / (2 * count);
    }
    sample->values = mv_alloc(mv_sample_count(sample), sizeof *sample->values, error);
    double *value = sample->values;
    for (size_t z = 0; value && z < sample->count[2]; z++)
        for (size_t y = 0; y < sample->count[1]; y++)
            for (size_t x = 0; x < sample->count[0]; x++)
                *value++ =
                    mv_voxel_value(sample, (size_t[]){sample->voxel[0][x], sample->voxel[1][y],
                                                      sample->voxel[2][z]});
    return value != NULL;
}

void mv_sample_place(const mv_coarse_sample *sample, size_t index, size_t place[3]) {
    for (int a = 0; a < 3; index /= sample->count[a++])
        place[a] = index % sample->count[a];
}

void mv_sample_voxel(const mv_coarse_sample *sample, size_t index, size_t voxel[3]) {
    mv_sample_place(sample, index, voxel);
    for (int a = 0; a < 3; a++)
        voxel[a] = sample->voxel[a][voxel[a]];
}

mv_vec mv_voxel_position(const mv_coarse_sample *sample, const size_t voxel[3]) {
    return mv_map_point(&sample->voxel_to_world,
                        mv_vec_of((double)voxel[0], (double)voxel[1], (double)voxel[2]));
}

mv_vec mv_sample_position(const mv_coarse_sample *sample, size_t index) {
    size_t voxel[3];
    mv_sample_voxel(sample, index, voxel);
    return mv_voxel_position(sample, voxel);
}

double mv_voxel_value(const mv_coarse_sample *sample, const size_t voxel[3]) {
    ptrdiff_t index = sample->first;
    for (int a = 0; a < 3; a++)
        index += (ptrdiff_t)voxel[a] * sample->stride[a];
    double value = mv_grid_value(sample->grid, (size_t)index);
    return value >= sample->range.low && value <= sample->range.high &&
                   fabs(value) <= MV_LARGEST_VALUE
               ? value
               : sample->nan_value;
}

size_t mv_sample_neighbour(const mv_coarse_sample *sample, size_t index, int side) {
    size_t stride = side < 2   ? 1
                    : side < 4 ? sample->count[0]
                               : sample->count[0] * sample->count[1];
    size_t count = sample->count[side / 2], place = index / stride % count;
    return side % 2 ? place + 1 < count ? index + stride : index : place ? index - stride : index;
}

static int compare_doubles(const void *a, const void *b) {
    return MV_COMPARE(*(const double *)a, *(const double *)b);
}

mv_sorted mv_sort_values(double *values, size_t count) {
    /* Often most values are the lowest, and those need no sorting. */
    double lowest = INFINITY;
    size_t kept = 0, equal = 0;
    for (size_t i = 0; i < count; i++) {
        if (isnan(values[i]))
            continue;
        lowest = mv_min(lowest, values[kept++] = values[i]);
    }
    for (size_t i = 0; i < kept; i++) {
        if (values[i] != lowest)
            continue;
        values[i] = values[equal];
        values[equal++] = lowest;
    }
    qsort(values + equal, kept - equal, sizeof *values, compare_doubles);
    return (mv_sorted){values, kept};
}

static size_t count_up_to(mv_sorted all, double value) {
    size_t first = 0;
    for (size_t end = all.count; first < end;) {
        size_t middle = (first + end) / 2;
        if (all.values[middle] <= value)
            first = middle + 1;
        else
            end = middle;
    }
    return first;
}

mv_sorted mv_values_between(mv_sorted all, double low, double high) {
    size_t first = count_up_to(all, low), end = count_up_to(all, high);
    return (mv_sorted){all.values + first, end > first ? end - first : 0};
}

double mv_quantile(mv_sorted all, double fraction, double otherwise) {
    return all.count ? all.values[(size_t)(fraction * (double)(all.count - 1) + 0.5)] : otherwise;
}

double mv_otsu_threshold(mv_sorted all, double ceiling) {
    double low = all.values[0], width = ceiling - low, total = 0;
    for (size_t i = 0; i < all.count; i++)
        total += (mv_min(all.values[i], ceiling) - low) / width;
    double best = 0, split = low / 2 + ceiling / 2, below = 0;
    for (size_t i = 1; i < all.count && all.values[i - 1] < ceiling; i++) {
        below += (all.values[i - 1] - low) / width;
        double lower = (double)i, upper = (double)(all.count - i);
        double gap = (total - below) / upper - below / lower, score = lower * upper * gap * gap;
        if (all.values[i] > all.values[i - 1] && score > best) {
            best = score;
            split = all.values[i - 1] / 2 + mv_min(all.values[i], ceiling) / 2;
        }
    }
    return split;
}
