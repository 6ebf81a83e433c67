/* Intersecting a ray with a triangle, a sphere, or a segment of a tube. Each works in ray space,
 * where the ray runs from the origin along z, and gives the nearest z from `from` on, or
 * MV_T_INFINITY. */
#ifndef MV_KERNEL_PRIMITIVES_H
#define MV_KERNEL_PRIMITIVES_H

#include "kernel/backend.h"
#include "kernel/maths.h"

/* A ray in a layer's box, with an orthonormal basis whose last vector is its direction. */
typedef struct {
    lane_f origin[3], basis[3][3];
} mv_ray_frame;

/* Completes the basis from its last vector, without a branch. */
MV_INLINE void mv_complete_basis(lane_f basis[3][3]) {
    const lane_f *d = basis[2];
    lane_f sign = lane_select(d[2] < 0.0f, lane_of(-1.0f), lane_of(1.0f));
    lane_f gain = -1.0f / (sign + d[2]), mixed = d[0] * d[1] * gain;
    basis[0][0] = 1.0f + sign * d[0] * d[0] * gain;
    basis[0][1] = sign * mixed;
    basis[0][2] = 0.0f - sign * d[0];
    basis[1][0] = mixed;
    basis[1][1] = sign + d[1] * d[1] * gain;
    basis[1][2] = 0.0f - d[1];
}

MV_INLINE mv_point mv_turn_to_ray_space(const mv_ray_frame *frame, const lane_f vector[3]) {
    mv_point turned;
    MV_UNROLL
    for (int a = 0; a < 3; a++)
        turned.at[a] =
            lane_product_sum(vector[0], frame->basis[a][0],
                             lane_product_sum(vector[1], frame->basis[a][1],
                                              lane_product(vector[2], frame->basis[a][2])));
    return turned;
}

/* A vertex gets the same bits for every triangle that shares it. */
MV_INLINE mv_point mv_in_ray_space(const mv_ray_frame *frame, const float at[3]) {
    const lane_f offset[3] = {at[0] - frame->origin[0], at[1] - frame->origin[1],
                              at[2] - frame->origin[2]};
    return mv_turn_to_ray_space(frame, offset);
}

/* Twice the signed area between the ray and an edge. It changes only its sign if the ends are
 * swapped, so a ray that one triangle rejects lies within its neighbour. */
MV_INLINE lane_f mv_edge_function(mv_point a, mv_point b) {
    return lane_product(a.at[0], b.at[1]) - lane_product(a.at[1], b.at[0]);
}

MV_INLINE lane_f mv_intersect_triangle(mv_point a, mv_point b, mv_point c, lane_f from) {
    lane_f u = mv_edge_function(b, c), v = mv_edge_function(c, a), w = mv_edge_function(a, b);
    lane_f least = lane_min(lane_min(u, v), w), most = lane_max(lane_max(u, v), w);
    lane_mask is_inside = ((least >= 0.0f) & (most > 0.0f)) | ((most <= 0.0f) & (least < 0.0f));
    if (!lane_any_in_walk(is_inside))
        return lane_of(MV_T_INFINITY);
    lane_f z = (u * a.at[2] + v * b.at[2] + w * c.at[2]) /
               lane_select(is_inside, u + v + w, lane_of(1.0f));
    return lane_select(is_inside & (z >= from), z, lane_of(MV_T_INFINITY));
}

/* Where the ray enters a sphere if `side` is -1, and where it leaves if that is 1. */
MV_INLINE lane_f mv_cross_sphere(mv_point centre, float radius, float side) {
    lane_f square = radius * radius - (centre.at[0] * centre.at[0] + centre.at[1] * centre.at[1]);
    return lane_select(square > 0.0f, centre.at[2] + side * lane_sqrt(lane_abs(square)),
                       lane_of(MV_T_INFINITY));
}

MV_INLINE lane_f mv_intersect_sphere(mv_point centre, float radius, lane_f from) {
    lane_f enter = mv_cross_sphere(centre, radius, -1.0f);
    if (!lane_any_in_walk(enter < from))
        return enter;
    lane_f leave = mv_cross_sphere(centre, radius, 1.0f);
    return lane_select(enter >= from, enter,
                       lane_select(leave >= from, leave, lane_of(MV_T_INFINITY)));
}

/* A segment of a tube is a capsule: a cylinder with half a sphere at each end. */
typedef struct {
    mv_point a, b;
    lane_f axis[3], squared_length, squared_breadth; /* the breadth is across the ray */
    lane_f discriminant;                             /* negative if the ray misses the cylinder */
} mv_capsule;

MV_INLINE mv_capsule mv_capsule_between(mv_point a, mv_point b, float radius) {
    mv_capsule capsule;
    capsule.a = a;
    capsule.b = b;
    lane_f *axis = capsule.axis;
    MV_UNROLL
    for (int c = 0; c < 3; c++)
        axis[c] = b.at[c] - a.at[c];
    lane_f across = axis[0] * axis[0] + axis[1] * axis[1];
    lane_f area = a.at[0] * axis[1] - a.at[1] * axis[0];
    capsule.squared_breadth = lane_max(across, lane_of(1e-20f));
    capsule.squared_length = capsule.squared_breadth + axis[2] * axis[2];
    capsule.discriminant = capsule.squared_breadth * (radius * radius) - area * area;
    return capsule;
}

/* As mv_cross_sphere, for a capsule. */
MV_INLINE lane_f mv_cross_capsule(const mv_capsule *capsule, float radius, float side) {
    const lane_f *axis = capsule->axis;
    lane_f along = 0.0f - (capsule->a.at[0] * axis[0] + capsule->a.at[1] * axis[1]);
    lane_f root = lane_sqrt(lane_abs(capsule->discriminant) * capsule->squared_length);
    lane_f z = (along * axis[2] + side * root) / capsule->squared_breadth;
    along = along + z * axis[2];
    mv_point end;
    MV_UNROLL
    for (int c = 0; c < 3; c++)
        end.at[c] = lane_select(along > 0.0f, capsule->b.at[c], capsule->a.at[c]);
    z = lane_select((along > 0.0f) & (along < capsule->squared_length), capsule->a.at[2] + z,
                    mv_cross_sphere(end, radius, side));
    return lane_select(capsule->discriminant > 0.0f, z, lane_of(MV_T_INFINITY));
}

/* A direction from the octahedral encoding of MV_DIRECTION_BITS. It is not of unit length. */
MV_INLINE void mv_unpack_direction(lane_i packed, lane_f direction[3]) {
    const int half = (1 << (MV_DIRECTION_BITS - 1)) - 1, all = (1 << MV_DIRECTION_BITS) - 1;
    lane_f x = lane_to_float((packed & all) - half) * (1.0f / (float)half);
    lane_f y = lane_to_float((packed >> MV_DIRECTION_BITS & all) - half) * (1.0f / (float)half);
    direction[2] = 1.0f - lane_abs(x) - lane_abs(y);
    lane_f fold = lane_max(0.0f - direction[2], lane_of(0.0f));
    direction[0] = x + lane_select(x < 0.0f, fold, 0.0f - fold);
    direction[1] = y + lane_select(y < 0.0f, fold, 0.0f - fold);
}

/* How far the ray's point at `z` lies ahead of a joint, along the tube's tangent there. At the end
 * of a line it is 0. */
MV_INLINE lane_f mv_ahead_of_joint(const mv_ray_frame *frame, mv_point joint, int tangent,
                                   lane_f z) {
    lane_f direction[3];
    mv_unpack_direction(lane_of_int(tangent), direction);
    mv_point normal = mv_turn_to_ray_space(frame, direction);
    joint.at[2] = joint.at[2] - z;
    return tangent & MV_LINE_END ? lane_of(0.0f) : 0.0f - mv_dot_lanes(joint.at, normal.at);
}

/* With `tangents`, which may be NULL, the capsule is cut off at its joints, so that a see-through
 * tube has no walls within it. */
MV_INLINE lane_f mv_intersect_capsule(const mv_ray_frame *frame, const mv_capsule *capsule,
                                      float radius, const mv_directions *tangents, lane_f from) {
    lane_f never = lane_of(MV_T_INFINITY), nearest = never;
    lane_mask searches = capsule->discriminant > 0.0f;
    MV_NO_UNROLL
    for (int side = -1; side <= 1; side += 2) {
        if (!lane_any_in_walk(searches))
            break;
        lane_f z = mv_cross_capsule(capsule, radius, (float)side);
        searches = searches & (z < MV_T_INFINITY);
        lane_mask counts = searches & (z >= from);
        if (tangents && lane_any_in_walk(counts)) {
            lane_f at = lane_keep(counts, z);
            counts =
                counts &
                (mv_ahead_of_joint(frame, capsule->a, tangents->at[0], at) >= -MV_JOINT_OVERLAP) &
                (mv_ahead_of_joint(frame, capsule->b, tangents->at[1], at) <= MV_JOINT_OVERLAP);
        }
        nearest = lane_select(counts, z, nearest);
        searches = searches & lane_not(counts);
    }
    return nearest;
}

#endif
