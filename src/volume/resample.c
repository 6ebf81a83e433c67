#include "volume/resample.h"

/* A point within this many voxels of a voxel's centre takes that voxel as it is. */
#define ON_CENTRE 1e-3

void mv_set_true_value(mv_grid *grid, size_t index, double value) {
    double stored = (value - grid->intercept) / grid->slope;
    bool is_real = mv_is_float(grid->type);
    mv_set_voxel(grid->copy.bytes, grid->type, index,
                 is_real ? stored : fmin(round(stored), 0x1p62));
}

/* The voxel at or below a point of a block, within the part that the block may own, and the weights
 * of the next ones. */
typedef struct {
    size_t index;
    double weight[3];
} voxel_place;

static voxel_place locate(const mv_grid *source, mv_bounds own, mv_vec point, bool is_nearest) {
    voxel_place found = {0};
    for (int a = 3; a--;) {
        double at = mv_clamp(point.at[a] - 0.5, own.low.at[a], own.high.at[a] - 1);
        size_t below = (size_t)(at + (is_nearest ? 0.5 : ON_CENTRE));
        double weight = at - (double)below;
        found.weight[a] = is_nearest || weight < ON_CENTRE ? 0 : weight;
        found.index = found.index * source->size[a] + below;
    }
    return found;
}

/* Beside NaN or an infinity, this takes the nearest voxel. */
static double interpolate(const mv_grid *source, voxel_place at) {
    const size_t strides[3] = {1, source->size[0], source->size[0] * source->size[1]};
    double sum = 0, nearest = 0, largest = 0;
    for (int c = 0; c < 8; c++) {
        double weight = 1;
        size_t index = at.index;
        for (int a = 0; a < 3; a++) {
            weight *= c >> a & 1 ? at.weight[a] : 1 - at.weight[a];
            index += (size_t)(c >> a & 1) * strides[a];
        }
        if (weight == 0)
            continue;
        double value = mv_grid_value(source, index);
        sum += weight * value;
        nearest = weight > largest ? value : nearest;
        largest = mv_max(weight, largest);
    }
    return isfinite(sum) ? sum : nearest;
}

/* Fills `count` voxels from `index` on, whose centres start at `point`, from one block. */
static void fill_from(const mv_resampling *resampling, int block, mv_vec point, size_t index,
                      size_t count) {
    mv_grid *target = resampling->target;
    for (size_t i = 0; block == MV_NO_BLOCK && i < count; i++)
        mv_set_true_value(target, index + i, NAN);
    if (block == MV_NO_BLOCK)
        return;
    const mv_block_place *place = &resampling->layout->places[block];
    const mv_grid *source = &resampling->sources[block];
    mv_vec first = mv_map_point(&place->box_to_block, point),
           step = mv_map_direction(&place->box_to_block, resampling->target_to_box.axis[0]);
    bool is_alike = source->type == target->type && source->slope == target->slope &&
                    source->intercept == target->intercept;
    bool is_parallel = (fabs(step.x - 1) + fabs(step.y) + fabs(step.z)) * (double)count < ON_CENTRE;
    size_t bytes = mv_types[target->type].bytes;
    for (size_t i = 0, copied; i < count; i += copied) {
        mv_vec local = mv_add(first, mv_scale(step, (double)i));
        voxel_place at = locate(source, place->own, local, resampling->is_nearest);
        copied = 1;
        if (!is_alike || at.weight[0] + at.weight[1] + at.weight[2] > 0) {
            mv_set_true_value(target, index + i, interpolate(source, at));
            continue;
        }
        if (is_parallel && local.x > place->own.low.x + 0.25)
            copied = (size_t)mv_clamp(place->own.high.x - floor(local.x), 1, (double)(count - i));
        memcpy(target->copy.bytes + (index + i) * bytes, source->voxels + at.index * bytes,
               copied * bytes);
    }
}

/* How many points, from `point` on and `step` apart, lie in a leaf; from 1 to `most`. */
static size_t points_in(const mv_partition_node *leaf, mv_vec point, mv_vec step, size_t most) {
    double count = (double)most;
    for (int a = 0; a < 3; a++)
        if (step.at[a] != 0)
            count =
                mv_min(count, ceil(((step.at[a] > 0 ? leaf->high : leaf->low)[a] - point.at[a]) /
                                   step.at[a]));
    return (size_t)mv_max(count, 1);
}

void mv_resample_row(const mv_resampling *resampling, size_t first, size_t end, size_t y,
                     size_t z) {
    const size_t *size = resampling->target->size;
    mv_vec step = resampling->target_to_box.axis[0];
    for (size_t x = first, count; x < end; x += count) {
        mv_vec point = mv_map_point(&resampling->target_to_box,
                                    mv_vec_of((double)x + 0.5, (double)y + 0.5, (double)z + 0.5));
        int block = MV_NO_BLOCK;
        count = end - x;
        if (!resampling->takes_fallback) {
            const mv_partition_node *leaf = mv_leaf_at(resampling->layout, point);
            block = mv_owner_at(resampling->layout, leaf, point);
            size_t most = points_in(leaf, point, step, count);
            for (count = leaf->count ? 1 : most;
                 count < most &&
                 mv_owner_at(resampling->layout, leaf,
                             mv_add(point, mv_scale(step, (double)count))) == block;)
                count++;
        }
        fill_from(resampling, block == MV_NO_BLOCK ? resampling->fallback : block, point,
                  (z * size[1] + y) * size[0] + x, count);
    }
}
