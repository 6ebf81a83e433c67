#include <stdlib.h>

#include "base/memory.h"
#include "base/parallel.h"
#include "volume/grid.h"

/* The weight of some voxels, and its moments about the first voxel of their slice. */
typedef struct {
    double weight, x, y;
} moments;

typedef struct {
    const mv_grid *grid;
    const bool *is_chosen; /* for each label; or NULL */
    double scale, offset;  /* weight = stored value * scale + offset */
    moments *slices;
} centroid_job;

static inline __attribute__((always_inline)) moments weigh_slice_of(const centroid_job *job,
                                                                    mv_type type, size_t z) {
    const mv_grid *grid = job->grid;
    moments slice = {0};
    for (size_t y = 0, index = z * grid->size[0] * grid->size[1]; y < grid->size[1]; y++) {
        double row = 0,
               moment = 0; /* summing the running sums gives the moment about the row's end */
        for (size_t end = index + grid->size[0]; index < end; index++) {
            double stored = mv_voxel_at(grid->voxels, type, index);
            double weight =
                job->is_chosen ? job->is_chosen[(size_t)stored] : stored * job->scale + job->offset;
            row += (type != MV_FLOAT32 && type != MV_FLOAT64) || isfinite(weight) ? weight : 0;
            moment += row;
        }
        slice = (moments){slice.weight + row, slice.x + row * (double)grid->size[0] - moment,
                          slice.y + row * (double)y};
    }
    return slice;
}

#define WEIGH_CASE(constant, name, c_type)                                                         \
    case constant:                                                                                 \
        job->slices[z] = weigh_slice_of(job, constant, z);                                         \
        break;

static bool weigh_slice(void *user, size_t z, int worker, mv_error *error) {
    (void)worker;
    (void)error;
    const centroid_job *job = user;
    switch (job->grid->type) {
        MV_VOXEL_TYPES(WEIGH_CASE)
    default:
        break;
    }
    return true;
}

bool mv_grid_mass(const mv_grid *grid, double min, const bool *is_chosen, const mv_context *context,
                  mv_mass *mass, mv_error *error) {
    /* A power of two keeps the sums of the largest doubles finite, and changes nothing else. */
    double scale = grid->type == MV_FLOAT64 ? 0x1p-80 : 1;
    centroid_job job = {grid, is_chosen, grid->slope * scale, (grid->intercept - min) * scale,
                        mv_alloc(grid->size[2], sizeof *job.slices, error)};
    bool ok = job.slices && mv_parallel_for(context, grid->size[2], weigh_slice, &job, error);
    *mass = (mv_mass){0};
    for (size_t z = 0; ok && z < grid->size[2]; z++) {
        moments slice = job.slices[z];
        mass->weight += slice.weight;
        mass->moment = mv_add(mass->moment, mv_vec_of(slice.x, slice.y, slice.weight * (double)z));
    }
    free(job.slices);
    return ok;
}
