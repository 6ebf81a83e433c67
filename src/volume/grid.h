/* One three-dimensional array of voxels, picked from a dataset. A "stored" value is a voxel as it
 * lies in memory, and its "true" value is slope * stored + intercept. */
#ifndef MV_VOLUME_GRID_H
#define MV_VOLUME_GRID_H

#include "format/multiblock.h"

/* A range of values, stored ones unless stated otherwise. It is empty unless low <= high. */
typedef struct {
    double low, high;
} mv_value_range;

/* A min-max grid for empty-space skipping. Each cubic macrocell has the range of the voxels that a
 * sample can interpolate from, inside the macrocell or within half a voxel of it. NaN is left
 * out. */
typedef struct {
    size_t side;        /* in voxels; a power of two */
    size_t count[3];    /* macrocells along x, y and z */
    void *value_ranges; /* a minimum and a maximum for each macrocell, in the grid's type */
} mv_macrocells;

// NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): the fields are grouped by meaning
typedef struct mv_grid {
    size_t size[3];
    mv_type type;
    /* x runs fastest. The voxels lie in `copy`, or in the dataset, which must then outlive the
     * grid. */
    const uint8_t *voxels;
    mv_buffer copy;          /* owns the voxels, unless they lie in the dataset */
    double slope, intercept; /* true value = slope * stored + intercept */

    /* Where the grid lies in its dataset's box coordinates; all zeros if it fills that box. */
    mv_bounds extent;

    /* If there are blocks (volume/blocks.h), they hold the voxels, and `layout` says where each
     * lies. A grid that was joined from uniform blocks has their layout, and none of its own. */
    struct mv_grid *blocks;
    size_t block_count;
    const mv_block_layout *layout;
    bool borrows_blocks; /* they are copies of grids that others own */

    bool has_padding, is_unpadded; /* the file declares padding; no value can be padding */
    bool is_coarse_level;          /* of a pyramid, so its voxels may be means of several */
    mv_value_range padding;        /* the true values that the file declares as padding */

    /* In a label grid, each voxel is an index into this array, which holds 0 and then the other
     * labels that occur, in ascending order. NULL in any other grid. */
    int64_t *labels;
    size_t label_count;
    size_t serial; /* unique among the grids of one cache; 0 if the grid is not cached */

    /* mv_grid_scan fills in the remaining fields. */
    mv_macrocells macrocells;
    mv_value_range finite; /* the range of the finite stored values; 0 to 0 if there are none */
    mv_value_range faces;  /* the range of the stored values on the grid's six faces */
    bool has_nan, has_infinity;
    bool has_nan_voxels; /* unlike `has_nan`, this does not count the gaps between blocks */
} mv_grid;

/* A scene's choice of channel and time, checked against a header and mapped to its axes. */
typedef struct {
    size_t channel, time;
    bool is_magnitude;  /* take the length of the vector of all channels */
    bool is_all_layers; /* take every layer of a segmentation, as no channel is named */
    bool keeps_blocks;  /* do not join the blocks of a multiblock dataset */
    mv_level_part part; /* of a chunked file, which is then read alone; or all zeros */
} mv_pick;

bool mv_resolve_pick(const mv_header *header, const mv_selection *selection, mv_pick *pick,
                     mv_error *error);

/* Whether a magnitude treats the fourth axis as a vector's three components, as FSL stores them,
 * instead of as time. */
bool mv_has_vector_for_time(const mv_header *header);

/* How many channels there are to pick from. */
size_t mv_pickable_channels(const mv_header *header);

/* Makes a grid from a loaded dataset. The voxels are copied only for a magnitude, or if they are
 * not contiguous. */
bool mv_grid_pick(mv_grid *grid, const mv_dataset *dataset, mv_pick pick, mv_error *error);

/* The box of a chunked file that holds a pick's part. */
mv_box mv_box_of_pick(const mv_header *header, mv_pick pick);

/* Makes a grid by reading a pick's part. */
bool mv_grid_read_part(mv_grid *grid, const mv_dataset *dataset, mv_pick pick,
                       const mv_context *context, mv_error *error);

/* These give a grid with a size and a type its zeroed voxels, or its macrocells. */
bool mv_grid_allocate(mv_grid *grid, mv_error *error);
bool mv_grid_create_macrocells(mv_grid *grid, mv_error *error);

/* Reads each grid once, to fill in its macrocells, value ranges and NaN and infinity flags. */
bool mv_grid_scan(mv_grid *grids, size_t count, const mv_context *context, mv_error *error);

/* Converts the grid to a label grid. The labels are its true values, which must be whole numbers.
 * With `is_binary`, every value but 0 and NaN becomes label 1. On failure the grid is unchanged. */
bool mv_grid_index_labels(mv_grid *grid, bool is_binary, const mv_context *context,
                          mv_error *error);

/* Returns the end of the run of equal voxels that starts at `index`, up to `end`. */
size_t mv_grid_run_end(const mv_grid *grid, size_t index, size_t end);

/* Makes a grid of smoothed normals from a label grid. A voxel near the surface of its region gets a
 * normal in a 16-bit octahedral encoding, and any other voxel gets 0. */
bool mv_grid_of_normals(mv_grid *normals, const mv_grid *labels, const mv_context *context,
                        mv_error *error);

/* Packs the direction of a vector that is not 0, as mv_grid_of_normals does. */
uint16_t mv_pack_normal(const float normal[3]);

/* Makes a label grid whose outlines are smoothed by a Gaussian with `sigma` voxels along each axis,
 * and a grid of its normals. They fill the same box as `labels`, with voxels of about that size.
 * Each true value is a label's index plus a fraction, the margin by which that label leads there.
 * Release both even if this fails. */
bool mv_grid_smooth_labels(mv_grid *smooth, mv_grid *normals, const mv_grid *labels,
                           const double sigma[3], const mv_context *context, mv_error *error);

/* Likewise for a mask of 0 and one other value. The result runs from the one to the other, and is
 * half way on the outline. */
bool mv_grid_smooth_mask(mv_grid *smooth, const mv_grid *mask, const double sigma[3],
                         const mv_context *context, mv_error *error);

/* The range of the finite true values, without padding. Padding is an outlying lowest or highest
 * value that only fills the space that was not measured, or what the file declares as such. */
mv_value_range mv_grid_unpadded_range(const mv_grid *grid);

/* Makes a copy of the grid in a floating-point type, with NaN in place of the finite true values
 * that lie outside `kept`. */
bool mv_grid_without_padding(mv_grid *copy, const mv_grid *grid, mv_type type, mv_value_range kept,
                             mv_error *error);

/* Whether the grid has exactly two finite values. */
bool mv_grid_is_binary(const mv_grid *grid);

/* Whether over a fifth of the sampled voxels equal their neighbours, as in a constant background or
 * the regions of a label map. */
bool mv_grid_has_flat_parts(const mv_grid *grid);

/* Whether any true value lies strictly between the ends of `span`. */
bool mv_grid_has_value_within(const mv_grid *grid, mv_value_range span);

/* The stored value of an alpha that is fully opaque. */
double mv_grid_opaque_value(const mv_grid *alpha);

/* Prepares three colour channels for interpolation separately from their alpha. The colours become
 * straight (not premultiplied), and voxels with an alpha of 0 take their neighbours' colour, so
 * that edges get no dark fringe. */
bool mv_grids_straighten_colors(mv_grid colors[3], const mv_grid *alpha, bool is_premultiplied,
                                const mv_context *context, mv_error *error);

/* Computes two percentiles of the true values that lie within the finite range `counted`,
 * interpolating between ranks. The results are NaN if no value lies there. */
bool mv_grid_percentiles(const mv_grid *grid, const double percent[2], mv_value_range counted,
                         double values[2], const mv_context *context, mv_error *error);

/* A weight, in no particular unit, and its moment about the centre of the first voxel. */
typedef struct {
    double weight;
    mv_vec moment;
} mv_mass;

/* A voxel weighs its true value minus `min`. In a label grid it may instead weigh 1 or 0, as
 * `is_chosen` has it for each label. */
bool mv_grid_mass(const mv_grid *grid, double min, const bool *is_chosen, const mv_context *context,
                  mv_mass *mass, mv_error *error);

void mv_grid_release(mv_grid *grid);

static inline size_t mv_grid_count(const mv_grid *grid) {
    return grid->size[0] * grid->size[1] * grid->size[2];
}

/* The grids that hold the voxels: the blocks, or else the grid itself. */
static inline const mv_grid *mv_grid_pieces(const mv_grid *grid, size_t *count) {
    *count = grid->blocks ? grid->block_count : 1;
    return grid->blocks ? grid->blocks : grid;
}

/* Whether a float holds each of the grid's values, with precision to spare for interpolation. CT
 * often comes in 32-bit integers whose range it does not need. */
static inline bool mv_grid_fits_float(const mv_grid *grid) {
    bool is_small = grid->finite.low >= -0x1p17 && grid->finite.high <= 0x1p17;
    return grid->type <= MV_FLOAT32 || (grid->type <= MV_UINT32 && is_small);
}

/* The true value of a voxel. */
static inline double mv_grid_value(const mv_grid *grid, size_t index) {
    return grid->slope * mv_voxel_at(grid->voxels, grid->type, index) + grid->intercept;
}

/* The range of the finite true values. */
static inline mv_value_range mv_grid_range(const mv_grid *grid) {
    double a = grid->slope * grid->finite.low + grid->intercept;
    double b = grid->slope * grid->finite.high + grid->intercept;
    return (mv_value_range){fmin(a, b), fmax(a, b)};
}

/* Whether the grid holds nothing but zeros and NaN. */
static inline bool mv_grid_is_blank(const mv_grid *grid) {
    mv_value_range range = mv_grid_range(grid);
    return !grid->has_infinity && range.low == 0 && range.high == 0;
}

static inline size_t mv_macrocell_count(const mv_macrocells *cells) {
    return cells->count[0] * cells->count[1] * cells->count[2];
}

/* The range of stored values in the macrocell with this linear index, x fastest. */
static inline mv_value_range mv_macrocell_range(const mv_grid *grid, size_t cell) {
    return (mv_value_range){mv_voxel_at(grid->macrocells.value_ranges, grid->type, 2 * cell),
                            mv_voxel_at(grid->macrocells.value_ranges, grid->type, 2 * cell + 1)};
}

#endif
