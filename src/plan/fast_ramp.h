/* Which of the marcher's ways suits a medium (kernel/data.h has the flags). */
#ifndef MV_PLAN_FAST_RAMP_H
#define MV_PLAN_FAST_RAMP_H

#include "plan/plan.h"

/* For a layer that is complete but for this. `step` is in voxels; `tolerance` is the table's. */
void mv_choose_medium_path(mv_plan_layer *made, const mv_grid *grid, const mv_tf_table *table,
                           double step, double tolerance);

#endif
