/* Points and affine maps in three dimensions, in double precision. */
#ifndef MV_BASE_LINEAR_H
#define MV_BASE_LINEAR_H

#include <math.h>
#include <stdbool.h>
#include <stddef.h>

typedef union {
    struct {
        double x, y, z;
    };
    double at[3];
} mv_vec;

typedef struct {
    bool is_given;
    mv_vec value;
} mv_optional_vec;

/* Takes p to p.x * axis[0] + p.y * axis[1] + p.z * axis[2] + origin. */
typedef struct {
    mv_vec axis[3], origin;
} mv_affine;

static inline mv_vec mv_vec_of(double x, double y, double z) {
    return (mv_vec){{x, y, z}};
}

static inline mv_vec mv_vec_of_size(const size_t size[3]) {
    return mv_vec_of((double)size[0], (double)size[1], (double)size[2]);
}

static inline mv_vec mv_add(mv_vec a, mv_vec b) {
    return mv_vec_of(a.x + b.x, a.y + b.y, a.z + b.z);
}

static inline mv_vec mv_sub(mv_vec a, mv_vec b) {
    return mv_vec_of(a.x - b.x, a.y - b.y, a.z - b.z);
}

static inline mv_vec mv_scale(mv_vec a, double factor) {
    return mv_vec_of(a.x * factor, a.y * factor, a.z * factor);
}

static inline double mv_dot(mv_vec a, mv_vec b) {
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

static inline mv_vec mv_cross(mv_vec a, mv_vec b) {
    return mv_vec_of(a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x);
}

static inline double mv_length(mv_vec a) {
    return sqrt(mv_dot(a, a));
}

static inline mv_vec mv_unit(mv_vec a) {
    double length = mv_length(a);
    return mv_vec_of(a.x / length, a.y / length, a.z / length);
}

static inline mv_vec mv_map_direction(const mv_affine *map, mv_vec v) {
    return mv_add(mv_add(mv_scale(map->axis[0], v.x), mv_scale(map->axis[1], v.y)),
                  mv_scale(map->axis[2], v.z));
}

static inline mv_vec mv_map_point(const mv_affine *map, mv_vec p) {
    return mv_add(mv_map_direction(map, p), map->origin);
}

/* fmin and fmax compile to library calls, whose cost shows where a picture has thousands of
 * layers. */
static inline double mv_min(double a, double b) {
    return a < b ? a : b;
}

static inline double mv_max(double a, double b) {
    return a > b ? a : b;
}

static inline double mv_clamp(double x, double low, double high) {
    return x < low ? low : x > high ? high : x;
}

/* `v` turned anticlockwise about the unit vector `axis`. */
mv_vec mv_rotate(mv_vec v, mv_vec axis, double degrees);

mv_affine mv_scaling(mv_vec factors);

/* The map that applies first `inner`, then `outer`. */
mv_affine mv_compose(const mv_affine *outer, const mv_affine *inner);

double mv_determinant(const mv_affine *map);

/* Whether all the map's numbers are finite and its axes span a volume, at whatever scale. */
bool mv_is_invertible(const mv_affine *map);

/* The rows of the inverse of the map's linear part. */
void mv_inverse_rows(const mv_affine *map, mv_vec rows[3]);

/* The map from one box's coordinates to another's, given the map of each to the world. */
mv_affine mv_box_to_box(mv_affine from, mv_affine to);

mv_affine mv_invert(const mv_affine *map);

/* The images of the eight corners of the box from `low` to `high`. */
void mv_box_corners(const mv_affine *map, mv_vec low, mv_vec high, mv_vec corners[8]);

#endif
