/* What a volume holds at a point. */
#ifndef MV_PLAN_POINT_VALUES_H
#define MV_PLAN_POINT_VALUES_H

#include "plan/plan.h"

typedef struct {
    mv_vec voxel;     /* the nearest voxel's indices in the file */
    double values[3]; /* its true value, its label's number, or its three colours */
    int value_count;
    const char *label; /* that label's name, or NULL; the plan owns it */
} mv_point_values;

/* False if the volume has no voxel at this point of the world, or is not loaded. Where a label map
 * is drawn in three dimensions, a label within one voxel counts before the background. */
bool mv_find_point_values(const mv_plan *plan, size_t volume, mv_vec point, mv_point_values *found);

#endif
