/* Colour grids that come with an alpha channel: undoing premultiplication, and dilating the colours
 * into transparent voxels. */
#include "base/parallel.h"
#include "volume/grid.h"

double mv_grid_opaque_value(const mv_grid *alpha) {
    bool is_real = mv_is_float(alpha->type);
    double high = alpha->finite.high;
    return is_real && high <= 1 ? 1 : high <= UINT8_MAX ? UINT8_MAX : fmax(high, UINT16_MAX);
}

typedef struct {
    const mv_grid *colors, *alpha;
    bool is_premultiplied;
    mv_buffer results[3]; /* the new red, green and blue */
} straighten_job;

static double straight_color(const straighten_job *job, int c, size_t index, double alpha) {
    double stored = mv_voxel_at(job->colors[c].voxels, job->colors[c].type, index);
    return job->is_premultiplied ? fmin(stored / alpha, 1) * mv_grid_opaque_value(job->alpha)
                                 : stored;
}

/* Sums the straight colours of the voxels within `radius` (0 or 1) of `at` whose alpha is above 0,
 * and returns their total weight. With a radius of 1, each is weighted by its alpha. */
static double gather(const straighten_job *job, const size_t at[3], size_t radius, double sums[3]) {
    const size_t *size = job->alpha->size;
    double weight = 0;
    for (size_t z = at[2] - (at[2] ? radius : 0); z <= at[2] + radius && z < size[2]; z++) {
        for (size_t y = at[1] - (at[1] ? radius : 0); y <= at[1] + radius && y < size[1]; y++) {
            for (size_t x = at[0] - (at[0] ? radius : 0); x <= at[0] + radius && x < size[0]; x++) {
                size_t index = (z * size[1] + y) * size[0] + x;
                double alpha = mv_voxel_at(job->alpha->voxels, job->alpha->type, index);
                for (int c = 0; alpha > 0 && c < 3; c++)
                    sums[c] += (radius ? alpha : 1) * straight_color(job, c, index, alpha);
                weight += alpha > 0 ? radius ? alpha : 1 : 0;
            }
        }
    }
    return weight;
}

static bool straighten_slice(void *user, size_t z, int worker, mv_error *error) {
    (void)worker;
    (void)error;
    const straighten_job *job = user;
    const mv_grid *alpha = job->alpha;
    const size_t *size = alpha->size, *cells = alpha->macrocells.count,
                 side = alpha->macrocells.side;
    bool is_real = mv_is_float(alpha->type);
    for (size_t at[3] = {0, 0, z}; at[1] < size[1]; at[1]++) {
        for (at[0] = 0; at[0] < size[0]; at[0]++) {
            size_t cell = (z / side * cells[1] + at[1] / side) * cells[0] + at[0] / side;
            if (!(mv_macrocell_range(alpha, cell).high > 0))
                continue;
            double sums[3] = {0}, weight = gather(job, at, 0, sums);
            if (weight == 0)
                weight = gather(job, at, 1, sums);
            for (int c = 0; weight > 0 && c < 3; c++)
                mv_set_voxel(job->results[c].bytes, alpha->type,
                             (z * size[1] + at[1]) * size[0] + at[0],
                             is_real ? sums[c] / weight : fmin(round(sums[c] / weight), 0x1p62));
        }
    }
    return true;
}

bool mv_grids_straighten_colors(mv_grid colors[3], const mv_grid *alpha, bool is_premultiplied,
                                const mv_context *context, mv_error *error) {
    straighten_job job = {colors, alpha, .is_premultiplied = is_premultiplied};
    bool ok = true;
    for (int c = 0; ok && c < 3; c++)
        ok = mv_buffer_create(&job.results[c], mv_grid_count(alpha) * mv_types[alpha->type].bytes,
                              error);
    ok = ok && mv_parallel_for(context, alpha->size[2], straighten_slice, &job, error);
    for (int c = 0; c < 3; c++) {
        mv_buffer_release(&colors[c].copy);
        colors[c].copy = job.results[c];
        colors[c].voxels = job.results[c].bytes;
    }
    return ok;
}
