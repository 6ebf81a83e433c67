/* The kernel as built for each instruction set. */
#ifndef MV_CPU_ISA_H
#define MV_CPU_ISA_H

#include "plan/plan.h"

/* The largest MV_LANES of any instruction set. */
enum { MV_WIDEST_PACKET = 16 };

/* Draws one tile of params->region into `pixels`, which holds that region's rows. `scratch` has
 * MV_SCRATCH_PER_ENTRY floats for each entry of the tile's list, whose length is rounded up to a
 * multiple of MV_WIDEST_PACKET. */
typedef void mv_tile_fn(const mv_kernel_params *params, int tile, float *scratch,
                        unsigned char *pixels);

mv_tile_fn mv_draw_tile_generic, mv_draw_tile_avx2, mv_draw_tile_avx512;
mv_opacity_fn mv_sample_opacity_generic, mv_sample_opacity_avx2, mv_sample_opacity_avx512;
mv_slice_fn mv_sample_slice_generic, mv_sample_slice_avx2, mv_sample_slice_avx512;

/* An instruction set's entry points. They are NULL if the build or the processor lacks it. */
typedef struct {
    const char *name;
    mv_tile_fn *draw_tile;
    mv_opacity_fn *sample_opacity;
    mv_slice_fn *sample_slice;
} mv_isa;

/* Finds the instruction set called `name`, or the best that this processor has if `name` is
 * NULL. */
bool mv_choose_isa(const char *name, mv_isa *isa, mv_error *error);

#endif
