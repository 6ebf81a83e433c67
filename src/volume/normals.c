/* Smooth normals for a label grid. A voxel's normal is the gradient of its own label's indicator
 * function, blurred by a Gaussian that is wide enough to remove the voxels' staircase. */
#include <stdlib.h>
#include <string.h>

#include "base/parallel.h"
#include "volume/grid.h"

enum { RADIUS = 3, SIDE = 2 * RADIUS + 1 };

/* One row of the filter window, padded to eight lanes with a voxel of weight 0. */
typedef int16_t row_sums __attribute__((vector_size(16)));

static const row_sums gaussian = {4, 12, 23, 28, 23, 12, 4, 0};
static const row_sums slope = {-12, -24, -23, 0, 23, 24, 12, 0};

/* Weaker gradients give no normal. Beside a flat face the gradient is 59 * 106 * 106, and this is a
 * tenth of that. */
#define MIN_GRADIENT 66000

typedef struct {
    const mv_grid *labels;
    uint16_t *packed;
} normals_job;

/* The offsets of the window's voxels along each axis, clamped to the grid's edges. */
typedef struct {
    size_t at[3][SIDE + 1];
} window;

static void place_window(const mv_grid *grid, int axis, size_t centre, size_t stride, window *in) {
    for (size_t i = 0; i <= SIDE; i++) {
        size_t index = centre + i < RADIUS ? 0 : centre + i - RADIUS;
        in->at[axis][i] = (index < grid->size[axis] ? index : grid->size[axis] - 1) * stride;
    }
}

#define ALWAYS_INLINE static inline __attribute__((always_inline))

ALWAYS_INLINE int32_t label_in(const uint8_t *voxels, mv_type type, size_t index) {
    return type == MV_UINT8    ? voxels[index]
           : type == MV_UINT16 ? ((const uint16_t *)voxels)[index]
                               : ((const int32_t *)voxels)[index];
}

/* Whether another label is within two voxels along an axis, or one along a diagonal. */
ALWAYS_INLINE bool is_near_surface(const uint8_t *voxels, mv_type type, const window *in,
                                   int32_t own) {
    const size_t(*at)[SIDE + 1] = in->at;
    size_t centre = at[0][RADIUS] + at[1][RADIUS] + at[2][RADIUS];
    int32_t differs = 0;
    for (int a = 0; a < 3; a++)
        for (int i = RADIUS - 2; i <= RADIUS + 2; i++)
            differs |= label_in(voxels, type, centre - at[a][RADIUS] + at[a][i]) ^ own;
    for (int c = 0; c < 8; c++)
        differs |= own ^ label_in(voxels, type,
                                  at[0][c & 1 ? RADIUS + 1 : RADIUS - 1] +
                                      at[1][c & 2 ? RADIUS + 1 : RADIUS - 1] +
                                      at[2][c & 4 ? RADIUS + 1 : RADIUS - 1]);
    return differs != 0;
}

/* Returns a mask that is -1 for each voxel of a row that has the label `own`, and 0 elsewhere. With
 * `is_whole`, the row's voxels are adjacent and have at most 16 bits. */
ALWAYS_INLINE row_sums match_row(const uint8_t *voxels, mv_type type, const window *in, size_t row,
                                 int32_t own, bool is_whole) {
    typedef uint8_t row_bytes __attribute__((vector_size(16)));
    typedef uint64_t row_halves __attribute__((vector_size(16)));
    row_sums matches;
    if (!is_whole) {
        for (int x = 0; x <= SIDE; x++)
            matches[x] = (int16_t) - (label_in(voxels, type, row + in->at[0][x]) == own);
        return matches;
    }
    if (type == MV_UINT16) {
        memcpy(&matches, voxels + 2 * (row + in->at[0][0]), sizeof matches);
        return matches == (int16_t)own;
    }
    uint64_t eight;
    memcpy(&eight, voxels + row + in->at[0][0], sizeof eight);
    row_bytes same = (row_bytes)((row_bytes)(row_halves){eight} == (uint8_t)own);
    return (row_sums)(row_bytes){same[0], same[0], same[1], same[1], same[2], same[2],
                                 same[3], same[3], same[4], same[4], same[5], same[5],
                                 same[6], same[6], same[7], same[7]};
}

/* Octahedral encoding, with a byte from 1 to 255 for each of x and y. 0 is left for no normal. */
uint16_t mv_pack_normal(const float normal[3]) {
    double size[3] = {fabsf(normal[0]), fabsf(normal[1]), fabsf(normal[2])},
           sum = size[0] + size[1] + size[2];
    int packed = 0;
    for (int a = 0; a < 2; a++) {
        double fraction = normal[2] >= 0 ? size[a] / sum : 1 - size[1 - a] / sum;
        int steps = (int)(127 * fraction + 0.5);
        packed |= (128 + (normal[a] < 0 ? -steps : steps)) << 8 * a;
    }
    return (uint16_t)packed;
}

ALWAYS_INLINE uint16_t normal_at(const uint8_t *voxels, mv_type type, const window *in, int32_t own,
                                 bool is_whole) {
    row_sums sums[3] = {{0}};
    for (int z = 0; z < SIDE; z++) {
        row_sums blurred = {0}, derivative_y = {0};
#pragma GCC unroll 7
        for (int y = 0; y < SIDE; y++) {
            row_sums matches =
                match_row(voxels, type, in, in->at[1][y] + in->at[2][z], own, is_whole);
            blurred += matches & gaussian[y];
            derivative_y += matches & slope[y];
        }
        sums[0] += blurred * gaussian[z];
        sums[1] += derivative_y * gaussian[z];
        sums[2] += blurred * slope[z];
    }
    int normal[3] = {0};
    for (int x = 0; x < SIDE; x++)
        for (int a = 0; a < 3; a++)
            normal[a] += sums[a][x] * (a ? gaussian[x] : slope[x]);
    if (abs(normal[0]) + abs(normal[1]) + abs(normal[2]) < MIN_GRADIENT)
        return 0;
    return mv_pack_normal((float[]){(float)normal[0], (float)normal[1], (float)normal[2]});
}

ALWAYS_INLINE void smooth_slice_of(const normals_job *job, mv_type type, size_t z) {
    const mv_grid *grid = job->labels;
    size_t width = grid->size[0], index = z * width * grid->size[1];
    window in;
    place_window(grid, 2, z, width * grid->size[1], &in);
    for (size_t y = 0; y < grid->size[1]; y++) {
        place_window(grid, 1, y, width, &in);
        for (size_t x = 0; x < width; x++, index++) {
            int32_t own = label_in(grid->voxels, type, index);
            if (!own)
                continue;
            place_window(grid, 0, x, 1, &in);
            if (!is_near_surface(grid->voxels, type, &in, own))
                continue;
            job->packed[index] = type != MV_INT32 && in.at[0][SIDE] - in.at[0][0] == SIDE
                                     ? normal_at(grid->voxels, type, &in, own, true)
                                     : normal_at(grid->voxels, type, &in, own, false);
        }
    }
}

static bool smooth_slice(void *user, size_t z, int worker, mv_error *error) {
    (void)worker;
    (void)error;
    const normals_job *job = user;
    if (job->labels->type == MV_UINT8)
        smooth_slice_of(job, MV_UINT8, z);
    else if (job->labels->type == MV_UINT16)
        smooth_slice_of(job, MV_UINT16, z);
    else
        smooth_slice_of(job, MV_INT32, z);
    return true;
}

bool mv_grid_of_normals(mv_grid *normals, const mv_grid *labels, const mv_context *context,
                        mv_error *error) {
    *normals = (mv_grid){{labels->size[0], labels->size[1], labels->size[2]},
                         MV_UINT16,
                         .slope = 1,
                         .finite = {0, UINT16_MAX}};
    if (!mv_buffer_create(&normals->copy, mv_grid_count(labels) * sizeof(uint16_t), error))
        return false;
    normals->voxels = normals->copy.bytes;
    normals_job job = {labels, (uint16_t *)normals->copy.bytes};
    return mv_parallel_for(context, labels->size[2], smooth_slice, &job, error);
}
