/* Axis-aligned bounding boxes. */
#ifndef MV_BASE_BOUNDS_H
#define MV_BASE_BOUNDS_H

#include "base/linear.h"

/* The box from `low` to `high`. It is empty if `low` is above `high` along any axis. */
typedef struct {
    mv_vec low, high;
} mv_bounds;

static inline bool mv_bounds_are_empty(mv_bounds bounds) {
    return !(bounds.low.x <= bounds.high.x && bounds.low.y <= bounds.high.y &&
             bounds.low.z <= bounds.high.z);
}

static const mv_bounds mv_no_bounds = {{{INFINITY, INFINITY, INFINITY}},
                                       {{-INFINITY, -INFINITY, -INFINITY}}};

static inline bool mv_bounds_hold(mv_bounds bounds, mv_vec point) {
    return !mv_bounds_are_empty((mv_bounds){bounds.low, point}) &&
           !mv_bounds_are_empty((mv_bounds){point, bounds.high});
}

static inline void mv_bounds_include(mv_bounds *bounds, mv_vec point) {
    for (int a = 0; a < 3; a++) {
        bounds->low.at[a] = mv_min(bounds->low.at[a], point.at[a]);
        bounds->high.at[a] = mv_max(bounds->high.at[a], point.at[a]);
    }
}

/* Grows the bounds to hold `other`, which must not be empty. */
static inline void mv_bounds_join(mv_bounds *bounds, mv_bounds other) {
    mv_bounds_include(bounds, other.low);
    mv_bounds_include(bounds, other.high);
}

static inline mv_vec mv_bounds_centre(mv_bounds bounds) {
    return mv_scale(mv_add(bounds.low, bounds.high), 0.5);
}

/* The axis-aligned bounds of a box after an affine map. */
mv_bounds mv_map_bounds(const mv_affine *map, mv_bounds bounds);

#endif
