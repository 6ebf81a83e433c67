/* The centre of mass that a camera aims at, or that a slice panel passes through. */
#ifndef MV_PLAN_CENTROID_H
#define MV_PLAN_CENTROID_H

#include "plan/assets.h"

/* In a label map all labels weigh the same, or only the named one counts. In any other volume a
 * voxel weighs as much as its value is above the lowest. The point is in world space. */
bool mv_locate_centroid(const mv_scene *scene, const mv_assets *assets,
                        const mv_scene_centroid *centroid, const mv_context *context, mv_vec *point,
                        mv_error *error);

#endif
