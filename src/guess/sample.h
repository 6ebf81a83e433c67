/* A coarse sample of a volume's voxels. Its axes are those of the volume that lie nearest to the
 * world's x, y and z, and run the same way, so it does not depend on the order in which the voxels
 * are stored. */
#ifndef MV_GUESS_SAMPLE_H
#define MV_GUESS_SAMPLE_H

#include "plan/assets.h"

enum { MV_MAX_SAMPLE_SIDE = 72 };

typedef struct {
    const mv_grid *grid;
    mv_value_range range;                /* of the true values, without padding */
    size_t size[3];                      /* of the grid, along the sample's axes */
    int stored_axis[3];                  /* which of the grid's axes each is */
    size_t count[3];                     /* of samples */
    size_t voxel[3][MV_MAX_SAMPLE_SIDE]; /* the index of each sample's voxel */
    ptrdiff_t first, stride[3]; /* where voxel (0, 0, 0) and its neighbours lie in the grid */
    mv_affine voxel_to_world;   /* to the centre of a voxel */
    double nan_value;           /* stands for padding and for what is not finite; NaN at first */
    size_t repeats; /* how many voxels in a row may be copies of one coarser voxel; at least 1 */
    double *values; /* x runs fastest */
} mv_coarse_sample;

/* Free `values` even if this fails. */
bool mv_draw_sample(mv_coarse_sample *sample, const mv_grid *grid, mv_affine box_to_world,
                    mv_error *error);

static inline size_t mv_sample_count(const mv_coarse_sample *sample) {
    return sample->count[0] * sample->count[1] * sample->count[2];
}

/* The place of a sample along the three axes, and the voxel that it was taken from. */
void mv_sample_place(const mv_coarse_sample *sample, size_t index, size_t place[3]);
void mv_sample_voxel(const mv_coarse_sample *sample, size_t index, size_t voxel[3]);
mv_vec mv_sample_position(const mv_coarse_sample *sample, size_t index);
mv_vec mv_voxel_position(const mv_coarse_sample *sample, const size_t voxel[3]); /* in the world */

/* The value of any voxel, as `values` would have it. */
double mv_voxel_value(const mv_coarse_sample *sample, const size_t voxel[3]);

/* The index of the next sample on one of six sides: -x, +x, -y and so on. At the edge it is the
 * sample itself. */
size_t mv_sample_neighbour(const mv_coarse_sample *sample, size_t index, int side);

/* Finite values in rising order. */
typedef struct {
    const double *values;
    size_t count;
} mv_sorted;

/* Sorts the values in place, leaving out NaN. */
mv_sorted mv_sort_values(double *values, size_t count);

/* The values above `low`, up to and including `high`. */
mv_sorted mv_values_between(mv_sorted all, double low, double high);

/* `otherwise` is the result if there are no values. */
double mv_quantile(mv_sorted all, double fraction, double otherwise);

/* Otsu's threshold: the split that leaves the means of two classes furthest apart for their sizes.
 * Values above `ceiling` count as that. The values must not all be equal. */
double mv_otsu_threshold(mv_sorted all, double ceiling);

#endif
