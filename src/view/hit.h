/* The point in the world that a pixel shows. */
#ifndef MV_VIEW_HIT_H
#define MV_VIEW_HIT_H

#include "view/camera.h"

/* Finds where the ray through (x, y), in pixels from the picture's corner, has lost half of all the
 * light that it loses. If it meets nothing but projections, that is their most marked value. In a
 * flat panel it is the point on the plane. False if the ray meets nothing. */
bool mv_find_hit(const mv_plan *plan, const mv_panel *panel, double x, double y, mv_vec *point);

#endif
