/* The grids that one use of a dataset needs, surveyed. */
#ifndef MV_VOLUME_GRID_SET_H
#define MV_VOLUME_GRID_SET_H

#include "volume/grid.h"

typedef enum {
    MV_FORM_VALUES,
    MV_FORM_COLORS,  /* three channels, from the one picked; then alpha, if that varies */
    MV_FORM_LABELS,  /* a grid of labels for each layer */
    MV_FORM_NONZERO, /* the same, with 1 for every label */
    MV_FORM_GUESSED, /* labels if the values look like them */
} mv_grid_form;

typedef enum {
    MV_NORMALS,  /* of labels */
    MV_UNPADDED, /* the values, with NaN for padding */
} mv_derivation;

typedef struct {
    mv_grid *grids;
    size_t count;
    bool has_unused_alpha; /* the file's is 0 throughout */
} mv_grid_set;

/* From a loaded dataset. Release the stack whether or not these worked. */
bool mv_grid_set_pick(mv_grid_set *set, const mv_dataset *dataset, mv_pick pick, mv_grid_form form,
                      const mv_context *context, mv_error *error);
bool mv_grid_set_derive(mv_grid_set *set, const mv_grid_set *source, mv_derivation derivation,
                        const mv_context *context, mv_error *error);

/* The memory that it owns. */
size_t mv_grid_set_bytes(const mv_grid_set *set);

void mv_grid_set_release(mv_grid_set *set);

#endif
