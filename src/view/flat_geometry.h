/* The outline of a geometry where the plane of a slice panel cuts it. */
#ifndef MV_VIEW_FLAT_GEOMETRY_H
#define MV_VIEW_FLAT_GEOMETRY_H

#include "base/rect.h"
#include "view/camera.h"

/* Draws lines of `width` pixels into the premultiplied `pixels` of a part of the panel, which start
 * as zeros and have `stride` in a row. */
void mv_outline_geometry(const mv_plan_layer *planned, const mv_panel *panel, mv_rect rect,
                         double width, float (*pixels)[4], size_t stride);

#endif
