/* Triangulation of concave polygons, by ear clipping. */
#ifndef MV_GEOMETRY_POLYGON_H
#define MV_GEOMETRY_POLYGON_H

#include <stddef.h>
#include <stdint.h>

#include "base/linear.h"

/* Takes the `count` triangles that fan out from a polygon's first corner. If they do not all face
 * the same way, they cover more than the polygon, and are replaced by as many that do not. A very
 * large polygon is left as it is, because the time grows faster than the number of corners. */
void mv_retriangulate_if_concave(const mv_vec *positions, uint32_t (*triangles)[3], size_t count);

#endif
