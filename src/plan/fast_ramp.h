/* Chooses the kernel's code path for a medium: the ramp fast path (kernel/fast_ramp.h), a plain
 * table or the general one. kernel/data.h describes the flags. */
#ifndef MV_PLAN_FAST_RAMP_H
#define MV_PLAN_FAST_RAMP_H

#include "plan/plan.h"

/* Sets the path's flags on an otherwise complete layer. For a ramp it also fits the cubic, and
 * rescales the sampler to it. `step` is in voxels, and `tolerance` is the table's relative
 * error. */
void mv_choose_medium_path(mv_plan_layer *planned, const mv_grid *grid, const mv_tf_table *table,
                           double step, double tolerance);

#endif
