/* Which of the marcher's ways suits a medium (kernel/data.h has the flags). */
#ifndef MV_RENDER_RAMP_H
#define MV_RENDER_RAMP_H

#include "render/plan.h"

/* For a layer that is complete but for this. `step` is in voxels; `tolerance` is the table's. */
void mv_choose_way(mv_plan_layer *made, const mv_grid *grid, const mv_table *table, double step,
                   double tolerance);

#endif
