/* The grids that one use of a dataset needs, surveyed. */
#ifndef MV_VOLUME_STACK_H
#define MV_VOLUME_STACK_H

#include "volume/grid.h"

typedef enum {
    MV_FORM_VALUES,
    MV_FORM_COLORS,  /* three channels, from the one picked; then alpha, if that varies */
    MV_FORM_LABELS,  /* a grid of labels for each layer */
    MV_FORM_NONZERO, /* the same, with 1 for every label */
    MV_FORM_GUESSED, /* labels if the values look like them */
} mv_form;

typedef enum {
    MV_NORMALS,  /* of labels */
    MV_UNPADDED, /* the values, with NaN for padding */
} mv_derivation;

typedef struct {
    mv_grid *grids;
    size_t count;
    bool has_unused_alpha; /* the file's is 0 throughout */
} mv_stack;

/* From a loaded dataset. Release the stack whether or not these worked. */
bool mv_stack_pick(mv_stack *stack, const mv_dataset *dataset, mv_pick pick, mv_form form,
                   const mv_context *context, mv_error *error);
bool mv_stack_derive(mv_stack *stack, const mv_stack *source, mv_derivation derivation,
                     const mv_context *context, mv_error *error);

/* The memory that it owns. */
size_t mv_stack_bytes(const mv_stack *stack);

void mv_stack_release(mv_stack *stack);

#endif
