/* Colours that come with an alpha. */
#include "base/parallel.h"
#include "volume/grid.h"

double mv_grid_opaque_value(const mv_grid *alpha) {
    bool is_real = alpha->type == MV_FLOAT32 || alpha->type == MV_FLOAT64;
    double high = alpha->finite.high;
    return is_real && high <= 1 ? 1 : high <= UINT8_MAX ? UINT8_MAX : fmax(high, UINT16_MAX);
}

typedef struct {
    const mv_grid *colors, *alpha;
    bool is_premultiplied;
    mv_buffer made[3];
} straightening;

static double straight_color(const straightening *job, int c, size_t index, double alpha) {
    double stored = mv_voxel_at(job->colors[c].voxels, job->colors[c].type, index);
    return job->is_premultiplied ? fmin(stored / alpha, 1) * mv_grid_opaque_value(job->alpha)
                                 : stored;
}

/* Adds the colours of a voxel and those around it, up to `reach` away, each times its alpha. */
static double gather(const straightening *job, const size_t at[3], size_t reach, double sums[3]) {
    const size_t *size = job->alpha->size;
    double weight = 0;
    for (size_t z = at[2] - (at[2] ? reach : 0); z <= at[2] + reach && z < size[2]; z++) {
        for (size_t y = at[1] - (at[1] ? reach : 0); y <= at[1] + reach && y < size[1]; y++) {
            for (size_t x = at[0] - (at[0] ? reach : 0); x <= at[0] + reach && x < size[0]; x++) {
                size_t index = (z * size[1] + y) * size[0] + x;
                double alpha = mv_voxel_at(job->alpha->voxels, job->alpha->type, index);
                for (int c = 0; alpha > 0 && c < 3; c++)
                    sums[c] += (reach ? alpha : 1) * straight_color(job, c, index, alpha);
                weight += alpha > 0 ? reach ? alpha : 1 : 0;
            }
        }
    }
    return weight;
}

static bool straighten_slice(void *user, size_t z, int worker, mv_error *error) {
    (void)worker;
    (void)error;
    const straightening *job = user;
    const mv_grid *alpha = job->alpha;
    const size_t *size = alpha->size, *cells = alpha->macrocells.count,
                 side = alpha->macrocells.side;
    bool is_real = alpha->type == MV_FLOAT32 || alpha->type == MV_FLOAT64;
    for (size_t at[3] = {0, 0, z}; at[1] < size[1]; at[1]++) {
        for (at[0] = 0; at[0] < size[0]; at[0]++) {
            size_t cell = (z / side * cells[1] + at[1] / side) * cells[0] + at[0] / side;
            if (!(mv_macrocell_range(alpha, cell).high > 0))
                continue;
            double sums[3] = {0}, weight = gather(job, at, 0, sums);
            if (weight == 0)
                weight = gather(job, at, 1, sums);
            for (int c = 0; weight > 0 && c < 3; c++)
                mv_set_voxel(job->made[c].bytes, alpha->type,
                             (z * size[1] + at[1]) * size[0] + at[0],
                             is_real ? sums[c] / weight : fmin(round(sums[c] / weight), 0x1p62));
        }
    }
    return true;
}

bool mv_grids_straighten_colors(mv_grid colors[3], const mv_grid *alpha, bool is_premultiplied,
                                const mv_context *context, mv_error *error) {
    straightening job = {colors, alpha, .is_premultiplied = is_premultiplied};
    bool ok = true;
    for (int c = 0; ok && c < 3; c++)
        ok = mv_buffer_create(&job.made[c], mv_grid_count(alpha) * mv_types[alpha->type].bytes,
                              error);
    ok = ok && mv_parallel_for(context, alpha->size[2], straighten_slice, &job, error);
    for (int c = 0; c < 3; c++) {
        mv_buffer_release(&colors[c].copy);
        colors[c].copy = job.made[c];
        colors[c].voxels = job.made[c].bytes;
    }
    return ok;
}
