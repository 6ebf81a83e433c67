#include "base/bounds.h"

mv_bounds mv_map_bounds(const mv_affine *map, mv_bounds bounds) {
    mv_vec corners[8];
    mv_bounds image = mv_no_bounds;
    mv_box_corners(map, bounds.low, bounds.high, corners);
    for (int c = 0; c < 8; c++)
        mv_bounds_include(&image, corners[c]);
    return image;
}
