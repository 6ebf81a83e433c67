/* One three-dimensional array of voxels, picked from a dataset. */
#ifndef MV_VOLUME_GRID_H
#define MV_VOLUME_GRID_H

#include "format/dataset.h"

/* Stored values from low to high. Empty unless low <= high. */
typedef struct {
    double low, high;
} mv_span;

/* A grid cut into cubic cells, with the span of the values that a sample can draw on in each or
 * within half a voxel of it. NaN is left out. */
typedef struct {
    size_t side; /* in voxels; a power of two */
    size_t count[3];
    void *value_ranges; /* a low and a high for each cell, in the grid's type */
} mv_macrocells;

typedef struct {
    size_t size[3];
    mv_type type;
    const uint8_t
        *voxels; /* x fastest; in the dataset, which must outlive the grid, or in `copy` */
    mv_buffer copy;
    double slope, intercept; /* true value = slope * stored + intercept */

    /* In a grid of labels, a voxel is an index into these: 0, then the other labels that occur, in
     * rising order. Else NULL. */
    int64_t *labels;
    size_t label_count;
    size_t serial; /* unlike that of any other grid from the same shelf; else 0 */

    /* From mv_grid_scan: */
    mv_macrocells macrocells;
    mv_span finite; /* 0 to 0 if no value is */
    mv_span faces;  /* of the outermost voxels */
    bool has_nan, has_infinity;
} mv_grid;

/* A selection as checked against a header: indices with the roles of its axes. */
typedef struct {
    size_t channel, time;
    bool is_magnitude;
    bool is_all_layers; /* of a segmentation, where no channel is named */
} mv_pick;

bool mv_resolve_pick(const mv_header *header, const mv_selection *selection, mv_pick *pick,
                     mv_error *error);

/* Whether a magnitude takes the fourth axis for a vector's components, as FSL stores them. */
bool mv_has_vector_for_time(const mv_header *header);

/* How many channels there are to pick from. */
size_t mv_pickable_channels(const mv_header *header);

/* Copies only where the picked voxels do not lie together. */
bool mv_grid_pick(mv_grid *grid, const mv_dataset *dataset, mv_pick pick, mv_error *error);

/* Reads each grid once, for the facts above. */
bool mv_grid_scan(mv_grid *grids, size_t count, const mv_context *context, mv_error *error);

/* Makes it a grid of labels: of its true values, which must be whole numbers; or with `is_binary`,
 * of 1 for all but 0 and NaN. On failure the grid is as it was. */
bool mv_grid_index_labels(mv_grid *grid, bool is_binary, const mv_context *context,
                          mv_error *error);

/* Whether it seems to be a map of several regions. */
bool mv_grid_looks_labelled(const mv_grid *grid);

/* For each voxel near the surface of its region, a smooth normal, packed into 16 bits; else 0. */
bool mv_grid_of_normals(mv_grid *normals, const mv_grid *labels, const mv_context *context,
                        mv_error *error);

/* The span of the finite true values, without one at either end that only fills what was not
 * measured. */
mv_span mv_grid_unpadded_range(const mv_grid *grid);

/* A copy in floating point, with NaN for that padding. */
bool mv_grid_without_padding(mv_grid *copy, const mv_grid *grid, mv_error *error);

/* Whether it has just two values. */
bool mv_grid_is_binary(const mv_grid *grid);

/* Whether a good part of it is flat, as a background or the regions of a map are. */
bool mv_grid_has_flat_parts(const mv_grid *grid);

/* Whether any true value lies strictly within the span. */
bool mv_grid_has_value_within(const mv_grid *grid, mv_span span);

/* The stored value of an alpha that is fully opaque. */
double mv_grid_opaque_value(const mv_grid *alpha);

/* Makes three channels fit to be interpolated beside their alpha: not multiplied by it, and where
 * it is 0, in the colour of the voxels next to there. */
bool mv_grids_straighten_colors(mv_grid colors[3], const mv_grid *alpha, bool is_premultiplied,
                                const mv_context *context, mv_error *error);

/* The true values below which `percent` of those within the finite span `counted` lie,
 * interpolating between ranks. NaN if there are none. */
bool mv_grid_percentiles(const mv_grid *grid, const double percent[2], mv_span counted,
                         double values[2], const mv_context *context, mv_error *error);

void mv_grid_release(mv_grid *grid);

static inline size_t mv_grid_count(const mv_grid *grid) {
    return grid->size[0] * grid->size[1] * grid->size[2];
}

/* Whether floats hold all its values, with bits to spare for what lies between them. CT often comes
 * in 32-bit integers that it does not need. */
static inline bool mv_grid_fits_float(const mv_grid *grid) {
    bool is_small = grid->finite.low >= -0x1p17 && grid->finite.high <= 0x1p17;
    return grid->type <= MV_FLOAT32 || (grid->type <= MV_UINT32 && is_small);
}

static inline double mv_grid_value(const mv_grid *grid, size_t index) {
    return grid->slope * mv_voxel_at(grid->voxels, grid->type, index) + grid->intercept;
}

/* The span of the finite true values. */
static inline mv_span mv_grid_range(const mv_grid *grid) {
    double a = grid->slope * grid->finite.low + grid->intercept;
    double b = grid->slope * grid->finite.high + grid->intercept;
    return (mv_span){fmin(a, b), fmax(a, b)};
}

/* Whether it holds nothing but zeros and NaN. */
static inline bool mv_grid_is_blank(const mv_grid *grid) {
    mv_span range = mv_grid_range(grid);
    return !grid->has_infinity && range.low == 0 && range.high == 0;
}

static inline size_t mv_macrocell_count(const mv_macrocells *cells) {
    return cells->count[0] * cells->count[1] * cells->count[2];
}

static inline mv_span mv_macrocell_range(const mv_grid *grid, size_t cell) {
    return (mv_span){mv_voxel_at(grid->macrocells.value_ranges, grid->type, 2 * cell),
                     mv_voxel_at(grid->macrocells.value_ranges, grid->type, 2 * cell + 1)};
}

#endif
