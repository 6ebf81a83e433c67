/* Opacity queries: how opaque a layer is around a point, independently of any camera. They serve
 * shadows, ambient occlusion and the fit to the content, and run on the CPU while the plan is
 * made. */
#ifndef MV_KERNEL_OPACITY_QUERY_H
#define MV_KERNEL_OPACITY_QUERY_H

#include "kernel/crossing.h"
#include "kernel/fast_ramp.h"
#include "kernel/segment.h"
#include "kernel/shade_segment.h"
#include "kernel/skip.h"

/* How far from a query point the samples lie, in sides of its footprint. An isosurface gets a
 * footprint twice as large, or its shell would have gaps on diagonals. */
MV_INLINE float mv_query_reach(const mv_layer *layer) {
    return MV_HAS(layer, MV_ISOSURFACE) ? 1.0f : 0.5f;
}

/* The tf coordinates at the centres of the six faces of each point's footprint, in opposite
 * pairs. */
MV_INLINE void mv_sample_query_faces(const mv_kernel_params *params, const mv_layer *layer,
                                     const mv_opacity_query *query, mv_point point,
                                     lane_f tf_coords[6]) {
    mv_point faces[6];
    for (int s = 0; s < 6; s++)
        for (int a = 0; a < 3; a++)
            faces[s].at[a] = point.at[a] + (s % 2 ? 1.0f : -1.0f) * mv_query_reach(layer) *
                                               query->sides[s / 2][a];
    mv_tf_coords_at(params, &layer->sampler, 6, faces, lane_true(), tf_coords);
    if (MV_HAS(layer, MV_RGB))
        mv_max_of_channels(params, &layer->sampler, true, 6, faces, tf_coords);
}

/* A medium's mean extinction around a point. Pre-integrating between opposite faces finds even a
 * shell that is thinner than the footprint. */
MV_INLINE lane_f mv_medium_opacity(const mv_kernel_params *params, const mv_layer *layer,
                                   const mv_opacity_query *query, mv_point point) {
    lane_f tf_coords[6], sum = lane_of(0.0f), tf_coord = sum, max_depth = sum;
    mv_sample_query_faces(params, layer, query, point, tf_coords);
    int channels = MV_HAS(layer, MV_COLORED) ? 4 : 1;
    MV_NO_UNROLL
    for (int s = 0; s < 6; s += 2) {
        lane_f last = tf_coords[s + !MV_HAS(layer, MV_NEAREST)];
        mv_segment segment = mv_wide_segment(params, layer, channels, tf_coords[s], last,
                                             lane_of(0.0f), lane_of(1.0f / 3), lane_of(1.0f / 6));
        sum = sum + segment.optical.depth;
        tf_coord = lane_select(segment.optical.depth > max_depth, segment.tf_coord, tf_coord);
        max_depth = lane_max(max_depth, segment.optical.depth);
    }
    if (MV_HAS(layer, MV_RGB) && layer->sampler.alpha_aux)
        sum = sum * mv_extinction_factor(mv_alpha_at(params, &layer->sampler, point),
                                         mv_extinction_at(params, layer, tf_coord));
    if (!MV_HAS(layer, MV_GRADIENT_OPACITY) || !lane_any(sum > 0.0f))
        return sum;
    lane_f gradient[3];
    mv_gradient(params, &layer->sampler, point, tf_coord, sum > 0.0f, gradient);
    return sum * mv_gradient_extinction_factor(params, layer, tf_coord, gradient);
}

/* The isosurface's opacity if it passes through a point's footprint, and otherwise 0. Near a clip
 * plane, a sample inside is enough, since the surface has a cap there. */
MV_INLINE lane_f mv_isosurface_opacity(const mv_kernel_params *params, const mv_layer *layer,
                                       const mv_opacity_query *query, mv_point point,
                                       lane_mask is_at_clip) {
    lane_f tf_coords[6];
    mv_sample_query_faces(params, layer, query, point, tf_coords);
    lane_mask has_inside = mv_signed_inside(layer, tf_coords[0]) >= 0.0f, has_outside = is_at_clip;
    for (int s = 0; s < 6; s++) {
        has_inside = has_inside | (mv_signed_inside(layer, tf_coords[s]) >= 0.0f);
        has_outside = has_outside | (mv_signed_inside(layer, tf_coords[s]) < 0.0f);
    }
    return lane_keep(has_inside & has_outside, lane_of(layer->opacity));
}

/* For a projection: how much the colour at a point differs from the floor, the colour of rays that
 * find nothing (the lowest value in a MIP, the highest in a MinIP, and 0 in a signed MIP). */
MV_INLINE lane_f mv_projection_contrast(const mv_kernel_params *params, const mv_layer *layer,
                                        mv_point point) {
    lane_f tf_coord = mv_tf_coord_at(params, &layer->sampler, point);
    mv_rgba rgba = mv_rgba_of(params, &layer->tf, tf_coord), floor_color = mv_transparent();
    if (MV_HAS(layer, MV_SIGNED))
        floor_color = mv_rgba_of(params, &layer->tf, lane_of(layer->tf.base));
    else if (MV_HAS(layer, MV_BLEND_OVER) || layer->sign < 0.0f)
        floor_color = mv_rgba_of(params, &layer->tf,
                                 lane_of(layer->sign < 0.0f ? MV_T_INFINITY : -MV_T_INFINITY));
    lane_f contrast =
        MV_HAS(layer, MV_BLEND_OVER) ? lane_abs(rgba.alpha - floor_color.alpha) : lane_of(0.0f);
    for (int c = 0; c < 3; c++)
        contrast = lane_max(contrast, lane_abs(rgba.color[c] - floor_color.color[c]));
    return lane_keep(lane_not(lane_is_nan(tf_coord)), contrast);
}

/* The opacity at the query's points with the numbers `index`. For a medium it is the extinction in
 * the units of its table, and the caller must have set the layer's `view.extinction` to 1. For
 * other layers it is an alpha. A slice gives the alpha of its volume, whether or not its plane is
 * near. */
MV_INLINE lane_f mv_opacity_at_points(const mv_kernel_params *params, const mv_layer *layer,
                                      const mv_opacity_query *query, lane_f index) {
    mv_point point;
    float reach = 0; /* in voxels, along any axis */
    for (int a = 0; a < 3; a++) {
        point.at[a] = query->first[a] + index * query->sides[0][a];
        for (int s = 0; s < 3; s++) {
            float side = mv_query_reach(layer) * __builtin_fabsf(query->sides[s][a]);
            reach = side > reach ? side : reach;
        }
    }
    lane_i macrocell[3];
    lane_f skip_distance = mv_skip_distance_at(params, layer, point, 0, macrocell), normal[3];
    lane_mask is_clear = (skip_distance - 1.0f) * layer->macrocell_size + 0.5f >= reach;
    lane_mask active = mv_is_in_box(&layer->sampler, point) & lane_not(is_clear);
    if (!lane_any(active))
        return lane_of(0.0f);
    lane_f behind = mv_depth_behind_clip(params, layer, point, normal), amount;
    active = active & (behind >= 0.0f);
    if (MV_HAS(layer, MV_MASKED))
        active = active & mv_is_unmasked(params, layer, point);
    if (!lane_any(active))
        return lane_of(0.0f);
    if (MV_HAS(layer, MV_SLICE))
        amount = mv_rgba_at(params, &layer->sampler, &layer->tf, point).alpha * layer->opacity;
    else if (MV_HAS(layer, MV_ISOSURFACE))
        amount = mv_isosurface_opacity(params, layer, query, point,
                                       behind < (MV_HAS(layer, MV_UNCAPPED) ? 0.0f : 2.0f * reach));
    else if (MV_HAS(layer, MV_PROJECTED))
        amount = mv_projection_contrast(params, layer, point);
    else if (MV_HAS(layer, MV_LABELS))
        amount =
            mv_label_optical(params, &layer->tf, mv_label_at(params, &layer->sampler, point)).depth;
    else if (MV_HAS(layer, MV_RAMP))
        amount = mv_ramp_at(layer->ramp, mv_tf_coord_at(params, &layer->sampler, point));
    else
        amount = mv_medium_opacity(params, layer, query, point);
    return lane_keep(active, amount);
}

#endif
