/* The marcher as built for each instruction set. */
#ifndef MV_CPU_ISA_H
#define MV_CPU_ISA_H

#include "plan/plan.h"

enum { MV_WIDEST_PACKET = 16 };

/* Draws one tile of the frame's strip into `pixels`, the strip's rows. `scratch` has room for twice
 * the tile's list, rounded up to MV_WIDEST_PACKET. */
typedef void mv_tile_fn(const mv_kernel_params *params, int tile, float *scratch,
                        unsigned char *pixels);

mv_tile_fn mv_draw_tile_generic, mv_draw_tile_avx2, mv_draw_tile_avx512;
mv_opacity_fn mv_sample_opacity_generic, mv_sample_opacity_avx2, mv_sample_opacity_avx512;

typedef struct {
    const char *name;
    mv_tile_fn *draw_tile;
    mv_opacity_fn *sample_opacity;
} mv_isa;

/* The one called `name`, or the best that this processor has if `name` is NULL. */
bool mv_choose_isa(const char *name, mv_isa *isa, mv_error *error);

#endif
