/* The scanned grids that one use of a dataset needs: one of values, three or four colour channels,
 * or the layers of a segmentation. */
#ifndef MV_VOLUME_GRID_SET_H
#define MV_VOLUME_GRID_SET_H

#include "volume/grid.h"

typedef enum {
    MV_FORM_VALUES,  /* one grid of scalars */
    MV_FORM_COLORS,  /* three channels, starting at the picked one; then alpha, if it is used */
    MV_FORM_LABELS,  /* a label grid for each layer of the segmentation */
    MV_FORM_NONZERO, /* as MV_FORM_LABELS, but every nonzero value becomes label 1 */

} mv_grid_form;

typedef enum {
    MV_NORMALS,  /* the smoothed normals of label grids */
    MV_UNPADDED, /* the values, with NaN for padding */
    /* Label grids with smoothed outlines, followed by their normals; or a smoothed mask. */
    MV_SMOOTH_OUTLINES,
} mv_derivation_kind;

typedef struct {
    mv_derivation_kind kind;
    double sigma[3];     /* for smoothing: the standard deviation along each axis, in voxels */
    mv_value_range kept; /* for MV_UNPADDED: the true values that are no padding */
} mv_derivation;

typedef struct {
    mv_grid *grids;
    size_t count;
    bool has_unused_alpha; /* the file has an alpha channel that is 0 throughout, and was dropped */
    mv_block_layout *layout; /* of the grids' blocks; NULL if they are derived or have none */
} mv_grid_set;

/* The most grids that a pick has in this form. They come from consecutive channels. */
size_t mv_grid_set_channels(const mv_header *header, mv_pick pick, mv_grid_form form);

/* Makes the grid of one channel's values for a set. */
typedef bool mv_grid_source(const void *user, mv_grid *grid, mv_pick pick, const mv_grid_set *set,
                            mv_error *error);

/* As mv_grid_set_pick, with the values from `source`. */
bool mv_grid_set_fill(mv_grid_set *set, const mv_dataset *dataset, mv_pick pick, mv_grid_form form,
                      mv_grid_source *source, const void *user, const mv_context *context,
                      mv_error *error);

/* These build a grid set, from a dataset or from another set. The dataset must be loaded, unless
 * the pick has a part. Release the set even if they fail. */
bool mv_grid_set_pick(mv_grid_set *set, const mv_dataset *dataset, mv_pick pick, mv_grid_form form,
                      const mv_context *context, mv_error *error);
bool mv_grid_set_derive(mv_grid_set *set, const mv_grid_set *source, mv_derivation derivation,
                        const mv_context *context, mv_error *error);

/* The bytes that the set owns, which exclude voxels that lie in the dataset. */
size_t mv_grid_set_bytes(const mv_grid_set *set);

void mv_grid_set_release(mv_grid_set *set);

#endif
