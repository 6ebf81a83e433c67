#include "base/linear.h"

#include "base/exact.h"

mv_vec mv_rotate(mv_vec v, mv_vec axis, double degrees) {
    double cosine = mv_cos_degrees(degrees), sine = mv_sin_degrees(degrees);
    return mv_add(mv_add(mv_scale(v, cosine), mv_scale(mv_cross(axis, v), sine)),
                  mv_scale(axis, mv_dot(axis, v) * (1 - cosine)));
}

mv_affine mv_scaling(mv_vec factors) {
    mv_affine map = {0};
    for (int a = 0; a < 3; a++)
        map.axis[a].at[a] = factors.at[a];
    return map;
}

mv_affine mv_compose(const mv_affine *outer, const mv_affine *inner) {
    mv_affine map = {.origin = mv_map_point(outer, inner->origin)};
    for (int a = 0; a < 3; a++)
        map.axis[a] = mv_map_direction(outer, inner->axis[a]);
    return map;
}

double mv_determinant(const mv_affine *map) {
    return mv_dot(map->axis[0], mv_cross(map->axis[1], map->axis[2]));
}

bool mv_is_invertible(const mv_affine *map) {
    double length_product =
        mv_length(map->axis[0]) * mv_length(map->axis[1]) * mv_length(map->axis[2]);
    return isnormal(length_product) && fabs(mv_determinant(map)) > 1e-9 * length_product &&
           isfinite(mv_length(map->origin));
}

void mv_inverse_rows(const mv_affine *map, mv_vec rows[3]) {
    double factor = 1 / mv_determinant(map);
    for (int a = 0; a < 3; a++)
        rows[a] = mv_scale(mv_cross(map->axis[(a + 1) % 3], map->axis[(a + 2) % 3]), factor);
}

void mv_box_corners(const mv_affine *map, mv_vec low, mv_vec high, mv_vec corners[8]) {
    corners[0] = mv_map_point(map, low);
    for (int a = 0; a < 3; a++) {
        mv_vec edge = mv_scale(map->axis[a], high.at[a] - low.at[a]);
        for (int c = 0; c < 1 << a; c++)
            corners[c + (1 << a)] = mv_add(corners[c], edge);
    }
}

mv_affine mv_box_to_box(mv_affine from, mv_affine to) {
    mv_vec rows[3], shift = mv_sub(from.origin, to.origin);
    mv_inverse_rows(&to, rows);
    mv_affine map;
    for (int r = 0; r < 3; r++) {
        for (int a = 0; a < 3; a++)
            map.axis[a].at[r] = mv_dot(rows[r], from.axis[a]);
        map.origin.at[r] = mv_dot(rows[r], shift);
    }
    return map;
}

mv_affine mv_invert(const mv_affine *map) {
    return mv_box_to_box(mv_scaling(mv_vec_of(1, 1, 1)), *map);
}
